//! `__int128`. It does not fit a register, so its values live in memory and its operators are calls into builtins.c.

use super::{Checked, Checker};
use crate::text::words::Extent;
use crate::tree::{Expression, Kind};
use dtl_ir::{BinaryOperator, Comparison, TypeId, TypeKind};

impl Checker<'_> {
    /// Whether a 128-bit integer type is signed; `None` for any other type.
    pub(super) fn wide_signedness(&self, ty: TypeId) -> Option<bool> {
        match self.kind(ty) {
            TypeKind::Opaque { name, .. } if name.ends_with("__int128") => Some(!name.starts_with("unsigned")),
            _ => None,
        }
    }

    /// One of the two types is wide, and the other is wide or a scalar.
    pub(super) fn wide_conversion(&mut self, value: Expression, ty: TypeId) -> Checked<Expression> {
        let extent = value.extent;
        let is_signed =
            self.wide_signedness(value.ty).or(self.types().integer(value.ty).map(|integer| integer.is_signed));
        let sign = self.int_constant(is_signed.unwrap_or(false).into(), extent);
        let converted = match (self.wide_signedness(value.ty), self.wide_signedness(ty)) {
            (Some(_), Some(_)) => return Ok(Expression { kind: Kind::Convert(Box::new(value)), ty, extent }),
            (None, _) if self.is_float(value.ty) => self.call_helper("wide_from_float", vec![value], extent)?,
            (None, _) => self.call_helper("wide_from_integer", vec![value, sign], extent)?,
            _ if self.is_float(ty) => self.call_helper("wide_to_float", vec![value, sign], extent)?,
            _ if self.is_bool(ty) => {
                self.compare(Comparison::NotEqual, value, Expression { kind: Kind::Constant(0), ..sign }, extent)?
            }
            _ => self.call_helper("wide_to_integer", vec![value], extent)?,
        };
        self.convert(converted, ty)
    }

    pub(super) fn wide_operation(
        &mut self,
        operator: BinaryOperator,
        left: Expression,
        right: Expression,
        extent: Extent,
    ) -> Checked<Expression> {
        let ty = left.ty;
        let result = self.call_helper(&format!("wide_{}", operator.name()), vec![left, right], extent)?;
        self.convert(result, ty)
    }

    /// An `int` that is below, at or above zero as `left` is below, at or above `right`.
    pub(super) fn wide_order(&mut self, left: Expression, right: Expression, extent: Extent) -> Checked<Expression> {
        let sign = self.int_constant((self.wide_signedness(left.ty) == Some(true)).into(), extent);
        self.call_helper("wide_order", vec![left, right, sign], extent)
    }

    /// The initial value of a static object, from the calls that would compute it.
    pub(super) fn wide_constant(&self, value: &Expression) -> Option<u128> {
        let call = match &value.kind {
            Kind::Convert(inner) => return self.wide_constant(inner),
            Kind::Call(call) => call,
            _ => return self.evaluate(value).map(u128::from),
        };
        let function = self.unit.program.function(dtl_ir::address::function(call.callee.constant()?)?);
        let [left, right] = &call.arguments[..] else { return None };
        let (left, right) = (self.wide_constant(left)?, self.wide_constant(right)?);
        match function.name.strip_prefix("__builtin_dtl_wide_")? {
            "from_integer" => Some(if right == 0 { left } else { i128::from(left as i64) as u128 }),
            "add" => Some(left.wrapping_add(right)),
            "subtract" => Some(left.wrapping_sub(right)),
            "multiply" => Some(left.wrapping_mul(right)),
            "and" => Some(left & right),
            "or" => Some(left | right),
            "xor" => Some(left ^ right),
            "shift_left" => left.checked_shl(right.try_into().ok()?),
            "shift_right_unsigned" => left.checked_shr(right.try_into().ok()?),
            _ => None,
        }
    }
}
