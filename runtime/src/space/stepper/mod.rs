//! The graph that the language defines: from the flat tables where they know a state, and else by the rules.

mod by_rules;

use super::coverage::CoverageBits;
use super::first_states::combine_starts;
use super::memo::{Memo, Next, Row};
use super::successors::Successors;
use super::tables::{FlatTables, Lesson, Served};
use super::widening::roomy_layout;
use super::{Batch, Expansion, Halt, StateSpace};
use crate::budget::Stop;
use crate::claims::Cuts;
use crate::model::{DeadVariables, Diagnosis, LabelId, LocalId, LocalModel, Steps, System, TICK, Urgency};
use crate::store::{BATCH, Bits, Layout};
use fixedbitset::FixedBitSet;

/// What a stepper remembers, and in how many bytes.
#[derive(Clone, Copy, Debug)]
pub enum Caches {
    /// The plain twin, against which tests hold the others.
    None,
    Memo(usize),
    /// The flat tables pay off only in a long search.
    MemoAndTables(usize),
    /// For tests: the same, and every move is also remembered by its footprint.
    All(usize),
}

impl Caches {
    pub const FOR_SINGLE_RUNS: Self = Caches::Memo(64 << 20);
}

/// A step, and the local states that it leads to.
pub type Arrival = (LabelId, Vec<LocalId>);

pub struct Stepper<'s> {
    system: &'s System<'s>,
    memo: Memo<'s>,
    tables: Option<FlatTables>,
    cuts: Option<Cuts<'s>>,
    /// By label.
    fired: FixedBitSet,
    ever_refused: FixedBitSet,
    /// The rest is about the state that was last expanded by the rules.
    locals: Vec<LocalId>,
    rows: Vec<Row>,
    steps: Steps<Urgency, Next>,
    /// The outputs that are due, but that nobody takes.
    refused: Vec<LabelId>,
    /// Whether a priority or a fault took a step from it.
    has_lost_a_step: bool,
}

#[inline(never)]
fn drop_cut_steps(cuts: &mut Cuts, layout: &Layout, first: usize, out: &mut Successors) {
    let mut cut = std::mem::take(&mut out.cut);
    cut.clear();
    out.retain_with_keys(first, layout.words, |label, _, key| {
        let is_cut = cuts.drop_key(layout, key);
        cut.extend(is_cut.then_some(label));
        !is_cut
    });
    out.cut = cut;
}

/// `reached` is by instance.
#[inline(never)]
fn mark_as_reached(reached: &mut [FixedBitSet], layout: &Layout, key: &[u64]) {
    for (locals, field) in reached.iter_mut().zip(&layout.fields) {
        by_rules::mark(locals, field.get(key));
    }
}

impl<'s> Stepper<'s> {
    /// Its states have what is `dead` in them erased.
    pub fn new(system: &'s System<'s>, dead: &DeadVariables, caches: Caches) -> Self {
        let (memo_bytes, tables) = match caches {
            Caches::None => (0, None),
            Caches::Memo(bytes) => (bytes, None),
            Caches::MemoAndTables(bytes) | Caches::All(bytes) => {
                (bytes / 2, Some(FlatTables::new(system.program, bytes / 2)))
            }
        };
        let model = LocalModel::new(system, dead);
        let model = if let Caches::All(_) = caches { model.always_learning() } else { model };
        Stepper {
            system,
            memo: Memo::new(model, memo_bytes),
            tables,
            cuts: Cuts::of(system),
            fired: FixedBitSet::new(),
            ever_refused: FixedBitSet::new(),
            locals: Vec::new(),
            rows: Vec::new(),
            steps: Steps::new(system.program.instances.len()),
            refused: Vec::new(),
            has_lost_a_step: false,
        }
    }

    /// For a long search of the real system.
    pub fn with_tables(system: &'s System<'s>, bytes: usize) -> Self {
        Self::new(system, &DeadVariables::default(), Caches::MemoAndTables(bytes))
    }

    /// For following runs of the real system.
    pub fn for_single_runs(system: &'s System<'s>) -> Self {
        Self::new(system, &DeadVariables::default(), Caches::FOR_SINGLE_RUNS)
    }

    pub(super) fn model(&mut self) -> &mut LocalModel<'s> {
        &mut self.memo.model
    }

    /// The steps of one state, given and returned as plain lists of local states.
    pub fn steps_from(&mut self, state: &[LocalId]) -> Result<(Vec<Arrival>, Diagnosis), Stop> {
        let layout = roomy_layout(self.system);
        let (out, diagnosis) = self.expand_state(&layout, state)?;
        let arrivals = out.iter(layout.words).map(|(label, key)| (label, layout.locals(key))).collect();
        Ok((arrivals, diagnosis))
    }

    /// With those that an assumption cuts.
    pub fn possible_steps(&mut self, state: &[LocalId]) -> Result<Vec<LabelId>, Stop> {
        let (out, _) = self.expand_state(&roomy_layout(self.system), state)?;
        Ok(out.possible().collect())
    }

    fn expand_state(&mut self, roomy: &Layout, state: &[LocalId]) -> Result<(Successors, Diagnosis), Stop> {
        let key = roomy.key(state);
        let mut out = Successors::default();
        let mut diagnosis = match self.expand_by_rules(roomy, &key, &mut out) {
            Ok(diagnosis) => diagnosis,
            Err(Halt::Stop(stop)) => return Err(stop),
            // No layout is wider than this one.
            Err(Halt::Narrow) => return Err(Stop::Memory),
        };
        self.cut(roomy, &key, 0, &mut out, &mut diagnosis);
        Ok((out, diagnosis))
    }

    /// Applies the assumptions to the steps of one state, which begin at `first`.
    #[inline(always)]
    fn cut(&mut self, layout: &Layout, key: &[u64], first: usize, out: &mut Successors, diagnosis: &mut Diagnosis) {
        let Some(cuts) = &mut self.cuts else { return };
        mark_as_reached(&mut self.memo.reached, layout, key);
        drop_cut_steps(cuts, layout, first, out);
        if let Some(blame) = cuts.error_in(layout, key) {
            out.len = first;
            *diagnosis = Diagnosis { blame: Some(blame), ..Diagnosis::default() };
        }
    }

    #[inline(never)]
    fn expand_and_learn(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt> {
        let diagnosis = self.expand_by_rules(layout, key, out)?;
        if let Some(tables) = &mut self.tables {
            let lesson =
                Lesson { layout, locals: &self.locals, rows: &self.rows, has_lost_a_step: self.has_lost_a_step };
            let are_worth_keeping = tables.learn(lesson, &mut self.memo);
            if !are_worth_keeping {
                self.tables = None;
            }
        }
        Ok(diagnosis)
    }

    #[inline(always)]
    fn expand_one(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt> {
        if let Some(tables) = &mut self.tables
            && let Some(is_idle) = tables.expand(layout, key, out)
        {
            self.memo.served += 1;
            return Ok(Diagnosis { is_idle, ..Diagnosis::default() });
        }
        self.expand_and_learn(layout, key, out)
    }
}

impl StateSpace for Stepper<'_> {
    fn first_states(&mut self) -> Result<(Layout, Vec<u64>), Stop> {
        let (layout, mut keys) = combine_starts(self.system, &self.memo.model.starts())?;
        if let Some(cuts) = &mut self.cuts {
            keys =
                keys.chunks_exact(layout.words).filter(|key| !cuts.drop_key(&layout, key)).flatten().copied().collect();
        }
        Ok((layout, keys))
    }

    #[inline]
    fn expand(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt> {
        let first = out.len;
        let mut diagnosis = self.expand_one(layout, key, out)?;
        self.cut(layout, key, first, out, &mut diagnosis);
        Ok(diagnosis)
    }

    fn expand_batch(
        &mut self,
        layout: &Layout,
        keys: &[u64],
        how: Expansion,
        out: &mut Successors,
    ) -> Result<Batch, Halt> {
        let count = keys.len() / layout.words;
        let first_step = out.len;
        let from_tables = self.tables.as_mut().and_then(|tables| tables.expand_batch(layout, keys, how, out));
        let Served { left_over, transitions } =
            from_tables.unwrap_or(Served { left_over: u64::MAX >> (BATCH - count), transitions: 0 });
        self.memo.served += count - left_over.count_ones() as usize;

        let key_of = |source: usize| &keys[source * layout.words..][..layout.words];
        self.memo.prefetch(layout, Bits(left_over).map(key_of));

        let mut batch = Batch { transitions, ..Batch::default() };
        for source in Bits(left_over) {
            self.system.budget.check()?;
            let first = out.len;
            let diagnosis = self.expand_one(layout, key_of(source), out)?;
            out.sources[first..out.len].fill(source as u8);

            batch.transitions += out.len - first - usize::from(diagnosis.is_idle);
            batch.errors |= u64::from(diagnosis.blame.is_some()) << source;
            batch.deadlocks |= u64::from(diagnosis.is_deadlock) << source;
            batch.refusals |= u64::from(diagnosis.refused.is_some()) << source;
            if diagnosis.is_idle && !how.with_idle_ticks {
                out.len -= 1;
            }
        }

        if let Some(cuts) = &mut self.cuts {
            for source in 0..count {
                mark_as_reached(&mut self.memo.reached, layout, key_of(source));
            }
            drop_cut_steps(cuts, layout, first_step, out);
            batch.transitions -= out.cut.len();
            let faulty = (0..count).filter(|&source| cuts.error_in(layout, key_of(source)).is_some());
            let errors = faulty.fold(0, |errors, source| errors | 1 << source);
            let is_kept = |source: u8| errors >> source & 1 == 0;
            let is_dropped_transition = |&step: &usize| {
                let is_idle = out.labels[step] == TICK
                    && out.keys[step * layout.words..][..layout.words] == *key_of(out.sources[step].into());
                !is_kept(out.sources[step]) && !is_idle
            };
            if errors != 0 {
                batch.transitions -= (first_step..out.len).filter(is_dropped_transition).count();
                out.retain(first_step, layout.words, |_, source| is_kept(source));
            }
            batch = Batch {
                errors: batch.errors | errors,
                deadlocks: batch.deadlocks & !errors,
                refusals: batch.refusals & !errors,
                ..batch
            };
        }
        Ok(batch)
    }

    fn prefetch(&self, layout: &Layout, keys: &[u64]) {
        if self.tables.is_none() {
            self.memo.prefetch(layout, keys.chunks_exact(layout.words));
        }
    }

    fn coverage_bits(&self) -> CoverageBits {
        CoverageBits {
            fired: self.fired.clone(),
            refused: self.ever_refused.clone(),
            reached: self.memo.reached.clone(),
        }
    }

    fn has_leaps(&self) -> bool {
        false
    }
}
