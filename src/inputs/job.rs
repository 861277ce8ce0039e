//! What a command works on: one run of a scenario, compiled.

use crate::console::inert;
use rendez_compiler::{Run, Setting, Sources, Specification};
use rendez_runtime::bytecode::Program;
use std::path::Path;

/// One run, ready to search.
pub struct Job<'j> {
    pub path: &'j Path,
    pub specification: &'j Specification<'j>,
    pub sources: &'j Sources,
    pub run: Run,
    pub program: Program,
    pub constants: Vec<Setting>,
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

    pub fn file_name(&self) -> String {
        inert(&self.path.display().to_string())
    }
}

/// As in "Losses = 2, Timeout = 5".
pub fn settings_text<'s>(settings: impl Iterator<Item = &'s Setting>) -> String {
    let parts: Vec<String> = settings.map(|setting| format!("{} = {}", setting.name, setting.value)).collect();
    parts.join(", ")
}
