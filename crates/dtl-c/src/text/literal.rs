//! The values of numbers, character constants and string literals (C17 6.4.4, 6.4.5).

use dtl_ir::{DataLayout, FloatKind, Integer, Rank, float_bits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(u64, Integer),
    Float(u64, FloatKind),
}

/// `None` for what is no number, or one of a type that we lack.
pub fn number(text: &str, layout: &DataLayout) -> Option<Number> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let is_float = text.contains(if text.starts_with("0x") { ['.', 'p'] } else { ['.', 'e'] });
    if is_float { float(&text, layout) } else { integer(&text, layout) }
}

fn integer(text: &str, layout: &DataLayout) -> Option<Number> {
    let exact = ["uwb", "wbu", "wb"].iter().find_map(|suffix| text.strip_suffix(suffix));
    let (digits, suffix) = text.split_at(exact.unwrap_or(text.trim_end_matches(['u', 'l'])).len());
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let (longs, is_unsigned) = match suffix {
        _ if exact.is_some() => {
            let width = u64::from(value.checked_ilog2().unwrap_or(0)) + 1 + u64::from(suffix == "wb");
            return Some(Number::Integer(value, layout.exact_integer(width, suffix == "wb")?));
        }
        "" | "l" | "ll" => (suffix.len(), false),
        "u" | "ul" | "lu" | "ull" | "llu" => (suffix.len() - 1, true),
        _ => return None,
    };
    let ranks = &[Rank::Int, Rank::Long, Rank::LongLong][longs..];
    let mut candidates = ranks.iter().flat_map(|&rank| [true, false].map(|is_signed| layout.integer(rank, is_signed)));
    let fits = |ty: &Integer| match ty.is_signed {
        true => !is_unsigned && value >> (ty.bytes * 8 - 1) == 0,
        false => (is_unsigned || radix != 10 || ty.bytes == 8) && value >> (ty.bytes * 8 - 1) <= 1,
    };
    Some(Number::Integer(value, candidates.find(fits)?))
}

fn float(text: &str, layout: &DataLayout) -> Option<Number> {
    const SUFFIXES: [(&str, FloatKind); 11] = [
        ("f32x", FloatKind::Double),
        ("f64x", FloatKind::LongDouble),
        ("f32", FloatKind::Float),
        ("f64", FloatKind::Double),
        ("f128", FloatKind::LongDouble),
        ("f", FloatKind::Float),
        ("d", FloatKind::Double),
        ("l", FloatKind::LongDouble),
        ("q", FloatKind::LongDouble),
        ("w", FloatKind::LongDouble),
        ("", FloatKind::Double),
    ];
    let (digits, kind) = SUFFIXES.iter().find_map(|&(suffix, kind)| Some((text.strip_suffix(suffix)?, kind)))?;
    let bits = match (digits.strip_prefix("0x"), layout.float_width(kind)) {
        (Some(digits), 32) => float_bits(hexadecimal_float(digits)?, 32),
        (Some(digits), _) => hexadecimal_float(digits)?.to_bits(),
        (None, 32) => digits.parse::<f32>().ok()?.to_bits().into(),
        (None, _) => digits.parse::<f64>().ok()?.to_bits(),
    };
    // A `long double` is held as a double. `LDBL_MAX` must stay below infinity, and `LDBL_MIN` above zero.
    let mantissa = digits.split(if digits.starts_with("0x") { 'p' } else { 'e' }).next()?;
    let is_kept_in_range = layout.float_size(kind) > 8 && mantissa.contains(|digit| !"0.x".contains(digit));
    Some(Number::Float(if is_kept_in_range { bits.clamp(1, f64::MAX.to_bits()) } else { bits }, kind))
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // A digit that does not fit can still decide a tie in rounding.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // One power of two alone could overflow where the product does not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The encoding prefix of a character constant or a string, and what stands between its quotes.
pub fn parts(text: &str) -> Option<(&str, &str)> {
    let open = text.find(['"', '\''])?;
    Some((&text[..open], text[open + 1..].strip_suffix(&text[open..=open])?))
}

/// The code units of a literal's contents, for elements of so many bytes.
pub fn units(contents: &str, bytes: u8) -> Vec<u32> {
    let mut units = Vec::new();
    let mut characters = contents.chars().peekable();
    while let Some(mut character) = characters.next() {
        if character == '\\' {
            let escape = characters.next().unwrap_or('\\');
            let mut digits = |radix: u32, most: usize, first: u32| {
                let next = || characters.next_if(|digit| digit.is_digit(radix))?.to_digit(radix);
                std::iter::from_fn(next).take(most).fold(first, |value, digit| value.wrapping_mul(radix) | digit)
            };
            character = match escape {
                '0'..='7' | 'x' => {
                    let unit = escape.to_digit(8).map(|first| digits(8, 2, first));
                    units.push(unit.unwrap_or_else(|| digits(16, usize::MAX, 0)));
                    continue;
                }
                'u' | 'U' => char::from_u32(digits(16, if escape == 'u' { 4 } else { 8 }, 0)).unwrap_or('\u{fffd}'),
                'a' => '\x07',
                'b' => '\x08',
                'e' | 'E' => '\x1b',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                other => other,
            };
        }
        match bytes {
            1 => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
            2 => units.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit))),
            _ => units.push(character.into()),
        }
    }
    units
}

/// The bytes that narrow contents stand for.
pub fn bytes(contents: &str) -> Vec<u8> {
    units(contents, 1).into_iter().map(|unit| unit as u8).collect()
}

pub fn unescaped(contents: &str) -> String {
    String::from_utf8_lossy(&bytes(contents)).into_owned()
}
