//! `rendez new`

use crate::console::{inert, path_argument, refuse};
use crate::outputs::write_text;
use crate::{Outcome, Status, args};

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

    if let Err(error) = std::fs::create_dir_all(&args.folder) {
        return Err(refuse(format!("cannot write {}: {error}", specification.display())));
    }
    write_text(&specification, SPECIFICATION)?;
    write_text(&scenarios, SCENARIOS).inspect_err(|_| {
        // One file without the other would only make the next attempt refuse.
        let _ = std::fs::remove_file(&specification);
    })?;

    let specification = inert(&specification.display().to_string());
    let scenarios = inert(&scenarios.display().to_string());
    say!("Wrote {specification} and {scenarios}. Next:");
    say!("  rendez verify {}", path_argument(&scenarios));
    Ok(Status::AsExpected)
}
