//! Marks the keywords in a line of a statechart, and finds the parts of it that are values of C.

use crate::Span;
use crate::keywords::{Marked, keyword_among, line_keyword};
use crate::lexer::{Kind, Token};
use crate::parser::outline::{Line, Place};

/// These are keywords wherever a statechart's own words stand.
#[rustfmt::skip]
const KEYWORDS: [&str; 30] = [
    "accepted", "after", "always", "clock", "deep", "depth", "do", "emit", "ensure", "entry", "event", "eventually",
    "exit", "history", "if", "implies", "in", "invariant", "let", "next", "on", "refused", "region", "release", "sends",
    "state", "until", "var", "when", "within",
];

/// These are keywords only before a `{`.
const FRAGMENTS: [&str; 7] = ["alt", "else", "par", "and", "opt", "loop", "neg"];

/// These are keywords only after `depth`.
const DEPTHS: [&str; 5] = ["none", "no", "data", "all", "loops"];

/// Whether no state, event, variable or object may have this name.
pub fn is_reserved(word: &str) -> bool {
    KEYWORDS.contains(&word) || matches!(word, "true" | "false" | "given" | "then")
}

impl Marked<'_> {
    pub fn machine_line(&mut self, line: &[Token]) {
        let source = self.source;
        let after = |word: &str| line.iter().position(|token| token.span.text(source) == word).map(|found| found + 1);
        match line[0].span.text(source) {
            "let" | "do" | "ensure" | "invariant" => self.line_of_c(line),
            "state" => self.words_then_phrase(line, after("when")),
            "event" | "clock" => {
                let (declaration, call) = line.split_at(after("=").unwrap_or(line.len()));
                self.words(declaration);
                self.call(call, line[0].span.text(source) == "clock");
            }
            _ => self.words_then_tail(line),
        }
    }

    pub fn property_line(&mut self, line: &[Token]) {
        self.words(line);
    }

    pub fn interaction_line(&mut self, &Line { tokens: line, place, brace }: &Line) {
        let source = self.source;
        let first = line[0].span.text(source);
        if let Some(keyword) = keyword_among(&FRAGMENTS, first).filter(|_| brace.is_some()) {
            self.push(&line[0], keyword);
            return self.words(&line[1..]);
        }
        let is_sends = |pair: &[Token]| pair[0].kind.ends_operand() && pair[1].span.text(source) == "sends";
        match (place, first) {
            (Place::Interaction, "with") if line.get(1).is_none_or(|next| next.kind != Kind::Dot) => {
                self.push(&line[0], Kind::Keyword("with"));
                self.words(&line[1..]);
            }
            (Place::Interaction, "let" | "do" | "ensure" | "invariant") => self.line_of_c(line),
            (Place::Interaction, "refused") => self.words_then_tail(line),
            _ => {
                let (call, messages) = line.split_at(line.windows(2).position(is_sends).map_or(0, |last| last + 1));
                if !call.is_empty() {
                    self.phrase(call);
                }
                self.words_then_tail(messages);
            }
        }
    }

    /// A step or a condition.
    fn line_of_c(&mut self, line: &[Token]) {
        if line[0].span.text(self.source) == "let" && line_keyword(self.source, line).is_none() {
            // In `let(1)` or `let = 1` the word is a name of C, as in a scenario. The step gets a `do` of no width.
            self.push(&Token { span: Span::at(line[0].span.start), ..line[0] }, Kind::Do);
            self.phrase(line);
        } else {
            self.words_then_phrase(line, Some(1));
        }
    }

    /// What follows the `=` of an event or a clock.
    fn call(&mut self, tokens: &[Token], may_have_spacing: bool) {
        match tokens {
            [] => {}
            [call @ .., every, spacing]
                if may_have_spacing && every.span.text(self.source) == "every" && !spacing.kind.closes() =>
            {
                self.call(call, false);
                self.push(every, Kind::Keyword("every"));
                self.words(std::slice::from_ref(spacing));
            }
            [first, rest @ ..] if first.span.text(self.source) == "do" => {
                self.push(first, Kind::Do);
                self.phrase(rest);
            }
            _ => self.phrase(tokens),
        }
    }

    /// A line that may end in `[given ...] [=> ...] [then ...]`.
    fn words_then_tail(&mut self, tokens: &[Token]) {
        let start = tokens.iter().position(|token| matches!(token.span.text(self.source), "given" | "=>" | "then"));
        self.words_then_phrase(tokens, start);
    }

    fn words_then_phrase(&mut self, tokens: &[Token], phrase_start: Option<usize>) {
        self.words(&tokens[..phrase_start.unwrap_or(tokens.len())]);
        if let Some(start) = phrase_start {
            self.phrase(&tokens[start..]);
        }
    }

    /// Tokens among which no name is one of C.
    fn words(&mut self, tokens: &[Token]) {
        let source = self.source;
        let is_number =
            |token: &Token| token.kind == Kind::Number || matches!(token.span.text(source), "true" | "false");
        for (position, token) in tokens.iter().enumerate() {
            let word = token.span.text(source);
            let first_word =
                if let Some(Token { kind: Kind::Keyword(word), .. }) = self.tokens.first() { *word } else { "" };
            let follows_colon = self.tokens.last().is_some_and(|last| last.kind == Kind::Colon);
            let has_ranges = matches!(first_word, "var" | "event");
            let kind = match token.kind {
                // In `within 3.. -x < y`, the interval ends before the `-`.
                Kind::DotDot if !has_ranges && !tokens.get(position + 1).is_some_and(is_number) => Kind::OpenEnd,
                // A machine may be called `clock` or `state`, since its name never starts a line.
                Kind::Name if first_word == "with" && follows_colon => Kind::Label,
                Kind::Name if is_number(token) => Kind::Number,
                Kind::Name if word == "bool" && has_ranges && follows_colon => Kind::Keyword("bool"),
                Kind::Name if word == "given" => Kind::Given,
                Kind::Name if word == "then" => Kind::Then,
                Kind::Name => {
                    keyword_among(if first_word == "depth" { &DEPTHS } else { &KEYWORDS }, word).unwrap_or(Kind::Label)
                }
                kind => kind,
            };
            self.push(token, kind);
        }
    }
}
