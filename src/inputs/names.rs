//! Matches the names that the user gives in flags with those of the model.

use crate::args::Selection;
use crate::console::refuse_with;
use crate::{Outcome, Refused};
use rendez_compiler::{did_you_mean, normalized};
use std::collections::BTreeSet;

/// A longer list of the known names would not help.
const MOST_NAMES_LISTED: usize = 40;

/// Whether `wanted` names this thing, or the family or the group that it belongs to.
///
/// So `node` names `node`, `node[1]` and `node.timer`, but not `nodes`.
pub fn is_named(name: &str, wanted: &str) -> bool {
    let name = name.replace(' ', "");
    let wanted = wanted.replace(' ', "");
    let Some(rest) = name.strip_prefix(&wanted) else { return false };
    rest.is_empty() || rest.starts_with(['[', '.'])
}

/// Each way to read `wanted` as this instance or its family, a dot, and the name of a part: gives those names.
pub fn parts_named<'w>(instance: &str, wanted: &'w str) -> impl Iterator<Item = &'w str> {
    let splits = wanted.match_indices('.').map(|(dot, _)| (&wanted[..dot], &wanted[dot + 1..]));
    splits.filter(move |(owner, _)| is_named(instance, owner)).map(|(_, part)| part)
}

/// `node` for `node[1]`. A name without an index is its own family.
pub fn family_name(name: &str) -> &str {
    name.split_once('[').map_or(name, |(family, _)| family)
}

/// `flag` is where the name was given, and `what` is the kind of thing that it must name.
pub fn require_known(flag: &str, what: &str, name: &str, known: &BTreeSet<String>) -> Outcome<()> {
    let wanted = normalized(name);
    if known.iter().any(|known| is_named(known, &wanted)) {
        return Ok(());
    }
    Err(unknown_name(flag, what, name, known))
}

/// Refuses the name, and suggests a similar one or lists them all.
pub fn unknown_name(flag: &str, what: &str, name: &str, known: &BTreeSet<String>) -> Refused {
    let names: Vec<&str> = known.iter().map(String::as_str).collect();
    let mut help = did_you_mean(name, names.iter().copied());
    if help.is_none() && (1..=MOST_NAMES_LISTED).contains(&names.len()) {
        help = Some(format!("there are: {}", names.join(", ")));
    }
    refuse_with(format!("{flag}: there is no {what} named `{name}`"), help)
}

/// The names that exist, for checking those that the user gave.
#[derive(Default)]
pub(super) struct KnownNames {
    pub scenarios: BTreeSet<String>,
    pub constants: BTreeSet<String>,
    pub claims: BTreeSet<String>,
    /// Set once the budget has ended the compiling of runs. Some claims may then be missing here.
    pub is_cut_short: bool,
}

impl KnownNames {
    pub fn require_all(&self, selection: &Selection, claims: &[String]) -> Outcome<()> {
        for name in &selection.scenarios {
            require_known("--scenario", "scenario", name, &self.scenarios)?;
        }
        for (name, _) in &selection.definitions {
            require_known("-D", "constant to replace", name, &self.constants)?;
        }
        for name in claims.iter().filter(|_| !self.is_cut_short) {
            require_known("--claim", "claim", name, &self.claims)?;
        }
        Ok(())
    }
}
