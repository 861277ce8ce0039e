//! The flags that let a verification outlive its process.

use super::values::duration;
use clap::{ArgGroup, Args};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
#[command(
    next_help_heading = "Checkpoints",
    group = ArgGroup::new("folder").multiple(true).conflicts_with("mpi"),
)]
pub struct Checkpoints {
    /// Save the work in this folder: at intervals, after each run, on Ctrl-C or SIGTERM, and when a budget ends
    #[arg(long, value_name = "DIR", group = "folder")]
    pub checkpoint: Option<PathBuf>,
    /// Go on from the work in this folder, and keep saving there unless --checkpoint names another
    #[arg(long, value_name = "DIR", group = "folder")]
    pub resume: Option<PathBuf>,
    /// How long to search between two checkpoints
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10m", requires = "folder")]
    pub checkpoint_every: Duration,
}

impl Checkpoints {
    pub fn are_wanted(&self) -> bool {
        self.checkpoint.is_some() || self.resume.is_some()
    }
}
