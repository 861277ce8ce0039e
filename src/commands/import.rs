//! `rendez import`

use crate::console::{inert, refuse};
use crate::{Outcome, Refused, Status};
use rendez_estelle::{Problem, limits};
use std::io::{Read, Write};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  rendez import abp.est -o abp.rdz         translate; then `rendez verify abp.rdz`
  rendez import abp.est --queue-size 8     with longer queues, to standard output";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An ISO Estelle specification
    file: PathBuf,
    /// Write the translation here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The messages that each queue can hold; one more is an error
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=1000))]
    queue_size: u32,
}

pub fn run(args: &Args) -> Outcome {
    let name = inert(&args.file.display().to_string());
    let mut bytes = Vec::new();
    let read = std::fs::File::open(&args.file)
        .and_then(|file| file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| refuse(format!("cannot read {name}: {error}")))?;
    if args.output.as_ref().is_some_and(|output| {
        output.canonicalize().is_ok_and(|found| args.file.canonicalize().is_ok_and(|file| file == found))
    }) {
        return Err(refuse(format!("the translation would overwrite its source, {name}")));
    }
    // Specifications predate UTF-8, and only their comments and strings are likely to show it.
    let source = String::from_utf8_lossy(&bytes);
    let show =
        |problems: &[Problem]| _ = write!(anstream::stderr(), "{}", rendez_estelle::render(problems, &name, &source));
    let translation = rendez_estelle::translate(&source, args.queue_size).map_err(|problem| {
        show(&[problem]);
        Refused
    })?;
    show(&translation.warnings);
    match &args.output {
        Some(path) => std::fs::write(path, translation.text)
            .map_err(|error| refuse(format!("cannot write {}: {error}", path.display())))?,
        None => say!("{}", translation.text.trim_end()),
    }
    Ok(Status::AsExpected)
}
