//! Symmetry, held against the unreduced search and against a brute-force count of orbits.
//!
//! For a long run, or to repeat one seed:
//! `RENDEZ_SEEDS=1000..5000 cargo test -p rendez-differential --test symmetry`

mod programs;
#[path = "../support/mod.rs"]
mod support;
mod twin;

use rendez_compiler::{Arena, Diagnostics, Specification};
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::Program;
use rendez_runtime::engine::Options;
use rendez_runtime::ledger::{Shows, replay_run};
use rendez_runtime::model::{Path, System};
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::{Decision, Report, Strategy, Verdict, explore, verify};
use support::{Case, compile, seeds};

const ALONE: Reductions = Reductions { symmetry: true, dead: false, por: false, leap: false, is_throttled: false };

/// `None` if it is refused, which must be for its symmetry alone.
fn accepted(source: &str) -> Option<Program> {
    let arena = Arena::new();
    let mut diagnostics = Diagnostics::default();
    let specification =
        Specification::load(&arena, "generated.scn".as_ref(), &support::OneFile(source), &mut diagnostics);
    let runs = if diagnostics.has_errors() { Vec::new() } else { specification.runs(0, &mut diagnostics) };
    let compiled = runs.first().and_then(|run| specification.compile(run, &mut diagnostics));
    for error in diagnostics.take().iter().filter(|one| one.is_error) {
        assert!(error.message.contains("would break the symmetry"), "{}", error.render(&specification.sources));
    }
    compiled.map(|compiled| compiled.program)
}

fn states(program: &Program, options: Options) -> usize {
    explore(&System::new(program, &Budget::unlimited()), &options).states as usize
}

/// Verifies, and replays each run on the unreduced system.
fn replayed(program: &Program, options: Options) -> Report {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let report = verify(&system, &Options { keep_going: true, witnesses: true, ..options });
    for (claim, decision) in report.decisions.iter().enumerate() {
        let replay = |path: &Path, shows| {
            let shown = replay_run(&system, path, shows).unwrap();
            shown.unwrap_or_else(|reason| panic!("{}: {reason}\n{path:?}\n{options:?}", program.claims[claim].name))
        };
        if let Some(evidence) = &decision.evidence {
            replay(
                &evidence.path,
                if decision.verdict == Verdict::Fails { Shows::Violation(claim) } else { Shows::Witness(claim) },
            );
        }
        if let Some(readings) = &decision.readings {
            if let Some((ticks, path)) = &readings.least {
                replay(path, Shows::Reading(claim, Some(*ticks)));
            }
            if let Some((ticks, path)) = &readings.most {
                replay(path, Shows::Reading(claim, *ticks));
            }
        }
    }
    report
}

/// All that a user is told, but for the counts and the traces.
fn findings(report: &Report) -> impl PartialEq + std::fmt::Debug + use<> {
    let of_claim = |decision: &Decision| {
        let readings = decision
            .readings
            .as_ref()
            .map(|all| (all.least.as_ref().map(|one| one.0), all.most.as_ref().map(|one| one.0), all.can_freeze));
        (decision.verdict, readings, (decision.verdict == Verdict::Holds).then(|| decision.notes.clone()))
    };
    report.decisions.iter().map(of_claim).collect::<Vec<_>>()
}

fn covered(report: &Report) -> Option<Vec<(Vec<bool>, Vec<bool>)>> {
    Some(report.coverage.as_ref()?.instances.iter().map(|one| (one.fired.clone(), one.entered.clone())).collect())
}

/// Says whether the reduction was used.
fn agrees_with_the_unreduced_search(program: &Program) -> bool {
    let plain = replayed(program, Options::default());
    let mut is_used = false;
    let ways = [
        (ALONE, 1, Strategy::Auto),
        (ALONE, 2, Strategy::Seeded),
        (Reductions::AUTO, 1, Strategy::Separate),
        (Reductions::AUTO, 2, Strategy::OnGraph),
    ];
    for (reductions, threads, strategy) in ways {
        let options = Options { reductions, threads, strategy, ..Options::default() };
        let reduced = replayed(program, options);
        if reduced.reductions.symmetry {
            assert_eq!(findings(&reduced), findings(&plain), "{options:?}");
            if let Some((reduced, plain)) = covered(&reduced).zip(covered(&plain)) {
                assert_eq!(reduced, plain, "{options:?}");
            }
            is_used = true;
        }
    }
    is_used
}

#[test]
fn random_programs_are_refused_or_reduced_exactly() {
    let range = seeds(0..100);
    let mut refused = 0;
    let mut counted = 0;
    let mut reduced = 0;
    for seed in range.clone() {
        let (source, identities) = programs::program(seed);
        let case = Case { seed, source };
        let Some(program) = accepted(&case.source) else {
            refused += 1;
            continue;
        };
        let Some((all, orbits)) = twin::count(&program, identities, 1500) else { continue };
        assert_eq!(states(&program, Options::default()), all);
        for threads in [1, 2] {
            assert_eq!(states(&program, Options { threads, reductions: ALONE, ..Options::default() }), orbits);
        }
        counted += 1;
        reduced += usize::from(agrees_with_the_unreduced_search(&program));
    }
    let total = range.count();
    eprintln!("of {total} programs, {refused} refused, {counted} counted, {reduced} reduced for their claims");
    assert!(total < 100 || refused > total / 20 && reduced > total / 5, "the programs are too much alike");
}

#[test]
fn a_loop_that_is_accepted_does_the_same_in_any_order() {
    let is_accepted = |&seed: &u64| {
        let case = Case { seed, source: programs::lone_loop(seed) };
        accepted(&case.source).inspect(|program| assert!(twin::count(program, 3, 2000).is_some())).is_some()
    };
    let total = seeds(0..100).count();
    let accepted = seeds(0..100).filter(is_accepted).count();
    eprintln!("of {total} loops, {accepted} accepted");
    assert!(total < 100 || (total / 10..total * 4 / 5).contains(&accepted), "the loops are too much alike");
}

/// Each site points at any other, so that the states are all the functions of a set into itself.
#[test]
fn related_identities_are_told_apart() {
    let program = |count: usize| {
        compile(&format!(
            "type Node = symmetric({count});
            module Site(me: Node); var peer: Node := me; trans any i: Node do begin peer := i end; end;
            scenario pointing; modvar site[i: Node]: Site(i); end;"
        ))
    };
    // The numbers of mappings on unlabelled points (OEIS A001372).
    for (count, orbits) in [(1, 1), (2, 3), (3, 7), (4, 19)] {
        assert_eq!(twin::count(&program(count), count, 300).map(|found| found.1), Some(orbits));
        assert_eq!(states(&program(count), Options { reductions: ALONE, ..Options::default() }), orbits);
    }
}

#[test]
fn structures_pairs_and_two_types_are_renamed_together() {
    let program = compile(include_str!("nested.scn"));
    assert!(agrees_with_the_unreduced_search(&program));
    let all = states(&program, Options::default());
    let reduced = states(&program, Options { reductions: ALONE, ..Options::default() });
    assert!(reduced * 6 < all && reduced * 12 >= all, "{reduced} of {all}");
}
