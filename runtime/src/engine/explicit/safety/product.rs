//! Several safety claims followed as one monitor, so that a step costs one look-up however many there are.

use crate::bytecode::ClaimKind;
use crate::claims::{Assertion, BEFORE, BROKEN, Monitor, Observer, Position, Projection};
use crate::model::{FaultId, LocalId, Path, System};
use crate::reduce::{ABSENT, Renamer, Unwinder};
use crate::space::{Halt, Stepper, Successors};
use crate::store::{Interner, Layout};
use hashbrown::HashMap;
use parking_lot::Mutex;

/// The state of a member that has no more to say about a run.
const DONE: u32 = u32::MAX - 2;

/// What one position does to the bank.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Verdicts {
    pub states: Vec<u32>,
    pub broken: Vec<(usize, FaultId)>,
}

pub struct Bank<'s> {
    /// The invariants that read no events, which need a look at each state only.
    pub invariants: Vec<(usize, Assertion<'s>)>,
    members: Vec<(usize, Box<dyn Monitor + 's>)>,
    /// Whether any member looks past the first position.
    pub watches_steps: bool,
    /// The tuples of the members' states, shared between threads.
    tuples: &'s Mutex<Interner>,
    projection: Projection<'s>,
    verdicts: indexmap::IndexSet<Verdicts, foldhash::fast::RandomState>,
    system: &'s System<'s>,
    /// Set if members keep identities, so that a state must be renamed together with theirs.
    joint: Option<(Joint<'s>, Renamer<'s>)>,
}

/// Takes the tuples apart for a renamer, and puts them together again.
struct Joint<'s> {
    tuples: &'s Mutex<Interner>,
    /// For each observer that the renamer knows, its position among the members.
    positions: Vec<Option<usize>>,
    /// This thread's copy of `tuples`.
    known: Vec<Vec<u64>>,
    numbers: HashMap<Vec<u64>, u32>,
    observers: Vec<LocalId>,
    renamed: Vec<u64>,
}

impl Joint<'_> {
    fn canonise(&mut self, renamer: &mut Renamer, layout: &Layout, key: &mut [u64]) -> Result<(), Halt> {
        let field = layout.monitor();
        while self.known.len() <= field.get(key) as usize {
            self.known.push(self.tuples.lock().get(self.known.len() as u32).to_vec());
        }
        let tuple = &self.known[field.get(key) as usize];
        let state_at =
            |at: &Option<usize>| at.map(|at| tuple[at] as u32).filter(|&state| state != DONE).unwrap_or(ABSENT);
        self.observers.clear();
        self.observers.extend(self.positions.iter().map(state_at));
        if renamer.canonise(layout, key, &mut self.observers).ok_or(Halt::Narrow)? {
            self.renamed.clone_from(tuple);
            for (at, &state) in self.positions.iter().zip(&self.observers).filter(|one| *one.1 != ABSENT) {
                for &at in at.iter() {
                    self.renamed[at] = state.into();
                }
            }
            let number =
                self.numbers.entry_ref(&self.renamed[..]).or_insert_with(|| self.tuples.lock().intern(&self.renamed));
            field.set(key, Some(*number).filter(|&number| number <= field.mask).ok_or(Halt::Narrow)?);
        }
        Ok(())
    }
}

/// Set in a remembered result that is no single next state, but the number of a [`Verdicts`].
const SEVERAL: u32 = 1 << 31;

impl<'s> Bank<'s> {
    pub fn new(system: &'s System<'s>, claims: &[usize], tuples: &'s Mutex<Interner>) -> Self {
        let mut invariants = Vec::new();
        let mut members = Vec::<(usize, Box<dyn Monitor>)>::new();
        let mut watches_steps = false;
        let mut codes = Vec::new();
        for &claim in claims {
            match &system.program.claims[claim].kind {
                ClaimKind::Assertion { atoms, everywhere: true } if atoms.code.subscriptions.is_empty() => {
                    invariants.push((claim, Assertion::new(system, atoms, true)));
                }
                ClaimKind::Assertion { atoms, everywhere } => {
                    members.push((claim, Box::new(Assertion::new(system, atoms, *everywhere))));
                    if *everywhere {
                        codes.push(&atoms.code);
                    }
                    watches_steps |= everywhere;
                }
                ClaimKind::Observer(automaton) => {
                    members.push((claim, Box::new(Observer::new(system, claim, automaton))));
                    codes.push(&automaton.code);
                    watches_steps = true;
                }
                _ => {}
            }
        }
        let joint = system.plan.symmetry.as_ref().and_then(|symmetry| {
            let positions: Vec<_> =
                symmetry.observers.iter().map(|&claim| members.iter().position(|one| one.0 == claim)).collect();
            let is_needed = positions.iter().any(Option::is_some);
            let (known, numbers, observers, renamed) = Default::default();
            is_needed.then(|| {
                (Joint { tuples, positions, known, numbers, observers, renamed }, Renamer::new(system, symmetry))
            })
        });
        Bank {
            system,
            joint,
            invariants,
            members,
            watches_steps,
            tuples,
            projection: Projection::new(system, codes),
            verdicts: Default::default(),
        }
    }

    pub fn start(&mut self, position: Position) -> Verdicts {
        let mut verdicts = self.follow(&vec![BEFORE.into(); self.members.len()], position);
        if !self.watches_steps {
            verdicts.states = vec![0];
        }
        verdicts
    }

    /// The one next state, or the full story if there is more to it.
    #[inline(always)]
    pub fn step(&mut self, state: u32, position: Position) -> Result<u32, &Verdicts> {
        let result = self.projection.recall(state, position).unwrap_or_else(|| self.learn(state, position));
        if result < SEVERAL { Ok(result) } else { Err(&self.verdicts[(result - SEVERAL) as usize]) }
    }

    #[cold]
    fn learn(&mut self, state: u32, position: Position) -> u32 {
        let tuple = self.tuples.lock().get(state).to_vec();
        let verdicts = self.follow(&tuple, position);
        let result = match (&verdicts.states[..], verdicts.broken.is_empty()) {
            (&[only], true) => only,
            _ => SEVERAL + self.verdicts.insert_full(verdicts).0 as u32,
        };
        self.projection.remember(result)
    }

    fn follow(&mut self, tuple: &[u64], position: Position) -> Verdicts {
        let mut tuples = vec![Vec::new()];
        let mut broken = Vec::new();
        for ((claim, member), &state) in self.members.iter_mut().zip(tuple) {
            let moves = if state == DONE.into() { &[] } else { member.step(state as u32, position) };
            broken.extend(moves.iter().find(|one| one.state == BROKEN).map(|one| (*claim, one.marks)));
            let mut states: Vec<u64> =
                moves.iter().filter(|one| one.state != BROKEN).map(|one| one.state.into()).collect();
            if states.is_empty() {
                states.push(u64::from(DONE));
            }
            // The members are independent, so every choice of each need only be in some tuple.
            while tuples.len() < states.len() {
                tuples.push(tuples[0].clone());
            }
            for (at, tuple) in tuples.iter_mut().enumerate() {
                tuple.push(states[at.min(states.len() - 1)]);
            }
        }
        let mut interner = self.tuples.lock();
        Verdicts { states: tuples.iter().map(|tuple| interner.intern(tuple)).collect(), broken }
    }

    /// Whether the bank, and not the stepper, must pick the states that stand for their orbits.
    pub fn renames(&self) -> bool {
        self.joint.is_some()
    }

    /// For keys that the bank has been moved into.
    #[inline]
    pub fn rename(&mut self, layout: &Layout, keys: &mut [u64]) -> Result<(), Halt> {
        let Some((joint, renamer)) = &mut self.joint else { return Ok(()) };
        keys.chunks_exact_mut(layout.words).try_for_each(|key| joint.canonise(renamer, layout, key))
    }

    /// Undoes the bank's renamings along a path, whose first positions have the keys in `trail`.
    pub fn unwind(&mut self, layout: &Layout, trail: &[&[u64]], path: Path) -> Path {
        let (Some((mut joint, renamer)), Some(symmetry)) = (self.joint.take(), &self.system.plan.symmetry) else {
            return path;
        };
        let mut unwinder = Unwinder::new(self.system, symmetry);
        let mut stepper = Stepper::plain(self.system, 64 << 20);
        if let Some(filter) = &mut stepper.filter {
            filter.prunes = false;
            filter.renames = false;
        }
        for (ends, &label) in trail.windows(2).zip(&path.labels[1..]) {
            let mut steps = Successors::default();
            let mut targets = Vec::new();
            stepper.expand(layout, ends[0], &mut steps).expect("the search has expanded this state");
            for (_, key) in steps.iter(layout.words).filter(|step| step.0 == label) {
                let states = self.step(layout.monitor().get(key), Position { label, key, layout });
                for state in states.map_or_else(|verdicts| verdicts.states.clone(), |only| vec![only]) {
                    let mut key = key.to_vec();
                    layout.monitor().set(&mut key, state);
                    targets.push(key);
                }
            }
            let is_next =
                |mut key: Vec<u64>| joint.canonise(&mut unwinder.renamer, layout, &mut key).is_ok() && key == ends[1];
            assert!(targets.into_iter().any(is_next), "the search has taken this step");
            unwinder.note(label, true);
        }
        self.joint = Some((joint, renamer));
        unwinder.unwind(&path)
    }

    /// The claims whose states make up a tuple, in order.
    pub fn member_claims(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|member| member.0)
    }

    pub fn notes(&self) -> impl Iterator<Item = (usize, &[bool])> {
        let invariants = self.invariants.iter().map(|(claim, invariant)| (*claim, invariant.notes()));
        invariants.chain(self.members.iter().map(|(claim, member)| (*claim, member.notes())))
    }
}
