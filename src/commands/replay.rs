//! `rendez replay`

use crate::args::{self, ChartFormat};
use crate::chart::table::Table;
use crate::chart::text::ALL_ROWS;
use crate::chart::{self, Chart};
use crate::console::{BAD, GOOD, counted, inert, paint, refuse, warn, write_stream};
use crate::inputs::Job;
use crate::log::{Lines, OBSERVED, find_subject};
use crate::report::json::Object;
use crate::trace::explain::explain;
use crate::trace::export;
use crate::trace::itf::Trace;
use crate::trace::matching::match_recording;
use crate::trace::recording::Recording;
use crate::trace::remark::Remark;
use crate::trace::timeline::{Fields, Timeline};
use crate::{Outcome, Status};
use rendez_compiler::Arena;
use rendez_runtime::budget::Budget;
use rendez_runtime::ledger::{Replayed, ReplayedRun, Shows};
use rendez_runtime::model::{Path, System};
use serde_json::json;

/// A saved trace, checked against the model as it is now.
struct CheckedTrace {
    /// As far as it is possible.
    path: Path,
    shows: Shows,
    /// An error says why the run does not show what it was saved for.
    result: Result<Replayed, Vec<Remark>>,
    is_same_model: bool,
    /// The first value that is not as saved.
    changed_value: Option<String>,
}

pub fn run(args: &args::Replay) -> Outcome {
    let arena = Arena::new();
    let budget = Budget::unlimited();
    let recording = Recording::read(&args.trace)?;
    let mut input = recording.load_model(&arena, &args.trace, args.file.as_deref(), &args.definitions)?;
    let job = input.only_job()?;
    let system = System::new(&job.program, &budget);
    let trace = CheckedTrace::new(&job, &system, &recording)?;

    // A damaged file must not pass for a fault that has been mended.
    if args.expect_gone
        && trace.is_same_model
        && let Err(remarks) = &trace.result
    {
        let name = args.trace.display();
        let reason = remarks.first().map_or("", |remark| &remark.text);
        return Err(refuse(format!("{name} is damaged: the model has not changed, yet it does not replay. {reason}")));
    }
    match &args.log_of {
        Some(instance) => show_log(args, &system, &trace, instance)?,
        None => show_run(args, &job, &system, &trace, &recording)?,
    }
    Ok(trace.status(args))
}

impl CheckedTrace {
    fn new<'s>(job: &Job, system: &'s System<'s>, recording: &Recording) -> Outcome<Self> {
        let shows = recording.shows(&job.program)?;
        let mut matched = match_recording(job, system, recording)?;
        let is_same_model = recording.meta.model == job.digest();
        let result = if let Some(remarks) = matched.departure {
            Err(remarks)
        } else if is_same_model && let Some(change) = &matched.changed_value {
            Err(vec![Remark::plain(format!("The trace does not match its model: {change}."))])
        } else {
            match ReplayedRun::of_real(system, matched.path.clone(), shows) {
                Ok(Ok(run)) => {
                    matched.path = run.path;
                    Ok(run.replayed)
                }
                Ok(Err(reason)) => Err(vec![Remark::plain(format!("Every step is still possible, but {reason}."))]),
                Err(_) => return Err(refuse("there is not enough memory to check this trace")),
            }
        };
        Ok(CheckedTrace { path: matched.path, shows, result, is_same_model, changed_value: matched.changed_value })
    }

    fn replays(&self) -> bool {
        self.result.is_ok()
    }

    fn status(&self, args: &args::Replay) -> Status {
        let should_replay = !args.expect_gone;
        if self.replays() == should_replay { Status::AsExpected } else { Status::Unexpected }
    }

    /// The remarks below the chart.
    fn ending<'s>(&self, job: &Job, system: &'s System<'s>) -> Vec<Remark> {
        let mut remarks = match &self.result {
            Ok(replayed) => explain(job, system, &self.path, self.shows, *replayed),
            Err(remarks) => remarks.clone(),
        };
        if !self.is_same_model
            && let Some(change) = &self.changed_value
        {
            remarks.push(Remark::plain(format!("The values have changed since this was saved: {change}.")));
        }
        remarks
    }

    fn verdict_line(&self, args: &args::Replay, steps: u64) -> String {
        let text = if self.replays() && matches!(self.shows, Shows::Violation(_)) {
            format!("The trace replays: the claim fails after {}.", counted(steps, "step"))
        } else if self.replays() {
            "The trace replays.".into()
        } else if args.expect_gone {
            "The trace no longer replays, as expected.".into()
        } else {
            "The trace does not replay.".into()
        };
        paint(if self.status(args) == Status::AsExpected { GOOD } else { BAD }, text)
    }
}

fn show_log<'s>(args: &args::Replay, system: &'s System<'s>, trace: &CheckedTrace, instance: &str) -> Outcome<()> {
    let subject = find_subject(system.program, "--log-of", instance, &args.controlled.names)?;
    let lines = Lines { system, subject: &subject, notation: args.messages }.log_of_run(&trace.path);
    for line in &lines {
        say!("{line}");
    }
    if !trace.replays() {
        warn("the trace does not replay; the log has the part that does");
    } else if lines.is_empty() {
        warn(format!("the log is empty: no time passes, and {} neither takes nor sends", subject.name));
    }
    Ok(())
}

/// A test's observations cannot be made again, since its trace does not say whose they are. They are copied.
fn show_itf<'s>(job: &Job, system: &'s System<'s>, trace: &CheckedTrace, recording: &Recording) -> Outcome<()> {
    let mut observed = Vec::new();
    if recording.vars.iter().any(|name| name == OBSERVED) {
        recording.for_each_state(|_, mut state| observed.extend(state.values.remove(OBSERVED)))?;
        if observed.len() != trace.path.states.len() {
            warn(format!("the run is no longer as it was saved, so `{OBSERVED}` is left out"));
            observed.clear();
        }
    }
    let extra_variables =
        |position: usize| Object::from_iter(observed.get(position).map(|value| (OBSERVED.into(), value.clone())));
    let shows = if trace.replays() { trace.shows } else { Shows::Nothing };
    let exported = Trace { extra_variables: &extra_variables, ..Trace::new(job, system, &trace.path, shows) };
    write_stream(|out| export::write(out, &exported));
    Ok(())
}

fn show_run<'s>(
    args: &args::Replay,
    job: &Job,
    system: &'s System<'s>,
    trace: &CheckedTrace,
    recording: &Recording,
) -> Outcome<()> {
    let claim = recording.meta.claim.as_deref();
    let mut title = format!("{}: scenario {}", job.file_name(), job.title());
    if let Some(claim) = claim {
        title += &format!(", {}", inert(claim));
    }
    let fields = if args.fields { Fields::Named } else { Fields::Bare };
    let timeline = Timeline::new(job, system, &trace.path, title, trace.ending(job, system), fields);
    // Also with `--json`, since it checks the names in `--only` and `--fold`.
    let chart = Chart::new(&timeline, &args.view)?;
    let steps = timeline.steps();
    if args.json {
        let remarks: Vec<&str> = timeline.ending.iter().map(|remark| remark.text.as_str()).collect();
        say!("{:#}", json!({"replays": trace.replays(), "steps": steps, "claim": claim, "remarks": remarks}));
        return Ok(());
    }
    match args.format {
        ChartFormat::Text if !args.show.is_empty() => {
            let table = Table::new(&chart, &args.show.concat())?;
            say!("{}\n", timeline.title);
            table.show();
            chart::text::show_ending(&chart, job.sources);
            say!("{}", trace.verdict_line(args, steps));
        }
        ChartFormat::Text => {
            say!("{}\n", timeline.title);
            chart::text::show(&chart, job.sources, ALL_ROWS);
            say!("{}", trace.verdict_line(args, steps));
        }
        ChartFormat::Mermaid => write_stream(|out| chart::mermaid::write(out, &chart)),
        ChartFormat::Svg => write_stream(|out| chart::svg::write(out, &chart)),
        ChartFormat::Html => {
            write_stream(|out| chart::html::write(out, &chart, trace.shows, trace.result.as_ref().ok().copied()))
        }
        ChartFormat::Itf => show_itf(job, system, trace, recording)?,
    }
    if !trace.replays() && args.format != ChartFormat::Text {
        warn("the trace does not replay; the chart shows the part that does");
    }
    Ok(())
}
