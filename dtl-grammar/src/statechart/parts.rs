//! Builds the parts that all kinds of statechart share: numbers, intervals, steps and expectations.

use super::syntax::{Interval, Model, ModelKind};
use crate::parser::Reader;
use crate::parser::table::Header;
use crate::phrase::Parsed;
use crate::{ExpressionKind, Span, Step, SyntaxError, Tail, Word, literal};

/// Sums of times stay far from overflow.
const LONGEST_TIME: u32 = u32::MAX;

impl Reader<'_> {
    /// A model with a mistake is left out whole: what remained of it would mean something else.
    pub(super) fn model(&self, header: Header, title: Word, kind: ModelKind, end: usize) -> Option<Model> {
        let span = self.span(header.span.start, end);
        self.keep(span, Model { title, tags: header.tags, header: header.span, kind, span })
    }

    /// A number with no sign.
    pub fn magnitude(&mut self, span: Span) -> i64 {
        let value = match span.text(self.source) {
            "true" => Some(1),
            "false" => Some(0),
            _ => match self.literal(literal::number_at(self.source, span)) {
                ExpressionKind::Integer(value) => i64::try_from(value).ok(),
                _ => None,
            },
        };
        let value = value.ok_or_else(|| self.error(span, "a model counts in whole numbers below 2^63"));
        self.accept(value).unwrap_or_default()
    }

    /// A time, or a number of repetitions.
    pub fn count(&mut self, (span, number): (Span, i64)) -> u64 {
        let count =
            u32::try_from(number).map_err(|_| self.error(span, format!("this must be from 0 to {LONGEST_TIME}")));
        self.accept(count).unwrap_or_default().into()
    }

    pub fn interval(&mut self, low: u64, high: u64, span: Span) -> Interval {
        if high < low {
            self.report(backwards(span));
        }
        Interval { low, high: Some(high) }
    }

    /// The interval after `within`. One number could mean "at" or "by", so it is refused.
    pub fn window(&mut self, interval: Interval, span: Span) -> Interval {
        if self.first_token(span) == span {
            let text = span.text(self.source);
            let hint = format!("write `0..{text}` for by that time, or `{text}..{text}` for at that time");
            self.report(SyntaxError::new(span, "`within` takes a range").hint(hint));
        }
        interval
    }

    /// A tail that has no `given`.
    pub fn expectations(&mut self, start: usize, tail: Tail) -> Tail {
        if !tail.given.is_empty() {
            self.report(
                SyntaxError::new(self.first_token(Span::at(start)), "`given` belongs to an event")
                    .hint("declare one event for each answer, or give the event a parameter"),
            );
        }
        self.accept(check_tail(&tail));
        tail
    }

    pub fn model_step(&self, step: Parsed<Box<Step>>) -> Parsed<Box<Step>> {
        let step = self.made_once(step)?;
        check_tail(&step.tail).map(|()| step)
    }

    /// Fills a slot that a block has only one of, from a line that starts with the slot's keyword.
    pub(super) fn set_once<T>(&mut self, slot: &mut Option<T>, value: T, line: Span) {
        if slot.replace(value).is_some() {
            let keyword = self.first_token(line);
            let message = format!("this is the second `{}`", keyword.text(self.source));
            self.report(SyntaxError::new(keyword, message).hint("keep one of them"));
        }
    }
}

pub fn backwards(range: Span) -> SyntaxError {
    SyntaxError::new(range, "this range is empty").hint("write the lower end first")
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
