//! The one layout of a table. It changes only white space, so no comment and no meaning can be lost.
//!
//! Line breaks stay where the author put them, and columns are never aligned: an edit must not touch its neighbours.

use crate::lexer::{Kind, Token, tokenize};
use crate::{Block, Span, SyntaxError, keywords, lines, statechart};

const INDENT: &str = "  ";

/// A token or a comment, with the layout that it asks for.
#[derive(Clone, Copy)]
struct Piece {
    span: Span,
    /// The level of indentation, if it starts a line.
    level: usize,
    /// Whether a space parts it from the token before.
    is_spaced: bool,
    starts_block: bool,
}

/// Lays out a table that has no syntax errors. Its line ends and byte order mark are kept.
pub fn format(source: &str) -> Result<String, Vec<SyntaxError>> {
    let (file, errors) = crate::parse(source);
    if !errors.is_empty() {
        return Err(errors);
    }
    let (tokens, comments) = tokenize(source);
    let mut pieces = Vec::with_capacity(tokens.len());
    let mut rest = &tokens[..];
    let mut take_before = |end: usize| {
        let (taken, after) = rest.split_at(rest.partition_point(|token| token.span.start < end));
        rest = after;
        taken
    };
    let starts: Vec<usize> = file.blocks.iter().map(|block| block.span().start).chain([usize::MAX]).collect();
    lay_out_lines(source, take_before(starts[0]), 0, &mut pieces);
    for (kind, &end) in file.blocks.iter().zip(&starts[1..]) {
        let block = take_before(end);
        let header_length = 1 + block.iter().take_while(|token| token.kind != Kind::Colon).count();
        let (header, body) = block.split_at(header_length.min(block.len()));
        let first = pieces.len();
        lay_out(source, header, 0, &mut pieces);
        pieces[first].starts_block = true;
        if let Block::Model(_) = kind {
            for (depth, line) in statechart::layout::lines(source, body) {
                lay_out(source, &line, 1 + depth, &mut pieces);
            }
        } else {
            lay_out_lines(source, body, 1, &mut pieces);
        }
    }
    Ok(write(source, &pieces, &comments))
}

/// Text as one line with no comments, for a title or a message.
pub fn one_line(source: &str) -> String {
    if !source.contains(['\n', '/']) {
        return source.to_owned();
    }
    let (mut text, mut end) = (String::new(), 0);
    for token in tokenize(source).0 {
        let is_tight =
            text.is_empty() || text.ends_with(['(', '[']) || matches!(token.span.text(source), ")" | "]" | ",");
        text += if token.span.start > end && !is_tight { " " } else { "" };
        text += token.span.text(source);
        end = token.span.end;
    }
    text
}

/// The line end that a text uses.
pub fn line_end(source: &str) -> &'static str {
    if source.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
}

fn lay_out_lines(source: &str, mut tokens: &[Token], level: usize, pieces: &mut Vec<Piece>) {
    while !tokens.is_empty() {
        let (line, rest) = tokens.split_at(lines::logical_line_length(source, tokens));
        lay_out(source, line, level, pieces);
        tokens = rest;
    }
}

/// One logical line.
fn lay_out(source: &str, line: &[Token], level: usize, pieces: &mut Vec<Piece>) {
    let has_keyword = keywords::line_keyword(source, line).is_some() || level == 0 && line.len() > 2;
    let (keyword, rest) = line.split_at(usize::from(has_keyword));
    pieces.extend(keyword.iter().map(|token| Piece { span: token.span, level, is_spaced: true, starts_block: false }));
    let tokens = keywords::mark(source, rest);
    // For each open bracket: the level of the line that opened it, and whether it is padded inside.
    let mut brackets: Vec<(usize, bool)> = Vec::new();
    let (mut line_level, mut previous, mut binds_next) = (level, None::<Kind>, false);
    // The rest of a `given` or `then` that has its own line goes deeper than that.
    let mut clause_level = level;
    for (position, token) in tokens.iter().enumerate() {
        let closed = if token.kind.closes() { brackets.pop() } else { None };
        if token.starts_line && (position > 0 || has_keyword) {
            let starts_clause = brackets.is_empty() && matches!(token.kind, Kind::Given | Kind::Yields | Kind::Then);
            let outer = brackets.last().map_or(if starts_clause { level } else { clause_level }, |&(opened, _)| opened);
            line_level = closed.map_or(outer + 1, |(opened, _)| opened);
            clause_level = if starts_clause { line_level } else { clause_level };
        }
        let follows_operand = previous.is_some_and(Kind::ends_operand);
        let is_spaced = match token.kind {
            _ if closed.is_some() => closed.is_some_and(|(_, is_padded)| is_padded),
            Kind::Comma | Kind::Semicolon | Kind::Colon | Kind::DotDot => false,
            Kind::OpenParenthesis
                if position > 0 && level == 0 && tokens[position - 1].span.text(source) == "allow" =>
            {
                true
            }
            Kind::OpenParenthesis | Kind::OpenBracket | Kind::Dot | Kind::Arrow if follows_operand => false,
            // Joined, `& &x` would be the same, but `- -x` would read as a decrement.
            kind if previous == Some(kind) && matches!(kind, Kind::Plus | Kind::Minus | Kind::Ampersand) => true,
            Kind::DoubleAmpersand if previous == Some(Kind::Ampersand) => true,
            _ => !binds_next,
        };
        let is_padded =
            token.kind == Kind::OpenBrace && tokens.get(position + 1).is_some_and(|next| next.kind == Kind::Dot);
        if token.kind.opens() {
            brackets.push((line_level, is_padded));
        }
        binds_next = token.kind.opens() && !is_padded
            || matches!(token.kind, Kind::Dot | Kind::Arrow | Kind::DotDot)
            || token.kind.is_prefix_operator() && !follows_operand;
        previous = Some(token.kind);
        pieces.push(Piece { span: token.span, level: line_level, is_spaced, starts_block: false });
    }
}

/// Joins the pieces and the comments between them.
fn write(source: &str, pieces: &[Piece], mut comments: &[Span]) -> String {
    let mut writer = Writer { source, text: String::new(), end: 0, line_end: line_end(source), follows_comment: false };
    let mut previous = None::<Piece>;
    for next in pieces.iter().copied().map(Some).chain([None]) {
        let limit = next.map_or(usize::MAX, |piece| piece.span.start);
        let (between, rest) = comments.split_at(comments.partition_point(|comment| comment.start < limit));
        comments = rest;
        // A comment inside a type is part of that piece.
        let between = &between[between.partition_point(|comment| comment.start < writer.end)..];
        let opens_block = next.is_some_and(|piece| piece.starts_block);
        let heading = if opens_block { heading_start(source, writer.end, between, limit) } else { usize::MAX };
        for &comment in between {
            let is_inside = !opens_block && next.is_some();
            let was_indented = source[..comment.start].ends_with([' ', '\t']) && comment.start < heading;
            let level = match next {
                Some(piece) if is_inside => {
                    piece.level + usize::from(piece.span.text(source).starts_with([')', ']', '}']))
                }
                _ => usize::from(
                    was_indented && previous.is_some_and(|piece| piece.level > 0 || piece.span.text(source) == ":"),
                ),
            };
            writer.comment(comment, level, comment.start == heading);
        }
        if let Some(piece) = next {
            let follows_header = previous.is_some_and(|piece| piece.level == 0 && piece.span.text(source) == ":");
            writer.piece(piece, piece.span.start == heading, follows_header);
        }
        previous = next;
    }
    let mark = if source.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" };
    [mark, &writer.text, if writer.text.is_empty() { "" } else { writer.line_end }].concat()
}

/// Where a block starts together with the unindented comments directly above its header.
fn heading_start(source: &str, previous_end: usize, comments: &[Span], header: usize) -> usize {
    let mut start = header;
    for comment in comments.iter().rev() {
        let starts_line = source[..comment.start].ends_with('\n') || previous_end == 0;
        if !starts_line || source[comment.end..start].matches('\n').count() > 1 {
            break;
        }
        start = comment.start;
    }
    start
}

struct Writer<'a> {
    source: &'a str,
    text: String,
    /// In the source, of what was written last.
    end: usize,
    line_end: &'static str,
    follows_comment: bool,
}

impl Writer<'_> {
    /// Starts a line if the source does, after at most one blank line. Otherwise writes `gap`.
    fn separate(&mut self, span: Span, level: usize, least_breaks: usize, gap: &str) {
        let breaks = self.source[self.end..span.start].matches('\n').count().clamp(least_breaks, 2);
        if breaks > 0 && !self.text.is_empty() {
            self.text += &self.line_end.repeat(breaks);
            self.text += &INDENT.repeat(level);
        } else if !self.text.is_empty() {
            self.text += gap;
        }
        self.text += span.text(self.source);
        self.end = span.end;
    }

    fn comment(&mut self, span: Span, level: usize, starts_block: bool) {
        let gap = if span.text(self.source).starts_with("//") { "  " } else { " " };
        self.separate(span, level, if starts_block { 2 } else { 0 }, gap);
        self.follows_comment = true;
    }

    fn piece(&mut self, piece: Piece, starts_block: bool, follows_header: bool) {
        let gap = if piece.is_spaced || std::mem::take(&mut self.follows_comment) { " " } else { "" };
        self.separate(piece.span, piece.level, if starts_block { 2 } else { follows_header.into() }, gap);
        self.follows_comment = false;
    }
}
