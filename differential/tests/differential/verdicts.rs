//! Every engine on random systems and claims: all that it says is held against the reference.

use crate::support::cases::SystemCase;
use crate::support::checks::{IMPLICIT_CLAIMS, check_answer, check_counts, check_simulations, check_verdicts};
use crate::support::tally::Tally;
use fastrand::Rng;
use rendez_differential::case::seeds;
use rendez_differential::engines::{self, Configuration, Entry};
use rendez_differential::generate::Draw;
use rendez_differential::generate::claims::is_nontrivial;
use rendez_differential::generate::systems::{self, MEDIUM, SMALL};
use rendez_differential::harness::Verifier;
use rendez_differential::outcome::{Coverage, Decision, Verdict};
use rendez_differential::reference::systems::{Answer, Graph, decide};
use rendez_differential::syntax::systems::Claim;

/// How many seeds are tried unless more are asked for.
const USUAL: u64 = 24;

#[test]
fn every_engine_agrees_with_the_reference() {
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let case = SystemCase::with_claims(seed, SMALL);
        let answers = answers(&case);
        check_every_engine(&case, &answers);
        add_to_tally(&mut tally, &case, &answers);
    }
    println!("{tally:?}");
    if seeds.end - seeds.start >= USUAL {
        for kind in ["no_error", "no_deadlock", "invariant", "observer", "LTL", "CTL"] {
            tally.require(&format!("{kind} holds"), 1);
            tally.require(&format!("{kind} fails"), 1);
        }
        for kind in ["observer", "LTL", "CTL", "measure", "extremes"] {
            tally.require(&format!("{kind} nontrivial"), 1);
        }
        tally.require("measure unbounded", 1);
    }
}

/// Tables of steps answer only where local states recur, which takes more states.
#[test]
fn the_steps_of_larger_systems_agree_with_the_reference() {
    for seed in seeds(0..USUAL).step_by(8) {
        let mut random = Rng::with_seed(seed);
        let (mut model, graph) = systems::system(&mut random, MEDIUM);
        model.padding = random.pick(&[0, 0, 2, 3, 5, 8, 14]);
        let case = SystemCase::new(seed, model, graph, random);
        check_every_engine(&case, &answers(&case));
    }
}

/// By claim, the implicit ones included.
fn answers(case: &SystemCase) -> Vec<Answer> {
    let graph = &case.graph;
    let implicit = [graph.nearest_error(), graph.nearest_deadlock()].map(Answer::unless_broken_after);
    let declared = case.model.claims.iter().map(|claim| decide(graph, claim));
    implicit.into_iter().chain(declared).collect()
}

fn check_every_engine(case: &SystemCase, answers: &[Answer]) {
    let SystemCase { model, graph, program, .. } = case;
    let has_error = graph.nearest_error().is_some();
    let verifier = Verifier::new(program);
    let baseline = verifier.verify(&Configuration::BASELINE);
    assert_eq!(baseline.decisions.len(), answers.len());
    for entry in engines::all() {
        check_counts(program, &entry, graph.counts());
        let outcome = verifier.verify(&entry.configuration);
        for (number, (decision, answer)) in outcome.decisions.iter().zip(answers).enumerate() {
            if has_error {
                let claim = number.checked_sub(IMPLICIT_CLAIMS).map(|number| &model.claims[number]);
                check_answer_despite_error(&entry, decision, answer, claim);
            } else {
                check_answer(&entry, decision, answer);
            }
        }
        // Where the language leaves a verdict open, the engines must still agree.
        check_verdicts(&entry, &outcome, &baseline.verdicts());
        if let Some(coverage) = &outcome.coverage {
            check_coverage(coverage, graph, &entry.configuration);
        }
    }
    check_simulations(program, &baseline);
}

/// Nothing holds of a system with an error, but the runs that avoid it can still break a claim.
fn check_answer_despite_error(entry: &Entry, decision: &Decision, answer: &Answer, claim: Option<&Claim>) {
    let context = format!("{} with {:?}", decision.name, entry.configuration);
    assert_ne!(decision.verdict, Verdict::Holds, "{context}");
    match (claim, answer) {
        (Some(Claim::Branching(_) | Claim::Measure { .. } | Claim::Extremes { .. }), _) => {}
        (_, Answer::Fails(_)) => check_answer(entry, decision, answer),
        // A formula can be false whatever follows, even if nothing does.
        (Some(Claim::Linear(_)), _) => {}
        _ => assert_eq!(decision.verdict, Verdict::Unknown, "{context}"),
    }
}

fn check_coverage(coverage: &Coverage, graph: &Graph, configuration: &Configuration) {
    // The reference knows the instances `n0`, `n1` and so on, but not the padding between them.
    let unpadded = coverage.instances.iter().filter(|instance| instance.name.starts_with('n'));
    for (instance, covered) in unpadded.enumerate() {
        for (transition, &fired) in covered.fired.iter().enumerate() {
            let expected = graph.has_fired(instance, transition);
            assert_eq!(fired, expected, "whether n{instance} fires transition {transition} with {configuration:?}");
        }
        for (state, &entered) in covered.entered.iter().enumerate() {
            let expected = graph.has_entered(instance, state);
            assert_eq!(entered, expected, "whether n{instance} enters s{state} with {configuration:?}");
        }
    }
}

fn add_to_tally(tally: &mut Tally, case: &SystemCase, answers: &[Answer]) {
    tally.add(format!("no_error {}", sort_of(&answers[0])));
    if case.graph.nearest_error().is_some() {
        return;
    }
    tally.add(format!("no_deadlock {}", sort_of(&answers[1])));
    for (claim, answer) in case.model.claims.iter().zip(&answers[IMPLICIT_CLAIMS..]) {
        let kind = match claim {
            Claim::Invariant(_) => "invariant",
            Claim::Observer(_) => "observer",
            Claim::Linear(_) => "LTL",
            Claim::Branching(_) => "CTL",
            Claim::Measure { .. } => "measure",
            Claim::Extremes { .. } => "extremes",
        };
        tally.add(format!("{kind} {}", sort_of(answer)));
        if is_nontrivial(&case.graph, claim) {
            tally.add(format!("{kind} nontrivial"));
        }
    }
}

fn sort_of(answer: &Answer) -> &'static str {
    match answer {
        Answer::Holds => "holds",
        Answer::Fails(_) => "fails",
        Answer::Open => "open",
        Answer::Measured(readings) => match readings.most {
            None | Some(Some(0)) => "instant",
            Some(Some(_)) => "bounded",
            Some(None) => "unbounded",
        },
    }
}
