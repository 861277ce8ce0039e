//! The parts of the AODV study that `rendez verify` does not run: simulation, and one node tested alone.

#[allow(dead_code, reason = "the command-line tests use the rest")]
#[path = "cli/support.rs"]
mod support;

use support::{WorkDir, named, project_file};

fn quoted(file: &str) -> String {
    format!("'{}'", project_file("scenarios/aodv").join(file).display())
}

#[test]
fn networks_of_up_to_thirty_nodes_run_for_five_thousand_ticks() {
    let line =
        format!("simulate {} --scenario reliable --runs 1 --steps 100000 --seed 1 --json", quoted("simulation.rdz"));
    let runs = WorkDir::with("").run(&line).exits(3).runs();
    assert_eq!(runs.len(), 3);
    for (run, nodes) in runs.iter().zip([5, 15, 30]) {
        assert_eq!(run["constants"]["Nodes"], nodes);
        assert!(run["ticks"].as_u64().unwrap() >= 5000, "{run}");
        assert!(run["steps"].as_u64().unwrap() < 100_000, "the run did not come to rest: {run}");
    }
}

#[test]
fn losing_one_frame_in_ten_shows_in_the_packets_delivered() {
    let delivered = |case: &str| {
        let flags = "--scenario arrangements -D Nodes=5 --runs 1 --steps 100000 --seed 1 --json";
        let line = format!("simulate {} {flags} -D Case={case}", quoted("simulation.rdz"));
        let run = WorkDir::with("").run(&line).exits(3).first_run();
        named(&run["measures"], "delivered")["readings"].as_u64().unwrap()
    };
    // An expired route may cost a packet or two. With loss, half of the sensors deliver 90% and half 81%.
    assert!((990..=1000).contains(&delivered("lossless")));
    assert!((800..=900).contains(&delivered("with_retries")));
}

#[test]
#[cfg(unix)]
fn driving_exposes_each_faulty_node() {
    let dir = WorkDir::with("");
    let node = format!("{} --of 'node[2]'", quoted("one_node.rdz"));
    let drive = |flags: &str, scenario: &str| {
        let player = format!("'{}' act {node} --scenario {scenario}", env!("CARGO_BIN_EXE_rendez"));
        dir.run(&format!("drive {node} --scenario sound {flags} -- {player}"))
    };
    drive("--runs 10", "sound").exits(0);
    for fault in ["keeps_number", "ignores_errors", "answers_when_stale", "takes_longer_route"] {
        drive("", fault).exits(1).says("The command departs");
    }
}

#[test]
fn a_counterexample_exposes_the_node_that_caused_it() {
    let dir = WorkDir::with("");
    let faults = quoted("faults.scn");
    let run = dir.run(&format!("verify {faults} --scenario stale_answer --json")).exits(0).first_run();
    let trace = &named(&run["claims"], "finds_route")["trace"];
    let conform = |scenario: &str, node: u8| {
        dir.write("log.jsonl", dir.run(&format!("replay {trace} --log-of 'node[{node}]'")).exits(0).out);
        dir.run(&format!("conform {faults} --scenario {scenario} --of 'node[{node}]' log.jsonl")).code
    };
    // Which of the relays answers depends on the counterexample that was found.
    assert!((1..=4).all(|node| conform("stale_answer", node) == 0));
    assert!((1..=4).any(|node| conform("fresh_answer", node) == 1));
}
