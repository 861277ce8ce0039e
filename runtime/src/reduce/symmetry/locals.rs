//! Renames and describes the local states of instances and observers, with nothing remembered.

use super::Symmetry;
use super::facts::{Facts, mix};
use super::renaming::Id;
use crate::bytecode::{CONTROL, ClaimKind, Code, Pc};
use crate::model::{
    DeadVariables, Eraser, LocalId, Machine, Situation, System, Valuation, Variant, call_stack, delayed_variants,
    timer_of,
};

/// An instance, or after them one of the [`Symmetry::observers`].
pub type Holder = u32;

/// A module's or an observer's machine, with what is dead in its states.
struct Runner<'s> {
    machine: Machine<'s>,
    eraser: Option<Eraser>,
}

pub struct Locals<'s> {
    system: &'s System<'s>,
    dead: DeadVariables,
    /// By module, then by observer.
    runners: Vec<Option<Runner<'s>>>,
    /// Those of the local state that was loaded last.
    registers: Vec<i64>,
}

/// Where a body is parked, then the calls that led there.
fn places(code: &Code, situation: Situation, registers: &[i64]) -> Vec<Pc> {
    let Situation::Parked(_, output) = situation else { return Vec::new() };
    call_stack(code, output, registers).collect()
}

impl<'s> Locals<'s> {
    pub fn new(system: &'s System<'s>, dead: &DeadVariables) -> Self {
        Locals { system, dead: dead.clone(), runners: Vec::new(), registers: Vec::new() }
    }

    /// Makes sure that the holder has a runner, and gives its position.
    fn prepare(&mut self, symmetry: &Symmetry, holder: Holder) -> usize {
        let system = self.system;
        let program = system.program;
        self.runners.resize_with(program.modules.len() + symmetry.observers.len(), || None);

        let Some(observer) = (holder as usize).checked_sub(program.instances.len()) else {
            let module = program.instances[holder as usize].module;
            self.runners[module as usize].get_or_insert_with(|| Runner {
                machine: system.erasing_machine(holder, &self.dead),
                eraser: self.dead.eraser(module),
            });
            return module as usize;
        };

        let claim = symmetry.observers[observer];
        let ClaimKind::Observer(automaton) = &program.claims[claim].kind else { unreachable!("it is an observer") };
        let position = program.modules.len() + observer;
        self.runners[position].get_or_insert_with(|| Runner {
            machine: Machine::new(automaton, system.types(), system.locals_of_claim(claim)),
            eraser: None,
        });
        position
    }

    /// Leaves the location in `registers`. Gives the runner's position, and the timers' readings.
    fn load(&mut self, symmetry: &Symmetry, holder: Holder, local: LocalId) -> (usize, Valuation) {
        let position = self.prepare(symmetry, holder);
        let machine = &mut self.runners[position].as_mut().expect("it was prepared").machine;
        let state = machine.load_state(local);
        self.registers.clear();
        self.registers.extend_from_slice(machine.vm.read(0, machine.automaton.code.frame));
        (position, state.valuation)
    }

    pub fn renamed(&mut self, symmetry: &Symmetry, holder: Holder, local: LocalId, images: &[Id]) -> (Holder, LocalId) {
        let program = self.system.program;

        let renaming = symmetry.renaming(program, images);
        let target = if (holder as usize) < program.instances.len() {
            symmetry.instance(program, holder, images)
        } else {
            holder
        };
        let (from, valuation) = self.load(symmetry, holder, local);
        let to = self.prepare(symmetry, target);
        let source = &self.runners[from].as_ref().expect("it was prepared").machine;
        let old = source.automaton;
        let mut situation = source.situation;
        let registers = &self.registers;
        let machine = &mut self.runners[to].as_mut().expect("it was prepared").machine;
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
        let mut renamed_valuation = valuation.clone();
        for (variant, timer) in delayed_variants(old) {
            let any = old.transitions[variant.transition as usize].any;
            let image = Variant { variant: renaming.ordinal(any, variant.variant.into()) as u32, ..variant };
            renamed_valuation.0[timer_of(new, image).expect("counterparts have the same timers")] =
                valuation.reading(timer);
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
        (target, machine.number_state(situation, renamed_valuation))
    }

    pub fn facts<'f>(&mut self, symmetry: &'f Symmetry, holder: Holder, local: LocalId) -> Facts<'f>
    where
        's: 'f,
    {
        let program = self.system.program;
        let types = self.system.types();
        let (position, valuation) = self.load(symmetry, holder, local);
        let Runner { machine, eraser } = self.runners[position].as_mut().expect("it was prepared");
        let automaton = machine.automaton;
        let situation = machine.situation;
        let registers = &mut self.registers;
        let places = places(&automaton.code, situation, registers);
        if let Some(eraser) = eraser {
            // A dead value is cleared to a default, which would look like a fact about the first identity.
            // What is dead shows as what erasing changes.
            let mut probe = vec![i64::MIN; registers.len()];
            let links = places.iter().filter_map(|&pc| automaton.code.link_at(pc)).map(usize::from);
            for at in links.chain([CONTROL]) {
                probe[at] = registers[at];
            }
            let before = probe.clone();
            eraser.erase(automaton, types, situation, &mut probe);
            for at in (0..probe.len()).filter(|&at| probe[at] != before[at]) {
                registers[at] = 0;
            }
        }
        let mut facts = Facts::new(types, &symmetry.identities);
        let hash = match program.symmetries.addresses.get(holder as usize) {
            Some(address) => {
                // Not by its place in the source, so that an edit elsewhere leaves the counts alone.
                let family = symmetry.families[holder as usize].into();
                address.indices.iter().fold(mix(0, family), |hash, (ty, cells)| facts.enter(*ty, cells, mix(hash, 1)))
            }
            None => mix(1, holder.into()),
        };
        facts.describe(automaton.state_type, registers, mix(hash, 0));
        for variable in &automaton.variables {
            facts.describe(variable.ty, &registers[variable.register as usize..], mix(hash, variable.register.into()));
        }
        for (variant, timer) in delayed_variants(automaton) {
            let Some(reading) = valuation.reading(timer) else { continue };
            let transition = &automaton.transitions[variant.transition as usize];
            let hash = mix(mix(hash, transition.timer.into()), reading as u64 + 1);
            facts.under((transition.any, &types.nth(transition.any, variant.variant.into())), hash, Facts::state);
        }
        if let Situation::Parked(Variant { transition, variant }, _) = situation {
            let any = automaton.transitions[transition as usize].any;
            let sites = &symmetry.sites[position];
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
