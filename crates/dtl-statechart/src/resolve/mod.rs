//! Resolves the names in a table's models, and reports those that do not fit.

mod interaction;
mod machine;
mod property;
mod term;

use dtl_grammar::statechart::ModelKind;
use dtl_grammar::{File, Span, Word};
use itertools::Itertools;

use super::interaction::Interaction;
use super::machine::Machine;
use super::property::Property;
use super::time::common_tick;
use dtl_diagnostic::{Diagnostic, Source, nearest};

#[derive(Debug, Default)]
pub struct Models {
    pub machines: Vec<Machine>,
    pub properties: Vec<Property>,
    pub interactions: Vec<Interaction>,
}

pub fn resolve(source: &Source, file: &File) -> Result<Models, Vec<Diagnostic>> {
    let mut resolver = Resolver { source, errors: Vec::new() };
    let mut models = Models::default();
    resolver.refuse_repeats(file.models().map(|model| &model.title));
    for model in file.models() {
        if let ModelKind::Machine(machine) = &model.kind {
            models.machines.push(resolver.machine(model, machine));
        }
    }
    for model in file.models() {
        match &model.kind {
            ModelKind::Machine(_) => {}
            ModelKind::Property(property) => {
                models.properties.extend(resolver.property(model, property, &models.machines));
            }
            ModelKind::Interaction(interaction) => {
                models.interactions.extend(resolver.interaction(model, interaction, &models.machines));
            }
        }
    }
    for (position, machine) in models.machines.iter_mut().enumerate() {
        let own = machine.transitions.iter().filter_map(|transition| transition.trigger.interval());
        let properties = models.properties.iter().filter(|property| property.machine == position);
        let intervals = own.chain(properties.flat_map(|property| property.intervals.iter().copied()));
        let spacing = machine.clock.as_ref().and_then(|clock| clock.spacing);
        machine.tick = common_tick(intervals.flat_map(|interval| interval.bounds()).chain(spacing));
    }
    resolver.errors.sort_by_key(|error| error.location.as_ref().map(|location| location.span.start));
    if resolver.errors.is_empty() { Ok(models) } else { Err(resolver.errors) }
}

/// A method that finds a mistake notes it and gives `None`, so that one run reports all mistakes.
struct Resolver<'a> {
    source: &'a Source,
    errors: Vec<Diagnostic>,
}

impl Resolver<'_> {
    fn error(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) {
        self.errors.push(Diagnostic::error(message).at(self.source, span).hint(hint));
    }

    /// The position of `name` among `names`, which are all of one `kind`.
    fn find<'n>(&mut self, name: &Word, kind: &str, names: impl Iterator<Item = &'n str> + Clone) -> Option<usize> {
        let position = names.clone().position(|known| known == name.text);
        if position.is_none() {
            let hint = match nearest(&name.text, names.clone()) {
                Some(near) => format!("did you mean `{near}`?"),
                None if names.clone().next().is_none() => "declare it first".to_owned(),
                None => format!("there is `{}`", names.take(12).join("`, `")),
            };
            self.error(name.span, format!("there is no {kind} `{}`", name.text), hint);
        }
        position
    }

    fn find_machine(&mut self, name: &Word, machines: &[Machine]) -> Option<usize> {
        self.find(name, "machine", machines.iter().map(|machine| machine.name.as_str()))
    }

    fn find_state(&mut self, name: &Word, machine: &Machine) -> Option<usize> {
        self.find(name, "state", machine.states.iter().map(|state| state.name.as_str()))
    }

    fn find_event(&mut self, name: &Word, machine: &Machine) -> Option<usize> {
        self.find(name, "event", machine.events.iter().map(|event| event.name.as_str()))
    }

    fn refuse_repeats<'n>(&mut self, names: impl IntoIterator<Item = &'n Word>) {
        for name in names.into_iter().duplicates_by(|name| &name.text) {
            self.error(name.span, format!("`{}` is declared twice", name.text), "rename one of them");
        }
    }

    fn require_clock(&mut self, machine: &Machine, span: Span) {
        if machine.clock.is_none() {
            let hint = "name the call that lets time pass: `clock wait(ms) = timer_tick(t, ms)`";
            self.error(span, format!("this speaks of time, but machine `{}` has no clock", machine.name), hint);
        }
    }
}

fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.text.clone()).collect()
}
