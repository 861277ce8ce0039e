//! Small programs: everything that the verifier says is held against the reference.

use crate::model::{Claim, Model};
use crate::programs::Dice;
use crate::reference::{Answer, Graph, decide};
use crate::subject::{Verifier, compile, configurations, readings, reductions, simulate, trace_length};
use crate::{Case, claims, programs, seeds};
use fastrand::Rng;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::{Program, Trigger};
use rendez_runtime::engine::Options;
use rendez_runtime::model::System;
use rendez_runtime::space::Coverage;
use rendez_runtime::verify::{Decision, Verdict, explore};
use std::collections::BTreeMap;

/// How many seeds are tried unless more are asked for.
const USUAL: u64 = 24;

/// The sizes at which the reference decides claims quickly: the fewest states, and the most transitions.
pub const SMALL: (usize, usize) = (6, 300);

pub fn system(random: &mut Rng, (least, most): (usize, usize)) -> (Model, Graph) {
    loop {
        let model = programs::system(random);
        if let Some(graph) = Graph::of(&model, most).filter(|graph| graph.states.len() >= least) {
            return (model, graph);
        }
    }
}

#[test]
fn the_verifier_agrees_with_the_reference() {
    let seeds = seeds(0..USUAL);
    let mut tally = BTreeMap::<_, u32>::new();
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let (mut model, graph) = system(&mut random, SMALL);
        model.claims = claims::claims(&mut random, &model, &graph);
        let case = Case { seed, source: model.to_string() };
        let mut answers = Vec::from(built_in(&graph));
        answers.extend(model.claims.iter().map(|claim| decide(&graph, claim)));
        compare(&compile(&case.source), &model, &graph, &answers);
        let kinds = ["no_error", "no_deadlock"].into_iter().chain(model.claims.iter().map(kind));
        for (kind, answer) in kinds.zip(&answers).take(if graph.nearest_error().is_some() { 1 } else { usize::MAX }) {
            *tally.entry((kind, outcome(answer))).or_default() += 1;
        }
        for claim in
            model.claims.iter().filter(|one| graph.nearest_error().is_none() && claims::is_delicate(&graph, one))
        {
            *tally.entry((kind(claim), "delicate")).or_default() += 1;
        }
    }
    println!("{tally:?}");
    let kinds = ["no_error", "no_deadlock", "invariant", "observer", "LTL", "CTL"];
    let verdicts = kinds.into_iter().flat_map(|kind| [(kind, "holds"), (kind, "fails")]);
    let others = ["observer", "LTL", "CTL", "measure"].map(|kind| (kind, "delicate"));
    for wanted in verdicts.chain(others).chain([("measure", "unbounded")]).filter(|_| seeds.end - seeds.start >= USUAL)
    {
        assert!(tally.contains_key(&wanted), "the cases are too alike: none is {wanted:?}");
    }
}

/// The stepper's tables answer only where local states recur, which takes more states.
#[test]
fn the_steps_of_larger_systems_agree_with_the_reference() {
    for seed in seeds(0..USUAL).step_by(8) {
        let mut random = Rng::with_seed(seed);
        let (mut model, graph) = system(&mut random, (100, 4000));
        model.padding = random.pick(&[0, 0, 2, 3, 5, 8, 14]);
        let case = Case { seed, source: model.to_string() };
        compare(&compile(&case.source), &model, &graph, &built_in(&graph));
    }
}

fn built_in(graph: &Graph) -> [Answer; 2] {
    [graph.nearest_error(), graph.nearest_deadlock()].map(Answer::unless_broken_after)
}

fn kind(claim: &Claim) -> &'static str {
    match claim {
        Claim::Invariant(_) => "invariant",
        Claim::Observer(_) => "observer",
        Claim::Linear(_) => "LTL",
        Claim::Branching(_) => "CTL",
        Claim::Measure { .. } => "measure",
    }
}

fn outcome(answer: &Answer) -> &'static str {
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

fn compare(program: &Program, model: &Model, graph: &Graph, answers: &[Answer]) {
    assert_eq!(program.claims.len(), answers.len());
    for options in &configurations()[..4] {
        let counts = explore(&System::new(program, &Budget::unlimited()), options);
        assert_eq!([counts.states, counts.transitions, counts.deadlocks], graph.counts(), "{options:?}");
    }
    let mut verifier = Verifier::new(program);
    let has_error = graph.nearest_error().is_some();
    let mut first = None::<Vec<Decision>>;
    let searches = configurations().into_iter().step_by(3);
    let reduced = reductions().into_iter().zip(searches).map(|(reductions, search)| Options { reductions, ..search });
    for options in configurations().into_iter().chain([Options::default()]).chain(reduced) {
        let report = verifier.run(&options, &Budget::unlimited());
        for (number, (decision, answer)) in report.decisions.iter().zip(answers).enumerate() {
            let context = format!("{} with {options:?}", program.claims[number].name);
            let claim = number.checked_sub(2).map(|number| &model.claims[number]);
            if has_error {
                compare_despite_error(decision, answer, claim, options.keep_going, &context);
            } else if options.keep_going || decision.verdict != Verdict::Unknown {
                compare_decision(decision, answer, &context);
            }
            if let Some(first) = first.as_ref().filter(|_| options.keep_going) {
                assert_eq!(decision.verdict, first[number].verdict, "searches disagree: {context}");
            }
        }
        if let Some(coverage) = &report.coverage {
            compare_coverage(program, coverage, graph);
        }
        first.get_or_insert(report.decisions);
    }
    simulate(program, &first.expect("there are configurations"));
}

pub fn compare_decision(decision: &Decision, answer: &Answer, context: &str) {
    match answer {
        Answer::Holds => assert_eq!(decision.verdict, Verdict::Holds, "{context}"),
        Answer::Fails(length) => {
            assert_eq!(decision.verdict, Verdict::Fails, "{context}");
            let shortest = length.filter(|_| !decision.reductions.por && !decision.reductions.leap);
            assert_eq!(shortest.and(trace_length(decision)), shortest, "not the shortest: {context}");
        }
        Answer::Open => assert_ne!(decision.verdict, Verdict::Unknown, "{context}"),
        Answer::Measured(expected) => {
            assert_eq!((decision.verdict, readings(decision).as_ref()), (Verdict::Holds, Some(expected)), "{context}");
        }
    }
}

/// Nothing holds of a system with an error, but the runs that avoid it can still break a claim.
fn compare_despite_error(decision: &Decision, answer: &Answer, claim: Option<&Claim>, is_whole: bool, context: &str) {
    assert_ne!(decision.verdict, Verdict::Holds, "{context}");
    match (claim, answer) {
        (Some(Claim::Branching(_) | Claim::Measure { .. }), _) => {}
        (_, Answer::Fails(_)) if is_whole => compare_decision(decision, answer, context),
        // A formula can be false whatever follows, even if nothing does.
        (Some(Claim::Linear(_)), _) | (_, Answer::Fails(_)) => {}
        _ => assert_eq!(decision.verdict, Verdict::Unknown, "{context}"),
    }
}

fn compare_coverage(program: &Program, coverage: &Coverage, graph: &Graph) {
    let unpadded = (0..).zip(&coverage.instances).filter(|one| program.instances[one.0].name.starts_with('n'));
    for (instance, (position, covered)) in unpadded.enumerate() {
        let transitions = program.module_of(position as u32).transitions.iter().zip(&covered.fired);
        for (number, (_, &fired)) in transitions.filter(|one| !matches!(one.0.trigger, Trigger::Initialize)).enumerate()
        {
            assert_eq!(fired, graph.has_fired(instance, number), "whether n{instance} fires transition {number}");
        }
        for (state, &entered) in covered.entered.iter().enumerate() {
            assert_eq!(entered, graph.has_entered(instance, state), "whether n{instance} enters s{state}");
        }
    }
}
