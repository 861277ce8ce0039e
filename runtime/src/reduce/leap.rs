//! Takes the ticks during which nothing else can happen as one step.
//!
//! Without clocks a tick changes only timers, which no guard and no claim reads. So where a tick is the only step, it
//! stays the only one until some timer reaches a bound. A program with a clock in a module gets no leaps.

use super::Reduction;
use super::filter::{Expanded, Filter, Filtered, ReducedView};
use super::plan::Plan;
use super::stuttering::can_follow_leaps;
use crate::model::{DeadVariables, LONGEST_LEAP, LocalId, Machine, System, TICK};
use crate::space::{BoxedSpace, Halt, Successors};
use crate::store::{Layout, grown_to};
use hashbrown::HashMap;
use std::sync::Arc;

pub const TICK_LEAPS: Reduction = Reduction {
    name: "leap",
    help: "Take the ticks during which nothing else can happen as one step",
    lengthens_runs: true,
    is_sound_for,
    add_to,
};

fn is_sound_for(system: &System, claims: &[usize]) -> bool {
    claims.iter().all(|&claim| can_follow_leaps(&system.program.claims[claim].kind))
}

fn add_to(plan: &mut Plan, system: &System) -> bool {
    let mut delays = system.program.modules.iter().flat_map(|module| &module.timers);
    let changes_only_timers = system.program.modules.iter().all(|module| module.clocks.is_empty());
    let can_occur = changes_only_timers && delays.any(|delay| delay.ceiling() > 1);
    if can_occur {
        plan.views.push(Arc::new(Leaps));
    }
    can_occur
}

struct Leaps;

impl ReducedView for Leaps {
    fn wrap<'s>(self: Arc<Self>, system: &'s System<'s>, _: &DeadVariables, inner: BoxedSpace<'s>) -> BoxedSpace<'s> {
        Box::new(Filtered { inner, filter: Leaper::new(system) })
    }
}

/// No timer will reach a bound.
const FOR_EVER: u16 = u16::MAX;

/// Remembers what time does to one module's local states.
struct Ageing<'s> {
    machine: Machine<'s>,
    /// By local state: the ticks until a timer reaches a bound, or 0 while unknown.
    quiet_ticks: Vec<u16>,
    later: HashMap<(LocalId, u32), LocalId>,
}

impl Ageing<'_> {
    fn quiet_ticks(&mut self, local: LocalId) -> u16 {
        let known = grown_to(&mut self.quiet_ticks, local as usize);
        if *known == 0 {
            let state = self.machine.load_state(local);
            let ticks = state.valuation.ticks_to_a_bound(&self.machine.all_bounds());
            *known = ticks.map_or(FOR_EVER, |ticks| ticks.min(LONGEST_LEAP.into()) as u16);
        }
        *known
    }

    fn after(&mut self, local: LocalId, ticks: u32) -> LocalId {
        if self.quiet_ticks(local) == FOR_EVER {
            return local;
        }
        *self
            .later
            .entry((local, ticks))
            .or_insert_with(|| self.machine.after_ticks(&self.machine.states.get(local), ticks))
    }
}

struct Leaper<'s> {
    /// The instances that have timers, each with its position in `ageing`.
    timed: Vec<(usize, usize)>,
    /// One for each module that has timers.
    ageing: Vec<Ageing<'s>>,
}

impl<'s> Leaper<'s> {
    fn new(system: &'s System<'s>) -> Self {
        let mut timed = Vec::new();
        let mut ageing = Vec::new();
        let mut by_module = HashMap::new();
        for (number, instance) in (0..).zip(&system.program.instances) {
            if !system.locals_of(number).has_timers() {
                continue;
            }
            let position = *by_module.entry(instance.module).or_insert_with(|| {
                ageing.push(Ageing { machine: system.machine(number), quiet_ticks: Vec::new(), later: HashMap::new() });
                ageing.len() - 1
            });
            timed.push((number as usize, position));
        }
        Leaper { timed, ageing }
    }

    /// Lengthens the tick at position `step`, which is the only step from `key`.
    fn lengthen(&mut self, layout: &Layout, key: &[u64], step: usize, out: &mut Successors) -> Result<(), Halt> {
        let mut ticks = FOR_EVER;
        for &(instance, module) in &self.timed {
            ticks = ticks.min(self.ageing[module].quiet_ticks(layout.fields[instance].get(key)));
        }
        if ticks == 1 || ticks == FOR_EVER {
            return Ok(());
        }

        out.labels[step] = ticks.into();
        let successor = &mut out.keys[step * layout.words..][..layout.words];
        let mut fits = true;
        for &(instance, module) in &self.timed {
            let field = layout.fields[instance];
            let later = self.ageing[module].after(field.get(key), ticks.into());
            fits &= later <= field.mask;
            field.set(successor, later & field.mask);
        }
        if fits { Ok(()) } else { Err(Halt::Narrow) }
    }
}

impl Filter for Leaper<'_> {
    fn apply(&mut self, expanded: Expanded, out: &mut Successors) -> Result<(), Halt> {
        let Expanded { layout, keys, first_step, .. } = expanded;
        let mut ticking = 0u64;
        let mut busy = 0u64;
        for (&label, &source) in out.labels[first_step..out.len].iter().zip(&out.sources[first_step..]) {
            ticking |= u64::from(label == TICK) << source;
            busy |= u64::from(label != TICK) << source;
        }
        if ticking & !busy == 0 {
            return Ok(());
        }

        for step in first_step..out.len {
            let source = usize::from(out.sources[step]);
            if busy >> source & 1 == 0 {
                self.lengthen(layout, &keys[source * layout.words..][..layout.words], step, out)?;
            }
        }
        Ok(())
    }

    fn makes_leaps(&self) -> bool {
        true
    }
}
