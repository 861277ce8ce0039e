//! The declarations of functions and procedures.

use super::choices::is_random;
use super::symbols::{Access, Owner, Progress, Routine, Signature, Sort, Symbol};
use super::{Part, Translator, parenthesized};
use crate::ast::{self, Block, RoutineBody, StatementKind};
use crate::listing::{mark, names_in};
use crate::problem::{Outcome, Span, refuse, untranslatable};
use std::rc::Rc;

impl<'a> Translator<'a> {
    pub(super) fn declare_routine(&mut self, written: &'a ast::Routine) -> Outcome<()> {
        if let Some(&Symbol::Routine(earlier)) =
            self.scopes[self.frame.scope].symbols.get(&(Sort::Value, written.name.key.clone()))
            && matches!(self.routines[earlier].definition.body, RoutineBody::Forward)
        {
            // The body is read with the first list, so a name from another would mean something further out.
            let is_repeated = parameter_names(written).eq(parameter_names(self.routines[earlier].heading));
            if !written.parameters.is_empty() && !is_repeated {
                return refuse(written.name.span, "these parameters are not those of the `forward` declaration");
            }
            self.routines[earlier].definition = written;
            return Ok(());
        }
        let (name, outer) = (self.declared_name(&written.name.text), (self.frame.scope, self.frame.innermost));
        let (body, progress) = (self.frame.body, Progress::Waiting);
        self.routines.push(Routine { name, heading: written, definition: written, body, outer, progress });
        self.declare(&written.name, Symbol::Routine(self.routines.len() - 1))
    }

    /// Whether it has no body, and its name says what it would do.
    pub(super) fn is_predefined(&self, routine: usize) -> bool {
        let ast::Routine { name, result, body, .. } = self.routines[routine].definition;
        let is_known = if result.is_some() { is_random(name) } else { super::calls::is_dropped(name) };
        is_known && matches!(body, RoutineBody::Missing)
    }

    /// Translates the routine, unless that is done. A call needs to know its effects.
    pub(super) fn signature(&mut self, id: usize, used_at: Span) -> Outcome<Rc<Signature>> {
        let Routine { heading, body, outer, progress, .. } = &self.routines[id];
        match progress {
            Progress::Done(signature) => Ok(signature.clone()),
            Progress::Open(_) => {
                let what = format!("this recursive call of `{}`", heading.name.text);
                untranslatable(used_at, &what, "nothing recurses in Rendez; write a loop")
            }
            Progress::Waiting => {
                let signature = Rc::new(self.framed((Part::Routine(id), *body), *outer, |this| this.routine(id))?);
                self.routines[id].progress = Progress::Done(signature.clone());
                Ok(signature)
            }
        }
    }

    fn routine(&mut self, id: usize) -> Outcome<Signature> {
        let Routine { heading, definition, .. } = self.routines[id];
        let mut parameters = Vec::new();
        for (binder, is_reference) in &heading.parameters {
            for (name, ty) in self.typed_names(std::slice::from_ref(binder))? {
                parameters.push((self.bind_variable(name, ty, Access::Writable)?, *is_reference));
                self.found.used.insert(name.span);
            }
        }
        let result = heading.result.as_ref().map(|ty| self.ty(ty, &heading.name.text)).transpose()?.map(|ty| {
            let name = self.names.fresh(self.frame.space, "result");
            self.new_variable(name, heading.name.span, ty, Owner::Frame(self.frame.id), Access::Writable)
        });
        self.routines[id].progress = Progress::Open(result);
        self.borrow_counters(id)?;
        match &definition.body {
            RoutineBody::Block(block) => self.own_block(block)?,
            RoutineBody::Forward => return refuse(heading.name.span, "this is declared `forward`, but never defined"),
            RoutineBody::Missing if self.is_predefined(id) && result.is_some() => {}
            RoutineBody::Missing if self.is_predefined(id) => {
                let name = &heading.name.text;
                self.warn(heading.name.span, format!("`{name}` has no body; by its name, it is taken to do nothing"));
            }
            RoutineBody::Missing => {
                let name = &heading.name.text;
                self.gap(heading.name.span, format!("`{name}` has no body; a call of it is an error"));
                self.frame.code.push(format!("assert false, \"GAP: `{name}` has no body\""));
            }
        }
        let effects = self.frame.effects.clone();
        let is_own =
            |&id: &usize| self.variables[id].owner == Owner::Frame(self.frame.id) && !parameters.contains(&(id, true));
        let is_quiet = result.is_some() && effects.writes.iter().all(is_own) && effects.outputs == 0;
        let (is_pure_function, only_chooses) = (is_quiet && !effects.chooses, is_quiet && effects.chooses);
        let signature =
            Signature { parameters, result, scope: self.frame.scope, effects, is_pure_function, only_chooses };
        if !self.is_predefined(id) {
            let (at, text) = (definition.name.span, self.routine_text(id, &signature));
            match signature.effects.uses_module {
                true => self.bodies[self.frame.body].items.push((at, text)),
                false => self.add_item(at, text),
            }
        }
        Ok(signature)
    }

    /// Whether the next pass may make the function pure, by giving it copies of the variables that count its loops.
    pub(super) fn will_borrow(&mut self, signature: &Signature) -> bool {
        let mut is_any = false;
        for (&(variable, routine), name) in &signature.effects.counters {
            if !self.known.is_gathered && matches!(self.variables[variable].owner, Owner::Module(_)) {
                self.found.borrowed.entry(routine).or_default().insert(variable, name.clone());
                is_any = true;
            }
        }
        is_any
    }

    fn borrow_counters(&mut self, routine: usize) -> Outcome<()> {
        for name in self.known.borrowed.get(&routine).cloned().unwrap_or_default().into_values() {
            let Some(Symbol::Variable(id)) = self.find_in(self.frame.scope, &name) else { continue };
            if matches!(self.variables[id].owner, Owner::Module(_)) {
                let original = self.variable(id, name.span)?;
                let copy = self.temporary(&name.text, &original.ty).text;
                self.frame.code.push(format!("{copy} := {}", original.text));
                let at = self.variables[id].declared_at;
                let copy = self.new_variable(copy, at, original.ty, Owner::Frame(self.frame.id), Access::Writable);
                self.declare(&name, Symbol::Variable(copy))?;
                self.frame.borrowed.push(id);
            }
        }
        Ok(())
    }

    /// The declarations and statements of a routine or a transition.
    pub(super) fn own_block(&mut self, block: &'a Block) -> Outcome<()> {
        let last = block.statements.iter().rfind(|last| last.label.is_some() || !is_empty(&last.kind));
        self.frame.end = block.end;
        self.frame.exit = last.filter(|last| is_empty(&last.kind)).and_then(|last| last.label);
        self.frame.scope = self.new_scope(self.frame.scope);
        self.declarations(&block.declarations)?;
        self.statements(&block.statements)
    }

    fn routine_text(&mut self, id: usize, signature: &Signature) -> String {
        let is_function = signature.is_pure_function;
        let captures = signature.effects.captures.iter().map(|&id| (id, self.variables[id].access == Access::Writable));
        let result = signature.result.filter(|_| !is_function).map(|result| (result, true));
        let parameters =
            signature.parameters.iter().copied().chain(captures).chain(result).map(|(id, is_reference)| {
                let (variable, var) = (&self.variables[id], if is_reference && !is_function { "var " } else { "" });
                format!("{var}{}: {}", variable.name, variable.ty.text)
            });
        let mut heading = format!("{}{}", self.routines[id].name, parenthesized(&parameters.collect::<Vec<_>>(), "; "));
        if let Some(result) = signature.result.filter(|_| is_function).map(|result| &self.variables[result]) {
            heading += &format!(": {}", result.ty.text);
            // `f := e` as the last statement, and the only one that sets the result, is `return e`.
            let (code, assignment) = (&mut self.frame.code, format!("{} := ", result.name));
            let last = code.last().and_then(|last| last.split_once(&assignment));
            let is_mark = |before: &str| before.chars().all(|letter| letter.is_control() || letter.is_ascii_digit());
            match last.filter(|(before, _)| is_mark(before)).map(|(before, value)| format!("{before}return {value}")) {
                Some(last)
                    if !code[..code.len() - 1]
                        .iter()
                        .chain([&last])
                        .flat_map(|one| names_in(one))
                        .any(|name| name == result.name) =>
                {
                    code.pop();
                    code.push(last);
                }
                _ => {
                    code.push(format!("return {}", result.name));
                    self.frame.locals.push(format!("{}: {};", result.name, result.ty.text));
                }
            }
        }
        if is_function {
            return format!("function {heading};\n{};", self.frame_text());
        }
        // When a `goto` was met, it was not yet known that the function would become a procedure.
        let exit = signature.result.map_or("return".into(), |result| format!("return {}", self.variables[result].name));
        format!("procedure {heading};\n{};", self.frame_text().replace(&exit, "return"))
    }

    /// The local variables and the statements of the frame.
    pub(super) fn frame_text(&self) -> String {
        let (locals, code) = (&self.frame.locals, self.frame.code.join(";\n"));
        let locals = if locals.is_empty() { String::new() } else { format!("var {}\n", locals.join("\n")) };
        format!("{locals}begin\n{code}\n{}end", mark(self.frame.end))
    }

    /// `goto` can only leave a routine, as ISO Estelle has it.
    pub(super) fn goto(&mut self, label: i64, at: Span) -> Outcome<()> {
        let (Part::Routine(id), true) = (self.frame.part, self.frame.exit == Some(label)) else {
            return untranslatable(at, "this `goto`", "its label must stand just before the `end` of its own routine");
        };
        let result = if let Progress::Open(result) = self.routines[id].progress { result } else { None };
        let value = result.map_or(String::new(), |result| format!(" {}", self.variables[result].name));
        self.frame.code.push(format!("return{value}"));
        Ok(())
    }
}

/// Each with whether it is `var`.
fn parameter_names(routine: &ast::Routine) -> impl Iterator<Item = (&str, bool)> {
    let groups = routine.parameters.iter();
    groups.flat_map(|(binder, is_reference)| binder.names.iter().map(|name| (name.key.as_str(), *is_reference)))
}

fn is_empty(statement: &StatementKind) -> bool {
    matches!(statement, StatementKind::Compound(inner) if inner.is_empty())
}
