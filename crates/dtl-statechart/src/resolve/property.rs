//! Resolves a property into a formula over numbered atoms.

use dtl_grammar::BinaryOperator;
use dtl_grammar::statechart::{self as syntax, Depth, Interval, Model, Term, TermKind};

use super::{Resolver, texts};
use crate::limits;
use crate::logic::Formula;
use crate::machine::Machine;
use crate::property::{Atom, Property};

const DEFAULT_DEPTH: Depth = Depth::DataLoops(1);

impl Resolver<'_> {
    pub(super) fn property(
        &mut self,
        model: &Model,
        written: &syntax::Property,
        machines: &[Machine],
    ) -> Option<Property> {
        let machine = self.find_machine(&written.machine, machines)?;
        let mut property = Property {
            title: model.title.text.clone(),
            span: model.title.span,
            tags: texts(&model.tags),
            machine,
            formula: Formula::Constant(true),
            atoms: Vec::new(),
            intervals: Vec::new(),
            depth: written.depth.unwrap_or(DEFAULT_DEPTH),
        };
        property.formula = self.formula(&written.formula, &machines[machine], &mut property)?;
        if property.intervals.iter().any(|interval| *interval != Interval::ANY) {
            self.require_clock(&machines[machine], written.formula.span);
        }
        if property.atoms.len() > limits::ATOMS {
            let message = format!("this formula has more than {} states, events and comparisons", limits::ATOMS);
            self.error(written.formula.span, message, "split it into several properties");
        }
        if property.intervals.len() > limits::TEMPORAL_OPERATORS {
            let message = format!(
                "this formula has more than {} temporal operators other than `next`",
                limits::TEMPORAL_OPERATORS
            );
            self.error(written.formula.span, message, "split it into several properties");
        }
        Some(property)
    }

    fn formula(&mut self, term: &Term, machine: &Machine, property: &mut Property) -> Option<Formula> {
        if let TermKind::Eventually(interval, _)
        | TermKind::Always(interval, _)
        | TermKind::Until(_, interval, _)
        | TermKind::Release(_, interval, _) = term.kind
        {
            property.intervals.push(interval);
        }
        let mut inner = |term| self.formula(term, machine, property).map(Box::new);
        Some(match &term.kind {
            TermKind::Number(number) => Formula::Constant(*number != 0),
            TermKind::Not(body) => Formula::Not(inner(body)?),
            TermKind::Binary(BinaryOperator::And, left, right) => Formula::And(inner(left)?, inner(right)?),
            TermKind::Binary(BinaryOperator::Or, left, right) => Formula::Or(inner(left)?, inner(right)?),
            TermKind::Implies(left, right) => Formula::Implies(inner(left)?, inner(right)?),
            TermKind::Next(body) => Formula::Next(inner(body)?),
            TermKind::Eventually(interval, body) => Formula::Eventually(*interval, inner(body)?),
            TermKind::Always(interval, body) => Formula::Always(*interval, inner(body)?),
            TermKind::Until(left, interval, right) => Formula::Until(inner(left)?, *interval, inner(right)?),
            TermKind::Release(left, interval, right) => Formula::Release(inner(left)?, *interval, inner(right)?),
            _ => {
                let atom = self.atom(term, machine)?;
                Formula::Atom(property.atoms.iter().position(|known| *known == atom).unwrap_or_else(|| {
                    property.atoms.push(atom);
                    property.atoms.len() - 1
                }))
            }
        })
    }

    fn atom(&mut self, term: &Term, machine: &Machine) -> Option<Atom> {
        match &term.kind {
            TermKind::Refused => Some(Atom::Refused),
            TermKind::Event(name, arguments) => {
                let event = self.find_event(name, machine)?;
                self.check_arguments(name, &machine.events[event], arguments);
                Some(Atom::Event(event, Some(arguments.clone())))
            }
            TermKind::Name(name)
                if machine.states.iter().any(|state| state.name == name.text) && !is_value(name, machine) =>
            {
                self.error(name.span, format!("`{}` is a state", name.text), format!("write `in {}`", name.text));
                None
            }
            TermKind::Name(name) if machine.clock.as_ref().is_some_and(|clock| clock.event.name == name.text) => {
                Some(Atom::Wait)
            }
            TermKind::Name(name) if machine.variables.iter().all(|variable| variable.name != name.text) => {
                let events = machine.events.iter().map(|event| event.name.as_str());
                let names = events.chain(machine.variables.iter().map(|variable| variable.name.as_str()));
                Some(Atom::Event(self.find(name, "event or variable", names)?, None))
            }
            _ => Some(Atom::Holds(self.expression(term, machine, &[])?)),
        }
    }
}

fn is_value(name: &dtl_grammar::Word, machine: &Machine) -> bool {
    let events = machine.events.iter().map(|event| &event.name);
    events.chain(machine.variables.iter().map(|variable| &variable.name)).any(|known| *known == name.text)
}
