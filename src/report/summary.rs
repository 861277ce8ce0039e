//! What the text report says across runs: headings, the warnings of each scenario and file, and the total.

use super::coverage::Notice;
use super::findings::Finding;
use super::text::{line, wrap_list};
use crate::Status;
use crate::console::{BAD, FAINT, GOOD, OPEN, STRONG, counted, inert, paint};
use crate::inputs::{Job, settings_text};
use indexmap::IndexMap;
use rendez_compiler::Setting;
use rendez_runtime::verify::Verdict;

const NOTICES_SHOWN: usize = 6;
/// A constant's value is left out of the heading if it is longer than this.
const LONGEST_VALUE: usize = 40;

/// Warnings, each with whether some run has refuted it.
#[derive(Default)]
struct Warnings(IndexMap<String, bool>);

impl Warnings {
    fn show(&mut self, heading: Option<&str>) {
        let standing: Vec<String> = self.0.drain(..).filter(|(_, is_refuted)| !is_refuted).map(|one| one.0).collect();
        for heading in heading.iter().filter(|_| !standing.is_empty()) {
            say!("\n{}", paint(FAINT, heading));
        }
        for warning in standing.iter().take(NOTICES_SHOWN) {
            line(OPEN, "warning", &inert(warning));
        }
        if standing.len() > NOTICES_SHOWN {
            line(OPEN, "warning", &format!("and {} more; see --coverage and --json", standing.len() - NOTICES_SHOWN));
        }
    }
}

#[derive(Default)]
pub struct Summary {
    file: String,
    scenario: String,
    /// Those of the scenario's previous run.
    constants: Vec<Setting>,
    of_scenario: Warnings,
    /// A scenario leaves out parts of a specification on purpose, so these count over the whole file.
    of_file: Warnings,
    runs_of_file: usize,
    runs: usize,
    proved: usize,
    measured: usize,
    expected_failures: usize,
    unexpected: usize,
    unknown: usize,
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
        let is_new = |one: &&Setting| !self.constants.iter().any(|old| old.name == one.name && old.value == one.value);
        let is_shown = |one: &&Setting| !one.is_chosen && one.value.to_string().len() <= LONGEST_VALUE;
        let others = settings_text(job.constants.iter().filter(is_shown).filter(is_new));
        if !others.is_empty() {
            let lead = if self.constants.is_empty() { "with" } else { "now with" };
            say!("  {}", paint(FAINT, wrap_list(&format!("{lead} {others}"), 7)));
        }
        self.constants = job.constants.clone();
    }

    pub fn end_run(&mut self, findings: &[Finding], notices: Option<Vec<Notice>>) {
        self.runs += 1;
        self.runs_of_file += 1;
        for notice in notices.unwrap_or_default() {
            let warnings = if notice.kind.starts_with("never_") { &mut self.of_file } else { &mut self.of_scenario };
            *warnings.0.entry(format!("{} ({})", notice.text, notice.place)).or_default() |= notice.is_refuted;
        }
        for finding in findings {
            *match (finding.status(), finding.verdict) {
                (Status::Unexpected, _) => &mut self.unexpected,
                (Status::Inconclusive, _) => &mut self.unknown,
                (_, Verdict::Fails) => &mut self.expected_failures,
                _ if finding.is_measure() => &mut self.measured,
                _ => &mut self.proved,
            } += 1;
        }
    }

    fn end_scenario(&mut self) {
        self.of_scenario.show(None);
        self.constants.clear();
    }

    fn end_file(&mut self) {
        self.end_scenario();
        let heading =
            (std::mem::take(&mut self.runs_of_file) > 1).then(|| format!("{}: in all its complete runs", self.file));
        self.of_file.show(heading.as_deref());
    }

    pub fn finish(mut self) {
        self.end_file();
        let parts = [
            (self.proved, "claim", " proved for every reachable state and run"),
            (self.measured, "measure", " taken"),
            (self.expected_failures, "expected failure", " found"),
            (self.unexpected, "claim", " not as expected"),
            (self.unknown, "claim", " left unknown"),
        ];
        let parts: Vec<String> =
            parts.iter().filter(|part| part.0 > 0).map(|(count, noun, rest)| counted(*count, noun) + rest).collect();
        let (style, verdict) = match (self.unexpected, self.unknown) {
            (0, 0) => (GOOD, "All as expected"),
            (0, _) => (OPEN, "Inconclusive"),
            _ => (BAD, "Not as expected"),
        };
        say!("\n{} in {}: {}.", paint(style, verdict), counted(self.runs, "run"), parts.join(", "));
    }
}
