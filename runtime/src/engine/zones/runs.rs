//! Turns a path of zones into a run of the real system, in ticks.
//!
//! Going backwards shows from which readings the rest of the path can be followed. Going forwards, each wait is then
//! as short as that allows. The ledger replays the result, so a fault here cannot give a wrong verdict.

use super::clocks::{Operation, Zone};
use crate::budget::Stop;
use crate::model::{ClockSource, LabelId, LocalId, Machine, Path, START, System, TICK};
use crate::reduce::{MOST_POSITIONS_TO_CLOSE, Plan, RealIdentities};
use crate::space::{Stepper, Waiter};
use hashbrown::HashMap;

/// How a run goes on after its operations.
pub enum Ending {
    There,
    /// It waits until a tick changes nothing any more.
    WhenIdle,
    WaitsForEver,
    /// The monitor's clocks are the last ones. Each has a reading from which on all are alike.
    Loops {
        round: Vec<Operation>,
        monitor_maxima: Vec<i64>,
    },
}

/// It is empty if the system cannot follow, which would be a fault of the search.
pub fn real_run<'s>(
    system: &'s System<'s>,
    plan: &Plan,
    operations: &[Operation],
    ending: &Ending,
) -> Result<Path, Stop> {
    let mut walker = Walker::new(system, plan);
    match walker.walk_all(operations, ending) {
        Ok(()) => Ok(walker.waiter.spell_out(walker.path)),
        Err(Halt::Impossible) => Ok(Path::default()),
        Err(Halt::Stop(stop)) => Err(stop),
    }
}

enum Halt {
    Impossible,
    Stop(Stop),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Halt::Stop(stop)
    }
}

fn require(is_possible: bool) -> Result<(), Halt> {
    if is_possible { Ok(()) } else { Err(Halt::Impossible) }
}

/// The readings from which the operations can lead into `goal`, and for each wait those in which it may end.
fn backwards(operations: &[Operation], mut goal: Zone) -> Result<(Zone, Vec<Zone>), Halt> {
    let mut wait_goals = Vec::new();
    for operation in operations.iter().rev() {
        match operation {
            Operation::Require(guard) => {
                require(goal.meets(guard))?;
                goal.constrain(guard);
            }
            Operation::Tick => goal = goal.before_tick().ok_or(Halt::Impossible)?,
            Operation::Wait => {
                wait_goals.push(goal.clone());
                goal = goal.before_wait();
            }
            Operation::Carry { sources, clocks_before } => {
                goal = goal.before_carrying(sources, *clocks_before).ok_or(Halt::Impossible)?;
            }
            Operation::Arrive { .. } | Operation::Rename(_) => {}
        }
    }
    wait_goals.reverse();
    Ok((goal, wait_goals))
}

/// The same for going round for ever.
fn backwards_for_ever(round: &[Operation], clocks: usize) -> Result<(Zone, Vec<Zone>), Halt> {
    // An entry that still falls after a round for each pair of clocks would fall for ever.
    let mut goal = Zone::everything(clocks);
    for _ in 0..=2 * (clocks + 1).pow(2) {
        let (earlier, wait_goals) = backwards(round, goal.clone())?;
        if earlier == goal {
            return Ok((goal, wait_goals));
        }
        goal = earlier;
    }
    Err(Halt::Impossible)
}

/// Walks the real system beside the operations.
struct Walker<'s> {
    system: &'s System<'s>,
    stepper: Stepper<'s>,
    waiter: Waiter<'s>,
    identities: RealIdentities<'s>,
    /// By module. They erase what the search has erased.
    machines: Vec<Option<Machine<'s>>>,
    plan: Plan,
    /// By clock of the zone at hand.
    readings: Vec<i64>,
    path: Path,
    /// Those that have passed since the end of the path.
    ticks: u64,
}

impl<'s> Walker<'s> {
    fn new(system: &'s System<'s>, plan: &Plan) -> Self {
        Walker {
            system,
            stepper: Stepper::for_single_runs(system),
            waiter: Waiter::new(system),
            identities: RealIdentities::new(system, plan),
            machines: system.program.modules.iter().map(|_| None).collect(),
            plan: plan.clone(),
            readings: Vec::new(),
            path: Path::default(),
            ticks: 0,
        }
    }

    fn walk_all(&mut self, operations: &[Operation], ending: &Ending) -> Result<(), Halt> {
        require(operations.iter().any(|operation| matches!(operation, Operation::Arrive { label: START, .. })))?;
        let clocks_after = |operation: &Operation| match operation {
            Operation::Carry { sources, .. } => Some(sources.len()),
            _ => None,
        };
        let clocks = operations.iter().rev().find_map(clocks_after).unwrap_or(0);
        let (goal, goals_in_round) = match ending {
            Ending::Loops { round, .. } => backwards_for_ever(round, clocks)?,
            _ => (Zone::everything(clocks), Vec::new()),
        };
        let (_, wait_goals) = backwards(operations, goal)?;
        self.walk(operations, &wait_goals)?;

        match ending {
            Ending::There => Ok(()),
            Ending::WhenIdle => require(self.waiter.wait_until_idle(&mut self.path)?),
            Ending::WaitsForEver => {
                require(self.waiter.wait_until_idle(&mut self.path)?)?;
                self.path.cycle = Some(self.path.length());
                self.path.push(TICK, self.last_state());
                Ok(())
            }
            Ending::Loops { round, monitor_maxima } => self.go_round(round, &goals_in_round, monitor_maxima),
        }
    }

    /// Goes round until the real state comes back, with the monitor's clocks as they were.
    fn go_round(&mut self, round: &[Operation], wait_goals: &[Zone], monitor_maxima: &[i64]) -> Result<(), Halt> {
        let mut entries = HashMap::new();
        while self.path.cycle.is_none() {
            self.system.budget.check()?;
            if self.path.length() > MOST_POSITIONS_TO_CLOSE {
                return Err(Stop::Memory.into());
            }
            let of_monitor = self.readings[self.readings.len() - monitor_maxima.len()..].iter().zip(monitor_maxima);
            let of_monitor: Vec<i64> = of_monitor.map(|(&reading, &max)| reading.min(max)).collect();
            self.path.cycle = entries.insert((self.last_state(), of_monitor), self.path.length());
            if self.path.cycle.is_none() {
                self.walk(round, wait_goals)?;
            }
        }

        Ok(())
    }

    fn last_state(&self) -> Vec<LocalId> {
        self.path.states[self.path.length()].clone()
    }

    fn walk(&mut self, operations: &[Operation], wait_goals: &[Zone]) -> Result<(), Halt> {
        let mut wait_goals = wait_goals.iter();
        for operation in operations {
            match operation {
                Operation::Require(_) => {}
                Operation::Tick => self.pass(1),
                Operation::Wait => self.pass(wait_goals.next().expect("each has one").ticks_from(&self.readings)),
                Operation::Carry { sources, .. } => {
                    let reading = |source: &ClockSource| match *source {
                        ClockSource::Kept(clock) => self.readings[clock],
                        ClockSource::Set(value) => value,
                    };
                    self.readings = sources.iter().map(reading).collect();
                }
                Operation::Arrive { label, locals } => self.arrive(*label, locals)?,
                Operation::Rename(images) => self.identities.follow(images),
            }
        }
        self.catch_up()
    }

    fn pass(&mut self, ticks: i64) {
        self.ticks += ticks as u64;
        for reading in &mut self.readings {
            *reading += ticks;
        }
    }

    fn catch_up(&mut self) -> Result<(), Halt> {
        let ticks = std::mem::take(&mut self.ticks);
        require(self.waiter.wait(&mut self.path, ticks)?)
    }

    fn machine(&mut self, instance: u32) -> &mut Machine<'s> {
        let module = self.system.program.instances[instance as usize].module as usize;
        self.machines[module].get_or_insert_with(|| self.system.erasing_machine(instance, &self.plan.dead))
    }

    /// Takes the real step that has this label and leads to these local states, with the readings at hand.
    fn arrive(&mut self, label: LabelId, locals: &[LocalId]) -> Result<(), Halt> {
        self.catch_up()?;
        let mut readings = self.readings.clone().into_iter();
        let timed =
            (0..).zip(locals).map(|(instance, &local)| self.machine(instance).with_readings(local, &mut readings));
        let timed = timed.collect();
        let wanted = self.identities.state(timed);
        let label = self.identities.label(label);

        let mut state = Vec::new();
        if label == START {
            for (instance, starts) in (0..).zip(self.system.local_starts()) {
                let start = starts.into_iter().find(|&local| self.stands_for(&wanted, instance, local));
                state.push(start.ok_or(Halt::Impossible)?);
            }
        } else {
            let (steps, _) = self.stepper.steps_from(&self.path.states[self.path.length()])?;
            let mut candidates = steps.into_iter().filter(|(taken, _)| *taken == label).map(|(_, state)| state);
            let is_wanted = |real: &Vec<LocalId>| {
                (0..).zip(real).all(|(instance, &local)| self.stands_for(&wanted, instance, local))
            };
            state = candidates.find(is_wanted).ok_or(Halt::Impossible)?;
        }
        self.path.push(label, state);
        Ok(())
    }

    fn stands_for(&mut self, wanted: &[LocalId], instance: u32, real: LocalId) -> bool {
        self.machine(instance).without_timeless_timers(real) == wanted[instance as usize]
    }
}
