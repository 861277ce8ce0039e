//! A scenario: the system that it takes over, the constants and parts that it replaces, and its sweep.

use super::Checker;
use super::automata::Members;
use super::constants::{Argument, Constant};
use super::inheritance::{visible_items, with_inherited_items};
use super::scopes::{Entity, Progress, ScopeId, Sort, SymbolId};
use crate::{Diagnostic, Setting, did_you_mean};
use hashbrown::HashMap;
use rendez_runtime::bytecode::{Type, TypeId, Types};
use rendez_syntax::ast::{self, ExprKind, Item, Name, System, TypeKind};

#[derive(Default)]
pub(super) struct Scenario<'a> {
    pub scope: ScopeId,
    written: Option<&'a System<'a>>,
    members: Members<'a>,
    varies: Vec<(&'a ast::Vary<'a>, SymbolId)>,
    choices: Vec<u64>,
    /// The constants that the scenario or the command line sets.
    settings: Vec<SymbolId>,
    /// What takes the place of routines and named transitions, by module.
    patches: HashMap<SymbolId, Vec<Item<'a>>>,
    pub symmetry: super::symmetry::Notes,
    pub premises: super::assumptions::Premises<'a>,
}

enum Domain<'a> {
    All(TypeId),
    Listed(TypeId, Vec<&'a [i64]>),
}

pub(super) fn replaceable_name<'a>(item: &Item<'a>) -> Option<(bool, Name<'a>)> {
    match item {
        Item::Routine(routine) => Some((true, routine.name)),
        Item::Transition(transition) => Some((false, transition.name?)),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    /// Declares a system's or a scenario's own names.
    pub(super) fn open_system(&mut self, file: usize, system: &'a System<'a>) -> (ScopeId, Members<'a>) {
        let scope = self.new_scope(file);
        self.scopes[scope].in_system = true;
        system.items.iter().for_each(|item| self.declare_item(scope, item));
        self.declare_instances(scope, system.items);
        self.mark_checked(system.name);
        (scope, system.items.iter().map(|&item| (scope, item)).collect())
    }

    fn base_system(&mut self, name: Name) -> Option<(usize, &'a System<'a>)> {
        let visible = visible_items(self.files);
        let all: Vec<_> = visible
            .clone()
            .filter_map(|(file, item)| if let Item::System(system) = item { Some((file, system)) } else { None })
            .collect();
        let scenarios: Vec<&str> = visible
            .filter_map(|(_, item)| if let Item::Scenario(one) = item { Some(one.name.text) } else { None })
            .collect();
        match all.iter().filter(|(_, system)| system.name.text == name.text).collect::<Vec<_>>()[..] {
            [found] | [found @ (0, _), ..] => return Some(*found),
            [] if scenarios.contains(&name.text) => {
                self.error(name.span, format!("`{}` would extend itself", name.text))
            }
            [] => {
                let help = did_you_mean(name.text, all.iter().map(|(_, system)| system.name.text).chain(scenarios));
                self.report(
                    Diagnostic::error(name.span, format!("unknown system or scenario `{}`", name.text)).help(help),
                );
            }
            _ => self.error(name.span, format!("two imported files declare the system `{}`", name.text)),
        }
        None
    }

    /// Sets up the scenario's names. `choices` are the positions of the values of the constants that `-D` sweeps, and then
    /// of its first `vary`s.
    pub fn enter_scenario(&mut self, index: usize, choices: &[u64]) {
        let mut scenarios = self.files[0]
            .items
            .iter()
            .filter_map(|item| if let Item::Scenario(one) = item { Some(*one) } else { None });
        let own = scenarios.nth(index).expect("the index of a scenario");
        let whole = with_inherited_items(self.files, own);
        let written = &*self.arena.alloc(System { name: own.name, base: whole.base, items: self.list(&whole.items) });
        let base =
            written.base.and_then(|name| self.base_system(name)).map(|(file, system)| self.open_system(file, system));
        let (scope, own) = self.open_system(0, written);
        let (swept, choices) = choices.split_at(self.swept.len().min(choices.len()));
        self.scenario = Scenario { scope, written: Some(written), choices: choices.to_vec(), ..Scenario::default() };
        for item in written.items {
            let symbol = match *item {
                Item::Vary(vary) => {
                    let symbol = self.declare(scope, vary.name, Entity::Varied(self.scenario.varies.len()));
                    self.scenario.varies.push((vary, symbol));
                    symbol
                }
                Item::Constant(constant) => self.scopes[scope].names[constant.name.text],
                Item::Instance(family, _) => {
                    let first = base.as_ref().and_then(|base| self.scopes[base.0].names.get(family.name.text));
                    first
                        .map(|&first| self.symbols[first].name)
                        .into_iter()
                        .for_each(|first| self.duplicate(family.name, first));
                    continue;
                }
                _ => continue,
            };
            let name = self.symbols[symbol].name;
            let of_system = base.as_ref().and_then(|base| self.scopes[base.0].names.get(name.text).copied());
            if let Some(original) =
                of_system.or_else(|| self.declaration(0, name, Sort::Value)).filter(|&one| self.is_replaceable(one))
            {
                self.replace(original, symbol);
            }
            self.scenario.settings.push(symbol);
        }
        if let Some((base_scope, members)) = base {
            self.inherit(scope, base_scope);
            self.scenario.members = members;
        } else if written.base.is_some() {
            // Without its system, all else that is wrong with the scenario is an echo.
            self.scenario.written = None;
        }
        self.scenario.members.extend(own);
        let mut definitions = self.definitions.to_vec();
        for ((name, range), &position) in self.swept.iter().zip(swept) {
            let kind = ExprKind::Number(range.start().wrapping_add_unsigned(position));
            definitions.push((*name, self.arena.alloc(ast::Node { kind, span: name.span, height: 1 })));
        }
        for (name, value) in definitions {
            if let Some(original) = self.declaration(scope, name, Sort::Value).filter(|&one| self.is_replaceable(one)) {
                let symbol = self.new_symbol(scope, name, Entity::Defined(value));
                self.replace(original, symbol);
                if !self.scenario.settings.contains(&original) {
                    self.scenario.settings.push(symbol);
                }
            }
        }
    }

    fn is_replaceable(&self, symbol: SymbolId) -> bool {
        let symbol = &self.symbols[symbol];
        symbol.entity.is_replaceable_constant() && !self.files[self.file_of(symbol.scope)].is_library()
    }

    fn replace(&mut self, original: SymbolId, replacement: SymbolId) {
        self.symbols[original].replaced_by = Some(replacement);
        self.symbols[replacement].replaces = Some(original);
    }

    fn in_force(&self, symbol: SymbolId) -> SymbolId {
        std::iter::successors(Some(symbol), |&symbol| self.symbols[symbol].replaced_by).last().unwrap_or(symbol)
    }

    pub fn replaceable_constants(&self) -> Vec<String> {
        let is_constant = |name: &&str| {
            self.candidates(self.scenario.scope, name, Sort::Value).first().is_some_and(|&one| self.is_replaceable(one))
        };
        self.visible_symbols(self.scenario.scope)
            .map(|symbol| symbol.name.text)
            .filter(is_constant)
            .map(String::from)
            .collect()
    }

    fn domain(&mut self, level: usize) -> Option<Domain<'a>> {
        let domain @ (Domain::All(ty) | Domain::Listed(ty, _)) = self.written_domain(level)?;
        if self.types.has_identities(ty) {
            let at = self.scenario.varies[level].0.domain.span;
            self.breaks_symmetry("a run for each value", ty, at, "let the model pick one, with `initialize any`");
            return None;
        }
        Some(domain)
    }

    fn written_domain(&mut self, level: usize) -> Option<Domain<'a>> {
        let (vary, symbol) = self.scenario.varies[level];
        self.in_scope(self.scenario.scope, |checker| {
            let values = match vary.domain.kind {
                TypeKind::Named(values) if !checker.names_a_type(values) => values,
                _ => return Some(checker.ty(vary.domain)).filter(|&ty| ty != Types::UNKNOWN).map(Domain::All),
            };
            let needs_hint = checker.need_for_hint(values) > 1;
            let hint = checker.declared_type(symbol).or_else(|| needs_hint.then(|| checker.replaced_type(symbol))?);
            // Listed values are taken one by one, so that they may be of a type too large for a set.
            if let ExprKind::Set(listed) = values.kind
                && !listed.iter().any(|one| matches!(one.kind, ExprKind::Range(..)))
            {
                let list = checker.evaluate(|checker| {
                    let hint = hint.map(|element| checker.types.intern(Type::Sequence { capacity: 0, element }));
                    checker.list_literal(listed, hint, values.span)
                })?;
                let ty = checker.member_type(list.ty)?;
                let (stride, cells) = (checker.types.stride(ty), checker.types.cells(ty));
                let mut all: Vec<&[i64]> = list.cells[1..].chunks(stride).map(|value| &value[..cells]).collect();
                match checker.types.count(ty) {
                    u64::MAX => all.sort_unstable(),
                    _ => all.sort_by_key(|value| checker.types.ordinal(ty, value)),
                }
                all.dedup();
                return Some(Domain::Listed(ty, all));
            }
            let set = checker.evaluate(|checker| {
                let hint = hint
                    .map(|element| checker.types.intern(Type::Set(element)))
                    .filter(|&set| checker.types.cells(set) <= 64);
                let set = checker.expression(values, hint);
                if let Type::Set(_) = checker.types[set.ty] { set } else { checker.mismatch(set, "a set or a type") }
            })?;
            let ty = checker.member_type(set.ty)?;
            Some(Domain::Listed(
                ty,
                checker.types.members(ty, set.cells).iter().map(|member| checker.list(member)).collect(),
            ))
        })
    }

    pub fn vary_count(&mut self, level: usize) -> u64 {
        match self.domain(level) {
            _ if self.symbols[self.scenario.varies[level].1].replaced_by.is_some() => 1,
            Some(Domain::All(ty)) => self.types.count(ty),
            Some(Domain::Listed(_, all)) => all.len() as u64,
            None => 0,
        }
    }

    pub fn vary_admits(&mut self, level: usize) -> bool {
        let Some(condition) = self.scenario.varies[level].0.provided else { return true };
        let value = self.in_scope(self.scenario.scope, |checker| checker.constant_of(condition, Types::BOOLEAN));
        value.is_some_and(|value| value.cells[0] != 0)
    }

    pub(super) fn vary_type(&mut self, level: usize) -> Option<TypeId> {
        self.domain(level).map(|(Domain::All(ty) | Domain::Listed(ty, _))| ty)
    }

    pub(super) fn varied_value(&mut self, level: usize) -> Option<Constant<'a>> {
        let (vary, symbol) = self.scenario.varies[level];
        let Some(&choice) = self.scenario.choices.get(level) else {
            return self
                .wrong(vary.name.span, format!("`{}` is needed before its `vary` gives it a value", vary.name.text));
        };
        let value = match self.domain(level)? {
            Domain::All(ty) => Constant { ty, cells: self.list(&self.types.nth(ty, choice)) },
            Domain::Listed(ty, all) => Constant { ty, cells: all.get(choice as usize)? },
        };
        let Some(declared) = self.declared_type(symbol) else { return Some(value) };
        self.evaluate(|checker| {
            let value = checker.constant_expression(Some(value), vary.domain.span);
            checker.coerce(value, declared)
        })
    }

    fn replace_parts(&mut self, items: &[Item<'a>]) {
        for item in items {
            match *item {
                Item::Replace { old, new } => self.replace_declaration(old, new),
                Item::Patch { module: name, items } => {
                    let symbol = self.declaration(self.body.scope, name, Sort::Module);
                    let Some((symbol, Entity::Module(module))) =
                        symbol.map(|symbol| (symbol, self.symbols[symbol].entity))
                    else {
                        self.undeclared(name, Sort::Module, "module", &[]);
                        continue;
                    };
                    let known: Vec<_> = module.items.iter().filter_map(replaceable_name).collect();
                    for item in items {
                        match replaceable_name(item) {
                            Some((kind, name)) if known.iter().any(|one| one.0 == kind && one.1.text == name.text) => {}
                            Some((kind, name)) => {
                                let known: Vec<&str> =
                                    known.iter().filter(|one| one.0 == kind).map(|one| one.1.text).collect();
                                self.no_member(
                                    name,
                                    &format!("`{}`", module.name.text),
                                    if kind { "routine" } else { "transition" },
                                    &known,
                                );
                            }
                            None => self.error(name.span, "`replace in` takes routines and named transitions only"),
                        }
                    }
                    self.scenario.patches.entry(symbol).or_default().extend(items);
                }
                _ => {}
            }
        }
    }

    fn replace_declaration(&mut self, old: Name, new: Name) {
        let sort = if self.peek(old.text, Sort::Module).is_some() { Sort::Module } else { Sort::Value };
        let [original, replacement] = [old, new].map(|name| {
            let symbol = self.declaration(self.body.scope, name, sort);
            let symbol =
                symbol.filter(|&one| matches!(self.symbols[one].entity, Entity::Module(_) | Entity::Routine(_)));
            if symbol.is_none() {
                self.undeclared(name, sort, "module or routine", &[]);
            }
            symbol
        });
        let Some((original, replacement)) = original.zip(replacement) else { return };
        if self.symbols[original].replaced_by.is_some() || self.in_force(replacement) == original {
            return self.error(old.span, format!("`{}` is replaced twice, or by itself", old.text));
        }
        self.replace(original, replacement);
    }

    /// The items of a module, with the scenario's replacements in place.
    pub(super) fn patched(&self, module: SymbolId, items: &[Item<'a>]) -> Vec<Item<'a>> {
        let key = |item| replaceable_name(item).map(|(kind, name)| (kind, name.text));
        let patches = self.scenario.patches.get(&module).map_or(&[][..], Vec::as_slice);
        items
            .iter()
            .map(|item| *patches.iter().rfind(|patch| key(item).is_some() && key(patch) == key(item)).unwrap_or(item))
            .collect()
    }

    pub fn elaborate_scenario(&mut self) {
        let Some(written) = self.scenario.written else { return };
        let (scope, members) = (self.scenario.scope, self.scenario.members.clone());
        self.in_scope(scope, |checker| checker.replace_parts(written.items));
        self.elaborate(&members, written.name);
        for level in 0..self.scenario.varies.len() {
            // That a `vary` names itself in its own condition is no use of it.
            let symbol = self.in_force(self.scenario.varies[level].1);
            let was_used = self.symbols[symbol].is_used;
            self.vary_admits(level);
            self.symbols[symbol].is_used = was_used;
        }
        for symbol in self.scenario.settings.clone() {
            self.resolve(self.in_force(symbol), written.name.span);
        }
        if self.unknowns > 0 {
            return;
        }
        for symbol in self.scenario.settings.clone() {
            let name = self.symbols[symbol].name;
            if self.symbols[symbol].replaces.is_none() && !self.symbols[self.in_force(symbol)].is_used {
                let help = did_you_mean(name.text, self.replaceable_constants().iter().map(String::as_str));
                self.report(
                    Diagnostic::error(name.span, format!("`{}` replaces no constant and is never used", name.text))
                        .help(help),
                );
            }
        }
        for item in written.items {
            let (Item::Replace { old: name, .. } | Item::Patch { module: name, .. }) = *item else { continue };
            let found = [Sort::Module, Sort::Value].into_iter().find_map(|sort| self.declaration(scope, name, sort));
            if found.is_some_and(|symbol| !self.symbols[symbol].is_used) {
                self.error(
                    name.span,
                    format!("this scenario never uses `{}`, so replacing it changes nothing", name.text),
                );
            }
        }
    }

    /// Builds the program of a system or a scenario.
    pub(super) fn elaborate(&mut self, members: &Members<'a>, name: Name) {
        self.wire(members, None);
        if self.network.nodes.is_empty() && self.unknowns == 0 {
            self.value_error(name.span, format!("`{}` has no instances, so there is nothing to check", name.text));
        }
        self.number_topics();
        self.assumptions(members);
        self.program.claims = self.claims(members, name.span);
        self.ask_for_a_run(name.span);
        let mut scopes: Vec<ScopeId> = members.iter().map(|member| member.0).collect();
        scopes.dedup();
        self.locate_identities(&scopes);
        scopes.into_iter().for_each(|scope| self.check_unused(scope, |_, _| true));
    }

    /// The constants that the run was given, then the other constants of its files and system that it used.
    pub fn settings(&self) -> Vec<Setting> {
        let is_default = |&symbol: &SymbolId| {
            let one = &self.symbols[symbol];
            let is_outermost = one.scope < self.files.len()
                || self.scopes[one.scope].in_system && self.scopes[one.scope].interface.is_none();
            is_outermost
                && one.is_used
                && one.replaces.or(one.replaced_by).is_none()
                && self.is_replaceable(symbol)
                && !self.scenario.settings.contains(&symbol)
        };
        let set = self.scenario.settings.iter().map(|&symbol| (self.in_force(symbol), true));
        let setting = |(symbol, is_set): (SymbolId, bool)| {
            let symbol = &self.symbols[symbol];
            let Progress::Done(Argument::Value(Some(value))) = symbol.progress else { return None };
            let is_chosen = matches!(symbol.entity, Entity::Varied(_) | Entity::Defined(_));
            Some(Setting {
                name: symbol.name.text.into(),
                value: self.types.value(value.ty, value.cells),
                is_set,
                is_chosen,
            })
        };
        set.chain((0..self.symbols.len()).filter(is_default).map(|symbol| (symbol, false)))
            .filter_map(setting)
            .collect()
    }
}
