//! Spells what was observed as an expectation. Only what is the same in every run is kept.

use std::cmp::Reverse;

use itertools::Itertools;

use super::test_run::Sighting;
use crate::native::emit::{Form, Question, Targets};
use crate::table::speller::{Speller, Usage, is_printable};
use crate::table::{Action, Argument, Input, Suite, Test};
use dtl_c::{Processor, Unit};
use dtl_grammar::{Expression, ExpressionKind, Field};
use dtl_ir::{BitField, FloatKind, Member, Rank, Record, Scalar, TypeId, TypeKind, Types};

/// From this length on, a list of equal values is written as `[0; 64]`.
const SHORTEST_RUN: usize = 5;
/// Past this length, an array that a plain `?` asks for loses its trailing zeros but one. `[?; N]` keeps them all.
const LONGEST_WITH_ZEROS: usize = 16;

/// What each run saw in the place of one `?`, and the names with which to spell it. Every sighting has bytes.
pub(super) struct Seen<'a> {
    pub suite: &'a Suite,
    pub unit: &'a Unit,
    pub speller: &'a Speller,
    pub test: &'a Test,
    pub targets: Targets<'a>,
    pub sightings: Vec<&'a Sighting>,
}

impl Seen<'_> {
    pub fn types(&self) -> &Types {
        &self.unit.program.types
    }

    /// `None` if no part of the value is the same in every run.
    pub fn answer(&self, question: &Question) -> Option<Expression> {
        let whole = || self.agreed(|sighting| sighting.bytes.as_deref());
        match question.form {
            Form::Value => self.value(question.ty, 0),
            Form::List(count) => self.array(question.ty, count, 0, true),
            Form::Output => Some(Expression::string(whole()?)),
            Form::Writes => {
                let size = self.types().size(question.ty)?;
                let count = self.agreed(|sighting| Some(sighting.bytes.as_ref()?.len() as u64))?.checked_div(size)?;
                Some(list((0..count).map(|index| self.element(question.ty, index * size, true)).collect()))
            }
        }
    }

    /// What `read` finds, if that is the same in every sighting.
    pub fn agreed<'s, T: PartialEq>(&'s self, read: impl Fn(&'s Sighting) -> Option<T>) -> Option<T> {
        let first = read(self.sightings.first()?)?;
        self.sightings[1..].iter().all(|other| read(other).as_ref() == Some(&first)).then_some(first)
    }

    fn bytes(&self, offset: u64, size: u64) -> Option<&[u8]> {
        self.agreed(|sighting| bytes_of(sighting, offset, size))
    }

    fn value(&self, ty: TypeId, offset: u64) -> Option<Expression> {
        let types = self.types();
        match types.kind(ty) {
            TypeKind::Integer(_) | TypeKind::Enum(_) => {
                let size = types.size(ty)?;
                let bits = types.layout.number(self.bytes(offset, size)?);
                self.integer(ty, bits, size as u8 * 8, types.get(ty).is_volatile)
            }
            TypeKind::Float(FloatKind::LongDouble) if types.layout.long_double_bytes > 8 => {
                let is_x87 = matches!(self.unit.target.processor, Processor::X86_64 | Processor::X86);
                extended(self.bytes(offset, 10).filter(|_| is_x87)?)
            }
            TypeKind::Float(_) => {
                let size = types.size(ty)?;
                self.agreed(|sighting| {
                    Some(Speller::float(types.layout.number(bytes_of(sighting, offset, size)?), size as u8 * 8))
                })
            }
            TypeKind::Pointer(target) => self.pointer(*target, offset),
            TypeKind::Array { element, length } => self.array(*element, (*length)?, offset, false),
            TypeKind::Record(id) => {
                let members = self.members(&types.records[id.index()], offset);
                (!members.is_empty()).then(|| Expression::braces(members))
            }
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Opaque { .. } => None,
        }
    }

    fn members(&self, record: &Record, offset: u64) -> Vec<Field> {
        match record.is_union {
            true => self.member_of_union(record, offset),
            false => record.members.iter().flat_map(|member| self.member(member, offset)).collect(),
        }
    }

    /// `offset` is that of the struct or union.
    fn member(&self, member: &Member, offset: u64) -> Vec<Field> {
        let offset = offset + member.offset;
        let Some(name) = &member.name else {
            return self.types().record(member.ty).map(|inner| self.members(inner, offset)).unwrap_or_default();
        };
        let value = match member.field {
            Some(field) => self.bit_field(member.ty, offset, field),
            None => self.value(member.ty, offset),
        };
        Vec::from_iter(value.map(|value| Field::named(name, self.speller.named(name, value))))
    }

    /// The bytes do not say which member is in use. It is taken to be the largest that has a likely value and leaves out
    /// nothing but zeros and unset bytes, or else simply the largest.
    fn member_of_union(&self, union: &Record, offset: u64) -> Vec<Field> {
        let size = |member: &Member| self.types().size(member.ty).unwrap_or(0);
        let members = union.members.iter().sorted_by_key(|member| Reverse(size(member))).collect_vec();
        let Some(&largest) = members.first() else { return Vec::new() };
        let is_blank = |inside: u64| self.bytes(offset + inside, 1).is_none_or(|byte| byte == [0]);
        let likely = members
            .into_iter()
            .filter(|member| self.is_likely(member.ty, offset) && (size(member)..size(largest)).all(is_blank));
        let mut spellings = likely.chain([largest]).map(|member| self.member(member, offset));
        spellings.find(|fields| !fields.is_empty()).unwrap_or_default()
    }

    /// Read as a float, an integer is mostly subnormal. Read as a pointer, it leads nowhere.
    fn is_likely(&self, ty: TypeId, offset: u64) -> bool {
        let types = self.types();
        let bits = || Some(types.layout.number(self.bytes(offset, types.size(ty).filter(|&size| size <= 8)?)?));
        match types.kind(ty) {
            TypeKind::Float(_) if types.size(ty) == Some(4) => {
                bits().is_none_or(|bits| !f32::from_bits(bits as u32).is_subnormal())
            }
            TypeKind::Float(_) => bits().is_none_or(|bits| !f64::from_bits(bits).is_subnormal()),
            TypeKind::Pointer(_) => self.is_likely_pointer(offset),
            TypeKind::Record(id) => {
                let record = &types.records[id.index()];
                record.is_union || record.members.iter().all(|own| self.is_likely(own.ty, offset + own.offset))
            }
            _ => true,
        }
    }

    fn bit_field(&self, ty: TypeId, offset: u64, field: BitField) -> Option<Expression> {
        let BitField { shift, width } = field;
        let bits = self.agreed(|sighting| {
            let bytes = bytes_of(sighting, offset, u64::from(shift + width).div_ceil(8))?;
            Some(self.types().layout.read_field(bytes, field))
        })?;
        self.integer(ty, bits, width, false)
    }

    fn array(&self, element: TypeId, length: u64, offset: u64, is_whole: bool) -> Option<Expression> {
        let types = self.types();
        let size = types.size(element).filter(|&size| size > 0)?;
        let shown = self.sightings.iter().filter_map(|sighting| Some(sighting.bytes.as_ref()?.len() as u64)).min()?;
        let length = length.min(shown.saturating_sub(offset) / size);
        let rank = types.integer(element).map(|integer| (integer.rank, integer.is_signed));
        let reads_well = |text: &Vec<u8>| match rank {
            Some((Rank::PlainChar, _)) => true,
            Some((Rank::Char, _)) => {
                text.len() > 1
                    && text.len() + 1 == length as usize
                    && text.iter().all(|&byte| is_printable(byte) || byte.is_ascii_whitespace())
            }
            _ => false,
        };
        if let Some(text) = self.text(offset, length * size).filter(reads_well) {
            return Some(Expression::string(text));
        }
        let is_hexadecimal = rank == Some((Rank::Char, false));
        let mut values: Vec<_> =
            (0..length).map(|index| self.element(element, offset + index * size, is_hexadecimal)).collect();
        values.truncate(values.iter().rposition(|value| value.kind != ExpressionKind::Any)? + 1);
        if !is_whole && values.iter().any(|value| *value != values[0]) {
            let used = values.iter().rposition(|value| !is_zero(value)).map_or(0, |last| last + 1);
            values.truncate((used + 1).max(LONGEST_WITH_ZEROS));
        }
        Some(list(values))
    }

    fn element(&self, ty: TypeId, offset: u64, is_hexadecimal: bool) -> Expression {
        let types = self.types();
        let value = match types.integer(ty) {
            Some(whole) if is_hexadecimal => (self.bytes(offset, whole.bytes.into()))
                .and_then(|bytes| self.integer(ty, types.layout.number(bytes), whole.bytes * 8, true)),
            _ => self.value(ty, offset),
        };
        value.unwrap_or_else(Expression::any)
    }

    /// `None` for a `_Bool` that is neither 0 nor 1, which no table can state.
    fn integer(&self, ty: TypeId, bits: u64, width: u8, is_hexadecimal: bool) -> Option<Expression> {
        let types = self.types();
        types.integer(ty).filter(|integer| integer.rank != Rank::Bool || bits <= 1)?;
        let usage = match is_hexadecimal {
            true => Usage::Bits,
            false if self.passes_a_character(ty, width) => Usage::Compared,
            false => Usage::Computed,
        };
        Some(self.speller.number(types, ty, Scalar { width, ..types.scalar(ty)? }, bits, usage))
    }

    /// Whether an argument of this type is spelled as a character. A result of that type is then spelled so too.
    fn passes_a_character(&self, ty: TypeId, width: u8) -> bool {
        let is_character = |Argument { value, .. }: &Argument| {
            self.types().same(value.ty, ty)
                && matches!(value.input, Input::Bits(bits) if self.speller.is_quoted(self.types(), ty, width, bits))
        };
        let mut actions = self.test.steps.iter().map(|step| &step.action);
        actions.any(|action| matches!(action, Action::Call(call) if call.arguments.iter().any(is_character)))
    }

    /// The string in an array, if all runs agree on its bytes up to a NUL.
    fn text(&self, offset: u64, length: u64) -> Option<Vec<u8>> {
        let mut stable: Vec<u8> = (0..length).map_while(|index| Some(self.bytes(offset + index, 1)?[0])).collect();
        stable.pop().filter(|&last| last == 0)?;
        stable.truncate(stable.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        Some(stable)
    }
}

pub(super) fn bytes_of(sighting: &Sighting, offset: u64, size: u64) -> Option<&[u8]> {
    sighting.bytes.as_ref()?.get(offset as usize..(offset + size) as usize)
}

fn list(mut values: Vec<Expression>) -> Expression {
    let count = values.len();
    match count >= SHORTEST_RUN && values.iter().all(|value| *value == values[0]) {
        true => values.swap_remove(0).repeated(count as u64),
        false => Expression::array(values),
    }
}

fn is_zero(value: &Expression) -> bool {
    match &value.kind {
        ExpressionKind::Name(name) => name == "false" || name == "NULL",
        kind => *kind == ExpressionKind::Integer(0) || *kind == ExpressionKind::Float(0.0),
    }
}

/// An x87 `long double`: as a double if it is one, and else as C text, since a table's own literals are doubles.
fn extended(bytes: &[u8]) -> Option<Expression> {
    const BIAS: i64 = 16383;
    let (significand, top) =
        (u64::from_le_bytes(*bytes.first_chunk()?), u64::from(u16::from_le_bytes(*bytes.last_chunk()?)));
    let (sign, exponent) = (top >> 15, (top & 0x7FFF) as i64 - BIAS);
    let double = |exponent: i64, fraction: u64| {
        Some(Speller::float(sign << 63 | ((exponent + 1023) as u64) << 52 | fraction, 64))
    };
    match exponent {
        _ if significand == 0 => double(-1023, 0),
        16384 => double(1024, u64::from(significand << 1 != 0)),
        -1022..=1023 if significand.trailing_zeros() >= 11 => double(exponent, significand << 1 >> 12),
        _ => Some(Expression::verbatim(format!(
            "{}0x{significand:X}p{}L",
            if sign == 1 { "-" } else { "" },
            exponent.max(1 - BIAS) - 63
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_double_is_a_plain_literal_only_if_a_double_holds_it() {
        let spell = |significand: u64, top: u16| {
            extended(&[&significand.to_le_bytes()[..], &top.to_le_bytes()].concat())
                .map(|value| dtl_grammar::Printer::default().expression(&value))
        };
        assert_eq!(spell(0xC000 << 48, 0xBFFF).unwrap(), "-1.5");
        assert_eq!(spell(1 << 63 | 1, 0x3FFF).unwrap(), "`0x8000000000000001p-63L`");
        assert_eq!(spell(1 << 63, 0x7FFF).unwrap(), "$inf");
        assert_eq!(spell(3 << 62, 0x7FFF).unwrap(), "$nan");
    }
}
