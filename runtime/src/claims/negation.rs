//! The formula that a run must satisfy to refute a claim, with negations pushed down to the atoms.

use crate::bytecode::{Formula, FormulaId, Paths, Temporal};
use hashbrown::HashMap;
use indexmap::IndexSet;

pub type NodeId = u32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Literal(u32, bool),
    And(Vec<NodeId>),
    Or(Vec<NodeId>),
    Next(NodeId),
    Always(NodeId),
    Eventually(NodeId),
    Until(NodeId, NodeId),
    /// The second holds up to and including the first position where the first does, if there is one.
    Release(NodeId, NodeId),
    Within(u32, NodeId),
    /// Holds at every position that is at most so many ticks away.
    Throughout(u32, NodeId),
}

#[derive(Default)]
pub struct Goal {
    pub nodes: IndexSet<Node>,
    pub root: NodeId,
}

struct Builder<'t> {
    formulas: &'t [Formula],
    is_branching: bool,
    nodes: IndexSet<Node>,
    built: HashMap<(FormulaId, bool, bool), NodeId>,
}

pub fn linear(temporal: &Temporal) -> Goal {
    build(temporal, false, false)
}

/// What one run can show of a CTL formula having the value `truth`. The rest is taken on trust.
pub fn along_one_run(temporal: &Temporal, truth: bool) -> Goal {
    build(temporal, truth, true)
}

fn build(temporal: &Temporal, truth: bool, is_branching: bool) -> Goal {
    let mut builder =
        Builder { formulas: &temporal.formulas, is_branching, nodes: IndexSet::new(), built: HashMap::new() };
    let root = builder.node(temporal.root(), truth, true);
    Goal { nodes: builder.nodes, root }
}

impl Builder<'_> {
    fn is_temporal(&self, id: FormulaId) -> bool {
        match &self.formulas[id as usize] {
            Formula::Atom(_) => false,
            Formula::Not(operand) => self.is_temporal(*operand),
            Formula::And(parts) | Formula::Or(parts) => parts.iter().any(|&part| self.is_temporal(part)),
            _ => true,
        }
    }

    /// In CTL, `may_go_on` says whether the run is still free to follow an operator from here.
    fn node(&mut self, id: FormulaId, truth: bool, may_go_on: bool) -> NodeId {
        if let Some(&known) = self.built.get(&(id, truth, may_go_on)) {
            return known;
        }
        let all_along = !self.is_branching;
        let node = match self.formulas[id as usize] {
            Formula::Atom(atom) => Node::Literal(atom, truth),
            Formula::Not(operand) => return self.node(operand, !truth, may_go_on),
            Formula::And(ref parts) | Formula::Or(ref parts) => {
                let needs_all = matches!(self.formulas[id as usize], Formula::And(_)) == truth;
                // One run cannot be asked to show two branches. This must ask for no more than the CTL search shows.
                let forks = needs_all && parts.iter().filter(|&&part| self.is_temporal(part)).count() > 1;
                let may_go_on = if forks { all_along } else { may_go_on };
                let parts = parts.iter().map(|&part| self.node(part, truth, may_go_on)).collect();
                if needs_all { Node::And(parts) } else { Node::Or(parts) }
            }
            Formula::Next(paths, _)
            | Formula::Always(paths, _)
            | Formula::Eventually(paths, _)
            | Formula::Until(paths, ..)
            | Formula::Within(paths, ..)
                if self.is_branching && !(may_go_on && (paths == Paths::Some) == truth) =>
            {
                Node::And(Vec::new())
            }
            Formula::Next(_, operand) => Node::Next(self.node(operand, truth, true)),
            Formula::Always(_, operand) if truth => Node::Always(self.node(operand, true, all_along)),
            Formula::Always(_, operand) => Node::Eventually(self.node(operand, false, true)),
            Formula::Eventually(_, operand) if truth => Node::Eventually(self.node(operand, true, true)),
            Formula::Eventually(_, operand) => Node::Always(self.node(operand, false, all_along)),
            Formula::Until(_, a, b) if truth => Node::Until(self.node(a, true, all_along), self.node(b, true, true)),
            Formula::Until(_, a, b) => Node::Release(self.node(a, false, all_along), self.node(b, false, all_along)),
            Formula::Within(_, ticks, operand) if truth => Node::Within(ticks, self.node(operand, true, true)),
            Formula::Within(_, ticks, operand) => Node::Throughout(ticks, self.node(operand, false, all_along)),
        };
        let node = self.nodes.insert_full(node).0 as NodeId;
        self.built.insert((id, truth, may_go_on), node);
        node
    }
}
