//! Migrates a checkpoint of format 1, which holds packed local states and some runs of a reduced graph.

mod instructions;
mod packing;
mod record;

pub use packing::describe_packing;

use super::frames::FrameReader;
use super::local_states::LocalCodec;
use super::record::{Results, SavedDecision, SavedFrontier, Unfinished};
use super::restore::{Restorer, label_without_message};
use super::{Restored, Unreadable, require};
use crate::ledger::{Decision, ReplayedRun, Shows};
use crate::model::{LabelId, Path, System};
use crate::reduce::{Plan, Reductions};
use packing::{is_value, unpack_local_state};
use record::{OldDecision, OldLabel, OldRecord, OldReport, OldSearch, OldUnfinished, WordLists};

/// Steps below this number were the start, the tick and leaps over so many ticks.
const FIRST_OLD_STEP: LabelId = 256;

/// The state of a claim that had no more to say.
const OLD_DONE: u64 = u32::MAX as u64 - 2;

/// That of the reductions when format 1 was written.
const OLD_REVISION: u32 = 1;

pub fn migrate_format_1<'s>(
    system: &'s System<'s>,
    wanted: Reductions,
    frames: &mut FrameReader,
) -> Result<Restored, Unreadable> {
    let OldRecord { locals, labels, mut report, unfinished } = frames.value()?;
    number_local_states(system, &locals)?;
    let labels = number_labels(system, labels)?;

    // The claims that the saved search had taken on got its reductions, and real runs, only when it ended.
    let mut with_reduced_runs = Vec::new();
    if let Some(unfinished) = &unfinished {
        for &claim in &unfinished.open {
            report.decisions.get_mut(claim).ok_or(Unreadable::Misfit)?.reductions = unfinished.reductions;
        }
        with_reduced_runs.clone_from(&unfinished.open);
    }

    let mut restored = Restorer { system, labels, wanted }.restore(results(report), unfinished.map(rest), frames)?;
    system.budget.waived(|| realise_runs(system, wanted, &with_reduced_runs, &mut restored.decisions))?;
    Ok(restored)
}

fn number_local_states<'s>(system: &'s System<'s>, locals: &[WordLists]) -> Result<(), Unreadable> {
    require(locals.len() == system.all_local_states().len())?;
    for (codec, lists) in LocalCodec::all(system).zip(locals) {
        let Some(mut codec) = codec else { continue };
        for (number, words) in (0..).zip(lists.iter()) {
            require(unpack_local_state(&mut codec, words)? == number)?;
        }
    }
    Ok(())
}

fn number_labels(system: &System, saved: Vec<OldLabel>) -> Result<Vec<LabelId>, Unreadable> {
    let mut labels: Vec<LabelId> = (0..FIRST_OLD_STEP).collect();
    for OldLabel { participants, resumed, ports, message } in saved {
        let mut label = label_without_message(system, &participants, resumed, ports)?;
        let types = system.types();
        let fits = |ty| message.len() == types.cells(ty) && is_value(types, ty, &message);
        require(system.message_type(&label).map_or(message.is_empty(), fits))?;
        label.output.message = message;
        labels.push(system.number_label(label));
    }
    Ok(labels)
}

fn names(reductions: [bool; 4]) -> Vec<String> {
    let all = ["dead", "por", "leap", "symmetry"].into_iter().zip(reductions);
    all.filter(|&(_, is_used)| is_used).map(|(name, _)| name.into()).collect()
}

fn results(report: OldReport) -> Results {
    let decision = |saved: OldDecision| SavedDecision {
        verdict: saved.verdict,
        run: saved.run,
        readings: saved.readings,
        notes: saved.notes,
        reductions: names(saved.reductions),
        failed_replay: None,
    };
    let [states, transitions, _] = report.counts;
    Results {
        states,
        transitions,
        stop: report.stop,
        decisions: report.decisions.into_iter().map(decision).collect(),
        coverage: report.coverage,
        sizes: report.sizes,
        reductions: names(report.reductions),
    }
}

fn rest(unfinished: OldUnfinished) -> Unfinished {
    let OldUnfinished { reductions, effort, studied, checked, searches, .. } = unfinished;
    Unfinished {
        reductions: names(reductions),
        revision: OLD_REVISION,
        effort,
        studied,
        checked,
        searches: searches.into_iter().map(frontier).collect(),
    }
}

fn frontier(search: OldSearch) -> SavedFrontier {
    let OldSearch { claims, tuples, fields, words, states, level_ends, expanded, transitions, deadlocks, seen, .. } =
        search;
    let tuple = |states: &[u64]| states.iter().map(|&state| (state != OLD_DONE).then_some(state as u32)).collect();
    SavedFrontier {
        claims,
        tuples: tuples.iter().map(tuple).collect(),
        fields,
        words,
        states,
        level_ends,
        expanded,
        transitions,
        deadlocks,
        seen,
    }
}

fn realise_runs<'s>(
    system: &'s System<'s>,
    wanted: Reductions,
    claims: &[usize],
    decisions: &mut [Decision<Path>],
) -> Result<(), Unreadable> {
    // A pruned run is a real one, so the modules need no study.
    let plan = Plan::new(system, &(0..decisions.len()).collect::<Vec<_>>(), wanted, 0);
    let realise = |path: &Path, shows| match ReplayedRun::of_reduced(system, &plan, path.clone(), shows) {
        Ok(Ok(run)) => Ok(run.path),
        Ok(Err(_)) => Err(Unreadable::Misfit),
        Err(_) => Err(Unreadable::TooLarge),
    };

    for &claim in claims {
        let decision = &mut decisions[claim];
        if let Some(path) = &mut decision.run {
            *path = realise(path, Shows::verdict(claim, decision.verdict))?;
        }
        if let Some(readings) = &mut decision.readings {
            *readings = readings.try_map(|ticks, path| realise(path, Shows::Reading(claim, ticks)))?;
        }
    }
    Ok(())
}
