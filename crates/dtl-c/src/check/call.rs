//! Function calls (C17 6.5.2.2).

use lang_c::ast;
use lang_c::span::Node;

use super::attribute::Attributes;
use super::declarator::{Declared, Parameters};
use super::specifier::{Specified, Storage};
use super::{Checked, Checker, invalid, unsupported};
use crate::symbols::{FunctionKey, Symbol};
use crate::text::token::Name;
use crate::text::words::Extent;
use crate::tree::{Call, Expression, Kind};
use dtl_ir::{FunctionType, TypeId, TypeKind, address};

impl Checker<'_> {
    pub(super) fn call(&mut self, syntax: &Node<ast::CallExpression>) -> Checked<Expression> {
        let (ast::CallExpression { callee, arguments }, extent) = (&syntax.node, self.extent(syntax));
        let mut direct = None;
        let callee = match &callee.node {
            ast::Expression::Identifier(identifier) if self.name(identifier).starts_with("__tg_") => {
                return self.overloaded_call(&self.name(identifier)["__tg_".len()..], arguments, extent);
            }
            ast::Expression::Identifier(identifier) => match self.resolve(identifier) {
                Some(symbol @ Symbol::Function(key, ty)) => {
                    direct = Some(symbol);
                    self.function_designator(key, ty, self.extent(identifier))
                }
                Some(_) => self.identifier(identifier)?,
                None => match self.builtin(&self.name(identifier), arguments, extent)? {
                    Some(result) => return Ok(result),
                    None => self.undeclared_function(&self.name(identifier), self.extent(identifier))?,
                },
            },
            _ => self.expression(callee)?,
        };
        let arguments = arguments.iter().map(|argument| self.value(argument)).collect::<Checked<_>>()?;
        let mut call = self.apply(callee, arguments, extent)?;
        direct.into_iter().for_each(|symbol| self.guard_call(symbol, &mut call));
        Ok(call)
    }

    /// Calls `__builtin_dtl_NAME` in builtins.c.
    pub(super) fn call_helper(
        &mut self,
        name: &str,
        arguments: Vec<Expression>,
        extent: Extent,
    ) -> Checked<Expression> {
        let callee = self.undeclared_function(&format!("__builtin_dtl_{name}").into(), extent)?;
        self.apply(callee, arguments, extent)
    }

    /// A builtin, or C89's implicit declaration. As with gcc, a function of the C library has its usual type.
    pub(super) fn undeclared_function(&mut self, name: &Name, extent: Extent) -> Checked<Expression> {
        let plain = name.strip_prefix("__builtin_");
        let is_ours = plain.is_some() || name.starts_with("__dtl_");
        if self.bindings.is_some() && !is_ours {
            return Err(self.undeclared(name, extent));
        }
        let declared = match self.file().inner_names.get(name) {
            Some(&Symbol::Function(key, ty)) => Some((key, ty)),
            _ => self.unit.library_function(name).or_else(|| self.unit.library_function(plain?)),
        };
        let declared = declared.or_else(|| match self.look_up(plain?)? {
            Symbol::Function(key, ty) => Some((key, ty)),
            _ => None,
        });
        let (key, ty) = match declared {
            Some(function) if is_ours => function,
            None if is_ours => return unsupported(extent, format!("the builtin `{name}`")),
            _ => self.declare_implicitly(name, declared.map(|(_, ty)| ty), extent),
        };
        Ok(self.function_designator(key, ty, extent))
    }

    fn declare_implicitly(&mut self, name: &Name, known: Option<TypeId>, extent: Extent) -> (FunctionKey, TypeId) {
        let function =
            FunctionType { result: self.int(), parameters: Vec::new(), is_variadic: false, has_prototype: false };
        let ty = known.unwrap_or_else(|| self.intern(TypeKind::Function(function)));
        let attributes = Attributes::default();
        let declared =
            Declared { name: None, extent, ty, attributes: attributes.clone(), parameters: Parameters::default() };
        let specified = Specified {
            ty,
            storage: Storage::Extern,
            is_inline: false,
            is_thread_local: false,
            is_inferred: false,
            attributes,
        };
        let is_new = !self.file().inner_names.contains_key(name);
        let key = self.in_block(|checker| checker.declare_function(name, &declared, &specified));
        self.unit.function_entity(key).is_implicit |= is_new;
        (key, ty)
    }

    pub(super) fn apply(
        &mut self,
        callee: Expression,
        arguments: Vec<Expression>,
        extent: Extent,
    ) -> Checked<Expression> {
        let callee = self.rvalue(callee)?;
        let target = self.types().pointee(callee.ty);
        let Some((signature, function)) = target.and_then(|ty| Some((ty, self.types().function(ty)?.clone()))) else {
            return self.misfit(&callee, "a function");
        };
        let (expected, found) = (function.parameters.len(), arguments.len());
        if function.has_prototype && (found < expected || found > expected && !function.is_variadic) {
            let least = if function.is_variadic { "at least " } else { "" };
            return invalid(extent, format!("the function takes {least}{expected} argument(s), not {found}"));
        }
        let parameters = function.parameters.iter().copied().map(Some).chain(std::iter::repeat(None));
        let arguments = arguments
            .into_iter()
            .zip(parameters)
            .map(|(value, ty)| self.argument(value, ty))
            .collect::<Checked<_>>()?;
        self.size_of(function.result, extent)?;
        let direct =
            callee.constant().and_then(address::function).and_then(|id| self.unit.program.functions.get(id.index()));
        let call =
            Call { never_returns: direct.is_some_and(|function| function.never_returns), callee, signature, arguments };
        Ok(Expression { kind: Kind::Call(Box::new(call)), ty: function.result, extent })
    }

    fn argument(&mut self, value: Expression, parameter: Option<TypeId>) -> Checked<Expression> {
        let Some(ty) = parameter else {
            if self.types().is_void(value.ty) {
                return self.misfit(&value, "a value");
            }
            let value = if value.field().is_some() { self.promote(value)? } else { value };
            let ty = self.promoted_argument_type(value.ty);
            return self.convert(value, ty);
        };
        match self.kind(ty) {
            TypeKind::Record(id)
                if self.unit.symbols.transparent_unions.contains(id) && !self.is_aggregate(value.ty) =>
            {
                let first = self.types().records[id.index()].members.first().map_or(value.ty, |member| member.ty);
                let value = self.convert(value, first)?;
                self.union_with(value, ty)
            }
            _ => self.convert(value, ty),
        }
    }
}
