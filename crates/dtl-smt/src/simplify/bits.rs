//! Rules for taking values apart and putting them together, so that a trip through bytewise memory leaves no trace.

use crate::node::Operator;
use crate::terms::{Term, Terms};
use dtl_ir::{BinaryOperator, Domain, Scalar, mask};

impl Terms {
    /// `width` bits of the term, from bit `low` up.
    pub fn extract(&mut self, term: Term, low: u8, width: u8) -> Term {
        debug_assert!(width > 0 && low + width <= self.width(term));
        if width == self.width(term) {
            return term;
        }
        self.rewrite(|terms| terms.rewrite_extract(term, low, width))
            .unwrap_or_else(|| self.intern(Operator::Extract { low }, width, &[term]))
    }

    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        let width = self.width(high) + self.width(low);
        debug_assert!(width <= 64);
        self.rewrite(|terms| terms.rewrite_concat(high, low))
            .unwrap_or_else(|| self.intern(Operator::Concat, width, &[high, low]))
    }

    /// As `Scalar::convert`.
    pub fn convert(&mut self, from: Scalar, to: Scalar, term: Term) -> Term {
        if from.domain == Domain::Float || to.domain == Domain::Float {
            self.intern(Operator::Convert { from, to }, to.width, &[term])
        } else {
            self.resize(term, to.width, from.domain == Domain::Signed)
        }
    }

    pub(super) fn resize(&mut self, term: Term, width: u8, signed: bool) -> Term {
        let from = self.width(term);
        if width <= from {
            self.extract(term, 0, width)
        } else if !signed || self.bounds(term).signed_min >= 0 {
            let zeros = self.constant(width - from, 0);
            self.concat(zeros, term)
        } else {
            let inner = self.as_sign_extension(term).unwrap_or(term);
            self.intern(Operator::SignExtend, width, &[inner])
        }
    }

    pub(super) fn as_zero_extension(&self, term: Term) -> Option<Term> {
        let (high, low) = self.operands_of(term, Operator::Concat)?;
        (self.as_constant(high) == Some(0)).then_some(low)
    }

    pub(super) fn as_sign_extension(&self, term: Term) -> Option<Term> {
        (self.operator(term) == Operator::SignExtend).then(|| self.operand(term, 0))
    }

    fn rewrite_extract(&mut self, term: Term, low: u8, width: u8) -> Option<Term> {
        use BinaryOperator::{Add, And, Multiply, Or, Subtract, Xor};
        match self.operator(term) {
            Operator::Extract { low: base } => Some(self.extract(self.operand(term, 0), base + low, width)),
            Operator::Concat => {
                let (upper, lower) = (self.operand(term, 0), self.operand(term, 1));
                let split = self.width(lower);
                Some(if low >= split {
                    self.extract(upper, low - split, width)
                } else if low + width <= split {
                    self.extract(lower, low, width)
                } else {
                    let (upper, lower) =
                        (self.extract(upper, 0, low + width - split), self.extract(lower, low, split - low));
                    self.concat(upper, lower)
                })
            }
            Operator::SignExtend => {
                let inner = self.operand(term, 0);
                if low + width <= self.width(inner) {
                    Some(self.extract(inner, low, width))
                } else {
                    (low == 0).then(|| self.resize(inner, width, true))
                }
            }
            // `(char)(c + 1)` needs no promotion.
            Operator::Binary(operator @ (Add | Subtract | Multiply | And | Or | Xor)) if low == 0 => {
                let (left, right) = (self.operand(term, 0), self.operand(term, 1));
                let is_promoted = |operand| {
                    let inner = self.as_zero_extension(operand).or(self.as_sign_extension(operand));
                    self.as_constant(operand).is_some() || inner.is_some_and(|inner| self.width(inner) == width)
                };
                (is_promoted(left) && is_promoted(right)).then(|| {
                    let (left, right) = (self.extract(left, 0, width), self.extract(right, 0, width));
                    self.binary(operator, left, right)
                })
            }
            _ => None,
        }
    }

    /// A chain of concatenations nests to the right, and neighbours in it are joined where they can be.
    fn rewrite_concat(&mut self, high: Term, low: Term) -> Option<Term> {
        if let Some((top, middle)) = self.operands_of(high, Operator::Concat) {
            let rest = self.concat(middle, low);
            return Some(self.concat(top, rest));
        }
        self.join(high, low).or_else(|| {
            let (middle, bottom) = self.operands_of(low, Operator::Concat)?;
            let joined = self.join(high, middle)?;
            Some(self.concat(joined, bottom))
        })
    }

    fn join(&mut self, high: Term, low: Term) -> Option<Term> {
        let (high_width, low_width) = (self.width(high), self.width(low));
        let width = high_width + low_width;
        match (self.operator(high), self.operator(low)) {
            (Operator::Constant(high), Operator::Constant(low)) => {
                Some(self.constant(width, (high << low_width) | low))
            }
            (Operator::Extract { low: start }, _) if start >= low_width => {
                let whole = self.operand(high, 0);
                let below = self.extract(whole, start - low_width, low_width);
                (below == low).then(|| self.extract(whole, start - low_width, width))
            }
            // The upper bytes of a small value were stored as constants.
            (Operator::Constant(bits), Operator::Extract { low: 0 }) => {
                let whole = self.operand(low, 0);
                let bounds = self.bounds(whole);
                let is_same = (bounds.known() >> low_width) & mask(high_width) == mask(high_width)
                    && (bounds.ones >> low_width) & mask(high_width) == bits;
                is_same.then(|| self.extract(whole, 0, width))
            }
            _ => None,
        }
    }
}
