//! Rules for comparisons and selections. Integers are compared with `==` and `<` only, at their narrowest width.

use crate::bounds::Bounds;
use crate::node::{Operator, modular_inverse};
use crate::terms::{Term, Terms};
use dtl_ir::{BinaryOperator, Comparison, Domain, Scalar, mask};

/// A comparison is pushed into a chain of selections (`strlen`, `strcmp`) this long at most.
const LONGEST_CHAIN: usize = 80;
/// Deeper arms could hold chains of their own, and the work would multiply.
const DEEPEST_ARM: u32 = 4;

impl Terms {
    pub fn compare(&mut self, comparison: Comparison, scalar: Scalar, left: Term, right: Term) -> Term {
        let signed = scalar.domain == Domain::Signed;
        match comparison {
            Comparison::Greater => self.compare(Comparison::Less, scalar, right, left),
            Comparison::GreaterOrEqual => self.compare(Comparison::LessOrEqual, scalar, right, left),
            Comparison::NotEqual => {
                let equal = self.compare(Comparison::Equal, scalar, left, right);
                self.not(equal)
            }
            _ if scalar.domain == Domain::Float => self.intern(Operator::FloatCompare(comparison), 1, &[left, right]),
            Comparison::Equal => self.equal(left, right),
            Comparison::Less => self.less(signed, left, right),
            Comparison::LessOrEqual => {
                let greater = self.less(signed, right, left);
                self.not(greater)
            }
        }
    }

    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        debug_assert!(self.width(condition) == 1 && self.width(then) == self.width(otherwise));
        self.rewrite(|terms| terms.rewrite_select(condition, then, otherwise))
            .unwrap_or_else(|| self.intern(Operator::Select, self.width(then), &[condition, then, otherwise]))
    }

    fn rewrite_select(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let width = self.width(then);
        if let Some(truth) = self.as_constant(condition) {
            return Some(if truth == 1 { then } else { otherwise });
        }
        if then == otherwise {
            return Some(then);
        }
        if let Some(opposite) = self.as_negation(condition) {
            return Some(self.select(opposite, otherwise, then));
        }
        let truth_in = |arm: Term, holds: u64| match arm {
            _ if arm == condition => Some(holds),
            _ if self.as_negation(arm) == Some(condition) => Some(1 - holds),
            _ => self.as_constant(arm),
        };
        Some(match (truth_in(then, 1), truth_in(otherwise, 0)) {
            (Some(1), Some(0)) => self.resize(condition, width, false),
            (Some(0), Some(1)) => {
                let opposite = self.not(condition);
                self.resize(opposite, width, false)
            }
            _ if width > 1 => return None,
            (Some(1), _) => self.or(condition, otherwise),
            (_, Some(0)) => self.and(condition, then),
            (Some(_), _) => {
                let opposite = self.not(condition);
                self.and(opposite, otherwise)
            }
            (_, Some(_)) => {
                let opposite = self.not(condition);
                self.or(opposite, then)
            }
            (None, None) => return None,
        })
    }

    fn equal(&mut self, left: Term, right: Term) -> Term {
        let (left, right) = self.ordered(left, right);
        let rewritten = self.rewrite(|terms| match terms.as_constant(right) {
            _ if left == right => Some(terms.constant(1, 1)),
            Some(constant) => terms.rewrite_equal_constant(left, constant),
            None => terms.rewrite_equal(left, right),
        });
        rewritten.unwrap_or_else(|| self.intern(Operator::Equal, 1, &[left, right]))
    }

    fn equal_constant(&mut self, term: Term, bits: u64) -> Term {
        let constant = self.constant(self.width(term), bits);
        self.equal(term, constant)
    }

    fn rewrite_equal(&mut self, left: Term, right: Term) -> Option<Term> {
        let ((left_base, left_offset), (right_base, right_offset)) =
            (self.split_offset(left), self.split_offset(right));
        if left_base == right_base {
            return Some(self.constant(1, (left_offset == right_offset).into()));
        }
        if left_offset == right_offset && left_offset != 0 {
            return Some(self.equal(left_base, right_base));
        }
        let (left, right, _) = self.narrowed(left, right)?;
        Some(self.equal(left, right))
    }

    /// Both operands without the extension that they share, and whether it was a signed one.
    fn narrowed(&mut self, left: Term, right: Term) -> Option<(Term, Term, bool)> {
        let zero = self.as_zero_extension(left).zip(self.as_zero_extension(right));
        let (left, right) = zero.or(self.as_sign_extension(left).zip(self.as_sign_extension(right)))?;
        let (width, signed) = (self.width(left).max(self.width(right)), zero.is_none());
        Some((self.resize(left, width, signed), self.resize(right, width, signed), signed))
    }

    fn rewrite_equal_constant(&mut self, term: Term, constant: u64) -> Option<Term> {
        use BinaryOperator::{Add, Multiply, Or, Subtract, Xor};
        if !self.bounds(term).contains(constant) {
            return Some(self.constant(1, 0));
        }
        if self.width(term) == 1 {
            return Some(if constant == 1 { term } else { self.not(term) });
        }
        Some(match self.operator(term) {
            // The bounds have shown that the constant survives the narrowing.
            Operator::SignExtend => self.equal_constant(self.operand(term, 0), constant),
            Operator::Concat => {
                let (high, low) = (self.operand(term, 0), self.operand(term, 1));
                let (high, low) =
                    (self.equal_constant(high, constant >> self.width(low)), self.equal_constant(low, constant));
                self.and(high, low)
            }
            Operator::Select => self.distribute(term, |terms, arm| terms.equal_constant(arm, constant))?,
            Operator::Binary(operator) => {
                let (left, right) = (self.operand(term, 0), self.operand(term, 1));
                match (operator, self.as_constant(left), self.as_constant(right)) {
                    (Add, _, Some(addend)) => self.equal_constant(left, constant.wrapping_sub(addend)),
                    (Xor, _, Some(flipped)) => self.equal_constant(left, constant ^ flipped),
                    (Subtract, Some(minuend), _) => self.equal_constant(right, minuend.wrapping_sub(constant)),
                    (Multiply, _, Some(factor)) if factor % 2 == 1 => {
                        self.equal_constant(left, constant.wrapping_mul(modular_inverse(factor)))
                    }
                    (Subtract | Xor, ..) if constant == 0 => self.equal(left, right),
                    (Or, ..) if constant == 0 && self.depth(term) <= 2 * DEEPEST_ARM => {
                        let (left, right) = (self.equal_constant(left, 0), self.equal_constant(right, 0));
                        self.and(left, right)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// Applies a test to each arm of `c1 ? a1 : c2 ? a2 : ...`, if the arms are simple.
    fn distribute(&mut self, chain: Term, test: impl Fn(&mut Self, Term) -> Term) -> Option<Term> {
        let mut links = Vec::new();
        let mut rest = chain;
        while self.operator(rest) == Operator::Select {
            let [condition, then, otherwise] = [0, 1, 2].map(|position| self.operand(rest, position));
            let is_simple = |arm| self.depth(arm) <= DEEPEST_ARM && self.operator(arm) != Operator::Select;
            let leaves_when_true = is_simple(then);
            if links.len() == LONGEST_CHAIN || !(leaves_when_true || is_simple(otherwise)) {
                return None;
            }
            let (arm, next) = if leaves_when_true { (then, otherwise) } else { (otherwise, then) };
            links.push((condition, arm, leaves_when_true));
            rest = next;
        }
        let last = test(self, rest);
        Some(links.into_iter().rev().fold(last, |rest, (condition, arm, leaves_when_true)| {
            let arm = test(self, arm);
            if leaves_when_true { self.select(condition, arm, rest) } else { self.select(condition, rest, arm) }
        }))
    }

    pub(super) fn less(&mut self, signed: bool, left: Term, right: Term) -> Term {
        let signed = signed && (self.bounds(left).signed_min < 0 || self.bounds(right).signed_min < 0);
        self.rewrite(|terms| terms.rewrite_less(signed, left, right))
            .unwrap_or_else(|| self.intern(Operator::Less { signed }, 1, &[left, right]))
    }

    fn rewrite_less(&mut self, signed: bool, left: Term, right: Term) -> Option<Term> {
        let ((left_min, left_max), (right_min, right_max)) =
            (self.bounds(left).range(signed), self.bounds(right).range(signed));
        if left == right || left_min >= right_max || left_max < right_min {
            return Some(self.constant(1, (left_max < right_min).into()));
        }
        if left_min == left_max {
            let at_most = self.less_than(signed, right, left_min + 1);
            return Some(self.not(at_most));
        }
        if right_min == right_max {
            return self.rewrite_less_than(signed, left, right_min);
        }
        if let Some((left, right, sign_extended)) = self.narrowed(left, right) {
            return Some(self.less(signed && sign_extended, left, right));
        }
        let ((left, left_offset), (right, right_offset)) =
            (self.exact_offset(left, signed)?, self.exact_offset(right, signed)?);
        (left_offset == right_offset).then(|| self.less(signed, left, right))
    }

    /// `term < limit`, for a limit that need not fit the term's width.
    fn less_than(&mut self, signed: bool, term: Term, limit: i128) -> Term {
        let (min, max) = self.bounds(term).range(signed);
        if limit <= min || limit > max {
            return self.constant(1, (limit > max).into());
        }
        let limit = self.constant(self.width(term), limit as u64);
        self.less(signed, term, limit)
    }

    fn rewrite_less_than(&mut self, signed: bool, term: Term, limit: i128) -> Option<Term> {
        let (min, max) = self.bounds(term).range(signed);
        if limit == min + 1 {
            return Some(self.equal_constant(term, min as u64));
        }
        if limit == max {
            let at_top = self.equal_constant(term, max as u64);
            return Some(self.not(at_top));
        }
        match self.operator(term) {
            Operator::SignExtend if signed => Some(self.less_than(true, self.operand(term, 0), limit)),
            Operator::Select => self.distribute(term, |terms, arm| terms.less_than(signed, arm, limit)),
            Operator::Concat => {
                let (high, low) = (self.operand(term, 0), self.operand(term, 1));
                let shift = self.width(low);
                if self.as_constant(high).is_some() {
                    let base = self.bounds(high).range(signed).0 << shift;
                    return Some(self.less_than(false, low, limit - base));
                }
                let low = i128::from(self.as_constant(low)?);
                Some(self.less_than(signed, high, (limit - low + i128::from(mask(shift))) >> shift))
            }
            _ => {
                let (base, offset) = self.exact_offset(term, signed)?;
                Some(self.less_than(signed, base, limit - offset))
            }
        }
    }

    /// The term as `x + c`, if that sum never wraps.
    fn exact_offset(&self, term: Term, signed: bool) -> Option<(Term, i128)> {
        let (base, _) = self.with_constant(term, Operator::Binary(BinaryOperator::Add))?;
        let offset = self.bounds(self.operand(term, 1)).range(true).0;
        let ((min, max), (lowest, highest)) =
            (self.bounds(base).range(signed), Bounds::any(self.width(term)).range(signed));
        (min + offset >= lowest && max + offset <= highest).then_some((base, offset))
    }
}
