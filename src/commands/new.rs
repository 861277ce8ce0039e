//! `rendez new`

use crate::console::{inert, refuse, shell_quoted};
use crate::{Outcome, Status, args};
use std::io;
use std::path::Path;

const SPECIFICATION: &str = include_str!("new/protocol.rdz");
const SCENARIOS: &str = include_str!("new/protocol.scn");

pub fn run(args: &args::New) -> Outcome {
    let specification = args.folder.join("protocol.rdz");
    let scenarios = args.folder.join("protocol.scn");
    for file in [&specification, &scenarios] {
        // Not `exists`, which misses a link that leads nowhere.
        if file.symlink_metadata().is_ok() {
            return Err(refuse(format!("{} exists already, so nothing was written", file.display())));
        }
    }

    for (file, text) in [(&specification, SPECIFICATION), (&scenarios, SCENARIOS)] {
        if let Err(error) = write_in_folder(&args.folder, file, text) {
            return Err(refuse(format!("cannot write {}: {error}", file.display())));
        }
    }

    let specification = inert(&specification.display().to_string());
    let scenarios = inert(&scenarios.display().to_string());
    say!("Wrote {specification} and {scenarios}. Next:");
    say!("  rendez verify {}", shell_quoted(&scenarios));
    Ok(Status::AsExpected)
}

fn write_in_folder(folder: &Path, file: &Path, text: &str) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    std::fs::write(file, text)
}
