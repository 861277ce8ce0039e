//! `rendez fmt`

use crate::console::{counted, inert, refuse, show_diagnostics};
use crate::inputs::find_files;
use crate::{Outcome, Refused, Status};
use rendez_compiler::{Diagnostics, Sources, read_source};
use std::fs::File;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Files, or folders of .rdz and .scn files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing; list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Outcome {
    let files = find_files(&args.paths, &["rdz", "scn"])?;
    // A file that is refused does not keep the others from their turn.
    let outcomes: Vec<Outcome<bool>> = files.iter().map(|file| format_file(file, args.check)).collect();
    let changed = outcomes.into_iter().map(|outcome| outcome.map(usize::from)).sum::<Outcome<usize>>()?;
    let all = counted(files.len(), "file");
    say!("{changed} of {all} {}.", if args.check { "would change" } else { "changed" });
    Ok(if args.check && changed > 0 { Status::Unexpected } else { Status::AsExpected })
}

/// Whether the file was in another layout.
fn format_file(path: &Path, only_checks: bool) -> Outcome<bool> {
    let name = path.display().to_string();
    let saved = read_source(path, File::open(path)).map_err(refuse)?;
    let text = saved.strip_prefix('\u{feff}').unwrap_or(&saved);
    let formatted = rendez_format::format(text).map_err(|errors| {
        let mut sources = Sources::default();
        let mut diagnostics = Diagnostics::default();
        sources.add(name.clone(), text.into());
        for error in errors {
            diagnostics.push(error.into());
        }
        show_diagnostics(&mut diagnostics, &sources);
        Refused
    })?;
    if formatted == saved {
        return Ok(false);
    }
    if only_checks {
        let lines = saved.split_inclusive('\n').zip(formatted.split_inclusive('\n'));
        say!("{}:{}: not formatted", inert(&name), lines.take_while(|(old, new)| old == new).count() + 1);
    } else {
        std::fs::write(path, formatted).map_err(|error| refuse(format!("cannot write {name}: {error}")))?;
        say!("{}: formatted", inert(&name));
    }
    Ok(true)
}
