//! Makes a depth-first search's wandering run short enough to read: takes every short cut between its states, and
//! leaves out the steps that the failure does not need. Trial runs are made on top of the search's stack.

use super::stack::SearchStack;
use crate::budget::Stop;
use crate::engine::explicit::safety::Violation;
use crate::model::{LabelId, Path, START};
use hashbrown::HashMap;

/// How many states the trials may expand: so many, and so many more for each step of the run.
const BASE_EFFORT: usize = 1_000_000;
const EFFORT_PER_STEP: usize = 16;

/// A step, in a form that keeps its sense in another state.
#[derive(Clone, Copy, Default)]
struct StepChoice {
    label: LabelId,
    /// Which of the steps with this label.
    nth: usize,
}

/// The shortest way known to a state of a run.
#[derive(Clone, Copy)]
struct ShortestWay {
    /// `usize::MAX` while there is none.
    distance: usize,
    /// The position in the run of the state before it, and the step from there.
    previous: usize,
    step: StepChoice,
}

/// A run that breaks the claim. Its states are on the stack, above the search's.
struct BreakingRun {
    steps: Vec<StepChoice>,
    violation: Violation,
}

/// The position of the chosen step among those of a state. If fewer have its label, it is the last of them.
fn find_step(labels: &[LabelId], choice: StepChoice) -> Option<usize> {
    let with_label = (0..labels.len()).filter(|&step| labels[step] == choice.label);
    with_label.take(choice.nth + 1).last()
}

struct Shortener<'w, 's> {
    stack: &'w mut SearchStack<'s>,
    claim: usize,
    /// The stack below this is the search's.
    base: usize,
    /// How many more states the trials may expand.
    effort: usize,
    /// The shortest run so far that breaks the claim.
    best: Vec<StepChoice>,
}

/// A run that breaks the claim, which the state on top of the stack does. The stack is left as it was.
pub fn counterexample(stack: &mut SearchStack, claim: usize) -> Option<Path> {
    let budget = stack.system.budget;
    let base = stack.depth();
    let effort = BASE_EFFORT + EFFORT_PER_STEP * base;
    let mut shortener = Shortener { stack, claim, base, effort, best: Vec::new() };

    // What was found is reported even if the budget has ended, only less briefly.
    budget.waived(|| shortener.take_short_cuts(0)).ok()?;
    // The trials end early when their effort or the budget does, and the best so far stands.
    let _ = shortener.improve();
    let path = budget.waived(|| shortener.path());
    stack.truncate(base);
    path
}

impl Shortener<'_, '_> {
    /// Makes `best` the shortest way through the states on the stack, from `first` to the top.
    fn take_short_cuts(&mut self, first: usize) -> Result<(), Stop> {
        let count = self.stack.depth() - first;
        let mut positions = HashMap::with_capacity(count);
        for at in 0..count {
            let fingerprint = self.stack.fingerprint(first + at);
            positions.insert(fingerprint, at);
        }
        let mut ways = vec![ShortestWay { distance: usize::MAX, previous: 0, step: StepChoice::default() }; count];
        ways[0].distance = 0;

        // Only steps that lead forwards count, so one pass finds the shortest ways.
        for from in 0..count - 1 {
            let Some(distance) = ways[from].distance.checked_add(1) else { continue };
            self.stack.expand(first + from)?;
            let labels = self.stack.labels();
            for (step, fingerprint) in self.stack.fingerprints.iter().enumerate() {
                if let Some(&to) = positions.get(fingerprint)
                    && to > from
                    && distance < ways[to].distance
                {
                    let label = labels[step];
                    let nth = labels[..step].iter().filter(|&&earlier| earlier == label).count();
                    ways[to] = ShortestWay { distance, previous: from, step: StepChoice { label, nth } };
                }
            }
        }

        self.best.clear();
        let mut at = count - 1;
        while at > 0 {
            self.best.push(ways[at].step);
            at = ways[at].previous;
        }
        self.best.reverse();
        Ok(())
    }

    /// From the first state, takes those of the steps that are possible, until the claim is broken.
    fn replay(&mut self, choices: &[StepChoice]) -> Result<Option<BreakingRun>, Stop> {
        self.stack.truncate(self.base);
        self.stack.push_copy(0);
        let mut choices = choices.iter();
        let mut steps = Vec::new();
        loop {
            self.stack.system.budget.check()?;
            let top = self.base + steps.len();
            let expansion = self.stack.expand(top)?;
            self.stack.check_state(top, &expansion.diagnosis);
            if let Some(violation) = self.stack.violations().iter().find(|violation| violation.claim == self.claim) {
                return Ok(Some(BreakingRun { steps, violation: violation.clone() }));
            }

            let labels = self.stack.labels();
            let (choice, step) = loop {
                let Some(&choice) = choices.next() else { return Ok(None) };
                if let Some(step) = find_step(labels, choice) {
                    break (choice, step);
                }
            };
            self.stack.push_step(step);
            steps.push(choice);
        }
    }

    /// Keeps a trial with fewer steps than `best` if it still breaks the claim, and says whether it does.
    fn attempt(&mut self, trial: &[StepChoice]) -> Result<bool, Stop> {
        if trial.len() == self.best.len() {
            return Ok(false);
        }
        self.effort = self.effort.checked_sub(trial.len() + 1).ok_or(Stop::Quota)?;
        if self.stack.bytes() > 3 * self.stack.room {
            return Err(Stop::Memory);
        }
        let breaks_claim = self.replay(trial)?.is_some();
        if breaks_claim {
            self.take_short_cuts(self.base)?;
        }
        Ok(breaks_claim)
    }

    /// Leaves out steps for as long as that helps.
    fn improve(&mut self) -> Result<(), Stop> {
        loop {
            let before = self.best.len();
            self.leave_out_instances()?;
            self.leave_out_stretches()?;
            if self.best.len() >= before {
                return Ok(());
            }
        }
    }

    /// For each step of `best`: the instance that starts it, or `None` for a tick.
    fn starters(&self) -> Vec<Option<u32>> {
        let system = self.stack.system;
        let starter = |choice: &StepChoice| system.label(choice.label).participants.first().map(|first| first.instance);
        self.best.iter().map(starter).collect()
    }

    /// Tries to do without each instance's steps, and then without the ticks.
    fn leave_out_instances(&mut self) -> Result<(), Stop> {
        let instances = self.stack.system.program.instances.len() as u32;
        let mut starters = self.starters();
        for left_out in (0..instances).map(Some).chain([None]) {
            let others = self.best.iter().zip(&starters).filter(|&(_, &starter)| starter != left_out);
            let trial: Vec<StepChoice> = others.map(|(&choice, _)| choice).collect();
            let is_kept = self.attempt(&trial)?;
            if is_kept {
                starters = self.starters();
            }
        }
        Ok(())
    }

    /// Tries to do without ever shorter stretches of the run, as delta debugging does.
    fn leave_out_stretches(&mut self) -> Result<(), Stop> {
        let mut length = self.best.len();
        while length > 1 {
            length = length.min(self.best.len()).div_ceil(2);
            let mut start = 0;
            while start < self.best.len() {
                let end = self.best.len().min(start + length);
                let trial = [&self.best[..start], &self.best[end..]].concat();
                let is_kept = self.attempt(&trial)?;
                if !is_kept {
                    start += length;
                }
            }
        }
        Ok(())
    }

    /// The best run, with its states.
    fn path(&mut self) -> Option<Path> {
        let best = std::mem::take(&mut self.best);
        let Ok(Some(run)) = self.replay(&best) else { return None };
        let labels = std::iter::once(START).chain(run.steps.iter().map(|choice| choice.label));
        let mut path = Path::default();
        for (at, label) in (self.base..).zip(labels) {
            path.push(label, self.stack.layout.locals(self.stack.key(at)));
        }
        if let Some((label, state)) = run.violation.step {
            path.push(label, state);
        }
        Some(path)
    }
}
