//! Reports the runs of `verify` as they end, in every form that was asked for.

use super::findings::{Finding, status_of};
use super::junit::Junit;
use super::long_runs::Partition;
use super::lossy::Partial;
use super::sizes::Sizes;
use super::summary::Summary;
use super::{coverage, json, text};
use crate::checkpoint::History;
use crate::inputs::Job;
use crate::trace::folder::TraceFolder;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_runtime::model::System;
use rendez_runtime::reduce::Symmetry;
use rendez_runtime::verify::{Report, Verdict};

/// What a run's search found, and how it went about it.
#[derive(Default)]
pub struct Searched {
    pub report: Report,
    pub seconds: f64,
    pub partial: Option<Partial>,
    pub history: History,
    pub partition: Option<Partition>,
}

pub struct Reporter<'a> {
    args: &'a args::Verify,
    watchdog: &'a Watchdog,
    is_only_run: bool,
    junit: Junit<'a>,
    folder: TraceFolder,
    summary: Summary,
    runs: Vec<json::Object>,
    status: Status,
}

impl<'a> Reporter<'a> {
    pub fn new(args: &'a args::Verify, watchdog: &'a Watchdog, junit: Junit<'a>, is_only_run: bool) -> Self {
        let folder = TraceFolder::new(&args.claims.traces);
        let summary = Summary::default();
        Reporter { args, watchdog, is_only_run, junit, folder, summary, runs: Vec::new(), status: Status::AsExpected }
    }

    pub fn add<'s>(&mut self, job: &Job, system: &'s System<'s>, searched: Searched) {
        let Searched { report, seconds, partial, history, partition } = searched;
        let sizes = report.sizes.as_ref().map(|seen| Sizes::of(job, system, seen));
        let finding = |(claim, decision)| Finding::confirm(job, system, claim, decision, &mut self.folder);
        let findings: Vec<Finding> = report.decisions.iter().enumerate().map(finding).collect();
        let remarks = coverage::remarks(job, system, &report);
        let table =
            report.coverage.as_ref().filter(|_| self.args.coverage).map(|found| coverage::table(job, system, found));
        self.status = self.status.max(status_of(&findings));
        self.junit.add_run(job, &findings, seconds);
        if self.args.search.json {
            let is_complete = partial.is_none() && findings.iter().all(|finding| finding.verdict != Verdict::Unknown);
            let mut run = json::run(job, report.counts, is_complete, seconds);
            json::add_reductions(&mut run, report.reductions);
            for partial in partial.iter() {
                partial.add_to(&mut run);
            }
            for sizes in sizes.iter() {
                sizes.add_to(&mut run);
            }
            history.add_to(&mut run);
            for partition in partition.iter() {
                partition.add_to(&mut run, &findings);
            }
            json::add_findings(&mut run, &findings);
            json::add_coverage(&mut run, job, remarks.as_deref().unwrap_or_default(), table.as_deref());
            return self.runs.push(run);
        }
        self.summary.begin_run(job);
        text::show_counts(report.counts, report.reductions, seconds, self.watchdog);
        if self.args.search.reductions(args::Reduction::Auto).symmetry && partial.is_none() {
            let obstacle = Symmetry::obstacle(system).filter(|_| !report.reductions.symmetry);
            for reason in obstacle.iter() {
                say!("  not reduced by symmetry: {}", crate::console::inert(reason));
            }
        }
        history.show();
        for partition in partition.iter() {
            partition.show(&findings);
        }
        for partial in partial.iter() {
            partial.show(report.counts);
        }
        sizes.iter().for_each(Sizes::show);
        text::show_findings(job, system, &findings, self.is_only_run);
        for table in table.iter() {
            coverage::show_table(table);
        }
        self.summary.end_run(&findings, remarks);
    }

    pub fn finish(self) -> Outcome {
        if self.args.search.json {
            json::print_runs(self.runs)
        } else {
            self.summary.finish()
        }
        self.junit.finish().map(|()| self.status)
    }
}
