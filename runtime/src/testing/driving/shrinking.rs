//! Shortens a departure, by leaving out stimuli and trying again.

use super::session::Session;
use super::{Departure, Ending, Mistake};
use crate::testing::subject::{Observation, join_ticks};

/// It gives no more stimuli than this in all.
const MOST_STEPS: u64 = 100_000;

/// Stretches up to this length are left out at every position, and longer ones only end to end.
const SHORT_STRETCH: usize = 4;

/// Each stimulus, with how often it comes in a row. Only ticks are joined.
type Script = Vec<(Observation, u64)>;

fn script_of(departure: &Departure) -> Script {
    join_ticks(departure.stimuli().map(|stimulus| (stimulus.clone(), 1)))
}

struct Shrinker<'r, 'd, 's> {
    session: &'r mut Session<'d, 's>,
    best: Departure,
    script: Script,
    last_step: u64,
}

/// The implementation cannot be asked any more, or has been asked enough.
struct Over;

pub fn shrink(session: &mut Session, departure: Departure) -> Departure {
    if let Mistake::Breaks(_) = departure.mistake {
        return departure;
    }
    let last_step = session.steps + MOST_STEPS;
    let mut shrinker = Shrinker { session, script: script_of(&departure), best: departure, last_step };
    while let Ok(true) = shrinker.round() {}
    shrinker.best
}

impl Shrinker<'_, '_, '_> {
    /// Says whether it has gained anything.
    fn round(&mut self) -> Result<bool, Over> {
        let before = self.best.stimuli().count();
        let mut length = self.script.len() / 2;
        while length > SHORT_STRETCH {
            self.leave_out_stretches(length, length)?;
            length /= 2;
        }
        for length in (1..=SHORT_STRETCH).rev() {
            self.leave_out_stretches(length, 1)?;
        }
        self.shorten_waits()?;
        Ok(self.best.stimuli().count() < before)
    }

    fn leave_out_stretches(&mut self, length: usize, stride: usize) -> Result<(), Over> {
        let mut start = 0;
        while start + length <= self.script.len() {
            let mut shorter = self.script.clone();
            shorter.drain(start..start + length);
            if !self.departs(&shorter)? {
                start += stride;
            }
        }
        Ok(())
    }

    fn shorten_waits(&mut self) -> Result<(), Over> {
        for position in 0..self.script.len() {
            let mut fewer = u64::MAX;
            while let Some(&(_, ticks)) = self.script.get(position)
                && fewer.min(ticks / 2) > 0
            {
                fewer = fewer.min(ticks / 2);
                let mut shorter = self.script.clone();
                shorter[position].1 -= fewer;
                if !self.departs(&shorter)? {
                    fewer /= 2;
                }
            }
        }
        Ok(())
    }

    /// Stimuli that the model no longer allows are skipped. A departure becomes the best one.
    fn departs(&mut self, script: &Script) -> Result<bool, Over> {
        if self.session.steps > self.last_step {
            return Err(Over);
        }
        let mut give = || {
            self.session.reset()?;
            script.iter().try_for_each(|(stimulus, count)| self.session.give_if_allowed(stimulus, *count).map(drop))
        };
        match give() {
            Ok(()) => Ok(false),
            Err(Ending::Departs(departure)) if !matches!(departure.mistake, Mistake::Breaks(_)) => {
                self.script = script_of(&departure);
                self.best = *departure;
                Ok(true)
            }
            Err(_) => Err(Over),
        }
    }
}
