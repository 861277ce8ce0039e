//! What the checker hands the emitter: typed, with names resolved, and with quantifiers, patterns and
//! comprehensions already turned into loops and tests.

use rendez_runtime::bytecode::{NoteKind, Subscription, TypeId};
use rendez_syntax::ast::Span;

pub type Expr<'a> = &'a Typed<'a>;
pub type Block<'a> = &'a [Stmt<'a>];
pub type LocalId = usize;
/// A routine's number is greater than those of all that it calls.
pub type RoutineId = usize;

#[derive(Clone, Copy, Debug)]
pub struct Typed<'a> {
    pub kind: Kind<'a>,
    pub ty: TypeId,
    pub span: Span,
}

impl<'a> Typed<'a> {
    pub fn constant(&self) -> Option<&'a [i64]> {
        if let Kind::Constant(cells) = self.kind { Some(cells) } else { None }
    }

    pub fn number(&self) -> Option<i64> {
        self.constant()?.first().copied()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// What an error or an unknown parameter hides.
    Unknown,
    Constant(&'a [i64]),
    /// A register of the automaton's state.
    State(usize),
    Local(LocalId),
    /// What the local, a `var` parameter, refers to.
    Referent(LocalId),
    Input(usize),
    /// The cells from an offset on.
    Part(Expr<'a>, usize),
    /// A field whose offset depends on the constructor; a negative one says that it is missing.
    Field {
        base: Expr<'a>,
        offsets: &'a [i64],
        name: &'a str,
    },
    /// The index is a number: the value itself, or its ordinal if it is composite.
    Index(Expr<'a>, Expr<'a>),
    Element(Expr<'a>, Expr<'a>),
    Unary(Unary, Expr<'a>),
    Binary(Binary, Expr<'a>, Expr<'a>),
    And(&'a [Expr<'a>]),
    Or(&'a [Expr<'a>]),
    If(Expr<'a>, Expr<'a>, Expr<'a>),
    /// Zeros, with these parts at these offsets.
    Compose(&'a [(usize, Expr<'a>)]),
    Call(RoutineId, &'a [Expr<'a>]),
    After(Block<'a>, Expr<'a>),
    /// `which` picks one of the subscriptions. With `current`, only the event that an observer looks at counts.
    Event {
        subscriptions: &'a [Subscription],
        which: Expr<'a>,
        payload: Option<LocalId>,
        current: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Abs,
    /// To the expression's own type, with a check.
    Convert,
    Ordinal,
    Nth,
    Size,
    Least,
    Greatest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Div,
    Mod,
    Min,
    Max,
    Equal,
    Less,
    AtMost,
    Union,
    Intersect,
    Difference,
    /// The set, then the member as a number.
    Contains,
    /// The set, then a position among its members from 1. It gives the member as a number.
    Member,
    Append,
    Remove,
    /// The left operand has the type of the result. The right one has the same type of element, in any order.
    BagSum,
    BagDifference,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub action: Action<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    /// In scope to the end of the block.
    Declare(LocalId, Expr<'a>),
    Assign(Expr<'a>, Expr<'a>),
    Insert {
        set: LocalId,
        member: Expr<'a>,
    },
    /// Appends to a sequence that has room.
    Push {
        sequence: LocalId,
        element: Expr<'a>,
    },
    /// Gives the runtime one value of a transition's `any` names.
    List(Expr<'a>),
    If(&'a [(Expr<'a>, Block<'a>)], Block<'a>),
    /// With `resumes` unset, a body that parks never comes back to this loop.
    For {
        counter: LocalId,
        low: Expr<'a>,
        high: Expr<'a>,
        body: Block<'a>,
        until: Option<Expr<'a>>,
        resumes: bool,
    },
    While(Expr<'a>, Block<'a>),
    /// `listing` reaches an `Alternative` for each choice.
    Choose {
        listing: Block<'a>,
        otherwise: Block<'a>,
    },
    Alternative(Block<'a>),
    Call(RoutineId, &'a [Expr<'a>]),
    Return(Option<Expr<'a>>),
    Output {
        port: Expr<'a>,
        message: Expr<'a>,
    },
    /// `first` is the port that bit 0 of the set stands for.
    Multicast {
        first: i64,
        set: Expr<'a>,
        message: Expr<'a>,
    },
    Fail(&'a str),
    Note(NoteKind),
}

#[derive(Clone, Copy, Debug)]
pub struct Local<'a> {
    /// Empty for the compiler's own.
    pub name: &'a str,
    pub ty: TypeId,
    pub by_reference: bool,
}

/// What a piece of code does, its callees included.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// Direct callees only.
    pub calls: Vec<RoutineId>,
    pub reads_state: bool,
    /// Whether it does what a function may not.
    pub acts: bool,
    pub outputs: bool,
    /// The registers of the variables that it assigns.
    pub writes: Vec<usize>,
    /// The control states that it may set.
    pub enters: Vec<u32>,
}

#[derive(Debug)]
pub struct Routine<'a> {
    pub name: &'a str,
    pub span: Span,
    pub params: Vec<LocalId>,
    pub result: Option<TypeId>,
    pub body: Block<'a>,
    pub effects: Effects,
    /// Unset if an error or an unknown parameter hides a part of it, so that it must not be run.
    pub is_sound: bool,
}

/// A variable of each of several instances, which a claim sees as one array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    /// The instance, the register and the type there.
    pub sources: Vec<Option<(u32, usize, TypeId)>>,
    /// Where the last of them stops, if any is a clock or an array of clocks.
    pub clock_max: Option<i64>,
    pub ty: TypeId,
}

/// The code that lists the values of a transition's `any` names.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// The record of the names.
    pub any: TypeId,
    /// Set if the values depend on the message: where the code finds the position of the ip, and that.
    pub received: Option<(LocalId, LocalId)>,
    pub block: Block<'a>,
}

/// The code of one transition.
#[derive(Debug)]
pub struct Transition<'a> {
    pub any: Vec<LocalId>,
    /// Set if `any` goes through the members of a collection.
    pub listing: Option<Listing<'a>>,
    /// Where the guard finds the position of the ip, and the message.
    pub received: Option<(LocalId, LocalId)>,
    /// What the guard binds.
    pub bound: Vec<LocalId>,
    pub guard: Option<Expr<'a>>,
    /// Both bounds of a delay that reads variables.
    pub computed_delay: Option<Expr<'a>>,
    pub body: Block<'a>,
    pub span: Span,
}

/// The parts of a run's IR that code refers to by number.
#[derive(Default)]
pub struct Tables<'a> {
    pub locals: Vec<Local<'a>>,
    pub routines: Vec<Routine<'a>>,
    pub inputs: indexmap::IndexSet<Input>,
    /// The `if` and `case` statements of the source. The compiler makes further ones.
    pub written_branches: hashbrown::HashSet<Span>,
}
