//! The local model knows bounds and resets, and no timer's reading.

use crate::support::compile;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::Delay;
use rendez_runtime::model::{DeadVariables, LocalModel, Location, Offers, Reset, Reuse, System, Timing};

fn retransmitter(least: i64, most: i64) -> String {
    format!(
        "module Sender;
   var tries: 0..1;
   state waiting, done (final);
   trans retry: from waiting provided tries = 0 delay({least}, {most}) begin tries := 1; restart give_up end;
   trans give_up: from waiting to done delay({most}, *);
 end;
 scenario s; modvar sender: Sender; end;"
    )
}

/// The moves of the first instance, from every location that they lead to: the source, the timing and the resets.
fn moves_of(source: &str) -> Vec<(Location, Timing, Vec<Reset>)> {
    let program = compile(source);
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let mut model = LocalModel::new(&system, &DeadVariables::default());
    let mut locations = vec![system.locals_of(0).location(model.starts()[0][0])];

    let mut moves = Vec::new();
    let mut found = Offers::default();
    let mut next = 0;
    while let Some(&location) = locations.get(next) {
        model.offers(0, location, |_| true, Reuse::Remembered, &mut found);
        for offer in found.offers.drain(..) {
            let effect = offer.next.unwrap();
            if !locations.contains(&effect.location) {
                locations.push(effect.location);
            }
            moves.push((location, offer.when, effect.resets));
        }
        next += 1;
    }
    moves
}

#[test]
fn moves_carry_their_bounds_and_resets_whatever_the_constants() {
    for (least, most) in [(1, 2), (400_000, 900_000)] {
        let retry = Timing::Delayed { timer: 0, bounds: Delay { least, most: Some(most) } };
        let give_up = Timing::Delayed { timer: 1, bounds: Delay { least: most, most: None } };
        let expected = [
            (0, retry, vec![Reset::Stop(0), Reset::Start(1)]),
            (0, give_up, vec![Reset::Stop(0), Reset::Stop(1)]),
            (1, give_up, vec![Reset::Stop(1)]),
        ];
        assert_eq!(moves_of(&retransmitter(least, most)), expected);
    }
}
