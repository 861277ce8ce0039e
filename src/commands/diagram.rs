//! `rendez diagram`

use crate::args::{self, Notation};
use crate::console::{warn, write_stream};
use crate::diagram::{Diagram, dot, mermaid, module, system};
use crate::inputs::{Input, family_name, prepare_file, unknown_name};
use crate::{Outcome, Refused, Status};
use rendez_compiler::{Arena, normalized};
use rendez_runtime::bytecode::{Automaton, ClaimKind, Program};
use std::collections::BTreeSet;

pub fn run(args: &args::Diagram) -> Outcome {
    let arena = Arena::new();
    let mut input = prepare_file(&arena, &args.file, &args.selection)?;
    let diagram = match &args.module {
        Some(name) => module_diagram(&mut input, name)?,
        None => system_diagram(&mut input)?,
    };
    write_stream(|out| match args.format {
        Notation::Dot => dot::write(out, &diagram),
        Notation::Mermaid => mermaid::write(out, &diagram),
    });
    Ok(Status::AsExpected)
}

fn system_diagram(input: &mut Input) -> Outcome<Diagram> {
    let count = input.run_count();
    let job = input.jobs().next().ok_or(Refused)?;
    if count > 1 {
        warn(format!("this is {}, the first of {count} runs; pick another with --scenario and -D", job.title()));
    }
    Ok(system::diagram(format!("scenario {}", job.title()), &job.program))
}

/// From the first run that has it.
fn module_diagram(input: &mut Input, name: &str) -> Outcome<Diagram> {
    let wanted = normalized(name).replace(' ', "");
    let mut known = BTreeSet::new();
    for job in input.jobs() {
        for (found, automaton) in named_automata(&job.program) {
            // `node` stands for `node[1]`, but not for `node[1].timer`, which is only a part of it.
            let is_member = family_name(found) == wanted && !found.contains('.');
            if is_member || found.replace(' ', "") == wanted {
                return Ok(module::diagram(format!("{wanted} in scenario {}", job.title()), automaton));
            }
            known.insert(found.to_string());
        }
    }
    Err(unknown_name("--module", "module with transitions", name, &known))
}

/// Each automaton, under the name of its module, of each of its instances, or of its claim.
fn named_automata(program: &Program) -> Vec<(&str, &Automaton)> {
    let mut automata = Vec::new();
    for module in &program.modules {
        automata.push((module.name.as_str(), module));
    }
    for (number, instance) in (0..).zip(&program.instances) {
        automata.push((instance.name.as_str(), program.module_of(number)));
    }
    for claim in &program.claims {
        if let ClaimKind::Observer(observer) = &claim.kind {
            automata.push((claim.name.as_str(), observer));
        }
    }
    automata
}
