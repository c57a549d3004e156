//! The values of C's numbers, characters and strings.

use crate::{ExpressionKind, Span, SyntaxError};

/// What a text means, if it is one number.
pub fn number(text: &str) -> Option<ExpressionKind> {
    let is_number = text.trim_start_matches('.').starts_with(|first: char| first.is_ascii_digit());
    is_number.then(|| number_at(text, Span::new(0, text.len())).ok())?
}

/// The string that reads as this text.
pub fn quote(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_ascii_control() => format!("\\{:03o}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// Bytes as a literal between these quotes, in plain ASCII. C reads it as a table does.
pub fn quote_bytes(bytes: &[u8], quote: char) -> String {
    let mut text = String::from(quote);
    for (position, &byte) in bytes.iter().enumerate() {
        let next = bytes.get(position + 1);
        match byte {
            b'\n' => text.push_str("\\n"),
            b'\r' => text.push_str("\\r"),
            b'\t' => text.push_str("\\t"),
            // Two in a row could start a trigraph.
            b'?' if text.ends_with('?') => text.push_str("\\?"),
            _ if byte == b'\\' || char::from(byte) == quote => text.extend(['\\', char::from(byte)]),
            b' '..=b'~' => text.push(char::from(byte)),
            0 if !next.is_some_and(u8::is_ascii_digit) => text.push_str("\\0"),
            // A hexadecimal escape takes every digit that follows it, while an octal one ends after three.
            _ if !next.is_some_and(u8::is_ascii_hexdigit) => text += &format!("\\x{byte:02X}"),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text.push(quote);
    text
}

/// A wide string. Each unit is a string of its own, so that no escape runs into the next.
pub fn quote_wide(units: &[u32]) -> String {
    units.iter().fold("L\"\"".to_owned(), |text, unit| format!("{text} L\"\\x{unit:X}\""))
}

pub fn number_at(source: &str, span: Span) -> Result<ExpressionKind, SyntaxError> {
    let text = span.text(source).to_ascii_lowercase();
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        [b'0', ..] => (8, &text[..]),
        _ => (10, &text[..]),
    };
    let invalid = || SyntaxError::new(span, format!("`{}` is not a number", span.text(source)));
    if digits.contains(['.', if radix == 16 { 'p' } else { 'e' }]) {
        return match float(&text, radix == 16) {
            None => Err(invalid().hint("floating-point numbers look like `1.5`, `1e-3` or `0x1p-3`")),
            // A `long double` reaches further than the `f64` that stands for it here.
            Some(value) if value.is_infinite() && !text.ends_with('l') => {
                Err(SyntaxError::new(span, "this number is too large for its type").hint("infinity is `$inf`"))
            }
            Some(value) => Ok(ExpressionKind::Float(value)),
        };
    }
    let bare = digits.trim_end_matches(['u', 'l']);
    let is_suffix = matches!(&digits[bare.len()..], "" | "u" | "l" | "ul" | "lu" | "ll" | "ull" | "llu");
    match u128::from_str_radix(bare, radix) {
        Ok(value) if is_suffix => Ok(ExpressionKind::Integer(value)),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err(SyntaxError::new(span, "this number is too large for any integer type"))
        }
        _ if radix == 8 && bare.contains(['8', '9']) => Err(invalid().hint("as in C, a leading 0 makes it octal")),
        _ => Err(invalid().hint("integers look like `42`, `0x1F`, `0b101` or `10UL`")),
    }
}

fn float(text: &str, is_hexadecimal: bool) -> Option<f64> {
    let (digits, is_single) = (text.strip_suffix(['f', 'l']).unwrap_or(text), text.ends_with('f'));
    match (is_hexadecimal, is_single) {
        (true, true) => hexadecimal_float(&digits[2..]).map(|value| f64::from(value as f32)),
        (true, false) => hexadecimal_float(&digits[2..]),
        (false, true) => digits.parse::<f32>().ok().map(f64::from),
        (false, false) => digits.parse().ok(),
    }
}

/// Reads `1.8p-3`, rounding once, to nearest and ties to even.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if mantissa >> 100 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits this far down only break ties.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    if mantissa == 0 {
        return (!digits.is_empty()).then_some(0.0);
    }
    // The weight of the last bit that a double keeps.
    let unit = (exponent + i64::from(mantissa.ilog2()) - 52).max(-1074);
    let kept = match unit - exponent {
        shift @ ..=0 => mantissa << -shift,
        shift @ ..=120 => (mantissa + (1 << (shift - 1)) - 1 + (mantissa >> shift & 1)) >> shift,
        _ => 0,
    };
    let bits = (((unit + 1074) as u128) << 52) + kept;
    Some(f64::from_bits(bits.min(u128::from(f64::INFINITY.to_bits())) as u64))
}

pub fn character(source: &str, span: Span) -> Result<ExpressionKind, SyntaxError> {
    let is_wide = !span.text(source).starts_with('\'');
    match units(source, span, is_wide)?[..] {
        [unit] if is_wide => Ok(ExpressionKind::Integer(unit.into())),
        [unit] => Ok(ExpressionKind::Character(unit as u8)),
        _ => Err(SyntaxError::new(span, "a character holds exactly one byte").hint("a string takes double quotes")),
    }
}

/// Joins adjacent strings.
pub fn text(source: &str, parts: &[Span]) -> Result<ExpressionKind, SyntaxError> {
    let is_wide = parts.iter().any(|part| !part.text(source).trim_start_matches("u8").starts_with('"'));
    let mut all = Vec::new();
    for &part in parts {
        all.extend(units(source, part, is_wide)?);
    }
    Ok(match is_wide {
        true => ExpressionKind::WideText(all),
        false => ExpressionKind::Text(all.into_iter().map(|unit| unit as u8).collect()),
    })
}

/// The bytes between the quotes or, for a wide literal, the code points.
fn units(source: &str, span: Span, is_wide: bool) -> Result<Vec<u32>, SyntaxError> {
    let end = span.end - 1;
    let mut rest = source[span.start..end].split_once(['"', '\'']).unwrap_or_default().1;
    let mut units = Vec::with_capacity(rest.len());
    while let Some(first) = rest.chars().next() {
        let start = end - rest.len();
        rest = &rest[first.len_utf8()..];
        let unit = if first == '\\' { escape(&mut rest) } else { Some(Unit::CodePoint(first)) };
        let here = Span::new(start, end - rest.len());
        match unit {
            Some(Unit::CodePoint(point)) if is_wide => units.push(point.into()),
            Some(Unit::CodePoint(point)) => units.extend(point.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
            Some(Unit::Number(value)) if is_wide || value <= 0xFF => units.push(value),
            Some(Unit::Number(_)) => {
                return Err(SyntaxError::new(here, format!("`{}` does not fit in a byte", here.text(source))).hint(
                    "`\\x` takes every hexadecimal digit that follows; split the string, as in `\"\\x01\" \"ab\"`",
                ));
            }
            None => {
                return Err(SyntaxError::new(here, format!("`{}` is not one of C's escapes", here.text(source)))
                    .hint("a backslash is written `\\\\`"));
            }
        }
    }
    Ok(units)
}

enum Unit {
    CodePoint(char),
    Number(u32),
}

/// Takes what follows a backslash from the front of `rest`.
fn escape(rest: &mut &str) -> Option<Unit> {
    let first = rest.chars().next()?;
    if first.is_digit(8) {
        return digits(rest, 8, 1, 3).map(Unit::Number);
    }
    *rest = &rest[first.len_utf8()..];
    Some(Unit::CodePoint(match first {
        'x' => return digits(rest, 16, 1, usize::MAX).map(Unit::Number),
        'u' => char::from_u32(digits(rest, 16, 4, 4)?)?,
        'U' => char::from_u32(digits(rest, 16, 8, 8)?)?,
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1B',
        'f' => '\x0C',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0B',
        '\\' | '\'' | '"' | '?' => first,
        _ => return None,
    }))
}

fn digits(rest: &mut &str, radix: u32, least: usize, most: usize) -> Option<u32> {
    let count = rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
    let (digits, after) = rest.split_at(count);
    *rest = after;
    (count >= least).then(|| u32::from_str_radix(digits, radix).unwrap_or(u32::MAX))
}
