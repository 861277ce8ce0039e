//! One thread's cache over the local model, by local state, so that the bytecode runs once for each.
//!
//! Here time is explicit: a move is listed only if the timers' readings enable it, and leads to a local state with
//! the new readings.

mod answers;
mod rows;

pub use rows::Row;

use crate::model::{
    Answer, FaultId, LocalId, LocalModel, LocalState, MoveResult, Offer, Offers, Partners, PostponedStates, Receiver,
    Replies, Reply, Reuse, Share, Urgency,
};
use crate::store::{Layout, prefetch};
use answers::Answers;
use fixedbitset::FixedBitSet;

/// The local state to which a move leads, unless its body faults.
pub type Next = Result<LocalId, FaultId>;

pub type TimedOffer = Offer<Urgency, Next>;

/// Fewer entries than this stay in the processor's cache.
const WORTH_PREFETCHING: usize = 30_000;

/// After so many global states, and at every doubling, it decides anew which instances are worth caching.
const FIRST_REVIEW: usize = 2048;

/// About what one offer, reply or answer takes.
const BYTES_PER_ENTRY: usize = 64;
const ROWS_PER_ENTRY: usize = BYTES_PER_ENTRY / size_of::<Row>();

pub struct Memo<'s> {
    pub model: LocalModel<'s>,
    /// By instance and local state.
    rows: Vec<Vec<Row>>,
    row_slots: usize,
    /// By instance and local state: which have been seen.
    pub reached: Vec<FixedBitSet>,
    pub offers: Vec<TimedOffer>,
    pub replies: Vec<Reply<Next>>,
    /// The entries of those two lists from here on serve only the global state at hand.
    kept_offers: usize,
    kept_replies: usize,
    answers: Answers,
    /// By instance: whether its local states come back so seldom that nothing is remembered of them.
    is_uncached: Vec<bool>,
    pub has_uncached: bool,
    /// By module.
    postponed: Vec<PostponedStates>,
    /// The local state whose moves were asked for last, and its instance and number.
    loaded: LocalState,
    loaded_as: Option<(u32, LocalId)>,
    /// How many global states have been expanded, with or without the memo's help.
    pub served: usize,
    next_review: usize,
    /// How many entries may be kept.
    room: usize,
    /// Room for what the local model says.
    found_offers: Offers,
    found_replies: Replies,
}

impl<'s> Memo<'s> {
    /// With no bytes it remembers nothing and takes no short cut.
    pub fn new(model: LocalModel<'s>, bytes: usize) -> Self {
        let instances = model.system.program.instances.len();
        Memo {
            postponed: vec![PostponedStates::default(); model.system.program.modules.len()],
            loaded: LocalState::default(),
            loaded_as: None,
            model,
            rows: vec![Vec::new(); instances],
            row_slots: 0,
            reached: vec![FixedBitSet::new(); instances],
            offers: Vec::new(),
            replies: Vec::new(),
            kept_offers: 0,
            kept_replies: 0,
            answers: Answers::default(),
            is_uncached: vec![false; instances],
            has_uncached: false,
            served: 0,
            next_review: if bytes == 0 { usize::MAX } else { FIRST_REVIEW },
            room: bytes / BYTES_PER_ENTRY,
            found_offers: Offers::default(),
            found_replies: Replies::default(),
        }
    }

    /// It forgets nothing, so positions among its offers stay valid.
    pub fn unbounded(model: LocalModel<'s>) -> Self {
        Memo { next_review: usize::MAX, ..Memo::new(model, usize::MAX) }
    }

    /// To be called before each global state. Positions in its lists may not survive that.
    #[inline]
    pub fn make_room(&mut self) {
        self.offers.truncate(self.kept_offers);
        self.replies.truncate(self.kept_replies);
        if self.row_slots / ROWS_PER_ENTRY + self.offers.len() + self.answers.count() + self.replies.len() >= self.room
        {
            self.forget();
        }

        self.served += 1;
        if self.served >= self.next_review {
            self.review();
        }
    }

    #[cold]
    fn forget(&mut self) {
        for rows in &mut self.rows {
            rows.clear();
        }
        self.row_slots = 0;
        self.offers.clear();
        self.replies.clear();
        self.kept_offers = 0;
        self.kept_replies = 0;
        self.answers = Answers::default();
    }

    #[cold]
    fn review(&mut self) {
        self.next_review = self.served * 2;
        for instance in 0..self.rows.len() {
            self.is_uncached[instance] = self.reached[instance].count_ones(..) * 2 > self.served;
            // All of an uncached instance's moves are taken to hold placeholders, so none may be a remembered one.
            if self.is_uncached[instance] {
                self.rows[instance].clear();
            }
        }
        self.has_uncached = self.is_uncached.contains(&true);
    }

    #[inline(always)]
    fn reuse(&self, instance: u32) -> Reuse {
        if self.is_uncached[instance as usize] { Reuse::Once } else { Reuse::Remembered }
    }

    /// The moves of an uncached instance lead to placeholders. This puts local states in their place.
    pub fn number_postponed(&mut self, shares: &mut [Share<Next>]) {
        let system = self.model.system;
        for (module, postponed) in self.postponed.iter_mut().enumerate() {
            system.all_local_states()[module].number_postponed(postponed, self.model.number_postponed(module));
        }

        for Share { instance, next, .. } in shares.iter_mut().filter(|share| self.is_uncached[share.instance as usize])
        {
            let numbers = &self.postponed[system.program.instances[*instance as usize].module as usize].numbers;
            *next = next.map(|placeholder| numbers[placeholder as usize]);
        }
    }

    /// Where an instance goes by a move from the state that was [loaded](Self::load) last.
    #[inline(always)]
    fn next_of(&mut self, instance: u32, result: MoveResult) -> Next {
        let system = self.model.system;
        system.budget.abandon_if_overdue();
        let module = system.program.instances[instance as usize].module as usize;
        let states = &system.all_local_states()[module];
        Ok(match self.reuse(instance) {
            Reuse::Remembered => states.after_move(&self.loaded, &result?),
            Reuse::Once => states.postpone_move(&self.loaded, &result?, &mut self.postponed[module]),
        })
    }

    /// Unpacks a local state, unless it was the last.
    #[inline(always)]
    fn load(&mut self, instance: u32, local: LocalId) {
        if self.loaded_as != Some((instance, local)) {
            self.loaded = self.model.system.locals_of(instance).get(local);
            self.loaded_as = Some((instance, local));
        }
    }

    /// Asks the processor's cache for what expanding these states will read. Each pass needs what the one before
    /// has fetched.
    pub fn prefetch<'k>(&self, layout: &Layout, keys: impl Iterator<Item = &'k [u64]> + Clone) {
        if self.has_uncached || self.offers.len() + self.answers.count() < WORTH_PREFETCHING {
            return;
        }
        let all_instances = || self.rows.iter().zip(&layout.fields);
        let large_instances = || all_instances().filter(|(rows, _)| rows.len() > 256);

        for (rows, field) in large_instances() {
            for key in keys.clone() {
                prefetch(rows, field.get(key) as usize);
            }
        }

        for (rows, field) in large_instances() {
            for row in keys.clone().filter_map(|key| rows.get(field.get(key) as usize)) {
                prefetch(&self.offers, row.offers.range().start);
            }
        }

        for (rows, field) in all_instances() {
            for key in keys.clone() {
                let Some(row) = rows.get(field.get(key) as usize) else { continue };
                for offer in &self.offers[row.offers.range()] {
                    for &receiver in &self.model.receivers()[offer.receivers.range()] {
                        self.answers.prefetch(receiver, layout.fields[receiver.instance as usize].get(key));
                    }
                }
            }
        }
    }
}

/// The memo's answers in one global state.
pub struct MemoPartners<'m, 's> {
    pub memo: &'m mut Memo<'s>,
    pub locals: &'m [LocalId],
}

impl<'s> Partners<'s> for MemoPartners<'_, 's> {
    type Next = Next;

    #[inline(always)]
    fn model(&mut self) -> &mut LocalModel<'s> {
        &mut self.memo.model
    }

    #[inline(always)]
    fn answer(&mut self, receiver: Receiver) -> Answer {
        self.memo.answer(receiver, self.locals[receiver.instance as usize])
    }

    #[inline(always)]
    fn reply(&self, position: usize) -> Reply<Next> {
        self.memo.replies[position]
    }
}
