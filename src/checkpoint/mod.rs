//! `--checkpoint` and `--resume`.

mod folder;
pub mod heading;

use crate::console::{refuse, refuse_with, warn};
use crate::inputs::Job;
use crate::{Outcome, args};
use folder::{Folder, file_of};
use rendez_runtime::checkpoint::{Checkpoint, Heading, Keeper, Reader, Restored};
use rendez_runtime::engine::Options;
use rendez_runtime::model::System;
use rendez_runtime::verify::{Report, Verdict, verify_from};
use std::io::{BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub struct Checkpoints {
    from: Option<PathBuf>,
    to: Folder,
    interval: Duration,
}

/// What checkpoints had to do with a run.
#[derive(Default)]
pub struct History {
    pub resumed: Option<Resumed>,
    /// The folder from which an unfinished run can go on.
    pub saved_in: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Resumed {
    pub states: u64,
    pub was_finished: bool,
    pub seconds: f64,
}

fn is_same_folder(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

impl Checkpoints {
    /// `None` if none are asked for.
    pub fn open(args: &args::Checkpoints) -> Outcome<Option<Self>> {
        let (from, Some(to)) = (args.resume.as_deref(), args.checkpoint.as_deref().or(args.resume.as_deref())) else {
            return Ok(None);
        };
        let goes_on_in_place = from.is_some_and(|from| is_same_folder(from, to));
        // With both flags on one folder, a batch script can be the same the first time and every later time.
        if let Some(from) =
            from.filter(|from| !(folder::is_in_use(from) || goes_on_in_place && args.checkpoint.is_some()))
        {
            return Err(refuse(format!("cannot resume from {}: there is no checkpoint in it", from.display())));
        }
        if !goes_on_in_place && folder::has_runs(to) {
            let help = "go on from it with --resume, or remove it to start again".into();
            return Err(refuse_with(format!("{} holds a checkpoint already", to.display()), Some(help)));
        }
        Ok(Some(Checkpoints {
            from: from.map(Path::to_path_buf),
            to: Folder::claim(to)?,
            interval: args.checkpoint_every,
        }))
    }

    /// Verifies the run with this number, as far as that has not been done.
    pub fn verify<'s>(
        &self,
        run: usize,
        job: &Job,
        system: &'s System<'s>,
        options: &Options,
    ) -> Outcome<(Report, History)> {
        let started = Instant::now();
        let mut heading = heading::heading(job, options);
        let (restored, resumed) = self.load(run, &heading, system, options)?.unzip();
        heading.seconds = resumed.map_or(0.0, |resumed| resumed.seconds);
        let saver = Saver { checkpoints: self, run, heading, started, last: Mutex::new(Instant::now()) };
        let report = verify_from(system, options, restored, Some(&saver));
        let is_open = report.decisions.iter().any(|decision| decision.verdict == Verdict::Unknown);
        let is_finished = report.counts.stop.is_none() || !is_open;
        let file = file_of(&self.to.path, run);
        if is_finished && !(resumed.is_some_and(|resumed| resumed.was_finished) && file.exists()) {
            saver.keep(&Checkpoint::finished(system, &report));
        }
        Ok((report, History { resumed, saved_in: (!is_finished && file.exists()).then(|| self.to.path.clone()) }))
    }

    fn load(
        &self,
        run: usize,
        wanted: &Heading,
        system: &System,
        options: &Options,
    ) -> Outcome<Option<(Restored, Resumed)>> {
        let Some(path) = self.from.as_ref().map(|from| file_of(from, run)) else { return Ok(None) };
        let read = || -> Result<_, String> {
            let mut input = match std::fs::File::open(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                opened => BufReader::new(opened.map_err(|error| error.to_string())?),
            };
            system.budget.announce("reading a checkpoint");
            let (saved, reader) = Reader::open(&mut input).map_err(|cause| cause.to_string())?;
            heading::difference(&saved, wanted).map_or(Ok(()), Err)?;
            let checkpoint = reader.checkpoint(system.budget).map_err(|cause| cause.to_string())?;
            if checkpoint.is_amid_reduction() && saved.release != wanted.release {
                return Err(format!("only release {}, which began this reduced search, can finish it", saved.release));
            }
            let was_finished = checkpoint.is_finished();
            let restored = checkpoint.restore(system, options).map_err(|cause| cause.to_string())?;
            let resumed = Resumed { states: restored.report.counts.states, was_finished, seconds: saved.seconds };
            Ok(Some((restored, resumed)))
        };
        read().map_err(|cause| {
            let help = "remove that file to start this run again".into();
            refuse_with(format!("cannot resume from {}: {cause}", path.display()), Some(help))
        })
    }
}

/// Saves one run.
struct Saver<'c> {
    checkpoints: &'c Checkpoints,
    run: usize,
    heading: Heading,
    started: Instant,
    /// When the last save ended, so that a slow disk cannot take all the time.
    last: Mutex<Instant>,
}

impl Keeper for Saver<'_> {
    fn is_due(&self) -> bool {
        self.last.lock().expect("no panic under this lock").elapsed() >= self.checkpoints.interval
    }

    /// The search is worth more than its checkpoint, so it goes on after a failure.
    fn keep(&self, checkpoint: &Checkpoint) {
        let folder = &self.checkpoints.to;
        let seconds = self.heading.seconds + self.started.elapsed().as_secs_f64();
        if let Err(error) =
            folder.replace(self.run, |out| checkpoint.write(&Heading { seconds, ..self.heading.clone() }, out))
        {
            let file = file_of(&folder.path, self.run);
            warn(format!("cannot save {}: {error}; an earlier checkpoint stays as it was", file.display()));
        }
        *self.last.lock().expect("no panic under this lock") = Instant::now();
    }
}
