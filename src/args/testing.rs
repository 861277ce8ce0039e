//! The commands that test an implementation.

use super::values::duration;
use super::{Limits, OneThread, Selection};
use clap::{Args, ValueEnum};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageNotation {
    /// A string, as Rendez writes the value: "data(0, red)"
    Text,
    /// A JSON value: {"data": {"bit": 0, "payload": "red"}}
    Json,
}

#[derive(Args)]
pub struct Controlled {
    /// This transition happens only at a line {"do": NAME}; may be repeated
    #[arg(id = "do", long = "do", value_name = "TRANSITION")]
    pub names: Vec<String>,
}

#[derive(Args)]
pub struct Tests {
    /// A file with scenarios
    pub file: PathBuf,
    /// The instance or the structure to test
    #[arg(long, value_name = "INSTANCE")]
    pub of: String,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    threads: OneThread,
    #[command(flatten)]
    pub controlled: Controlled,
    /// How the logs have their messages
    #[arg(long, value_enum, value_name = "NOTATION", default_value_t = MessageNotation::Text)]
    pub messages: MessageNotation,
    /// Where the tests are saved
    #[arg(long, value_name = "DIR", default_value = "traces")]
    pub traces: PathBuf,
    /// Write one JSON document to standard output, and nothing else
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Conform {
    /// A file with scenarios
    pub file: PathBuf,
    /// JSON Lines, such as {"in": "rx", "message": "ack(0)"}, {"out": "tx", "message": "data(0, 1)"} and {"tick": 3}
    pub log: PathBuf,
    /// The instance or the structure that the log was recorded at
    #[arg(long, value_name = "INSTANCE")]
    pub of: String,
    /// The environment took each output at once: reject one that is late, or still owed at the end
    #[arg(long)]
    pub prompt: bool,
    #[command(flatten)]
    pub controlled: Controlled,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    threads: OneThread,
    /// Write one JSON document to standard output, and nothing else
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Drive {
    /// A file with scenarios
    pub file: PathBuf,
    /// The instance or the structure that the command implements
    #[arg(long, value_name = "INSTANCE")]
    pub of: String,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub controlled: Controlled,
    /// The same seed gives the same runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// How many runs [default: as many as make 60,000 steps, but at least 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub runs: Option<u64>,
    /// The most steps in one run [default: 100, and five times the longest delay]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=10_000_000))]
    pub steps: Option<u64>,
    /// Give the command just the inputs and ticks of this log, such as a saved departure
    #[arg(long, value_name = "LOG", conflicts_with_all = ["seed", "runs", "steps"])]
    pub repeat: Option<PathBuf>,
    /// How long the command may take for one answer
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10s")]
    pub answer_within: Duration,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    threads: OneThread,
    /// Where a departure is saved
    #[arg(long, value_name = "DIR", default_value = "traces")]
    pub traces: PathBuf,
    /// Write one JSON document to standard output, and nothing else
    #[arg(long)]
    pub json: bool,
    /// The implementation, with its arguments
    #[arg(last = true, required = true, value_hint = clap::ValueHint::CommandName)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Act {
    /// A file with scenarios
    pub file: PathBuf,
    /// The instance or the structure to play
    #[arg(long, value_name = "INSTANCE")]
    pub of: String,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub controlled: Controlled,
    /// For the choices that the model leaves open
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
}
