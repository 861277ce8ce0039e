//! `rendez disasm`

use crate::console::{STRONG, counted, inert, paint};
use crate::inputs::{Job, Purpose, prepare};
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::bytecode::{Automaton, ClaimKind, Code, Variable};

pub fn run(args: &args::Disasm) -> Outcome {
    let arena = Arena::new();
    for job in prepare(&arena, std::slice::from_ref(&args.file), &args.selection, &[], Purpose::Run)?[0].jobs() {
        say!("{}", paint(STRONG, format!("scenario {}", job.title())));
        for (number, module) in (0..).zip(&job.program.modules) {
            let instances: Vec<&str> =
                job.program.instances.iter().filter(|one| one.module == number).map(|one| one.name.as_str()).collect();
            show_automaton(&job, &format!("module {}, as {}", module.name, instances.join(", ")), module);
        }
        for claim in &job.program.claims {
            match (&claim.kind, claim.kind.code()) {
                (ClaimKind::Observer(observer), _) => {
                    show_automaton(&job, &format!("observer {}", claim.name), observer)
                }
                (_, Some(code)) => show_code(&job, &format!("claim {}", claim.name), Vec::new(), code),
                _ => {}
            }
        }
    }
    Ok(Status::AsExpected)
}

fn show_automaton(job: &Job, title: &str, automaton: &Automaton) {
    let bits = automaton.bits_at_rest();
    let types = &job.program.types;
    let type_of = |variable: &Variable| match automaton.clock_max(variable.register) {
        Some(_) if types.cells(variable.ty) > 0 => types.name_as_clocks(variable.ty),
        _ => types.name(variable.ty),
    };
    let variables = automaton.variables.iter().map(|one| format!("  r{} {}: {}", one.register, one.name, type_of(one)));
    let timers = automaton
        .transitions
        .iter()
        .filter(|one| !one.delays.is_empty())
        .map(|one| format!("  r{} timer of {}", one.timer, one.head));
    let registers = ["  r0 state".to_string()].into_iter().chain(variables).chain(timers).collect();
    show_code(job, &format!("{title}; a state at rest has {}", counted(bits, "bit")), registers, &automaton.code);
}

fn show_code(job: &Job, title: &str, mut lines: Vec<String>, code: &Code) {
    lines.extend(code.constants.iter().map(|(register, cells)| format!("  r{register} = {cells:?}")));
    lines.extend(code.inputs.iter().map(|input| {
        format!("  r{} = r{} of {}", input.register, input.source, job.program.instances[input.instance as usize].name)
    }));
    let mut labels = code.labels.iter().peekable();
    for (pc, (instruction, origin)) in (0..).zip(code.instructions.iter().zip(&code.origins)) {
        lines.extend(labels.next_if(|label| label.0 == pc).map(|label| format!("  {}:", inert(&label.1))));
        let text = format!("{instruction:?}").replace(" {", "").replace(" }", "").replace(": ", "=").replace(',', "");
        lines.push(format!("  {pc:>6}  {text:<52} line {}", job.sources.position(origin.span).line));
    }
    let size = format!(
        "{}, {}",
        counted(code.instructions.len(), "instruction"),
        counted(size_of_val(&code.instructions[..]), "byte")
    );
    say!("\n{} ({size})\n{}", paint(STRONG, title), lines.join("\n"));
}
