//! The steps of a global state: from the flat tables where they know them, and else by the [`rules`].

mod rules;

use super::memo::{Memo, Next, Row, Slice, Strength, UNRANKED};
use super::successors::Successors;
use super::tables::FlatTables;
use crate::budget::Stop;
use crate::model::{FaultId, LabelId, LocalId, System};
use crate::reduce::Filter;
use crate::store::Layout;
use fixedbitset::FixedBitSet;

/// How many states [`Stepper::expand_batch`] takes.
pub const BATCH: usize = 64;

pub struct Batch {
    /// A bit for each state that still needs [`Stepper::expand`]. Nothing is remarkable about the others.
    pub left_over: u64,
    pub transitions: usize,
}

/// A step, and the local states that it leads to.
pub type Arrival = (LabelId, Vec<LocalId>);

/// A fault, and the instance that met it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blame {
    pub instance: u32,
    pub fault: FaultId,
    /// The step in which it was met, if it got that far.
    pub label: Option<LabelId>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Diagnosis {
    pub blame: Option<Blame>,
    /// The last successor is a tick that changes nothing.
    pub is_idle: bool,
    pub is_deadlock: bool,
    /// A delayed output that is due but refused, while time passes.
    pub refused: Option<LabelId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// A number does not fit its field: widen the layout and ask again.
    Narrow,
    Stop(Stop),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Halt::Stop(stop)
    }
}

/// What has been seen to happen.
#[derive(Clone, Default)]
pub struct CoverageBits {
    /// By label.
    pub fired: FixedBitSet,
    pub refused: FixedBitSet,
    /// By instance and local state.
    pub reached: Vec<FixedBitSet>,
}

#[derive(Clone, Copy)]
struct Share {
    instance: u32,
    next: Next,
    strength: Strength,
}

#[derive(Clone, Copy)]
struct Possible {
    label: LabelId,
    is_urgent: bool,
    /// Its shares end here, and start where the previous step's end.
    end: usize,
}

pub struct Stepper<'s> {
    pub memo: Memo<'s>,
    tables: Option<FlatTables>,
    /// Set in a reduced system.
    pub filter: Option<Filter<'s>>,
    fired: FixedBitSet,
    ever_refused: FixedBitSet,
    pub locals: Vec<LocalId>,
    pub rows: Vec<Row>,
    steps: Vec<Possible>,
    shares: Vec<Share>,
    strongest: Vec<Strength>,
    /// For a rendezvous being listed: each receiver's replies, and the one at hand.
    choices: Vec<(Slice, usize)>,
    refused: Vec<LabelId>,
    /// Whether priorities or faults took a step from the last state.
    lost_a_step: bool,
}

impl<'s> Stepper<'s> {
    /// `bytes` bounds what it remembers.
    pub fn new(system: &'s System<'s>, bytes: usize) -> Self {
        Stepper { tables: Some(FlatTables::new(system.program, bytes / 2)), ..Self::plain(system, bytes / 2) }
    }

    /// Without the flat tables, which pay off only in a long search.
    pub fn plain(system: &'s System<'s>, bytes: usize) -> Self {
        let instances = system.program.instances.len();
        Stepper {
            memo: Memo::new(system, bytes),
            tables: None,
            filter: Filter::new(system),
            fired: FixedBitSet::new(),
            ever_refused: FixedBitSet::new(),
            locals: Vec::new(),
            rows: Vec::new(),
            steps: Vec::new(),
            shares: Vec::new(),
            strongest: vec![UNRANKED; instances],
            choices: Vec::new(),
            refused: Vec::new(),
            lost_a_step: false,
        }
    }

    pub fn marks(&self) -> CoverageBits {
        CoverageBits {
            fired: self.fired.clone(),
            refused: self.ever_refused.clone(),
            reached: self.memo.reached.clone(),
        }
    }

    /// Appends the successors of a state, in an order that depends only on its values. The tick comes last.
    #[inline(always)]
    pub fn expand(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt> {
        let first = out.len;
        let diagnosis = match self.tables.as_mut().and_then(|tables| tables.expand(layout, key, out)) {
            Some(is_idle) => {
                self.memo.served += 1;
                Diagnosis { is_idle, ..Diagnosis::default() }
            }
            None => self.expand_and_learn(layout, key, out)?,
        };
        if let Some(filter) = &mut self.filter {
            out.sources[first..out.len].fill(0);
            let too_narrow = match diagnosis.blame {
                None => filter.apply(layout, key, out, first),
                Some(_) => filter.rename(layout, out, first),
            };
            if too_narrow != 0 {
                return Err(Halt::Narrow);
            }
        }
        Ok(diagnosis)
    }

    /// Appends the successors of as many of the states as is tables, in no particular order.
    pub fn expand_batch(
        &mut self,
        layout: &Layout,
        keys: &[u64],
        out: &mut Successors,
        with_idle_ticks: bool,
    ) -> Batch {
        let none = Batch { left_over: u64::MAX >> (BATCH - keys.len() / layout.words), transitions: 0 };
        let first = out.len;
        let tables = self.tables.as_mut();
        let mut batch =
            tables.and_then(|tables| tables.expand_batch(layout, keys, out, with_idle_ticks)).unwrap_or(none);
        let left_over = keys.chunks_exact(layout.words).enumerate().filter(|(at, _)| batch.left_over >> at & 1 == 1);
        self.memo.prefetch(layout, left_over.map(|(_, key)| key).take(batch.left_over.count_ones() as usize));
        self.memo.served += keys.len() / layout.words - batch.left_over.count_ones() as usize;
        if let Some(filter) = self.filter.as_mut().filter(|_| out.len > first) {
            let before = out.len;
            let too_narrow = filter.apply(layout, keys, out, first);
            if too_narrow != 0 {
                out.retain(first, layout.words, |_, source| too_narrow >> source & 1 == 0);
            }
            batch.left_over |= too_narrow;
            batch.transitions = batch.transitions + out.len - before;
        }
        batch
    }

    #[inline(never)]
    fn expand_and_learn(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt> {
        self.memo.make_room();
        let diagnosis = self.expand_fully(layout, key, out)?;
        // The flat tables may learn only steps that were taken, since they do not mark what they do.
        if let Some(tables) = &mut self.tables
            && !tables.learn(layout, &mut self.memo, (&self.locals, &self.rows), !self.lost_a_step)
        {
            self.tables = None;
        }
        Ok(diagnosis)
    }

    /// The steps of one state, given and returned as plain lists of local states.
    pub fn steps_from(&mut self, state: &[LocalId]) -> Result<(Vec<Arrival>, Diagnosis), Stop> {
        let layout = self.memo.system.roomy_layout();
        let mut out = Successors::default();
        self.memo.make_room();
        match self.expand_fully(&layout, &layout.key(state), &mut out) {
            Ok(diagnosis) => {
                Ok((out.iter(layout.words).map(|(label, key)| (label, layout.locals(key))).collect(), diagnosis))
            }
            Err(Halt::Stop(stop)) => Err(stop),
            Err(Halt::Narrow) => Err(Stop::Memory),
        }
    }
}
