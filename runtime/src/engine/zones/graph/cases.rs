//! Finds out how the result of some code depends on clocks, by running it on one reading for each way through it.

use crate::budget::{Budget, Stop};
use crate::engine::zones::clocks::{Guard, Interval, Learner, StateClocks};
use crate::vm::ClockTest;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use std::hash::Hash;

/// The results of the code, each with the readings that give it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Cases<T> {
    pub cases: Vec<(Guard, T)>,
    /// The clocks that are read as numbers. Each reading of theirs is a case, so only those of one zone are tried.
    pub numbers: Vec<usize>,
    /// Where the code was not tried for that reason.
    pub untried: Vec<Guard>,
}

impl<T> Default for Cases<T> {
    fn default() -> Self {
        Cases { cases: Vec::new(), numbers: Vec::new(), untried: Vec::new() }
    }
}

impl<T> Cases<T> {
    pub fn suit_any_zone(&self) -> bool {
        self.numbers.is_empty()
    }

    /// Learns what it takes to tell apart the readings that were tried, and to keep out those that were not.
    pub fn learn_from_numbers(&self, learner: &Learner, clocks: &StateClocks, zone_clock: impl Fn(usize) -> usize) {
        for &clock in &self.numbers {
            let kind = clocks.kinds[zone_clock(clock)];
            learner.learn_threshold(kind, kind.max());
        }
        for untried in &self.untried {
            learner.learn(clocks, &untried.on_clocks(&zone_clock));
        }
    }
}

fn answer(test: ClockTest, is_below: bool) -> Interval {
    if is_below { Interval::at_most(test.clock, test.bound - 1) } else { Interval::at_least(test.clock, test.bound) }
}

/// `readings` gives the interval of each of the code's clocks in the zone at hand. `run` runs the code on one reading
/// for each, and gives its results and the tests that it has made.
pub fn find_cases<T: Clone + Eq + Hash>(
    clocks: usize,
    readings: impl Fn(usize) -> Interval,
    budget: &Budget,
    mut run: impl FnMut(&[i64]) -> (Vec<T>, Vec<ClockTest>),
) -> Result<Cases<T>, Stop> {
    let is_in_the_zone = |guard: &Guard| guard.intervals().iter().all(|one| one.overlaps(readings(one.clock)));
    let mut found = Cases::default();
    let mut ways = Vec::new();

    // Each way that is still to be tried: the answers to its first tests, and how many those are.
    let mut open = vec![(Guard::default(), 0)];
    while let Some((mut guard, known_tests)) = open.pop() {
        budget.check()?;
        let reading = |clock| readings(clock).low.clamp(guard.interval(clock).low, guard.interval(clock).high);
        let sample: Vec<i64> = (0..clocks).map(reading).collect();
        let (results, tests) = run(&sample);

        let mut reads_a_number = false;
        for (position, &test) in tests.iter().enumerate() {
            if test.finds_value {
                reads_a_number = true;
                found.numbers.push(test.clock);
            }
            if position < known_tests {
                continue;
            }
            let other_way = guard.clone().and(answer(test, !test.is_below)).expect("both answers are possible");
            if reads_a_number && !is_in_the_zone(&other_way) {
                found.untried.push(other_way);
            } else {
                open.push((other_way, position + 1));
            }
            guard = guard.and(answer(test, test.is_below)).expect("the sample gives that answer");
        }
        found.numbers.sort_unstable();
        found.numbers.dedup();
        ways.push((guard, results));
    }

    // The order in which the ways were met depends on the zone, and the cases must not.
    ways.sort_by(|(a, _), (b, _)| a.cmp(b));
    found.cases = joined(ways);
    Ok(found)
}

/// Joins the guards of equal results where it can, so that a test which makes no difference leaves no trace.
fn joined<T: Clone + Eq + Hash>(mut ways: Vec<(Guard, Vec<T>)>) -> Vec<(Guard, T)> {
    if ways.len() == 1 {
        let (guard, results) = ways.remove(0);
        return results.into_iter().map(|result| (guard.clone(), result)).collect();
    }

    let mut by_result = IndexMap::<T, Vec<Guard>, RandomState>::default();
    for (guard, results) in ways {
        for result in results {
            let known = by_result.entry(result).or_default();
            let mut guard = guard.clone();
            while let Some((position, union)) =
                known.iter().enumerate().find_map(|(at, one)| Some((at, one.or(&guard)?)))
            {
                known.remove(position);
                guard = union;
            }
            known.push(guard);
        }
    }

    let mut cases = Vec::new();
    for (result, guards) in by_result {
        cases.extend(guards.into_iter().map(|guard| (guard, result.clone())));
    }
    cases
}
