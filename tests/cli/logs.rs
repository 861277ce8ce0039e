//! Logs of one instance: `rendez conform` checks them, and `replay --log-of` writes them.

use crate::support::{ABP, WorkDir};

const UNTIMED: &str = include_str!("../../examples/alternating_bit.scn");

#[test]
fn a_log_departs_at_the_first_impossible_line() {
    let dir = WorkDir::with(ABP);
    let start = "\u{feff}{\"in\": \"up\", \"message\": \"request(1)\", \"at\": 17}\r\n\r\n{\"out\": \"tx\", \"message\": \"data(0,1)\"}\r\n";
    let conform = |rest: &str| {
        dir.write("log.jsonl", format!("{start}{rest}"));
        dir.run("conform model.scn --scenario hasty --of sender log.jsonl")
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
    let dir = WorkDir::with(
        "module Lamp; ip press: in boolean; state on, off (final); trans from on to off delay(2, 3); trans from on when press(_); end;
         module Hand; ip press: out boolean; state s (final); end;
         scenario s; modvar lamp: Lamp; hand: Hand; connect lamp.press to hand.press; end;",
    );
    for (ticks, code) in [(3, 0), (4, 1)] {
        dir.write("log.jsonl", format!("{{\"tick\": {ticks}}}\n{{\"in\": \"press\", \"message\": true}}"));
        dir.run("conform model.scn --of lamp log.jsonl").exits(code);
    }
}

#[test]
fn a_trace_gives_each_instance_a_log_that_conforms() {
    let dir = WorkDir::with(UNTIMED);
    let trace = dir.trace("--scenario reordering --threads 1", "InOrder");
    for instance in ["alice", "sender", "forth", "receiver"] {
        dir.write("log.jsonl", dir.run(&format!("replay {trace} --log-of {instance}")).exits(0).out);
        dir.run(&format!("conform model.scn --scenario reordering --of {instance} log.jsonl")).exits(0);
    }
    assert_eq!(dir.read("log.jsonl").matches("{\"out\":\"up\"").count(), 3, "two messages, and one of them twice");
    // The link that keeps the order cannot have done what the reordering one did.
    dir.write("log.jsonl", dir.run(&format!("replay {trace} --log-of forth")).out);
    dir.run("conform model.scn --scenario lossy --of forth log.jsonl").exits(1);
    dir.run(&format!("replay {trace} --log-of sendr")).exits(2).says("--log-of: there is no instance");
}

#[test]
fn billions_of_ticks_are_checked_by_finding_their_cycle() {
    let dir = WorkDir::with(
        "module Clock; ip ask: in 0..6; var day: 0..6;
           trans turn: delay(1) priority 0 begin day := (day + 1) mod 7; restart turn end; trans when ask(= day) priority 1; end;
         module User; ip ask: out 0..6; end;
         scenario s; modvar clock: Clock; user: User; connect user.ask to clock.ask; end;",
    );
    for ticks in (1..20).chain([999_999_999_999, u64::MAX]) {
        for (day, code) in [(ticks % 7, 0), ((ticks % 7 + 1) % 7, 1)] {
            dir.write("log.jsonl", format!("{{\"tick\": {ticks}}}\n{{\"in\": \"ask\", \"message\": {day}}}"));
            dir.run("conform model.scn --of clock log.jsonl").exits(code);
        }
    }
}
