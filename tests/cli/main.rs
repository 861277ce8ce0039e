//! The `rendez` command, used as people and scripts use it.

mod budgets;
mod charts;
mod checkpoint_files;
mod clocks;
#[cfg(feature = "mpi")]
mod cluster;
mod conformance;
mod coverage;
mod damaged_files;
mod diagrams;
mod disasm;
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
mod messages;
mod misleading;
mod new;
mod other_tools;
mod output_streams;
mod page;
mod reader_limits;
mod reductions;
mod released;
mod replay;
mod simulate;
mod support;
mod symmetry;
mod verify;
mod waits;
#[cfg(unix)]
mod whole_files;
