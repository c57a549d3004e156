//! The operators, constants and statements that are written out in the unit, not by a macro, so a mutant can edit them.

use super::{FunctionId, Span};

/// A macro that uses an argument twice gives each construct in it twice.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Construct {
    pub function: FunctionId,
    /// The span of the IR operations that it is lowered to.
    pub span: Span,
    pub kind: ConstructKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConstructKind {
    /// `stride` is the size of what the operands point to, if they are pointers.
    Comparison { symbol: Span, stride: Option<u64> },
    /// Also `+=`, `++` and the like. `loose` has the expressions that need parentheses if the precedence changes.
    Arithmetic { symbol: Span, loose: Vec<Span> },
    /// `&&` or `||`, with the last condition of each operand.
    Logical { symbol: Span, loose: Vec<Span>, last: [Leaf; 2] },
    /// A condition that is no comparison. `not` is the `!` before it.
    Truth { not: Option<Span> },
    /// An integer that the operation uses.
    Constant { text: Span, bits: u64, seat: Seat },
    /// An assignment or a call that stands alone.
    Statement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leaf {
    pub span: Span,
    pub is_negated: bool,
}

/// Which operand a constant is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seat {
    Left,
    Right,
    /// What is assigned or returned.
    Value,
    Argument(usize),
}
