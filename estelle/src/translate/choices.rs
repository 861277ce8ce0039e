//! `random`, and whatever else becomes a nondeterministic choice.

use super::Translator;
use super::calls::require_arguments;
use super::expressions::operation;
use super::values::{Level, Shape, Type, Value};
use crate::ast::{Expression, Name};
use crate::problem::{Outcome, Span, refuse, untranslatable};

/// Whether a function that has no body is taken for a source of random numbers.
pub(super) fn is_random(name: &Name) -> bool {
    name.key.starts_with("random") || matches!(name.key.as_str(), "rand" | "rnd" | "randint")
}

impl<'a> Translator<'a> {
    /// Any value of the type.
    pub(super) fn choice(&mut self, ty: Type, at: Span) -> Outcome<Value> {
        let domain = ty.text.clone();
        self.choice_among(&domain, ty, at)
    }

    fn choice_among(&mut self, domain: &str, ty: Type, at: Span) -> Outcome<Value> {
        if self.frame.part == super::Part::Declarations {
            return refuse(at, "a constant is needed here");
        }
        self.frame.effects.chooses = true;
        if let Some(binders) = &mut self.frame.guard_choices {
            let name = self.names.fresh(self.frame.space, "drawn");
            binders.push(format!("{name}: {domain}"));
            return Ok(Value::atom(name, ty));
        }
        self.frame.changing_reads += 1;
        let (drawn, space) = (self.temporary("drawn", &ty), self.names.inside(self.frame.innermost));
        self.frame.drawn.extend((ty.text == "integer").then(|| drawn.text.clone()));
        let value = self.names.fresh(space, "value");
        self.frame.code.push(format!("choose {value}: {domain} do {} := {value} end", drawn.text));
        Ok(drawn)
    }

    /// A condition that leaves none of its random numbers behind: each would be a state of its own at an `output`.
    pub(super) fn decision(&mut self, written: &'a Expression) -> Outcome<Value> {
        let earlier = self.frame.drawn.len();
        let mut condition = self.condition(written)?;
        let drawn = self.frame.drawn.split_off(earlier);
        if !drawn.is_empty() && !condition.text.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
            condition = self.saved("outcome", Value { ty: Type::boolean(), ..condition });
        }
        self.frame.code.extend(drawn.iter().map(|name| format!("{name} := 0")));
        Ok(condition)
    }

    pub(super) fn random_between(&mut self, low: &Value, high: &Value, at: Span) -> Outcome<Value> {
        let ty = if low.is_natural() { Type::natural() } else { Type::integer() };
        self.choice_among(&format!("{}..{}", low.at(Level::Sum), high.at(Level::Sum)), ty, at)
    }

    pub(super) fn random_below(&mut self, limit: &Value, at: Span) -> Outcome<Value> {
        let limit = self.convert(limit.clone(), &Type::integer(), at)?;
        let last = match limit.text.parse::<i64>() {
            Ok(number) => Value::number(number.saturating_sub(1)),
            Err(_) => operation(&limit, "-", &Value::number(1), Level::Sum, Type::integer()),
        };
        self.random_between(&Value::number(0), &last, at)
    }

    /// `random` without arguments, where a value of `ty` is needed.
    pub(super) fn random_of(&mut self, ty: &Type, at: Span) -> Outcome<Value> {
        if ty.bounds.is_none() {
            return untranslatable(at, "this choice", "only an ordinal value can be chosen");
        } else if ty.count() <= i32::MAX as usize / 2 {
            return self.choice(ty.clone(), at);
        }
        let greatest = self.helper("RandomMax");
        self.gap(at, format!("no range is given for this value; 0..{greatest} stands in for it"));
        self.random_between(&Value::number(0), &Value::atom(greatest, Type::natural()), at)
    }

    /// PEW's `prandom(least, mean, greatest)` and its like. They differ only in how likely each value is.
    pub(super) fn distributed(&mut self, name: &Name, arguments: &'a [Expression], at: Span) -> Outcome<Value> {
        require_arguments(name, 3, arguments.len())?;
        let least = self.integer(&arguments[0])?;
        self.effects_of(&arguments[1..2])?;
        let greatest = self.integer(&arguments[2])?;
        self.random_between(&least, &greatest, at)
    }

    /// `declared` is the type of its result, if the specification declares it `primitive`.
    pub(super) fn random(&mut self, arguments: &'a [Expression], declared: Option<Type>, at: Span) -> Outcome<Value> {
        let values: Vec<Value> = arguments.iter().map(|one| self.expression(one)).collect::<Outcome<_>>()?;
        let are_numbers = values.iter().all(|value| value.ty.is_number());
        match (declared, &values[..]) {
            (Some(ty), _) if ty.is_untracked() => Ok(Value::untracked(Shape::Random)),
            (Some(ty), _) if !ty.is_number() || ty.count() <= i32::MAX as usize / 2 => self.random_of(&ty, at),
            (declared, [limit]) if are_numbers => {
                if declared.is_some() {
                    self.warn(at, "this random value is taken to be at least 0 and less than the argument".into());
                }
                self.random_below(limit, at)
            }
            (_, [low, high]) if are_numbers => self.random_between(low, high, at),
            _ => Ok(Value::untracked(Shape::Random)),
        }
    }
}
