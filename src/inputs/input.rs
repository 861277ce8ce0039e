//! One source file, and the runs of it that a command works on.

use super::names::KnownNames;
use super::sweep::Sweep;
use super::{Job, Purpose, is_named};
use crate::args::Selection;
use crate::console::refuse_with;
use crate::{Outcome, Refused};
use rendez_compiler::api::{Disk, require_first_state};
use rendez_compiler::{Arena, Compiled, Diagnostics, Run, Specification, normalized};
use rendez_runtime::budget::{Budget, Stop, abandon};
use rendez_runtime::bytecode::Claim;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Checking a run compiles it. So many programs of a file are kept for the search; later ones are compiled again.
const MOST_PROGRAMS_KEPT: usize = 64;
const MOST_RUNS_LISTED: usize = 10;

/// A source file, with the runs of it that the user has selected.
pub struct Input<'a> {
    pub path: PathBuf,
    pub specification: Specification<'a>,
    runs: Vec<(Run, Option<Compiled>)>,
    /// By scenario.
    sweeps: HashMap<String, Sweep>,
    /// How many further runs there are, which the budget left no time to compile.
    unchecked_runs: usize,
    /// The names after `--claim`. None stands for all claims.
    claims: Vec<String>,
}

pub(super) fn selects_scenario(selection: &Selection, name: &str) -> bool {
    selection.scenarios.is_empty() || selection.scenarios.iter().any(|wanted| normalized(wanted) == name)
}

impl<'a> Input<'a> {
    pub(super) fn load(
        arena: &'a Arena,
        path: &Path,
        selection: &Selection,
        claims: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut specification = Specification::load(arena, path, &Disk, diagnostics);
        for (name, value) in &selection.definitions {
            specification.define(name, value, diagnostics);
        }
        Input {
            path: path.into(),
            specification,
            runs: Vec::new(),
            sweeps: HashMap::new(),
            unchecked_runs: 0,
            claims: claims.to_vec(),
        }
    }

    pub(super) fn check(
        &mut self,
        selection: &Selection,
        purpose: Purpose,
        budget: &Arc<Budget>,
        known: &mut KnownNames,
        diagnostics: &mut Diagnostics,
    ) {
        self.specification.budget = budget.clone();
        self.compile_selected(selection, known, diagnostics);
        if !known.is_cut_short {
            self.specification.check_the_rest(purpose == Purpose::Check, diagnostics);
        }
    }

    fn compile_selected(&mut self, selection: &Selection, known: &mut KnownNames, diagnostics: &mut Diagnostics) {
        for (scenario, name) in self.specification.scenarios().into_iter().enumerate() {
            known.scenarios.insert(name.into());
            if !selects_scenario(selection, name) {
                continue;
            }
            if !selection.definitions.is_empty() {
                known.constants.extend(self.specification.replaceable_constants(scenario));
            }
            self.compile_runs_of(scenario, known, diagnostics);
        }
    }

    fn compile_runs_of(&mut self, scenario: usize, known: &mut KnownNames, diagnostics: &mut Diagnostics) {
        let budget = &self.specification.budget;
        for run in self.specification.runs(scenario, diagnostics) {
            known.is_cut_short |= self.runs.len() >= MOST_PROGRAMS_KEPT && budget.final_stop().is_some();
            if known.is_cut_short {
                self.unchecked_runs += 1;
                continue;
            }

            let compiled = match budget.abandonable(|| self.compile(&run, diagnostics)) {
                Ok(Some(compiled)) => compiled,
                // The other runs of a sweep would only repeat the error.
                Ok(None) => break,
                Err(Stop::Time | Stop::Interrupt) => {
                    known.is_cut_short = true;
                    self.unchecked_runs += 1;
                    continue;
                }
                Err(stop) => abandon(stop),
            };

            let claims = &compiled.program.claims;
            known.claims.extend(claims.iter().filter(|claim| !claim.is_no_run()).map(|claim| claim.name.clone()));
            if claims.iter().any(|claim| self.is_selected(claim)) {
                self.sweeps.entry(run.scenario.clone()).or_default().add_run(&compiled.constants);
                let kept = if self.runs.len() < MOST_PROGRAMS_KEPT { Some(compiled) } else { None };
                self.runs.push((run, kept));
            }
        }
    }

    fn compile(&self, run: &Run, diagnostics: &mut Diagnostics) -> Option<Compiled> {
        let compiled = self.specification.compile(run, diagnostics)?;
        require_first_state(&compiled.program, &self.specification.budget, diagnostics);
        Some(compiled)
    }

    fn is_selected(&self, claim: &Claim) -> bool {
        self.claims.is_empty() || self.claims.iter().any(|wanted| is_named(&claim.name, &normalized(wanted)))
    }

    /// The scenario of each run that was selected, and the claims that were.
    pub fn choices(&self) -> impl Iterator<Item = String> {
        let scenarios = self.runs.iter().map(|(run, _)| run.scenario.clone());
        scenarios.chain(self.claims.iter().cloned())
    }

    pub fn run_count(&self) -> usize {
        self.runs.len() + self.unchecked_runs
    }

    /// Takes the runs out of this input. A program that was not kept is compiled when its turn comes.
    pub fn jobs(&mut self) -> impl Iterator<Item = Job<'_>> {
        let runs = std::mem::take(&mut self.runs);
        runs.into_iter().map(|(run, kept)| self.job(run, kept))
    }

    fn job(&self, run: Run, kept: Option<Compiled>) -> Job<'_> {
        let specification = &self.specification;
        let Compiled { mut program, constants } = match kept {
            Some(compiled) => compiled,
            None => specification.compile(&run, &mut Diagnostics::default()).expect("a run that compiled before"),
        };
        program.keep_claims(|claim| self.is_selected(claim));
        for claim in &mut program.claims {
            claim.is_implicit &= self.claims.is_empty();
        }
        Job {
            path: &self.path,
            specification,
            sources: &specification.sources,
            sweep: &self.sweeps[&run.scenario],
            run,
            program,
            constants,
            digest: Default::default(),
        }
    }

    /// For a command that works on one system.
    pub fn only_job(&mut self) -> Outcome<Job<'_>> {
        if let Some(stop) = self.specification.budget.final_stop().filter(|_| self.unchecked_runs > 0) {
            abandon(stop);
        }
        let count = self.run_count();
        let mut jobs = self.jobs();
        if count == 1 {
            return jobs.next().ok_or(Refused);
        }
        let titles: Vec<String> = jobs.take(MOST_RUNS_LISTED).map(|job| job.title()).collect();
        let help = format!("pick one with --scenario, and pin a `vary` with -D; they start: {}", titles.join("; "));
        Err(refuse_with(format!("this needs one run, but there are {count}"), Some(help)))
    }
}
