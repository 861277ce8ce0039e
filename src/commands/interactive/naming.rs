//! Steps by their names, which stay the same when the numbers in the list do not.

use crate::inputs::{is_named, parts_named};
use crate::trace::steps::{Step, TransitionTaken};
use rendez_compiler::normalized;

/// Splits at the spaces that stand outside brackets, and drops the others.
pub fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut open_brackets = 0;
    for letter in normalized(text).chars() {
        match letter {
            '(' | '[' | '{' => open_brackets += 1,
            ')' | ']' | '}' => open_brackets -= 1,
            _ => {}
        }
        if !letter.is_whitespace() {
            words.last_mut().expect("there is one").push(letter);
        } else if open_brackets == 0 {
            words.push(String::new());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether the word is an instance that takes part, one of the transitions, the message, or one of the `changes`.
pub fn fits(word: &str, step: &Step, changes: &[(String, String)]) -> bool {
    let Step::Transitions { by, message, receivers, .. } = step else { return word == "tick" };
    let is_change = |(name, value): &(String, String)| word == format!("{name}={value}").replace(' ', "");
    std::iter::once(&**by).chain(receivers).any(|part| names_part(word, part))
        || message.as_ref().is_some_and(|message| names_call(word, message))
        || changes.iter().any(is_change)
}

fn names_part(word: &str, part: &TransitionTaken) -> bool {
    let names_action =
        |action: String| parts_named(&part.instance, word).chain([word]).any(|name| names_call(name, &action));
    is_named(&part.instance, word) || part.action().is_some_and(names_action)
}

/// `send` and `send(red)` both name `send(red)`.
fn names_call(word: &str, call: &str) -> bool {
    call.replace(' ', "").strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with('('))
}
