//! Where a statechart starts, where each of its lines ends, and how deep a formula may nest.

use crate::SyntaxError;
use crate::keywords::Marked;
use crate::lexer::{Kind, Token};
use crate::phrase::Parsed;

/// How deep parentheses and operators that are words may nest. `lines::validate` bounds the others.
const MAX_DEPTH: usize = 64;

/// A line that starts with one of these goes on from the line above.
const CONTINUATIONS: [&str; 13] =
    ["given", "=>", "then", "if", "emit", "sends", "when", "implies", "until", "release", "&&", "||", "{"];

/// Whether two tokens at the start of a line begin a model. No row or step can begin like that.
pub fn starts_model(source: &str, first: &Token, second: &Token) -> bool {
    match first.span.text(source) {
        "machine" => second.kind == Kind::Name && !matches!(second.span.text(source), "given" | "then" | "as"),
        "property" | "interaction" => second.kind == Kind::Text,
        _ => false,
    }
}

/// A line also ends at a brace that cannot be part of a value, because an operand stands right before it.
pub fn line_length(source: &str, tokens: &[Token]) -> usize {
    let word = |position: usize| tokens.get(position).map_or("", |token| token.span.text(source));
    let has_effect = matches!(word(0), "entry" | "exit") || matches!(word(1), "->" | "on" | "after");
    let mut depth = usize::from(tokens[0].kind.opens());
    for (position, token) in tokens.iter().enumerate().skip(1) {
        let previous = tokens[position - 1].kind;
        let continues = previous == Kind::Comma
            || matches!(word(position - 1), "implies" | "&&" | "||")
            || CONTINUATIONS.contains(&word(position))
            || has_effect && word(position) == "do";
        let is_structure = token.kind == Kind::CloseBrace || token.kind == Kind::OpenBrace && previous.ends_operand();
        if depth == 0 && (is_structure || token.starts_line && !continues) {
            return position;
        }
        depth = (depth + usize::from(token.kind.opens())).saturating_sub(usize::from(token.kind.closes()));
    }
    tokens.len()
}

/// The operators whose right operand is still being read, within one pair of parentheses.
#[derive(Clone, Copy, Default)]
struct Open {
    /// The depth of the parentheses themselves.
    outside: usize,
    implications: usize,
    successions: usize,
    prefixes: usize,
}

/// Refuses a line whose guard, assignment or formula nests too deep. Its brackets pair.
pub fn check_depth(line: &Marked) -> Parsed<()> {
    let before_values = line.phrases.first().map_or(line.tokens.len(), |phrase| phrase.start);
    let (mut outer, mut open) = (Vec::new(), Open::default());
    let depth = |open: Open| open.outside + open.implications + open.successions + open.prefixes;
    for (position, token) in line.tokens[..before_values].iter().enumerate() {
        open = match token.kind {
            Kind::OpenParenthesis => {
                outer.push(open);
                let holds_arguments = position > 0 && line.tokens[position - 1].kind == Kind::Label;
                Open { outside: depth(open) + usize::from(!holds_arguments), ..Open::default() }
            }
            Kind::CloseParenthesis => outer.pop().unwrap_or_default(),
            Kind::Assign => Open::default(),
            Kind::Keyword("implies") => {
                Open { implications: open.implications + 1, successions: 0, prefixes: 0, ..open }
            }
            Kind::Keyword("until" | "release") => Open { successions: open.successions + 1, prefixes: 0, ..open },
            Kind::DoubleAmpersand | Kind::DoubleBar => Open { prefixes: 0, ..open },
            Kind::Keyword("next" | "eventually" | "always") => Open { prefixes: open.prefixes + 1, ..open },
            _ => open,
        };
        if depth(open) > MAX_DEPTH {
            return Err(SyntaxError::new(token.span, format!("this formula nests more than {MAX_DEPTH} deep"))
                .hint("split it into simpler ones"));
        }
    }
    Ok(())
}
