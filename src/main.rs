//! The `rendez` command. All input and output is in this crate.

#[macro_use]
mod console;

mod args;
mod chart;
mod checkpoint;
mod cluster;
mod commands;
mod diagram;
mod inputs;
mod log;
mod outputs;
mod report;
mod trace;
mod watchdog;

use args::Command;
use clap::Parser;
use rendez_runtime::budget::catch_abandoned;
use std::process::ExitCode;

/// How a command ends. A later variant outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    AsExpected,
    Inconclusive,
    Unexpected,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Status::AsExpected => 0,
            Status::Unexpected => 1,
            Status::Inconclusive => 3,
        }
    }
}

/// The input or the arguments are wrong, and the user has been told why.
#[derive(Clone, Copy, Debug)]
pub struct Refused;

impl Refused {
    const EXIT_CODE: u8 = 2;
}

pub type Outcome<T = Status> = Result<T, Refused>;

fn main() -> ExitCode {
    let command = args::Arguments::parse().command;
    // A search reports by itself that it was abandoned. Work that ends up here has nothing to report.
    let outcome = catch_abandoned(|| run(command)).unwrap_or_else(|stop| {
        console::warn(format!("the command did not finish: {}", watchdog::cause(stop)));
        Ok(Status::Inconclusive)
    });
    let written = console::require_written();
    match written.and(outcome) {
        Ok(status) => ExitCode::from(status.exit_code()),
        Err(Refused) => ExitCode::from(Refused::EXIT_CODE),
    }
}

fn run(command: Command) -> Outcome {
    match command {
        Command::New(args) => commands::new::run(&args),
        Command::Check(args) => commands::check::run(&args),
        Command::Verify(args) => commands::verify::run(&args),
        Command::Find(args) => commands::find::run(&args),
        Command::Explore(args) => commands::explore::run(&args),
        Command::Diagram(args) => commands::diagram::run(&args),
        Command::Replay(args) => commands::replay::run(&args),
        Command::Simulate(args) => commands::simulate::run(&args),
        #[cfg(unix)]
        Command::Drive(args) => commands::drive::run(&args),
        #[cfg(not(unix))]
        Command::Drive(_) => Err(console::refuse("`drive` needs a Unix system")),
        Command::Act(args) => commands::act::run(&args),
        Command::Tests(args) => commands::tests::run(&args),
        Command::Conform(args) => commands::conform::run(&args),
        Command::Fmt(args) => commands::fmt::run(&args),
        Command::Import(args) => commands::import::run(&args),
        Command::Lsp(args) => commands::lsp::run(&args),
        Command::Disasm(args) => commands::disasm::run(&args),
        Command::Completions(args) => commands::completions::run(&args),
    }
}
