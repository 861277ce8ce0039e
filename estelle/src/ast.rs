//! The syntax tree of an Estelle specification.

use crate::problem::Span;

#[derive(Clone, Debug)]
pub struct Name {
    /// As it is written.
    pub text: String,
    /// In lower case, for comparing.
    pub key: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Specification {
    pub header: Header,
    pub body: Block,
    pub has_common_queues: bool,
    pub timescale: Option<Name>,
    /// What was left out of the tree, or could have been read in another way.
    pub warnings: Vec<(Span, String)>,
}

/// What the specification, a module body, a routine or a transition declares and does.
#[derive(Debug, Default)]
pub struct Block {
    pub declarations: Vec<Declaration>,
    pub initializations: Vec<Transition>,
    pub transitions: Vec<Transition>,
    /// The clauses of those; several may share one.
    pub clauses: Vec<Clause>,
    /// The `provided` clauses that stand in one place among nested clauses, without `otherwise`.
    pub alternatives: Vec<Vec<usize>>,
    pub statements: Vec<Statement>,
    pub end: Span,
}

#[derive(Debug)]
pub enum Declaration {
    Constant(Name, Expression),
    /// `any T`, or `...`
    UnspecifiedConstant(Name, Option<Type>),
    Type(Name, Type),
    Variables(Binder),
    Routine(Routine),
    Channel(Channel),
    Header(Header),
    /// Its name, its header's, and what it holds unless it is `external`.
    Body(Name, Name, Option<Block>),
    Ips(Ips),
    ModuleVariables(Vec<Name>, Vec<Type>, Name),
    States(Vec<Name>),
    StateSet(Name, Vec<Name>),
}

#[derive(Debug)]
pub struct Binder {
    pub names: Vec<Name>,
    pub ty: Type,
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Named(Name),
    Range(Expression, Expression),
    Enumeration(Vec<Name>),
    Array(Vec<Type>, Box<Type>),
    /// With the fields of all its variants.
    Record(Vec<Binder>),
    Set(Box<Type>),
    Pointer(Name),
    Unspecified,
}

#[derive(Debug)]
pub struct Routine {
    pub name: Name,
    /// Each with whether it is `var`.
    pub parameters: Vec<(Binder, bool)>,
    pub result: Option<Type>,
    pub body: RoutineBody,
}

#[derive(Debug)]
pub enum RoutineBody {
    Block(Block),
    Forward,
    /// `primitive` or `external`
    Missing,
}

#[derive(Debug)]
pub struct Channel {
    pub name: Name,
    pub roles: [Name; 2],
    /// Each list of roles, with what they send.
    pub groups: Vec<(Vec<Name>, Vec<Interaction>)>,
}

#[derive(Debug)]
pub struct Interaction {
    pub name: Name,
    pub parameters: Vec<Binder>,
}

#[derive(Debug)]
pub struct Header {
    pub name: Name,
    /// Whether its class is `activity` or `systemactivity`.
    pub is_activity: bool,
    pub parameters: Vec<Binder>,
    pub ips: Vec<Ips>,
    pub exports: Vec<Binder>,
}

#[derive(Debug)]
pub struct Ips {
    pub names: Vec<Name>,
    pub indices: Vec<Type>,
    pub channel: Name,
    pub role: Name,
    pub is_common: Option<bool>,
}

#[derive(Debug)]
pub struct Transition {
    /// Positions in its block's list, outermost first.
    pub clauses: Vec<usize>,
    pub name: Option<Name>,
    pub block: Block,
    pub span: Span,
}

#[derive(Debug)]
pub struct Clause {
    pub kind: ClauseKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ClauseKind {
    From(Vec<Name>),
    /// `None` is `same`.
    To(Option<Name>),
    When(Message, Vec<Name>),
    /// `None` is `otherwise`. The number is a position among the block's alternatives.
    Provided(Option<Expression>, usize),
    Priority(Expression),
    Delay(Expression, Latest),
    Any(Vec<Binder>),
}

/// The second bound of a delay.
#[derive(Debug)]
pub enum Latest {
    Same,
    Never,
    At(Expression),
}

/// `p[i].m`
#[derive(Debug)]
pub struct Message {
    pub ip: Indexed,
    pub interaction: Name,
}

#[derive(Debug)]
pub struct Indexed {
    pub name: Name,
    pub indices: Vec<Expression>,
}

/// An ip of a child, or of the module itself.
#[derive(Debug)]
pub struct LinkEnd {
    pub child: Option<Indexed>,
    pub ip: Indexed,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub label: Option<i64>,
    pub span: Span,
}

pub type Statements = Vec<Statement>;

#[derive(Debug)]
pub enum StatementKind {
    Compound(Statements),
    Assign(Expression, Expression),
    Call(Name, Vec<Expression>),
    If(Expression, Statements, Statements),
    Case(Expression, Vec<(Vec<Member>, Statements)>, Option<Statements>),
    While(Expression, Statements),
    Repeat(Statements, Expression),
    For(Box<Count>, Statements),
    With(Vec<Expression>, Statements),
    Goto(i64),
    Output(Message, Vec<Expression>, Delivery),
    All(Vec<Binder>, Statements),
    ForOne(Vec<Binder>, Expression, Statements, Statements),
    Init(Indexed, Name, Vec<Expression>),
    Connect(Box<[LinkEnd; 2]>),
    Attach(Box<[LinkEnd; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Certain,
    Lossy,
}

/// The head of a `for`.
#[derive(Debug)]
pub struct Count {
    pub variable: Name,
    pub first: Expression,
    pub last: Expression,
    pub is_downward: bool,
}

/// A value or a range of them, in a set or among the labels of a `case`.
pub type Member = (Expression, Option<Expression>);

#[derive(Debug)]
pub struct Expression {
    pub kind: Box<ExpressionKind>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExpressionKind {
    Number(i64),
    Real,
    Text(String),
    Name(Name),
    Call(Name, Vec<Expression>),
    Field(Expression, Name),
    Index(Expression, Expression),
    Target(Expression),
    Set(Vec<Member>),
    Not(Expression),
    Negative(Expression),
    /// The operator is in lower case.
    Binary(Expression, &'static str, Expression),
    Exist(Vec<Binder>, Expression),
}
