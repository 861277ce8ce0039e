//! Programs with known results, under several configurations.

use crate::support::{Desk, named, project_file};
use serde_json::{Map, Value, json};

fn by_name(list: &Value, value: impl Fn(&Value) -> Value) -> Value {
    list.as_array().unwrap().iter().map(|one| (one["name"].as_str().unwrap(), value(one))).collect()
}

fn conforms(file: &str) {
    let expected: Value = serde_json::from_str(include_str!("../conformance/expected.json")).unwrap();
    let expected = expected[file].as_array().unwrap();
    let desk = Desk::with(&std::fs::read_to_string(project_file("tests/conformance").join(file)).unwrap());
    let counts = |runs: &[Value]| -> Vec<_> {
        runs.iter().map(|run| ["scenario", "states", "transitions", "deadlocks"].map(|key| run[key].clone())).collect()
    };
    assert_eq!(counts(&desk.run("explore model.scn --json").exits(0).runs()), counts(expected));

    for (reduce, threads) in [("none", 1), ("none", 4), ("auto", 2)] {
        let runs = desk.run(&format!("verify model.scn --json --reduce {reduce} --threads {threads}")).exits(0).runs();
        assert_eq!(runs.len(), expected.len());
        for (run, expected) in runs.iter().zip(expected) {
            let context = format!("{} with {threads} threads", run["scenario"]);
            assert_eq!(by_name(&run["claims"], |claim| claim["verdict"].clone()), expected["claims"], "{context}");
            let measures = by_name(&run["measures"], |measure| json!([measure["min"], measure["max"]]));
            assert_eq!(&measures, expected.get("measures").unwrap_or(&json!({})), "{context}");
            for (name, length) in expected["shortest"].as_object().unwrap_or(&Map::new()) {
                assert!(reduce != "none" || named(&run["claims"], name)["length"] == *length, "{context}: {name}");
            }
            let entries = ["claims", "measures"].into_iter().flat_map(|key| run[key].as_array().unwrap());
            let traces = entries.flat_map(|entry| ["trace", "min_trace", "max_trace"].map(|key| entry[key].as_str()));
            for trace in traces.flatten().filter(|_| threads == 4) {
                desk.run(&format!("replay '{trace}' --json")).exits(0);
            }
        }
    }
}

macro_rules! cases {
    ($($name:ident),*) => { $(#[test] fn $name() { conforms(concat!(stringify!($name), ".scn")) })* };
}

cases!(abp, data, liveness, patterns, steps, time);

#[test]
fn the_benchmark_models_have_their_closed_forms() {
    let desk = Desk::with("");
    let states = |model: &str, constants: &str, threads: u8| {
        let file = project_file("bench").join(model).join("model.scn");
        let line = format!("explore '{}' {constants} --threads {threads} --json", file.display());
        desk.run(&line).exits(0).first_run()["states"].as_u64().unwrap()
    };
    for threads in [1, 3] {
        assert_eq!(states("philosophers", "-D N=11", threads), 3u64.pow(11) - 1);
        assert_eq!(states("pipeline", "-D N=6", threads), 7u64.pow(6));
    }
}
