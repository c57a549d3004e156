//! Turns a run of preprocessed tokens back into a place in the source, and into the author's words.

use super::token::{Kind, Lexer, Token, text_at, tokenize};
use dtl_ir::{SourceFile, Span};

/// Of a longer run of tokens only the ends are examined, which keeps the cost linear.
const MAX_SCANNED: usize = 64;
const MAX_EXPANDED_CHARACTERS: usize = 100;

/// The tokens from `start` up to `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub start: usize,
    pub end: usize,
}

pub fn span(tokens: &[Token], extent: Extent) -> Span {
    let run = tokens.get(extent.start..extent.end).unwrap_or_default();
    let Some(first) = run.first().or(tokens.get(extent.start)).or(tokens.last()) else { return Span::default() };
    let mut whole = first.span;
    for token in run.iter().take(MAX_SCANNED).chain(run.last()) {
        let part = token.span;
        if part.start == part.end || part.file != whole.file {
            return Span { end: whole.start, ..whole };
        }
        whole = Span { end: whole.end.max(part.end), ..if part.start < whole.start { part } else { whole } };
    }
    whole
}

/// The span of these tokens, if the source text there expands to exactly them.
pub fn exact_span(tokens: &[Token], extent: Extent, files: &[SourceFile]) -> Option<Span> {
    let whole = span(tokens, extent);
    let run = tokens.get(extent.start..extent.end)?;
    // A run can cut a macro use in two only at its first or last token.
    let is_plain = [run.first()?, run.last()?].iter().all(|token| !token.is_from_macro) && run.len() > MAX_SCANNED;
    (whole.start < whole.end && is_all_of(tokens, extent, whole) && (is_plain || is_closed(&written(files, whole))))
        .then_some(whole)
}

/// An expression in the source's words.
pub struct Words {
    text: String,
    /// The macro that it comes from, if it is only a part of that macro's expansion.
    within: Option<String>,
}

impl Words {
    pub fn new(tokens: &[Token], extent: Extent, files: &[SourceFile]) -> Self {
        let whole = span(tokens, extent);
        let written = written(files, whole);
        if !written.is_empty() && is_closed(&written) && is_all_of(tokens, extent, whole) {
            return Self { text: join(&written), within: None };
        }
        let run = &tokens[extent.start..extent.end];
        let is_partial = |token: &&Token| token.is_from_macro && !is_all_of(tokens, extent, token.span);
        let partial = run.iter().filter(is_partial).map(|token| token.span).min_by_key(|span| span.start);
        let within = partial.and_then(|span| self::written(files, span).first().map(|name| name.text.to_string()));
        Self { text: expanded(tokens, extent, files), within }
    }

    pub fn plain(&self) -> String {
        self.placed(self.text.clone())
    }

    pub fn negated(&self) -> String {
        self.placed(format!("!{}", self.operand()))
    }

    /// In parentheses, unless it binds as tightly as a unary operator.
    pub fn operand(&self) -> String {
        let (mut depth, mut has_operand) = (0, false);
        let is_binary = |token: &Token| {
            let was_outside = depth == 0;
            depth += token.nesting();
            let is_operator = token.kind == Kind::Punctuator && token.nesting() == 0;
            has_operand |= !is_operator;
            was_outside && is_operator && has_operand && !matches!(&*token.text, "." | "->" | "++" | "--")
        };
        if tokenize(&self.text).iter().any(is_binary) { format!("({})", self.text) } else { self.text.clone() }
    }

    /// Adds ` in MACRO` to a text about this expression, if the expression is inside a macro.
    pub fn placed(&self, text: String) -> String {
        match &self.within {
            Some(name) => format!("{text} in {name}"),
            None => text,
        }
    }
}

fn written(files: &[SourceFile], span: Span) -> Vec<Token> {
    let text = files.get(span.file.index()).and_then(|file| file.text.get(span.start as usize..span.end as usize));
    Lexer::new(text.unwrap_or_default().as_bytes(), span.file).collect()
}

/// Whether the source at `span` gave no tokens outside the extent, other than parentheses around it.
fn is_all_of(tokens: &[Token], Extent { mut start, mut end }: Extent, span: Span) -> bool {
    while start > 0 && tokens[start - 1].is("(") && text_at(tokens, end) == ")" {
        (start, end) = (start - 1, end + 1);
    }
    let is_inside =
        |token: &Token| token.span.file == span.file && span.start <= token.span.start && token.span.end <= span.end;
    !tokens[..start].last().is_some_and(is_inside) && !tokens.get(end).is_some_and(is_inside)
}

/// The tokens as the compiler saw them. A macro whose whole expansion is among them is shown by its name.
fn expanded(tokens: &[Token], extent: Extent, files: &[SourceFile]) -> String {
    let mut shown: Vec<Token> = Vec::new();
    let mut position = extent.start;
    while position < extent.end && shown.len() < MAX_EXPANDED_CHARACTERS {
        let token = &tokens[position];
        let is_part = |other: &&Token| token.span.start <= other.span.start && other.span.end <= token.span.end;
        let length =
            if token.is_from_macro { tokens[position..extent.end].iter().take_while(is_part).count() } else { 0 };
        let run = Extent { start: position, end: position + length };
        if length > 0 && run != extent && is_all_of(tokens, run, token.span) && is_closed(&tokens[run.start..run.end]) {
            let name = token.with_text(Kind::Name, &join(&written(files, token.span)));
            shown.push(Token { is_from_macro: false, ..name });
            position = run.end;
        } else {
            shown.push(token.clone());
            position += 1;
        }
        // Macros wrap their parameters in parentheses, which only clutter a single word.
        if let [before @ .., open, word, close] = &shown[..]
            && open.is("(")
            && open.is_from_macro
            && close.is(")")
            && !word.is_from_macro
            && before.last().is_none_or(|token| token.kind == Kind::Punctuator)
        {
            let word = Token { follows_space: open.follows_space, ..word.clone() };
            shown.truncate(before.len());
            shown.push(word);
        }
    }
    let text = join(&shown);
    match text.char_indices().nth(MAX_EXPANDED_CHARACTERS) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text,
    }
}

fn is_closed(tokens: &[Token]) -> bool {
    tokens.iter().map(Token::nesting).sum::<i32>() == 0
}

fn join(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}
