//! Reports the runs of `verify` as they end, in every form that was asked for.

use super::coverage::{InstanceRow, Warning};
use super::findings::{Finding, status_of};
use super::junit::Junit;
use super::sizes::Sizes;
use super::summary::Summary;
use super::sweep_table::{News, news_of};
use super::{assumptions, coverage, json, lossy, partition, text};
use crate::checkpoint::History;
use crate::console::{FAINT, STRONG, holding_lines, inert, paint, write_lines};
use crate::inputs::{Job, NotStarted};
use crate::trace::folder::TraceFolder;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_runtime::engine::{SearchSummary, has_large_constants, obstacle};
use rendez_runtime::ledger::{EngineKind, Verdict, are_expected_failures_found};
use rendez_runtime::model::System;
use rendez_runtime::reduce::{Reductions, SYMMETRY, Symmetry};
use rendez_runtime::verify::Report;

/// What a run's search found, and how it went about it.
pub struct Searched {
    pub report: Report,
    pub seconds: f64,
    pub history: History,
}

/// The same, in the model's terms.
struct Described<'j> {
    searched: &'j Searched,
    findings: Vec<Finding<'j>>,
    sizes: Option<Sizes>,
    /// `None` unless every state was seen.
    remarks: Option<Vec<Warning>>,
    table: Option<Vec<InstanceRow>>,
}

pub struct Reporter<'a> {
    args: &'a args::Verify,
    watchdog: &'a Watchdog,
    is_only_run: bool,
    junit: Junit<'a>,
    folder: TraceFolder,
    summary: Summary,
    runs: Vec<json::Object>,
    status: Outcome,
    pub not_started: Option<NotStarted>,
}

impl<'a> Reporter<'a> {
    pub fn new(args: &'a args::Verify, watchdog: &'a Watchdog, junit: Junit<'a>, is_only_run: bool) -> Self {
        let folder = TraceFolder::new(&args.claims.traces, watchdog);
        let summary = Summary::new(args.verbose);
        Reporter {
            args,
            watchdog,
            is_only_run,
            junit,
            folder,
            summary,
            runs: Vec::new(),
            status: Ok(Status::AsExpected),
            not_started: None,
        }
    }

    pub fn add<'s>(&mut self, job: &Job, system: &'s System<'s>, searched: Searched) {
        let report = &searched.report;
        let mut findings = Finding::all(job, system, &report.decisions);
        if self.args.stop_when_found && are_expected_failures_found(&job.program, &report.decisions) {
            for finding in findings.iter_mut().filter(|finding| finding.verdict == Verdict::Unknown) {
                finding.is_moot = true;
            }
        }
        self.status = self.status.map(|status| status.max(status_of(&findings)));

        let sizes = Sizes::of(job, system, &report.search);
        let remarks = coverage::remarks(job, system, report);
        let table = report
            .search
            .coverage
            .as_ref()
            .filter(|_| self.args.coverage)
            .map(|seen| coverage::table(job, system, seen));
        let mut described = Described { searched: &searched, findings, sizes, remarks, table };
        if self.args.search.json {
            for finding in &mut described.findings {
                finding.save_traces(job, system, &mut self.folder);
            }
            self.junit.add_run(job, &described.findings, searched.seconds);
            self.runs.push(to_json(job, system, described));
        } else if self.fits_a_row(job, &described) {
            self.show_as_row(job, system, described);
        } else {
            self.show_in_full(job, system, described);
        }
        self.status = assumptions::require_a_run(job, system, &report.decisions).and(self.status);
    }

    /// Some flags have more to say of each run than a row can hold.
    fn fits_a_row(&self, job: &Job, described: &Described) -> bool {
        let args::Verify { verbose, coverage, witness, checkpoints, .. } = self.args;
        let is_exact = described.searched.report.search.loss.is_none();
        job.sweep.runs > 1 && is_exact && !(*verbose || *coverage || *witness || checkpoints.are_wanted())
    }

    fn show_in_full<'s>(&mut self, job: &Job, system: &'s System<'s>, described: Described) {
        let Described { searched, mut findings, sizes, remarks, table } = described;
        let search = &searched.report.search;
        self.summary.begin_run(job);
        text::show_counts(search, searched.seconds, self.watchdog);
        write_lines(self.notes_on_method(job, system, search, &findings));
        searched.history.show();
        if let Some(ranks) = &search.ranks {
            partition::show(ranks, &findings);
        }
        if let Some(loss) = search.loss {
            lossy::show(loss, search.counts);
        }
        if let Some(sizes) = sizes {
            sizes.show();
        }
        assumptions::show(job);
        text::show_findings(job, system, &mut findings, &mut self.folder, self.is_only_run);
        self.junit.add_run(job, &findings, searched.seconds);
        if let Some(table) = table {
            coverage::show_table(&table);
        }
        self.summary.end_run(job, &findings, remarks);
    }

    /// What a sweep meets for the first time is also told in full, below its table.
    fn show_as_row<'s>(&mut self, job: &Job, system: &'s System<'s>, described: Described) {
        let Described { searched, mut findings, sizes, remarks, .. } = described;
        let search = &searched.report.search;
        let notes = self.notes_on_method(job, system, search, &findings);
        let table = self.summary.table_for(job);
        table.add_row(job, search, searched.seconds, &findings);
        table.notes.extend(notes);
        for finding in &mut findings {
            finding.save_traces(job, system, &mut self.folder);
        }

        let ((), details) = holding_lines(|| {
            if search.counts.stop.is_some() && table.is_new(News::Stop) {
                text::show_counts(search, searched.seconds, self.watchdog);
                sizes.iter().for_each(Sizes::show);
            }
            for finding in findings.iter().filter(|finding| news_of(finding).is_some_and(|news| table.is_new(news))) {
                text::show_finding(job, system, finding);
            }
            if findings.iter().any(|finding| finding.verdict == Verdict::Unknown) && table.is_new(News::Unknown) {
                text::show_unknown(&findings);
            }
        });
        if !details.is_empty() {
            table.details.push(format!("\n  {} {}", paint(FAINT, "first in"), paint(STRONG, job.title())));
            table.details.extend(details);
        }
        self.junit.add_run(job, &findings, searched.seconds);
        self.summary.end_run(job, &findings, remarks);
    }

    /// Why an engine or a reduction that could help was not used.
    fn notes_on_method<'s>(
        &self,
        job: &Job,
        system: &'s System<'s>,
        search: &SearchSummary,
        findings: &[Finding],
    ) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(reason) = &search.kept_explicit {
            notes.push(format!("  kept explicit by {}", inert(reason)));
        }
        if search.counts.stop.is_some()
            && let Some(flag) = self.args.search.flag_against_zones(&self.args.checkpoints)
            && could_use_zones(job, findings)
        {
            notes.push(format!(
                "  kept explicit by {flag}; with time constants this large, try --engine zones in its place"
            ));
        }
        let wants_symmetry = self.args.search.reductions(Reductions::ALL).has(&SYMMETRY) && search.loss.is_none();
        if wants_symmetry
            && !search.reductions.has(&SYMMETRY)
            && let Some(reason) = Symmetry::obstacle(system)
        {
            notes.push(format!("  not reduced by symmetry: {}", inert(&reason)));
        }
        notes
    }

    /// Ends the report without a total, for a command that verifies more than once. Gives the entries for `--json`, and
    /// the JUnit report, both unwritten.
    pub fn into_parts(mut self) -> (Vec<json::Object>, Junit<'a>) {
        self.summary.end_runs();
        (self.runs, self.junit)
    }

    pub fn finish(mut self) -> Outcome {
        if let Some(not_started) = &self.not_started {
            self.status = self.status.map(|status| status.max(Status::Inconclusive));
            self.junit.add_not_started(not_started.text());
        }
        if self.args.search.json {
            json::print_started_runs(self.runs, self.not_started)
        } else {
            self.summary.finish(self.not_started)
        }
        self.junit.finish().and(self.status)
    }
}

/// Whether zones are likely to decide a claim that is left unknown.
fn could_use_zones(job: &Job, findings: &[Finding]) -> bool {
    let is_for_zones = |finding: &Finding| {
        finding.verdict == Verdict::Unknown && obstacle(EngineKind::Zones, &job.program, &finding.claim.kind).is_none()
    };
    has_large_constants(&job.program) && findings.iter().any(is_for_zones)
}

fn to_json(job: &Job, system: &System, described: Described) -> json::Object {
    let Described { searched, findings, sizes, remarks, table } = described;
    let search = &searched.report.search;
    let is_complete = search.loss.is_none() && findings.iter().all(|finding| finding.verdict != Verdict::Unknown);
    let mut run = json::run(job, search, is_complete, searched.seconds);

    json::add_method(&mut run, search.engine, search.reductions);
    if let Some(reason) = &search.kept_explicit {
        run.insert("kept_explicit".into(), reason.as_str().into());
    }
    if let Some(loss) = search.loss {
        lossy::add_to(&mut run, loss);
    }
    if let Some(sizes) = sizes {
        sizes.add_to(&mut run);
    }
    searched.history.add_to(&mut run);
    if let Some(ranks) = &search.ranks {
        partition::add_to(&mut run, ranks, &findings);
    }
    assumptions::add_to(&mut run, job, system, &searched.report.decisions);
    json::add_findings(&mut run, &findings);
    json::add_coverage(&mut run, job, remarks.as_deref().unwrap_or_default(), table.as_deref());
    run
}
