//! Finds the run to a violation. States keep no parent, so it looks through each earlier level for a predecessor.
//!
//! A step that was pruned is a step of the system all the same, so this asks for all steps. A run that cannot be
//! put together is given as an empty one, which no replay accepts.

use super::worker::Worker;
use super::{BreadthFirst, LEAST_SHARED};
use crate::budget::{Stop, Waiver};
use crate::engine::explicit::safety::product::{Pruning, SafetyProduct};
use crate::engine::explicit::safety::tally::Violation;
use crate::model::{Path, START};
use crate::space::{Arrival, Halt, widening};
use crate::store::{BATCH, Layout, same_words};
use rayon::prelude::*;

/// The position of the first of the keys that has a step to `target`.
fn first_predecessor(
    product: &mut SafetyProduct,
    layout: &Layout,
    keys: &[u64],
    target: &[u64],
) -> Result<Option<usize>, Halt> {
    let mut lead_there = |keys: &[u64]| -> Result<bool, Halt> {
        product.expand_all(layout, keys, 0, Pruning::Off)?;
        Ok(product.out.iter(layout.words).any(|(_, key)| same_words(key, target)))
    };

    for (number, batch) in keys.chunks(BATCH * layout.words).enumerate() {
        if !lead_there(batch)? {
            continue;
        }
        for (position, key) in batch.chunks_exact(layout.words).enumerate() {
            if lead_there(key)? {
                return Ok(Some(number * BATCH + position));
            }
        }
    }
    Ok(None)
}

impl BreadthFirst<'_> {
    /// A shortest one, unless it is long and the budget does not last for it.
    pub fn run_within_budget(&mut self, violation: &Violation) -> Result<Path, Stop> {
        let budget = self.system.budget;
        let bytes = self.system.bytes_of_run(violation.source.map_or(0, |source| self.levels.level_of(source)));
        let waiver = budget.waiver_for_a_run(bytes);
        // The trail takes up to as much as the run itself.
        waiver.during(|| budget.admit(2 * bytes))?;

        let path = waiver.during(|| self.run_to(violation));
        match self.stop_while_tracing {
            Some(stop) if waiver == Waiver::Turn && path.states.is_empty() => Err(stop),
            _ => Ok(path),
        }
    }

    fn run_to(&mut self, violation: &Violation) -> Path {
        let mut trail = Vec::new();
        if let Some(source) = violation.source {
            let mut state = self.layout.numbers(self.levels.key(source));
            trail.extend_from_slice(&state);
            for level in (0..self.levels.level_of(source)).rev() {
                let Some(earlier) = self.predecessor(level, &state) else { return Path::default() };
                state = earlier;
                trail.extend_from_slice(&state);
            }
        }
        self.run_along(&trail, violation.step.clone())
    }

    /// The first state of a level that has a step to `target`. States are given as the numbers in their keys.
    pub fn predecessor(&mut self, level: usize, target: &[u32]) -> Option<Vec<u32>> {
        let found = self.try_widening(|search| {
            search.system.budget.check()?;
            let layout = &search.layout;
            let target = layout.key(target);
            let keys = search.levels.keys(search.levels.level(level));
            let share = (keys.len() / layout.words).div_ceil(search.workers.len()).max(LEAST_SHARED) * layout.words;

            let waiver = Waiver::of_this_thread();
            let look = |(worker, keys): (&mut Worker, &[u64])| {
                let position = waiver.during(|| first_predecessor(&mut worker.product, layout, keys, &target))?;
                Ok(position.map(|position| layout.numbers(&keys[position * layout.words..])))
            };
            if keys.len() <= share {
                return look((&mut search.workers[0], keys));
            }
            let found: Result<Vec<_>, Halt> =
                search.workers.par_iter_mut().zip(keys.par_chunks(share)).map(look).collect();
            Ok(found?.into_iter().flatten().next())
        });
        found.flatten()
    }

    /// The step by which a state breaks a claim; `None` if the state itself does.
    pub fn breaking_step(&mut self, claim: usize, state: &[u32]) -> Option<Arrival> {
        let violations = self.try_widening(|search| {
            let worker = &mut search.workers[0];
            worker.begin_round();
            worker.product.expand_all(&search.layout, &search.layout.key(state), 0, Pruning::Off)?;
            Ok(std::mem::take(&mut worker.product.tally.violations))
        });
        violations?.into_iter().find(|violation| violation.claim == claim)?.step
    }

    /// The run through the states of a trail, and then by one more step if that is given. The trail has the numbers
    /// of one state after the other, from the last state back to the first.
    pub fn run_along(&mut self, trail: &[u32], last_step: Option<Arrival>) -> Path {
        let found = self.try_widening(|search| {
            let layout = &search.layout;
            let product = &mut search.workers[0].product;
            let states = trail.rchunks_exact(layout.fields.len());
            let words: Vec<u64> = states.flat_map(|numbers| layout.key(numbers)).collect();
            let keys: Vec<&[u64]> = words.chunks_exact(layout.words).collect();

            let mut path = Path::default();
            if let Some(first) = keys.first() {
                path.push(START, layout.locals(first));
            }
            for ends in keys.windows(2) {
                search.system.budget.check()?;
                product.expand_all(layout, ends[0], 0, Pruning::Off)?;
                let Some((label, _)) = product.out.iter(layout.words).find(|&(_, key)| key == ends[1]) else {
                    return Ok(None);
                };
                path.push(label, layout.locals(ends[1]));
            }
            if let Some((label, state)) = last_step.clone() {
                path.push(label, state);
            }
            product.unwind(layout, &keys, path)
        });
        found.flatten().unwrap_or_default()
    }

    /// Steps that the search has pruned may lead to states that do not fit its keys.
    fn try_widening<T>(&mut self, job: impl FnMut(&mut Self) -> Result<T, Halt>) -> Option<T> {
        let result = widening(self, job);
        if let Err(stop) = result {
            self.stop_while_tracing = Some(stop);
        }
        result.ok()
    }
}
