//! Verifies the selected runs at one value of the constant.

use crate::Outcome;
use crate::args::{self, Selection};
use crate::commands::verify::Searcher;
use crate::console::{holding_lines, refuse_with, warn};
use crate::inputs::{Input, Job, Purpose, ends_the_command, family_name, prepare};
use crate::report::boundary::Trial;
use crate::report::json::Object;
use crate::report::junit::Junit;
use crate::report::runs::Reporter;
use indexmap::IndexSet;
use rendez_compiler::Arena;
use rendez_runtime::bytecode::Expected;
use rendez_runtime::ledger::Verdict;
use rendez_runtime::model::System;
use std::path::PathBuf;

pub struct Trials<'a> {
    args: &'a args::Verify,
    files: &'a [PathBuf],
    constant: &'a str,
    searcher: &'a Searcher<'a>,
    /// The runs of the earlier values, those that were skipped too, so that a resumed command numbers its runs alike.
    runs_before: usize,
    /// The families of claims whose `expect … fails` has drawn its warning.
    overruled: IndexSet<String>,
    /// For `--json`: every run so far.
    pub entries: Vec<Object>,
}

impl<'a> Trials<'a> {
    pub fn new(args: &'a args::Verify, files: &'a [PathBuf], constant: &'a str, searcher: &'a Searcher<'a>) -> Self {
        Trials { args, files, constant, searcher, runs_before: 0, overruled: IndexSet::new(), entries: Vec::new() }
    }

    pub fn at(&mut self, value: i64) -> Outcome<Trial<'a>> {
        let arena = Arena::new();
        let junit = Junit::start(self.args.junit.as_deref())?;
        let mut inputs = self.compile(&arena, value)?;
        let count = inputs.iter().map(Input::run_count).sum::<usize>();
        let numbers = self.runs_before..;
        self.runs_before += count;

        let mut reporter = Reporter::new(self.args, self.searcher.watchdog, junit, count == 1);
        let mut report = Vec::new();
        let mut failed = IndexSet::new();
        let mut unknown = IndexSet::new();
        for (number, mut job) in numbers.zip(inputs.iter_mut().flat_map(Input::jobs)) {
            self.expect_all_to_hold(&mut job);
            let system = System::new(&job.program, &self.searcher.watchdog.budget);
            let searched = self.searcher.search(number, &job, &system)?;
            for (claim, decision) in job.program.claims.iter().zip(&searched.report.decisions) {
                let family = family_name(&claim.name).to_string();
                match decision.verdict {
                    Verdict::Holds => {}
                    Verdict::Fails => _ = failed.insert(family),
                    Verdict::Unknown => _ = unknown.insert(family),
                }
            }

            let is_over = !unknown.is_empty() && ends_the_command(searched.report.search.counts.stop);
            let ((), lines) = holding_lines(|| reporter.add(&job, &system, searched));
            report.extend(lines);
            if is_over || !failed.is_empty() && !self.args.claims.keep_going {
                break;
            }
        }

        let ((entries, junit), last_lines) = holding_lines(|| reporter.into_parts());
        report.extend(last_lines);
        self.entries.extend(entries);

        // One failure settles it, whatever is left unknown.
        let (verdict, claims) = if !failed.is_empty() {
            (Verdict::Fails, failed)
        } else if !unknown.is_empty() {
            (Verdict::Unknown, unknown)
        } else {
            (Verdict::Holds, IndexSet::new())
        };
        Ok(Trial { value, verdict, claims: claims.into_iter().collect(), report, junit })
    }

    /// A value at which the model does not compile is neither safe nor unsafe, so it ends the command.
    fn compile<'i>(&self, arena: &'i Arena, value: i64) -> Outcome<Vec<Input<'i>>> {
        let Selection { scenarios, definitions } = &self.args.selection;
        let mut selection = Selection { scenarios: scenarios.clone(), definitions: definitions.clone() };
        selection.definitions.push((self.constant.into(), value.to_string()));

        let purpose = if self.runs_before == 0 { Purpose::Run } else { Purpose::RunAgain };
        prepare(arena, self.files, &selection, &self.args.claims.names, purpose).map_err(|_| {
            let help = "if that value is the cause, give a range without it".into();
            refuse_with(format!("cannot try {} = {value}", self.constant), Some(help))
        })
    }

    /// An `expect … fails` speaks of the scenario's own constants. A value at which a claim fails is never safe.
    fn expect_all_to_hold(&mut self, job: &mut Job) {
        for claim in &mut job.program.claims {
            if claim.expected != Expected::Fails {
                continue;
            }
            claim.expected = Expected::Holds;
            let family = family_name(&claim.name);
            if self.overruled.insert(family.into()) {
                let scenario = &job.run.scenario;
                warn(format!(
                    "`{scenario}` expects `{family}` to fail, but `find` looks for a value at which it holds; \
                     --scenario and --claim can leave it out"
                ));
            }
        }
    }
}
