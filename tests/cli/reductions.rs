//! `--reduce`: what is chosen, named and gained. The differential tests hold the verdicts.

use crate::support::{WorkDir, named, project_file};
use serde_json::{Value, json};

fn bench(model: &str) -> WorkDir {
    let dir = WorkDir::with("");
    let source = std::fs::read_to_string(project_file(&format!("bench/{model}/model.scn"))).unwrap();
    dir.write("model.scn", source.replace("../fifo.rdz", "fifo.rdz"));
    dir.write("fifo.rdz", std::fs::read(project_file("bench/fifo.rdz")).unwrap());
    dir
}

fn states(run: &Value) -> u64 {
    run["states"].as_u64().unwrap()
}

#[test]
fn partial_order_cuts_a_chain_of_buffers_and_two_phase_commit_tenfold() {
    for (model, size, full) in [("pipeline", 5, 16_807), ("twopc", 6, 72_002)] {
        let dir = bench(model);
        let run = |command: &str| dir.run(&format!("{command} model.scn -D N={size} --json")).exits(0).first_run();
        let whole = run("explore");
        let reduced = run("verify --claim no_deadlock --threads 1");
        assert_eq!(states(&whole), full);
        assert_eq!(whole["reductions"], json!([]));
        assert_eq!(reduced["reductions"], json!(["por"]));
        assert!(states(&reduced) * 10 <= full, "{reduced}");
        assert_eq!(states(&run("explore --reduce por --threads 2")), states(&reduced));
    }
}

const TIMED: &str = "
    module Sleeper; ip tx: out 0..9; var kept: 0..9; state awake, asleep;
      trans any n: 0..9 do from awake to asleep begin kept := n; output tx(kept) end;
      trans wake: from asleep to awake delay(100);
    end;
    module Sink; ip rx: in 0..9; trans when rx; end;
    scenario s; modvar sleeper: Sleeper; sink: Sink; connect sleeper.tx to sink.rx;
      property prompt: always(@sink.rx implies within(99, @sleeper.wake));
      property stepwise: AG(EX(true));
      measure nap: from @sink.rx to @sleeper.wake;
      expect prompt fails; expect nap = 100..100;
    end;";

#[test]
fn a_reduction_is_named_where_it_is_used_and_stands_back_for_a_claim_that_forbids_it() {
    let dir = WorkDir::with(TIMED);
    let run = |flags: &str| dir.run(&format!("verify model.scn --json {flags}")).exits(0).first_run();
    assert_eq!(states(&run("--claim nap --reduce none")), 1020);
    assert_eq!(states(&run("--claim nap --reduce dead")), 102);
    assert_eq!(states(&run("--claim nap --reduce leap")), 30);
    let both = run("--claim nap --reduce dead,leap");
    assert_eq!(states(&both), 3);
    assert_eq!(named(&both["measures"], "nap")["reductions"], json!(["dead", "leap"]));
    assert_eq!(named(&run("")["claims"], "stepwise")["reductions"], json!(["dead"]));
    dir.run("verify model.scn --claim nap --reduce leap").exits(0).says("; reduced by leap");
    dir.run("verify model.scn --reduce everything").exits(2);
}

#[test]
fn a_trace_through_a_leap_has_every_tick_and_replays() {
    let dir = WorkDir::with(TIMED);
    let found = |flags: &str| {
        let run = dir.run(&format!("verify model.scn --claim prompt --json {flags}")).exits(0).first_run();
        named(&run["claims"], "prompt").clone()
    };
    let whole = found("--reduce none");
    let reduced = found("--reduce auto");
    assert_eq!(reduced["length"], 101);
    assert_eq!(whole["length"], 101);
    assert_eq!(found("--engine zones")["length"], 101);
    dir.run(&format!("replay {}", reduced["trace"].as_str().unwrap())).exits(0);
}
