//! Several safety claims followed as one monitor, so that a step costs one look-up however many there are.

use super::{Assertion, BEFORE, BROKEN, Monitor, Observer, Position, Sight};
use crate::bytecode::ClaimKind;
use crate::store::Interner;
use crate::system::{FaultId, System};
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
    sight: Sight<'s>,
    verdicts: indexmap::IndexSet<Verdicts, foldhash::fast::RandomState>,
}

/// Set in a remembered result that is no single next state, but the number of a [`Verdicts`].
const SEVERAL: u32 = 1 << 31;

impl<'s> Bank<'s> {
    pub fn new(system: &'s System<'s>, claims: &[usize], tuples: &'s Mutex<Interner>) -> Self {
        let (mut invariants, mut members, mut watches_steps) =
            (Vec::new(), Vec::<(usize, Box<dyn Monitor>)>::new(), false);
        let mut codes = Vec::new();
        for &claim in claims {
            match &system.program.claims[claim].kind {
                ClaimKind::Assertion { atoms, everywhere: true } if atoms.code.subscriptions.is_empty() => {
                    invariants.push((claim, Assertion::new(system, atoms, true)));
                }
                ClaimKind::Assertion { atoms, everywhere } => {
                    members.push((claim, Box::new(Assertion::new(system, atoms, *everywhere))));
                    codes.extend(everywhere.then_some(&atoms.code));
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
        Bank {
            invariants,
            members,
            watches_steps,
            tuples,
            sight: Sight::new(system, codes),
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
        let result = self.sight.recall(state, position).unwrap_or_else(|| self.learn(state, position));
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
        self.sight.remember(result)
    }

    fn follow(&mut self, tuple: &[u64], position: Position) -> Verdicts {
        let (mut tuples, mut broken) = (vec![Vec::new()], Vec::new());
        for ((claim, member), &state) in self.members.iter_mut().zip(tuple) {
            let moves = if state == DONE.into() { &[] } else { member.step(state as u32, position) };
            broken.extend(moves.iter().find(|one| one.state == BROKEN).map(|one| (*claim, one.marks)));
            let mut states: Vec<u64> =
                moves.iter().filter(|one| one.state != BROKEN).map(|one| one.state.into()).collect();
            states.extend(states.is_empty().then_some(u64::from(DONE)));
            // The members are independent, so every choice of each need only be in some tuple.
            while tuples.len() < states.len() {
                tuples.push(tuples[0].clone());
            }
            tuples.iter_mut().enumerate().for_each(|(at, tuple)| tuple.push(states[at.min(states.len() - 1)]));
        }
        let mut interner = self.tuples.lock();
        Verdicts { states: tuples.iter().map(|tuple| interner.intern(tuple)).collect(), broken }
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
