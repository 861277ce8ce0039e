//! Verdicts in plain words.

use super::findings::{Exhibit, Finding};
use crate::Status;
use crate::args::View;
use crate::chart::{self, Chart};
use crate::console::{BAD, FAINT, GOOD, OPEN, counted, inert, paint};
use crate::inputs::Job;
use crate::trace::explain::explain;
use crate::trace::timeline::Timeline;
use crate::watchdog::Watchdog;
use rendez_runtime::bytecode::{ClaimKind, Expected};
use rendez_runtime::model::System;
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::{Counts, Verdict};

/// A longer chart shows only its end; `replay` shows it all.
const CHART_ROWS: usize = 80;
const WIDTH: usize = 110;

/// To follow a run's figures.
pub fn reduced_by(reductions: Reductions) -> String {
    let names = reductions.names();
    if names.is_empty() { String::new() } else { format!("; reduced by {}", names.join(", ")) }
}

pub fn show_counts(counts: Counts, reductions: Reductions, seconds: f64, watchdog: &Watchdog) {
    let figures = format!(
        "{}, {}, {seconds:.2} s{}",
        counted(counts.states, "state"),
        counted(counts.transitions, "transition"),
        reduced_by(reductions)
    );
    match counts.stop {
        Some(stop) => say!("  {} {}, after {figures}", paint(OPEN, "stopped:"), watchdog.explain(stop)),
        None => say!("  {}", paint(FAINT, figures)),
    }
}

/// Breaks a long list between its items.
pub(super) fn wrap_list(text: &str, indent: usize) -> String {
    let separator =
        textwrap::WordSeparator::Custom(|list| Box::new(list.split_inclusive(", ").map(textwrap::core::Word::from)));
    let options = textwrap::Options::new(WIDTH - indent).word_separator(separator).break_words(false);
    textwrap::wrap(text, options).join(&format!("\n{}", " ".repeat(indent)))
}

pub(super) fn line(style: anstyle::Style, word: &str, text: &str) {
    say!("  {} {text}", paint(style, format!("{word:<8}")));
}

/// The names, with the members of a family that follow each other as one.
pub fn names(findings: &[&Finding]) -> String {
    let family = |finding: &&Finding| finding.claim.name.split('[').next().map(String::from);
    let name = |members: &[&Finding]| match members {
        [only] => only.claim.name.clone(),
        _ => format!("{} ({})", family(&members[0]).unwrap_or_default(), counted(members.len(), "member")),
    };
    findings.chunk_by(|a, b| family(a) == family(b)).map(name).collect::<Vec<_>>().join(", ")
}

fn readings(finding: &Finding) -> Option<String> {
    let [least, most] = finding.bounds.as_ref()?.each_ref().map(|bound| bound.as_ref().map(|bound| bound.ticks));
    Some(match (least.flatten(), most) {
        (Some(least), Some(Some(most))) => format!("{least}..{most} ticks"),
        (Some(least), _) => format!("{least}..* ticks: it can run for ever"),
        (None, Some(_)) => "no reading: it starts, and never stops".into(),
        (None, None) => "no reading".into(),
    })
}

/// A failure that was expected gets its chart only `with_all_charts`.
pub fn show_findings<'s>(job: &Job, system: &'s System<'s>, findings: &[Finding], with_all_charts: bool) {
    let is_proved = |finding: &&Finding| {
        finding.verdict == Verdict::Holds && finding.status() == Status::AsExpected && !finding.is_measure()
    };
    let proved: Vec<&Finding> = findings.iter().filter(is_proved).collect();
    if !proved.is_empty() {
        line(GOOD, "holds", &wrap_list(&names(&proved), 11));
    }
    for finding in findings {
        let name = &finding.claim.name;
        let is_expected = finding.status() == Status::AsExpected;
        match (finding.verdict, readings(finding), finding.claim.expected) {
            (Verdict::Fails, Some(found), Expected::Readings(least, most)) => {
                line(
                    BAD,
                    "FAILS",
                    &format!(
                        "{name} = {found}, but {least}..{} was expected",
                        most.map_or("*".into(), |most| most.to_string())
                    ),
                );
            }
            (_, Some(found), expected) => line(
                GOOD,
                "measured",
                &format!("{name} = {found}{}", if expected == Expected::Anything { "" } else { ", as expected" }),
            ),
            (Verdict::Holds, ..) if !is_expected => line(BAD, "HOLDS", &format!("{name}, but it was expected to fail")),
            (Verdict::Holds, ..) if finding.exhibit.is_some() => line(GOOD, "witness", &format!("for {name}")),
            (Verdict::Fails, ..) => {
                let how =
                    finding.exhibit.as_ref().map_or("; no single run can show why".into(), |exhibit| {
                        match exhibit.path.cycle {
                            Some(start) => format!(" on a run that loops after {}", counted(start, "step")),
                            None => format!(" after {}", counted(exhibit.path.length(), "step")),
                        }
                    });
                if is_expected {
                    line(GOOD, "fails", &format!("{name}, as expected,{how}").replace(",;", ";"))
                } else {
                    line(BAD, "FAILS", &format!("{name}{how}"))
                }
            }
            _ => {}
        }
        let bounds = finding
            .bounds
            .iter()
            .flatten()
            .flatten()
            .map(|bound| &bound.exhibit)
            .filter(|_| with_all_charts || !is_expected);
        for exhibit in finding.exhibit.iter().filter(|_| with_all_charts || !is_expected) {
            show_chart(job, system, exhibit);
        }
        for file in finding.exhibit.iter().chain(bounds).filter_map(|exhibit| exhibit.file.as_ref()) {
            let path = inert(&file.display().to_string());
            say!(
                "           {}",
                paint(FAINT, format!("rendez replay {}", shlex::try_quote(&path).unwrap_or_default()))
            );
        }
    }
    let open: Vec<&Finding> = findings.iter().filter(|finding| finding.verdict == Verdict::Unknown).collect();
    if !open.is_empty() {
        let has_error = findings
            .iter()
            .any(|finding| matches!(finding.claim.kind, ClaimKind::NoError) && finding.verdict == Verdict::Fails);
        let why = match super::findings::status_of(findings) {
            _ if has_error => " (nothing is proved while there is an error)",
            Status::Unexpected => " (--keep-going goes on after a failure)",
            _ => "",
        };
        line(OPEN, "unknown", &format!("{}{}", wrap_list(&names(&open), 11), paint(FAINT, why)));
    }
}

pub fn show_chart<'s>(job: &Job, system: &'s System<'s>, exhibit: &Exhibit) {
    let ending = explain(job, system, &exhibit.path, exhibit.shows, exhibit.shown);
    let timeline = Timeline::new(job, system, &exhibit.path, String::new(), ending);
    if let Ok(chart) = Chart::new(&timeline, &View::default()) {
        say!("\n{}", chart::text::draw(&chart, job.sources, CHART_ROWS));
    }
}
