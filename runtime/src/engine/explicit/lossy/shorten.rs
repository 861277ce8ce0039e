//! Makes a depth-first search's wandering run short enough to read: takes every short cut between its states, and
//! leaves out the steps that the failure does not need. Trial runs are made on top of the stack's stack.

use super::LossyEngine;
use super::stack::{Breach, SearchStack};
use crate::budget::Stop;
use crate::model::{LabelId, Path, START};
use hashbrown::HashMap;

/// How many states the trials may expand: so many, and so many more for each step of the run.
const EFFORT: (usize, usize) = (1_000_000, 16);

/// A step, in a form that keeps its sense in another state.
#[derive(Clone, Copy, Default)]
struct Choice {
    label: LabelId,
    /// Which of the steps with this label.
    nth: usize,
}

struct Shortener<'w, 's> {
    stack: &'w mut SearchStack<'s>,
    claim: usize,
    /// The stack below this is the search's.
    base: usize,
    effort: usize,
    best: Vec<Choice>,
}

/// A run that breaks the claim, which the state on top of the stack does. The stack is left as it was.
pub fn counterexample(hunt: &LossyEngine, stack: &mut SearchStack, claim: usize) -> Option<Path> {
    let base = stack.depth();
    let mut shortener = Shortener { stack, claim, base, effort: EFFORT.0 + EFFORT.1 * base, best: Vec::new() };
    // What was found is reported even if the budget has ended, only less briefly.
    hunt.system.budget.waived(|| shortener.take_short_cuts(0)).ok()?;
    while shortener.improve() == Ok(true) {}
    let path = hunt.system.budget.waived(|| shortener.path());
    stack.truncate(base);
    path
}

impl Shortener<'_, '_> {
    /// Makes `best` the shortest way through the states on the stack, from `first` to the top.
    fn take_short_cuts(&mut self, first: usize) -> Result<(), Stop> {
        let count = self.stack.depth() - first;
        let positions: HashMap<u64, usize> = (0..count).map(|at| (self.stack.print(first + at), at)).collect();
        // For each state: its distance from the first, the state before it, and the step from there.
        let mut ways = vec![(usize::MAX, 0, Choice::default()); count];
        ways[0].0 = 0;
        for at in 0..count - 1 {
            let Some(distance) = ways[at].0.checked_add(1) else { continue };
            self.stack.expand(first + at)?;
            let labels = &self.stack.out.labels;
            for (step, print) in self.stack.prints.iter().enumerate() {
                if let Some(&to) = positions.get(print).filter(|&&to| to > at && distance < ways[to].0) {
                    let nth = labels[..step].iter().filter(|&&label| label == labels[step]).count();
                    ways[to] = (distance, at, Choice { label: labels[step], nth });
                }
            }
        }
        let back = std::iter::successors(Some(count - 1), |&at| Some(ways[at].1)).take_while(|&at| at > 0);
        self.best = back.map(|at| ways[at].2).collect();
        self.best.reverse();
        Ok(())
    }

    /// Takes those of the steps that are possible, until the claim is broken. Gives the ones taken.
    fn walk(&mut self, choices: &[Choice]) -> Result<Option<(Vec<Choice>, Breach)>, Stop> {
        self.stack.truncate(self.base);
        self.stack.push_copy(0);
        let mut choices = choices.iter();
        let mut taken = Vec::new();
        loop {
            self.stack.system.budget.check()?;
            let top = self.base + taken.len();
            let (diagnosis, _) = self.stack.expand(top)?;
            self.stack.judge(top, diagnosis);
            if let Some(at) = self.stack.breaches.iter().position(|breach| breach.claim == self.claim) {
                return Ok(Some((taken, self.stack.breaches.swap_remove(at))));
            }
            let labels = &self.stack.out.labels[..self.stack.out.len];
            let find = |choice: &Choice| {
                let alike = (0..labels.len()).filter(|&step| labels[step] == choice.label);
                Some((*choice, alike.take(choice.nth + 1).last()?))
            };
            let Some((choice, step)) = choices.find_map(find) else { return Ok(None) };
            self.stack.push_step(step);
            taken.push(choice);
        }
    }

    /// Keeps a trial with fewer steps than `best` if it still breaks the claim.
    fn attempt(&mut self, trial: &[Choice]) -> Result<bool, Stop> {
        if trial.len() == self.best.len() {
            return Ok(false);
        }
        self.effort = self.effort.checked_sub(trial.len() + 1).ok_or(Stop::Quota)?;
        if self.stack.bytes() > 3 * self.stack.room {
            return Err(Stop::Memory);
        }
        let breaks = self.walk(trial)?.is_some();
        if breaks {
            self.take_short_cuts(self.base)?;
        }
        Ok(breaks)
    }

    /// Tries to do without each instance's steps, and then without ever shorter stretches. Says if that helped.
    fn improve(&mut self) -> Result<bool, Stop> {
        let system = self.stack.system;
        let before = self.best.len();
        let starter = |choice: &Choice| Some(system.label(choice.label).participants.first()?.instance);
        let mut starters: Vec<_> = self.best.iter().map(starter).collect();
        for instance in (0..system.program.instances.len() as u32).map(Some).chain([None]) {
            let others = self.best.iter().zip(&starters).filter(|(_, starter)| **starter != instance);
            if self.attempt(&others.map(|(choice, _)| *choice).collect::<Vec<_>>())? {
                starters = self.best.iter().map(starter).collect();
            }
        }
        let mut stretch = self.best.len();
        while stretch > 1 {
            stretch = stretch.min(self.best.len()).div_ceil(2);
            let mut start = 0;
            while start < self.best.len() {
                let trial = [&self.best[..start], &self.best[self.best.len().min(start + stretch)..]].concat();
                start += if self.attempt(&trial)? { 0 } else { stretch };
            }
        }
        Ok(self.best.len() < before)
    }

    fn path(&mut self) -> Option<Path> {
        let best = std::mem::take(&mut self.best);
        let (taken, breach) = self.walk(&best).ok()??;
        let mut path = Path::default();
        for (at, label) in (self.base..).zip([START].into_iter().chain(taken.iter().map(|choice| choice.label))) {
            path.push(label, self.stack.layout.locals(self.stack.key(at)));
        }
        if let Some((label, state)) = breach.step {
            path.push(label, state);
        }
        Some(path)
    }
}
