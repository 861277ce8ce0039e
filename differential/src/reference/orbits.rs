//! Counts orbits by brute force: tries every renaming on the text of each state.

use crate::outcome::TextGraph;
use std::collections::{BTreeSet, HashMap};

/// Replaces each digit that stands alone, and sorts what is between braces.
fn rename(text: &str, images: &[u8]) -> String {
    let bytes = text.as_bytes();
    let mut open = vec![vec![String::new()]];
    for (at, &byte) in bytes.iter().enumerate() {
        let is_in_a_word = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
        let piece = match byte {
            b'{' => {
                open.push(vec![String::new()]);
                continue;
            }
            b',' => {
                open.last_mut().unwrap().push(String::new());
                continue;
            }
            b' ' if bytes[at - 1] == b',' => continue,
            b'}' => {
                let mut members = open.pop().unwrap();
                members.sort();
                format!("{{{}}}", members.join(","))
            }
            b'1'..=b'9' if !is_in_a_word(at - 1) && !is_in_a_word(at + 1) => {
                images[usize::from(byte - b'1')].to_string()
            }
            _ => char::from(byte).to_string(),
        };
        *open.last_mut().unwrap().last_mut().unwrap() += &piece;
    }
    open.remove(0).join(",")
}

fn permutations(count: usize) -> Vec<Vec<u8>> {
    (1..=count as u8).fold(vec![Vec::new()], |shorter, next| {
        let longer = |one: &Vec<u8>, at| [&one[..at], &[next], &one[at..]].concat();
        shorter.iter().flat_map(|one| (0..=one.len()).rev().map(move |at| longer(one, at))).collect()
    })
}

/// Panics unless each renaming maps the graph, with its errors and deadlocks, onto itself.
pub fn count(graph: &TextGraph, identities: usize) -> usize {
    let states = &graph.states;
    let renamings = permutations(identities);
    let mut renamed_locals = HashMap::new();
    let mut renamed = |state: usize, renaming: usize| -> BTreeSet<String> {
        let mut texts = BTreeSet::new();
        for local in &states[state].locals {
            let by_renaming = renamed_locals
                .entry(local)
                .or_insert_with(|| Vec::from_iter(renamings.iter().map(|images| rename(local, images))));
            texts.insert(by_renaming[renaming].clone());
        }
        texts
    };
    let by_text: HashMap<_, _> = (0..states.len()).map(|state| (renamed(state, 0), state)).collect();
    assert_eq!(by_text.len(), states.len(), "two states are written alike");
    let mut representatives: Vec<usize> = (0..states.len()).collect();
    for renaming in 1..renamings.len() {
        let image_of = |state| {
            let text = renamed(state, renaming);
            *by_text.get(&text).unwrap_or_else(|| panic!("only a renaming of this is reached: {text:#?}"))
        };
        let images: Vec<usize> = (0..states.len()).map(image_of).collect();
        for (number, state) in states.iter().enumerate() {
            let image = &states[images[number]];
            let successors = BTreeSet::from_iter(state.successors.iter().map(|&target| images[target]));
            assert_eq!(
                (&successors, state.has_error, state.is_deadlock),
                (&image.successors, image.has_error, image.is_deadlock),
                "a renaming changes the steps of {:#?}",
                state.locals
            );
            assert_eq!(number < graph.initial, images[number] < graph.initial);
            representatives[number] = representatives[number].min(images[number]);
        }
    }
    BTreeSet::from_iter(representatives).len()
}
