//! Reads the header of a model, and the body of a property.

use super::cursor::{Cursor, Parsed, check_tail, set_once};
use super::outline::{Item, outline};
use super::syntax::{Model, ModelKind, Property};
use crate::lexer::{Kind, Token};
use crate::parser::{Parser, span_of};
use crate::{Span, Step, SyntaxError, Word, lines};

/// Whether two tokens at the start of a line begin a model. No row or step can begin like that.
pub fn starts_model(source: &str, first: &Token, second: &Token) -> bool {
    match first.span.text(source) {
        "machine" => second.kind == Kind::Name && !matches!(second.span.text(source), "given" | "then" | "as"),
        "property" | "interaction" => second.kind == Kind::Text,
        _ => false,
    }
}

struct Header {
    title: Word,
    /// The machine of a property.
    subject: Option<Word>,
    tags: Vec<Word>,
}

impl<'a> Parser<'a> {
    /// A model with a mistake is left out whole: what remained of it would mean something else.
    pub(crate) fn model(&mut self) -> Option<Model> {
        let errors_before = self.errors.len();
        let line = self.take(1 + self.rest[1..].iter().take_while(|token| !token.starts_line).count());
        let header = self.model_header(line);
        let header = self.report(header);
        let body = (0..self.rest.len()).find(|&position| lines::starts_block(self.source, &self.rest[position..]));
        let body = self.take(body.unwrap_or(self.rest.len()));
        let items = outline(self.source, body, &mut self.errors);

        let Header { title, subject, tags } = header?;
        let kind = match subject {
            Some(machine) => ModelKind::Property(Box::new(self.property(machine, &items, title.span)?)),
            None if line[1].kind == Kind::Name => ModelKind::Machine(Box::new(self.machine(&items))),
            None => ModelKind::Interaction(Box::new(self.interaction(&items))),
        };
        let header = span_of(line);
        let span = body.last().map_or(header, |last| header.to(last.span));
        self.errors[errors_before..].sort_by_key(|error| error.span);
        (self.errors.len() == errors_before).then_some(Model { title, tags, header, kind, span })
    }

    fn model_header(&self, line: &'a [Token]) -> Parsed<Header> {
        let keyword = line[0].span.text(self.source);
        let usage = match keyword {
            "machine" => "write `machine NAME [@tag ...]:`",
            "property" => "write `property \"title\" of MACHINE [@tag ...]:`",
            _ => "write `interaction \"title\" [@tag ...]:`",
        };
        let mut cursor = Cursor::new(self.source, line, usage);
        cursor.take(2);
        let title = if keyword == "machine" { self.word(&line[1]) } else { self.string(&line[1])? };
        let mut subject = None;
        if keyword == "property" {
            cursor.expect("of")?;
            subject = Some(self.machine_name(&mut cursor)?);
        }
        let tags = cursor.take(cursor.rest.iter().take_while(|token| token.kind == Kind::Tag).count());
        cursor.expect(":")?;
        cursor.finish()?;
        Ok(Header { title, subject, tags: tags.iter().map(|tag| self.word(tag)).collect() })
    }

    /// A machine may be called `clock` or `state`, since its name never starts a line.
    pub(super) fn machine_name(&self, cursor: &mut Cursor) -> Parsed<Word> {
        match cursor.rest.first() {
            Some(token) if token.kind == Kind::Name => Ok(self.word(&cursor.take(1)[0])),
            _ => Err(cursor.expected("the name of a machine")),
        }
    }

    fn property(&mut self, machine: Word, items: &[Item<'a>], title: Span) -> Option<Property> {
        let usage = "a property is one formula, such as `always (in Open && shut implies next in Closed)`";
        let (mut formula, mut depth, errors_before) = (None, None, self.errors.len());
        for item in items {
            let mut cursor = Cursor::new(self.source, item.line, usage);
            let result = without_children(item).and_then(|()| {
                if cursor.eat("depth") {
                    set_once(&mut depth, cursor.depth()?, &item.line[0], self.source)
                } else if formula.is_some() {
                    Err(SyntaxError::new(span_of(item.line), "this property has a formula already")
                        .hint("join the two with `&&`, or start another property"))
                } else {
                    formula = Some(cursor.term()?);
                    cursor.finish()
                }
            });
            self.report(result);
        }
        if formula.is_none() && self.errors.len() == errors_before {
            self.errors.push(SyntaxError::new(title, "this property has no formula").hint(usage));
        }
        Some(Property { machine, formula: formula?, depth })
    }

    /// A step inside a model.
    pub(super) fn model_step(&self, line: &[Token]) -> Parsed<Step> {
        let step = self.step(line)?;
        check_tail(&step.tail)?;
        Ok(step)
    }
}

pub fn without_children(item: &Item) -> Parsed<()> {
    match item.children {
        Some(_) => Err(SyntaxError::new(span_of(item.line), "this line takes no braces after it")),
        None => Ok(()),
    }
}
