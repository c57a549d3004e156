//! Cuts the tokens of a file into lines, says in what kind of block each stands, and makes the grammar's terminals.
//!
//! Line ends and contextual keywords are beyond an LR(1) grammar, so they are settled here. So is all that would make
//! the parser recover badly or build too deep a tree: brackets that do not pair, and nesting past the limits.

use crate::keywords::Marked;
use crate::lexer::{Kind, Token, span_of};
use crate::phrase::Parsed;
use crate::{Span, SyntaxError, lines, statechart};

/// How deep states, regions and the fragments of an interaction may nest.
const MAX_BRACES: usize = 32;

/// Where a line stands, which decides its keywords.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Before the first block.
    Top,
    Header,
    Section,
    Scenario,
    Machine,
    Property,
    Interaction,
    /// Between braces in an interaction.
    Fragment,
    /// The `}` after the inner lines of a state or a fragment.
    End,
    /// A value that stands alone.
    Value,
    /// The grammar does not get its tokens, because of an error that is reported already.
    Skipped,
}

impl Place {
    pub fn is_in_statechart(self) -> bool {
        matches!(self, Place::Machine | Place::Property | Place::Interaction | Place::Fragment)
    }
}

/// A logical line.
pub struct Line<'a> {
    /// Never empty.
    pub tokens: &'a [Token],
    pub place: Place,
    /// The `{` that follows it, if it has inner lines.
    pub brace: Option<Span>,
}

impl Line<'_> {
    pub fn span(&self) -> Span {
        span_of(self.tokens)
    }

    pub fn mark<'s>(&self, source: &'s str) -> Marked<'s> {
        let (mut marked, tokens) = (Marked::new(source), self.tokens);
        match self.place {
            Place::Top => marked.top_line(tokens),
            Place::Header => marked.header(tokens),
            Place::Section | Place::Scenario => marked.block_line(tokens),
            Place::Machine => marked.machine_line(tokens),
            Place::Property => marked.property_line(tokens),
            Place::Interaction | Place::Fragment => marked.interaction_line(self),
            Place::End => marked.push(&tokens[0], Kind::End),
            Place::Value => marked.phrase(tokens),
            Place::Skipped => marked.push(&Token { span: self.span(), ..tokens[0] }, Kind::Skipped),
        }
        marked
    }

    /// What the grammar reads: the marked tokens, and then what ends the line.
    pub fn terminals(&self, source: &str) -> impl Iterator<Item = (usize, Kind, usize)> + use<> {
        let end = match self.brace {
            Some(brace) => Some((brace, Kind::Begin)),
            None => (self.place != Place::End).then(|| (Span::at(self.span().end), Kind::EndOfLine)),
        };
        let tokens = self.mark(source).tokens.into_iter().map(|token| (token.span, token.kind));
        tokens.chain(end).map(|(span, kind)| (span.start, kind, span.end))
    }
}

/// All the lines, and the errors of those that are skipped.
pub fn outline<'a>(source: &'a str, tokens: &'a [Token]) -> (Vec<Line<'a>>, Vec<SyntaxError>) {
    let mut outline = Outline { source, rest: tokens, lines: Vec::new(), errors: Vec::new() };
    outline.plain_body(Place::Top);
    while let [first, after @ ..] = outline.rest {
        // A section's first row may stand on the line of its header.
        let is_section = after[0].kind == Kind::Colon;
        let length = if is_section { 2 } else { 1 + after.iter().take_while(|token| !token.starts_line).count() };
        let tokens = outline.take(length);
        outline.lines.push(Line { tokens, place: Place::Header, brace: None });
        match first.span.text(source) {
            _ if is_section => outline.plain_body(Place::Section),
            "machine" => outline.braced_body(Place::Machine),
            "property" => outline.braced_body(Place::Property),
            "interaction" => outline.braced_body(Place::Interaction),
            _ => outline.plain_body(Place::Scenario),
        }
    }
    (outline.lines, outline.errors)
}

struct Outline<'a> {
    source: &'a str,
    /// The tokens that are in no line yet.
    rest: &'a [Token],
    lines: Vec<Line<'a>>,
    errors: Vec<SyntaxError>,
}

impl<'a> Outline<'a> {
    fn take(&mut self, count: usize) -> &'a [Token] {
        let (taken, rest) = self.rest.split_at(count);
        self.rest = rest;
        taken
    }

    fn push(&mut self, mut line: Line<'a>, validity: Parsed<()>) {
        if let Err(error) = validity {
            self.errors.push(error);
            line.place = Place::Skipped;
        }
        self.lines.push(line);
    }

    /// The lines up to the next block.
    fn plain_body(&mut self, place: Place) {
        while !self.rest.is_empty() && !lines::starts_block(self.source, self.rest) {
            let tokens = self.take(lines::logical_line_length(self.source, self.rest));
            self.push(Line { tokens, place, brace: None }, lines::validate(self.source, tokens));
        }
    }

    /// The same for a statechart. If its braces do not pair, none of its lines has a sure meaning, so all are skipped.
    fn braced_body(&mut self, place: Place) {
        let length = (0..self.rest.len()).find(|&position| lines::starts_block(self.source, &self.rest[position..]));
        let (body, first) = (self.take(length.unwrap_or(self.rest.len())), self.lines.len());
        if let Err(error) = self.braced_lines(body, place) {
            self.errors.push(error);
            self.lines[first..].iter_mut().for_each(|line| (line.place, line.brace) = (Place::Skipped, None));
        }
    }

    fn braced_lines(&mut self, mut rest: &'a [Token], place: Place) -> Parsed<()> {
        let mut open: Vec<Span> = Vec::new();
        while let Some(first) = rest.first() {
            if first.kind == Kind::CloseBrace {
                let opener = open.pop().ok_or_else(|| SyntaxError::new(first.span, "this `}` closes nothing"));
                self.push(Line { tokens: &rest[..1], place: Place::End, brace: None }, opener.map(|_| ()));
                rest = &rest[1..];
                continue;
            }
            let (tokens, after) = rest.split_at(statechart::line_length(self.source, rest));
            let brace = after.first().filter(|next| next.kind == Kind::OpenBrace).map(|brace| brace.span);
            rest = &after[usize::from(brace.is_some())..];
            let place = if place == Place::Interaction && !open.is_empty() { Place::Fragment } else { place };
            let line = Line { tokens, place, brace };
            let validity =
                lines::validate(self.source, tokens).and_then(|()| statechart::check_depth(&line.mark(self.source)));
            self.push(line, validity);
            if let Some(brace) = brace.filter(|_| open.len() == MAX_BRACES) {
                return Err(SyntaxError::new(brace, format!("braces nest more than {MAX_BRACES} deep here")));
            }
            open.extend(brace);
        }
        open.last().map_or(Ok(()), |&brace| {
            Err(SyntaxError::new(brace, "this `{` is never closed").hint("add the `}` that ends it"))
        })
    }
}
