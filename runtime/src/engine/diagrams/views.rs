//! What a claim's code sees of the instances. Local states that look alike to it have one representative.

use crate::bytecode::{Code, Input};
use crate::model::{LocalId, System};
use hashbrown::HashMap;

#[derive(Default)]
struct View {
    inputs: Vec<Input>,
    by_local: HashMap<LocalId, LocalId>,
    by_cells: HashMap<Vec<i64>, LocalId>,
}

pub struct Views<'s> {
    system: &'s System<'s>,
    /// By instance.
    views: Vec<Option<View>>,
    /// Those that are read, in ascending order.
    instances: Vec<u32>,
}

impl<'s> Views<'s> {
    pub fn new<'c>(system: &'s System<'s>, codes: impl IntoIterator<Item = &'c Code>) -> Self {
        let mut views: Vec<Option<View>> = system.program.instances.iter().map(|_| None).collect();
        for input in codes.into_iter().flat_map(|code| &code.inputs) {
            views[input.instance as usize].get_or_insert_default().inputs.push(*input);
        }
        let instances = (0..).zip(&views).filter(|(_, view)| view.is_some()).map(|(instance, _)| instance).collect();
        Views { system, views, instances }
    }

    #[inline]
    pub fn reads(&self, instance: u32) -> bool {
        self.views[instance as usize].is_some()
    }

    pub fn instances(&self) -> impl Iterator<Item = u32> {
        self.instances.iter().copied()
    }

    /// For an instance that is read.
    pub fn representative(&mut self, instance: u32, local: LocalId) -> LocalId {
        let View { inputs, by_local, by_cells } = self.views[instance as usize].as_mut().expect("it is read");
        *by_local.entry(local).or_insert_with(|| {
            let mut cells = Vec::new();
            self.system.locals_of(instance).read_cells(local, &mut cells);
            let seen = |input: &Input| &cells[input.source as usize..][..self.system.types().cells(input.source_type)];
            *by_cells.entry(inputs.iter().flat_map(seen).copied().collect()).or_insert(local)
        })
    }
}
