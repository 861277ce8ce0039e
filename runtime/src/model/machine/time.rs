//! What moves and ticks do to an automaton's timers and clocks.

use super::{ClockSetting, Effect, Machine, Situation};
use crate::bytecode::{Automaton, CONTROL, CellRange, Delay, MOST_TICKS};
use crate::model::local_states::{LocalId, LocalState};
use crate::model::rules::Timing;
use crate::model::timers::{Reset, Timer, Valuation, all_timers};
use crate::model::variants::Variant;
use crate::vm::{Fault, StepEvents, clock_handle};

/// What a timer's register holds. A body can only write `STOPPED`.
pub const STOPPED: i64 = 0;
/// The register of a computed delay holds this plus both bounds, with the upper one above the lower.
pub const RUNNING: i64 = 1;
const BOUND_BITS: u32 = MOST_TICKS.count_ones();

pub fn timer_ranges(automaton: &Automaton) -> Vec<CellRange> {
    let range = |(transition, _): (u32, Timer)| match automaton.transitions[transition as usize].computed_delay {
        Some(_) => CellRange::up_to(running_with(MOST_TICKS, MOST_TICKS)),
        None => CellRange::up_to(RUNNING),
    };
    all_timers(automaton).map(range).collect()
}

fn running_with(least: i64, most: i64) -> i64 {
    RUNNING + (most << BOUND_BITS | least)
}

impl Machine<'_> {
    pub fn has_computed_bounds(&self, timer: Timer) -> bool {
        self.timer_ranges[timer].high > RUNNING
    }

    /// Whether a timer's register, in the loaded location, says that it runs.
    pub fn is_running(&self, timer: Timer) -> bool {
        self.cells[self.automaton.cells.len() + timer] != STOPPED
    }

    /// A timer's bounds in the loaded location.
    #[inline]
    pub fn bounds(&self, timer: Timer) -> Delay {
        let declared = self.automaton.timers[timer];
        if !self.has_computed_bounds(timer) || !self.is_running(timer) {
            return declared;
        }
        let both = self.cells[self.automaton.cells.len() + timer] - RUNNING;
        Delay { least: both & MOST_TICKS, most: declared.most.map(|_| both >> BOUND_BITS) }
    }

    /// Whether the loaded location's timers could have their bounds, and be at these readings.
    pub fn can_have(&self, valuation: &Valuation) -> bool {
        valuation.readings().enumerate().all(|(timer, reading)| {
            let bounds = self.bounds(timer);
            let is_possible =
                bounds.least <= bounds.ceiling() && bounds.ceiling() <= self.automaton.timers[timer].ceiling();
            is_possible && reading.is_none_or(|reading| reading <= bounds.ceiling())
        })
    }

    /// Those of all timers.
    pub fn all_bounds(&self) -> Vec<Delay> {
        (0..self.automaton.timers.len()).map(|timer| self.bounds(timer)).collect()
    }

    /// That with which a transition begins in the loaded location. It must have no [fault](Self::fault_of_timer).
    #[inline]
    pub fn timing(&self, variant: Variant) -> Timing {
        match Timing::of(self.automaton, variant) {
            Timing::Delayed { timer, .. } => {
                let owners = self.transition(variant).timer_owners;
                let timer = owners.and_then(|owners| self.owned_timer(variant, owners)).unwrap_or(timer);
                Timing::Delayed { timer, bounds: self.bounds(timer) }
            }
            Timing::Immediate => Timing::Immediate,
        }
    }

    /// What a timer's register gets when it starts now. The transition's guard has just held.
    pub(super) fn starting_value(&mut self, variant: Variant) -> Result<i64, Box<Fault>> {
        let Some(start) = self.transition(variant).computed_delay else { return Ok(RUNNING) };
        let code = &self.automaton.code;
        let first = self.vm.evaluate(code, self.types, start, StepEvents::default())?;
        let bounds = self.vm.take_result(first, 2);
        let least = bounds[0];
        let most = bounds[1];

        let message = match [least, most].into_iter().find(|bound| !(0..=MOST_TICKS).contains(bound)) {
            Some(bound) => format!("a delay must lie in 0..{MOST_TICKS}, but this is {bound}"),
            None if most < least => format!("this delay is from {least} to {most}, which is never"),
            None => return Ok(running_with(least, most)),
        };
        let locals = self.vm.locals(code, self.types, start);
        Err(Box::new(Fault { message, span: code.origins[start as usize].span, locals }))
    }

    /// Why the timer of a transition whose guard has just held could not be started, if it could not.
    #[inline]
    pub fn fault_of_timer(&mut self, variant: Variant) -> Option<Box<Fault>> {
        let transition = self.transition(variant);
        if let Some(owners) = transition.timer_owners {
            return self.owned_timer(variant, owners).is_none().then(|| self.why_no_timer_is_owned(variant));
        }
        transition.computed_delay?;
        match self.timing(variant) {
            Timing::Delayed { timer, .. } if !self.is_running(timer) => self.starting_value(variant).err(),
            _ => None,
        }
    }

    #[cold]
    fn why_no_timer_is_owned(&mut self, variant: Variant) -> Box<Fault> {
        let transition = self.transition(variant);
        let message =
            format!("more than the limit of {} timers would run for this transition", transition.delays.len());
        self.starting_value(variant).err().unwrap_or_else(|| Box::new(Fault::new(message, transition.span)))
    }

    /// Ends a move in the registers as they are: starts and stops the timers, and numbers the location.
    pub(super) fn come_to(&mut self, situation: Situation) -> Effect {
        self.erase_dead(situation);
        self.set_parked_body_aside(situation);
        let mut resets = Vec::new();
        for position in 0..self.delayed.len() {
            self.reset_timers(self.delayed[position], situation, &mut resets);
        }
        let settings = self.take_settings();
        Effect { location: self.number_registers(), resets, settings }
    }

    /// A timer runs while its transition is ready. In a parked instance only those of `preempt` are looked at.
    fn reset_timers(&mut self, index: u32, situation: Situation, resets: &mut Vec<Reset>) {
        let transition = &self.automaton.transitions[index as usize];
        let is_looked_at = situation == Situation::Resting || transition.preempt;
        match (transition.listing, transition.timer_owners) {
            (_, Some(owners)) => return self.reset_owned_timers(index, owners, is_looked_at, resets),
            (Some(_), None) => return self.keep_shared_timer_running(transition, resets),
            (None, None) => {}
        }

        let is_in_state = transition.starts_from(self.vm.registers[CONTROL]);
        for variant in (0..transition.variants).map(|variant| Variant { transition: index, variant }) {
            let register = transition.timer as usize + variant.variant as usize;
            let timer = register - self.automaton.cells.len();
            if self.is_symbolic && self.is_timeless(timer) {
                continue;
            }

            // A guard or a bound that faults here does so again when the new location is expanded, where it counts.
            let before = self.vm.registers[register];
            let after = if !is_looked_at {
                before
            } else if !is_in_state || self.guard(variant, StepEvents::default()) != Ok(true) {
                STOPPED
            } else if before == STOPPED {
                self.starting_value(variant).unwrap_or(STOPPED)
            } else {
                before
            };

            if after != STOPPED && before == STOPPED {
                resets.push(Reset::Start(timer));
            } else if after == STOPPED && self.is_running(timer) {
                resets.push(Reset::Stop(timer));
            }
            self.vm.registers[register] = after;
        }
    }

    /// Whether a timer always reads 0. Its transition's guard then says all that there is to know of it.
    pub fn is_timeless(&self, timer: Timer) -> bool {
        !self.has_computed_bounds(timer) && self.automaton.timers[timer].ceiling() == 0
    }

    /// Opens the clocks of the location that has just been unpacked.
    pub(super) fn load_handles(&mut self) {
        for (position, clock) in self.automaton.clocks.iter().enumerate() {
            self.cells[clock.register as usize] = clock_handle(position);
        }
    }

    /// Gives clocks of the loaded location values, in place of their handles.
    pub fn set_clocks(&mut self, settings: &[ClockSetting]) {
        for &(clock, value) in settings {
            let register = self.automaton.clocks[clock].register as usize;
            self.cells[register] = value;
            self.vm.registers[register] = value;
        }
    }

    /// Takes the clocks out of a symbolic machine's registers, and gives those that have been set.
    pub(super) fn take_settings(&mut self) -> Vec<ClockSetting> {
        let mut settings = Vec::new();
        if !self.is_symbolic {
            return settings;
        }
        for (position, clock) in self.automaton.clocks.iter().enumerate() {
            let register = clock.register as usize;
            let value = std::mem::replace(&mut self.vm.registers[register], self.automaton.declared_values[register]);
            if value != clock_handle(position) {
                settings.push((position, value));
            }
        }
        settings
    }

    /// Makes a symbolic machine's local state an ordinary one. It takes a reading for each clock, and then for each
    /// running timer.
    pub fn with_readings(&mut self, local: LocalId, readings: &mut impl Iterator<Item = i64>) -> LocalId {
        let LocalState { valuation: Valuation(mut timers), .. } = self.load_state(local);
        for (clock, reading) in self.automaton.clocks.iter().zip(&mut *readings) {
            self.vm.registers[clock.register as usize] = reading.min(clock.max);
        }
        for (timer, own) in timers.iter_mut().enumerate().filter(|(_, own)| own.is_some()) {
            *own = readings.next().map(|reading| reading.min(self.bounds(timer).ceiling()));
        }
        self.number_state(self.situation, Valuation(timers))
    }

    /// An ordinary local state as [`Self::with_readings`] would give it.
    pub fn without_timeless_timers(&mut self, local: LocalId) -> LocalId {
        let state = self.load_state(local);
        let timers =
            state.valuation.readings().enumerate().map(|(timer, own)| own.filter(|_| !self.is_timeless(timer)));
        self.number_state(self.situation, Valuation(timers.collect()))
    }

    /// Starts and stops the timers of the location just loaded, for the clocks as they are after a tick.
    pub fn settle(&mut self) -> Effect {
        let effect = match self.situation {
            Situation::FailedStart => self.failed_start(),
            situation => self.come_to(situation),
        };
        self.vm.write(0, &self.cells);
        effect
    }

    /// Adds to the clocks in the registers, which must be numbers.
    pub fn advance_clocks(&mut self, ticks: i64) {
        for clock in &self.automaton.clocks {
            let reading = &mut self.vm.registers[clock.register as usize];
            *reading = (*reading + ticks).min(clock.max);
        }
    }

    /// Where so many ticks lead, if none but the last starts or stops a timer. It may load another location.
    #[inline]
    pub fn after_ticks(&mut self, state: &LocalState, ticks: u32) -> LocalId {
        if !self.has_dynamic_ticks {
            return self.states.after_ticks(state, ticks);
        }
        self.load(state.location);
        self.advance_clocks(ticks.into());
        let valuation = Valuation(state.valuation.after_ticks(ticks, &self.all_bounds()).collect());
        let effect = self.settle();
        self.states.after_move(&LocalState { location: state.location, valuation }, &effect)
    }
}
