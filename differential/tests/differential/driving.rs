//! An instance that is tested alone does just what it does in its system.

use crate::support::cases::SystemCase;
use rendez_differential::case::seeds;
use rendez_differential::generate::systems::SMALL;
use rendez_differential::harness::{Player, departure_of, judge_log_of_random_run};

fn cases() -> impl Iterator<Item = SystemCase> {
    seeds(0..12).map(|seed| match seed % 3 {
        0 => SystemCase::with_claims(seed, SMALL),
        1 => SystemCase::timed(seed),
        _ => SystemCase::with_members(seed),
    })
}

#[test]
fn the_log_of_a_real_run_conforms() {
    let mut lines = 0;
    for mut case in cases() {
        for instance in 0..case.program.instances.len() as u32 {
            let judged = judge_log_of_random_run(&case.program, instance, &mut case.random);
            lines += judged.unwrap_or_else(|line| panic!("instance {instance} departs at line {line}"));
        }
    }
    assert!(lines > 0);
}

#[test]
fn a_model_never_departs_from_itself_but_a_mute_one_does() {
    let mut mute_departures = 0;
    for mut case in cases() {
        for instance in 0..case.program.instances.len() as u32 {
            let seed = case.random.u64(..);
            assert_eq!(departure_of(&case.program, instance, Player::Faithful, seed), None, "instance {instance}");
            mute_departures += usize::from(departure_of(&case.program, instance, Player::Mute, seed).is_some());
        }
    }
    assert!(mute_departures > 0);
}
