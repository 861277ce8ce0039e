//! The only module that names the runtime. It turns a [`Configuration`] into calls and their results into plain
//! data, and panics if a run has failed the ledger's replay.

mod checkpoints;
mod deadlines;
mod driving;
mod from_runtime;
mod graphs;
mod ranks;
mod runs;
mod searches;
mod to_runtime;
mod waits;

pub use checkpoints::Saved;
pub use deadlines::{Deadline, Work};
pub use driving::{Player, departure_of, judge_log_of_random_run};
pub use graphs::{local_graph, text_graph};
pub use ranks::RankDeadline;
pub use rendez_runtime::bytecode::Program;
pub use runs::{simulate, tour};
pub use searches::{Verifier, explore, sound_reductions};
pub use waits::{Replay, ReplayPair, replay_with_waits};
