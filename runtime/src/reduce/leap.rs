//! Takes the ticks during which nothing else can happen as one step.
//!
//! A tick changes only timers, which no guard and no claim reads. So where a tick is the only step, it stays
//! the only one until some timer reaches a bound.

use crate::bytecode::Program;
use crate::model::{LONGEST_LEAP, LocalId, Machine, System, TICK};
use crate::space::Successors;
use crate::store::Layout;
use hashbrown::HashMap;

pub fn can_occur(program: &Program) -> bool {
    let mut delays = program.modules.iter().flat_map(|module| &module.transitions).flat_map(|one| &one.delays);
    delays.any(|delay| delay.ceiling() > 1)
}

struct Clock<'s> {
    machine: Machine<'s>,
    /// By local state: the ticks until a timer reaches a bound, or 0 while unknown.
    quiet: Vec<u16>,
    later: HashMap<(LocalId, u32), LocalId>,
}

/// No timer runs.
const FOR_EVER: u16 = u16::MAX;

impl Clock<'_> {
    fn quiet(&mut self, local: LocalId) -> u16 {
        self.quiet.resize(self.quiet.len().max(local as usize + 1), 0);
        if self.quiet[local as usize] == 0 {
            self.machine.load(local);
            let ticks = self.machine.ticks_to_a_bound();
            self.quiet[local as usize] = ticks.map_or(FOR_EVER, |ticks| ticks.min(LONGEST_LEAP.into()) as u16);
        }
        self.quiet[local as usize]
    }

    fn after(&mut self, local: LocalId, ticks: u32) -> LocalId {
        if self.quiet(local) == FOR_EVER {
            return local;
        }
        *self.later.entry((local, ticks)).or_insert_with(|| {
            self.machine.load(local);
            self.machine.tick(ticks).unwrap_or(local)
        })
    }
}

pub struct Leaper<'s> {
    /// The instances that have timers, each with its position in `clocks`.
    timed: Vec<(usize, usize)>,
    clocks: Vec<Clock<'s>>,
}

impl<'s> Leaper<'s> {
    pub fn new(system: &'s System<'s>) -> Self {
        let mut timed = Vec::new();
        let mut clocks = Vec::new();
        let mut of_module = HashMap::new();
        for (instance, one) in (0..).zip(&system.program.instances) {
            if system.program.module_of(instance).transitions.iter().any(|transition| !transition.delays.is_empty()) {
                let clock = *of_module.entry(one.module).or_insert_with(|| {
                    clocks.push(Clock { machine: system.machine(instance), quiet: Vec::new(), later: HashMap::new() });
                    clocks.len() - 1
                });
                timed.push((instance as usize, clock));
            }
        }
        Leaper { timed, clocks }
    }

    /// Lengthens each tick that is its state's only step. Gives a bit for each whose end does not fit.
    pub fn leap(&mut self, layout: &Layout, keys: &[u64], out: &mut Successors, first: usize) -> u64 {
        let mut ticking = 0u64;
        let mut busy = 0u64;
        let mut too_narrow = 0;
        for (&label, &source) in out.labels[first..out.len].iter().zip(&out.sources[first..]) {
            ticking |= u64::from(label == TICK) << source;
            busy |= u64::from(label != TICK) << source;
        }
        for step in (first..out.len).take_while(|_| ticking & !busy != 0) {
            let source = usize::from(out.sources[step]);
            if busy >> source & 1 == 1 {
                continue;
            }
            let key = &keys[source * layout.words..][..layout.words];
            let quiet =
                |&(instance, clock): &(usize, usize)| self.clocks[clock].quiet(layout.fields[instance].get(key));
            let ticks = self.timed.iter().map(quiet).min().unwrap_or(FOR_EVER);
            if ticks == 1 || ticks == FOR_EVER {
                continue;
            }
            out.labels[step] = ticks.into();
            for &(instance, clock) in &self.timed {
                let field = layout.fields[instance];
                let later = self.clocks[clock].after(field.get(key), ticks.into());
                too_narrow |= u64::from(later > field.mask) << source;
                field.set(&mut out.keys[step * layout.words..][..layout.words], later & field.mask);
            }
        }
        too_narrow
    }
}
