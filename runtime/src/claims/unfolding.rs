//! What a set of LTL obligations leaves for the next position, given the letter at this one.
//!
//! These are the expansion laws of a tableau, such as `a U b = b or (a and next(a U b))`. The atoms are known, so
//! the result is a disjunction of terms that speak of the next position alone.

use super::letters::Truth;
use super::negation::{Nnf, NnfId};
use crate::budget::Budget;
use crate::model::FaultId;
use hashbrown::HashMap;
use indexmap::IndexSet;

/// In place of a number of ticks: the formula has no bound, or its bound has not started to run.
const FRESH: u32 = u32::MAX;

/// A formula that must hold at a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Obligation {
    pub formula: NnfId,
    /// What is left of the bound of a `Within` or a `Throughout`, or [`FRESH`].
    ticks_left: u32,
}

impl Obligation {
    /// The formula as it stands, with all of its bound if it has one.
    pub fn fresh(formula: NnfId) -> Self {
        Obligation { formula, ticks_left: FRESH }
    }

    pub fn is_fresh(self) -> bool {
        self.ticks_left == FRESH
    }

    /// What is left of its bound, if that has started to run.
    pub fn running_bound(&mut self) -> Option<&mut u32> {
        (!self.is_fresh()).then_some(&mut self.ticks_left)
    }
}

/// Adds the acceptance marks that a state demands, besides those that all do, to a bit set.
pub fn demand(state: &[Obligation], subformulas: &IndexSet<Nnf>, eventualities: &IndexSet<NnfId>, into: &mut [u64]) {
    for obligation in state {
        if let Nnf::Request(fair) = subformulas[obligation.formula as usize] {
            let mark = eventualities.get_index_of(&fair).expect("an assumption of fairness has a mark");
            into[mark / 64] |= 1 << (mark % 64);
        }
    }
}

/// One way to satisfy a formula. The default asks for nothing, and so is `true`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Term {
    /// What is left for the next position: sorted, and at most one for each formula.
    pub obligations: Vec<Obligation>,
    /// The eventualities that are put off, sorted.
    pub postponed: Vec<NnfId>,
}

impl Term {
    /// A bit for each of the eventualities that it does not put off.
    pub fn marks(&self, eventualities: &IndexSet<NnfId>) -> Vec<u64> {
        let mut marks = vec![0; eventualities.len().div_ceil(64)];
        for (mark, eventuality) in eventualities.iter().enumerate() {
            let is_postponed = self.postponed.binary_search(eventuality).is_ok();
            if !is_postponed {
                marks[mark / 64] |= 1 << (mark % 64);
            }
        }
        marks
    }

    /// Its obligations, as a state of an automaton.
    pub fn into_state(mut self, subformulas: &IndexSet<Nnf>) -> Vec<Obligation> {
        // `always(f)` brings `f` back by itself; leaving it out keeps states from multiplying.
        let mut recurring = Vec::new();
        for obligation in &self.obligations {
            if let Nnf::Always(operand) = subformulas[obligation.formula as usize] {
                recurring.push(operand);
            }
        }
        self.obligations.retain(|obligation| !(obligation.is_fresh() && recurring.contains(&obligation.formula)));
        self.obligations
    }
}

/// Terms of which none subsumes another. Without any, it is `false`.
type Disjunction = Vec<Term>;

/// Whether one of the terms leaves nothing to do. Such a term subsumes all others, so it is the first.
pub fn is_satisfied(terms: &[Term]) -> bool {
    terms.first().is_some_and(|term| term.obligations.is_empty())
}

/// Leaves an obligation for the next position.
fn at_next(obligation: Obligation) -> Disjunction {
    vec![Term { obligations: vec![obligation], postponed: Vec::new() }]
}

/// Leaves an eventuality for the next position, which costs this step its acceptance mark.
fn postpone(eventuality: Obligation) -> Disjunction {
    vec![Term { obligations: vec![eventuality], postponed: vec![eventuality.formula] }]
}

/// Unfolds formulas at one position. It evaluates from the left and only what it needs, since an atom may fault.
pub struct Unfolding<'u> {
    subformulas: &'u IndexSet<Nnf>,
    /// By atom.
    truths: &'u [Truth],
    is_tick: bool,
    budget: &'u Budget,
    /// The results for fresh obligations.
    unfolded: HashMap<NnfId, Disjunction>,
}

impl<'u> Unfolding<'u> {
    pub fn new(subformulas: &'u IndexSet<Nnf>, truths: &'u [Truth], is_tick: bool, budget: &'u Budget) -> Self {
        Unfolding { subformulas, truths, is_tick, budget, unfolded: HashMap::new() }
    }

    /// The ways to meet all of the obligations.
    pub fn all(&mut self, obligations: impl IntoIterator<Item = Obligation>) -> Result<Disjunction, FaultId> {
        let mut terms = vec![Term::default()];
        for obligation in obligations {
            let unfolded = self.unfold(obligation)?;
            terms = self.and(&terms, &unfolded);
            if terms.is_empty() {
                break;
            }
        }
        Ok(terms)
    }

    /// The ways to satisfy one of the formulas.
    fn any(&mut self, formulas: &[NnfId]) -> Result<Disjunction, FaultId> {
        let mut terms = Vec::new();
        for &formula in formulas {
            terms = self.or_else(terms, |this| this.unfold_fresh(formula))?;
        }
        Ok(terms)
    }

    fn unfold(&mut self, obligation: Obligation) -> Result<Disjunction, FaultId> {
        if obligation.is_fresh() { self.unfold_fresh(obligation.formula) } else { self.expand(obligation) }
    }

    fn unfold_fresh(&mut self, formula: NnfId) -> Result<Disjunction, FaultId> {
        if let Some(known) = self.unfolded.get(&formula) {
            return Ok(known.clone());
        }
        let terms = self.expand(Obligation::fresh(formula))?;
        self.unfolded.insert(formula, terms.clone());
        Ok(terms)
    }

    /// Applies the expansion law of the obligation's outermost operator.
    fn expand(&mut self, obligation: Obligation) -> Result<Disjunction, FaultId> {
        let again = Obligation::fresh(obligation.formula);
        match self.subformulas[obligation.formula as usize] {
            Nnf::Literal { atom, truth } => {
                let holds = self.truths[atom as usize]? == truth;
                Ok(if holds { vec![Term::default()] } else { Vec::new() })
            }
            Nnf::And(ref parts) => self.all(parts.iter().copied().map(Obligation::fresh)),
            Nnf::Or(ref parts) => self.any(parts),
            Nnf::Next(operand) => Ok(at_next(Obligation::fresh(operand))),
            Nnf::Always(kept) => {
                let kept_now = self.unfold_fresh(kept)?;
                Ok(self.and(&kept_now, &at_next(again)))
            }
            Nnf::Eventually(goal) => {
                let goal_now = self.unfold_fresh(goal)?;
                self.or_else(goal_now, |_| Ok(postpone(again)))
            }
            Nnf::Until(meanwhile, goal) => {
                let goal_now = self.unfold_fresh(goal)?;
                self.or_else(goal_now, |this| {
                    let meanwhile_now = this.unfold_fresh(meanwhile)?;
                    Ok(this.and(&meanwhile_now, &postpone(again)))
                })
            }
            Nnf::Release(releaser, kept) => {
                let kept_now = self.unfold_fresh(kept)?;
                if kept_now.is_empty() {
                    return Ok(kept_now);
                }
                let released_now = self.unfold_fresh(releaser)?;
                let released_or_again = self.or_else(released_now, |_| Ok(at_next(again)))?;
                Ok(self.and(&kept_now, &released_or_again))
            }
            Nnf::Within(bound, goal) => {
                let Some(remaining) = self.count_down(obligation, bound) else { return Ok(Vec::new()) };
                let goal_now = self.unfold_fresh(goal)?;
                self.or_else(goal_now, |_| Ok(postpone(remaining)))
            }
            Nnf::Throughout(bound, kept) => {
                let Some(remaining) = self.count_down(obligation, bound) else { return Ok(vec![Term::default()]) };
                let kept_now = self.unfold_fresh(kept)?;
                Ok(self.and(&kept_now, &at_next(remaining)))
            }
            Nnf::Fair { quiet, ref responses } => self.expand_fairness(obligation.formula, quiet, responses),
            Nnf::Request(_) => Ok(vec![Term::default()]),
        }
    }

    /// There is always one term. All operands are evaluated, as they would be in a plain disjunction.
    fn expand_fairness(
        &mut self,
        fair: NnfId,
        quiet: Option<NnfId>,
        responses: &[NnfId],
    ) -> Result<Disjunction, FaultId> {
        let is_quiet = match quiet {
            Some(quiet) => is_satisfied(&self.unfold_fresh(quiet)?),
            None => false,
        };
        let mut has_response = false;
        for &response in responses {
            has_response |= is_satisfied(&self.unfold_fresh(response)?);
        }

        let again = Obligation::fresh(fair);
        let terms = if has_response { at_next(again) } else { postpone(again) };
        if is_quiet {
            return Ok(terms);
        }
        let request = self.subformulas.get_index_of(&Nnf::Request(fair)).expect("each assumption has its request");
        Ok(self.and(&terms, &at_next(Obligation::fresh(request as NnfId))))
    }

    /// What is left of a bounded obligation at this position; `None` if this tick is past the bound.
    /// The step into the position where a bound starts to run does not count against it.
    fn count_down(&self, obligation: Obligation, bound: u32) -> Option<Obligation> {
        let ticks_left =
            if obligation.is_fresh() { bound } else { obligation.ticks_left.checked_sub(self.is_tick.into())? };
        Some(Obligation { ticks_left, ..obligation })
    }

    /// The disjunction of `terms` and what `rest` gives, which is not asked if `terms` leave nothing to do.
    fn or_else(
        &mut self,
        mut terms: Disjunction,
        rest: impl FnOnce(&mut Self) -> Result<Disjunction, FaultId>,
    ) -> Result<Disjunction, FaultId> {
        if !is_satisfied(&terms) {
            for term in rest(self)? {
                self.add(&mut terms, term);
            }
        }
        Ok(terms)
    }

    fn and(&self, left: &[Term], right: &[Term]) -> Disjunction {
        let mut terms = Vec::new();
        for a in left {
            for b in right {
                self.add(&mut terms, self.both(a, b));
            }
        }
        terms
    }

    /// The term that asks for all that `a` and `b` do.
    fn both(&self, a: &Term, b: &Term) -> Term {
        let mut obligations = [&a.obligations[..], &b.obligations].concat();
        obligations.sort_unstable();
        // Of two bounds on one formula, the stricter stays.
        obligations.dedup_by(|later, kept| {
            let is_same_formula = later.formula == kept.formula;
            if is_same_formula && self.is_as_strict(*later, *kept) {
                *kept = *later;
            }
            is_same_formula
        });
        let mut postponed = [&a.postponed[..], &b.postponed].concat();
        postponed.sort_unstable();
        postponed.dedup();
        Term { obligations, postponed }
    }

    /// Adds a term unless another subsumes it, and drops those that it subsumes.
    fn add(&self, terms: &mut Disjunction, term: Term) {
        // The number of terms can be exponential in the size of the formula.
        self.budget.abandon_if_overdue();
        if !terms.iter().any(|other| self.subsumes(other, &term)) {
            terms.retain(|other| !self.subsumes(&term, other));
            terms.push(term);
        }
    }

    /// Whether every run that `harder` allows is allowed by `easier` too.
    fn subsumes(&self, easier: &Term, harder: &Term) -> bool {
        let is_implied = |obligation: &Obligation| {
            let found = harder.obligations.binary_search_by_key(&obligation.formula, |other| other.formula);
            found.is_ok_and(|at| self.is_as_strict(harder.obligations[at], *obligation))
        };
        easier.obligations.iter().all(is_implied)
            && easier.postponed.iter().all(|eventuality| harder.postponed.binary_search(eventuality).is_ok())
    }

    /// Whether `a` asks at least as much as `b`, which is about the same formula.
    pub fn is_as_strict(&self, a: Obligation, b: Obligation) -> bool {
        match self.subformulas[a.formula as usize] {
            Nnf::Throughout(..) => a.ticks_left >= b.ticks_left,
            _ => a.ticks_left <= b.ticks_left,
        }
    }
}
