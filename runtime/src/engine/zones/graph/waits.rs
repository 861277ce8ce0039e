//! Where any number of ticks can pass at once.
//!
//! An upper bound is no invariant: a zone may lie partly past it, where a step that was refused has become possible. And
//! priorities make the readings from which time can pass a union of guards. So one zone can wait in several ways, or
//! in none.

use super::ZoneGraph;
use super::table::Table;
use crate::budget::Stop;
use crate::claims::Position;
use crate::claims::timed::Marks;
use crate::engine::zones::clocks::{Guard, Interval, TracedZone, Zone, intersect, subtract};
use crate::model::{TICK, is_deadlock};
use crate::store::grown_to;

/// A tick that begins and ends within the guard is possible, and need change nothing but the readings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wait {
    pub guard: Guard,
    /// What such a tick earns.
    pub marks: Marks,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Waits {
    waits: Vec<Wait>,
    /// In a search for fair cycles: the readings at which a fair transition becomes enabled, or ceases to be.
    thresholds: Vec<Interval>,
}

/// A node of the zone graph: all that time makes of a part of the zone in which a state was entered.
pub struct Stay {
    pub zone: TracedZone,
    /// `None` if no time has passed.
    pub wait: Option<Wait>,
}

impl Waits {
    /// Adds the nodes for a zone in which their state is entered. Together they contain that zone.
    pub fn pass_time(&self, entry: TracedZone, stays: &mut Vec<Stay>) {
        self.split(entry, &Guard::default(), &self.thresholds, stays);
    }

    /// Gives each node one set of enabled fair transitions. The `cell` lies on one side of each earlier threshold.
    fn split(&self, entry: TracedZone, cell: &Guard, thresholds: &[Interval], stays: &mut Vec<Stay>) {
        let Some((&reached, later)) = thresholds.split_first() else { return self.wait_in(entry, cell, stays) };
        for side in reached.below().into_iter().chain([reached]) {
            if let Some(part) = entry.within(&side.into()) {
                self.split(part, &cell.clone().and(side).expect("the zone lies in both"), later, stays);
            }
        }
    }

    fn wait_in(&self, entry: TracedZone, cell: &Guard, stays: &mut Vec<Stay>) {
        let mut is_contained = false;
        for wait in &self.waits {
            if let Some(guard) = wait.guard.clone().and_all(cell).filter(|guard| entry.meets(guard)) {
                is_contained |= entry.is_within(&guard);
                let zone = entry.clone().after_waiting(&guard);
                stays.push(Stay { zone, wait: Some(Wait { guard, marks: wait.marks.clone() }) });
            }
        }
        if !is_contained {
            stays.push(Stay { zone: entry, wait: None });
        }
    }
}

impl ZoneGraph<'_> {
    /// Completes a table that has its steps.
    pub(super) fn list_waits(&mut self, table: &mut Table, state: &[u32], zone: &Zone) -> Result<(), Stop> {
        self.list_thresholds(table);
        table.waits.waits.clear();
        table.ticks_only_wait = table.may_tick.len() <= 1 && table.waits.thresholds.is_empty();
        if table.may_tick.is_empty() {
            return Ok(());
        }

        let mut guards = self.waits_of_the_system(table, state, zone)?;
        if let Some(for_ever) = guards.iter().find(|guard| guard.is_open_ended())
            && !table.steps.iter().any(|step| step.guard.is_open_ended())
        {
            // It can wait until all its clocks have stopped, and then has no step.
            let finality =
                (0..).zip(self.locals(state)).map(|(instance, &local)| self.instances.is_final(instance, local));
            match is_deadlock(finality) {
                Ok(is_deadlock) => table.deadlock = is_deadlock.then(|| for_ever.clone()),
                Err(_) => {
                    self.add_error_when_idle(table, state);
                    guards = self.waits_of_the_system(table, state, zone)?;
                }
            }
        }

        table.waits.waits.extend(guards.into_iter().map(|guard| Wait { guard, marks: Marks::new() }));
        self.keep_monitors_still(table, state, zone)
    }

    fn list_thresholds(&mut self, table: &mut Table) {
        table.waits.thresholds.clear();
        if !self.blueprint.is_fair {
            return;
        }
        let system = self.blueprint.system;
        for step in table.steps.iter().filter(|step| !step.guard.always_holds()) {
            let is_fair =
                || system.label(step.label).participants.iter().any(|&one| system.transition(one).fairness.is_some());
            if !*grown_to(&mut self.is_fair, step.label as usize).get_or_insert_with(is_fair) {
                continue;
            }
            for &interval in step.guard.intervals() {
                let edges = interval.below().and_then(Interval::above).into_iter().chain(interval.above());
                for reached in edges {
                    self.learner.learn_threshold(table.clocks.kinds[reached.clock], reached.low);
                    // The search that gives the seeds must only keep those that a search for cycles will tell apart.
                    if self.blueprint.question.is_some() && !table.waits.thresholds.contains(&reached) {
                        table.waits.thresholds.push(reached);
                    }
                }
            }
        }
    }

    /// The readings after a tick at which no timer of an instance starts or stops.
    fn quiet_ticks(
        &mut self,
        table: &mut Table,
        instance: u32,
        state: &[u32],
        zone: &Zone,
    ) -> Result<Vec<Guard>, Stop> {
        let local = state[instance as usize];
        let first = table.clocks.of(instance as usize).start;
        let unchanged = self.instances.unchanged(instance, local);
        let ticks = self.instances.after_tick(instance, local, |clock| zone.interval(first + clock))?;
        table.horizon.is_near |= !ticks.suit_any_zone();
        ticks.learn_from_numbers(&self.learner, &table.clocks, |clock| first + clock);

        let mut quiet = Vec::new();
        for (guard, outcome) in &ticks.cases {
            let guard = guard.on_clocks(|clock| first + clock);
            self.learner.learn(&table.clocks, &guard);
            if *outcome == unchanged {
                quiet.push(guard);
            }
        }
        Ok(quiet)
    }

    /// The guards of the waits, before the monitors have had their say.
    fn waits_of_the_system(&mut self, table: &mut Table, state: &[u32], zone: &Zone) -> Result<Vec<Guard>, Stop> {
        let mut guards: Vec<Guard> = table.may_tick.iter().map(|guard| guard.clone().one_tick_longer()).collect();
        if table.horizon.is_near {
            table.ticks_only_wait = false;
            guards = intersect(&guards, std::slice::from_ref(&table.horizon.guard));
        }
        for position in 0..self.dynamic_instances.len() {
            let quiet = self.quiet_ticks(table, self.dynamic_instances[position], state, zone)?;
            table.ticks_only_wait &= quiet.iter().any(Guard::always_holds);
            guards = intersect(&guards, &quiet);
        }
        Ok(guards)
    }

    /// A fault in the condition of a final state is met only where all clocks of the system have stopped.
    fn add_error_when_idle(&self, table: &mut Table, state: &[u32]) {
        let mut idle = Guard::default();
        for clock in (0..self.locals(state).len()).flat_map(|instance| table.clocks.of(instance)) {
            let kind = table.clocks.kinds[clock];
            self.learner.learn_threshold(kind, kind.max());
            idle = idle.with(Interval::at_least(clock, kind.max()));
        }
        subtract(&mut table.may_tick, &idle);
        table.errors.push(idle);
        table.ticks_only_wait = false;
    }

    /// Cuts the waits down to where each monitor can let a tick go by.
    fn keep_monitors_still(&mut self, table: &mut Table, state: &[u32], zone: &Zone) -> Result<(), Stop> {
        let instances = self.locals(state).len();
        self.write_key(state);
        let position = Position { label: TICK, key: &self.key, layout: &self.layout };
        for (holder, monitor) in (instances..).zip(&mut self.followed) {
            let own = state[holder];
            monitor.look(own, position, (zone, &table.clocks, table.clocks.of(holder)), &self.learner)?;
            table.horizon.is_near |= !monitor.cases().suit_any_zone();

            if let [(guard, reaction)] = &monitor.cases().cases[..]
                && let [edge] = &reaction.edges[..]
                && guard.always_holds()
                && edge.stays_in(own)
                && edge.marks.is_empty()
            {
                table.ticks_only_wait &= reaction.seeds.is_empty() && reaction.reading.is_none() && !reaction.is_broken;
                table.ticks_only_wait &= reaction.notes.is_empty();
                continue;
            }

            table.ticks_only_wait = false;
            let before = std::mem::take(&mut table.waits.waits);
            for (guard, reaction) in &monitor.cases().cases {
                let guard = monitor.in_zone(guard);
                for edge in reaction.edges.iter().filter(|edge| edge.stays_in(own)) {
                    let guards = before.iter().filter_map(|wait| wait.guard.clone().and_all(&guard));
                    table.waits.waits.extend(guards.map(|guard| Wait { guard, marks: edge.marks.clone() }));
                }
            }
        }
        Ok(())
    }
}
