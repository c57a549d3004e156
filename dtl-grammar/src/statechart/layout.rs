//! Prepares the body of a model for the formatter, which knows only the spacing of C.

use super::lines::line_length;
use crate::lexer::{Kind, Token};

/// Words that an operand follows. Elsewhere they may be names of C, so the author's space tells which is meant.
const PREFIXES: [&str; 10] =
    ["always", "ensure", "eventually", "if", "implies", "invariant", "next", "release", "until", "when"];

/// Each logical line with the number of braces around it. Such a brace is a line of its own.
pub fn lines(source: &str, mut tokens: &[Token]) -> Vec<(usize, Vec<Token>)> {
    let (mut lines, mut depth) = (Vec::new(), 0usize);
    while let Some(first) = tokens.first() {
        let (opens, closes) = (first.kind == Kind::OpenBrace, first.kind == Kind::CloseBrace);
        let (line, rest) = tokens.split_at(if opens || closes { 1 } else { line_length(source, tokens) });
        depth = depth.saturating_sub(usize::from(closes));
        let retagged =
            (0..line.len()).map(|position| Token { kind: spaced_as(source, line, position), ..line[position] });
        lines.push((depth, retagged.collect()));
        depth += usize::from(opens);
        tokens = rest;
    }
    lines
}

/// The kind of token whose spacing the one at `position` should have.
fn spaced_as(source: &str, line: &[Token], position: usize) -> Kind {
    let (token, rest) = (line[position], &line[position + 1..]);
    let previous = line[..position].last().map(|previous| previous.kind);
    let is_apart = |left: &Token, right: &Token| left.span.end < right.span.start;
    let precedes_operand = match rest {
        [next, ..] if next.kind == Kind::OpenParenthesis => is_apart(&token, next),
        [next, operand, ..] if next.kind.is_prefix_operator() => is_apart(&token, next) && !is_apart(next, operand),
        _ => false,
    };
    let is_prefix = PREFIXES.contains(&token.span.text(source)) && !matches!(previous, Some(Kind::Dot | Kind::Arrow));
    match token.kind {
        Kind::Arrow if position == 1 && !line.iter().any(|word| word.span.text(source) == "sends") => Kind::Assign,
        Kind::DotDot if rest.first().is_none_or(|next| !matches!(next.kind, Kind::Number | Kind::Minus)) => Kind::Comma,
        _ if precedes_operand && (is_prefix || previous == Some(Kind::DotDot)) => Kind::Do,
        kind => kind,
    }
}
