//! CTL, by labelling a graph with the value of each subformula in turn. An engine says how it holds sets of positions.
//!
//! A formula may speak of events, so its value belongs to a position. In a graph without errors every state starts a
//! fair run, so fairness matters only where a whole infinite run is asked for. A run that an assumption cuts counts for
//! all else.

mod labelling;
mod witness;

use crate::budget::Stop;
use crate::bytecode::{Formula, Temporal};
use crate::model::Path;
use labelling::Labelling;

pub struct AtomValue<Set> {
    pub holds: Set,
    /// `None` if it can be evaluated everywhere.
    pub faults: Option<Set>,
}

/// The positions of a graph without errors. A `follow` extends a run whose end has the operator that it is named for.
pub trait Positions {
    type Set: Clone;
    type Run;

    fn first(&self) -> Self::Set;
    fn everywhere(&self) -> Self::Set;
    fn nowhere(&self) -> Self::Set;
    fn is_empty(set: &Self::Set) -> bool;
    fn both(&mut self, a: &Self::Set, b: &Self::Set) -> Result<Self::Set, Stop>;
    fn either(&mut self, a: &Self::Set, b: &Self::Set) -> Result<Self::Set, Stop>;
    fn not(&mut self, set: &Self::Set) -> Result<Self::Set, Stop>;
    fn atom(&mut self, atom: usize) -> Result<AtomValue<Self::Set>, Stop>;

    /// `EX operand`.
    fn exists_next(&mut self, operand: &Self::Set) -> Result<Self::Set, Stop>;
    /// `E[meanwhile U goal]`.
    fn exists_until(&mut self, meanwhile: &Self::Set, goal: &Self::Set) -> Result<Self::Set, Stop>;
    /// `EG kept`, on a fair run.
    fn exists_always(&mut self, kept: &Self::Set) -> Result<Self::Set, Stop>;
    /// Some run reaches the goal in at most `bound` ticks.
    fn exists_within(&mut self, bound: u32, goal: &Self::Set) -> Result<Self::Set, Stop>;
    /// Some run stays in `kept` until it takes one tick more than `bound`.
    fn outlasts(&mut self, bound: u32, kept: &Self::Set) -> Result<Self::Set, Stop>;

    fn successors(&mut self, from: &Self::Set) -> Result<Self::Set, Stop>;
    /// `from`, and the positions that runs from there come to while they have only been in `through`.
    fn reached(&mut self, from: &Self::Set, through: &Self::Set) -> Result<Self::Set, Stop>;

    /// From a first position. `None` if the goal is empty.
    fn run_to(&mut self, goal: &Self::Set) -> Result<Option<Self::Run>, Stop>;
    fn ends_in(&self, run: &Self::Run, set: &Self::Set) -> bool;
    fn follow_next(&mut self, run: &mut Self::Run, goal: &Self::Set) -> Result<(), Stop>;
    /// Unlike the others, it says whether there is such a run.
    fn follow_until(&mut self, run: &mut Self::Run, meanwhile: &Self::Set, goal: &Self::Set) -> Result<bool, Stop>;
    fn follow_fair_lasso(&mut self, run: &mut Self::Run, kept: &Self::Set) -> Result<(), Stop>;
    /// In the fewest ticks.
    fn follow_fastest(&mut self, run: &mut Self::Run, bound: u32, goal: &Self::Set) -> Result<(), Stop>;
    /// Up to the first tick too many.
    fn follow_past_deadline(&mut self, run: &mut Self::Run, bound: u32, kept: &Self::Set) -> Result<(), Stop>;
    fn path_of(run: Self::Run) -> Path;
}

/// Whether the formula holds, and a run that shows it if one run can: a counterexample always, and a witness if
/// one is wanted. An atom that faults where its value is needed makes the formula fail.
pub fn check_ctl<P: Positions>(
    positions: P,
    temporal: &Temporal,
    wants_witness: bool,
) -> Result<(bool, Option<Path>), Stop> {
    let mut labelling = Labelling { positions, temporal, values: Vec::new() };
    let mut faults = Vec::new();
    for (id, formula) in temporal.formulas.iter().enumerate() {
        let value = match *formula {
            Formula::Atom(atom) => {
                let value = labelling.positions.atom(atom as usize)?;
                faults.extend(value.faults.map(|set| (id, set)));
                value.holds
            }
            _ => labelling.evaluate(formula)?,
        };
        labelling.values.push(value);
    }

    if !faults.is_empty() {
        let needed = labelling.needed_positions()?;
        for (id, faulty) in faults {
            let goal = labelling.positions.both(&faulty, &needed[id])?;
            if let Some(run) = labelling.positions.run_to(&goal)? {
                return Ok((false, Some(P::path_of(run))));
            }
        }
    }

    let root = temporal.root();
    let first = labelling.positions.first();
    let is_false = labelling.with_value(root, false)?;
    let holds = P::is_empty(&labelling.positions.both(&first, &is_false)?);
    if holds && !wants_witness {
        return Ok((holds, None));
    }

    let showable = labelling.showable(root, holds)?;
    let starts = labelling.positions.both(&first, &showable)?;
    let Some(mut run) = labelling.positions.run_to(&starts)? else { return Ok((holds, None)) };
    labelling.show(root, holds, &mut run)?;
    Ok((holds, Some(P::path_of(run))))
}
