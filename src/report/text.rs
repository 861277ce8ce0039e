//! Verdicts in plain words.

use super::findings::{Exhibit, Finding, status_of};
use super::wording::{expected_readings_text, range_text, replay_command, runs_of_bounds, when_it_fails};
use crate::Status;
use crate::args::View;
use crate::chart::{self, Chart};
use crate::console::{BAD, FAINT, GOOD, OPEN, break_at_commas, counted, inert, paint};
use crate::inputs::{Job, family_name};
use crate::trace::explain::explain;
use crate::trace::folder::TraceFolder;
use crate::trace::remark::Remark;
use crate::trace::timeline::{Fields, Timeline};
use crate::watchdog::Watchdog;
use num_bigint::BigUint;
use rendez_runtime::bytecode::ClaimKind;
use rendez_runtime::engine::SearchSummary;
use rendez_runtime::ledger::{EngineKind, Verdict};
use rendez_runtime::model::System;
use rendez_runtime::reduce::Reductions;
use std::borrow::Borrow;

/// A longer chart shows only its end; `replay` shows it all.
const CHART_ROWS: usize = 80;
const MOST_DIGITS: usize = 15;
const LINE_WIDTH: usize = 110;
/// Of the word that begins a line, such as "holds".
const WORD_WIDTH: usize = 8;
/// Where the text after that word begins: two spaces stand before the word, and one after it.
const TEXT_COLUMN: usize = WORD_WIDTH + 3;

/// To follow a run's figures.
pub fn reduced_by(reductions: Reductions) -> String {
    let names = reductions.names();
    if names.is_empty() { String::new() } else { format!("; reduced by {}", names.join(", ")) }
}

/// A count that is too long to read comes with three digits and a power of ten.
pub(super) fn roughly_counted(count: &BigUint, noun: &str) -> String {
    let digits = count.to_string();
    if digits.len() <= MOST_DIGITS {
        return counted(count, noun);
    }
    format!("{}.{}e{} {noun}s", &digits[..1], &digits[1..3], digits.len() - 1)
}

/// What a search has counted as its states.
pub fn unit_of(search: &SearchSummary) -> &'static str {
    if search.engine == EngineKind::Zones { "zone" } else { "state" }
}

pub fn show_counts(search: &SearchSummary, seconds: f64, watchdog: &Watchdog) {
    let SearchSummary { counts, reductions, .. } = *search;
    let exact = search.exact_counts();
    let mut figures = roughly_counted(&exact.states, unit_of(search));
    if search.engine == EngineKind::Diagrams {
        figures += " in diagrams";
    }
    // Diagrams count the transitions only once they have all states.
    if search.engine != EngineKind::Diagrams || counts.stop.is_none() || counts.transitions > 0 {
        figures += &format!(", {}", roughly_counted(&exact.transitions, "transition"));
    }
    figures += &format!(", {seconds:.2} s{}", reduced_by(reductions));
    match counts.stop {
        Some(stop) => say!("  {} {}, after {figures}", paint(OPEN, "stopped:"), watchdog.explain(stop)),
        None => say!("  {}", paint(FAINT, figures)),
    }
}

/// Breaks a long list between its items.
pub(super) fn wrap_list(text: &str, indent: usize) -> String {
    let line_break = format!("\n{}", " ".repeat(indent));
    break_at_commas(text, LINE_WIDTH - indent).join(&line_break)
}

/// Shows a line of the report: a word in colour, then the text in a column of its own.
pub(super) fn line(style: anstyle::Style, word: &str, text: &str) {
    say!("  {} {text}", paint(style, format!("{word:<WORD_WIDTH$}")));
}

/// The same for a list, which is wrapped.
pub(super) fn list_line(style: anstyle::Style, word: &str, list: &str) {
    line(style, word, &wrap_list(list, TEXT_COLUMN));
}

/// The members of each family that follow each other.
pub(super) fn families<'p, F: Borrow<Finding<'p>>>(findings: &[F]) -> impl Iterator<Item = &[F]> {
    findings.chunk_by(|one, next| family_name(&one.borrow().claim.name) == family_name(&next.borrow().claim.name))
}

/// The names, with the members of a family that follow each other as one.
pub fn names(findings: &[&Finding]) -> String {
    let mut names = Vec::new();
    for members in families(findings) {
        let first = &members[0].claim.name;
        names.push(match members.len() {
            1 => first.clone(),
            count => format!("{} ({})", family_name(first), counted(count, "member")),
        });
    }
    names.join(", ")
}

/// The claims that hold, then each claim that has more to tell, then those that are unknown. Saves their runs.
///
/// A result that was expected gets its chart only if this is the command's only run. Among many runs the charts
/// would bury what needs attention.
pub fn show_findings<'s>(
    job: &Job,
    system: &'s System<'s>,
    findings: &mut [Finding],
    folder: &mut TraceFolder,
    is_only_run: bool,
) {
    // No verdict waits for a long run to be saved, so then all runs come last.
    let has_long_run = findings.iter().flat_map(Finding::exhibits).any(Exhibit::is_long);
    let mut save_and_show_runs = |finding: &mut Finding| {
        finding.save_traces(job, system, folder);
        let is_in_full = is_only_run || !is_as_expected(finding);
        let has_runs_to_show = finding.exhibit.is_some() || (is_in_full && !runs_of_bounds(finding).is_empty());
        if has_long_run && has_runs_to_show {
            line(FAINT, "run", &format!("for {}", finding.claim.name));
        }
        show_runs(job, system, finding, is_in_full);
    };

    show_proved(findings);
    for finding in findings.iter_mut() {
        show_result(finding);
        if !has_long_run {
            save_and_show_runs(finding);
        }
    }
    show_unknown(findings);
    if has_long_run {
        findings.iter_mut().for_each(save_and_show_runs);
    }
}

/// One claim whose runs have been saved. It gets a chart unless it is as expected.
pub fn show_finding<'s>(job: &Job, system: &'s System<'s>, finding: &Finding) {
    show_result(finding);
    show_runs(job, system, finding, !is_as_expected(finding));
}

fn show_result(finding: &Finding) {
    match readings_text(finding) {
        Some(readings) => show_measure(finding, &readings),
        None => show_verdict(finding),
    }
}

fn show_runs<'s>(job: &Job, system: &'s System<'s>, finding: &Finding, is_in_full: bool) {
    if let Some(exhibit) = &finding.exhibit {
        if is_in_full {
            show_chart(job, system, exhibit);
        }
        show_replay_command(exhibit);
    }
    if is_in_full {
        if let Some(exhibit) = finding.run_out_of_bounds() {
            show_chart(job, system, exhibit);
        }
        for exhibit in runs_of_bounds(finding) {
            show_replay_command(exhibit);
        }
    }
}

fn is_as_expected(finding: &Finding) -> bool {
    finding.status() == Status::AsExpected
}

fn show_proved(findings: &[Finding]) {
    let is_proved =
        |finding: &&Finding| finding.verdict == Verdict::Holds && is_as_expected(finding) && !finding.is_measure();
    let proved: Vec<&Finding> = findings.iter().filter(is_proved).collect();
    if !proved.is_empty() {
        list_line(GOOD, "holds", &names(&proved));
    }
}

pub fn show_unknown(findings: &[Finding]) {
    let is_unknown = |finding: &&Finding| finding.verdict == Verdict::Unknown;
    let (unknown, unsupported): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().filter(is_unknown).partition(|finding| finding.obstacle.is_none());
    if let Some(reason) = unsupported.first().and_then(|finding| finding.obstacle) {
        let reason = paint(FAINT, format!("({reason}; leave out --engine)"));
        line(OPEN, "unknown", &format!("{} {reason}", wrap_list(&names(&unsupported), TEXT_COLUMN)));
    }
    if unknown.is_empty() {
        return;
    }
    let is_error =
        |finding: &Finding| matches!(finding.claim.kind, ClaimKind::NoError) && finding.verdict == Verdict::Fails;
    let reason = if findings.iter().any(is_error) {
        " (nothing is proved while there is an error)"
    } else if status_of(findings) == Status::Unexpected {
        " (--keep-going goes on after a failure)"
    } else if unknown.iter().all(|finding| finding.is_moot) {
        " (--stop-when-found has ended the run)"
    } else {
        ""
    };
    line(OPEN, "unknown", &format!("{}{}", wrap_list(&names(&unknown), TEXT_COLUMN), paint(FAINT, reason)));
}

/// `None` unless the finding is a measure that is complete.
pub(super) fn readings_text(finding: &Finding) -> Option<String> {
    let [_, greatest] = finding.bounds.as_ref()?;
    Some(match finding.range() {
        Some((least, None)) => format!("{}: it can run for ever", range_text(finding.claim, least, None)),
        Some((least, most)) => range_text(finding.claim, least, most),
        None if greatest.is_some() => "no reading: it starts, and never stops".into(),
        None => "no reading".into(),
    })
}

fn show_measure(finding: &Finding, readings: &str) {
    let result = format!("{} = {readings}", finding.claim.name);
    match expected_readings_text(finding.claim.expected) {
        Some(expected) if finding.verdict == Verdict::Fails => {
            line(BAD, "FAILS", &format!("{result}, but {expected} was expected"));
        }
        Some(_) => line(GOOD, "measured", &format!("{result}, as expected")),
        None => line(GOOD, "measured", &result),
    }
}

/// Shows nothing for a claim that simply holds or is unknown, since those are listed together.
fn show_verdict(finding: &Finding) {
    let name = &finding.claim.name;
    match finding.verdict {
        Verdict::Fails => show_failure(finding),
        Verdict::Holds if !is_as_expected(finding) => {
            line(BAD, "HOLDS", &format!("{name}, but it was expected to fail"));
        }
        Verdict::Holds if finding.exhibit.is_some() => line(GOOD, "witness", &format!("for {name}")),
        Verdict::Holds | Verdict::Unknown => {}
    }
}

fn show_failure(finding: &Finding) {
    let no_run = match finding.run_lost_to {
        Some(_) => "its run is too long for the budget",
        None => "no single run can show why",
    };
    let name = &finding.claim.name;
    let when = finding.exhibit.as_ref().map(when_it_fails);
    match when {
        Some(when) if is_as_expected(finding) => line(GOOD, "fails", &format!("{name}, as expected, {when}")),
        None if is_as_expected(finding) => line(GOOD, "fails", &format!("{name}, as expected; {no_run}")),
        Some(when) => line(BAD, "FAILS", &format!("{name} {when}")),
        None => line(BAD, "FAILS", &format!("{name}; {no_run}")),
    }
}

fn show_replay_command(exhibit: &Exhibit) {
    if let Some(file) = &exhibit.file {
        let command = replay_command(&inert(&file.display().to_string()));
        say!("{}{}", " ".repeat(TEXT_COLUMN), paint(FAINT, command));
    }
}

fn show_chart<'s>(job: &Job, system: &'s System<'s>, exhibit: &Exhibit) {
    // The last rows cost little, but the explanation goes through the whole run again.
    let ending = if exhibit.is_long() && system.budget.check().is_err() {
        vec![Remark::plain("The budget has ended, so the run is not explained.")]
    } else {
        explain(job, system, exhibit.path, exhibit.shows, exhibit.shown)
    };
    let timeline = Timeline::new(job, system, exhibit.path, String::new(), ending, Fields::Bare);
    if let Ok(chart) = Chart::new(&timeline, &View::default()) {
        say!("");
        chart::text::show(&chart, job.sources, CHART_ROWS);
    }
}
