//! The one speller of values. The generator and the recorder both use it, so a value looks the same going in and
//! coming out, and as a person who had read the source would write it.

use rustc_hash::FxHashSet;

use super::constants::Constants;
use super::peripherals::Peripherals;
use dtl_c::Unit;
use dtl_grammar::{Expression, ExpressionKind, UnaryOperator};
use dtl_ir::{Domain, Rank, Scalar, TypeId, TypeKind, Types, float_value, mask, sign_extend};

pub struct Speller {
    /// The numbers that the unit writes in hexadecimal.
    hexadecimal: FxHashSet<u64>,
    /// The characters that it writes between quotes.
    characters: FxHashSet<u8>,
    /// The values of `errno` that the unit has names for.
    errors: Vec<(u64, &'static str)>,
    constants: Constants,
    pub peripherals: Peripherals,
}

/// What is known of a number besides its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// The code may compare it with its own constants, so it may be one of the code's characters.
    Compared,
    /// The code worked it out. A length of 32 is no `' '`.
    Computed,
    /// It is in a register or among raw bytes.
    Bits,
}

impl Speller {
    pub fn new(unit: &mut Unit) -> Self {
        let error =
            |name: &'static str| Some((unit.is_macro(name).then(|| unit.expression(name, &[]))?.ok()?.constant?, name));
        let errors = dtl_c::library::ERROR_NAMES.iter().map(|(_, name)| *name).filter_map(error).collect();
        let (constants, peripherals) = (Constants::new(unit), Peripherals::new(unit));
        let source = unit.program.files.first().map_or("", |file| &file.text);
        let words = source.split(|part: char| !part.is_ascii_alphanumeric());
        let digits = words.filter_map(|word| word.strip_prefix("0x").or_else(|| word.strip_prefix("0X")));
        let numbers =
            digits.filter_map(|digits| u64::from_str_radix(digits.trim_end_matches(['u', 'U', 'l', 'L']), 16).ok());
        let triples = source.as_bytes().windows(3);
        let characters =
            triples.filter_map(|triple| if let [b'\'', byte, b'\''] = triple { Some(*byte) } else { None });
        Self {
            characters: characters.filter(|&byte| is_printable(byte)).collect(),
            hexadecimal: numbers.collect(),
            errors,
            constants,
            peripherals,
        }
    }

    /// `ERANGE` for a value of `errno`, if the unit knows that name.
    pub fn error_name(&self, bits: u64) -> Option<Expression> {
        self.errors.iter().find(|(own, _)| *own == bits).map(|(_, name)| Expression::name(name))
    }

    /// A number in the words that the unit uses with this member, parameter or function. Anything else stays as it is.
    pub fn named(&self, subject: &str, value: Expression) -> Expression {
        self.named_in(0, subject, value)
    }

    /// The same for the source at this position among the program's files.
    pub fn named_in(&self, file: usize, subject: &str, value: Expression) -> Expression {
        let bits = match &value.kind {
            &ExpressionKind::Integer(number) => Some(number as u64),
            &ExpressionKind::Character(byte) => Some(byte.into()),
            ExpressionKind::Unary(UnaryOperator::Minus, number) => match number.kind {
                ExpressionKind::Integer(number) => Some((number as u64).wrapping_neg()),
                _ => None,
            },
            _ => None,
        };
        // A negative `int` is held in 32 bits.
        let spell = |bits: u64| {
            self.constants
                .spell(file, subject, bits)
                .or_else(|| self.constants.spell(file, subject, bits & 0xFFFF_FFFF).filter(|_| (bits as i64) < 0))
        };
        bits.and_then(spell).unwrap_or(value)
    }

    /// A value of the register at this address, or a list of them, with the names of its bits.
    pub fn in_register(&self, address: u64, value: Expression) -> Expression {
        match value.kind {
            ExpressionKind::Integer(bits) => self.peripherals.bits(address, bits as u64).unwrap_or(value),
            ExpressionKind::Array(values) => {
                Expression::array(values.into_iter().map(|own| self.in_register(address, own)).collect())
            }
            _ => value,
        }
    }

    /// An integer, an enum or a float. `scalar` is narrower than the type for a bit-field.
    pub fn number(&self, types: &Types, ty: TypeId, scalar: Scalar, bits: u64, usage: Usage) -> Expression {
        let (width, is_signed) = (scalar.width, scalar.domain == Domain::Signed);
        let value = if is_signed { i128::from(sign_extend(bits, width)) } else { i128::from(bits) };
        if let TypeKind::Enum(id) = types.kind(ty) {
            let declared = &types.enums[id.index()];
            if let Some((name, _)) = declared.constants.iter().find(|(_, own)| *own == value && !declared.is_hidden) {
                return Expression::name(name);
            }
        }
        let highest = mask(width) >> u8::from(is_signed);
        let is_whole = types.scalar(ty) == Some(scalar) && width >= 32 && !matches!(types.kind(ty), TypeKind::Enum(_));
        match types.integer(ty).map(|integer| integer.rank) {
            None => Self::float(bits, width),
            Some(Rank::Bool) => Expression::name(if bits == 0 { "false" } else { "true" }),
            Some(Rank::PlainChar) if width == 8 && matches!(bits as u8, b' '..=b'~' | b'\n' | b'\t' | b'\r') => {
                Expression::character(bits as u8)
            }
            _ if usage == Usage::Bits && !is_signed => Self::bits(bits),
            _ if usage == Usage::Compared && self.is_quoted(types, ty, width, bits) => {
                Expression::character(bits as u8)
            }
            _ if is_whole && bits == highest => Expression::builtin("max"),
            _ if is_whole && value == -1 - i128::from(highest) => Expression::builtin("min"),
            _ if value >= 0 && (self.hexadecimal.contains(&bits) || looks_like_bits(scalar, bits)) => Self::bits(bits),
            _ => Expression::decimal(value),
        }
    }

    /// Whether the unit writes this number as a character, and it has a type in which C passes characters.
    pub fn is_quoted(&self, types: &Types, ty: TypeId, width: u8, bits: u64) -> bool {
        u8::try_from(bits).is_ok_and(|byte| self.characters.contains(&byte))
            && !self.hexadecimal.contains(&bits)
            && (width == 8 || types.name(ty) == "int")
    }

    /// In hexadecimal, but for a single digit.
    pub fn bits(bits: u64) -> Expression {
        if bits < 10 { Expression::decimal(bits) } else { Expression::hexadecimal(bits) }
    }

    /// The fewest digits that give the value back.
    pub fn float(bits: u64, width: u8) -> Expression {
        let value = float_value(bits, width);
        // A table's number is read as a double first, so the short form of a `float` must survive rounding twice.
        let short = || format!("{:?}", value as f32).parse::<f64>().ok().filter(|&read| read as f32 == value as f32);
        match value {
            _ if value.is_nan() => Expression::builtin("nan"),
            f64::INFINITY => Expression::builtin("inf"),
            f64::NEG_INFINITY => Expression::builtin("inf").negated(),
            _ => Expression::float((width == 32).then(short).flatten().unwrap_or(value)),
        }
    }

    pub fn null() -> Expression {
        Expression::name("NULL")
    }
}

/// Masks and hashes read best in hexadecimal, and round numbers do not.
fn looks_like_bits(scalar: Scalar, bits: u64) -> bool {
    let is_round_in_binary = bits > 0xFFFF && (bits.trailing_zeros() >= 12 || bits.trailing_ones() >= 12);
    !bits.is_multiple_of(1000)
        && (is_round_in_binary
            || (scalar.domain == Domain::Unsigned && (bits > 0xFF_FFFF || (scalar.width == 8 && bits > 0x7F))))
}

pub fn is_printable(byte: u8) -> bool {
    (0x20..0x7F).contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_is_written_with_the_fewest_digits_that_give_it_back() {
        let float = |bits, width| dtl_grammar::Printer::default().expression(&Speller::float(bits, width));
        assert_eq!(float(0.1f32.to_bits().into(), 32), "0.1");
        assert_eq!(float((-0.0f64).to_bits(), 64), "-0.0");
        let mut random = fastrand::Rng::with_seed(1);
        for bits in
            std::iter::repeat_with(|| random.u32(..)).filter(|&bits| f32::from_bits(bits).is_finite()).take(10_000)
        {
            assert_eq!((float(bits.into(), 32).parse::<f64>().unwrap() as f32).to_bits(), bits);
        }
    }
}
