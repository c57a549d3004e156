//! Copies the calls and checks of a model with names replaced, and builds new ones.

use dtl_grammar::{
    Action, BinaryOperator, Clause, Ending, EndingKind, Expression, ExpressionKind, Span, Step, Tail, UnaryOperator,
    Word,
};

/// Whether an expression stands inside `$old(...)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    Before,
    After,
}

/// Gives what a name or a member stands for, or `None` to leave it alone.
pub trait Meaning: Fn(&Expression, Moment) -> Option<Expression> {}
impl<F: Fn(&Expression, Moment) -> Option<Expression>> Meaning for F {}

/// Syntax in which names can be replaced.
pub trait Rewrite: Clone {
    fn expressions_mut(&mut self) -> Vec<&mut Expression>;

    fn rewritten(&self, meaning: &impl Meaning) -> Self {
        let mut copy = self.clone();
        copy.expressions_mut().into_iter().for_each(|expression| replace(expression, Moment::After, meaning));
        copy
    }
}

impl Rewrite for Expression {
    fn expressions_mut(&mut self) -> Vec<&mut Expression> {
        vec![self]
    }
}

impl Rewrite for Clause {
    fn expressions_mut(&mut self) -> Vec<&mut Expression> {
        let effects = self.effects.iter_mut().flat_map(|effect| [&mut effect.place, &mut effect.value]);
        let effects = effects.chain(&mut self.callbacks);
        std::iter::once(&mut self.subject).chain(&mut self.value).chain(&mut self.times).chain(effects).collect()
    }
}

impl Rewrite for Ending {
    fn expressions_mut(&mut self) -> Vec<&mut Expression> {
        match &mut self.kind {
            EndingKind::Returns(value) | EndingKind::Exits(value) => vec![value],
            EndingKind::Aborts | EndingKind::Stops => Vec::new(),
        }
    }
}

impl Rewrite for Tail {
    fn expressions_mut(&mut self) -> Vec<&mut Expression> {
        let clauses = self.given.iter_mut().chain(&mut self.then).flat_map(Rewrite::expressions_mut);
        clauses.chain(self.outcome.iter_mut().flat_map(Rewrite::expressions_mut)).collect()
    }
}

impl Rewrite for Step {
    fn expressions_mut(&mut self) -> Vec<&mut Expression> {
        let mut expressions = match &mut self.action {
            Action::Let { value, .. } | Action::Call(value) => vec![value],
            Action::Assign(assignment) => vec![&mut assignment.place, &mut assignment.value],
        };
        expressions.extend(self.tail.expressions_mut());
        expressions
    }
}

fn replace(expression: &mut Expression, moment: Moment, meaning: &impl Meaning) {
    use ExpressionKind::*;
    if let Some(replacement) = meaning(expression, moment) {
        *expression = replacement;
        return;
    }
    let children: Vec<&mut Expression> = match &mut expression.kind {
        Call { callee, arguments } if is_builtin(callee, "old") => {
            arguments.iter_mut().for_each(|argument| replace(argument, Moment::Before, meaning));
            // The old value of a model's variable is a plain number by now.
            if let [only] = &arguments[..]
                && is_constant(only)
            {
                *expression = grouped(only.clone());
            }
            return;
        }
        // A function may have the name of a variable of the model.
        Call { callee, arguments } if matches!(callee.kind, Name(_)) => arguments.iter_mut().collect(),
        _ => expression.children_mut(),
    };
    children.into_iter().for_each(|child| replace(child, moment, meaning));
}

fn is_builtin(expression: &Expression, name: &str) -> bool {
    matches!(&expression.kind, ExpressionKind::Builtin(own) if own == name)
}

pub fn uses_builtin(expression: &Expression, name: &str) -> bool {
    expression.find(&|inner| is_builtin(inner, name)).is_some()
}

/// Whether it is made of whole numbers alone.
pub fn is_constant(expression: &Expression) -> bool {
    use ExpressionKind::*;
    expression.find(&|inner| !matches!(inner.kind, Integer(_) | Parenthesized(_) | Unary(..) | Binary(..))).is_none()
}

/// The value of a literal whole number, with or without a minus.
pub fn literal(expression: &Expression) -> Option<i64> {
    match &expression.bare().kind {
        ExpressionKind::Integer(value) => i64::try_from(*value).ok(),
        ExpressionKind::Unary(UnaryOperator::Minus, operand) => literal(operand)?.checked_neg(),
        _ => None,
    }
}

pub fn names_in(expression: &Expression) -> Vec<&str> {
    let mut names = Vec::new();
    expression.walk(&mut |inner| {
        if let ExpressionKind::Name(name) = &inner.kind {
            names.push(name.as_str());
        }
    });
    names
}

pub fn let_names(steps: &[Step]) -> impl Iterator<Item = &Word> {
    steps.iter().filter_map(|step| if let Action::Let { name, .. } = &step.action { Some(name) } else { None })
}

/// What a step does, without its tail.
pub fn action_expressions(action: &Action) -> Vec<&Expression> {
    match action {
        Action::Let { value, .. } | Action::Call(value) => vec![value],
        Action::Assign(assignment) => vec![&assignment.place, &assignment.value],
    }
}

pub fn step_expressions(step: &Step) -> impl Iterator<Item = &Expression> {
    action_expressions(&step.action).into_iter().chain(step.tail.expressions())
}

/// A number in the place of `name`. Its span is empty, because no text spells it.
pub fn number(value: i64, name: Span) -> Expression {
    let magnitude = Expression::new(ExpressionKind::Integer(value.unsigned_abs().into()), Span::at(name.start));
    if value >= 0 {
        return magnitude;
    }
    Expression { span: name, ..magnitude.negated() }.parenthesized()
}

/// In parentheses, if it is an operation.
fn grouped(expression: Expression) -> Expression {
    grouped_below(u8::MAX, expression)
}

fn grouped_below(precedence: u8, expression: Expression) -> Expression {
    match expression.kind {
        ExpressionKind::Binary(own, ..) if own.precedence() < precedence => expression.parenthesized(),
        _ => expression,
    }
}

/// `left operator right`, with the parentheses that it needs. It is located at `left`.
pub fn binary(left: Expression, operator: BinaryOperator, right: Expression) -> Expression {
    // C compilers warn of `&&` in `||` without parentheses.
    let floor =
        if operator == BinaryOperator::Or { BinaryOperator::And.precedence() + 1 } else { operator.precedence() };
    let is_chained = matches!(left.kind, ExpressionKind::Binary(own, ..) if own == operator && !own.is_comparison());
    let left = if is_chained { left } else { grouped_below(floor + u8::from(operator.is_comparison()), left) };
    let span = left.span;
    Expression::new(ExpressionKind::Binary(operator, Box::new(left), Box::new(grouped_below(floor + 1, right))), span)
}

/// `$old(expression)`.
pub fn old(expression: Expression) -> Expression {
    let span = expression.span;
    let callee = Box::new(Expression::new(ExpressionKind::Builtin("old".to_owned()), span));
    Expression::new(ExpressionKind::Call { callee, arguments: vec![expression] }, span)
}

/// One check for each operand of a condition's `&&`, so that a failure names the part that is wrong.
pub fn checks_of(condition: &Expression) -> Vec<Clause> {
    let bare = condition.bare().clone();
    match &bare.kind {
        ExpressionKind::Binary(BinaryOperator::And, left, right) => [checks_of(left), checks_of(right)].concat(),
        ExpressionKind::Binary(operator, ..) if operator.is_comparison() || *operator == BinaryOperator::Or => {
            vec![Clause::of(bare)]
        }
        ExpressionKind::Unary(UnaryOperator::Not, operand) => {
            vec![Clause {
                span: bare.span,
                ..Clause::of(binary((**operand).clone(), BinaryOperator::Equal, number(0, bare.span)))
            }]
        }
        _ => vec![Clause::of(binary(bare, BinaryOperator::NotEqual, number(0, condition.span)))],
    }
}

/// Whether C's `==` can compare with it, which it cannot with a string, a list or a pattern.
pub fn is_scalar(value: &Expression) -> bool {
    use ExpressionKind::*;
    let is_pattern = |inner: &Expression| match &inner.kind {
        Any | Pending | Text(_) | WideText(_) | Array(_) | Repeat { .. } | Braces(_) | Near { .. } | As { .. } => true,
        Builtin(name) => !matches!(name.as_str(), "old" | "result"),
        _ => false,
    };
    value.find(&is_pattern).is_none()
}

/// The function of a check that lists a stub's call.
pub fn stub_of(check: &Clause) -> Option<&Expression> {
    match &check.subject.kind {
        ExpressionKind::Call { callee, .. } if check.value.is_none() => Some(callee),
        _ => None,
    }
}
