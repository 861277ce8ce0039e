//! `rendez diagram`

use crate::args::{self, Notation};
use crate::console::{warn, write_stream};
use crate::diagram::{Diagram, dot, mermaid, module, system};
use crate::inputs::{Input, Purpose, prepare, unknown_name};
use crate::{Outcome, Refused, Status};
use rendez_compiler::{Arena, normalized};
use rendez_runtime::bytecode::{Automaton, ClaimKind, Program};
use std::collections::BTreeSet;

/// Each automaton, under the name of its module, of each of its instances, or of its claim.
fn automata(program: &Program) -> impl Iterator<Item = (&str, &Automaton)> {
    let modules = program.modules.iter().map(|module| (module.name.as_str(), module));
    let instances = (0..).zip(&program.instances).map(|(number, one)| (one.name.as_str(), program.module_of(number)));
    let observers = program.claims.iter().filter_map(|claim| match &claim.kind {
        ClaimKind::Observer(observer) => Some((claim.name.as_str(), observer)),
        _ => None,
    });
    modules.chain(instances).chain(observers)
}

/// From the first run that has it.
fn of_module(input: &mut Input, name: &str) -> Outcome<Diagram> {
    let wanted = normalized(name).replace(' ', "");
    let mut known = BTreeSet::new();
    let is_wanted = |found: &str| {
        found.replace(' ', "") == wanted || found.split('[').next() == Some(&wanted) && !found.contains('.')
    };
    for job in input.jobs() {
        if let Some((_, automaton)) = automata(&job.program).find(|(found, _)| is_wanted(found)) {
            return Ok(module::diagram(format!("{wanted} in scenario {}", job.title()), automaton));
        }
        known.extend(automata(&job.program).map(|(found, _)| found.to_string()));
    }
    Err(unknown_name("--module", "module with transitions", name, &known))
}

fn of_system(input: &mut Input) -> Outcome<Diagram> {
    let count = input.run_count();
    let job = input.jobs().next().ok_or(Refused)?;
    if count > 1 {
        warn(format!("this is {}, the first of {count} runs; pick another with --scenario and -D", job.title()));
    }
    Ok(system::diagram(format!("scenario {}", job.title()), &job.program))
}

pub fn run(args: &args::Diagram) -> Outcome {
    let arena = Arena::new();
    let input = &mut prepare(&arena, std::slice::from_ref(&args.file), &args.selection, &[], Purpose::Run)?[0];
    let diagram = match &args.module {
        Some(name) => of_module(input, name)?,
        None => of_system(input)?,
    };
    write_stream(|out| match args.format {
        Notation::Dot => dot::write(out, &diagram),
        Notation::Mermaid => mermaid::write(out, &diagram),
    });
    Ok(Status::AsExpected)
}
