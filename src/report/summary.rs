//! What the text report says across runs: headings, the warnings of each scenario and file, and the total.

use super::coverage::Warning;
use super::findings::Finding;
use super::text::{line, wrap_list};
use crate::Status;
use crate::console::{BAD, FAINT, GOOD, OPEN, STRONG, counted, inert, paint};
use crate::inputs::{Job, NotStarted, settings_text};
use indexmap::IndexMap;
use rendez_compiler::Setting;
use rendez_runtime::ledger::Verdict;

const MOST_WARNINGS_SHOWN: usize = 6;
/// A constant is left out of the heading if its value is longer than this.
const LONGEST_VALUE: usize = 40;
/// Of the further lines of a long list of constants: they stand below its first name.
const CONSTANTS_INDENT: usize = "  with ".len();

#[derive(Default)]
pub struct Summary {
    file: String,
    scenario: String,
    /// Those of the scenario's previous run.
    constants: Vec<Setting>,
    scenario_warnings: PendingWarnings,
    file_warnings: PendingWarnings,
    runs_of_file: usize,
    runs: usize,
    totals: Totals,
}

impl Summary {
    pub fn begin_run(&mut self, job: &Job) {
        if self.file != job.file_name() {
            self.end_file();
        } else if self.scenario != job.run.scenario {
            self.end_scenario();
        }
        self.file = job.file_name();
        self.scenario = job.run.scenario.clone();

        let gap = if self.runs > 0 { "\n" } else { "" };
        say!("{gap}{} {}", paint(FAINT, format!("{}:", self.file)), paint(STRONG, job.title()));
        self.show_new_constants(job);
        self.constants = job.constants.clone();
    }

    /// Those that are not in the run's title, and that the previous run did not have with the same value.
    fn show_new_constants(&self, job: &Job) {
        let is_shown = |setting: &&Setting| !setting.is_chosen && setting.value.to_string().len() <= LONGEST_VALUE;
        let is_new = |new: &&Setting| !self.constants.iter().any(|old| old.name == new.name && old.value == new.value);
        let constants = settings_text(job.constants.iter().filter(is_shown).filter(is_new));
        if !constants.is_empty() {
            let lead = if self.constants.is_empty() { "with" } else { "now with" };
            say!("  {}", paint(FAINT, wrap_list(&format!("{lead} {constants}"), CONSTANTS_INDENT)));
        }
    }

    pub fn end_run(&mut self, findings: &[Finding], warnings: Option<Vec<Warning>>) {
        self.runs += 1;
        self.runs_of_file += 1;
        for warning in warnings.unwrap_or_default() {
            if warning.kind.is_about_whole_file() {
                self.file_warnings.add(&warning);
            } else {
                self.scenario_warnings.add(&warning);
            }
        }
        for finding in findings {
            self.totals.count(finding);
        }
    }

    fn end_scenario(&mut self) {
        show_warnings(&self.scenario_warnings.standing());
        self.scenario_warnings = PendingWarnings::default();
        self.constants.clear();
    }

    pub fn end_file(&mut self) {
        self.end_scenario();
        let warnings = self.file_warnings.standing();
        if self.runs_of_file > 1 && !warnings.is_empty() {
            say!("\n{}", paint(FAINT, format!("{}: in all its complete runs", self.file)));
        }
        show_warnings(&warnings);
        self.file_warnings = PendingWarnings::default();
        self.runs_of_file = 0;
    }

    pub fn finish(mut self, not_started: Option<NotStarted>) {
        self.end_file();
        if let Some(not_started) = not_started {
            not_started.show();
            self.totals.lacks_runs = true;
        }
        if self.runs > 0 {
            say!("\n{} in {}: {}.", self.totals.verdict(), counted(self.runs, "run"), self.totals.to_text());
        }
    }
}

/// Warnings wait until the last run of their scenario or file, since any run may refute them.
#[derive(Default)]
struct PendingWarnings {
    /// By the warning's text, in the order of their first coming.
    is_refuted: IndexMap<String, bool>,
}

impl PendingWarnings {
    fn add(&mut self, warning: &Warning) {
        let text = format!("{} ({})", warning.text, warning.place);
        let is_refuted = self.is_refuted.entry(text).or_default();
        *is_refuted |= warning.is_refuted;
    }

    fn standing(&self) -> Vec<&String> {
        self.is_refuted.iter().filter(|(_, is_refuted)| !**is_refuted).map(|(text, _)| text).collect()
    }
}

fn show_warnings(warnings: &[&String]) {
    for warning in warnings.iter().take(MOST_WARNINGS_SHOWN) {
        line(OPEN, "warning", &inert(warning));
    }
    if warnings.len() > MOST_WARNINGS_SHOWN {
        let more = warnings.len() - MOST_WARNINGS_SHOWN;
        line(OPEN, "warning", &format!("and {more} more; see --coverage and --json"));
    }
}

/// How many claims came to each end, over all runs.
#[derive(Default)]
struct Totals {
    proved: usize,
    measured: usize,
    expected_failures: usize,
    unexpected: usize,
    unknown: usize,
    /// Whether some runs were not started.
    lacks_runs: bool,
}

impl Totals {
    fn count(&mut self, finding: &Finding) {
        match finding.status() {
            Status::Unexpected => self.unexpected += 1,
            Status::Inconclusive => self.unknown += 1,
            Status::AsExpected if finding.is_moot => {}
            Status::AsExpected if finding.verdict == Verdict::Fails => self.expected_failures += 1,
            Status::AsExpected if finding.is_measure() => self.measured += 1,
            Status::AsExpected => self.proved += 1,
        }
    }

    fn verdict(&self) -> String {
        if self.unexpected > 0 {
            paint(BAD, "Not as expected")
        } else if self.unknown > 0 || self.lacks_runs {
            paint(OPEN, "Inconclusive")
        } else {
            paint(GOOD, "All as expected")
        }
    }

    fn to_text(&self) -> String {
        let all = [
            (self.proved, "claim", "proved for every reachable state and run"),
            (self.measured, "measure", "taken"),
            (self.expected_failures, "expected failure", "found"),
            (self.unexpected, "claim", "not as expected"),
            (self.unknown, "claim", "left unknown"),
        ];
        let mut parts = Vec::new();
        for (count, noun, result) in all {
            if count > 0 {
                parts.push(format!("{} {result}", counted(count, noun)));
            }
        }
        parts.join(", ")
    }
}
