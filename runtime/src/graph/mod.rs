//! Graph algorithms over a state space: numbering it, storing it, and finding fair cycles in its product with a claim.

mod chunk;
mod components;
pub mod cycles;
mod fairness;
pub mod lasso;
mod numbered;
mod product;
pub mod single_run;
mod stored;

pub use chunk::{Chunk, ExpandedNode};
pub use components::{Components, Edge, FairGraph, Found, add_conditions, is_met};
pub use cycles::OnTheFly;
pub use fairness::FairnessConditions;
pub use numbered::NumberedSearch;
pub use product::{OnTheFlyProduct, Product, Seeds};
pub use stored::{RecurrentPart, StoredGraph};

use crate::model::{FaultId, Path};

/// A run that a graph algorithm has found.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub path: Path,
    /// Why the claim is broken at the last position, if a monitor says so.
    pub fault: Option<FaultId>,
}
