//! What a command works on: one run of a scenario, compiled.

use super::sweep::Sweep;
use crate::console::inert;
use rendez_compiler::{Run, Setting, Sources, Specification};
use rendez_runtime::bytecode::Program;
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::path::Path;
use std::sync::OnceLock;

/// One run, ready to search.
pub struct Job<'j> {
    pub path: &'j Path,
    pub specification: &'j Specification<'j>,
    pub sources: &'j Sources,
    pub run: Run,
    pub program: Program,
    pub constants: Vec<Setting>,
    /// All the selected runs of its scenario.
    pub sweep: &'j Sweep,
    pub(super) digest: OnceLock<String>,
}

impl Job<'_> {
    /// The scenario, with the constants that tell this run from its others.
    pub fn title(&self) -> String {
        let scenario = &self.run.scenario;
        let chosen = settings_text(self.chosen_constants());
        if chosen.is_empty() { scenario.clone() } else { format!("{scenario} ({chosen})") }
    }

    /// Those that a `vary` or `-D` chose.
    pub fn chosen_constants(&self) -> impl Iterator<Item = &Setting> {
        self.constants.iter().filter(|setting| setting.is_chosen)
    }

    /// A hash of the sources and the constants, which tells whether a model has changed since a trace was saved.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            let mut hasher = fnv::FnvHasher::default();
            for (name, text) in self.sources.all() {
                // A `-D` counts by its value, below, however it was spelled.
                if !name.starts_with("-D ") {
                    hasher.write(rendez_compiler::normalized(text).as_bytes());
                }
            }
            let constants: BTreeMap<_, _> =
                self.constants.iter().map(|setting| (&setting.name, &setting.value)).collect();
            for (name, value) in constants {
                hasher.write(format!("{name}={value};").as_bytes());
            }
            format!("{:016x}", hasher.finish())
        })
    }

    pub fn file_name(&self) -> String {
        inert(&self.path.display().to_string())
    }
}

/// As in "Losses = 2, Timeout = 5".
pub fn settings_text<'s>(settings: impl Iterator<Item = &'s Setting>) -> String {
    let parts: Vec<String> = settings.map(|setting| format!("{} = {}", setting.name, setting.value)).collect();
    parts.join(", ")
}
