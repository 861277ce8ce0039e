//! The claims of a run, and what its scenario says to check and to expect.

use super::automata::Members;
use super::expectations::ExpectSetting;
use super::scopes::{Entity, Sort};
use super::{Checker, Role};
use crate::diagnostics::span;
use crate::{Diagnostic, limits};
use hashbrown::HashSet;
use rendez_runtime::bytecode::{Atoms, Automaton, Claim, ClaimKind, Expected, Instr, Mark, TypeId, Types};
use rendez_syntax::ast::{self, ClaimName, Item, Name, Span};

/// A claim, with the family that it is a member of.
struct Member<'a> {
    family: &'a str,
    index: TypeId,
    claim: Claim,
}

fn cannot_fail(observer: &Automaton) -> bool {
    use Instr::*;
    let can_fault = |one: &Instr| {
        matches!(one, Fail { .. } | CheckRange { .. } | Convert { .. } | Append { .. } | Remove { .. } | Element { .. })
    };
    observer.states.iter().all(|state| state.mark.is_none_or(|mark| mark == Mark::Cut))
        && !observer.code.instructions.iter().any(can_fault)
}

impl<'a> Checker<'a> {
    pub(super) fn claims(&mut self, members: &Members<'a>, at: Span) -> Vec<Claim> {
        let declared = || {
            members.iter().filter_map(|&(scope, item)| {
                if let Item::Claim(family, claim) = item { Some((scope, family, claim)) } else { None }
            })
        };
        self.refuse_duplicates(declared().map(|(_, family, _)| family.name));
        let mut all = Vec::new();
        // `no_refusal` is checked only where a scenario names it, and gives way to a user's claim of that name.
        let is_named = |item: &Item| matches!(item, Item::Check(named) | Item::Expect(named, _) if named.name.text == "no_refusal");
        let wants_refusals =
            members.iter().any(|member| is_named(&member.1)) && declared().all(|one| one.1.name.text != "no_refusal");
        let built_in = [
            ("no_error", ClaimKind::NoError),
            ("no_deadlock", ClaimKind::NoDeadlock),
            ("no_refusal", ClaimKind::NoRefusal),
        ];
        for (family, kind) in built_in.into_iter().take(2 + usize::from(wants_refusals)) {
            let claim =
                Claim { name: family.into(), span: span(at), kind, expected: Expected::Holds, is_implicit: true };
            all.push(Member { family, index: Types::UNKNOWN, claim });
        }
        for (scope, family, written) in declared() {
            if matches!(family.name.text, "no_error" | "no_deadlock") {
                self.error(family.name.span, format!("`{}` is a built-in claim", family.name.text));
            }
            let room = limits::CLAIMS.saturating_sub(all.len() as u64);
            let (index, rounds) = self
                .in_scope(scope, |checker| checker.unroll(family.index, room, &format!("{} claims", limits::CLAIMS)));
            if rounds.is_empty() {
                self.value_error(
                    family.name.span,
                    format!("the family `{}` is empty, so it would check nothing", family.name.text),
                );
            }
            for round in rounds {
                let (kind, named) = self.in_scope(round.scope, |checker| {
                    checker.naming_identities(|checker| {
                        checker.single_out(&round.values);
                        checker.claim(family.name, written)
                    })
                });
                let expected = if kind.is_measure() { Expected::Anything } else { Expected::Holds };
                let claim = Claim {
                    name: self.member_name(family.name.text, &round.values),
                    span: span(family.name.span),
                    kind,
                    expected,
                    is_implicit: false,
                };
                self.program.symmetries.named.extend((!named.is_empty()).then(|| (claim.name.clone(), named)));
                all.push(Member { family: family.name.text, index, claim });
            }
        }
        self.apply_settings(members, all)
    }

    fn claim(&mut self, name: Name<'a>, written: &ast::Claim<'a>) -> ClaimKind {
        match *written {
            ast::Claim::Property(formula) => self.property(formula),
            ast::Claim::Measure { from, to, unless } => {
                let (conditions, effects) = self.within(self.body.scope, Role::Expression, |checker| {
                    let never = checker.truth(false, name.span);
                    [Some(from), Some(to), unless]
                        .map(|one| (one.map_or(never, |one| checker.condition(one)), String::new()))
                });
                ClaimKind::Measure(self.atoms(&conditions, &effects.calls))
            }
            ast::Claim::Extremes(number) => {
                let (value, effects) =
                    self.within(self.body.scope, Role::Expression, |checker| checker.integer(number));
                ClaimKind::Extremes(self.atoms(&[(value, String::new())], &effects.calls))
            }
            ast::Claim::Observer { base, items } => {
                let (mut scopes, mut members) = (Vec::new(), Vec::new());
                if let Some(base) = base {
                    let symbol = self.lookup(base.name, Sort::Module);
                    let Some((symbol, Entity::Observer(template))) =
                        symbol.map(|symbol| (symbol, self.symbols[symbol].entity))
                    else {
                        self.undeclared(base.name, Sort::Module, "reusable observer", &[]);
                        return ClaimKind::NoError;
                    };
                    self.mark_checked(template.name);
                    scopes.push(self.apply(template, self.symbols[symbol].scope, Some(&base)).0);
                    members.extend(template.items.iter().map(|&item| (scopes[0], item)));
                }
                let own = self.new_scope(self.body.scope);
                scopes.push(own);
                members.extend(items.iter().map(|&item| (own, item)));
                let kind = self.observer(name, &scopes, &members);
                if matches!(&kind, ClaimKind::Observer(observer) if cannot_fail(observer)) && self.unknowns == 0 {
                    let warning = Diagnostic::warning(name.span, format!("`{}` holds whatever happens", name.text));
                    self.report(
                        warning.hint("it has no `assert`, and no state marked `error`, `pending` or `accepting`"),
                    );
                }
                kind
            }
        }
    }

    pub(super) fn observer(&mut self, name: Name<'a>, scopes: &[usize], members: &Members<'a>) -> ClaimKind {
        scopes.iter().for_each(|&scope| self.scopes[scope].in_system = true);
        let interface = self.open_interface(name, true, scopes, members);
        ClaimKind::Observer(self.automaton(interface, members))
    }

    fn apply_settings(&mut self, members: &Members<'a>, all: Vec<Member<'a>>) -> Vec<Claim> {
        let mut checked = None::<Vec<bool>>;
        let mut expectations = vec![Vec::new(); all.len()];
        for &(scope, item) in members {
            let (Item::Check(named) | Item::Expect(named, _)) = item else { continue };
            let (positions, _) =
                self.in_scope(scope, |checker| checker.naming_identities(|checker| checker.find_claims(named, &all)));
            for position in positions {
                if let Item::Expect(_, written) = item {
                    expectations[position].push(ExpectSetting { scope, named, written });
                } else {
                    checked.get_or_insert_with(|| vec![false; all.len()])[position] = true;
                }
            }
        }

        let is_checked = |position: usize| position == 0 || checked.as_ref().is_none_or(|checked| checked[position]);
        // What is expected of a family is in use if any member is checked.
        let of_checked =
            (0..all.len()).filter(|&position| is_checked(position)).flat_map(|position| &expectations[position]);
        let in_use: HashSet<u32> = of_checked.map(|setting| setting.named.name.span.start).collect();
        let is_unused = |setting: &&ExpectSetting| !in_use.contains(&setting.named.name.span.start);

        let mut claims = Vec::new();
        for (position, Member { family, mut claim, .. }) in all.into_iter().enumerate() {
            let settings = &expectations[position];
            claim.expected = self.expected_of(&claim, settings);
            claim.is_implicit &= settings.is_empty() && checked.is_none();
            if is_checked(position) {
                claims.push(claim);
            } else if let Some(setting) = settings.iter().rfind(is_unused) {
                let name = if setting.named.member.is_empty() { family } else { &claim.name };
                let message = format!("`{name}` has an expectation, but `check` leaves it out");
                self.report(Diagnostic::warning(setting.named.name.span, message));
            }
        }
        claims
    }

    fn find_claims(&mut self, named: ClaimName<'a>, all: &[Member<'a>]) -> Vec<usize> {
        let mut found: Vec<usize> =
            (0..all.len()).filter(|&position| all[position].family == named.name.text).collect();
        let Some(&first) = found.first() else {
            let known: Vec<&str> = all.iter().map(|member| member.family).collect();
            self.no_member(named.name, "this scenario", "claim", &known);
            return found;
        };
        if !named.member.is_empty() {
            let values: Option<Vec<_>> =
                named.member.iter().map(|index| self.constant_of(index, all[first].index)).collect();
            let name = values.map(|values| self.member_name(named.name.text, &values));
            found.retain(|&position| Some(&all[position].claim.name) == name.as_ref());
            if found.is_empty() && name.is_some() {
                self.value_error(named.name.span, format!("`{}` has no such member", named.name.text));
            }
        }
        found
    }

    /// Compiles an expression over the scenario's instances.
    pub fn probe(&mut self, expression: ast::Expr<'a>) -> (Atoms, TypeId) {
        let check = |checker: &mut Self| {
            checker.within(checker.body.scope, Role::Expression, |checker| checker.expression(expression, None))
        };
        let (value, effects) = self.in_scope(self.scenario.scope, |checker| checker.naming_identities(check).0);
        (self.atoms(&[(value, String::new())], &effects.calls), value.ty)
    }
}
