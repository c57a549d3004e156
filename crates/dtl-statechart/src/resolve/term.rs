//! Resolves guards, assignments and the arguments of events.

use dtl_grammar::Word;
use dtl_grammar::statechart::{Term, TermKind};

use super::Resolver;
use crate::expression::Expression;
use crate::machine::{Event, Machine, Variable};

impl Resolver<'_> {
    pub(super) fn expression(&mut self, term: &Term, machine: &Machine, parameters: &[Variable]) -> Option<Expression> {
        let mut inner = |term| self.expression(term, machine, parameters).map(Box::new);
        Some(match &term.kind {
            TermKind::Number(number) => Expression::Number(*number),
            TermKind::Not(body) => Expression::Not(inner(body)?),
            TermKind::Binary(operator, left, right) => {
                let (left, right) = (inner(left), inner(right));
                Expression::Binary(*operator, left?, right?, term.span)
            }
            TermKind::Implies(premise, conclusion) => {
                let (premise, conclusion) = (inner(premise), inner(conclusion));
                let unmet = Box::new(Expression::Not(premise?));
                Expression::Binary(dtl_grammar::BinaryOperator::Or, unmet, conclusion?, term.span)
            }
            TermKind::Name(name) => {
                let names = machine.variables.iter().chain(parameters).map(|variable| variable.name.as_str());
                let position = self.find(name, "variable", names)?;
                position
                    .checked_sub(machine.variables.len())
                    .map_or(Expression::Variable(position), Expression::Parameter)
            }
            TermKind::In(name) => {
                let state = self.find_state(name, machine)?;
                Expression::In(machine.states[state].region, state)
            }
            _ => {
                let hint =
                    "events, `refused` and temporal operators stand only in a property, joined by `!`, `&&` or `||`";
                self.error(term.span, "expected a number or a condition on the present state", hint);
                return None;
            }
        })
    }

    /// Checks the numbers that a property or an interaction passes to an event.
    pub(super) fn check_arguments(&mut self, name: &Word, event: &Event, arguments: &[i64]) {
        if arguments.len() != event.parameters.len() {
            let message =
                format!("`{}` takes {} arguments, not {}", name.text, event.parameters.len(), arguments.len());
            self.error(name.span, message, "give one number for each of its parameters");
        }
        for (parameter, argument) in event.parameters.iter().zip(arguments) {
            if !parameter.range.contains(argument) {
                let hint = format!("it goes from {} to {}", parameter.range.start(), parameter.range.end());
                self.error(name.span, format!("{argument} is outside the range of `{}`", parameter.name), hint);
            }
        }
    }
}
