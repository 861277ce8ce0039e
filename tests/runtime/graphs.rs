//! Whatever is remembered and however many threads work, a system has the same graph, with its edges in the same order.

use crate::support::compile;
use rendez_runtime::budget::{Budget, Stop};
use rendez_runtime::graph::{Chunk, NumberedSearch, RecurrentPart, StoredGraph};
use rendez_runtime::model::{Diagnosis, LabelId, LocalId, System};
use rendez_runtime::reduce::{Plan, Reductions};
use rendez_runtime::space::{Batch, BoxedSpace, Caches, CoverageBits, Expansion, Halt, StateSpace, Successors};
use rendez_runtime::store::Layout;
use std::collections::BTreeSet;
use std::sync::OnceLock;

const ALL: Caches = Caches::All(1 << 26);

/// By node: its local states, its edges as their labels and targets, and the labels of its steps that are cut.
type Listing = Vec<(Vec<LocalId>, Vec<(LabelId, u32)>, Vec<LabelId>)>;

fn listing_of(graph: &StoredGraph) -> Listing {
    let edges = |node| graph.edges(node).map(|edge| (graph.labels[edge], graph.targets[edge])).collect();
    let cut = |node| graph.possible(node).skip(graph.edges(node).len()).collect();
    (0..graph.nodes() as u32).map(|node| (graph.layout.locals(graph.key(node)), edges(node), cut(node))).collect()
}

fn plain_listing<'s>(system: &'s System<'s>, plan: &Plan) -> Listing {
    let mut space = plan.space(system, Caches::None);
    let mut search = NumberedSearch::from_first_states(system, &mut *space).unwrap();
    let mut chunk = Chunk::default();
    let mut listing = Listing::new();
    while !search.is_complete() {
        search.expand_next(&mut chunk).unwrap();
        for node in chunk.nodes() {
            let edges = node.labels.iter().copied().zip(node.targets.iter().copied());
            let cut = chunk.cut.iter().filter(|&&(source, _)| source == node.node).map(|&(_, label)| label);
            listing.push((search.state(node.node), edges.collect(), cut.collect()));
        }
    }
    listing
}

fn stored<'s>(system: &'s System<'s>, plan: &Plan, threads: usize) -> StoredGraph {
    let mut spaces: Vec<_> = (0..threads).map(|_| plan.space(system, ALL)).collect();
    StoredGraph::build(system, &mut spaces, 0).unwrap()
}

/// Gives the numbers of nodes and edges.
fn check_against_the_plain_search(source: &str, threads: usize) -> (usize, usize) {
    let program = compile(source);
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let plan = Plan::new(&system, &[], Reductions::named(&["dead"]), 0);
    // This comes first, so that it meets the local states without numbers and has to widen its keys.
    let graph = stored(&system, &plan, threads);
    assert!(listing_of(&graph) == plain_listing(&system, &plan), "the graphs differ for {source}");
    (graph.nodes(), graph.targets.len())
}

#[test]
fn the_graph_is_the_same_on_any_number_of_threads() {
    let source = "
        module Source; ip tx: out 0..2; var n: 0..40; trans provided n < 40 begin output tx(n mod 3); n := n + 1 end; end;
        module Medium; ip rx: in 0..2; var held: set of 0..2;
          trans keep: when rx(m) begin held := held + {m} end;
          trans garble: when rx(m) provided m > 0 begin held := {m - 1} end;
          trans lose: when rx;
        end;
        scenario s; modvar source[i: 1..2]: Source; medium[i: 1..2]: Medium;
          for i: 1..2 do connect source[i].tx to medium[i].rx end; end;";
    for threads in [1, 3] {
        let (nodes, _) = check_against_the_plain_search(source, threads);
        assert!(nodes > 50_000, "{nodes} nodes leave the threads too little to share");
    }
}

#[test]
fn a_step_that_is_cut_stays_with_its_source_on_any_number_of_threads() {
    let source = "
        module Dial; var x: 0..3; trans any v: 0..3 do begin x := v end; end;
        scenario s; modvar d[i: 1..6]: Dial; assume always(d[1].x + d[6].x < 6); end;";
    for threads in [1, 3] {
        check_against_the_plain_search(source, threads);
    }
}

/// Stands for one thread's space. The one that works waits until the other has been given a chunk, and has halted.
struct Paired<'s> {
    /// `None` for the one that halts.
    working: Option<BoxedSpace<'s>>,
    has_halted: &'s OnceLock<()>,
}

impl StateSpace for Paired<'_> {
    fn first_states(&mut self) -> Result<(Layout, Vec<u64>), Stop> {
        self.working.as_mut().expect("it comes first").first_states()
    }

    fn expand(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt> {
        let Some(working) = &mut self.working else {
            self.has_halted.get_or_init(|| ());
            return Err(Stop::Memory.into());
        };
        self.has_halted.wait();
        working.expand(layout, key, out)
    }

    fn expand_batch(&mut self, _: &Layout, _: &[u64], _: Expansion, _: &mut Successors) -> Result<Batch, Halt> {
        unreachable!("a graph is stored state by state")
    }

    fn prefetch(&self, _: &Layout, _: &[u64]) {}

    fn coverage_bits(&self) -> CoverageBits {
        CoverageBits::default()
    }

    fn has_leaps(&self) -> bool {
        false
    }
}

#[test]
fn no_graph_is_stored_if_another_thread_halts() {
    // There are enough first states to share.
    let program = compile(
        "module M; var n: 0..999; initialize any v: 0..999 do begin n := v end; end; scenario s; modvar m: M; end;",
    );
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let has_halted = OnceLock::new();
    let mut spaces = [Some(Plan::default().space(&system, ALL)), None]
        .map(|working| Box::new(Paired { working, has_halted: &has_halted }) as BoxedSpace);

    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert_eq!(pool.install(|| StoredGraph::build(&system, &mut spaces, 0)).err(), Some(Stop::Memory));
}

/// Each reads a variable in just one way, so a footprint that missed it would give one state the move of another.
const TRANSITIONS: [&str; 40] = [
    "begin r := a end",
    "provided flag begin r := 1 end",
    "begin if not flag then r := 1 end end",
    "begin r := (a + b) mod 3 end",
    "begin r := max(a, b) end",
    "provided a < b begin r := 1 end",
    "begin r := pair[a mod 2] end",
    "begin pair[a mod 2] := b end",
    "begin pair := [a, a] end",
    "provided pair = [1, 2] begin r := 1 end",
    "provided a in s begin r := 1 end",
    "begin r := size(s) mod 3 end",
    "provided s <> {} begin r := max(s) end",
    "begin s := s + {a} end",
    "provided {1} <= s begin r := 1 end",
    "begin for m in s do r := m end end",
    "provided length(q) < 2 begin q := append(q, a) end",
    "provided length(q) > 1 begin r := q[2] end",
    "begin r := q[2] end",
    "provided q <> [] begin q := tail(q) end",
    "provided size(g) < 2 begin g := g + {a} end",
    "begin g := g - {a} end",
    "provided other - g = {} begin r := 1 end",
    "any m in g do begin r := m end",
    "any m in s do delay(1, 2) begin r := 1 end",
    "any m: Pair do provided m in pairs begin r := m[1] end",
    "provided pair in pairs begin r := 1 end",
    "begin output tx(a) end",
    "begin output many[s](b) end",
    "begin output tx(0); output tx(a); r := 1 end",
    "begin a := 1; choose c: 0..1 do if c = 0 then b := 1 else r := b end end end",
    "begin choose c: 0..1 do if c = 1 then b := 1 else r := b end end end",
    "begin r := 1; choose c: 0..1 do output tx(c) end end",
    "begin copy(r, a) end",
    "begin while r < a do r := r + 1 end end",
    "provided flag delay(1, 2) begin r := 1 end; trans begin flag := a = 1 end",
    "delay(a, 2) begin r := 1 end",
    "provided age < a begin r := 1 end",
    "provided 2 div a = 0 begin r := 1 end",
    "to over begin r := a end",
];

#[test]
fn a_move_that_is_remembered_by_its_footprint_is_the_same_move() {
    let variables = [
        ("a", "a: Small", "any v: Small do begin a := v end"),
        ("b", "b: Small", "any v: Small do begin b := v end"),
        ("age", "age: clock(2)", "begin age := 0 end"),
        ("flag", "flag: boolean", "begin flag := not flag end"),
        ("pair", "pair: Pair", "any v: Pair do begin pair := v end"),
        ("pairs", "pairs: set of Pair", "any v: Pair do begin pairs := {v, [1, 2]} end"),
        ("s", "s: set of Small", "any v: Small do begin s := {0..v} - s end"),
        ("q", "q: sequence [2] of Small", "any v, w: Small do begin q := if v = 0 then [w] else [v, w] end"),
        ("g", "g: bag [2] of Small", "any v, w: Small do begin g := if v = 0 then {w} else {v, w} end"),
        ("other", "other: bag [2] of Small", "any v: Small do begin other := {v} end"),
    ];
    for transition in TRANSITIONS {
        let is_used = |name| transition.split(|letter: char| !letter.is_alphabetic()).any(|word| word == name);
        let used = variables.iter().filter(|(name, ..)| is_used(*name));
        let setters: String =
            used.map(|(_, declared, setter)| format!("var {declared}; trans from on delay(0, *) {setter};")).collect();

        // It is tried as an offer and, without a delay, as a reply.
        for trigger in ["", "when rx"].into_iter().filter(|when| when.is_empty() || !transition.contains("delay")) {
            let source = format!(
                "type Small = 0..2; Pair = array [0..1] of Small;
                 procedure copy(var target: Small; value: Small); begin target := value end;
                 module M; ip rx: in boolean; tx: out Small; many: array [Small] of out Small;
                   var r: Small; state on, over; {setters}
                   trans from on {trigger} {transition};
                   trans provided r > 0 begin r := 0 end;
                 end;
                 module Caller; ip tx: out boolean; trans delay(0, *) begin output tx(true) end; end;
                 module Sink; ip rx: in Small; trans when rx; end;
                 scenario s; modvar m: M; caller: Caller; sink: Sink; sinks[i: Small]: Sink;
                   connect caller.tx to m.rx; connect m.tx to sink.rx;
                   for i: Small do connect m.many[i] to sinks[i].rx end; end;"
            );
            check_against_the_plain_search(&source, 1);
        }
    }
}

#[test]
fn instances_of_one_module_remember_their_own_offers() {
    let source = "
        module Switch; var on: boolean; trans begin on := not on end; end;
        scenario s; modvar switch[i: 1..2]: Switch; end;";
    check_against_the_plain_search(source, 1);
}

#[test]
fn trying_only_the_members_of_a_set_leaves_out_no_step() {
    let size_with = |guard: &str| {
        let source = format!(
            "type Packet = record source: 1..10; urgent: boolean; kind: 0..3 end;
             module Net; var sent: set of Packet;
               trans any p: Packet do provided size(sent) < 2 and p.kind = 3 begin sent := sent + {{p}} end;
               trans any p: Packet do provided {guard} begin sent := sent - {{p}} end;
             end;
             scenario s; modvar net: Net; end;"
        );
        check_against_the_plain_search(&source, 1)
    };
    for guard in ["p in sent", "p in sent and p.urgent", "p in sent or p.source = 4", "not p in sent"] {
        assert_eq!(size_with(guard), size_with(&format!("p.kind < 4 + size(sent) and ({guard})")), "{guard}");
    }
}

#[test]
fn the_recurrent_part_has_just_the_edges_that_lie_on_a_cycle() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..40 {
        let edge = |_| format!("trans provided n = {} begin n := {} end;", random.u32(..12), random.u32(..12));
        let edges: String = (0..22).map(edge).collect();
        let program = compile(&format!("module M; var n: 0..11; {edges} end; scenario s; modvar m: M; end;"));
        let budget = Budget::unlimited();
        let system = System::new(&program, &budget);
        let graph = stored(&system, &Plan::default(), 1);

        let leads_back = |source: u32, edge: usize| {
            graph.shortest(edge..edge + 1, |_| true, |last| graph.targets[last] == source).is_some()
        };
        let mut expected = Vec::new();
        for node in 0..graph.nodes() as u32 {
            for edge in graph.edges(node).filter(|&edge| leads_back(node, edge)) {
                expected.push((graph.key(node), graph.labels[edge], graph.key(graph.targets[edge])));
            }
        }

        let part = RecurrentPart::of(&graph, graph.layout.clone(), &budget).unwrap().graph;
        let edge_from = |node, edge: usize| (part.key(node), part.labels[edge], part.key(part.targets[edge]));
        let found = (0..part.nodes() as u32).flat_map(|node| part.edges(node).map(move |edge| edge_from(node, edge)));
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn the_recurrent_part_keeps_its_states_and_their_steps_in_a_wider_layout() {
    let program = compile(
        "module M; var n: 0..2; trans stay:; trans provided n < 2 begin n := n + 1 end; end;
         scenario s; modvar m[i: 1..2]: M; end;",
    );
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let graph = stored(&system, &Plan::default(), 1);
    let part = RecurrentPart::of(&graph, Layout::new(&[9, 9, 9]), &budget).unwrap().graph;

    // Every state has a loop, so none is left out.
    assert_eq!(part.nodes(), graph.nodes());
    for node in 0..graph.nodes() as u32 {
        let possible = |graph: &StoredGraph| graph.possible(node).collect::<BTreeSet<_>>();
        assert_eq!(part.layout.locals(part.key(node)), graph.layout.locals(graph.key(node)));
        assert_eq!(possible(&part), possible(&graph));
    }
}
