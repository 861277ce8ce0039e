//! `tests` and `conform`.

use crate::support::{ABP, Desk};
use serde_json::json;

#[test]
fn generated_tests_cover_replay_and_conform() {
    let desk = Desk::with(ABP);
    for (instance, transitions) in [("sender", 4), ("forth", 4), ("receiver", 1)] {
        let run = desk.run(&format!("tests model.scn --scenario hasty --of {instance} --json")).exits(0).first_run();
        assert_eq!((run["covered"].as_array().unwrap().len(), &run["uncovered"]), (transitions, &json!([])));
        let [test] = &run["tests"].as_array().unwrap()[..] else { panic!("one run is enough: {run}") };
        desk.run(&format!("replay {}", test["trace"])).exits(0);
        desk.run(&format!("conform model.scn --scenario hasty --of {instance} {}", test["log"])).exits(0);
    }
    desk.run("tests model.scn --scenario hasty --of bob").exits(0).says("Covered 1 of the 3").says("never fires");
    desk.run("tests model.scn --of sender").exits(2).says("needs one run");
    desk.run("tests model.scn --scenario hasty --of sendr").exits(2).says("did you mean `sender`?");
}

#[test]
fn a_log_departs_at_the_first_impossible_line() {
    let desk = Desk::with(ABP);
    let start = "\u{feff}{\"in\": \"up\", \"message\": \"request(1)\", \"at\": 17}\r\n\r\n{\"out\": \"tx\", \"message\": \"data(0,1)\"}\r\n";
    let conform = |rest: &str| {
        desk.write("log.jsonl", format!("{start}{rest}"));
        desk.run("conform model.scn --scenario hasty --of sender log.jsonl")
    };
    conform("{\"tick\": 2}\n{\"out\": \"tx\", \"message\": \"data(0, 1)\"}\n{\"tick\": 999999999999}").exits(0);
    conform("{\"tick\": 1}\n{\"out\": \"tx\", \"message\": \"data(0, 1)\"}")
        .exits(1)
        .says("log.jsonl:5: the log departs at time 1");
    conform("{\"tick\": 2}\n{\"out\": \"tx\", \"message\": \"data(1, 1)\"}")
        .exits(1)
        .says("{\"out\":\"tx\",\"message\":\"data(0, 1)\"}");
    conform("{\"in\": \"up\", \"message\": \"request(0)\"}").exits(1).says("does not take");
    conform("{\"in\": \"rx\", \"message\": \"ack(2)\"}").exits(2).says("log.jsonl:4: expected a value of 0..1");
    conform("{\"in\": \"tx\", \"message\": \"ack(0)\"}").exits(2).says("receives nothing");
    conform("{\"tik\": 1}").exits(2).says("exactly one of the keys");
    conform("tick").exits(2).says("log.jsonl:4");
}

#[test]
fn hidden_steps_and_their_deadlines_count() {
    let desk = Desk::with(
        "module Lamp; ip press: in boolean; state on, off (final); trans from on to off delay(2, 3); trans from on when press(_); end;
         module Hand; ip press: out boolean; state s (final); end;
         scenario s; modvar lamp: Lamp; hand: Hand; connect lamp.press to hand.press; end;",
    );
    for (ticks, code) in [(3, 0), (4, 1)] {
        desk.write("log.jsonl", format!("{{\"tick\": {ticks}}}\n{{\"in\": \"press\", \"message\": true}}"));
        desk.run("conform model.scn --of lamp log.jsonl").exits(code);
    }
}
