//! The least and the greatest reading of a stopwatch over all runs.
//!
//! An edge may be a *leap*: several ticks, with the same atoms true at each, taken as one step.

use super::region::{NO_RUN, Region, UNBOUNDED, letters_by_edge, select};
use crate::budget::Stop;
use crate::claims::{Letters, Stopwatch};
use crate::graph::{Evidence, StoredGraph};
use crate::ledger::Readings;
use crate::model::{FaultId, Path, System, TICK, ticks_in};
use std::collections::{BTreeMap, VecDeque};

/// In place of an edge: the node has not been reached.
const UNSEEN: u32 = u32::MAX;

/// A step of the product of the graph with the stopwatch.
#[derive(Clone, Copy)]
struct ProductStep {
    edge: u32,
    was_running: bool,
}

/// A step of a run on which the stopwatch is running.
#[derive(Clone, Copy)]
struct TimedStep {
    edge: u32,
    /// Whether the stopwatch starts here.
    is_start: bool,
}

/// Searches the product of the graph with the stopwatch, which is idle or running in each node.
struct StopwatchSearch<'g> {
    graph: &'g StoredGraph,
    /// What an edge does to the stopwatch, given whether it was running.
    effect: &'g dyn Fn(usize, bool) -> Result<Stopwatch, FaultId>,
    /// By node, with the stopwatch idle and running: the step that first reached it.
    reached_by: Vec<[ProductStep; 2]>,
}

impl StopwatchSearch<'_> {
    /// A shortest run that ends with `edge`.
    fn path_through(&self, edge: usize, was_running: bool) -> Path {
        let mut backwards = vec![edge];
        let mut step = ProductStep { edge: edge as u32, was_running };
        while let Some(source) = self.graph.source(step.edge as usize) {
            step = self.reached_by[source as usize][usize::from(step.was_running)];
            backwards.push(step.edge as usize);
        }
        let mut path = Path::default();
        self.graph.follow(backwards.into_iter().rev(), &mut path);
        path
    }

    fn is_reached_running(&self, node: u32) -> bool {
        let [_, running] = self.reached_by[node as usize];
        running.edge != UNSEEN
    }

    /// Explores the product breadth first. Returns the edges at which the stopwatch starts, nearest first, and a run
    /// to the first edge at which it starts and is read at once.
    fn starts(&mut self) -> Result<(Vec<usize>, Option<Path>), Evidence> {
        let graph = self.graph;
        let mut starts = Vec::new();
        let mut instant = None;
        let mut queue = VecDeque::from([(graph.first_edges(), false)]);
        while let Some((edges, was_running)) = queue.pop_front() {
            for edge in edges {
                let effect_if = |is_running| {
                    (self.effect)(edge, is_running)
                        .map_err(|fault| Evidence { path: self.path_through(edge, was_running), fault: Some(fault) })
                };
                let effect = effect_if(was_running)?;
                // A stopwatch that stops at a leap's first tick is idle at its second.
                let stops_in_leap = effect != Stopwatch::Running && ticks_in(graph.labels[edge]) > 1;
                if !was_running || stops_in_leap {
                    match effect_if(false)? {
                        Stopwatch::Running => starts.push(edge),
                        Stopwatch::Reads if instant.is_none() => instant = Some(self.path_through(edge, was_running)),
                        Stopwatch::Reads | Stopwatch::Idle => {}
                    }
                }
                let target = graph.targets[edge];
                let is_running = effect == Stopwatch::Running;
                let reached_by = &mut self.reached_by[target as usize][usize::from(is_running)];
                if reached_by.edge == UNSEEN {
                    *reached_by = ProductStep { edge: edge as u32, was_running };
                    queue.push_back((graph.edges(target), is_running));
                }
            }
        }
        Ok((starts, instant))
    }

    /// The least reading with a run to it, by Dijkstra's algorithm from the edges at which the stopwatch starts.
    /// `entered_by` is room for the step into each node, all [`UNSEEN`].
    fn least_reading(&self, starts: &[usize], mut entered_by: Vec<TimedStep>) -> Option<(i64, Path)> {
        let graph = self.graph;
        // By the reading after the step.
        let mut waiting = BTreeMap::<i64, VecDeque<TimedStep>>::new();
        for &edge in starts {
            let start = TimedStep { edge: edge as u32, is_start: true };
            waiting.entry(head_start(graph, edge)).or_default().push_back(start);
        }
        loop {
            let mut nearest = waiting.first_entry()?;
            let reading = *nearest.key();
            let Some(step) = nearest.get_mut().pop_front() else {
                nearest.remove();
                continue;
            };
            if !step.is_start && (self.effect)(step.edge as usize, true) == Ok(Stopwatch::Reads) {
                return Some((reading, without_last_leap(self.timed_path_through(step, &entered_by))));
            }
            let node = graph.targets[step.edge as usize];
            if entered_by[node as usize].edge != UNSEEN {
                continue;
            }
            entered_by[node as usize] = step;
            for next in graph.edges(node) {
                let ticks = match (self.effect)(next, true) {
                    Ok(Stopwatch::Idle) => continue,
                    Ok(Stopwatch::Reads) => ticks_in(graph.labels[next]).min(1),
                    _ => ticks_in(graph.labels[next]),
                };
                let onward = TimedStep { edge: next as u32, is_start: false };
                waiting.entry(reading + i64::from(ticks)).or_default().push_back(onward);
            }
        }
    }

    /// A shortest run to where the stopwatch started, and from there by the steps in `entered_by` to `last`.
    fn timed_path_through(&self, last: TimedStep, entered_by: &[TimedStep]) -> Path {
        let mut backwards = Vec::new();
        let mut step = last;
        while !step.is_start
            && let Some(source) = self.graph.source(step.edge as usize)
        {
            backwards.push(step.edge as usize);
            step = entered_by[source as usize];
        }
        let mut path = self.path_through(step.edge as usize, false);
        self.graph.follow(backwards.into_iter().rev(), &mut path);
        path
    }
}

/// The ticks that a stopwatch counts in the leap in which it starts.
fn head_start(graph: &StoredGraph, edge: usize) -> i64 {
    ticks_in(graph.labels[edge]).saturating_sub(1).into()
}

/// A running stopwatch is read at the first tick of a leap.
fn without_last_leap(mut path: Path) -> Path {
    let last = path.length();
    if path.cycle.is_none() && ticks_in(path.labels[last]) > 1 {
        path.labels[last] = TICK;
    }
    path
}

/// The inner error is a run on which evaluating the measure faults.
pub fn measure<'s>(
    system: &'s System<'s>,
    graph: &StoredGraph,
    letters: &mut Letters,
) -> Result<Result<Readings<Path>, Evidence>, Stop> {
    let budget = system.budget;
    let letter_at = letters_by_edge(graph, letters, budget)?;
    let effects: Vec<_> = (0..letters.count())
        .map(|letter| [false, true].map(|running| Stopwatch::at(running, letters.truths(letter))))
        .collect();
    let effect = |edge: usize, was_running: bool| effects[letter_at[edge] as usize][usize::from(was_running)];
    let unseen = ProductStep { edge: UNSEEN, was_running: false };
    let reached_by = budget.filled([unseen; 2], graph.nodes())?;
    let mut search = StopwatchSearch { graph, effect: &effect, reached_by };
    let (starts, instant) = match search.starts() {
        Ok(found) => found,
        Err(evidence) => return Ok(Err(evidence)),
    };
    let instant = instant.map(|path| (0, path));
    let entered_by = budget.filled(TimedStep { edge: UNSEEN, is_start: false }, graph.nodes())?;
    let least = match &instant {
        Some(zero) => Some(zero.clone()),
        None => search.least_reading(&starts, entered_by),
    };
    let mut readings = Readings { least, ..Readings::default() };

    let mut running = select(letter_at.len(), |edge| effect(edge, true) == Ok(Stopwatch::Running));
    let roots = starts.iter().map(|&edge| graph.targets[edge]);
    let reads = |edge| effect(edge, true) == Ok(Stopwatch::Reads);
    let mut region = Region::timed(system, graph, &running);
    let longest = region.longest_runs(roots, reads)?;
    let most_from = |start: usize| match longest.ticks[graph.targets[start] as usize] {
        NO_RUN => NO_RUN,
        later => later.saturating_add(head_start(graph, start)),
    };
    // Of equal maxima the last is taken, so going backwards picks the start that is nearest to the first states.
    let best_start = starts.iter().copied().rev().max_by_key(|&start| most_from(start));
    readings.most = match best_start {
        Some(start) if most_from(start) != NO_RUN => {
            let mut path = search.path_through(start, false);
            region.follow_longest(graph.targets[start], &longest.ticks, reads, &mut path)?;
            let reading = match most_from(start) {
                UNBOUNDED => None,
                ticks => Some(ticks),
            };
            Some((reading, without_last_leap(path)))
        }
        _ => instant.map(|(ticks, path)| (Some(ticks), path)),
    };

    // Time can stop if the stopwatch runs on a cycle without a tick.
    if longest.has_cycle {
        running.intersect_with(&select(letter_at.len(), |edge| ticks_in(graph.labels[edge]) == 0));
        let roots = (0..graph.nodes() as u32).filter(|&node| search.is_reached_running(node));
        Region::timed(system, graph, &running).for_each_scc(roots, |scc| readings.can_freeze |= scc.is_cyclic)?;
    }
    Ok(Ok(readings))
}
