//! A permutation of the identities, and what it does to values.

use crate::bytecode::{Type, TypeId, Types, set_bits};

/// An identity's number among those of all symmetric types.
pub type Id = u16;

/// Numbers the identities, type after type.
#[derive(Clone)]
pub struct Identities {
    /// Each type with its first number.
    firsts: Vec<(TypeId, Id)>,
    pub count: Id,
}

impl Identities {
    /// `None` if there are too many.
    pub fn of(types: &Types, symmetric: &[TypeId]) -> Option<Self> {
        let mut all = Identities { firsts: Vec::new(), count: 0 };
        for &ty in symmetric {
            all.firsts.push((ty, all.count));
            all.count = all.count.checked_add(types.count(ty) as Id)?;
        }
        Some(all)
    }

    pub fn id(&self, ty: TypeId, value: i64) -> Id {
        self.firsts.iter().find(|first| first.0 == ty).expect("a symmetric type of the program").1 + value as Id - 1
    }
}

/// By identity: what it becomes.
pub type Images = Vec<Id>;

pub fn inverse(images: &[Id]) -> Images {
    let mut inverse = images.to_vec();
    for (id, &image) in (0..).zip(images) {
        inverse[usize::from(image)] = id;
    }
    inverse
}

/// First one, then the other.
pub fn compose(first: &[Id], then: &[Id]) -> Images {
    first.iter().map(|&id| then[usize::from(id)]).collect()
}

#[derive(Clone, Copy)]
pub struct Renaming<'r> {
    pub types: &'r Types,
    pub identities: &'r Identities,
    pub images: &'r [Id],
}

impl Renaming<'_> {
    pub fn value(self, ty: TypeId, cells: &[i64]) -> Vec<i64> {
        let mut renamed = cells[..self.types.cells(ty)].to_vec();
        self.write(ty, cells, &mut renamed);
        renamed
    }

    /// For the value at this position in its type.
    pub fn ordinal(self, ty: TypeId, ordinal: u64) -> u64 {
        match self.types[ty] {
            Type::Symmetric(..) => self.identity(ty, ordinal as i64 + 1) as u64 - 1,
            _ if self.types.has_identities(ty) => self.types.ordinal(ty, &self.value(ty, &self.types.nth(ty, ordinal))),
            _ => ordinal,
        }
    }

    fn identity(self, ty: TypeId, value: i64) -> i64 {
        let id = self.identities.id(ty, value);
        value + i64::from(self.images[usize::from(id)]) - i64::from(id)
    }

    pub fn write(self, ty: TypeId, cells: &[i64], out: &mut [i64]) {
        let types = self.types;
        let size = self.types.cells(ty);
        out[..size].copy_from_slice(&cells[..size]);
        match types[ty] {
            _ if !types.has_identities(ty) => {}
            Type::Symmetric(..) => out[0] = self.identity(ty, cells[0]),
            Type::Set(element) => {
                let unused = types.set_bits(element) - types.count(element);
                out[..size].fill(0);
                for bit in set_bits(&cells[..size]).map(|bit| self.ordinal(element, bit - unused) + unused) {
                    out[bit as usize / 64] |= 1 << (bit % 64);
                }
            }
            Type::Array { index, element } => {
                for at in 0..types.count(index) {
                    let [from, to] = [at, self.ordinal(index, at)].map(|at| at as usize * types.stride(element));
                    self.write(element, &cells[from..], &mut out[to..]);
                }
            }
            _ => {
                for (part, at) in types.parts(ty, types.head(ty, cells)) {
                    self.write(part, &cells[at..], &mut out[at..]);
                }
            }
        }
    }
}
