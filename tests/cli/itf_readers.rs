//! `replay --format itf`, as the `itf` crate reads it.

use crate::support::{ABP, WorkDir};
use serde::Deserialize;

use std::collections::BTreeMap;

pub const MODEL: &str = "
    type Pair = record tag: 0..1; value: boolean end;
    module M; var n: -1..1 := -1; a: array [0..1] of boolean; pair: Pair; state idle, pass (final);
    trans from idle to pass begin n := 1; a[1] := true end; end;
    scenario s; vary K in 1..1; modvar m: M; property p: always(m.n < K); expect p fails; end;";

#[derive(Debug, Deserialize, PartialEq)]
#[serde(tag = "tag", rename_all = "snake_case")]
enum Control {
    Idle,
    #[serde(rename = "pass_")]
    Pass,
}

#[derive(Deserialize)]
struct State {
    #[serde(rename = "m.state")]
    control: Control,
    #[serde(rename = "m.n")]
    n: i64,
    #[serde(rename = "m.a")]
    a: BTreeMap<u8, bool>,
}

#[test]
fn values_reach_rust_types() {
    let dir = WorkDir::with(MODEL);
    let text = dir.run(&format!("replay {} --format itf", dir.trace("", "p"))).exits(0).out;
    let trace = itf::trace_from_str::<State>(&text).unwrap();
    assert_eq!(trace.meta.other["claim"], "p");
    let [first, last] = &trace.states[..] else { panic!("{text}") };
    assert_eq!((&first.value.control, first.value.n), (&Control::Idle, -1));
    assert_eq!((&last.value.control, last.value.a[&1]), (&Control::Pass, true));

    dir.write("exported.json", text);
    dir.run("replay exported.json").exits(2).says("is for other tools");
}

#[test]
fn a_test_keeps_its_observations() {
    let dir = WorkDir::with(ABP);
    let run = dir.run("tests model.scn --scenario hasty --of sender --json").exits(0).first_run();
    let text = dir.run(&format!("replay {} --format itf", run["tests"][0]["trace"])).exits(0).out;
    let trace: itf::Trace<itf::Value> = serde_json::from_str(&text).unwrap();
    assert_eq!(trace.vars[0], "observed");
    assert_eq!(trace.states.len() - 1, run["tests"][0]["length"]);
}
