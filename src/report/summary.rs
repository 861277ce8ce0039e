//! What the text report says across runs: headings, tables, warnings, and the total.

use super::assumptions;
use super::coverage::{PendingWarnings, Warning};
use super::findings::Finding;
use super::sweep_table::SweepTable;
use super::text::wrap_list;
use crate::Status;
use crate::console::{BAD, FAINT, GOOD, OPEN, STRONG, counted, paint};
use crate::inputs::{Job, NotStarted, identity, settings_text};
use rendez_compiler::Setting;
use rendez_runtime::ledger::Verdict;
use std::collections::HashSet;
use std::mem::take;
use std::path::PathBuf;

/// A constant is left out of the heading if its value is longer than this.
const LONGEST_VALUE: usize = 40;

/// Of a model with more constants than this, the heading has only those that the scenario sets.
const FEW_CONSTANTS: usize = 6;

/// Of the further lines of a long list of constants: they stand below its first name.
const CONSTANTS_INDENT: usize = "  with ".len();

#[derive(Default)]
pub struct Summary {
    is_verbose: bool,
    file: String,
    scenario: String,
    /// Those of the scenario's previous run.
    constants: Vec<Setting>,
    /// That of the scenario, if it has one.
    table: Option<SweepTable>,
    /// What holds in every run of the previous table.
    claims_of_last_table: Vec<String>,
    scenario_warnings: PendingWarnings,
    overall_warnings: PendingWarnings,
    files: HashSet<PathBuf>,
    runs: usize,
    totals: Totals,
}

impl Summary {
    pub fn new(is_verbose: bool) -> Self {
        Summary { is_verbose, ..Summary::default() }
    }

    /// For a run that is reported in full.
    pub fn begin_run(&mut self, job: &Job) {
        self.enter_scenario_of(job);
        self.show_title(job.title());

        let is_new = |new: &Setting| !self.constants.iter().any(|old| old.name == new.name && old.value == new.value);
        self.show_constants(job, |setting| !setting.is_chosen && is_new(setting));
        self.constants = job.constants.clone();
    }

    /// For a run that is reported as a row.
    pub fn table_for(&mut self, job: &Job) -> &mut SweepTable {
        self.enter_scenario_of(job);
        if self.table.is_none() {
            self.show_title(job.run.scenario.clone());
            self.show_constants(job, |setting| !job.sweep.varies(&setting.name));
            assumptions::show(job);
        }
        self.table.get_or_insert_with(|| SweepTable::begin(job))
    }

    fn enter_scenario_of(&mut self, job: &Job) {
        if self.file != job.file_name() || self.scenario != job.run.scenario {
            self.end_scenario();
            self.file = job.file_name();
            self.scenario = job.run.scenario.clone();
            self.files.insert(identity(job.path));
        }
    }

    fn show_title(&self, title: String) {
        let gap = if self.runs > 0 { "\n" } else { "" };
        say!("{gap}{} {}", paint(FAINT, format!("{}:", self.file)), paint(STRONG, title));
    }

    fn show_constants(&self, job: &Job, is_wanted: impl Fn(&Setting) -> bool) {
        let shows_all = self.is_verbose || job.constants.len() <= FEW_CONSTANTS;
        let is_shown = |setting: &&Setting| {
            is_wanted(setting) && (shows_all || setting.is_set) && setting.value.to_string().len() <= LONGEST_VALUE
        };
        let constants = settings_text(job.constants.iter().filter(is_shown));
        if !constants.is_empty() {
            let lead = if self.constants.is_empty() { "with" } else { "now with" };
            say!("  {}", paint(FAINT, wrap_list(&format!("{lead} {constants}"), CONSTANTS_INDENT)));
        }
    }

    pub fn end_run(&mut self, job: &Job, findings: &[Finding], warnings: Option<Vec<Warning>>) {
        self.runs += 1;
        for warning in warnings.into_iter().flatten().filter(|warning| self.is_verbose || !warning.is_idle) {
            if warning.kind.is_about_all_runs() {
                self.overall_warnings.add(job, warning);
            } else {
                self.scenario_warnings.add(job, warning);
            }
        }
        for finding in findings {
            self.totals.count(finding);
        }
    }

    fn end_scenario(&mut self) {
        if let Some(table) = self.table.take() {
            table.end(&mut self.claims_of_last_table);
        }
        take(&mut self.scenario_warnings).show(self.is_verbose);
        self.constants.clear();
    }

    pub fn end_runs(&mut self) {
        self.end_scenario();
        let mut warnings = take(&mut self.overall_warnings);
        if !self.is_verbose {
            warnings.drop_those_on_shared_files(&self.files);
        }
        if self.runs > 1 && !warnings.is_empty() {
            say!("\n{}", paint(FAINT, "In all complete runs:"));
        }
        warnings.show(self.is_verbose);
    }

    pub fn finish(mut self, not_started: Option<NotStarted>) {
        self.end_runs();
        if let Some(not_started) = not_started {
            not_started.show();
            self.totals.lacks_runs = true;
        }
        if self.runs > 0 {
            say!("\n{} in {}: {}.", self.totals.verdict(), counted(self.runs, "run"), self.totals.to_text());
        }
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
