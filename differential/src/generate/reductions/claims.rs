//! Random claims that see little of a system. Many are blind to inserted steps, and many only nearly so.

use super::systems::{SystemText, Vocabulary};
use crate::generate::Draw;
use fastrand::Rng;

/// What a claim's atoms speak of.
#[derive(Clone, Copy)]
enum Subject {
    Events,
    States,
    Both,
}

struct Writer<'w> {
    random: &'w mut Rng,
    vocabularies: [&'w Vocabulary; 2],
    subject: Subject,
}

/// They all speak of the same few things, so that together they still see little.
pub fn claims(random: &mut Rng, system: &SystemText, count: usize) -> String {
    let mut all = Vec::from_iter(&system.vocabularies);
    random.shuffle(&mut all);
    let few = [all[0], all[all.len() - 1]].map(|words| {
        let mut one_of = |list: &[String]| vec![random.pick(list)];
        Vocabulary {
            events: one_of(&words.events),
            conditions: one_of(&words.conditions),
            numbers: one_of(&words.numbers),
        }
    });
    let vocabularies = [&few[0], &few[1]];
    let claim = |number| {
        let subject = random.pick(&[Subject::Events, Subject::Events, Subject::States, Subject::Both]);
        let mut writer = Writer { random, vocabularies, subject };
        match writer.random.u32(..16) {
            0 => format!("  property c{number}: always({} implies {});\n", writer.atom(), writer.atom()),
            12 => format!("  property c{number}: until(not @{}, @{});\n", writer.event(), writer.event()),
            13 => format!("  property c{number}: always({} or {});\n", writer.condition(), writer.condition()),
            1..3 => format!("  property c{number}: always({});\n", writer.linear(2)),
            3 => format!("  property c{number}: always(eventually({}));\n", writer.linear(1)),
            4..6 => format!("  property c{number}: {};\n", writer.linear(3)),
            6..8 => format!("  property c{number}: {};\n", writer.branching(3)),
            8..10 => format!("  measure c{number}: {};\n", writer.measure()),
            _ => format!("  observer c{number};\n{}  end;\n", writer.observer()),
        }
    };
    let others: String = (0..count).map(claim).collect();
    let mut writer = Writer { random, vocabularies, subject: Subject::Both };
    format!("{others}  measure c{count}: {};\n", writer.number())
}

impl Writer<'_> {
    fn word(&mut self, list: fn(&Vocabulary) -> &[String]) -> String {
        let vocabulary = self.random.pick(&self.vocabularies);
        self.random.pick(list(vocabulary))
    }

    fn event(&mut self) -> String {
        if self.random.chance(20) { "tick".into() } else { self.word(|words| &words.events) }
    }

    fn condition(&mut self) -> String {
        match self.random.u32(..20) {
            0 => format!("1 div {} = 1", self.word(|words| &words.numbers)),
            1..8 => format!("{} = {}", self.word(|words| &words.numbers), self.random.u32(..2)),
            8..12 => format!("not {}", self.word(|words| &words.conditions)),
            _ => self.word(|words| &words.conditions),
        }
    }

    fn atom(&mut self) -> String {
        let event = self.event();
        let condition = self.condition();
        let kinds = match self.subject {
            Subject::Events => 0..7,
            Subject::States => 7..8,
            Subject::Both => 2..11,
        };
        match self.random.u32(kinds) {
            0..3 => format!("@{event}"),
            3 | 4 => format!("(not @{event})"),
            5 => format!("(@{event} and {condition})"),
            6 => format!("(not @{event} or {condition})"),
            7 | 8 => format!("({condition})"),
            9 => format!("(@{event} or {condition})"),
            _ => format!("(not @{event} and {condition})"),
        }
    }

    fn linear(&mut self, depth: u32) -> String {
        if depth == 0 || depth == 1 && self.random.chance(40) {
            return self.atom();
        }
        let a = self.linear(depth - 1);
        let b = self.linear(depth - 1);
        let atom = self.atom();
        match self.random.u32(..20) {
            0 => format!("(not {a})"),
            1 => format!("({a} and {b})"),
            2 => format!("({a} or {atom})"),
            3..6 => format!("({atom} implies {a})"),
            6..8 => format!("always({a})"),
            8..11 => format!("eventually({a})"),
            11 => format!("until({a}, {b})"),
            12 | 13 => format!("until({a}, {atom})"),
            14..17 => format!("within({}, {a})", self.random.u32(..7)),
            17 => format!("next({a})"),
            18 => format!("({atom} and next({a}))"),
            _ => format!("((forall k: 1..0 | always({b})) and {a})"),
        }
    }

    fn branching(&mut self, depth: u32) -> String {
        if depth == 0 || depth < 3 && self.random.chance(40) {
            return self.atom();
        }
        let a = self.branching(depth - 1);
        let b = self.branching(depth - 1);
        let paths = self.random.pick(&["A", "E"]);
        match self.random.u32(..12) {
            0 => format!("({a} and not {b})"),
            1 => format!("({a} or {b})"),
            2..5 => format!("{paths}G({a})"),
            5..8 => format!("{paths}F({a})"),
            8 | 9 => format!("{paths}U({a}, {b})"),
            10 => format!("{paths}F({a}, {})", self.random.u32(..7)),
            _ => format!("{paths}X({a})"),
        }
    }

    fn measure(&mut self) -> String {
        let from = if self.random.chance(60) { format!("@{}", self.event()) } else { self.atom() };
        let unless = if self.random.chance(25) { format!(" unless {}", self.atom()) } else { String::new() };
        format!("from {from} to {}{unless}", self.atom())
    }

    fn number(&mut self) -> String {
        let difference = format!("{} - {}", self.word(|words| &words.numbers), self.word(|words| &words.numbers));
        if self.random.bool() { difference } else { format!("if {} then {difference} else 1", self.atom()) }
    }

    fn observer(&mut self) -> String {
        let mark = self.random.pick(&["", "", " (pending)", " (accepting)"]);
        let mut text = format!("    var k: 0..9;\n    state q0, q1{mark}, bad (error), dull (cut);\n");
        let ending = if mark.is_empty() { "bad" } else { "q0" };
        let mut moves = vec![("q0", "q1"), ("q1", ending)];
        if self.random.chance(60) {
            moves.push(self.random.pick(&[("q1", "q0"), ("q0", "dull"), ("q1", "dull")]));
        }
        for (from, to) in moves {
            let event = self.event();
            let condition = self.condition();
            let trigger = match self.random.u32(..10) {
                0..5 => format!("when {event}"),
                5..7 => format!("when {event} provided {condition}"),
                7 | 8 => format!("provided {condition}"),
                _ => format!("provided {}", self.atom()),
            };
            text += &format!("    trans from {from} to {to} {trigger} begin k := 0 end;\n");
        }
        if self.random.chance(50) {
            let trigger = self.random.pick(&["when tick", "when tick", ""]);
            let most = self.random.u32(1..7);
            text += &format!("    trans from q1 {trigger} begin k := k + 1; assert k <= {most} end;\n");
        }
        text
    }
}
