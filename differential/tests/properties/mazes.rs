//! Many formulas on tiny graphs. Random programs seldom have a fair cycle inside an unfair component, or a
//! formula with several obligations of one kind at once; these often do.

use crate::model::Expr::{InState, Number};
use crate::model::*;
use crate::programs::{Dice, below};
use crate::reference::{Graph, decide};
use crate::small::compare_decision;
use crate::subject::{Verifier, compile, configurations};
use crate::{Case, seeds};
use fastrand::Rng;
use rendez_runtime::budget::Budget;

const ROOMS: usize = 4;

#[test]
fn formulas_on_tiny_graphs_agree_with_the_reference() {
    for seed in seeds(0..80) {
        let mut random = Rng::with_seed(seed);
        let mut model = Model { modules: vec![maze(&mut random)], instances: vec![0], linked: 1, ..Model::default() };
        let graph = Graph::of(&model, usize::MAX).expect("there is no limit");
        while model.claims.len() < 40 {
            let is_linear = random.chance(80);
            let formula = chain(&mut random, if is_linear { &[Runs::This] } else { &[Runs::All, Runs::Some] });
            if formula.weight() <= 6 {
                model.claims.push(if is_linear { Claim::Linear(formula) } else { Claim::Branching(formula) });
            }
        }
        let case = Case { seed, source: model.to_string() };
        let program = compile(&case.source);
        let answers = model.claims.iter().map(|claim| decide(&graph, claim));
        let options = configurations()[seed as usize % 4 * 4];
        let report = Verifier::new(&program).run(&options, &Budget::unlimited());
        for (number, (decision, answer)) in report.decisions[2..].iter().zip(answers).enumerate() {
            compare_decision(decision, &answer, &format!("c{number} with {options:?}"));
        }
    }
}

fn maze(random: &mut Rng) -> Automaton {
    // A ring with few other doors has few runs, so that a bound is often just met or just missed.
    let is_ring = random.bool();
    let delays = random.pick(&[0, 50, 100, 100]);
    let doors = if is_ring { ROOMS + below(random, 3) } else { 2 * ROOMS };
    let door = |number: usize| Transition {
        from: vec![if number < ROOMS { number } else { below(random, ROOMS) }],
        to: Some(if is_ring && number < ROOMS { (number + 1) % ROOMS } else { below(random, ROOMS) }),
        delay: random.chance(delays).then_some((Number(1), Some(Number(1)))),
        fairness: random.pick(&[None, None, Some(Fairness::Weak), Some(Fairness::Strong), Some(Fairness::Strong)]),
        ..Transition::default()
    };
    let transitions = (0..doors).map(door).collect();
    Automaton { variables: vec![2], states: vec![Mark::Plain; ROOMS], transitions, ..Automaton::default() }
}

fn atom(random: &mut Rng) -> Box<Formula> {
    let room = InState(Some(0), below(random, ROOMS));
    Formula::Atom(if random.bool() { room } else { Expr::Not(room.into()) }).into()
}

/// Operators on top of each other, so that an outer one starts an inner one again and again.
fn chain(random: &mut Rng, choices: &[Runs]) -> Formula {
    let mut formula = *atom(random);
    if random.chance(25) {
        let bounded = Formula::Within(choices[0], random.pick(&[1, 2]), formula.into());
        return match random.bool() {
            true => {
                Formula::Eventually(choices[0], Formula::Binary(Operator::And, atom(random), bounded.into()).into())
            }
            false => Formula::Not(
                Formula::Always(choices[0], Formula::Binary(Operator::Or, atom(random), bounded.into()).into()).into(),
            ),
        };
    }
    for _ in 0..random.u32(2..=4) {
        let runs = random.pick(choices);
        let inner = Box::new(formula);
        formula = match random.u32(..9) {
            0 | 1 => Formula::Always(runs, inner),
            2 | 3 => Formula::Eventually(runs, inner),
            4 | 5 => Formula::Within(runs, random.pick(&[1, 2]), inner),
            6 => Formula::Next(runs, inner),
            7 => Formula::Until(runs, inner, atom(random)),
            _ => Formula::Until(runs, atom(random), inner),
        };
        formula = match random.u32(..8) {
            0 => Formula::Binary(Operator::And, atom(random), formula.into()),
            1 => Formula::Binary(Operator::Or, atom(random), formula.into()),
            2 | 3 => Formula::Not(formula.into()),
            _ => formula,
        };
    }
    formula
}
