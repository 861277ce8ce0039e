//! Gives dead registers a fixed value, so that locations which differ only there become one.

use super::Situation;
use crate::bytecode::{Automaton, CONTROL, Pc, Types};
use crate::model::liveness::Liveness;
use crate::model::sites::call_stack;
use hashbrown::HashMap;
use std::sync::Arc;

/// As much of a location as decides which code can run next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProgramPoint {
    pub control: usize,
    /// The transition whose body is parked, if one is.
    pub parked: Option<u32>,
    /// The output at which it is parked, then the calls that led there.
    pub call_stack: Vec<Pc>,
}

/// A register, and the value to give it.
pub type Erasure = (usize, i64);

/// By module: the analysis, if it finds anything. The default erases nothing.
#[derive(Clone, Default)]
pub struct DeadVariables(pub Arc<[Option<Arc<Liveness>>]>);

impl DeadVariables {
    pub fn eraser(&self, module: u32) -> Option<Eraser> {
        self.0.get(module as usize)?.clone().map(Eraser::new)
    }
}

/// One thread's memory of what the analysis has said.
pub struct Eraser {
    analysis: Arc<Liveness>,
    known: HashMap<ProgramPoint, Vec<Erasure>>,
    point: ProgramPoint,
}

impl Eraser {
    fn new(analysis: Arc<Liveness>) -> Self {
        Eraser { analysis, known: HashMap::new(), point: ProgramPoint::default() }
    }

    /// One that erases only clocks. An observer needs it, or a clock that it has yet to set would multiply the states.
    pub fn of_clocks(automaton: &Automaton) -> Option<Self> {
        if automaton.clocks.is_empty() {
            return None;
        }
        let is_clock = |register| automaton.clocks.iter().any(|clock| usize::from(clock.register) == register);
        let others = automaton.variables.iter().map(|one| usize::from(one.register)).chain([automaton.cells.len()]);
        let starts: Vec<usize> = others.collect();
        let watched = starts.windows(2).filter(|pair| !is_clock(pair[0])).map(|pair| pair[0]..pair[1]);
        Liveness::of(automaton, watched).map(|analysis| Eraser::new(Arc::new(analysis)))
    }

    /// Gives what it has done.
    pub fn erase(
        &mut self,
        automaton: &Automaton,
        types: &Types,
        situation: Situation,
        registers: &mut [i64],
    ) -> &[Erasure] {
        let point = &mut self.point;
        point.control = registers[CONTROL] as usize;
        point.parked = None;
        point.call_stack.clear();
        if let Situation::Parked(variant, output) = situation {
            point.parked = Some(variant.transition);
            point.call_stack.extend(call_stack(&automaton.code, output, registers));
        }
        let erasures = self.known.entry_ref(&*point).or_insert_with(|| self.analysis.at(automaton, types, point));
        for &(register, value) in erasures.iter() {
            registers[register] = value;
        }
        erasures
    }
}
