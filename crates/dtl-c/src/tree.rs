//! C after checking: names resolved, every conversion spelled out, constants folded. Lowering starts from here.

use super::text::token::Name;
use super::text::words::Extent;
use dtl_ir::{BinaryOperator, BitField, Comparison, FloatOperator, TypeId, typed_index};

typed_index!(LocalId);
typed_index!(LabelId);

/// A function, ready to be lowered.
#[derive(Clone, Debug)]
pub struct Routine {
    pub locals: Vec<Local>,
    /// Each with the type in which it is passed, which in an old-style definition is not its own.
    pub parameters: Vec<(LocalId, TypeId)>,
    pub result: TypeId,
    /// For each label, the number of deferred calls that are pending there.
    pub labels: Vec<usize>,
    pub body: Statement,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Name,
    pub ty: TypeId,
    pub is_address_taken: bool,
    /// That of the array which a parameter is declared as.
    pub declared_length: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: Kind,
    pub ty: TypeId,
    pub extent: Extent,
}

/// The first five are lvalues. The value of a struct, a union or an array is its address.
#[derive(Clone, Debug)]
pub enum Kind {
    Local(LocalId),
    /// `*pointer`. A variable or a function is written as a dereference of its constant address.
    Dereference(Box<Expression>),
    Member {
        base: Box<Expression>,
        offset: u64,
        field: Option<BitField>,
        /// Nothing follows it in its record.
        is_last: bool,
    },
    /// The bytes of a string literal.
    Text(Vec<u8>),
    /// A compound literal in a function.
    Literal(LocalId, Initializer),

    Constant(u64),
    Load(Box<Expression>),
    Address(Box<Expression>),
    Convert(Box<Expression>),
    Binary {
        operator: BinaryOperator,
        /// Never overflows, although its type is signed.
        wraps: bool,
        left: Box<Expression>,
        right: Box<Expression>,
    },
    Float(FloatOperator, Box<Expression>, Box<Expression>),
    Offset {
        base: Box<Expression>,
        index: Box<Expression>,
        scale: i64,
        /// The array's length, if the index is to be checked against it.
        limit: Option<u64>,
    },
    Distance(Box<Expression>, Box<Expression>),
    Compare(Comparison, Box<Expression>, Box<Expression>),
    Not(Box<Expression>),
    And(Box<Expression>, Box<Expression>),
    Or(Box<Expression>, Box<Expression>),
    /// A condition that the author did not write, and that is therefore no goal.
    Hidden(Box<Expression>),
    Conditional(Box<[Expression; 3]>),
    /// Statements, followed by the expression that gives the value.
    Sequence(Vec<Statement>, Box<Expression>),
    Assign(Box<Expression>, Box<Expression>),
    Update(Box<Update>),
    /// In an update's formula, the value that the target had.
    Current,
    /// In an update's formula, its operand.
    Operand,
    Call(Box<Call>),
    Allocate(Box<Expression>),
    VariadicStart(Box<Expression>),
    VariadicNext(Box<Expression>),
    Unreachable,
    Unsupported(String),
}

/// `a += b` or `a++`, where `a` is evaluated once.
#[derive(Clone, Debug)]
pub struct Update {
    pub target: Expression,
    pub operand: Expression,
    pub formula: Expression,
    pub gives_old_value: bool,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Expression,
    pub signature: TypeId,
    pub arguments: Vec<Expression>,
    pub never_returns: bool,
}

/// The parts of an object that get a value, in order. The rest of it is zero.
pub type Initializer = Vec<Piece>;

#[derive(Clone, Debug)]
pub struct Piece {
    pub offset: u64,
    pub field: Option<BitField>,
    pub value: Expression,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Expression(Expression),
    /// A local's declaration is reached.
    Declare(LocalId, Option<Initializer>, Extent),
    /// Creates a variable-length array. The expression is its size in bytes.
    Allocate(LocalId, Expression),
    /// A call to make when the enclosing block is left.
    Defer(Expression),
    Block(Vec<Statement>),
    If(Expression, Box<Statement>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    Switch(Expression, Box<Statement>),
    Case(Case),
    Default(Extent),
    Label(LabelId),
    Goto(LabelId),
    /// `goto *target`. The address of a label is its number plus one.
    ComputedGoto(Expression),
    Break,
    Continue,
    Return(Option<Expression>, Extent),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub condition: Option<Expression>,
    pub step: Option<Expression>,
    pub body: Statement,
    pub tests_first: bool,
}

/// The bits of the lowest and the highest value, each with its text.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub low: (u64, Extent),
    pub high: (u64, Extent),
}

impl Expression {
    pub fn constant(&self) -> Option<u64> {
        if let Kind::Constant(bits) = self.kind { Some(bits) } else { None }
    }

    pub fn is_lvalue(&self) -> bool {
        match &self.kind {
            Kind::Member { base, .. } => base.is_lvalue(),
            kind => matches!(kind, Kind::Local(_) | Kind::Dereference(_) | Kind::Text(_) | Kind::Literal(..)),
        }
    }

    /// The bit-field that this is, or whose value this is.
    pub fn field(&self) -> Option<BitField> {
        match &self.kind {
            Kind::Member { field, .. } => *field,
            Kind::Load(inner) | Kind::Assign(inner, _) | Kind::Sequence(_, inner) => inner.field(),
            Kind::Update(update) => update.target.field(),
            _ => None,
        }
    }
}
