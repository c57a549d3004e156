//! The constructors of terms. Each keeps one spelling per meaning, so that equal questions look equal to the caches.

mod arithmetic;
mod bits;
mod comparison;

use super::terms::{Term, Terms};

/// Rules call constructors, which apply rules. Past this depth a term is kept as written, which bounds the stack.
const DEEPEST_REWRITE: u32 = 24;

impl Terms {
    fn rewrite(&mut self, rules: impl FnOnce(&mut Self) -> Option<Term>) -> Option<Term> {
        if self.nesting >= DEEPEST_REWRITE {
            return None;
        }
        self.nesting += 1;
        let result = rules(self);
        self.nesting -= 1;
        result
    }

    /// The order of a commutative operator's operands: older first, a constant last.
    fn ordered(&self, left: Term, right: Term) -> (Term, Term) {
        let key = |term| (self.as_constant(term).is_some(), term);
        if key(left) <= key(right) { (left, right) } else { (right, left) }
    }
}
