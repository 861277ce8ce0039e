//! Run-time errors: what went wrong, where, and the local names at that point.

use crate::bytecode::{Code, Misfit, Pc, Slot, Span, TypeId, Types};

/// Cheap to make; [`Fault`] is made from it once, when it is met.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Overflow,
    DivisionByZero,
    Misfit(Misfit),
    Index { index: i64, ty: TypeId },
    Element { index: i64, length: i64 },
    Full { capacity: i64 },
    EmptySet,
    Endless,
    TooLong,
    TooManyChoices,
    Message(Slot),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    pub message: String,
    pub span: Span,
    /// The local names in scope, outermost first, with their values.
    pub locals: Vec<(String, String)>,
}

impl Fault {
    pub fn new(message: impl Into<String>, span: Span) -> Self {
        Fault { message: message.into(), span, locals: Vec::new() }
    }

    pub fn explain(cause: Cause, code: &Code, types: &Types, pc: Pc) -> Self {
        let message = match cause {
            Cause::Overflow => "the result does not fit in 64 bits".into(),
            Cause::DivisionByZero => "division by zero".into(),
            Cause::Misfit(Misfit::Number { value, range }) => {
                format!("{value} is out of the range {}", types.name(range))
            }
            Cause::Misfit(Misfit::Length { length, capacity }) => {
                format!("a sequence of {length} elements does not fit in one of at most {capacity}")
            }
            Cause::Index { index, ty } => format!("the index {index} is outside {}", types.name(ty)),
            Cause::Element { length: 0, .. } => "the sequence is empty".into(),
            Cause::Element { index, length } => format!("the index {index} is outside a sequence of length {length}"),
            Cause::Full { capacity } => format!("the sequence is full: it holds at most {capacity}"),
            Cause::EmptySet => "an empty set has no least or greatest member".into(),
            Cause::Endless => "this loop does not end".into(),
            Cause::TooLong => format!("this does not end within the limit of {} rounds and calls", super::FUEL),
            Cause::TooManyChoices => "this `choose` does not end, or has more alternatives than the limit".into(),
            Cause::Message(slot) => code.messages[slot as usize].clone(),
        };
        Fault::new(message, code.origins[pc as usize].span)
    }
}
