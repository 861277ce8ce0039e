//! What came of driving a command.

use super::chart;
use crate::console::{BAD, FAINT, GOOD, OPEN, counted, inert, paint, path_argument, warn};
use crate::inputs::Job;
use crate::log::Lines;
use crate::outputs::write_whole;
use crate::report::goals::Goals;
use crate::report::json;
use crate::trace::folder::file_stem;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_runtime::testing::{Departure, Ending, Mistake, Observation, Reached};
use serde_json::{Value as Json, json};
use std::path::{Path, PathBuf};

pub struct Driven<'d> {
    pub args: &'d args::Drive,
    pub job: &'d Job<'d>,
    pub lines: Lines<'d>,
    /// Up to the departure, if there is one.
    pub runs: u64,
    pub steps: u64,
    pub seconds: f64,
    pub reached: Reached,
    pub ending: Option<Ending>,
}

fn time_of(departure: &Departure) -> usize {
    departure.stimuli().filter(|&stimulus| *stimulus == Observation::Tick).count()
}

impl Driven<'_> {
    pub fn report(&self, watchdog: &Watchdog) -> Outcome {
        let departure = if let Some(Ending::Departs(departure)) = &self.ending { Some(&**departure) } else { None };
        let log = departure.and_then(|departure| self.args.repeat.clone().or_else(|| self.save(departure)));
        match departure {
            _ if self.args.json => self.print_json(departure, log.as_deref()),
            Some(departure) => self.show_departure(departure, log.as_deref()),
            None => self.show_coverage(watchdog),
        }
        Ok(match self.ending {
            None => Status::AsExpected,
            Some(Ending::Stop(_)) => Status::Inconclusive,
            Some(Ending::Departs(_) | Ending::ModelError(_) | Ending::NeverRests) => Status::Unexpected,
        })
    }

    fn goals(&self) -> Goals<'_> {
        let subject = self.lines.subject;
        Goals { job: self.job, subject, coverage: subject.coverage(&self.job.program, &self.reached) }
    }

    fn effort(&self) -> String {
        let seed = if self.args.repeat.is_some() { String::new() } else { format!(", seed {}", self.args.seed) };
        format!("{}, {}{seed}, {:.2} s", counted(self.runs, "run"), counted(self.steps, "step"), self.seconds)
    }

    fn show_coverage(&self, watchdog: &Watchdog) {
        let name = inert(&self.lines.subject.name);
        match self.ending {
            Some(Ending::Stop(stop)) => {
                let verdict = paint(OPEN, format!("Inconclusive: {}.", watchdog.explain(stop)));
                say!("{verdict} No departure from {name} so far: {}", self.effort());
            }
            _ => say!("{} from {name}: {}", paint(GOOD, "No departure"), self.effort()),
        }
        if self.args.repeat.is_none() {
            self.goals().show();
        }
    }

    /// What the command has done wrong, to follow "the command".
    fn reason(&self, departure: &Departure) -> String {
        match &departure.mistake {
            Mistake::Sends(output) => {
                format!("sends {}, which the model cannot", self.lines.line(&Observation::Output(output.clone()), 1))
            }
            Mistake::SendsForeign { line, reason } => format!("sends {line:.300}, which the model cannot: {reason}"),
            Mistake::StaysSilent => "stays silent, though an output is due".into(),
            Mistake::Breaks(how) => how.clone(),
        }
    }

    fn wrong_fields(&self, departure: &Departure) -> Vec<String> {
        let Mistake::Sends(output) = &departure.mistake else { return Vec::new() };
        self.lines.wrong_fields(output, &departure.possible)
    }

    fn show_departure(&self, departure: &Departure, log: Option<&Path>) {
        let is_broken = matches!(departure.mistake, Mistake::Breaks(_));
        let verdict = paint(BAD, if is_broken { "The command fails" } else { "The command departs" });
        let relation = if is_broken { "as" } else { "from" };
        say!("{verdict} {relation} {}: {}\n", inert(&self.lines.subject.name), self.effort());
        chart::show(self.lines, departure);

        let when = match departure.stimuli().count() {
            0 => "After the reset".into(),
            steps => format!("After step {steps}, at time {},", time_of(departure)),
        };
        say!("{when} the command {}.", inert(&self.reason(departure)));
        for field in self.wrong_fields(departure) {
            say!("Its {}.", inert(&field));
        }
        if !is_broken {
            self.lines.show_possible(&departure.possible);
        }
        if let Some(log) = log.filter(|_| self.args.repeat.is_none()) {
            let flag = format!("--repeat {}", path_argument(&inert(&log.display().to_string())));
            say!("\nTo give it just these steps again, add {}", paint(FAINT, flag));
        }
    }

    /// The verdict is worth more than its file, so a log that cannot be saved only draws a warning.
    fn save(&self, departure: &Departure) -> Option<PathBuf> {
        let mut observations: Vec<_> = departure.run.iter().map(|exchange| (exchange.observation.clone(), 1)).collect();
        if let Mistake::Sends(output) = &departure.mistake {
            observations.push((Observation::Output(output.clone()), 1));
        }
        let mut log = self.lines.log(observations);
        if let Mistake::SendsForeign { line, .. } = &departure.mistake {
            log.push(line.clone());
        }

        let stem = file_stem(self.job, &format!("{}.departure", self.lines.subject.name));
        let text = format!("{{\"reset\":true}}\n{}", log.into_iter().map(|line| line + "\n").collect::<String>());
        let file = self.unused_file(&stem, &text);
        let written = std::fs::create_dir_all(&self.args.traces)
            .and_then(|()| write_whole(&file, |out| out.write_all(text.as_bytes())));
        written.map_err(|error| warn(format!("cannot write {}: {error}", file.display()))).ok()?;
        Some(file)
    }

    /// An earlier departure may be somebody's regression test, so only an equal one is written over.
    fn unused_file(&self, stem: &str, text: &str) -> PathBuf {
        let name = |number| if number == 1 { format!("{stem}.jsonl") } else { format!("{stem}-{number}.jsonl") };
        let is_free = |file: &PathBuf| !file.is_file() || std::fs::read(file).is_ok_and(|old| old == text.as_bytes());
        (1u64..).map(|number| self.args.traces.join(name(number))).find(is_free).expect("the numbers do not end")
    }

    fn print_json(&self, departure: Option<&Departure>, log: Option<&Path>) {
        let mut run = json::identity(self.job);
        run.extend(json::object(json!({
            "instance": self.lines.subject.name,
            "conforms": departure.is_none(),
            "seed": self.args.seed,
            "runs": self.runs,
            "steps": self.steps,
            "seconds": self.seconds,
            "coverage": self.goals().to_json(),
        })));
        if let Some(Ending::Stop(stop)) = self.ending {
            run.extend(json::object(json!({"conforms": null, "stopped": json::stop_name(stop)})));
        }
        if let Some(departure) = departure {
            run.extend(json::object(json!({
                "reason": format!("the command {}", self.reason(departure)),
                "fields": self.wrong_fields(departure),
                "length": departure.stimuli().count(),
                "time": time_of(departure),
                "possible": Json::from_iter(departure.possible.iter().map(|one| self.lines.line(one, 1))),
                "log": log.map(|log| log.display().to_string()),
            })));
        }
        json::print_runs(vec![run]);
    }
}
