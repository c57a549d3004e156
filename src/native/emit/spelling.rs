//! Spells types and scalars in C, with a stand-in of the same layout for a type that has no name at the unit's end.

use super::text::quoted;
use dtl_ir::{Domain, FloatKind, Rank, TypeId, TypeKind, Types, float_value, mask, sign_extend};

/// A `va_list` parameter points at a built-in type that has no name in C.
pub(super) fn is_argument_list(types: &Types, ty: TypeId) -> bool {
    types
        .pointee(ty)
        .is_some_and(|target| matches!(types.kind(target), TypeKind::Opaque { name, .. } if name.contains("va_list")))
}

/// Whether the type can be spelled so that C knows its members and its target.
pub(super) fn is_nameable(types: &Types, ty: TypeId) -> bool {
    let is_nameable = |ty| is_nameable(types, ty);
    match types.kind(ty) {
        _ if is_argument_list(types, ty) => false,
        _ if types.get(ty).alias.is_some() => true,
        TypeKind::Pointer(inner) | TypeKind::Array { element: inner, .. } => is_nameable(*inner),
        TypeKind::Function(function) => function.parameters.iter().copied().chain([function.result]).all(is_nameable),
        _ => types.can_be_named(ty),
    }
}

/// A declaration without the type's outermost `const` or `volatile`, so that the variable can be assigned.
pub(super) fn declare(types: &Types, ty: TypeId, declarator: &str) -> String {
    let whole = types.get(ty);
    match &whole.kind {
        TypeKind::Array { element, length } => {
            let length = length.map(|length| length.to_string()).unwrap_or_default();
            let inner = if declarator.starts_with('*') { format!("({declarator})") } else { declarator.to_owned() };
            declare(types, *element, &format!("{inner}[{length}]"))
        }
        TypeKind::Record(_) if !is_nameable(types, ty) => {
            // Its only name may be that of a typedef which makes it const.
            let mut all = (0..types.count()).map(TypeId::new);
            match all.find(|&other| types.get(other).alias.is_some() && *types.kind(other) == whole.kind) {
                Some(named) => declare_unqualified(types, named, declarator),
                None => declare_alike(types, ty, declarator),
            }
        }
        _ if !is_nameable(types, ty) => declare_alike(types, ty, declarator),
        _ if !whole.is_const && !whole.is_volatile => types.declaration(ty, declarator),
        TypeKind::Pointer(target) if is_nameable(types, *target) => {
            types.declaration(*target, &format!("*{declarator}"))
        }
        TypeKind::Record(id) => match &types.records[id.index()] {
            record if record.tag.is_some() && !record.is_hidden => {
                let keyword = if record.is_union { "union" } else { "struct" };
                join(&format!("{keyword} {}", record.tag.as_deref().unwrap_or_default()), declarator)
            }
            _ => declare_unqualified(types, ty, declarator),
        },
        _ => declare_alike(types, ty, declarator),
    }
}

/// The comma operator drops the qualifiers that a typedef may hold.
fn declare_unqualified(types: &Types, ty: TypeId, declarator: &str) -> String {
    join(&format!("__typeof__(((void)0, *({})0))", types.declaration(ty, "*")), declarator)
}

/// Declares something that is laid out and passed like the type, and uses none of the unit's names.
pub(super) fn declare_alike(types: &Types, ty: TypeId, declarator: &str) -> String {
    match types.kind(ty) {
        TypeKind::Void | TypeKind::Function(_) => join("void", declarator),
        TypeKind::Integer(_) | TypeKind::Enum(_) => {
            join(&types.integer(ty).map_or("int".to_owned(), |integer| integer.name()), declarator)
        }
        TypeKind::Float(FloatKind::Float) => join("float", declarator),
        TypeKind::Float(FloatKind::Double) => join("double", declarator),
        TypeKind::Float(FloatKind::LongDouble) => join("long double", declarator),
        TypeKind::Pointer(_) => format!("void *{declarator}"),
        TypeKind::Array { element, length } => {
            declare_alike(types, *element, &format!("{declarator}[{}]", length.unwrap_or(0)))
        }
        TypeKind::Opaque { name, .. } => join(types.get(ty).alias.as_ref().unwrap_or(name), declarator),
        TypeKind::Record(id) => {
            let record = &types.records[id.index()];
            let members = record.members.iter().enumerate().map(|(position, member)| {
                let width = member.field.map(|field| format!(" : {}", field.width)).unwrap_or_default();
                format!("{}{width}; ", declare_alike(types, member.ty, &format!("dtl_{position}")))
            });
            let keyword = if record.is_union { "union" } else { "struct" };
            join(&format!("{keyword} {{ {}}}", members.collect::<String>()), declarator)
        }
    }
}

/// The exact type without typedef names, for a declaration that comes before the unit.
pub(super) fn declare_early(types: &Types, ty: TypeId, declarator: &str) -> String {
    let qualifier = if types.get(ty).is_const { "const " } else { "" };
    match types.pointee(ty) {
        Some(target) => declare_early(types, target, &format!("*{qualifier}{declarator}")),
        None => format!("{qualifier}{}", declare_alike(types, ty, declarator)),
    }
}

fn join(base: &str, declarator: &str) -> String {
    if declarator.is_empty() { base.to_owned() } else { format!("{base} {declarator}") }
}

/// Whether a whole value of the type can be stored with `=`.
pub(super) fn is_assignable(types: &Types, ty: TypeId) -> bool {
    fn has_const(types: &Types, ty: TypeId) -> bool {
        types.get(ty).is_const
            || match types.kind(ty) {
                TypeKind::Array { element, .. } => has_const(types, *element),
                TypeKind::Record(id) => types.records[id.index()].members.iter().any(|one| has_const(types, one.ty)),
                _ => false,
            }
    }
    match types.record(ty) {
        Some(record) => is_nameable(types, ty) && !record.members.iter().any(|member| has_const(types, member.ty)),
        None => !matches!(types.kind(ty), TypeKind::Array { .. }),
    }
}

pub(super) fn integer_literal(value: i128) -> String {
    match value {
        _ if value == i128::from(i64::MIN) => format!("{} - 1", value + 1),
        _ if value > i128::from(i32::MAX) => format!("{value:#X}"),
        _ => value.to_string(),
    }
}

/// A constant of a scalar type, from its bits.
pub(super) fn literal(types: &Types, ty: TypeId, bits: u64) -> String {
    let Some(scalar) = types.scalar(ty) else { return integer_literal(bits.into()) };
    let is_character = types.integer(ty).is_some_and(|integer| integer.rank == Rank::PlainChar);
    match scalar.domain {
        _ if is_character && (0x20..0x7F).contains(&bits) => quoted(&[bits as u8], '\''),
        Domain::Signed => integer_literal(sign_extend(bits, scalar.width).into()),
        Domain::Unsigned => integer_literal((bits & mask(scalar.width)).into()),
        Domain::Pointer if bits == 0 => "0".to_owned(),
        Domain::Pointer => format!("(void *){bits:#X}UL"),
        Domain::Float => float_literal(bits, scalar.width),
    }
}

fn float_literal(bits: u64, width: u8) -> String {
    let (value, suffix) = (float_value(bits, width), if width == 32 { "f" } else { "" });
    let sign = if bits >> (width - 1) & 1 == 1 { "-" } else { "" };
    let quiet_bit = if width == 32 { 22 } else { 51 };
    match value {
        _ if value.is_nan() => {
            let function = if bits >> quiet_bit & 1 == 1 { "nan" } else { "nans" };
            format!("{sign}__builtin_{function}{suffix}(\"{:#x}\")", bits & mask(quiet_bit))
        }
        _ if value.is_infinite() => format!("{sign}__builtin_inf{suffix}()"),
        _ if width == 32 => format!("{:?}f", value as f32),
        _ => format!("{value:?}"),
    }
}

/// How the runtime is to print an integer of this type.
pub(super) fn style(types: &Types, ty: TypeId, is_hexadecimal: bool) -> &'static str {
    match types.integer(ty) {
        Some(integer) if integer.rank == Rank::Bool => "DTL_BOOL",
        Some(integer) if integer.rank == Rank::PlainChar => "DTL_CHAR",
        Some(integer) if integer.is_signed => "DTL_SIGNED",
        _ if is_hexadecimal => "DTL_HEX",
        _ => "DTL_UNSIGNED",
    }
}

pub(super) fn precision(types: &Types, ty: TypeId) -> &'static str {
    match types.kind(ty) {
        TypeKind::Float(FloatKind::Float) => "DTL_FLOAT",
        TypeKind::Float(FloatKind::LongDouble) => "DTL_LONG_DOUBLE",
        _ => "DTL_DOUBLE",
    }
}
