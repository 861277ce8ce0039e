//! `rendez replay`

use crate::args::{self, Format};
use crate::chart::{self, Chart};
use crate::console::{BAD, GOOD, counted, inert, paint, refuse, warn};
use crate::trace::explain::{Remark, explain};
use crate::trace::itf::{self, Recording};
use crate::trace::log::Subject;
use crate::trace::matching::{self, Replayed};
use crate::trace::story::Story;
use crate::{Outcome, Status};
use rendez_compiler::Arena;
use rendez_runtime::budget::Budget;
use rendez_runtime::ledger::{Shows, replay_run};
use rendez_runtime::model::System;

pub fn run(args: &args::Replay) -> Outcome {
    let arena = Arena::new();
    let budget = Budget::unlimited();
    let recording = Recording::read(&args.trace)?;
    let mut input = recording.load_model(&arena, &args.trace, args.file.as_deref(), &args.definitions)?;
    let job = input.only_job()?;
    let system = System::new(&job.program, &budget);
    let shows = recording.shows(&job.program)?;
    let Replayed { path, departure, drift } = matching::replay(&job, &system, &recording);

    let is_same_model = recording.meta.model == itf::digest(&job);
    let checked = match (departure, drift.as_ref()) {
        (Some(remarks), _) => Err(remarks),
        (None, Some(drift)) if is_same_model => {
            Err(vec![Remark::plain(format!("The trace does not match its model: {drift}."))])
        }
        (None, _) => match replay_run(&system, &path, shows) {
            Ok(Ok(shown)) => Ok(shown),
            Ok(Err(reason)) => Err(vec![Remark::plain(format!("Every step is still possible, but {reason}."))]),
            Err(_) => return Err(refuse("there is not enough memory to check this trace")),
        },
    };
    let replays = checked.is_ok();
    if args.expect_gone && is_same_model && !replays {
        let reason =
            checked.err().and_then(|remarks| remarks.into_iter().next()).map(|remark| remark.text).unwrap_or_default();
        return Err(refuse(format!(
            "{} is damaged: the model has not changed, yet it does not replay. {reason}",
            args.trace.display()
        )));
    }
    let status = if replays == args.expect_gone { Status::Unexpected } else { Status::AsExpected };
    if let Some(name) = &args.log_of {
        let subject = Subject::find(&job, "--log-of", name)?;
        let lines = subject.lines(&system, &path);
        for line in lines.iter() {
            say!("{line}");
        }
        if !replays {
            warn("the trace does not replay; the log has the part that does");
        } else if lines.is_empty() {
            warn(format!("the log is empty: no time passes, and {} neither takes nor sends", subject.name()));
        }
        return Ok(status);
    }
    let mut ending = checked.map_or_else(|remarks| remarks, |shown| explain(&job, &system, &path, shows, shown));
    ending.extend(
        drift
            .filter(|_| !is_same_model)
            .map(|drift| Remark::plain(format!("The values have changed since this was saved: {drift}."))),
    );

    let subject = recording.meta.claim.as_ref().map_or(String::new(), |claim| format!(", {}", inert(claim)));
    let story =
        Story::tell(&job, &system, &path, format!("{}: scenario {}{subject}", job.file_name(), job.title()), ending);
    let chart = Chart::new(&story, &args.view)?;
    let verdict = match (replays, shows) {
        (true, Shows::Violation(_)) => {
            format!("The trace replays: the claim fails after {}.", counted(path.length(), "step"))
        }
        (true, _) => "The trace replays.".into(),
        (false, _) if args.expect_gone => "The trace no longer replays, as expected.".into(),
        (false, _) => "The trace does not replay.".into(),
    };
    match args.format {
        _ if args.json => {
            let remarks: Vec<&str> = story.ending.iter().map(|remark| remark.text.as_str()).collect();
            say!(
                "{:#}",
                serde_json::json!({"replays": replays, "steps": path.length(), "claim": recording.meta.claim, "remarks": remarks})
            );
        }
        Format::Text => {
            say!("{}\n\n{}", story.title, chart::text::draw(&chart, job.sources, usize::MAX));
            say!("{}", paint(if replays == args.expect_gone { BAD } else { GOOD }, verdict));
        }
        Format::Mermaid => say!("{}", chart::mermaid::draw(&chart)),
        Format::Svg => say!("{}", chart::svg::draw(&chart)),
        Format::Html => say!("{}", chart::html::draw(&chart, job.sources)),
    }
    if !replays && args.format != Format::Text {
        warn("the trace does not replay; the chart shows the part that does");
    }
    Ok(status)
}
