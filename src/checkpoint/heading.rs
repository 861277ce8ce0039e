//! What a checkpoint is of, and whether that is the run at hand.

use super::format_1;
use crate::inputs::Job;
use rendez_compiler::Sources;
use rendez_runtime::checkpoint::{Format, Heading};
use rendez_runtime::engine::Options;
use rendez_runtime::reduce::Reductions;
use rendez_syntax::lexer::on_one_line;
use std::hash::Hasher;

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Begins the name of each of the library's files.
const LIBRARY: &str = "<stdlib>/";

/// FNV-1a of the lines, which is the same on every machine.
pub fn digest(lines: impl IntoIterator<Item = String>) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    for line in lines {
        hasher.write((line + "\n").as_bytes());
    }
    hasher.finish()
}

/// The text of each file and each -D, without comments, line breaks or the names of files.
///
/// The library is left out, so that it can grow. The shape's digest guards what its parts mean.
pub fn meaning(sources: &Sources, format: Format) -> Vec<String> {
    let mut files = Vec::new();
    let mut definitions = Vec::new();
    for (name, text) in sources.all() {
        if name.starts_with("-D ") {
            definitions.push((name, text));
        } else if let Some(module) = name.strip_prefix(LIBRARY) {
            if format == Format::One {
                files.extend(format_1::library_text(module));
            }
        } else {
            files.push(on_one_line(text));
        }
    }

    definitions.sort_by_key(|&(name, _)| name);
    for (name, text) in definitions {
        files.push(format!("{name}={}", on_one_line(text)));
    }
    files
}

/// The flags that change what a search finds, as they would be typed.
pub fn flags(options: &Options, format: Format) -> String {
    let names = options.reductions.names();
    let is_auto = match format {
        Format::One => format_1::is_spelt_auto(&names),
        Format::Two => options.reductions == Reductions::ALL,
    };
    let reduce = if is_auto {
        "auto".into()
    } else if names.is_empty() {
        "none".into()
    } else {
        names.join(",")
    };

    let mut flags = format!("--reduce {reduce}");
    if options.keep_going {
        flags += " --keep-going";
    }
    if options.stop_when_found {
        flags += " --stop-when-found";
    }
    if options.witnesses {
        flags += " --witness";
    }
    flags
}

/// As a file of that format has it, if it is of this run.
pub fn heading(job: &Job, options: &Options, format: Format) -> Heading {
    let mut model = meaning(job.sources, format);
    model.push(job.run.scenario.clone());
    model.extend(job.constants.iter().map(|setting| format!("{}={}", setting.name, setting.value)));
    model.extend(job.program.claims.iter().map(|claim| claim.name.clone()));

    Heading {
        release: RELEASE.into(),
        title: job.title(),
        flags: flags(options, format),
        model: digest(model),
        shape: digest([format.describe_shape(&job.program)]),
        seconds: 0.0,
    }
}

/// The error says why the saved run is not the wanted one.
pub fn require_same_run(saved: &Heading, wanted: &Heading) -> Result<(), String> {
    if saved.model != wanted.model && saved.title != wanted.title {
        Err(format!("it is of another model: `{}`, not `{}`", saved.title, wanted.title))
    } else if saved.model != wanted.model {
        Err(format!(
            "it is of another model: the sources, constants or chosen claims of `{}` have changed",
            saved.title
        ))
    } else if saved.shape != wanted.shape {
        Err(format!("release {} saved it, and this build compiles the model in another way", saved.release))
    } else if saved.flags != wanted.flags {
        Err(format!("it was saved with `{}`, not `{}`", saved.flags, wanted.flags))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A checkpoint keeps no digest of the library, so this test must notice a change in what a part does.
    #[test]
    fn the_library_has_not_changed_unnoticed() {
        let found = digest(rendez_stdlib::MODULES.iter().map(|(_, text)| on_one_line(text)));
        assert_eq!(
            found, 14_467_176_568_841_686_489,
            "The library's code has changed. If a part that was there now behaves in another way, raise SEMANTICS in \
runtime/src/checkpoint/shape.rs and migrate older checkpoints. Then put the new digest here."
        );
    }
}
