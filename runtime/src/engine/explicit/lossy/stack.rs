//! A stack of states of the system and its safety claims, with the steps from any of them.

use super::values::{Printer, Speller};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::Position;
use crate::engine::explicit::safety::Bank;
use crate::model::{LabelId, LocalId, START, System};
use crate::space::{Diagnosis, Halt, Stepper, Successors};
use crate::store::{Interner, Layout};
use hashbrown::HashMap;
use parking_lot::Mutex;

/// A claim that is broken in a state, or by a step from it.
pub struct Breach {
    pub claim: usize,
    pub step: Option<(LabelId, Vec<LocalId>)>,
}

pub struct SearchStack<'s> {
    pub system: &'s System<'s>,
    claims: &'s [usize],
    speller: Speller<'s>,
    printer: Printer,
    stepper: Stepper<'s>,
    bank: Bank<'s>,
    /// How many bytes may be numbered before starting afresh.
    pub room: usize,
    pub layout: Layout,
    keys: Vec<u64>,
    /// The steps from the state last expanded, and their fingerprints.
    pub out: Successors,
    pub prints: Vec<u64>,
    pub breaches: Vec<Breach>,
}

impl<'s> SearchStack<'s> {
    pub fn new(
        system: &'s System<'s>,
        claims: &'s [usize],
        tuples: &'s Mutex<Interner>,
        room: usize,
        seed: u64,
    ) -> Self {
        let bank = Bank::new(system, claims, tuples);
        let fields = system.program.instances.len() + 1;
        let locals = |claim: usize| {
            matches!(system.program.claims[claim].kind, ClaimKind::Observer(_)).then(|| system.locals_of_claim(claim))
        };
        let members = bank.member_claims().filter(|_| bank.watches_steps).map(locals).collect();
        let layout = Layout::new(&vec![0; fields]);
        SearchStack {
            system,
            claims,
            speller: Speller { system, tuples, members },
            printer: Printer::new(&layout, seed),
            stepper: Stepper::new(system, 2 * room),
            bank,
            room,
            layout,
            keys: Vec::new(),
            out: Successors::default(),
            prints: Vec::new(),
            breaches: Vec::new(),
        }
    }

    pub fn depth(&self) -> usize {
        self.keys.len() / self.layout.words
    }

    pub fn key(&self, at: usize) -> &[u64] {
        &self.keys[at * self.layout.words..][..self.layout.words]
    }

    pub fn print(&mut self, at: usize) -> u64 {
        let sum = self.printer.sum(&self.speller, &self.layout, &self.keys[at * self.layout.words..]);
        self.printer.finish(sum)
    }

    pub fn truncate(&mut self, depth: usize) {
        self.keys.truncate(depth * self.layout.words);
    }

    pub fn push_step(&mut self, step: usize) {
        self.keys.extend_from_slice(&self.out.keys[step * self.layout.words..][..self.layout.words]);
    }

    pub fn push_copy(&mut self, at: usize) {
        self.keys.extend_from_within(at * self.layout.words..(at + 1) * self.layout.words);
    }

    /// Pushes the system's first state with the `nth` way in which the claims can start there, if there is one.
    /// The claims that are broken at once are left in `breaches`.
    pub fn push_start(&mut self, locals: &[LocalId], nth: usize) -> bool {
        let roomy = self.system.roomy_layout();
        let verdicts = self.bank.start(Position { label: START, key: &roomy.key(locals), layout: &roomy });
        self.breaches = verdicts.broken.iter().map(|&(claim, _)| Breach { claim, step: None }).collect();
        let Some(&tuple) = verdicts.states.get(nth) else { return false };
        self.widen();
        self.keys.extend(self.layout.key(&[locals, &[tuple]].concat()));
        true
    }

    fn widen(&mut self) {
        let layout = self.system.widen(&self.layout, self.speller.tuples.lock().count(), true);
        if layout.fields != self.layout.fields {
            let old = std::mem::take(&mut self.keys);
            layout.repack(&self.layout, &old, &mut self.keys);
            self.printer.lay_out(&layout);
            self.layout = layout;
        }
    }

    /// Lists the steps from a state on the stack, and the claims that they break. Gives the number of transitions.
    pub fn expand(&mut self, at: usize) -> Result<(Diagnosis, usize), Stop> {
        loop {
            match self.try_to_expand(at) {
                Ok(result) => return Ok(result),
                Err(Halt::Stop(stop)) => return Err(stop),
                Err(Halt::Narrow) => self.widen(),
            }
        }
    }

    fn try_to_expand(&mut self, at: usize) -> Result<(Diagnosis, usize), Halt> {
        let layout = &self.layout;
        let out = &mut self.out;
        let words = self.layout.words;
        let key = &self.keys[at * words..][..words];
        let field = layout.monitor();
        out.len = 0;
        self.breaches.clear();
        let diagnosis = self.stepper.expand(layout, key, out)?;
        let transitions = out.len - usize::from(diagnosis.is_idle);
        for step in 0..if self.bank.watches_steps { out.len } else { 0 } {
            let label = out.labels[step];
            let next = &mut out.keys[step * words..][..words];
            match self.bank.step(field.get(key), Position { label, key: next, layout }) {
                Ok(tuple) if tuple <= field.mask => field.set(next, tuple),
                Err(verdicts) if verdicts.states.iter().all(|&tuple| tuple <= field.mask) => {
                    let breach = |&(claim, _): &_| Breach { claim, step: Some((label, layout.locals(next))) };
                    self.breaches.extend(verdicts.broken.iter().map(breach));
                    field.set(next, verdicts.states[0]);
                    let next = next.to_vec();
                    for &tuple in verdicts.states[1..].iter() {
                        field.set(out.push(label, &next), tuple);
                    }
                }
                _ => return Err(Halt::Narrow),
            }
        }
        let sum = self.printer.sum(&self.speller, layout, key);
        self.prints.clear();
        for (_, next) in out.iter(words) {
            let change = self.printer.change(&self.speller, layout, key, next);
            self.prints.push(self.printer.finish(sum.wrapping_add(change)));
        }
        Ok((diagnosis, transitions))
    }

    /// Adds to `breaches` the claims that the state just expanded breaks by itself.
    pub fn judge(&mut self, at: usize, diagnosis: Diagnosis) {
        let position = Position { label: START, key: &self.keys[at * self.layout.words..], layout: &self.layout };
        for (claim, invariant) in &mut self.bank.invariants {
            self.breaches.extend(invariant.fault_at(position).map(|_| Breach { claim: *claim, step: None }));
        }
        if diagnosis.blame.is_some() || diagnosis.is_deadlock || diagnosis.refused.is_some() {
            let is_broken = |claim: &&usize| match self.system.program.claims[**claim].kind {
                ClaimKind::NoError => diagnosis.blame.is_some(),
                ClaimKind::NoDeadlock => diagnosis.is_deadlock,
                ClaimKind::NoRefusal => diagnosis.refused.is_some(),
                _ => false,
            };
            self.breaches.extend(self.claims.iter().filter(is_broken).map(|&claim| Breach { claim, step: None }));
        }
    }

    /// Roughly what has been numbered. The stepper and the claims index tables by those numbers as the printer does.
    pub fn bytes(&self) -> usize {
        self.system.bytes() + self.speller.tuples.lock().bytes() + 16 * self.printer.numbers()
    }

    /// Drops what the claims remember, which has no small bound of its own.
    pub fn renew_claims(&mut self) {
        self.bank = Bank::new(self.system, self.claims, self.speller.tuples);
    }

    /// Drops all numbers, and numbers afresh what is on the stack.
    pub fn start_afresh(&mut self) {
        self.printer.forget();
        // For each field: the values in use, and the position among them of each old number.
        let mut kept = Vec::new();
        for (at, field) in self.layout.fields.iter().enumerate() {
            let mut values = Interner::default();
            let mut positions = HashMap::new();
            for number in self.keys.chunks_exact(self.layout.words).map(|key| field.get(key)) {
                positions.entry(number).or_insert_with(|| values.intern(&self.speller.spell(at, number)));
            }
            kept.push((values, positions));
        }
        self.system.forget();
        *self.speller.tuples.lock() = Interner::default();
        self.stepper = Stepper::new(self.system, 2 * self.room);
        self.renew_claims();
        for (at, (values, positions)) in kept.iter_mut().enumerate() {
            for position in positions.values_mut() {
                *position = self.speller.number(at, values.get(*position));
            }
        }
        self.widen();
        for key in self.keys.chunks_exact_mut(self.layout.words) {
            for (field, (_, numbers)) in self.layout.fields.iter().zip(&kept) {
                field.set(key, numbers[&field.get(key)]);
            }
        }
    }
}
