//! Reads guards and temporal formulas.
//!
//! From loosest to tightest: `implies`; `until` and `release`; `||`; `&&`; `next`, `eventually` and `always`; then
//! C's other operators.

use super::cursor::{Cursor, Parsed};
use super::syntax::{Interval, Term, TermKind};
use crate::lexer::Kind;
use crate::{BinaryOperator, Span};

/// How deep parentheses and operators that are words may nest. `lines::validate` bounds the others.
const MAX_DEPTH: usize = 64;

impl Cursor<'_> {
    pub fn term(&mut self) -> Parsed<Term> {
        self.implication(0)
    }

    fn node(&self, start: Span, kind: TermKind) -> Term {
        Term { kind, span: start.to(self.previous) }
    }

    fn implication(&mut self, depth: usize) -> Parsed<Term> {
        let premise = self.succession(depth)?;
        if !self.eat("implies") {
            return Ok(premise);
        }
        let conclusion = self.implication(depth + 1)?;
        Ok(self.node(premise.span, TermKind::Implies(Box::new(premise), Box::new(conclusion))))
    }

    fn succession(&mut self, depth: usize) -> Parsed<Term> {
        let left = self.operation(0, depth)?;
        let build = match self.peek() {
            "until" => TermKind::Until,
            "release" => TermKind::Release,
            _ => return Ok(left),
        };
        self.take(1);
        let (interval, right) = (self.window()?.unwrap_or(Interval::ANY), self.succession(depth + 1)?);
        Ok(self.node(left.span, build(Box::new(left), interval, Box::new(right))))
    }

    /// Operands joined by those of C's operators that bind tighter than `floor`.
    fn operation(&mut self, floor: u8, depth: usize) -> Parsed<Term> {
        let mut left = self.operand(depth)?;
        while let Some(operator) = self.operator().filter(|operator| operator.precedence() > floor) {
            self.take(1);
            let right = self.operation(operator.precedence(), depth)?;
            left = self.node(left.span, TermKind::Binary(operator, Box::new(left), Box::new(right)));
        }
        Ok(left)
    }

    fn operator(&self) -> Option<BinaryOperator> {
        match self.rest.first()?.kind {
            Kind::Infix(operator) => Some(operator),
            Kind::Plus => Some(BinaryOperator::Add),
            Kind::Minus => Some(BinaryOperator::Subtract),
            Kind::Star => Some(BinaryOperator::Multiply),
            Kind::Ampersand => Some(BinaryOperator::BitAnd),
            Kind::DoubleAmpersand => Some(BinaryOperator::And),
            _ => None,
        }
    }

    fn operand(&mut self, depth: usize) -> Parsed<Term> {
        let start = self.here();
        if depth > MAX_DEPTH {
            return Err(self.error(start, format!("this formula nests more than {MAX_DEPTH} deep")));
        }
        let body = |cursor: &mut Self| cursor.operation(BinaryOperator::And.precedence(), depth + 1).map(Box::new);
        let kind = if self.is_at_number() {
            TermKind::Number(self.number()?)
        } else if self.eat("(") {
            let inner = self.implication(depth + 1)?;
            self.expect(")")?;
            inner.kind
        } else if self.eat("!") {
            TermKind::Not(Box::new(self.operand(depth + 1)?))
        } else if self.eat("-") {
            let zero = self.node(start, TermKind::Number(0));
            TermKind::Binary(BinaryOperator::Subtract, Box::new(zero), Box::new(self.operand(depth + 1)?))
        } else if self.eat("in") {
            TermKind::In(self.name("a state")?)
        } else if self.eat("refused") {
            TermKind::Refused
        } else if self.eat("next") {
            TermKind::Next(body(self)?)
        } else if self.eat("eventually") {
            TermKind::Eventually(self.window()?.unwrap_or(Interval::ANY), body(self)?)
        } else if self.eat("always") {
            TermKind::Always(self.window()?.unwrap_or(Interval::ANY), body(self)?)
        } else {
            let name = self.name("a number, a variable or `in STATE`")?;
            if self.peek() == "(" { TermKind::Event(name, self.bracketed(Self::number)?) } else { TermKind::Name(name) }
        };
        Ok(self.node(start, kind))
    }
}
