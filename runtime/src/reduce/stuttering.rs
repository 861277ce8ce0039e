//! Which claims are invariant under stuttering, and so survive the reductions that add or move unseen steps.
//!
//! The partial-order reduction moves unseen steps about. To a claim, such a step is an *inserted* position:
//! no events, and the state of the position before. An event holds at one position only, so a formula
//! without `next` may still notice it.

use crate::bytecode::{
    Atoms, Automaton, ClaimKind, Code, Formula, FormulaId, Instr, Mark, Pc, Program, REGISTERS, TICK_TOPIC, Temporal,
    Trigger,
};
use crate::claims::needs_cycles;
use crate::vm::{StepEvents, Vm};
use fixedbitset::FixedBitSet;

/// What is known of a formula's value at an inserted position. Several things may be known at once, or none.
#[derive(Clone, Copy, PartialEq, Eq)]
struct InsertedValue {
    is_false: bool,
    is_true: bool,
    /// It is the same as at the position before.
    as_before: bool,
    /// It is the same as at the position after.
    as_after: bool,
}

impl InsertedValue {
    const UNKNOWN: Self = InsertedValue { is_false: false, is_true: false, as_before: false, as_after: false };

    fn constant(truth: bool) -> Self {
        InsertedValue { is_false: !truth, is_true: truth, ..Self::UNKNOWN }
    }

    fn negated(self) -> Self {
        InsertedValue { is_false: self.is_true, is_true: self.is_false, ..self }
    }

    fn if_known(self) -> Option<Self> {
        (self != Self::UNKNOWN).then_some(self)
    }
}

/// Whether the claim's verdict stays the same when unseen steps are inserted or moved. `false` is always safe.
pub fn ignores_inserted_steps(program: &Program, kind: &ClaimKind) -> bool {
    // A step that is put off may make a fair transition possible or impossible on the way.
    let mut transitions = program.modules.iter().flat_map(|module| &module.transitions);
    let has_no_fairness = transitions.all(|transition| transition.fairness.is_none());
    match kind {
        ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal => true,
        ClaimKind::Assertion { atoms, everywhere } => {
            !everywhere || inserted_values(program, atoms)[0] != InsertedValue::UNKNOWN
        }
        ClaimKind::Observer(observer) => moves_only_on_events(observer) && (has_no_fairness || !needs_cycles(kind)),
        ClaimKind::Linear(temporal) => {
            has_no_fairness && keeps_its_value(temporal, &inserted_values(program, &temporal.atoms))
        }
        ClaimKind::Branching(temporal) => {
            let sees_events = !temporal.atoms.code.subscriptions.is_empty();
            let has_next = temporal.formulas.iter().any(|formula| matches!(formula, Formula::Next(..)));
            has_no_fairness && !sees_events && !has_next
        }
        ClaimKind::Measure(atoms) => {
            // An inserted position must not start the stopwatch, nor stop one that the position before left running.
            let values = inserted_values(program, atoms);
            let starts = values[0];
            let stops = &values[1..];
            starts.is_false && stops.iter().all(|stop| stop.is_false || stop.as_before)
        }
        // Without events, an inserted position repeats the value of the one before.
        ClaimKind::Extremes(atoms) => !asks_for_events(&atoms.code.instructions),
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
            moves_only_on_events(observer)
                && observer.code.subscriptions.iter().all(|wanted| wanted.topic != TICK_TOPIC)
        }
        ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal => true,
        ClaimKind::Assertion { .. } | ClaimKind::Observer(_) | ClaimKind::Linear(_) => true,
        ClaimKind::Measure(_) | ClaimKind::Extremes(_) => true,
    }
}

/// A transition without `when` that ends the observer would have done so at the position before.
fn moves_only_on_events(observer: &Automaton) -> bool {
    let ends = |state: u32| matches!(observer.states[state as usize].mark, Some(Mark::Error | Mark::Cut));
    let has_event_tests = asks_for_events(&observer.code.instructions);
    let mut spontaneous =
        observer.transitions.iter().filter(|transition| matches!(transition.trigger, Trigger::Spontaneous));
    spontaneous.all(|transition| !has_event_tests && transition.to.is_some_and(ends))
}

fn asks_for_events(instructions: &[Instr]) -> bool {
    instructions.iter().any(|instruction| matches!(instruction, Instr::Happened { .. }))
}

/// A copy of a claim's code that faults wherever it would read a variable of an instance.
fn failing_at_inputs(program: &Program, original: &Code) -> Code {
    let mut inputs = FixedBitSet::with_capacity(REGISTERS + 1);
    for input in &original.inputs {
        let first = input.register as usize;
        inputs.insert_range(first..first + program.types.stride(input.ty));
    }

    let mut code = original.clone();
    // Any message will do, but there must be one.
    code.messages.push(String::new());
    for access in &original.accesses {
        if inputs.contains_any_in_range(access.registers.clone()) {
            code.instructions[access.before as usize] = Instr::Fail { message: 0 };
        }
    }
    code
}

/// By atom. One that gets a value without events and without reading an instance has that value. One that never asks
/// for events is as before.
fn inserted_values(program: &Program, atoms: &Atoms) -> Vec<InsertedValue> {
    let has_events = |from: Pc, to: Pc| asks_for_events(&atoms.code.instructions[from as usize..to as usize]);
    // The routines come first, and each atom's code goes on to the start of the next.
    let mut boundaries: Vec<Pc> = atoms.entries.iter().map(|atom| atom.start).collect();
    boundaries.push(atoms.code.instructions.len() as Pc);
    boundaries.sort_unstable();
    let routines_have_events = has_events(0, boundaries[0]);

    let code = failing_at_inputs(program, &atoms.code);
    let mut vm = Vm::new(&code);
    let mut values = Vec::new();
    for atom in &atoms.entries {
        let end = boundaries[boundaries.partition_point(|&boundary| boundary <= atom.start)];
        let reads_only_state = !routines_have_events && !has_events(atom.start, end);
        let value = match vm.test(&code, &program.types, atom.start, StepEvents::default()) {
            Ok(truth) => InsertedValue::constant(truth),
            Err(_) => InsertedValue::UNKNOWN,
        };
        values.push(InsertedValue { as_before: reads_only_state, ..value });
    }
    values
}

/// Whether an LTL formula has the same value at each original position, whatever is inserted.
fn keeps_its_value(temporal: &Temporal, atoms: &[InsertedValue]) -> bool {
    let mut subformulas = Vec::new();
    for formula in &temporal.formulas {
        let Some(value) = inserted_value(formula, atoms, &subformulas) else { return false };
        subformulas.push(value);
    }
    true
}

/// `None` if an inserted position may change the formula's value at an original one.
fn inserted_value(formula: &Formula, atoms: &[InsertedValue], subformulas: &[InsertedValue]) -> Option<InsertedValue> {
    let of = |id: &FormulaId| subformulas[*id as usize];
    match formula {
        Formula::Atom(atom) => Some(atoms[*atom as usize]),
        Formula::Not(operand) => Some(of(operand).negated()),
        Formula::And(parts) => Some(conjunction(parts.iter().map(of))),
        Formula::Or(parts) => Some(conjunction(parts.iter().map(|part| of(part).negated())).negated()),
        Formula::Next(..) => None,
        Formula::Always(_, operand) => always(of(operand)),
        Formula::Eventually(_, operand) => always(of(operand).negated()).map(InsertedValue::negated),
        Formula::Until(_, meanwhile, goal) => until(of(meanwhile), of(goal)),
        Formula::Within(_, _, goal) => within(of(goal)),
    }
}

fn conjunction(parts: impl Iterator<Item = InsertedValue> + Clone) -> InsertedValue {
    // The parts are evaluated from the left, and one that stands before the false one may meet an error.
    let first_not_true = parts.clone().find(|part| !part.is_true);
    InsertedValue {
        is_false: first_not_true.is_some_and(|part| part.is_false),
        is_true: first_not_true.is_none(),
        as_before: parts.clone().all(|part| part.as_before),
        as_after: parts.clone().all(|part| part.as_after),
    }
}

fn always(operand: InsertedValue) -> Option<InsertedValue> {
    let as_after = operand.is_true || operand.as_after;
    InsertedValue { as_before: operand.as_before, as_after, ..InsertedValue::UNKNOWN }.if_known()
}

fn until(meanwhile: InsertedValue, goal: InsertedValue) -> Option<InsertedValue> {
    // Just before the goal, `meanwhile` cannot borrow its value from there, where it need not hold.
    let is_passed_over = meanwhile.is_true && (goal.is_false || goal.as_after);
    let as_before = meanwhile.as_before && goal.as_before;
    let as_after = (meanwhile.as_after && goal.as_after) || is_passed_over;
    InsertedValue { as_before, as_after, ..InsertedValue::UNKNOWN }.if_known()
}

/// It is never as after: the position after an inserted one may be a tick, and then has one tick less to wait.
fn within(goal: InsertedValue) -> Option<InsertedValue> {
    let keeps_value = goal.is_false || goal.as_before;
    keeps_value.then_some(InsertedValue { as_before: goal.as_before, ..InsertedValue::UNKNOWN })
}
