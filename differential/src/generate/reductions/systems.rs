//! Random systems, as source text, that are rich in what the reductions act on.

use crate::generate::{Draw, below};
use fastrand::Rng;

const LIBRARY: &str = "
type V = 0..1;
     R = record x, y: V end;
     E = enum left(x, y: V), right(x, y: V) end;

procedure put(var place: V; value: V); begin place := value end;

module Buffer(room: integer);
  ip put: in V; get: out V;
  var queue: sequence [room] of V;
  state s (final provided queue = []);
  trans when put(x) provided length(queue) < room begin queue := append(queue, x) end;
  trans provided queue <> [] begin output get(head(queue)); queue := tail(queue) end;
end;
";

/// Makes a module that starts in `boot` opaque to partial-order reduction. The second transition never fires, since
/// the first holds up time, but an analysis of the module alone cannot know that, and finds too many choices.
pub const OPAQUE: &str = "
  trans from boot to s0;
  trans from boot to s0 delay(1) begin choose _k: 0..299 do end end;
";

/// What claims can say of one instance.
#[derive(Clone, Default)]
pub struct Vocabulary {
    pub events: Vec<String>,
    pub conditions: Vec<String>,
    pub numbers: Vec<String>,
}

/// A system without its claims.
#[derive(Default)]
pub struct SystemText {
    pub modules: String,
    pub wiring: String,
    pub vocabularies: Vec<Vocabulary>,
}

impl SystemText {
    pub fn source(&self, claims: &str) -> String {
        format!("{}\nscenario s;\n{}{claims}  expect no_refusal holds;\nend;\n", self.modules, self.wiring)
    }
}

/// How often each feature is used, in percent. A system leans on a few, or they would mask each other.
#[derive(Clone, Copy)]
struct Frequencies {
    delays: u32,
    priorities: u32,
    fairness: u32,
    preemption: u32,
    errors: u32,
    cycles: u32,
    opacity: u32,
    /// Modules with a clock, and delays that read a variable.
    clocks: u32,
    computed_delays: u32,
}

#[derive(Default)]
struct Ports {
    inputs: usize,
    outputs: usize,
    multicasts: bool,
}

/// A few instances with few links between them, so that many steps are independent.
pub fn sparse(random: &mut Rng) -> SystemText {
    sparse_with(random, 0, 0)
}

/// The same with clocks, computed delays or both.
pub fn sparse_and_timed(random: &mut Rng) -> SystemText {
    let (clocks, computed_delays) = random.pick(&[(0, 60), (60, 0), (60, 40)]);
    sparse_with(random, clocks, computed_delays)
}

/// Like [`Draw::chance`], but it draws nothing for a feature that is off, so the other seeds keep their programs.
fn sometimes(random: &mut Rng, percent: u32) -> bool {
    percent > 0 && random.chance(percent)
}

fn sparse_with(random: &mut Rng, clocks: u32, computed_delays: u32) -> SystemText {
    let frequencies = Frequencies {
        delays: random.pick(&[0, 20, 50, 90]),
        priorities: random.pick(&[0, 0, 0, 15]),
        fairness: random.pick(&[0, 0, 0, 0, 30]),
        preemption: random.pick(&[0, 0, 50]),
        errors: random.pick(&[0, 0, 0, 0, 6]),
        cycles: random.pick(&[0, 40, 90]),
        opacity: random.pick(&[0, 0, 40]),
        clocks,
        computed_delays,
    };
    let count = random.pick(&[2, 3, 3, 4, 4, 5]);
    let mut system = SystemText { modules: LIBRARY.into(), ..SystemText::default() };
    let mut ports: Vec<Ports> = (0..count).map(|_| Ports::default()).collect();
    let mut links = Vec::new();
    for node in 1..count {
        let other = below(random, node);
        for (from, to) in [(other, node), (node, other)].into_iter().filter(|_| random.chance(45)) {
            links.push((format!("n{from}.o{}", ports[from].outputs), to));
            ports[from].outputs += 1;
        }
    }
    if count > 2 && random.chance(30) {
        let from = below(random, count);
        ports[from].multicasts = true;
        links.extend((0..2).map(|at| (format!("n{from}.m[{at}]"), (from + 1 + at) % count)));
    }
    for (number, (mut from, to)) in links.into_iter().enumerate() {
        if random.chance(25) {
            system.wiring +=
                &format!("  modvar b{number}: Buffer({}); connect {from} to b{number}.put;\n", random.u32(1..3));
            from = format!("b{number}.get");
        }
        system.wiring += &format!("  connect {from} to n{to}.i{};\n", ports[to].inputs);
        ports[to].inputs += 1;
    }
    for (node, ports) in ports.iter().enumerate() {
        let families = [["a", "b", "b"], ["a", "r.x", "r.y"], ["t[0]", "t[1]", "t[a]"], ["a", "e.x", "e.y"]];
        let places = random.pick(&families);
        let vocabulary = Vocabulary::default();
        let has_clock = sometimes(random, frequencies.clocks);
        let mut writer = Writer { random, frequencies, ports, node, places, has_clock, vocabulary };
        system.modules += &writer.module();
        system.vocabularies.push(writer.vocabulary);
        system.wiring += &format!("  modvar n{node}: M{node};\n");
    }
    system
}

/// One instance that spells a fixed word, and one that puts its steps in between.
pub fn word(random: &mut Rng) -> SystemText {
    let length = random.u32(2..6);
    let mut vocabulary = Vocabulary::default();
    let states: Vec<_> = (0..=length).map(|at| format!("s{at} (final)")).collect();
    let mut text = format!("module Word;\n  var v: 0..1 := 1;\n  state {};\n", states.join(", "));
    let end = if random.chance(60) { random.u32(..length) } else { length };
    for from in 0..length {
        let to = if from + 1 == length { end } else { from + 1 };
        let delay = random.pick(&["", "", "", "", "delay(1)", "delay(3)", "delay(4)", "delay(2, 5)"]);
        text += &format!("  trans t{from}: from s{from} to s{to} {delay} begin v := {} end;\n", random.u32(..2));
        vocabulary.events.push(format!("w.t{from}"));
        vocabulary.conditions.push(format!("w.state = s{from}"));
    }
    vocabulary.numbers.push("w.v".into());
    let first = random.pick(&["", "", "", "delay(3)", "fair"]);
    let back =
        random.pick(&["", "", "trans from b to a delay(3);", "trans from b to a delay(4);", "trans from b to a;"]);
    text += &format!("end;\nmodule Bystander; state a, b (final); trans from a to b {first}; {back} end;\n");
    SystemText { modules: text, wiring: "  modvar z: Bystander; w: Word;\n".into(), vocabularies: vec![vocabulary] }
}

struct Writer<'w> {
    random: &'w mut Rng,
    frequencies: Frequencies,
    ports: &'w Ports,
    node: usize,
    /// The few variables that this module uses.
    places: [&'static str; 3],
    has_clock: bool,
    vocabulary: Vocabulary,
}

impl Writer<'_> {
    fn module(&mut self) -> String {
        let node = self.node;
        let ports = self.ports;
        let count = self.random.u32(2..5);
        let mut text = format!("\nmodule M{node};\n");
        text.extend((0..ports.inputs).map(|at| format!("  ip i{at}: in V;\n")));
        text.extend((0..ports.outputs).map(|at| format!("  ip o{at}: out V;\n")));
        if ports.multicasts {
            text.push_str("  ip m: array [V] of out V;\n");
        }
        text += "  var a: V; b: V := 1; r: R := R(1, 0); t: array [V] of V; e: E;\n";
        if self.has_clock {
            text += "  var k: clock(4);\n";
            self.vocabulary.conditions.push(format!("n{node}.k < 3"));
        }
        let first = self.output("place");
        let second = self.output("kept.y");
        text += &format!("  procedure tell(var place: V);\n  var kept: R;\n  begin kept.x := place; {first}; ");
        text += &format!("kept.y := 1 - place; {second}; place := kept.{} end;\n", self.random.pick(&["x", "y"]));
        let is_opaque = self.random.chance(self.frequencies.opacity);
        let mut states = Vec::from_iter(is_opaque.then(|| "boot".to_string()));
        for state in 0..count {
            let condition = format!(" (final provided {})", self.condition());
            states.push(format!("s{state}{}", self.random.pick(&["", "", " (final)", " (final)", &condition])));
            self.vocabulary.conditions.push(format!("n{node}.state = s{state}"));
        }
        text += &format!("  state {};\n", states.join(", "));
        if is_opaque {
            text.push_str(OPAQUE);
        }
        let is_cyclic = self.random.chance(self.frequencies.cycles);
        for from in 0..count - u32::from(!is_cyclic) {
            text += &self.transition(&format!("from s{from} to s{}", (from + 1) % count));
            if self.random.chance(30) {
                let to = self.random.u32(if is_cyclic { 0 } else { from + 1 }..count);
                text += &self.transition(&format!("from s{from} to s{to}"));
            }
        }
        if self.random.chance(self.frequencies.preemption) {
            text += &self.transition(&format!("preempt from s0, s1 to s{}", count - 1));
        }
        for input in 0..ports.inputs {
            let store = format!("(x) begin {} := x end", self.random.pick(&self.places));
            let rest = self.random.pick(&["", " provided otherwise", " provided otherwise", "(1)", &store]);
            if self.random.chance(70) {
                text.push_str(&format!("  trans when i{input}{rest};\n"));
            }
        }
        let sent = (0..ports.outputs).flat_map(|at| [format!("n{node}.o{at}"), format!("n{node}.o{at}(1)")]);
        self.vocabulary.events.extend(sent);
        if ports.multicasts {
            self.vocabulary.events.push(format!("n{node}.m[1]"));
        }
        self.vocabulary.numbers.extend(self.places[..2].iter().map(|place| format!("n{node}.{place}")));
        text + "end;\n"
    }

    fn transition(&mut self, states: &str) -> String {
        let name = format!("t{}", self.vocabulary.events.len());
        self.vocabulary.events.push(format!("n{}.{name}", self.node));
        let mut clauses = vec![states.to_string()];
        let mut body = Vec::new();
        if self.ports.inputs > 0 && self.random.chance(45) {
            clauses.push(format!("when i{}(x)", below(self.random, self.ports.inputs)));
            body.push(format!("{} := x", self.place()));
        } else if sometimes(self.random, self.frequencies.computed_delays) {
            let place = self.random.pick(&self.places);
            let bounds = self.random.pick(&["3 * _", "1 + 4 * _", "2 * _, 4", "1, 2 + 3 * _", "2 + 2 * _, *"]);
            clauses.push(format!("delay({})", bounds.replace('_', place)));
        } else if self.random.chance(self.frequencies.delays) {
            let bounds = ["1", "2", "3", "3", "5", "7", "0, 2", "2, 4", "3, 6", "0, *", "4, *"];
            clauses.push(format!("delay({})", self.random.pick(&bounds)));
        }
        if self.random.chance(self.frequencies.errors) {
            clauses.push(format!("provided 1 div {} = 1", self.random.pick(&self.places)));
        } else if self.random.chance(if self.has_clock { 40 } else { 15 }) {
            clauses.push(format!("provided {}", self.condition()));
        }
        if self.random.chance(self.frequencies.priorities) {
            clauses.push(format!("priority {}", self.random.u32(..2)));
        }
        if self.random.chance(self.frequencies.fairness) {
            clauses.push(self.random.pick(&["fair", "strong fair"]).into());
        }
        body.extend((0..self.random.u32(..4)).map(|_| self.statement(1)));
        format!("  trans {name}: {} var l: R; begin {} end;\n", clauses.join(" "), body.join("; "))
    }

    fn condition(&mut self) -> String {
        if self.has_clock && self.random.chance(70) {
            return format!("k {} {}", self.random.pick(&["<", ">=", ">=", "="]), self.random.u32(1..5));
        }
        format!("{} = {}", self.random.pick(&self.places), self.random.u32(..2))
    }

    fn place(&mut self) -> &'static str {
        if self.random.chance(20) { self.random.pick(&["l.x", "l.y"]) } else { self.random.pick(&self.places) }
    }

    fn value(&mut self) -> String {
        let place = self.place();
        self.random.pick(&["0".into(), "1".into(), "1".into(), place.into(), format!("1 - {place}")])
    }

    /// Empty if there is nowhere to send.
    fn output(&mut self, value: &str) -> String {
        if self.ports.multicasts && (self.ports.outputs == 0 || self.random.chance(50)) {
            let some = format!("{{n: V | n < {}}}", self.random.pick(&self.places));
            format!("output m[{}]({value})", self.random.pick(&["{0, 1}", "{0, 1}", "{1}", &some]))
        } else if self.ports.outputs > 0 {
            format!("output o{}({value})", below(self.random, self.ports.outputs))
        } else {
            String::new()
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let place = self.place();
        let value = self.value();
        if self.has_clock && self.random.chance(30) {
            return self.random.pick(&[
                "reset(k)".into(),
                "k := 0".into(),
                format!("k := {value}"),
                format!("{place} := k mod 2"),
            ]);
        }
        if self.random.chance(self.frequencies.errors) {
            return format!("assert {place} = {value}");
        }
        match self.random.u32(..if depth == 0 { 14 } else { 19 }) {
            0..4 => format!("{place} := {value}"),
            4..10 => self.output(&value),
            10 => format!("put({place}, {value})"),
            11 => format!("tell({place})"),
            12 => self.whole(&value),
            13 => self.random.pick(&["reset", "reset(a)", "l := R(1, 1)"]).into(),
            14 | 15 => format!("if {place} = 1 then {} else {} end", self.statement(0), self.statement(0)),
            16 => format!("for j: V do {}; {} end", self.output("j"), self.statement(0)),
            17 => format!("while {place} = 0 do {}; {place} := 1 end", self.output(&value)),
            _ => format!("choose c: V do {place} := c; {} end", self.statement(0)),
        }
    }

    /// Writes or reads a compound variable as a whole.
    fn whole(&mut self, value: &str) -> String {
        let [write, read] = match self.places[1] {
            "r.x" => [format!("r := R({value}, 1)"), "l := r".into()],
            "t[1]" => [format!("t := [1, {value}]"), "if t = [0, 0] then a := 1 end".into()],
            "e.x" => [format!("e := right({value}, 1)"), "if e is right then a := 1 end".into()],
            _ => [format!("b := {value}"), "a := b".into()],
        };
        if self.random.chance(60) { write } else { read }
    }
}
