//! What gives the words and numbers in a checkpoint their meaning, given the same sources.

use crate::bytecode::{Automaton, CellRange, ClaimKind, Instr, Outer, Program};
use std::fmt::{Result, Write};

/// To be raised by a release that changes what some model means, mends a wrong verdict, or packs the same
/// cells in another way, so that older checkpoints are not misread. That release must bring their migration.
const REVISION: u32 = 1;

/// A text that is the same on every machine, and in every release that can use the same snapshots. It leaves
/// out positions in the sources, and the code of a module whose states do not point into it.
pub fn describe_packing(program: &Program) -> String {
    let mut text = format!("{REVISION}\n");
    write_program(&mut text, program).expect("a string takes any text");
    text
}

fn write_program(out: &mut String, program: &Program) -> Result {
    for module in &program.modules {
        write_automaton(out, module)?;
    }
    for instance in &program.instances {
        writeln!(out, "instance {} {}", instance.name, instance.module)?;
    }
    for claim in &program.claims {
        writeln!(out, "claim {} {}", claim.name, claim.kind.code().map_or(0, |code| code.notes.len()))?;
        if let ClaimKind::Observer(observer) = &claim.kind {
            write_automaton(out, observer)?;
        }
    }
    Ok(())
}

fn write_cells(out: &mut String, cells: &[CellRange]) -> Result {
    cells.iter().try_for_each(|cell| write!(out, "{}..{} ", cell.low, cell.high))
}

fn write_automaton(out: &mut String, automaton: &Automaton) -> Result {
    write_cells(out, &automaton.cells)?;
    for state in &automaton.states {
        writeln!(out, "state {}", state.name)?;
    }
    for variable in &automaton.variables {
        writeln!(out, "var {} {}", variable.name, variable.register)?;
    }
    for port in &automaton.ports {
        writeln!(out, "ip {}", port.name)?;
    }
    for transition in &automaton.transitions {
        let timer = if transition.delays.is_empty() { 0 } else { transition.timer };
        writeln!(out, "trans {} {} {timer}", transition.head, transition.variants)?;
    }
    // A parked state holds its place in the code, and the local names there.
    let code = &automaton.code;
    if code.instructions.contains(&Instr::Park) {
        let link = |outer| match outer {
            Outer::None => "-".to_string(),
            Outer::Name(name) => format!("n{name}"),
            Outer::Caller(register) => format!("c{register}"),
        };
        for (instruction, origin) in code.instructions.iter().zip(&code.origins) {
            writeln!(out, "{instruction:?} {}", link(origin.scope))?;
        }
        for name in &code.names {
            write_cells(out, &name.cells)?;
            writeln!(out, "{} {} {}", name.name, name.register, link(name.outer))?;
        }
    }
    Ok(())
}
