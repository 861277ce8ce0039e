//! A module's local graph: all that it could do if any message that its partners ever send could come at any time.
//!
//! A module whose graph takes too much effort is left *unstudied*.

use super::groups::{Groups, INTERNAL, ModuleGroups};
use crate::bytecode::{CONTROL, Endpoint, Program};
use crate::model::{DeadVariables, LocalId, LocalStates, Machine, Move, Moves, Output, System, Variant};
use crate::vm::StepEvents;
use indexmap::IndexSet;

/// Where a fault leads.
pub const FAULT: LocalId = LocalId::MAX;
/// An unstudied module may send any value of its port's type. With more values, its partner is unstudied too.
const MOST_MESSAGES: u64 = 256;
/// A module this short is quick to run and likely a buffer, where the most is to gain, so it gets more effort.
const SHORT_CODE: usize = 80;
const SHORT_CODE_EFFORT_FACTOR: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalEdge {
    /// The module's own number for the group.
    pub group: u8,
    /// Equal for edges that are the same share of a step.
    pub action: u32,
    pub target: LocalId,
    /// Whether a claim can tell that it is taken.
    pub is_seen: bool,
}

pub struct LocalGraph {
    /// Its own numbering: the search's must not grow by states that it never reaches.
    pub states: LocalStates,
    /// By state, sorted. Ticks are left out.
    pub edges: Vec<Vec<LocalEdge>>,
    /// How many own numbers the module has.
    pub groups: usize,
}

type Set<T> = IndexSet<T, foldhash::fast::RandomState>;

#[derive(PartialEq, Eq, Hash)]
struct PortMessage {
    port: u32,
    message: Vec<i64>,
}

#[derive(PartialEq, Eq, Hash)]
enum EdgeCause {
    Starts(Output),
    Resumes(Output),
    /// A position among the incoming messages.
    Takes(usize),
}

/// The transition and the control state that it enters are part of an action, so that coverage stays exact.
#[derive(PartialEq, Eq, Hash)]
struct LocalAction {
    cause: EdgeCause,
    variant: Option<Variant>,
    entered: Option<i64>,
}

/// A local graph in the making.
struct Draft<'d> {
    machine: Machine<'d>,
    states: &'d LocalStates,
    own: &'d ModuleGroups,
    edges: Vec<Vec<LocalEdge>>,
    /// By state: how many of the `incoming` messages it has been offered.
    offered: Vec<usize>,
    incoming: Set<PortMessage>,
    outgoing: Set<PortMessage>,
    /// How many of the `outgoing` messages its partners have been told of.
    announced: usize,
    actions: Set<LocalAction>,
    /// How much more work may go into it; `None` once it is unstudied.
    effort: Option<usize>,
}

impl<'d> Draft<'d> {
    fn new(mut machine: Machine<'d>, own: &'d ModuleGroups, effort: usize) -> Self {
        let is_short = machine.automaton.code.instructions.len() <= SHORT_CODE;
        let effort = if is_short { effort * SHORT_CODE_EFFORT_FACTOR } else { effort };
        // A start that faults is a state of its own, which no local graph has.
        let starts_soundly = machine.starts(StepEvents::default()).iter().all(Result::is_ok);
        // This numbers them, and the graph grows from all that has a number.
        machine.first_states();

        Draft {
            states: machine.states,
            machine,
            own,
            edges: Vec::new(),
            offered: Vec::new(),
            incoming: Set::default(),
            outgoing: Set::default(),
            announced: 0,
            actions: Set::default(),
            effort: starts_soundly.then_some(effort),
        }
    }

    fn is_studied(&self) -> bool {
        self.effort.is_some()
    }

    fn give_up(&mut self) {
        self.effort = None;
    }

    /// Leaves the module unstudied if there is not enough effort left.
    fn spend(&mut self, moves: usize) {
        self.effort = self.effort.and_then(|left| left.checked_sub(moves.max(1)));
    }

    /// Goes on until every state has been offered every message, or the effort is spent.
    fn grow(&mut self) {
        let mut state = 0;
        while self.is_studied() && state < self.states.count() {
            let is_new = state == self.edges.len();
            if is_new || self.offered[state] < self.incoming.len() {
                self.machine.load_state(state as LocalId);
            }
            if is_new {
                self.edges.push(Vec::new());
                self.offered.push(0);
                self.add_offers(state);
            }
            while self.is_studied() && self.offered[state] < self.incoming.len() {
                self.add_replies(state, self.offered[state]);
                self.offered[state] += 1;
            }
            state += 1;
        }
    }

    /// Adds the steps that the loaded state starts.
    fn add_offers(&mut self, state: usize) {
        let local = self.states.get(state as LocalId);
        // A tick has no edge, but the state after it must be studied too.
        self.machine.after_ticks(&local, 1);
        let found = self.machine.enabled_offers(&local);
        self.spend(found.moves.len());
        if !self.is_studied() {
            return;
        }

        if found.fault.is_some() {
            self.add_edge(state, INTERNAL, EdgeCause::Starts(Output::default()), None);
        }
        for offer in &found.moves {
            let output = offer.output.clone().unwrap_or_default();
            for &port in &output.ports {
                self.outgoing.insert(PortMessage { port, message: output.message.clone() });
            }
            let group = output.ports.first().map_or(INTERNAL, |&port| self.own.sending[port as usize]);
            let cause = if offer.resumes { EdgeCause::Resumes(output) } else { EdgeCause::Starts(output) };
            self.add_edge(state, group, cause, Some(offer));
        }
    }

    /// Adds the ways in which the loaded state takes the incoming message at a position.
    fn add_replies(&mut self, state: usize, position: usize) {
        let PortMessage { port, ref message } = self.incoming[position];
        let mut found = Moves::default();
        self.machine.receive(port, message, &mut found);
        self.spend(found.moves.len());
        if !self.is_studied() {
            return;
        }

        let group = self.own.receiving[port as usize];
        for reply in &found.moves {
            self.add_edge(state, group, EdgeCause::Takes(position), Some(reply));
        }
        if found.fault.is_some() {
            self.add_edge(state, group, EdgeCause::Takes(position), None);
        }
    }

    /// Adds an edge from the loaded state. Without a move, it stands for a fault in a guard.
    fn add_edge(&mut self, state: usize, group: u8, cause: EdgeCause, taken: Option<&Move>) {
        let before = &self.machine.cells;
        let mut after = before.clone();
        let mut target = FAULT;
        if let Some(Move { effect: Ok(effect), .. }) = taken {
            target = self.states.after_move(&self.states.get(state as LocalId), effect);
            self.states.read_cells(target, &mut after);
        }

        let variant = taken.map(|taken| taken.variant);
        let is_seen = variant.is_some_and(|variant| self.own.is_seen[variant.transition as usize])
            || self.own.seen_cells.iter().any(|&cell| before[cell] != after[cell]);
        let entered = (after[CONTROL] != before[CONTROL]).then_some(after[CONTROL]);
        let (action, _) = self.actions.insert_full(LocalAction { cause, variant, entered });
        self.edges[state].push(LocalEdge { group, action: action as u32, target, is_seen });
    }

    /// What its partners have not been told yet. Once it is unstudied, that is all that its ports can carry.
    fn take_news(&mut self, program: &Program) -> Vec<NewMessage> {
        let mut news = Vec::new();
        for PortMessage { port, message } in &self.outgoing[self.announced..] {
            news.push(NewMessage { port: *port, message: Some(message.clone()) });
        }
        self.announced = self.outgoing.len();
        if self.is_studied() {
            return news;
        }

        for (port, declared) in (0..).zip(&self.machine.automaton.ports) {
            let Some(ty) = declared.sends else { continue };
            let count = program.types.count(ty);
            if count > MOST_MESSAGES {
                news.push(NewMessage { port, message: None });
                continue;
            }
            for ordinal in 0..count {
                news.push(NewMessage { port, message: Some(program.types.nth(ty, ordinal)) });
            }
        }
        news
    }

    /// Takes in what may come to one of its endpoints. Says whether that changes anything.
    fn hear(&mut self, system: &System, endpoint: u32, news: &NewMessage) -> bool {
        let Some(message) = &news.message else {
            let was_studied = self.is_studied();
            self.give_up();
            return was_studied;
        };

        let port = system.program.endpoints[endpoint as usize].port;
        self.incoming.insert(PortMessage { port, message: system.as_received(endpoint, message) })
    }

    /// `None` if it is unstudied.
    fn into_sorted_edges(mut self) -> Option<Vec<Vec<LocalEdge>>> {
        if !self.is_studied() {
            return None;
        }
        for edges in &mut self.edges {
            edges.sort_unstable();
        }
        Some(self.edges)
    }
}

/// Something that a module may send.
struct NewMessage {
    port: u32,
    /// `None` stands for more messages than can be listed.
    message: Option<Vec<i64>>,
}

/// The module and the port of an endpoint.
fn module_and_port(program: &Program, endpoint: u32) -> (usize, usize) {
    let Endpoint { instance, port, .. } = program.endpoints[endpoint as usize];
    (program.instances[instance as usize].module as usize, port as usize)
}

/// For each module and port: the endpoints that receive from it, one for each module and port.
fn audiences(program: &Program) -> Vec<Vec<Vec<u32>>> {
    let mut audiences: Vec<_> = program.modules.iter().map(|module| vec![Vec::new(); module.ports.len()]).collect();
    let mut known = hashbrown::HashSet::new();
    for (number, endpoint) in (0..).zip(&program.endpoints) {
        if program.port(number).sends.is_none() {
            continue;
        }

        let (module, port) = module_and_port(program, number);
        let is_new = known.insert((module, port, module_and_port(program, endpoint.peer)));
        if is_new {
            audiences[module][port].push(endpoint.peer);
        }
    }
    audiences
}

/// Grows the drafts, and passes what each may send on to its partners, until none hears anything new.
fn grow_together(system: &System, drafts: &mut [Draft]) {
    let program = system.program;
    let audiences = audiences(program);
    let mut waiting: Set<usize> = (0..drafts.len()).rev().collect();
    // An unstudied module tells its partners everything at once.
    let mut has_told_all = vec![false; drafts.len()];
    while let Some(module) = waiting.pop() {
        if has_told_all[module] {
            continue;
        }

        let draft = &mut drafts[module];
        if draft.is_studied() && system.budget.check().is_err() {
            draft.give_up();
        }
        draft.grow();
        has_told_all[module] = !draft.is_studied();

        for news in draft.take_news(program) {
            for &receiver in &audiences[module][news.port as usize] {
                let (listener, _) = module_and_port(program, receiver);
                let is_new = drafts[listener].hear(system, receiver, &news);
                if is_new {
                    waiting.insert(listener);
                }
            }
        }
    }
}

/// By module; `None` for one that takes more than `effort` runs of its bytecode.
pub fn local_graphs(system: &System, dead: &DeadVariables, groups: &Groups, effort: usize) -> Vec<Option<LocalGraph>> {
    let program = system.program;
    if effort == 0 {
        return program.modules.iter().map(|_| None).collect();
    }

    let numberings: Vec<LocalStates> =
        program.modules.iter().map(|module| LocalStates::new(module, system.types())).collect();
    let mut drafts = Vec::new();
    for (module, automaton) in program.modules.iter().enumerate() {
        let eraser = dead.eraser(module as u32);
        let machine = Machine::new(system, automaton, &numberings[module]).with_eraser(eraser);
        drafts.push(Draft::new(machine, &groups.own[module], effort));
    }
    grow_together(system, &mut drafts);

    let edges_by_module: Vec<_> = drafts.into_iter().map(Draft::into_sorted_edges).collect();
    let mut graphs = Vec::new();
    for ((edges, states), own) in edges_by_module.into_iter().zip(numberings).zip(&groups.own) {
        graphs.push(edges.map(|edges| LocalGraph { states, edges, groups: own.count }));
    }
    graphs
}
