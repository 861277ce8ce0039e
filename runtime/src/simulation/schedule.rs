//! Draws the moment at which each delayed step is taken, evenly over its window.
//!
//! A coin for each tick would all but never reach the end of a wide window.

use crate::model::{LabelId, LocalId, Machine, System, TICK, Timing};
use crate::store::grown_to;
use hashbrown::HashMap;

/// An instance, and one of its timers.
type TimerId = (u32, usize);

#[derive(Clone, Copy)]
struct Draw {
    /// The end of the window that it was drawn from; `None` if that has none.
    deadline: Option<u64>,
    moment: u64,
}

pub struct Schedule<'s> {
    system: &'s System<'s>,
    /// The ticks since the run began.
    pub now: u64,
    draws: HashMap<TimerId, Draw>,
    /// By label, once it is known: the timer of a delayed step.
    timers: Vec<Option<Option<TimerId>>>,
    /// How many ticks a timer's window has left in a local state.
    ticks_left: HashMap<(TimerId, LocalId), Option<u64>>,
    /// By module.
    machines: HashMap<u32, Machine<'s>>,
}

impl<'s> Schedule<'s> {
    pub fn new(system: &'s System<'s>) -> Self {
        Schedule {
            system,
            now: 0,
            draws: HashMap::new(),
            timers: Vec::new(),
            ticks_left: HashMap::new(),
            machines: HashMap::new(),
        }
    }

    pub fn begin_run(&mut self) {
        self.now = 0;
        self.draws.clear();
    }

    /// The same draws, for when the system has dropped its numberings.
    pub fn renumbered(&self) -> Self {
        Schedule { now: self.now, draws: self.draws.clone(), ..Schedule::new(self.system) }
    }

    /// When a step that is possible now is to be taken. `local_of` gives an instance's local state.
    #[inline]
    pub fn moment_of(&mut self, step: LabelId, local_of: impl Fn(u32) -> LocalId, random: &mut fastrand::Rng) -> u64 {
        let Some(timer) = self.timer_of(step) else { return self.now };
        let (instance, _) = timer;
        let left = self.ticks_left(timer, local_of(instance));
        if left == Some(0) {
            return self.now;
        }

        // A draw is spent if the timer has been restarted, or if the step was not possible at its moment.
        let deadline = left.map(|left| self.now + left);
        if let Some(draw) = self.draws.get(&timer)
            && draw.deadline == deadline
            && draw.moment >= self.now
        {
            return draw.moment;
        }

        let moment = match deadline {
            Some(deadline) => random.u64(self.now..=deadline),
            // No draw is even over an endless window, so a coin is tossed for each tick.
            None => self.now + u64::from(random.u64(..).trailing_zeros()),
        };
        self.draws.insert(timer, Draw { deadline, moment });
        moment
    }

    #[inline]
    pub fn note_taken(&mut self, step: LabelId) {
        if step == TICK {
            self.now += 1;
        } else if let Some(timer) = self.timer_of(step) {
            self.draws.remove(&timer);
        }
    }

    #[inline]
    fn timer_of(&mut self, step: LabelId) -> Option<TimerId> {
        let system = self.system;
        *grown_to(&mut self.timers, step as usize).get_or_insert_with(|| {
            let label = system.label(step);
            match Timing::of_step(system, &label) {
                Timing::Delayed { timer, .. } => Some((label.participants[0].instance, timer)),
                Timing::Immediate => None,
            }
        })
    }

    fn ticks_left(&mut self, (instance, timer): TimerId, local: LocalId) -> Option<u64> {
        *self.ticks_left.entry(((instance, timer), local)).or_insert_with(|| {
            let module = self.system.program.instances[instance as usize].module;
            let machine = self.machines.entry(module).or_insert_with(|| self.system.machine(instance));
            let reading = machine.load_state(local).valuation.reading(timer).unwrap_or(0);
            machine.bounds(timer).most.map(|most| (most - reading).cast_unsigned())
        })
    }
}
