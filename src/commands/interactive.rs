//! `rendez simulate --interactive`: the user takes the steps.

use crate::args::{self, View};
use crate::chart::{self, Chart};
use crate::console::{BAD, STRONG, inert, paint, refuse};
use crate::inputs::{Job, Purpose, is_named, prepare};
use crate::trace::explain::{Remark, explain};
use crate::trace::folder::save_as;
use crate::trace::itf::{Recording, hidden_part};
use crate::trace::steps::Step;
use crate::trace::story::{Story, Viewer, assignments};
use crate::trace::{matching, why};
use crate::{Outcome, Status};
use rendez_compiler::{Arena, did_you_mean};
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::ClaimKind;
use rendez_runtime::ledger::{Replayed, Shows, replay_run};
use rendez_runtime::model::{LabelId, LocalId, Path, START, System, TICK};
use rendez_runtime::space::Stepper;
use std::io::{IsTerminal, Write};

const HELP: &str = "\
  N              take step N
  tick           let time pass
  random [N]     take N random steps
  undo [N]       take back N steps
  steps          list the possible steps
  state          show every variable
  print EXPR     evaluate an expression, as in: print sender.bit = 0
  why NAME       say why transitions are not possible, as in: why sender, why sender.retry
  chart          show the run so far
  start N        begin again in first state N
  save FILE      save the run as a trace
  quit";

struct Session<'j, 's> {
    job: &'j Job<'j>,
    system: &'s System<'s>,
    stepper: Stepper<'s>,
    path: Path,
    steps: Vec<(LabelId, Vec<LocalId>)>,
    /// The claims that the run so far breaks.
    broken: Vec<usize>,
    random: fastrand::Rng,
}

pub fn run(args: &args::Simulate, seed: u64) -> Outcome {
    let arena = Arena::new();
    let budget = Budget::unlimited();
    let recording = args.from.as_deref().map(Recording::read).transpose()?;
    let mut input = match (recording.as_ref().zip(args.from.as_ref()), &args.file) {
        (Some((recording, trace)), file) => {
            recording.load_model(&arena, trace, file.as_deref(), &args.selection.definitions)?
        }
        (None, file) => prepare(&arena, file.as_slice(), &args.selection, &args.claims.names, Purpose::Run)?.remove(0),
    };
    let job = input.only_job()?;
    let system = System::new(&job.program, &budget);
    let stepper = Stepper::plain(&system, 64 << 20);
    let random = fastrand::Rng::with_seed(seed);
    let mut session = Session {
        job: &job,
        system: &system,
        stepper,
        path: Path::default(),
        steps: Vec::new(),
        broken: Vec::new(),
        random,
    };
    say!("{}: {}. Type `help` for the commands.", job.file_name(), paint(STRONG, job.title()));
    match &recording {
        Some(recording) => {
            let replayed = matching::replay(&job, &system, recording);
            let last = replayed.path.length().min(recording.states.len() - 1);
            let at = Some(args.at.unwrap_or(last))
                .filter(|&at| at <= last)
                .ok_or_else(|| refuse(format!("--at: the trace can be followed only to step {last}")))?;
            session.remarks(replayed.departure.as_deref().filter(|_| at == last).unwrap_or_default());
            session.path = Path { cycle: None, ..replayed.path };
            session.go_back_to(at);
        }
        None => {
            let _ = session.start(1);
        }
    }
    session.arrive(usize::MAX);
    loop {
        if std::io::stdin().is_terminal() {
            let _ = write!(std::io::stdout(), "> ").and_then(|()| std::io::stdout().flush());
        }
        let mut line = String::new();
        match std::io::stdin()
            .read_line(&mut line)
            .map_err(|error| refuse(format!("cannot read a command: {error}")))?
        {
            0 => return Ok(Status::AsExpected),
            _ if matches!(line.trim(), "quit" | "q" | "exit") => return Ok(Status::AsExpected),
            _ => session.obey(line.trim()).unwrap_or_else(|complaint| say!("{}", complaint.trim_end())),
        }
    }
}

impl Session<'_, '_> {
    fn state(&self) -> &[LocalId] {
        &self.path.states[self.path.length()]
    }

    fn remarks(&self, remarks: &[Remark]) {
        for remark in remarks.iter() {
            say!("{}", chart::text::remark(remark, self.job.sources));
        }
    }

    fn obey(&mut self, line: &str) -> Result<(), String> {
        let (command, rest) =
            line.split_once(char::is_whitespace).map_or((line, ""), |(command, rest)| (command, rest.trim()));
        let count = || {
            if rest.is_empty() {
                Ok(1)
            } else {
                rest.parse::<usize>().map_err(|_| format!("`{command}` takes a number"))
            }
        };
        let before = self.path.length();
        match command {
            "help" | "?" => say!("{HELP}"),
            "" | "steps" => self.list(),
            "state" => self.show_state(),
            "chart" => self.draw(usize::MAX),
            "print" | "p" | "eval" => say!("{}", self.evaluate(rest)?),
            "why" => self.why(rest)?,
            "save" if !rest.is_empty() => {
                let shows = self.broken.first().map_or(Shows::Nothing, |&claim| Shows::Violation(claim));
                let file = std::path::Path::new(rest.trim_matches('"'));
                save_as(file, self.job, self.system, &self.path, shows, &|_| Default::default())
                    .map_err(|error| format!("cannot write {}: {error}", inert(rest)))?;
                say!("Saved {}.", inert(rest));
            }
            "undo" | "u" if before == 0 => return Err("This is the first state.".into()),
            "undo" | "u" => {
                self.go_back_to(before.saturating_sub(count()?));
                self.arrive(0);
            }
            "start" => {
                self.start(count()?)?;
                self.arrive(1);
            }
            "random" => {
                for _ in 0..count()?.min(100_000) {
                    let Some((label, state)) = self.random.choice(&self.steps).cloned() else { break };
                    self.path.push(label, state);
                    self.look_ahead();
                }
                self.arrive((self.path.length() - before).min(20));
            }
            _ => {
                let number = if command == "tick" {
                    self.steps.iter().position(|step| step.0 == TICK).ok_or("Time cannot pass now.")? + 1
                } else {
                    command
                        .parse()
                        .map_err(|_| format!("Unknown command `{}`. These are known:\n{HELP}", inert(line)))?
                };
                let (label, state) = self
                    .steps
                    .get(number.wrapping_sub(1))
                    .cloned()
                    .ok_or_else(|| format!("There is no step {number}."))?;
                self.path.push(label, state);
                self.arrive(1);
            }
        }
        Ok(())
    }

    fn start(&mut self, number: usize) -> Result<(), String> {
        let starts = self.system.local_starts();
        let count = starts.iter().fold(1usize, |count, one| count.saturating_mul(one.len()));
        let mut rest = Some(number.wrapping_sub(1))
            .filter(|&rest| rest < count)
            .ok_or_else(|| format!("The first states are numbered 1 to {count}."))?;
        let pick = |choices: &Vec<LocalId>| {
            let digit = rest % choices.len();
            rest /= choices.len();
            choices[digit]
        };
        self.path = Path::default();
        self.path.push(START, starts.iter().map(pick).collect());
        if count > 1 {
            say!("This is first state {number} of {count}; `start N` picks another.");
        }
        Ok(())
    }

    fn go_back_to(&mut self, step: usize) {
        self.path.states.truncate(step + 1);
        self.path.labels.truncate(step + 1);
    }

    fn look_ahead(&mut self) {
        self.steps =
            self.stepper.steps_from(&self.path.states[self.path.length()]).map(|found| found.0).unwrap_or_default();
    }

    /// Shows the last `rows` of the chart, the claims that have just failed, and what can happen next.
    fn arrive(&mut self, rows: usize) {
        self.look_ahead();
        if rows > 0 && self.path.length() > 0 {
            self.draw(rows);
        }
        let can_break = |claim: &usize| {
            !matches!(self.job.program.claims[*claim].kind, ClaimKind::Branching(_) | ClaimKind::Measure(_))
        };
        let check = |claim| Some((claim, replay_run(self.system, &self.path, Shows::Violation(claim)).ok()?.ok()?));
        let broken: Vec<(usize, Replayed)> =
            (0..self.job.program.claims.len()).filter(can_break).filter_map(check).collect();
        for &(claim, shown) in broken.iter().filter(|one| !self.broken.contains(&one.0)) {
            say!("{} {}", paint(BAD, "FAILS"), self.job.program.claims[claim].name);
            self.remarks(&explain(self.job, self.system, &self.path, Shows::Violation(claim), shown));
        }
        self.broken = broken.into_iter().map(|one| one.0).collect();
        self.list();
    }

    fn draw(&self, rows: usize) {
        let story = Story::tell(self.job, self.system, &self.path, String::new(), Vec::new());
        if let Ok(chart) = Chart::new(&story, &View::default()) {
            say!("{}", chart::text::rows(&chart, rows));
        }
    }

    fn list(&self) {
        let time = self.path.labels.iter().filter(|&&label| label == TICK).count();
        let heading = if self.steps.is_empty() { "nothing is possible." } else { "possible are:" };
        say!("{}", paint(STRONG, format!("After step {}, at time {time}, {heading}", self.path.length())));
        let texts: Vec<String> = self.steps.iter().map(|step| Step::of(self.system, step.0).to_string()).collect();
        let mut viewer = Viewer::new(self.system);
        for (number, (text, (_, next))) in (1..).zip(texts.iter().zip(&self.steps)) {
            // Steps that read alike are told apart by what they change.
            let mut changes = Vec::new();
            if texts.iter().filter(|other| *other == text).count() > 1 {
                for (instance, (&old, &new)) in (0..).zip(self.state().iter().zip(next)) {
                    let old = viewer.local(instance, old);
                    let new = viewer.local(instance, new);
                    let name = &self.job.program.instances[instance as usize].name;
                    let changed = old.values.iter().zip(&new.values).filter(|(old, new)| old != new);
                    changes.extend(
                        changed.map(|(_, (variable, value))| (format!("{name}.{variable}"), value.to_string())),
                    );
                }
            }
            say!(
                "{number:>4}  {}{}",
                inert(text),
                if changes.is_empty() { String::new() } else { format!(" ({})", assignments(&changes)) }
            );
        }
    }

    fn show_state(&self) {
        let mut viewer = Viewer::new(self.system);
        for (instance, (one, &local)) in (0..).zip(self.job.program.instances.iter().zip(self.state())) {
            let local = viewer.local(instance, local);
            let values: Vec<_> = local.values.iter().map(|(name, value)| (name.clone(), value.to_string())).collect();
            let parts = [assignments(&values), hidden_part(self.job, instance, &local).replace(" []", "")];
            say!(
                "  {}: {}",
                paint(STRONG, &one.name),
                inert(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; "))
            );
        }
    }

    fn evaluate(&self, expression: &str) -> Result<String, String> {
        let probe = self.job.specification.probe(&self.job.run, expression)?;
        let value = self.system.evaluate(
            (&probe.types, &probe.atoms, probe.ty),
            self.state(),
            self.path.labels[self.path.length()],
        );
        value.map(|value| value.to_string()).map_err(|fault| format!("error: {}", inert(&fault.message)))
    }

    fn why(&self, wanted: &str) -> Result<(), String> {
        let program = &self.job.program;
        let mut known = Vec::new();
        let mut has_answered = false;
        let labels: Vec<LabelId> = self.steps.iter().map(|step| step.0).collect();
        for (instance, one) in (0..).zip(&program.instances) {
            known.push(one.name.clone());
            for (number, transition) in (0..).zip(&program.module_of(instance).transitions) {
                let name = transition.name.as_ref().map_or(one.name.clone(), |name| format!("{}.{name}", one.name));
                if is_named(&name, wanted) || transition.name.as_deref() == Some(wanted) {
                    let mut remarks = why::why(self.job, self.system, self.state(), &labels, instance, number);
                    for remark in remarks.iter_mut().take(1) {
                        remark.text.insert_str(0, &format!("{}, ", one.name));
                    }
                    self.remarks(&remarks);
                    has_answered = true;
                }
                known.push(name);
            }
        }
        let help = || did_you_mean(wanted, known.iter().map(String::as_str)).unwrap_or_default();
        if has_answered {
            Ok(())
        } else {
            Err(format!("`why` takes an instance or one of its named transitions. {}", help()))
        }
    }
}
