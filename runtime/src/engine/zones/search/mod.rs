//! Searches of a zone graph. Each can be paused, and starts again by itself when its bounds turn out too small.

mod covering;
mod cycle_graph;
mod cycles;
mod store;
mod trail;
mod worker;

pub use covering::{CoveringSearch, Explored};
pub use cycles::{Answer, CycleSearch};
pub use trail::{FoundSeed, History, Origin, Trail};
pub use worker::{Aim, Extremes};

/// Says when a search with stale bounds should start again. It goes on for a while, since it learns more on the way,
/// and for twice as long each time, so that all its wasted work is at most about twice that of its last pass.
struct Patience {
    nodes: usize,
}

impl Default for Patience {
    fn default() -> Self {
        Patience { nodes: 500 }
    }
}

impl Patience {
    fn runs_out_at(&mut self, nodes: usize) -> bool {
        let has_run_out = nodes >= self.nodes;
        if has_run_out {
            self.nodes = 2 * nodes;
        }
        has_run_out
    }
}
