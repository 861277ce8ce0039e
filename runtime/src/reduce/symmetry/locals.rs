//! Renames and describes the local states of instances and observers, with nothing remembered.

use super::Symmetry;
use super::facts::{Facts, mix};
use super::renaming::Id;
use crate::bytecode::{CONTROL, ClaimKind, Code, Pc};
use crate::model::{LocalId, Machine, Situation, System, Variant};
use crate::reduce::dead::Sweeper;

/// An instance, or after them one of the [`Symmetry::observers`].
pub type Holder = u32;

pub struct Locals<'s> {
    system: &'s System<'s>,
    symmetry: &'s Symmetry,
    /// By module, then by observer.
    machines: Vec<Option<(Machine<'s>, Option<Sweeper<'s>>)>>,
    registers: Vec<i64>,
}

/// Where a body is parked, then the calls that led there.
fn places(code: &Code, situation: Situation, registers: &[i64]) -> Vec<Pc> {
    let Situation::Parked(_, pc) = situation else { return Vec::new() };
    std::iter::successors(Some(pc), |&pc| code.link_at(pc).map(|link| registers[link as usize] as Pc)).collect()
}

impl<'s> Locals<'s> {
    pub fn new(system: &'s System<'s>, symmetry: &'s Symmetry) -> Self {
        let machines = (0..system.program.modules.len() + symmetry.observers.len()).map(|_| None).collect();
        Locals { system, symmetry, machines, registers: Vec::new() }
    }

    /// Makes sure that the holder has a machine, and gives its position.
    fn prepare(&mut self, holder: Holder) -> usize {
        let system = self.system;
        let program = self.system.program;
        let Some(observer) = (holder as usize).checked_sub(program.instances.len()) else {
            let module = program.instances[holder as usize].module;
            self.machines[module as usize]
                .get_or_insert_with(|| (system.machine(holder), system.plan.liveness(module).map(Sweeper::new)));
            return module as usize;
        };
        let claim = self.symmetry.observers[observer];
        let ClaimKind::Observer(automaton) = &program.claims[claim].kind else { unreachable!("it is an observer") };
        self.machines[program.modules.len() + observer]
            .get_or_insert_with(|| (Machine::new(automaton, system.types(), system.locals_of_claim(claim)), None));
        program.modules.len() + observer
    }

    /// Leaves the local state in `registers`.
    fn load(&mut self, holder: Holder, local: LocalId) -> usize {
        let position = self.prepare(holder);
        let (machine, _) = self.machines[position].as_mut().expect("it was prepared");
        machine.load(local);
        self.registers.clear();
        self.registers.extend_from_slice(machine.vm.read(0, machine.automaton.code.frame));
        position
    }

    pub fn renamed(&mut self, holder: Holder, local: LocalId, images: &[Id]) -> (Holder, LocalId) {
        let program = self.system.program;
        let symmetry = self.symmetry;
        let renaming = symmetry.renaming(program, images);
        let target = if (holder as usize) < program.instances.len() {
            symmetry.instance(program, holder, images)
        } else {
            holder
        };
        let from = self.load(holder, local);
        let to = self.prepare(target);
        let (source, _) = self.machines[from].as_ref().expect("it was prepared");
        let old = source.automaton;
        let mut situation = source.situation;
        let registers = &self.registers;
        let (machine, _) = self.machines[to].as_mut().expect("it was prepared");
        let new = machine.automaton;
        let out = &mut machine.vm.registers[..];
        out[CONTROL] = registers[CONTROL];
        for variable in &old.variables {
            renaming.write(
                variable.ty,
                &registers[variable.register as usize..],
                &mut out[variable.register as usize..],
            );
        }
        for transition in &old.transitions {
            let first = transition.timer as usize;
            for variant in 0..transition.delays.len() {
                out[first + renaming.ordinal(transition.any, variant as u64) as usize] = registers[first + variant];
            }
        }
        let mut link = None;
        for pc in places(&old.code, situation, registers) {
            let twin = symmetry.sites[to].twin(&symmetry.sites[from], pc);
            for (name, other) in old.code.own_names(pc).zip(new.code.own_names(twin)) {
                renaming.write(name.ty, &registers[name.register as usize..], &mut out[other.register as usize..]);
            }
            match (link, &mut situation) {
                (Some(link), _) => out[link as usize] = twin.into(),
                (None, Situation::Parked(Variant { transition, variant }, at)) => {
                    let any = old.transitions[*transition as usize].any;
                    *variant = renaming.ordinal(any, (*variant).into()) as u32;
                    *at = twin;
                }
                _ => {}
            }
            link = new.code.link_at(twin);
        }
        (target, machine.number(situation))
    }

    pub fn facts(&mut self, holder: Holder, local: LocalId) -> Facts<'s> {
        let program = self.system.program;
        let types = self.system.types();
        let position = self.load(holder, local);
        let (machine, sweeper) = self.machines[position].as_mut().expect("it was prepared");
        let automaton = machine.automaton;
        let situation = machine.situation;
        let registers = &mut self.registers;
        let places = places(&automaton.code, situation, registers);
        if let Some(sweeper) = sweeper {
            // A dead value is cleared to a default, which would look like a fact about the first identity.
            // What is dead shows as what a sweep changes.
            let mut probe = vec![i64::MIN; registers.len()];
            let links = places.iter().filter_map(|&pc| automaton.code.link_at(pc)).map(usize::from);
            for at in links.chain([CONTROL]) {
                probe[at] = registers[at];
            }
            let before = probe.clone();
            sweeper.sweep(automaton, types, situation, &mut probe);
            for at in (0..probe.len()).filter(|&at| probe[at] != before[at]) {
                registers[at] = 0;
            }
        }
        let mut facts = Facts::new(types, &self.symmetry.identities);
        let hash = match program.symmetries.addresses.get(holder as usize) {
            Some(address) => {
                // Not by its place in the source, so that an edit elsewhere leaves the counts alone.
                let family = self.symmetry.families[holder as usize].into();
                address.indices.iter().fold(mix(0, family), |hash, (ty, cells)| facts.enter(*ty, cells, mix(hash, 1)))
            }
            None => mix(1, holder.into()),
        };
        facts.describe(automaton.state_type, registers, mix(hash, 0));
        for variable in &automaton.variables {
            facts.describe(variable.ty, &registers[variable.register as usize..], mix(hash, variable.register.into()));
        }
        for transition in &automaton.transitions {
            let timers = (0..).zip(&registers[transition.timer as usize..][..transition.delays.len()]);
            for (variant, &timer) in timers.filter(|timer| *timer.1 != 0) {
                let hash = mix(mix(hash, transition.timer.into()), timer as u64);
                facts.under((transition.any, &types.nth(transition.any, variant)), hash, Facts::state);
            }
        }
        if let Situation::Parked(Variant { transition, variant }, _) = situation {
            let any = automaton.transitions[transition as usize].any;
            let sites = &self.symmetry.sites[position];
            let mut hash = places.iter().fold(mix(hash, u64::MAX), |hash, &pc| mix(hash, sites.rank(pc) as u64));
            facts.under((any, &types.nth(any, variant.into())), hash, Facts::state);
            for name in places.iter().flat_map(|&pc| automaton.code.own_names(pc)) {
                hash = mix(hash, 1);
                facts.describe(name.ty, &registers[name.register as usize..], hash);
            }
        }
        facts
    }
}
