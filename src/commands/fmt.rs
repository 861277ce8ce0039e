//! `rendez fmt`

use crate::console::{counted, inert, refuse, show_diagnostics};
use crate::inputs::{SOURCE_EXTENSIONS, find_files, without_byte_order_mark};
use crate::outputs::write_text;
use crate::{Outcome, Refused, Status, args};
use rendez_compiler::{Diagnostics, Sources, read_source};
use std::fs::File;
use std::path::Path;

/// How a file was laid out before the command.
enum Formatting {
    Standard,
    Other,
}

pub fn run(args: &args::Fmt) -> Outcome {
    let files = find_files(&args.paths, SOURCE_EXTENSIONS)?;
    let mut changed = 0;
    let mut has_refused = false;
    for file in &files {
        match format_file(file, args) {
            Ok(Formatting::Standard) => {}
            Ok(Formatting::Other) => changed += 1,
            // The other files still get their turn.
            Err(Refused) => has_refused = true,
        }
    }
    if has_refused {
        return Err(Refused);
    }

    let verb = if args.check { "would change" } else { "changed" };
    say!("{changed} of {} {verb}.", counted(files.len(), "file"));
    Ok(if args.check && changed > 0 { Status::Unexpected } else { Status::AsExpected })
}

fn format_file(path: &Path, args: &args::Fmt) -> Outcome<Formatting> {
    let name = path.display().to_string();
    let saved = read_source(path, File::open(path)).map_err(refuse)?;
    let formatted = format_or_show_errors(&name, without_byte_order_mark(&saved))?;
    if formatted == saved {
        return Ok(Formatting::Standard);
    }

    if args.check {
        say!("{}:{}: not formatted", inert(&name), first_different_line(&saved, &formatted));
    } else {
        write_text(path, &formatted)?;
        say!("{}: formatted", inert(&name));
    }
    Ok(Formatting::Other)
}

fn format_or_show_errors(name: &str, text: &str) -> Outcome<String> {
    let errors = match rendez_format::format(text) {
        Ok(formatted) => return Ok(formatted),
        Err(errors) => errors,
    };
    let mut sources = Sources::default();
    sources.add(name.into(), text.into());
    let mut diagnostics = Diagnostics::default();
    for error in errors {
        diagnostics.push(error.into());
    }
    show_diagnostics(&mut diagnostics, &sources);
    Err(Refused)
}

/// Counted from 1.
fn first_different_line(old: &str, new: &str) -> usize {
    let pairs = old.split_inclusive('\n').zip(new.split_inclusive('\n'));
    pairs.take_while(|(old, new)| old == new).count() + 1
}
