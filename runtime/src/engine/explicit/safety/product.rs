//! The product of a state space with safety claims. The last field of a key holds the monitors' states.

use super::tally::{Tally, Violation};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::{
    EventFilter, Invariant, JointMove, MonitorTuples, Position, SafetyMonitors, Watched, state_invariant,
};
use crate::model::{Diagnosis, LabelId, Path, START, System};
use crate::reduce::{JointRenamer, Plan};
use crate::space::{Batch, BoxedSpace, Caches, CoverageBits, Expansion, Halt, StateSpace, Successors};
use crate::store::{BATCH, Bits, Layout};

/// The claims of a product, each in the form that is quickest to check.
struct Checkers<'s> {
    /// Those that a state's diagnosis decides.
    built_in: Vec<usize>,
    invariants: Vec<(usize, Invariant<'s>)>,
    monitors: SafetyMonitors<'s>,
    event_filter: EventFilter<'s>,
}

impl<'s> Checkers<'s> {
    fn new(system: &'s System<'s>, claims: &[usize], tuples: &MonitorTuples<'s>, caches: Caches) -> Self {
        let mut built_in = Vec::new();
        let mut invariants = Vec::new();
        for &claim in claims {
            let kind = &system.program.claims[claim].kind;
            if matches!(kind, ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal) {
                built_in.push(claim);
            } else if let Some(atoms) = state_invariant(kind) {
                let invariant = Invariant::new(system, atoms);
                invariants
                    .push((claim, if let Caches::None = caches { invariant.without_diagram() } else { invariant }));
            } else {
                assert!(tuples.members().contains(&claim), "a claim that nothing checks would be proved");
            }
        }
        Checkers {
            built_in,
            invariants,
            monitors: SafetyMonitors::new(system, tuples),
            event_filter: EventFilter::new(system, tuples.members()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    Allowed,
    Off,
}

pub struct SingleExpansion {
    pub diagnosis: Diagnosis,
    /// Those of the system, without an idle tick.
    pub transitions: usize,
}

/// Each thread has its own.
pub struct SafetyProduct<'s> {
    system: &'s System<'s>,
    claims: Vec<usize>,
    caches: Caches,
    space: BoxedSpace<'s>,
    checkers: Checkers<'s>,
    /// Set if observers keep identities. The space then renames nothing.
    renamer: Option<JointRenamer<'s>>,
    /// The successors of the states that were expanded last.
    pub out: Successors,
    /// Grows until its owner takes it.
    pub tally: Tally,
}

impl<'s> SafetyProduct<'s> {
    /// The `tuples` must have been made for the same claims.
    pub fn new(
        system: &'s System<'s>,
        plan: &Plan,
        claims: &[usize],
        tuples: &MonitorTuples<'s>,
        caches: Caches,
    ) -> Self {
        let renamer = JointRenamer::new(system, plan, tuples);
        let space =
            if renamer.is_some() { plan.space_without_renaming(system, caches) } else { plan.space(system, caches) };
        SafetyProduct {
            system,
            claims: claims.to_vec(),
            caches,
            space,
            checkers: Checkers::new(system, claims, tuples, caches),
            renamer,
            out: Successors::default(),
            tally: Tally::default(),
        }
    }

    /// The graph that its plan gives, with all that the space has remembered.
    pub fn into_space(self, plan: &Plan) -> BoxedSpace<'s> {
        if self.renamer.is_some() { plan.add_renaming(self.system, self.space) } else { self.space }
    }

    /// The same for a while, unless its space is not quite that graph.
    pub fn lend_space(&mut self) -> Option<&mut dyn StateSpace> {
        if self.renamer.is_some() { None } else { Some(&mut *self.space) }
    }

    pub fn coverage_bits(&self) -> CoverageBits {
        self.space.coverage_bits()
    }

    /// Which of each claim's notes were reached. A claim may come more than once.
    pub fn notes(&self) -> impl Iterator<Item = (usize, &[bool])> {
        let of_invariants = self
            .checkers
            .invariants
            .iter()
            .flat_map(|(claim, invariant)| invariant.notes().map(|notes| (*claim, notes)));
        of_invariants.chain(self.checkers.monitors.notes())
    }

    /// Drops what the claims remember, which has no small bound of its own.
    pub fn forget_checks(&mut self) {
        self.checkers = Checkers::new(self.system, &self.claims, &self.checkers.monitors.tuples, self.caches);
    }

    /// Those of the system, before the monitors have seen them.
    pub fn first_system_states(&mut self) -> Result<(Layout, Vec<u64>), Stop> {
        let (layout, mut keys) = self.space.first_states()?;
        if let Some(renamer) = &mut self.renamer {
            renamer.thin_out(&layout, &mut keys);
        }
        Ok((layout, keys))
    }

    /// Shows the monitors a first state of the system. Gives the tuples in which they can start there.
    pub fn start(&mut self, layout: &Layout, key: &[u64]) -> Vec<u32> {
        let JointMove { tuples, broken_claims } = self.checkers.monitors.start(Position { label: START, key, layout });
        for claim in broken_claims {
            if !self.tally.has(claim) {
                self.tally.violations.push(Violation { claim, source: None, step: Some((START, layout.locals(key))) });
            }
        }
        tuples
    }

    /// Replaces `out` by the successors of many states, in no particular order. The first is at position `first`.
    pub fn expand_all(&mut self, layout: &Layout, keys: &[u64], first: usize, pruning: Pruning) -> Result<(), Halt> {
        let how =
            Expansion { with_idle_ticks: self.checkers.monitors.watch_steps, may_prune: pruning == Pruning::Allowed };
        self.out.len = 0;
        for (first, keys) in (first..).step_by(BATCH).zip(keys.chunks(BATCH * layout.words)) {
            self.system.budget.check()?;
            let first_step = self.out.len;
            let batch = self.space.expand_batch(layout, keys, how, &mut self.out)?;
            self.check_batch(layout, keys, first, batch);
            self.watch_steps(layout, first_step, first)?;
            if let Some(renamer) = &mut self.renamer {
                renamer.canonise(layout, &mut self.out.keys[first_step * layout.words..self.out.len * layout.words])?;
            }
        }
        Ok(())
    }

    /// Replaces `out` by the successors of one state, in an order that depends only on its values, and not renamed
    /// together with the observers. It checks the steps, and leaves the state itself to [`Self::check_state`].
    pub fn expand_in_order(&mut self, layout: &Layout, key: &[u64]) -> Result<SingleExpansion, Halt> {
        self.out.len = 0;
        let diagnosis = self.space.expand(layout, key, &mut self.out)?;
        let transitions = self.out.len - usize::from(diagnosis.is_idle);
        self.out.sources[..self.out.len].fill(0);
        self.watch_steps(layout, 0, 0)?;
        Ok(SingleExpansion { diagnosis, transitions })
    }

    /// Records the claims that a state breaks by itself.
    #[inline]
    pub fn check_state(&mut self, layout: &Layout, key: &[u64], diagnosis: &Diagnosis) {
        for (claim, invariant) in &mut self.checkers.invariants {
            if invariant.is_broken_in(layout, key) {
                self.tally.record(*claim, 0, None);
            }
        }
        for &claim in &self.checkers.built_in {
            if diagnosis.breaks(&self.system.program.claims[claim].kind) {
                self.tally.record(claim, 0, None);
            }
        }
    }

    #[inline]
    fn check_batch(&mut self, layout: &Layout, keys: &[u64], first: usize, batch: Batch) {
        self.tally.transitions += batch.transitions as u64;
        self.tally.pruned += batch.pruned as u64;
        self.tally.deadlocks += u64::from(batch.deadlocks.count_ones());

        for &claim in &self.checkers.built_in {
            if let Some(source) = Bits(batch.breaking(&self.system.program.claims[claim].kind)).next() {
                self.tally.record(claim, first + source, None);
            }
        }
        for (claim, invariant) in &mut self.checkers.invariants {
            if let Some(source) = invariant.first_broken(layout, keys) {
                self.tally.record(*claim, first + source, None);
            }
        }
    }

    /// Moves the monitors along the steps from `first_step` on, whose sources count from position `first`.
    fn watch_steps(&mut self, layout: &Layout, first_step: usize, first: usize) -> Result<(), Halt> {
        if !self.checkers.monitors.watch_steps {
            return Ok(());
        }

        let end = self.out.len;
        for start in (first_step..end).step_by(64) {
            let heard = self.checkers.event_filter.heard(&self.out.labels[start..end.min(start + 64)]);
            for offset in Bits(heard) {
                self.watch_step(layout, start + offset, first)?;
            }
        }
        Ok(())
    }

    /// Where the monitors can go on in several ways, the further successors are appended.
    #[inline(always)]
    fn watch_step(&mut self, layout: &Layout, step: usize, first: usize) -> Result<(), Halt> {
        let field = layout.monitor();
        let label = self.out.labels[step];
        let key = &mut self.out.keys[step * layout.words..][..layout.words];

        match self.checkers.monitors.step(field.get(key), Position { label, key, layout }) {
            Watched::Plainly(tuple) if tuple <= field.mask => field.set(key, tuple),
            Watched::Eventfully(JointMove { tuples, broken_claims })
                if tuples.iter().all(|&tuple| tuple <= field.mask) =>
            {
                let source = first + usize::from(self.out.sources[step]);
                for &claim in broken_claims {
                    self.tally.record(claim, source, Some(Position { label, key, layout }));
                }

                field.set(key, tuples[0]);
                let key = key.to_vec();
                for &tuple in &tuples[1..] {
                    field.set(self.out.push(label, &key), tuple);
                }
            }
            _ => return Err(Halt::Narrow),
        }
        Ok(())
    }

    /// Undoes its own renamings along a path, whose first positions have the keys in `trail`. `None` if it has no
    /// such steps.
    pub fn unwind(&mut self, layout: &Layout, trail: &[&[u64]], path: Path) -> Result<Option<Path>, Halt> {
        if self.renamer.is_none() {
            return Ok(Some(path));
        }

        let mut targets = Vec::new();
        for (ends, &label) in trail.windows(2).zip(&path.labels[1..]) {
            let Some(target) = self.target_before_renaming(layout, ends[0], label, ends[1])? else { return Ok(None) };
            targets.push(target);
        }
        self.renamer.as_mut().map(|renamer| renamer.unwind(layout, targets, &path)).transpose()
    }

    fn target_before_renaming(
        &mut self,
        layout: &Layout,
        source: &[u64],
        label: LabelId,
        renamed: &[u64],
    ) -> Result<Option<Vec<u64>>, Halt> {
        self.out.len = 0;
        self.space.expand_batch(
            layout,
            source,
            Expansion { with_idle_ticks: true, may_prune: false },
            &mut self.out,
        )?;
        self.watch_steps(layout, 0, 0)?;

        for (_, target) in self.out.iter(layout.words).filter(|&(taken, _)| taken == label) {
            let mut image = target.to_vec();
            if let Some(renamer) = &mut self.renamer {
                renamer.canonise(layout, &mut image)?;
            }
            if image == renamed {
                return Ok(Some(target.to_vec()));
            }
        }
        Ok(None)
    }
}
