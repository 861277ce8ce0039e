//! Records which way code has gone, for measuring what a test has covered.

use super::Vm;
use crate::bytecode::{Instr, Pc, Reg};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Turn {
    Jump {
        at: Pc,
        is_taken: bool,
    },
    /// It tells a tie from the other ways in which `<` or `<=` can come out.
    Comparison {
        at: Pc,
        ordering: Ordering,
    },

    /// The rest say which turns belong to which move.
    BodyBegins,
    /// A `choose` has set an alternative aside.
    Forks,
    /// The alternative that was set aside last goes on.
    Resumes,
    MoveEnds,
    BodyEnds,
}

impl Vm {
    #[inline]
    pub fn record(&mut self, turn: Turn) {
        if let Some(trail) = &mut self.trail {
            trail.push(turn);
        }
    }

    /// Adds what an instruction is about to do.
    pub(super) fn extend_trail(&mut self, instruction: Instr, at: Pc) {
        let value = |register: Reg| self.registers[register as usize];
        let turn = match instruction {
            Instr::JumpIf { condition, .. } => Turn::Jump { at, is_taken: value(condition) != 0 },
            Instr::JumpUnless { condition, .. } => Turn::Jump { at, is_taken: value(condition) == 0 },
            Instr::Less { a, b, .. }
            | Instr::AtMost { a, b, .. }
            | Instr::Min { a, b, .. }
            | Instr::Max { a, b, .. } => Turn::Comparison { at, ordering: value(a).cmp(&value(b)) },
            Instr::Alternative { .. } => Turn::Forks,
            _ => return,
        };
        self.record(turn);
    }
}
