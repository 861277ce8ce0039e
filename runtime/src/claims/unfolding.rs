//! What a set of LTL obligations leaves for the next position, given the letter at this one.

use super::letters::Truth;
use super::negation::{Node, NodeId};
use crate::model::FaultId;
use hashbrown::HashMap;
use indexmap::IndexSet;

/// The ticks left, for an obligation whose bound is already running.
pub type Counter = u32;
pub const FRESH: Counter = u32::MAX;

/// One way to satisfy a formula: what is left for the next position, and the eventualities put off. Both sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Term {
    pub obligations: Vec<(NodeId, Counter)>,
    pub postponed: Vec<NodeId>,
}

pub struct Unfolding<'u> {
    nodes: &'u IndexSet<Node>,
    truths: &'u [Truth],
    is_tick: bool,
    known: HashMap<NodeId, Vec<Term>>,
}

pub fn is_settled(terms: &[Term]) -> bool {
    terms.first().is_some_and(|term| term.obligations.is_empty())
}

impl<'u> Unfolding<'u> {
    pub fn new(nodes: &'u IndexSet<Node>, truths: &'u [Truth], is_tick: bool) -> Self {
        Unfolding { nodes, truths, is_tick, known: HashMap::new() }
    }

    /// Whether counter `a` asks at least as much as `b` of the same node.
    fn is_as_strict(&self, node: NodeId, a: Counter, b: Counter) -> bool {
        if matches!(self.nodes[node as usize], Node::Throughout(..)) { a >= b } else { a <= b }
    }

    /// Whether every run that `harder` allows is allowed by `easier` too.
    fn covers(&self, easier: &Term, harder: &Term) -> bool {
        let is_implied = |&(node, counter): &(NodeId, Counter)| {
            let found = harder.obligations.binary_search_by_key(&node, |one| one.0);
            found.is_ok_and(|at| self.is_as_strict(node, harder.obligations[at].1, counter))
        };
        easier.obligations.iter().all(is_implied)
            && easier.postponed.iter().all(|node| harder.postponed.binary_search(node).is_ok())
    }

    fn add(&self, terms: &mut Vec<Term>, term: Term) {
        if !terms.iter().any(|other| self.covers(other, &term)) {
            terms.retain(|other| !self.covers(&term, other));
            terms.push(term);
        }
    }

    fn product(&self, left: &[Term], right: &[Term]) -> Vec<Term> {
        let mut terms = Vec::new();
        for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
            let mut both = Term {
                obligations: [&a.obligations[..], &b.obligations].concat(),
                postponed: [&a.postponed[..], &b.postponed].concat(),
            };
            both.obligations.sort_unstable();
            both.postponed.sort_unstable();
            both.postponed.dedup();
            both.obligations.dedup_by(|later, kept| {
                if later.0 == kept.0 && self.is_as_strict(kept.0, later.1, kept.1) {
                    kept.1 = later.1;
                }
                later.0 == kept.0
            });
            self.add(&mut terms, both);
        }
        terms
    }

    /// Evaluates from the left, and only what it needs.
    pub fn all(&mut self, parts: impl IntoIterator<Item = (NodeId, Counter)>) -> Result<Vec<Term>, FaultId> {
        let mut terms = vec![Term::default()];
        for (node, counter) in parts {
            let part = self.unfold(node, counter)?;
            terms = self.product(&terms, &part);
            if terms.is_empty() {
                break;
            }
        }
        Ok(terms)
    }

    /// `terms`, or else what `rest` gives.
    fn or_else(
        &mut self,
        mut terms: Vec<Term>,
        rest: impl FnOnce(&mut Self) -> Result<Vec<Term>, FaultId>,
    ) -> Result<Vec<Term>, FaultId> {
        if !is_settled(&terms) {
            for term in rest(self)? {
                self.add(&mut terms, term);
            }
        }
        Ok(terms)
    }

    fn unfold(&mut self, id: NodeId, counter: Counter) -> Result<Vec<Term>, FaultId> {
        if let Some(known) = self.known.get(&id).filter(|_| counter == FRESH) {
            return Ok(known.clone());
        }
        let later = |node, counter| vec![Term { obligations: vec![(node, counter)], postponed: Vec::new() }];
        let put_off = |counter| vec![Term { obligations: vec![(id, counter)], postponed: vec![id] }];
        let ticks_left = |bound| if counter == FRESH { Some(bound) } else { counter.checked_sub(self.is_tick.into()) };
        let terms = match self.nodes[id as usize] {
            Node::Literal(atom, wanted) => {
                (self.truths[atom as usize]? == wanted).then(Term::default).into_iter().collect()
            }
            Node::And(ref parts) => self.all(parts.iter().map(|&part| (part, FRESH)))?,
            Node::Or(ref parts) => parts
                .iter()
                .try_fold(Vec::new(), |terms, &part| self.or_else(terms, |this| this.unfold(part, FRESH)))?,
            Node::Next(operand) => later(operand, FRESH),
            Node::Always(operand) => {
                let now = self.unfold(operand, FRESH)?;
                self.product(&now, &later(id, FRESH))
            }
            Node::Eventually(goal) => {
                let now = self.unfold(goal, FRESH)?;
                self.or_else(now, |_| Ok(put_off(FRESH)))?
            }
            Node::Until(meanwhile, goal) => {
                let now = self.unfold(goal, FRESH)?;
                self.or_else(now, |this| {
                    this.unfold(meanwhile, FRESH).map(|terms| this.product(&terms, &put_off(FRESH)))
                })?
            }
            Node::Release(releaser, kept) => match self.unfold(kept, FRESH)? {
                now if now.is_empty() => now,
                now => {
                    let released = self.unfold(releaser, FRESH)?;
                    let rest = self.or_else(released, |_| Ok(later(id, FRESH)))?;
                    self.product(&now, &rest)
                }
            },
            Node::Within(bound, goal) => match ticks_left(bound) {
                Some(left) => {
                    let now = self.unfold(goal, FRESH)?;
                    self.or_else(now, |_| Ok(put_off(left)))?
                }
                None => Vec::new(),
            },
            Node::Throughout(bound, kept) => match ticks_left(bound) {
                Some(left) => {
                    let now = self.unfold(kept, FRESH)?;
                    self.product(&now, &later(id, left))
                }
                None => vec![Term::default()],
            },
        };
        if counter == FRESH {
            self.known.insert(id, terms.clone());
        }
        Ok(terms)
    }
}
