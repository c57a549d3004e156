//! Whole-number expressions over a machine's variables: guards, assignments and atoms.

use dtl_grammar::{BinaryOperator, Span};

use super::error::ModelError;
use super::machine::{RegionId, Snapshot, StateId, VariableId};

/// As in C, a truth is 0 or 1 and anything but 0 is true.
#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    Number(i64),
    Variable(VariableId),
    /// An argument of the event being handled, by position.
    Parameter(usize),
    In(RegionId, StateId),
    Not(Box<Expression>),
    Binary(BinaryOperator, Box<Expression>, Box<Expression>, Span),
}

/// A comparison that decides its guard, and that would flip if one side changed by one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CloseCall {
    /// The comparison's position among those of the guard.
    pub position: usize,
    /// Its left side minus its right side.
    pub difference: i8,
}

impl Expression {
    pub fn value(&self, snapshot: &Snapshot, arguments: &[i64]) -> Result<i64, ModelError> {
        self.value_flipping(snapshot, arguments, None)
    }

    pub fn holds(&self, snapshot: &Snapshot, arguments: &[i64]) -> Result<bool, ModelError> {
        Ok(self.value(snapshot, arguments)? != 0)
    }

    /// The value that this would have if the condition `flipped` came out the other way.
    fn value_flipping(
        &self,
        snapshot: &Snapshot,
        arguments: &[i64],
        flipped: Option<&Expression>,
    ) -> Result<i64, ModelError> {
        let operand = |inner: &Expression| inner.value_flipping(snapshot, arguments, flipped);
        let value = match self {
            Self::Number(number) => *number,
            Self::Variable(variable) => snapshot.values[*variable],
            Self::Parameter(position) => arguments[*position],
            Self::In(region, state) => i64::from(snapshot.active[*region] == Some(*state)),
            Self::Not(inner) => i64::from(operand(inner)? == 0),
            Self::Binary(operator, left, right, span) => match (operator, operand(left)?) {
                (BinaryOperator::And, 0) => 0,
                (BinaryOperator::Or, left) if left != 0 => 1,
                (_, left) => apply(*operator, left, operand(right)?).ok_or(ModelError::NoValue(*span))?,
            },
        };
        let is_flipped = flipped.is_some_and(|flipped| std::ptr::eq(flipped, self));
        Ok(if is_flipped { i64::from(value == 0) } else { value })
    }

    /// The conditions of this guard whose boundary a test at `snapshot` would probe.
    pub fn close_calls(&self, snapshot: &Snapshot, arguments: &[i64]) -> Vec<CloseCall> {
        let truth = |flipped| self.value_flipping(snapshot, arguments, flipped).map(|v| v != 0).ok();
        let mut conditions = Vec::new();
        self.collect_conditions(&mut conditions);
        let deciding =
            conditions.into_iter().enumerate().filter(|(_, condition)| truth(Some(condition)) != truth(None));
        deciding
            .filter_map(|(position, condition)| {
                let difference = condition.margin(snapshot, arguments)?;
                Some(CloseCall { position, difference })
            })
            .collect()
    }

    fn collect_conditions<'a>(&'a self, conditions: &mut Vec<&'a Expression>) {
        match self {
            Self::Not(inner) => inner.collect_conditions(conditions),
            Self::Binary(BinaryOperator::And | BinaryOperator::Or, left, right, _) => {
                left.collect_conditions(conditions);
                right.collect_conditions(conditions);
            }
            _ => conditions.push(self),
        }
    }

    /// How far a condition is from its boundary, if it is right beside it.
    fn margin(&self, snapshot: &Snapshot, arguments: &[i64]) -> Option<i8> {
        let value = |side: &Expression| side.value(snapshot, arguments).ok();
        let (beside, difference) = match self {
            Self::Binary(operator, left, right, _) => {
                let beside = match operator {
                    BinaryOperator::Less | BinaryOperator::GreaterOrEqual => -1..=0,
                    BinaryOperator::Greater | BinaryOperator::LessOrEqual => 0..=1,
                    _ => -1..=1,
                };
                let is_comparison = operator.is_comparison();
                (beside, if is_comparison { value(left)?.checked_sub(value(right)?)? } else { value(self)? })
            }
            _ => (-1..=1, value(self)?),
        };
        i8::try_from(difference).ok().filter(|difference| beside.contains(difference))
    }

    /// Calls `visit` on every variable, parameter, number and `in` test.
    pub fn for_each_leaf(&self, visit: &mut impl FnMut(&Expression)) {
        match self {
            Self::Not(inner) => inner.for_each_leaf(visit),
            Self::Binary(_, left, right, _) => {
                left.for_each_leaf(visit);
                right.for_each_leaf(visit);
            }
            leaf => visit(leaf),
        }
    }
}

fn apply(operator: BinaryOperator, left: i64, right: i64) -> Option<i64> {
    match operator {
        BinaryOperator::Add => left.checked_add(right),
        BinaryOperator::Subtract => left.checked_sub(right),
        BinaryOperator::Multiply => left.checked_mul(right),
        BinaryOperator::Divide => left.checked_div(right),
        BinaryOperator::Remainder => left.checked_rem(right),
        BinaryOperator::ShiftLeft => left.checked_mul(2i64.checked_pow(right.try_into().ok()?)?),
        BinaryOperator::ShiftRight => left.checked_shr(right.try_into().ok()?),
        BinaryOperator::BitAnd => Some(left & right),
        BinaryOperator::BitXor => Some(left ^ right),
        BinaryOperator::BitOr => Some(left | right),
        BinaryOperator::Equal => Some(i64::from(left == right)),
        BinaryOperator::NotEqual => Some(i64::from(left != right)),
        BinaryOperator::Less => Some(i64::from(left < right)),
        BinaryOperator::LessOrEqual => Some(i64::from(left <= right)),
        BinaryOperator::Greater => Some(i64::from(left > right)),
        BinaryOperator::GreaterOrEqual => Some(i64::from(left >= right)),
        BinaryOperator::And => Some(i64::from(left != 0 && right != 0)),
        BinaryOperator::Or => Some(i64::from(left != 0 || right != 0)),
    }
}
