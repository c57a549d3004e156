//! Declarators: the pointers, arrays and parameter lists around a name (C17 6.7.6).

use lang_c::ast::{self, ArraySize, DeclaratorKind, DerivedDeclarator, PointerQualifier, TypeQualifier};
use lang_c::span::Node;

use super::attribute::Attributes;
use super::specifier::{Specified, declaration_parts};
use super::{Checked, Checker, invalid, unsupported};
use crate::layout::MAX_OBJECT_BYTES;
use crate::symbols::Symbol;
use crate::text::token::Name;
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, LocalId};
use dtl_ir::{FunctionType, Type, TypeId, TypeKind};

pub struct Declared {
    pub name: Option<Name>,
    /// Of the name, if there is one.
    pub extent: Extent,
    pub ty: TypeId,
    pub attributes: Attributes,
    /// Those of the function that the name itself declares.
    pub parameters: Parameters,
}

#[derive(Default)]
pub struct Parameters {
    pub locals: Vec<LocalId>,
    pub lengths: Vec<Expression>,
}

impl Checker<'_> {
    pub(super) fn declarator(
        &mut self,
        specified: &Specified,
        mut declarator: Option<&Node<ast::Declarator>>,
        extent: Extent,
    ) -> Checked<Declared> {
        let attributes = specified.attributes.clone();
        let mut declared =
            Declared { name: None, extent, ty: specified.ty, attributes, parameters: Parameters::default() };
        while let Some(Node { node, .. }) = declarator {
            self.read_attributes(&node.extensions, &mut declared.attributes)?;
            // Pointers bind less tightly than the suffixes, and the last suffix is the innermost type.
            let pointers =
                node.derived.iter().take_while(|part| matches!(part.node, DerivedDeclarator::Pointer(_))).count();
            for part in node.derived[..pointers].iter().chain(node.derived[pointers..].iter().rev()) {
                declared.ty = self.derive(part, &mut declared)?;
            }
            declarator = match &node.kind.node {
                DeclaratorKind::Declarator(inner) => Some(inner),
                DeclaratorKind::Abstract => None,
                DeclaratorKind::Identifier(identifier) => {
                    (declared.name, declared.extent) = (Some(self.name(identifier)), self.extent(identifier));
                    None
                }
            };
        }
        if declared.ty == specified.ty {
            declared.ty = self.resized(declared.ty, &declared.attributes, extent)?;
        }
        Ok(declared)
    }

    fn derive(&mut self, part: &Node<DerivedDeclarator>, declared: &mut Declared) -> Checked<TypeId> {
        let inner = declared.ty;
        match &part.node {
            DerivedDeclarator::Pointer(qualifiers) => {
                let mut ty = self.pointer_to(inner);
                for qualifier in qualifiers {
                    match &qualifier.node {
                        PointerQualifier::Extension(list) => self.read_attributes(list, &mut declared.attributes)?,
                        PointerQualifier::TypeQualifier(Node { node: TypeQualifier::Atomic, .. }) => {
                            ty = self.atomic(ty);
                        }
                        PointerQualifier::TypeQualifier(Node { node, .. }) => {
                            ty = self.qualified(ty, *node == TypeQualifier::Const, *node == TypeQualifier::Volatile);
                        }
                    }
                }
                Ok(ty)
            }
            DerivedDeclarator::Array(array) => match &array.node.size {
                ArraySize::VariableExpression(length) | ArraySize::StaticExpression(length) => {
                    self.array(inner, length)
                }
                _ => Ok(self.intern(TypeKind::Array { element: inner, length: None })),
            },
            DerivedDeclarator::Function(function) => {
                let known = self.lengths.len();
                let locals = self.in_block(|checker| checker.parameters(&function.node.parameters))?;
                let parameters = locals.iter().map(|&local| self.passed_type(local)).collect();
                declared.parameters = Parameters { locals, lengths: self.lengths.split_off(known) };
                let is_variadic = function.node.ellipsis == ast::Ellipsis::Some;
                let result = self.unqualified(inner);
                Ok(self.intern(TypeKind::Function(FunctionType {
                    result,
                    parameters,
                    is_variadic,
                    has_prototype: true,
                })))
            }
            DerivedDeclarator::KRFunction(names) => {
                let int = self.int();
                let locals = names.iter().map(|name| self.add_local(self.name(name), int)).collect();
                declared.parameters = Parameters { locals, lengths: Vec::new() };
                let result = self.unqualified(inner);
                let function =
                    FunctionType { result, parameters: Vec::new(), is_variadic: false, has_prototype: false };
                Ok(self.intern(TypeKind::Function(function)))
            }
            DerivedDeclarator::Block(_) => unsupported(self.extent(part), "a block pointer"),
        }
    }

    /// The type that a function's signature has for this parameter.
    pub(super) fn passed_type(&mut self, local: LocalId) -> TypeId {
        let ty = self.unqualified(self.locals[local.index()].ty);
        self.without_lengths(ty)
    }

    fn parameters(&mut self, list: &[Node<ast::ParameterDeclaration>]) -> Checked<Vec<LocalId>> {
        let mut locals = Vec::new();
        for parameter in list {
            let mut specified = self.specifiers(&declaration_parts(&parameter.node.specifiers))?;
            self.read_attributes(&parameter.node.extensions, &mut specified.attributes)?;
            let declared = self.declarator(&specified, parameter.node.declarator.as_ref(), self.extent(parameter))?;
            if self.types().is_void(declared.ty) {
                continue;
            }
            // The outermost length of an array parameter is lost with the array.
            if self.types().get(declared.ty).length_local.is_some() {
                self.lengths.pop();
            }
            let local = self.add_local(declared.name.clone().unwrap_or_default(), declared.ty);
            self.declare_parameter(local, declared.ty);
            self.scope().names.extend(declared.name.map(|name| (name, Symbol::Local(local))));
            locals.push(local);
        }
        Ok(locals)
    }

    /// An array becomes a pointer. Its length still says how much a caller has to pass.
    pub(super) fn declare_parameter(&mut self, local: LocalId, ty: TypeId) {
        let length = if let TypeKind::Array { length, .. } = *self.types().kind(ty) { length } else { None };
        (self.locals[local.index()].ty, self.locals[local.index()].declared_length) = (self.decayed(ty), length);
    }

    pub(super) fn declared_lengths(&self, parameters: &Parameters) -> Vec<Option<u64>> {
        parameters.locals.iter().map(|local| self.locals[local.index()].declared_length).collect()
    }

    fn array(&mut self, element: TypeId, length: &Node<ast::Expression>) -> Checked<TypeId> {
        let length = self.integer_value(length)?;
        let extent = length.extent;
        let known = if self.blocks.is_empty() { self.evaluate(&length) } else { length.constant() };
        if let Some(bits) = known {
            let Ok(count) = u64::try_from(self.number(bits, length.ty)) else {
                return invalid(extent, "the length of an array is negative");
            };
            if self.types().size(element).unwrap_or(0).saturating_mul(count) > MAX_OBJECT_BYTES {
                return unsupported(extent, "an array of 4 GiB or more");
            }
            return Ok(self.array_of(element, count));
        }
        if self.blocks.is_empty() {
            return invalid(extent, "the length of an array at file scope is not a constant");
        }
        let ty = self.size_type();
        let local = self.add_local(Name::default(), ty);
        let (target, value) = (Expression { kind: Kind::Local(local), ty, extent }, self.convert(length, ty)?);
        self.lengths.push(Expression { kind: Kind::Assign(Box::new(target), Box::new(value)), ty, extent });
        Ok(self.intern(Type { length_local: Some(local.0), ..TypeKind::Array { element, length: None }.into() }))
    }
}
