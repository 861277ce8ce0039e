//! The lowest level of a diagram: what one claim needs to remember of a run.

use super::views::Views;
use crate::bytecode::{Code, Topic};
use crate::claims::{BEFORE, BROKEN, Cuts, Monitor, MonitorEdge, Position, awaited_topics, monitor};
use crate::model::{LabelId, LocalId, System};
use crate::space::roomy_layout;
use crate::store::Layout;
use crate::vm::Event;
use hashbrown::HashSet;
use indexmap::IndexSet;
use smallvec::{SmallVec, smallvec};

/// What is remembered.
#[derive(Clone, Copy)]
pub enum Subject<'s> {
    Nothing,
    /// Those events of the last step that this code can see.
    LastEvents(&'s Code),
    /// The state of this claim's monitor.
    Monitor(usize),
}

/// A value of the level.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Watch {
    /// Before the start, and for ever if nothing is remembered.
    Blank,
    Events(Vec<Event>),
    /// The monitor's state with the marks that it has earned on the way there, and what it sees of each instance that it
    /// reads. With that at hand, a step need not reach up to those that take no part in it.
    Following(MonitorEdge, Vec<LocalId>),
    Broken,
}

/// The number of [`Watch::Blank`].
pub const BLANK: u32 = 0;

pub struct Watcher<'s> {
    system: &'s System<'s>,
    pub subject: Subject<'s>,
    pub monitor: Option<Box<dyn Monitor + 's>>,
    /// A monitor must not see a step that is cut, or it would reach notes that no run does.
    cuts: Option<Cuts<'s>>,
    pub views: Views<'s>,
    pub topics: HashSet<Topic>,
    /// Whether a step without any of those topics can change its value.
    pub hears_every_step: bool,
    watches: IndexSet<Watch>,
    layout: Layout,
}

impl<'s> Watcher<'s> {
    pub fn new(system: &'s System<'s>, subject: Subject<'s>) -> Self {
        let program = system.program;
        let mut watcher = Watcher {
            system,
            subject,
            monitor: None,
            cuts: None,
            views: Views::new(system, []),
            topics: HashSet::new(),
            hears_every_step: false,
            watches: IndexSet::from([Watch::Blank]),
            layout: roomy_layout(system),
        };

        let codes: Vec<&Code> = match subject {
            Subject::Nothing => Vec::new(),
            Subject::LastEvents(code) => {
                watcher.hears_every_step = true;
                vec![code]
            }
            Subject::Monitor(claim) => {
                let premise = program.premise_of(&program.claims[claim].kind);
                let claims = std::iter::once(claim).chain(premise);
                let codes: Vec<&Code> = claims.filter_map(|claim| program.claims[claim].kind.code()).collect();
                let of_cuts = program.assumptions.cuts.as_ref().map(|cuts| &cuts.code);

                watcher.monitor = monitor(system, claim);
                watcher.cuts = Cuts::of(system);
                watcher.views = Views::new(system, codes.iter().copied().chain(of_cuts));
                watcher.hears_every_step = premise.is_some() || awaited_topics(system, &[claim]).is_none();
                codes
            }
        };
        watcher.topics = codes.iter().flat_map(|code| &code.subscriptions).map(|wanted| wanted.topic).collect();
        watcher
    }

    /// Each with its number.
    pub fn watches(&self) -> impl Iterator<Item = (u32, &Watch)> {
        (0..).zip(&self.watches)
    }

    /// Its values after a step. `arrivals` has the new local state of each instance that may have changed.
    pub fn step(
        &mut self,
        value: u32,
        label: LabelId,
        arrivals: impl Iterator<Item = (u32, LocalId)>,
    ) -> SmallVec<[u32; 2]> {
        let Some(monitor) = &mut self.monitor else {
            if let Subject::Nothing = self.subject {
                return smallvec![BLANK];
            }
            let mut events = self.system.events(label);
            events.retain(|event| self.topics.contains(&event.topic));
            return smallvec![self.watches.insert_full(Watch::Events(events)).0 as u32];
        };

        let (state, seen) = match &self.watches[value as usize] {
            Watch::Following(edge, seen) => (edge.state, &seen[..]),
            Watch::Broken => return SmallVec::new(),
            Watch::Blank | Watch::Events(_) => (BEFORE, &[][..]),
        };
        let mut key = self.layout.key(&[]);
        for (instance, &local) in self.views.instances().zip(seen) {
            self.layout.fields[instance as usize].set(&mut key, local);
        }
        for (instance, local) in arrivals {
            if self.views.reads(instance) {
                self.layout.fields[instance as usize].set(&mut key, self.views.representative(instance, local));
            }
        }
        if self.cuts.as_mut().is_some_and(|cuts| cuts.drop_key(&self.layout, &key)) {
            return SmallVec::new();
        }

        let edges = monitor.step(state, Position { label, key: &key, layout: &self.layout });
        let seen: Vec<LocalId> =
            self.views.instances().map(|instance| self.layout.fields[instance as usize].get(&key)).collect();
        let watch_of = |&edge: &MonitorEdge| {
            if edge.state == BROKEN { Watch::Broken } else { Watch::Following(edge, seen.clone()) }
        };
        edges.iter().map(|edge| self.watches.insert_full(watch_of(edge)).0 as u32).collect()
    }
}
