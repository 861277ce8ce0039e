//! A report, in terms of a dictionary.

use crate::budget::Stop;
use crate::engine::{Evidence, Readings};
use crate::model::{Path, System};
use crate::reduce::Reductions;
use crate::space::{Coverage, CoverageBits};
use crate::verify::{Counts, Decision, Report, Verdict};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

/// A verdict or a stop is saved as its position here.
const VERDICTS: [Verdict; 3] = [Verdict::Holds, Verdict::Fails, Verdict::Unknown];
const STOPS: [Stop; 4] = [Stop::Memory, Stop::Time, Stop::Interrupt, Stop::Quota];

fn position<T: PartialEq>(all: &[T], one: T) -> usize {
    all.iter().position(|other| *other == one).expect("the list has every variant")
}

/// `dead`, `por`, `leap` and `symmetry`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SavedReductions([bool; 4]);

impl SavedReductions {
    pub fn of(used: Reductions) -> Self {
        SavedReductions([used.dead, used.por, used.leap, used.symmetry])
    }

    pub fn get(self) -> Reductions {
        let [dead, por, leap, symmetry] = self.0;
        Reductions { dead, por, leap, symmetry, ..Reductions::default() }
    }
}

#[derive(Serialize, Deserialize)]
struct SavedPath {
    states: Vec<Vec<u32>>,
    labels: Vec<u32>,
    cycle: Option<usize>,
}

impl SavedPath {
    fn of(path: &Path) -> Self {
        SavedPath { states: path.states.clone(), labels: path.labels.clone(), cycle: path.cycle }
    }

    fn get(self) -> Path {
        Path { states: self.states, labels: self.labels, cycle: self.cycle }
    }
}

#[derive(Serialize, Deserialize)]
struct SavedReadings {
    least: Option<(u64, SavedPath)>,
    most: Option<(Option<u64>, SavedPath)>,
    can_freeze: bool,
}

/// Why a run breaks its claim is left out: its replay finds that again, in the sources as they are then.
#[derive(Serialize, Deserialize)]
struct SavedDecision {
    verdict: usize,
    evidence: Option<SavedPath>,
    readings: Option<SavedReadings>,
    notes: Vec<bool>,
    reductions: SavedReductions,
}

impl SavedDecision {
    fn of(decision: &Decision) -> Self {
        SavedDecision {
            verdict: position(&VERDICTS, decision.verdict),
            evidence: decision.evidence.as_ref().map(|evidence| SavedPath::of(&evidence.path)),
            readings: decision.readings.as_ref().map(|readings| SavedReadings {
                least: readings.least.as_ref().map(|(ticks, path)| (*ticks, SavedPath::of(path))),
                most: readings.most.as_ref().map(|(ticks, path)| (*ticks, SavedPath::of(path))),
                can_freeze: readings.can_freeze,
            }),
            notes: decision.notes.clone(),
            reductions: SavedReductions::of(decision.reductions),
        }
    }

    fn get(self) -> Decision {
        Decision {
            verdict: VERDICTS[self.verdict],
            evidence: self.evidence.map(|path| Evidence { path: path.get(), fault: None }),
            readings: self.readings.map(|readings| Readings {
                least: readings.least.map(|(ticks, path)| (ticks, path.get())),
                most: readings.most.map(|(ticks, path)| (ticks, path.get())),
                can_freeze: readings.can_freeze,
            }),
            notes: self.notes,
            reductions: self.reductions.get(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedMarks {
    fired: Vec<u32>,
    refused: Vec<u32>,
    /// By instance.
    reached: Vec<Vec<u32>>,
}

impl SavedMarks {
    pub fn of(marks: &CoverageBits) -> Self {
        let numbers = |set: &FixedBitSet| set.ones().map(|number| number as u32).collect();
        let reached = marks.reached.iter().map(numbers).collect();
        SavedMarks { fired: numbers(&marks.fired), refused: numbers(&marks.refused), reached }
    }

    pub fn get(self) -> CoverageBits {
        let set = |numbers: Vec<u32>| numbers.into_iter().map(|number| number as usize).collect();
        CoverageBits {
            fired: set(self.fired),
            refused: set(self.refused),
            reached: self.reached.into_iter().map(set).collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct SavedCoverage {
    marks: SavedMarks,
    /// By instance: which transitions fired and which states were entered. Under symmetry, more than the marks say.
    covered: Vec<(Vec<bool>, Vec<bool>)>,
}

impl SavedCoverage {
    fn of(coverage: &Coverage) -> Self {
        let covered = coverage.instances.iter().map(|one| (one.fired.clone(), one.entered.clone())).collect();
        SavedCoverage { marks: SavedMarks::of(&coverage.marks), covered }
    }

    fn get(self, system: &System) -> Coverage {
        let mut coverage = Coverage::gather(system, std::iter::once(self.marks.get()));
        for (one, covered) in coverage.instances.iter_mut().zip(self.covered) {
            (one.fired, one.entered) = covered;
        }
        coverage
    }
}

#[derive(Serialize, Deserialize)]
pub struct SavedReport {
    /// States, transitions and deadlocks.
    counts: [u64; 3],
    stop: Option<usize>,
    decisions: Vec<SavedDecision>,
    coverage: Option<SavedCoverage>,
    sizes: Option<SavedCoverage>,
    reductions: SavedReductions,
}

impl SavedReport {
    pub fn of(report: &Report) -> Self {
        let Counts { states, transitions, deadlocks, stop } = report.counts;
        SavedReport {
            counts: [states, transitions, deadlocks],
            stop: stop.map(|stop| position(&STOPS, stop)),
            decisions: report.decisions.iter().map(SavedDecision::of).collect(),
            coverage: report.coverage.as_ref().map(SavedCoverage::of),
            sizes: report.sizes.as_ref().map(SavedCoverage::of),
            reductions: SavedReductions::of(report.reductions),
        }
    }

    pub fn get(self, system: &System) -> Report {
        let [states, transitions, deadlocks] = self.counts;
        Report {
            counts: Counts { states, transitions, deadlocks, stop: self.stop.map(|stop| STOPS[stop]) },
            decisions: self.decisions.into_iter().map(SavedDecision::get).collect(),
            coverage: self.coverage.map(|coverage| coverage.get(system)),
            sizes: self.sizes.map(|sizes| sizes.get(system)),
            reductions: self.reductions.get(),
        }
    }
}
