//! Cuts the body of a model into lines, each with the lines between the braces that follow it.

use crate::lexer::{Kind, Token};
use crate::{SyntaxError, lines};

/// How deep states, regions and the fragments of an interaction may nest.
const MAX_DEPTH: usize = 32;

/// A line that starts with one of these goes on from the line above.
const CONTINUATIONS: [&str; 13] =
    ["given", "=>", "then", "if", "emit", "sends", "when", "implies", "until", "release", "&&", "||", "{"];

#[derive(Debug)]
pub struct Item<'a> {
    /// Never empty.
    pub line: &'a [Token],
    pub children: Option<Vec<Item<'a>>>,
}

pub fn outline<'a>(source: &str, mut rest: &'a [Token], errors: &mut Vec<SyntaxError>) -> Vec<Item<'a>> {
    let mut open: Vec<(Token, &'a [Token], Vec<Item<'a>>)> = Vec::new();
    let mut items = Vec::new();
    while let Some(&first) = rest.first() {
        if first.kind == Kind::CloseBrace {
            rest = &rest[1..];
            match open.pop() {
                Some((_, line, outer)) => {
                    let children = Some(std::mem::replace(&mut items, outer));
                    items.push(Item { line, children });
                }
                None => errors.push(SyntaxError::new(first.span, "this `}` closes nothing")),
            }
            continue;
        }
        let (line, after) = rest.split_at(line_length(source, rest));
        rest = after;
        let validity = lines::validate(source, line);
        match rest.first() {
            Some(brace) if brace.kind == Kind::OpenBrace && open.len() == MAX_DEPTH => {
                errors.push(SyntaxError::new(brace.span, format!("braces nest more than {MAX_DEPTH} deep here")));
                return Vec::new();
            }
            Some(&brace) if brace.kind == Kind::OpenBrace && validity.is_ok() => {
                rest = &rest[1..];
                open.push((brace, line, std::mem::take(&mut items)));
            }
            _ => match validity {
                Ok(()) => items.push(Item { line, children: None }),
                Err(error) => errors.push(error),
            },
        }
    }
    if let Some((brace, ..)) = open.last() {
        errors.push(SyntaxError::new(brace.span, "this `{` is never closed").hint("add the `}` that ends it"));
        return Vec::new();
    }
    items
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
