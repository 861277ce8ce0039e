//! The control states and transitions of a module or an observer.

use super::{Arrow, Diagram, Shape};
use rendez_compiler::Arena;
use rendez_runtime::bytecode::{Automaton, ControlState, Mark, Trigger};
use rendez_syntax::lexer::{Token, tokens};

/// A transition's text is broken into lines of this many letters.
const WIDTH: usize = 48;

fn state_lines(state: &ControlState, module: &str) -> Vec<String> {
    let mark = match state.mark {
        Some(Mark::Final) if state.condition.is_some() => Some("final, on a condition"),
        None | Some(Mark::Final) => None,
        Some(Mark::Error) => Some("error"),
        Some(Mark::Pending) => Some("pending"),
        Some(Mark::Accepting) => Some("accepting"),
        Some(Mark::Cut) => Some("cut"),
    };
    let name = if state.name.is_empty() { module } else { &state.name };
    [name.to_string()].into_iter().chain(mark.map(|mark| format!("({mark})"))).collect()
}

/// The clauses without the first keyword, and without `from` and `to`, which the arrow shows.
fn caption(head: &str) -> String {
    let arena = Arena::new();
    let mut kept = Vec::new();
    let mut is_naming_states = false;
    let all = tokens(&arena, head, 0).unwrap_or_default();
    for (at, &(_, token, end)) in all.iter().enumerate().skip(1) {
        let (_, before, gap_start) = all[at - 1];
        let is_before_state = matches!(all.get(at + 1), Some((_, Token::Name(_) | Token::Same, _)));
        is_naming_states = match token {
            Token::From | Token::To => before != Token::Dot && is_before_state,
            Token::Name(_) | Token::Same | Token::Comma => is_naming_states,
            _ => false,
        };
        if !is_naming_states {
            kept.push(&head[gap_start as usize..end as usize]);
        }
    }
    kept.concat().trim().trim_end_matches(':').into()
}

pub fn diagram(title: String, automaton: &Automaton) -> Diagram {
    let mut diagram = Diagram { title, ..Diagram::default() };
    for state in &automaton.states {
        let shape = if state.mark == Some(Mark::Final) { Shape::FinalState } else { Shape::State };
        diagram.add_node(&[], shape, state_lines(state, &automaton.name));
    }
    let start = diagram.add_node(&[], Shape::Start, Vec::new());
    let mut any_state = (automaton.states.len() == 1).then_some(0);
    for transition in &automaton.transitions {
        let is_first = matches!(transition.trigger, Trigger::Initialize);
        let sources: Vec<usize> = match &transition.from[..] {
            _ if is_first => vec![start],
            [] => {
                vec![*any_state.get_or_insert_with(|| diagram.add_node(&[], Shape::AnyState, vec!["any state".into()]))]
            }
            states => states.iter().map(|&state| state as usize).collect(),
        };
        let text = caption(&transition.head);
        let options = textwrap::Options::new(WIDTH).subsequent_indent("    ");
        for from in sources {
            let to = transition.to.map_or(if is_first { 0 } else { from }, |to| to as usize);
            let lines = textwrap::wrap(&text, &options).into_iter().filter(|line| !line.is_empty()).map(String::from);
            diagram.arrows.entry(Arrow { from, to, is_two_way: false }).or_default().extend(lines);
        }
    }
    if !diagram.arrows.keys().any(|arrow| arrow.from == start) {
        diagram.arrows.insert(Arrow { from: start, to: 0, is_two_way: false }, Vec::new());
    }
    diagram
}
