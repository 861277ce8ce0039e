//! graph

mod components;
pub mod cycles;
mod fairness;
pub mod lasso;
mod product;
mod stored;

pub use components::{Components, Edge, FairGraph, Found};
pub use cycles::evidence;
pub use fairness::FairnessConditions;
pub use product::{OnTheFlyProduct, Product};
pub use stored::StoredGraph;
