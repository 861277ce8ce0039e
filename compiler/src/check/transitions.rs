//! Transitions and their clauses.

use super::build::stmt;
use super::constants::{Argument, Constant};
use super::outlines::Outline;
use super::patterns::Match;
use super::scopes::{Entity, ScopeId};
use super::{Checker, Role};
use crate::Diagnostic;
use crate::diagnostics::span;
use crate::ir::{self, Action, Kind};
use rendez_runtime::bytecode::{
    Delay, Fairness, MOST_TICKS, NoteKind, Provided, Transition, Trigger, Type, TypeId, Types, WEAKEST,
};
use rendez_syntax::ast::{self, Clause, Name};
use std::hash::Hasher;

pub(super) struct When<'a> {
    trigger: Trigger,
    /// Where the code finds the position of the ip, and the message.
    pub received: Option<(ir::LocalId, ir::LocalId)>,
    pub matches: ir::Expr<'a>,
}

fn keyword(clause: &Clause) -> &'static str {
    match clause {
        Clause::From(_) => "from",
        Clause::To(_) => "to",
        Clause::When(..) => "when",
        Clause::Provided(_) | Clause::Otherwise => "provided",
        Clause::Any(_) => "any",
        Clause::Priority(_) => "priority",
        Clause::Delay(..) => "delay",
        Clause::Fair { .. } => "fair",
        Clause::Preempt => "preempt",
    }
}

impl<'a> Checker<'a> {
    pub(super) fn check_clauses(&mut self, written: &ast::Transition) {
        let in_observer = self.is_in_observer();
        let has_when = written.when().is_some();
        let mut first_of_kind = hashbrown::HashMap::new();
        for (clause, at) in written.clauses {
            let word = keyword(clause);
            let first = *first_of_kind.entry(word).or_insert(*at);
            if first != *at && word != "any" {
                let error = Diagnostic::error(*at, format!("a transition has at most one `{word}` clause"));
                self.report(error.also(first, "the first one"));
            } else if written.initial && !matches!(word, "to" | "provided" | "any") {
                self.error(*at, format!("`initialize` cannot have `{word}`"));
            } else if in_observer && matches!(word, "delay" | "fair" | "preempt") {
                let error = Diagnostic::error(*at, format!("an observer only watches, so it cannot have `{word}`"));
                let help = "to wait, give it a `clock(Max)` variable, and compare that in `provided`";
                self.report(if word == "delay" { error.hint(help) } else { error });
            } else if word == "delay" && has_when {
                let error = Diagnostic::error(*at, "a transition cannot have both `when` and `delay`");
                self.report(error.hint("receive in one transition, and delay in the next"));
            } else if matches!(clause, Clause::Otherwise) && !has_when {
                self.error(*at, "`provided otherwise` needs a `when`: it takes the messages that nothing else matches");
            }
        }
    }

    pub(super) fn transition(&mut self, outline: &Outline<'a>) -> (Transition, ir::Transition<'a>) {
        let written = outline.written;
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(self.quote(written.span).replace(' ', "").as_bytes());
        let mut transition = Transition {
            name: outline.name().map(String::from),
            head: self.quote(written.head),
            signature: hasher.finish(),
            span: span(written.head),
            trigger: if written.initial { Trigger::Initialize } else { Trigger::Spontaneous },
            from: Vec::new(),
            to: None,
            enters: Vec::new(),
            any: outline.any,
            any_register: 0,
            variants: outline.variants,
            listing: None,
            guard: None,
            body: 0,
            provided: Provided::Nothing,
            otherwise: false,
            preempt: false,
            fairness: None,
            priorities: Vec::new(),
            delays: Vec::new(),
            computed_delay: None,
            timer_owners: outline.timer_owners,
            timer: outline.first_timer as u16,
        };
        let types: Vec<TypeId> = self.types.fields(outline.any).iter().map(|field| field.ty).collect();
        let types = types.into_iter().chain(std::iter::repeat(Types::UNKNOWN));
        let any = outline.any_names.iter().zip(types).map(|(&name, ty)| self.bind(name, ty)).collect();

        let mut found = Match::default();
        let mut tests = Vec::new();
        let mut received = None;
        let mut computed_delay = None;
        if let Some(when) = self.when_clause(written, &mut found) {
            transition.trigger = when.trigger;
            received = when.received;
            tests.push(when.matches);
        }
        let used_in_listing = outline.listing.iter().flat_map(|listing| &listing.names);
        for name in used_in_listing {
            self.body.bindings.iter_mut().for_each(|binding| binding.is_used |= binding.name.text == *name);
        }

        for &(clause, _) in written.clauses {
            match clause {
                Clause::When(..) | Clause::Any(_) | Clause::To(None) => {}
                Clause::From(states) => {
                    transition.from = states.iter().filter_map(|&state| self.state(state)).collect()
                }
                Clause::To(Some(state)) => transition.to = self.state(state),
                Clause::Provided(condition) => {
                    transition.provided = match condition.kind {
                        ast::ExprKind::Boolean(false) => Provided::False,
                        _ => Provided::Condition,
                    };
                    tests.push(self.condition(condition));
                }
                Clause::Otherwise => transition.otherwise = true,
                Clause::Preempt => transition.preempt = true,
                Clause::Fair { strong } => {
                    transition.fairness = Some(if strong { Fairness::Strong } else { Fairness::Weak })
                }
                Clause::Priority(priority) if outline.listing.is_some() && outline.may_be_used_in(&[priority]) => {
                    let error =
                        Diagnostic::error(priority.span, "a priority is a constant, so it cannot go by a member");
                    self.report(error.hint("go through the type instead: `any p: T do provided p in S`"));
                }
                Clause::Priority(priority) => {
                    let strength = |checker: &mut Self| Some(checker.constant_number(priority)?.min(WEAKEST - 1));
                    transition.priorities = self.for_each_variant(outline, &[priority], strength);
                }
                Clause::Delay(least, most) if self.is_computed_delay(outline, least, most) => {
                    let (bounds, widest) = self.computed_delay(least, most);
                    computed_delay = Some(bounds);
                    transition.delays = vec![widest; outline.timers];
                }
                Clause::Delay(least, most) if outline.listing.is_some() => {
                    transition.delays = self.delay(least, most).map_or(Vec::new(), |delay| vec![delay; outline.timers]);
                }
                Clause::Delay(least, most) => {
                    let bounds = [least, most.unwrap_or(least)];
                    transition.delays = self.for_each_variant(outline, &bounds, |checker| checker.delay(least, most));
                }
            }
        }
        let mut body = self.body(&written.body);
        transition.enters = std::mem::take(&mut self.body.effects.enters);
        transition.enters.sort_unstable();
        transition.enters.dedup();
        if self.is_in_observer() && !written.initial {
            body.insert(0, stmt(Action::Note(NoteKind::Taken), written.head));
        }
        self.refuse_unused(&found);
        let guard = (!tests.is_empty()).then(|| self.all(&tests, written.head));
        let bound = found.bound.iter().map(|bound| bound.1).collect();
        let listing = outline.listing.as_ref().map(|listing| listing.code);
        self.body.effects.calls.extend(outline.listing.iter().flat_map(|listing| &listing.calls));
        (
            transition,
            ir::Transition {
                any,
                listing,
                received,
                bound,
                guard,
                computed_delay,
                body: self.list(&body),
                span: written.head,
            },
        )
    }

    fn is_in_observer(&self) -> bool {
        self.interface().is_some_and(|interface| interface.is_observer)
    }

    /// Binds the names in its patterns. `None` if there is no `when`, or if that is in error.
    pub(super) fn when_clause(&mut self, written: &ast::Transition<'a>, found: &mut Match<'a>) -> Option<When<'a>> {
        let (path, patterns) = written.when()?;
        if self.is_in_observer() {
            let matches = self.watched_event(path, patterns, found);
            return Some(When { trigger: Trigger::Event, received: None, matches });
        }

        let reception = self.reception(path, patterns, found)?;
        let ports = reception.ips.first..reception.ips.first + reception.ips.count;
        Some(When {
            trigger: Trigger::Message { ports, offset: 0, message: 0 },
            received: Some((reception.offset, reception.message)),
            matches: reception.matches,
        })
    }

    fn state(&mut self, name: Name) -> Option<u32> {
        let interface = self.interface()?;
        self.record_constructor(name, interface.state_type);
        let found = self.types.constructor_named(interface.state_type, name.text).map(|(position, _)| position as u32);
        if found.is_none() {
            let states = self.types.constructors(interface.state_type);
            let known: Vec<String> = states.iter().map(|state| state.name.clone()).collect();
            self.no_member(name, &format!("`{}`", interface.name.text), "state", &known);
        }
        found
    }

    pub(super) fn delay(&mut self, least: ast::Expr<'a>, most: Option<ast::Expr<'a>>) -> Option<Delay> {
        let low = self.constant_count(least, "a delay");
        let Some(most) = most else { return Some(Delay { least: low?.into(), most: None }) };
        let (high, low) = (self.constant_count(most, "a delay")?, low?);
        if high < low {
            self.value_error(least.span.to(most.span), format!("this delay is from {low} to {high}, which is never"));
        }
        Some(Delay { least: low.into(), most: Some(high.into()) })
    }

    pub(super) fn is_computed_delay(
        &mut self,
        outline: &Outline<'a>,
        least: ast::Expr<'a>,
        most: Option<ast::Expr<'a>>,
    ) -> bool {
        // A member is known only at run time.
        if outline.listing.is_some() && outline.may_be_used_in(&[least, most.unwrap_or(least)]) {
            return true;
        }

        // The `any` names are constants here, as they are in a delay that is not computed.
        let unknowns = self.unknowns;
        let scope = self.variant_scope(outline, 0);
        let (_, effects) = self.within(scope, Role::Expression, |checker| {
            checker.integer(least);
            most.map(|most| checker.integer(most))
        });
        self.forget_unknowns(unknowns);
        effects.reads_state
    }

    /// The two bounds as one value, and a delay whose timer counts as far as this one's ever can.
    fn computed_delay(&mut self, least: ast::Expr<'a>, most: Option<ast::Expr<'a>>) -> (ir::Expr<'a>, Delay) {
        let low = self.integer(least);
        let high = most.map_or(low, |most| self.integer(most));
        let ceiling = self.types.bounds(high.ty).map_or(0, |(_, greatest)| greatest.clamp(0, MOST_TICKS));
        let widest = match most {
            Some(_) => Delay { least: 0, most: Some(ceiling) },
            None => Delay { least: ceiling, most: None },
        };

        let index = self.types.range(0, 1);
        let pair = self.types.intern(Type::Array { index, element: Types::INTEGER });
        let bounds = Kind::Compose(self.list(&[(0, low), (1, high)]));
        (self.node(bounds, pair, least.span.to(high.span)), widest)
    }

    /// A constant for each value of the `any` names; it is computed once if `uses` do not mention them.
    fn for_each_variant<T: Copy>(
        &mut self,
        outline: &Outline<'a>,
        uses: &[ast::Expr],
        compute: impl Fn(&mut Self) -> Option<T>,
    ) -> Vec<T> {
        let variants = outline.variants as usize;
        if !outline.may_be_used_in(uses) {
            return compute(self).map_or(Vec::new(), |value| vec![value; variants]);
        }
        self.body.bindings.iter_mut().take(outline.any_names.len()).for_each(|binding| binding.is_used = true);
        let for_variant = |variant| {
            let scope = self.variant_scope(outline, variant as u64);
            self.in_scope(scope, &compute)
        };
        (0..variants).map_while(for_variant).collect()
    }

    /// A scope in which the `any` names are constants, with their values in one variant. They are unknown if there is none.
    fn variant_scope(&mut self, outline: &Outline<'a>, variant: u64) -> ScopeId {
        let fields = self.types.fields(outline.any).to_vec();
        let scope = self.new_scope(outline.scope);
        let exists = variant < outline.variants.into() && outline.listing.is_none();
        let cells = if exists { self.list(&self.types.nth(outline.any, variant)) } else { &[] };
        for (position, &name) in outline.any_names.iter().enumerate() {
            let field = fields.get(position).filter(|field| exists && field.ty != Types::UNKNOWN);
            let value = field
                .map(|field| Constant { ty: field.ty, cells: &cells[field.offset..][..self.types.cells(field.ty)] });
            let symbol = self.new_symbol(scope, name, Entity::Given(Argument::Value(value)));
            self.scopes[scope].names.insert(name.text, symbol);
        }
        scope
    }
}
