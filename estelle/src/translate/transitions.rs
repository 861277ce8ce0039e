//! Transitions and `initialize`.

use super::calls::require_arguments;
use super::expressions::{all_of, negation};
use super::symbols::{Access, Owner};
use super::timers::Timer;
use super::values::{Level, Type, Value};
use super::{Part, Translator, parenthesized};
use crate::ast::{self, Block, ClauseKind, Expression, Latest, Message, Name};
use crate::listing::{mark, names_in};
use crate::problem::{Outcome, Span, refuse, untranslatable};

/// A translated transition, still without what the whole module adds to each.
#[derive(Clone, Default)]
pub(super) struct Transition {
    pub span: Span,
    pub is_initial: bool,
    pub name: Option<String>,
    pub any: Vec<String>,
    pub from: Vec<String>,
    pub to: Option<String>,
    pub when: Option<String>,
    pub guards: Vec<Value>,
    pub priority: Option<Value>,
    pub delay: Option<String>,
    pub timer: Option<Timer>,
    pub locals: Vec<String>,
    pub code: Vec<String>,
    pub has_output: bool,
    /// Set for a generated transition that may enable or disable those of the source.
    pub changes_guards: bool,
    /// The module variables whose exported variables it may assign to.
    pub writes_to: Vec<usize>,
}

impl Transition {
    pub fn text(&self) -> String {
        let mut parts = vec![mark(self.span) + if self.is_initial { "initialize" } else { "trans" }];
        parts.extend(self.name.iter().map(|name| format!("{name}:")));
        parts.extend((!self.any.is_empty()).then(|| format!("any {} do", self.any.join("; "))));
        parts.extend((!self.from.is_empty()).then(|| format!("from {}", self.from.join(", "))));
        parts.extend(self.to.iter().map(|state| format!("to {state}")));
        parts.extend(self.when.iter().map(|message| format!("when {message}")));
        parts.extend(all_of(&self.guards).map(|guard| format!("provided {}", guard.text)));
        parts.extend(self.priority.iter().map(|priority| format!("priority {}", priority.text)));
        parts.extend(self.delay.iter().map(|bounds| format!("delay({bounds})")));
        let mut text = parts.join(" ");
        if !self.code.is_empty() {
            text += &if self.locals.is_empty() { String::new() } else { format!("\nvar {}", self.locals.join("\n")) };
            text += &format!("\nbegin\n{}\nend", self.code.join(";\n"));
        }
        text + ";\n"
    }
}

impl<'a> Translator<'a> {
    /// The transitions of the body. Each `initialize` ends with `presets`.
    pub(super) fn behaviour(&mut self, presets: Vec<String>, family: Vec<Transition>) -> Outcome<String> {
        let (id, mut transitions) = (self.frame.body, Vec::new());
        if let Some(block) = self.bodies[id].block {
            for (part, list) in [(Part::Initialize, &block.initializations), (Part::Transition, &block.transitions)] {
                for written in list {
                    let outer = (self.frame.scope, self.frame.space);
                    let name = written.name.as_ref().filter(|_| part == Part::Transition);
                    let name = name.map(|name| self.names.fresh(self.frame.space, &name.text));
                    transitions.push(self.framed((part, id), outer, |this| this.transition(block, written, name))?);
                }
            }
            let is_frame = id == 0 || !self.bodies[id].children.is_empty();
            self.bodies[id].has_behaviour =
                !is_frame || transitions.iter().any(|one| !one.is_initial || one.has_output);
        }
        let own: Vec<&Transition> = transitions.iter().filter(|one| !one.is_initial).collect();
        let strength = |one: &Transition| one.priority.as_ref().map(|priority| priority.text.clone());
        self.bodies[id].has_priorities =
            own.iter().any(|one| one.when.is_some()) && own.iter().any(|one| strength(one) != strength(own[0]));
        let has_timer = own.iter().any(|one| one.timer.is_some());
        if own.len() == transitions.len()
            && (has_timer || !presets.is_empty() || self.bodies[id].plumbing.ask.is_some())
        {
            transitions
                .insert(0, Transition { is_initial: true, span: self.bodies[id].written.span, ..Default::default() });
        }
        transitions.iter_mut().filter(|one| one.is_initial).for_each(|one| one.code.extend(presets.iter().cloned()));
        let timing = self.timing(&transitions);
        let mut text = timing.declarations.clone();
        for transition in transitions {
            for variant in self.timed_variants(transition)? {
                text += &self.finished(variant, &timing)?.text();
            }
        }
        Ok(text + &self.family_text(family, &timing))
    }

    fn transition(
        &mut self,
        block: &'a Block,
        written: &'a ast::Transition,
        name: Option<String>,
    ) -> Outcome<Transition> {
        let is_initial = self.frame.part == Part::Initialize;
        let mut made = Transition { span: written.span, is_initial, name, ..Transition::default() };
        let clauses = || written.clauses.iter().map(|&clause| &block.clauses[clause]);
        // What `any` and `when` bind is visible in all the other clauses.
        for clause in clauses() {
            match &clause.kind {
                ClauseKind::Any(binders) => made.any.extend(self.binders(binders)?),
                ClauseKind::To(_) | ClauseKind::Provided(..) => {}
                _ if is_initial => return refuse(clause.span, "`initialize` can have only `to`, `provided` and `any`"),
                _ => {}
            }
        }
        let when = clauses().find_map(|clause| match &clause.kind {
            ClauseKind::When(message, names) => Some(self.reception(message, names, clause.span)),
            _ => None,
        });
        let (when, mut delay) = (when.transpose()?, None);
        self.frame.guard_choices = Some(Vec::new());
        for clause in clauses() {
            self.pure(clause.span, "a clause", |this| {
                match &clause.kind {
                    ClauseKind::Any(_) | ClauseKind::When(..) | ClauseKind::To(None) => {}
                    ClauseKind::From(states) => made.from = this.states_named(states)?,
                    ClauseKind::To(Some(state)) => made.to = Some(this.target_state(state)?),
                    ClauseKind::Provided(Some(condition), _) => made.guards.push(this.condition(condition)?),
                    ClauseKind::Provided(None, group) => made.guards = this.otherwise(block, *group, clause.span)?,
                    ClauseKind::Priority(priority) => made.priority = Some(this.priority(priority)?),
                    ClauseKind::Delay(..) if when.is_some() => {
                        return refuse(clause.span, "a transition cannot have both `when` and `delay`");
                    }
                    ClauseKind::Delay(earliest, latest) => delay = Some((earliest, latest)),
                }
                Ok(())
            })?;
        }
        let choices = self.frame.guard_choices.take().unwrap_or_default();
        self.random_guard(&mut made, choices, when.is_none(), delay)?;
        let copies = when.iter().flat_map(|when| &when.1).filter_map(|bound| self.copy_if_assigned(bound));
        let copies: Vec<String> = copies.collect();
        self.frame.code.extend(copies);
        self.own_block(&written.block)?;
        self.close_transition(&mut made)?;
        made.when = when.map(|(path, bound)| path + &self.patterns(&bound, &made));
        Ok(made)
    }

    fn close_transition(&mut self, made: &mut Transition) -> Outcome<()> {
        self.spend(made.span, self.bodies[self.frame.body].children.len())?;
        let (effects, body) = (&self.frame.effects, &mut self.bodies[self.frame.body]);
        if let Some(at) = effects.wires.filter(|_| !made.is_initial) {
            let reason = "in Rendez the architecture is static, so only `initialize` may make instances and links";
            return untranslatable(at, "an instance or a link that is made at run time", reason);
        } else if let Some(at) = effects.shares.filter(|_| made.is_initial) {
            let reason = "there, an exported variable can only be set, by a plain assignment of an ordinal value";
            return untranslatable(at, "this use of a child's variable in `initialize`", reason);
        }
        body.initial_scopes.extend(made.is_initial.then_some(self.frame.scope));
        body.heaps.extend(effects.captures.iter().filter(|&&id| self.variables[id].owner == Owner::Heap));
        body.has_several_outputs |= effects.outputs > 1;
        let is_written =
            |&at: &usize| body.children[at].copy.as_ref().is_some_and(|copy| effects.writes.contains(&copy.0));
        made.writes_to = (0..body.children.len()).filter(is_written).collect();
        made.has_output = effects.outputs > 0;
        (made.locals, made.code) = (std::mem::take(&mut self.frame.locals), std::mem::take(&mut self.frame.code));
        Ok(())
    }

    /// The path of a `when` clause, and the variable for each of its parameters with the name that the pattern binds.
    fn reception(
        &mut self,
        message: &'a Message,
        names: &'a [Name],
        at: Span,
    ) -> Outcome<(String, Vec<(usize, String)>)> {
        let (ip, interaction) = self.interaction(message, false)?;
        let path =
            self.pure(at, "a clause", |this| this.message_path(&message.ip, &ip, &ip.input, &interaction.name))?;
        if !names.is_empty() {
            require_arguments(&message.interaction, interaction.parameters.len(), names.len())?;
        }
        self.spend(at, interaction.parameters.len())?;
        self.frame.scope = self.new_scope(self.frame.scope);
        let mut bound = Vec::new();
        for (position, (declared, ty)) in interaction.parameters.iter().enumerate() {
            // One parameter of one clause, even if its name is written only in the channel.
            let span = Span { start: at.start, end: at.end + position };
            let id = self.bind_variable(names.get(position).unwrap_or(declared), ty.clone(), Access::Received)?;
            self.variables[id].declared_at = span;
            bound.push((id, self.variables[id].name.clone()));
        }
        Ok((path, bound))
    }

    /// What a pattern binds is read-only, so a parameter that the body assigns to becomes a local variable.
    fn copy_if_assigned(&mut self, (id, bound): &(usize, String)) -> Option<String> {
        let variable = self.variables[*id].clone();
        self.known.assigned.contains(&variable.declared_at).then(|| {
            let copy = self.temporary(&format!("{bound}_copy"), &variable.ty).text;
            (self.variables[*id].name, self.variables[*id].access) = (copy.clone(), Access::Writable);
            format!("{copy} := {bound}")
        })
    }

    fn patterns(&self, bound: &[(usize, String)], made: &Transition) -> String {
        let texts = made.guards.iter().map(|guard| &guard.text).chain(&made.code);
        let used: std::collections::HashSet<&str> = texts.flat_map(|text| names_in(text)).collect();
        let pattern =
            |(_, name): &(usize, String)| if used.contains(name.as_str()) { name.clone() } else { "_".into() };
        let patterns: Vec<String> = bound.iter().map(pattern).collect();
        if patterns.iter().all(|pattern| pattern == "_") { String::new() } else { parenthesized(&patterns, ", ") }
    }

    fn target_state(&mut self, name: &Name) -> Outcome<String> {
        match <[String; 1]>::try_from(self.states_named(std::slice::from_ref(name))?) {
            Ok([state]) => Ok(state),
            Err(_) => refuse(name.span, "`to` needs a single state"),
        }
    }

    /// Rendez's `provided otherwise` looks at all the transitions of a module, and Estelle's only at its siblings.
    fn otherwise(&mut self, block: &'a Block, group: usize, at: Span) -> Outcome<Vec<Value>> {
        if block.alternatives[group].is_empty() {
            self.warn(at, "this `otherwise` always holds: no other `provided` stands under the same clauses".into());
        }
        let conditions = block.alternatives[group].iter().filter_map(|&clause| match &block.clauses[clause].kind {
            ClauseKind::Provided(condition, _) => condition.as_ref(),
            _ => None,
        });
        conditions.map(|condition| Ok(negation(&self.condition(condition)?))).collect()
    }

    fn priority(&mut self, written: &'a Expression) -> Outcome<Value> {
        let value = self.constant(written)?;
        if value.ty.is_number() && value.known.is_some_and(|known| (0..i32::MAX.into()).contains(&known)) {
            return Ok(Value::new(value.at(Level::Sign), Level::Sign, Type::integer()));
        }
        refuse(written.span, "a priority is a constant number that is not negative")
    }

    /// Adds the delay, and the binders that stand for the random values in the guard.
    fn random_guard(
        &mut self,
        made: &mut Transition,
        choices: Vec<String>,
        is_spontaneous: bool,
        delay: Option<(&'a Expression, &'a Latest)>,
    ) -> Outcome<()> {
        // A guard that may come out false at each try may keep its transition from ever firing.
        let may_wait = !choices.is_empty() && is_spontaneous && !made.is_initial;
        match delay {
            Some((earliest, latest)) => self.delay(made, earliest, if may_wait { &Latest::Never } else { latest })?,
            None if may_wait => made.delay = Some("0, *".into()),
            None => {}
        }
        let outranks = made.priority.is_some() || self.bodies[self.frame.body].is_parent() && !made.is_initial;
        if !choices.is_empty() && (outranks || made.timer.is_some()) {
            let what = "a random `provided` with a priority, with a random delay or in a parent";
            return untranslatable(made.span, what, "draw the value into a variable in an earlier transition");
        }
        made.any.extend(choices);
        Ok(())
    }
}
