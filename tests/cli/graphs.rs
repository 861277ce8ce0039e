//! `explore` with `--aut`, `--dot`, `--hide`, `--keep` and `--minimize`.

use crate::support::{ABP, WorkDir, project_file};
use serde_json::json;
use std::collections::BTreeSet;

const UNTIMED: &str = include_str!("../../examples/alternating_bit.scn");

/// A graph in the Aldebaran format.
struct Aut {
    states: usize,
    edges: Vec<(usize, String, usize)>,
}

impl Aut {
    /// Holds the text to the format, and the header to the lines.
    fn parse(text: &str) -> Self {
        assert!(text.is_ascii(), "{text}");
        let mut lines = text.lines();
        let header = lines.next().unwrap().strip_prefix("des (0, ").unwrap().strip_suffix(')').unwrap();
        let edge = |line: &str| {
            let [from, label, to] = line.split('"').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let state = |text: &str| text.trim_matches(['(', ')', ',', ' ']).parse().unwrap();
            (state(from), label.to_string(), state(to))
        };
        let (transitions, states) = header.split_once(", ").unwrap();
        let aut = Aut { states: states.parse().unwrap(), edges: lines.map(edge).collect() };
        assert_eq!(transitions.parse(), Ok(aut.edges.len()));
        assert!(aut.edges.iter().all(|&(from, _, to)| from < aut.states && to < aut.states));
        aut
    }

    fn of(dir: &WorkDir, flags: &str) -> Self {
        Self::parse(&dir.run(&format!("explore model.scn --aut - {flags}")).exits(0).out)
    }

    fn labels(&self) -> Vec<&str> {
        self.edges.iter().map(|(_, label, _)| label.as_str()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

#[test]
fn the_files_have_the_graph_that_is_counted() {
    let dir = WorkDir::with(ABP);
    let counted = dir.run("explore model.scn --scenario hasty --json --reduce none").exits(0).first_run();
    let run = dir.run("explore model.scn --scenario hasty --json --aut out/g.aut --dot g.dot").exits(0).first_run();
    for key in ["states", "transitions", "deadlocks"] {
        assert_eq!(run[key], counted[key]);
    }
    let aut = Aut::parse(&dir.read("out/g.aut"));
    assert_eq!(counted["states"], aut.states);
    assert_eq!(counted["transitions"], aut.edges.len());
    assert!(aut.labels().contains(&"tick") && aut.labels().contains(&"sender.tx !data(0, 1)"));
    assert_eq!(dir.read("g.dot").matches(" -> ").count(), aut.edges.len());
}

#[test]
fn the_service_of_the_alternating_bit_protocol_is_a_buffer_for_one_message() {
    let dir = WorkDir::with(UNTIMED);
    let service = "des (0, 4, 3)\n(0, \"sender.up ?red\", 1)\n(0, \"sender.up ?blue\", 2)\n\
                   (1, \"receiver.up !red\", 0)\n(2, \"receiver.up !blue\", 0)\n";
    assert_eq!(
        dir.run("explore model.scn --scenario lossy --keep sender.up,receiver.up --minimize --aut -").out,
        service
    );
    let by_hiding = Aut::of(&dir, "--scenario lossy --hide forth --hide back --minimize");
    assert_eq!(by_hiding.states, 3);
    assert_eq!(by_hiding.edges.len(), 4);
    let runs = dir.run("explore model.scn --keep alice,bob --minimize --json").exits(0).runs();
    assert_eq!(runs[0]["minimized"], json!({"states": 3, "transitions": 4}));
    assert!(runs[1]["minimized"]["states"].as_u64().unwrap() > 3, "reordering breaks the service");
}

#[test]
fn a_chain_of_buffers_is_one_long_buffer() {
    let model = project_file("bench/pipeline/model.scn");
    let line = format!("explore '{}' -D N=4 --keep producer,consumer --minimize --json", model.display());
    // Four stages hold two messages each, so there is a state for each word of up to eight letters out of two.
    assert_eq!(WorkDir::with("").run(&line).exits(0).first_run()["minimized"]["states"], (1 << 9) - 1);
}

#[test]
fn names_pick_families_ends_and_transitions() {
    let dir = WorkDir::with(
        "module Hub; ip tx: array [1..2] of out boolean; state new, sent, over (final);
           trans from new to sent begin output tx[{1, 2}](true) end;
           trans arrêt: any n: 7..7 do from sent to over; end;
         module Node; ip rx: in boolean; state s (final); trans take: when rx; end;
         scenario s; modvar hub: Hub; node[i: 1..2]: Node; for i: 1..2 do connect hub.tx[i] to node[i].rx end; end;",
    );
    let both = "hub.tx[1], hub.tx[2] !true";
    let stop = "hub.arr<U+00EA>t(7)";
    for (flags, labels) in [
        ("", [both, stop]),
        ("--hide 'node[1]'", ["hub.tx[2] !true", stop]),
        ("--hide node", ["i", stop]),
        ("--hide 'node[1].take'", ["i", stop]),
        ("--hide hub.arrêt", [both, "i"]),
        ("--keep node.rx", ["node[1].rx, node[2].rx ?true", "i"]),
        ("--keep 'node[2].take,hub.tx[1]'", ["hub.tx[1] !true; node[2].take", "i"]),
        ("--keep hub --hide hub.tx", ["i", stop]),
    ] {
        assert_eq!(Aut::of(&dir, flags).edges.iter().map(|(_, label, _)| label).collect::<Vec<_>>(), labels, "{flags}");
    }
    dir.run("explore model.scn --minimize --hide nod").exits(2).says("--hide: there is no");
    dir.run("explore model.scn --minimize --keep hub.rx").exits(2).says("hub.tx[1]");
}

#[test]
fn ticks_first_states_and_errors() {
    let dir = WorkDir::with(
        "module M; var n: 0..2; state a, b (final); trans ring: from a to b delay(2); end; scenario s; modvar m: M; end;",
    );
    let states_and_edges = |flags| {
        let aut = Aut::of(&dir, flags);
        (aut.states, aut.edges.len())
    };
    assert_eq!(states_and_edges("--minimize"), (4, 3));
    assert_eq!(states_and_edges("--idle-ticks"), (4, 4));
    assert_eq!(states_and_edges("--minimize --hide tick"), (2, 1));
    assert_eq!(states_and_edges("--minimize --idle-ticks --keep tick"), (1, 1));
    dir.edit("model.scn", "trans ring", "initialize any k: 0..1 do begin n := k end; trans ring");
    let aut = Aut::of(&dir, "");
    assert_eq!(aut.states, 9);
    assert_eq!(aut.edges[..2], [(0, "i".into(), 1), (0, "i".into(), 2)]);
    dir.edit("model.scn", "delay(2);", "delay(2) begin n := n + 2 end;");
    dir.run("explore model.scn --aut g.aut").exits(0).says("there is an error in 1 state");
}

#[test]
fn no_file_is_written_if_the_flags_are_wrong() {
    let dir = WorkDir::with(UNTIMED);
    dir.run("explore model.scn --aut g.aut").exits(2).says("needs one run");
    dir.run("explore model.scn --scenario lossy --aut model.scn").exits(2).says("source file");
    dir.run("explore model.scn --scenario lossy --aut - --json").exits(2).says("standard output");
    dir.run("explore model.scn --scenario lossy --aut g --dot g").exits(2).says("same place");
    dir.run("explore model.scn --scenario lossy --aut model.scn/g").exits(2).says("cannot write");
    dir.run("explore model.scn --hide forth").exits(2).says("--minimize");
    assert_eq!(dir.read("model.scn"), UNTIMED);
}

#[test]
fn a_graph_that_is_cut_short_is_not_written() {
    // With 1000 to the power of 8 states, the search cannot end before its time does.
    let dir = WorkDir::with(
        "module Dial; var x: 0..999; trans begin x := (x + 1) mod 1000 end; end;
         scenario s; modvar d[i: 1..8]: Dial; end;",
    );
    dir.run("explore model.scn --aut g.aut --timeout 50ms").exits(3).says("the graph was not written: out of time");
    assert!(!dir.path("g.aut").exists());
}
