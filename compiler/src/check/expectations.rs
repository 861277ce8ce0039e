//! What a scenario's `expect` settings come to for one claim.

use super::Checker;
use super::scopes::ScopeId;
use crate::{Diagnostic, did_you_mean};
use rendez_runtime::bytecode::{Claim, ClaimKind, Expected};
use rendez_syntax::ast::{ClaimName, Expectation, Expr, Name};

#[derive(Clone, Copy)]
pub(super) struct ExpectSetting<'a> {
    pub scope: ScopeId,
    pub named: ClaimName<'a>,
    pub written: Expectation<'a>,
}

/// Only a lower and an upper bound can stand together.
fn are_compatible(one: Expectation, other: Expectation) -> bool {
    use Expectation::{AtLeast, AtMost};
    matches!((one, other), (AtLeast(_), AtMost(_)) | (AtMost(_), AtLeast(_)))
}

/// Joins a lower with an upper bound. Otherwise the later expectation stands.
fn joined(earlier: Option<Expected>, later: Expected) -> Expected {
    match (earlier, later) {
        (Some(Expected::Bounded { at_least: low, at_most: high }), Expected::Bounded { at_least, at_most }) => {
            Expected::Bounded { at_least: at_least.or(low), at_most: at_most.or(high) }
        }
        _ => later,
    }
}

impl<'a> Checker<'a> {
    /// `settings` are those that name the claim or its family. What is said of a member overrides all that is said of
    /// its family.
    pub(super) fn expected_of(&mut self, claim: &Claim, settings: &[ExpectSetting<'a>]) -> Expected {
        let (of_family, of_member): (Vec<_>, Vec<_>) =
            settings.iter().copied().partition(|setting| setting.named.member.is_empty());
        let of_family = self.expected_by_all(claim, &of_family);
        let of_member = self.expected_by_all(claim, &of_member);
        of_member.or(of_family).unwrap_or(claim.expected)
    }

    fn expected_by_all(&mut self, claim: &Claim, settings: &[ExpectSetting<'a>]) -> Option<Expected> {
        let mut expected = None;
        for (position, &ExpectSetting { scope, named, written }) in settings.iter().enumerate() {
            if let Some(other) = settings[..position].iter().rfind(|other| !are_compatible(other.written, written)) {
                let error = Diagnostic::error(named.name.span, format!("`{}` has two expectations", claim.name));
                self.report(error.also(other.named.name.span, "the other one"));
            }
            if let Some(one) = self.in_scope(scope, |checker| checker.expectation(named.name, written, &claim.kind)) {
                expected = Some(joined(expected, one));
            }
        }
        expected
    }

    fn expectation(&mut self, name: Name, written: Expectation<'a>, kind: &ClaimKind) -> Option<Expected> {
        match (written, kind.is_measure()) {
            (Expectation::Verdict(Name { text: "holds", .. }), false) => Some(Expected::Holds),
            (Expectation::Verdict(Name { text: "fails", .. }), false) => Some(Expected::Fails),
            (Expectation::Verdict(word), false) => {
                let error = Diagnostic::error(word.span, format!("expected `holds` or `fails`, found `{}`", word.text));
                self.report(error.help(did_you_mean(word.text, ["holds", "fails"])));
                None
            }
            (Expectation::Verdict(word), true) => {
                let message =
                    format!("a measure is pinned with `expect {} = a..b;`, or bounded with `<=` and `>=`", name.text);
                self.wrong(word.span, message)
            }
            (Expectation::Range(first, _) | Expectation::AtLeast(first) | Expectation::AtMost(first), false) => {
                self.wrong(first.span, format!("`{}` is no measure: it `holds` or `fails`", name.text))
            }
            (Expectation::Range(_, None), true) if matches!(kind, ClaimKind::Extremes(_)) => {
                let message = format!("`{}` measures a number, which always has a greatest value", name.text);
                let help = format!("to leave that open, write `expect {} >= a;`", name.text);
                self.report(Diagnostic::error(name.span, message).help(help));
                None
            }
            (Expectation::Range(least, None), true) => Some(Expected::Readings(self.reading(least, kind)?, None)),
            (Expectation::Range(least, Some(most)), true) => {
                let least = self.reading(least, kind);
                let most = self.reading(most, kind);
                Some(Expected::Readings(least?, Some(most?)))
            }
            (Expectation::AtLeast(bound), true) => {
                Some(Expected::Bounded { at_least: Some(self.reading(bound, kind)?), at_most: None })
            }
            (Expectation::AtMost(bound), true) => {
                Some(Expected::Bounded { at_least: None, at_most: Some(self.reading(bound, kind)?) })
            }
        }
    }

    /// A number may be negative, but a time may not.
    fn reading(&mut self, written: Expr<'a>, kind: &ClaimKind) -> Option<i64> {
        match kind {
            ClaimKind::Extremes(_) => self.constant_number(written),
            _ => self.constant_count(written, "a reading").map(i64::from),
        }
    }
}
