//! What a test has covered, in the model's words.

use super::text::line;
use crate::console::{GOOD, OPEN, inert};
use crate::inputs::Job;
use crate::trace::wording::transition_title;
use rendez_runtime::bytecode::Span;
use rendez_runtime::testing::{Goal, GoalCoverage, Subject};
use serde_json::{Value as Json, json};

const MOST_LISTED: usize = 12;

/// Each as its key in JSON, and in words.
const KINDS: [(&str, &str); 4] = [
    ("transitions", "transitions from a state"),
    ("branches", "sides of a branch"),
    ("guards", "sides of a guard"),
    ("timers", "ends of a timer"),
];

fn kind_of(goal: Goal) -> usize {
    match goal {
        Goal::Transition { .. } => 0,
        Goal::Branch { .. } => 1,
        Goal::Guard { .. } => 2,
        Goal::TimerRunsOut { .. } | Goal::TimerIsCutOff { .. } => 3,
    }
}

pub struct Goals<'g> {
    pub job: &'g Job<'g>,
    pub subject: &'g Subject,
    pub coverage: Vec<GoalCoverage>,
}

impl Goals<'_> {
    fn describe(&self, one: &GoalCoverage) -> (String, Span) {
        let program = &self.job.program;
        let module = program.module_of(one.instance);
        let about = |transition: u32, words: &dyn Fn(String) -> String| {
            let transition = &module.transitions[transition as usize];
            (words(transition_title(transition)), transition.span)
        };

        let (text, span) = match one.goal {
            Goal::Transition { transition, from } => {
                let state = from.map(|state| &module.states[state as usize].name).filter(|name| !name.is_empty());
                about(transition, &|title| {
                    format!("`{title}`{}", state.map_or(String::new(), |name| format!(" from {name}")))
                })
            }
            Goal::Guard { transition, holds } => {
                about(transition, &|title| format!("the guard of `{title}` being {holds}"))
            }
            Goal::TimerRunsOut { transition } => {
                about(transition, &|title| format!("the timer of `{title}` running out"))
            }
            Goal::TimerIsCutOff { transition } => {
                about(transition, &|title| format!("the timer of `{title}` being reset just before its bound"))
            }
            Goal::Branch { branch, holds } => {
                let span = module.code.branches[branch as usize].span;
                (format!("`{}` being {holds}", self.job.sources.quote(span)), span)
            }
        };
        let member = &program.instances[one.instance as usize].name;
        (if *member == self.subject.name { text } else { format!("{member}: {text}") }, span)
    }

    /// By kind: how many are reached, and how many there are.
    fn totals(&self) -> [(usize, usize); KINDS.len()] {
        let mut totals = [(0, 0); KINDS.len()];
        for one in &self.coverage {
            let (reached, all) = &mut totals[kind_of(one.goal)];
            *reached += usize::from(one.is_reached);
            *all += 1;
        }
        totals
    }

    fn missed(&self) -> Vec<&GoalCoverage> {
        let mut missed: Vec<_> = self.coverage.iter().filter(|one| !one.is_reached).collect();
        missed.sort_by_key(|one| kind_of(one.goal));
        missed
    }

    pub fn show(&self) {
        let totals = KINDS.iter().zip(self.totals()).filter(|&(_, (_, all))| all > 0);
        for (position, ((_, words), (reached, all))) in totals.enumerate() {
            line(GOOD, if position == 0 { "covered" } else { "" }, &format!("{reached} of {all} {words}"));
        }

        let missed = self.missed();
        for (position, one) in missed.iter().take(MOST_LISTED).enumerate() {
            let (text, span) = self.describe(one);
            let place = self.job.sources.position(span);
            line(OPEN, if position == 0 { "missed" } else { "" }, &inert(&format!("{text} ({place})")));
        }
        if missed.len() > MOST_LISTED {
            line(OPEN, "", &format!("and {} more, which --json lists", missed.len() - MOST_LISTED));
        }
    }

    pub fn to_json(&self) -> Json {
        let mut coverage = json!({});
        for ((key, _), (reached, all)) in KINDS.iter().zip(self.totals()) {
            coverage[key] = json!({"covered": reached, "total": all});
        }
        let entry = |one: &GoalCoverage| {
            let (text, span) = self.describe(one);
            let place = self.job.sources.position(span);
            json!({"kind": KINDS[kind_of(one.goal)].0, "goal": text, "file": place.file, "line": place.line})
        };
        coverage["missed"] = self.missed().into_iter().map(entry).collect();
        coverage
    }
}
