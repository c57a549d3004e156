//! A temporal property, and what its atoms say of the states and steps of its machine.

use dtl_grammar::Span;
use dtl_grammar::statechart::{Depth, Interval};

use super::dependence::{Footprint, Resource};
use super::error::ModelError;
use super::expression::Expression;
use super::flat::{Edge, Flat};
use super::logic::{Formula, Step, System};
use super::machine::{EventId, Input, Machine, Snapshot, VariableId};
use super::rewrite::names_in;

#[derive(Debug)]
pub struct Property {
    pub title: String,
    pub span: Span,
    pub tags: Vec<String>,
    /// Its position among the table's machines.
    pub machine: usize,
    pub formula: Formula,
    pub atoms: Vec<Atom>,
    /// One for each operator that can have one.
    pub intervals: Vec<Interval>,
    pub depth: Depth,
}

/// The first speaks of a state, and the others of the step that is taken from it.
#[derive(Debug, PartialEq)]
pub enum Atom {
    Holds(Expression),
    /// It is sent, with these arguments or any, or it is broadcast within the step.
    Event(EventId, Option<Vec<i64>>),
    Refused,
    Wait,
}

impl Atom {
    pub fn names(&self, input: &Input) -> bool {
        matches!((self, input), (Self::Event(own, wanted), Input::Event(event, arguments))
            if own == event && wanted.as_ref().is_none_or(|wanted| wanted == arguments))
    }
}

impl Property {
    /// The flat machine with this property's atoms on it. Its states and steps keep their numbers.
    pub fn system(&self, machine: &Machine, flat: &Flat) -> Result<System, ModelError> {
        let letters = flat.snapshots.values().iter().map(|state| self.state_letter(state)).collect::<Result<_, _>>()?;
        let steps = flat.edges.iter().enumerate().map(|(state, edges)| {
            // A run may not stall: time passes, or without a clock events are accepted while any can be.
            let is_final = edges.iter().all(|edge| edge.is_refusal) && !flat.at_the_rim.contains(&state);
            let step = |edge: &Edge| {
                let input = &flat.inputs[edge.input];
                Step {
                    target: edge.target,
                    letter: self.step_letter(input, edge.is_refusal, &edge.emitted),
                    delay: if input.is_wait() { machine.tick } else { 0 },
                    is_progress: if machine.clock.is_some() { input.is_wait() } else { is_final || !edge.is_refusal },
                }
            };
            edges.iter().map(step).collect()
        });
        Ok(System {
            initial_count: flat.initial_count,
            state_atoms: self.state_atoms(),
            letters,
            steps: steps.collect(),
        })
    }

    /// The atoms that speak of a state, one bit each.
    pub fn state_atoms(&self) -> u64 {
        self.conditions().map(|(position, _)| 1 << position).sum()
    }

    /// Those of them that hold in `snapshot`.
    pub fn state_letter(&self, snapshot: &Snapshot) -> Result<u64, ModelError> {
        self.conditions().map(|(position, holds)| Ok(u64::from(holds.holds(snapshot, &[])?) << position)).sum()
    }

    /// The atoms that hold of a step.
    pub fn step_letter(&self, input: &Input, is_refusal: bool, emitted: &[EventId]) -> u64 {
        let holds = |atom: &Atom| match atom {
            Atom::Holds(_) => false,
            Atom::Event(event, None) if emitted.contains(event) => true,
            Atom::Event(..) => atom.names(input),
            Atom::Refused => is_refusal,
            Atom::Wait => input.is_wait(),
        };
        self.atoms.iter().enumerate().map(|(position, atom)| u64::from(holds(atom)) << position).sum()
    }

    fn conditions(&self) -> impl Iterator<Item = (usize, &Expression)> {
        let atoms = self.atoms.iter().enumerate();
        atoms.filter_map(|(position, atom)| if let Atom::Holds(holds) = atom { Some((position, holds)) } else { None })
    }

    /// The regions and variables that the formula looks at.
    pub fn resources(&self) -> std::collections::BTreeSet<Resource> {
        let mut footprint = Footprint::default();
        self.conditions().for_each(|(_, condition)| footprint.read(condition));
        footprint.reads
    }

    pub fn variables(&self) -> Vec<VariableId> {
        let variable = |resource| if let Resource::Variable(variable) = resource { Some(variable) } else { None };
        self.resources().into_iter().filter_map(variable).collect()
    }

    /// The states and variables of the conclusion that no line of the machine ties to the code.
    pub fn unobserved<'m>(&self, machine: &'m Machine) -> Vec<&'m str> {
        let whens = machine.states.iter().filter_map(|state| state.when.as_ref());
        let checks = whens.chain(&machine.conditions).chain(machine.tails().flat_map(|tail| tail.expressions()));
        let checked: Vec<&str> = checks.flat_map(names_in).collect();
        let concluded = self.formula.concluded_atoms();
        let mut names = std::collections::BTreeSet::new();
        for (_, condition) in self.conditions().filter(|(position, _)| concluded >> position & 1 == 1) {
            condition.for_each_leaf(&mut |leaf| match *leaf {
                Expression::Variable(variable) if !checked.contains(&&*machine.variables[variable].name) => {
                    names.insert(&*machine.variables[variable].name);
                }
                Expression::In(_, state)
                    if machine.states[state..machine.states[state].end].iter().all(|s| s.when.is_none()) =>
                {
                    names.insert(&*machine.states[state].name);
                }
                _ => {}
            });
        }
        names.into_iter().collect()
    }
}
