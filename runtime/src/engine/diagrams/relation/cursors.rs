//! A step on its way down through the levels: what it does at each, and what it has to carry along.

use super::Relation;
use super::spans::Span;
use crate::engine::diagrams::forest::Level;
use crate::engine::diagrams::order::WATCHER_LEVEL;
use crate::model::{FaultId, Label, LabelId, LocalId, Participant, START, Strength, TICK, Urgency, Variant};
use foldhash::fast::FixedState;
use indexmap::IndexSet;
use smallvec::{SmallVec, smallvec};

/// What is wanted of a step. All but the first only ask whether there is such a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aim {
    /// To take it, if it has this participant.
    Step(Option<Participant>),
    /// It has this participant and meets no fault, though a cut or the watcher may yet drop it.
    Enabled(Participant),
    /// Each receiver takes the message, and no priority drops it.
    Surviving,
    Urgent,
    FaultsInABody,

    // Priorities have no say in the rest.
    Possible,
    /// The instance takes part with this strength, or with one that drops this.
    WithStrength(u32, Strength),
    Stronger(u32, Strength),
    /// The starter makes its offer, whatever the receivers say.
    Offered,
    FaultsInAGuard,
    /// The starter's timer is at its upper bound, whatever the receivers say.
    Due,
    /// It is due, and some receiver does not take it.
    Refused,
}

impl Aim {
    pub fn obeys_priorities(self) -> bool {
        matches!(self, Aim::Step(_) | Aim::Enabled(_) | Aim::Surviving | Aim::Urgent | Aim::FaultsInABody)
    }

    /// These look for one participant of some sort, and turn into another aim once they have met it.
    fn is_still_looking(self) -> bool {
        matches!(self, Aim::FaultsInABody | Aim::FaultsInAGuard | Aim::Refused)
    }

    /// The instance that has to take part.
    pub fn instance(self) -> Option<u32> {
        match self {
            Aim::Step(Some(participant)) | Aim::Enabled(participant) => Some(participant.instance),
            Aim::WithStrength(instance, _) | Aim::Stronger(instance, _) => Some(instance),
            _ => None,
        }
    }

    fn admits(self, instance: u32, one: &LocalMove) -> bool {
        let concerns = self.instance() == Some(instance);
        match self {
            Aim::Step(None) => one.next.is_ok(),
            Aim::Step(Some(wanted)) | Aim::Enabled(wanted) => {
                one.next.is_ok() && (!concerns || one.variant == wanted.variant)
            }
            Aim::WithStrength(_, strength) => !concerns || one.strength == strength,
            Aim::Stronger(_, strength) => !concerns || one.strength.drops(strength),
            Aim::Urgent => one.urgency.is_none_or(Urgency::holds_up_time),
            Aim::Due | Aim::Refused => one.urgency.is_none_or(|urgency| urgency == Urgency::Due),
            Aim::Surviving | Aim::FaultsInABody | Aim::Possible | Aim::Offered | Aim::FaultsInAGuard => true,
        }
    }
}

/// Something that a step carries along.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Note {
    /// All of this receiver's replies but those with `preempt` are dropped.
    OnlyPreempts(u32),
    /// These two are for the watcher: a receiver's transition, and what it sees of a participant after the step.
    Heard(Participant),
    Seen(u32, LocalId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mode {
    aim: Aim,
    /// The last note, and the number of a mode with those before it.
    notes: Option<(Note, u32)>,
}

#[derive(Default)]
pub struct Modes(IndexSet<Mode, FixedState>);

impl Modes {
    fn number(&mut self, mode: Mode) -> u32 {
        self.0.insert_full(mode).0 as u32
    }

    pub fn plain(&mut self, aim: Aim) -> u32 {
        self.number(Mode { aim, notes: None })
    }

    #[inline]
    pub fn aim(&self, mode: u32) -> Aim {
        self.0[mode as usize].aim
    }

    pub fn with_note(&mut self, cursor: Cursor, note: Note) -> Cursor {
        let mode = self.number(Mode { aim: self.aim(cursor.mode), notes: Some((note, cursor.mode)) });
        Cursor { mode, ..cursor }
    }

    pub fn with_aim(&mut self, cursor: Cursor, aim: Aim) -> Cursor {
        let mode = self.number(Mode { aim, ..self.0[cursor.mode as usize] });
        Cursor { mode, ..cursor }
    }

    fn notes(&self, mode: u32) -> impl Iterator<Item = Note> {
        let links = std::iter::successors(self.0[mode as usize].notes, |&(_, before)| self.0[before as usize].notes);
        links.map(|(note, _)| note)
    }
}

/// The steps of one offer, or the tick, as far as the levels above have decided them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub label: LabelId,
    pub mode: u32,
}

/// An offer or a reply.
pub struct LocalMove {
    pub variant: Variant,
    strength: Strength,
    /// That of an offer.
    urgency: Option<Urgency>,
    next: Result<LocalId, FaultId>,
}

/// One participant's part in the steps of a cursor.
pub struct Part {
    /// Those that the aim admits.
    pub moves: SmallVec<[LocalMove; 2]>,
    is_receiver: bool,
    has_faulty_guard: bool,
}

/// The ways past one level: each with the level's value afterwards, and with what is left to do below.
pub type Passages = SmallVec<[(u32, Cursor); 2]>;

impl Relation<'_> {
    pub(super) fn cursor(&mut self, label: LabelId, aim: Aim) -> Cursor {
        self.meet_global(label);
        Cursor { label, mode: self.modes.plain(aim) }
    }

    /// Below the last level that a cursor concerns: whether its step has all that was wanted.
    #[inline]
    pub(super) fn outcome(&self, cursor: Cursor, level: Level) -> Option<bool> {
        let span = self.spans.of(cursor.label);
        if level >= span.lowest {
            return None;
        }
        let aim = self.modes.aim(cursor.mode);
        let goes_to_the_watcher = span.is_heard && matches!(aim, Aim::Step(_)) && level >= WATCHER_LEVEL;
        if goes_to_the_watcher { None } else { Some(!aim.is_still_looking()) }
    }

    #[inline]
    pub(super) fn passages(&mut self, cursor: Cursor, level: Level, value: u32) -> Passages {
        if level == WATCHER_LEVEL {
            return self.pass_the_watcher(cursor, value);
        }
        let instance = self.order.instance_at(level);
        let mut passages = match self.part(cursor, instance, value) {
            Some(part) => self.pass_a_participant(cursor, instance, value, &part),
            None if cursor.label == TICK => {
                smallvec![(self.setting.memo.borrow_mut().row(instance, value).after_tick, cursor)]
            }
            None if cursor.label == START => smallvec![(value, cursor)],
            None => return smallvec![(value, cursor)],
        };

        if self.watcher.views.reads(instance) && self.is_watched(cursor) {
            for (local, cursor) in &mut passages {
                let view = self.watcher.views.representative(instance, *local);
                *cursor = self.modes.with_note(*cursor, Note::Seen(instance, view));
            }
        }
        passages
    }

    fn is_watched(&self, cursor: Cursor) -> bool {
        self.spans.of(cursor.label).is_heard && matches!(self.modes.aim(cursor.mode), Aim::Step(_))
    }

    /// `None` if the instance takes no part.
    #[inline]
    pub(super) fn part(&mut self, cursor: Cursor, instance: u32, local: LocalId) -> Option<Part> {
        let Span { starter, receivers, .. } = &**self.spans.of(cursor.label);
        let starter = (*starter)?;
        let is_receiver = starter.instance != instance;
        let mut part = Part { moves: SmallVec::new(), is_receiver, has_faulty_guard: false };

        if is_receiver {
            let receiver = *receivers.iter().find(|receiver| receiver.instance == instance)?;
            let mut memo = self.setting.memo.borrow_mut();
            memo.make_room();
            let answer = memo.answer(receiver, local);
            part.has_faulty_guard = answer.fault.is_some();
            for reply in &memo.replies[answer.replies.range()] {
                let (variant, strength, next) = (reply.variant, reply.strength, reply.next);
                part.moves.push(LocalMove { variant, strength, urgency: None, next });
            }
        } else {
            let mut memo = self.setting.memo.borrow_mut();
            let offers = memo.row(instance, local).offers;
            for offer in memo.offers[offers.range()].iter().filter(|offer| offer.label == cursor.label) {
                let (variant, strength, next) = (starter.variant, offer.strength, offer.next);
                part.moves.push(LocalMove { variant, strength, urgency: Some(offer.when), next });
            }
        }

        self.has_met_a_fault |= part.has_faulty_guard || part.moves.iter().any(|one| one.next.is_err());
        if is_receiver && self.spans.rankings[instance as usize].is_some() {
            self.drop_outranked_replies(cursor, instance, &mut part);
        }
        let aim = self.modes.aim(cursor.mode);
        part.moves.retain(|one| aim.admits(instance, one));
        Some(part)
    }

    /// Wherever a step with one reply is possible, so is the same step with a stronger one.
    fn drop_outranked_replies(&self, cursor: Cursor, instance: u32, part: &mut Part) {
        let strongest = part.moves.iter().map(|one| one.strength).fold(Strength::WEAKEST, Strength::stronger);
        let only_preempts = self.modes.notes(cursor.mode).any(|note| note == Note::OnlyPreempts(instance));
        part.moves.retain(|one| one.strength == Strength::PREEMPT || !only_preempts && !strongest.drops(one.strength));
    }

    fn pass_a_participant(&mut self, cursor: Cursor, instance: u32, local: LocalId, part: &Part) -> Passages {
        let aim = self.modes.aim(cursor.mode);
        if let Aim::Step(_) = aim {
            let mut passages = Passages::new();
            for one in &part.moves {
                let is_heard = part.is_receiver && self.is_awaited(instance, one.variant.transition);
                let heard = Note::Heard(Participant { instance, variant: one.variant });
                let below = if is_heard { self.modes.with_note(cursor, heard) } else { cursor };
                passages.extend(one.next.map(|next| (next, below)));
            }
            return passages;
        }

        let aim_below = match aim {
            Aim::FaultsInAGuard if part.has_faulty_guard => Aim::Offered,
            Aim::Refused if part.is_receiver && part.moves.is_empty() => Aim::Due,
            Aim::FaultsInABody if part.moves.iter().any(|one| one.next.is_err()) => Aim::Surviving,
            Aim::Offered | Aim::FaultsInAGuard | Aim::Due if part.is_receiver => aim,
            _ if part.moves.is_empty() => return Passages::new(),
            _ => aim,
        };
        smallvec![(local, if aim_below == aim { cursor } else { self.modes.with_aim(cursor, aim_below) })]
    }

    fn pass_the_watcher(&mut self, cursor: Cursor, value: u32) -> Passages {
        let system = self.setting.system;
        let mut arrivals = Vec::new();
        let mut heard = Vec::new();
        for note in self.modes.notes(cursor.mode) {
            match note {
                Note::Seen(instance, local) => arrivals.push((instance, local)),
                Note::Heard(participant) => heard.push(participant),
                Note::OnlyPreempts(_) => {}
            }
        }

        // This label lacks the receivers that the watcher does not wait for, and so has just the events that matter.
        let mut label = cursor.label;
        if !matches!(label, START | TICK) && !heard.is_empty() {
            let mut longer = Label::clone(&system.label(label));
            for receiver in &self.spans.of(label).receivers {
                longer.participants.extend(heard.iter().find(|one| one.instance == receiver.instance));
            }
            label = system.number_label(longer);
        }
        self.watcher.step(value, label, arrivals.into_iter()).into_iter().map(|value| (value, cursor)).collect()
    }
}
