//! Resolves an interaction: its objects, their messages, and the members that its checks name.

use dtl_grammar::statechart::{self as syntax, Model};
use dtl_grammar::{Expression, ExpressionKind};

use super::{Resolver, texts};
use crate::interaction::{Fragment, Interaction, Object, Operation};
use crate::machine::{Input, Machine};
use crate::rewrite::{let_names, step_expressions};

/// What a fragment is nested in. A `neg` ends its run, so it cannot stand inside a `par` or another `neg`.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Sequence,
    ParOrNeg,
}

impl Resolver<'_> {
    pub(super) fn interaction(
        &mut self,
        model: &Model,
        written: &syntax::Interaction,
        machines: &[Machine],
    ) -> Option<Interaction> {
        self.refuse_repeats(written.objects.iter().map(|(name, _)| name).chain(let_names(&written.setup)));
        let mut objects: Vec<Object> = Vec::new();
        for (name, machine) in &written.objects {
            let machine = self.find_machine(machine, machines)?;
            if objects.iter().any(|other| other.machine == machine)
                && let_names(&machines[machine].setup).next().is_none()
            {
                let hint = "a machine can have several objects only if a `let` makes each one";
                self.error(name.span, "this object would share its state with another", hint);
            }
            objects.push(Object { name: name.text.clone(), machine });
        }
        let mut interaction = Interaction {
            title: model.title.text.clone(),
            span: model.title.span,
            tags: texts(&model.tags),
            objects,
            setup: written.setup.clone(),
            conditions: written.conditions.iter().map(|condition| condition.expression.clone()).collect(),
            refused: written.refused.clone(),
            operations: Vec::new(),
            body: Vec::new(),
        };
        if written.body.is_empty() {
            self.error(
                model.title.span,
                "this interaction has no operation",
                "add `object.event`, or `CALL sends ...`",
            );
        }
        interaction.body = self.fragments(&written.body, Within::Sequence, machines, &mut interaction);

        let operations = interaction.operations.iter().flat_map(|own| own.call.iter().chain(own.tail.expressions()));
        let refusal = interaction.refused.iter().flat_map(|tail| tail.expressions());
        let setup = interaction.setup.iter().flat_map(step_expressions);
        for expression in interaction.conditions.iter().chain(operations).chain(refusal).chain(setup) {
            expression.walk(&mut |inner| self.check_member(inner, &interaction.objects, machines));
        }
        Some(interaction)
    }

    fn fragments(
        &mut self,
        written: &[syntax::Fragment],
        within: Within,
        machines: &[Machine],
        interaction: &mut Interaction,
    ) -> Vec<Fragment> {
        let mut fragments = Vec::new();
        for fragment in written {
            let mut inner = |body: &Vec<syntax::Fragment>, within| self.fragments(body, within, machines, interaction);
            fragments.push(match fragment {
                syntax::Fragment::Alt(operands) => {
                    Fragment::Alt(operands.iter().map(|body| inner(body, within)).collect())
                }
                syntax::Fragment::Loop(times, body) => Fragment::Loop(times.clone(), inner(body, within)),
                syntax::Fragment::Par(operands) => {
                    Fragment::Par(operands.iter().map(|body| inner(body, Within::ParOrNeg)).collect())
                }
                syntax::Fragment::Neg(body, span) => {
                    let fragment = Fragment::Neg(inner(body, Within::ParOrNeg));
                    if within == Within::ParOrNeg {
                        self.error(*span, "`neg` cannot stand inside `par` or another `neg`", "move it outside");
                    }
                    fragment
                }
                syntax::Fragment::Operation(operation) => {
                    let messages = operation.messages.iter();
                    let messages = messages.filter_map(|message| self.message(message, &interaction.objects, machines));
                    let (call, tail, span) = (operation.call.clone(), operation.tail.clone(), operation.span);
                    interaction.operations.push(Operation { call, messages: messages.collect(), tail, span });
                    Fragment::Operation(interaction.operations.len() - 1)
                }
            });
        }
        fragments
    }

    fn message(
        &mut self,
        message: &syntax::Message,
        objects: &[Object],
        machines: &[Machine],
    ) -> Option<(usize, Input)> {
        let object = self.find(&message.object, "object", objects.iter().map(|object| object.name.as_str()))?;
        let machine = &machines[objects[object].machine];
        if let Some(clock) = machine.clock.as_ref().filter(|clock| clock.event.name == message.event.text) {
            self.check_arguments(&message.event, &clock.event, &message.arguments);
            return Some((object, Input::Wait(message.arguments.first()?.unsigned_abs())));
        }
        let event = self.find_event(&message.event, machine)?;
        self.check_arguments(&message.event, &machine.events[event], &message.arguments);
        if machine.events[event].call.is_none() {
            self.error(message.event.span, "only the machine itself can send this event", "give the event a call");
        }
        Some((object, Input::Event(event, message.arguments.clone())))
    }

    /// `from.a` must name a `let` or a variable of the object's machine.
    fn check_member(&mut self, expression: &Expression, objects: &[Object], machines: &[Machine]) {
        if let ExpressionKind::Member { base, member, through_pointer: false } = &expression.kind
            && let ExpressionKind::Name(name) = &base.kind
            && let Some(object) = objects.iter().find(|object| object.name == *name)
        {
            let machine = &machines[object.machine];
            let mut names: Vec<&str> = let_names(&machine.setup).map(|name| name.text.as_str()).collect();
            names.extend(machine.variables.iter().map(|variable| variable.name.as_str()));
            self.find(member, "`let` or variable", names.into_iter());
        }
    }
}
