//! `--checkpoint` and `--resume`.

mod folder;
mod format_1;
pub mod heading;

use crate::console::{refuse, refuse_with, warn};
use crate::inputs::Job;
use crate::{Outcome, args};
use folder::{Folder, file_of};
use rendez_runtime::checkpoint::{Checkpoint, Format, Heading, Reader, Rest, Restored};
use rendez_runtime::engine::Options;
use rendez_runtime::ledger::Verdict;
use rendez_runtime::model::System;
use rendez_runtime::verify::{Keeper, Report, verify_from};
use std::cell::Cell;
use std::io::{BufReader, ErrorKind};
use std::path::{Path, PathBuf};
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
        let from = args.resume.as_deref();
        let Some(to) = args.checkpoint.as_deref().or(from) else { return Ok(None) };
        let goes_on_in_place = from.is_some_and(|from| is_same_folder(from, to));

        // With both flags on one folder, a batch script can be the same the first time and every later time.
        let may_be_empty = goes_on_in_place && args.checkpoint.is_some();
        if let Some(from) = from
            && !may_be_empty
            && !folder::is_in_use(from)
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
        let (restored, resumed) = self.load(run, job, system, options)?.unzip();
        let seconds = resumed.map_or(0.0, |resumed| resumed.seconds);
        let heading = Heading { seconds, ..heading::heading(job, options, Format::CURRENT) };
        let saver = Saver { checkpoints: self, run, heading, started, last: Cell::new(Instant::now()) };
        let report = verify_from(system, options, restored, Some(&saver));

        let is_open = report.decisions.iter().any(|decision| decision.verdict == Verdict::Unknown);
        let is_finished = report.search.counts.stop.is_none() || !is_open;
        let has_file = file_of(&self.to.path, run).exists();
        let is_saved_as_finished = has_file && resumed.is_some_and(|resumed| resumed.was_finished);
        if is_finished && !is_saved_as_finished {
            saver.keep(&Checkpoint::new(system, &report.decisions, &report.search, None));
        }

        let saved_in = (!is_finished && has_file).then(|| self.to.path.clone());
        Ok((report, History { resumed, saved_in }))
    }

    fn load<'s>(
        &self,
        run: usize,
        job: &Job,
        system: &'s System<'s>,
        options: &Options,
    ) -> Outcome<Option<(Restored, Resumed)>> {
        let Some(from) = &self.from else { return Ok(None) };
        let path = file_of(from, run);
        read(&path, job, system, options).map_err(|cause| {
            let help = "remove that file to start this run again".into();
            refuse_with(format!("cannot resume from {}: {cause}", path.display()), Some(help))
        })
    }
}

/// `None` if there is no such file.
fn read<'s>(
    path: &Path,
    job: &Job,
    system: &'s System<'s>,
    options: &Options,
) -> Result<Option<(Restored, Resumed)>, String> {
    let mut input = match std::fs::File::open(path) {
        Ok(file) => BufReader::new(file),
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error.to_string()),
    };
    system.budget.announce("reading a checkpoint");
    let reader = Reader::open(&mut input).map_err(|cause| cause.to_string())?;
    heading::require_same_run(&reader.heading, &heading::heading(job, options, reader.format))?;

    let seconds = reader.heading.seconds;
    let restored = reader.restore(system, options.reductions).map_err(|cause| cause.to_string())?;
    if let Rest::SearchAgain = restored.rest {
        warn(format!(
            "{} was saved under other reductions: its verdicts stand, and its search starts again",
            path.display()
        ));
    }
    let resumed = Resumed {
        states: restored.search.counts.states,
        was_finished: matches!(restored.rest, Rest::Nothing),
        seconds,
    };
    Ok(Some((restored, resumed)))
}

/// Saves one run.
struct Saver<'c> {
    checkpoints: &'c Checkpoints,
    run: usize,
    heading: Heading,
    started: Instant,
    /// When the last save ended, so that a slow disk cannot take all the time.
    last: Cell<Instant>,
}

impl Keeper for Saver<'_> {
    fn is_due(&self) -> bool {
        self.last.get().elapsed() >= self.checkpoints.interval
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
        self.last.set(Instant::now());
    }
}
