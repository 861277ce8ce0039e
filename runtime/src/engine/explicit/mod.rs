//! The engines that go through states one by one. All three search the product that [`safety`] makes.

mod exact;
mod lossy;
mod partitioned;
mod safety;

pub use exact::{ExactEngine, UnfinishedWork};
pub use lossy::{Loss, LossyEngine, Swarm};
pub use partitioned::{PartitionedEngine, RankLoad, Transport};
pub use safety::SavedSearch;

use super::Task;
use crate::model::System;

/// The claims that an engine begins with.
fn claims_for(system: &System, task: Task) -> Vec<usize> {
    match task {
        Task::Verify => (0..system.program.claims.len()).collect(),
        Task::Explore => Vec::new(),
    }
}
