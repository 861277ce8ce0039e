//! `rendez simulate`: random runs. They can find a fault, but never prove a claim.

use crate::console::{FAINT, OPEN, STRONG, counted, paint, refuse};
use crate::inputs::{Input, Job, Purpose, prepare};
use crate::report::findings::{Finding, status_of};
use crate::report::{json, text};
use crate::trace::folder::TraceFolder;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Stop;
use rendez_runtime::bytecode::Expected;
use rendez_runtime::engine::Evidence;
use rendez_runtime::model::System;
use rendez_runtime::simulation::{Simulation, Statistics};
use rendez_runtime::verify::{Decision, Verdict};
use serde_json::json;

/// The most that is numbered before all numbers are dropped. The tables built on them take a few times this.
const ROOM: usize = 16 << 20;

/// What the runs of one scenario came to.
struct Tally {
    runs: u64,
    steps: u64,
    ticks: u64,
    stop: Option<Stop>,
    statistics: Vec<Statistics>,
    failures: Vec<Option<(u64, u64)>>,
}

pub fn run(args: &args::Simulate) -> Outcome {
    let seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    if args.interactive {
        return super::interactive::run(args, seed);
    }
    let arena = Arena::new();
    let watchdog = Watchdog::start(&args.limits).catch_interrupts();
    let file = args.file.clone().ok_or_else(|| refuse("name the file to simulate"))?;
    let mut inputs = prepare(&arena, &[file], &args.selection, &args.claims.names, Purpose::Run)?;
    let is_only_run = inputs.iter().map(Input::run_count).sum::<usize>() == 1;
    let mut folder = TraceFolder::new(&args.claims.traces);
    let mut runs = Vec::new();
    let mut status = Status::AsExpected;
    for job in inputs[0].jobs() {
        let (tally, seconds) = watchdog.during(&job.title(), || simulate(&job, args, seed, &watchdog));
        let system = System::new(&job.program, &watchdog.budget);
        let finding = |(claim, failure): (usize, &Option<(u64, u64)>)| {
            let path = failure
                .and_then(|(seed, steps)| watchdog.budget.waived(|| Simulation::retrace(&system, seed, steps)).ok());
            let decision = path.map(|path| Decision {
                verdict: Verdict::Fails,
                evidence: Some(Evidence { path, fault: None }),
                ..Decision::default()
            });
            Finding::confirm(&job, &system, claim, &decision.unwrap_or_default(), &mut folder)
        };
        let findings: Vec<Finding> = tally.failures.iter().enumerate().map(finding).collect();
        status = status.max(status_of(&findings));
        if args.json {
            runs.push(to_json(&job, &tally, &findings, seed, seconds));
            continue;
        }
        say!("{} {}", paint(FAINT, format!("{}:", job.file_name())), paint(STRONG, job.title()));
        let figures = [(tally.runs, "run"), (tally.steps, "step"), (tally.ticks, "tick")]
            .map(|(count, noun)| counted(count, noun));
        let ending =
            tally.stop.map_or(String::new(), |stop| paint(OPEN, format!("; stopped: {}", watchdog.explain(stop))));
        say!("  {}{ending}", paint(FAINT, format!("seed {seed}: {}, {seconds:.2} s", figures.join(", "))));
        for ((finding, failure), readings) in findings.iter().zip(&tally.failures).zip(&tally.statistics) {
            if let Some((seed, steps)) = failure {
                text::show_findings(&job, &system, std::slice::from_ref(finding), is_only_run);
                say!(
                    "           found with seed {seed}; to repeat it: --seed {seed} --runs 1 --steps {}",
                    steps.max(&1)
                );
            } else if finding.is_measure() && readings.count > 0 {
                let Statistics { count, least, most, sum } = *readings;
                say!(
                    "  sampled  {} = {least}..{most} ticks, mean {:.2}, in {}",
                    finding.claim.name,
                    sum as f64 / count as f64,
                    counted(count, "reading")
                );
            } else if finding.is_measure() {
                say!("  sampled  {}: no reading", finding.claim.name);
            }
        }
        let open: Vec<&Finding> =
            findings.iter().filter(|finding| finding.verdict == Verdict::Unknown && !finding.is_measure()).collect();
        if !open.is_empty() {
            say!(
                "  {}  {} {}",
                paint(OPEN, "unknown"),
                text::names(&open),
                paint(FAINT, "(no failure found; only `verify` proves)")
            );
        }
    }
    if args.json {
        json::print_runs(runs);
    }
    Ok(status)
}

fn simulate(job: &Job, args: &args::Simulate, seed: u64, watchdog: &Watchdog) -> Tally {
    let system = System::new(&job.program, &watchdog.budget);
    let mut simulation = Simulation::new(&system, ROOM.min(watchdog.budget.memory / 32));
    let ends = |claim: usize| job.program.claims[claim].expected != Expected::Fails && !args.claims.keep_going;
    let mut runs = 0;
    let mut stop = None;
    watchdog.budget.announce("simulating");
    while runs < args.runs
        && stop.is_none()
        && !(0..simulation.failures.len()).any(|claim| simulation.failures[claim].is_some() && ends(claim))
    {
        stop = simulation.run(seed.wrapping_add(runs), args.steps, &ends, None).err();
        runs += 1;
    }
    let Simulation { steps, ticks, statistics, failures, .. } = simulation;
    Tally { runs, steps, ticks, stop, statistics, failures }
}

fn to_json(job: &Job, tally: &Tally, findings: &[Finding], seed: u64, seconds: f64) -> json::Object {
    let mut claims = Vec::new();
    let mut measures = Vec::new();
    for ((finding, failure), &Statistics { count, least, most, sum }) in
        findings.iter().zip(&tally.failures).zip(&tally.statistics)
    {
        let mut entry = json::claim(finding);
        entry.extend(failure.map(|(seed, _)| ("seed".into(), seed.into())));
        if finding.is_measure() {
            let min = Some(least).filter(|_| count > 0);
            let max = Some(most).filter(|_| count > 0);
            let mean = (count > 0).then(|| sum as f64 / count as f64);
            entry.extend(json::object(json!({"min": min, "max": max, "mean": mean, "readings": count})));
        }
        if finding.is_measure() { &mut measures } else { &mut claims }.push(entry);
    }
    let mut run = json::identity(job);
    let Tally { runs, steps, ticks, .. } = tally;
    run.extend(json::object(json!({"complete": false, "seed": seed, "runs": runs, "steps": steps, "ticks": ticks, "seconds": seconds, "claims": claims, "measures": measures})));
    run.extend(tally.stop.map(|stop| ("stopped".into(), json::stop_name(stop).into())));
    run
}
