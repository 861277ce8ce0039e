//! A folder of checkpoints: one file for each run, which is replaced whole or not at all.

use crate::Outcome;
use crate::console::{refuse, refuse_with};
use crate::outputs::require_not_source;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

const LOCK: &str = "rendez.lock";
const EXTENSION: &str = "checkpoint";
/// Begins the name of a file that is still being written.
const DRAFT: &str = ".rendez-draft-";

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
        let is_draft = |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT));
        for draft in files(path).filter(is_draft) {
            let _ = fs::remove_file(draft);
        }
        Ok(Folder { path: path.into(), _lock: lock })
    }

    pub fn replace(&self, run: usize, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let draft = tempfile::Builder::new().prefix(DRAFT).make_in(&self.path, |path| File::create_new(path))?;
        let mut out = BufWriter::new(draft.as_file());
        write(&mut out)?;
        out.into_inner()?.sync_all()?;
        draft.persist(file_of(&self.path, run))?;
        #[cfg(unix)]
        File::open(&self.path)?.sync_all()?;
        Ok(())
    }
}
