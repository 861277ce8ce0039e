//! The `rendez` command, used as people and scripts use it.

mod assumptions;
mod budgets;
mod charts;
mod checkpoint_files;
mod clocks;
#[cfg(feature = "mpi")]
mod cluster;
mod conformance;
mod coverage;
mod damaged_files;
mod decision_diagrams;
mod diagrams;
mod disasm;
#[cfg(unix)]
mod drive;
#[cfg(unix)]
mod driven_commands;
mod engines;
mod find;
mod fmt;
mod generated_tests;
mod graphs;
mod growth;
mod help;
mod import;
mod input;
mod itf_readers;
mod junit;
mod language;
mod logs;
mod long_runs;
mod long_traces;
mod lossy;
mod lsp;
mod measures;
mod members;
mod messages;
mod misleading;
mod new;
mod other_tools;
mod output_streams;
mod page;
mod prompt_logs;
mod reader_limits;
mod reductions;
mod released;
mod replay;
mod short_reports;
mod side_by_side;
mod simulate;
mod support;
mod symmetry;
mod verify;
mod views;
mod waits;
#[cfg(unix)]
mod whole_files;
