//! Generated systems end in the same ways after translation as when Estelle's rules are applied to them directly.
//!
//! Three modules, each linked to the other two, log the few transitions that they take.

use super::desk_with;
use std::collections::{BTreeSet, HashSet, VecDeque};

/// The most transitions that one module takes.
const STEPS: u32 = 2;

/// A transition of the generated specification.
struct Rule {
    /// The sender and the message.
    when: Option<(usize, usize)>,
    /// The only number of earlier steps after which it may fire.
    after: Option<u32>,
    priority: Option<u32>,
    /// Each with its receiver and its message.
    outputs: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Systems,
    /// Module 0 is the parent of the others.
    Activity,
    Process,
}

struct Model {
    shape: Shape,
    /// By module: whether its ips share one queue.
    has_common_queue: [bool; 3],
    rules: [Vec<Rule>; 3],
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// By module: a decimal digit for each rule that it has taken.
    logs: [u32; 3],
    /// For each receiver, the senders and the messages in the order of arrival.
    inboxes: [VecDeque<(usize, usize)>; 3],
    /// Estelle selects a transition in one step, and executes it in another.
    selected: [Option<usize>; 3],
    is_executing: bool,
}

fn others(module: usize) -> [usize; 2] {
    [(module + 1) % 3, (module + 2) % 3]
}

/// The first rule needs no message and always sends one, so that something happens. The others wait for one.
fn random_rules(module: usize, random: &mut fastrand::Rng) -> Vec<Rule> {
    let has_priorities = random.bool();
    let most_outputs = random.usize(1..=2);
    let mut rules = Vec::new();
    for number in 0..4 {
        let mut rule = Rule { when: None, after: None, priority: None, outputs: Vec::new() };
        if number == 0 {
            rule.after = Some(random.u32(..4) / 3);
        } else {
            rule.when = Some(random_peer_and_message(module, random));
        }
        if has_priorities && random.bool() {
            rule.priority = Some(random.u32(..2));
        }
        let least_outputs = if number == 0 { 1 } else { 0 };
        for _ in 0..random.usize(..=most_outputs).max(least_outputs) {
            rule.outputs.push(random_peer_and_message(module, random));
        }
        rules.push(rule);
    }
    rules
}

/// Three messages in four are the first, so that an output often meets a rule that waits for it.
fn random_peer_and_message(module: usize, random: &mut fastrand::Rng) -> (usize, usize) {
    let peer = others(module)[random.usize(..2)];
    let message = random.usize(..4) / 3;
    (peer, message)
}

impl Model {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let shape = [Shape::Systems, Shape::Activity, Shape::Systems, Shape::Process][seed as usize % 4];
        let rules = [0, 1, 2].map(|module| random_rules(module, &mut random));
        Model { shape, has_common_queue: [0; 3].map(|_| random.bool()), rules }
    }

    fn ips(&self, module: usize) -> String {
        let queue = if self.has_common_queue[module] { "common" } else { "individual" };
        let ip = |peer| format!("p{peer}: C({}) {queue} queue; ", if module < peer { "low" } else { "high" });
        format!("ip {}", others(module).map(ip).concat())
    }

    fn transitions(&self, module: usize) -> String {
        let transition = |(number, rule): (u32, &Rule)| {
            let when = rule.when.map_or(String::new(), |(peer, message)| format!("when p{peer}.m{message}"));
            let guard = rule.after.map_or(format!("steps < {STEPS}"), |steps| format!("steps = {steps}"));
            let priority = rule.priority.map_or(String::new(), |priority| format!("priority {priority}"));
            let outputs = rule.outputs.iter().map(|(peer, message)| format!("output p{peer}.m{message}; "));
            let outputs: String = outputs.collect();
            format!(
                "trans {when} provided {guard} {priority} begin {outputs}steps := steps + 1; log := log * 10 + {number} end;\n"
            )
        };
        format!("var steps, log: integer;\n{}", (1..).zip(&self.rules[module]).map(transition).collect::<String>())
    }

    /// The specification, and the Rendez names of its three instances.
    fn source(&self) -> (String, [&str; 3]) {
        let (top, class) = match self.shape {
            Shape::Systems => ("", "systemprocess"),
            Shape::Activity => ("systemactivity", "activity"),
            Shape::Process => ("systemprocess", "process"),
        };
        let module = |id| {
            format!(
                "module H{id} {class}; {} end;\nbody B{id} for H{id};\n{}end;\nmodvar m{id}: H{id};\n",
                self.ips(id),
                self.transitions(id)
            )
        };
        let (first, init, owner, name) = match self.shape {
            Shape::Systems => (module(0), "init m0 with B0;", "m0.", "m0"),
            _ => (self.ips(0) + &self.transitions(0), "", "", "top"),
        };
        let source = format!(
            "specification S {top}; channel C(low, high); by low, high: m0; m1;\n{first}{}{}\
             initialize begin {init} init m1 with B1; init m2 with B2;\n\
             connect {owner}p1 to m1.p0; connect {owner}p2 to m2.p0; connect m1.p2 to m2.p1 end; end.",
            module(1),
            module(2)
        );
        (source, [name, "m1", "m2"])
    }

    /// Where the message from `peer` stands that is at the head of its queue.
    fn head(&self, state: &State, module: usize, peer: usize) -> Option<usize> {
        let position = state.inboxes[module].iter().position(|&(sender, _)| sender == peer);
        position.filter(|&position| position == 0 || !self.has_common_queue[module])
    }

    fn fireable(&self, state: &State, module: usize) -> Vec<usize> {
        let rules = &self.rules[module];
        let steps = state.logs[module].checked_ilog10().map_or(0, |digits| digits + 1);
        let is_offered = |entry: (usize, usize)| {
            self.head(state, module, entry.0).is_some_and(|at| state.inboxes[module][at] == entry)
        };
        let is_enabled = |&at: &usize| {
            rules[at].when.is_none_or(is_offered) && rules[at].after.map_or(steps < STEPS, |after| steps == after)
        };
        let strength = |at: usize| rules[at].priority.unwrap_or(u32::MAX);
        let strongest = (0..rules.len()).filter(is_enabled).map(strength).min();
        (0..rules.len()).filter(is_enabled).filter(|&at| Some(strength(at)) == strongest).collect()
    }

    fn may_select(&self, state: &State, module: usize) -> bool {
        let is_idle = state.selected.iter().all(Option::is_none);
        let parent_yields = module == 0 || state.selected[0].is_none() && self.fireable(state, 0).is_empty();
        match self.shape {
            Shape::Systems => true,
            Shape::Process if module > 0 => parent_yields && !state.is_executing,
            _ => parent_yields && is_idle,
        }
    }

    fn successors(&self, state: &State) -> Vec<State> {
        let mut successors = Vec::new();
        for module in 0..3 {
            let mut next = state.clone();
            if let Some(at) = next.selected[module].take() {
                let rule = &self.rules[module][at];
                if let Some((peer, _)) = rule.when {
                    next.inboxes[module].remove(self.head(state, module, peer).unwrap());
                }
                for &(peer, message) in &rule.outputs {
                    next.inboxes[peer].push_back((module, message));
                }
                next.logs[module] = next.logs[module] * 10 + at as u32 + 1;
                next.is_executing = next.selected.iter().any(Option::is_some);
                successors.push(next);
            } else if self.may_select(state, module) {
                for at in self.fireable(state, module) {
                    next.selected[module] = Some(at);
                    successors.push(next.clone());
                }
            }
        }
        successors
    }

    /// The logs in every state that has no successor.
    fn endings(&self) -> BTreeSet<[u32; 3]> {
        let mut waiting = vec![State::default()];
        let mut seen = HashSet::new();
        let mut endings = BTreeSet::new();
        while let Some(state) = waiting.pop() {
            let successors = self.successors(&state);
            if successors.is_empty() {
                endings.insert(state.logs);
            }
            for next in successors {
                if seen.insert(next.clone()) {
                    waiting.push(next);
                }
            }
        }
        endings
    }
}

#[test]
fn translations_end_exactly_as_estelle_does() {
    let seeds = std::env::var("RENDEZ_SEEDS").unwrap_or("0..40".into());
    let (from, to) = seeds.split_once("..").expect("RENDEZ_SEEDS is FROM..TO");
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        let model = Model::new(seed);
        let (source, [a, b, c]) = model.source();
        let ending = |[x, y, z]: [u32; 3]| format!("{a}.log = {x} and {b}.log = {y} and {c}.log = {z}");
        let endings: Vec<String> = model.endings().into_iter().map(ending).collect();
        // Without delays, a tick comes only when nothing else can happen.
        let reached =
            endings.iter().enumerate().map(|(at, ending)| format!("property reaches_{at}: EF(@tick and {ending});\n"));
        let dir = desk_with(&source);
        dir.write(
            "model.scn",
            format!(
                "import \"spec.rdz\"; scenario twin of S; expect no_deadlock fails;\n\
                 property no_other: always(@tick implies {});\n{}end;",
                endings.join(" or "),
                reached.collect::<String>()
            ),
        );
        dir.run("import spec.est --queue-size 8 -o spec.rdz").exits(0);
        let done = dir.run("verify model.scn --threads 1");
        assert_eq!(done.code, 0, "seed {seed}\n{source}\n{}{}", done.out, done.err);
    }
}
