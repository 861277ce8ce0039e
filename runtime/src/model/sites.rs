//! Numbers the places where bodies park by their order in the source.
//!
//! A position in the code would not do: it differs between `P(1)` and `P(2)`, which are compiled apart, and from
//! one release of the compiler to the next.

use crate::bytecode::{Automaton, Code, Instr, LocalName, Pc};
use hashbrown::HashMap;

/// The outputs and calls of a module that can park, in the order of the source.
pub struct Sites {
    all: Vec<Pc>,
    ranks: HashMap<Pc, usize>,
}

impl Sites {
    pub fn of(code: &Code) -> Self {
        // A routine's code stands before its callers'.
        let mut parking = Vec::new();
        let mut all = Vec::new();
        for (pc, instruction) in (0..).zip(&code.instructions) {
            if *instruction == Instr::Park
                || matches!(instruction, Instr::Call { target, .. } if parking.binary_search(target).is_ok())
            {
                parking.push(code.labels[code.labels.partition_point(|label| label.0 <= pc) - 1].0);
                all.push(pc);
            }
        }
        all.sort_by_key(|&pc| code.origins[pc as usize].span);
        Sites { ranks: all.iter().copied().zip(0..).collect(), all }
    }

    pub fn rank(&self, pc: Pc) -> usize {
        self.ranks[&pc]
    }

    /// In the order of their ranks.
    pub fn all(&self) -> &[Pc] {
        &self.all
    }

    /// The site here that stands for one of `other`.
    pub fn twin(&self, other: &Sites, pc: Pc) -> Pc {
        self.all[other.rank(pc)]
    }
}

/// Whether the local states of one module can be written as those of the other.
pub fn correspond((a, of_a): (&Automaton, &Sites), (b, of_b): (&Automaton, &Sites)) -> bool {
    // A `var` parameter holds the number of a register, which must then mean the same in both.
    let has_references = of_a.all.iter().flat_map(|&pc| a.code.own_names(pc)).any(|name| name.is_reference);
    let shape = |name: &LocalName| (name.ty, has_references.then_some(name.register));
    let is_twin = |(&here, &there): (&Pc, &Pc)| {
        a.code.origins[here as usize].span == b.code.origins[there as usize].span
            && a.code.own_names(here).map(shape).eq(b.code.own_names(there).map(shape))
    };
    a.cells == b.cells
        && a.timers.iter().map(|one| one.ceiling()).eq(b.timers.iter().map(|one| one.ceiling()))
        && a.variables.iter().map(|one| one.ty).eq(b.variables.iter().map(|one| one.ty))
        && a.transitions.iter().map(|one| one.any).eq(b.transitions.iter().map(|one| one.any))
        && of_a.all.len() == of_b.all.len()
        && of_a.all.iter().zip(&of_b.all).all(is_twin)
}

/// The output at which a body is parked, then the calls that led there. `registers` hold the calls' positions.
pub fn call_stack<'c>(code: &'c Code, output: Pc, registers: &'c [i64]) -> impl Iterator<Item = Pc> + 'c {
    let caller = |&pc: &Pc| code.link_at(pc).map(|link| registers[link as usize] as Pc);
    std::iter::successors(Some(output), caller)
}
