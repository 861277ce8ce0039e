//! Delays. Most become Rendez's own as they stand.
//!
//! Bounds that take statements to compute, such as random ones, are kept in a `Timer` variable, which the `delay` reads.
//! A parent's transitions are not ready while its children run, which would stop a timer of Rendez's own. So a
//! parent counts its `Timer`s down by itself.

use super::Translator;
use super::expressions::all_of;
use super::symbols::Access;
use super::transitions::Transition;
use super::values::{Level, Type, Value};
use crate::ast::{Expression, Latest};
use crate::problem::{Outcome, untranslatable};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bounds {
    Exact,
    Window,
    Open,
}

#[derive(Clone)]
pub(super) struct Timer {
    name: String,
    /// The timer for the transition's `any` values.
    element: String,
    /// The procedure that starts and stops it.
    procedure: String,
    /// The arguments of `started`.
    arguments: String,
    /// The statements that draw the random values in them, and their variables.
    choices: Vec<String>,
    locals: Vec<String>,
    bounds: Bounds,
}

/// What the timers of a module add to it.
#[derive(Default)]
pub(super) struct Timing {
    pub declarations: String,
    /// For each timer, its procedure and the `from` states of its transition.
    updates: Vec<(String, Vec<String>)>,
}

impl Timing {
    /// The calls that end a transition which leads to one of `targets`, or to any state if there are none.
    pub fn updates(&self, targets: &[String]) -> Vec<String> {
        let call = |(procedure, states): &(String, Vec<String>)| match targets {
            _ if states.is_empty() => format!("{procedure}(true)"),
            [target] => format!("{procedure}({})", states.contains(target)),
            _ => format!("{procedure}(state in {{{}}})", states.join(", ")),
        };
        self.updates.iter().map(call).collect()
    }
}

fn flag(text: String) -> Value {
    Value::new(text, Level::Comparison, Type::boolean())
}

/// `text` inside one construct for each of the binders.
fn for_each(binders: &[String], text: String, wrap: impl Fn(&str, String) -> String) -> String {
    binders.iter().rev().fold(text, |inner, binder| wrap(binder, inner))
}

impl<'a> Translator<'a> {
    pub(super) fn delay(&mut self, made: &mut Transition, earliest: &'a Expression, latest: &'a Latest) -> Outcome<()> {
        let (reads, locals) = (self.frame.changing_reads, self.frame.locals.len());
        let touched_before = std::mem::take(&mut self.frame.effects.touches);
        let ((least, most), code) = self.apart(|this| match latest {
            Latest::At(latest) => Ok((this.integer(earliest)?.text, Some(this.integer(latest)?.text))),
            _ => Ok((this.integer(earliest)?.text, None)),
        })?;
        // A module's parameters are constants to the compiler.
        let reads_variables =
            self.frame.effects.touches.iter().any(|&id| self.variables[id].access != Access::ReadOnly);
        self.frame.effects.touches.extend(touched_before);
        if !self.frame.effects.writes.is_empty() || self.frame.effects.outputs > 0 {
            return untranslatable(earliest.span, "a delay that has effects", "compute it in an earlier transition");
        }
        let bounds = match latest {
            Latest::Never => Bounds::Open,
            _ if most.as_ref().is_some_and(|most| *most != least) => Bounds::Window,
            _ => Bounds::Exact,
        };
        // A call on constants is neither: the compiler would evaluate it even for a transition that is never enabled.
        let is_constant = self.frame.changing_reads == reads;
        let is_computed = reads_variables && code.is_empty();
        if (is_constant || is_computed) && !self.bodies[self.frame.body].is_parent() {
            let most = most.or((bounds == Bounds::Open).then(|| "*".into()));
            made.delay = Some(most.map_or(least.clone(), |most| format!("{least}, {most}")));
            return Ok(());
        }
        let space = self.bodies[self.frame.body].space;
        let name = self.names.fresh(space, &made.name.as_ref().map_or("timer".into(), |name| format!("{name}_timer")));
        let indices = made.any.iter().filter_map(|binder| binder.split_once(':')).map(|(name, _)| format!("[{name}]"));
        made.timer = Some(Timer {
            element: name.clone() + &indices.collect::<String>(),
            procedure: self.names.fresh(space, &format!("update_{name}")),
            arguments: format!("{least}, {}", most.as_ref().unwrap_or(&least)),
            locals: self.frame.locals.split_off(locals),
            choices: code,
            name,
            bounds,
        });
        Ok(())
    }

    pub(super) fn timing(&mut self, transitions: &[Transition]) -> Timing {
        let (mut timing, mut waiting, mut ticks) = (Timing::default(), Vec::new(), Vec::new());
        let (mut parameter, is_parent) = (None, self.bodies[self.frame.body].is_parent());
        for (transition, timer) in transitions.iter().filter_map(|one| Some((one, one.timer.as_ref()?))) {
            let [ty, started, stopped] = ["Timer", "started", "stopped"].map(|one| self.helper(one));
            let (Timer { name, element, procedure, arguments, .. }, any) = (timer, &transition.any);
            let looped = |text| for_each(any, text, |binder, inner| format!("for {binder} do\n{inner}\nend"));
            let ty = for_each(any, ty, |binder, inner| {
                format!("array [{}] of {inner}", binder.split_once(": ").unwrap_or_default().1)
            });
            let in_state: &String = parameter.get_or_insert_with(|| self.names.fresh(self.frame.space, "in_state"));
            let conditions: Vec<Value> =
                [Value::atom(in_state, Type::boolean())].into_iter().chain(transition.guards.clone()).collect();
            let enabled = all_of(&conditions).expect("at least the state").at(Level::Atom);
            let choices: String = timer.choices.iter().map(|choice| format!("{choice};\n")).collect();
            let locals =
                if timer.locals.is_empty() { String::new() } else { format!("var {}\n", timer.locals.join("\n")) };
            let offer = match is_parent && timer.bounds != Bounds::Exact {
                true => format!(";\n{}({element})", self.helper("may_offer")),
                false => String::new(),
            };
            let update = looped(format!(
                "if not {enabled} then\n{element} := {stopped}\n\
                 elsif not {element}.running then\n{choices}{element} := {started}({arguments})\nend{offer}"
            ));
            timing.declarations += &format!(
                "var {name}: {ty};\n\n// Starts the timer when its transition becomes enabled, and stops it when that ends.\n\
                 procedure {procedure}({in_state}: boolean);\n{locals}begin\n{update}\nend;\n\n"
            );
            timing.updates.push((procedure.clone(), transition.from.clone()));
            if !is_parent {
                continue;
            }
            waiting.push(for_each(any, format!("{element}.most > 0"), |binder, inner| {
                format!("(exists {binder} | {inner})")
            }));
            ticks.push(looped(format!("{}({element})", self.helper("count_down"))));
        }
        if !ticks.is_empty() {
            ticks.extend(timing.updates(&[]));
            timing.declarations += &format!(
                "// The priority makes this the first step after a tick.\n\
                 trans {}: provided {} priority -1 delay(1)\nbegin\n{}\nend;\n\n",
                self.names.fresh(self.frame.space, "clock"),
                waiting.join(" or "),
                ticks.join(";\n")
            );
        }
        timing
    }

    /// The transition with its timer in place of its guard. In a parent a window makes two: one that may fire, and one
    /// that must.
    pub(super) fn timed_variants(&mut self, mut due: Transition) -> Outcome<Vec<Transition>> {
        let Some(Timer { element, bounds, .. }) = due.timer.clone() else { return Ok(vec![due]) };
        due.code.insert(0, format!("{element} := {}", self.helper("stopped")));
        due.guards = vec![flag(format!("{element}.running"))];
        if !self.bodies[self.frame.body].is_parent() {
            due.delay = Some(match bounds {
                Bounds::Exact => format!("{element}.least"),
                Bounds::Window => format!("{element}.least, {element}.most"),
                Bounds::Open => format!("{element}.least, *"),
            });
            return Ok(vec![due]);
        }

        due.guards.push(flag(format!("{element}.least = 0")));
        let mut early = Transition { delay: Some("0, *".into()), ..due.clone() };
        match bounds {
            Bounds::Exact => return Ok(vec![due]),
            Bounds::Open => due.guards[1] = flag(format!("{element}.least < 0")),
            Bounds::Window => {
                early.guards.push(flag(format!("{element}.most > 0")));
                due.guards[1] = flag(format!("{element}.most = 0"));
            }
        }
        early.name = due.name.as_ref().map(|name| self.names.fresh(self.frame.space, &format!("{name}_early")));
        Ok(vec![due, early])
    }
}
