//! The last resort for a goal that stays open: what the world outside can do, but seldom does.
//!
//! An interrupt changes a `volatile` between two reads, another file writes to a table, the locale is
//! C.UTF-8, or a stub does more than usual.
//! Rows that need these are harder to read, so they wait until ordinary inputs have failed.

use std::sync::Arc;

use super::corpus::Sample;
use super::function::Search;
use super::tuning::budget::LONGEST_STEP_LIMIT;
use super::tuning::flip::UNLIKELY_CALLS;
use super::worker::Worker;
use crate::search::input::{
    ANSWER_LIMIT, CallRecord, Input, Interruption, LOGGED_CALL_LIMIT, Mode, Object, Schema, Shape, VolatileRecord,
};
use dtl_ir::{FunctionId, Program, VariableId};
use dtl_vm::Stop;

#[derive(Clone, Copy)]
enum Event {
    Interrupt(VolatileRecord),
    TableWritten(VariableId),
    Utf8Locale(VariableId),
    Answer {
        call: CallRecord,
        sets_errno: bool,
    },
    /// A stub that is called very often gives each call an answer of its own.
    LateAnswers {
        step: usize,
        callee: FunctionId,
    },
}

impl Search {
    /// Lets one such event, or all of them, happen to a known input, and flips the branches of that run.
    /// False if the input leaves room for none.
    pub(super) fn try_unlikely(&mut self, worker: &mut Worker) -> bool {
        if self.try_longest_run(worker) {
            return true;
        }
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

    /// Once, lets the simplest input that has run out of steps go on for much longer.
    fn try_longest_run(&mut self, worker: &mut Worker) -> bool {
        if std::mem::replace(&mut self.has_run_longest, true) || worker.subject.schema.is_as_released {
            return false;
        }
        let unfinished = self.corpus.samples.iter().filter(|sample| sample.outcome == Err(Stop::OutOfSteps));
        // If a plain input is that slow, it is the code that takes long, and not a large number in the input.
        let is_plain =
            |sample: &&Arc<Sample>| sample.log.leaves.iter().all(|leaf| leaf.shape == Shape::Pointer || leaf.bits <= 1);
        let simplest = unfinished.filter(is_plain).min_by_key(|sample| sample.cost).map(|sample| sample.input.clone());
        simplest.map(|mut input| self.try_with_limit(worker, &mut input, LONGEST_STEP_LIMIT, Ok(()))).is_some()
    }

    fn possible_events(&mut self, schema: &Schema, sample: &Sample) -> Vec<Event> {
        let Sample { input, log, .. } = sample;
        let places = log.volatiles.iter().filter(|place| place.last.is_none());
        let is_unset_table = |id: &&VariableId| schema.is_last_resort[id.index()] && input.variable(**id).is_none();
        let tables = self.facts.variables.iter().filter(is_unset_table);
        let calls = log.calls.iter().filter(|call| !call.has_real_function && call.number < ANSWER_LIMIT);
        let answers = calls.take(UNLIKELY_CALLS).map(|&call| Event::Answer { call, sets_errno: self.rng.bool() });
        let scripts =
            input.steps.iter().enumerate().flat_map(|(step, own)| own.scripts.iter().map(move |script| (step, script)));
        let late = scripts.filter(|&(step, script)| {
            script.answers.len() == ANSWER_LIMIT as usize
                && input.steps[step].times == 1
                && sample.outcome.is_ok()
                && !schema.is_as_released
        });
        places
            .map(|&place| Event::Interrupt(place))
            .chain(tables.map(|&id| Event::TableWritten(id)))
            .chain(self.facts.locale.filter(|&flag| input.variable(flag).is_none()).map(Event::Utf8Locale))
            .chain(answers)
            .chain(late.map(|(step, script)| Event::LateAnswers { step, callee: script.callee }))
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
            Self::Utf8Locale(flag) => {
                let object = input.add_variable(program, flag);
                input.object_mut(object).write(0, 1, 1);
            }
            Self::LateAnswers { step, callee } => _ = input.step_mut(step).answer_mut(callee, LOGGED_CALL_LIMIT - 1),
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
