//! Files that a command writes where the user says.

use crate::Outcome;
use crate::console::{refuse, refuse_with};
use crate::inputs::{SOURCE_EXTENSIONS, has_extension};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// A flag whose value is forgotten takes the next argument, and that is often the model.
pub fn require_not_source(path: &Path) -> Outcome<()> {
    if has_extension(path, SOURCE_EXTENSIONS) {
        let message = format!("will not write to {}, which is the name of a source file", path.display());
        return Err(refuse_with(message, Some("is the name of the file to write missing?".into())));
    }
    Ok(())
}

/// Makes the file's folder too.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome<()> {
    require_not_source(path)?;
    create_and_write(path, write).map_err(|error| refuse(format!("cannot write {}: {error}", path.display())))
}

fn create_and_write(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    let mut out = BufWriter::new(std::fs::File::create(path)?);
    write(&mut out)?;
    out.flush()
}
