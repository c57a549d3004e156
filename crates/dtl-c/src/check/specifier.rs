//! The specifiers that start a declaration (C17 6.7.1 to 6.7.5).

use lang_c::ast::{
    self, DeclarationSpecifier, SpecifierQualifier, StorageClassSpecifier, TypeQualifier, TypeSpecifier,
};
use lang_c::span::Node;

use super::attribute::Attributes;
use super::{CheckError, Checked, Checker};
use crate::ExpressionError;
use crate::symbols::Symbol;
use dtl_ir::{FloatKind, Rank, Type, TypeId, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Automatic,
    Typedef,
    Extern,
    Static,
}

pub struct Specified {
    pub ty: TypeId,
    pub storage: Storage,
    pub is_inline: bool,
    pub is_thread_local: bool,
    /// `__auto_type`: the initialiser gives the type.
    pub is_inferred: bool,
    pub attributes: Attributes,
}

/// What lang-c's two kinds of specifier lists have in common.
pub enum Part<'a> {
    Type(&'a Node<TypeSpecifier>),
    Qualifier(&'a TypeQualifier),
    Attributes(&'a [Node<ast::Extension>]),
    Storage(&'a StorageClassSpecifier),
    Function(&'a ast::FunctionSpecifier),
}

pub fn declaration_parts(list: &[Node<DeclarationSpecifier>]) -> Vec<Part<'_>> {
    let parts = list.iter().filter_map(|specifier| match &specifier.node {
        DeclarationSpecifier::StorageClass(storage) => Some(Part::Storage(&storage.node)),
        DeclarationSpecifier::TypeSpecifier(ty) => Some(Part::Type(ty)),
        DeclarationSpecifier::TypeQualifier(qualifier) => Some(Part::Qualifier(&qualifier.node)),
        DeclarationSpecifier::Function(function) => Some(Part::Function(&function.node)),
        DeclarationSpecifier::Extension(list) => Some(Part::Attributes(list)),
        // `_Alignas` has become an attribute.
        DeclarationSpecifier::Alignment(_) => None,
    });
    parts.collect()
}

pub fn member_parts(list: &[Node<SpecifierQualifier>]) -> Vec<Part<'_>> {
    let parts = list.iter().map(|specifier| match &specifier.node {
        SpecifierQualifier::TypeSpecifier(ty) => Part::Type(ty),
        SpecifierQualifier::TypeQualifier(qualifier) => Part::Qualifier(&qualifier.node),
        SpecifierQualifier::Extension(list) => Part::Attributes(list),
    });
    parts.collect()
}

impl Checker<'_> {
    pub(super) fn atomic(&mut self, ty: TypeId) -> TypeId {
        self.intern(dtl_ir::Type { is_atomic: true, ..self.types().get(ty).clone() })
    }

    pub(super) fn specifiers(&mut self, mut parts: &[Part]) -> Checked<Specified> {
        let (mut storage, mut attributes, mut named) = (Storage::Automatic, Attributes::default(), None);
        let (mut is_const, mut is_volatile, mut is_inline, mut is_thread_local) = (false, false, false, false);
        let (source, mut keywords, mut is_atomic) = (self.source, Vec::new(), false);
        while let Some(part) = parts.split_off_first() {
            match part {
                Part::Qualifier(TypeQualifier::Const) => is_const = true,
                Part::Qualifier(TypeQualifier::Volatile) => is_volatile = true,
                Part::Qualifier(TypeQualifier::Atomic) => is_atomic = true,
                Part::Attributes(list) => self.read_attributes(list, &mut attributes)?,
                Part::Storage(StorageClassSpecifier::Typedef) => storage = Storage::Typedef,
                Part::Storage(StorageClassSpecifier::Extern) => storage = Storage::Extern,
                Part::Storage(StorageClassSpecifier::Static) => storage = Storage::Static,
                Part::Storage(StorageClassSpecifier::ThreadLocal) => is_thread_local = true,
                Part::Function(ast::FunctionSpecifier::Inline) => is_inline = true,
                Part::Function(ast::FunctionSpecifier::Noreturn) => attributes.never_returns = true,
                Part::Qualifier(_) | Part::Storage(_) => {}
                Part::Type(specifier) => match self.named_type(specifier, &mut parts)? {
                    Some(ty) => named = Some(ty),
                    None => keywords.push(&*source.token(specifier.span).text),
                },
            }
        }
        let ty = match attributes.exact_width {
            Some(width) => self.exact_integer(width, !keywords.contains(&"unsigned")),
            None => named.unwrap_or_else(|| self.basic_type(&keywords)),
        };
        let ty = if is_atomic { self.atomic(ty) } else { ty };
        let ty = self.qualified(ty, is_const, is_volatile);
        Ok(Specified {
            ty,
            storage,
            is_inline,
            is_thread_local,
            is_inferred: keywords.contains(&"__auto_type"),
            attributes,
        })
    }

    /// `None` for a keyword such as `long`. A definition takes the attributes that follow its closing brace.
    fn named_type(&mut self, specifier: &Node<TypeSpecifier>, rest: &mut &[Part]) -> Checked<Option<TypeId>> {
        let extent = self.extent(specifier);
        let mut attributes = Attributes::default();
        if self.source.tokens[..extent.end].last().is_some_and(|token| token.is("}")) {
            while let [Part::Attributes(list), others @ ..] = rest {
                self.read_attributes(list, &mut attributes)?;
                *rest = others;
            }
        }
        Ok(Some(match &specifier.node {
            TypeSpecifier::Struct(record) => self.record(record, &attributes)?,
            TypeSpecifier::Enum(enumeration) => self.enumeration(enumeration, &attributes)?,
            TypeSpecifier::Atomic(name) => self.type_name(name).map(|ty| self.atomic(ty))?,
            TypeSpecifier::TypeOf(operand) => match &operand.node {
                ast::TypeOf::Type(name) => self.type_name(name)?,
                ast::TypeOf::Expression(Node { node: ast::Expression::SizeOfVal(size), .. }) => {
                    self.expression(&size.node.0)?.ty
                }
                ast::TypeOf::Expression(wrapped) => self.type_argument(wrapped)?,
            },
            TypeSpecifier::TypedefName(identifier) => {
                match (&*self.name(identifier), self.look_up(&self.name(identifier))) {
                    (_, Some(Symbol::Typedef(ty))) => ty,
                    (name @ "__builtin_va_list", _) => {
                        let layout = self.types().layout;
                        let element = self.opaque(
                            "__va_list_tag",
                            layout.argument_list_bytes.into(),
                            layout.pointer_alignment() as u64,
                        );
                        let list = TypeKind::Array { element, length: Some(1) };
                        self.intern(Type { alias: Some(name.to_owned()), ..list.into() })
                    }
                    (name, _) => {
                        let error = ExpressionError::UnknownName { name: name.to_owned(), nearest: None };
                        return Err(CheckError { cause: error, extent });
                    }
                }
            }
            TypeSpecifier::TS18661Float(float) => {
                let size = float.width as u64 / 8;
                self.opaque(&self.source.token(specifier.span).text, size, size)
            }
            _ => return Ok(None),
        }))
    }

    fn basic_type(&mut self, keywords: &[&str]) -> TypeId {
        let has = |keyword| keywords.contains(&keyword);
        let is_signed = !has("unsigned");
        let longs = keywords.iter().filter(|&&keyword| keyword == "long").count();
        let ty = match () {
            _ if has("void") => self.void(),
            _ if has("_Bool") => self.integer_type(Rank::Bool, false),
            _ if has("float") => self.intern(TypeKind::Float(FloatKind::Float)),
            _ if has("double") && longs > 0 => self.intern(TypeKind::Float(FloatKind::LongDouble)),
            _ if has("double") || keywords == ["_Complex"] => self.double(),
            _ if has("_Float16") || has("__bf16") => self.opaque("_Float16", 2, 2),
            _ if has("__int128") => self.sized_integer(16, is_signed),
            _ if has("char") && is_signed && !has("signed") => self.char(),
            _ if has("char") => self.integer_type(Rank::Char, is_signed),
            _ if has("short") => self.integer_type(Rank::Short, is_signed),
            _ => self.integer_type([Rank::Int, Rank::Long, Rank::LongLong][longs.min(2)], is_signed),
        };
        if !has("_Complex") {
            return ty;
        }
        let (name, size) = (format!("_Complex {}", self.types().name(ty)), self.types().size(ty).unwrap_or(1));
        self.opaque(&name, 2 * size, self.types().alignment(ty))
    }

    pub fn type_name(&mut self, name: &Node<ast::TypeName>) -> Checked<TypeId> {
        let specified = self.specifiers(&member_parts(&name.node.specifiers))?;
        Ok(self.declarator(&specified, name.node.declarator.as_ref(), self.extent(name))?.ty)
    }
}
