//! Adds to the compiler's diagnostics what only the command knows: its other files, and its flags.

use super::{has_extension, identity};
use crate::args::Selection;
use crate::console::{path_argument, show_diagnostic};
use rendez_compiler::{Diagnostic, Sources};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// A file, a line and a column.
type Place = (PathBuf, usize, usize);

/// A file is checked again with each file that imports it, but a complaint about it is shown once.
#[derive(Default)]
pub struct ShownDiagnostics(HashSet<(Option<Place>, String)>);

impl ShownDiagnostics {
    pub fn show_new(&mut self, diagnostics: &[Diagnostic], sources: &Sources) {
        for diagnostic in diagnostics {
            let place = diagnostic.span.map(|span| {
                let position = sources.position(span);
                (identity(position.file), position.line, position.column())
            });
            if self.0.insert((place, diagnostic.message.clone())) {
                show_diagnostic(diagnostic, sources);
            }
        }
    }
}

/// For a file that does not parse: what to say in place of its syntax errors, if it is meant for another command.
pub fn other_kind_of_file(path: &Path) -> Option<Diagnostic> {
    let name = path.display().to_string();
    let quoted = path_argument(&name);
    let (kind, help) = if has_extension(path, &["est", "estelle"]) {
        let translation = path_argument(&path.with_extension("scn").display().to_string());
        ("Estelle", format!("translate it first: rendez import {quoted} -o {translation}"))
    } else if has_extension(path, &["json"]) {
        ("JSON", format!("a saved trace is shown by: rendez replay {quoted}"))
    } else {
        return None;
    };
    path.is_file().then(|| Diagnostic::general(format!("{name} looks like {kind}, not Rendez source")).help(help))
}

/// A wrong value shows where the constant is used, far from the flag. So the errors name the `-D` without which the
/// file `compiles`.
pub fn blame_definitions(diagnostics: &mut [Diagnostic], selection: &Selection, compiles: impl Fn(&Selection) -> bool) {
    let Selection { scenarios, definitions } = selection;
    let compiles_with = |definitions| compiles(&Selection { scenarios: scenarios.clone(), definitions });
    let is_to_blame = |suspect: &&(String, String)| {
        compiles_with(definitions.iter().filter(|other| other.0 != suspect.0).cloned().collect())
    };

    let mut culprits: Vec<_> = definitions.iter().filter(is_to_blame).collect();
    if culprits.is_empty() && definitions.len() > 1 && compiles_with(Vec::new()) {
        culprits.extend(definitions);
    }
    if culprits.is_empty() {
        return;
    }

    let flags: Vec<String> = culprits.iter().map(|(name, value)| format!("`-D {name}={value}`")).collect();
    for error in diagnostics.iter_mut().filter(|diagnostic| diagnostic.is_error) {
        error.notes.push(format!("this comes of {}; the file's own values compile", flags.join(" and ")));
    }
}
