//! Decides a claim that has a monitor: looks for a fair run that the monitor accepts, and stops at the first.

use super::components::{Components, FairGraph, Found};
use super::lasso::{self, Lasso};
use super::product::{OnTheFlyProduct, Product, StoredProduct};
use super::stored::StoredGraph;
use crate::budget::{Budget, Stop};
use crate::claims::{Anywhere, BEFORE, BROKEN, Monitor};
use crate::engine::Evidence;
use crate::model::{Path, System};
use crate::space::{BATCH, Stepper};
use crate::store::Layout;
use std::ops::ControlFlow::{Break, Continue};

/// How many nodes around the first states are searched for a shorter run than the one that was found.
const BALL: usize = 300_000;

fn finds_witness(
    components: &mut Components,
    space: &mut impl FairGraph,
    roots: impl IntoIterator<Item = u32>,
) -> Result<bool, Stop> {
    for root in roots {
        if components
            .search(space, root, &mut |found| if let Found::Witness = found { Break(()) } else { Continue(()) })?
            .is_break()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A search from the first states. With a `quota`, it gives up after so many nodes.
fn from_the_start(product: &mut impl Product, quota: usize, budget: &Budget) -> Result<Option<Evidence>, Stop> {
    let first = product.first_edges(BEFORE)?;
    let mut components = Components::new(budget);
    components.quota = quota;
    if !finds_witness(&mut components, product, first.iter().map(|edge| edge.target))? {
        return Ok(None);
    }
    let trail = components.live().to_vec();
    drop(components);
    // A violation that is known is reported even if the budget ends now, only less briefly.
    let lasso = lasso::find(product, &first, BALL, &trail, budget)
        .or_else(|_| budget.waived(|| lasso::find(product, &first, 0, &trail, budget)))?;
    evidence(product, lasso.expect("the trail of a search holds its witness")).map(Some)
}

pub fn evidence(product: &mut impl Product, Lasso { stem, cycle }: Lasso) -> Result<Evidence, Stop> {
    let mut path = Path { cycle: (!cycle.is_empty()).then_some(stem.len() - 1), ..Path::default() };
    let mut source = None;
    let mut fault = None;
    for edge in stem.into_iter().chain(cycle) {
        fault = (edge.target == BROKEN).then_some(edge.marks);
        path.push(
            edge.label,
            if fault.is_some() { product.breaking_state(source, edge)? } else { product.locals(edge.target) },
        );
        source = Some(edge.target);
    }
    path.tighten();
    Ok(Evidence { path, fault })
}

/// Searches without storing edges. Gives a run that breaks the claim, and how many states were stored.
///
/// Given all `reachable` states, a claim of the form `always(…)` is searched only where it could be going
/// wrong; finding those places was the shared safety search's work.
pub fn on_the_fly<'s>(
    system: &'s System<'s>,
    stepper: &mut Stepper<'s>,
    monitor: &mut dyn Monitor,
    (layout, reachable): (&Layout, Option<&[u64]>),
    quota: usize,
) -> (Result<Option<Evidence>, Stop>, usize) {
    let anywhere = monitor.anywhere();
    let mut product = match OnTheFlyProduct::new(system, stepper, monitor, layout) {
        Ok(product) => product,
        Err(stop) => return (Err(stop), 0),
    };
    let mut seeded = 0;
    let mut search = || {
        if let Some((reachable, anywhere)) = reachable.zip(anywhere.as_ref())
            && !fails_anywhere(&mut product, (reachable, layout), anywhere, &mut seeded, system.budget)?
        {
            return Ok(None);
        }
        from_the_start(&mut product, quota, system.budget)
    };
    (search(), product.states.count().max(seeded))
}

/// Searches from every reachable state, and counts in `seeded` the nodes that this starts from.
fn fails_anywhere(
    product: &mut OnTheFlyProduct,
    (reachable, layout): (&[u64], &Layout),
    anywhere: &Anywhere,
    seeded: &mut usize,
    budget: &Budget,
) -> Result<bool, Stop> {
    let mut components = Components::new(budget);
    let mut nodes = Vec::new();
    if anywhere.recur {
        product.expect_seeds(reachable.len() / layout.words, &anywhere.states)?;
    }
    for &state in &anywhere.states {
        // The last states found are the likeliest to lead only to finished ones.
        for keys in reachable.rchunks(BATCH * layout.words) {
            budget.check()?;
            if anywhere.recur {
                product.open_seeds((keys, layout), state, &mut components, &mut nodes)?;
                *seeded += keys.len() / layout.words;
            } else {
                product.after_seeds((keys, layout), state, &mut nodes)?;
            }
            if finds_witness(&mut components, product, nodes.iter().rev().copied())? {
                return Ok(true);
            }
            product.mark_finished(&nodes);
        }
    }
    let roots = product.first_edges(anywhere.first)?;
    finds_witness(&mut components, product, roots.iter().map(|edge| edge.target))
}

pub fn on_graph<'s>(
    system: &'s System<'s>,
    graph: &StoredGraph,
    monitor: &mut dyn Monitor,
    is_whole: bool,
) -> Result<Option<Evidence>, Stop> {
    let anywhere = monitor.anywhere().filter(|_| is_whole);
    let mut product = StoredProduct::new(system, graph, monitor);
    if let Some(Anywhere { first, states, .. }) = anywhere {
        let mut components = Components::new(system.budget);
        let mut edges = product.first_edges(first)?;
        let mut seeds = states.iter().flat_map(|&state| (0..graph.nodes() as u32).rev().map(move |node| (state, node)));
        while !finds_witness(&mut components, &mut product, edges.drain(..).map(|edge| edge.target))? {
            let Some((state, node)) = seeds.next() else { return Ok(None) };
            product.follow_steps(graph.edges(node), state, &mut edges)?;
        }
    }
    from_the_start(&mut product, usize::MAX, system.budget)
}
