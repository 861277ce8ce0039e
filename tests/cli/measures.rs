//! Measures, and what a scenario expects of them.

use crate::support::{WorkDir, named};
use serde_json::json;

/// `work` reads 2..5, `naive` 2..*, and `never` nothing.
fn job_with(settings: &str) -> WorkDir {
    WorkDir::with(&format!(
        "module Job;
           state queued, running, done (final), cancelled (final);
           trans start: from queued to running delay(0, 9);
           trans finish: from running to done delay(2, 5);
           trans cancel: from running to cancelled delay(0, *);
         end;
         scenario s;
           modvar job: Job;
           measure work: from @job.start to @job.finish unless @job.cancel;
           measure naive: from @job.start to @job.finish;
           measure never: from @job.finish to @job.start;
           measure each[i: 1..2]: from @job.start to @job.finish unless @job.cancel;
           {settings}
         end;"
    ))
}

#[test]
fn bounds_hold_up_to_the_extreme_readings() {
    let cases = [
        ("expect work <= 5;", 0),
        ("expect work <= 4;", 1),
        ("expect work >= 2;", 0),
        ("expect work >= 3;", 1),
        ("expect work >= 0; expect work <= 9;", 0),
        ("expect work >= 3; expect work <= 9;", 1),
        ("expect work <= 4; expect work >= 0;", 1),
        ("expect naive >= 2;", 0),
        ("expect naive <= 1000;", 1),
        ("expect never >= 0;", 1),
        ("expect never <= 9;", 1),
    ];
    for (settings, code) in cases {
        assert_eq!(job_with(settings).run("verify model.scn").code, code, "{settings}");
    }
}

#[test]
fn a_broken_bound_is_reported_in_every_form() {
    let dir = job_with("expect work >= 1; expect work <= 4; expect naive >= 2;");
    let message = "2..5 ticks, but at least 1 and at most 4 was expected";
    dir.run("verify model.scn --junit report.xml").exits(1).says(message).says("Here work reads 5 ticks.");
    assert!(dir.read("report.xml").contains(message));

    let measures = &dir.run("verify model.scn --json --keep-going").exits(1).first_run()["measures"];
    assert_eq!(named(measures, "work")["expected"], json!({"at_least": 1, "at_most": 4}));
    assert_eq!(named(measures, "work")["verdict"], "fails");
    assert_eq!(named(measures, "naive")["expected"], json!({"at_least": 2, "at_most": null}));
    assert_eq!(named(measures, "naive")["verdict"], "holds");
}

#[test]
fn a_member_overrides_its_family() {
    let dir = job_with("expect each[2] <= 5; expect each >= 3; expect each <= 4;");
    let measures = &dir.run("verify model.scn --json --keep-going").exits(1).first_run()["measures"];
    assert_eq!(named(measures, "each[1]")["expected"], json!({"at_least": 3, "at_most": 4}));
    assert_eq!(named(measures, "each[2]")["expected"], json!({"at_least": null, "at_most": 5}));
}

#[test]
fn expectations_that_clash_or_do_not_fit_are_refused() {
    let cases = [
        ("expect work <= 5; expect work <= 6;", "`work` has two expectations"),
        ("expect work >= 1; expect work <= 6; expect work >= 2;", "`work` has two expectations"),
        ("expect work = 2..5; expect work <= 6;", "`work` has two expectations"),
        ("expect each[1] >= 1; expect each[1] = 2..5;", "`each[1]` has two expectations"),
        ("expect no_deadlock <= 1;", "is no measure"),
        ("expect work >= -1;", "a reading must lie in 0.."),
    ];
    for (settings, message) in cases {
        job_with(settings).run("check model.scn").exits(2).says(message);
    }
}

/// `level` is -3..2, and `age` 0..4.
fn tank_with(settings: &str) -> WorkDir {
    WorkDir::with(&format!(
        "module Tank;
           var level: -5..5 := 0; age: clock(9);
           trans drain: provided level > -3 delay(1, 4) begin level := level - 1; reset(age) end;
           trans fill: provided level = -3 begin level := 2 end;
         end;
         scenario s;
           modvar tank: Tank;
           measure level: tank.level;
           measure age: tank.age;
           {settings}
         end;"
    ))
}

#[test]
fn a_number_has_the_same_extremes_with_and_without_reductions() {
    let dir =
        tank_with("measure filled: if @tank.fill then tank.level else 0; measure low[i: 1..2]: tank.level - 3 * i;");
    for reductions in ["none", "auto"] {
        let done = dir.run(&format!("verify model.scn --reduce {reductions}")).exits(0);
        done.says("level = -3..2\n").says("age = 0..4\n").says("filled = 0..2\n").says("low[2] = -9..-4\n");
    }
}

#[test]
fn a_number_is_pinned_and_bounded_like_a_time() {
    let cases = [
        ("expect level = -3..2;", 0),
        ("expect level = -4..2;", 1),
        ("expect level >= -3; expect level <= 2;", 0),
        ("expect level >= -2;", 1),
        ("expect level <= -1;", 1),
        ("expect level = -3..*;", 2),
        ("expect level holds;", 2),
    ];
    for (settings, code) in cases {
        assert_eq!(tank_with(settings).run("verify model.scn").code, code, "{settings}");
    }

    let dir = tank_with("expect level >= -2;");
    let message = "-3..2, but at least -2 was expected";
    dir.run("verify model.scn --junit report.xml").exits(1).says(message).says("Here level is -3.");
    assert!(dir.read("report.xml").contains(message));
}

#[test]
fn the_runs_to_a_numbers_extremes_replay_until_the_value_changes() {
    let dir = tank_with("");
    let run = dir.run("verify model.scn --json").exits(0).first_run();
    let level = named(&run["measures"], "level");
    assert_eq!((&level["min"], &level["max"]), (&json!(-3), &json!(2)));

    let replay = |key: &str| dir.run(&format!("replay {}", level[key].as_str().unwrap()));
    replay("min_trace").exits(0).says("Here level is -3.");
    replay("max_trace").exits(0).says("Here level is 2.");
    dir.edit("model.scn", "level: tank.level", "level: tank.level + 1");
    replay("min_trace").exits(1).says("does not give that reading");
}

#[test]
fn a_checkpoint_keeps_negative_values() {
    let dir = tank_with("measure low: tank.level - 9;");
    dir.run("verify model.scn --checkpoint saved").exits(0);
    dir.run("verify model.scn --resume saved").exits(0).says("finished already").says("low = -12..-7\n");
}

#[test]
fn a_number_that_cannot_be_evaluated_fails_with_a_run() {
    let dir = tank_with("measure share: 6 div (tank.level + 2);");
    let run = dir.run("verify model.scn --json").exits(1).first_run();
    let share = named(&run["measures"], "share");
    assert_eq!(share["verdict"], "fails");
    dir.run(&format!("replay {}", share["trace"].as_str().unwrap())).exits(0).says("share fails at step 4");
    dir.run("simulate model.scn --seed 1 --runs 1").exits(1).says("FAILS    share");
}

#[test]
fn random_runs_sample_a_number_and_a_lossy_store_leaves_it_unknown() {
    let dir = tank_with("measure low: tank.level - 9; expect level <= 2;");
    dir.run("simulate model.scn --seed 1 --runs 1").exits(3).says("low = -12..-7, mean");
    let run = dir.run("verify model.scn --store hash --memory 64M --json").exits(3).first_run();
    assert_eq!(named(&run["measures"], "level")["verdict"], "unknown");
}
