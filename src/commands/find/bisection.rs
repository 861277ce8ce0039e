//! Which value to try next, given where the claims have held and failed.

use crate::args::{ConstantRange, Goal};

/// Closes in on the boundary. It takes no value on trust, not even an end of the range.
pub struct Bisection {
    /// The end of the range that would be the best answer.
    best: i64,
    /// The other end.
    worst: i64,
    /// Of the values at which the claims fail, the nearest to the boundary.
    failing: Option<i64>,
    /// Of those at which they hold, the nearest to the boundary.
    holding: Option<i64>,
}

impl Bisection {
    pub fn new(goal: Goal, range: &ConstantRange) -> Self {
        let (best, worst) = match goal {
            Goal::Least => (range.low, range.high),
            Goal::Greatest => (range.high, range.low),
        };
        Bisection { best, worst, failing: None, holding: None }
    }

    /// `None` once the boundary is found, or the claims have failed all the way to the far end.
    pub fn next_value(&self) -> Option<i64> {
        match (self.failing, self.holding) {
            // If the claims hold at the best end, that is the answer, however many boundaries there are.
            (None, None) => Some(self.best),
            (None, Some(_)) => None,
            (Some(failing), Some(holding)) => between(failing, holding),
            (Some(failing), None) if failing == self.worst => None,
            // The far end comes last, since a large constant can make a search far more costly.
            (Some(failing), None) => between(failing, self.worst).or(Some(self.worst)),
        }
    }

    pub fn holds_at(&mut self, value: i64) {
        self.holding = Some(value);
    }

    pub fn fails_at(&mut self, value: i64) {
        self.failing = Some(value);
    }
}

/// The middle, if there is a number strictly between the two.
fn between(one: i64, other: i64) -> Option<i64> {
    (one.abs_diff(other) > 1).then(|| one.midpoint(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answer, and the values that were tried.
    fn bisect(goal: Goal, low: i64, high: i64, holds: impl Fn(i64) -> bool) -> (Option<i64>, Vec<i64>) {
        let mut bisection = Bisection::new(goal, &ConstantRange { name: String::new(), low, high });
        let mut tried = Vec::new();
        while let Some(value) = bisection.next_value() {
            assert!((low..=high).contains(&value) && !tried.contains(&value), "{value} after {tried:?}");
            tried.push(value);
            if holds(value) {
                bisection.holds_at(value);
            } else {
                bisection.fails_at(value);
            }
        }
        (bisection.holding, tried)
    }

    #[test]
    fn every_single_boundary_is_found_and_tried_from_both_sides() {
        for high in -4..9 {
            for boundary in -6..11 {
                let (least, tried) = bisect(Goal::Least, -4, high, |value| value >= boundary);
                assert_eq!(least, (-4..=high).find(|&value| value >= boundary));
                assert!(least == Some(-4) || tried.contains(&least.map_or(high, |least| least - 1)));

                let (greatest, tried) = bisect(Goal::Greatest, -4, high, |value| value <= boundary);
                assert_eq!(greatest, (-4..=high).rfind(|&value| value <= boundary));
                assert!(greatest == Some(high) || tried.contains(&greatest.map_or(-4, |greatest| greatest + 1)));
            }
        }
    }

    #[test]
    fn the_widest_range_takes_one_try_for_each_bit() {
        let (least, tried) = bisect(Goal::Least, i64::MIN, i64::MAX, |value| value == i64::MAX);
        assert_eq!(least, Some(i64::MAX));
        assert!(tried.len() <= 66);
    }
}
