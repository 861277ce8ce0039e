//! Times a run with the stopwatch of a measure.

use crate::bytecode::Atoms;
use crate::claims::{Letters, Stopwatch};
use crate::graph::single_run::{Break, stretches};
use crate::model::{Path, System};

/// The reading in which the run ends, or `Some(None)` if time passes in its loop with the stopwatch running.
pub fn read_stopwatch<'s>(system: &'s System<'s>, atoms: &'s Atoms, path: &Path) -> Result<Option<Option<i64>>, Break> {
    let mut letters = Letters::new(system, atoms);
    let mut stopwatch = Stopwatch::Idle;
    let mut ticks = 0;
    let mut started_at = 0;
    for stretch in stretches(system, path, &mut letters) {
        // Only the first of several ticks with one letter can start or stop the stopwatch, so the rest count as one.
        let first = stretch.ticks.min(1);
        let rest = stretch.ticks - first;
        let mut parts = vec![(first, rest)];
        if rest > 0 {
            parts.push((rest, rest - 1));
        }

        for (passing, after_its_first) in parts {
            let was_running = stopwatch == Stopwatch::Running;
            if was_running {
                ticks += i64::from(passing);
            } else {
                ticks = 0;
                started_at = stretch.position;
            }
            let spare_ticks = stretch.ticks_after + after_its_first;
            let broken = |fault| Break { position: stretch.position, spare_ticks, fault };
            stopwatch = Stopwatch::at(was_running, letters.truths(stretch.letter)).map_err(broken)?;
        }
    }

    Ok(match (stopwatch, path.cycle) {
        (Stopwatch::Reads, None) => Some(Some(ticks)),
        (Stopwatch::Running, Some(start)) if started_at <= start && system.has_ticks_in_loop(path) => Some(None),
        _ => None,
    })
}
