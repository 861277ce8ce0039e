//! Programs with known results, under several configurations.

use crate::support::{WorkDir, named, project_file};
use serde_json::{Value, json};

/// An object with a key for the `name` of each entry of the list.
fn by_name(list: &Value, value: impl Fn(&Value) -> Value) -> Value {
    list.as_array().unwrap().iter().map(|one| (one["name"].as_str().unwrap(), value(one))).collect()
}

/// Holds a model of `tests/conformance` to its entry in `expected.json`.
fn check_model(file: &str) {
    let all_expected: Value = serde_json::from_str(include_str!("../conformance/expected.json")).unwrap();
    let expected_runs = all_expected[file].as_array().unwrap();
    let dir = WorkDir::with(&std::fs::read_to_string(project_file("tests/conformance").join(file)).unwrap());

    let explored = dir.run("explore model.scn --json").exits(0).runs();
    assert_eq!(counts(&explored), counts(expected_runs));

    check_with_zones(&dir, expected_runs);

    for (reduce, threads) in [("none", 1), ("none", 4), ("auto", 2)] {
        let flags = format!("--reduce {reduce} --threads {threads}");
        let runs = dir.run(&format!("verify model.scn --json {flags}")).exits(0).runs();
        assert_eq!(runs.len(), expected_runs.len());
        for (run, expected) in runs.iter().zip(expected_runs) {
            let context = format!("{} with {flags}", run["scenario"]);
            assert_same_results(run, expected, &context);
            // A reduction may leave out the shortest counterexample.
            if reduce == "none" {
                assert_shortest_traces(run, expected, &context);
            }
            // Each replay starts a process, so one configuration stands for all.
            if threads == 4 {
                replay_all_traces(&dir, run);
            }
        }
    }
}

/// Zones must decide all but CTL, and each of their traces must replay.
fn check_with_zones(dir: &WorkDir, expected_runs: &[Value]) {
    let runs = dir.run("verify model.scn --json --engine zones --keep-going").runs();
    assert_eq!(runs.len(), expected_runs.len());
    for (run, expected) in runs.iter().zip(expected_runs) {
        let mut expected = expected.clone();
        for claim in
            run["claims"].as_array().unwrap().iter().filter(|claim| claim["reason"] == "zones cannot decide CTL")
        {
            expected["claims"][claim["name"].as_str().unwrap()] = "unknown".into();
        }
        assert_same_results(run, &expected, &format!("{} with zones", run["scenario"]));
        replay_all_traces(dir, run);
    }
}

fn counts(runs: &[Value]) -> Vec<[&Value; 4]> {
    runs.iter().map(|run| ["scenario", "states", "transitions", "deadlocks"].map(|key| &run[key])).collect()
}

fn assert_same_results(run: &Value, expected: &Value, context: &str) {
    let verdicts = by_name(&run["claims"], |claim| claim["verdict"].clone());
    assert_eq!(verdicts, expected["claims"], "{context}");
    let readings = by_name(&run["measures"], |measure| json!([measure["min"], measure["max"]]));
    assert_eq!(&readings, expected.get("measures").unwrap_or(&json!({})), "{context}");
}

fn assert_shortest_traces(run: &Value, expected: &Value, context: &str) {
    let Some(lengths) = expected["shortest"].as_object() else { return };
    for (name, length) in lengths {
        assert_eq!(named(&run["claims"], name)["length"], *length, "{context}: {name}");
    }
}

fn replay_all_traces(dir: &WorkDir, run: &Value) {
    let claims = run["claims"].as_array().unwrap();
    let measures = run["measures"].as_array().unwrap();
    for entry in claims.iter().chain(measures) {
        for key in ["trace", "min_trace", "max_trace"] {
            if let Some(trace) = entry[key].as_str() {
                dir.run(&format!("replay '{trace}' --json")).exits(0);
            }
        }
    }
}

/// A test for each model, under the model's name.
macro_rules! cases {
    ($($name:ident),*) => { $(#[test] fn $name() { check_model(concat!(stringify!($name), ".scn")) })* };
}

cases!(abp, data, liveness, patterns, steps, time);

#[test]
fn the_benchmark_models_have_their_closed_forms() {
    let dir = WorkDir::with("");
    let states = |model: &str, constants: &str, threads: u8| {
        let file = project_file("bench").join(model).join("model.scn");
        let line = format!("explore '{}' {constants} --threads {threads} --json", file.display());
        dir.run(&line).exits(0).first_run()["states"].as_u64().unwrap()
    };
    for threads in [1, 3] {
        assert_eq!(states("philosophers", "-D N=11", threads), 3u64.pow(11) - 1);
        assert_eq!(states("pipeline", "-D N=6", threads), 7u64.pow(6));
    }
}
