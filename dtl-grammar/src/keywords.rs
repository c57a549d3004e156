//! Decides which words are keywords where they stand. C code has members and variables called `times` or `only`.

use std::ops::Range;

use crate::lexer::{Kind, Token};

/// The words that start a line about the whole file.
pub const DIRECTIVES: [&str; 16] = [
    "unit",
    "use",
    "compiler",
    "runner",
    "region",
    "cflags",
    "include",
    "link",
    "real",
    "map",
    "check",
    "criterion",
    "type",
    "setup",
    "handlers",
    "after",
];

/// The other words that start a line of a section or a scenario.
const LINE_KEYWORDS: [&str; 7] = ["always", "assume", "do", "ensure", "exclude", "invariant", "let"];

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

/// The tokens of one line, as the grammar gets them.
pub struct Marked<'a> {
    pub source: &'a str,
    pub tokens: Vec<Token>,
    /// The stretches of `tokens` that hold values of C. An error there is worded differently.
    pub phrases: Vec<Range<usize>>,
}

impl<'a> Marked<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, tokens: Vec::new(), phrases: Vec::new() }
    }

    pub fn push(&mut self, token: &Token, kind: Kind) {
        self.tokens.push(Token { kind, ..*token });
    }

    /// Adds a token, which is a keyword if it is one of `words`.
    pub fn word(&mut self, token: &Token, words: &[&'static str]) {
        self.push(token, keyword_among(words, token.span.text(self.source)).unwrap_or(token.kind));
    }

    pub fn phrase(&mut self, tokens: &[Token]) {
        let start = self.tokens.len();
        self.tokens.extend(mark(self.source, tokens));
        self.phrases.push(start..self.tokens.len());
    }

    /// A line before the first block. No row stands there, so its first word cannot be a name.
    pub fn top_line(&mut self, line: &[Token]) {
        self.word(&line[0], &[&DIRECTIVES[..], &["invariant"]].concat());
        self.after_keyword(line);
    }

    /// A line of a section or a scenario.
    pub fn block_line(&mut self, line: &[Token]) {
        let word = line_keyword(self.source, line).unwrap_or_default();
        match keyword_among(&LINE_KEYWORDS, word).or_else(|| keyword_among(&DIRECTIVES, word)) {
            Some(keyword) => {
                self.push(&line[0], keyword);
                self.after_keyword(line);
            }
            None => self.phrase(line),
        }
    }

    /// The header of any block.
    pub fn header(&mut self, line: &[Token]) {
        if line[1].kind == Kind::Colon {
            self.push(&line[0], Kind::SectionName);
        } else {
            self.word(&line[0], &["scenario", "machine", "property", "interaction"]);
        }
        for (position, token) in line.iter().enumerate().skip(1) {
            match token.span.text(self.source) {
                "of" if position == 2 => self.push(token, Kind::Keyword("of")),
                _ => self.push(token, if token.kind == Kind::Name { Kind::Label } else { token.kind }),
            }
        }
    }

    /// All of a line but its first word.
    fn after_keyword(&mut self, line: &[Token]) {
        let rest = &line[1..];
        match line[0].span.text(self.source) {
            "exclude" => rest.iter().for_each(|token| self.word(token, &["because"])),
            "region" => rest.iter().for_each(|token| self.word(token, &["between"])),
            "link" | "runner" => rest.iter().for_each(|token| self.word(token, &["with"])),
            "type" => {
                let length = rest.iter().take_while(|token| token.span.text(self.source) != "invariant").count();
                let (name, rule) = rest.split_at(length);
                if let (Some(first), Some(last)) = (name.first(), name.last()) {
                    self.push(&Token { span: first.span.to(last.span), ..*first }, Kind::Type);
                }
                if let [keyword, condition @ ..] = rule {
                    self.word(keyword, &["invariant"]);
                    self.phrase(condition);
                }
            }
            "after" => {
                // A handler may be called `allow` too, but two names never follow each other.
                for token in rest {
                    let follows_names = self.tokens.last().is_some_and(|last| last.kind.ends_operand());
                    self.word(token, if follows_names { &["allow"] } else { &[] });
                }
            }
            word if word != "map" && DIRECTIVES.contains(&word) => self.tokens.extend(rest),
            _ => self.phrase(rest),
        }
    }
}

/// The token for `word`, if it is one of `words`.
pub fn keyword_among(words: &[&'static str], word: &str) -> Option<Kind> {
    words.iter().find(|&&own| own == word).map(|&word| if word == "do" { Kind::Do } else { Kind::Keyword(word) })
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
