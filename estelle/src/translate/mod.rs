//! The syntax tree to Rendez text. Names and types are resolved on the way; layout is left to the formatter.

mod bodies;
mod calls;
mod channels;
mod choices;
mod declarations;
mod expressions;
mod family;
mod heap;
mod helpers;
mod loops;
mod packed;
mod places;
mod routines;
mod statements;
pub mod symbols;
mod timers;
mod transitions;
mod types;
pub mod values;

use crate::ast::{self, Name};
use crate::listing::{Comment, mark};
use crate::names::{FILE, Names, Space};
use crate::problem::{Outcome, Problem, Span, refuse};
use crate::{architecture, limits};
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, HashMap, HashSet};
use symbols::{Body, Channel, Effects, Header, Role, Routine, Scope, Sort, Symbol, Variable};

/// What the first pass finds out for the second. Declarations are known by their spans.
#[derive(Default)]
pub struct Facts {
    /// False for what the first pass starts with.
    is_gathered: bool,
    /// Enumerations that have subranges, which Rendez's do not; they become numbers.
    numbered: HashSet<Span>,
    /// The names of states and interactions. Rendez could take an enumeration's value of such a name for one of them.
    constructors: HashSet<String>,
    /// Variables that count a `for` loop, and those that are used outside of such loops.
    counters: HashSet<Span>,
    used: HashSet<Span>,
    /// For each routine that a guard leads to, the module's variables with which it counts loops. It gets copies of
    /// them, so as to have no effects.
    borrowed: HashMap<usize, IndexMap<usize, Name>>,
    /// Parameters of interactions and modules that are assigned to.
    assigned: HashSet<Span>,
    /// Headers whose exported variables a parent's transitions use.
    pub shared: HashSet<usize>,
    /// Exported variables that a parent's `initialize` sets.
    pub preset: HashSet<Span>,
    /// Bodies with an instance below a parent that has transitions.
    pub governed: HashSet<usize>,
    /// For such a parent's body, the roles whose messages its descendants take.
    pub watched: HashMap<usize, IndexSet<Role>>,
    /// Bodies whose outputs must arrive together, and after the choice of their transition, lest a module can tell.
    pub committing: HashSet<usize>,
}

pub struct Draft {
    pub text: String,
    pub remarks: Vec<Comment>,
    pub warnings: Vec<Problem>,
    pub facts: Facts,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Declarations,
    Initialize,
    Transition,
    Routine(usize),
}

/// The routine or the transition that is being translated.
#[derive(Default)]
struct Frame {
    id: usize,
    part: Part,
    body: usize,
    scope: usize,
    /// Where its local variables are named, and where the next binder is.
    space: Space,
    innermost: Space,
    locals: Vec<String>,
    /// The statements of the innermost list so far. An expression with effects adds those here.
    code: Vec<String>,
    effects: Effects,
    loops: usize,
    /// The variables that count the enclosing `for` loops.
    counting: Vec<usize>,
    /// The module's variables that it has copies of.
    borrowed: Vec<usize>,
    /// Grows with each use of something that can change.
    changing_reads: usize,
    /// The local variables that hold random numbers.
    drawn: Vec<String>,
    /// In a `provided`, the binders that stand for its random values.
    guard_choices: Option<Vec<String>>,
    /// Its `end`, and the label just before that.
    end: Span,
    exit: Option<i64>,
}

pub struct Translator<'a> {
    pub specification: &'a ast::Specification,
    pub known: Facts,
    pub found: Facts,
    queue_size: u32,
    pub names: Names,
    scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
    pub routines: Vec<Routine<'a>>,
    pub channels: Vec<Channel<'a>>,
    pub headers: Vec<Header<'a>>,
    pub bodies: Vec<Body<'a>>,
    /// The variable that holds what `new` makes, for each type.
    heaps: HashMap<(Span, String), usize>,
    helpers: IndexMap<&'static str, (String, String)>,
    /// The declarations of the file, each with its place in the source.
    items: Vec<(Span, String)>,
    /// The statements that make instances or links, or call a routine that does.
    pub wiring: HashSet<Span>,
    /// The arguments of `init` that are constants, as written.
    pub constant_arguments: HashMap<Span, String>,
    remarks: BTreeMap<(Span, String), bool>,
    /// Whether a value or a behaviour is missing, so that a verdict would mean nothing.
    pub is_incomplete: bool,
    frame: Frame,
    frames: usize,
    depth: usize,
    steps: usize,
}

impl<'a> Translator<'a> {
    pub fn new(specification: &'a ast::Specification, known: Facts, queue_size: u32) -> Self {
        Translator {
            specification,
            known,
            found: Facts { is_gathered: true, ..Facts::default() },
            queue_size,
            names: Names::new(),
            scopes: vec![Scope::predefined()],
            variables: Vec::new(),
            routines: Vec::new(),
            channels: Vec::new(),
            headers: Vec::new(),
            bodies: Vec::new(),
            heaps: HashMap::new(),
            helpers: IndexMap::new(),
            items: Vec::new(),
            wiring: HashSet::new(),
            constant_arguments: HashMap::new(),
            remarks: BTreeMap::new(),
            is_incomplete: false,
            frame: Frame::default(),
            frames: 0,
            depth: 0,
            steps: 0,
        }
    }

    pub fn run(mut self) -> Outcome<Draft> {
        let ast::Specification { header, body, timescale, warnings, .. } = self.specification;
        for (span, text) in warnings {
            self.warn(*span, text.clone());
        }
        let system_name = self.names.fresh(FILE, &header.name.text);
        let top = self.header(header)?;
        let top = self.declare_body(&header.name, &format!("{}_body", header.name.text), top, Some(body));
        self.body(top)?;
        let system = architecture::describe(&mut self, &system_name)?;
        let unit =
            timescale.as_ref().map_or(String::new(), |unit| format!(" Time is in {}, one to a tick.", unit.text));
        let mut text = format!(
            "// Translated from the Estelle specification {}.{unit}\n\n{}\n",
            header.name.text,
            mark(header.name.span)
        );
        text += &join_items(std::mem::take(&mut self.items));
        if !self.helpers.is_empty() {
            text += "\n// ---- What Estelle and Pascal have built in ----\n\n";
            self.helpers.values().for_each(|(_, declaration)| text += &format!("{declaration}\n\n"));
        }
        text += &system;
        let warnings = self.remarks.iter().filter(|remark| *remark.1);
        Ok(Draft {
            text,
            warnings: warnings
                .map(|((span, text), _)| Problem::warning(*span, text.replacen("GAP: ", "gap: ", 1)))
                .collect(),
            remarks: self.remarks.keys().map(|(span, text)| Comment::remark(*span, text)).collect(),
            facts: self.found,
        })
    }

    /// A comment in the translation.
    fn remark(&mut self, span: Span, text: String) {
        self.remarks.insert((span, text), false);
    }

    /// A comment that is also a warning.
    pub fn warn(&mut self, span: Span, text: String) {
        self.remarks.insert((span, text), true);
    }

    pub fn gap(&mut self, span: Span, text: String) {
        self.warn(span, format!("GAP: {text}"));
    }

    /// Bounds the work, and the depth that routines add to each other when one is translated at its first call.
    fn step<T>(&mut self, span: Span, job: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.spend(span, 1)?;
        if self.depth > 4 * limits::NESTING {
            return refuse(span, format!("calls and bodies nest deeper than the limit of {} levels", self.depth - 1));
        }
        self.depth += 1;
        let outcome = job(self);
        self.depth -= 1;
        outcome
    }

    fn spend(&mut self, span: Span, steps: usize) -> Outcome<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > limits::STEPS {
            return refuse(span, format!("the translation would pass the limit of {} parts", limits::STEPS));
        }
        Ok(())
    }

    pub fn new_scope(&mut self, parent: usize) -> usize {
        self.scopes.push(Scope { parent: Some(parent), symbols: HashMap::new() });
        self.scopes.len() - 1
    }

    /// Runs `job` where it can bind names of its own.
    fn scoped<T>(&mut self, job: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = (self.frame.scope, self.frame.innermost);
        (self.frame.scope, self.frame.innermost) = (self.new_scope(outer.0), self.names.inside(outer.1));
        let outcome = job(self);
        (self.frame.scope, self.frame.innermost) = outer;
        outcome
    }

    /// Runs `job` in a new frame, inside `scope` and `space`.
    fn framed<T>(
        &mut self,
        (part, body): (Part, usize),
        (scope, space): (usize, Space),
        job: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        self.frames += 1;
        let (scope, space) = (self.new_scope(scope), self.names.inside(space));
        let frame = Frame { id: self.frames, part, body, scope, space, innermost: space, ..Frame::default() };
        let outer = std::mem::replace(&mut self.frame, frame);
        let outcome = job(self);
        self.frame = outer;
        outcome
    }

    pub fn bind(&mut self, scope: usize, name: &Name, symbol: Symbol) -> Outcome<()> {
        match self.scopes[scope].symbols.insert((symbol.sort(), name.key.clone()), symbol) {
            Some(_) => refuse(name.span, format!("`{}` is declared twice", name.text)),
            None => Ok(()),
        }
    }

    fn declare(&mut self, name: &Name, symbol: Symbol) -> Outcome<()> {
        self.bind(self.frame.scope, name, symbol)
    }

    fn enclosing(&self, scope: usize) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self.scopes[scope]), |scope| scope.parent.map(|parent| &self.scopes[parent]))
    }

    /// The value, routine or module variable of this name.
    pub fn find_in(&self, scope: usize, name: &Name) -> Option<Symbol> {
        let key = (Sort::Value, name.key.clone());
        self.enclosing(scope).find_map(|scope| scope.symbols.get(&key)).cloned()
    }

    /// The nearest declaration of the name that `pick` takes.
    pub fn lookup_in<T>(
        &self,
        scope: usize,
        name: &Name,
        what: &str,
        pick: impl Fn(&Symbol) -> Option<T>,
    ) -> Outcome<T> {
        let sorts = [Sort::Value, Sort::Type, Sort::Channel, Sort::Header, Sort::Body, Sort::Ip];
        let keys = sorts.map(|sort| (sort, name.key.clone()));
        let found =
            self.enclosing(scope).find_map(|scope| keys.iter().find_map(|key| scope.symbols.get(key).and_then(&pick)));
        found.ok_or_else(|| {
            let symbols = self.enclosing(scope).flat_map(|scope| &scope.symbols);
            unknown(name, what, symbols.filter(|(_, symbol)| pick(symbol).is_some()).map(|(key, _)| &key.1))
        })
    }

    fn lookup<T>(&self, name: &Name, what: &str, pick: impl Fn(&Symbol) -> Option<T>) -> Outcome<T> {
        self.lookup_in(self.frame.scope, name, what, pick)
    }
}

/// Declarations in the order of the source. Neighbouring constants, types or variables share their keyword.
fn join_items(mut items: Vec<(Span, String)>) -> String {
    items.sort_by_key(|item| item.0);
    let (mut text, mut open_section) = (String::new(), None);
    for (span, item) in &items {
        let section = ["const ", "type ", "var ", "// "].into_iter().find(|word| item.starts_with(word));
        let shared = section.filter(|_| section == open_section);
        text += if shared.is_some() || text.is_empty() { "" } else { "\n" };
        text += &format!("{}{}\n", mark(*span), &item[shared.filter(|&word| word != "// ").map_or(0, str::len)..]);
        open_section = section;
    }
    text
}

/// `(a, b)`, or nothing for no items.
pub fn parenthesized(items: &[String], separator: &str) -> String {
    if items.is_empty() { String::new() } else { format!("({})", items.join(separator)) }
}

fn unknown<'k>(name: &Name, what: &str, known: impl Iterator<Item = &'k String>) -> Problem {
    let help = rendez_compiler::did_you_mean(&name.key, known.map(String::as_str));
    Problem::error(name.span, format!("unknown {what} `{}`", name.text)).note(help)
}
