//! Symmetric types: what keeps their identities interchangeable.
//!
//! Outside claims no identity can be written, ordered or defaulted to. Every one comes from a binder that goes
//! through them all, so constants, arguments, links and code all commute with a renaming.

mod defaults;
mod layout;
mod loops;
mod walk;

use super::Checker;
use super::constants::Constant;
use super::scopes::ScopeId;
use crate::ir::{Action, Expr, Kind, RoutineId};
use crate::{Diagnostic, limits};
use rendez_runtime::bytecode::{Declaration, Type, TypeId, TypedCells, Types};
use rendez_syntax::ast::{self, Span};

/// What checking has learnt that the types do not show.
#[derive(Default)]
pub(super) struct Notes {
    /// The scope of the claim at hand, in which identities may be named, and those that were.
    naming: Option<(ScopeId, Vec<TypedCells>)>,
    /// The interface, and the first port of the array.
    multicasts: Vec<(Option<usize>, i64)>,
    /// The interface, and the register of the variable.
    resets: Vec<(Option<usize>, usize, Span)>,
}

impl<'a> Checker<'a> {
    /// `symmetric(count)`
    pub(super) fn symmetric_type(&mut self, written: ast::Type<'a>, args: &[ast::Expr<'a>]) -> Option<TypeId> {
        let (Some(&name), [count]) = (self.type_names.get(&written.span.start), args) else {
            return self
                .wrong(written.span, "a symmetric type is declared by itself, as in `type Node = symmetric(3);`");
        };
        let (at, count) = (count.span, self.constant_number(count)?);
        if !(1..=limits::IDENTITIES).contains(&count) {
            self.value_error(at, format!("a symmetric type has 1 to {} identities, not {count}", limits::IDENTITIES));
            return None;
        }
        Some(self.types.intern(Type::Symmetric(Declaration { name: name.into(), position: written.span.start }, count)))
    }

    /// Says that `what` would treat the identities in `ty` differently.
    pub(super) fn breaks_symmetry(&mut self, what: &str, ty: TypeId, at: Span, help: &str) -> Expr<'a> {
        self.report(self.asymmetry(what, ty, at).hint(help));
        self.unknown(at)
    }

    fn asymmetry(&self, what: &str, ty: TypeId, at: Span) -> Diagnostic {
        let name = self.types.name(self.types.identities_in(ty).unwrap_or(ty));
        Diagnostic::error(at, format!("{what} would break the symmetry of `{name}`"))
    }

    /// Lets the code of `job`, but not the declarations that it uses, name identities. Gives those that it named.
    pub(super) fn naming_identities<T>(&mut self, job: impl FnOnce(&mut Self) -> T) -> (T, Vec<TypedCells>) {
        let scope = self.new_scope(self.body.scope);
        let outer = self.scenario.symmetry.naming.replace((scope, Vec::new()));
        let result = self.in_scope(scope, job);
        (result, std::mem::replace(&mut self.scenario.symmetry.naming, outer).unwrap_or_default().1)
    }

    /// Records that the claim at hand depends on these values.
    pub(super) fn single_out(&mut self, values: &[Constant]) {
        if let Some((_, named)) = &mut self.scenario.symmetry.naming {
            let identities = values.iter().filter(|value| self.types.has_identities(value.ty));
            named.extend(identities.map(|value| (value.ty, value.cells.to_vec())));
        }
    }

    /// A number where an identity of `ty` is expected.
    pub(super) fn identity(&mut self, number: i64, ty: TypeId, at: Span) -> Expr<'a> {
        let mut enclosing = std::iter::successors(Some(self.body.scope), |&scope| self.scopes[scope].parent);
        if !self.scenario.symmetry.naming.as_ref().is_some_and(|naming| enclosing.any(|scope| scope == naming.0)) {
            let help = "only a claim can name an identity; take one from a parameter, a message, `any` or `choose`";
            return self.breaks_symmetry(&format!("naming the identity {number}"), ty, at, help);
        } else if !(1..=self.types.count(ty) as i64).contains(&number) {
            self.value_error(at, format!("`{}` has no identity {number}", self.types.name(ty)));
            return self.unknown(at);
        }
        self.single_out(&[Constant { ty, cells: &[number] }]);
        self.literal(&[number], ty, at)
    }

    /// Whether an array over `index` may be written or matched element by element; if not, says so.
    pub(super) fn may_list(&mut self, index: TypeId, at: Span) -> bool {
        if self.types.has_identities(index) {
            let help = format!("write `[i: {} | …]`, or use a quantifier", self.types.name(index));
            self.breaks_symmetry("listing this array's elements in order", index, at, &help);
        }
        !self.types.has_identities(index)
    }

    /// Two whole arrays of ips are joined position by position.
    pub(super) fn require_same_identities(&mut self, indices: [Option<TypeId>; 2], at: Span) {
        if let [Some(a), Some(b)] = indices
            && !(self.types.includes(a, b) || indices.contains(&Some(Types::UNKNOWN)))
            && let Some(ty) = [a, b].into_iter().find(|&ty| self.types.has_identities(ty))
        {
            let what = format!("joining ips over `{}` to ips over `{}`", self.types.name(a), self.types.name(b));
            self.breaks_symmetry(&what, ty, at, "give both arrays the same index type");
        }
    }

    pub(super) fn note_output(&mut self, output: Action<'a>) {
        self.body.effects.outputs = true;
        if let Action::Multicast { first, set, .. } = output
            && let Type::Set(index) = self.types[set.ty]
        {
            let unused_bits = self.types.first_set_bit(index) as i64;
            self.scenario.symmetry.multicasts.push((self.scopes[self.body.scope].interface, first + unused_bits));
        }
    }

    /// A parked procedure keeps the address of a `var` argument, in which no renaming could find the identity.
    pub(super) fn note_call(&mut self, routine: RoutineId, args: &[Expr<'a>]) {
        if !self.tables.routines[routine].effects.outputs {
            return;
        }
        self.body.effects.outputs = true;
        for (param, &arg) in self.tables.routines[routine].params.clone().into_iter().zip(args) {
            let by_identity = |place: Expr| match (place.kind, walk::base_of(place).map(|base| &self.types[base.ty])) {
                (Kind::Index(..), Some(&Type::Array { index, .. })) => self.types.identities_in(index),
                _ => None,
            };
            let mut path = std::iter::successors(Some(arg), |&place| walk::base_of(place));
            if let Some(ty) = path.find_map(by_identity).filter(|_| self.tables.locals[param].by_reference) {
                let what = "a reference to this element, held across an `output`,";
                self.breaks_symmetry(what, ty, arg.span, "pass the index instead");
            }
        }
    }
}
