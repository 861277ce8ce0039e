//! The `--junit` report: a suite for each run, and a case for each claim.

use super::findings::Finding;
use crate::console::{counted, inert};
use crate::inputs::Job;
use crate::outputs::write_file;
use crate::{Outcome, Status};
use rendez_runtime::bytecode::Expected;
use rendez_runtime::verify::Verdict;
use std::path::Path;

pub struct Junit<'a> {
    file: Option<&'a Path>,
    suites: Vec<String>,
    total: Tally,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    tests: usize,
    failures: usize,
    errors: usize,
    seconds: f64,
}

impl Tally {
    fn count(&mut self, statuses: &[Status], seconds: f64) {
        self.tests += statuses.len();
        self.failures += statuses.iter().filter(|&&status| status == Status::Unexpected).count();
        self.errors += statuses.iter().filter(|&&status| status == Status::Inconclusive).count();
        self.seconds += seconds;
    }

    fn attributes(self) -> String {
        let Tally { tests, failures, errors, seconds } = self;
        format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#)
    }
}

struct Case {
    name: String,
    status: Status,
    message: String,
    details: Vec<String>,
}

/// XML 1.0 has no way to write a control character, U+FFFE or U+FFFF.
fn escape(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into()
}

fn message(finding: &Finding) -> String {
    let ticks = |ticks: Option<u64>| ticks.map_or("*".into(), |ticks| ticks.to_string());
    match (finding.verdict, finding.claim.expected, &finding.bounds, &finding.exhibit) {
        (Verdict::Fails, Expected::Readings(least, most), Some(bounds), _) => {
            let found = match bounds {
                [Some(low), Some(high)] => format!("{}..{} ticks", ticks(low.ticks), ticks(high.ticks)),
                _ => "no reading".into(),
            };
            format!("{found}, but {least}..{} was expected", ticks(most))
        }
        (Verdict::Fails, .., Some(exhibit)) => match exhibit.path.cycle {
            Some(start) => format!("fails on a run that loops after {}", counted(start, "step")),
            None => format!("fails after {}", counted(exhibit.path.length(), "step")),
        },
        (Verdict::Fails, ..) => "fails".into(),
        (Verdict::Holds, ..) => "holds, but it was expected to fail".into(),
        _ => "unknown: the search did not decide this".into(),
    }
}

impl Case {
    fn of(job: &Job, finding: &Finding) -> Self {
        let bounds = finding.bounds.iter().flatten().flatten().map(|bound| &bound.exhibit);
        let files = finding.exhibit.iter().chain(bounds).filter_map(|exhibit| exhibit.file.as_ref());
        let replay =
            |file: &Path| format!("rendez replay {}", shlex::try_quote(&file.to_string_lossy()).unwrap_or_default());
        let place = job.sources.position(finding.claim.span).to_string();
        Case {
            name: finding.claim.name.clone(),
            status: finding.status(),
            message: message(finding),
            details: [place].into_iter().chain(files.map(|file| replay(file))).collect(),
        }
    }

    fn element(&self, suite: &str) -> String {
        let start = format!(r#"    <testcase name="{}" classname="{suite}""#, escape(&self.name));
        // An undecided claim is no skipped test: a dashboard would show that as a pass.
        let (tag, kind) = match self.status {
            Status::AsExpected => return format!("{start}/>\n"),
            Status::Unexpected => ("failure", "unexpected"),
            Status::Inconclusive => ("error", "unknown"),
        };
        let details = self.details.iter().map(|line| escape(line)).collect::<Vec<_>>().join("\n");
        let message = escape(&self.message);
        format!("{start}>\n      <{tag} type=\"{kind}\" message=\"{message}\">{details}</{tag}>\n    </testcase>\n")
    }
}

impl<'a> Junit<'a> {
    /// Writes a report of an error at once, so that a command that is refused or killed leaves no older pass behind.
    pub fn start(file: Option<&'a Path>) -> Outcome<Self> {
        let empty = || Junit { file, suites: Vec::new(), total: Tally::default() };
        let mut unfinished = empty();
        let message = "the input was refused, or the command did not finish".into();
        let case = Case { name: "verify".into(), status: Status::Inconclusive, message, details: Vec::new() };
        unfinished.add_suite("rendez", &[case], 0.0);
        unfinished.finish().map(|()| empty())
    }

    pub fn add_run(&mut self, job: &Job, findings: &[Finding], seconds: f64) {
        if self.file.is_some() {
            let cases: Vec<Case> = findings.iter().map(|finding| Case::of(job, finding)).collect();
            self.add_suite(&format!("{}: {}", job.file_name(), job.title()), &cases, seconds);
        }
    }

    fn add_suite(&mut self, name: &str, cases: &[Case], seconds: f64) {
        let name = escape(name);
        let mut tally = Tally::default();
        let statuses: Vec<Status> = cases.iter().map(|case| case.status).collect();
        tally.count(&statuses, seconds);
        self.total.count(&statuses, seconds);
        let cases: String = cases.iter().map(|case| case.element(&name)).collect();
        self.suites.push(format!("  <testsuite name=\"{name}\" {}>\n{cases}  </testsuite>\n", tally.attributes()));
    }

    pub fn finish(self) -> Outcome<()> {
        let Some(file) = self.file else { return Ok(()) };
        write_file(file, |out| {
            writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
            writeln!(
                out,
                "<testsuites name=\"rendez\" {}>\n{}</testsuites>",
                self.total.attributes(),
                self.suites.concat()
            )
        })
    }
}
