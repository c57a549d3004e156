//! Splits C text into preprocessing tokens (C17 6.4). Any bytes give some tokens: the parser judges them.

use std::sync::Arc;

use dtl_ir::{FileId, Origin, Span};

pub type Name = Arc<str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    Character,
    String,
    Punctuator,
    /// A whole `#pragma` line, which only the rewritten copy keeps.
    Pragma,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub text: Name,
    pub kind: Kind,
    /// Its own place, or that of the macro use that made it.
    pub span: Span,
    pub origin: Origin,
    pub is_system: bool,
    pub starts_line: bool,
    pub follows_space: bool,
    pub is_from_macro: bool,
    /// Never to be expanded as a macro (C17 6.10.3.4).
    pub is_painted: bool,
    /// The `#pragma pack` in force, or 0.
    pub pack: u8,
    /// It comes from a header that a flag includes.
    pub is_forced: bool,
    /// It stands in place of text that the compiler must not see, such as assembly.
    pub is_adapted: bool,
    /// Its position among the tokens of the rewritten copy. One that the front end made up for itself has none.
    pub position: Option<u32>,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    /// Another token in the place of this one.
    pub fn with_text(&self, kind: Kind, text: &str) -> Self {
        Self { text: text.into(), kind, position: None, ..self.clone() }
    }

    /// How this token changes the depth of brackets.
    pub fn nesting(&self) -> i32 {
        match &*self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

/// The text of the token at this position; empty past the end.
pub fn text_at(tokens: &[Token], position: usize) -> &str {
    tokens.get(position).map_or("", |token| &token.text)
}

/// The position behind the bracket that closes the one at `open`, or the end.
pub fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += token.nesting();
        depth <= 0
    };
    tokens.iter().skip(open).position(closes).map_or(tokens.len(), |length| open + length + 1)
}

pub fn tokenize(text: &str) -> Vec<Token> {
    Lexer::new(text.as_bytes(), FileId(0)).collect()
}

/// Longer ones come first.
const PUNCTUATORS: [&str; 23] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "*=", "/=", "%=", "+=",
    "-=", "&=", "^=", "|=", "##",
];
const DIGRAPHS: [(&str, &str); 6] = [("%:%:", "##"), ("<:", "["), (":>", "]"), ("<%", "{"), ("%>", "}"), ("%:", "#")];

pub struct Lexer<'a> {
    bytes: &'a [u8],
    position: usize,
    file: FileId,
    line: u32,
    /// A position on the current line and its column, so that a long line is counted once.
    column: (usize, u32),
    at_start: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8], file: FileId) -> Self {
        let position = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Self { bytes, position, file, line: 1, column: (position, 1), at_start: true }
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.bytes.get(self.position + ahead).copied().unwrap_or(0)
    }

    fn at_end(&self) -> bool {
        self.position >= self.bytes.len()
    }

    fn advance(&mut self) {
        let is_line_end = self.peek(0) == b'\n' || (self.peek(0) == b'\r' && self.peek(1) != b'\n');
        self.position += 1;
        if is_line_end {
            self.line += 1;
            self.column = (self.position, 1);
        }
    }

    /// Steps over a backslash that joins two lines.
    fn skip_splice(&mut self) -> bool {
        if self.peek(0) != b'\\' {
            return false;
        }
        let blanks = (1..).take_while(|&ahead| matches!(self.peek(ahead), b' ' | b'\t' | b'\r')).count();
        let is_splice = self.peek(1 + blanks) == b'\n';
        if is_splice {
            self.position += 1 + blanks;
            self.advance();
        }
        is_splice
    }

    fn skip_blanks(&mut self) {
        while !self.at_end() {
            match (self.peek(0), self.peek(1)) {
                (b'\n' | b'\r', _) => {
                    self.at_start = true;
                    self.advance();
                }
                (b' ' | b'\t' | 0 | 0x0b | 0x0c, _) => self.position += 1,
                (b'/', b'/') => {
                    while !self.at_end() && !matches!(self.peek(0), b'\n' | b'\r') {
                        if !self.skip_splice() {
                            self.position += 1;
                        }
                    }
                }
                (b'/', b'*') => {
                    self.position += 2;
                    while !self.at_end() && (self.peek(0), self.peek(1)) != (b'*', b'/') {
                        self.advance();
                    }
                    self.position += 2;
                }
                _ if self.skip_splice() => {}
                _ => break,
            }
        }
    }

    /// Bytes that are not UTF-8 become octal escapes, which mean the same.
    fn quoted(&mut self, prefix: &str) -> (Kind, Name) {
        let quote = self.peek(0);
        let mut bytes = vec![quote];
        self.position += 1;
        let mut is_escaped = false;
        while !self.at_end() && self.peek(0) != b'\n' {
            if self.skip_splice() {
                continue;
            }
            let byte = self.peek(0);
            bytes.push(byte);
            self.position += 1;
            if byte == quote && !is_escaped {
                break;
            }
            is_escaped = byte == b'\\' && !is_escaped;
        }
        let mut text = prefix.to_owned();
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
        }
        (if quote == b'"' { Kind::String } else { Kind::Character }, text.into())
    }

    fn name(&mut self) -> (Kind, Name) {
        let start = self.position;
        while is_name_byte(self.peek(0)) || self.at_universal_character() {
            self.position += 1;
        }
        let text = String::from_utf8_lossy(&self.bytes[start..self.position]);
        match &*text {
            "L" | "u" | "U" | "u8" if matches!(self.peek(0), b'"' | b'\'') => self.quoted(&text),
            _ if text.contains('\\') => (Kind::Name, super::literal::unescaped(&text).into()),
            _ => (Kind::Name, text.into()),
        }
    }

    fn at_universal_character(&self) -> bool {
        self.peek(0) == b'\\' && matches!(self.peek(1), b'u' | b'U')
    }

    fn number(&mut self) -> (Kind, Name) {
        let start = self.position;
        loop {
            match (self.peek(0), self.peek(1)) {
                (b'e' | b'E' | b'p' | b'P', b'+' | b'-') => self.position += 2,
                (b'\'', next) if next.is_ascii_hexdigit() && self.peek(2) != b'\'' => self.position += 2,
                (byte, _) if is_name_byte(byte) || byte == b'.' => self.position += 1,
                _ => return (Kind::Number, String::from_utf8_lossy(&self.bytes[start..self.position]).into()),
            }
        }
    }

    fn punctuator(&mut self) -> (Kind, Name) {
        let rest = &self.bytes[self.position..];
        let mut spellings = PUNCTUATORS.iter().map(|&text| (text, text)).chain(DIGRAPHS);
        let is_alone =
            matches!(rest[0], b'(' | b')' | b',' | b';' | b'{' | b'}') || !self.peek(1).is_ascii_punctuation();
        let long = if is_alone { None } else { spellings.find(|(spelling, _)| rest.starts_with(spelling.as_bytes())) };
        self.position += long.map_or(1, |(spelling, _)| spelling.len());
        (Kind::Punctuator, long.map_or_else(|| String::from_utf8_lossy(&rest[..1]).into(), |(_, text)| text.into()))
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let previous_end = self.position;
        self.skip_blanks();
        if self.at_end() {
            return None;
        }
        let (start, line) = (self.position, self.line);
        let characters = self.bytes[self.column.0..start].iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        let column = self.column.1 + characters as u32;
        self.column = (start, column);
        let (kind, text) = match self.peek(0) {
            b'"' | b'\'' => self.quoted(""),
            b'0'..=b'9' => self.number(),
            b'.' if self.peek(1).is_ascii_digit() => self.number(),
            byte if is_name_byte(byte) || self.at_universal_character() => self.name(),
            _ => self.punctuator(),
        };
        Some(Token {
            text,
            kind,
            span: Span { file: self.file, line, column, start: start as u32, end: self.position as u32 },
            origin: Origin::Table,
            is_system: false,
            starts_line: std::mem::take(&mut self.at_start),
            follows_space: start > previous_end,
            is_from_macro: false,
            is_painted: false,
            pack: 0,
            is_forced: false,
            is_adapted: false,
            position: None,
        })
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
