//! Decides which words are keywords where they stand. C code has members and variables called `times` or `only`.

use crate::lexer::{Kind, Token};

/// Whether a C name needs backticks to start a row, a step, a result or a check. After `.` or `->` none does.
pub fn is_reserved(name: &str) -> bool {
    const WORDS: [&str; 13] = [
        "_",
        "aborts",
        "always",
        "assume",
        "do",
        "ensure",
        "exclude",
        "exits",
        "given",
        "invariant",
        "only",
        "stops",
        "then",
    ];
    WORDS.contains(&name)
}

/// The first word of a line, if what follows it shows that it is no C name.
pub fn line_keyword<'a>(source: &'a str, line: &[Token]) -> Option<&'a str> {
    let (word, next) = (line[0].span.text(source), line.get(1).map(|token| token.kind));
    let is_keyword = match word {
        _ if line[0].kind != Kind::Name => false,
        "assume" | "ensure" | "invariant" | "do" => next.is_none_or(Kind::starts_operand),
        "always" => next == Some(Kind::Name),
        _ => next.is_some_and(Kind::is_atom) && !matches!(line[1].span.text(source), "given" | "then" | "as"),
    };
    is_keyword.then_some(word)
}

/// The tokens of one phrase, with keywords marked and each type after `as` made one token.
pub fn mark(source: &str, tokens: &[Token]) -> Vec<Token> {
    let mut marked: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut rest = tokens;
    while let [token, after @ ..] = rest {
        rest = after;
        let (previous, next) = (marked.last().map(|token| token.kind), rest.first().map(|token| token.kind));
        let kind = if token.kind == Kind::Name { keyword(token.span.text(source), previous, next) } else { token.kind };
        marked.push(Token { kind, ..*token });
        if kind == Kind::As {
            let (ty, after) = rest.split_at(type_length(source, rest));
            if let (Some(first), Some(last)) = (ty.first(), ty.last()) {
                marked.push(Token { kind: Kind::Type, span: first.span.to(last.span), ..*first });
            }
            rest = after;
        }
    }
    marked
}

fn keyword(word: &str, previous: Option<Kind>, next: Option<Kind>) -> Kind {
    // Two operands never follow each other, so a word after one cannot be a name.
    let follows_operand = previous.is_some_and(Kind::ends_operand);
    let is_result = previous == Some(Kind::Yields);
    let precedes_word = matches!(next, Some(Kind::Name | Kind::Verbatim | Kind::OpenParenthesis));
    match word {
        "given" if follows_operand || previous.is_none() => Kind::Given,
        "then" if follows_operand || previous.is_none() => Kind::Then,
        "times" if follows_operand => Kind::Times,
        "do" if follows_operand => Kind::Do,
        "as" if follows_operand => Kind::As,
        "only" if matches!(previous, Some(Kind::Then | Kind::Comma)) && precedes_word => Kind::Only,
        "exits" if is_result => Kind::Exits,
        "aborts" if is_result => Kind::Aborts,
        "stops" if is_result => Kind::Stops,
        _ => Kind::Name,
    }
}

/// How many tokens belong to the type that starts them.
fn type_length(source: &str, tokens: &[Token]) -> usize {
    let (mut depth, mut needs_name) = (0usize, true);
    for (position, token) in tokens.iter().enumerate() {
        let word = token.span.text(source);
        match token.kind {
            Kind::OpenParenthesis | Kind::OpenBracket => depth += 1,
            kind if kind.closes() && depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            Kind::Name if !needs_name && matches!(word, "given" | "then" | "times" | "do" | "as") => return position,
            Kind::Name | Kind::Star | Kind::Verbatim => {}
            _ => return position,
        }
        needs_name = matches!(word, "struct" | "union" | "enum");
    }
    tokens.len()
}
