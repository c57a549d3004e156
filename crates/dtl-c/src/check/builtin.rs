//! The builtins that are neither a function nor a macro of extensions.h.

use lang_c::ast;
use lang_c::span::Node;

use super::{Checked, Checker, invalid, unsupported};
use crate::symbols::Symbol;
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, Statement};
use dtl_ir::{FloatKind, Rank, TypeId, TypeKind};

impl Checker<'_> {
    /// `None` if the name is not one of them.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[Node<ast::Expression>],
        extent: Extent,
    ) -> Checked<Option<Expression>> {
        let (kind, ty) = match (name.strip_prefix("__builtin_").unwrap_or(name), arguments) {
            ("alloca", [size]) => {
                let (size, ty) = (self.value(size)?, self.size_type());
                (Kind::Allocate(Box::new(self.convert(size, ty)?)), self.void_pointer())
            }
            _ if !name.starts_with("__builtin_") => return Ok(None),
            ("expect", [value, expected]) => {
                let (value, expected, ty) = (self.value(value)?, self.value(expected)?, self.long());
                let value = self.convert(value, ty)?;
                if expected.constant().is_some() {
                    return Ok(Some(value));
                }
                (Kind::Sequence(vec![Statement::Expression(expected)], Box::new(value)), ty)
            }
            ("constant_p", [value]) => {
                let value = self.expression(value)?;
                let is_constant = matches!(value.kind, Kind::Text(_) | Kind::Constant(_));
                (Kind::Constant(is_constant.into()), self.int())
            }
            ("choose_expr", [condition, then, otherwise]) => {
                let chosen = if self.integer_constant(condition)? != 0 { then } else { otherwise };
                return Ok(Some(Expression { extent, ..self.expression(chosen)? }));
            }
            ("types_compatible_p", [left, right]) => {
                let (left, right) = (self.type_argument(left)?, self.type_argument(right)?);
                (Kind::Constant(self.compatible(left, right).into()), self.int())
            }
            ("classify_type", [value]) => {
                let ty = self.value(value)?.ty;
                (Kind::Constant(self.type_class(ty)), self.int())
            }
            ("nan" | "nans", [_]) => {
                (Kind::Constant(dtl_ir::float_bits(f64::NAN, self.types().layout.double_bytes * 8)), self.double())
            }
            ("strlen", [text]) if matches!(text.node, ast::Expression::StringLiteral(_)) => {
                let Kind::Text(bytes) = self.expression(text)?.kind else { return Ok(None) };
                (Kind::Constant(bytes.iter().take_while(|&&byte| byte != 0).count() as u64), self.size_type())
            }
            ("tgmath", _) => return self.type_generic_call(arguments, extent).map(Some),
            ("unreachable", []) => (Kind::Unreachable, self.void()),
            ("va_start", [list, ..]) => (Kind::VariadicStart(Box::new(self.condition(list)?)), self.void()),
            ("dtl_hidden", [condition]) => (Kind::Hidden(Box::new(self.condition(condition)?)), self.int()),
            ("dtl_width", [value]) => {
                let value = self.value(value)?;
                let Some(integer) = self.types().integer(value.ty) else {
                    return unsupported(extent, "counting the bits of this type");
                };
                (Kind::Constant(integer.width().into()), self.integer_type(Rank::Int, false))
            }
            ("dtl_barrier", []) => (Kind::Constant(0), self.void()),
            ("dtl_assembly", []) => return unsupported(extent, "inline assembly"),
            _ => return Ok(None),
        };
        Ok(Some(self.make(kind, ty, extent)))
    }

    /// `__builtin_tgmath(sinf, sin, sinl, x)` calls the function whose parameters suit the arguments.
    fn type_generic_call(&mut self, operands: &[Node<ast::Expression>], extent: Extent) -> Checked<Expression> {
        let (mut candidates, mut arguments) = (Vec::new(), Vec::new());
        for operand in operands {
            let symbol = if let ast::Expression::Identifier(name) = &operand.node { self.resolve(name) } else { None };
            match symbol {
                Some(Symbol::Function(key, ty)) => candidates.push((key, ty)),
                _ => arguments.push(self.value(operand)?),
            }
        }
        let float = |ty| if let TypeKind::Float(kind) = *self.kind(ty) { Some(kind) } else { None };
        let suits = |&(_, ty): &(_, TypeId)| {
            let parameters = self.types().function(ty).map(|function| &function.parameters[..]).unwrap_or_default();
            let generic = parameters.iter().zip(&arguments).filter(|&(&parameter, _)| float(parameter).is_some());
            let widest = generic.map(|(_, argument)| float(argument.ty).unwrap_or(FloatKind::Double)).max();
            widest.is_some() && parameters.first().and_then(|&first| float(first)) == widest
        };
        let Some((key, ty)) = candidates.into_iter().find(suits) else {
            return unsupported(extent, "arithmetic on complex numbers");
        };
        let callee = self.function_designator(key, ty, extent);
        self.apply(callee, arguments, extent)
    }

    /// clang's <tgmath.h> has overloaded functions: `__tg_promote(x)` has the type in which to compute, and `__tg_sin`
    /// stands for the `sin` of its first argument's type.
    pub(super) fn overloaded_call(
        &mut self,
        name: &str,
        operands: &[Node<ast::Expression>],
        extent: Extent,
    ) -> Checked<Expression> {
        let arguments = operands.iter().map(|operand| self.value(operand)).collect::<Checked<Vec<_>>>()?;
        let (kind, suffix) = match arguments.first().map(|first| self.kind(first.ty)) {
            Some(TypeKind::Float(FloatKind::Float)) => (FloatKind::Float, "f"),
            Some(TypeKind::Float(FloatKind::LongDouble)) => (FloatKind::LongDouble, "l"),
            Some(TypeKind::Opaque { .. }) | None => return unsupported(extent, "arithmetic on complex numbers"),
            _ => (FloatKind::Double, ""),
        };
        let callee = match self.look_up(&format!("{name}{suffix}")).filter(|_| name != "promote") {
            Some(Symbol::Function(key, ty)) => self.function_designator(key, ty, extent),
            _ if name == "promote" => {
                return Ok(Expression { kind: Kind::Constant(0), ty: self.intern(TypeKind::Float(kind)), extent });
            }
            _ => return unsupported(extent, format!("the type-generic `{name}`")),
        };
        self.apply(callee, arguments, extent)
    }

    /// A type that extensions.h has wrapped in `sizeof`.
    pub(super) fn type_argument(&mut self, argument: &Node<ast::Expression>) -> Checked<TypeId> {
        match &argument.node {
            ast::Expression::SizeOfTy(size) => self.type_name(&size.node.0),
            _ => invalid(self.extent(argument), "a type is needed here"),
        }
    }

    /// The numbers of gcc's typeclass.h.
    fn type_class(&self, ty: TypeId) -> u64 {
        match self.types().record(ty) {
            Some(record) => 12 + u64::from(record.is_union),
            None if self.is_pointer(ty) => 5,
            None if self.is_float(ty) => 8,
            None => u64::from(self.is_integer(ty)),
        }
    }
}
