//! C text for a place, and for the places inside and behind it.
//!
//! It is the text that a person would write where C knows the types, and a cast of a byte address where it does not.

use super::spelling::{declare, is_nameable};
use super::text::operand;
use dtl_c::Unit;
use dtl_ir::{BitField, Member, TypeId, TypeKind, Types};

#[derive(Clone, Debug)]
pub(super) struct Lvalue {
    pub text: String,
    pub ty: TypeId,
    /// Its address, where that is simpler than `&text`, or where C cannot take it.
    pub address: Option<String>,
    pub field: Option<BitField>,
    /// C sees `text` with this type, so that members and indices can follow.
    pub is_typed: bool,
    pub is_const: bool,
    /// How a message names it, with `[]` for the counter of a loop.
    pub label: String,
    /// The label is also an expression that a table can use.
    pub has_name: bool,
    /// The name of the member that it is.
    pub member: Option<String>,
}

/// The element of an array, or the target of a pointer.
pub(super) fn element_type(types: &Types, ty: TypeId) -> Option<TypeId> {
    match types.kind(ty) {
        TypeKind::Pointer(inner) | TypeKind::Array { element: inner, .. } => Some(*inner),
        _ => None,
    }
}

pub(super) fn is_array(types: &Types, ty: TypeId) -> bool {
    matches!(types.kind(ty), TypeKind::Array { .. })
}

impl Lvalue {
    pub fn new(text: impl Into<String>, ty: TypeId, label: impl Into<String>) -> Self {
        let (text, label) = (text.into(), label.into());
        Self {
            text,
            ty,
            address: None,
            field: None,
            is_typed: true,
            is_const: false,
            label,
            has_name: false,
            member: None,
        }
    }

    /// An object of the type at this address.
    pub fn at(types: &Types, address: &str, ty: TypeId, label: impl Into<String>) -> Self {
        let is_typed = is_nameable(types, ty);
        let spelled =
            if is_typed || types.scalar(ty).is_some() { declare(types, ty, "*") } else { "char *".to_owned() };
        let pointer = format!("({spelled}){}", operand(address));
        Self { address: Some(pointer.clone()), is_typed, ..Self::new(format!("*{pointer}"), ty, label) }
    }

    pub fn address(&self) -> String {
        self.address.clone().unwrap_or_else(|| format!("&{}", operand(&self.text)))
    }

    /// The first element's address, for an array or a pointer.
    pub fn elements(&self, types: &Types) -> String {
        if is_array(types, self.ty) && !self.is_typed { self.address() } else { self.text.clone() }
    }

    /// The same bytes as another type.
    pub fn viewed(&self, types: &Types, ty: TypeId) -> Self {
        match types.same(self.ty, ty) {
            true => Self { ty: if types.size(self.ty).is_some() { self.ty } else { ty }, ..self.clone() },
            false => Self::at(types, &self.address(), ty, self.label.clone()),
        }
    }

    pub fn member(&self, unit: &Unit, member: &Member) -> Self {
        Self { member: member.name.clone(), ..self.place_of(unit, member) }
    }

    fn place_of(&self, unit: &Unit, member: &Member) -> Self {
        let types = &unit.program.types;
        let label = match (&member.name, self.label.strip_prefix('*')) {
            (None, _) => self.label.clone(),
            (Some(name), Some(pointer)) => format!("{}->{name}", operand(pointer)),
            (Some(name), None) => format!("{}.{name}", operand(&self.label)),
        };
        let address = format!("(char *){} + {}", operand(&self.address()), member.offset);
        let is_const = self.is_const || types.get(member.ty).is_const;
        let text = match (&member.name, &self.address) {
            (None, _) if self.is_typed => self.text.clone(),
            // A member's name may also be a macro, as `sa_handler` is. Such a member is reached by its address.
            (Some(name), Some(pointer)) if self.is_typed && !unit.is_macro(name) && self.text.starts_with('*') => {
                format!("{}->{name}", operand(pointer))
            }
            (Some(name), _) if self.is_typed && !unit.is_macro(name) => format!("{}.{name}", operand(&self.text)),
            _ => return Self::at(types, &address, member.ty, label).with_field(types, address, member.field),
        };
        let address = (member.field.is_some() || member.name.is_none()).then_some(address);
        let has_name = self.has_name && member.name.is_some();
        // The members of an anonymous member are reached through its parent, which needs the parent's own pointer.
        let text = if member.name.is_none() { format!("({text})") } else { text };
        Self { address, field: member.field, is_const, has_name, ..Self::new(text, member.ty, label) }
    }

    /// A bit-field that C cannot name is read through the runtime, and written as if it were const.
    fn with_field(self, types: &Types, address: String, field: Option<BitField>) -> Self {
        let Some(BitField { shift, width }) = field else { return self };
        let is_signed = u8::from(types.integer(self.ty).is_some_and(|integer| integer.is_signed));
        let text = format!("({})dtl_get_bits({address}, {shift}, {width}, {is_signed})", declare(types, self.ty, ""));
        Self { text, address: Some(address), field, is_const: true, ..self }
    }

    /// An element of this array, or of the one that this pointer points into.
    pub fn element(&self, types: &Types, ty: TypeId, index: &str, shown_index: &str) -> Self {
        let label = format!("{}[{shown_index}]", operand(&self.label));
        let base = operand(&self.elements(types));
        let declared = element_type(types, self.ty).filter(|&declared| self.is_typed && types.same(declared, ty));
        let has_name = self.has_name && declared.is_some() && !shown_index.is_empty();
        let is_const = |declared| types.get(declared).is_const || (self.is_const && is_array(types, self.ty));
        match declared {
            Some(declared) if !is_const(declared) || !is_nameable(types, ty) => Self {
                is_const: is_const(declared),
                has_name,
                ..Self::new(format!("{base}[{index}]"), declared, label)
            },
            _ if is_nameable(types, ty) => {
                Self { has_name, ..Self::new(format!("(({}){base})[{index}]", declare(types, ty, "*")), ty, label) }
            }
            _ => Self::at(types, &format!("(char *){base} + {index} * {}", types.size(ty).unwrap_or(1)), ty, label),
        }
    }

    /// The object of this type that this pointer points at, or `offset` bytes into.
    pub fn target(&self, types: &Types, ty: TypeId, offset: i64) -> Self {
        let label = if is_array(types, ty) { self.label.clone() } else { format!("*{}", self.label) };
        let declared = types.pointee(self.ty).filter(|_| self.is_typed && offset == 0);
        let address = Some(self.text.clone());
        match declared {
            Some(declared) if types.same(declared, ty) && !is_array(types, ty) => {
                let is_const = types.get(declared).is_const;
                if is_const && is_nameable(types, ty) {
                    return Self { has_name: self.has_name, ..Self::at(types, &self.text, ty, label) };
                }
                let text = format!("*{}", operand(&self.text));
                Self { address, is_const, has_name: self.has_name, ..Self::new(text, ty, label) }
            }
            // A pointer to the first element can be indexed as the array itself is.
            Some(declared)
                if is_array(types, ty) && element_type(types, ty).is_some_and(|e| types.same(declared, e)) =>
            {
                // The qualifier of an array of arrays stands on its innermost element.
                let mut levels = std::iter::successors(Some(declared), |&ty| {
                    element_type(types, ty).filter(|_| is_array(types, ty))
                });
                let is_const = levels.any(|ty| types.get(ty).is_const);
                Self { address, is_const, has_name: self.has_name, ..Self::new(self.text.clone(), ty, label) }
            }
            _ if offset == 0 => Self::at(types, &self.text, ty, label),
            _ => Self::at(types, &format!("(char *){} - {offset}", operand(&self.text)), ty, label),
        }
    }

    /// The statement that stores a scalar, or a struct that can be assigned.
    pub fn assignment(&self, types: &Types, value: &str) -> String {
        match (self.is_const, self.field) {
            (false, _) => format!("{} = {value};", self.text),
            (true, Some(BitField { shift, width })) => {
                format!("dtl_set_bits({}, {shift}, {width}, {value});", self.address())
            }
            (true, None) => format!("*({})dtl_writable({}) = {value};", declare(types, self.ty, "*"), self.address()),
        }
    }
}
