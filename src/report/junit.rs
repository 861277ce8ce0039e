//! The `--junit` report: a suite for each run, and a case for each claim.

use super::findings::Finding;
use super::wording::{expected_readings_text, range_text, replay_command, when_it_fails};
use crate::console::inert;
use crate::inputs::Job;
use crate::outputs::{is_stream, write_file};
use crate::{Outcome, Status};
use rendez_runtime::ledger::Verdict;
use std::io::{self, Write};
use std::path::{Component, Path};

pub struct Junit<'a> {
    /// `None` if no report is wanted.
    file: Option<&'a Path>,
    suites: Vec<Suite>,
}

struct Suite {
    name: String,
    class_name: String,
    cases: Vec<Case>,
    seconds: f64,
}

struct Case {
    name: String,
    status: Status,
    /// Written only if the status is not as expected, as are the details.
    message: String,
    details: Vec<String>,
}

impl<'a> Junit<'a> {
    /// Writes a report of an error at once, so that a command that is refused or killed leaves no older pass behind.
    pub fn start(file: Option<&'a Path>) -> Outcome<Self> {
        // A pipe has no older report, and its reader wants one document.
        if let Some(file) = file.filter(|file| !is_stream(file)) {
            let suites = [Suite::unfinished("the input was refused, or the command did not finish".into())];
            write_file(file, |out| write_report(out, &suites))?;
        }
        Ok(Junit { file, suites: Vec::new() })
    }

    pub fn add_run(&mut self, job: &Job, findings: &[Finding], seconds: f64) {
        if self.file.is_some() {
            let name = format!("{}: {}", job.file_name(), job.title());
            let cases =
                findings.iter().filter(|finding| !finding.is_moot).map(|finding| Case::of(job, finding)).collect();
            self.suites.push(Suite { name, class_name: class_name(job), cases, seconds });
        }
    }

    pub fn add_not_started(&mut self, message: String) {
        self.suites.push(Suite::unfinished(message));
    }

    pub fn finish(self) -> Outcome<()> {
        let Some(file) = self.file else { return Ok(()) };
        write_file(file, |out| write_report(out, &self.suites))
    }
}

/// Jenkins takes what stands before the last dot for a package. So the file is the package, and the run is the class.
fn class_name(job: &Job) -> String {
    let mut parts = Vec::new();
    for component in job.path.with_extension("").components() {
        if let Component::Normal(name) = component {
            parts.push(name.to_string_lossy().replace('.', "_"));
        }
    }
    parts.push(job.title().replace('.', "_"));
    parts.join(".")
}

impl Suite {
    fn unfinished(message: String) -> Self {
        let case = Case { name: "verify".into(), status: Status::Inconclusive, message, details: Vec::new() };
        Suite { name: "rendez".into(), class_name: "rendez".into(), cases: vec![case], seconds: 0.0 }
    }
}

impl Case {
    fn of(job: &Job, finding: &Finding) -> Self {
        let mut details = vec![job.sources.position(finding.claim.span).to_string()];
        for exhibit in finding.exhibits() {
            if let Some(file) = &exhibit.file {
                details.push(replay_command(&file.to_string_lossy()));
            }
        }
        let message = match finding.verdict {
            Verdict::Fails => failure_message(finding),
            Verdict::Holds => "holds, but it was expected to fail".into(),
            Verdict::Unknown => "unknown: the search did not decide this".into(),
        };
        Case { name: finding.claim.name.clone(), status: finding.status(), message, details }
    }
}

fn failure_message(finding: &Finding) -> String {
    if let Some(expected) = expected_readings_text(finding.claim.expected)
        && finding.bounds.is_some()
    {
        let found = match finding.range() {
            Some((least, most)) => range_text(finding.claim, least, most),
            None => "no reading".into(),
        };
        return format!("{found}, but {expected} was expected");
    }
    match &finding.exhibit {
        Some(counterexample) => format!("fails {}", when_it_fails(counterexample)),
        None => "fails".into(),
    }
}

fn write_report(out: &mut dyn Write, suites: &[Suite]) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="rendez" {}>"#, totals_as_attributes(suites))?;
    for suite in suites {
        let totals = totals_as_attributes(std::slice::from_ref(suite));
        writeln!(out, r#"  <testsuite name="{}" {totals}>"#, escape(&suite.name))?;
        for case in &suite.cases {
            write_case(out, suite, case)?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn totals_as_attributes(suites: &[Suite]) -> String {
    let cases = || suites.iter().flat_map(|suite| &suite.cases);
    let tests = cases().count();
    let failures = cases().filter(|case| case.status == Status::Unexpected).count();
    let errors = cases().filter(|case| case.status == Status::Inconclusive).count();
    // Not `sum`, which makes -0 of no numbers.
    let seconds = suites.iter().fold(0.0, |total, suite| total + suite.seconds);
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#)
}

fn write_case(out: &mut dyn Write, suite: &Suite, case: &Case) -> io::Result<()> {
    let names = format!(r#"name="{}" classname="{}""#, escape(&case.name), escape(&suite.class_name));
    let (tag, kind) = match case.status {
        Status::AsExpected => return writeln!(out, "    <testcase {names}/>"),
        Status::Unexpected => ("failure", "unexpected"),
        // An undecided claim is no skipped test: a dashboard would show that as a pass.
        Status::Inconclusive => ("error", "unknown"),
    };
    let message = escape(&case.message);
    let details: Vec<String> = case.details.iter().map(|line| escape(line)).collect();
    writeln!(out, "    <testcase {names}>")?;
    writeln!(out, r#"      <{tag} type="{kind}" message="{message}">{}</{tag}>"#, details.join("\n"))?;
    writeln!(out, "    </testcase>")
}

/// XML 1.0 has no way to write a control character, U+FFFE or U+FFFF.
fn escape(text: &str) -> String {
    let writable = inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    html_escape::encode_double_quoted_attribute(&writable).into()
}
