//! How much time an engine gets for each second of the explicit one.

use super::runner::Runner;
use crate::ledger::EngineKind;

/// From which promise on zones get which odds. Their promise errs on the high side.
const OF_ZONES: [(f64, f64); 5] = [(0.0, 0.11), (1.0, 0.43), (2.0, 1.5), (5.0, 9.0), (100.0, 49.0)];

/// The same for diagrams. Their promise comes in leaps, and says little of what the claims will cost.
const OF_DIAGRAMS: [(f64, f64); 5] = [(0.0, 0.08), (0.3, 0.3), (1.0, 1.0), (10.0, 2.0), (10_000.0, 8.0)];

/// The explicit engine must finish in any case if another cannot decide some claim.
const BESIDE_AN_OBSTACLE: f64 = 0.33;

/// A state of a search under symmetry stands for several others, and for any number at worst. So no promise beats it for sure.
const STATES_IN_AN_ORBIT: f64 = 10.0;
const BESIDE_SYMMETRY: f64 = 0.6;

/// What else is known of the race.
#[derive(Clone, Copy)]
pub struct Outlook {
    /// Whether some open claim is beyond the runner.
    pub has_obstacle: bool,
    pub explicit_has_symmetry: bool,
}

pub fn odds(runner: &Runner, outlook: Outlook) -> f64 {
    let by_promise = |table: [(f64, f64); 5], promise: f64| {
        table.into_iter().rfind(|&(least, _)| promise >= least).map_or(table[0].1, |(_, odds)| odds)
    };
    let odds = match runner.kind {
        EngineKind::Explicit => return 1.0,
        EngineKind::Zones => runner.promise.map_or(1.0, |promise| by_promise(OF_ZONES, promise)),
        EngineKind::Diagrams => {
            let promise = runner.promise.unwrap_or(0.0);
            if outlook.explicit_has_symmetry {
                by_promise(OF_DIAGRAMS, promise / STATES_IN_AN_ORBIT).min(BESIDE_SYMMETRY)
            } else {
                by_promise(OF_DIAGRAMS, promise)
            }
        }
    };
    if outlook.has_obstacle { odds.min(BESIDE_AN_OBSTACLE) } else { odds }
}
