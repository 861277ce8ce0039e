//! A search that is saved and resumed, or partitioned over ranks, finds what a plain one finds.

use crate::small::{SMALL, system};
use crate::subject::{compile, readings, trace_length};
use crate::{Case, claims, seeds};
use fastrand::Rng;
use rendez_runtime::budget::{Budget, Stop};
use rendez_runtime::bytecode::{ClaimKind, Program};
use rendez_runtime::checkpoint::{Checkpoint, Heading, Keeper, Reader, Restored};
use rendez_runtime::engine::{Options, Transport, is_provable_in_parts, survey_in_parts, verify_in_parts};
use rendez_runtime::ledger::{Shows, replay_run};
use rendez_runtime::model::System;
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::{Report, Strategy, Verdict, explore, verify, verify_from};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};

fn each_case(mut test: impl FnMut(&Program, &mut Rng)) {
    for seed in seeds(0..6) {
        let mut random = Rng::with_seed(seed);
        let (mut model, graph) = system(&mut random, if seed % 16 == 15 { (100, 4000) } else { SMALL });
        model.claims = claims::claims(&mut random, &model, &graph);
        let case = Case { seed, source: model.to_string() };
        test(&compile(&case.source), &mut random);
    }
}

/// What a report says, without the numbers of one process.
#[derive(Debug, PartialEq)]
struct Findings {
    verdicts: Vec<Verdict>,
    readings: Vec<String>,
    /// These depend on the reductions.
    counts: [u64; 2],
    shortest: Vec<Option<usize>>,
    coverage: String,
}

/// Replays each counterexample on the way.
fn findings<'s>(system: &'s System<'s>, report: &Report) -> Findings {
    let mut shortest = Vec::new();
    for (number, (claim, decision)) in system.program.claims.iter().zip(&report.decisions).enumerate() {
        if let Some(evidence) = &decision.evidence {
            let shown = system.budget.waived(|| replay_run(system, &evidence.path, Shows::Violation(number)));
            shown.unwrap().unwrap_or_else(|reason| panic!("{}: {reason}", claim.name));
        }
        shortest.push(trace_length(decision).filter(|_| is_provable_in_parts(&claim.kind)));
    }
    let notes: Vec<_> =
        report.decisions.iter().filter(|one| one.verdict == Verdict::Holds).map(|one| &one.notes).collect();
    let coverage = report.coverage.as_ref().map(|coverage| (&coverage.instances, coverage.refused.len(), notes));
    Findings {
        verdicts: report.decisions.iter().map(|decision| decision.verdict).collect(),
        readings: report.decisions.iter().map(|decision| format!("{:?}", readings(decision))).collect(),
        counts: [report.counts.states, report.counts.transitions],
        shortest,
        coverage: format!("{coverage:?}"),
    }
}

fn plainly(program: &Program, options: &Options) -> Findings {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    findings(&system, &verify(&system, options))
}

fn assert_alike(found: Findings, expected: &Findings, options: &Options) {
    if options.reductions == Reductions::AUTO {
        assert_eq!((&found.verdicts, &found.readings), (&expected.verdicts, &expected.readings), "{options:?}");
    } else {
        assert_eq!(&found, expected, "{options:?}");
    }
}

/// Interrupts the search after some rounds, and holds what was saved last.
struct Interrupter<'b> {
    budget: &'b Budget,
    rounds: AtomicUsize,
    saved: &'b Mutex<Vec<u8>>,
}

impl Keeper for Interrupter<'_> {
    fn is_due(&self) -> bool {
        self.budget.interrupted.fetch_or(self.rounds.fetch_sub(1, Relaxed) == 0, Relaxed);
        false
    }

    fn keep(&self, checkpoint: &Checkpoint) {
        *self.saved.lock().unwrap() = bytes_of(checkpoint);
    }
}

fn bytes_of(checkpoint: &Checkpoint) -> Vec<u8> {
    let mut bytes = Vec::new();
    checkpoint.write(&Heading::default(), &mut bytes).unwrap();
    bytes
}

fn restore(mut bytes: &[u8], system: &System, options: &Options) -> Restored {
    Reader::open(&mut bytes).unwrap().1.checkpoint(system.budget).unwrap().restore(system, options).unwrap()
}

#[test]
fn a_search_that_is_interrupted_again_and_again_finds_the_same() {
    let mut interruptions = 0;
    each_case(|program, random| {
        let ways = [(Reductions::default(), Strategy::Auto), (Reductions::default(), Strategy::Separate)];
        for (reductions, strategy) in ways.into_iter().chain([(Reductions::AUTO, Strategy::Auto)]) {
            let options = Options { keep_going: true, reductions, strategy, ..Options::default() };
            let expected = plainly(program, &options);
            let saved = Mutex::new(Vec::new());
            let finished = loop {
                let budget = Budget::unlimited();
                let options = Options { threads: random.usize(1..4), ..options };
                let system = System::new(program, &budget);
                let bytes = saved.lock().unwrap().clone();
                let restored = (!bytes.is_empty()).then(|| restore(&bytes, &system, &options));
                let keeper = Interrupter { budget: &budget, rounds: random.usize(1..12).into(), saved: &saved };
                let report = verify_from(&system, &options, restored, Some(&keeper));
                if report.counts.stop.is_none() {
                    break bytes_of(&Checkpoint::finished(&system, &report));
                }
                interruptions += 1;
            };
            let budget = Budget::unlimited();
            let system = System::new(program, &budget);
            assert_alike(findings(&system, &restore(&finished, &system, &options).report), &expected, &options);
        }
    });
    assert!(interruptions > 0);
}

/// A rank that is a thread. If another panics, its channels close and this one panics too.
struct Wires {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Receiver<Vec<u8>>>,
}

impl Transport for Wires {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.to.len()
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        for (to, message) in self.to.iter().zip(outgoing) {
            to.send(message).unwrap();
        }
        self.from.iter().map(|from| from.recv().unwrap()).collect()
    }
}

fn on_ranks<T: Send>(count: usize, job: impl Fn(&Wires) -> T + Sync) -> Vec<T> {
    let mut ranks: Vec<Wires> = (0..count).map(|rank| Wires { rank, to: Vec::new(), from: Vec::new() }).collect();
    for (from, to) in (0..count).flat_map(|from| (0..count).map(move |to| (from, to))) {
        let (sender, receiver) = channel();
        ranks[from].to.push(sender);
        ranks[to].from.push(receiver);
    }
    std::thread::scope(|scope| {
        let job = &job;
        let threads: Vec<_> = ranks.into_iter().map(|wires| scope.spawn(move || job(&wires))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn a_partitioned_search_finds_the_same() {
    each_case(|program, random| {
        let budget = Budget::unlimited();
        let plain = Options { keep_going: true, ..Options::default() };
        let (system, in_parts) = (System::new(program, &budget), |ranks, options: Options| {
            let run = |wires: &Wires| {
                let budget = Budget::unlimited();
                let system = System::new(program, &budget);
                let options = Options { threads: 1 + wires.rank % 2, ..options };
                let counts = survey_in_parts(&system, &options, wires).0.counts;
                let found = findings(&system, &verify_in_parts(&system, &options, wires).0);
                (found, [counts.states, counts.transitions, counts.deadlocks])
            };
            on_ranks(ranks, run).swap_remove(0)
        });
        let whole = verify(&system, &plain);
        let counts = explore(&system, &plain);
        let (on_one, _) = in_parts(1, plain);
        for reductions in [Reductions::default(), Reductions::AUTO] {
            let options = Options { reductions, ..plain };
            let (found, found_counts) = in_parts(random.usize(2..5), options);
            for ((claim, &verdict), decision) in program.claims.iter().zip(&found.verdicts).zip(&whole.decisions) {
                match &claim.kind {
                    kind if is_provable_in_parts(kind) => assert_eq!(verdict, decision.verdict, "{}", claim.name),
                    ClaimKind::Observer(_) if verdict == Verdict::Fails => assert_eq!(verdict, decision.verdict),
                    _ => assert_eq!(verdict, Verdict::Unknown, "{}", claim.name),
                }
            }
            if reductions != Reductions::AUTO {
                assert_eq!(found_counts, [counts.states, counts.transitions, counts.deadlocks]);
                assert_eq!(found.shortest, findings(&system, &whole).shortest);
                assert_eq!(found, on_one);
            }
        }
    });
}

/// Stops its rank before one of its exchanges.
struct Failing<'w>(&'w Wires, &'w Budget, AtomicUsize);

impl Transport for Failing<'_> {
    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn ranks(&self) -> usize {
        self.0.ranks()
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        self.1.timed_out.fetch_or(self.rank() == 2 && self.2.fetch_sub(1, Relaxed) == 0, Relaxed);
        self.0.exchange(outgoing)
    }
}

#[test]
fn a_stop_on_one_rank_leaves_nothing_proved_on_any() {
    let program = compile(
        "module Dial; var x: 0..5; trans begin x := (x + 1) mod 6 end; end;
         scenario s; modvar d[i: 1..3]: Dial; end;",
    );
    // Its 16 levels take as many exchanges, after the one with which the ranks begin.
    for exchanges in 0..=16 {
        let reports = on_ranks(3, |wires| {
            let budget = Budget::unlimited();
            let transport = Failing(wires, &budget, exchanges.into());
            let report = verify_in_parts(&System::new(&program, &budget), &Options::default(), &transport).0;
            (report.counts.stop, report.decisions.iter().any(|decision| decision.verdict == Verdict::Holds))
        });
        assert_eq!(reports, [(Some(Stop::Time), false); 3], "after {exchanges} exchanges");
    }
}
