//! For each instruction, which registers the code from there on reads and which it overwrites.

use crate::bytecode::{Code, Instr, Pc, Use};
use fixedbitset::FixedBitSet;
use std::ops::Range;

/// What the code does from one instruction to the end of its routine or body.
#[derive(Clone, PartialEq)]
pub struct CodeSummary {
    /// The registers that it may read before it writes them.
    pub reads: FixedBitSet,
    /// The registers that it may leave as they are.
    pub keeps: FixedBitSet,
}

impl CodeSummary {
    fn empty(code: &Code) -> Self {
        CodeSummary { reads: FixedBitSet::with_capacity(code.frame), keeps: FixedBitSet::with_capacity(code.frame) }
    }

    /// Turns what is live after the code into what is live before.
    pub fn apply(&self, live: &mut FixedBitSet) {
        live.intersect_with(&self.keeps);
        live.union_with(&self.reads);
    }
}

/// Those of the registers that lie in the code's frame.
pub fn within_frame(registers: &Range<usize>, code: &Code) -> Range<usize> {
    registers.start.min(code.frame)..registers.end.min(code.frame)
}

/// By instruction. A routine's code stands before that of its callers, so its summary is complete when they need it.
pub fn summarise(code: &Code) -> Vec<CodeSummary> {
    let mut summaries = vec![CodeSummary::empty(code); code.instructions.len()];
    let starts = code.labels.iter().map(|&(start, _)| start);
    let ends = starts.clone().skip(1).chain([code.instructions.len() as Pc]);
    for (start, end) in starts.zip(ends) {
        summarise_routine(code, start..end, &mut summaries);
    }
    summaries
}

/// Goes backwards over a routine or a body until nothing changes.
fn summarise_routine(code: &Code, routine: Range<Pc>, summaries: &mut [CodeSummary]) {
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for pc in routine.clone().rev() {
            let summary = summary_at(code, pc, summaries);
            has_changed |= summary != summaries[pc as usize];
            summaries[pc as usize] = summary;
        }
    }
}

/// One instruction's summary, from what is known so far of the others.
fn summary_at(code: &Code, pc: Pc, summaries: &[CodeSummary]) -> CodeSummary {
    let instruction = code.instructions[pc as usize];
    let mut summary = CodeSummary::empty(code);
    for next in successors(instruction, pc).into_iter().flatten() {
        summary.reads.union_with(&summaries[next as usize].reads);
        summary.keeps.union_with(&summaries[next as usize].keeps);
    }

    match instruction {
        Instr::Return { .. } | Instr::Yield { .. } | Instr::End => summary.keeps.insert_range(..),
        Instr::Next { counter, .. } => summary.reads.insert_range(counter as usize..counter as usize + 2),
        Instr::Call { target, .. } => {
            let callee = &summaries[target as usize];
            callee.apply(&mut summary.reads);
            summary.keeps.intersect_with(&callee.keeps);
        }
        _ => {}
    }

    let first = code.accesses.partition_point(|access| access.before < pc);
    let count = code.accesses[first..].partition_point(|access| access.before == pc);
    for access in code.accesses[first..first + count].iter().rev() {
        let registers = within_frame(&access.registers, code);
        if access.kind == Use::Overwritten {
            summary.reads.remove_range(registers.clone());
            summary.keeps.remove_range(registers);
        } else {
            summary.reads.insert_range(registers);
        }
    }
    summary
}

/// The instructions of the same routine that may run next.
fn successors(instruction: Instr, pc: Pc) -> [Option<Pc>; 2] {
    match instruction {
        Instr::Jump { target } | Instr::Repeat { target } => [Some(target), None],
        Instr::JumpIf { target, .. }
        | Instr::JumpUnless { target, .. }
        | Instr::Next { target, .. }
        | Instr::Alternative { target } => [Some(target), Some(pc + 1)],
        Instr::Return { .. } | Instr::Yield { .. } | Instr::End | Instr::Fail { .. } => [None, None],
        _ => [Some(pc + 1), None],
    }
}
