//! Calls of the specification's routines, and of those that Pascal has built in.

use super::expressions::operation;
use super::symbols::{Access, Owner, Signature, Symbol};
use super::values::{Level, Shape, Type, Value, fold_function};
use super::{Part, Translator, parenthesized};
use crate::ast::{Expression, ExpressionKind, Name};
use crate::problem::{Outcome, Problem, Span, refuse, untranslatable};

/// Whether the procedure does nothing that a model could notice.
pub(super) fn is_dropped(name: &Name) -> bool {
    matches!(name.key.as_str(), "write" | "writeln" | "page" | "flush" | "randomize" | "srand" | "srandom")
}

/// For a routine that ISO Pascal or the PEW compiler has built in, why it is unknown here.
fn explained(name: &Name, unknown: Problem) -> Problem {
    let reason = match name.key.as_str() {
        "globaltime" => "a model has no absolute time; use a `delay`, or time the translation with a `measure`",
        "firecount" => "count the firings in a variable with a range",
        "qlength" => "a queue is an instance of its own, which only claims can read",
        "eof" | "eoln" | "get" | "put" | "reset" | "rewrite" => "a model has no files",
        _ => return unknown,
    };
    Problem::error(name.span, format!("cannot translate `{}`", name.text)).note(reason.to_string())
}

pub(super) fn require_arguments(name: &Name, wanted: usize, given: usize) -> Outcome<()> {
    if wanted == given {
        return Ok(());
    }
    refuse(
        name.span,
        format!("`{}` takes {wanted} argument{}, not {given}", name.text, if wanted == 1 { "" } else { "s" }),
    )
}

impl<'a> Translator<'a> {
    fn routine_named(&self, name: &Name, what: &str) -> Outcome<usize> {
        self.lookup(name, what, |symbol| if let Symbol::Routine(id) = symbol { Some(*id) } else { None })
    }

    pub(super) fn function_call(&mut self, name: &'a Name, arguments: &'a [Expression], at: Span) -> Outcome<Value> {
        let Some(Symbol::Routine(id)) = self.find_in(self.frame.scope, name) else {
            return self.predefined_function(name, arguments, at);
        };
        if self.frame.part == Part::Declarations {
            return refuse(at, "a constant is needed here");
        }
        let signature = self.signature(id, name.span)?;
        let Some(ty) = signature.result.map(|result| self.variables[result].ty.clone()) else {
            return refuse(name.span, format!("`{}` is a procedure, so it has no value", name.text));
        };
        if let Some(wires) = signature.effects.wires {
            return untranslatable(wires, "wiring in a function", "make it a procedure");
        } else if self.is_predefined(id) {
            return self.random(arguments, Some(ty), at);
        }
        self.frame.changing_reads += 1;
        let mut texts = self.arguments(id, &signature, name, arguments)?;
        if self.frame.guard_choices.is_some() && self.will_borrow(&signature) || signature.is_pure_function {
            return Ok(Value::atom(format!("{}{}", self.routines[id].name, parenthesized(&texts, ", ")), ty));
        }
        if self.frame.guard_choices.is_some() && signature.only_chooses {
            self.warn(at, format!("`{}` makes a choice in a guard, so every value of its type is explored", name.text));
            return if ty.is_untracked() { Ok(Value::untracked(Shape::Random)) } else { self.random_of(&ty, at) };
        }
        let result = self.temporary(&format!("{}_result", name.text), &ty);
        texts.push(result.text.clone());
        self.frame.code.push(format!("{}({})", self.routines[id].name, texts.join(", ")));
        Ok(result)
    }

    pub(super) fn procedure_call(&mut self, name: &'a Name, arguments: &'a [Expression]) -> Outcome<()> {
        let id = match self.routine_named(name, "procedure") {
            Ok(id) if !self.is_predefined(id) => id,
            _ if is_dropped(name) => return self.effects_of(arguments),
            Ok(id) => id,
            Err(unknown) => {
                return match (name.key.as_str(), arguments) {
                    ("new", [pointer, ..]) => self.allocate(pointer),
                    ("dispose", [pointer, ..]) => self.dispose(pointer),
                    ("read" | "readln", _) => arguments.iter().try_for_each(|place| self.read(place)),
                    ("pack" | "unpack", _) => self.transfer(name, arguments),
                    _ => Err(explained(name, unknown)),
                };
            }
        };
        let signature = self.signature(id, name.span)?;
        if signature.result.is_some() {
            let result = self.function_call(name, arguments, name.span)?;
            // Nothing else would call a function without effects, which may still fail.
            if signature.is_pure_function && !self.is_predefined(id) {
                self.saved("ignored", result);
            }
            return Ok(());
        }
        let texts = self.arguments(id, &signature, name, arguments)?;
        self.frame.code.push(format!("{}{}", self.routines[id].name, parenthesized(&texts, ", ")));
        Ok(())
    }

    /// Keeps of dropped arguments what the functions that they call do.
    pub(super) fn effects_of(&mut self, arguments: &'a [Expression]) -> Outcome<()> {
        for argument in arguments {
            if calls_any(argument, &|name| matches!(self.find_in(self.frame.scope, name), Some(Symbol::Routine(_)))) {
                self.expression(argument)?;
            }
        }
        Ok(())
    }

    fn read(&mut self, written: &'a Expression) -> Outcome<()> {
        let place = self.assignable(written)?;
        if !place.ty.is_untracked() {
            let value = self.random_of(&place.ty, written.span)?;
            self.frame.code.push(format!("{} := {}", place.text, value.text));
        }
        Ok(())
    }

    /// The arguments of a call, with the variables that the routine captures. The caller takes on its effects.
    fn arguments(
        &mut self,
        id: usize,
        callee: &Signature,
        name: &Name,
        given: &'a [Expression],
    ) -> Outcome<Vec<String>> {
        require_arguments(name, callee.parameters.len(), given.len())?;
        if callee.effects.uses_module && self.routines[id].body != self.frame.body {
            let what = format!("this call of `{}`, which uses an enclosing module's variables or ips", name.text);
            return untranslatable(name.span, &what, "instances share no memory");
        }
        if self.frame.counting.iter().any(|id| {
            callee.effects.counters.keys().any(|counter| counter.0 == *id) || callee.effects.writes.contains(id)
        }) {
            return refuse(
                name.span,
                format!("`{}` changes the variable of a `for` loop that it is called in", name.text),
            );
        }
        if self.frame.borrowed.iter().any(|id| callee.effects.touches.contains(id)) {
            let reason = "it uses a variable of the module with which its caller, a function in a guard, counts a loop";
            return untranslatable(name.span, "this call", reason);
        }
        let mut texts = Vec::new();
        for (&(parameter, is_reference), written) in callee.parameters.iter().zip(given) {
            let ty = self.variables[parameter].ty.clone();
            let is_written = callee.effects.writes.contains(&parameter);
            texts.push(match is_reference && !callee.is_pure_function {
                true if is_written => self.assignable(written)?.text,
                true => self.reference(written)?.text,
                false => self.expect(written, &ty)?.text,
            });
        }
        self.spend(
            name.span,
            callee.effects.captures.len()
                + callee.effects.writes.len()
                + callee.effects.counters.len()
                + callee.effects.touches.len(),
        )?;
        for &captured in &callee.effects.captures {
            texts.push(self.variable(captured, name.span)?.text);
        }
        for &written in &callee.effects.writes {
            let is_outer = matches!(self.variables[written].owner, Owner::Module(_));
            if is_outer || callee.effects.captures.contains(&written) {
                self.write(Some(written), name.span)?;
            }
        }
        self.count_outputs(callee.effects.outputs);
        let effects = &mut self.frame.effects;
        effects.counters.extend(callee.effects.counters.clone());
        effects.touches.extend(&callee.effects.touches);
        effects.uses_module |= callee.effects.uses_module;
        effects.chooses |= callee.effects.chooses;
        effects.shares = callee.effects.shares.map(|_| name.span).or(effects.shares);
        effects.wires = callee.effects.wires.map(|_| name.span).or(effects.wires);
        Ok(texts)
    }

    /// The argument of a `var` parameter that is only read. Rendez still wants something that it could assign to.
    fn reference(&mut self, written: &'a Expression) -> Outcome<Value> {
        let value = self.expression(written)?;
        let is_writable = |root: usize| self.variables[root].access == Access::Writable;
        Ok(if value.root.is_some_and(is_writable) { value } else { self.saved("copy", value) })
    }

    fn predefined_function(&mut self, name: &'a Name, arguments: &'a [Expression], at: Span) -> Outcome<Value> {
        let function = name.key.as_str();
        match function {
            "random" | "rand" => return self.random(arguments, None, at),
            "prandom" | "erandom" | "grandom" => return self.distributed(name, arguments, at),
            "ord" | "chr" | "succ" | "pred" | "abs" | "sqr" | "odd" | "trunc" | "round" => {}
            "sqrt" | "sin" | "cos" | "exp" | "ln" | "arctan" => {
                return self.effects_of(arguments).map(|()| Value::untracked(Shape::Untracked));
            }
            _ => {
                let is_value =
                    |symbol: &Symbol| matches!(symbol, Symbol::Constant(_) | Symbol::Variable(_) | Symbol::Routine(_));
                self.lookup(name, "name", |symbol| is_value(symbol).then_some(()))
                    .map_err(|unknown| explained(name, unknown))?;
                return refuse(name.span, format!("`{}` is not a function", name.text));
            }
        }
        require_arguments(name, 1, arguments.len())?;
        if matches!(function, "trunc" | "round") {
            return self.rounded(function == "round", &arguments[0]);
        }
        let value = self.expression(&arguments[0])?;
        if value.ty.is_untracked() && matches!(function, "abs" | "sqr") {
            return Ok(value);
        } else if matches!(*value.ty.shape, Shape::Random) && function == "odd" {
            return self.choice(Type::boolean(), at);
        }
        let value = self.convert(value, &Type::integer(), at)?;
        let known = value.known.and_then(|known| fold_function(function, known));
        let result = match function {
            "ord" => self.ordinal(value),
            "chr" => Value::atom(
                format!("{}(0..255, {})", self.helper("of_type"), value.text),
                Type::range("0..255", 0, 255),
            ),
            "abs" => Value::atom(format!("abs({})", value.text), Type::natural()),
            "sqr" => {
                self.spend(at, value.text.len() / 4)?;
                operation(&value, "*", &value, Level::Product, Type::natural())
            }
            "odd" => Value::new(format!("{} mod 2 = 1", value.at(Level::Product)), Level::Comparison, Type::boolean()),
            _ => {
                let (ty, operator) = (value.ty.clone(), if function == "succ" { "+" } else { "-" });
                let next = operation(&self.ordinal(value), operator, &Value::number(1), Level::Sum, Type::integer());
                return Ok(self.of_ordinal(next, &ty));
            }
        };
        Ok(Value { known, ..result })
    }

    /// Only where the whole number can be had without the real one: `a / b`, and `random * n`.
    fn rounded(&mut self, is_nearest: bool, written: &'a Expression) -> Outcome<Value> {
        let ExpressionKind::Binary(left, operator @ ("*" | "/"), right) = &*written.kind else {
            return self.integer(written);
        };
        let (left, right, at) = (self.expression(left)?, self.expression(right)?, written.span);
        match (&*left.ty.shape, *operator, &*right.ty.shape) {
            (Shape::Random, "*", Shape::Number) | (Shape::Number, "*", Shape::Random) => {
                let scale = if left.ty.is_number() { left } else { right };
                if is_nearest {
                    self.random_between(&Value::number(0), &scale, at)
                } else {
                    self.random_below(&scale, at)
                }
            }
            (Shape::Number, "/", Shape::Number) if !is_nearest => self.arithmetic(left, "div", right, at),
            _ => {
                let value = self.arithmetic(left, operator, right, at)?;
                self.convert(value, &Type::integer(), at)
            }
        }
    }
}

/// Whether the expression holds a name that passes the test.
fn calls_any(expression: &Expression, test: &impl Fn(&Name) -> bool) -> bool {
    let inner = |part: &Expression| calls_any(part, test);
    match &*expression.kind {
        ExpressionKind::Number(_) | ExpressionKind::Real | ExpressionKind::Text(_) => false,
        ExpressionKind::Name(name) => test(name),
        ExpressionKind::Call(name, arguments) => test(name) || arguments.iter().any(inner),
        ExpressionKind::Index(left, right) | ExpressionKind::Binary(left, _, right) => inner(left) || inner(right),
        ExpressionKind::Set(members) => members.iter().any(|(first, last)| inner(first) || last.iter().any(inner)),
        ExpressionKind::Field(part, _)
        | ExpressionKind::Target(part)
        | ExpressionKind::Not(part)
        | ExpressionKind::Negative(part)
        | ExpressionKind::Exist(_, part) => inner(part),
    }
}
