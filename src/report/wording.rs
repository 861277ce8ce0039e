//! Phrases about findings that the text report and the JUnit report share.

use super::findings::{Exhibit, Finding};
use crate::console::{counted, path_argument};
use rendez_runtime::bytecode::{Claim, ClaimKind, Expected};

/// No number is "without bound".
fn reading_text(reading: Option<i64>) -> String {
    match reading {
        Some(reading) => reading.to_string(),
        None => "*".into(),
    }
}

/// A measure's least and greatest reading, as in "2..5 ticks" for a stopwatch and "-1..3" for a number.
pub fn range_text(measure: &Claim, least: i64, most: Option<i64>) -> String {
    let unit = if matches!(measure.kind, ClaimKind::Measure(_)) { " ticks" } else { "" };
    format!("{least}..{}{unit}", reading_text(most))
}

/// What a measure must read, as in "2..5" or "at most 7". `None` if the scenario does not say.
pub fn expected_readings_text(expected: Expected) -> Option<String> {
    match expected {
        Expected::Readings(least, most) => Some(format!("{least}..{}", reading_text(most))),
        Expected::Bounded { at_least, at_most } => {
            let lower = at_least.map(|bound| format!("at least {bound}"));
            let upper = at_most.map(|bound| format!("at most {bound}"));
            Some(Vec::from_iter(lower.into_iter().chain(upper)).join(" and "))
        }
        Expected::Holds | Expected::Fails | Expected::Anything => None,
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
    format!("rendez replay {}", path_argument(trace_file))
}

/// The runs that give a measure's least and greatest reading, as far as there are any.
pub fn runs_of_bounds<'f>(finding: &'f Finding) -> Vec<&'f Exhibit<'f>> {
    let Some(bounds) = &finding.bounds else { return Vec::new() };
    let mut runs: Vec<&Exhibit> = bounds.iter().flatten().map(|bound| &bound.exhibit).collect();
    // Equal readings share a file.
    runs.dedup_by(|one, other| one.file.is_some() && one.file == other.file);
    runs
}
