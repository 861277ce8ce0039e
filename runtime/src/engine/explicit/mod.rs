//! engine/explicit

mod exact;
mod lossy;
mod partitioned;
mod safety;

pub use exact::{Readings, Reverse, Stopwatch, check_ctl, measure};
pub use lossy::{Loss, Swarm, hunt, sample};
pub use partitioned::{Rank, RankLoad, Transport, is_provable_in_parts, survey_in_parts, verify_in_parts};
pub use safety::{BreadthFirst, FIRST_PAUSE};
