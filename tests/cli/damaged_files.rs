//! Traces and logs with seeded damage: each gets a verdict or a refusal, never a panic.
//! `RENDEZ_MUTANTS` sets how many of each are tried.

use crate::support::{ABP, WorkDir, project_file};
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Adds the JSON pointer of every part of `value`, and then its own.
fn collect_pointers(value: &Value, own: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                collect_pointers(item, format!("{own}/{index}"), all);
            }
        }
        Value::Object(fields) => {
            for (key, item) in fields {
                collect_pointers(item, format!("{own}/{key}"), all);
            }
        }
        _ => {}
    }
    all.push(own);
}

fn odd_value(random: &mut Rng) -> Value {
    let values = json!([
        null, true, 0, 1, 3, -1, 1.5, u64::MAX, [], {}, [[]], ["tx", "tx"], ["tx", "up"], "", "tx", "é\u{1b}[2J\u{0}",
        "no_error", "no_deadlock", "run", "violation", "witness", "reading", "tick", {"kind": "tick"}, "ack()",
        "data(0)", "data(-9223372036854775807, 1)", "data(99999999999999999999, 1)", "{1..2}", "[]", "(", "// 1"
    ]);
    random.choice(values.as_array().unwrap()).unwrap().clone()
}

/// Drops, repeats, swaps or replaces a part of the tree.
fn damage_tree(tree: &mut Value, random: &mut Rng) {
    let mut all = Vec::new();
    collect_pointers(tree, String::new(), &mut all);
    // Most of a trace is the values of its states, and little depends on those.
    let depth = random.usize(1..8);
    all.retain(|pointer| pointer.matches('/').count() <= depth);
    let donor = tree.pointer(random.choice(&all).unwrap()).unwrap().clone();
    match (tree.pointer_mut(random.choice(&all).unwrap()).unwrap(), random.u8(..4)) {
        (Value::Array(items), kind) if !items.is_empty() => {
            let one = random.usize(..items.len());
            let other = random.usize(..items.len());
            match kind {
                0 => items.truncate(one),
                1 => {
                    items.remove(one);
                }
                2 => items.insert(one, items[other].clone()),
                _ => items.swap(one, other),
            }
        }
        (Value::Object(fields), 0) => fields.retain(|_, _| random.u8(..4) > 0),
        (Value::Object(fields), 1) => {
            fields.insert(random.choice(["loop", "ticks", "tick", "out", "N"]).unwrap().into(), odd_value(random));
        }
        (part, 2) => *part = donor,
        (part, _) => *part = odd_value(random),
    }
}

/// Leaves most texts as they are, since little gets past the JSON reader afterwards.
fn damage_bytes(text: String, random: &mut Rng) -> Vec<u8> {
    let mut bytes = text.into_bytes();
    let at = random.usize(..=bytes.len());
    match random.u8(..20) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, random.u8(..)),
        2 => {
            bytes.splice(at..at, b"[".repeat(100_000));
        }
        _ => {}
    }
    bytes
}

/// `attempt` gives the exit code.
fn each_seed(mut attempt: impl FnMut(&mut Rng) -> i32) {
    let seeds = std::env::var("RENDEZ_MUTANTS").map_or(100, |count| count.parse().unwrap());
    let mut codes = BTreeSet::new();
    for seed in 0..seeds {
        // A test that fails shows what it has printed, and so the seed.
        println!("seed {seed}");
        let code = attempt(&mut Rng::with_seed(seed));
        codes.insert(code);
    }
    assert_eq!(codes, [0, 1, 2].into(), "some should pass, some depart, and some be refused");
}

/// Sorted, so that a seed picks the same file on every machine.
fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project_file(folder)).unwrap();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    files.sort();
    files
}

#[test]
fn damaged_traces() {
    let dir = WorkDir::with("");
    for model in files_in("tests/cli/formats") {
        dir.write(model.file_name().unwrap().to_str().unwrap(), std::fs::read(&model).unwrap());
    }
    let read_json = |file| serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let files = [files_in("tests/cli/formats/1"), files_in("tests/cli/formats/2")].concat();
    let traces: Vec<Value> = files.into_iter().map(read_json).collect();

    each_seed(|random| {
        let mut trace = random.choice(&traces).unwrap().clone();
        for _ in 0..random.u8(1..3) {
            damage_tree(&mut trace, random);
        }
        dir.write("1/damaged.json", damage_bytes(trace.to_string(), random));
        let flags = random.choice(["", "--json", "--format svg", "--format html", "--format mermaid", "--expect-gone"]);
        dir.run(&format!("replay 1/damaged.json {}", flags.unwrap())).code
    });
}

#[test]
fn damaged_logs() {
    let dir = WorkDir::with(ABP);
    let run = dir.run("tests model.scn --scenario hasty --of sender --json").exits(0).first_run();
    let log = dir.read(run["tests"][0]["log"].as_str().unwrap());
    let log: Value = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    each_seed(|random| {
        let mut lines = log.clone();
        damage_tree(&mut lines, random);
        let text = lines.as_array().into_iter().flatten().map(|line| line.to_string() + "\n").collect();
        dir.write("log.jsonl", damage_bytes(text, random));
        dir.run("conform model.scn --scenario hasty --of sender log.jsonl").code
    });
}
