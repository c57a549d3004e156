//! What a machine may do with one input: run-to-completion steps, and the passing of time.

use std::collections::{BTreeSet, VecDeque};

use dtl_grammar::statechart::{History, Trigger};

use super::error::ModelError;
use super::expression::CloseCall;
use super::limits;
use super::machine::{ActionId, EventId, Input, Machine, RegionId, Snapshot, StateId, Target, TransitionId};

/// One way in which a step can go.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reaction {
    pub next: Snapshot,
    /// In the order of firing. For an event, none means that it was refused.
    pub fired: Vec<TransitionId>,
    pub performed: Vec<Performed>,
    pub emitted: Vec<EventId>,
    /// Every state that was entered, also those that were left again within the step.
    pub entered: BTreeSet<StateId>,
    /// Every transition whose guard or interval was looked at.
    pub considered: BTreeSet<TransitionId>,
    pub boundaries: BTreeSet<Boundary>,
    /// Broadcast events that wait for their turn. Empty once the step is complete.
    queue: VecDeque<EventId>,
}

/// An action that ran.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Performed {
    pub action: ActionId,
    pub arguments: Vec<i64>,
    /// The variables as it left them.
    pub values: Vec<i64>,
}

/// A point at which code that is off by one would behave differently from the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Boundary {
    Guard(TransitionId, CloseCall),
    /// The transition's interval was tested at this reading of its clock.
    Instant(TransitionId, u64),
}

/// Why a step has no outcomes.
#[derive(Debug)]
enum Halt {
    /// A variable would leave its range, so the model says nothing about this step.
    OutOfRange,
    Error(ModelError),
}

impl From<ModelError> for Halt {
    fn from(error: ModelError) -> Self {
        Self::Error(error)
    }
}

type Reactions = Result<Vec<Reaction>, Halt>;

impl Reaction {
    /// Nothing has happened yet.
    pub fn starting_at(next: Snapshot) -> Self {
        Self {
            next,
            fired: Vec::new(),
            performed: Vec::new(),
            emitted: Vec::new(),
            entered: BTreeSet::new(),
            considered: BTreeSet::new(),
            boundaries: BTreeSet::new(),
            queue: VecDeque::new(),
        }
    }
}

impl Machine {
    /// The ways in which the machine can start: entry actions and eventless transitions run.
    pub fn start(&self) -> Result<Vec<Reaction>, ModelError> {
        let mut run = Reaction::starting_at(Snapshot {
            active: vec![None; self.regions.len()],
            remembered: vec![None; self.regions.len()],
            clocks: vec![0; self.regions.len()],
            values: self.variables.iter().map(|variable| variable.initial).collect(),
        });
        let entered =
            (self.top_regions.iter()).try_for_each(|&region| self.enter_region(&mut run, region, None, History::None));
        match entered.and_then(|()| self.complete(vec![run])) {
            Ok(outcomes) => Ok(outcomes),
            Err(Halt::OutOfRange) => Err(ModelError::StartsOutOfRange(self.span)),
            Err(Halt::Error(error)) => Err(error),
        }
    }

    /// Every outcome that the model allows; none if the step may take a variable out of range.
    pub fn step(&self, from: &Snapshot, input: &Input) -> Result<Vec<Reaction>, ModelError> {
        let run = Reaction::starting_at(from.clone());
        let outcomes = match input {
            Input::Event(event, arguments) => {
                self.dispatch(run, Some(*event), arguments).and_then(|runs| self.complete(runs))
            }
            Input::Wait(delay) => self.wait(run, *delay),
        };
        match outcomes {
            Ok(outcomes) => Ok(outcomes),
            Err(Halt::OutOfRange) => Ok(Vec::new()),
            Err(Halt::Error(error)) => Err(error),
        }
    }

    /// Takes eventless transitions, and then broadcast events, until nothing is left to do.
    fn complete(&self, runs: Vec<Reaction>) -> Reactions {
        let mut pending: Vec<(Reaction, usize)> = runs.into_iter().map(|run| (run, 0)).collect();
        let mut complete = BTreeSet::new();
        let mut work = 0;
        while let Some((run, rounds)) = pending.pop() {
            work += 1;
            if let Some(&last) = run.fired.last().filter(|_| rounds > limits::ROUNDS) {
                return Err(ModelError::Endless(self.transitions[last].span).into());
            }
            if work > limits::OUTCOMES {
                return Err(ModelError::TooManyOutcomes(self.span).into());
            }
            let fired_before = run.fired.len();
            for mut run in self.dispatch(run, None, &[])? {
                if run.fired.len() > fired_before {
                    pending.push((run, rounds + 1));
                } else if let Some(event) = run.queue.pop_front() {
                    let runs = self.dispatch(run, Some(event), &[])?;
                    pending.extend(runs.into_iter().map(|run| (run, rounds + 1)));
                } else {
                    complete.insert(run);
                }
            }
        }
        Ok(complete.into_iter().collect())
    }

    /// Offers an event (or, with `None`, no event) to every active state at once.
    fn dispatch(&self, mut run: Reaction, event: Option<EventId>, arguments: &[i64]) -> Reactions {
        let mut enabled = Vec::new();
        for id in self.transitions_from(&run.next) {
            let is_triggered = match self.transitions[id].trigger {
                Trigger::Event(own, _) => Some(own) == event,
                Trigger::Eventless => event.is_none(),
                Trigger::After(_) => false,
            };
            if is_triggered && self.is_enabled(&mut run, id, arguments)? {
                enabled.push(id);
            }
        }
        if enabled.is_empty() {
            return Ok(vec![run]);
        }
        let source = |id: TransitionId| self.transitions[id].source;
        let is_overridden = |outer| {
            let is_inside = |&inner: &TransitionId| self.is_inside(source(inner), source(outer));
            enabled.iter().any(|&inner| source(inner) != source(outer) && is_inside(&inner))
        };
        let candidates: Vec<_> = enabled.iter().copied().filter(|&id| !is_overridden(id)).collect();
        let mut runs = Vec::new();
        for choice in self.choices(&candidates)? {
            let mut run = run.clone();
            for id in choice {
                self.fire(&mut run, id, arguments)?;
            }
            runs.push(run);
        }
        Ok(runs)
    }

    fn is_enabled(&self, run: &mut Reaction, id: TransitionId, arguments: &[i64]) -> Result<bool, ModelError> {
        let transition = &self.transitions[id];
        run.considered.insert(id);
        let clock = self.clock_of(&run.next, transition.source);
        let interval = transition.trigger.interval();
        let is_on_time = interval.is_none_or(|interval| interval.contains(clock));
        let mut is_allowed = true;
        if let Some(guard) = &transition.guard {
            is_allowed = guard.holds(&run.next, arguments)?;
            if is_on_time {
                let close_calls = guard.close_calls(&run.next, arguments);
                run.boundaries.extend(close_calls.into_iter().map(|call| Boundary::Guard(id, call)));
            }
        }
        if is_allowed && self.is_instant_of_interest(id, clock) {
            run.boundaries.insert(Boundary::Instant(id, clock));
        }
        Ok(is_allowed && is_on_time)
    }

    /// The largest sets of `candidates` that can fire together.
    fn choices(&self, candidates: &[TransitionId]) -> Result<Vec<Vec<TransitionId>>, ModelError> {
        let clashes = |id, others: &[TransitionId]| others.iter().any(|&other| other != id && self.conflict(id, other));
        let mut choices = vec![Vec::new()];
        for &id in candidates {
            let mut extended = Vec::new();
            for choice in choices {
                if !clashes(id, &choice) {
                    extended.push([&choice[..], &[id]].concat());
                }
                if clashes(id, candidates) {
                    extended.push(choice);
                }
            }
            if extended.len() > limits::OUTCOMES {
                return Err(ModelError::TooManyOutcomes(self.span));
            }
            choices = extended;
        }
        choices.retain(|choice| candidates.iter().all(|id| choice.contains(id) || clashes(*id, choice)));
        Ok(choices)
    }

    /// Whether two transitions share their source, or one would leave the source of the other.
    fn conflict(&self, first: TransitionId, second: TransitionId) -> bool {
        let (first, second) = (&self.transitions[first], &self.transitions[second]);
        let leaves =
            |target: Option<Target>, source| target.is_some_and(|target| self.is_in_region(source, target.scope));
        first.source == second.source || leaves(first.target, second.source) || leaves(second.target, first.source)
    }

    fn fire(&self, run: &mut Reaction, id: TransitionId, arguments: &[i64]) -> Result<(), Halt> {
        let transition = &self.transitions[id];
        run.fired.push(id);
        if let Some(target) = transition.target {
            self.leave_region(run, target.scope)?;
        }
        self.perform(run, transition.action, arguments)?;
        match transition.target {
            Some(target) => self.enter_region(run, target.scope, Some(target), History::None),
            None => Ok(()),
        }
    }

    fn leave_region(&self, run: &mut Reaction, region: RegionId) -> Result<(), Halt> {
        let Some(state) = run.next.active[region] else { return Ok(()) };
        for &inner in &self.states[state].regions {
            self.leave_region(run, inner)?;
        }
        if let Some(action) = self.states[state].exit {
            self.perform(run, action, &[])?;
        }
        run.next.active[region] = None;
        run.next.clocks[region] = 0;
        run.next.remembered[region] = self.regions[region].remembers.then_some(state);
        Ok(())
    }

    /// Enters the state on the way to `target`, or else the remembered or the first one.
    fn enter_region(
        &self,
        run: &mut Reaction,
        region: RegionId,
        target: Option<Target>,
        history: History,
    ) -> Result<(), Halt> {
        let states = &self.regions[region].states;
        let on_the_way =
            target.and_then(|target| states.iter().copied().find(|&state| self.is_inside(target.state, state)));
        let remembered = run.next.remembered[region].take().filter(|_| history != History::None);
        let state = on_the_way.or(remembered).unwrap_or(states[0]);
        run.next.active[region] = Some(state);
        run.entered.insert(state);
        if let Some(action) = self.states[state].entry {
            self.perform(run, action, &[])?;
        }
        let (target, history) = match target {
            Some(target) if target.state == state => (None, target.history),
            _ if history == History::Deep => (None, History::Deep),
            _ => (target, History::None),
        };
        (self.states[state].regions.iter()).try_for_each(|&inner| self.enter_region(run, inner, target, history))
    }

    fn perform(&self, run: &mut Reaction, id: ActionId, arguments: &[i64]) -> Result<(), Halt> {
        let action = &self.actions[id];
        for (variable, expression) in &action.assignments {
            let value = expression.value(&run.next, arguments)?;
            if !self.variables[*variable].range.contains(&value) {
                return Err(Halt::OutOfRange);
            }
            run.next.values[*variable] = value;
        }
        run.performed.push(Performed { action: id, arguments: arguments.to_vec(), values: run.next.values.clone() });
        run.emitted.extend(&action.emits);
        run.queue.extend(&action.emits);
        Ok(())
    }

    /// Lets `delay` pass, stopping wherever an `after` transition may fire.
    fn wait(&self, run: Reaction, delay: u64) -> Reactions {
        // Runs that have more time left come first, so that equal runs meet and merge.
        let mut pending = BTreeSet::from([(delay, run)]);
        let mut finished = Vec::new();
        let mut work = 0;
        while let Some((left, mut run)) = pending.pop_last() {
            work += 1 + run.fired.len();
            if work > limits::OUTCOMES * limits::ROUNDS {
                return Err(ModelError::TooManyOutcomes(self.span).into());
            }
            if left == 0 {
                finished.push(run);
                continue;
            }
            // A test observes nothing in the middle of a wait, so the instants that it passes there are not tested.
            run.boundaries.retain(|boundary| !matches!(boundary, Boundary::Instant(..)));
            let passing = self.time_to_next_timeout(&run.next).map_or(left, |next| next.min(left));
            self.advance_clocks(&mut run.next, passing);
            pending.extend(self.time_out(run, &[])?.into_iter().map(|run| (left - passing, run)));
        }
        Ok(finished)
    }

    /// Fires the `after` transitions that are due: inner states first, then as written.
    fn time_out(&self, mut run: Reaction, passed_over: &[StateId]) -> Reactions {
        let mut due = Vec::new();
        for id in self.transitions_from(&run.next) {
            let transition = &self.transitions[id];
            if matches!(transition.trigger, Trigger::After(_))
                && !passed_over.contains(&transition.source)
                && self.is_enabled(&mut run, id, &[])?
            {
                due.push(id);
            }
        }
        let sources = due.iter().map(|&id| self.transitions[id].source);
        let innermost = |&state: &StateId| (self.states[state].end, std::cmp::Reverse(state));
        let Some(source) = sources.min_by_key(innermost) else { return Ok(vec![run]) };
        due.retain(|&id| self.transitions[id].source == source);

        let mut runs = Vec::new();
        for &id in &due {
            let mut run = run.clone();
            self.fire(&mut run, id, &[])?;
            for run in self.complete(vec![run])? {
                runs.extend(self.time_out(run, passed_over)?);
            }
        }
        let clock = self.clock_of(&run.next, source);
        let is_last_chance =
            |&id: &TransitionId| self.transitions[id].trigger.interval().is_some_and(|span| span.high == Some(clock));
        if !due.iter().any(is_last_chance) {
            runs.extend(self.time_out(run, &[passed_over, &[source]].concat())?);
        }
        if runs.len() > limits::OUTCOMES {
            return Err(ModelError::TooManyOutcomes(self.span).into());
        }
        Ok(runs)
    }
}
