//! Text to tokens. Every word is a `Name` here; `keywords` decides which of them are more.

use logos::Logos;

use crate::{BinaryOperator, Span, SyntaxError};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\x0C\u{FEFF}]+")]
pub enum Kind {
    #[token("\n")]
    Newline,
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment,
    #[regex("[A-Za-z][A-Za-z0-9_]*|_[A-Za-z0-9_]+")]
    Name,
    #[regex(r"\$[A-Za-z_][A-Za-z0-9_]*")]
    Builtin,
    #[regex(r"@[A-Za-z0-9_\u{C0}-\u{10FFFF}][A-Za-z0-9_.\-\u{C0}-\u{10FFFF}]*")]
    Tag,
    #[regex(r"\.?[0-9]", number)]
    Number,
    #[regex("[LuU]?'", |lexer| quoted(lexer, b'\''))]
    Character,
    #[regex("(u8|[LuU])?\"", |lexer| quoted(lexer, b'"'))]
    Text,
    #[token("`", |lexer| quoted(lexer, b'`'))]
    Verbatim,
    #[token("_")]
    Underscore,
    #[token("?")]
    Question,
    #[token("(")]
    OpenParenthesis,
    #[token(")")]
    CloseParenthesis,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    #[token("..")]
    DotDot,
    #[token("->")]
    Arrow,
    #[token("=>")]
    Yields,
    #[token("=")]
    Assign,
    #[token("+/-")]
    PlusMinus,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("&")]
    Ampersand,
    #[token("&&")]
    DoubleAmpersand,
    #[token("||")]
    DoubleBar,
    #[token("!")]
    Bang,
    #[token("~")]
    Tilde,
    /// An operator that never stands before its only operand.
    #[token("/", |_| BinaryOperator::Divide)]
    #[token("%", |_| BinaryOperator::Remainder)]
    #[token("<<", |_| BinaryOperator::ShiftLeft)]
    #[token(">>", |_| BinaryOperator::ShiftRight)]
    #[token("<", |_| BinaryOperator::Less)]
    #[token("<=", |_| BinaryOperator::LessOrEqual)]
    #[token(">", |_| BinaryOperator::Greater)]
    #[token(">=", |_| BinaryOperator::GreaterOrEqual)]
    #[token("==", |_| BinaryOperator::Equal)]
    #[token("!=", |_| BinaryOperator::NotEqual)]
    #[token("^", |_| BinaryOperator::BitXor)]
    #[token("|", |_| BinaryOperator::BitOr)]
    Infix(BinaryOperator),

    // The rest never comes from the text directly.
    Given,
    Then,
    Times,
    Do,
    Only,
    Exits,
    Aborts,
    Stops,
    As,
    /// All the tokens of the type after `as`.
    Type,
    /// Any other keyword.
    Keyword(&'static str),
    /// A name that a statechart declares, as opposed to a name of C.
    Label,
    /// The function's name in the header of a section.
    SectionName,
    /// The `..` of an interval that has no upper end.
    OpenEnd,
    /// The braces around the inner lines of a state or a fragment.
    Begin,
    End,
    EndOfLine,
    /// All the tokens of a line that was refused before the grammar saw it.
    Skipped,
    /// It comes first when the text is one value and no table.
    LoneValue,
    /// Text that is no token.
    Invalid,
}

impl Kind {
    pub fn opens(self) -> bool {
        matches!(self, Kind::OpenParenthesis | Kind::OpenBracket | Kind::OpenBrace)
    }

    pub fn closes(self) -> bool {
        matches!(self, Kind::CloseParenthesis | Kind::CloseBracket | Kind::CloseBrace)
    }

    /// Whether it is a whole operand.
    pub fn is_atom(self) -> bool {
        use Kind::*;
        matches!(self, Name | Builtin | Number | Character | Text | Verbatim | Underscore | Question)
    }

    pub fn is_prefix_operator(self) -> bool {
        use Kind::*;
        matches!(self, Plus | Minus | Star | Ampersand | DoubleAmpersand | Bang | Tilde)
    }

    pub fn starts_operand(self) -> bool {
        self.is_atom() || self.opens() || self.is_prefix_operator()
    }

    pub fn ends_operand(self) -> bool {
        self.is_atom() || self.closes() || matches!(self, Kind::Type | Kind::Aborts | Kind::Stops)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// No other token but a comment stands before it on its line.
    pub starts_line: bool,
}

/// The span of some tokens, of which there is at least one.
pub fn span_of(tokens: &[Token]) -> Span {
    tokens[0].span.to(tokens[tokens.len() - 1].span)
}

/// The tokens without comments and line ends, and the comments.
pub fn tokenize(source: &str) -> (Vec<Token>, Vec<Span>) {
    let (mut tokens, mut comments, mut starts_line) = (Vec::new(), Vec::new(), true);
    for (kind, range) in Kind::lexer(source).spanned() {
        let span = Span::new(range.start, range.end);
        match kind.unwrap_or(Kind::Invalid) {
            Kind::Newline => starts_line = true,
            Kind::Comment => {
                starts_line |= span.text(source).contains('\n');
                comments.push(span);
            }
            kind => tokens.push(Token { kind, span, starts_line: std::mem::take(&mut starts_line) }),
        }
    }
    (tokens, comments)
}

/// Says what is wrong with an `Invalid` token.
pub fn explain_invalid(source: &str, span: Span) -> SyntaxError {
    let text = span.text(source);
    let unclosed = |what: &str, hint: &str| SyntaxError::new(span, format!("this {what} is never closed")).hint(hint);
    match text.trim_start_matches(['u', 'U', 'L', '8']).chars().next().unwrap_or_default() {
        '/' => SyntaxError { span: Span::new(span.start, span.start + 2), ..unclosed("comment", "end it with `*/`") },
        '"' => unclosed("string", "end it with `\"` on the same line; a line break in it is written `\\n`"),
        '\'' => unclosed("character", "end it with `'` on the same line"),
        '`' => unclosed("C text", "end it with a backtick on the same line"),
        '#' => SyntaxError::new(span, "unexpected `#`").hint("a comment starts with `//`"),
        '@' => SyntaxError::new(span, "this tag has no name").hint("a tag looks like `@REQ-12`"),
        other if other.is_ascii_graphic() => SyntaxError::new(span, format!("unexpected `{other}`")),
        other => SyntaxError::new(span, format!("unexpected character U+{:04X}", u32::from(other)))
            .hint("outside strings, comments and tags, a table is plain ASCII"),
    }
}

type Lexer<'a> = logos::Lexer<'a, Kind>;

fn rest_of_line<'a>(lexer: &Lexer<'a>) -> &'a str {
    lexer.remainder().split('\n').next().unwrap_or_default().trim_end_matches([' ', '\t', '\r'])
}

fn line_comment(lexer: &mut Lexer) {
    lexer.bump(rest_of_line(lexer).len());
}

fn block_comment(lexer: &mut Lexer) -> Option<()> {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.map(|_| ())
}

/// Takes C's preprocessing number, but leaves a point that no digit follows, as in `0..3`.
fn number(lexer: &mut Lexer) {
    let rest = lexer.remainder().as_bytes();
    let is_hexadecimal = lexer.slice() == "0" && matches!(rest.first(), Some(b'x' | b'X'));
    let exponent = if is_hexadecimal { b'p' } else { b'e' };
    let belongs = |position: &usize| match rest[*position] {
        b'.' => rest
            .get(position + 1)
            .is_some_and(|next| next.is_ascii_digit() || is_hexadecimal && next.is_ascii_hexdigit()),
        b'+' | b'-' => *position > 0 && rest[position - 1].to_ascii_lowercase() == exponent,
        other => other.is_ascii_alphanumeric() || other == b'_',
    };
    lexer.bump((0..rest.len()).take_while(belongs).count());
}

fn quoted(lexer: &mut Lexer, quote: u8) -> Option<()> {
    let mut is_escaped = false;
    for (position, byte) in lexer.remainder().bytes().enumerate().take_while(|&(_, byte)| byte != b'\n') {
        if byte == quote && !is_escaped {
            lexer.bump(position + 1);
            return Some(());
        }
        is_escaped = byte == b'\\' && !is_escaped && quote != b'`';
    }
    lexer.bump(rest_of_line(lexer).len());
    None
}
