//! Names trace files, so that no two runs or claims share one, even where letter case is ignored.

use super::itf::{Meta, Trace};
use super::saving::{NotSaved, save_as, warn_not_saved};
use crate::console::warn;
use crate::inputs::Job;
use crate::watchdog::Watchdog;
use rendez_runtime::budget::Stop;
use rendez_runtime::ledger::Shows;
use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

/// File systems take 255 bytes, and a suffix follows.
const LONGEST_STEM: usize = 200;

/// So many traces are still saved after a timeout or a signal. Each waits for the disk.
const FILES_OF_GRACE: usize = 100;

pub struct TraceFolder {
    folder: PathBuf,
    /// The files in the folder, by their names in lower case. Read when the first trace is saved.
    names: Option<HashMap<String, String>>,
    has_warned: bool,
    /// How many traces have come since time was up.
    late_traces: usize,
    watchdog: Watchdog,
}

/// The source file, the scenario, the chosen constants and `subject`, joined by dots.
pub fn file_stem(job: &Job, subject: &str) -> String {
    let source = job.path.file_stem().unwrap_or_default().to_string_lossy();
    let mut parts = vec![sanitize(&source), sanitize(&job.run.scenario)];
    for setting in job.chosen_constants() {
        parts.push(sanitize(&format!("{}={}", setting.name, setting.value)));
    }
    parts.extend(subject.split('.').map(sanitize));
    let mut stem = parts.join(".");
    stem.truncate(stem.floor_char_boundary(LONGEST_STEM));
    stem
}

/// Puts a hyphen for whatever a shell or a file system would trip over.
fn sanitize(text: &str) -> String {
    let is_unsafe = |letter: char| !letter.is_alphanumeric() && !"_=-.".contains(letter);
    let pieces: Vec<&str> = text.split(is_unsafe).filter(|piece| !piece.is_empty()).collect();
    pieces.join("-")
}

impl TraceFolder {
    pub fn new(folder: &std::path::Path, watchdog: &Watchdog) -> Self {
        TraceFolder {
            folder: folder.into(),
            names: None,
            has_warned: false,
            late_traces: 0,
            watchdog: watchdog.clone(),
        }
    }

    /// A verdict is worth more than its file, so a trace that cannot be saved only draws a warning.
    pub fn save(&mut self, trace: &Trace) -> Option<PathBuf> {
        if self.is_too_late() {
            return None;
        }
        let file = self.choose_file(trace.job, trace.shows).map_err(|error| self.warn_once(&error)).ok()?;
        trace.system.budget.announce("saving a trace");
        let (saved, _) = self.watchdog.during(&trace.job.title(), || save_as(&file, trace));
        match saved {
            Ok(()) => return Some(file),
            Err(NotSaved::Failed(error)) => self.warn_once(&error),
            Err(NotSaved::Stopped(stop)) => warn_not_saved(file.display(), stop, &self.watchdog),
        }
        None
    }

    fn is_too_late(&mut self) -> bool {
        let Some(stop) = self.watchdog.budget.final_stop() else { return false };
        self.late_traces += 1;
        if self.late_traces == FILES_OF_GRACE + 1 {
            warn(format!("no further trace is saved: {}", self.watchdog.explain(stop)));
        }
        self.late_traces > FILES_OF_GRACE
    }

    /// For a counterexample that the budget has kept from being put together.
    pub fn warn_of_lost_run(&self, claim: &str, stop: Stop) {
        warn_not_saved(format_args!("the trace for `{claim}`"), stop, &self.watchdog);
    }

    fn warn_once(&mut self, error: &io::Error) {
        if !self.has_warned {
            warn(format!("cannot save traces in {}: {error}", self.folder.display()));
            self.has_warned = true;
        }
    }

    /// A file is written over only by a trace of the same thing. Otherwise the new name gets a number.
    fn choose_file(&mut self, job: &Job, shows: Shows) -> io::Result<PathBuf> {
        std::fs::create_dir_all(&self.folder)?;
        let meta = Meta::new(job, shows, &self.folder)?;
        let suffix = match shows {
            Shows::Reading(_, Some(value)) if meta.value.is_some() => format!(".value={value}"),
            Shows::Reading(_, Some(ticks)) => format!(".{ticks}-ticks"),
            Shows::Reading(_, None) => ".unbounded".into(),
            Shows::Witness(_) => ".witness".into(),
            Shows::Violation(_) | Shows::Nothing => String::new(),
        };
        let claim = meta.claim.as_deref().unwrap_or("run");
        let stem = file_stem(job, &format!("{claim}{suffix}"));
        let names = self.names.get_or_insert_with(|| names_by_lower_case(&self.folder));
        let mut name = format!("{stem}.itf.json");
        let mut number = 1;
        while let Some(taken) = names.get(&name.to_lowercase()) {
            if *taken == name && has_same_subject(&self.folder.join(taken), &meta) {
                break;
            }
            number += 1;
            name = format!("{stem}.{number}.itf.json");
        }
        names.insert(name.to_lowercase(), name.clone());
        Ok(self.folder.join(name))
    }
}

fn names_by_lower_case(folder: &std::path::Path) -> HashMap<String, String> {
    let mut names = HashMap::new();
    if let Ok(entries) = std::fs::read_dir(folder) {
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            names.insert(name.to_lowercase(), name);
        }
    }
    names
}

/// Whether the file is a trace of the same claim in the same run. The model may have been edited since.
fn has_same_subject(file: &std::path::Path, new: &Meta) -> bool {
    let Some(old) = Meta::of_file(file) else { return false };
    Meta { model: new.model.clone(), ..old } == *new
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::Limits;
    use std::sync::atomic::Ordering::Relaxed;

    #[test]
    fn only_so_many_traces_are_saved_once_time_is_up() {
        let watchdog = Watchdog::start(&Limits { memory: None, timeout: None });
        let mut folder = TraceFolder::new("traces".as_ref(), &watchdog);
        let mut saved_of = |traces| (0..traces).filter(|_| !folder.is_too_late()).count();
        assert_eq!(saved_of(500), 500);

        watchdog.budget.timed_out.store(true, Relaxed);
        assert_eq!(saved_of(500), FILES_OF_GRACE);
    }
}
