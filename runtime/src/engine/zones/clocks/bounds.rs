//! For each clock, the greatest constants that it may yet be compared with. Zones that differ only beyond them are alike.
//!
//! Guards are code, so their constants show only when they are run. A search therefore works with fixed [`Bounds`], and
//! reports each guard that goes beyond them to the [`Lessons`]. It proves nothing unless it ends without a new lesson.

use super::guard::{Guard, Interval, UNBOUNDED};
use crate::bytecode::Delay;
use crate::model::ClockSource;
use hashbrown::HashMap;
use indexmap::IndexSet;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// So many locations of an owner get bounds of their own. Its other ones share those of their control state.
const LOCATIONS_WITH_OWN_BOUNDS: usize = 64;

/// The greatest `c` in a test `x >= c`, and in a test `x <= c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub lower: i64,
    pub upper: i64,
}

impl Bound {
    /// That of a clock which is never tested again.
    pub const NONE: Self = Bound { lower: 0, upper: -1 };

    #[inline]
    fn of(interval: Interval) -> Self {
        Bound { lower: interval.low, upper: if interval.high == UNBOUNDED { -1 } else { interval.high } }
    }

    #[inline]
    fn and(self, other: Self) -> Self {
        Bound { lower: self.lower.max(other.lower), upper: self.upper.max(other.upper) }
    }
}

/// Whose clock it is. Modules that a renaming may swap must be one owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Module(usize),
    Claim(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Whereabouts {
    Location(u32),
    ControlState(usize),
}

/// A clock of a zone. Each *site* has one bound.
#[derive(Clone, Copy, Debug)]
pub enum ClockKind {
    Variable {
        site: usize,
        max: i64,
    },
    /// The site is that of its transition.
    Timer {
        site: usize,
        timer: usize,
        delay: Delay,
    },
}

impl ClockKind {
    /// The reading at which it stops in the real system.
    pub fn max(self) -> i64 {
        match self {
            ClockKind::Variable { max, .. } => max,
            ClockKind::Timer { delay, .. } => delay.ceiling(),
        }
    }
}

/// The clocks of one state: those of each instance, then those of each claim that is followed.
#[derive(Clone, Default)]
pub struct StateClocks {
    pub kinds: Vec<ClockKind>,
    /// By holder: where its clocks end.
    ends: Vec<usize>,
}

impl StateClocks {
    pub fn clear(&mut self) {
        self.kinds.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn add_holder(&mut self, kinds: &[ClockKind]) {
        self.kinds.extend(kinds.iter().copied());
        self.ends.push(self.kinds.len());
    }

    #[inline]
    pub fn of(&self, holder: usize) -> Range<usize> {
        holder.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[holder]
    }
}

/// What is asked of a transition's timer besides whether it may fire, and whether time may pass.
#[derive(Clone, Copy, Default)]
struct TimerTests {
    /// A priority, or fairness, depends on its being short of its lower bound.
    is_early: bool,
    /// A refusal depends on its being at its upper bound.
    is_due: bool,
}

#[derive(Clone, Default)]
pub struct Bounds {
    /// By site.
    variables: Vec<Bound>,
    timers: Vec<TimerTests>,
    /// How many lessons they include.
    lessons: usize,
}

impl Bounds {
    #[inline]
    pub fn of(&self, kind: ClockKind) -> Bound {
        match kind {
            ClockKind::Variable { site, .. } => self.variables.get(site).copied().unwrap_or(Bound::NONE),
            ClockKind::Timer { site, delay, .. } => {
                let tests = self.timers.get(site).copied().unwrap_or_default();
                let has_upper = delay.most.is_some() || tests.is_early;
                Bound {
                    lower: if tests.is_due { delay.ceiling() } else { delay.least },
                    upper: if has_upper { delay.ceiling() - 1 } else { -1 },
                }
            }
        }
    }

    #[inline]
    fn include(&self, kind: ClockKind, bound: Bound) -> bool {
        let known = self.of(kind);
        known.and(bound) == known
    }

    /// Whether a valuation satisfies the guard whenever one that it simulates does.
    pub fn respect(&self, clocks: &StateClocks, guard: &Guard) -> bool {
        guard.intervals().iter().all(|&interval| self.include(clocks.kinds[interval.clock], Bound::of(interval)))
    }
}

#[derive(Clone, Default)]
struct Learnt {
    bounds: Bounds,
    variable_sites: IndexSet<(Owner, Whereabouts, usize)>,
    timer_sites: IndexSet<(Owner, u32)>,
    own_locations: HashMap<Owner, IndexSet<u32>>,
    /// By site: those from which a move leads to it without setting the clock.
    predecessors: Vec<IndexSet<usize>>,
}

impl Learnt {
    fn raise(&mut self, site: usize, bound: Bound) {
        let mut sites = vec![site];
        while let Some(site) = sites.pop() {
            let known = &mut self.bounds.variables[site];
            if known.and(bound) != *known {
                *known = known.and(bound);
                self.bounds.lessons += 1;
                sites.extend(&self.predecessors[site]);
            }
        }
    }
}

/// What the threads of a search have found out about the bounds.
#[derive(Default)]
pub struct Lessons(Mutex<Learnt>);

impl Clone for Lessons {
    fn clone(&self) -> Self {
        Lessons(Mutex::new(self.0.lock().clone()))
    }
}

impl Lessons {
    pub fn bounds(&self) -> Bounds {
        self.0.lock().bounds.clone()
    }

    pub fn go_beyond(&self, bounds: &Bounds) -> bool {
        self.0.lock().bounds.lessons > bounds.lessons
    }

    /// The site of an owner's clock, or of all in one array. Without a location, it is that of the control state.
    pub fn variable_site(&self, owner: Owner, location: Option<u32>, control: usize, clock: usize) -> usize {
        let learnt = &mut *self.0.lock();
        let own_locations = learnt.own_locations.entry(owner).or_default();
        if own_locations.len() < LOCATIONS_WITH_OWN_BOUNDS {
            own_locations.extend(location);
        }
        let whereabouts = match location {
            Some(location) if own_locations.contains(&location) => Whereabouts::Location(location),
            _ => Whereabouts::ControlState(control),
        };

        let (site, is_new) = learnt.variable_sites.insert_full((owner, whereabouts, clock));
        if is_new {
            learnt.bounds.variables.push(Bound::NONE);
            learnt.predecessors.push(IndexSet::new());
        }
        site
    }

    pub fn timer_site(&self, owner: Owner, transition: u32) -> usize {
        let learnt = &mut *self.0.lock();
        let (site, is_new) = learnt.timer_sites.insert_full((owner, transition));
        if is_new {
            learnt.bounds.timers.push(TimerTests::default());
        }
        site
    }

    /// Takes note of a move between two lists of clocks. What is asked of a reading afterwards matters before it too.
    pub fn link(&self, before: &[ClockKind], sources: &[ClockSource], after: &[ClockKind]) {
        for (source, kind) in sources.iter().zip(after) {
            if let (&ClockSource::Kept(clock), &ClockKind::Variable { site: later, .. }) = (source, kind)
                && let ClockKind::Variable { site: earlier, .. } = before[clock]
            {
                let learnt = &mut *self.0.lock();
                learnt.predecessors[later].insert(earlier);
                learnt.raise(earlier, learnt.bounds.variables[later]);
            }
        }
    }

    #[cold]
    pub fn raise(&self, kind: ClockKind, bound: Bound) {
        let learnt = &mut *self.0.lock();
        match kind {
            ClockKind::Variable { site, .. } => learnt.raise(site, bound),
            ClockKind::Timer { site, .. } => {
                let known = learnt.bounds.of(kind);
                let tests = &mut learnt.bounds.timers[site];
                tests.is_due |= bound.lower > known.lower;
                tests.is_early |= bound.upper > known.upper;
                learnt.bounds.lessons += usize::from(known.and(bound) != known);
                let raised = learnt.bounds.of(kind);
                assert_eq!(raised.and(bound), raised, "a timer is only compared with its own bounds");
            }
        }
    }
}

/// The bounds that a search works with, and where it reports what goes beyond them.
pub struct Learner {
    pub bounds: Bounds,
    pub lessons: Arc<Lessons>,
}

impl Learner {
    /// Takes note of a guard on which something depends.
    #[inline]
    pub fn learn(&self, clocks: &StateClocks, guard: &Guard) {
        for &interval in guard.intervals() {
            self.learn_bound(clocks.kinds[interval.clock], Bound::of(interval));
        }
    }

    /// It matters whether a clock has reached `threshold`, and also whether it has not.
    pub fn learn_threshold(&self, kind: ClockKind, threshold: i64) {
        self.learn_bound(kind, Bound { lower: threshold, upper: threshold - 1 });
    }

    #[inline]
    fn learn_bound(&self, kind: ClockKind, bound: Bound) {
        if !self.bounds.include(kind, bound) {
            self.lessons.raise(kind, bound);
        }
    }
}
