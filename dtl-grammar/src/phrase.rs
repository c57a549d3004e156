//! Builds the parts of a line that hold values of C, where that takes more than a line of Rust.

use crate::SyntaxError;
use crate::parser::Reader;
use crate::syntax::*;

pub type Parsed<T> = Result<T, SyntaxError>;

/// `CLAUSES [given ...] [=> ...] [then ...] [@tag ...]`: the shape that rows, steps and conditions share.
///
/// The grammar takes the whole shape for each of them, so that a part that does not belong is refused by name.
#[derive(Debug)]
pub struct Phrase {
    pub head: Vec<Clause>,
    /// Of the clauses, or of the `()` that stands for none.
    pub head_span: Option<Span>,
    pub tail: Tail,
    pub span: Span,
}

pub enum Modifier {
    Times(Expression),
    Effect(Assignment),
    Callback(Expression),
}

impl Phrase {
    /// The value of a phrase that is one value and nothing else.
    pub fn into_value(self, span: Span, usage: &str) -> Parsed<Expression> {
        if !self.tail.is_empty() {
            return Err(SyntaxError::new(span, "this line takes no `given`, `=>`, `then` or tag").hint(usage));
        }
        let values = self.head.into_iter().map(|clause| plain_value(clause, usage)).collect::<Parsed<_>>()?;
        let [value] = exactly(values, span, usage)?;
        Ok(value)
    }

    pub fn into_condition(self, keyword: Span) -> Parsed<Condition> {
        let span = keyword.to(self.span);
        let usage = "a condition is one C expression, with `==` to compare and `&&` to join";
        Ok(Condition { expression: self.into_value(span, usage)?, span })
    }
}

pub fn exactly<T, const COUNT: usize>(items: Vec<T>, span: Span, usage: &str) -> Parsed<[T; COUNT]> {
    items.try_into().map_err(|items: Vec<T>| {
        let values = if COUNT == 1 { "value" } else { "values" };
        SyntaxError::new(span, format!("expected {COUNT} {values} here, found {}", items.len())).hint(usage)
    })
}

/// The subject of a clause that has no other part.
pub fn plain_value(clause: Clause, usage: &str) -> Parsed<Expression> {
    if clause.span != clause.subject.span {
        return Err(SyntaxError::new(clause.span, "expected a value here, with no `=`, `times` or `do`").hint(usage));
    }
    Ok(clause.subject)
}

impl Reader<'_> {
    pub fn clause(&mut self, subject: Expression, value: Option<Expression>, modifiers: Vec<Modifier>) -> Clause {
        let span = subject.span.to(value.as_ref().unwrap_or(&subject).span);
        let mut clause = Clause { value, span, ..Clause::of(subject) };
        for modifier in modifiers {
            match modifier {
                Modifier::Times(count) if clause.times.is_some() => {
                    self.report(SyntaxError::new(count.span, "this entry has `times` twice").hint("keep one of them"));
                }
                Modifier::Times(count) => {
                    clause.span.end = count.span.end;
                    clause.times = Some(count);
                }
                Modifier::Effect(effect) => {
                    clause.span.end = effect.value.span.end;
                    clause.effects.push(effect);
                }
                Modifier::Callback(call @ Expression { kind: ExpressionKind::Call { .. }, .. }) => {
                    clause.span.end = call.span.end;
                    clause.callbacks.push(call);
                }
                Modifier::Callback(other) => {
                    let error = SyntaxError::new(other.span, "this does nothing");
                    self.report(error.hint("write `do place = value`, or `do function(...)`"));
                }
            }
        }
        clause
    }
}

/// Operands with operators between them, not yet grouped.
pub type Chain<Operand> = (Operand, Vec<(BinaryOperator, Operand)>);

/// Groups a chain by C's precedence, from the left. Values and formulas differ only in the node that `join` builds.
pub fn group<Operand>(chain: Chain<Operand>, join: fn(Operand, BinaryOperator, Operand) -> Operand) -> Operand {
    let (mut right, rest) = chain;
    let mut waiting: Vec<(Operand, BinaryOperator)> = Vec::new();
    for (next, operand) in rest {
        while let Some((left, operator)) = waiting.pop_if(|(_, earlier)| earlier.precedence() >= next.precedence()) {
            right = join(left, operator, right);
        }
        waiting.push((std::mem::replace(&mut right, operand), next));
    }
    waiting.into_iter().rev().fold(right, |right, (left, operator)| join(left, operator, right))
}

pub fn binary(left: Expression, operator: BinaryOperator, right: Expression) -> Expression {
    let span = left.span.to(right.span);
    Expression::new(ExpressionKind::Binary(operator, Box::new(left), Box::new(right)), span)
}

/// `&&x` is `&(&x)`.
pub fn address_of_address(operators: Span, operand: Expression) -> ExpressionKind {
    let span = Span::new(operators.start + 1, operand.span.end);
    let inner = Expression::new(ExpressionKind::Unary(UnaryOperator::AddressOf, Box::new(operand)), span);
    ExpressionKind::Unary(UnaryOperator::AddressOf, Box::new(inner))
}
