//! Warnings that wait until all the runs have ended that may refute them.

use super::Warning;
use crate::console::{OPEN, inert};
use crate::inputs::{Job, has_extension, identity};
use crate::report::text::line;
use indexmap::IndexMap;
use rendez_compiler::api::Disk;
use rendez_compiler::{Arena, Diagnostics, Specification};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const MOST_SHOWN: usize = 6;

#[derive(Default)]
pub struct PendingWarnings {
    /// By file, line and text, in the order of their first coming. Two scenario files may reach one file by different paths.
    entries: IndexMap<(PathBuf, usize, String), Pending>,
    /// Asking the file system once for each name is enough.
    identities: IndexMap<String, PathBuf>,
}

struct Pending {
    place: String,
    is_refuted: bool,
}

impl PendingWarnings {
    pub fn add(&mut self, job: &Job, warning: Warning) {
        let position = job.sources.position(warning.span);
        let file = self.identities.entry(position.file.into()).or_insert_with(|| identity(position.file)).clone();
        let unseen = Pending { place: warning.place, is_refuted: false };
        self.entries.entry((file, position.line, warning.text)).or_insert(unseen).is_refuted |= warning.is_refuted;
    }

    pub fn is_empty(&self) -> bool {
        self.entries.values().all(|pending| pending.is_refuted)
    }

    /// A part of a file that other scenario files share may be there for one of those. Only a command that verifies
    /// them all can call it unused.
    pub fn drop_those_on_shared_files(&mut self, verified: &HashSet<PathBuf>) {
        if !self.is_empty() {
            let files = verified.iter().chain(self.identities.values());
            let folders = files.filter_map(|file| file.parent()).collect();
            let shared = imports_of_other_scenarios(folders, verified);
            self.entries.retain(|(file, ..), _| !shared.contains(file));
        }
    }

    pub fn show(self, shows_all: bool) {
        let standing: Vec<_> = self.entries.iter().filter(|(_, pending)| !pending.is_refuted).collect();
        let shown = if shows_all { standing.len() } else { standing.len().min(MOST_SHOWN) };
        for ((.., text), pending) in &standing[..shown] {
            line(OPEN, "warning", &inert(&format!("{text} ({})", pending.place)));
        }
        if shown < standing.len() {
            line(OPEN, "warning", &format!("and {} more, which --verbose lists", standing.len() - shown));
        }
    }
}

/// What the scenario files of these folders import, apart from the verified ones.
fn imports_of_other_scenarios(folders: HashSet<&Path>, verified: &HashSet<PathBuf>) -> HashSet<PathBuf> {
    let entries = folders.into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let is_neighbour = |file: &PathBuf| has_extension(file, &["scn"]) && file.is_file() && !verified.contains(file);

    let mut imports = HashSet::new();
    for neighbour in entries.map(|entry| identity(entry.path())).filter(is_neighbour) {
        let arena = Arena::new();
        let specification = Specification::load(&arena, &neighbour, &Disk, &mut Diagnostics::default());
        imports.extend(specification.sources.all().map(|(name, _)| identity(name)));
    }
    imports
}
