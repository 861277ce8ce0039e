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
