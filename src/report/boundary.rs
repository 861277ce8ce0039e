//! What `find` reports: each value that it tries, the runs on both sides of the boundary, and the answer.

use super::json::Object;
use super::junit::Junit;
use super::text::line;
use crate::args::{ConstantRange, Goal};
use crate::console::{BAD, FAINT, GOOD, OPEN, paint};
use crate::{Outcome, Status};
use rendez_runtime::ledger::Verdict;
use serde_json::json;

/// What the selected runs came to at one value of the constant.
pub struct Trial<'a> {
    pub value: i64,
    /// That of all their claims together.
    pub verdict: Verdict,
    /// The claims that fail or, if none does, those that are unknown.
    pub claims: Vec<String>,
    /// The lines that `verify` would have shown.
    pub report: Vec<String>,
    pub junit: Junit<'a>,
}

/// The last trial with each verdict. They are the nearest to the boundary.
pub struct Boundary<'a> {
    pub goal: Goal,
    pub range: &'a ConstantRange,
    pub holding: Option<Trial<'a>>,
    pub failing: Option<Trial<'a>>,
    /// If there is one, it has ended the search for the boundary.
    pub unknown: Option<Trial<'a>>,
}

pub fn show_heading(goal: Goal, range: &ConstantRange) {
    let ConstantRange { name, low, high } = range;
    let sides = match goal {
        Goal::Least => "a claim fails below it, and all hold above it",
        Goal::Greatest => "all claims hold below it, and one fails above it",
    };
    say!("Bisecting {name} in {low}..{high}. This assumes a single boundary: {sides}.");
}

impl Trial<'_> {
    pub fn show_verdict(&self, constant: &str) {
        let setting = format!("{constant} = {}", self.value);
        let claims = self.claims.join(", ");
        match self.verdict {
            Verdict::Holds => line(GOOD, "holds", &setting),
            Verdict::Fails => line(BAD, "fails", &format!("{setting}: {claims}")),
            Verdict::Unknown => line(OPEN, "unknown", &format!("{setting}: {claims}")),
        }
    }

    fn show_report(&self) {
        say!("\n{}", self.report.join("\n"));
    }
}

impl Boundary<'_> {
    /// A value at which the claims hold is no answer while a better one may be left untried.
    fn value(&self) -> Option<i64> {
        match self.unknown {
            Some(_) => None,
            None => self.holding.as_ref().map(|trial| trial.value),
        }
    }

    pub fn print_json(&self, runs: Vec<Object>) {
        let is_complete = self.unknown.is_none();
        let document = json!({"name": self.range.name, "value": self.value(), "complete": is_complete, "runs": runs});
        say!("{}", super::large_numbers::to_text(&document));
    }

    pub fn show(&self) {
        match &self.unknown {
            Some(unknown) => {
                unknown.show_report();
                self.show_what_is_known(unknown);
            }
            None => {
                for trial in self.holding.iter().chain(&self.failing) {
                    trial.show_report();
                }
                self.show_answer();
            }
        }
    }

    fn show_answer(&self) {
        let ConstantRange { name, low, high } = self.range;
        let word = self.goal.word();
        match &self.holding {
            Some(holding) => {
                let answer = paint(GOOD, format!("{name} = {}", holding.value));
                say!("\n{answer} is the {word} value in {low}..{high} at which all claims hold.");
            }
            None => {
                let answer = paint(BAD, format!("No value of {name}"));
                say!("\n{answer} in {low}..{high} was found at which all claims hold.");
            }
        }
        match &self.failing {
            Some(failing) => self.show_failure(failing),
            None => say!("{}", paint(FAINT, "That is the end of the range, so the boundary may lie outside it.")),
        }
    }

    fn show_what_is_known(&self, unknown: &Trial) {
        let name = &self.range.name;
        let lead = paint(OPEN, "Inconclusive");
        say!("\n{lead}: at {name} = {} no claim is known to fail, but not all are proved.", unknown.value);
        if let Some(holding) = &self.holding {
            say!("At {name} = {}, all claims hold.", holding.value);
        }
        if let Some(failing) = &self.failing {
            self.show_failure(failing);
        }
    }

    fn show_failure(&self, failing: &Trial) {
        let verb = if failing.claims.len() == 1 { "fails" } else { "fail" };
        say!("At {} = {}, {} {verb}.", self.range.name, failing.value, failing.claims.join(", "));
    }

    /// Writes the JUnit report of the value that decides the exit code.
    pub fn finish(self) -> Outcome {
        let (trial, status) = match (self.unknown, self.holding, self.failing) {
            (Some(unknown), ..) => (unknown, Status::Inconclusive),
            (None, Some(holding), _) => (holding, Status::AsExpected),
            (None, None, Some(failing)) => (failing, Status::Unexpected),
            (None, None, None) => unreachable!("a range has a value to try"),
        };
        trial.junit.finish().map(|()| status)
    }
}
