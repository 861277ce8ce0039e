//! One thread's part in a breadth-first search: expands states and checks the safety claims on the way.

use super::product::Bank;
use crate::budget::Budget;
use crate::bytecode::{ClaimKind, set_bits};
use crate::claims::{EventFilter, Invariant, Position};
use crate::engine::Options;
use crate::model::{FaultId, LabelId, System};
use crate::reduce::Pruning;
use crate::space::{BATCH, Halt, Stepper, Successors};
use crate::store::{Layout, Parcel, Sender};

/// The claims that the stepper itself decides.
#[derive(Clone, Copy, Default)]
pub struct BuiltIn {
    pub no_error: Option<usize>,
    pub no_deadlock: Option<usize>,
    pub no_refusal: Option<usize>,
}

/// Where a claim is broken: in a stored state, or by a step from it.
#[derive(Clone, Debug)]
pub struct Finding {
    pub claim: usize,
    /// The state's position in the search's order; `None` before the first states.
    pub at: Option<usize>,
    pub step: Option<(LabelId, Vec<u32>)>,
    pub fault: Option<FaultId>,
}

#[derive(Default)]
pub struct Tally {
    pub transitions: u64,
    pub deadlocks: u64,
    pub findings: Vec<Finding>,
    pub pruning: Pruning,
}

/// Aligned so that two threads do not write to one line of the cache.
#[repr(align(128))]
pub struct Worker<'s> {
    pub stepper: Stepper<'s>,
    pub bank: Bank<'s>,
    /// The bank's invariants, in a form that is quicker for batches.
    invariants: Vec<(usize, Invariant<'s>)>,
    silence: EventFilter<'s>,
    built_in: BuiltIn,
    pub out: Successors,
    pub sender: Sender,
    /// The successors of each piece of the round, with its position. Those past `sent` are spare.
    parcels: Vec<(usize, Parcel)>,
    sent: usize,
    pub tally: Tally,
}

impl Tally {
    #[cold]
    fn find(&mut self, claim: Option<usize>, at: usize, step: Option<Position>, fault: Option<FaultId>) {
        if let Some(claim) = claim.filter(|&claim| self.findings.iter().all(|finding| finding.claim != claim)) {
            let step = step.map(|position| (position.label, position.layout.locals(position.key)));
            self.findings.push(Finding { claim, at: Some(at), step, fault });
        }
    }
}

impl<'s> Worker<'s> {
    pub fn new(system: &'s System<'s>, options: &Options, bank: Bank<'s>, built_in: BuiltIn) -> Self {
        let invariant = |&(claim, _): &(usize, _)| match &system.program.claims[claim].kind {
            ClaimKind::Assertion { atoms, .. } => Some((claim, Invariant::new(system, atoms, options.memoise))),
            _ => None,
        };
        let invariants = bank.invariants.iter().filter_map(invariant).collect();
        let silence = EventFilter::new(system, bank.member_claims());
        let (out, sender, parcels, sent, tally) = Default::default();
        Worker {
            stepper: options.stepper(system),
            bank,
            invariants,
            silence,
            built_in,
            out,
            sender,
            parcels,
            sent,
            tally,
        }
    }

    /// Which of each claim's notes were reached. A claim may come more than once.
    pub fn notes(&self) -> impl Iterator<Item = (usize, &[bool])> {
        let invariants = self.invariants.iter().flat_map(|(claim, one)| one.notes().map(|notes| (*claim, notes)));
        invariants.chain(self.bank.notes())
    }

    pub fn begin_round(&mut self) {
        self.sent = 0;
        self.tally = Tally::default();
    }

    /// Leaves the successors of `keys`, the first of which is at position `first`, in `out`.
    pub fn expand_all(
        &mut self,
        layout: &Layout,
        keys: &[u64],
        first: usize,
        prunes: bool,
        budget: &Budget,
    ) -> Result<(), Halt> {
        if let Some(filter) = &mut self.stepper.filter {
            filter.prunes = prunes;
            filter.pruning = self.tally.pruning;
        }
        if let Some(filter) = &mut self.stepper.filter {
            filter.renames = !self.bank.renames();
        }
        let result = self.expand_batches(layout, keys, first, budget);
        // The searches for cycles borrow the stepper, and need the same graph every time.
        if let Some(filter) = &mut self.stepper.filter {
            filter.prunes = true;
            filter.renames = true;
            self.tally.pruning = filter.pruning;
        }
        result
    }

    fn expand_batches(&mut self, layout: &Layout, keys: &[u64], first: usize, budget: &Budget) -> Result<(), Halt> {
        self.out.len = 0;
        for (first, keys) in (first..).step_by(BATCH).zip(keys.chunks(BATCH * layout.words)) {
            budget.check()?;
            let start = self.out.len;
            let batch = self.stepper.expand_batch(layout, keys, &mut self.out, self.bank.watches_steps);
            self.tally.transitions += batch.transitions as u64;
            for source in set_bits(&[batch.left_over as i64]).map(|source| source as usize) {
                budget.check()?;
                let start = self.out.len;
                self.expand_one(layout, &keys[source * layout.words..][..layout.words], first + source)?;
                self.out.sources[start..self.out.len].fill(source as u8);
            }
            for (claim, invariant) in &mut self.invariants {
                if let Some((position, fault)) = invariant.first_fault(layout, keys) {
                    self.tally.find(Some(*claim), first + position, None, Some(fault));
                }
            }
            if self.bank.watches_steps {
                self.watch(layout, start, first)?;
                self.bank.rename(layout, &mut self.out.keys[start * layout.words..self.out.len * layout.words])?;
            }
        }
        Ok(())
    }

    fn expand_one(&mut self, layout: &Layout, key: &[u64], at: usize) -> Result<(), Halt> {
        let start = self.out.len;
        let diagnosis = self.stepper.expand(layout, key, &mut self.out)?;
        self.tally.transitions += (self.out.len - start - usize::from(diagnosis.is_idle)) as u64;
        self.out.len -= usize::from(diagnosis.is_idle && !self.bank.watches_steps);
        if diagnosis.is_deadlock {
            self.tally.deadlocks += 1;
            self.tally.find(self.built_in.no_deadlock, at, None, None);
        }
        if diagnosis.blame.is_some() {
            self.tally.find(self.built_in.no_error, at, None, None);
        }
        if diagnosis.refused.is_some() {
            self.tally.find(self.built_in.no_refusal, at, None, None);
        }
        Ok(())
    }

    /// Moves the bank along the steps from `start` on, which come from the batch at position `first`.
    fn watch(&mut self, layout: &Layout, start: usize, first: usize) -> Result<(), Halt> {
        let end = self.out.len;
        for start in (start..end).step_by(64) {
            let heard = self.silence.heard(&self.out.labels[start..end.min(start + 64)]);
            self.watch_steps(layout, set_bits(&[heard as i64]).map(|offset| start + offset as usize), first)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn watch_steps(&mut self, layout: &Layout, steps: impl Iterator<Item = usize>, first: usize) -> Result<(), Halt> {
        let field = layout.monitor();
        let words = layout.words;
        for index in steps {
            let label = self.out.labels[index];
            let key = &mut self.out.keys[index * words..][..words];
            match self.bank.step(field.get(key), Position { label, key, layout }) {
                Ok(state) if state <= field.mask => field.set(key, state),
                Err(verdicts) if verdicts.states.iter().all(|&state| state <= field.mask) => {
                    let at = first + usize::from(self.out.sources[index]);
                    for &(claim, fault) in &verdicts.broken {
                        self.tally.find(Some(claim), at, Some(Position { label, key, layout }), Some(fault));
                    }
                    field.set(key, verdicts.states[0]);
                    let key = key.to_vec();
                    for &state in verdicts.states[1..].iter() {
                        field.set(self.out.push(label, &key), state);
                    }
                }
                _ => return Err(Halt::Narrow),
            }
        }
        Ok(())
    }

    /// Packs the successors in `out` for the shards. `known` is any key that they hold.
    pub fn send(&mut self, position: usize, known: &[u64], shards: usize) {
        self.parcels.resize_with(self.parcels.len().max(self.sent + 1), Default::default);
        self.parcels[self.sent].0 = position;
        self.sender.pack(&mut self.parcels[self.sent].1, &self.out.keys[..self.out.len * known.len()], known, shards);
        self.sent += 1;
    }

    pub fn parcels(&self) -> &[(usize, Parcel)] {
        &self.parcels[..self.sent]
    }
}
