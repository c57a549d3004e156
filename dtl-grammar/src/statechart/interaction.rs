//! Builds an interaction from the lines and fragments that the grammar has read.

use super::parts::check_tail;
use super::syntax::{Fragment, Interaction, Interval, Message, Model, ModelKind, Operation};
use crate::parser::Reader;
use crate::parser::table::{Header, Lines};
use crate::{Condition, Expression, Span, Step, Tail, Word};

/// What stands directly in an interaction.
pub enum InteractionPart {
    Objects(Vec<(Word, Word)>),
    Setup(Box<Step>),
    Condition(Condition),
    Refused(Box<Tail>),
    Fragment(Fragment),
}

impl Reader<'_> {
    pub fn interaction(
        &mut self,
        header: Option<(Header, Word)>,
        parts: Lines<InteractionPart>,
        end: usize,
    ) -> Option<Model> {
        let mut interaction = Interaction::default();
        for (span, part) in self.sound(parts) {
            match part {
                InteractionPart::Objects(objects) => interaction.objects.extend(objects),
                InteractionPart::Setup(step) => interaction.setup.push(*step),
                InteractionPart::Condition(condition) => interaction.conditions.push(condition),
                InteractionPart::Refused(tail) => self.set_once(&mut interaction.refused, *tail, span),
                InteractionPart::Fragment(fragment) => interaction.body.push(fragment),
            }
        }
        let (header, title) = header?;
        self.model(header, title, ModelKind::Interaction(Box::new(interaction)), end)
    }

    pub fn repetition(&mut self, (span, times): (Span, Interval), body: Vec<Fragment>) -> Option<Fragment> {
        let most = times.high.ok_or_else(|| self.error(span, "expected the most repetitions after `..`"));
        Some(Fragment::Loop(times.low..=self.accept(most)?, body))
    }

    pub fn operation(
        &mut self,
        call: Option<Expression>,
        messages: Vec<Message>,
        tail: Tail,
        span: Span,
    ) -> Box<Operation> {
        self.accept(check_tail(&tail));
        Box::new(Operation { call, messages, tail, span })
    }
}
