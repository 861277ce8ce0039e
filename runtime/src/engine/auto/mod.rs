//! Chooses among the exact engine, zones and diagrams, by letting them take turns until all claims are decided.
//!
//! No property of a program says which is fastest. But each engine shows how many explicit states its search stands for,
//! and what that has cost. The one that promises to be fastest gets most of the time.

mod constants;
mod odds;
mod runner;

pub use constants::has_large_constants;

use super::{Engine, Method, Options, Progress, Quota, SearchSummary, Task, obstacle};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::ledger::EngineKind::{self, Diagrams, Explicit, Zones};
use crate::ledger::{Ledger, Support};
use crate::model::System;
use crate::reduce::SYMMETRY;
use constants::greatest_constant;
use odds::{Outlook, odds};
use runner::{Runner, Standing};
use std::time::Duration;

/// The first engine works alone up to so many states, or zones. So the report on a small model hardly ever varies.
const EXPLICIT_HEAD_START: u64 = 30_000;
const ZONES_HEAD_START: u64 = 3_000;

/// Zones that go first give way if so many of them hold fewer states than this in the mean. Each costs about as much.
const SAMPLE_OF_ZONES: u64 = 200;
const THIN_ZONE: f64 = 16.0;

/// Guesses, until the explicit engine has had a turn. Its first one studies the program, and cannot be cut short.
const STATES_IN_THE_TIME_OF_A_ZONE: f64 = 5.0;
const FIRST_EXPLICIT_TURN: Duration = Duration::from_millis(50);

/// Beside a strong rival, the explicit searches for cycles and measures get so many times the engine's time so far.
const LONG_TURN_FACTOR: u32 = 6;
const SHORTEST_LONG_TURN: Duration = Duration::from_millis(50);

/// Diagrams that have had this long, and promise less than this, leave their memory to the others.
const TRIAL_OF_DIAGRAMS: Duration = Duration::from_millis(500);
const HOPELESS: f64 = 0.1;

pub struct AutoEngine<'s> {
    system: &'s System<'s>,
    options: Options,
    /// All that there are.
    claims: Vec<usize>,
    /// By [`EngineKind`].
    runners: [Runner<'s>; 3],
    first: EngineKind,
    is_sampling_zones: bool,
    /// The one that had the last turn.
    last: EngineKind,
    summary: SearchSummary,
}

impl<'s> AutoEngine<'s> {
    pub fn new(system: &'s System<'s>, options: &Options) -> Self {
        let first = if has_large_constants(system.program) { Zones } else { Explicit };
        let mut runners = [Explicit, Zones, Diagrams].map(Runner::new);
        // Where nothing counts ticks, each zone is one state.
        if greatest_constant(system.program) == 0 {
            runners[Zones as usize].give_up();
        }
        AutoEngine {
            system,
            options: *options,
            claims: (0..system.program.claims.len()).collect(),
            runners,
            first,
            is_sampling_zones: first == Zones,
            last: first,
            summary: SearchSummary::default(),
        }
    }

    fn runner(&self, kind: EngineKind) -> &Runner<'s> {
        &self.runners[kind as usize]
    }

    /// The open claims that an engine cannot decide.
    fn beyond(&self, kind: EngineKind, ledger: &Ledger) -> Vec<usize> {
        ledger.open_among(&self.claims, |claim| obstacle(kind, self.system.program, claim).is_some())
    }

    /// `None` if the runner cannot tell now how far it has come.
    fn promise_of(&self, runner: &Runner) -> Option<f64> {
        let covered = runner.engine.as_ref()?.states_covered()?;
        let explicit = self.runner(Explicit);
        Some(match explicit.states {
            0 => covered / runner.states as f64 / STATES_IN_THE_TIME_OF_A_ZONE,
            states => covered / states as f64 * explicit.spent.div_duration_f64(runner.spent),
        })
    }

    fn odds_of(&self, runner: &Runner, ledger: &Ledger) -> f64 {
        let explicit = self.runner(Explicit).engine.as_ref();
        let outlook = Outlook {
            has_obstacle: !self.beyond(runner.kind, ledger).is_empty(),
            explicit_has_symmetry: explicit.is_some_and(|engine| engine.summary().reductions.has(&SYMMETRY)),
        };
        odds(runner, outlook)
    }

    /// Whether the first zones hold so few states that the explicit engine should have the head start after all.
    fn has_met_thin_zones(&mut self) -> bool {
        let zones = &self.runners[Zones as usize];
        let covered = zones.engine.as_ref().and_then(|engine| engine.states_covered());
        let Some(covered) = covered.filter(|_| self.is_sampling_zones) else { return false };
        self.is_sampling_zones = zones.states < SAMPLE_OF_ZONES;
        !self.is_sampling_zones && covered < THIN_ZONE * zones.states as f64
    }

    /// Diagrams may go on for very long in little memory. Once the explicit engine has no more room, they must
    /// earn their time.
    fn are_diagrams_hopeless(&self) -> bool {
        let diagrams = self.runner(Diagrams);
        let explicit = self.runner(Explicit);
        let Some(promise) = diagrams.promise else { return false };
        match explicit.standing {
            Standing::Racing => promise < HOPELESS && diagrams.spent > TRIAL_OF_DIAGRAMS,
            Standing::Crowded => promise < 1.0,
            Standing::Out => promise < 1.0 && diagrams.spent > explicit.spent,
        }
    }

    fn review(&mut self, ledger: &Ledger) {
        if self.runner(Explicit).is_racing() && self.has_met_thin_zones() {
            self.runners[Zones as usize] = Runner::new(Zones);
            self.first = Explicit;
        }
        for kind in [Zones, Diagrams] {
            self.runners[kind as usize].promise = self.promise_of(self.runner(kind)).or(self.runner(kind).promise);
        }
        let is_needless = self.beyond(Diagrams, ledger) == ledger.open_among(&self.claims, |_| true);
        if self.runner(Diagrams).standing != Standing::Out && (is_needless || self.are_diagrams_hopeless()) {
            self.runners[Diagrams as usize].give_up();
        }
    }

    /// Whether a runner that is in the race has to wait for another's head start.
    fn is_held_back(&self, kind: EngineKind) -> bool {
        let has_head_start = |kind, states| self.runner(kind).is_racing() && self.runner(kind).states < states;
        let is_unstarted = self.runner(kind).engine.is_none();
        is_unstarted
            && match kind {
                Explicit => self.first == Zones && has_head_start(Zones, ZONES_HEAD_START),
                Zones => self.first == Explicit && has_head_start(Explicit, EXPLICIT_HEAD_START),
                Diagrams => has_head_start(Explicit, EXPLICIT_HEAD_START),
            }
    }

    /// The one that is furthest behind its share of the time.
    fn next_in_turn(&self, ledger: &Ledger) -> Option<EngineKind> {
        let lead = |runner: &Runner| {
            let is_unstarted_explicit = runner.kind == Explicit && runner.engine.is_none();
            let spent = if is_unstarted_explicit { FIRST_EXPLICIT_TURN } else { runner.spent };
            spent.div_f64(self.odds_of(runner, ledger))
        };
        let ready = self.runners.iter().filter(|runner| runner.is_racing() && !self.is_held_back(runner.kind));
        let crowded = || self.runners.iter().find(|runner| runner.standing == Standing::Crowded);
        ready.min_by_key(|runner| lead(runner)).or_else(crowded).map(|runner| runner.kind)
    }

    /// `None` once there is nothing more to do.
    fn choose(&mut self, ledger: &Ledger) -> Option<EngineKind> {
        let is_decided = ledger.has_ended() || ledger.open_among(&self.claims, |_| true).is_empty();
        let settles = |runner: &Runner| runner.has_ended_by_itself() && self.beyond(runner.kind, ledger).is_empty();
        let is_out_of_time = self.runners.iter().filter_map(Runner::stop).any(|stop| stop != Stop::Memory);
        let explicit = self.runner(Explicit);
        if is_out_of_time && !is_decided && explicit.engine.is_some() && !self.runner(self.last).is_racing() {
            // It stops at once, and says how deep it has come.
            return Some(Explicit);
        }
        if is_decided || is_out_of_time || self.runners.iter().any(settles) {
            // The one that has decided may still shorten its runs, and complete its warnings.
            return self.runner(self.last).is_racing().then_some(self.last);
        }
        self.review(ledger);
        self.next_in_turn(ledger)
    }

    /// Whether the explicit engine's next slice is long, while another engine may well be done sooner.
    fn needs_a_limit(&self, ledger: &Ledger) -> bool {
        let diagrams = self.runner(Diagrams);
        let has_a_rival = self.runner(Zones).is_racing() && has_large_constants(self.system.program)
            || diagrams.is_racing() && self.odds_of(diagrams, ledger) > 1.0;
        has_a_rival && self.runner(Explicit).engine.as_ref().is_some_and(|engine| engine.is_before_long_slice())
    }

    fn give_a_turn(&mut self, kind: EngineKind, ledger: &Ledger) {
        let has_company = self.runners.iter().any(|other| other.kind != kind && other.engine.is_some());
        let needs_a_limit = kind == Explicit && self.needs_a_limit(ledger);
        let method = match kind {
            Explicit => Method::Exact,
            Zones => Method::Zones,
            Diagrams => Method::Diagrams,
        };

        let runner = &mut self.runners[kind as usize];
        // What is cut off is lost, so the turn is long enough for all but a claim that counts many ticks itself.
        let length = SHORTEST_LONG_TURN.max(runner.spent * LONG_TURN_FACTOR);
        let make = || method.engine(self.system, &self.options, Task::Verify);
        let mut turn = || runner.take_turn(make, &self.claims, ledger, has_company);
        if needs_a_limit {
            self.system.budget.for_a_turn(length, turn)
        } else {
            turn()
        }
        self.last = kind;
    }

    /// That of the engine which has decided last, or of the one that had most time if a budget has ended them all.
    fn sum_up(&mut self, ledger: &Ledger) {
        self.runners.iter_mut().for_each(Runner::retire);
        let is_open = !ledger.open_among(&self.claims, |_| true).is_empty();
        let stops = || self.runners.iter().filter_map(Runner::stop);
        let last = self.runner(self.last);
        let is_settled = last.has_ended_by_itself() && self.beyond(last.kind, ledger).is_empty();
        let is_cut_short = is_open && !is_settled && stops().next().is_some();
        let stop = stops().max_by_key(|&stop| stop != Stop::Memory).filter(|_| is_cut_short);

        let reporters = self.runners.iter().filter(|runner| runner.summary.is_some());
        let reporter = reporters.max_by_key(|runner| match stop {
            Some(_) => (!runner.has_ended_by_itself(), runner.spent),
            None => (runner.kind == self.last, runner.spent),
        });
        self.summary = reporter.and_then(|runner| runner.summary.clone()).unwrap_or_default();
        self.summary.counts.stop = stop;
        for other in self.runners.iter_mut().filter_map(|runner| runner.summary.take()) {
            self.summary.coverage = self.summary.coverage.take().or(other.coverage);
            self.summary.sizes = self.summary.sizes.take().or(other.sizes.filter(|_| stop.is_some()));
            self.summary.frontier = self.summary.frontier.or(other.frontier.filter(|_| stop.is_some()));
        }

        let program = self.system.program;
        if self.summary.engine == Explicit && greatest_constant(program) > 0 {
            let mut claims = program.claims.iter();
            self.summary.kept_explicit =
                claims.find_map(|claim| Some(format!("`{}`: {}", claim.name, obstacle(Zones, program, &claim.kind)?)));
        }

        // What an engine cannot decide was never its to try.
        ledger.begin_search(&self.claims, self.summary.engine, self.summary.reductions);
        ledger.begin_search(&self.beyond(self.summary.engine, ledger), Explicit, self.summary.reductions);
    }
}

impl Engine for AutoEngine<'_> {
    /// It tells the ledger whom to trust before each turn.
    fn supports(&self, _: &ClaimKind) -> Support {
        Support::Neither
    }

    fn advance(&mut self, _: Quota, ledger: &Ledger) -> Progress {
        let Some(next) = self.choose(ledger) else {
            self.sum_up(ledger);
            return Progress::Finished;
        };
        self.give_a_turn(next, ledger);
        Progress::Paused
    }

    fn summary(&self) -> &SearchSummary {
        &self.summary
    }
}
