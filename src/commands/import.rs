//! `rendez import`

use crate::console::{inert, refuse};
use crate::outputs::write_text;
use crate::{Outcome, Refused, Status, args};
use rendez_estelle::{Problem, limits};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub fn run(args: &args::Import) -> Outcome {
    let name = inert(&args.file.display().to_string());
    let source = read_specification(&args.file).map_err(|error| refuse(format!("cannot read {name}: {error}")))?;
    if let Some(output) = &args.output
        && is_same_file(output, &args.file)
    {
        return Err(refuse(format!("the translation would overwrite its source, {name}")));
    }

    let translation = match rendez_estelle::translate(&source, args.queue_size) {
        Ok(translation) => translation,
        Err(problem) => {
            show_problems(&[problem], &name, &source);
            return Err(Refused);
        }
    };
    show_problems(&translation.warnings, &name, &source);

    match &args.output {
        Some(path) => write_text(path, &translation.text)?,
        None => say!("{}", translation.text.trim_end()),
    }
    Ok(Status::AsExpected)
}

fn read_specification(path: &Path) -> io::Result<String> {
    // One byte past the limit is enough for the translator to refuse the file as too large.
    let most_bytes = limits::FILE_BYTES as u64 + 1;
    let mut bytes = Vec::new();
    File::open(path)?.take(most_bytes).read_to_end(&mut bytes)?;
    // Specifications predate UTF-8, and only their comments and strings are likely to show it.
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.canonicalize(), other.canonicalize()) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}

fn show_problems(problems: &[Problem], file_name: &str, source: &str) {
    let _ = write!(anstream::stderr(), "{}", rendez_estelle::render(problems, file_name, source));
}
