//! The compiled form of one run of a scenario. Plain data: the compiler writes it, everything else reads it.

mod assumptions;
pub mod bags;
mod claims;
mod code;
mod layout;
mod symmetry;
mod types;
mod values;

pub use assumptions::*;
pub use claims::*;
pub use code::*;
pub use layout::*;
pub use symmetry::*;
pub use types::*;
pub use values::*;

use std::ops::Range;

/// Byte offsets into the concatenation of all loaded sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Debug, Default)]
pub struct Program {
    pub types: Types,
    pub modules: Vec<Automaton>,
    pub instances: Vec<Instance>,
    pub endpoints: Vec<Endpoint>,
    pub structures: Vec<Structure>,
    pub claims: Vec<Claim>,
    pub assumptions: Assumptions,
    pub symmetries: Symmetries,
}

/// A behaviour module with values for its parameters, or an observer.
#[derive(Debug, Default)]
pub struct Automaton {
    pub name: String,
    pub span: Span,
    pub code: Code,
    /// The first registers: the control state, the variables, and then any [`TimerOwners`].
    pub cells: Vec<CellRange>,
    pub declared_values: Vec<i64>,
    /// Those of each delayed transition. Each has a register after the variables, which says only
    /// whether the timer runs, and with which bounds if those are computed. Code never reads it, and `restart` clears
    /// it. For a computed delay, the entry here says only how far the timer can count.
    pub timers: Vec<Delay>,
    /// The cells of the variables that are clocks, in order.
    pub clocks: Vec<Clock>,
    pub state_type: TypeId,
    pub states: Vec<ControlState>,
    pub variables: Vec<Variable>,
    pub ports: Vec<Port>,
    /// Includes the `initialize` parts.
    pub transitions: Vec<Transition>,
}

impl Automaton {
    /// The bits that the control state, the variables and the timers' readings need.
    pub fn bits_at_rest(&self) -> u32 {
        let of_cells: u32 = self.cells.iter().map(|cell| cell.bits()).sum();
        let of_timers: u32 = self.timers.iter().map(|delay| delay.packed_range().bits()).sum();
        let computed = self.transitions.iter().filter(|transition| transition.computed_delay.is_some());
        let of_bounds: u32 = computed.flat_map(|one| &one.delays).map(|delay| 2 * delay.packed_range().bits()).sum();
        of_cells + of_timers + of_bounds
    }

    /// Whether anything in it waits for a tick.
    pub fn counts_ticks(&self) -> bool {
        !self.clocks.is_empty() || self.timers.iter().any(|delay| delay.ceiling() > 0)
    }

    /// Whether it has `pending` or `accepting` states.
    pub fn has_marks_for_cycles(&self) -> bool {
        self.states.iter().any(|state| matches!(state.mark, Some(Mark::Pending | Mark::Accepting)))
    }

    /// Where the clock in this register stops, if there is one.
    pub fn clock_max(&self, register: Reg) -> Option<i64> {
        self.clocks.iter().find(|clock| clock.register == register).map(|clock| clock.max)
    }

    /// Whether it takes the bytecode, or a location's own bounds, to say what a tick does.
    pub fn has_dynamic_ticks(&self) -> bool {
        !self.clocks.is_empty() || self.transitions.iter().any(|transition| transition.computed_delay.is_some())
    }
}

/// A cell that each tick increases by 1, until `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    pub register: Reg,
    pub max: i64,
}

/// No clock counts further, and no delay is longer.
pub const MOST_TICKS: i64 = i32::MAX as i64;

/// The register that holds an automaton's control state.
pub const CONTROL: usize = 0;

#[derive(Clone, Debug)]
pub struct ControlState {
    /// Empty for the one state of a module that declares none.
    pub name: String,
    pub mark: Option<Mark>,
    /// Where the condition of `(final provided p)` starts.
    pub condition: Option<Pc>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Final,
    Error,
    Pending,
    Accepting,
    Cut,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: TypeId,
    pub register: Reg,
}

impl Variable {
    pub fn cells(&self, types: &Types) -> Range<usize> {
        self.register as usize..self.register as usize + types.cells(self.ty)
    }
}

/// A single ip, or one element of an array of them.
#[derive(Clone, Debug)]
pub struct Port {
    pub name: String,
    pub sends: Option<TypeId>,
    pub receives: Option<TypeId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fairness {
    Weak,
    Strong,
}

/// The priority of a transition without the clause.
pub const WEAKEST: i64 = i64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Delay {
    pub least: i64,
    pub most: Option<i64>,
}

impl Delay {
    /// The reading at which the timer stops counting.
    pub fn ceiling(self) -> i64 {
        self.most.unwrap_or(self.least)
    }

    /// A timer is packed as 0 while it is stopped, and else as its reading plus 1.
    pub fn packed_range(self) -> CellRange {
        CellRange::up_to(self.ceiling() + 1)
    }
}

#[derive(Clone, Debug)]
pub enum Trigger {
    Initialize,
    Spontaneous,
    /// The guard finds the message at `message`, and the position of its ip among `ports` at `offset`.
    Message {
        ports: Range<u32>,
        offset: Reg,
        message: Reg,
    },
    /// An observer's `when`.
    Event,
}

/// A bag, among an automaton's cells, of the `any` values whose timers run. The first value has the first timer of the
/// transition, and so on. So timers change places as values come and go.
#[derive(Clone, Copy, Debug)]
pub struct TimerOwners {
    pub register: Reg,
    pub ty: TypeId,
}

/// What a transition's source has after `provided`, apart from `otherwise`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provided {
    Nothing,
    Condition,
    /// The word `false`, which is how a scenario takes a transition away.
    False,
}

/// A transition stands for one *variant* for each value of its `any` names. A variant's number is the ordinal of the
/// value, unless the transition has a `listing`.
#[derive(Clone, Debug)]
pub struct Transition {
    pub name: Option<String>,
    /// Its clauses as written, on one line.
    pub head: String,
    /// A hash of its whole text, blanks and comments aside, by which a saved trace finds it again.
    pub signature: u64,
    pub span: Span,
    pub trigger: Trigger,
    /// Empty for any state.
    pub from: Vec<u32>,
    pub to: Option<u32>,
    /// The control states that its body may set with `state :=`, in ascending order.
    pub enters: Vec<u32>,
    /// A record of the `any` names, which the guard and the body find at `any_register`.
    pub any: TypeId,
    pub any_register: Reg,
    /// With a `listing` it is 1, which stands for all the variants that a location has.
    pub variants: u32,
    /// Set if its `any` goes through the members of a collection: where the code starts that lists their values.
    pub listing: Option<Pc>,
    pub guard: Option<Pc>,
    /// Runs after the guard, on the names that it bound.
    pub body: Pc,
    pub provided: Provided,
    pub otherwise: bool,
    pub preempt: bool,
    pub fairness: Option<Fairness>,
    /// One for each of the `variants`, or none.
    pub priorities: Vec<i64>,
    /// One for each timer. Without a `listing`, each variant has its own.
    pub delays: Vec<Delay>,
    /// Set if it has a `listing` and its timers can count. If they cannot, all variants share one that always runs.
    pub timer_owners: Option<TimerOwners>,
    /// Where the code starts that yields both bounds, if they read variables.
    pub computed_delay: Option<Pc>,
    /// The register of its first timer.
    pub timer: Reg,
}

impl Transition {
    pub fn priority(&self, variant: u32) -> i64 {
        let position = if self.listing.is_some() { 0 } else { variant as usize };
        self.priorities.get(position).copied().unwrap_or(WEAKEST)
    }

    pub fn starts_from(&self, control: i64) -> bool {
        self.from.is_empty() || self.from.contains(&(control as u32))
    }
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub name: String,
    pub module: u32,
    /// Its ports are the endpoints from here on.
    pub first_endpoint: u32,
    /// Its transitions are the topics from here on.
    pub first_topic: Topic,
}

/// An instance of a module that is made of others.
#[derive(Clone, Debug)]
pub struct Structure {
    pub name: String,
    /// The behaviour instances in it, at any depth.
    pub members: Range<u32>,
    /// Each of its own ports by name, with the endpoint of a member that it is attached to.
    pub ports: Vec<(String, u32)>,
}

/// One port of one instance.
#[derive(Clone, Copy, Debug)]
pub struct Endpoint {
    pub instance: u32,
    pub port: u32,
    pub peer: u32,
}

/// What an event is about: [`TICK_TOPIC`], a sending endpoint, or a transition of an instance.
/// A step has at most one event on each topic.
pub type Topic = u32;
pub const TICK_TOPIC: Topic = 0;

pub fn sent_from(endpoint: u32) -> Topic {
    endpoint + 1
}

impl Program {
    pub fn module_of(&self, instance: u32) -> &Automaton {
        &self.modules[self.instances[instance as usize].module as usize]
    }

    pub fn port(&self, endpoint: u32) -> &Port {
        let endpoint = self.endpoints[endpoint as usize];
        &self.module_of(endpoint.instance).ports[endpoint.port as usize]
    }

    pub fn endpoint_name(&self, endpoint: u32) -> String {
        let instance = self.endpoints[endpoint as usize].instance;
        format!("{}.{}", self.instances[instance as usize].name, self.port(endpoint).name)
    }

    /// The endpoint at the other end of an instance's port.
    pub fn peer(&self, instance: u32, port: u32) -> u32 {
        self.endpoints[(self.instances[instance as usize].first_endpoint + port) as usize].peer
    }

    pub fn transitions(&self) -> impl Iterator<Item = &Transition> {
        self.modules.iter().flat_map(|module| &module.transitions)
    }

    pub fn is_timed(&self) -> bool {
        self.modules.iter().any(|module| !module.timers.is_empty() || !module.clocks.is_empty())
    }
}
