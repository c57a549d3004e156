//! The last resort for a goal that stays open: what the world outside can do, but seldom does.
//!
//! An interrupt changes a `volatile` between two reads, another file writes to a table, or a stub does more than usual.
//! Rows that need these are harder to read, so they wait until ordinary inputs have failed.

use std::sync::Arc;

use super::corpus::Sample;
use super::function::Search;
use super::tuning::flip::UNLIKELY_CALLS;
use super::worker::Worker;
use crate::search::input::{ANSWER_LIMIT, CallRecord, Input, Interruption, Mode, Object, Schema, VolatileRecord};
use dtl_ir::{Program, VariableId};

#[derive(Clone, Copy)]
enum Event {
    Interrupt(VolatileRecord),
    TableWritten(VariableId),
    Answer { call: CallRecord, sets_errno: bool },
}

impl Search {
    /// Lets one such event, or all of them, happen to a known input, and flips the branches of that run.
    /// False if the input leaves room for none.
    pub(super) fn try_unlikely(&mut self, worker: &mut Worker) -> bool {
        let frontier = if self.rng.bool() { self.pick_frontier(worker) } else { None };
        let sample = frontier.map_or_else(|| self.pick_sample(), |(_, sample)| sample);
        let (program, schema) = (worker.subject.program, worker.subject.schema);
        let mut events = self.possible_events(schema, &sample);
        if events.is_empty() {
            return false;
        }
        if self.rng.bool() {
            events = vec![events[self.rng.usize(..events.len())]];
        }
        let mut input = sample.input.clone();
        events.into_iter().for_each(|event| event.add_to(&mut input, program, schema));
        self.try_input(worker, &mut input);
        self.flip(worker, Arc::new(Sample { input, ..Sample::clone(&sample) }), 0);
        true
    }

    fn possible_events(&mut self, schema: &Schema, sample: &Sample) -> Vec<Event> {
        let Sample { input, log, .. } = sample;
        let places = log.volatiles.iter().filter(|place| place.last.is_none());
        let is_unset_table = |id: &&VariableId| schema.is_shared_table[id.index()] && input.variable(**id).is_none();
        let tables = self.facts.variables.iter().filter(is_unset_table);
        let calls = log.calls.iter().filter(|call| !call.has_real_function && call.number < ANSWER_LIMIT);
        let answers = calls.take(UNLIKELY_CALLS).map(|&call| Event::Answer { call, sets_errno: self.rng.bool() });
        places
            .map(|&place| Event::Interrupt(place))
            .chain(tables.map(|&id| Event::TableWritten(id)))
            .chain(answers)
            .collect()
    }
}

impl Event {
    fn add_to(self, input: &mut Input, program: &Program, schema: &Schema) {
        match self {
            Self::Interrupt(VolatileRecord { step, object, offset, ty, .. }) => {
                let values = input.add(Object::new(ty, 0));
                input.step_mut(step as usize).interruptions.push(Interruption { object, offset, values });
            }
            Self::TableWritten(variable) => drop(input.add_variable(program, variable)),
            Self::Answer { call, sets_errno } => {
                let errno = schema.errno.filter(|_| sets_errno);
                let effect = errno.map(|errno| (errno, input.add_value(&program.types, program.variable(errno).ty)));
                let answer = input.step_mut(call.step as usize).answer_mut(call.callee, call.number as usize);
                if answer.mode == Mode::Usual {
                    answer.mode = Mode::Unlikely;
                    answer.effects.retain(|(variable, _)| Some(*variable) != schema.errno);
                    answer.effects.extend(effect);
                }
            }
        }
    }
}
