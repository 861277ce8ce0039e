//! Finds the few transitions of a large automaton that are worth trying at a location, without a look at the others.
//!
//! A transition is filed under its `from` states, or under the test `variable = constant` with which its guard begins.
//! Of one with `any x: T do provided x in S`, only the variants for the members of `S` are worth trying.

use crate::bytecode::{Automaton, CONTROL, Code, Instr, Pc, Reg, Transition, Trigger, Type, Types};
use hashbrown::HashMap;

/// Trying so many is as quick as looking them up.
const FEW_TRANSITIONS: usize = 64;

/// A cell of the location, and a value that it may have.
type Condition = (usize, i64);

/// A variable that has a bit for each variant of a transition. The guard is false where that is clear.
#[derive(Clone, Copy)]
pub struct RequiredSet {
    pub register: Reg,
    pub cells: usize,
}

#[derive(Default)]
pub struct Dispatch {
    /// By transition.
    required_sets: Vec<Option<RequiredSet>>,
    /// The number of transitions if they are few, and so not filed; else 0.
    few: u32,
    /// Those that are worth trying anywhere.
    unconditional: Vec<u32>,
    filed: HashMap<Condition, Vec<u32>>,
    /// The cells that `filed` speaks of.
    tested_cells: Vec<usize>,
}

impl Dispatch {
    pub fn new(automaton: &Automaton, types: &Types) -> Self {
        let transitions = &automaton.transitions;
        let required_sets = transitions.iter().map(|one| required_set(automaton, types, one)).collect();
        if transitions.len() <= FEW_TRANSITIONS {
            return Dispatch { few: transitions.len() as u32, required_sets, ..Dispatch::default() };
        }

        let constants: HashMap<Reg, i64> = automaton
            .code
            .constants
            .iter()
            .filter_map(|(register, cells)| Some((*register, *cells.first()?)))
            .collect();
        let tests: Vec<_> = transitions.iter().map(|one| leading_test(automaton, &constants, one)).collect();
        let mut sharers = HashMap::<Condition, usize>::new();
        for condition in transitions.iter().flat_map(source_states).chain(tests.iter().flatten().copied()) {
            *sharers.entry(condition).or_default() += 1;
        }

        let mut dispatch = Dispatch { required_sets, ..Dispatch::default() };
        for ((number, transition), test) in (0..).zip(transitions).zip(tests) {
            // Of the two ways to file it, that which fewer others share tells more.
            let ways = [source_states(transition).collect(), Vec::from_iter(test)];
            let crowd = |way: &Vec<Condition>| way.iter().map(|condition| sharers[condition]).sum::<usize>();
            match ways.into_iter().filter(|way| !way.is_empty()).min_by_key(crowd) {
                Some(way) => dispatch.file(number, way),
                None => dispatch.unconditional.push(number),
            }
        }
        dispatch.tested_cells.sort_unstable();
        dispatch.tested_cells.dedup();
        dispatch
    }

    fn file(&mut self, transition: u32, conditions: Vec<Condition>) {
        for (cell, value) in conditions {
            self.filed.entry((cell, value)).or_default().push(transition);
            self.tested_cells.push(cell);
        }
    }

    /// In ascending order. Each other transition starts from another state, or has a guard that is false without a fault.
    #[inline]
    pub fn transitions_at(&self, cells: &[i64]) -> impl Iterator<Item = u32> + Clone + use<> {
        let looked_up = if self.few > 0 { Vec::new() } else { self.look_up(cells) };
        (0..self.few).chain(looked_up)
    }

    #[inline]
    pub fn required_set(&self, transition: u32) -> Option<RequiredSet> {
        self.required_sets[transition as usize]
    }

    fn look_up(&self, cells: &[i64]) -> Vec<u32> {
        let mut found = self.unconditional.clone();
        for &cell in &self.tested_cells {
            found.extend(self.filed.get(&(cell, cells[cell])).into_iter().flatten());
        }
        found.sort_unstable();
        // A `from` may name a state twice.
        found.dedup();
        found
    }
}

fn source_states(transition: &Transition) -> impl Iterator<Item = Condition> {
    transition.from.iter().map(|&state| (CONTROL, state.into()))
}

/// What a guard tests first, if it is false at once where that is.
fn leading_test(automaton: &Automaton, constants: &HashMap<Reg, i64>, transition: &Transition) -> Option<Condition> {
    // The partial-order reduction asks who listens in a control state, whatever the guards say.
    if matches!(transition.trigger, Trigger::Message { .. }) {
        return None;
    }
    // A listing comes before the guard, and may fault.
    let guard = transition.guard.filter(|_| transition.listing.is_none())?;
    let Instr::Equal { to, a, b } = automaton.code.instructions[guard as usize] else { return None };

    // Variables have the lowest registers, and constants the highest.
    let cell = usize::from(a.min(b));
    let value = *constants.get(&a.max(b))?;
    (cell < automaton.cells.len() && yields_if_false(&automaton.code, guard + 1, to)).then_some((cell, value))
}

fn required_set(automaton: &Automaton, types: &Types, transition: &Transition) -> Option<RequiredSet> {
    let code = &automaton.code;
    let guard = transition.guard.filter(|_| transition.listing.is_none())?;
    let [
        Instr::Ordinal { to: ordinal, from: name, shape: of_name },
        Instr::Move { to, from },
        Instr::Contains { member, set, shape },
        ..,
    ] = code.instructions[guard as usize..]
    else {
        return None;
    };
    let shape = code.shapes[shape as usize];

    // The ordinal of the only `any` name is the number of the variant.
    let Type::Record(_, names) = &types[transition.any] else { return None };
    let is_only_name = matches!(&names[..], [only] if only.ty == code.shapes[of_name as usize].ty);
    let tests_the_variant = is_only_name && name == transition.any_register && from == ordinal && member == to;
    let has_a_bit_for_each = shape.low == 0 && shape.high + 1 == i64::from(transition.variants);
    let is_variable = usize::from(set) < automaton.cells.len();
    let is_required =
        tests_the_variant && has_a_bit_for_each && is_variable && yields_if_false(code, guard + 3, member);
    is_required.then_some(RequiredSet { register: set, cells: shape.stride })
}

/// Whether the code from `pc` on does nothing but yield the register, if that is false.
fn yields_if_false(code: &Code, mut pc: Pc, register: Reg) -> bool {
    loop {
        match code.instructions[pc as usize] {
            Instr::JumpUnless { condition, target } if condition == register && target > pc => pc = target,
            Instr::Yield { value } => return value == register,
            _ => return false,
        }
    }
}
