//! A module's local graph: all that it could do if any message that its partners ever send could come at any time.

use super::groups::{Groups, INTERNAL, Own};
use crate::bytecode::{CONTROL, Program};
use crate::model::{DeadVariables, LocalId, LocalStates, Machine, Move, Moves, Output, System, Variant};
use crate::vm::StepEvents;
use indexmap::IndexSet;

/// Where a fault leads.
pub const FAULT: LocalId = LocalId::MAX;
/// An opaque module may send any value of its port's type. With more values, its partner is opaque too.
const MOST_MESSAGES: u64 = 256;
/// A module this short is quick to run and likely a buffer, where the most is to gain, so it gets more effort.
const SHORT_CODE: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalEdge {
    pub group: u8,
    /// Equal for edges that are the same share of a step.
    pub action: u32,
    pub target: LocalId,
    pub is_seen: bool,
}

pub struct LocalGraph {
    /// Its own numbering: the search's must not grow by states that it never reaches.
    pub states: LocalStates,
    /// By state, sorted. Ticks are left out.
    pub edges: Vec<Vec<LocalEdge>>,
    pub groups: usize,
}

type Set<T> = IndexSet<T, foldhash::fast::RandomState>;
/// A port and a message.
type PortMessage = (u32, Vec<i64>);

#[derive(PartialEq, Eq, Hash)]
enum EdgeCause {
    Starts(Output),
    Resumes(Output),
    Takes(usize),
}

struct Draft<'d> {
    machine: Machine<'d>,
    states: &'d LocalStates,
    own: &'d Own,
    edges: Vec<Vec<LocalEdge>>,
    /// By state: how many of the `incoming` signals it has been offered.
    offered: Vec<usize>,
    incoming: Set<PortMessage>,
    outgoing: Set<PortMessage>,
    /// The transition and the control state that it enters are part of an action, so that coverage stays exact.
    actions: Set<(EdgeCause, Option<Variant>, Option<i64>)>,
    /// How much more work may go into it; `None` once it is opaque.
    effort: Option<usize>,
}

impl Draft<'_> {
    /// Adds an edge from the loaded state. Without a move, it stands for a fault in a guard.
    fn add(&mut self, state: usize, group: u8, cause: EdgeCause, one: Option<&Move>) {
        let before = &self.machine.cells;
        let mut after = before.clone();
        let mut target = FAULT;
        if let Some(Move { effect: Ok(effect), .. }) = one {
            target = self.states.after_move(&self.states.get(state as LocalId), effect);
            self.states.read_cells(target, &mut after);
        }

        let is_seen = one.is_some_and(|one| self.own.is_seen[one.variant.transition as usize])
            || self.own.seen_cells.iter().any(|&cell| before[cell] != after[cell]);
        let entered = Some(after[CONTROL]).filter(|&control| control != before[CONTROL]);
        let (action, _) = self.actions.insert_full((cause, one.map(|one| one.variant), entered));
        self.edges[state].push(LocalEdge { group, action: action as u32, target, is_seen });
    }

    fn spend(&mut self, moves: usize) -> Option<()> {
        self.effort = self.effort?.checked_sub(moves.max(1));
        self.effort.map(drop)
    }

    /// Goes on until every state has been offered every signal. `None` if that takes too much.
    fn extend(&mut self) -> Option<()> {
        let mut state = 0;
        while state < self.states.count() {
            let is_new = state == self.edges.len();
            if is_new || self.offered[state] < self.incoming.len() {
                self.machine.load_state(state as LocalId);
            }
            if is_new {
                self.edges.push(Vec::new());
                self.offered.push(0);
                self.add_offers(state)?;
            }
            for signal in std::mem::replace(&mut self.offered[state], self.incoming.len())..self.incoming.len() {
                let (port, message) = &self.incoming[signal];
                let mut found = Moves::default();
                let group = self.own.receiving[*port as usize];
                self.machine.receive(*port, message, &mut found);
                self.spend(found.moves.len())?;
                for one in found.moves.iter().map(Some).chain(found.fault.map(|_| None)) {
                    self.add(state, group, EdgeCause::Takes(signal), one);
                }
            }
            state += 1;
        }
        Some(())
    }

    fn add_offers(&mut self, state: usize) -> Option<()> {
        let local = self.states.get(state as LocalId);
        // A tick has no edge, but the state after it must be studied too.
        self.states.after_ticks(&local, 1);
        let found = self.machine.enabled_offers(&local);
        self.spend(found.moves.len())?;
        if found.fault.is_some() {
            self.add(state, INTERNAL, EdgeCause::Starts(Output::default()), None);
        }
        for one in &found.moves {
            let output = one.output.clone().unwrap_or_default();
            self.outgoing.extend(output.ports.iter().map(|&port| (port, output.message.clone())));
            let group = output.ports.first().map_or(INTERNAL, |&port| self.own.sending[port as usize]);
            self.add(
                state,
                group,
                if one.resumes { EdgeCause::Resumes(output) } else { EdgeCause::Starts(output) },
                Some(one),
            );
        }
        Some(())
    }
}

/// For each module and port: the endpoints that receive from it, one for each module and port.
fn audiences(program: &Program) -> Vec<Vec<Vec<u32>>> {
    let mut audiences: Vec<_> = program.modules.iter().map(|module| vec![Vec::new(); module.ports.len()]).collect();
    let mut known = hashbrown::HashSet::new();
    let place = |endpoint: u32| {
        let endpoint = program.endpoints[endpoint as usize];
        (program.instances[endpoint.instance as usize].module as usize, endpoint.port as usize)
    };
    for (number, endpoint) in (0..).zip(&program.endpoints) {
        if program.port(number).sends.is_some() && known.insert((place(number), place(endpoint.peer))) {
            audiences[place(number).0][place(number).1].push(endpoint.peer);
        }
    }
    audiences
}

/// By module; `None` for one that takes more than `effort` runs of its bytecode.
pub fn local_graphs(system: &System, dead: &DeadVariables, groups: &Groups, effort: usize) -> Vec<Option<LocalGraph>> {
    let program = system.program;
    let audiences = audiences(system.program);
    if effort == 0 {
        return program.modules.iter().map(|_| None).collect();
    }
    let numberings: Vec<LocalStates> = program.modules.iter().map(LocalStates::new).collect();
    let draft = |module: usize| {
        let states = &numberings[module];
        let own = &groups.own[module];
        let mut machine =
            Machine::new(&program.modules[module], &program.types, states).with_eraser(dead.eraser(module as u32));
        let share = if program.modules[module].code.instructions.len() <= SHORT_CODE { 8 } else { 1 };
        // A start that faults is a state of its own, which no local graph has.
        let effort = machine.starts(StepEvents::default()).iter().all(Result::is_ok).then_some(effort * share);
        machine.first_states();
        let (edges, offered, incoming, outgoing, actions) = Default::default();
        Draft { machine, states, own, edges, offered, incoming, outgoing, actions, effort }
    };
    let mut drafts: Vec<Draft> = (0..program.modules.len()).map(draft).collect();
    let mut waiting: Set<usize> = (0..drafts.len()).rev().collect();
    let mut announced = vec![Some(0); drafts.len()];
    while let Some(module) = waiting.pop() {
        let Some(first) = announced[module] else { continue };
        let draft = &mut drafts[module];
        draft.effort = draft.effort.filter(|_| system.budget.check().is_ok());
        let is_outlined = draft.effort.and_then(|_| draft.extend()).is_some();
        announced[module] = is_outlined.then_some(draft.outgoing.len());
        // No message stands for too many.
        let mut news: Vec<_> =
            draft.outgoing[first..].iter().map(|(port, message)| (*port, Some(message.clone()))).collect();
        for (port, ty) in (0..).zip(&program.modules[module].ports).filter_map(|(at, port)| Some((at, port.sends?))) {
            match program.types.count(ty) {
                _ if is_outlined => {}
                count @ ..=MOST_MESSAGES => news.extend((0..count).map(|at| (port, Some(program.types.nth(ty, at))))),
                _ => news.push((port, None)),
            }
        }
        for (port, message) in news {
            for &receiver in &audiences[module][port as usize] {
                let endpoint = program.endpoints[receiver as usize];
                let listener = program.instances[endpoint.instance as usize].module as usize;
                let is_news = match &message {
                    Some(message) => {
                        drafts[listener].incoming.insert((endpoint.port, system.as_received(receiver, message)))
                    }
                    None => drafts[listener].effort.take().is_some(),
                };
                if is_news {
                    waiting.insert(listener);
                }
            }
        }
    }
    let finished: Vec<_> =
        drafts.into_iter().map(|draft| draft.effort.map(|_| (draft.edges, draft.own.count))).collect();
    let mut graphs = Vec::new();
    for (finished, states) in finished.into_iter().zip(numberings) {
        graphs.push(finished.map(|(mut edges, groups)| {
            for edges in &mut edges {
                edges.sort_unstable();
            }
            LocalGraph { states, edges, groups }
        }));
    }
    graphs
}
