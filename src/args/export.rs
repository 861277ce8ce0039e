//! The flags that say what to make of the state graph.

use super::values::instance_list;
use clap::{ArgGroup, Args};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "The graph", group = ArgGroup::new("result").multiple(true).conflicts_with("mpi"))]
pub struct Export {
    /// Write it in the Aldebaran format, for CADP and mCRL2; `-` is standard output
    #[arg(long, value_name = "FILE", group = "result")]
    pub aut: Option<PathBuf>,
    /// Write it for Graphviz; `-` is standard output
    #[arg(long, value_name = "FILE", group = "result")]
    pub dot: Option<PathBuf>,
    /// Reduce it modulo branching bisimulation
    #[arg(long, group = "result")]
    pub minimize: bool,
    /// Make the steps of these instances, ips or transitions internal; `tick` names the ticks
    #[arg(long, value_name = "NAMES", value_parser = instance_list, requires = "result")]
    pub hide: Vec<Vec<String>>,
    /// Make all steps internal but those of these instances, ips or transitions
    #[arg(long, value_name = "NAMES", value_parser = instance_list, requires = "result")]
    pub keep: Vec<Vec<String>>,
    /// Include the ticks that change nothing, so that `tick` shows wherever time can pass
    #[arg(long, requires = "result")]
    pub idle_ticks: bool,
}

impl Export {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.aut.iter().chain(&self.dot)
    }
}
