//! Finds the files that the user means.

use crate::console::refuse;
use crate::{Outcome, Refused};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Of specifications and of scenarios.
pub const SOURCE_EXTENSIONS: &[&str] = &["rdz", "scn"];

/// The files among `paths`, and those with one of the extensions in its folders. Each comes once.
pub fn find_files(paths: &[PathBuf], extensions: &[&str]) -> Outcome<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            let found = files_in_folder(path, extensions)?;
            files.extend(found);
        } else if let Some(refused) = refuse_dangling_link(path) {
            return Err(refused);
        } else {
            files.push(path.clone());
        }
    }
    Ok(without_duplicates(files))
}

fn files_in_folder(folder: &Path, extensions: &[&str]) -> Outcome<Vec<PathBuf>> {
    let name = folder.display();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
        let entry = entry.map_err(|error| refuse_entry(folder, &error))?;
        if entry.file_type().is_file() && has_extension(entry.path(), extensions) {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        return Err(refuse(format!("no scenario found: {name} holds no .{} file", extensions.join(" or ."))));
    }
    Ok(files)
}

/// What cannot be read is never skipped, since it may hold scenarios.
fn refuse_entry(folder: &Path, error: &walkdir::Error) -> Refused {
    let path = error.path().unwrap_or(folder);
    let cause = match error.io_error() {
        Some(cause) => cause.to_string(),
        None => "it is a link to a folder that holds it".into(),
    };
    refuse_dangling_link(path).unwrap_or_else(|| refuse(format!("cannot read {}: {cause}", path.display())))
}

/// `None` unless the path is a link whose target is missing.
fn refuse_dangling_link(path: &Path) -> Option<Refused> {
    let target = path.read_link().ok()?;
    if path.try_exists().ok()? {
        return None;
    }
    Some(refuse(format!("{} is a link to {}, which does not exist", path.display(), target.display())))
}

/// Such entries are editors' lock files and the like. The folder that the user named is never hidden.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// In any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(found) = path.extension() else { return false };
    extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted))
}

/// The same for all paths that lead to one file. A path that leads nowhere stands for itself.
pub fn identity(file: impl AsRef<Path>) -> PathBuf {
    file.as_ref().canonicalize().unwrap_or_else(|_| file.as_ref().into())
}

/// Keeps the first of the paths that lead to one file.
fn without_duplicates(files: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for file in files {
        if seen.insert(identity(&file)) {
            distinct.push(file);
        }
    }
    distinct
}

pub fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
