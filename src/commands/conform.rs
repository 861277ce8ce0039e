//! `rendez conform`

use crate::console::{BAD, GOOD, OPEN, counted, inert, paint, warn};
use crate::inputs::{Job, prepare_file_within};
use crate::log::departure::is_owed;
use crate::log::{Lines, find_subject, read_log};
use crate::report::json;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Stop;
use rendez_runtime::model::System;
use rendez_runtime::testing::{LogDeparture, LogEntry, Observation, Pace, check_log};
use serde_json::{Value as Json, json};

enum Conformance {
    /// With where it would depart if its environment had taken each output at once.
    Conforms(Option<LogDeparture>),
    Departs(LogDeparture),
    Stopped(Stop),
}

pub fn run(args: &args::Conform) -> Outcome {
    let arena = Arena::new();
    let watchdog = Watchdog::start(&args.limits).catch_interrupts();
    let mut input = prepare_file_within(&arena, &args.file, &args.selection, &watchdog.budget)?;
    let job = input.only_job()?;
    let system = System::new(&job.program, &watchdog.budget);

    let mut subject = find_subject(&job.program, "--of", &args.of, &args.controlled.names)?;
    let log = read_log(&system, &mut subject, &args.log, |_| true)?;
    let lines = Lines { system: &system, subject: &subject, notation: args::MessageNotation::Text };

    let conformance = judge(lines, &log, args.prompt);
    if args.json {
        print_json(&job, lines, &conformance);
    } else {
        show(&job, lines, &inert(&args.log.display().to_string()), log.len(), &conformance, &watchdog);
    }
    Ok(match conformance {
        Conformance::Conforms(_) => Status::AsExpected,
        Conformance::Departs(_) => Status::Unexpected,
        Conformance::Stopped(_) => Status::Inconclusive,
    })
}

fn judge(lines: Lines, log: &[LogEntry], is_prompt: bool) -> Conformance {
    let check = |pace| lines.system.budget.abandonable(|| check_log(lines.system, lines.subject, pace, log)).flatten();
    match check(if is_prompt { Pace::AtOnce } else { Pace::Leisurely }) {
        Err(stop) => Conformance::Stopped(stop),
        Ok(Some(departure)) => Conformance::Departs(departure),
        Ok(None) if is_prompt => Conformance::Conforms(None),
        // This serves only a warning, so a budget that ends it takes nothing from the verdict.
        Ok(None) => Conformance::Conforms(check(Pace::AtOnce).unwrap_or_default()),
    }
}

fn reason(lines: Lines, departure: &LogDeparture) -> String {
    let who = &lines.subject.name;
    let text = |observation| lines.line(observation, 1).to_string();
    let owed = is_owed(&departure.possible).then(|| text(&departure.possible[0]));
    let one_of = if departure.possible.len() > 1 { ", or another output," } else { "" };
    match (&departure.observation, owed) {
        (None, owed) => format!("{}{one_of} is still owed at the end", owed.unwrap_or_default()),
        (Some(Observation::Tick), Some(owed)) => format!("time cannot pass, since {owed}{one_of} is due first"),
        (Some(Observation::Tick), None) => format!("time cannot pass, since {who} has an urgent step to take first"),
        (Some(input @ Observation::Input { .. }), _) => format!("{who} does not take {}", text(input)),
        (Some(action @ Observation::Do(_)), _) => format!("{who} cannot do {}", text(action)),
        (Some(output @ Observation::Output(_)), _) => format!("{who} cannot send {}", text(output)),
    }
}

fn wrong_fields(lines: Lines, departure: &LogDeparture) -> Vec<String> {
    let Some(Observation::Output(output)) = &departure.observation else { return Vec::new() };
    lines.wrong_fields(output, &departure.possible)
}

fn lateness(lines: Lines, late: &LogDeparture) -> String {
    format!("an output is late; --prompt would reject the log at time {}: {}", late.time, reason(lines, late))
}

fn show(job: &Job, lines: Lines, log_name: &str, length: usize, conformance: &Conformance, watchdog: &Watchdog) {
    match conformance {
        Conformance::Conforms(late) => {
            say!(
                "{log_name} {} of {} ({}).",
                paint(GOOD, "is a behaviour"),
                lines.subject.name,
                counted(length, "line")
            );
            if let Some(late) = late {
                warn(format!("{log_name}:{}: {}", late.line, lateness(lines, late)));
            }
        }
        Conformance::Departs(departure) => {
            let LogDeparture { line, time, fault, possible, .. } = departure;
            let reason = inert(&reason(lines, departure));
            say!("{log_name}:{line}: {} at time {time}: {reason}.", paint(BAD, "the log departs"));
            for field in wrong_fields(lines, departure) {
                say!("Its {}.", inert(&field));
            }
            if let Some(fault) = fault {
                say!("It meets an error there: {} ({}).", inert(&fault.message), job.sources.position(fault.span));
            }
            lines.show_possible(possible);
        }
        Conformance::Stopped(stop) => say!("{}", paint(OPEN, format!("Inconclusive: {}.", watchdog.explain(*stop)))),
    }
}

fn print_json(job: &Job, lines: Lines, conformance: &Conformance) {
    let mut run = json::identity(job);
    run.insert("instance".into(), lines.subject.name.as_str().into());
    run.extend(json::object(match conformance {
        Conformance::Conforms(late) => {
            let warning = |late: &LogDeparture| json!({"line": late.line, "message": lateness(lines, late)});
            json!({"conforms": true, "warnings": Json::from_iter(late.iter().map(warning))})
        }
        Conformance::Departs(departure) => json!({
            "conforms": false,
            "line": departure.line,
            "time": departure.time,
            "possible": Json::from_iter(departure.possible.iter().map(|observation| lines.line(observation, 1))),
            "reason": reason(lines, departure),
            "fields": wrong_fields(lines, departure),
        }),
        Conformance::Stopped(stop) => json!({"conforms": null, "stopped": json::stop_name(*stop)}),
    }));
    json::print_runs(vec![run]);
}
