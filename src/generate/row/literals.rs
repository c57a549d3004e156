//! Spells numbers and strings as a person who had read the source would.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use dtl_c::Unit;
use dtl_ir::{Domain, Rank, Scalar, TypeId, TypeKind, Types, float_value, mask, sign_extend};

pub struct Literals {
    /// The numbers that the unit writes in hexadecimal.
    hexadecimal: FxHashSet<u64>,
    /// The characters that it writes between quotes.
    characters: FxHashSet<u8>,
    /// The values of `errno` that the unit has names for.
    errors: Vec<(u64, &'static str)>,
    has_offsetof: bool,
    /// The members whose names have become macros by the end of the unit, so that no check can use them.
    pub hidden_members: FxHashSet<String>,
}

impl Literals {
    pub fn new(unit: &mut Unit) -> Self {
        let error =
            |name: &'static str| Some((unit.is_macro(name).then(|| unit.expression(name, &[]))?.ok()?.constant?, name));
        let errors = dtl_c::library::ERROR_NAMES.iter().map(|(_, name)| *name).filter_map(error).collect();
        let words = unit
            .program
            .files
            .iter()
            .take(1)
            .flat_map(|file| file.text.split(|part: char| !part.is_ascii_alphanumeric()));
        let digits = words.filter_map(|word| word.strip_prefix("0x").or_else(|| word.strip_prefix("0X")));
        let numbers =
            digits.filter_map(|digits| u64::from_str_radix(digits.trim_end_matches(['u', 'U', 'l', 'L']), 16).ok());
        let triples = unit.program.files.iter().take(1).flat_map(|file| file.text.as_bytes().windows(3));
        let characters =
            triples.filter_map(|triple| if let [b'\'', byte, b'\''] = triple { Some(*byte) } else { None });
        let members =
            unit.program.types.records.iter().flat_map(|record| &record.members).flat_map(|member| &member.name);
        Self {
            characters: characters.filter(|&byte| is_printable(byte)).collect(),
            hexadecimal: numbers.collect(),
            errors,
            has_offsetof: unit.is_macro("offsetof"),
            hidden_members: members.filter(|name| unit.is_macro(name)).cloned().collect(),
        }
    }

    pub fn offset_of(&self, ty: &str, member: &str) -> String {
        format!("`{}({ty}, {member})`", if self.has_offsetof { "offsetof" } else { "__builtin_offsetof" })
    }

    pub fn error_name(&self, bits: u64) -> Option<String> {
        self.errors.iter().find(|(own, _)| *own == bits).map(|(_, name)| (*name).to_owned())
    }

    /// `scalar` is narrower than the type for a bit-field.
    pub fn number(&self, types: &Types, ty: TypeId, scalar: Scalar, bits: u64) -> String {
        let width = scalar.width;
        let value =
            if scalar.domain == Domain::Signed { i128::from(sign_extend(bits, width)) } else { i128::from(bits) };
        if let TypeKind::Enum(id) = types.kind(ty) {
            let declared = &types.enums[id.index()];
            if let Some((name, _)) = declared.constants.iter().find(|(_, own)| *own == value && !declared.is_hidden) {
                return super::names::identifier(name);
            }
        }
        let highest = if scalar.domain == Domain::Signed { mask(width) >> 1 } else { mask(width) };
        let is_whole = types.scalar(ty) == Some(scalar) && width >= 32 && !matches!(types.kind(ty), TypeKind::Enum(_));
        match types.integer(ty).map(|integer| integer.rank) {
            None => float(bits, width),
            Some(Rank::Bool) => (bits != 0).to_string(),
            Some(Rank::PlainChar) if width == 8 && (is_printable(bits as u8) || bits == u64::from(b'\n')) => {
                format!("'{}'", escaped(&[bits as u8], b'\''))
            }
            _ if u8::try_from(bits).is_ok_and(|byte| self.characters.contains(&byte))
                && !self.hexadecimal.contains(&bits)
                && (width == 8 || types.name(ty) == "int") =>
            {
                format!("'{}'", escaped(&[bits as u8], b'\''))
            }
            _ if is_whole && bits == highest => "$max".to_owned(),
            _ if is_whole && value == -1 - i128::from(highest) => "$min".to_owned(),
            _ if value < 10 => value.to_string(),
            _ if self.hexadecimal.contains(&bits) || looks_like_bits(scalar, bits) => hexadecimal(bits),
            _ => value.to_string(),
        }
    }
}

/// The macros in these conditions that stand for a pointer which is only a number, as `MAP_FAILED` does.
pub fn sentinels<'a>(unit: &mut Unit, conditions: impl Iterator<Item = &'a str>) -> Vec<Sentinel> {
    let words = conditions.flat_map(super::names::words);
    let names: BTreeSet<&str> = words.filter(|word| unit.is_macro(word)).collect();
    let sentinel = |name: &str| {
        let expression = unit.expression(name, &[]).ok()?;
        let types = &unit.program.types;
        let target = types.pointee(expression.ty)?;
        Some(Sentinel {
            name: super::names::identifier(name),
            bits: expression.constant?,
            target: types.name(target),
            is_function: types.function(target).is_some(),
        })
    };
    names.into_iter().filter_map(sentinel).collect()
}

pub struct Sentinel {
    pub name: String,
    bits: u64,
    /// The name of the type that it points to.
    target: String,
    is_function: bool,
}

impl Sentinel {
    pub fn spells(&self, types: &Types, ty: TypeId, bits: u64) -> bool {
        self.bits == bits
            && types.pointee(ty).is_some_and(|target| match types.function(target) {
                Some(_) => self.is_function,
                None => self.target == "void" || self.target == types.name(target),
            })
    }
}

fn looks_like_bits(scalar: Scalar, bits: u64) -> bool {
    let is_round_in_binary = bits > 0xFFFF && (bits.trailing_zeros() >= 12 || bits.trailing_ones() >= 12);
    !bits.is_multiple_of(1000)
        && (is_round_in_binary
            || (scalar.domain == Domain::Unsigned && (bits > 0xFF_FFFF || (scalar.width == 8 && bits > 0x7F))))
}

pub fn hexadecimal(bits: u64) -> String {
    if bits < 10 { bits.to_string() } else { format!("0x{bits:02X}") }
}

fn float(bits: u64, width: u8) -> String {
    let value = float_value(bits, width);
    match value {
        _ if value.is_nan() => "$nan".to_owned(),
        f64::INFINITY => "$inf".to_owned(),
        f64::NEG_INFINITY => "-$inf".to_owned(),
        // A table's number is read as a double first, so the short form must survive rounding twice.
        _ if width == 32
            && format!("{:?}", value as f32).parse::<f64>().is_ok_and(|read| read as f32 == value as f32) =>
        {
            format!("{:?}", value as f32)
        }
        _ => format!("{value:?}"),
    }
}

pub fn is_printable(byte: u8) -> bool {
    (0x20..0x7F).contains(&byte)
}

pub fn string(bytes: &[u8]) -> String {
    format!("\"{}\"", escaped(bytes, b'"'))
}

fn escaped(bytes: &[u8], quote: u8) -> String {
    let piece = |(position, &byte): (usize, &u8)| match byte {
        b'\n' => "\\n".to_owned(),
        b'\t' => "\\t".to_owned(),
        b'\r' => "\\r".to_owned(),
        _ if byte == quote || byte == b'\\' => format!("\\{}", char::from(byte)),
        _ if is_printable(byte) => char::from(byte).to_string(),
        _ if bytes.get(position + 1).is_some_and(u8::is_ascii_digit) => format!("\\{byte:03o}"),
        _ => format!("\\{byte:o}"),
    };
    bytes.iter().enumerate().map(piece).collect()
}
