//! Programs that are nearly all time: few variables, and several timers and clocks that run side by side.
//!
//! In them one zone often covers another, and a verdict often hangs on one tick. That is where a zone engine can err.

use super::Draw;
use fastrand::Rng;
use std::fmt::Write;

/// How one program is made. The frequencies are in percent.
struct Writer {
    random: Rng,
    instances: usize,
    states: usize,
    /// Constants go up to this.
    longest: i64,
    clocks: u32,
    priorities: u32,
    fairness: u32,
    /// By instance.
    has_clock: Vec<bool>,
    transitions: Vec<usize>,
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut writer = Writer {
        instances: random.pick(&[2, 2, 3]),
        states: random.usize(3..=5),
        longest: random.pick(&[3, 5, 8]),
        clocks: random.pick(&[0, 0, 50, 100]),
        priorities: random.pick(&[0, 20, 50]),
        fairness: random.pick(&[0, 0, 30, 70]),
        has_clock: Vec::new(),
        transitions: Vec::new(),
        random,
    };
    let modules: String = (0..writer.instances).map(|instance| writer.module(instance)).collect();
    modules + &writer.scenario()
}

impl Writer {
    fn ticks(&mut self) -> i64 {
        self.random.i64(0..=self.longest)
    }

    fn comparison(&mut self, clock: &str) -> String {
        format!("{clock} {} {}", self.random.pick(&["<", "<=", ">=", ">=", ">", "="]), self.ticks())
    }

    /// Each instance sends to the next, in a ring.
    fn module(&mut self, instance: usize) -> String {
        let has_clock = self.random.chance(self.clocks);
        self.has_clock.push(has_clock);
        let mut text = format!("module M{instance};\n  ip tx: out boolean; rx: in boolean;\n");
        if has_clock {
            writeln!(text, "  var x: clock({});", self.longest + 1).unwrap();
        }
        let state = |state| format!("s{state}{}", if self.random.chance(40) { " (final)" } else { "" });
        writeln!(text, "  state {};", (0..self.states).map(state).collect::<Vec<_>>().join(", ")).unwrap();

        if has_clock && self.random.chance(25) {
            text += "  initialize any first: 0..2 do begin x := first end;\n";
        }

        let transitions = self.states + self.random.usize(1..=self.states + 1);
        self.transitions.push(transitions);
        for transition in 0..transitions {
            text += &self.transition(transition, has_clock);
        }
        text + "end;\n"
    }

    /// The first ones lead through all states.
    fn transition(&mut self, number: usize, has_clock: bool) -> String {
        let from = if number < self.states { number } else { self.random.usize(..self.states) };
        let to = if number + 1 < self.states { number + 1 } else { self.random.usize(..self.states) };
        let mut text = format!("  trans t{number}: from s{from} to s{to}");

        let receives = self.random.chance(25);
        if receives {
            text += " when rx";
        }
        if has_clock && self.random.chance(40) {
            write!(text, " provided {}", self.comparison("x")).unwrap();
        }
        if !receives && self.random.chance(85) {
            let least = if self.random.chance(25) { 0 } else { self.ticks() };
            let most = match self.random.u32(..10) {
                0..3 => "*".into(),
                3..6 => least.to_string(),
                _ => (least + self.ticks()).to_string(),
            };
            write!(text, " delay({least}, {most})").unwrap();
        }
        if self.random.chance(self.priorities) {
            write!(text, " priority {}", self.random.u32(..2)).unwrap();
        }
        if self.random.chance(self.fairness) {
            text += self.random.pick(&[" fair", " strong fair"]);
        }

        let mut body = Vec::new();
        if self.random.chance(if receives { 10 } else { 30 }) {
            body.push("output tx(true)".into());
        }
        if has_clock && self.random.chance(35) {
            body.push(format!("x := {}", if self.random.chance(80) { 0 } else { self.ticks() }));
        }
        format!("{text} begin {} end;\n", body.join("; "))
    }

    fn event(&mut self) -> String {
        let instance = self.random.usize(..self.instances);
        format!("n{instance}.t{}", self.random.usize(..self.transitions[instance]))
    }

    fn is_in_state(&mut self, instance: usize) -> String {
        format!("n{instance}.state = s{}", self.random.usize(..self.states))
    }

    fn atom(&mut self) -> String {
        let instance = self.random.usize(..self.instances);
        match self.random.u32(..12) {
            0..4 => format!("@{}", self.event()),
            4 | 6 if self.has_clock[instance] => self.comparison(&format!("n{instance}.x")),
            5 => "@tick".into(),
            _ => self.is_in_state(instance),
        }
    }

    fn scenario(&mut self) -> String {
        let mut text = String::from("scenario race;\n");
        for instance in 0..self.instances {
            writeln!(text, "  modvar n{instance}: M{instance};").unwrap();
        }
        for instance in 0..self.instances {
            writeln!(text, "  connect n{instance}.tx to n{}.rx;", (instance + 1) % self.instances).unwrap();
        }
        text += "  expect no_refusal holds;\n";

        if let Some(instance) = self.has_clock.iter().position(|&has_clock| has_clock) {
            let condition = self.atom();
            writeln!(text, "  measure age: if {condition} then n{instance}.x else 1;").unwrap();
        }
        for number in 0..3 {
            let places: Vec<String> = (0..self.instances).map(|instance| self.is_in_state(instance)).collect();
            writeln!(text, "  property apart{number}: always(not ({}));", places.join(" and ")).unwrap();
            writeln!(text, "  property formula{number}: {};", self.formula()).unwrap();
            let [from, to, unless] = [(); 3].map(|()| self.atom());
            writeln!(text, "  measure between{number}: from {from} to {to} unless {unless};").unwrap();
            text += &self.observer(number);
        }
        text + "end;\n"
    }

    fn formula(&mut self) -> String {
        let [p, q, r] = [(); 3].map(|()| self.atom());
        let bound = self.ticks() + self.ticks();
        match self.random.u32(..16) {
            0 | 1 => format!("always({p} implies eventually({q}))"),
            2 | 3 => format!("always({p} implies within({bound}, {q} or {r}))"),
            4 => format!("always({p} implies not within({bound}, {q}))"),
            5 => format!("always(eventually(@tick)) implies always(eventually({p} or {q}))"),
            6 => format!("always(eventually({p})) implies always(eventually({q}))"),
            7 => format!("eventually(always(not ({p}))) or until(not ({q}), {r})"),
            8 | 9 => format!("eventually({p} or {q})"),
            10 => format!("until(not ({p}), {q} or {r})"),
            11 => format!("within({bound}, {p} and {q} or {r})"),
            12 => format!("always({p} implies within({bound}, {q} and within({}, {r})))", self.ticks()),
            13 => format!("(always(eventually({p})) implies always(eventually({q}))) implies always(eventually({r}))"),
            14 => format!("(eventually(always({p})) implies always(eventually({q}))) implies eventually(always({r}))"),
            _ => format!("eventually(always(within({bound}, {p} or {q})))"),
        }
    }

    fn observer(&mut self, number: usize) -> String {
        let [start, stop, other] = [(); 3].map(|()| self.event());
        let test = self.comparison("y");
        let (mark, last) = match self.random.u32(..4) {
            0 => ("", format!("from busy to bad when {other} provided {test}")),
            1 => ("", format!("from busy to bad provided y > {}", self.ticks())),
            2 => (" (pending)", format!("from busy to idle when {other} provided {test}")),
            _ => (" (accepting)", format!("from busy to idle provided {test}")),
        };
        format!(
            "  observer Watch{number};
    var y: clock({});
    state idle, busy{mark}, bad (error);
    trans from idle to busy when {start} begin y := 0 end;
    trans from busy to idle when {stop};
    trans {last};
  end;\n",
            self.longest + 1
        )
    }
}
