//! Claims as the searches need them: code for what is true at one position, formulas for the rest.

use super::{Automaton, Code, Pc, Span};

#[derive(Debug)]
pub struct Claim {
    pub name: String,
    pub span: Span,
    pub kind: ClaimKind,
    pub expected: Expected,
    /// Whether it is a built-in claim that is checked although nobody has named it.
    pub is_implicit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Holds,
    Fails,
    /// A measure that the scenario neither pins nor bounds.
    Anything,
    /// The least and the greatest reading of a measure. `None` is written `*`: there is no bound.
    Readings(i64, Option<i64>),
    /// Bounds on every reading of a measure. One of them at least is given.
    Bounded {
        at_least: Option<i64>,
        at_most: Option<i64>,
    },
}

impl Expected {
    /// Whether a measure with this least and greatest reading is as expected. `None` is a measure without a reading.
    pub fn is_met_by(self, range: Option<(i64, Option<i64>)>) -> bool {
        match (self, range) {
            (Expected::Anything, _) => true,
            (Expected::Readings(least, most), _) => range == Some((least, most)),
            (Expected::Bounded { .. }, Some((least, most))) => !self.excludes(Some(least)) && !self.excludes(most),
            (Expected::Bounded { .. }, None) | (Expected::Holds | Expected::Fails, _) => false,
        }
    }

    /// Whether this one reading of a measure is enough to break the expectation. `None` is a reading without bound.
    pub fn excludes(self, reading: Option<i64>) -> bool {
        let (at_least, at_most) = match self {
            Expected::Readings(least, most) => (Some(least), most),
            Expected::Bounded { at_least, at_most } => (at_least, at_most),
            Expected::Holds | Expected::Fails | Expected::Anything => return false,
        };
        let Some(reading) = reading else { return at_most.is_some() };
        at_least.is_some_and(|bound| reading < bound) || at_most.is_some_and(|bound| reading > bound)
    }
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
    /// The least and the greatest value of a number, which is the one atom, over all positions of all runs.
    Extremes(Atoms),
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

/// An LTL or CTL formula, as a list of its subformulas.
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

impl Paths {
    /// Whether a single run can show that a CTL operator has the value `truth`: a witness shows that an existential
    /// one holds, and a counterexample that a universal one does not.
    pub fn one_run_shows(self, truth: bool) -> bool {
        (self == Paths::Some) == truth
    }
}

impl Formula {
    /// The path quantifier of a temporal operator; `None` for an atom or a Boolean connective.
    pub fn paths(&self) -> Option<Paths> {
        match *self {
            Formula::Atom(_) | Formula::Not(_) | Formula::And(_) | Formula::Or(_) => None,
            Formula::Next(paths, _)
            | Formula::Always(paths, _)
            | Formula::Eventually(paths, _)
            | Formula::Until(paths, ..)
            | Formula::Within(paths, ..) => Some(paths),
        }
    }
}

impl Temporal {
    pub fn root(&self) -> FormulaId {
        self.formulas.len() as FormulaId - 1
    }

    /// Whether a subformula has a temporal operator anywhere in it.
    pub fn is_temporal(&self, id: FormulaId) -> bool {
        match &self.formulas[id as usize] {
            Formula::Atom(_) => false,
            Formula::Not(operand) => self.is_temporal(*operand),
            Formula::And(parts) | Formula::Or(parts) => parts.iter().any(|&part| self.is_temporal(part)),
            _ => true,
        }
    }
}

impl ClaimKind {
    /// Whether its result is a least and a greatest reading, of a stopwatch or of a number.
    pub fn is_measure(&self) -> bool {
        matches!(self, ClaimKind::Measure(_) | ClaimKind::Extremes(_))
    }

    pub fn code(&self) -> Option<&Code> {
        match self {
            ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal => None,
            ClaimKind::Assertion { atoms, .. } => Some(&atoms.code),
            ClaimKind::Measure(atoms) | ClaimKind::Extremes(atoms) => Some(&atoms.code),
            ClaimKind::Linear(temporal) | ClaimKind::Branching(temporal) => Some(&temporal.atoms.code),
            ClaimKind::Observer(observer) => Some(&observer.code),
        }
    }
}
