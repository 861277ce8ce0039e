//! The steps and the ticks from a node, and the first positions.

use super::instances::OutcomeId;
use super::table::Table;
use super::waits::Stay;
use super::{Arrival, Expansion, Finding, Refusals, State, ZoneGraph};
use crate::budget::Stop;
use crate::claims::{BEFORE, Cuts};
use crate::engine::zones::clocks::{Guard, Operation, StateClocks, TracedZone};
use crate::model::{ClockSource, LabelId, START, TICK};
use crate::store::Layout;
use smallvec::SmallVec;

/// The instances that move, in order, each with what becomes of it.
type Changes = SmallVec<[(u32, OutcomeId); 16]>;

impl<'s> ZoneGraph<'s> {
    /// Replaces the content of `out`. `nothing` is the zone of no clocks.
    pub fn start(&mut self, nothing: &TracedZone, out: &mut Expansion) -> Result<(), Stop> {
        out.clear();
        let instances = self.blueprint.system.program.instances.len();
        let starts: Vec<Vec<OutcomeId>> =
            (0..instances as u32).map(|instance| self.instances.starts(instance)).collect();
        let before = vec![BEFORE; instances + self.followed.len()];
        let mut clocks = StateClocks::default();
        for _ in &before {
            clocks.add_holder(&[]);
        }

        for mut number in 0..starts.iter().fold(1usize, |count, choices| count.saturating_mul(choices.len())) {
            self.blueprint.system.budget.check()?;
            let mut changes = Changes::new();
            for (instance, choices) in starts.iter().enumerate() {
                changes.push((instance as u32, choices[number % choices.len()]));
                number /= choices.len();
            }
            self.take(START, &before, &clocks, &changes, (nothing, &Guard::default()), out)?;
        }
        self.rename_all(out);
        Ok(())
    }

    /// Replaces the content of `out`. The table must have been filled for the state, and for the node or its entry.
    pub fn expand(&mut self, table: &Table, state: &[u32], stay: &Stay, out: &mut Expansion) -> Result<(), Stop> {
        out.clear();
        let zone = &stay.zone;
        for (reached, &local) in self.coverage.reached.iter_mut().zip(state) {
            reached.grow_and_insert(local as usize);
        }
        self.inspect(state, &table.clocks, zone, out)?;
        if self.ask_cuts(state, |cuts, layout, key| cuts.error_in(layout, key).is_some()) {
            out.findings.push((Finding::Error, zone.clone()));
            return Ok(());
        }
        self.diagnose(table, zone, out);

        for step in &table.steps {
            if !zone.meets(&step.guard) {
                continue;
            }
            self.coverage.fired.grow_and_insert(step.label as usize);
            let mut changes = Changes::new();
            for share in table.shares_in(step) {
                if let Ok(outcome) = share.next.next {
                    changes.push((share.instance, outcome));
                }
            }
            if !table.faults(step) {
                changes.sort_unstable();
                out.enabled.push(step.label);
                self.take(step.label, state, &table.clocks, &changes, (zone, &step.guard), out)?;
            }
        }

        // A node without a wait may cover one with, and must then have its ticks.
        if !table.ticks_only_wait || stay.wait.is_none() {
            for guard in &table.may_tick {
                if let Some(part) = zone.within(guard) {
                    self.tick(table, state, stay, part.after_tick(), out)?;
                }
            }
        }
        self.rename_all(out);
        Ok(())
    }

    /// False if there are none. They read no clock.
    #[inline]
    fn ask_cuts(&mut self, state: &[u32], question: impl FnOnce(&mut Cuts<'s>, &Layout, &[u64]) -> bool) -> bool {
        if self.cuts.is_some() {
            self.write_key(state);
        }
        self.cuts.as_mut().is_some_and(|cuts| question(cuts, &self.layout, &self.key))
    }

    fn diagnose(&mut self, table: &Table, zone: &TracedZone, out: &mut Expansion) {
        if let Some(part) = table.errors.iter().find_map(|guard| zone.within(guard)) {
            out.findings.push((Finding::Error, part));
        }
        if let Some(part) = table.deadlock.as_ref().and_then(|guard| zone.within(guard)) {
            out.findings.push((Finding::Deadlock, part));
        }
        for (label, guard) in table.refusals.iter().filter(|(_, guard)| zone.meets(guard)) {
            self.coverage.refused.grow_and_insert(*label as usize);
            if matches!(self.blueprint.refusals, Refusals::Sought | Refusals::Reported) {
                out.findings.push((Finding::Refusal, zone.clone().requiring(guard)));
            }
        }
    }

    /// Moves some instances in the part of a zone that satisfies a guard, and then the monitors.
    #[inline]
    fn take(
        &mut self,
        label: LabelId,
        state: &[u32],
        clocks: &StateClocks,
        changes: &[(u32, OutcomeId)],
        (zone, guard): (&TracedZone, &Guard),
        out: &mut Expansion,
    ) -> Result<(), Stop> {
        let mut next = State::from_slice(state);
        let mut kept_from = 0;
        self.sources.clear();
        for &(instance, outcome) in changes {
            let outcome = self.instances.outcome(outcome);
            let own = clocks.of(instance as usize);
            next[instance as usize] = outcome.local;
            self.sources.extend((kept_from..own.start).map(ClockSource::Kept));
            self.sources.extend(outcome.clocks.iter().map(|source| source.behind(own.start)));
            kept_from = own.end;
        }
        self.sources.extend((kept_from..zone.clocks()).map(ClockSource::Kept));

        if self.ask_cuts(&next, Cuts::drop_key) {
            return Ok(());
        }

        self.admit_zone(self.sources.len())?;
        let mut zone = zone.after_move(guard, &self.sources);
        if label != TICK {
            zone.record(|| Operation::Arrive { label, locals: self.locals(&next).to_vec() });
        }
        self.observe(label, next, zone, out)
    }

    /// With very many clocks, one node's successors can use up any budget.
    #[inline]
    fn admit_zone(&self, clocks: usize) -> Result<(), Stop> {
        const FEW_CLOCKS: usize = 64;
        // The zone, what time makes of it, its signature, and the stored forms of those.
        const COPIES: usize = 5;
        if clocks <= FEW_CLOCKS {
            return Ok(());
        }
        let budget = self.blueprint.system.budget;
        budget.check()?;
        budget.admit(COPIES * clocks * clocks * size_of::<i64>())
    }

    /// `later` is one tick after a part of the node.
    fn tick(
        &mut self,
        table: &Table,
        state: &[u32],
        stay: &Stay,
        later: TracedZone,
        out: &mut Expansion,
    ) -> Result<(), Stop> {
        let mut parts = vec![(later, Changes::new())];
        for position in 0..self.dynamic_instances.len() {
            parts = self.settle(table, self.dynamic_instances[position], state, parts)?;
        }

        for (part, changes) in parts {
            let first = out.arrivals.len();
            self.take(TICK, state, &table.clocks, &changes, (&part, &Guard::default()), out)?;
            let Some(wait) = stay.wait.as_ref().filter(|_| changes.is_empty()) else { continue };

            // The node has the ticks that only wait, except for those that go past the end of its wait.
            let only_waits = |arrival: &mut Arrival| arrival.is_unnoticed && arrival.marks == wait.marks;
            let waited: Vec<Arrival> = out.arrivals.extract_if(first.., only_waits).collect();
            for arrival in waited {
                let past_the_end = wait.guard.intervals().iter().filter_map(|interval| interval.above());
                for zone in past_the_end.filter_map(|past| arrival.zone.part(&Guard::from(past))) {
                    out.arrivals.push(Arrival {
                        zone,
                        state: arrival.state.clone(),
                        marks: wait.marks.clone(),
                        ..arrival
                    });
                }
            }
        }
        Ok(())
    }

    /// Splits the parts of a zone by the timers of one more instance that start or stop after a tick.
    fn settle(
        &mut self,
        table: &Table,
        instance: u32,
        state: &[u32],
        parts: Vec<(TracedZone, Changes)>,
    ) -> Result<Vec<(TracedZone, Changes)>, Stop> {
        let local = state[instance as usize];
        let first = table.clocks.of(instance as usize).start;
        let unchanged = self.instances.unchanged(instance, local);
        let mut finer = Vec::new();
        for (zone, changes) in parts {
            let ticks = self.instances.after_tick(instance, local, |clock| zone.interval(first + clock))?;
            ticks.learn_from_numbers(&self.learner, &table.clocks, |clock| first + clock);
            for &(ref guard, outcome) in &ticks.cases {
                let guard = guard.on_clocks(|clock| first + clock);
                self.learner.learn(&table.clocks, &guard);
                if let Some(part) = zone.within(&guard) {
                    let change = (outcome != unchanged).then_some((instance, outcome));
                    finer.push((part, changes.iter().copied().chain(change).collect()));
                }
            }
        }
        Ok(finer)
    }
}
