//! Checks a temporal property on its flattened machine, and words a counterexample.

use dtl_grammar::Span;
use dtl_grammar::statechart::{Depth, Interval};

use super::dependence::{Footprint, Resource};
use super::error::ModelError;
use super::expression::Expression;
use super::flat::{Edge, Flat};
use super::logic::{Formula, Run, Step, System, find_run};
use super::machine::{EventId, Input, Machine, VariableId};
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

#[derive(Debug)]
pub enum PropertyStatus {
    Holds,
    /// With the counterexample, one step on a line.
    False(String),
    Vacuous,
}

impl Atom {
    fn holds_of(&self, input: &Input, edge: &Edge) -> bool {
        match self {
            Self::Holds(_) => false,
            Self::Event(event, None) if edge.emitted.contains(event) => true,
            Self::Event(..) => self.names(input),
            Self::Refused => edge.is_refusal,
            Self::Wait => input.is_wait(),
        }
    }

    pub fn names(&self, input: &Input) -> bool {
        matches!((self, input), (Self::Event(own, wanted), Input::Event(event, arguments))
            if own == event && wanted.as_ref().is_none_or(|wanted| wanted == arguments))
    }
}

impl Property {
    /// The flat machine with this property's atoms on it. Its states and steps keep their numbers.
    pub fn system(&self, machine: &Machine, flat: &Flat) -> Result<System, ModelError> {
        let bits = |test: &dyn Fn(&Atom) -> bool| -> u64 {
            self.atoms.iter().enumerate().map(|(position, atom)| u64::from(test(atom)) << position).sum()
        };
        let mut letters = vec![0; flat.snapshots.count()];
        for (position, expression) in self.conditions() {
            for (letter, snapshot) in letters.iter_mut().zip(flat.snapshots.values()) {
                *letter |= u64::from(expression.holds(snapshot, &[])?) << position;
            }
        }
        let steps = flat.edges.iter().enumerate().map(|(state, edges)| {
            // A run may not stall: time passes, or without a clock events are accepted while any can be.
            let is_final = edges.iter().all(|edge| edge.is_refusal) && !flat.at_the_rim.contains(&state);
            let step = |edge: &Edge| {
                let input = &flat.inputs[edge.input];
                Step {
                    target: edge.target,
                    letter: bits(&|atom| atom.holds_of(input, edge)),
                    delay: if input.is_wait() { machine.tick } else { 0 },
                    is_progress: if machine.clock.is_some() { input.is_wait() } else { is_final || !edge.is_refusal },
                }
            };
            edges.iter().map(step).collect()
        });
        let state_atoms = bits(&|atom| matches!(atom, Atom::Holds(_)));
        Ok(System { initial_count: flat.initial_count, state_atoms, letters, steps: steps.collect() })
    }

    fn conditions(&self) -> impl Iterator<Item = (usize, &Expression)> {
        let atoms = self.atoms.iter().enumerate();
        atoms.filter_map(|(position, atom)| if let Atom::Holds(holds) = atom { Some((position, holds)) } else { None })
    }

    pub fn check(&self, machine: &Machine, flat: &Flat, system: &System) -> Result<PropertyStatus, ModelError> {
        let find =
            |formula, truth| find_run(system, formula, truth).map_err(|_| ModelError::PropertyTooLarge(self.span));
        if let Some(run) = find(&self.formula, false)? {
            return Ok(PropertyStatus::False(describe_run(machine, flat, &run)));
        }
        Ok(if find(&self.formula.premise(), true)?.is_some() { PropertyStatus::Holds } else { PropertyStatus::Vacuous })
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

fn describe_run(machine: &Machine, flat: &Flat, run: &Run) -> String {
    let mut lines =
        vec![format!("start in {}", machine.describe_place(&flat.snapshots.values()[run.start..=run.start]))];
    lines.extend(describe_steps(machine, flat, &run.stem));
    if !run.cycle.is_empty() {
        lines.push("and then, again and again:".to_owned());
        lines.extend(describe_steps(machine, flat, &run.cycle).into_iter().map(|line| format!("  {line}")));
    }
    lines.join("\n")
}

/// One line for each step, with ticks in which nothing shows joined to the next.
fn describe_steps(machine: &Machine, flat: &Flat, steps: &[(usize, usize)]) -> Vec<String> {
    let edge = |&(state, position): &(usize, usize)| &flat.edges[state][position];
    let place = |state: usize| machine.describe_place(&flat.snapshots.values()[state..=state]);
    let is_wait = |step: &(usize, usize)| flat.inputs[edge(step).input].is_wait();
    let stretches = steps.chunk_by(|a, b| is_wait(a) && is_wait(b) && place(a.0) == place(b.0));
    let describe = |stretch: &[(usize, usize)]| {
        let last = edge(&stretch[stretch.len() - 1]);
        let input = match &flat.inputs[last.input] {
            Input::Wait(tick) => machine.describe_input(&Input::Wait(tick * stretch.len() as u64)),
            event => machine.describe_input(event),
        };
        if last.is_refusal { format!("{input} is refused") } else { format!("{input} -> {}", place(last.target)) }
    };
    stretches.map(describe).collect()
}
