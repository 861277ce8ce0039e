//! Lists every state of a system, breadth first, with its visible and internal steps.

use super::actions::Visibility;
use super::{Action, INTERNAL, Lts};
use crate::budget::Stop;
use crate::engine::Counts;
use crate::graph::{Chunk, ExpandedNode, NumberedSearch};
use crate::model::{LabelId, System};
use crate::space::Stepper;
use crate::store::grown_to;
use indexmap::IndexSet;

pub struct Generated {
    /// Several first states are reached by internal steps from an added one.
    pub lts: Lts,
    /// The text of each action; that of [`INTERNAL`] is empty.
    pub actions: Vec<String>,
    /// How many states have an error. The step that meets it is not in the graph.
    pub errors: u64,
}

/// Numbers the texts of actions.
struct ActionNames<'a> {
    system: &'a System<'a>,
    visibility: &'a Visibility,
    texts: IndexSet<String>,
    by_label: Vec<Option<Action>>,
}

impl ActionNames<'_> {
    fn of(&mut self, label: LabelId) -> Action {
        *grown_to(&mut self.by_label, label as usize).get_or_insert_with(|| {
            let (action, _) = self.texts.insert_full(self.visibility.action(self.system, label).unwrap_or_default());
            action as Action
        })
    }
}

/// What becomes of the ticks that change nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdleTicks {
    Listed,
    Omitted,
}

/// Fills in `counts` as `explore` would, also if it is stopped.
pub fn generate<'s>(
    system: &'s System<'s>,
    visibility: &Visibility,
    idle_ticks: IdleTicks,
    counts: &mut Counts,
) -> Result<Generated, Stop> {
    system.budget.announce("exploring");
    let mut stepper = Stepper::with_tables(system, (system.budget.memory / 6).min(1 << 30));
    let mut search = NumberedSearch::from_first_states(system, &mut stepper)?;
    let mut names = ActionNames { system, visibility, texts: IndexSet::from([String::new()]), by_label: Vec::new() };

    let mut lts = Lts::new();
    let added_states = u32::from(search.roots.len() > 1);
    if added_states == 1 {
        lts.push(&search.roots.iter().map(|root| (INTERNAL, root + 1)).collect::<Vec<_>>())?;
    }

    let mut errors = 0;
    let mut chunk = Chunk::default();
    let mut edges = Vec::new();
    while !search.is_complete() {
        search.expand_next(&mut chunk)?;
        counts.states = search.states.count() as u64;

        for ExpandedNode { labels, targets, diagnosis, .. } in chunk.nodes() {
            let transitions = labels.len() - usize::from(diagnosis.is_idle);
            let listed = if idle_ticks == IdleTicks::Listed { labels.len() } else { transitions };
            edges.clear();
            for (&label, target) in labels[..listed].iter().zip(targets) {
                edges.push((names.of(label), target + added_states));
            }
            lts.push(&edges)?;

            errors += u64::from(diagnosis.blame.is_some());
            counts.deadlocks += u64::from(diagnosis.is_deadlock);
            counts.transitions += transitions as u64;
        }
    }
    Ok(Generated { lts, actions: names.texts.into_iter().collect(), errors })
}
