//! Notes each `&`, `|` and `^` of two truth values. It has no branch, but MC/DC counts its operands as conditions.

use super::Lowering;
use crate::text::words::Extent;
use crate::tree::{Expression, Kind};
use dtl_ir::{BinaryOperator, ConditionId, Junction, JunctionOperand, Operand, Register};

pub struct JunctionDraft {
    result: Register,
    operator: BinaryOperator,
    operands: [OperandDraft; 2],
}

struct OperandDraft {
    value: Operand,
    extent: Extent,
    /// What is left without any `!` in front, and whether there was an odd number of those.
    core: (Extent, bool),
}

impl Lowering<'_> {
    pub(super) fn note_junction(&mut self, whole: &Expression, result: Operand, values: [Operand; 2]) {
        let (Kind::Binary { operator, left, right, .. }, Operand::Register(result)) = (&whole.kind, result) else {
            return;
        };
        if self.is_users_code() && self.is_truth_value(whole) {
            let operands = [(left, values[0]), (right, values[1])].map(|(operand, value)| {
                let (mut core, mut is_negated) = (self.essence(operand), false);
                while let Kind::Not(inner) = &core.kind {
                    (core, is_negated) = (self.essence(inner), !is_negated);
                }
                OperandDraft { value, extent: operand.extent, core: (core.extent, is_negated) }
            });
            self.drafts.junctions.push(JunctionDraft { result, operator: *operator, operands });
        }
    }

    fn is_truth_value(&self, expression: &Expression) -> bool {
        use BinaryOperator::{And, Or, Xor};
        match &expression.kind {
            Kind::Compare(..) | Kind::Not(_) | Kind::And(..) | Kind::Or(..) => true,
            Kind::Constant(_) => false,
            // A chain leans to the left, so the right operand is the quick one to rule out.
            Kind::Binary { operator: And | Or | Xor, left, right, .. } => {
                self.is_truth_value(right) && self.is_truth_value(left)
            }
            Kind::Convert(inner) if self.types().integer(inner.ty).is_some() && !self.is_bool(expression.ty) => {
                self.is_truth_value(inner)
            }
            _ => self.is_bool(expression.ty),
        }
    }

    /// `condition_at` gives the condition that has exactly these tokens.
    pub(super) fn junction(
        &self,
        draft: JunctionDraft,
        condition_at: impl Fn(Extent) -> Option<ConditionId>,
    ) -> Junction {
        let operands = draft.operands.map(|OperandDraft { value, extent, core: (core, is_negated) }| {
            let words = self.words(core);
            let mut texts = [words.negated(), words.plain()];
            texts.rotate_left(usize::from(is_negated));
            let condition = condition_at(core).map(|condition| (condition, is_negated));
            JunctionOperand { value, span: self.span(extent), texts, condition }
        });
        Junction { function: self.function, result: draft.result, operator: draft.operator, operands }
    }
}
