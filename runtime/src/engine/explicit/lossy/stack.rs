//! A stack of states of the safety product, with the steps from any of them.

use super::fingerprint::Fingerprinter;
use crate::budget::Stop;
use crate::claims::MonitorTuples;
use crate::engine::explicit::safety::{KeyValues, SafetyProduct, SingleExpansion, Violation};
use crate::model::{Diagnosis, LabelId, LocalId, System};
use crate::reduce::Plan;
use crate::space::{Caches, HoldsKeys, Repacking, narrowest_layout, roomy_layout, widening, wider_layout};
use crate::store::Layout;
use foldhash::fast::RandomState;
use hashbrown::HashMap;
use indexmap::IndexMap;

pub struct SearchStack<'s> {
    pub system: &'s System<'s>,
    claims: &'s [usize],
    values: KeyValues<'s>,
    fingerprinter: Fingerprinter,
    product: SafetyProduct<'s>,
    /// How many bytes may be numbered before starting afresh.
    pub room: usize,
    pub layout: Layout,
    keys: Vec<u64>,
    /// Those of the successors of the state that was expanded last.
    pub fingerprints: Vec<u64>,
}

fn new_product<'s>(values: &KeyValues<'s>, claims: &[usize], room: usize) -> SafetyProduct<'s> {
    SafetyProduct::new(values.system, &Plan::default(), claims, &values.tuples, Caches::MemoAndTables(2 * room))
}

impl HoldsKeys for SearchStack<'_> {
    fn widen(&mut self) -> Result<(), Stop> {
        self.make_fit();
        Ok(())
    }
}

impl<'s> SearchStack<'s> {
    pub fn new(system: &'s System<'s>, claims: &'s [usize], room: usize, seed: u64) -> Self {
        let values = KeyValues { system, tuples: MonitorTuples::new(system, claims) };
        let layout = narrowest_layout(system);
        SearchStack {
            system,
            claims,
            fingerprinter: Fingerprinter::new(&layout, seed),
            product: new_product(&values, claims, room),
            values,
            room,
            layout,
            keys: Vec::new(),
            fingerprints: Vec::new(),
        }
    }

    pub fn depth(&self) -> usize {
        self.keys.len() / self.layout.words
    }

    pub fn key(&self, position: usize) -> &[u64] {
        &self.keys[position * self.layout.words..][..self.layout.words]
    }

    pub fn fingerprint(&mut self, position: usize) -> u64 {
        let sum = self.fingerprinter.sum(&self.values, &self.layout, &self.keys[position * self.layout.words..]);
        self.fingerprinter.finish(sum)
    }

    /// Those of the steps from the state that was expanded last.
    #[inline]
    pub fn labels(&self) -> &[LabelId] {
        &self.product.out.labels[..self.product.out.len]
    }

    /// Those that were found since the last state was started or expanded.
    #[inline]
    pub fn violations(&self) -> &[Violation] {
        &self.product.tally.violations
    }

    pub fn truncate(&mut self, depth: usize) {
        self.keys.truncate(depth * self.layout.words);
    }

    pub fn push_step(&mut self, step: usize) {
        self.keys.extend_from_slice(&self.product.out.keys[step * self.layout.words..][..self.layout.words]);
    }

    pub fn push_copy(&mut self, position: usize) {
        self.keys.extend_from_within(position * self.layout.words..(position + 1) * self.layout.words);
    }

    /// Pushes a first state of the system with the `nth` way in which the claims can start there. Says whether there
    /// is one.
    pub fn push_start(&mut self, locals: &[LocalId], nth: usize) -> bool {
        let roomy = roomy_layout(self.system);
        self.product.tally.violations.clear();
        let tuples = self.product.start(&roomy, &roomy.key(locals));
        let Some(&tuple) = tuples.get(nth) else { return false };

        self.make_fit();
        self.keys.extend(self.layout.key(&[locals, &[tuple]].concat()));
        true
    }

    fn make_fit(&mut self) {
        let wider = wider_layout(self.system, &self.layout, self.values.tuples.count(), Repacking::Costly);
        if wider.fields != self.layout.fields {
            let old = std::mem::take(&mut self.keys);
            wider.repack(&self.layout, &old, &mut self.keys);
            self.fingerprinter.lay_out(&wider);
            self.layout = wider;
        }
    }

    /// Lists the steps from a state on the stack, and the claims that they break.
    pub fn expand(&mut self, position: usize) -> Result<SingleExpansion, Stop> {
        let expansion = widening(self, |stack| {
            stack.product.tally.violations.clear();
            stack
                .product
                .expand_in_order(&stack.layout, &stack.keys[position * stack.layout.words..][..stack.layout.words])
        })?;

        let layout = &self.layout;
        let key = &self.keys[position * layout.words..][..layout.words];
        let sum = self.fingerprinter.sum(&self.values, layout, key);
        self.fingerprints.clear();
        for (_, successor) in self.product.out.iter(layout.words) {
            let change = self.fingerprinter.change(&self.values, layout, key, successor);
            self.fingerprints.push(self.fingerprinter.finish(sum.wrapping_add(change)));
        }
        Ok(expansion)
    }

    /// Adds the claims that the state just expanded breaks by itself.
    pub fn check_state(&mut self, position: usize, diagnosis: &Diagnosis) {
        self.product.check_state(&self.layout, &self.keys[position * self.layout.words..], diagnosis);
    }

    /// Roughly what has been numbered. The stepper and the claims index tables by those numbers as the fingerprints do.
    pub fn bytes(&self) -> usize {
        self.system.bytes() + self.values.tuples.bytes() + 16 * self.fingerprinter.numbers()
    }

    pub fn forget_checks(&mut self) {
        self.product.forget_checks();
    }

    /// Drops all numbers, and numbers afresh what is on the stack.
    pub fn start_afresh(&mut self) {
        // For each field: the value behind each number that is in use.
        let mut in_use = vec![IndexMap::<u32, Vec<u64>, RandomState>::default(); self.layout.fields.len()];
        for (position, field) in self.layout.fields.iter().enumerate() {
            for number in self.keys.chunks_exact(self.layout.words).map(|key| field.get(key)) {
                in_use[position]
                    .entry(number)
                    .or_insert_with(|| self.values.value(self.values.numbering_of(position), number));
            }
        }

        self.fingerprinter.forget();
        self.system.forget();
        self.values.tuples.forget();
        self.product = new_product(&self.values, self.claims, self.room);

        let mut renumbered = vec![HashMap::new(); in_use.len()];
        for (position, values) in in_use.into_iter().enumerate() {
            for (old, value) in values {
                renumbered[position].insert(old, self.values.number(self.values.numbering_of(position), &value));
            }
        }
        self.make_fit();
        for key in self.keys.chunks_exact_mut(self.layout.words) {
            for (field, numbers) in self.layout.fields.iter().zip(&renumbered) {
                field.set(key, numbers[&field.get(key)]);
            }
        }
    }
}
