//! Makes and classifies types.

use super::Checker;
use crate::symbols::Symbol;
use dtl_ir::{FloatKind, Rank, Type, TypeId, TypeKind};

impl Checker<'_> {
    pub(super) fn intern(&mut self, ty: impl Into<Type>) -> TypeId {
        self.unit.program.types.intern(ty)
    }

    pub(super) fn kind(&self, ty: TypeId) -> &TypeKind {
        self.types().kind(ty)
    }

    pub(super) fn integer_type(&mut self, rank: Rank, is_signed: bool) -> TypeId {
        self.intern(TypeKind::Integer(self.types().layout.integer(rank, is_signed)))
    }

    pub(super) fn sized_integer(&mut self, bytes: u64, is_signed: bool) -> TypeId {
        match self.types().layout.sized_integer(bytes, is_signed) {
            Some(integer) => self.intern(TypeKind::Integer(integer)),
            None => self.opaque(if is_signed { "__int128" } else { "unsigned __int128" }, 16, 16),
        }
    }

    /// `_BitInt(width)`.
    pub(super) fn exact_integer(&mut self, width: u64, is_signed: bool) -> TypeId {
        match self.types().layout.exact_integer(width, is_signed) {
            Some(integer) => self.intern(TypeKind::Integer(integer)),
            None => self.opaque(
                &format!("{}_BitInt({width})", if is_signed { "" } else { "unsigned " }),
                width.div_ceil(64).saturating_mul(8),
                8,
            ),
        }
    }

    pub(super) fn int(&mut self) -> TypeId {
        self.integer_type(Rank::Int, true)
    }

    pub(super) fn long(&mut self) -> TypeId {
        self.integer_type(Rank::Long, true)
    }

    pub(super) fn size_type(&mut self) -> TypeId {
        self.intern(TypeKind::Integer(self.types().layout.pointer_integer(false)))
    }

    pub(super) fn difference_type(&mut self) -> TypeId {
        self.intern(TypeKind::Integer(self.types().layout.pointer_integer(true)))
    }

    /// The signed type of 64 bits, in which indices and the counts of shifts are given to the interpreter.
    pub(super) fn index_type(&mut self) -> TypeId {
        self.sized_integer(8, true)
    }

    pub(super) fn char(&mut self) -> TypeId {
        self.intern(TypeKind::Integer(self.types().layout.plain_char()))
    }

    pub(super) fn void(&mut self) -> TypeId {
        self.intern(TypeKind::Void)
    }

    pub(super) fn double(&mut self) -> TypeId {
        self.intern(TypeKind::Float(FloatKind::Double))
    }

    pub(super) fn opaque(&mut self, name: &str, size: u64, alignment: u64) -> TypeId {
        self.intern(TypeKind::Opaque { name: name.to_owned(), size, alignment })
    }

    pub(super) fn pointer_to(&mut self, target: TypeId) -> TypeId {
        self.intern(TypeKind::Pointer(target))
    }

    pub(super) fn void_pointer(&mut self) -> TypeId {
        let void = self.void();
        self.pointer_to(void)
    }

    pub(super) fn array_of(&mut self, element: TypeId, length: u64) -> TypeId {
        self.intern(TypeKind::Array { element, length: Some(length) })
    }

    pub(super) fn element(&self, ty: TypeId) -> Option<TypeId> {
        if let TypeKind::Array { element, .. } = self.kind(ty) { Some(*element) } else { None }
    }

    /// Adds qualifiers. Those of an array belong to its elements (C17 6.7.3).
    pub(super) fn qualified(&mut self, id: TypeId, is_const: bool, is_volatile: bool) -> TypeId {
        if !is_const && !is_volatile {
            return id;
        }
        let mut ty = self.types().get(id).clone();
        if let TypeKind::Array { element, .. } = &mut ty.kind {
            *element = self.qualified(*element, is_const, is_volatile);
            if ty.alias.is_none() {
                return self.intern(ty);
            }
        }
        self.intern(Type { is_const: ty.is_const || is_const, is_volatile: ty.is_volatile || is_volatile, ..ty })
    }

    /// Keeps a typedef name unless the qualifier is part of it.
    pub(super) fn unqualified(&mut self, id: TypeId) -> TypeId {
        let ty = self.types().get(id);
        if !ty.is_const && !ty.is_volatile {
            return id;
        }
        let names = &self.unit.symbols.translations[0].scope.names;
        let alias = ty.alias.clone().filter(|alias| match names.get(alias.as_str()) {
            Some(Symbol::Typedef(named)) => self.qualifiers(*named) == (false, false),
            _ => false,
        });
        self.intern(Type { is_const: false, is_volatile: false, alias, ..ty.clone() })
    }

    /// Whether it is `const`, and whether it is `volatile`.
    pub(super) fn qualifiers(&self, id: TypeId) -> (bool, bool) {
        let ty = self.types().get(id);
        self.element(id).map_or((ty.is_const, ty.is_volatile), |element| self.qualifiers(element))
    }

    /// The type of a parameter that is declared with this type: arrays and functions become pointers (C17 6.7.6.3).
    pub fn decayed(&mut self, ty: TypeId) -> TypeId {
        match *self.kind(ty) {
            TypeKind::Array { element, .. } => self.pointer_to(element),
            TypeKind::Function(_) => self.pointer_to(ty),
            _ => ty,
        }
    }

    /// The same type, with no reference to the locals of one function.
    pub fn without_lengths(&mut self, id: TypeId) -> TypeId {
        let (TypeKind::Pointer(inner) | TypeKind::Array { element: inner, .. }) = *self.kind(id) else { return id };
        let erased = self.without_lengths(inner);
        if erased == inner && self.types().get(id).length_local.is_none() {
            return id;
        }
        let mut ty = Type { length_local: None, ..self.types().get(id).clone() };
        if let TypeKind::Pointer(inner) | TypeKind::Array { element: inner, .. } = &mut ty.kind {
            *inner = erased;
        }
        self.intern(ty)
    }

    pub(super) fn is_variable_length(&self, ty: TypeId) -> bool {
        self.types().get(ty).length_local.is_some()
            || self.element(ty).is_some_and(|inner| self.is_variable_length(inner))
    }

    pub(super) fn is_integer(&self, ty: TypeId) -> bool {
        self.types().integer(ty).is_some() || self.wide_signedness(ty).is_some()
    }

    pub(super) fn is_bool(&self, ty: TypeId) -> bool {
        self.types().integer(ty).is_some_and(|integer| integer.rank == Rank::Bool)
    }

    pub(super) fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Float(_))
    }

    pub(super) fn is_arithmetic(&self, ty: TypeId) -> bool {
        self.is_integer(ty) || self.is_float(ty)
    }

    pub(super) fn is_pointer(&self, ty: TypeId) -> bool {
        self.types().pointee(ty).is_some()
    }

    pub(super) fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Array { .. } | TypeKind::Record(_))
    }

    /// Whether two types are compatible (C17 6.2.7), disregarding their outermost qualifiers.
    pub(super) fn compatible(&self, left: TypeId, right: TypeId) -> bool {
        match (self.kind(left), self.kind(right)) {
            (&TypeKind::Pointer(left), &TypeKind::Pointer(right)) => {
                self.qualifiers(left) == self.qualifiers(right) && self.compatible(left, right)
            }
            (TypeKind::Array { element: left, length }, TypeKind::Array { element: right, length: other }) => {
                self.compatible(*left, *right) && (length == other || length.is_none() || other.is_none())
            }
            (TypeKind::Function(left), TypeKind::Function(right)) => {
                let same_parameters = left.is_variadic == right.is_variadic
                    && left.parameters.len() == right.parameters.len()
                    && left
                        .parameters
                        .iter()
                        .zip(&right.parameters)
                        .all(|(&left, &right)| self.compatible(left, right));
                self.compatible(left.result, right.result)
                    && (same_parameters || !left.has_prototype || !right.has_prototype)
            }
            (TypeKind::Enum(_), TypeKind::Integer(_)) | (TypeKind::Integer(_), TypeKind::Enum(_)) => {
                self.types().integer(left) == self.types().integer(right)
            }
            (left, right) => left == right,
        }
    }

    /// Of the types in two declarations of one name, the more complete (C17 6.2.7).
    pub(super) fn composite(&self, earlier: TypeId, later: TypeId) -> TypeId {
        match (self.kind(earlier), self.kind(later)) {
            (TypeKind::Array { length: Some(_), .. }, TypeKind::Array { length: None, .. }) => earlier,
            (TypeKind::Function(known), TypeKind::Function(new))
                if !new.has_prototype && (known.has_prototype || new.parameters.len() < known.parameters.len()) =>
            {
                earlier
            }
            _ => later,
        }
    }
}
