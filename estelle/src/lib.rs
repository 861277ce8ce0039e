//! Translates ISO Estelle into Rendez.
//!
//! This crate is a part of the `rendez` command; its Rust interface is internal and may change.
#![doc(hidden)]

mod architecture;
mod ast;
mod lexer;
mod listing;
mod names;
mod parser;
mod problem;
mod reading;
mod translate;

pub use problem::{Problem, Span, render};

use listing::{Comment, Listing};
use problem::Outcome;
use reading::Reading;
use rendez_compiler::{Arena, Diagnostics, FileSystem, Specification};
use std::path::{Path, PathBuf};
use translate::{Facts, Translator};

/// Sizes past which input is refused. `docs/estelle.md` states them for users.
pub mod limits {
    pub const FILE_BYTES: usize = 2 << 20;
    pub const NAME_BYTES: usize = 255;
    pub const NESTING: usize = 400;
    pub const INSTANCES: usize = 1000;
    /// Instances within instances.
    pub const GENERATIONS: usize = 20;
    /// Ips of all instances together, with each element of an array counted.
    pub const IPS: usize = 4000;
    /// Expressions and statements translated; and those executed to find the architecture.
    pub const STEPS: usize = 1_000_000;
}

pub struct Translation {
    pub text: String,
    /// The gaps, and what is translated inexactly.
    pub warnings: Vec<Problem>,
}

/// Rendez that compiles, with queues of `queue_size` messages; or the first reason why there is none.
pub fn translate(source: &str, queue_size: u32) -> Result<Translation, Problem> {
    if source.len() > limits::FILE_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", limits::FILE_BYTES >> 20);
        return Err(Problem::error(Span::default(), message));
    }
    // Room for the deepest tree that the parser lets through; only the pages in use cost memory.
    stacker::grow(256 << 20, || {
        let Reading { specification, tokens, comments } = reading::read(source)?;
        // A declaration's translation depends on how it is used further down, so a first pass gathers that.
        let facts = Translator::new(&specification, Facts::default(), queue_size).run()?.facts;
        let draft = Translator::new(&specification, facts, queue_size).run()?;
        let comments = comments.iter().map(|comment| Comment::from_source(comment, source));
        let listing = Listing::new(&draft.text, comments.chain(draft.remarks).collect());
        let token_at = |offset| tokens[tokens.partition_point(|token| token.span.start < offset).min(tokens.len() - 1)];
        compile(&listing, |offset| token_at(offset).span)?;
        let text = rendez_format::format(&listing.text).expect("text that compiles also parses");
        Ok(Translation { text, warnings: draft.warnings })
    })
}

struct Generated<'t>(&'t str);

impl FileSystem for Generated<'_> {
    fn read(&self, _: &Path) -> std::io::Result<Vec<u8>> {
        Ok(self.0.into())
    }

    fn identify(&self, path: &Path) -> std::io::Result<PathBuf> {
        Ok(path.into())
    }
}

/// The compiler checks the types and the sizes that the translator does not.
fn compile(listing: &Listing, span_at: impl Fn(usize) -> Span) -> Outcome<()> {
    let (arena, mut diagnostics) = (Arena::new(), Diagnostics::default());
    let loaded = Specification::load(&arena, "the translation".as_ref(), &Generated(&listing.text), &mut diagnostics);
    if !diagnostics.has_errors() {
        loaded.check_the_rest(true, &mut diagnostics);
    }
    let Some(error) = diagnostics.take().into_iter().find(|found| found.is_error) else { return Ok(()) };
    let origin = error.span.map_or(0, |span| listing.origin(span.start as usize));
    let line = error.span.map(|span| loaded.sources.line(span).trim().chars().take(200).collect::<String>());
    Err(Problem::error(span_at(origin), error.message).note(line.map(|line| format!("in Rendez, this is: {line}"))))
}
