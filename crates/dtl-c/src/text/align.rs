//! Finds each preprocessed token in the file that its author wrote.
//!
//! The file is expanded again, one macro use at a time, with the definitions that the compiler had. Where the two
//! disagree, the rest of that line gets no exact place.

use std::sync::Arc;

use super::macros::Macros;
use super::token::{Kind, Lexer, Token, text_at};
use dtl_ir::FileId;

/// The tokens of a file, without its directives.
pub fn written_tokens(text: &str, file: FileId) -> Arc<[Token]> {
    let mut in_directive = false;
    let is_code = |token: &Token| {
        if token.starts_line {
            in_directive = token.is("#");
        }
        !in_directive
    };
    Lexer::new(text.as_bytes(), file).filter(is_code).collect()
}

pub struct Aligner {
    written: Arc<[Token]>,
    position: usize,
    /// The remaining tokens of the current macro expansion, in reverse order.
    expected: Vec<Token>,
    lost_line: u32,
}

impl Aligner {
    pub fn new(written: Arc<[Token]>) -> Self {
        Self { written, position: 0, expected: Vec::new(), lost_line: 0 }
    }

    /// Gives the token, which has only a file and a line so far, its place in the source.
    pub fn place(&mut self, token: &mut Token, macros: &Macros) {
        let line = token.span.line;
        if line == self.lost_line {
            return;
        }
        match self.next(line, macros).filter(|expected| agree(expected, token)) {
            Some(expected) => (token.span, token.is_from_macro) = (expected.span, expected.is_from_macro),
            None => {
                self.expected.clear();
                self.lost_line = line;
                self.position = self.written.partition_point(|token| token.span.line <= line);
            }
        }
    }

    fn next(&mut self, line: u32, macros: &Macros) -> Option<Token> {
        while self.expected.is_empty() {
            let rest = &self.written[self.position..];
            if rest.first()?.span.line < line {
                self.position += skipped_length(rest, line, macros);
            } else {
                self.position = self.written.len() - macros.expand_first(rest, &mut self.expected).ok()?.len();
                self.expected.reverse();
            }
        }
        self.expected.pop()
    }
}

/// How many written tokens to skip, when the first is before `line` and so gave no output. A false `#if` hid it, or it
/// is a macro that expands to nothing, whose arguments can reach into `line`.
fn skipped_length(tokens: &[Token], line: u32, macros: &Macros) -> usize {
    if text_at(tokens, 1) != "(" || !macros.contains(&tokens[0].text) {
        return 1;
    }
    let near = &tokens[..tokens.partition_point(|token| token.span.line <= line)];
    macros.expand_first(near, &mut Vec::new()).map_or(1, |rest| near.len() - rest.len())
}

/// Whether our token matches the compiler's. Their texts may differ for a macro such as `__LINE__`, and for a literal
/// that is not UTF-8.
fn agree(expected: &Token, found: &Token) -> bool {
    expected.text == found.text
        || expected.kind == found.kind
            && match found.kind {
                Kind::String | Kind::Character => true,
                Kind::Name | Kind::Number => expected.is_from_macro,
                Kind::Punctuator | Kind::Pragma => false,
            }
}
