//! One thread's memory of what local states can do, so that the bytecode runs once for each.

mod replies;
mod rows;

pub use rows::Row;

use crate::bytecode::{Automaton, WEAKEST};
use crate::model::{
    FaultId, Label, LabelId, LocalId, Machine, Moves, Output, Participant, Prefilter, START, System, Variant,
};
use crate::store::{Layout, WordMap, prefetch};
use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use indexmap::IndexSet;

/// Where an instance goes in a step, unless its body faults.
pub type Next = Result<LocalId, FaultId>;

#[derive(Clone, Copy, Default)]
pub struct Slice {
    start: u32,
    end: u32,
}

impl Slice {
    fn new(start: usize, end: usize) -> Self {
        Slice { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// How a transition competes with the others of its instance: the rank of its priority among the module's.
pub type Strength = u32;
pub const UNRANKED: Strength = u32::MAX - 1;
/// That of `preempt`, which neither drops nor is dropped.
pub const ALOOF: Strength = u32::MAX;

pub fn can_drop(strength: Strength) -> bool {
    strength < UNRANKED
}

#[derive(Clone, Copy)]
pub struct Offer {
    /// The step's label without its receivers.
    pub label: LabelId,
    pub next: Next,
    pub strength: Strength,
    pub targets: Slice,
    /// The receiver's transition that took it last, and the label of that step; `START` before any did.
    last_taken: (Variant, LabelId),
    pub is_urgent: bool,
    /// Delayed, and at its upper bound.
    pub is_due: bool,
}

/// A receiver, and the number of the message with the port at which it arrives.
#[derive(Clone, Copy)]
pub struct Target {
    pub instance: u32,
    pub signal: u32,
    port: u32,
}

impl Target {
    /// Its key among the answers, for a receiver in this state.
    #[inline(always)]
    fn question(self, local: LocalId) -> u64 {
        (u64::from(self.signal) + 1) << 32 | u64::from(local)
    }
}

#[derive(Clone, Copy)]
pub struct Reply {
    pub variant: Variant,
    pub next: Next,
    pub strength: Strength,
}

#[derive(Clone, Copy)]
pub struct Replies {
    pub list: Slice,
    pub fault: Option<FaultId>,
}

/// A starter's label, with the receivers of its output or the reason why it has none.
type Start = (LabelId, Result<Slice, FaultId>);

/// A module's machine, with the state that it has loaded.
struct Desk<'s> {
    machine: Machine<'s>,
    loaded: Option<LocalId>,
    /// Made once the module is fleeting.
    screen: Option<Prefilter>,
}

impl Desk<'_> {
    fn load(&mut self, local: LocalId) {
        self.machine.load(local);
        self.screen.iter_mut().for_each(Prefilter::forget);
        self.loaded = Some(local);
    }

    /// Enough for taking messages, which leaves the state as it was and needs none of a parked body's names.
    #[inline(always)]
    fn load_once(&mut self, local: LocalId) {
        if self.loaded != Some(local) {
            self.load(local);
        }
    }
}

/// Fewer entries than this stay in the cache.
const WORTH_PREFETCHING: usize = 30_000;
/// After so many states, and at every doubling, it looks at which instances are fleeting.
const FIRST_REVIEW: usize = 2048;

pub struct Memo<'s> {
    pub system: &'s System<'s>,
    /// By module.
    desks: Vec<Option<Desk<'s>>>,
    /// By instance and local state.
    rows: Vec<Vec<Row>>,
    row_slots: usize,
    /// By instance and local state: which have had a row.
    pub reached: Vec<FixedBitSet>,
    /// By instance: whether its local states come back so seldom that nothing is remembered of them.
    is_fleeting: Vec<bool>,
    pub has_fleeting: bool,
    /// The instance, local state and port that were last found to refuse everything.
    last_closed: Option<(u32, LocalId, u32)>,
    /// The offers and replies past these belong to fleeting states.
    kept: (usize, usize),
    /// How many global states the stepper has expanded, and at how many to look for fleeting instances.
    pub served: usize,
    next_review: usize,
    pub offers: Vec<Offer>,
    pub targets: Vec<Target>,
    pub replies: Vec<Reply>,
    /// What each local state answers to each signal.
    answers: WordMap,
    /// What an answer that is too long for its slot stands for.
    long_answers: Vec<Replies>,
    takers: IndexSet<(Variant, Strength), foldhash::fast::RandomState>,
    starts: HashMap<(Participant, bool, Output), Start>,
    /// The module, the port and the message.
    signals: IndexSet<(u32, u32, Vec<i64>), foldhash::fast::RandomState>,
    extensions: HashMap<(LabelId, Variant), LabelId>,
    /// By module, sorted.
    priorities: Vec<Vec<i64>>,
    found: Moves,
    /// How many rows and reply lists may be kept.
    room: usize,
}

impl<'s> Memo<'s> {
    pub fn new(system: &'s System<'s>, bytes: usize) -> Self {
        let instances = system.program.instances.len();
        let priorities = |module: &Automaton| {
            let mut all: Vec<i64> = module.transitions.iter().flat_map(|one| one.priorities.clone()).collect();
            all.sort_unstable();
            all
        };
        Memo {
            system,
            desks: system.program.modules.iter().map(|_| None).collect(),
            rows: vec![Vec::new(); instances],
            row_slots: 0,
            reached: vec![FixedBitSet::new(); instances],
            is_fleeting: vec![false; instances],
            has_fleeting: false,
            last_closed: None,
            kept: (0, 0),
            served: 0,
            // One that remembers nothing is the tests' plain twin, and takes no short cut.
            next_review: if bytes == 0 { usize::MAX } else { FIRST_REVIEW },
            offers: Vec::new(),
            targets: Vec::new(),
            replies: Vec::new(),
            answers: WordMap::default(),
            long_answers: Vec::new(),
            takers: IndexSet::default(),
            starts: HashMap::new(),
            signals: IndexSet::default(),
            extensions: HashMap::new(),
            priorities: system.program.modules.iter().map(priorities).collect(),
            found: Moves::default(),
            room: bytes / 64,
        }
    }

    /// To be called before each global state; starts afresh once it is full. Positions in its lists do not survive.
    #[inline]
    pub fn make_room(&mut self) {
        self.offers.truncate(self.kept.0);
        self.replies.truncate(self.kept.1);
        if self.row_slots / 4 + self.offers.len() + self.answers.len + self.replies.len() > self.room {
            self.rows.iter_mut().for_each(Vec::clear);
            self.offers.clear();
            self.replies.clear();
            (self.answers, self.long_answers) = Default::default();
            self.row_slots = 0;
            self.kept = (0, 0);
        }
        self.served += 1;
        if self.served >= self.next_review {
            self.review();
        }
    }

    #[cold]
    fn review(&mut self) {
        self.next_review = self.served * 2;
        for ((is_fleeting, reached), rows) in self.is_fleeting.iter_mut().zip(&self.reached).zip(&mut self.rows) {
            *is_fleeting = reached.count_ones(..) * 2 > self.served;
            // What is remembered holds numbers, where a fleeting instance's moves hold tickets.
            if *is_fleeting {
                rows.clear();
            }
        }
        self.has_fleeting = self.is_fleeting.contains(&true);
    }

    fn desk<'m>(desks: &'m mut [Option<Desk<'s>>], system: &'s System<'s>, instance: u32) -> &'m mut Desk<'s> {
        desks[system.program.instances[instance as usize].module as usize].get_or_insert_with(|| Desk {
            machine: system.machine(instance),
            loaded: None,
            screen: None,
        })
    }

    fn strength(&self, part: Participant) -> Strength {
        let transition = self.system.transition(part);
        let priorities = &self.priorities[self.system.program.instances[part.instance as usize].module as usize];
        match transition.priority(part.variant.variant) {
            _ if transition.preempt => ALOOF,
            WEAKEST => UNRANKED,
            priority => priorities.partition_point(|&other| other < priority) as Strength,
        }
    }

    /// Asks the cache for what expanding these states will read. Each pass needs what the one before has fetched.
    pub fn prefetch<'k>(&self, layout: &Layout, keys: impl Iterator<Item = &'k [u64]> + Clone) {
        if self.has_fleeting || self.offers.len() + self.answers.len < WORTH_PREFETCHING {
            return;
        }
        let tables = || self.rows.iter().zip(&layout.fields);
        for (rows, field) in tables().filter(|(rows, _)| rows.len() > 256) {
            for key in keys.clone() {
                prefetch(rows, field.get(key) as usize);
            }
        }
        for (rows, field) in tables().filter(|(rows, _)| rows.len() > 256) {
            let rows = keys.clone().filter_map(|key| rows.get(field.get(key) as usize));
            for row in rows {
                prefetch(&self.offers, row.offers.range().start);
            }
        }
        for (rows, field) in tables() {
            for (key, row) in keys.clone().filter_map(|key| Some((key, rows.get(field.get(key) as usize)?))) {
                for target in
                    self.offers[row.offers.range()].iter().flat_map(|offer| &self.targets[offer.targets.range()])
                {
                    self.answers.prefetch(target.question(layout.fields[target.instance as usize].get(key)));
                }
            }
        }
    }

    /// Numbers the states that fleeting instances have come to, all at once, and puts the numbers in place.
    pub fn settle<'n>(&mut self, nexts: impl Iterator<Item = (u32, &'n mut Next)>) {
        for desk in self.desks.iter_mut().flatten() {
            desk.machine.number_deferred();
        }
        for (instance, next) in nexts.filter(|one| self.is_fleeting[one.0 as usize]) {
            let machine = &Self::desk(&mut self.desks, self.system, instance).machine;
            *next = next.map(|ticket| machine.deferred_numbers[ticket as usize]);
        }
    }

    /// The label of the step in which an offer's only receiver takes it.
    #[inline(always)]
    pub fn taken(&mut self, offer: usize, receiver: Participant) -> LabelId {
        let Offer { label, last_taken, .. } = self.offers[offer];
        if last_taken.0 != receiver.variant || last_taken.1 == START {
            self.offers[offer].last_taken = (receiver.variant, self.extend(label, receiver));
        }
        self.offers[offer].last_taken.1
    }

    /// The label with its next receiver added.
    #[inline]
    pub fn extend(&mut self, label: LabelId, receiver: Participant) -> LabelId {
        *self.extensions.entry((label, receiver.variant)).or_insert_with(|| {
            let mut longer = Label::clone(&self.system.label(label));
            longer.participants.push(receiver);
            self.system.number_label(longer)
        })
    }
}

impl System<'_> {
    /// A message in the type of the endpoint that receives it, which may be wider than the sender's.
    pub fn as_received(&self, endpoint: u32, message: &[i64]) -> Vec<i64> {
        let sender = self.program.port(self.program.endpoints[endpoint as usize].peer);
        let (from, to) =
            sender.sends.zip(self.program.port(endpoint).receives).expect("a link that the compiler checked");
        let mut received = vec![0; self.types().cells(to)];
        self.types().convert(from, message, to, &mut received).expect("a receiver takes all that is sent");
        received
    }
}
