//! Every file that a command writes. Each is whole at all times: the old one, or the new one.

use crate::Outcome;
use crate::console::{refuse, refuse_with};
use crate::inputs::{SOURCE_EXTENSIONS, has_extension};
use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Linux follows as many.
const MOST_LINKS: usize = 40;

/// Why nothing may be written to this path, if it has the name of a source file.
pub fn objection_to(path: &Path) -> Option<String> {
    let objection = || format!("will not write to {}, which is the name of a source file", path.display());
    has_extension(path, SOURCE_EXTENSIONS).then(objection)
}

/// A flag whose value is forgotten takes the next argument, and that is often the model.
pub fn require_not_source(path: &Path) -> Outcome<()> {
    let Some(objection) = objection_to(path) else { return Ok(()) };
    Err(refuse_with(objection, Some("is the name of the file to write missing?".into())))
}

/// For a file that is no source. Makes its folder too.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome<()> {
    require_not_source(path)?;
    let written = fs::create_dir_all(folder_of(path)).and_then(|()| write_whole(path, write));
    written.map_err(|error| refuse(format!("cannot write {}: {error}", path.display())))
}

pub fn write_text(path: &Path, text: &str) -> Outcome<()> {
    let written = write_whole(path, |out| out.write_all(text.as_bytes()));
    written.map_err(|error| refuse(format!("cannot write {}: {error}", path.display())))
}

/// The new file takes the place of the old one, with its mode and owner, only once it is complete and on the disk.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let Some(file) = file_to_replace(path)? else {
        // Appends, since `/dev/stdout` may stand for a log that has earlier lines.
        return write_buffered(File::options().append(true).open(path)?, write);
    };
    if file.exists() {
        // A rename asks only the folder, and would replace a file that is read-only.
        File::options().write(true).open(&file)?;
    }
    let mut draft = AtomicWriteFile::open(&file)?;
    write_buffered(&mut draft, write)?;
    draft.commit()
}

fn write_buffered(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write(&mut out)?;
    out.flush()
}

/// Whether it is a pipe, a device or an open descriptor, where nothing that was written can be replaced.
pub fn is_stream(path: &Path) -> bool {
    matches!(file_to_replace(path), Ok(None))
}

/// Where the path's links lead, which need not exist yet. `None` for a stream.
fn file_to_replace(path: &Path) -> io::Result<Option<PathBuf>> {
    if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Ok(None);
    }
    let mut path = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        let folder = folder_of(&path).canonicalize()?;
        if lists_descriptors(&folder) {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = folder.join(path.read_link()?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// `/dev/stdout` leads through such a folder, also when the shell has sent it to a plain file.
fn lists_descriptors(folder: &Path) -> bool {
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

pub fn folder_of(file: &Path) -> &Path {
    match file.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}
