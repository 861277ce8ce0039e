//! `rendez simulate`: random runs, and steps that the user takes.

use crate::support::{ABP, WorkDir, named};

#[test]
fn a_failure_comes_with_a_seed_that_repeats_it() {
    let dir = WorkDir::with(ABP);
    let simulate = |options: &str| {
        let run = dir
            .run(&format!("simulate model.scn --json --scenario hasty -D ChecksBit=false {options}"))
            .exits(1)
            .first_run();
        named(&run["claims"], "ExactlyOnce").clone()
    };
    let found = simulate("--seed 7 --steps 20");
    assert_eq!(simulate(&format!("--seed {} --runs 1 --steps 5000", found["seed"])), found);
    dir.run(&format!("replay {}", found["trace"])).exits(0);
}

#[test]
fn it_proves_nothing_and_samples_the_measures() {
    let run =
        WorkDir::with(ABP).run("simulate model.scn --json --scenario hasty --seed 1 --runs 20").exits(3).first_run();
    assert!(run["claims"].as_array().unwrap().iter().all(|claim| claim["verdict"] == "unknown"));
    let delivery = named(&run["measures"], "delivery");
    assert_eq!(delivery["min"], 1);
    assert_eq!(delivery["max"], 8);
    assert_eq!(run["steps"], 200_000);
    assert!((1.0..8.0).contains(&delivery["mean"].as_f64().unwrap()));
}

#[test]
fn memory_stays_bounded_where_no_state_repeats() {
    let dir = WorkDir::with(
        "module M; var n: integer; wide: array [1..40] of integer; trans begin n := n + 1 end; end;
         scenario s; modvar m: M; observer O; var n: integer; trans begin assert n = m.n; n := n + 1 end; end; end;",
    );
    let run = dir.run("simulate model.scn --json --runs 1 --steps 300000 --memory 60M").exits(3).first_run();
    assert_eq!(run["steps"], 300_000);
    assert_eq!(run.get("stopped"), None);
}

#[test]
fn a_session_steps_undoes_asks_and_saves() {
    let dir = WorkDir::with(ABP);
    let commands = "2\nundo\n1\nwhy sender.retry\n1\nwhy sender.retry\nwhy receiver\nprint forth.held\nprint sender.bot\nprint head(back.held)\n99\nfly\nsave run.itf.json\n";
    let mut done = dir.run_typing("simulate model.scn --scenario hasty --interactive", commands).exits(0);
    let answers = [
        "1  alice sends request(0) to sender",
        "sender is parked at `output tx.data(bit, v)`",
        "its timer has reached 0 of 2",
        "nothing is on offer",
        "\n[data(0, 0)]\n",
        "did you mean `bit`?",
        "the sequence is empty",
        "no step 99",
        "Unknown command",
    ];
    for answer in answers {
        done = done.says(answer);
    }
    dir.run("replay run.itf.json").exits(0).says("data(0, 0)");
}

#[test]
fn a_session_starts_from_any_step_of_a_trace() {
    let dir = WorkDir::with(ABP);
    let trace = dir.trace("--scenario ignores_the_bit --threads 1", "ExactlyOnce");
    let done =
        dir.run_typing(&format!("simulate --interactive --from {trace} --at 13"), "1\n").exits(0).says("After step 13");
    assert!(done.out.find("FAILS ExactlyOnce") > done.out.find("After step 13"));
    dir.run(&format!("simulate --interactive --from {trace} --at 15")).exits(2).says("only to step 14");
}
