//! Reads the parts of a solver's replies that rsmt2 leaves to its user.

use rsmt2::SmtRes;
use rsmt2::parse::{ExprParser, ValueParser};

/// Reads each pair in the reply to `get-value`: the name of a constant, and its bits or truth value.
#[derive(Clone, Copy)]
pub struct PairParser;

impl ExprParser<String, (), &str> for PairParser {
    fn parse_expr(self, name: &str, (): ()) -> SmtRes<String> {
        Ok(name.to_owned())
    }
}

impl ValueParser<u64, &str> for PairParser {
    fn parse_value(self, value: &str) -> SmtRes<u64> {
        read_value(value).ok_or_else(|| value.into())
    }
}

fn read_value(text: &str) -> Option<u64> {
    match words(text).collect::<Vec<_>>()[..] {
        ["true"] => Some(1),
        ["false"] => Some(0),
        ["_", value, _width] => value.strip_prefix("bv")?.parse().ok(),
        [word] => match word.split_at_checked(2)? {
            ("#x", digits) => u64::from_str_radix(digits, 16).ok(),
            ("#b", digits) => u64::from_str_radix(digits, 2).ok(),
            _ => None,
        },
        _ => None,
    }
}

/// The solver's running count of resources, in the reply to `get-info`: z3's `:rlimit`, or one of cvc5's statistics.
pub fn read_resource_count(reply: &str) -> Option<u64> {
    [":rlimit", "resourceUnitsUsed\""].into_iter().find_map(|key| words(reply.split_once(key)?.1).next()?.parse().ok())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || "()".contains(character)).filter(|word| !word.is_empty())
}
