//! Builds a property, and the nodes of formulas.

use super::hints::FORMULA;
use super::syntax::{Depth, Model, ModelKind, Property, Term, TermKind};
use crate::parser::Reader;
use crate::parser::table::Header;
use crate::{BinaryOperator, Span, SyntaxError, Word};

pub enum PropertyLine {
    Formula(Term),
    Depth(Depth),
}

impl Reader<'_> {
    pub fn property(
        &mut self,
        header: Option<(Header, (Word, Word))>,
        lines: Vec<Option<(Span, PropertyLine)>>,
        end: usize,
    ) -> Option<Model> {
        let (mut formula, mut depth, is_whole) = (None, None, lines.iter().all(Option::is_some));
        for (span, line) in lines.into_iter().flatten() {
            match line {
                PropertyLine::Depth(own) => self.set_once(&mut depth, own, span),
                PropertyLine::Formula(own) if formula.is_none() => formula = Some(own),
                PropertyLine::Formula(_) => self.report(
                    SyntaxError::new(span, "this property has a formula already")
                        .hint("join the two with `&&`, or start another property"),
                ),
            }
        }
        let (header, (title, machine)) = header?;
        if formula.is_none() && is_whole {
            self.report(SyntaxError::new(title.span, "this property has no formula").hint(FORMULA));
        }
        self.model(header, title, ModelKind::Property(Box::new(Property { machine, formula: formula?, depth })), end)
    }
}

pub fn term_binary(left: Term, operator: BinaryOperator, right: Term) -> Term {
    Term { span: left.span.to(right.span), kind: TermKind::Binary(operator, Box::new(left), Box::new(right)) }
}

/// `-x` is `0 - x`.
pub fn negative(sign: Span, operand: Term) -> Term {
    term_binary(Term { kind: TermKind::Number(0), span: sign }, BinaryOperator::Subtract, operand)
}
