//! Reads the words, numbers and ranges of one line of a model.

use std::ops::RangeInclusive;

use super::syntax::{Depth, Interval};
use crate::lexer::{Kind, Token};
use crate::parser::span_of;
use crate::phrase::Phrase;
use crate::{ExpressionKind, Span, SyntaxError, Tail, Word, literal};

/// No state, event, variable or object may have one of these names.
const RESERVED: &str = "accepted after always clock deep depth do emit ensure entry event eventually exit false given \
    history if implies in invariant let next on refused region release sends state then true until var when within";

/// Sums of times stay far from overflow.
const LONGEST_TIME: i64 = u32::MAX as i64;

pub type Parsed<T> = Result<T, SyntaxError>;

pub struct Cursor<'a> {
    pub source: &'a str,
    pub rest: &'a [Token],
    /// The span of the token that was read last.
    pub previous: Span,
    /// The hint of every error: how this kind of line is written.
    pub usage: &'static str,
}

impl<'a> Cursor<'a> {
    /// `line` is not empty.
    pub fn new(source: &'a str, line: &'a [Token], usage: &'static str) -> Self {
        Self { source, rest: line, previous: Span::at(line[0].span.start), usage }
    }

    /// The text of the next token; empty at the end.
    pub fn peek(&self) -> &'a str {
        self.rest.first().map_or("", |token| token.span.text(self.source))
    }

    pub fn here(&self) -> Span {
        self.rest.first().map_or(Span::at(self.previous.end), |token| token.span)
    }

    pub fn take(&mut self, count: usize) -> &'a [Token] {
        let (taken, rest) = self.rest.split_at(count);
        self.previous = taken.last().map_or(self.previous, |token| token.span);
        self.rest = rest;
        taken
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        self.take(usize::from(is_there));
        is_there
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(span, message).hint(self.usage)
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        match self.peek() {
            "" => self.error(self.here(), format!("expected {what} at the end of this line")),
            found => self.error(self.here(), format!("expected {what}, found `{found}`")),
        }
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn finish(&self) -> Parsed<()> {
        match self.peek() {
            "" => Ok(()),
            found => Err(self.error(self.here(), format!("unexpected `{found}`"))),
        }
    }

    pub fn name(&mut self, what: &str) -> Parsed<Word> {
        let (text, span) = (self.peek(), self.here());
        if self.rest.first().is_none_or(|token| token.kind != Kind::Name) {
            return Err(self.expected(what));
        }
        if RESERVED.split_whitespace().any(|word| word == text) {
            return Err(self.error(span, format!("expected {what}, found the keyword `{text}`")));
        }
        self.take(1);
        Ok(Word { text: text.to_owned(), span })
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, if there is one.
    pub fn bracketed<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.eat("(") || self.eat(")") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")")?;
        Ok(items)
    }

    /// What `read` finds after `keyword`, if that comes next.
    pub fn after<T>(&mut self, keyword: &str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat(keyword).then(|| read(self)).transpose()
    }

    pub fn is_at_number(&self) -> bool {
        matches!(self.peek(), "true" | "false") || self.rest.first().is_some_and(|token| token.kind == Kind::Number)
    }

    pub fn number(&mut self) -> Parsed<i64> {
        let sign = if self.eat("-") { -1 } else { 1 };
        if !self.is_at_number() {
            return Err(self.expected("a number"));
        }
        let span = span_of(self.take(1));
        let magnitude = match span.text(self.source) {
            "true" => Some(1),
            "false" => Some(0),
            _ => match literal::number_at(self.source, span)? {
                ExpressionKind::Integer(value) => i64::try_from(value).ok(),
                _ => None,
            },
        };
        Ok(sign * magnitude.ok_or_else(|| self.error(span, "a model counts in whole numbers below 2^63"))?)
    }

    /// A time, or a number of repetitions.
    pub fn count(&mut self) -> Parsed<u64> {
        let (start, number) = (self.here(), self.number()?);
        let count = u64::try_from(number).ok().filter(|_| number <= LONGEST_TIME);
        count.ok_or_else(|| self.error(start.to(self.previous), format!("this must be from 0 to {LONGEST_TIME}")))
    }

    pub fn range(&mut self) -> Parsed<RangeInclusive<i64>> {
        if self.eat("bool") {
            return Ok(0..=1);
        }
        let (start, low) = (self.here(), self.number()?);
        self.expect("..")?;
        let range = low..=self.number()?;
        if range.is_empty() { Err(self.backwards(start)) } else { Ok(range) }
    }

    /// `3`, `3..5` or `3..`.
    pub fn interval(&mut self) -> Parsed<Interval> {
        let (start, low) = (self.here(), self.count()?);
        let high = if self.eat("..") { self.is_at_number().then(|| self.count()).transpose()? } else { Some(low) };
        if high.is_some_and(|high| high < low) { Err(self.backwards(start)) } else { Ok(Interval { low, high }) }
    }

    /// The interval after `within`. One number could mean "at" or "by", so it is refused.
    pub fn window(&mut self) -> Parsed<Option<Interval>> {
        self.after("within", |cursor| match cursor.rest {
            [bound, rest @ ..] if cursor.is_at_number() && rest.first().is_none_or(|t| t.kind != Kind::DotDot) => {
                let text = bound.span.text(cursor.source);
                let hint = format!("write `0..{text}` for by that time, or `{text}..{text}` for at that time");
                Err(SyntaxError::new(bound.span, "`within` takes a range").hint(hint))
            }
            _ => cursor.interval(),
        })
    }

    fn backwards(&self, start: Span) -> SyntaxError {
        SyntaxError::new(start.to(self.previous), "this range is empty").hint("write the lower end first")
    }

    /// The rest of the line, as `[given ...] [=> ...] [then ...]`.
    pub fn tail(&mut self) -> Parsed<Tail> {
        if !matches!(self.peek(), "given" | "=>" | "then") {
            return self.finish().map(|()| Tail::default());
        }
        let tail = Phrase::parse(self.source, self.take(self.rest.len()))?.tail;
        check_tail(&tail)?;
        Ok(tail)
    }

    /// A tail that has no `given`.
    pub fn expectations(&mut self) -> Parsed<Tail> {
        if self.peek() == "given" {
            return Err(SyntaxError::new(self.here(), "`given` belongs to an event")
                .hint("declare one event for each answer, or give the event a parameter"));
        }
        self.tail()
    }

    /// The rest of a `depth` line.
    pub fn depth(&mut self) -> Parsed<Depth> {
        self.usage = "write `depth no loops`, `depth data loops K`, `depth all loops K` or `depth none`";
        let kind = self.peek();
        if !matches!(kind, "none" | "no" | "data" | "all") {
            return Err(self.expected("a depth"));
        }
        self.take(1);
        if kind != "none" {
            self.expect("loops")?;
        }
        let depth = match kind {
            "none" => Depth::None,
            "no" => Depth::NoLoops,
            "data" => Depth::DataLoops(self.count()?),
            _ => Depth::AllLoops(self.count()?),
        };
        self.finish().map(|()| depth)
    }
}

/// Refuses what only a row or a scenario may hold.
pub fn check_tail(tail: &Tail) -> Parsed<()> {
    if let Some(tag) = tail.tags.first() {
        return Err(SyntaxError::new(tag.span, "in a model, tags go in the header").hint("move it before the `:`"));
    }
    match tail.expressions().find_map(|value| value.find(&|inner| inner.kind == ExpressionKind::Pending)) {
        Some(pending) => Err(SyntaxError::new(pending.span, "a model says what should happen, so it has no `?`")
            .hint("write the value, or `_` for any")),
        None => Ok(()),
    }
}

/// Fills a slot that a block has only one of.
pub fn set_once<T>(slot: &mut Option<T>, value: T, keyword: &Token, source: &str) -> Parsed<()> {
    match slot.replace(value) {
        Some(_) => Err(SyntaxError::new(keyword.span, format!("this is the second `{}`", keyword.span.text(source)))
            .hint("keep one of them")),
        None => Ok(()),
    }
}
