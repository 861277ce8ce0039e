//! A file system whose every path is the same text.

use rendez_compiler::FileSystem;
use std::path::{Path, PathBuf};

pub struct OneFile<'t>(pub &'t str);

impl FileSystem for OneFile<'_> {
    fn read(&self, _: &Path) -> std::io::Result<Vec<u8>> {
        Ok(self.0.into())
    }

    fn identify(&self, path: &Path) -> std::io::Result<PathBuf> {
        Ok(path.into())
    }
}
