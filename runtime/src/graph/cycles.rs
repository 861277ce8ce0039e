//! Decides a claim that has a monitor: looks for a fair run that the monitor accepts, and stops at the first.

use super::Evidence;
use super::components::{Components, Edge, FairGraph, Found};
use super::lasso::{self, Lasso};
use super::product::{OnTheFlyProduct, Product, Seeds, StoredProduct};
use super::stored::StoredGraph;
use crate::budget::{Budget, Stop};
use crate::claims::{Anywhere, BEFORE, BROKEN, Monitor};
use crate::model::{Path, System};
use crate::space::{StateSpace, narrowest_layout};
use crate::store::{BATCH, Layout};
use std::ops::ControlFlow::{Break, Continue};

/// How many nodes around the first states are searched for a shorter run than the one that was found.
const NEARBY_NODES: usize = 300_000;

/// The least that a node of a run takes while that is put together.
const BYTES_PER_NODE: usize = 64;

/// A run that the monitor accepts. If one is known to exist but is too long for the budget, what has ended that.
pub type Witness = Result<Evidence, Stop>;

/// Whether a search from the roots meets a broken claim, or a fair cycle that the monitor accepts.
pub fn finds_witness(
    components: &mut Components,
    graph: &mut impl FairGraph,
    roots: impl IntoIterator<Item = u32>,
) -> Result<bool, Stop> {
    let mut stop_at_a_witness = |found: Found| if let Found::Witness = found { Break(()) } else { Continue(()) };
    for root in roots {
        let outcome = components.search(graph, root, &mut stop_at_a_witness)?;
        if outcome.is_break() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn targets(edges: &[Edge]) -> impl Iterator<Item = u32> {
    edges.iter().map(|edge| edge.target)
}

/// Gives up after `quota` nodes.
pub(super) fn search_from_the_start(
    product: &mut impl Product,
    quota: usize,
    budget: &Budget,
) -> Result<Option<Witness>, Stop> {
    let first = product.first_edges(BEFORE)?;
    let mut components = Components::new(budget);
    components.quota = quota;
    if !finds_witness(&mut components, product, targets(&first))? {
        return Ok(None);
    }
    Ok(Some(shortened_witness(product, components, &first, NEARBY_NODES, budget)))
}

/// After `components` has found a witness: a short run to one, from among the `nearby` nodes nearest to the start.
pub fn shortened_witness(
    product: &mut impl Product,
    components: Components,
    first: &[Edge],
    nearby: usize,
    budget: &Budget,
) -> Witness {
    let trail = components.live().to_vec();
    drop(components);
    let waiver_for = |nodes: usize| budget.waiver_for_a_run(nodes * BYTES_PER_NODE);

    // If the budget ends the search for a short run, the trail still has a longer one.
    let lasso = lasso::find(product, first, nearby, &trail, budget)
        .or_else(|_| waiver_for(trail.len()).during(|| lasso::find(product, first, 0, &trail, budget)))?
        .expect("the trail of a search holds its witness");
    waiver_for(lasso.stem.len() + lasso.cycle.len()).during(|| evidence(product, lasso, budget))
}

fn evidence(product: &mut impl Product, Lasso { stem, cycle }: Lasso, budget: &Budget) -> Result<Evidence, Stop> {
    let mut path = Path { cycle: (!cycle.is_empty()).then_some(stem.len() - 1), ..Path::default() };
    let mut source = None;
    let mut fault = None;
    for edge in stem.into_iter().chain(cycle) {
        budget.check()?;
        fault = (edge.target == BROKEN).then_some(edge.marks);
        let state = if fault.is_some() { product.breaking_state(source, edge)? } else { product.locals(edge.target) };
        path.push(edge.label, state);
        source = Some(edge.target);
    }

    path.tighten();
    Ok(Evidence { path, fault })
}

/// What a search that stores no edges knows beforehand, and how far it may go.
#[derive(Clone, Copy)]
pub struct OnTheFly<'k> {
    /// Its own keys start out as wide as this.
    pub layout: &'k Layout,
    /// All reachable states, in that layout. A claim of the form `always(…)` is then searched only where it could
    /// be going wrong.
    pub reachable: Option<&'k [u64]>,
    /// It gives up after so many states.
    pub quota: usize,
}

pub struct CycleSearch {
    /// A run that breaks the claim, if the search came to an end.
    pub found: Result<Option<Witness>, Stop>,
    pub states: usize,
    pub transitions: usize,
}

/// Searches a state space that is generated as the search goes.
pub fn on_the_fly<'s>(
    system: &'s System<'s>,
    space: &mut dyn StateSpace,
    monitor: &mut dyn Monitor,
    given: OnTheFly,
) -> CycleSearch {
    loop {
        if let Some(search) = try_on_the_fly(system, space, monitor, given) {
            return search;
        }
    }
}

/// `None` if it has found a run that may be unfair.
fn try_on_the_fly<'s>(
    system: &'s System<'s>,
    space: &mut dyn StateSpace,
    monitor: &mut dyn Monitor,
    given: OnTheFly,
) -> Option<CycleSearch> {
    let anywhere = monitor.anywhere(space.has_leaps());
    let mut product = match OnTheFlyProduct::new(system, space, monitor, given.layout) {
        Ok(product) => product,
        Err(stop) => return Some(CycleSearch { found: Err(stop), states: 0, transitions: 0 }),
    };

    let mut seeded = 0;
    let may_fail = match (given.reachable, &anywhere) {
        (Some(keys), Some(anywhere)) => {
            let reachable = Seeds { keys, layout: given.layout };
            fails_anywhere(&mut product, reachable, anywhere, &mut seeded, system.budget)
        }
        _ => Ok(true),
    };
    let found = match may_fail {
        Ok(true) => search_from_the_start(&mut product, given.quota, system.budget),
        Ok(false) => Ok(None),
        Err(stop) => Err(stop),
    };
    if matches!(found, Ok(Some(_))) && product.fairness.are_incomplete() {
        return None;
    }
    Some(CycleSearch { found, states: product.states.count().max(seeded), transitions: product.transitions })
}

/// Whether the monitor accepts any fair run, for a caller that does not need the run. Gives up after `quota` nodes.
pub fn accepts_a_run<'s>(
    system: &'s System<'s>,
    space: &mut dyn StateSpace,
    monitor: &mut dyn Monitor,
    quota: usize,
) -> Result<bool, Stop> {
    loop {
        let mut product = OnTheFlyProduct::new(system, space, monitor, &narrowest_layout(system))?;
        let first = product.first_edges(BEFORE)?;
        let mut components = Components::new(system.budget);
        components.quota = quota;
        let is_found = finds_witness(&mut components, &mut product, targets(&first))?;
        if !(is_found && product.fairness.are_incomplete()) {
            return Ok(is_found);
        }
    }
}

/// Searches from every reachable state, and counts in `seeded` the nodes that this starts from.
fn fails_anywhere(
    product: &mut OnTheFlyProduct,
    reachable: Seeds,
    anywhere: &Anywhere,
    seeded: &mut usize,
    budget: &Budget,
) -> Result<bool, Stop> {
    let mut components = Components::new(budget);
    let mut nodes = Vec::new();
    if anywhere.recur {
        product.expect_seeds(reachable.count(), &anywhere.states)?;
    }

    for &state in &anywhere.states {
        // The last states found are the likeliest to lead only to finished ones.
        for keys in reachable.keys.rchunks(BATCH * reachable.layout.words) {
            budget.check()?;
            let seeds = Seeds { keys, ..reachable };
            if anywhere.recur {
                product.open_seeds(seeds, state, &mut components, &mut nodes)?;
                *seeded += seeds.count();
            } else {
                product.after_seeds(seeds, state, &mut nodes)?;
            }
            if finds_witness(&mut components, product, nodes.iter().rev().copied())? {
                return Ok(true);
            }
            product.mark_finished(&nodes);
        }
    }

    let roots = product.first_edges(anywhere.first)?;
    finds_witness(&mut components, product, targets(&roots))
}

/// Searches a graph that has all the states and edges of a state space.
pub fn on_graph<'s>(
    system: &'s System<'s>,
    graph: &StoredGraph,
    monitor: &mut dyn Monitor,
) -> Result<Option<Witness>, Stop> {
    let anywhere = monitor.anywhere(graph.has_leaps);
    let mut product = StoredProduct::new(system, graph, monitor);
    if let Some(anywhere) = anywhere
        && !fails_anywhere_on_graph(&mut product, graph, &anywhere, system.budget)?
    {
        return Ok(None);
    }
    search_from_the_start(&mut product, usize::MAX, system.budget)
}

/// Whether a fair cycle that the monitor accepts can be reached from the seeds: each a node, and a state of the monitor.
pub fn accepts_a_cycle_from<'s>(
    system: &'s System<'s>,
    graph: &StoredGraph,
    monitor: &mut dyn Monitor,
    seeds: impl Iterator<Item = (u32, u32)>,
) -> Result<bool, Stop> {
    let mut product = StoredProduct::new(system, graph, monitor);
    let mut components = Components::new(system.budget);
    for (node, state) in seeds {
        let root = product.node(node, state)?;
        if finds_witness(&mut components, &mut product, [root])? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn fails_anywhere_on_graph(
    product: &mut StoredProduct,
    graph: &StoredGraph,
    anywhere: &Anywhere,
    budget: &Budget,
) -> Result<bool, Stop> {
    let mut components = Components::new(budget);
    let mut edges = product.first_edges(anywhere.first)?;
    if finds_witness(&mut components, product, targets(&edges))? {
        return Ok(true);
    }

    for &state in &anywhere.states {
        for node in (0..graph.nodes() as u32).rev() {
            edges.clear();
            product.follow_steps(graph.edges(node), state, &mut edges)?;
            if finds_witness(&mut components, product, targets(&edges))? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
