//! Shows a position to the claims. A zone is split wherever one of them makes a difference between its readings.

use super::monitors::ClaimCases;
use super::{Arrival, Expansion, Finding, Seed, State, ZoneGraph};
use crate::budget::Stop;
use crate::claims::Position;
use crate::claims::timed::{Marks, Reaction, Reading};
use crate::engine::zones::clocks::{Interval, StateClocks, TracedZone, UNBOUNDED};
use crate::model::{ClockSource, LabelId, START};
use smallvec::SmallVec;

struct Observation<'o, 's> {
    label: LabelId,
    /// The instances have moved, and the monitors have not.
    state: &'o [u32],
    clocks: &'o StateClocks,
    monitors: &'o [ClaimCases<'s>],
    /// Those of the first monitors, in the part of the zone at hand.
    reactions: SmallVec<[&'o Reaction; 16]>,
    out: &'o mut Expansion,
}

impl<'o> Observation<'o, '_> {
    fn instances(&self) -> usize {
        self.state.len() - self.monitors.len()
    }

    fn split(&mut self, zone: TracedZone) {
        let monitors = self.monitors;
        let Some(monitor) = monitors.get(self.reactions.len()) else { return self.arrive(zone) };
        match &monitor.cases().cases[..] {
            [(guard, reaction)] if guard.always_holds() => self.take(reaction, zone),
            cases => {
                for (guard, reaction) in cases {
                    if let Some(part) = zone.within(&monitor.in_zone(guard)) {
                        self.take(reaction, part);
                    }
                }
            }
        }
    }

    fn take(&mut self, reaction: &'o Reaction, zone: TracedZone) {
        let member = self.reactions.len();
        let own_clocks = self.clocks.of(self.instances() + member).start;
        report(&self.monitors[member], reaction, &zone, self.clocks, self.out);
        for (question, edge) in &reaction.seeds {
            let mut sources = self.system_clocks();
            sources.extend(edge.clocks.iter().map(|source| source.behind(own_clocks)));
            let mut state = State::from_slice(&self.state[..self.instances()]);
            state.push(edge.state);
            self.out.seeds.push(Seed { member, question: *question, state, zone: zone.clone().carried(&sources) });
        }

        self.reactions.push(reaction);
        self.split(zone);
        self.reactions.pop();
    }

    fn system_clocks(&self) -> SmallVec<[ClockSource; 16]> {
        (0..self.clocks.of(self.instances()).start).map(ClockSource::Kept).collect()
    }

    /// The monitors are independent, so each choice of each need only be in some successor.
    fn arrive(&mut self, zone: TracedZone) {
        if self.reactions.iter().any(|reaction| reaction.edges.is_empty()) {
            return;
        }
        let choices = self.reactions.iter().map(|reaction| reaction.edges.len()).max().unwrap_or(1);
        for (choice, mut zone) in std::iter::repeat_n(zone, choices).enumerate() {
            let mut state = State::from_slice(self.state);
            let mut marks = Marks::new();
            let mut is_unnoticed = true;
            let mut keeps_clocks = true;
            let edges = self.reactions.iter().map(|reaction| &reaction.edges[choice.min(reaction.edges.len() - 1)]);
            let edges = (self.instances()..).zip(edges);
            for (holder, edge) in edges.clone() {
                is_unnoticed &= edge.stays_in(state[holder]);
                keeps_clocks &= ClockSource::keep_all(&edge.clocks, self.clocks.of(holder).len());
                state[holder] = edge.state;
                // Only a search that follows one claim has marks.
                if !edge.marks.is_empty() {
                    marks.clone_from(&edge.marks);
                }
            }

            if !keeps_clocks {
                let mut sources = self.system_clocks();
                for (holder, edge) in edges {
                    sources.extend(edge.clocks.iter().map(|source| source.behind(self.clocks.of(holder).start)));
                }
                zone = zone.carried(&sources);
            }
            self.out.arrivals.push(Arrival { label: self.label, state, zone, marks, is_unnoticed });
        }
    }
}

/// Passes on what a reaction says of its claim.
#[inline]
fn report(monitor: &ClaimCases, reaction: &Reaction, zone: &TracedZone, clocks: &StateClocks, out: &mut Expansion) {
    let claim = monitor.claim;
    monitor.credit(reaction);
    if reaction.is_broken {
        out.findings.push((Finding::Broken(claim), zone.clone()));
    }
    let (clock, max) = match reaction.reading {
        None => return,
        Some(Reading::Number(value)) => return out.findings.push((Finding::Reading(claim, value), zone.clone())),
        Some(Reading::OwnClock) => (monitor.zone_clock(0), UNBOUNDED),
        Some(Reading::WatchedClock(clock)) => {
            (monitor.zone_clock(clock), clocks.kinds[monitor.zone_clock(clock)].max())
        }
    };
    let Interval { low, high, .. } = zone.interval(clock);
    for value in [low.min(max), high.min(max)].into_iter().filter(|&value| value < UNBOUNDED) {
        let shows_it = if value == max { Interval::at_least(clock, max) } else { Interval::exactly(clock, value) };
        out.findings.push((Finding::Reading(claim, value), zone.clone().requiring(&shows_it.into())));
    }
}

impl ZoneGraph<'_> {
    /// Adds the successors for a position in which the instances have moved and the monitors have not.
    #[inline]
    pub(super) fn observe(
        &mut self,
        label: LabelId,
        state: State,
        zone: TracedZone,
        out: &mut Expansion,
    ) -> Result<(), Stop> {
        if self.followed.is_empty() {
            out.arrivals.push(Arrival { label, state, zone, marks: Marks::new(), is_unnoticed: true });
            return Ok(());
        }

        let mut clocks = std::mem::take(&mut self.spare_clocks);
        self.list_clocks(&state, &mut clocks);
        self.write_key(&state);
        let position = Position { label, key: &self.key, layout: &self.layout };
        for (holder, monitor) in (state.len() - self.followed.len()..).zip(&mut self.followed) {
            monitor.look(state[holder], position, (&zone, &clocks, clocks.of(holder)), &self.learner)?;
        }

        let reactions = SmallVec::new();
        Observation { label, state: &state, clocks: &clocks, monitors: &self.followed, reactions, out }.split(zone);
        self.spare_clocks = clocks;
        Ok(())
    }

    /// Shows a node to the claims that need only see each state.
    pub(super) fn inspect(
        &mut self,
        state: &[u32],
        clocks: &StateClocks,
        zone: &TracedZone,
        out: &mut Expansion,
    ) -> Result<(), Stop> {
        self.write_key(state);
        let position = Position { label: START, key: &self.key, layout: &self.layout };
        for monitor in &mut self.inspected {
            monitor.look(0, position, (zone, clocks, 0..0), &self.learner)?;
            for (guard, reaction) in &monitor.cases().cases {
                let guard = monitor.in_zone(guard);
                if !zone.meets(&guard) {
                    continue;
                }
                monitor.credit(reaction);
                if reaction.is_broken || reaction.reading.is_some() {
                    report(monitor, reaction, &zone.clone().requiring(&guard), clocks, out);
                }
            }
        }
        Ok(())
    }
}
