//! The command line. The doc comments on commands, flags and values are the text of `--help`.

mod checkpoints;
mod examples;
mod export;
mod find;
mod search;
mod testing;
mod values;

pub use checkpoints::*;
pub use export::*;
pub use find::*;
pub use search::*;
pub use testing::*;

use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;
use std::time::Duration;
use values::{definition, duration, instance_list, size};

/// A language and verifier for communication protocols
#[derive(Parser)]
#[command(name = "rendez", version, after_help = examples::RENDEZ)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a small specification and its scenarios to start from
    #[command(after_help = examples::NEW)]
    New(New),
    /// Compile only, and report every error and warning
    #[command(after_help = examples::CHECK)]
    Check(Check),
    /// Check the claims of every scenario in these files or folders
    #[command(after_help = examples::VERIFY)]
    Verify(Verify),
    /// Bisect for the least or greatest value of a constant at which all claims hold
    #[command(after_help = examples::FIND)]
    Find(Find),
    /// Count the state graph, write it, or reduce it to a service
    #[command(after_help = examples::EXPLORE)]
    Explore(Explore),
    /// Draw the instances and links of a scenario, or the states of a module
    #[command(after_help = examples::DIAGRAM)]
    Diagram(Diagram),
    /// Run a saved trace again on today's sources, and show it
    #[command(after_help = examples::REPLAY)]
    Replay(Replay),
    /// Make random runs, or take the steps by hand
    #[command(after_help = examples::SIMULATE)]
    Simulate(Simulate),
    /// Test a program against one instance, over its standard input and output
    #[command(after_help = examples::DRIVE)]
    Drive(Drive),
    /// Play one instance as a program would, for `drive` or as a stand-in
    #[command(after_help = examples::ACT)]
    Act(Act),
    /// Write traces that cover the transitions and branches of one instance
    #[command(after_help = examples::TESTS)]
    Tests(Tests),
    /// Say whether a log of messages and ticks is a behaviour of one instance
    #[command(after_help = examples::CONFORM)]
    Conform(Conform),
    /// Lay out source files
    Fmt(Fmt),
    /// Translate ISO Estelle into Rendez
    #[command(after_help = examples::IMPORT)]
    Import(Import),
    /// Serve an editor over standard input and output
    Lsp(Lsp),
    /// Show the bytecode
    #[command(after_help = examples::DISASM)]
    Disasm(Disasm),
    /// Write a script that completes these commands in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(Completions),
}

#[derive(Args, Default)]
pub struct Selection {
    /// Only this scenario; may be repeated
    #[arg(long = "scenario", value_name = "NAME")]
    pub scenarios: Vec<String>,
    /// Replace a constant, or sweep it as in N=1..5; may be repeated
    #[arg(short = 'D', value_name = "NAME=EXPR", value_parser = definition)]
    pub definitions: Vec<(String, String)>,
}

#[derive(Args, Default)]
pub struct Limits {
    /// Stop rather than use more memory than this, as in 512M or 8G [default: what is free]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
    /// Stop after this long altogether, as in 30s or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
struct OneThread {
    /// Accepted as by `verify`, but this command uses one thread
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Args)]
pub struct Claims {
    /// Only this claim or family of claims, and no_error; may be repeated
    #[arg(long = "claim", value_name = "NAME")]
    pub names: Vec<String>,
    /// Go on after an unexpected failure
    #[arg(long)]
    pub keep_going: bool,
    /// Where traces are saved
    #[arg(long, value_name = "DIR", default_value = "traces")]
    pub traces: PathBuf,
}

#[derive(Args, Default)]
pub struct View {
    /// Chart only these instances; `node` stands for every `node[i]`
    #[arg(long, value_name = "INSTANCES", value_parser = instance_list)]
    pub only: Vec<Vec<String>>,
    /// Fold these buffers away, so that a message goes from its sender to its receiver
    #[arg(long, value_name = "INSTANCES", value_parser = instance_list)]
    pub fold: Vec<Vec<String>>,
}

#[derive(Args)]
pub struct Check {
    /// Files, or folders of .rdz and .scn files
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
pub struct Verify {
    /// Files, or folders of .scn files
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub claims: Claims,
    #[command(flatten)]
    pub search: Search,
    /// Also save a run that shows each true EF, EX, EU or EG
    #[arg(long)]
    pub witness: bool,
    /// List what fired and was entered, and which variables make the model large
    #[arg(long)]
    pub coverage: bool,
    /// Report each run of a sweep in full, with all constants and all warnings
    #[arg(short, long)]
    pub verbose: bool,
    /// End a run, with success, once all the failures that it expects are found
    #[arg(long)]
    pub stop_when_found: bool,
    /// Also write the verdicts to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    #[command(flatten)]
    pub checkpoints: Checkpoints,
}

#[derive(Args)]
pub struct Explore {
    /// A file with scenarios
    pub file: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub search: Search,
    #[command(flatten)]
    pub export: Export,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Notation {
    /// For Graphviz
    Dot,
    /// For a Markdown page
    Mermaid,
}

#[derive(Args)]
pub struct Diagram {
    /// A file with scenarios
    pub file: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
    /// Draw the states of this module, instance or observer
    #[arg(long, value_name = "NAME")]
    pub module: Option<String>,
    /// What to write to standard output
    #[arg(long, value_enum, default_value_t = Notation::Dot)]
    pub format: Notation,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ChartFormat {
    Text,
    Mermaid,
    Svg,
    Html,
    Itf,
}

#[derive(Args)]
pub struct Replay {
    /// A file that `verify`, `simulate` or `tests` saved
    pub trace: PathBuf,
    /// The scenario file, if it is no longer where the trace says
    #[arg(long, value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Replace a constant, also one that the trace gives; may be repeated
    #[arg(short = 'D', value_name = "NAME=EXPR", value_parser = definition)]
    pub definitions: Vec<(String, String)>,
    /// What to write to standard output
    #[arg(long, value_enum, default_value_t = ChartFormat::Text)]
    pub format: ChartFormat,
    #[command(flatten)]
    pub view: View,
    /// Write records and messages with the names of their fields
    #[arg(long)]
    pub fields: bool,
    /// A table of these variables in place of the chart, as in term,role or server[1].term
    #[arg(long, value_name = "VARIABLES", value_parser = instance_list, conflicts_with_all = ["format", "json", "log_of"])]
    pub show: Vec<Vec<String>>,
    /// Exit 0 if the trace no longer shows its fault, and 1 if it still does
    #[arg(long)]
    pub expect_gone: bool,
    /// Write the result as one JSON document, in place of the chart
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Write what this instance takes and sends as a log for `conform`, in place of the chart
    #[arg(long, value_name = "INSTANCE", conflicts_with_all = ["format", "json", "only", "fold"])]
    pub log_of: Option<String>,
    #[command(flatten)]
    pub controlled: Controlled,
    /// How that log has its messages
    #[arg(long, value_enum, value_name = "NOTATION", default_value_t = MessageNotation::Text, requires = "log_of")]
    pub messages: MessageNotation,
}

#[derive(Args)]
pub struct Simulate {
    /// A file with scenarios
    #[arg(required_unless_present = "from")]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub claims: Claims,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    threads: OneThread,
    /// The seed of the first run; each further run takes the next [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The most steps in one run
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    pub steps: u64,
    /// How many runs
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    pub runs: u64,
    /// List the possible steps, and take the one that you choose
    #[arg(long, conflicts_with_all = ["json", "steps", "runs"])]
    pub interactive: bool,
    /// Start from a saved trace
    #[arg(long, value_name = "TRACE", requires = "interactive")]
    pub from: Option<PathBuf>,
    /// The step of that trace to start from [default: its last]
    #[arg(long, value_name = "STEP", requires = "from")]
    pub at: Option<u64>,
    /// Write one JSON document to standard output, and nothing else
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Fmt {
    /// Files, or folders of .rdz and .scn files
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// Change nothing; list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Import {
    /// An ISO Estelle specification
    pub file: PathBuf,
    /// Write the translation here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The messages that each queue can hold; one more is an error
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub queue_size: u32,
}

#[derive(Args)]
pub struct Lsp {
    /// Changes nothing; some editors always pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

#[derive(Args)]
pub struct Disasm {
    /// A file with scenarios
    pub file: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
pub struct New {
    /// It is made if it does not exist; no file in it is written over
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub folder: PathBuf,
}

#[derive(Args)]
pub struct Completions {
    /// The shell that will read it
    pub shell: clap_complete::Shell,
}
