//! Reports that fit a screen: sweeps as tables, warnings worth acting on, and searches that end early.

use crate::support::{WorkDir, named, project_file};

const COUNTER: &str = "
    const Top = 3; Twice = 2 * Top;
    module Counter; var n: 0..Twice; state on (final); trans provided n < Top begin n := n + 1 end; end;
    system counting; modvar c: Counter; property low: always(c.n < 3); property sane: always(c.n >= 0); end;
    scenario s of counting; end;";

#[test]
fn the_first_command_of_the_readme_fits_a_screen() {
    let file = project_file("scenarios/amp/transmission.scn");
    let done = WorkDir::with("").run(&format!("verify '{}'", file.display())).exits(0);
    assert!(done.out.lines().count() <= 40 && !done.out.contains("warning"), "{}", done.out);
}

#[test]
fn a_range_after_d_sweeps_and_a_repeated_failure_is_drawn_once() {
    let dir = WorkDir::with(COUNTER);
    let runs = dir.run("verify model.scn -D Top=1..5 --json").exits(1).runs();
    assert_eq!(Vec::from_iter(runs.iter().map(|run| run["constants"]["Top"].as_u64().unwrap())), [1, 2, 3, 4, 5]);
    dir.run(&format!("replay {}", named(&runs[4]["claims"], "low")["trace"])).exits(0).says("Top = 5");

    let table = dir.run("verify model.scn -D Top=1..5 --keep-going").exits(1);
    assert_eq!(table.out.matches(" s  FAILS low").count(), 3, "{}", table.out);
    assert_eq!(table.out.matches("low fails at step 3").count(), 1, "{}", table.out);
    table.says("in every run: no_error, no_deadlock, sane").says("in the other runs: low");

    let verbose = dir.run("verify model.scn -D Top=1..5 --verbose").exits(1).says("now with Twice = 10");
    assert_eq!(verbose.out.matches("low fails at step 3").count(), 3);
}

#[test]
fn a_range_adds_no_runs_to_a_scenario_without_its_constant() {
    let dir = WorkDir::with(&format!(
        "{COUNTER} scenario t of counting; const Top = 1; Own = 0; property i: always(Own < 9); end;"
    ));
    assert_eq!(dir.run("verify model.scn -D Own=-1..1 --json").runs().len(), 4);
    assert_eq!(dir.run("verify model.scn -D Own=0..1 -D Top=1..2 --json").runs().len(), 6);
    dir.run("verify model.scn -D Top=5..1").exits(2).says("this range is empty");
    dir.run("verify model.scn -D Top=1..9000000000").exits(2).says("more than the limit");
}

#[test]
fn a_part_of_a_shared_file_is_unused_only_if_all_its_scenario_files_leave_it() {
    let dir = WorkDir::with("import \"shared.rdz\"; scenario plain of both; end;");
    dir.write("other.scn", "import \"shared.rdz\"; scenario more of both; const Mode = 1; end;");
    dir.write(
        "shared.rdz",
        "const Mode = 0;
         module M; trans idle: begin end; trans extra: provided Mode = 1; trans dead: provided Mode = 2; end;
         system both; modvar m: M; end;",
    );
    assert!(!dir.run("verify model.scn").exits(0).out.contains("warning"));
    assert!(!dir.run("verify .").exits(0).says("`dead` never fires").out.contains("`extra`"));
    dir.run("verify model.scn --verbose").says("`extra` never fires");
    assert_eq!(dir.run("verify model.scn --json").first_run()["warnings"].as_array().unwrap().len(), 2);

    std::fs::create_dir(dir.path("large")).unwrap();
    dir.write("large/model.scn", "import \"../shared.rdz\"; scenario large of both; end;");
    assert!(!dir.run("verify large").exits(0).out.contains("warning"));

    std::fs::remove_file(dir.path("other.scn")).unwrap();
    dir.run("verify model.scn").says("`extra` never fires");
}

const ENDLESS: &str = "
    module M; var a, b: integer; trans begin a := a + 1 end; trans begin b := b + 1 end; end;
    scenario s; modvar m: M;
      property near: always(m.a < 2); property far: always(m.b < 40); property sane: always(m.a >= 0);
      expect near fails; expect far fails; end;";

#[test]
fn stop_when_found_ends_an_endless_search_with_success() {
    let dir = WorkDir::with(ENDLESS);
    let run = dir.run("verify model.scn --stop-when-found --json").exits(0).first_run();
    let verdicts = ["near", "far", "sane", "no_error"].map(|name| named(&run["claims"], name)["verdict"].clone());
    assert_eq!(verdicts, ["fails", "fails", "unknown", "unknown"]);
    dir.run("verify model.scn --stop-when-found").exits(0).says("--stop-when-found has ended the run");

    // Where no failure is expected, or one does not come, it changes nothing.
    WorkDir::with(COUNTER).run("verify model.scn --stop-when-found -D Top=2").exits(0).says("4 claims proved");
    let unmet = COUNTER.replace("of counting;", "of counting; expect low fails; expect sane fails;");
    WorkDir::with(&unmet).run("verify model.scn --stop-when-found").exits(1).says("sane, but it was expected to fail");
}

#[test]
fn a_search_that_is_cut_short_says_how_far_it_came() {
    for engine in ["explicit", "zones"] {
        let done = WorkDir::with(ENDLESS).run(&format!("verify model.scn --memory 64M --engine {engine}")).exits(3);
        done.says("reached  depth ").says("still growing").says("largest  m: ").says("values taken: a ");
    }
}

#[test]
fn what_a_scenario_asks_for_draws_no_warning() {
    let dir = WorkDir::with(
        "module Caller; ip o: out boolean; state on (final); trans delay(1) begin output o(true) end; end;
         module Deaf; ip i: in boolean; state on (final); trans off: when i provided false; trans delay(5); end;
         system pair; modvar c: Caller; d: Deaf; connect c.o to d.i; property sane: always(c.state = on); end;
         scenario unaware of pair; end;
         scenario meant of pair; expect no_refusal fails; end;",
    );
    assert!(!dir.run("verify model.scn --scenario unaware").says("due but refused").out.contains("`off`"));
    assert!(!dir.run("verify model.scn --scenario meant").exits(0).out.contains("due but refused"));
    dir.run("verify model.scn --scenario meant --verbose").says("`off` never fires");
}

#[test]
fn a_cycle_without_ticks_is_a_warning_only_beside_a_bounded_reading() {
    for (delay, is_warned) in [("delay(1, 3)", true), ("delay(1, *)", false)] {
        let dir = WorkDir::with(&format!(
            "module Job; state running, done (final); trans from running to done {delay}; trans delay(0, *); end;
             scenario s; modvar job: Job; measure work: from job.state = running to job.state = done; end;"
        ));
        assert_eq!(dir.run("verify model.scn").exits(0).out.contains("a cycle stops time"), is_warned, "{delay}");
        dir.run("verify model.scn --verbose").says("a cycle stops time");
    }
}
