//! CTL on the stored graph.
//!
//! A formula may speak of events, so its value belongs to an edge: a position. What an operator says of
//! the future depends only on the edge's target. In a graph without errors every state starts a fair run,
//! so fairness matters only where a whole infinite run is asked for.

use super::region::{Region, select, spell};
use crate::budget::Stop;
use crate::bytecode::{Formula, FormulaId, Paths, Temporal};
use crate::claims::Letters;
use crate::engine::Evidence;
use crate::graph::StoredGraph;
use crate::model::{Path, System, TICK};
use fixedbitset::FixedBitSet;
use std::collections::VecDeque;

type Edges = FixedBitSet;
type Nodes = FixedBitSet;

/// The edges into each node, with their sources.
pub struct Reverse {
    ends: Vec<u32>,
    edges: Vec<(u32, u32)>,
}

impl Reverse {
    pub fn of(graph: &StoredGraph, system: &System) -> Result<Self, Stop> {
        let mut ends = system.budget.filled(0, graph.nodes() + 1)?;
        let mut edges = system.budget.filled((0, 0), graph.targets.len())?;
        for &target in graph.targets[graph.first_edges().end..].iter() {
            ends[target as usize + 1] += 1;
        }
        for node in 1..ends.len() {
            ends[node] += ends[node - 1];
        }
        // Filling moves each node's entry from the start of its edges to their end.
        for (source, edge) in (0..graph.nodes() as u32).flat_map(|node| graph.edges(node).map(move |edge| (node, edge)))
        {
            let end = &mut ends[graph.targets[edge] as usize];
            edges[*end as usize] = (source, edge as u32);
            *end += 1;
        }
        Ok(Reverse { ends, edges })
    }

    fn to(&self, node: u32) -> &[(u32, u32)] {
        &self.edges[node.checked_sub(1).map_or(0, |before| self.ends[before as usize]) as usize
            ..self.ends[node as usize] as usize]
    }
}

fn not(set: &FixedBitSet) -> FixedBitSet {
    let mut complement = set.clone();
    complement.toggle_range(..);
    complement
}

struct Labelling<'g, 's> {
    system: &'s System<'s>,
    graph: &'g StoredGraph,
    reverse: &'g Reverse,
    formulas: &'g [Formula],
    values: Vec<Edges>,
}

/// Whether the formula holds, and a run that shows it, if one can and one is `wanted` for that value.
pub fn check_ctl<'s>(
    system: &'s System<'s>,
    (graph, reverse): (&StoredGraph, &Reverse),
    (temporal, letters): (&Temporal, &mut Letters),
    wants_witness: bool,
) -> Result<(bool, Option<Evidence>), Stop> {
    let spelling = spell(graph, letters, system.budget)?;
    let truth = |atom: u32, edge: usize| letters.truths(spelling[edge])[atom as usize];
    let mut labelling = Labelling { system, graph, reverse, formulas: &temporal.formulas, values: Vec::new() };
    for formula in &temporal.formulas {
        system.budget.check()?;
        let value = match *formula {
            Formula::Atom(atom) => select(spelling.len(), |edge| truth(atom, edge) == Ok(true)),
            _ => labelling.evaluate(formula)?,
        };
        labelling.values.push(value);
    }
    if (0..letters.count()).any(|letter| letters.truths(letter).iter().any(Result::is_err)) {
        for (formula, needed) in temporal.formulas.iter().zip(labelling.needed()) {
            let Formula::Atom(atom) = *formula else { continue };
            if let Some(edges) =
                graph.shortest(graph.first_edges(), |_| true, |edge| needed[edge] && truth(atom, edge).is_err())
            {
                let mut evidence = Evidence { fault: truth(atom, edges[edges.len() - 1]).err(), ..Evidence::default() };
                graph.follow(edges, &mut evidence.path);
                return Ok((false, Some(evidence)));
            }
        }
    }
    let root = temporal.root();
    let holds = graph.first_edges().all(|edge| labelling.values[root as usize][edge]);
    let shown = |&edge: &usize| labelling.values[root as usize][edge] == holds && labelling.can_show(root, holds, edge);
    let Some(first) = graph.first_edges().find(shown).filter(|_| !holds || wants_witness) else {
        return Ok((holds, None));
    };
    let mut evidence = Evidence::default();
    graph.follow([first], &mut evidence.path);
    labelling.show(root, holds, first, &mut evidence.path)?;
    Ok((holds, Some(evidence)))
}

impl Labelling<'_, '_> {
    /// Where a formula has the given value.
    fn with_value(&self, formula: FormulaId, truth: bool) -> Edges {
        if truth { self.values[formula as usize].clone() } else { not(&self.values[formula as usize]) }
    }

    fn entering(&self, nodes: &Nodes) -> Edges {
        select(self.graph.targets.len(), |edge| nodes[self.graph.targets[edge] as usize])
    }

    fn leaving_by(&self, edges: &Edges) -> Nodes {
        select(self.graph.nodes(), |node| self.graph.edges(node as u32).any(|edge| edges[edge]))
    }

    /// Adds the nodes from which edges in `keep` lead to one of `nodes`.
    fn spread_back(&self, mut nodes: Nodes, keep: &Edges) -> Nodes {
        let mut waiting: Vec<u32> = nodes.ones().map(|node| node as u32).collect();
        while let Some(node) = waiting.pop() {
            let sources = self
                .reverse
                .to(node)
                .iter()
                .filter(|&&(source, edge)| keep[edge as usize] && !nodes.put(source as usize));
            waiting.extend(sources.map(|incoming| incoming.0));
        }
        nodes
    }

    fn exists_until(&self, meanwhile: &Edges, goal: &Edges) -> Edges {
        goal | &(meanwhile & &self.entering(&self.spread_back(self.leaving_by(goal), meanwhile)))
    }

    fn exists_always(&self, kept: &Edges) -> Result<Edges, Stop> {
        let mut on_fair_cycle = Nodes::with_capacity(self.graph.nodes());
        Region::fair(self.system, self.graph, kept).components(0..self.graph.nodes() as u32, |nodes, _, is_fair| {
            for &node in nodes.iter().filter(|_| is_fair) {
                on_fair_cycle.insert(node as usize);
            }
        })?;
        Ok(kept & &self.entering(&self.spread_back(on_fair_cycle, kept)))
    }

    /// For each node, the fewest ticks up to and including an edge of `goal`.
    fn ticks_to(&self, goal: &Edges) -> Result<Vec<u32>, Stop> {
        let graph = self.graph;
        let mut ticks = self.system.budget.filled(u32::MAX, self.graph.nodes())?;
        let mut queue = VecDeque::new();
        let offer = |queue: &mut VecDeque<_>, node, edge: usize, later: u32| match graph.labels[edge] {
            TICK => queue.push_back((node, later + 1)),
            _ => queue.push_front((node, later)),
        };
        for node in 0..graph.nodes() as u32 {
            for edge in graph.edges(node).filter(|&edge| goal[edge]) {
                offer(&mut queue, node, edge, 0);
            }
        }
        while let Some((node, distance)) = queue.pop_front() {
            if ticks[node as usize] == u32::MAX {
                ticks[node as usize] = distance;
                for &(source, edge) in self.reverse.to(node).iter() {
                    offer(&mut queue, source, edge as usize, distance);
                }
            }
        }
        Ok(ticks)
    }

    fn longest_inside(&self, kept: &Edges) -> Result<Vec<i64>, Stop> {
        Ok(Region::timed(self.system, self.graph, kept).longest(0..self.graph.nodes() as u32, |_| true)?.0)
    }

    /// A universal operator is the negation of the existential one on the negated operands.
    fn evaluate(&self, formula: &Formula) -> Result<Edges, Stop> {
        let graph = self.graph;
        let value = |id: &FormulaId| &self.values[*id as usize];
        let everywhere = || not(&Edges::with_capacity(graph.targets.len()));
        Ok(match formula {
            Formula::Atom(_) => unreachable!("atoms come from the letters"),
            Formula::Not(operand) => not(value(operand)),
            Formula::And(parts) => parts.iter().fold(everywhere(), |all, part| &all & value(part)),
            Formula::Or(parts) => parts.iter().fold(not(&everywhere()), |any, part| &any | value(part)),
            Formula::Next(Paths::Some, operand) => self.entering(&self.leaving_by(value(operand))),
            Formula::Next(Paths::All, operand) => not(&self.entering(&self.leaving_by(&not(value(operand))))),
            Formula::Eventually(Paths::Some, goal) => self.exists_until(&everywhere(), value(goal)),
            Formula::Always(Paths::All, kept) => not(&self.exists_until(&everywhere(), &not(value(kept)))),
            Formula::Always(Paths::Some, kept) => self.exists_always(value(kept))?,
            Formula::Eventually(Paths::All, goal) => not(&self.exists_always(&not(value(goal)))?),
            Formula::Until(Paths::Some, meanwhile, goal) => self.exists_until(value(meanwhile), value(goal)),
            Formula::Until(Paths::All, meanwhile, goal) => {
                let not_yet = not(value(goal));
                not(&(&self.exists_until(&not_yet, &(&not_yet & &not(value(meanwhile))))
                    | &self.exists_always(&not_yet)?))
            }
            Formula::Within(Paths::Some, bound, goal) => {
                let ticks = self.ticks_to(value(goal))?;
                value(goal) | &self.entering(&select(graph.nodes(), |node| ticks[node] <= *bound))
            }
            Formula::Within(Paths::All, bound, goal) => {
                let not_yet = not(value(goal));
                let longest = self.longest_inside(&not_yet)?;
                let too_late =
                    &not_yet & &self.entering(&select(graph.nodes(), |node| longest[node] > i64::from(*bound)));
                not(&(&too_late | &self.exists_always(&not_yet)?))
            }
        })
    }

    /// For each formula, the positions at which the claim needs its value. Only there does a fault count.
    fn needed(&self) -> Vec<Edges> {
        let graph = self.graph;
        let mut needed = vec![Edges::with_capacity(graph.targets.len()); self.formulas.len()];
        needed[self.formulas.len() - 1].insert_range(graph.first_edges());
        let onward = |from: &Edges, keep: &dyn Fn(usize) -> bool, is_transitive: bool| {
            let mut found = Edges::with_capacity(from.len());
            let mut seen = Nodes::with_capacity(graph.nodes());
            let mut waiting: Vec<usize> = from.ones().collect();
            while let Some(edge) = waiting.pop() {
                if keep(edge) && !seen.put(graph.targets[edge] as usize) {
                    found.insert_range(graph.edges(graph.targets[edge]));
                    waiting.extend(graph.edges(graph.targets[edge]).filter(|_| is_transitive));
                }
            }
            if is_transitive { &found | from } else { found }
        };
        for (id, formula) in self.formulas.iter().enumerate().rev() {
            let mut here = needed[id].clone();
            let value = |id: FormulaId| &self.values[id as usize];
            let mut need = |operand: FormulaId, edges: &Edges| needed[operand as usize].union_with(edges);
            match *formula {
                Formula::Atom(_) => {}
                Formula::Not(operand) => need(operand, &here),
                Formula::And(ref parts) | Formula::Or(ref parts) => {
                    for &part in parts.iter() {
                        need(part, &here);
                        here.intersect_with(&self.with_value(part, matches!(formula, Formula::And(_))));
                    }
                }
                Formula::Next(_, operand) => need(operand, &onward(&here, &|_| true, false)),
                Formula::Always(_, kept) => need(kept, &onward(&here, &|edge| value(kept)[edge], true)),
                Formula::Eventually(_, goal) | Formula::Within(_, _, goal) => {
                    need(goal, &onward(&here, &|edge| !value(goal)[edge], true))
                }
                Formula::Until(_, meanwhile, goal) => {
                    let reached = onward(&here, &|edge| value(meanwhile)[edge] && !value(goal)[edge], true);
                    need(goal, &reached);
                    need(meanwhile, &(&reached & &not(value(goal))));
                }
            }
        }
        needed
    }

    fn is_temporal(&self, id: FormulaId) -> bool {
        match &self.formulas[id as usize] {
            Formula::Atom(_) => false,
            Formula::Not(operand) => self.is_temporal(*operand),
            Formula::And(parts) | Formula::Or(parts) => parts.iter().any(|&part| self.is_temporal(part)),
            _ => true,
        }
    }

    /// Whether one run from `edge` can show that the formula has the value `truth`, which it has.
    fn can_show(&self, id: FormulaId, truth: bool, edge: usize) -> bool {
        match self.formulas[id as usize] {
            Formula::Atom(_) => true,
            Formula::Not(operand) => self.can_show(operand, !truth, edge),
            Formula::And(_) | Formula::Or(_) => self.part_to_show(id, truth, edge).is_some(),
            Formula::Next(paths, _)
            | Formula::Always(paths, _)
            | Formula::Eventually(paths, _)
            | Formula::Until(paths, ..)
            | Formula::Within(paths, ..) => (paths == Paths::Some) == truth,
        }
    }

    /// The part of an `and` or an `or` that a run should follow; `Some(None)` if the position itself will do.
    fn part_to_show(&self, id: FormulaId, truth: bool, edge: usize) -> Option<Option<FormulaId>> {
        let formula @ (Formula::And(parts) | Formula::Or(parts)) = &self.formulas[id as usize] else { return None };
        let shows = |&part: &FormulaId| self.values[part as usize][edge] == truth && self.can_show(part, truth, edge);
        if matches!(formula, Formula::And(_)) != truth {
            return parts.iter().copied().find(shows).map(Some);
        }
        match parts.iter().copied().filter(|&part| self.is_temporal(part)).collect::<Vec<_>>()[..] {
            [] => Some(None),
            [only] => shows(&only).then_some(Some(only)),
            _ => None,
        }
    }

    /// Extends a path that ends with `edge`, for as long as one run can follow the formula.
    fn show(&self, id: FormulaId, truth: bool, edge: usize, path: &mut Path) -> Result<(), Stop> {
        let graph = self.graph;
        let node = self.graph.targets[edge];
        // Moves on from the current position to a goal, and says where that is.
        let walk = |keep: &dyn Fn(usize) -> bool, goal: &dyn Fn(usize) -> bool, path: &mut Path| {
            let edges = graph.shortest(edge..edge + 1, keep, goal)?;
            graph.follow(edges[1..].iter().copied(), path);
            edges.last().copied()
        };
        let has = |operand: FormulaId| move |edge: usize| self.values[operand as usize][edge] == truth;
        let stay = |operand: FormulaId, path: &mut Path| {
            Region::fair(self.system, graph, &self.with_value(operand, truth)).follow_cycle(node, path)
        };
        let (operand, at) = match (&self.formulas[id as usize], truth) {
            _ if !self.can_show(id, truth, edge) => return Ok(()),
            (&Formula::Not(operand), _) => return self.show(operand, !truth, edge, path),
            (Formula::Atom(_) | Formula::And(_) | Formula::Or(_), _) => {
                match self.part_to_show(id, truth, edge).flatten() {
                    Some(part) => (part, Some(edge)),
                    None => return Ok(()),
                }
            }
            (&Formula::Next(_, operand), _) => (
                operand,
                graph.edges(node).find(|&next| has(operand)(next)).inspect(|&next| graph.follow([next], path)),
            ),
            (&Formula::Eventually(_, goal), true) | (&Formula::Always(_, goal), false) => {
                (goal, walk(&|_| true, &has(goal), path))
            }
            (&Formula::Eventually(_, kept), false) | (&Formula::Always(_, kept), true) => return stay(kept, path),
            (&Formula::Until(_, meanwhile, goal), true) => (goal, walk(&has(meanwhile), &has(goal), path)),
            (&Formula::Until(_, meanwhile, goal), false) => {
                return walk(&has(goal), &|edge| has(goal)(edge) && has(meanwhile)(edge), path)
                    .map_or_else(|| stay(goal, path), |_| Ok(()));
            }
            (&Formula::Within(_, _, goal), true) => (goal, self.follow_fastest(goal, edge, path)?),
            (&Formula::Within(_, bound, goal), false) => {
                let not_yet = self.with_value(goal, false);
                let longest = self.longest_inside(&not_yet)?;
                if longest[node as usize] <= i64::from(bound) {
                    return stay(goal, path);
                }
                let start = path.labels.len();
                Region::timed(self.system, graph, &not_yet).follow_longest(node, &longest, |_| true, path)?;
                let mut ticks = (start..path.labels.len()).filter(|&at| path.labels[at] == TICK);
                if let Some(too_late) = ticks.nth(bound as usize) {
                    path.states.truncate(too_late + 1);
                    path.labels.truncate(too_late + 1);
                    path.cycle = None;
                }
                return Ok(());
            }
        };
        self.show(operand, truth, at.expect("a run that the labelling promises"), path)
    }

    /// Extends a path that ends with `edge` to the goal, in the fewest ticks.
    fn follow_fastest(&self, goal: FormulaId, mut edge: usize, path: &mut Path) -> Result<Option<usize>, Stop> {
        let graph = self.graph;
        let goal = &self.values[goal as usize];
        let ticks = self.ticks_to(goal)?;
        while !goal[edge] {
            let left = |next: usize| {
                if goal[next] { 0 } else { ticks[graph.targets[next] as usize] }
                    .saturating_add((graph.labels[next] == TICK).into())
            };
            let is_tight = |next: usize| left(next) == ticks[graph.targets[edge] as usize];
            let ends_stretch = |next: usize| is_tight(next) && (goal[next] || graph.labels[next] == TICK);
            let Some(stretch) = graph.shortest(graph.edges(graph.targets[edge]), is_tight, ends_stretch) else {
                return Ok(None);
            };
            edge = stretch[stretch.len() - 1];
            graph.follow(stretch, path);
        }
        Ok(Some(edge))
    }
}
