//! Names trace files, so that no two runs or claims share one, even where letter case is ignored.

use super::itf::{self, Meta};
use crate::console::warn;
use crate::inputs::Job;
use crate::report::json::Object;
use rendez_runtime::ledger::Shows;
use rendez_runtime::model::{Path, System};
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;

/// File systems take 255 bytes, and a suffix follows.
const LONGEST_STEM: usize = 200;

pub struct TraceFolder {
    folder: PathBuf,
    /// The files in the folder, by their names in lower case. Read when the first trace is saved.
    names: Option<HashMap<String, String>>,
    has_warned: bool,
}

pub fn save_as<'s>(
    file: &std::path::Path,
    job: &Job,
    system: &'s System<'s>,
    path: &Path,
    shows: Shows,
    extra: &dyn Fn(usize) -> Object,
) -> io::Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    std::fs::create_dir_all(folder)?;
    let meta = Meta::new(job, shows, folder)?;
    let mut out = io::BufWriter::new(std::fs::File::create(file)?);
    itf::write(&mut out, job, system, path, &meta, extra)?;
    out.flush()
}

/// The parts joined by dots, without anything that a shell or a file system would trip over.
pub fn file_stem(job: &Job, subject: &str) -> String {
    let constants = job.constants.iter().filter(|one| one.is_chosen).map(|one| format!("{}={}", one.name, one.value));
    let source = job.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let parts =
        [source, job.run.scenario.clone()].into_iter().chain(constants).chain(subject.split('.').map(String::from));
    let tame = |part: String| {
        part.split(|letter: char| !letter.is_alphanumeric() && !"_=-.".contains(letter))
            .filter(|piece| !piece.is_empty())
            .collect::<Vec<_>>()
            .join("-")
    };
    let mut stem = parts.map(tame).collect::<Vec<_>>().join(".");
    while stem.len() > LONGEST_STEM {
        stem.pop();
    }
    stem
}

impl TraceFolder {
    pub fn new(folder: &std::path::Path) -> Self {
        TraceFolder { folder: folder.into(), names: None, has_warned: false }
    }

    /// A verdict is worth more than its file, so a folder that cannot be written only draws a warning.
    pub fn save<'s>(&mut self, job: &Job, system: &'s System<'s>, path: &Path, shows: Shows) -> Option<PathBuf> {
        let saved = self
            .choose_name(job, shows)
            .and_then(|file| save_as(&file, job, system, path, shows, &|_| Object::new()).map(|()| file));
        if let Err(error) = &saved
            && !std::mem::replace(&mut self.has_warned, true)
        {
            warn(format!("cannot save traces in {}: {error}", self.folder.display()));
        }
        saved.ok()
    }

    /// A file is written over only by a trace of the same thing.
    fn choose_name(&mut self, job: &Job, shows: Shows) -> io::Result<PathBuf> {
        std::fs::create_dir_all(&self.folder)?;
        let meta = Meta::new(job, shows, &self.folder)?;
        let suffix = match shows {
            Shows::Reading(_, Some(ticks)) => format!(".{ticks}-ticks"),
            Shows::Reading(_, None) => ".unbounded".into(),
            Shows::Witness(_) => ".witness".into(),
            _ => String::new(),
        };
        let stem = file_stem(job, &format!("{}{suffix}", meta.claim.as_deref().unwrap_or("run")));
        let names = self.names.get_or_insert_with(|| {
            let entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
            entries
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .map(|name| (name.to_lowercase(), name))
                .collect()
        });
        let is_same_subject = |name: &String| {
            Meta::of_file(&self.folder.join(name)).is_some_and(|old| Meta { model: meta.model.clone(), ..old } == meta)
        };
        let mut candidates = (1..)
            .map(|number| if number == 1 { format!("{stem}.itf.json") } else { format!("{stem}.{number}.itf.json") });
        let name = candidates
            .find(|name| names.get(&name.to_lowercase()).is_none_or(|taken| taken == name && is_same_subject(taken)))
            .unwrap_or(stem);
        names.insert(name.to_lowercase(), name.clone());
        Ok(self.folder.join(name))
    }
}
