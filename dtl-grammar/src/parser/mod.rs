//! Runs the grammar over a text. A line with a mistake is reported and left out.
//!
//! A new form takes a rule in `grammar.lalrpop`. If it has a new keyword, that is also a terminal there, an entry in
//! `keywords`, and a line of `explain::usage`.

mod explain;
pub(crate) mod outline;
pub(crate) mod table;

use std::collections::BTreeMap;

use lalrpop_util::ParseError;

use crate::lexer::{Kind, Token, tokenize};
use crate::phrase::{Parsed, Phrase, exactly};
use crate::syntax::*;
use crate::{SyntaxError, grammar, lines, literal};
use outline::{Line, Place};

/// The size of the largest table.
pub const MAX_BYTES: usize = 64 << 20;

/// Parses a table. The tree holds all the lines that have no error.
pub fn parse(source: &str) -> (File, Vec<SyntaxError>) {
    if source.len() > MAX_BYTES {
        let error = SyntaxError::new(Span::at(0), format!("this table is larger than {} MiB", MAX_BYTES >> 20));
        return (File::default(), vec![error.hint("split it into several files")]);
    }
    if let Some(offset) = lone_carriage_return(source) {
        let error = SyntaxError::new(Span::at(offset), "this line ends in a carriage return with no line feed");
        return (File::default(), vec![error.hint("save the table with LF or CRLF line ends")]);
    }
    let (tokens, comments) = tokenize(source);
    let (lines, refusals) = outline::outline(source, &tokens);
    let mut reader = Reader::new(source, &tokens, &comments, &lines);
    refusals.into_iter().for_each(|error| reader.report(error));
    let file = if let Some(Text::Table(file)) = reader.run(None) { file } else { File::default() };
    let errors = reader.errors.into_values().collect();
    (File { comments, ..file }, errors)
}

/// Finds a carriage return that ends no line. An editor may show the text after it as a new line, although a `//`
/// comment before it would hide that text from us.
fn lone_carriage_return(source: &str) -> Option<usize> {
    source.split_inclusive('\n').find_map(|line| {
        let has_end = line.ends_with('\n') || !line.trim().is_empty();
        let position = if has_end { line.trim_end_matches(['\r', '\n']) } else { line }.find('\r')?;
        Some(line.as_ptr().addr() - source.as_ptr().addr() + position)
    })
}

/// Parses one value that stands alone, such as a result that a person typed.
pub fn parse_value(source: &str) -> Result<Expression, SyntaxError> {
    let (tokens, _) = tokenize(source);
    let (span, usage) = (Span::new(0, source.len()), "write one value");
    lines::validate(source, &tokens)?;
    if !tokens.is_empty() {
        let lines = [Line { tokens: &tokens, place: Place::Value, brace: None }];
        let mut reader = Reader::new(source, &tokens, &[], &lines);
        if let Some(Text::Value(Some(phrase))) = reader.run(Some(Kind::LoneValue)) {
            return phrase.into_value(span, usage);
        }
        if let Some((_, error)) = reader.errors.pop_first() {
            return Err(error);
        }
    }
    exactly(Vec::new(), span, usage).map(|[value]| value)
}

/// What the grammar makes of a text. It has one entry point, because each would get its own copy of the parser.
pub(crate) enum Text {
    Table(File),
    Value(Option<Box<Phrase>>),
}

/// What the grammar's actions share. They never stop the parser: they report a mistake here, and go on with a
/// stand-in until `keep` drops the line.
pub(crate) struct Reader<'a> {
    pub source: &'a str,
    tokens: &'a [Token],
    comments: &'a [Span],
    lines: &'a [Line<'a>],
    /// The first error of each line that has one, by the line's index. Later ones mostly follow from it.
    errors: BTreeMap<usize, SyntaxError>,
}

impl<'a> Reader<'a> {
    fn new(source: &'a str, tokens: &'a [Token], comments: &'a [Span], lines: &'a [Line<'a>]) -> Self {
        Self { source, tokens, comments, lines, errors: BTreeMap::new() }
    }

    fn run(&mut self, first: Option<Kind>) -> Option<Text> {
        let (source, lines) = (self.source, self.lines);
        let tokens = lines.iter().flat_map(|line| line.terminals(source));
        let stream = first.map(|kind| (0, kind, 0)).into_iter().chain(tokens);
        grammar::TextParser::new().parse(self, stream).map_err(|error| self.unexpected(error)).ok()
    }

    /// The index of the line that holds a span. An empty span marks the end of what comes before it.
    fn line_of(&self, span: Span) -> usize {
        let offset = span.start.saturating_sub(usize::from(span.start == span.end));
        self.lines.partition_point(|line| line.span().start <= offset).saturating_sub(1)
    }

    pub fn report(&mut self, error: SyntaxError) {
        self.errors.entry(self.line_of(error.span)).or_insert(error);
    }

    pub fn accept<T>(&mut self, result: Parsed<T>) -> Option<T> {
        result.map_err(|error| self.report(error)).ok()
    }

    /// An error whose hint says how its line is written.
    pub fn error(&self, span: Span, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(span, message).hint(self.usage(span))
    }

    pub fn usage(&self, span: Span) -> &'static str {
        explain::usage(self.source, &self.lines[self.line_of(span)])
    }

    pub fn unexpected(&mut self, error: ParseError<usize, Kind, &str>) {
        let (span, expected) = match error {
            ParseError::UnrecognizedToken { token: (start, _, end), expected } => (Span::new(start, end), expected),
            ParseError::UnrecognizedEof { location, expected } => (Span::at(location), expected),
            ParseError::ExtraToken { token: (start, _, end) } => (Span::new(start, end), Vec::new()),
            ParseError::InvalidToken { .. } | ParseError::User { .. } => {
                unreachable!("the tokens come ready, and no action fails")
            }
        };
        self.report(explain::explain(self.source, &self.lines[self.line_of(span)], span.start, &expected));
    }

    /// Whether no line that a span touches has an error.
    pub fn is_clean(&self, span: Span) -> bool {
        self.errors.is_empty()
            || self.errors.range(self.line_of(span)..=self.line_of(Span::at(span.end))).next().is_none()
    }

    /// What was read from a line, unless that has an error.
    pub fn keep<T>(&self, line: Span, meaning: T) -> Option<T> {
        self.is_clean(line).then_some(meaning)
    }

    /// The span of a rule that may end in an empty part, for which the parser gives the start of the next token.
    pub fn span(&self, start: usize, end: usize) -> Span {
        let last = self.tokens[..self.tokens.partition_point(|token| token.span.start < end)].last();
        Span::new(start, last.map_or(start, |token| token.span.end.max(start)))
    }

    /// The first token of a span that starts with one.
    pub fn first_token(&self, span: Span) -> Span {
        self.tokens
            .get(self.tokens.partition_point(|token| token.span.start < span.start))
            .map_or(span, |token| token.span)
    }

    /// The comment that follows a span on its line, with no token between them.
    pub fn comment_after(&self, span: Span) -> Option<Span> {
        let next = *self.comments.get(self.comments.partition_point(|comment| comment.start < span.end))?;
        self.source[span.end..next.start].bytes().all(|byte| byte == b' ' || byte == b'\t').then_some(next)
    }

    pub fn literal(&mut self, value: Parsed<ExpressionKind>) -> ExpressionKind {
        self.accept(value).unwrap_or(ExpressionKind::Any)
    }

    /// The contents of adjacent strings that name or describe something.
    pub fn string(&mut self, parts: &[Span]) -> Word {
        let span = parts[0].to(parts[parts.len() - 1]);
        let text = literal::text(self.source, parts).and_then(|value| {
            let ExpressionKind::Text(bytes) = value else { return Err(self.error(span, "expected a plain string")) };
            let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
            text.ok_or_else(|| self.error(span, "this string must be UTF-8 text with no NUL"))
        });
        Word { text: self.accept(text).unwrap_or_default(), span }
    }
}
