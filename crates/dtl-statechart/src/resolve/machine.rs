//! Resolves a machine: its states into a tree, and its transitions against that tree.

use dtl_grammar::statechart::{self as syntax, History, Model, Trigger};
use dtl_grammar::{Span, Word};
use itertools::Itertools;

use super::{Resolver, texts};
use crate::limits;
use crate::machine::{
    Action, ActionId, Clock, Event, EventId, Machine, Refusal, Region, RegionId, State, StateId, Target, Transition,
    Variable,
};
use crate::rewrite::{let_names, names_in};

impl Resolver<'_> {
    pub(super) fn machine(&mut self, model: &Model, written: &syntax::Machine) -> Machine {
        let mut machine = Machine {
            name: model.title.text.clone(),
            span: model.title.span,
            tags: texts(&model.tags),
            setup: written.setup.clone(),
            variables: written.variables.iter().map(variable).collect(),
            events: written.events.iter().map(event).collect(),
            clock: written.clock.as_ref().map(clock),
            accepted: written.accepted.clone().unwrap_or_default(),
            conditions: written.conditions.iter().map(|condition| condition.expression.clone()).collect(),
            depth: written.depth,
            ..Machine::default()
        };
        let mut states = Vec::new();
        machine.top_regions = add_regions(&mut machine, &written.regions, None, &mut states);
        if !self.is_of_workable_size(&machine, written) {
            return machine;
        }
        self.refuse_repeats(states.iter().map(|state| &state.name));
        self.check_names(written);

        for (id, state) in states.iter().enumerate() {
            machine.states[id].entry = state.entry.as_ref().map(|effect| self.action(effect, None, &mut machine));
            machine.states[id].exit = state.exit.as_ref().map(|effect| self.action(effect, None, &mut machine));
        }
        for transition in &written.transitions {
            if let Some(transition) = self.transition(transition, &mut machine) {
                machine.states[transition.source].outgoing.push(machine.transitions.len());
                machine.transitions.push(transition);
            }
        }
        machine.refusals = written.refusals.iter().map(|refusal| self.refusal(refusal, &machine)).collect();
        machine.refusals.sort_by_key(|rule| rule.events.is_empty() && rule.guard.is_none());
        machine
    }

    fn is_of_workable_size(&mut self, machine: &Machine, written: &syntax::Machine) -> bool {
        let size = |parameter: &Variable| parameter.range.end().abs_diff(*parameter.range.start()).saturating_add(1);
        let choices = |event: &Event| event.parameters.iter().map(size).fold(1, u64::saturating_mul);
        let inputs = machine.events.iter().map(choices).fold(0, u64::saturating_add);
        let declarations = machine.states.len() + machine.variables.len() + written.transitions.len();
        let (message, hint) = if machine.states.is_empty() {
            ("has no state".to_owned(), "add `state NAME when CONDITION`")
        } else if machine.clock.is_none() && machine.events.iter().all(|event| event.call.is_none()) {
            ("has no event that a test can send".to_owned(), "add `event NAME = CALL`")
        } else if inputs > limits::INPUTS as u64 {
            (format!("has more than {} events and choices of arguments", limits::INPUTS), "narrow the parameters")
        } else if declarations > limits::DECLARATIONS {
            (format!("has more than {} states, variables and transitions", limits::DECLARATIONS), "split it")
        } else {
            return true;
        };
        self.error(machine.span, format!("machine `{}` {message}", machine.name), hint);
        false
    }

    /// Variables share a scope with events in a property, and with `let`s and parameters in a call.
    fn check_names(&mut self, written: &syntax::Machine) {
        let variables = || written.variables.iter().map(|variable| &variable.name);
        let clock = written.clock.as_ref();
        self.refuse_repeats(variables().chain(written.events.iter().map(|e| &e.name)).chain(clock.map(|c| &c.name)));
        let values: Vec<&Word> = variables().unique_by(|name| &name.text).chain(let_names(&written.setup)).collect();
        self.refuse_repeats(values.iter().copied());
        let values = || values.iter().copied().unique_by(|name| &name.text);
        self.refuse_repeats(values().chain(clock.map(|clock| &clock.parameter)));
        for event in &written.events {
            self.refuse_repeats(values().chain(event.parameters.iter().map(|parameter| &parameter.name)));
        }
    }

    fn transition(&mut self, written: &syntax::Transition, machine: &mut Machine) -> Option<Transition> {
        let source = self.find_state(&written.source, machine);
        let target = written.target.as_ref().map(|(name, history)| self.target(source, name, *history, machine));
        if written.trigger.interval().is_some() {
            self.require_clock(machine, written.span);
        }
        let trigger = match &written.trigger {
            Trigger::Event(name, interval) => Trigger::Event(self.find_event(name, machine)?, *interval),
            Trigger::After(interval) => Trigger::After(*interval),
            Trigger::Eventless => Trigger::Eventless,
        };
        let event = if let Trigger::Event(event, _) = trigger { Some(event) } else { None };
        let guard =
            written.guard.as_ref().and_then(|guard| self.expression(guard, machine, parameters(machine, event)));
        let action = self.action(&written.effect, event, machine);
        let is_inner = event.map_or(trigger == Trigger::Eventless, |event| machine.events[event].call.is_none());
        if let Some(result) = written.effect.tail.outcome.as_ref().filter(|_| is_inner) {
            self.error(result.span, "no call triggers this transition, so it has no result", "remove the `=>`");
        }
        let target = match target {
            Some(found) => Some(found?),
            None => None,
        };
        Some(Transition {
            source: source?,
            target,
            trigger,
            guard,
            action,
            span: written.span,
            label: self.label(written),
        })
    }

    fn target(
        &mut self,
        source: Option<StateId>,
        name: &Word,
        history: History,
        machine: &mut Machine,
    ) -> Option<Target> {
        let state = self.find_state(name, machine)?;
        let outwards = std::iter::successors(source, |&inner| machine.parent(inner));
        let scope =
            outwards.map(|outer| machine.states[outer].region).find(|&scope| machine.is_in_region(state, scope));
        if scope.is_none() && source.is_some() {
            self.error(name.span, "this state is in another region of the machine", "tell that region with `emit`");
        }
        let resumed: Vec<RegionId> = match (history, &machine.states[state].regions) {
            (History::None, _) => Vec::new(),
            (_, inner) if inner.is_empty() => {
                self.error(name.span, format!("`{}` has no inner states to resume", name.text), "remove `history`");
                Vec::new()
            }
            (History::Shallow, inner) => inner.clone(),
            (History::Deep, inner) => inner.iter().flat_map(|&region| machine.regions_within(region)).collect(),
        };
        resumed.into_iter().for_each(|region| machine.regions[region].remembers = true);
        Some(Target { state, history, scope: scope? })
    }

    fn action(&mut self, effect: &syntax::Effect, event: Option<EventId>, machine: &mut Machine) -> ActionId {
        let assignments = effect.assignments.iter().filter_map(|(name, value)| {
            let variable = self.find(name, "variable", machine.variables.iter().map(|known| known.name.as_str()));
            variable.zip(self.expression(value, machine, parameters(machine, event)))
        });
        let assignments = assignments.collect();
        let emits = effect.emits.iter().filter_map(|name| {
            let event = self.find_event(name, machine)?;
            if !machine.events[event].parameters.is_empty() {
                self.error(name.span, "an event with parameters cannot be broadcast", "pass the value in a variable");
            }
            Some(event)
        });
        let emits = emits.collect();
        let names: Vec<&str> = effect.tail.expressions().flat_map(names_in).collect();
        machine.actions.push(Action {
            assignments,
            emits,
            event,
            tail: effect.tail.clone(),
            label: self.effects_label(effect),
            result: effect.tail.outcome.as_ref().map(|outcome| self.on_one_line(outcome.span)),
            mentions: machine.variables.iter().positions(|variable| names.contains(&&*variable.name)).collect(),
        });
        machine.actions.len() - 1
    }

    fn refusal(&mut self, written: &syntax::Refusal, machine: &Machine) -> Refusal {
        let events: Vec<EventId> = written.events.iter().filter_map(|name| self.find_event(name, machine)).collect();
        let parameters = parameters(machine, events.iter().copied().exactly_one().ok());
        let guard = written.guard.as_ref().and_then(|guard| self.expression(guard, machine, parameters));
        Refusal { events, guard, tail: written.tail.clone() }
    }

    fn label(&self, written: &syntax::Transition) -> String {
        let interval = written.trigger.interval().map(|interval| match interval.high {
            Some(high) if high == interval.low => high.to_string(),
            high => format!("{}..{}", interval.low, high.iter().join("")),
        });
        let trigger = match (&written.trigger, interval) {
            (Trigger::Event(name, _), None) => Some(name.text.clone()),
            (Trigger::Event(name, _), Some(interval)) => Some(format!("{} within {interval}", name.text)),
            (_, interval) => interval.map(|interval| format!("after {interval}")),
        };
        let guard = written.guard.as_ref().map(|guard| format!("[{}]", self.on_one_line(guard.span)));
        trigger.into_iter().chain(guard).join(" ")
    }

    fn effects_label(&self, effect: &syntax::Effect) -> String {
        let assignments = effect.assignments.iter().map(|(name, value)| self.on_one_line(name.span.to(value.span)));
        assignments.chain(effect.emits.iter().map(|name| format!("emit {}", name.text))).join(", ")
    }

    fn on_one_line(&self, span: Span) -> String {
        dtl_grammar::one_line(span.text(self.source.text()))
    }
}

/// Numbers states and regions in the order of the text, and lists each state's syntax in `written`.
fn add_regions<'s>(
    machine: &mut Machine,
    regions: &'s [syntax::Region],
    parent: Option<StateId>,
    written: &mut Vec<&'s syntax::State>,
) -> Vec<RegionId> {
    let add_region = |states: &'s syntax::Region| {
        let region = machine.regions.len();
        machine.regions.push(Region { parent, states: Vec::new(), remembers: false });
        for state in &states.states {
            let id = machine.states.len();
            written.push(state);
            machine.regions[region].states.push(id);
            machine.states.push(State {
                name: state.name.text.clone(),
                span: state.name.span,
                region,
                regions: Vec::new(),
                end: id + 1,
                when: state.when.clone(),
                entry: None,
                exit: None,
                outgoing: Vec::new(),
            });
            machine.states[id].regions = add_regions(machine, &state.regions, Some(id), written);
            machine.states[id].end = machine.states.len();
        }
        region
    };
    regions.iter().map(add_region).collect()
}

fn parameters(machine: &Machine, event: Option<EventId>) -> &[Variable] {
    event.map_or(&[], |event| &machine.events[event].parameters)
}

fn variable(written: &syntax::Variable) -> Variable {
    Variable { name: written.name.text.clone(), range: written.range.clone(), initial: written.initial }
}

fn event(written: &syntax::Event) -> Event {
    let parameters = written.parameters.iter().map(variable).collect();
    Event { name: written.name.text.clone(), parameters, call: written.call.clone() }
}

fn clock(written: &syntax::Clock) -> Clock {
    let delay = Variable { name: written.parameter.text.clone(), range: 0..=u32::MAX.into(), initial: 0 };
    let event = Event { name: written.name.text.clone(), parameters: vec![delay], call: Some(written.call.clone()) };
    Clock { event, spacing: written.spacing }
}
