//! Systems that spend most of their runs waiting, with claims whose monitors change while they do.
//!
//! They are plain text, since their tests hold the replay against itself and need no reference.

use super::Draw;
use fastrand::Rng;

/// Long enough for a replay to skip ticks, and short enough to spell every run out.
const LONGEST: u32 = 30;

pub fn source(random: &mut Rng) -> String {
    let mut text = module(random);
    text += "scenario s;\n  modvar m: M;\n";
    for number in 0..2 {
        text += &format!("  property i{number}: always({} or {});\n", atom(random), atom(random));
    }
    for number in 0..6 {
        text += &format!("  property f{number}: {};\n", property(random));
    }
    for number in 0..5 {
        text += &observer(random, number);
    }
    for number in 0..2 {
        text += &format!("  measure d{number}: from {} to {}", atom(random), atom(random));
        if random.chance(30) {
            text += &format!(" unless {}", atom(random));
        }
        text += ";\n";
    }
    text + "end;\n"
}

fn ticks(random: &mut Rng) -> u32 {
    random.u32(1..=LONGEST)
}

fn comparison(random: &mut Rng, clock: &str) -> String {
    format!("{clock} {} {}", random.pick(&["<", "<=", ">", ">=", ">=", "=", "<>"]), ticks(random))
}

/// Claims read only `x`, so that `y` can be dead.
fn module(random: &mut Rng) -> String {
    let mut text = format!("module M;\n  var x: clock({LONGEST}); y: clock({}); n: 0..1;\n", ticks(random));
    text += "  state a, b, c;\n";
    for (number, from) in ["a", "b", "a", "c"].into_iter().enumerate().take(random.pick(&[3, 4, 4])) {
        text += &format!("  trans t{number}: from {from} to {}", random.pick(&["a", "b", "c"]));
        if random.chance(50) {
            let clock = random.pick(&["x", "y"]);
            text += &format!(" provided {}", comparison(random, clock));
        }
        let least = ticks(random);
        text += &match random.u32(..4) {
            0 => format!(" delay({least})"),
            1 => format!(" delay({least}, {})", least + 5),
            2 => format!(" delay({least}, *)"),
            _ => " delay(0, *)".into(),
        };
        text += random.pick(&["", "", " fair", " strong fair"]);
        let body = random.pick(&["reset(x)", "reset(y)", "reset(x); reset(y)", "n := 1 - n", "x := 7; n := 1 - n"]);
        text += &format!(" begin {body} end;\n");
    }
    text + "end;\n"
}

fn atom(random: &mut Rng) -> String {
    match random.u32(..20) {
        0..6 => comparison(random, "m.x"),
        6..10 => format!("m.state = {}", random.pick(&["a", "b", "c"])),
        10..13 => format!("m.state <> {}", random.pick(&["a", "b", "c"])),
        13..16 => format!("@m.t{}", random.u32(..3)),
        16 => "@tick".into(),
        17 => "not @tick".into(),
        18 => format!("m.x + m.n < {}", ticks(random)),
        // It faults from some reading on.
        _ => format!("(m.x < {} or 1 div m.n = 0)", ticks(random)),
    }
}

fn property(random: &mut Rng) -> String {
    match random.u32(..5) {
        0 => format!("always({} implies within({}, {}))", atom(random), ticks(random), formula(random, 1)),
        1 => format!("always({})", formula(random, 2)),
        2 => format!("eventually({})", formula(random, 2)),
        _ => formula(random, 3),
    }
}

fn formula(random: &mut Rng, depth: u32) -> String {
    if depth == 0 || random.chance(15) {
        return format!("({})", atom(random));
    }
    let first = formula(random, depth - 1);
    match random.u32(..11) {
        0..3 => format!("within({}, {first})", ticks(random)),
        3 => format!("(not within({}, {first}))", ticks(random)),
        4 => format!("always({first})"),
        5 => format!("eventually({first})"),
        6 => format!("next({first})"),
        7 => format!("(not {first})"),
        8 => format!("until({first}, {})", formula(random, depth - 1)),
        9 => format!("({first} and {})", formula(random, depth - 1)),
        _ => format!("({first} or {})", formula(random, depth - 1)),
    }
}

fn observer(random: &mut Rng, number: u32) -> String {
    let mut text =
        format!("  observer O{number};\n    var u: clock({LONGEST}); v: clock({}); k: 0..6;\n", ticks(random));
    text += &format!("    state p, q{}, bad (error);\n", random.pick(&["", " (pending)", " (accepting)"]));
    for from in ["p", "q", "p", "q"].into_iter().take(random.pick(&[2, 3, 4])) {
        text += &format!("    trans from {from} to {}", random.pick(&["p", "q", "q", "bad"]));
        text += &match random.u32(..10) {
            0..3 => format!(" provided {}", comparison(random, "u")),
            3 => format!(" provided {}", comparison(random, "v")),
            4 => format!(" provided {} and {}", comparison(random, "u"), atom(random)),
            5 => format!(" provided {} and k = 6", comparison(random, "v")),
            6 | 7 => format!(" provided {}", atom(random)),
            _ => format!(" when m.t{}", random.u32(..3)),
        };
        // A clock that is set to a constant may look for one tick as if it counted.
        let setting = format!("u := {}", random.u32(1..6));
        let body = random.pick(&["reset(u)", "reset(v)", &setting, "k := (k + 1) mod 7", "k := k"]);
        text += &format!(" begin {body} end;\n");
    }
    text + "  end;\n"
}
