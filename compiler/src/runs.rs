//! From a specification's scenarios to the runs of their sweeps, and from a run to its program.

use crate::check::{Checker, with_inherited_items};
use crate::{Diagnostic, Diagnostics, Specification, limits, with_stack};
use bumpalo::Bump;
use rendez_runtime::bytecode::{Atoms, Program, TypeId, Types, Value};
use rendez_syntax::ast::{Item, Span, System, Vary};
use std::collections::BTreeSet;

/// One scenario with one value for each `vary`.
#[derive(Clone, Debug)]
pub struct Run {
    pub scenario: String,
    index: usize,
    /// For each constant that `-D` sweeps and then for each `vary`, the position of its value.
    choices: Vec<u64>,
}

/// A constant of a run.
#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    pub value: Value,
    /// Set by the scenario or the command line.
    pub is_set: bool,
    /// Set by a `vary` or the command line, so that the sources alone do not give it.
    pub is_chosen: bool,
}

pub struct Compiled {
    pub program: Program,
    pub constants: Vec<Setting>,
}

/// An expression over a run's instances, to evaluate in any of its states.
pub struct Probe {
    /// The program's types and those that the expression adds.
    pub types: Types,
    pub atoms: Atoms,
    pub ty: TypeId,
}

/// How many values of a sweep an editor tries from each end before it gives up on finding runs there.
const PATIENCE: u32 = 300;

fn too_many_values(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this sweep tries more than the limit of {} values", limits::SWEEP_CANDIDATES))
}

impl<'a> Specification<'a> {
    fn scenario_items(&self) -> impl Iterator<Item = &'a System<'a>> + use<'a> {
        let items = self.files.first().map_or(&[][..], |file| file.items);
        items.iter().filter_map(|item| if let Item::Scenario(scenario) = item { Some(*scenario) } else { None })
    }

    fn varies(&self, scenario: &'a System<'a>) -> impl Iterator<Item = &'a Vary<'a>> + use<'a> {
        let items = with_inherited_items(&self.files, scenario).items.into_iter();
        items.filter_map(|item| if let Item::Vary(vary) = item { Some(vary) } else { None })
    }

    pub fn scenarios(&self) -> Vec<&'a str> {
        self.scenario_items().map(|scenario| scenario.name.text).collect()
    }

    pub(crate) fn checking<T>(&self, diagnostics: &mut Diagnostics, job: impl for<'r> FnOnce(Checker<'r>) -> T) -> T {
        with_stack(|| job(Checker::new(self, &Bump::new(), diagnostics)))
    }

    fn in_scenario<T>(
        &self,
        (index, choices): (usize, &[u64]),
        diagnostics: &mut Diagnostics,
        job: impl for<'r> FnOnce(Checker<'r>) -> T,
    ) -> T {
        self.checking(diagnostics, |mut checker| {
            checker.enter_scenario(index, choices);
            job(checker)
        })
    }

    /// The constants that `-D` can replace in the scenario at `index`.
    pub fn replaceable_constants(&self, index: usize) -> Vec<String> {
        self.in_scenario((index, &[]), &mut Diagnostics::default(), |checker| checker.replaceable_constants())
    }

    /// Each choice of values for the constants that `-D` sweeps. One that the scenario does not have adds no runs.
    fn swept_choices(&self, index: usize, diagnostics: &mut Diagnostics) -> Vec<Vec<u64>> {
        let mut all = vec![Vec::new()];
        for (name, range) in &self.swept {
            let is_its_own = self.replaceable_constants(index).iter().any(|constant| constant == name.text);
            let last = if is_its_own { range.end().abs_diff(*range.start()) } else { 0 };
            if last.saturating_add(1).saturating_mul(all.len() as u64) > limits::SWEEP_CANDIDATES {
                diagnostics.push(too_many_values(name.span));
                return Vec::new();
            }
            all =
                all.iter().flat_map(|prefix| (0..=last).map(move |choice| [&prefix[..], &[choice]].concat())).collect();
        }
        all
    }

    /// The runs of the scenario at `index`, the first `vary` slowest.
    pub fn runs(&self, index: usize, diagnostics: &mut Diagnostics) -> Vec<Run> {
        let scenario = self.scenario_items().nth(index).expect("the index of a scenario");
        let mut prefixes = self.swept_choices(index, diagnostics);
        if prefixes.is_empty() {
            return Vec::new();
        }
        let (mut candidates, errors) = (0u64, diagnostics.errors);
        for (level, vary) in self.varies(scenario).enumerate() {
            let mut longer = Vec::new();
            for prefix in &prefixes {
                let count = self.in_scenario((index, prefix), diagnostics, |mut checker| checker.vary_count(level));
                candidates = candidates.saturating_add(count);
                if candidates > limits::SWEEP_CANDIDATES {
                    diagnostics.push(too_many_values(vary.domain.span));
                }
                for choice in 0..count {
                    if diagnostics.errors > errors {
                        break;
                    }
                    let choices = [prefix.as_slice(), &[choice]].concat();
                    if vary.provided.is_none()
                        || self.in_scenario((index, &choices), diagnostics, |mut checker| checker.vary_admits(level))
                    {
                        longer.push(choices);
                    }
                }
                if diagnostics.errors > errors {
                    return Vec::new();
                }
            }
            if longer.is_empty() {
                let message = format!("no value of `{}` is left, so this sweep has no run", vary.name.text);
                diagnostics.push(Diagnostic::error(vary.name.span, message));
                return Vec::new();
            }
            prefixes = longer;
        }
        prefixes.into_iter().map(|choices| Run { scenario: scenario.name.text.into(), index, choices }).collect()
    }

    /// The choices of up to `count` runs from each end of a sweep, without going through those between.
    pub(crate) fn outermost_runs(
        &self,
        index: usize,
        count: usize,
        diagnostics: &mut Diagnostics,
    ) -> BTreeSet<Vec<u64>> {
        let depth = self.scenario_items().nth(index).into_iter().flat_map(|scenario| self.varies(scenario)).count();
        let (mut found, errors) = (BTreeSet::new(), diagnostics.errors);
        for backwards in [false, true] {
            // For each `vary` reached, the positions not yet tried.
            let (mut choices, mut untried, mut tries, mut wanted) = (Vec::new(), Vec::new(), 0, count);
            while wanted > 0 && tries < PATIENCE && diagnostics.errors == errors {
                let level = choices.len();
                if level == depth {
                    found.insert(choices.clone());
                    wanted -= 1;
                    choices.pop();
                    continue;
                } else if untried.len() == level {
                    untried.push(0..self.in_scenario((index, &choices), diagnostics, |mut one| one.vary_count(level)));
                }
                let Some(choice) = (if backwards { untried[level].next_back() } else { untried[level].next() }) else {
                    untried.pop();
                    if choices.pop().is_none() {
                        // The sweep is small enough to go through, which also reports it if it has no run.
                        return self.runs(index, diagnostics).into_iter().map(|run| run.choices).collect();
                    }
                    continue;
                };
                choices.push(choice);
                tries += 1;
                if !self.in_scenario((index, &choices), diagnostics, |mut checker| checker.vary_admits(level)) {
                    choices.pop();
                }
            }
        }
        found
    }

    pub fn compile(&self, run: &Run, diagnostics: &mut Diagnostics) -> Option<Compiled> {
        let errors = diagnostics.errors;
        let compiled = self.in_scenario((run.index, &run.choices), diagnostics, |mut checker| {
            checker.elaborate_scenario();
            checker.is_complete().then(|| Compiled { constants: checker.settings(), program: checker.into_program() })
        });
        compiled.filter(|_| diagnostics.errors == errors)
    }

    /// Checks what no compiled run has used, as far as that does not depend on values.
    /// With `close_systems`, a system of the main file that no scenario uses must be complete as it stands.
    pub fn check_the_rest(&self, close_systems: bool, diagnostics: &mut Diagnostics) {
        self.checking(diagnostics, |mut checker| checker.survey(close_systems));
    }

    /// The error is ready to print.
    pub fn probe(&self, run: &Run, expression: &str) -> Result<Probe, String> {
        let (mut extended, mut diagnostics, arena) = (self.clone(), Diagnostics::default(), Bump::new());
        let probe = extended.parse_expression("expression".into(), expression, &mut diagnostics).map(|expression| {
            with_stack(|| {
                let mut checker = Checker::new(&extended, &arena, &mut diagnostics);
                checker.enter_scenario(run.index, &run.choices);
                checker.elaborate_scenario();
                let (atoms, ty) = checker.probe(expression);
                Probe { types: checker.into_program().types, atoms, ty }
            })
        });
        probe.filter(|_| !diagnostics.has_errors()).ok_or_else(|| {
            diagnostics.take().iter().filter(|one| one.is_error).map(|error| error.render(&extended.sources)).collect()
        })
    }
}
