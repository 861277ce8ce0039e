//! A folder of checkpoints: one file for each run, which is replaced whole or not at all.

use crate::Outcome;
use crate::console::{refuse, refuse_with};
use crate::outputs::{require_not_source, write_whole};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const LOCK: &str = "rendez.lock";
const EXTENSION: &str = "checkpoint";

/// `run` counts from 0.
pub fn file_of(folder: &Path, run: usize) -> PathBuf {
    folder.join(format!("run-{}.{EXTENSION}", run + 1))
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn has_runs(folder: &Path) -> bool {
    files(folder).any(|file| file.extension().is_some_and(|found| found == EXTENSION))
}

/// A process that was killed before its first checkpoint leaves only the lock.
pub fn is_in_use(folder: &Path) -> bool {
    folder.join(LOCK).exists() || has_runs(folder)
}

/// A folder that this process alone writes to.
pub struct Folder {
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn claim(path: &Path) -> Outcome<Self> {
        require_not_source(path)?;
        let lock = fs::create_dir_all(path).and_then(|()| File::create(path.join(LOCK)));
        let lock = lock.map_err(|error| refuse(format!("cannot save checkpoints in {}: {error}", path.display())))?;
        // Some network file systems have no locks. Each file is whole even then.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let help = "wait for it to end, or name another folder".into();
            return Err(refuse_with(format!("another rendez is saving checkpoints in {}", path.display()), Some(help)));
        }
        for draft in files(path).filter(|file| is_draft(file)) {
            let _ = fs::remove_file(draft);
        }
        Ok(Folder { path: path.into(), _lock: lock })
    }

    pub fn replace(&self, run: usize, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        write_whole(&file_of(&self.path, run), write)
    }
}

/// What a killed process leaves where the file system has no unnamed files, as in `.run-1.checkpoint.Xy12Zw`.
/// Earlier releases had another name for it.
fn is_draft(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with(".run-") && name.contains(&format!(".{EXTENSION}."))) || name.starts_with(".rendez-draft-")
}
