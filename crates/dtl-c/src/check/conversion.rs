//! C's conversions, each spelled out once (C17 6.3).

use lang_c::ast;
use lang_c::span::Node;

use super::{Checked, Checker, invalid, unsupported};
use crate::tree::{Expression, Kind};
use dtl_ir::{FloatKind, Integer, Rank, TypeId, TypeKind};

impl Checker<'_> {
    /// An expression as an operand: an lvalue is read, and an array or a function decays (6.3.2.1).
    pub(super) fn value(&mut self, syntax: &Node<ast::Expression>) -> Checked<Expression> {
        let expression = self.expression(syntax)?;
        self.rvalue(expression)
    }

    pub fn rvalue(&mut self, expression: Expression) -> Checked<Expression> {
        let (ty, extent) = (expression.ty, expression.extent);
        if matches!(self.kind(ty), TypeKind::Array { .. } | TypeKind::Function(_)) {
            self.note_open_end(&expression);
            let pointer = self.decayed(ty);
            return Ok(self.address_as(expression, pointer, extent));
        }
        if !expression.is_lvalue() && !matches!(expression.kind, Kind::Member { .. }) {
            return Ok(expression);
        }
        if self.types().is_incomplete_record(ty) {
            return invalid(extent, format!("`{}` is incomplete", self.types().name(ty)));
        }
        Ok(Expression { kind: Kind::Load(Box::new(expression)), ty: self.unqualified(ty), extent })
    }

    pub(super) fn integer_value(&mut self, syntax: &Node<ast::Expression>) -> Checked<Expression> {
        let value = self.value(syntax)?;
        if !self.is_integer(value.ty) {
            return self.misfit(&value, "an integer");
        }
        let ty = if self.wide_signedness(value.ty).is_some() { self.long() } else { value.ty };
        self.convert(value, ty)
    }

    /// An expression that is compared with zero.
    pub(super) fn condition(&mut self, syntax: &Node<ast::Expression>) -> Checked<Expression> {
        let value = self.value(syntax)?;
        self.testable(value)
    }

    pub(super) fn testable(&mut self, value: Expression) -> Checked<Expression> {
        if self.types().scalar(value.ty).is_some() {
            return Ok(value);
        }
        if self.wide_signedness(value.ty).is_none() {
            return self.misfit(&value, "a number or a pointer");
        }
        let ty = self.integer_type(Rank::Bool, false);
        self.convert(value, ty)
    }

    pub(super) fn misfit<T>(&self, found: &Expression, wanted: &str) -> Checked<T> {
        match self.kind(found.ty) {
            TypeKind::Opaque { name, .. } if !self.is_integer(found.ty) => {
                unsupported(found.extent, format!("arithmetic on `{name}`"))
            }
            _ => invalid(found.extent, format!("expected {wanted}, found `{}`", self.types().name(found.ty))),
        }
    }

    /// Converts a value as an assignment or a cast does.
    pub(super) fn convert(&mut self, value: Expression, ty: TypeId) -> Checked<Expression> {
        let (ty, extent) = (self.unqualified(ty), value.extent);
        if self.types().same(value.ty, ty) && value.field().is_none() {
            return Ok(Expression { ty, ..value });
        }
        if let Some(number) = self.number_between(&value, ty) {
            let value = self.convert(value, number)?;
            return Ok(self.make(Kind::Convert(Box::new(value)), ty, extent));
        }
        if self.is_pointer(value.ty) && self.is_integer(ty) {
            self.open_window(&value);
        }
        let is_scalar = |ty| self.types().scalar(ty).is_some();
        let mixes = |pointer, float| self.is_pointer(pointer) && self.is_float(float);
        if self.types().is_void(ty)
            || is_scalar(ty) && is_scalar(value.ty) && !mixes(ty, value.ty) && !mixes(value.ty, ty)
        {
            return Ok(self.make(Kind::Convert(Box::new(value)), ty, extent));
        }
        let is_wide = |ty| self.wide_signedness(ty).is_some();
        if (is_wide(ty) || is_scalar(ty)) && (is_wide(value.ty) || is_scalar(value.ty)) {
            return self.wide_conversion(value, ty);
        }
        match self.kind(ty) {
            TypeKind::Opaque { name, .. } => unsupported(extent, format!("a conversion to `{name}`")),
            _ => self.misfit(&value, &format!("`{}`", self.types().name(ty))),
        }
    }

    /// A narrow pointer is converted only from and to an integer of its own size. gcc extends one by its sign.
    fn number_between(&mut self, value: &Expression, ty: TypeId) -> Option<TypeId> {
        let layout = Some(self.types().layout).filter(|layout| layout.has_narrow_pointers())?;
        let is_other = |ty| self.types().integer(ty).is_some_and(|own| own.bytes != layout.pointer_bytes);
        match () {
            _ if self.is_pointer(ty) && is_other(value.ty) => Some(self.size_type()),
            _ if self.is_pointer(value.ty) && is_other(ty) && !self.is_bool(ty) => Some(self.difference_type()),
            _ => None,
        }
    }

    /// The integer promotions (6.3.1.1). With gcc, the width of a bit-field decides, whatever its declared type.
    pub(super) fn promote(&mut self, value: Expression) -> Checked<Expression> {
        let width = self.types().layout.int_width();
        let ty = match (self.types().integer(value.ty), value.field()) {
            (Some(Integer { exact_width: Some(_), .. }), _) => value.ty,
            (Some(_), Some(field)) if field.width < width => self.int(),
            (Some(integer), Some(field)) if field.width == width && integer.width() > width => {
                self.integer_type(Rank::Int, integer.is_signed)
            }
            _ => self.promoted_type(value.ty),
        };
        self.convert(value, ty)
    }

    fn promoted_type(&mut self, ty: TypeId) -> TypeId {
        match (self.types().integer(ty), self.kind(ty)) {
            (Some(integer), _) if integer.rank < Rank::Int && integer.exact_width.is_none() => {
                self.integer_type(Rank::Int, integer.is_signed || integer.bytes < self.types().layout.int_bytes)
            }
            (Some(integer), TypeKind::Enum(_)) => self.intern(TypeKind::Integer(integer)),
            _ => ty,
        }
    }

    /// The type in which a value is passed where there is no prototype (6.5.2.2).
    pub(super) fn promoted_argument_type(&mut self, ty: TypeId) -> TypeId {
        match self.kind(ty) {
            TypeKind::Float(FloatKind::Float) => self.double(),
            TypeKind::Enum(_) if self.types().size(ty) >= Some(self.types().layout.int_bytes.into()) => ty,
            _ => self.promoted_type(ty),
        }
    }

    /// The usual arithmetic conversions (6.3.1.8).
    pub(super) fn balance(&mut self, left: Expression, right: Expression) -> Checked<(Expression, Expression)> {
        if let Some(odd) = [&left, &right].into_iter().find(|operand| !self.is_arithmetic(operand.ty)) {
            return self.misfit(odd, "a number");
        }
        let (left, right) = (self.promote(left)?, self.promote(right)?);
        let ty = self.common_type(left.ty, right.ty);
        Ok((self.convert(left, ty)?, self.convert(right, ty)?))
    }

    fn common_type(&mut self, left: TypeId, right: TypeId) -> TypeId {
        match (self.kind(left), self.kind(right)) {
            (TypeKind::Float(one), TypeKind::Float(other)) if one < other => right,
            (TypeKind::Float(_), _) => left,
            (_, TypeKind::Float(_)) => right,
            (&TypeKind::Integer(one), &TypeKind::Integer(other)) => {
                let rank = |integer: Integer| (integer.width(), integer.exact_width.is_none(), integer.rank);
                let (higher_type, higher, lower) =
                    if rank(one) < rank(other) { (right, other, one) } else { (left, one, other) };
                let loses_values = higher.is_signed && !lower.is_signed && higher.width() == lower.width();
                if loses_values {
                    self.intern(TypeKind::Integer(Integer { is_signed: false, ..higher }))
                } else {
                    higher_type
                }
            }
            (TypeKind::Integer(_), _) => right,
            _ if self.wide_signedness(right) == Some(false) => right,
            _ => left,
        }
    }
}
