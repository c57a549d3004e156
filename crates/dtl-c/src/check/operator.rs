//! The unary, binary, assignment and conditional operators (C17 6.5.3 to 6.5.16).

use lang_c::ast::{self, BinaryOperator as Operator, UnaryOperator};
use lang_c::span::Node;

use super::{Checked, Checker, invalid, unsupported};
use crate::syntax::{ADDRESS_OF_LABEL, OMITTED};
use crate::text::token::{self, Name};
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, Statement, Update};
use dtl_ir::{BinaryOperator, Comparison, FloatOperator, TypeId};

impl Checker<'_> {
    pub(super) fn unary(&mut self, syntax: &Node<ast::UnaryOperatorExpression>) -> Checked<Expression> {
        let (operator, extent) = (&syntax.node.operator, self.extent(syntax));
        match (&*self.source.token(operator.span).text, &syntax.node.operand.node) {
            (ADDRESS_OF_LABEL, ast::Expression::Identifier(name)) => {
                let number = u64::from(self.label(name).0) + 1;
                return Ok(Expression { kind: Kind::Constant(number), ty: self.void_pointer(), extent });
            }
            ("__real__" | "__imag__", _) => return unsupported(extent, "arithmetic on complex numbers"),
            _ => {}
        }
        let operand = self.expression(&syntax.node.operand)?;
        let one = self.int_constant(1, extent);
        match operator.node {
            UnaryOperator::Address => self.address(operand, extent),
            UnaryOperator::PreIncrement => self.update(&Operator::Plus, operand, one, false, extent),
            UnaryOperator::PreDecrement => self.update(&Operator::Minus, operand, one, false, extent),
            UnaryOperator::PostIncrement => self.update(&Operator::Plus, operand, one, true, extent),
            UnaryOperator::PostDecrement => self.update(&Operator::Minus, operand, one, true, extent),
            _ => {
                let value = self.rvalue(operand)?;
                self.unary_value(&operator.node, value, extent)
            }
        }
    }

    fn unary_value(&mut self, operator: &UnaryOperator, value: Expression, extent: Extent) -> Checked<Expression> {
        match operator {
            UnaryOperator::Indirection => self.dereference(value, extent),
            UnaryOperator::Negate => {
                let (operand, ty) = (self.testable(value)?, self.int());
                Ok(self.make(Kind::Not(Box::new(operand)), ty, extent))
            }
            _ if !self.is_arithmetic(value.ty) => self.misfit(&value, "a number"),
            UnaryOperator::Complement => {
                let ones = self.int_constant(u64::MAX, extent);
                let ones = self.unpromoted_like(ones, &value)?;
                self.arithmetic(&Operator::BitwiseXor, value, ones, extent)
            }
            // Flips the sign bit, which is right for zeros and NaNs too.
            UnaryOperator::Minus if self.is_float(value.ty) => {
                let width = self.types().scalar(value.ty).map_or(64, |scalar| scalar.width);
                let sign = self.constant_of(1 << (width - 1), value.ty, extent);
                Ok(self.operation(BinaryOperator::Xor, value, sign, extent))
            }
            UnaryOperator::Minus => {
                let zero = self.int_constant(0, extent);
                let zero = self.unpromoted_like(zero, &value)?;
                self.arithmetic(&Operator::Minus, zero, value, extent)
            }
            _ => self.promote(value),
        }
    }

    /// A `_BitInt` is not promoted, so the constant that stands in for a unary operator must not widen it.
    fn unpromoted_like(&mut self, constant: Expression, value: &Expression) -> Checked<Expression> {
        let is_exact = self.types().integer(value.ty).is_some_and(|integer| integer.exact_width.is_some());
        if is_exact { self.convert(constant, value.ty) } else { Ok(constant) }
    }

    pub(super) fn binary(&mut self, syntax: &Node<ast::BinaryOperatorExpression>) -> Checked<Expression> {
        let (left, right) = (self.expression(&syntax.node.lhs)?, self.expression(&syntax.node.rhs)?);
        self.combine(&syntax.node.operator.node, left, right, self.extent(syntax))
    }

    fn combine(
        &mut self,
        operator: &Operator,
        left: Expression,
        right: Expression,
        extent: Extent,
    ) -> Checked<Expression> {
        if *operator == Operator::Index {
            return self.subscript(left, right, extent);
        }
        let right = self.rvalue(right)?;
        if *operator == Operator::Assign {
            return self.assign(left, right, extent);
        }
        if let Some(operator) = without_assignment(operator) {
            return self.update(&operator, left, right, false, extent);
        }
        let left = self.rvalue(left)?;
        match (operator, comparison(operator)) {
            (Operator::LogicalAnd | Operator::LogicalOr, _) => {
                let (left, right) = (Box::new(self.testable(left)?), Box::new(self.testable(right)?));
                let kind =
                    if *operator == Operator::LogicalAnd { Kind::And(left, right) } else { Kind::Or(left, right) };
                let ty = self.int();
                Ok(self.make(kind, ty, extent))
            }
            (_, Some(comparison)) => self.compare(comparison, left, right, extent),
            _ => self.arithmetic(operator, left, right, extent),
        }
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: Expression,
        right: Expression,
        extent: Extent,
    ) -> Checked<Expression> {
        let (left, right) = match [left.ty, right.ty].into_iter().find(|&ty| self.is_pointer(ty)) {
            Some(_) if self.is_pointer(left.ty) && self.is_pointer(right.ty) => (left, right),
            Some(pointer) => (self.convert(left, pointer)?, self.convert(right, pointer)?),
            None => self.balance(left, right)?,
        };
        let (left, right) = match self.wide_signedness(left.ty) {
            Some(_) => (self.wide_order(left, right, extent)?, self.int_constant(0, extent)),
            None => (left, right),
        };
        let ty = self.int();
        Ok(self.make(Kind::Compare(comparison, Box::new(left), Box::new(right)), ty, extent))
    }

    /// `+`, `-`, `*`, `/`, `%`, the shifts and the bitwise operators, on values.
    pub(super) fn arithmetic(
        &mut self,
        operator: &Operator,
        left: Expression,
        right: Expression,
        extent: Extent,
    ) -> Checked<Expression> {
        match (operator, self.is_pointer(left.ty), self.is_pointer(right.ty)) {
            (Operator::Plus, true, _) => return self.offset(left, right, 1, None, extent),
            (Operator::Plus, _, true) => return self.offset(right, left, 1, None, extent),
            (Operator::Minus, true, false) => return self.offset(left, right, -1, None, extent),
            (Operator::Minus, true, true) => return self.difference(left, right, extent),
            _ => {}
        }
        let float_operator = match operator {
            Operator::Plus => Some(FloatOperator::Add),
            Operator::Minus => Some(FloatOperator::Subtract),
            Operator::Multiply => Some(FloatOperator::Multiply),
            Operator::Divide => Some(FloatOperator::Divide),
            _ => None,
        };
        let odd = [&left, &right].into_iter().find(|operand| !self.is_integer(operand.ty));
        let (left, right) = match (odd, float_operator) {
            (Some(odd), None) => return self.misfit(odd, "an integer"),
            (Some(_), Some(operator)) => {
                let (left, right) = self.balance(left, right)?;
                let ty = left.ty;
                return Ok(self.make(Kind::Float(operator, Box::new(left), Box::new(right)), ty, extent));
            }
            _ if matches!(operator, Operator::ShiftLeft | Operator::ShiftRight) => {
                let long = self.index_type();
                (self.promote(left)?, self.convert(right, long)?)
            }
            _ => self.balance(left, right)?,
        };
        let is_signed = self.types().integer(left.ty).map(|integer| integer.is_signed);
        match is_signed {
            Some(is_signed) => Ok(self.operation(integer_operator(operator, is_signed), left, right, extent)),
            None => {
                let operator = integer_operator(operator, self.wide_signedness(left.ty) == Some(true));
                self.wide_operation(operator, left, right, extent)
            }
        }
    }

    fn operation(&self, operator: BinaryOperator, left: Expression, right: Expression, extent: Extent) -> Expression {
        let can_overflow =
            matches!(operator, BinaryOperator::Add | BinaryOperator::Subtract | BinaryOperator::Multiply);
        let (ty, wraps) = (left.ty, can_overflow && self.unit.dialect.wraps);
        self.make(Kind::Binary { operator, wraps, left: Box::new(left), right: Box::new(right) }, ty, extent)
    }

    /// `p + i` is `p + i * sizeof *p`, in bytes.
    pub(super) fn offset(
        &mut self,
        base: Expression,
        index: Expression,
        sign: i64,
        limit: Option<u64>,
        extent: Extent,
    ) -> Checked<Expression> {
        if !self.is_integer(index.ty) {
            return self.misfit(&index, "an integer");
        }
        let (ty, long) = (base.ty, self.index_type());
        let (index, size) = (self.convert(index, long)?, self.stride(&base)?);
        let (index, scale, limit) = match size.constant() {
            Some(size) => (index, size as i64, limit),
            None => (self.operation(BinaryOperator::Multiply, index, size, extent), 1, None),
        };
        Ok(self.make(
            Kind::Offset { base: Box::new(base), index: Box::new(index), scale: sign * scale, limit },
            ty,
            extent,
        ))
    }

    fn stride(&mut self, pointer: &Expression) -> Checked<Expression> {
        let size = self.size_of(self.types().pointee(pointer.ty).unwrap_or(pointer.ty), pointer.extent)?;
        let long = self.index_type();
        self.convert(size, long)
    }

    fn difference(&mut self, left: Expression, right: Expression, extent: Extent) -> Checked<Expression> {
        let size = self.stride(&left)?;
        let bytes = self.make(Kind::Distance(Box::new(left), Box::new(right)), size.ty, extent);
        let is_bytes = size.constant() == Some(1);
        let count = if is_bytes { bytes } else { self.operation(BinaryOperator::DivideSigned, bytes, size, extent) };
        let ty = self.difference_type();
        self.convert(count, ty)
    }

    fn check_assignable(&self, target: &Expression) -> Checked<()> {
        if !target.is_lvalue() || self.element(target.ty).is_some() || self.types().size(target.ty).is_none() {
            return invalid(target.extent, "this cannot be assigned to");
        }
        if self.bindings.is_some() && self.types().get(target.ty).is_const {
            return invalid(target.extent, "this is `const`, so it cannot be assigned to");
        }
        Ok(())
    }

    pub(super) fn assign(&mut self, target: Expression, value: Expression, extent: Extent) -> Checked<Expression> {
        self.check_assignable(&target)?;
        let value = self.convert(value, target.ty)?;
        Ok(Expression { ty: value.ty, kind: Kind::Assign(Box::new(target), Box::new(value)), extent })
    }

    /// `a += b` is `a = (T)(a + b)`, and `a++` is the same with the old value as its result.
    fn update(
        &mut self,
        operator: &Operator,
        target: Expression,
        operand: Expression,
        gives_old_value: bool,
        extent: Extent,
    ) -> Checked<Expression> {
        self.check_assignable(&target)?;
        let ty = self.unqualified(target.ty);
        let mut current = Expression { kind: Kind::Current, ty, extent: target.extent };
        if target.field().is_some() {
            let read = self.rvalue(target.clone())?;
            let promoted = self.promote(read)?.ty;
            current = self.convert(current, promoted)?;
        }
        let operand = self.promote(operand)?;
        let placeholder = Expression { kind: operand.constant().map_or(Kind::Operand, Kind::Constant), ..operand };
        let formula = self.arithmetic(operator, current, placeholder, extent)?;
        let update = Update { formula: self.convert(formula, ty)?, target, operand, gives_old_value };
        Ok(Expression { kind: Kind::Update(Box::new(update)), ty, extent })
    }

    pub(super) fn conditional(&mut self, syntax: &Node<ast::ConditionalExpression>) -> Checked<Expression> {
        let (extent, first) = (self.extent(syntax), self.value(&syntax.node.condition)?);
        let otherwise = self.value(&syntax.node.else_expression)?;
        let token = self.source.token(syntax.node.then_expression.span);
        if !token.is(OMITTED) || token.kind == token::Kind::Name {
            let then = self.value(&syntax.node.then_expression)?;
            return self.choose(first, then, otherwise, extent);
        }
        if first.constant().is_some() {
            return self.choose(first.clone(), first, otherwise, extent);
        }
        // `a ?: b` is `(t = a, t ? t : b)`.
        let saved = Expression { kind: Kind::Local(self.add_local(Name::default(), first.ty)), ..first };
        let (save, read) = (self.assign(saved.clone(), first, extent)?, self.rvalue(saved)?);
        let choice = self.choose(read.clone(), read, otherwise, extent)?;
        Ok(Expression {
            ty: choice.ty,
            kind: Kind::Sequence(vec![Statement::Expression(save)], Box::new(choice)),
            extent,
        })
    }

    fn choose(
        &mut self,
        condition: Expression,
        mut then: Expression,
        mut otherwise: Expression,
        extent: Extent,
    ) -> Checked<Expression> {
        let condition = self.testable(condition)?;
        if self.is_arithmetic(then.ty) && self.is_arithmetic(otherwise.ty) {
            (then, otherwise) = self.balance(then, otherwise)?;
        }
        let ty = self.choice_type(&then, &otherwise);
        let (then, otherwise) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
        Ok(match self.truth(&condition) {
            Some(true) => then,
            Some(false) => otherwise,
            None => Expression { kind: Kind::Conditional(Box::new([condition, then, otherwise])), ty, extent },
        })
    }

    fn choice_type(&mut self, then: &Expression, otherwise: &Expression) -> TypeId {
        let is_void = |ty| self.types().is_void(ty);
        match (self.types().pointee(then.ty), self.types().pointee(otherwise.ty)) {
            _ if is_void(then.ty) || is_void(otherwise.ty) => self.void(),
            (Some(_), Some(other)) if is_void(other) && otherwise.constant() == Some(0) => then.ty,
            (Some(one), Some(_)) if is_void(one) && then.constant() == Some(0) => otherwise.ty,
            (Some(one), Some(other))
                if self.qualifiers(one) != self.qualifiers(other) || !self.compatible(one, other) =>
            {
                let (first, second) = (self.qualifiers(one), self.qualifiers(other));
                let target = if self.compatible(one, other) { one } else { self.void() };
                let target = self.qualified(target, first.0 || second.0, first.1 || second.1);
                self.pointer_to(target)
            }
            (None, Some(_)) => otherwise.ty,
            _ => then.ty,
        }
    }
}

fn without_assignment(operator: &Operator) -> Option<Operator> {
    Some(match operator {
        Operator::AssignMultiply => Operator::Multiply,
        Operator::AssignDivide => Operator::Divide,
        Operator::AssignModulo => Operator::Modulo,
        Operator::AssignPlus => Operator::Plus,
        Operator::AssignMinus => Operator::Minus,
        Operator::AssignShiftLeft => Operator::ShiftLeft,
        Operator::AssignShiftRight => Operator::ShiftRight,
        Operator::AssignBitwiseAnd => Operator::BitwiseAnd,
        Operator::AssignBitwiseXor => Operator::BitwiseXor,
        Operator::AssignBitwiseOr => Operator::BitwiseOr,
        _ => return None,
    })
}

fn comparison(operator: &Operator) -> Option<Comparison> {
    Some(match operator {
        Operator::Less => Comparison::Less,
        Operator::Greater => Comparison::Greater,
        Operator::LessOrEqual => Comparison::LessOrEqual,
        Operator::GreaterOrEqual => Comparison::GreaterOrEqual,
        Operator::Equals => Comparison::Equal,
        Operator::NotEquals => Comparison::NotEqual,
        _ => return None,
    })
}

fn integer_operator(operator: &Operator, is_signed: bool) -> BinaryOperator {
    match (operator, is_signed) {
        (Operator::Plus, _) => BinaryOperator::Add,
        (Operator::Minus, _) => BinaryOperator::Subtract,
        (Operator::Multiply, _) => BinaryOperator::Multiply,
        (Operator::Divide, true) => BinaryOperator::DivideSigned,
        (Operator::Divide, false) => BinaryOperator::DivideUnsigned,
        (Operator::Modulo, true) => BinaryOperator::RemainderSigned,
        (Operator::Modulo, false) => BinaryOperator::RemainderUnsigned,
        (Operator::ShiftLeft, _) => BinaryOperator::ShiftLeft,
        (Operator::ShiftRight, true) => BinaryOperator::ShiftRightSigned,
        (Operator::ShiftRight, false) => BinaryOperator::ShiftRightUnsigned,
        (Operator::BitwiseAnd, _) => BinaryOperator::And,
        (Operator::BitwiseOr, _) => BinaryOperator::Or,
        _ => BinaryOperator::Xor,
    }
}
