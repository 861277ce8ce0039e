//! Conditions on clocks that compare each with constants, and unions of such conditions.

use smallvec::SmallVec;

/// In place of an upper bound. A sum of a few of these does not overflow.
pub const UNBOUNDED: i64 = i64::MAX / 8;

/// The readings from `low` to `high` of one clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Interval {
    pub clock: usize,
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub fn at_least(clock: usize, low: i64) -> Self {
        Interval { clock, low, high: UNBOUNDED }
    }

    pub fn at_most(clock: usize, high: i64) -> Self {
        Interval { clock, low: 0, high }
    }

    pub fn exactly(clock: usize, reading: i64) -> Self {
        Interval { clock, low: reading, high: reading }
    }

    /// The same where `others` clocks stand before its own.
    #[inline]
    pub fn behind(self, others: usize) -> Self {
        Interval { clock: others + self.clock, ..self }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    fn is_everything(self) -> bool {
        self.low <= 0 && self.high == UNBOUNDED
    }

    pub fn below(self) -> Option<Self> {
        (self.low > 0).then(|| Interval::at_most(self.clock, self.low - 1))
    }

    pub fn above(self) -> Option<Self> {
        (self.high < UNBOUNDED).then(|| Interval::at_least(self.clock, self.high + 1))
    }
}

/// Some clocks, each within an interval. It is never unsatisfiable, and the default always holds.
#[derive(Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Guard(SmallVec<[Interval; 2]>);

impl Clone for Guard {
    /// The derived one would copy the intervals one by one.
    #[inline]
    fn clone(&self) -> Self {
        Guard(SmallVec::from_slice(&self.0))
    }
}

impl From<Interval> for Guard {
    fn from(interval: Interval) -> Self {
        Guard::default().with(interval)
    }
}

impl Guard {
    /// In the order of their clocks.
    #[inline]
    pub fn intervals(&self) -> &[Interval] {
        &self.0
    }

    #[inline]
    pub fn always_holds(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it goes on holding, however much time passes.
    pub fn is_open_ended(&self) -> bool {
        self.0.iter().all(|interval| interval.high == UNBOUNDED)
    }

    #[inline]
    pub fn interval(&self, clock: usize) -> Interval {
        self.0.iter().copied().find(|interval| interval.clock == clock).unwrap_or(Interval::at_least(clock, 0))
    }

    /// The same with another interval for one clock.
    pub fn with(mut self, interval: Interval) -> Self {
        self.set(interval);
        self
    }

    #[inline]
    fn set(&mut self, interval: Interval) {
        match (self.0.binary_search_by_key(&interval.clock, |own| own.clock), interval.is_everything()) {
            (Ok(position), true) => drop(self.0.remove(position)),
            (Ok(position), false) => self.0[position] = interval,
            (Err(_), true) => {}
            (Err(position), false) => self.0.insert(position, interval),
        }
    }

    /// Adds a condition. Says whether the guard can still hold; if not, it is left as it was.
    #[inline]
    fn narrow(&mut self, interval: Interval) -> bool {
        let own = self.interval(interval.clock);
        let can_hold = own.overlaps(interval);
        if can_hold {
            self.set(Interval { low: own.low.max(interval.low), high: own.high.min(interval.high), ..own });
        }
        can_hold
    }

    #[inline]
    pub fn and(mut self, interval: Interval) -> Option<Self> {
        self.narrow(interval).then_some(self)
    }

    #[inline]
    pub fn and_all(mut self, other: &Guard) -> Option<Self> {
        other.0.iter().all(|&interval| self.narrow(interval)).then_some(self)
    }

    pub fn overlaps(&self, other: &Guard) -> bool {
        other.0.iter().all(|&interval| self.interval(interval.clock).overlaps(interval))
    }

    /// Whether it holds wherever the other does.
    pub fn contains(&self, other: &Guard) -> bool {
        self.0.iter().all(|interval| interval.contains(other.interval(interval.clock)))
    }

    /// The union of the two, if that is a guard.
    pub fn or(&self, other: &Guard) -> Option<Guard> {
        let clocks = self.0.iter().chain(&other.0).map(|interval| interval.clock);
        let mut differing = clocks.filter(|&clock| self.interval(clock) != other.interval(clock));
        let Some(clock) = differing.next() else { return Some(self.clone()) };
        let a = self.interval(clock);
        let b = other.interval(clock);
        let leaves_no_gap = a.low <= b.high + 1 && b.low <= a.high + 1;
        let both = Interval { clock, low: a.low.min(b.low), high: a.high.max(b.high) };
        (leaves_no_gap && differing.all(|other| other == clock)).then(|| self.clone().with(both))
    }

    /// The same with upper bounds that allow one more tick.
    pub fn one_tick_longer(mut self) -> Self {
        for interval in &mut self.0 {
            interval.high = UNBOUNDED.min(interval.high + 1);
        }
        self
    }

    /// The same conditions on other clocks.
    #[inline]
    pub fn on_clocks(&self, new_clock: impl Fn(usize) -> usize) -> Self {
        let mut moved = self.clone();
        for interval in &mut moved.0 {
            interval.clock = new_clock(interval.clock);
        }
        if moved.0.len() > 1 {
            moved.0.sort_unstable();
        }
        moved
    }
}

/// Takes the valuations of `removed` out of a union.
///
/// The parts that remain may overlap. Disjoint ones would compare clocks with bounds that make no difference to the
/// model, and each such comparison tells more zones apart.
pub fn subtract(union: &mut Vec<Guard>, removed: &Guard) {
    // The usual case is one timer that is due.
    if let ([only], &[due]) = (&mut union[..], removed.intervals())
        && due.high == UNBOUNDED
    {
        if !only.narrow(Interval::at_most(due.clock, due.low - 1)) {
            union.clear();
        }
        return;
    }

    let cut: Vec<Guard> = union.extract_if(.., |guard| guard.overlaps(removed)).collect();
    for guard in cut {
        let outside = removed.intervals().iter().flat_map(|interval| [interval.below(), interval.above()]).flatten();
        for part in outside.filter_map(|interval| guard.clone().and(interval)) {
            add(union, part);
        }
    }
}

pub fn intersect(union: &[Guard], other: &[Guard]) -> Vec<Guard> {
    let mut common = Vec::new();
    for guard in union {
        for part in other.iter().filter_map(|other| guard.clone().and_all(other)) {
            add(&mut common, part);
        }
    }
    common
}

/// Keeps only the guards that no other contains.
fn add(union: &mut Vec<Guard>, guard: Guard) {
    if !union.iter().any(|known| known.contains(&guard)) {
        union.retain(|known| !guard.contains(known));
        union.push(guard);
    }
}
