//! The timers of one instance.

use super::{LocalId, Machine, Situation, Variant};
use crate::bytecode::CONTROL;
use crate::vm::StepEvents;

impl Machine<'_> {
    /// Starts and stops the timers, and numbers the state in the registers.
    pub fn settle(&mut self, situation: Situation) -> LocalId {
        self.sweep(situation);
        for position in 0..self.delayed.len() {
            let index = self.delayed[position];
            let transition = &self.automaton.transitions[index as usize];
            if situation != Situation::Resting && !transition.preempt {
                continue;
            }
            let in_state = transition.starts_from(self.vm.registers[CONTROL]);
            for variant in 0..transition.variants {
                // A guard that faults here does so again when the new state is expanded, where it counts.
                let is_ready =
                    in_state && self.guard(Variant { transition: index, variant }, StepEvents::default()) == Ok(true);
                let timer = &mut self.vm.registers[transition.timer as usize + variant as usize];
                *timer = if is_ready { (*timer).max(1) } else { 0 };
            }
        }
        self.intern()
    }

    /// A running timer's reading.
    pub fn timer(&self, Variant { transition, variant }: Variant) -> Option<i64> {
        let transition = &self.automaton.transitions[transition as usize];
        (!transition.delays.is_empty())
            .then(|| self.cells[transition.timer as usize + variant as usize] - 1)
            .filter(|&reading| reading >= 0)
    }

    /// Whether a transition that may start a step from the loaded state keeps time from passing.
    pub fn is_urgent(&self, variant: Variant) -> bool {
        let delay = self.automaton.transitions[variant.transition as usize].delays.get(variant.variant as usize);
        delay.is_none_or(|delay| delay.most.is_some() && self.timer(variant) == delay.most)
    }

    /// How many ticks it takes until a timer of the loaded state reaches a bound; `None` if none will.
    pub fn ticks_to_a_bound(&self) -> Option<i64> {
        let transitions = self.delayed.iter().map(|&index| &self.automaton.transitions[index as usize]);
        let timers = transitions.flat_map(|one| self.cells[one.timer as usize..].iter().zip(&one.delays));
        let counting = timers.filter(|(timer, delay)| (1..=delay.ceiling()).contains(timer));
        counting
            .map(|(&timer, delay)| if timer <= delay.least { delay.least } else { delay.ceiling() } + 1 - timer)
            .min()
    }

    /// The state that was just loaded, so many ticks later; `None` if that is the same.
    pub fn tick(&mut self, ticks: u32) -> Option<LocalId> {
        let mut has_changed = false;
        for &index in &self.delayed {
            let transition = &self.automaton.transitions[index as usize];
            for (timer, delay) in self.vm.registers[transition.timer as usize..].iter_mut().zip(&transition.delays) {
                if (1..=delay.ceiling()).contains(timer) {
                    *timer = (*timer + i64::from(ticks)).min(delay.ceiling() + 1);
                    has_changed = true;
                }
            }
        }
        has_changed.then(|| {
            self.keep_parked(self.situation);
            let next = self.intern();
            self.vm.write(0, &self.cells);
            next
        })
    }
}
