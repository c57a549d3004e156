//! A statechart with every name resolved.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use dtl_grammar::statechart::{Depth, History, Trigger};
use dtl_grammar::{Span, Step, Tail};
use itertools::Itertools;

use super::error::ModelError;
use super::expression::Expression;
use super::step::Reaction;

// Each is an index into the list of that name in a `Machine`.
pub type StateId = usize;
pub type RegionId = usize;
pub type VariableId = usize;
pub type EventId = usize;
pub type TransitionId = usize;
pub type ActionId = usize;

#[derive(Debug, Clone, Default)]
pub struct Machine {
    pub name: String,
    pub span: Span,
    pub tags: Vec<String>,
    pub setup: Vec<Step>,
    pub variables: Vec<Variable>,
    pub events: Vec<Event>,
    pub clock: Option<Clock>,
    /// Time moves in multiples of this, which divides every bound of the machine and of its properties.
    pub tick: u64,
    pub accepted: Tail,
    /// The first that applies is taken; the one for all events and states comes last.
    pub refusals: Vec<Refusal>,
    /// The `ensure` and `invariant` lines.
    pub conditions: Vec<dtl_grammar::Expression>,
    /// In the order of the text, so that a state's descendants follow it directly.
    pub states: Vec<State>,
    pub regions: Vec<Region>,
    pub top_regions: Vec<RegionId>,
    pub transitions: Vec<Transition>,
    pub actions: Vec<Action>,
    pub depth: Option<Depth>,
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub range: RangeInclusive<i64>,
    pub initial: i64,
}

#[derive(Debug, Clone)]
pub struct Event {
    pub name: String,
    pub parameters: Vec<Variable>,
    /// `None` for an event that only `emit` sends.
    pub call: Option<Step>,
}

#[derive(Debug, Clone)]
pub struct Clock {
    /// Its one parameter is the delay.
    pub event: Event,
    pub spacing: Option<u64>,
}

#[derive(Debug, Clone)]
pub struct Refusal {
    /// Empty for all.
    pub events: Vec<EventId>,
    pub guard: Option<Expression>,
    pub tail: Tail,
}

#[derive(Debug, Clone)]
pub struct State {
    pub name: String,
    pub span: Span,
    /// The region that it is in.
    pub region: RegionId,
    pub regions: Vec<RegionId>,
    /// One past its last descendant.
    pub end: StateId,
    /// How the code shows that it is in this state.
    pub when: Option<dtl_grammar::Expression>,
    pub entry: Option<ActionId>,
    pub exit: Option<ActionId>,
    pub outgoing: Vec<TransitionId>,
}

#[derive(Debug, Clone)]
pub struct Region {
    pub parent: Option<StateId>,
    /// Never empty. The first is the initial one.
    pub states: Vec<StateId>,
    /// Whether some transition resumes it.
    pub remembers: bool,
}

#[derive(Debug, Clone)]
pub struct Transition {
    pub source: StateId,
    pub target: Option<Target>,
    pub trigger: Trigger<EventId>,
    pub guard: Option<Expression>,
    pub action: ActionId,
    pub span: Span,
    /// Its trigger and guard, as written: `event [guard]`.
    pub label: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Target {
    pub state: StateId,
    pub history: History,
    /// The innermost region that holds both the source and the target: all of it is left and entered again.
    pub scope: RegionId,
}

#[derive(Debug, Clone)]
pub struct Action {
    pub assignments: Vec<(VariableId, Expression)>,
    pub emits: Vec<EventId>,
    /// The event whose parameters are in scope.
    pub event: Option<EventId>,
    pub tail: Tail,
    /// Its assignments and broadcasts, as written.
    pub label: String,
    /// The text of the result, if there is one.
    pub result: Option<String>,
    /// The variables in `tail`.
    pub mentions: Vec<VariableId>,
}

/// A state of the flattened machine.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Snapshot {
    /// For each region; `None` while its parent is not active.
    pub active: Vec<Option<StateId>>,
    /// For each region that is not active and that `history` may resume.
    pub remembered: Vec<Option<StateId>>,
    /// For each region, the time since its active state was entered.
    pub clocks: Vec<u64>,
    pub values: Vec<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    Event(EventId, Vec<i64>),
    Wait(u64),
}

impl Input {
    pub fn is_wait(&self) -> bool {
        matches!(self, Self::Wait(_))
    }

    pub fn arguments(&self) -> Vec<i64> {
        match self {
            Self::Event(_, arguments) => arguments.clone(),
            Self::Wait(delay) => vec![delay.cast_signed()],
        }
    }
}

impl Transition {
    pub fn takes(&self, input: &Input) -> bool {
        match (self.trigger, input) {
            (Trigger::Event(own, _), Input::Event(event, _)) => own == *event,
            (Trigger::After(_), Input::Wait(_)) => true,
            _ => false,
        }
    }
}

impl Machine {
    /// Whether `inner` is `outer` or one of its descendants.
    pub fn is_inside(&self, inner: StateId, outer: StateId) -> bool {
        (outer..self.states[outer].end).contains(&inner)
    }

    pub fn is_in_region(&self, state: StateId, region: RegionId) -> bool {
        self.regions[region].states.iter().any(|&outer| self.is_inside(state, outer))
    }

    pub fn parent(&self, state: StateId) -> Option<StateId> {
        self.regions[self.states[state].region].parent
    }

    /// `region` and all that are nested in it.
    pub fn regions_within(&self, region: RegionId) -> impl Iterator<Item = RegionId> {
        (region..self.regions.len()).take_while(move |&inner| self.is_in_region(self.regions[inner].states[0], region))
    }

    /// The transitions of the active states, outermost first.
    pub fn transitions_from(&self, snapshot: &Snapshot) -> Vec<TransitionId> {
        snapshot.active.iter().flatten().flat_map(|&state| &self.states[state].outgoing).copied().collect()
    }

    /// Every event that a test can send, with every choice of arguments.
    pub fn event_inputs(&self) -> Vec<Input> {
        let callable = self.events.iter().enumerate().filter(|(_, event)| event.call.is_some());
        let inputs = callable.flat_map(|(id, event)| {
            let choices = event.parameters.iter().map(|parameter| parameter.range.clone()).multi_cartesian_product();
            choices.map(move |arguments| Input::Event(id, arguments))
        });
        inputs.collect()
    }

    /// The event or the clock behind an input.
    pub fn event_of(&self, input: &Input) -> Option<&Event> {
        match input {
            Input::Event(event, _) => self.events.get(*event),
            Input::Wait(_) => self.clock.as_ref().map(|clock| &clock.event),
        }
    }

    /// Every result and check that the machine states, other than its conditions.
    pub fn tails(&self) -> impl Iterator<Item = &Tail> {
        let events = self.events.iter().chain(self.clock.as_ref().map(|clock| &clock.event));
        let calls = events.filter_map(|event| event.call.as_ref()).map(|call| &call.tail);
        let actions = self.actions.iter().map(|action| &action.tail);
        actions.chain(calls).chain([&self.accepted]).chain(self.refusals.iter().map(|rule| &rule.tail))
    }

    /// The action that gives the result of a step, among those of the transitions that took `input` itself.
    pub fn result_of(&self, input: &Input, outcome: &Reaction) -> Result<Option<ActionId>, ModelError> {
        let takers = outcome.fired.iter().map(|&id| &self.transitions[id]).filter(|taker| taker.takes(input));
        let result = |transition: &Transition| self.actions[transition.action].result.as_ref();
        let givers: Vec<&Transition> = takers.filter(|taker| result(taker).is_some()).collect();
        // One wait may see several timeouts in a row, and the last has the word.
        match givers.windows(2).find(|pair| !input.is_wait() && result(pair[0]) != result(pair[1])) {
            Some(pair) => Err(ModelError::TwoResults(pair[1].span)),
            None => Ok(givers.last().map(|giver| giver.action)),
        }
    }

    /// The position in `refusals` of the line that says how `input` is refused.
    pub fn refusal_rule(&self, snapshot: &Snapshot, input: &Input) -> Result<Option<usize>, ModelError> {
        let Input::Event(event, arguments) = input else { return Ok(None) };
        for (position, rule) in self.refusals.iter().enumerate() {
            if (rule.events.is_empty() || rule.events.contains(event))
                && rule.guard.as_ref().map_or(Ok(true), |guard| guard.holds(snapshot, arguments))?
            {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// How many guards that `input` has in other states are false. Each could hide a missing test of the state.
    pub fn excuses(&self, snapshot: &Snapshot, input: &Input) -> usize {
        let is_elsewhere = |source: StateId| snapshot.active[self.states[source].region] != Some(source);
        let others = self.transitions.iter().filter(|other| other.takes(input) && is_elsewhere(other.source));
        let guards = others.filter_map(|other| other.guard.as_ref());
        guards.filter(|guard| !guard.holds(snapshot, &input.arguments()).unwrap_or(false)).count()
    }

    /// The innermost active states: `Armed+Burning`.
    pub fn describe_states(&self, snapshot: &Snapshot) -> String {
        let states = snapshot.active.iter().flatten().map(|&state| &self.states[state]);
        states.filter(|state| state.regions.is_empty()).map(|state| &state.name).join("+")
    }

    /// `Heating or Brewing`.
    pub fn describe_set<'s>(&self, snapshots: impl IntoIterator<Item = &'s Snapshot>) -> String {
        let distinct: BTreeSet<_> = snapshots.into_iter().map(|s| (&s.active, self.describe_states(s))).collect();
        distinct.into_iter().map(|(_, names)| names).join(" or ")
    }

    /// As `describe_set`, but a single snapshot has its variables: `Active (funds = 2)`.
    pub fn describe_place(&self, snapshots: &[Snapshot]) -> String {
        let [only] = snapshots else { return self.describe_set(snapshots) };
        let values = self.variables.iter().zip(&only.values);
        let values = values.map(|(variable, value)| format!("{} = {value}", variable.name)).join(", ");
        self.describe_states(only) + &if values.is_empty() { values } else { format!(" ({values})") }
    }

    /// `lock`, `deposit(2)` or `wait(5)`.
    pub fn describe_input(&self, input: &Input) -> String {
        let name = self.event_of(input).map_or("", |event| &event.name);
        let arguments = input.arguments();
        if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.iter().join(", ")) }
    }
}
