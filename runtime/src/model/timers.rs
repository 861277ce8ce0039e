//! The readings of an instance's timers, and how moves and ticks change them.

use super::variants::Variant;
use crate::bytecode::{Automaton, Delay, Transition};

/// A timer's position among those of its module.
pub type Timer = usize;

/// What a move does to one timer. The timers that it does not name keep their readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reset {
    /// It reads 0 afterwards, whether it was running or not.
    Start(Timer),
    Stop(Timer),
    /// It takes over the reading of another, whose owner has changed its place. They are small, since moves are many.
    Move {
        to: u32,
        from: u32,
    },
}

impl Reset {
    pub fn timer(self) -> Timer {
        match self {
            Reset::Start(timer) | Reset::Stop(timer) => timer,
            Reset::Move { to, .. } => to as Timer,
        }
    }
}

/// That of a transition with a delay.
#[inline]
pub fn first_timer(automaton: &Automaton, transition: &Transition) -> Timer {
    transition.timer as usize - automaton.cells.len()
}

/// `None` if the transition has no delay. If it has a listing, this is its first timer: all are declared alike, and only
/// a location says which is whose.
pub fn timer_of(automaton: &Automaton, variant: Variant) -> Option<Timer> {
    let transition = &automaton.transitions[variant.transition as usize];
    if transition.delays.is_empty() {
        return None;
    }
    let position = if transition.listing.is_some() { 0 } else { variant.variant as usize };
    Some(first_timer(automaton, transition) + position)
}

/// By timer: its reading in ticks, or `None` while it is stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Valuation(pub Vec<Option<i64>>);

impl Valuation {
    pub fn all_stopped(timers: usize) -> Self {
        Valuation(vec![None; timers])
    }

    pub fn reading(&self, timer: Timer) -> Option<i64> {
        self.0[timer]
    }

    pub fn readings(&self) -> impl Iterator<Item = Option<i64>> {
        self.0.iter().copied()
    }

    /// The readings after a move. Its resets are in the order of their timers.
    #[inline]
    pub fn after_resets(&self, resets: &[Reset]) -> impl Iterator<Item = Option<i64>> {
        let mut resets = resets.iter().peekable();
        self.readings().enumerate().map(move |(timer, reading)| match resets.next_if(|reset| reset.timer() == timer) {
            Some(Reset::Start(_)) => Some(0),
            Some(Reset::Stop(_)) => None,
            Some(&Reset::Move { from, .. }) => self.0[from as Timer],
            None => reading,
        })
    }

    /// A timer stops counting at its greatest bound, since later readings would all behave alike.
    pub fn after_ticks(&self, ticks: u32, delays: &[Delay]) -> impl Iterator<Item = Option<i64>> {
        let later = move |(reading, delay): (&Option<i64>, &Delay)| {
            reading.map(|reading| (reading + i64::from(ticks)).min(delay.ceiling()))
        };
        self.0.iter().zip(delays).map(later)
    }

    /// How many ticks it takes until a timer reaches one of its bounds; `None` if none will.
    pub fn ticks_to_a_bound(&self, delays: &[Delay]) -> Option<i64> {
        let to_next_bound = |(&reading, delay): (&Option<i64>, &Delay)| {
            let reading = reading?;
            let bound = [delay.least, delay.ceiling()].into_iter().find(|&bound| bound > reading)?;
            Some(bound - reading)
        };
        self.0.iter().zip(delays).filter_map(to_next_bound).min()
    }
}

/// Each timer, in order, after the number of its transition.
pub fn all_timers(automaton: &Automaton) -> impl Iterator<Item = (u32, Timer)> {
    let transitions = (0..).zip(&automaton.transitions);
    transitions.flat_map(|(number, transition)| std::iter::repeat_n(number, transition.delays.len())).zip(0..)
}
