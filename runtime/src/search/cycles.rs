//! Decides a claim that has a monitor: looks for a fair run that the monitor accepts, and stops at the first.

use super::Evidence;
use super::components::{Components, Found, Space};
use super::graph::Graph;
use super::lasso::{self, Lasso};
use super::product::{Live, Product, Stored};
use crate::budget::{Budget, Stop};
use crate::store::Layout;
use crate::system::{Path, Stepper, System};
use crate::watch::{Anywhere, BEFORE, BROKEN, Monitor};
use std::ops::ControlFlow::{Break, Continue};

/// How many nodes around the first states are searched for a shorter run than the one that was found.
const BALL: usize = 300_000;

fn finds_witness(
    components: &mut Components,
    space: &mut impl Space,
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
    let (first, mut components) = (product.first_edges(BEFORE)?, Components::new(budget));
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

fn evidence(product: &mut impl Product, Lasso { stem, cycle }: Lasso) -> Result<Evidence, Stop> {
    let mut path = Path { cycle: (!cycle.is_empty()).then_some(stem.len() - 1), ..Path::default() };
    let (mut source, mut fault) = (None, None);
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

/// Where a claim holds, most seeds lead only to finished nodes. That is much quicker to see for many at once.
fn trim(components: &mut Components, product: &mut Live, seeds: &[u32]) -> Result<(), Stop> {
    let unseen: Vec<u32> = seeds.iter().rev().copied().filter(|&node| components.is_unseen(node)).collect();
    let (mut edges, mut ends, mut start) = (Vec::with_capacity(8 * unseen.len()), Vec::with_capacity(unseen.len()), 0);
    product.expand_all(&unseen, &mut edges, &mut ends)?;
    unseen
        .iter()
        .zip(ends)
        .try_for_each(|(&node, end)| components.trim(node, &edges[std::mem::replace(&mut start, end)..end]))
}

/// Searches without storing edges. Gives a run that breaks the claim, and how many states were stored.
///
/// Given all `reachable` states, a claim of the form `always(…)` is searched only where it could be going
/// wrong; finding those places was the shared safety search's work.
pub(super) fn on_the_fly<'s>(
    system: &'s System<'s>,
    stepper: &mut Stepper<'s>,
    monitor: &mut dyn Monitor,
    (layout, reachable): (&Layout, Option<&[u64]>),
    quota: usize,
) -> (Result<Option<Evidence>, Stop>, usize) {
    let anywhere = monitor.anywhere();
    let mut product = match Live::new(system, stepper, monitor, layout) {
        Ok(product) => product,
        Err(stop) => return (Err(stop), 0),
    };
    let mut search = || {
        if let Some((reachable, Anywhere { first, states, recur })) = reachable.zip(anywhere.as_ref()) {
            let (mut components, mut nodes) = (Components::new(system.budget), Vec::new());
            if *recur {
                product.states.reserve(reachable.len() / layout.words, system.budget)?;
            }
            let roots = product.first_edges(*first)?;
            let mut fails = finds_witness(&mut components, &mut product, roots.iter().map(|edge| edge.target))?;
            // The last states found are the likeliest to lead only to finished ones, which keeps the stack low.
            for (&state, keys) in
                states.iter().flat_map(|state| reachable.rchunks(256 * layout.words).map(move |keys| (state, keys)))
            {
                if fails {
                    break;
                }
                system.budget.check()?;
                product.seeds((keys, layout), state, *recur, &mut nodes)?;
                trim(&mut components, &mut product, &nodes)?;
                fails = finds_witness(&mut components, &mut product, nodes.iter().rev().copied())?;
            }
            if !fails {
                return Ok(None);
            }
        }
        from_the_start(&mut product, quota, system.budget)
    };
    (search(), product.states.count())
}

pub(super) fn on_graph<'s>(
    system: &'s System<'s>,
    graph: &Graph,
    monitor: &mut dyn Monitor,
    is_whole: bool,
) -> Result<Option<Evidence>, Stop> {
    let anywhere = monitor.anywhere().filter(|_| is_whole);
    let mut product = Stored::new(system, graph, monitor);
    if let Some(Anywhere { first, states, .. }) = anywhere {
        let (mut components, mut edges) = (Components::new(system.budget), product.first_edges(first)?);
        let mut seeds = states.iter().flat_map(|&state| (0..graph.nodes() as u32).rev().map(move |node| (state, node)));
        while !finds_witness(&mut components, &mut product, edges.drain(..).map(|edge| edge.target))? {
            let Some((state, node)) = seeds.next() else { return Ok(None) };
            product.follow_steps(graph.edges(node), state, &mut edges)?;
        }
    }
    from_the_start(&mut product, usize::MAX, system.budget)
}
