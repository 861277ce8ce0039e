//! `rendez tests`

use crate::support::{ABP, WorkDir};
use serde_json::json;

#[test]
fn generated_tests_cover_replay_and_conform() {
    let dir = WorkDir::with(ABP);
    for (instance, transitions) in [("sender", 4), ("forth", 4), ("receiver", 1)] {
        let run = dir.run(&format!("tests model.scn --scenario hasty --of {instance} --json")).exits(0).first_run();
        assert_eq!(run["covered"].as_array().unwrap().len(), transitions);
        assert_eq!(run["uncovered"], json!([]));
        let [test] = &run["tests"].as_array().unwrap()[..] else { panic!("one run is enough: {run}") };
        dir.run(&format!("replay {}", test["trace"])).exits(0);
        dir.run(&format!("conform model.scn --scenario hasty --of {instance} {}", test["log"])).exits(0);
    }
    dir.run("tests model.scn --scenario hasty --of bob").exits(0).says("Covered 1 of the 3").says("never fires");
    dir.run("tests model.scn --of sender").exits(2).says("needs one run");
    dir.run("tests model.scn --scenario hasty --of sendr").exits(2).says("did you mean `sender`?");
}
