//! Reads the body of an interaction.

use super::cursor::{Cursor, Parsed, set_once};
use super::outline::Item;
use super::parser::without_children;
use super::syntax::{Fragment, Interaction, Message, Operation};
use crate::lexer::Token;
use crate::parser::{Parser, span_of};
use crate::phrase::Phrase;

const OPERATION: &str = "write `object.event`, or `CALL sends object.event, ... [=> RESULT] [then CHECK, ...]`";
const FRAGMENT: &str = "write `opt { }`, `alt { } else { }`, `loop 1..3 { }`, `par { } and { }` or `neg { }`";

impl<'a> Parser<'a> {
    pub(super) fn interaction(&mut self, items: &[Item<'a>]) -> Interaction {
        let mut interaction = Interaction::default();
        for item in items {
            let result = match self.declare(item, &mut interaction) {
                Ok(false) => self.fragment(item, &mut interaction.body),
                other => other.map(|_| ()),
            };
            self.report(result);
        }
        interaction
    }

    /// Whether the line is about the whole interaction, and has been read.
    fn declare(&self, item: &Item<'a>, interaction: &mut Interaction) -> Parsed<bool> {
        let mut cursor = Cursor::new(self.source, item.line, "write `with NAME: MACHINE, ...`");
        let keyword = &cursor.take(1)[0];
        match keyword.span.text(self.source) {
            "with" if cursor.peek() != "." => {
                interaction.objects.extend(cursor.list(|cursor| {
                    let name = cursor.name("a name for the object")?;
                    cursor.expect(":")?;
                    Ok((name, self.machine_name(cursor)?))
                })?);
                cursor.finish()?;
            }
            "let" | "do" => interaction.setup.push(self.model_step(item.line)?),
            "ensure" | "invariant" => interaction.conditions.push(self.condition(item.line)?),
            "refused" => {
                cursor.usage = "write `refused => RESULT [then CHECK, ...]`";
                set_once(&mut interaction.refused, cursor.expectations()?, keyword, self.source)?;
            }
            _ => return Ok(false),
        }
        without_children(item).map(|()| true)
    }

    /// Adds an item to `body`. An `else` or an `and` joins the fragment before it.
    fn fragment(&mut self, item: &Item<'a>, body: &mut Vec<Fragment>) -> Parsed<()> {
        let Some(children) = &item.children else {
            body.push(Fragment::Operation(Box::new(self.operation(item.line)?)));
            return Ok(());
        };
        let mut inner = Vec::new();
        for child in children {
            let result = self.fragment(child, &mut inner);
            self.report(result);
        }
        let mut cursor = Cursor::new(self.source, item.line, FRAGMENT);
        let keyword = span_of(cursor.take(1));
        match (keyword.text(self.source), body.last_mut()) {
            ("else", Some(Fragment::Alt(operands))) | ("and", Some(Fragment::Par(operands))) => operands.push(inner),
            ("alt", _) => body.push(Fragment::Alt(vec![inner])),
            ("par", _) => body.push(Fragment::Par(vec![inner])),
            ("opt", _) => body.push(Fragment::Loop(0..=1, inner)),
            ("neg", _) => body.push(Fragment::Neg(inner, keyword)),
            ("loop", _) => {
                let times = cursor.interval()?;
                let most = times.high.ok_or_else(|| cursor.expected("the most repetitions"))?;
                body.push(Fragment::Loop(times.low..=most, inner));
            }
            (other, _) => return Err(cursor.error(keyword, format!("unexpected `{other}` before a brace"))),
        }
        cursor.finish()
    }

    fn operation(&self, line: &'a [Token]) -> Parsed<Operation> {
        let mut cursor = Cursor::new(self.source, line, OPERATION);
        let is_sends = |pair: &[Token]| pair[0].kind.ends_operand() && pair[1].span.text(self.source) == "sends";
        let mut call = None;
        if let Some(last) = line.windows(2).position(is_sends) {
            let tokens = cursor.take(last + 1);
            call = Some(Phrase::parse(self.source, tokens)?.into_value(span_of(tokens), OPERATION)?);
            cursor.take(1);
        }
        let messages = if call.is_some() { cursor.list(Cursor::message)? } else { vec![cursor.message()?] };
        let tail = if call.is_some() { cursor.tail()? } else { cursor.expectations()? };
        Ok(Operation { call, messages, tail, span: span_of(line) })
    }
}

impl Cursor<'_> {
    fn message(&mut self) -> Parsed<Message> {
        let object = self.name("an object")?;
        self.expect(".")?;
        Ok(Message { object, event: self.name("an event")?, arguments: self.bracketed(Self::number)? })
    }
}
