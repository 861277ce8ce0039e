//! What a claim cannot see.
//!
//! The partial-order reduction moves unseen steps about. To a claim, such a step is an *inserted* position:
//! no events, and the state of the position before. An event holds at one position only, so a formula
//! without `next` may still notice it.

use crate::bytecode::{
    Atom, Atoms, Automaton, ClaimKind, Formula, Instr, Mark, Program, REGISTERS, TICK, Temporal, Trigger,
};
use crate::claims::needs_cycles;
use crate::vm::{StepEvents, Vm};

/// What is known of a formula's value at an inserted position; several facts may hold at once.
type Facts = u8;
const FALSE: Facts = 1;
const TRUE: Facts = 2;
const AS_BEFORE: Facts = 4;
const AS_AFTER: Facts = 8;

pub fn ignores_inserted_steps(program: &Program, kind: &ClaimKind) -> bool {
    // A step that is put off may make a fair transition possible or impossible on the way.
    let mut transitions = program.modules.iter().flat_map(|module| &module.transitions);
    let is_unconstrained = transitions.all(|transition| transition.fairness.is_none());
    match kind {
        ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal => true,
        ClaimKind::Assertion { atoms, everywhere } => !everywhere || facts_of(program, atoms)[0] != 0,
        ClaimKind::Observer(observer) => moves_only_on_events(observer) && (is_unconstrained || !needs_cycles(kind)),
        ClaimKind::Linear(temporal) => {
            is_unconstrained && keeps_its_value(temporal, &facts_of(program, &temporal.atoms))
        }
        ClaimKind::Branching(temporal) => {
            let is_next = |formula: &Formula| matches!(formula, Formula::Next(..));
            is_unconstrained && temporal.atoms.code.subscriptions.is_empty() && !temporal.formulas.iter().any(is_next)
        }
        ClaimKind::Measure(atoms) => {
            let facts = facts_of(program, atoms);
            facts[0] & FALSE != 0 && facts[1..].iter().all(|facts| facts & (FALSE | AS_BEFORE) != 0)
        }
    }
}

/// Whether the claim's search can take several ticks as one step.
pub fn can_follow_leaps(kind: &ClaimKind) -> bool {
    match kind {
        ClaimKind::Branching(temporal) => {
            !temporal.formulas.iter().any(|formula| matches!(formula, Formula::Next(..) | Formula::Within(..)))
        }
        // Its marks are read after a step, so it must stand still during a leap.
        ClaimKind::Observer(observer) if needs_cycles(kind) => {
            moves_only_on_events(observer) && observer.code.subscriptions.iter().all(|wanted| wanted.topic != TICK)
        }
        _ => true,
    }
}

/// A transition without `when` that ends the observer would have done so at the position before.
fn moves_only_on_events(observer: &Automaton) -> bool {
    let mut unprompted = observer.transitions.iter().filter(|one| matches!(one.trigger, Trigger::Spontaneous));
    let ends = |state: u32| matches!(observer.states[state as usize].mark, Some(Mark::Error | Mark::Cut));
    let asks_for_events = observer.code.instructions.iter().any(|one| matches!(one, Instr::Happened { .. }));
    unprompted.all(|transition| !asks_for_events && transition.to.is_some_and(ends))
}

/// Runs each atom without events, and stops it where it would read an instance.
fn facts_of(program: &Program, atoms: &Atoms) -> Vec<Facts> {
    let mut code = atoms.code.clone();
    code.messages.push(String::new());
    let mut inputs = fixedbitset::FixedBitSet::with_capacity(REGISTERS + 1);
    for input in &code.inputs {
        inputs.insert_range(input.register as usize..input.register as usize + program.types.stride(input.ty));
    }
    for access in atoms.code.accesses.iter().filter(|access| inputs.contains_any_in_range(access.registers.clone())) {
        code.instructions[access.before as usize] = Instr::Fail { message: 0 };
    }
    let has_events = |from: u32, to: u32| {
        atoms.code.instructions[from as usize..to as usize].iter().any(|one| matches!(one, Instr::Happened { .. }))
    };
    let mut starts: Vec<u32> = atoms.entries.iter().map(|atom| atom.start).collect();
    starts.push(code.instructions.len() as u32);
    starts.sort_unstable();
    let routines_have_events = has_events(0, starts[0]);
    let mut vm = Vm::new(&code);
    let of_atom = |atom: &Atom| {
        let end = starts[starts.partition_point(|&start| start <= atom.start)];
        let reads_only_state = !routines_have_events && !has_events(atom.start, end);
        let value = vm.test(&code, &program.types, atom.start, StepEvents::default());
        value.map_or(0, |value| if value { TRUE } else { FALSE }) | if reads_only_state { AS_BEFORE } else { 0 }
    };
    atoms.entries.iter().map(of_atom).collect()
}

/// Whether an LTL formula has the same value at each original position, whatever is inserted.
fn keeps_its_value(temporal: &Temporal, atoms: &[Facts]) -> bool {
    let mut known: Vec<Facts> = Vec::new();
    for formula in &temporal.formulas {
        let of = |id: &u32| known[*id as usize];
        // The parts are evaluated from the left, and one that stands before the decisive one may meet an error.
        let junction = |parts: &[u32], decisive: Facts| {
            let neutral = (FALSE | TRUE) & !decisive;
            let all = parts.iter().fold(neutral | AS_BEFORE | AS_AFTER, |all, part| all & of(part));
            all | parts.iter().map(of).find(|facts| facts & neutral == 0).unwrap_or(0) & decisive
        };
        // `skipped` is the value with which an inserted position neither meets nor breaks the operator.
        let along = |operand: Facts, skipped: Facts| {
            let facts = operand & AS_BEFORE | if operand & (skipped | AS_AFTER) != 0 { AS_AFTER } else { 0 };
            (facts != 0).then_some(facts)
        };
        let facts = match formula {
            Formula::Atom(atom) => Some(atoms[*atom as usize]),
            Formula::Not(operand) => {
                Some(of(operand) & !(FALSE | TRUE) | (of(operand) & FALSE) << 1 | (of(operand) & TRUE) >> 1)
            }
            Formula::And(parts) => Some(junction(parts, FALSE)),
            Formula::Or(parts) => Some(junction(parts, TRUE)),
            Formula::Next(..) => None,
            Formula::Always(_, operand) => along(of(operand), TRUE),
            Formula::Eventually(_, operand) => along(of(operand), FALSE),
            // Just before the goal, `meanwhile` cannot borrow its value from there, where it need not hold.
            Formula::Until(_, meanwhile, goal) => {
                let is_passed_over = of(meanwhile) & TRUE != 0 && of(goal) & (FALSE | AS_AFTER) != 0;
                let facts = of(meanwhile) & of(goal) & (AS_BEFORE | AS_AFTER);
                Some(facts | if is_passed_over { AS_AFTER } else { 0 }).filter(|&facts| facts != 0)
            }
            // The position after an inserted one may be a tick, and then has one tick less to wait.
            Formula::Within(_, _, goal) => (of(goal) & (FALSE | AS_BEFORE) != 0).then(|| of(goal) & AS_BEFORE),
        };
        let Some(facts) = facts else { return false };
        known.push(facts);
    }
    true
}
