//! A checkpoint depends on what a program means, and not on its names or its code.

use crate::support::{claim_named, compile};
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::Program;
use rendez_runtime::checkpoint::{Checkpoint, Format, Heading, Reader, Rest};
use rendez_runtime::engine::{Method, Options, Strategy};
use rendez_runtime::ledger::{Decision, Verdict};
use rendez_runtime::model::System;
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::{Keeper, verify, verify_from};
use std::cell::RefCell;

const RELAY: &str = include_str!("../cli/checkpoints/relay.scn");

/// The same model with other names, other registers and more instructions before each place where a body waits.
fn recompiled() -> Program {
    let mut source = RELAY
        .replace("log", "journal")
        .replace("pausing", "resting")
        .replace("procedure send", "procedure emit")
        .replace("do send(", "do emit(");
    for (old, new) in [
        (
            "  procedure emit",
            "  function unchanged(b: boolean): boolean; begin return not (not b) end;\n  procedure emit",
        ),
        ("output port[c].part(n);", "assert unchanged(n < 3); output port[c].part(n);"),
        ("answer(c)\n", "assert unchanged(urgent) = urgent; answer(c)\n"),
    ] {
        assert!(source.contains(old), "{old}");
        source = source.replacen(old, new, 1);
    }
    compile(&source)
}

/// Keeps a checkpoint of every slice.
#[derive(Default)]
struct Archive(RefCell<Vec<Vec<u8>>>);

impl Keeper for Archive {
    fn is_due(&self) -> bool {
        true
    }

    fn keep(&self, checkpoint: &Checkpoint) {
        let mut bytes = Vec::new();
        checkpoint.write(&Heading::default(), &mut bytes).unwrap();
        self.0.borrow_mut().push(bytes);
    }
}

/// The verdicts, each with the length of its run; then the states and the transitions.
type Results = (Vec<(Verdict, Option<usize>)>, u64, u64);

fn verify_program(program: &Program, options: &Options, saved: Option<&[u8]>, keeper: Option<&dyn Keeper>) -> Results {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let restored =
        saved.map(|mut bytes| Reader::open(&mut bytes).unwrap().restore(&system, options.reductions).unwrap());
    let report = verify_from(&system, options, restored, keeper);

    let result = |decision: &Decision| (decision.verdict, decision.run.as_ref().map(|run| run.path.length()));
    (report.decisions.iter().map(result).collect(), report.search.counts.states, report.search.counts.transitions)
}

#[test]
fn a_search_goes_on_in_a_program_with_other_names_and_other_code() {
    let before = compile(RELAY);
    let after = recompiled();
    assert_ne!(Format::One.describe_shape(&before), Format::One.describe_shape(&after));
    assert_eq!(Format::Two.describe_shape(&before), Format::Two.describe_shape(&after));

    let options = Options::default();
    let archive = Archive::default();
    let expected = verify_program(&before, &options, None, Some(&archive));
    let checkpoints = archive.0.into_inner();
    assert!(checkpoints.len() > 20);
    for bytes in checkpoints {
        assert_eq!(verify_program(&after, &options, Some(&bytes), None), expected);
    }
}

#[test]
fn what_changes_the_meaning_of_a_state_changes_the_shape() {
    let shape = |source: &str| Format::Two.describe_shape(&compile(source));
    for (old, new) in [
        ("sequence [2] of Note", "sequence [3] of Note"),
        ("Timer(3, 4)", "Timer(3, 5)"),
        ("state idle, pausing", "state idle, unused, pausing"),
        ("output get(true)", "output get(true); output get(true)"),
    ] {
        assert_ne!(shape(&RELAY.replacen(old, new, 1)), shape(RELAY), "{new}");
    }
}

#[test]
fn a_search_of_another_reduced_graph_starts_again() {
    let program = compile(RELAY);
    let reduced = Options { reductions: Reductions::ALL, ..Options::default() };
    let archive = Archive::default();
    verify_program(&program, &reduced, None, Some(&archive));
    let checkpoints = archive.0.into_inner();

    // Going on from the orbits that were stored would count fewer states.
    let plain = Options::default();
    let resumed = verify_program(&program, &plain, Some(&checkpoints[checkpoints.len() / 2]), None);
    assert_eq!(resumed, verify_program(&program, &plain, None, None));
}

/// That happens if the observer's search finds its violation in the round in which the budget ends.
#[test]
fn saving_goes_on_after_a_saved_search_of_an_observer_that_is_decided() {
    let program = compile(
        "module Dial; var x: 0..9; trans turn: begin x := (x + 1) mod 10 end; end;
 scenario s;
   modvar d: Dial;
   observer Early; trans when d.turn begin assert d.x < 5 end; end;
   observer Fine; trans when d.turn begin assert d.x < 10 end; end;
 end;",
    );
    let early = claim_named(&program, "Early");
    let options = Options { strategy: Strategy::Separate, keep_going: true, ..Options::default() };
    let archive = Archive::default();
    verify_program(&program, &options, None, Some(&archive));

    let budget = Budget::unlimited();
    let mut tried = 0;
    for bytes in archive.0.into_inner() {
        let system = System::new(&program, &budget);
        let mut restored = Reader::open(&mut &bytes[..]).unwrap().restore(&system, options.reductions).unwrap();
        let Rest::Work(work) = &restored.rest else { unreachable!() };
        if work.searches.last().unwrap().claims != [early] {
            continue;
        }

        let path = verify(&system, &options, Method::Exact).decisions.swap_remove(early).run.unwrap().path;
        restored.decisions[early] = Decision { verdict: Verdict::Fails, run: Some(path), ..Decision::default() };
        let later = Archive::default();
        verify_from(&system, &options, Some(restored), Some(&later));
        assert!(later.0.into_inner().len() >= 10, "one for each round of the other observer's search");
        tried += 1;
    }
    assert!(tried > 0);
}
