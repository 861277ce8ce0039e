//! What a checkpoint is of, and whether that is the run at hand.

use crate::inputs::Job;
use rendez_compiler::Sources;
use rendez_runtime::checkpoint::{Heading, describe_packing};
use rendez_runtime::engine::Options;
use rendez_syntax::lexer::on_one_line;
use std::hash::Hasher;

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// FNV-1a of the lines, which is the same on every machine.
pub fn digest(lines: impl IntoIterator<Item = String>) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    for line in lines {
        hasher.write((line + "\n").as_bytes());
    }
    hasher.finish()
}

/// The text of each file and each -D, without comments, line breaks or the names of files.
pub fn meaning(sources: &Sources) -> Vec<String> {
    let (mut definitions, files): (Vec<_>, Vec<_>) = sources.all().partition(|(name, _)| name.starts_with("-D "));
    definitions.sort_by_key(|(name, _)| *name);
    let definitions = definitions.into_iter().map(|(name, text)| format!("{name}={}", on_one_line(text)));
    files.into_iter().map(|(_, text)| on_one_line(text)).chain(definitions).collect()
}

/// The flags that change what a search finds, as they would be typed.
pub fn flags(options: &Options) -> String {
    let wanted = options.reductions;
    let names = options.reductions.names().join(",");
    let reduce = match () {
        () if names.is_empty() => "none",
        () if wanted.por && wanted.is_throttled => "auto",
        () => &names,
    };
    let switches = [(options.keep_going, " --keep-going"), (options.witnesses, " --witness")];
    format!("--reduce {reduce}{}", switches.iter().filter(|one| one.0).map(|one| one.1).collect::<String>())
}

pub fn heading(job: &Job, options: &Options) -> Heading {
    let constants = job.constants.iter().map(|setting| format!("{}={}", setting.name, setting.value));
    let claims = job.program.claims.iter().map(|claim| claim.name.clone());
    Heading {
        release: RELEASE.into(),
        title: job.title(),
        flags: flags(options),
        model: digest(
            meaning(job.sources).into_iter().chain([job.run.scenario.clone()]).chain(constants).chain(claims),
        ),
        packing: digest([describe_packing(&job.program)]),
        seconds: 0.0,
    }
}

/// Why the saved run is not this one, if it is not.
pub fn difference(saved: &Heading, wanted: &Heading) -> Option<String> {
    Some(if saved.model != wanted.model && saved.title != wanted.title {
        format!("it is of another model: `{}`, not `{}`", saved.title, wanted.title)
    } else if saved.model != wanted.model {
        format!("it is of another model: the sources, constants or chosen claims of `{}` have changed", saved.title)
    } else if saved.packing != wanted.packing {
        format!("release {} saved it, and this build compiles the model in another way", saved.release)
    } else if saved.flags != wanted.flags {
        format!("it was saved with `{}`, not `{}`", saved.flags, wanted.flags)
    } else {
        return None;
    })
}
