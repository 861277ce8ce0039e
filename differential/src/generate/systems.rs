//! Random systems.

use super::{Draw, below};
use crate::reference::systems::Graph;
use crate::syntax::systems::Expr::{Name, Number, Variable};
use crate::syntax::systems::Operator::{And, Div, Equal, Less, Mod, Or, Plus, Unequal};
use crate::syntax::systems::*;
use fastrand::Rng;

/// How often each feature is used, in percent. A program leans on a few, or they would mask each other.
#[derive(Clone, Copy)]
pub(super) struct Frequencies {
    pub outputs: u32,
    pub delays: u32,
    /// Delays that start at 0 or have no end. Without them, time bounds can hold.
    pub loose_delays: u32,
    pub priorities: u32,
    pub fairness: u32,
    pub preemption: u32,
    pub errors: u32,
}

pub struct Size {
    least_states: usize,
    most_transitions: usize,
}

/// The reference decides claims quickly at this size.
pub const SMALL: Size = Size { least_states: 6, most_transitions: 300 };

/// The reference still builds the graph quickly, but decides no claims.
pub const MEDIUM: Size = Size { least_states: 100, most_transitions: 4000 };

/// A system without claims, and its graph.
pub fn system(random: &mut Rng, size: Size) -> (Model, Graph) {
    loop {
        let model = system_of_any_size(random);
        if let Some(graph) = Graph::of(&model, size.most_transitions)
            && graph.states.len() >= size.least_states
        {
            return (model, graph);
        }
    }
}

fn system_of_any_size(random: &mut Rng) -> Model {
    let frequencies = Frequencies {
        outputs: random.pick(&[10, 30, 45]),
        delays: random.pick(&[0, 50, 100, 100]),
        loose_delays: random.pick(&[0, 0, 30, 60]),
        priorities: random.pick(&[0, 0, 25, 60]),
        fairness: random.pick(&[0, 40, 70, 100]),
        preemption: random.pick(&[0, 0, 25]),
        errors: if random.chance(12) { 10 } else { 0 },
    };
    let linked = random.pick(&[2, 2, 2, 3, 3, 4]);
    let mut model = linked_instances(random, frequencies, linked);
    model.padding = if random.chance(12) { random.pick(&[2, 3, 5, 8, 14]) } else { 0 };
    if random.chance(15) {
        // Never ready, but the conditions of the other fair transitions then take more than one word.
        let any = Some(random.i64(55..65));
        let provided = Some(Expr::Truth(false));
        let fairness = Some(Fairness::Weak);
        model.modules[0].transitions.push(Transition { any, provided, fairness, ..Transition::default() });
    }
    model
}

pub(super) fn linked_instances(random: &mut Rng, frequencies: Frequencies, linked: usize) -> Model {
    let mut model = Model { linked, ..Model::default() };
    for _ in 0..linked {
        if model.modules.is_empty() || random.chance(80) {
            model.modules.push(module(random, frequencies, linked - 1));
        }
        model.instances.push(model.modules.len() - 1);
    }
    model
}

/// Adds an instance that counts up to `count - 1` whenever it likes, which multiplies the states by `count`.
pub fn add_counter(model: &mut Model, count: i64) {
    let step = Transition {
        is_named: true,
        provided: Some(Less.of(Variable(None, 0), Number(count - 1))),
        delay: Some((Number(0), None)),
        fairness: Some(Fairness::Weak),
        body: vec![Stmt::Assign(0, Plus.of(Variable(None, 0), Number(1)))],
        ..Transition::default()
    };
    let variables = vec![count];
    let states = vec![Mark::Final(None)];
    model.instances.push(model.modules.len());
    model.modules.push(Automaton { variables, states, transitions: vec![step], ..Automaton::default() });
}

fn module(random: &mut Rng, frequencies: Frequencies, ports: usize) -> Automaton {
    let variables = (0..random.pick(&[1, 1, 2])).map(|_| random.i64(2..=3)).collect();
    let states = vec![Mark::Plain; random.pick(&[1, 2, 2, 3])];
    let mut module = Automaton { ports, variables, states, has_two_starts: random.chance(15), ..Automaton::default() };
    for state in 0..module.states.len() {
        let condition = random.chance(25).then(|| Writer { random, frequencies, module: &module, places: 0 }.test(0));
        module.states[state] = if random.chance(55) { Mark::Final(condition) } else { Mark::Plain };
    }
    for number in 0..random.u32(2..=6) {
        let receives = number == 1 || number > 1 && random.chance(40);
        let head = Writer { random, frequencies, module: &module, places: 0 }.head(receives);
        module.transitions.push(head);
    }
    // Bodies come last, since they may restart any transition.
    for number in 0..module.transitions.len() {
        let head = &module.transitions[number];
        let length = if head.when.is_some() { random.u32(0..=2) } else { random.u32(1..=3) };
        let body = Writer { random, frequencies, module: &module, places: 0 }.block(length, bound_names(head), 2);
        module.transitions[number].body = body;
    }
    module
}

pub fn bound_names(transition: &Transition) -> usize {
    usize::from(transition.any.is_some()) + usize::from(matches!(transition.when, Some((_, Pattern::Bind))))
}

/// Writes the parts of one module. `names` is always how many names are bound at that point.
struct Writer<'w> {
    random: &'w mut Rng,
    frequencies: Frequencies,
    module: &'w Automaton,
    places: usize,
}

impl Writer<'_> {
    fn head(&mut self, receives: bool) -> Transition {
        let states = self.module.states.len();
        let ports = self.module.ports as i64;
        let frequencies = self.frequencies;
        let mut head = Transition {
            is_named: self.random.chance(60),
            to: self.random.chance(65).then(|| below(self.random, states)),
            any: self.random.chance(20).then_some(2),
            preempt: self.random.chance(frequencies.preemption),
            ..Transition::default()
        };
        if self.random.chance(if receives { 35 } else { 65 }) {
            head.from = (0..states).filter(|_| self.random.bool()).collect();
        }
        if receives {
            let port = if ports > 1 && self.random.chance(70) {
                head.any = Some(ports);
                Name(0)
            } else {
                Number(self.random.i64(0..ports))
            };
            let equal = Pattern::Equal(self.random.i64(0..MESSAGES));
            let pattern = self.random.pick(&[Pattern::Ignore, Pattern::Bind, Pattern::Bind, equal]);
            head.when = Some((Source::Port(port), pattern));
            head.otherwise = self.random.chance(20);
        } else if self.random.chance(frequencies.delays) {
            let mut least = self.constant(&head);
            if !self.random.chance(frequencies.loose_delays) {
                least = Plus.of(least, Number(1));
            }
            let most = self.random.pick(&[least.clone(), Plus.of(least.clone(), Number(1))]);
            head.delay = Some((least, (!self.random.chance(frequencies.loose_delays)).then_some(most)));
        }
        head.provided = (!head.otherwise && self.random.chance(35)).then(|| self.test(bound_names(&head)));
        head.priority = self.random.chance(frequencies.priorities).then(|| self.constant(&head));
        head.fairness =
            self.random.chance(frequencies.fairness).then(|| self.random.pick(&[Fairness::Weak, Fairness::Strong]));
        head
    }

    fn constant(&mut self, head: &Transition) -> Expr {
        if head.any.is_some() && self.random.bool() { Name(0) } else { Number(self.random.pick(&[0, 0, 1, 2])) }
    }

    fn variable(&mut self) -> Expr {
        Variable(None, below(self.random, self.module.variables.len()))
    }

    fn operand(&mut self, names: usize) -> Expr {
        if names > 0 && self.random.bool() { Name(below(self.random, names)) } else { self.variable() }
    }

    /// A number below `count`, unless it is allowed to err.
    fn number(&mut self, names: usize, count: i64, may_err: bool) -> Expr {
        if may_err && self.random.chance(self.frequencies.errors) {
            return Plus.of(self.variable(), Number(1));
        }
        let value = match self.random.u32(..5) {
            0 => return Number(self.random.i64(0..count)),
            1 => self.operand(names),
            2 => Plus.of(self.operand(names), self.operand(names)),
            _ => Plus.of(self.operand(names), Number(1)),
        };
        Mod.of(value, Number(count))
    }

    fn test(&mut self, names: usize) -> Expr {
        if self.random.chance(self.frequencies.errors) {
            return Less.of(Number(0), Div.of(Number(2), Mod.of(Plus.of(self.variable(), Number(1)), Number(3))));
        }
        match self.random.u32(..10) {
            0 => self.random.pick(&[And, Or]).of(self.test(names), self.test(names)),
            1 => Expr::InState(None, below(self.random, self.module.states.len())),
            2 => Less.of(self.operand(names), Number(self.random.i64(1..=2))),
            _ => self.random.pick(&[Equal, Unequal]).of(self.operand(names), Number(self.random.i64(0..=1))),
        }
    }

    fn block(&mut self, length: u32, names: usize, depth: u32) -> Vec<Stmt> {
        (0..length).map(|_| self.statement(names, depth)).collect()
    }

    fn statement(&mut self, names: usize, depth: u32) -> Stmt {
        if self.random.chance(self.frequencies.outputs) {
            return self.output(names);
        }
        let is_timer = |(_, one): &(usize, &Transition)| one.is_named && one.delay.is_some();
        let timers: Vec<_> = self.module.transitions.iter().enumerate().filter(is_timer).collect();
        let length = self.random.u32(1..=2);
        match self.random.u32(..10) {
            0 if depth > 0 => {
                Stmt::If(self.test(names), self.block(length, names, depth - 1), self.block(length - 1, names, 0))
            }
            1 if depth > 0 => Stmt::Choose {
                count: 2,
                filter: if self.random.bool() { self.test(names + 1) } else { Expr::Truth(true) },
                body: self.block(length, names + 1, depth - 1),
                otherwise: (!self.random.chance(3 * self.frequencies.errors)).then(|| self.block(1, names, 0)),
            },
            2 | 3 if !timers.is_empty() => {
                let (number, timer) = self.random.pick(&timers);
                Stmt::Restart(number, timer.any.filter(|_| self.random.bool()).map(|count| self.random.i64(0..count)))
            }
            4 if self.frequencies.errors > 0 => Stmt::Assert(self.test(names)),
            _ => {
                let variable = below(self.random, self.module.variables.len());
                Stmt::Assign(variable, self.number(names, self.module.variables[variable], true))
            }
        }
    }

    fn output(&mut self, names: usize) -> Stmt {
        let to = match self.random.u32(..10) {
            0 | 1 => Receivers::Those(self.test(names + 1)),
            2 => Receivers::Those(Expr::Truth(true)),
            _ => Receivers::One(self.number(names, self.module.ports as i64, true)),
        };
        // The language leaves open whether a message to nobody is checked.
        let message = self.number(names, MESSAGES, matches!(to, Receivers::One(_)));
        self.places += 1;
        Stmt::Output { place: self.places, to, message }
    }
}
