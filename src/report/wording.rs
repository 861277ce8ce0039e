//! Phrases about findings that the text report and the JUnit report share.

use super::findings::{Exhibit, Finding};
use crate::console::{counted, shell_quoted};

/// No number is "without bound".
pub fn ticks_text(ticks: Option<u64>) -> String {
    match ticks {
        Some(ticks) => ticks.to_string(),
        None => "*".into(),
    }
}

/// What follows "fails", as in "after 14 steps".
pub fn when_it_fails(counterexample: &Exhibit) -> String {
    match counterexample.steps_to_loop {
        Some(start) => format!("on a run that loops after {}", counted(start, "step")),
        None => format!("after {}", counted(counterexample.steps, "step")),
    }
}

pub fn replay_command(trace_file: &str) -> String {
    format!("rendez replay {}", shell_quoted(trace_file))
}

/// The runs that give a measure's least and greatest reading, as far as there are any.
pub fn runs_of_bounds<'f>(finding: &'f Finding) -> Vec<&'f Exhibit> {
    let Some(bounds) = &finding.bounds else { return Vec::new() };
    bounds.iter().flatten().map(|bound| &bound.exhibit).collect()
}
