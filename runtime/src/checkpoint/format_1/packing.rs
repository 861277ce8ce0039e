//! How format 1 packed local states, and the text whose digest it kept to guard that.
//!
//! A parked state holds positions in the code. So it can be read only while the compiler emits the same code for a
//! module that can park, which the digest checks.

use super::instructions::old_spelling;
use crate::bytecode::{
    Automaton, CellRange, ClaimKind, Code, Instr, Outer, Program, Type, TypeId, Types, Unpacker, set_bits,
};
use crate::checkpoint::local_states::LocalCodec;
use crate::checkpoint::{Unreadable, require};
use crate::model::{LocalId, Situation, Valuation, Variant};

/// The control state and the variables, then each timer: 0 while it is stopped, and else its reading plus 1.
fn old_cells(automaton: &Automaton) -> Vec<CellRange> {
    let timers = automaton.timers.iter().map(|delay| CellRange::up_to(delay.ceiling() + 1));
    automaton.cells.iter().copied().chain(timers).collect()
}

/// Format 1 has cells, and not every list of cells is a value.
pub fn is_value(types: &Types, ty: TypeId, cells: &[i64]) -> bool {
    let is_own_part_sound = match &types[ty] {
        Type::Enum(_, constructors) => (0..constructors.len().max(1) as i64).contains(&cells[0]),
        Type::Sequence { capacity, .. } => (0..=*capacity as i64).contains(&cells[0]),
        Type::Set(element) => {
            let first_bit = types.first_set_bit(*element);
            set_bits(&cells[..types.cells(ty)]).all(|bit| (first_bit..first_bit + types.count(*element)).contains(&bit))
        }
        _ => types.bounds(ty).is_none_or(|(low, high)| (low..=high.max(low)).contains(&cells[0])),
    };
    is_own_part_sound
        && types.parts(ty, types.head(ty, cells)).all(|(part, offset)| is_value(types, part, &cells[offset..]))
}

fn take(unpacker: &mut Unpacker, range: CellRange) -> Result<i64, Unreadable> {
    let value = unpacker.take(range);
    require((range.low..=range.high).contains(&value))?;
    Ok(value)
}

fn take_up_to(unpacker: &mut Unpacker, high: usize) -> Result<u32, Unreadable> {
    Ok(take(unpacker, CellRange::up_to(high as i64))? as u32)
}

/// Gives the state a number.
pub fn unpack_local_state(codec: &mut LocalCodec, words: &[u64]) -> Result<LocalId, Unreadable> {
    let automaton = codec.machine.automaton;
    let mut unpacker = Unpacker::new(words);
    let cells =
        old_cells(automaton).into_iter().map(|range| take(&mut unpacker, range)).collect::<Result<Vec<_>, _>>()?;
    let (values, timers) = cells.split_at(automaton.cells.len());
    require(
        automaton
            .variables
            .iter()
            .all(|variable| is_value(codec.types, variable.ty, &values[variable.register as usize..])),
    )?;
    codec.machine.vm.write(0, values);

    let situation = match take_up_to(&mut unpacker, 2)? {
        0 => Situation::Resting,
        1 => unpack_parked_body(codec, &mut unpacker)?,
        _ => Situation::FailedStart,
    };
    codec.number(situation, Valuation(timers.iter().map(|&timer| (timer > 0).then_some(timer - 1)).collect()))
}

/// The transition and its variant; then the output and each call that led there, each with the names in scope.
fn unpack_parked_body(codec: &mut LocalCodec, unpacker: &mut Unpacker) -> Result<Situation, Unreadable> {
    let Automaton { transitions, code, .. } = codec.machine.automaton;
    let most_variants = transitions.iter().map(|transition| transition.variants as usize).max().unwrap_or(0);
    let transition = take_up_to(unpacker, transitions.len())?;
    let variant = take_up_to(unpacker, most_variants)?;

    let mut places = Vec::new();
    loop {
        let place = take_up_to(unpacker, code.instructions.len())?;
        require(codec.sites.all().contains(&place) && !places.contains(&place))?;
        places.push(place);

        for name in code.own_names(place) {
            for (&range, register) in name.cells.iter().zip(name.register as usize..) {
                codec.machine.vm.registers[register] = take(unpacker, range)?;
            }
            require(is_value(codec.types, name.ty, &codec.machine.vm.registers[name.register as usize..]))?;
        }
        if code.link_at(place).is_none() {
            require(codec.has_sound_references(&places))?;
            return codec.park(Variant { transition, variant }, &places);
        }
    }
}

pub fn describe_packing(program: &Program) -> String {
    let mut text = String::from("1\n");
    for module in &program.modules {
        text += &describe_automaton(module);
    }
    for instance in &program.instances {
        text += &format!("instance {} {}\n", instance.name, instance.module);
    }
    for claim in &program.claims {
        text += &format!("claim {} {}\n", claim.name, claim.kind.code().map_or(0, |code| code.notes.len()));
        if let ClaimKind::Observer(observer) = &claim.kind {
            text += &describe_automaton(observer);
        }
    }
    text
}

fn describe_cells(cells: &[CellRange]) -> String {
    cells.iter().map(|cell| format!("{}..{} ", cell.low, cell.high)).collect()
}

fn describe_automaton(automaton: &Automaton) -> String {
    let mut text = describe_cells(&old_cells(automaton));
    for state in &automaton.states {
        text += &format!("state {}\n", state.name);
    }
    for variable in &automaton.variables {
        text += &format!("var {} {}\n", variable.name, variable.register);
    }
    for port in &automaton.ports {
        text += &format!("ip {}\n", port.name);
    }
    for transition in &automaton.transitions {
        let timer = if transition.delays.is_empty() { 0 } else { transition.timer };
        text += &format!("trans {} {} {timer}\n", transition.head, transition.variants);
    }

    if automaton.code.instructions.contains(&Instr::Park) {
        text += &describe_code(&automaton.code);
    }
    text
}

fn describe_code(code: &Code) -> String {
    let link = |outer| match outer {
        Outer::None => "-".to_string(),
        Outer::Name(name) => format!("n{name}"),
        Outer::Caller(register) => format!("c{register}"),
    };

    let mut text = String::new();
    for (&instruction, origin) in code.instructions.iter().zip(&code.origins) {
        text += &format!("{} {}\n", old_spelling(instruction), link(origin.scope));
    }
    for name in &code.names {
        text += &format!("{}{} {} {}\n", describe_cells(&name.cells), name.name, name.register, link(name.outer));
    }
    text
}
