//! Decides a claim that the search of the reachable states has left open.

use super::graph::Blueprint;
use super::runs::{Ending, real_run};
use super::search::{Aim, Answer, CoveringSearch, CycleSearch, Explored, Extremes, FoundSeed, History, Origin, Trail};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::timed::Question;
use crate::engine::Counts;
use crate::ledger::{Ledger, Readings};
use crate::model::Path;
use crate::reduce::Plan;
use std::sync::Arc;

/// One search for a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Inquiry {
    Cycle(Question),
    LeastReading,
    /// It ends exactly if the stopwatch has a bound, so it is first tried for a while. That mostly saves a search.
    GreatestReadingBriefly,
    GreatestReading,
}

enum Search<'s> {
    Covering(Box<CoveringSearch<'s>>),
    Cycle(Box<CycleSearch<'s>>),
}

pub struct OpenClaim<'s> {
    pub claim: usize,
    /// Its position among the claims that were followed.
    member: usize,
    explored: Arc<Explored<'s>>,
    /// The last is the one at hand.
    inquiries: Vec<Inquiry>,
    search: Option<Search<'s>>,
    readings: Readings<Path>,
    /// Those of its largest search.
    pub counts: Counts,
}

impl<'s> OpenClaim<'s> {
    pub fn new(explored: &Arc<Explored<'s>>, member: usize) -> Self {
        let claim = explored.blueprint.followed[member].claim;
        let mut inquiries = Vec::new();
        for question in
            Question::SEEDED.into_iter().filter(|&question| explored.seeds.contains_key(&(member, question)))
        {
            if question == Question::Readings {
                inquiries.extend([Inquiry::Cycle(Question::Freezes), Inquiry::GreatestReadingBriefly]);
                // No reading is less than one that takes no step.
                inquiries.extend((!explored.readings.contains_key(&claim)).then_some(Inquiry::LeastReading));
            } else {
                inquiries.push(Inquiry::Cycle(question));
            }
        }
        let explored = Arc::clone(explored);
        OpenClaim {
            claim,
            member,
            explored,
            inquiries,
            search: None,
            readings: Readings::default(),
            counts: Counts::default(),
        }
    }

    fn kind(&self) -> &'s ClaimKind {
        &self.explored.blueprint.system.program.claims[self.claim].kind
    }

    fn seeds(&self, inquiry: Inquiry) -> &Arc<[FoundSeed]> {
        let question = match inquiry {
            Inquiry::Cycle(question) if !self.kind().is_measure() => question,
            _ => Question::Readings,
        };
        &self.explored.seeds[&(self.member, question)]
    }

    /// Does a slice of the work. Says whether the ledger has all that there is to say.
    pub fn advance(&mut self, ledger: &Ledger) -> Result<bool, Stop> {
        let Some(&inquiry) = self.inquiries.last() else {
            self.conclude(ledger)?;
            return Ok(true);
        };

        let mut search = self.search.take().unwrap_or_else(|| self.begin(inquiry));
        let is_over = match &mut search {
            Search::Covering(search) => self.time(inquiry, search)?,
            Search::Cycle(search) => self.look_for_cycle(inquiry, search, ledger)?,
        };
        self.search = (!is_over).then_some(search);
        Ok(!ledger.is_open(self.claim))
    }

    fn begin(&self, inquiry: Inquiry) -> Search<'s> {
        let blueprint = |question| self.explored.blueprint.for_question(self.member, question);
        let seeds = self.seeds(inquiry);
        let aim = match inquiry {
            Inquiry::Cycle(question) => return Search::Cycle(Box::new(CycleSearch::new(blueprint(question), seeds))),
            Inquiry::LeastReading => Aim::LeastReading,
            Inquiry::GreatestReadingBriefly | Inquiry::GreatestReading => Aim::GreatestReading,
        };
        Search::Covering(Box::new(CoveringSearch::from_seeds(blueprint(Question::Readings), seeds, aim)))
    }

    /// Says whether the inquiry is over.
    fn time(&mut self, inquiry: Inquiry, search: &mut CoveringSearch<'s>) -> Result<bool, Stop> {
        let is_complete = search.advance()?;
        self.counts.include(search.counts());
        let takes_long = search.can_wait_for_ever() || search.work > 4 * self.explored.nodes + 1000;
        if inquiry == Inquiry::GreatestReadingBriefly && takes_long {
            self.inquiries.pop();
            self.inquiries.push(Inquiry::Cycle(Question::RunsForEver));
            return Ok(true);
        }
        if !is_complete {
            return Ok(false);
        }

        self.inquiries.pop();
        if inquiry != Inquiry::LeastReading && search.rules_out_freezing() {
            self.inquiries.retain(|&later| later != Inquiry::Cycle(Question::Freezes));
        }
        if let Some(Extremes { least, most }) = search.readings(self.claim) {
            let (value, origin) = if inquiry == Inquiry::LeastReading { least } else { most };
            let run = self.run_after_seed(inquiry, search.trail().to_finding(origin)?, &Ending::There)?;
            if inquiry == Inquiry::LeastReading {
                self.readings.least = Some((value, run));
            } else {
                self.readings.most = Some((Some(value), run));
            }
        }
        Ok(true)
    }

    /// Says whether the inquiry is over.
    fn look_for_cycle(
        &mut self,
        inquiry: Inquiry,
        search: &mut CycleSearch<'s>,
        ledger: &Ledger,
    ) -> Result<bool, Stop> {
        let answer = search.advance()?;
        self.counts.include(search.graph.counts());
        let Some(answer) = answer else { return Ok(false) };
        for (claim, notes) in search.graph.zones.notes() {
            ledger.note(claim, &notes);
        }

        self.inquiries.pop();
        match (inquiry, answer) {
            (Inquiry::Cycle(Question::RunsForEver), Answer::NoWitness) => self.inquiries.push(Inquiry::GreatestReading),
            (_, Answer::NoWitness) => {}
            (Inquiry::Cycle(Question::Freezes), Answer::Witness(..)) => self.readings.can_freeze = true,
            (Inquiry::Cycle(Question::RunsForEver), Answer::Witness(history, ending)) => {
                self.readings.most = Some((None, self.run_after_seed(inquiry, history, &ending)?));
            }
            (_, Answer::Witness(history, ending)) => {
                let mut run = self.run_after_seed(inquiry, history, &ending)?;
                run.tighten();
                ledger.refute(self.claim, &Plan::default(), run);
            }
        }
        Ok(true)
    }

    /// The whole run, from the start of the system.
    fn run_after_seed(&self, inquiry: Inquiry, history: History, ending: &Ending) -> Result<Path, Stop> {
        let Some(seed) = history.seed else { return Ok(Path::default()) };
        let Blueprint { system, plan, .. } = &*self.explored.blueprint;
        let mut operations = self.explored.trail().to_seed(&self.seeds(inquiry)[seed])?.operations;
        operations.extend(history.operations);
        real_run(system, plan, &operations, ending)
    }

    fn conclude(&mut self, ledger: &Ledger) -> Result<(), Stop> {
        if !self.kind().is_measure() {
            ledger.prove(&[self.claim]);
            return Ok(());
        }
        let readings = with_readings_of(&self.explored, self.claim, std::mem::take(&mut self.readings))?;
        ledger.measure(self.claim, &Plan::default(), &readings);
        Ok(())
    }
}

/// Adds those that the search of the reachable states has seen: all of a number, and a stopwatch's that take no step.
pub fn with_readings_of(
    explored: &Explored,
    claim: usize,
    mut readings: Readings<Path>,
) -> Result<Readings<Path>, Stop> {
    let Some(&Extremes { least, most }) = explored.readings.get(&claim) else { return Ok(readings) };
    readings.least = Some((least.0, run_to(&explored.trail(), least.1, &Ending::There)?));
    if readings.most.is_none() {
        readings.most = Some((Some(most.0), run_to(&explored.trail(), most.1, &Ending::There)?));
    }
    Ok(readings)
}

/// For a search that began at the start of the system.
pub fn run_to(trail: &Trail, origin: Origin, ending: &Ending) -> Result<Path, Stop> {
    real_run(trail.blueprint.system, &trail.blueprint.plan, &trail.to_finding(origin)?.operations, ending)
}
