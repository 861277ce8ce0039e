//! Zones and guards, held against plain sets of valuations.

use super::{Bound, Guard, Interval, TestedClocks, UNBOUNDED, Zone, covers, intersect, subtract};
use crate::model::ClockSource;
use fastrand::Rng;
use std::collections::BTreeSet;

const CLOCKS: usize = 3;
/// Every wait here ends by this reading, so that the sets stay finite.
const END: i64 = 7;

type Valuation = [i64; CLOCKS];
type Set = BTreeSet<Valuation>;

fn all_up_to(end: i64) -> impl Iterator<Item = Valuation> {
    (0..=end).flat_map(move |x| (0..=end).flat_map(move |y| (0..=end).map(move |z| [x, y, z])))
}

fn holds(guard: &Guard, valuation: &Valuation) -> bool {
    guard.intervals().iter().all(|one| (one.low..=one.high).contains(&valuation[one.clock]))
}

fn members(zone: &Zone, end: i64) -> Set {
    let only = |valuation: &Valuation| {
        (0..CLOCKS).fold(Guard::default(), |guard, clock| guard.with(Interval::exactly(clock, valuation[clock])))
    };
    all_up_to(end).filter(|valuation| zone.meets(&only(valuation))).collect()
}

fn random_guard(random: &mut Rng) -> Guard {
    let mut guard = Guard::default();
    for _ in 0..random.usize(1..=2) {
        let low = if random.bool() { 0 } else { random.i64(1..=4) };
        let high = if random.bool() { UNBOUNDED } else { low + random.i64(0..=3) };
        guard = guard.with(Interval { clock: random.usize(..CLOCKS), low, high });
    }
    guard
}

fn random_sources(random: &mut Rng) -> Vec<ClockSource> {
    let mut sources = ClockSource::after(&[(random.usize(..CLOCKS), random.i64(0..=2))], CLOCKS);
    random.shuffle(&mut sources);
    sources
}

fn carried(valuation: &Valuation, sources: &[ClockSource]) -> Valuation {
    std::array::from_fn(|clock| match sources[clock] {
        ClockSource::Kept(old) => valuation[old],
        ClockSource::Set(value) => value,
    })
}

fn later(valuation: &Valuation, ticks: i64) -> Valuation {
    valuation.map(|reading| reading + ticks)
}

/// Makes a zone by random operations, and checks each against the same on a set.
fn random_zone(random: &mut Rng) -> (Zone, Set) {
    let in_time = (0..CLOCKS).fold(Guard::default(), |guard, clock| guard.with(Interval::at_most(clock, END)));
    let mut zone = Zone::default().carried(&[ClockSource::Set(0); CLOCKS]);
    let mut set = Set::from([[0; CLOCKS]]);
    for _ in 0..random.usize(2..10) {
        match random.u32(..4) {
            0 => {
                zone.wait();
                zone.constrain(&in_time);
                set = set.iter().flat_map(|one| (0..=END).map(|ticks| later(one, ticks))).collect();
                set.retain(|one| holds(&in_time, one));
            }
            1 if set.iter().flatten().all(|&reading| reading < END) => {
                zone.tick();
                set = set.iter().map(|one| later(one, 1)).collect();
            }
            2 => {
                let sources = random_sources(random);
                zone = zone.carried(&sources);
                set = set.iter().map(|one| carried(one, &sources)).collect();
            }
            _ => {
                let guard = random_guard(random);
                assert_eq!(zone.meets(&guard), set.iter().any(|one| holds(&guard, one)));
                assert_eq!(zone.is_within(&guard), set.iter().all(|one| holds(&guard, one)));
                if zone.meets(&guard) {
                    zone.constrain(&guard);
                    set.retain(|one| holds(&guard, one));
                }
            }
        }
        assert_eq!(members(&zone, END + 1), set);
    }
    (zone, set)
}

#[test]
fn operations_agree_with_those_on_sets_in_both_directions() {
    let mut random = Rng::with_seed(1);
    for _ in 0..300 {
        let (zone, set) = random_zone(&mut random);
        let before = |leads_there: &dyn Fn(&Valuation) -> bool| all_up_to(END).filter(leads_there).collect::<Set>();
        let members = |zone: Option<Zone>| zone.map(|zone| members(&zone, END)).unwrap_or_default();
        let sources = random_sources(&mut random);

        assert_eq!(members(zone.clone().before_tick()), before(&|one| set.contains(&later(one, 1))));
        assert_eq!(
            members(zone.before_carrying(&sources, CLOCKS)),
            before(&|one| set.contains(&carried(one, &sources)))
        );
        let waiting = before(&|one| (0..=END).any(|ticks| set.contains(&later(one, ticks))));
        assert_eq!(members(Some(zone.clone().before_wait())), waiting);
        assert!(waiting.iter().all(|one| set.contains(&later(one, zone.ticks_from(one)))));
        assert!(zone.most_valuations((0..CLOCKS).map(|clock| (clock, END))) >= set.len() as f64);
    }
}

#[test]
fn one_signature_covers_another_exactly_if_its_zone_simulates_the_other() {
    let mut random = Rng::with_seed(2);
    let zones: Vec<_> = (0..60).map(|_| random_zone(&mut random)).collect();
    let mut covered_but_not_contained = 0;
    for ((zone, set), (other_zone, other_set)) in
        zones.iter().flat_map(|one| zones.iter().map(move |other| (one, other)))
    {
        let bounds =
            [(); CLOCKS].map(|()| Bound { lower: random.i64(-3..=5).max(0), upper: random.i64(-4..=5).max(-1) });
        let mut tested = TestedClocks::default();
        tested.clear();
        for bound in bounds {
            tested.push(bound);
        }
        let [signature, other_signature] = [zone, other_zone].map(|zone| {
            let mut signature = Vec::new();
            zone.append_signature(&tested, &mut signature);
            signature
        });

        let simulates = |one: &Valuation, other: &Valuation| {
            (0..CLOCKS).all(|x| {
                (one[x] >= other[x] || one[x] >= bounds[x].lower) && (one[x] <= other[x] || other[x] > bounds[x].upper)
            })
        };
        let expected = other_set.iter().all(|other| set.iter().any(|one| simulates(one, other)));
        assert_eq!(covers(&signature, &other_signature), expected, "{zone:?} and {other_zone:?} with {bounds:?}");
        covered_but_not_contained += usize::from(expected && !other_set.is_subset(set));
    }
    assert!(covered_but_not_contained > 100);
}

#[test]
fn unions_of_guards_agree_with_sets() {
    let mut random = Rng::with_seed(3);
    let set_of = |union: &[Guard]| -> Set {
        all_up_to(END + 1).filter(|one| union.iter().any(|guard| holds(guard, one))).collect()
    };
    for _ in 0..300 {
        let mut union: Vec<Guard> = (0..random.usize(1..=3)).map(|_| random_guard(&mut random)).collect();
        let other = [random_guard(&mut random)];
        let before = set_of(&union);
        assert_eq!(set_of(&intersect(&union, &other)), &before & &set_of(&other));
        if let Some(both) = union[0].or(&other[0]) {
            assert_eq!(set_of(&[both]), &set_of(&union[..1]) | &set_of(&other));
        }
        subtract(&mut union, &other[0]);
        assert_eq!(set_of(&union), &before - &set_of(&other));
    }
}
