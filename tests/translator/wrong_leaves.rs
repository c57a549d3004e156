//! Lists the ways to make a passing test wrong, each by changing one leaf of one expectation.
//!
//! The leaves come from the syntax tree, and only their types from the checked table. So a leaf that the checker drops
//! is found too.

use std::ops::Range;

use dtl::table::{Expectation, Input, Pattern, Test, Value};
use dtl_grammar::{BinaryOperator, Clause, EndingKind, Expression, ExpressionKind as Kind, Span, Tail, UnaryOperator};
use dtl_ir::{BitField, Domain, Types, float_value};

/// Other text for a stretch of the table.
#[derive(Clone, Debug)]
pub struct Change {
    pub range: Range<usize>,
    pub text: String,
}

pub struct Leaves<'a> {
    text: &'a str,
    types: &'a Types,
    /// Every expectation of the test at any depth, the outer ones first, with the bit-field that it is about.
    checked: Vec<(&'a Expectation, Option<BitField>)>,
    pub changes: Vec<Change>,
}

impl<'a> Leaves<'a> {
    pub fn new(text: &'a str, types: &'a Types, test: &'a Test) -> Self {
        let mut leaves = Self { text, types, checked: Vec::new(), changes: Vec::new() };
        for step in &test.steps {
            for check in &step.checks {
                if let dtl::table::CheckKind::Matches { subject, expected } = &check.kind {
                    leaves.note(expected, subject.compiled.place.as_ref().and_then(|place| place.field));
                }
            }
            step.expectations().for_each(|expected| leaves.note(expected, None));
        }
        leaves
    }

    fn note(&mut self, expected: &'a Expectation, field: Option<BitField>) {
        self.checked.push((expected, field));
        match &expected.pattern {
            Pattern::Elements(runs) => runs.iter().for_each(|run| self.note(&run.element, None)),
            Pattern::Members(members) => members.iter().for_each(|(member, part)| self.note(part, member.field)),
            Pattern::Pointee(target) => self.note(target, None),
            _ => {}
        }
    }

    fn change(&mut self, span: Span, text: impl Into<String>) {
        self.changes.push(Change { range: span.range(), text: text.into() });
    }

    pub fn of_tail(&mut self, tail: &Tail) {
        if let Some(ending) = &tail.outcome {
            let others = match &ending.kind {
                EndingKind::Returns(_) => ["aborts", "exits 0"],
                EndingKind::Exits(_) => ["_", "stops"],
                EndingKind::Aborts => ["_", "stops"],
                EndingKind::Stops => ["_", "aborts"],
            };
            // The runtime tells the endings apart in one place, so rows that state a value can spare these.
            if !matches!(&ending.kind, EndingKind::Returns(value) if value.kind != Kind::Any) {
                others.into_iter().for_each(|other| self.change(ending.span, other));
            }
            if let EndingKind::Returns(value) | EndingKind::Exits(value) = &ending.kind {
                self.of_value(value);
            }
        }
        tail.then.iter().for_each(|clause| self.of_clause(clause));
        let calls: Vec<_> = tail.then.iter().filter_map(|clause| Some((clause, called(clause)?.0))).collect();
        for pair in calls.windows(2) {
            let [(first, first_callee), (second, second_callee)] = pair else { continue };
            let is_made = |clause: &Clause| clause.times.as_ref().is_none_or(|times| times.kind != Kind::Integer(0));
            if first_callee.span.text(self.text) != second_callee.span.text(self.text)
                && is_made(first)
                && is_made(second)
            {
                let (early, late) = (first.subject.span.to(first.span), second.subject.span.to(second.span));
                let between = &self.text[early.end..late.start];
                self.change(early.to(late), [late.text(self.text), between, early.text(self.text)].concat());
            }
        }
    }

    fn of_clause(&mut self, clause: &Clause) {
        if let Some((_, arguments)) = called(clause) {
            arguments.iter().for_each(|argument| self.of_value(argument));
            match &clause.times {
                None => ["0", "2"].map(|count| self.change(Span::at(clause.span.end), format!(" times {count}"))),
                Some(times) => ["+ 1", "^ 1"].map(|other| self.compute(times.span, other)),
            };
            return;
        }
        let Some(value) = &clause.value else { return self.of_condition(&clause.subject) };
        self.of_value(value);
        // Unlike other lists, that of a register's writes is complete.
        if let (true, Kind::Array(elements)) = (clause.subject.span.text(self.text).starts_with("$writes"), &value.kind)
        {
            let written: Vec<_> = elements.iter().map(|element| element.span.text(self.text)).collect();
            self.change(value.span, format!("[{}]", [&written[..], &["0"]].concat().join(", ")));
            if let Some((_, fewer)) = written.split_last() {
                self.change(value.span, format!("[{}]", fewer.join(", ")));
            }
        }
    }

    pub fn of_condition(&mut self, condition: &Expression) {
        use BinaryOperator::*;
        let Kind::Binary(operator, left, right) = &condition.kind else { return self.negate(condition) };
        let opposite = match operator {
            Less => GreaterOrEqual,
            LessOrEqual => Greater,
            Greater => LessOrEqual,
            GreaterOrEqual => Less,
            Equal => NotEqual,
            NotEqual => Equal,
            And => return [left, right].into_iter().for_each(|side| self.of_condition(side)),
            _ => return self.negate(condition),
        };
        self.change(Span::new(left.span.end, right.span.start), format!(" {} ", opposite.symbol()));
    }

    fn negate(&mut self, condition: &Expression) {
        self.change(condition.span, format!("!({})", condition.span.text(self.text)));
    }

    fn compute(&mut self, span: Span, operation: &str) {
        self.change(span, format!("({}) {operation}", span.text(self.text)));
    }

    fn of_value(&mut self, value: &Expression) {
        let span = value.span;
        let found = self.checked.iter().find(|(expected, _)| expected.location.range() == span.range()).copied();
        let is_pointer = found.is_some_and(|(expected, _)| self.types.pointee(expected.ty).is_some());
        match (&value.kind, found.map(|(expected, _)| &expected.pattern)) {
            (Kind::Any | Kind::Pending, _) => return,
            (Kind::Parenthesized(inner), _) => return self.of_value(inner),
            (Kind::As { value: inner, .. }, _) => {
                let known = self.changes.len();
                self.of_value(inner);
                // NULL has no array type, so it replaces the `as` too.
                let is_null = |change: &&mut Change| change.text == "NULL" && change.range == inner.span.range();
                return self.changes[known..].iter_mut().filter(is_null).for_each(|change| change.range = span.range());
            }
            (_, Some(Pattern::Equal(equal))) => return self.of_scalar(span, equal, found.and_then(|found| found.1)),
            (Kind::Near { value: middle, distance }, _) => {
                let distance = distance.span.text(self.text);
                for sign in ["+", "-"] {
                    self.compute(middle.span, &format!("{sign} (3 * ({distance}) + 1)"));
                }
            }
            (Kind::Text(bytes), _) => {
                let room = found.filter(|_| !is_pointer).and_then(|(expected, _)| self.types.size(expected.ty));
                for other in other_texts(bytes, room) {
                    self.change(span, dtl_grammar::quote_bytes(&other, '"'));
                }
            }
            (Kind::WideText(_), _) => self.change(Span::at(span.start + 2), "\\1"),
            (Kind::Array(elements), _) => elements.iter().for_each(|element| self.of_value(element)),
            (Kind::Braces(fields), _) => fields.iter().for_each(|field| self.of_value(&field.value)),
            (Kind::Repeat { value: inner, .. } | Kind::Unary(UnaryOperator::AddressOf, inner), _) => {
                self.of_value(inner)
            }
            // Another struct or array has no leaves in the text. It has a test of its own.
            (_, Some(Pattern::Members(_) | Pattern::Elements(_))) => {}
            _ => panic!("nothing checks `{}` at byte {}", span.text(self.text), span.start),
        }
        // The rest say that a pointer is not NULL. What is printed has the type of a pointer, but is none.
        if is_pointer
            && !["$stdout =", "$stderr ="].iter().any(|stream| self.text[..span.start].trim_end().ends_with(stream))
        {
            self.change(span, "NULL");
        }
    }

    /// Changes the lowest and the highest bit of a number, and turns a pointer into NULL, its neighbour or not NULL.
    fn of_scalar(&mut self, span: Span, value: &Value, field: Option<BitField>) {
        let Some(scalar) = self.types.scalar(value.ty) else { return self.compute(span, "^ 1") };
        let bits = match &value.input {
            Input::Zero => Some(0),
            Input::Bits(bits) => Some(*bits),
            _ => None,
        };
        let is_bool = matches!(self.types.name(value.ty).as_str(), "_Bool" | "bool");
        let width = field.map_or(if is_bool { 1 } else { scalar.width }, |field| field.width);
        match (scalar.domain, bits) {
            (Domain::Pointer, Some(0)) => self.change(span, "&_"),
            (Domain::Pointer, _) => {
                self.change(span, "NULL");
                if self
                    .types
                    .pointee(value.ty)
                    .and_then(|target| self.types.record(target).map(drop).or(self.types.scalar(target).map(drop)))
                    .is_some()
                {
                    self.compute(span, "+ 1");
                }
            }
            (Domain::Float, Some(bits)) if float_value(bits, width).is_nan() => self.change(span, "0.0"),
            (Domain::Float, Some(bits)) => {
                for other in [bits ^ 1, bits ^ 1 << (width - 1)].map(|bits| float_value(bits, width)) {
                    self.change(span, if other.is_finite() { format!("{other:.17e}") } else { "$nan".to_owned() });
                }
            }
            (Domain::Float, None) => {
                self.change(span, if span.text(self.text).contains("$nan") { "0.0" } else { "$nan" })
            }
            (_, Some(bits)) => {
                for bit in [0, width - 1].into_iter().take(width.min(2).into()) {
                    self.change(span, format!("{:#X}", (bits ^ 1 << bit) & u64::MAX >> (64 - width)));
                }
            }
            (_, None) => self.compute(span, "^ 1"),
        }
    }
}

/// The callee and the arguments, if the clause is about the calls of a stub.
fn called(clause: &Clause) -> Option<(&Expression, &[Expression])> {
    match &clause.subject.kind {
        Kind::Call { callee, arguments } if clause.value.is_none() => Some((callee, arguments)),
        _ => None,
    }
}

/// With another first or last byte, and one byte shorter or longer.
fn other_texts(bytes: &[u8], room: Option<u64>) -> Vec<Vec<u8>> {
    let flipped = |at: usize| [&bytes[..at], &[bytes[at] ^ 0x80], &bytes[at + 1..]].concat();
    let mut others = Vec::new();
    if let Some((&last, shorter)) = bytes.split_last() {
        others.extend([flipped(0), flipped(shorter.len())]);
        others.extend((last != 0).then(|| shorter.to_vec()));
    }
    others.extend((room != Some(bytes.len() as u64)).then(|| [bytes, b"x"].concat()));
    others.dedup();
    others
}
