//! Names, types and elaboration for one run: syntax to IR to a [`Program`].
//!
//! Declarations are resolved when first used, so their order does not matter. What an error or an unknown
//! parameter hides is [`Kind::Unknown`], which matches everything, so that checking goes on without echoes.

mod assumptions;
mod automata;
mod bags;
mod binders;
mod build;
mod builtins;
mod claims;
mod clocks;
mod collections;
mod constants;
mod events;
mod expectations;
mod expressions;
mod fields;
mod formulas;
mod inheritance;
mod instance_functions;
mod listings;
mod locals;
mod members;
mod messages;
mod operators;
mod optional;
mod outlines;
mod paths;
mod patterns;
mod record;
mod routines;
mod scenarios;
mod scopes;
mod sequences;
mod statements;
mod survey;
mod symmetry;
mod transitions;
mod types;
mod wiring;

pub use inheritance::with_inherited_items;

use crate::ir::{Effects, Expr, Kind, LocalId, RoutineId, Tables};
use crate::{Diagnostic, Diagnostics, Specification};
use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};
use instance_functions::Watched;
use rendez_runtime::bytecode::{Program, TypeId, Types};
use rendez_runtime::vm::Vm;
use rendez_syntax::ast::{Name, Span};
use scopes::{Scope, ScopeId, Symbol, SymbolId};

pub struct Checker<'a> {
    sources: &'a crate::Sources,
    files: &'a [crate::load::File<'a>],
    definitions: &'a [(Name<'a>, rendez_syntax::ast::Expr<'a>)],
    swept: &'a [(Name<'a>, std::ops::RangeInclusive<i64>)],
    checked: &'a std::cell::RefCell<HashSet<u32>>,
    budget: &'a rendez_runtime::budget::Budget,
    index: Option<&'a std::cell::RefCell<crate::index::Index>>,
    arena: &'a Bump,
    diagnostics: &'a mut Diagnostics,
    /// Counts what was hidden or reported, so that such code is never run.
    unknowns: usize,
    /// Set while checking what the run does not use: errors that depend on values are not reported.
    lenient: bool,

    types: Types,
    tables: Tables<'a>,
    vm: Option<Vm>,
    /// A file's scope has the file's number.
    scopes: Vec<Scope<'a>>,
    symbols: Vec<Symbol<'a>>,
    type_names: HashMap<u32, &'a str>,
    constructor_names: HashSet<&'a str>,
    /// A routine is checked once for each list of type arguments, and for each instance in which a claim calls it.
    routines: HashMap<(SymbolId, Vec<TypeId>, Option<Watched>), RoutineId>,
    /// The instance whose function is being checked for a claim.
    watched: Option<Watched>,
    open_routines: HashSet<SymbolId>,
    /// What each role of a channel sends; `None` while that is being resolved.
    role_types: HashMap<(SymbolId, usize), Option<TypeId>>,
    /// The declared types that stand for clocks, with the types of their values.
    clock_types: HashMap<SymbolId, TypeId>,
    body: Body<'a>,

    interfaces: Vec<automata::Interface<'a>>,
    network: wiring::Network<'a>,
    scenario: scenarios::Scenario<'a>,
    program: Program,
}

/// The piece of code being checked.
#[derive(Default)]
struct Body<'a> {
    scope: ScopeId,
    role: Role,
    bindings: Vec<Binding<'a>>,
    /// Inside a constant expression, the bindings before this one are out of reach.
    constant_from: Option<usize>,
    /// Inside a loop over an empty range, which may name instances that do not exist.
    never_runs: bool,
    /// Set while the hint is the type of a value that is written out, whose ranges nobody has declared.
    hint_is_a_guess: bool,
    effects: Effects,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Expression,
    Function(TypeId),
    /// A procedure or a transition.
    Action,
}

#[derive(Clone, Copy)]
struct Binding<'a> {
    name: Name<'a>,
    local: LocalId,
    kind: BindingKind,
    is_used: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BindingKind {
    Variable,
    /// By a pattern or a binder.
    Bound,
    /// A `var` without a type, whose value is a collection that is written out. That type has room for no other value.
    WrittenOut,
}

impl<'a> Checker<'a> {
    pub fn new(specification: &'a Specification<'_>, arena: &'a Bump, diagnostics: &'a mut Diagnostics) -> Self {
        let mut checker = Checker {
            sources: &specification.sources,
            files: &specification.files,
            definitions: &specification.definitions,
            swept: &specification.swept,
            checked: &specification.checked,
            budget: &specification.budget,
            index: specification.index.as_deref(),
            arena,
            diagnostics,
            unknowns: 0,
            lenient: false,
            types: Types::default(),
            tables: Tables::default(),
            vm: None,
            scopes: Vec::new(),
            symbols: Vec::new(),
            type_names: HashMap::new(),
            constructor_names: HashSet::new(),
            routines: HashMap::new(),
            watched: None,
            open_routines: HashSet::new(),
            role_types: HashMap::new(),
            clock_types: HashMap::new(),
            body: Body::default(),
            interfaces: Vec::new(),
            network: Default::default(),
            scenario: Default::default(),
            program: Program::default(),
        };
        checker.declare_files();
        checker
    }

    pub fn into_program(self) -> Program {
        Program { types: self.types, ..self.program }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.unknowns += usize::from(diagnostic.is_error);
        self.diagnostics.push(diagnostic);
    }

    fn error(&mut self, at: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(at, message));
    }

    fn wrong<T>(&mut self, at: Span, message: impl Into<String>) -> Option<T> {
        self.error(at, message);
        None
    }

    /// Reports what other values of the constants might mend.
    fn report_of_values(&mut self, diagnostic: Diagnostic) {
        if self.lenient { self.unknowns += 1 } else { self.report(diagnostic) }
    }

    fn value_error(&mut self, at: Span, message: impl Into<String>) {
        self.report_of_values(Diagnostic::error(at, message));
    }

    /// Goes back to an earlier count, after checking code that the program will not contain.
    fn forget_unknowns(&mut self, earlier: usize) {
        if !self.diagnostics.has_errors() {
            self.unknowns = earlier;
        }
    }

    /// Whether all of the program is known. If not, that has been reported, or is now.
    pub fn is_complete(&mut self) -> bool {
        if self.unknowns > 0 && !self.diagnostics.has_errors() {
            self.report(Diagnostic::general("a constant or a type that this scenario needs cannot be computed"));
        }
        self.unknowns == 0
    }

    fn unknown(&mut self, at: Span) -> Expr<'a> {
        self.unknowns += 1;
        self.node(Kind::Unknown, Types::UNKNOWN, at)
    }

    fn reject(&mut self, at: Span, message: impl Into<String>) -> Expr<'a> {
        self.error(at, message);
        self.unknown(at)
    }

    /// Checks a separate piece of code, whose names come from `scope`.
    fn within<T>(&mut self, scope: ScopeId, role: Role, job: impl FnOnce(&mut Self) -> T) -> (T, Effects) {
        let outer = std::mem::replace(&mut self.body, Body { scope, role, ..Body::default() });
        let result = crate::with_stack(|| job(self));
        (result, std::mem::replace(&mut self.body, outer).effects)
    }

    fn in_scope<T>(&mut self, scope: ScopeId, job: impl FnOnce(&mut Self) -> T) -> T {
        self.within(scope, Role::Expression, job).0
    }

    fn quote(&self, at: Span) -> String {
        self.sources.quote(crate::diagnostics::span(at))
    }
}

/// "1 field", "2 fields".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
