//! Flattens a machine: every state that it can reach, and every step between them.

use std::collections::BTreeSet;

use super::error::ModelError;
use super::limits;
use super::machine::{EventId, Input, Machine, Snapshot, StateId, TransitionId};
use super::numbering::Numbering;
use super::step::Reaction;

/// An index into [`Flat::snapshots`].
pub type FlatId = usize;

#[derive(Debug)]
pub struct Flat {
    /// The first `initial_count` are where the machine can start.
    pub snapshots: Numbering<Snapshot>,
    pub initial_count: usize,
    /// Every event with every choice of arguments, and then one tick if there is a clock.
    pub inputs: Vec<Input>,
    /// The steps from each snapshot.
    pub edges: Vec<Vec<Edge>>,
    /// The snapshots from which some step would take a variable out of its range.
    pub at_the_rim: BTreeSet<FlatId>,
    pub entered: BTreeSet<StateId>,
    pub fired: BTreeSet<TransitionId>,
}

#[derive(Debug)]
pub struct Edge {
    /// An index into [`Flat::inputs`].
    pub input: usize,
    pub target: FlatId,
    pub is_refusal: bool,
    pub emitted: Vec<EventId>,
}

impl Flat {
    pub fn of(machine: &Machine) -> Result<Self, ModelError> {
        let mut inputs = machine.event_inputs();
        inputs.extend(machine.clock.as_ref().map(|_| Input::Wait(machine.tick)));
        let mut flat = Self {
            snapshots: Numbering::default(),
            initial_count: 0,
            inputs,
            edges: Vec::new(),
            at_the_rim: BTreeSet::new(),
            entered: BTreeSet::new(),
            fired: BTreeSet::new(),
        };
        for outcome in machine.start()? {
            flat.reach(outcome);
        }
        flat.initial_count = flat.snapshots.count();

        let mut step_count = 0;
        while flat.edges.len() < flat.snapshots.count() {
            let edges = flat.steps_from(machine, flat.edges.len())?;
            step_count += edges.len();
            flat.edges.push(edges);
            if flat.snapshots.count() > limits::STATES {
                return Err(ModelError::TooManyStates(machine.span));
            }
            if step_count > limits::STEPS {
                return Err(ModelError::TooManySteps(machine.span));
            }
        }
        Ok(flat)
    }

    fn steps_from(&mut self, machine: &Machine, from: FlatId) -> Result<Vec<Edge>, ModelError> {
        let mut edges = Vec::new();
        for input in 0..self.inputs.len() {
            let outcomes = machine.step(&self.snapshots[from], &self.inputs[input])?;
            if outcomes.is_empty() {
                self.at_the_rim.insert(from);
            }
            for outcome in outcomes {
                machine.result_of(&self.inputs[input], &outcome)?;
                let is_refusal = outcome.fired.is_empty() && !self.inputs[input].is_wait();
                let emitted = outcome.emitted.clone();
                edges.push(Edge { input, target: self.reach(outcome), is_refusal, emitted });
            }
        }
        Ok(edges)
    }

    fn reach(&mut self, outcome: Reaction) -> FlatId {
        self.entered.extend(outcome.entered);
        self.fired.extend(outcome.fired);
        self.snapshots.number(outcome.next)
    }
}
