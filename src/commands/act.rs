//! `rendez act`

use crate::inputs::prepare_file;
use crate::log::{Lines, Parsed, find_subject, for_each_line};
use crate::watchdog::cause;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::{Budget, abandon};
use rendez_runtime::model::System;
use rendez_runtime::testing::{Actor, Event, Implementation, Observation, Sent, Trouble};

pub fn run(args: &args::Act) -> Outcome {
    let arena = Arena::new();
    let mut input = prepare_file(&arena, &args.file, &args.selection)?;
    let job = input.only_job()?;
    let budget = Budget::unlimited();
    let system = System::new(&job.program, &budget);
    let subject = find_subject(&job.program, "--of", &args.of, &args.controlled.names)?;
    let lines = Lines { system: &system, subject: &subject, notation: args::MessageNotation::Json };

    let mut actor = Actor::new(&system, &subject, args.seed).unwrap_or_else(|stop| abandon(stop));
    for_each_line("standard input", std::io::stdin().lock(), |_, line| {
        let (stimulus, count) = match lines.parse(&line)? {
            Parsed::Event(Event::Reset) => (None, 1),
            Parsed::Event(Event::Observed(Observation::Output(_), _)) | Parsed::Done => {
                return Err("this line belongs in an answer".into());
            }
            Parsed::Event(Event::Observed(Observation::Do(participant), _)) if !subject.controls(participant) => {
                return Err("name this transition with --do".into());
            }
            Parsed::Event(Event::Observed(stimulus, count)) => (Some(stimulus), count),
        };

        let mut answer = String::new();
        for _ in 0..count {
            for sent in actor.answer(stimulus.as_ref()).map_err(explain)? {
                if let Sent::Output(output) = sent {
                    answer += &format!("{}\n", lines.line(&Observation::Output(output), 1));
                }
            }
        }
        say!("{answer}{{\"done\":true}}");
        Ok(())
    })?;
    Ok(Status::AsExpected)
}

fn explain(trouble: Trouble) -> String {
    match trouble {
        Trouble::Broken(how) => how,
        Trouble::Stop(stop) => cause(stop).into(),
    }
}
