//! Claims as the searches need them: code for what is true at one position, formulas for the rest.

use super::{Automaton, Code, Pc, Span};

#[derive(Debug)]
pub struct Claim {
    pub name: String,
    pub span: Span,
    pub kind: ClaimKind,
    pub expected: Expected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Holds,
    Fails,
    /// A measure that the scenario does not pin.
    Anything,
    /// No greatest reading is `*`.
    Readings(u64, Option<u64>),
}

#[derive(Debug)]
pub enum ClaimKind {
    NoError,
    NoDeadlock,
    /// No delayed output is due but refused while time passes.
    NoRefusal,
    /// One piece of code that faults where the claim is broken, in the first states or in all.
    Assertion {
        atoms: Atoms,
        everywhere: bool,
    },
    Observer(Automaton),
    Linear(Temporal),
    Branching(Temporal),
    /// The atoms are `from`, `to` and `unless`.
    Measure(Atoms),
}

/// Expressions that are evaluated at one position of a run.
#[derive(Debug, Default)]
pub struct Atoms {
    pub code: Code,
    pub entries: Vec<Atom>,
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub start: Pc,
    pub span: Span,
    /// The values of the quantifiers around it, as in `i = 2`.
    pub context: String,
}

#[derive(Debug)]
pub struct Temporal {
    pub atoms: Atoms,
    /// A formula's operands stand before it; the last one is the claim.
    pub formulas: Vec<Formula>,
}

pub type FormulaId = u32;

/// Which runs a CTL operator speaks of. In LTL it is always `All`, and means the run at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Paths {
    All,
    Some,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Atom(u32),
    Not(FormulaId),
    And(Vec<FormulaId>),
    Or(Vec<FormulaId>),
    Next(Paths, FormulaId),
    Always(Paths, FormulaId),
    Eventually(Paths, FormulaId),
    Until(Paths, FormulaId, FormulaId),
    Within(Paths, u32, FormulaId),
}

impl Temporal {
    pub fn root(&self) -> FormulaId {
        self.formulas.len() as FormulaId - 1
    }
}

impl ClaimKind {
    pub fn code(&self) -> Option<&Code> {
        match self {
            ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal => None,
            ClaimKind::Assertion { atoms, .. } | ClaimKind::Measure(atoms) => Some(&atoms.code),
            ClaimKind::Linear(temporal) | ClaimKind::Branching(temporal) => Some(&temporal.atoms.code),
            ClaimKind::Observer(observer) => Some(&observer.code),
        }
    }
}
