//! The instruction set, and what a piece of code carries with it.
//!
//! Nothing recurses, so every variable, parameter and temporary has a fixed register. Constants, and the
//! variables of instances that a claim reads, lie in registers too, counted down from the last one.

use super::{CellRange, Span, Topic, TypeId};

pub type Reg = u16;
pub type Pc = u32;
/// An index into one of the tables of [`Code`].
pub type Slot = u16;

pub const REGISTERS: usize = 1 << 16;

/// The first register is the destination, if there is one. A "block" is `len` registers in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instr {
    Move {
        to: Reg,
        from: Reg,
    },
    Copy {
        to: Reg,
        from: Reg,
        len: u16,
    },
    Clear {
        to: Reg,
        len: u16,
    },
    /// Copies from the block whose first register's number is in `address`.
    Load {
        to: Reg,
        address: Reg,
        len: u16,
    },
    Store {
        address: Reg,
        from: Reg,
        len: u16,
    },

    Add {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Subtract {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Multiply {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Div {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Mod {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Min {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Max {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Abs {
        to: Reg,
        a: Reg,
    },
    Not {
        to: Reg,
        a: Reg,
    },
    Equal {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Unequal {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Less {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    AtMost {
        to: Reg,
        a: Reg,
        b: Reg,
    },

    /// Replaces a clock, which has been copied to `clock`, by whether it is less than `bound`.
    ClockLess {
        clock: Reg,
        bound: Reg,
        shape: Slot,
    },
    ClockAtMost {
        clock: Reg,
        bound: Reg,
        shape: Slot,
    },
    /// Makes numbers of the clocks that have been copied to a block. Nothing else may use such a copy.
    ReadClocks {
        first: Reg,
        len: u16,
        shape: Slot,
    },

    /// Faults unless the number lies in the range of `shapes[shape]`.
    CheckRange {
        value: Reg,
        shape: Slot,
    },
    /// Moves `address` to an array's element; faults on a bad index.
    Index {
        address: Reg,
        index: Reg,
        shape: Slot,
    },
    /// Moves `address` from a sequence to its element; faults on a bad index.
    Element {
        address: Reg,
        index: Reg,
        stride: u16,
    },
    Convert {
        to: Reg,
        from: Reg,
        conversion: Slot,
    },
    Ordinal {
        to: Reg,
        from: Reg,
        shape: Slot,
    },
    Nth {
        to: Reg,
        ordinal: Reg,
        shape: Slot,
    },

    /// Block operations leave their result in `a`'s first cell, or in the whole of `a`.
    Same {
        a: Reg,
        b: Reg,
        len: u16,
    },
    Union {
        a: Reg,
        b: Reg,
        len: u16,
    },
    Intersect {
        a: Reg,
        b: Reg,
        len: u16,
    },
    Difference {
        a: Reg,
        b: Reg,
        len: u16,
    },
    Size {
        to: Reg,
        set: Reg,
        len: u16,
    },
    Least {
        to: Reg,
        set: Reg,
        shape: Slot,
    },
    Greatest {
        to: Reg,
        set: Reg,
        shape: Slot,
    },
    /// Replaces the member by whether the set has it.
    Contains {
        member: Reg,
        set: Reg,
        shape: Slot,
    },
    /// Replaces a position among a set's members, counted from 1, by the member there.
    Member {
        position: Reg,
        set: Reg,
        shape: Slot,
    },
    Insert {
        set: Reg,
        member: Reg,
        shape: Slot,
    },
    Append {
        sequence: Reg,
        element: Reg,
        shape: Slot,
    },
    Remove {
        sequence: Reg,
        index: Reg,
        shape: Slot,
    },
    /// Adds the elements of `other`, in whatever order they lie, to a bag that has room for them.
    BagSum {
        bag: Reg,
        other: Reg,
        shape: Slot,
    },
    BagDifference {
        bag: Reg,
        other: Reg,
        shape: Slot,
    },
    /// Hands one value of a transition's `any` names to the caller.
    List {
        first: Reg,
        len: u16,
    },

    Jump {
        target: Pc,
    },
    JumpIf {
        condition: Reg,
        target: Pc,
    },
    JumpUnless {
        condition: Reg,
        target: Pc,
    },
    /// Ends a round of a `for`: unless `counter` has reached the register after it, adds 1 and jumps.
    Next {
        counter: Reg,
        target: Pc,
    },
    /// Ends a round of a `while`.
    Repeat {
        target: Pc,
    },
    /// Leaves its own position in `link`.
    Call {
        link: Reg,
        target: Pc,
    },
    Return {
        link: Reg,
    },
    /// Ends a guard or an expression.
    Yield {
        value: Reg,
    },
    Fail {
        message: Slot,
    },

    /// Starts listing the alternatives of a `choose`.
    Choose,
    /// Adds an alternative that goes on at `target` with the registers as they are now.
    Alternative {
        target: Pc,
    },
    /// Gives way to the alternatives; goes on only if there is none.
    Chosen,
    /// Stands before each output: the instance parks here unless this is the step's first.
    Park,
    Output {
        port: Reg,
        message: Reg,
    },
    /// Sends on the port `first + n` for each bit `n` of the set that follows `first` in the registers.
    Multicast {
        first: Reg,
        message: Reg,
        len: u16,
    },
    /// Ends a transition's body.
    End,

    /// Whether the step has an event for `subscriptions[which]`; if so, its values go to `payload`.
    Happened {
        to: Reg,
        which: Reg,
        payload: Reg,
    },
    /// The same, for the one event that an observer is looking at.
    Happening {
        to: Reg,
        which: Reg,
        payload: Reg,
    },
    /// Records that `notes[note]` was reached.
    Note {
        note: Slot,
    },
}

const _: () = assert!(size_of::<Instr>() == 8);

/// What the instructions need to know of a type, at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub ty: TypeId,
    /// The bounds of a range, an array's index or a set's members; a sequence's or a bag's are 1 and its capacity.
    pub low: i64,
    pub high: i64,
    /// The cells of one element, or of a whole set.
    pub stride: usize,
}

/// A local name. Those in scope at an instruction form a list, innermost first.
#[derive(Clone, Debug)]
pub struct LocalName {
    /// Empty for what the compiler keeps for itself.
    pub name: String,
    pub ty: TypeId,
    pub register: Reg,
    /// Set for a `var` parameter, which holds the number of the register that it refers to.
    pub is_reference: bool,
    /// Filled in only where a body can park.
    pub cells: Vec<CellRange>,
    pub outer: Outer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outer {
    None,
    Name(u32),
    /// The list goes on at the call whose position is in this register.
    Caller(Reg),
}

#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub span: Span,
    pub scope: Outer,
    /// The registers of the frame from this one on hold nothing that the routine or the body will read.
    pub free_from: Reg,
}

/// The test of an arm of an `if` or a `case`, as the user wrote it.
#[derive(Clone, Debug)]
pub struct Branch {
    pub span: Span,
    /// The test fails if any of these jumps is taken, and holds if the last one is not.
    pub jumps: Vec<Pc>,
}

/// A variable of an instance that a claim reads, and where the claim finds it.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub instance: u32,
    pub source: Reg,
    pub source_type: TypeId,
    pub register: Reg,
    pub ty: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subscription {
    pub topic: Topic,
    /// The type in which the claim wants the event's values, if it looks at them.
    pub payload: Option<TypeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NoteKind {
    /// The left side of an `implies` held.
    Premise,
    /// An observer's transition was taken.
    Taken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    /// What they held does not matter from here on.
    Overwritten,
    /// Passed to a `var` parameter, and so read at any time.
    Shared,
}

/// A use of the registers of variables or local names, on the way to an instruction.
#[derive(Clone, Debug)]
pub struct Access {
    pub before: Pc,
    pub registers: std::ops::Range<usize>,
    pub kind: Use,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub instructions: Vec<Instr>,
    pub origins: Vec<Origin>,
    pub names: Vec<LocalName>,
    /// The registers below this one are written to.
    pub frame: usize,
    /// The registers below this one are the state's cells, and those of the routines.
    pub routines_end: usize,
    pub constants: Vec<(Reg, Vec<i64>)>,
    pub shapes: Vec<Shape>,
    pub conversions: Vec<(TypeId, TypeId)>,
    pub messages: Vec<String>,
    pub inputs: Vec<Input>,
    pub subscriptions: Vec<Subscription>,
    pub notes: Vec<(NoteKind, Span)>,
    pub branches: Vec<Branch>,
    /// Names for the places where routines, guards and bodies start.
    pub labels: Vec<(Pc, String)>,
    /// In the order of the code.
    pub accesses: Vec<Access>,
}

impl Code {
    pub fn reads_clocks(&self) -> bool {
        let reads_one =
            |one: &Instr| matches!(one, Instr::ClockLess { .. } | Instr::ClockAtMost { .. } | Instr::ReadClocks { .. });
        self.instructions.iter().any(reads_one)
    }

    /// The links of the list of names in scope at `pc`, as far as the start of its routine.
    fn scope(&self, pc: Pc) -> impl Iterator<Item = Outer> {
        let outer =
            |link: &Outer| if let Outer::Name(index) = *link { Some(self.names[index as usize].outer) } else { None };
        std::iter::successors(Some(self.origins[pc as usize].scope), outer)
    }

    /// The names in scope at `pc`, without its callers'.
    pub fn own_names(&self, pc: Pc) -> impl Iterator<Item = &LocalName> {
        self.scope(pc)
            .filter_map(|link| if let Outer::Name(index) = link { Some(&self.names[index as usize]) } else { None })
    }

    /// The register that says who called the routine around `pc`; `None` in a transition's own body.
    pub fn link_at(&self, pc: Pc) -> Option<Reg> {
        self.scope(pc).find_map(|link| if let Outer::Caller(register) = link { Some(register) } else { None })
    }
}
