//! `rendez simulate --interactive`: the user takes the steps.

mod naming;
mod session;

use crate::console::{STRONG, inert, paint, refuse};
use crate::inputs::{Input, Purpose, prepare};
use crate::trace::recording::Recording;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Budget;
use rendez_runtime::model::System;
use session::Session;
use std::io::{self, IsTerminal, Write};

const HELP: &str = "\
  N              take step N
  take NAME…     take the step that has these instances, transitions or message, as in: take sender.retry
  tick [N]       let N ticks pass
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

pub fn run(args: &args::Simulate, seed: u64) -> Outcome {
    let arena = Arena::new();
    let budget = Budget::unlimited();
    let (mut input, recording) = load(&arena, args)?;
    let job = input.only_job()?;
    let system = System::new(&job.program, &budget);
    let mut session = Session::new(&job, &system, seed);
    say!("{}: {}. Type `help` for the commands.", job.file_name(), paint(STRONG, job.title()));
    match &recording {
        Some(recording) => session.start_in_recording(recording, args.at)?,
        None => session.start_in(1).expect("a compiled system has a first state"),
    }
    while let Some(line) = read_command()? {
        if matches!(line.as_str(), "quit" | "q" | "exit") {
            break;
        }
        if let Err(complaint) = execute(&mut session, &line) {
            say!("{}", complaint.trim_end());
            // The rest of a script would speak of another run. Scripts rely on going on after the other commands.
            if matches!(line.split_once(char::is_whitespace), Some(("take" | "tick", _))) && !io::stdin().is_terminal()
            {
                return Ok(Status::Unexpected);
            }
        }
    }
    Ok(Status::AsExpected)
}

/// The model, and the trace of `--from` if there is one.
fn load<'a>(arena: &'a Arena, args: &args::Simulate) -> Outcome<(Input<'a>, Option<Recording>)> {
    let Some(trace) = &args.from else {
        let mut inputs = prepare(arena, args.file.as_slice(), &args.selection, &args.claims.names, Purpose::Run)?;
        return Ok((inputs.remove(0), None));
    };
    let recording = Recording::read(trace)?;
    let input = recording.load_model(arena, trace, args.file.as_deref(), &args.selection.definitions)?;
    Ok((input, Some(recording)))
}

/// `None` at the end of the input.
fn read_command() -> Outcome<Option<String>> {
    if io::stdin().is_terminal() {
        // The commands can be read without a prompt, too.
        let _ = show_prompt();
    }
    let mut line = String::new();
    match io::stdin().read_line(&mut line) {
        Ok(0) => Ok(None),
        Ok(_) => Ok(Some(without_comment(line.trim()).into())),
        Err(error) => Err(refuse(format!("cannot read a command: {error}"))),
    }
}

/// A comment may follow a command.
fn without_comment(line: &str) -> &str {
    line.split_once(" //").map_or(line, |(command, _)| command.trim_end())
}

fn show_prompt() -> io::Result<()> {
    write!(io::stdout(), "> ")?;
    io::stdout().flush()
}

/// An error is a complaint for the user, after which the session goes on.
fn execute(session: &mut Session, line: &str) -> Result<(), String> {
    let (command, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let argument = argument.trim();
    match command {
        "help" | "?" => say!("{HELP}"),
        "" | "steps" => session.show_possible_steps(),
        "state" => session.show_state(),
        "chart" => session.show_whole_chart(),
        "print" | "p" | "eval" => session.show_value(argument)?,
        "why" => session.show_why(argument)?,
        "save" if !argument.is_empty() => session.save(argument)?,
        "undo" | "u" if session.is_in_first_state() => return Err("This is the first state.".into()),
        "undo" | "u" => session.undo(number_or_one(command, argument)?),
        "start" => session.start_in(number_or_one(command, argument)?)?,
        "random" => session.take_random_steps(number_or_one(command, argument)?),
        "tick" => session.take_ticks(number_or_one(command, argument)?)?,
        "take" if !argument.is_empty() => session.take_named_step(argument)?,
        _ if command.starts_with("//") => {}
        _ => match command.parse() {
            Ok(number) => session.take_step(number)?,
            Err(_) if !session.steps_named(line).is_empty() => session.take_named_step(line)?,
            Err(_) => return Err(format!("Unknown command `{}`. These are known:\n{HELP}", inert(line))),
        },
    }
    Ok(())
}

fn number_or_one(command: &str, argument: &str) -> Result<usize, String> {
    if argument.is_empty() {
        return Ok(1);
    }
    argument.parse().map_err(|_| format!("`{command}` takes a number"))
}
