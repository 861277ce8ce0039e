//! From the runtime's results to plain data.

use crate::engines::{Configuration, Reductions};
use crate::outcome::{ClaimKind, Counts, Coverage, Decision, InstanceCoverage, Outcome, Readings, Stop, Verdict};
use rendez_runtime::bytecode::{self, Expected, Program, Trigger};
use rendez_runtime::claims::needs_cycles;
use rendez_runtime::verify::Report;
use rendez_runtime::{budget, engine, ledger, reduce, space};

/// Panics if a run has failed its replay, or does not go with its verdict.
pub fn outcome_from(program: &Program, report: &Report, configuration: &Configuration) -> Outcome {
    let mut decisions = Vec::new();
    for (claim, decision) in program.claims.iter().zip(&report.decisions) {
        let context = || format!("{} with {configuration:?}", claim.name);
        assert_eq!(decision.failed_replay, None, "{}", context());
        let found = decision_from(claim, decision);
        match (found.verdict, found.run_length) {
            // A measure that is not as expected has the runs of its readings.
            (Verdict::Fails, None) if found.readings.is_some() && claim.expected != Expected::Anything => {}
            (Verdict::Fails, None) => assert_eq!(found.kind, ClaimKind::Ctl, "no counterexample: {}", context()),
            (Verdict::Unknown, Some(_)) => panic!("a run without a verdict: {}", context()),
            _ => {}
        }

        decisions.push(found);
    }
    Outcome {
        decisions,
        counts: counts_from(report.search.counts),
        stop: report.search.counts.stop.map(stop_from),
        coverage: report.search.coverage.as_ref().map(|coverage| coverage_from(program, coverage)),
        reductions: reductions_from(report.search.reductions),
    }
}

fn decision_from(claim: &bytecode::Claim, decision: &ledger::Decision) -> Decision {
    use bytecode::ClaimKind::*;
    let kind = match claim.kind {
        NoError | NoDeadlock | NoRefusal => ClaimKind::BuiltIn,
        Assertion { .. } => ClaimKind::Invariant,
        Observer(_) if needs_cycles(&claim.kind) => ClaimKind::LivenessObserver,
        Observer(_) => ClaimKind::SafetyObserver,
        Linear(_) => ClaimKind::Ltl,
        Branching(_) => ClaimKind::Ctl,
        Measure(_) | Extremes(_) => ClaimKind::Measure,
    };
    let verdict = match decision.verdict {
        ledger::Verdict::Holds => Verdict::Holds,
        ledger::Verdict::Fails => Verdict::Fails,
        ledger::Verdict::Unknown => Verdict::Unknown,
    };
    let readings = decision.readings.as_ref().map(|readings| Readings {
        least: readings.least.as_ref().map(|least| least.0),
        most: readings.most.as_ref().map(|most| most.0),
        can_freeze: readings.can_freeze,
    });
    Decision {
        name: claim.name.clone(),
        kind,
        verdict,
        run_length: decision.run.as_ref().map(|run| run.path.length()),
        readings,
        notes: decision.notes.clone(),
        reductions: reductions_from(decision.reductions),
    }
}

fn coverage_from(program: &Program, coverage: &space::Coverage) -> Coverage {
    let mut instances = Vec::new();
    for (instance, covered) in coverage.instances.iter().enumerate() {
        let mut initialized = Vec::new();
        let mut fired = Vec::new();
        for (transition, &has_fired) in program.module_of(instance as u32).transitions.iter().zip(&covered.fired) {
            match transition.trigger {
                Trigger::Initialize => initialized.push(has_fired),
                _ => fired.push(has_fired),
            }
        }
        let name = program.instances[instance].name.clone();
        let entered = covered.entered.clone();
        instances.push(InstanceCoverage { name, initialized, fired, entered, local_states: covered.local_states });
    }
    Coverage { instances, refusals: coverage.refused.len() }
}

pub fn counts_from(counts: engine::Counts) -> Counts {
    Counts { states: counts.states, transitions: counts.transitions, deadlocks: counts.deadlocks }
}

pub fn reductions_from(reductions: reduce::Reductions) -> Reductions {
    let has = |name| reductions.names().contains(&name);
    Reductions { dead: has("dead"), por: has("por"), leap: has("leap"), symmetry: has("symmetry"), is_throttled: false }
}

pub fn stop_from(stop: budget::Stop) -> Stop {
    match stop {
        budget::Stop::Memory => Stop::Memory,
        budget::Stop::Time => Stop::Time,
        budget::Stop::Interrupt => Stop::Interrupt,
        budget::Stop::Quota => Stop::Quota,
    }
}
