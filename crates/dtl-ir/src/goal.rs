//! What tests try to reach: function entries, outcomes of conditions and cases, and the decisions they form.

use super::{BinaryOperator, FunctionId, Operand, Register, Span, typed_index};

typed_index!(GoalId);
typed_index!(ConditionId);
typed_index!(DecisionId);

#[derive(Clone, Debug)]
pub struct Goal {
    pub function: FunctionId,
    pub kind: GoalKind,
    pub span: Span,
    /// One line in the source's words, as a row's comment spells it: `x > hi`, `!(x > hi)`, `op == OP_DIV`.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoalKind {
    Entry,
    Outcome {
        condition: ConditionId,
        value: bool,
    },
    Case,
    /// Taken when no case matches, whether or not the switch has that label.
    Default,
    /// MC/DC: the condition has this value, and is not masked in its decision.
    Independence {
        condition: ConditionId,
        value: bool,
    },
    /// An ordering comparison has this value, and the least step of an operand would change it.
    Edge {
        condition: ConditionId,
        value: bool,
    },
    /// Guides the search, and is never counted: a branch that the source does not show, or the false side of a probe.
    Hidden,
}

/// A test that contains no `&&`, `||` or `!` at its top: an operand of those, or a whole controlling expression.
#[derive(Clone, Debug)]
pub struct Condition {
    pub span: Span,
    /// The goal for false; the next goal is the one for true.
    pub first_goal: GoalId,
    /// `None` for a hidden branch or a probe.
    pub decision: Option<DecisionId>,
}

impl Condition {
    pub fn goal(&self, value: bool) -> GoalId {
        GoalId(self.first_goal.0 + u32::from(value))
    }
}

/// A whole Boolean expression.
#[derive(Clone, Debug)]
pub struct Decision {
    pub function: FunctionId,
    pub span: Span,
    pub formula: Formula,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    Condition(ConditionId),
    Constant(bool),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
}

/// An `&`, `|` or `^` of two truth values.
#[derive(Clone, Debug)]
pub struct Junction {
    pub function: FunctionId,
    pub result: Register,
    pub operator: BinaryOperator,
    pub operands: [JunctionOperand; 2],
}

#[derive(Clone, Debug)]
pub struct JunctionOperand {
    /// 0 or 1, as an `int`.
    pub value: Operand,
    pub span: Span,
    /// The source's words for it being false, and true.
    pub texts: [String; 2],
    /// The one condition that gives the value, if there is one, and whether the value is its opposite.
    pub condition: Option<(ConditionId, bool)>,
}
