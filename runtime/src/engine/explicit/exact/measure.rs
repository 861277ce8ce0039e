//! The least and the greatest reading of a stopwatch over all runs.

use super::region::{ENDLESS, NO_RUN, Region, select, spell};
use crate::budget::Stop;
use crate::claims::{Letters, Truth};
use crate::engine::Evidence;
use crate::graph::StoredGraph;
use crate::model::{FaultId, Path, System, TICK, ticks_in};
use std::collections::{BTreeMap, VecDeque};

/// What a position does to a stopwatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopwatch {
    Idle,
    Running,
    Reads,
}

impl Stopwatch {
    /// `truths` are those of `from`, `to` and `unless`. Only what is needed can fault.
    pub fn at(was_running: bool, truths: &[Truth]) -> Result<Self, FaultId> {
        Ok(if !was_running && !truths[0]? {
            Stopwatch::Idle
        } else if truths[1]? {
            Stopwatch::Reads
        } else if truths[2]? {
            Stopwatch::Idle
        } else {
            Stopwatch::Running
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Readings {
    /// Each with a run that ends in it.
    pub least: Option<(u64, Path)>,
    /// No number means that there is no bound; its run then goes round with the stopwatch running.
    pub most: Option<(Option<u64>, Path)>,
    /// Whether time can stop while the stopwatch runs.
    pub can_freeze: bool,
}

const UNSEEN: u32 = u32::MAX;

struct Survey<'g> {
    graph: &'g StoredGraph,
    /// By edge, for a stopwatch that was idle and one that was running.
    effect: &'g dyn Fn(usize, bool) -> Result<Stopwatch, FaultId>,
    /// By node, idle and running: the edge that first reached it, and whether the stopwatch ran before that.
    reached_by: Vec<[(u32, bool); 2]>,
}

impl Survey<'_> {
    /// A shortest run that ends with `edge`.
    fn path_through(&self, edge: usize, was_running: bool) -> Path {
        let earlier = |&(edge, was_running): &(u32, bool)| {
            Some(self.reached_by[self.graph.source(edge as usize)? as usize][usize::from(was_running)])
        };
        let back: Vec<_> = std::iter::successors(Some((edge as u32, was_running)), earlier).collect();
        let mut path = Path::default();
        self.graph.follow(back.iter().rev().map(|step| step.0 as usize), &mut path);
        path
    }

    /// Finds the edges at which the stopwatch starts, nearest first, and the first at which it also stops.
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
                let is_idle = !was_running || effect != Stopwatch::Running && ticks_in(graph.labels[edge]) > 1;
                match is_idle.then(|| effect_if(false)).transpose()? {
                    Some(Stopwatch::Running) => starts.push(edge),
                    Some(Stopwatch::Reads) => {
                        instant.get_or_insert_with(|| self.path_through(edge, was_running));
                    }
                    _ => {}
                }
                let target = graph.targets[edge];
                let is_running = effect == Stopwatch::Running;
                let slot = &mut self.reached_by[target as usize][usize::from(is_running)];
                if slot.0 == UNSEEN {
                    *slot = (edge as u32, was_running);
                    queue.push_back((graph.edges(target), is_running));
                }
            }
        }
        Ok((starts, instant))
    }

    /// Goes out from the starts one tick at a time, until the stopwatch can be read.
    fn least(&self, starts: &[usize], mut entered_by: Vec<(u32, bool)>) -> Option<(u64, Path)> {
        let graph = self.graph;
        let mut waiting = BTreeMap::<u64, VecDeque<(usize, bool)>>::new();
        for &edge in starts.iter() {
            waiting.entry(head_start(graph, edge)).or_default().push_back((edge, true));
        }
        loop {
            let mut nearest = waiting.first_entry()?;
            let (ticks, Some((edge, is_start))) = (*nearest.key(), nearest.get_mut().pop_front()) else {
                nearest.remove();
                continue;
            };
            if !is_start && (self.effect)(edge, true) == Ok(Stopwatch::Reads) {
                let earlier = |&(edge, is_start): &(u32, bool)| {
                    Some(entered_by[graph.source(edge as usize).filter(|_| !is_start)? as usize])
                };
                let mut back: Vec<_> = std::iter::successors(Some((edge as u32, false)), earlier).collect();
                let mut path = self.path_through(back.pop()?.0 as usize, false);
                graph.follow(back.iter().rev().map(|step| step.0 as usize), &mut path);
                return Some((ticks, without_last_leap(path)));
            }
            let node = graph.targets[edge];
            if entered_by[node as usize].0 == UNSEEN {
                entered_by[node as usize] = (edge as u32, is_start);
                for next in graph.edges(node).filter(|&next| (self.effect)(next, true) != Ok(Stopwatch::Idle)) {
                    let most = if (self.effect)(next, true) == Ok(Stopwatch::Reads) { 1 } else { u32::MAX };
                    let reading = ticks + u64::from(ticks_in(graph.labels[next]).min(most));
                    waiting.entry(reading).or_default().push_back((next, false));
                }
            }
        }
    }
}

/// The ticks that a stopwatch counts in the leap in which it starts.
fn head_start(graph: &StoredGraph, edge: usize) -> u64 {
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
) -> Result<Result<Readings, Evidence>, Stop> {
    let budget = system.budget;
    let spelling = spell(graph, letters, system.budget)?;
    let effects: Vec<_> = (0..letters.count())
        .map(|letter| [false, true].map(|running| Stopwatch::at(running, letters.truths(letter))))
        .collect();
    let effect = |edge: usize, was_running: bool| effects[spelling[edge] as usize][usize::from(was_running)];
    let mut survey = Survey { graph, effect: &effect, reached_by: budget.filled([(UNSEEN, false); 2], graph.nodes())? };
    let (starts, instant) = match survey.starts() {
        Ok(found) => found,
        Err(evidence) => return Ok(Err(evidence)),
    };
    let instant = instant.map(|path| (0, path));
    let entered_by = budget.filled((UNSEEN, false), graph.nodes())?;
    let mut readings =
        Readings { least: instant.clone().or_else(|| survey.least(&starts, entered_by)), ..Readings::default() };

    let mut running = select(spelling.len(), |edge| effect(edge, true) == Ok(Stopwatch::Running));
    let roots = starts.iter().map(|&edge| graph.targets[edge]);
    let reads = |edge| effect(edge, true) == Ok(Stopwatch::Reads);
    let mut region = Region::timed(system, graph, &running);
    let (longest, has_cycle) = region.longest(roots, reads)?;
    let from = |edge: usize| match longest[graph.targets[edge] as usize] {
        NO_RUN => NO_RUN,
        later => later.saturating_add(head_start(graph, edge) as i64),
    };
    readings.most =
        match starts.iter().copied().rev().max_by_key(|&edge| from(edge)).filter(|&edge| from(edge) != NO_RUN) {
            Some(start) => {
                let mut path = survey.path_through(start, false);
                region.follow_longest(graph.targets[start], &longest, reads, &mut path)?;
                Some(((from(start) != ENDLESS).then_some(from(start) as u64), without_last_leap(path)))
            }
            None => instant.map(|(ticks, path)| (Some(ticks), path)),
        };
    if has_cycle {
        running.intersect_with(&select(spelling.len(), |edge| ticks_in(graph.labels[edge]) == 0));
        let roots = (0..graph.nodes() as u32).filter(|&node| survey.reached_by[node as usize][1].0 != UNSEEN);
        Region::timed(system, graph, &running).components(roots, |_, is_cyclic, _| readings.can_freeze |= is_cyclic)?;
    }
    Ok(Ok(readings))
}
