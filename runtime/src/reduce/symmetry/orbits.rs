//! The sets of instances that renamings turn into each other, and the coverage that they share.

use super::Symmetry;
use super::renaming::{Id, Images};
use crate::bytecode::Program;
use crate::space::Coverage;

impl Symmetry {
    /// What one instance was seen to do, the others of its orbit do in the renamed runs.
    pub fn share(&self, program: &Program, coverage: &mut Coverage) {
        for orbit in self.orbits(program) {
            let first = orbit[0];
            for &instance in &orbit {
                add_coverage(coverage, instance, first);
            }
            for &instance in &orbit {
                add_coverage(coverage, first, instance);
            }
        }
    }

    /// Renamings from which all others can be composed: for each class, a swap and a rotation.
    pub(super) fn generators(&self) -> Vec<Images> {
        let mut generators = Vec::new();
        for class in self.classes.iter().filter(|class| class.len() > 1) {
            generators.push(self.rotation(&class[..2]));
            generators.push(self.rotation(class));
        }
        generators
    }

    /// Turns each of these identities into the next, and the last into the first.
    fn rotation(&self, ids: &[Id]) -> Images {
        let mut images = self.unchanged();
        for (position, &id) in ids.iter().enumerate() {
            images[usize::from(id)] = ids[(position + 1) % ids.len()];
        }
        images
    }

    pub(super) fn orbits(&self, program: &Program) -> Vec<Vec<u32>> {
        let generators = self.generators();
        let mut is_seen = vec![false; program.instances.len()];
        let mut orbits = Vec::new();
        for first in 0..program.instances.len() as u32 {
            if is_seen[first as usize] {
                continue;
            }

            let mut orbit = Vec::new();
            let mut waiting = vec![first];
            while let Some(instance) = waiting.pop() {
                if !is_seen[instance as usize] {
                    is_seen[instance as usize] = true;
                    orbit.push(instance);
                    waiting.extend(generators.iter().map(|images| self.instance(program, instance, images)));
                }
            }
            orbits.push(orbit);
        }
        orbits
    }
}

/// Credits one instance with what another has covered.
fn add_coverage(coverage: &mut Coverage, from: u32, to: u32) {
    let from = coverage.instances[from as usize].clone();
    let to = &mut coverage.instances[to as usize];
    for (has_fired, other) in to.fired.iter_mut().zip(from.fired) {
        *has_fired |= other;
    }
    for (is_entered, other) in to.entered.iter_mut().zip(from.entered) {
        *is_entered |= other;
    }
}
