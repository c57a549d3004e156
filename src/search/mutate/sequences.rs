//! Variants of the calls before the last one: they reach state that a row cannot set directly.

use super::Mutator;
use crate::search::input::{Pointer, Step};
use crate::search::tuning::mutate::{
    ADDS_BLANK_CALL, IGNORES_RETURNED_OBJECT, LONGEST_SEQUENCE, REPETITIONS, SequenceChange,
};
use dtl_ir::FunctionId;

impl Mutator<'_> {
    pub(super) fn change_sequence(&mut self) -> bool {
        let count = self.input.steps.len();
        match SequenceChange::draw(self.rng) {
            SequenceChange::Remove if count > 1 => {
                let step = self.rng.usize(..count - 1);
                self.input.remove_step(step);
                true
            }
            _ if count >= LONGEST_SEQUENCE => false,
            SequenceChange::CountUp if !self.facts.state_setters.is_empty() && self.count_up() => true,
            SequenceChange::Remove | SequenceChange::CountUp | SequenceChange::Repeat
                if count > 1 || !self.facts.state_setters.is_empty() || !self.facts.collaborators.is_empty() =>
            {
                self.repeat_step()
            }
            SequenceChange::CallStateSetter if !self.facts.state_setters.is_empty() => {
                let function = self.facts.state_setters[self.rng.usize(..self.facts.state_setters.len())];
                let position = if self.rng.bool() { count - 1 } else { self.rng.usize(..count) };
                let step = self.borrow_step(function, position);
                // Only the last step's function is fixed, so a call of it may also come after all the others.
                let position =
                    if function == self.input.steps[count - 1].function && self.rng.bool() { count } else { position };
                self.input.insert_step(position, step);
                true
            }
            _ => self.add_collaborator(),
        }
    }

    /// Repeats a call as many times as one of the unit's literals, to bring a hidden counter to its limit.
    fn count_up(&mut self) -> bool {
        let (program, rules, last) = (self.subject.program, &self.subject.schema.rules, self.input.steps.len() - 1);
        let position = if self.rng.bool() { last } else { self.rng.usize(..=last) };
        let mut step = self.input.copy_of_step(&self.input.steps[position].clone());
        let counts = self.facts.numbers.iter().filter(|number| REPETITIONS.contains(number));
        let Some(&count) = self.rng.choice(counts.collect::<Vec<_>>()) else { return false };
        if !rules.can_repeat(program, step.function) {
            return false;
        }
        step.repeat(count as u32 - self.rng.u32(..2));
        self.input.insert_step(position, step);
        true
    }

    /// Repeats a call once or several times, each time with one of its numbers a little further on.
    fn repeat_step(&mut self) -> bool {
        let (types, count) = (self.types(), self.input.steps.len());
        let position = if self.rng.bool() { count - 1 } else { self.rng.usize(..count) };
        let original = self.input.steps[position].clone();
        let varied = self.rng.choice(0..original.arguments.len()).filter(|_| self.rng.bool());
        let times = if self.rng.bool() { 1 } else { (self.small_count() as usize).min(LONGEST_SEQUENCE - count) };
        for repeat in 1..=times {
            let step = self.input.copy_of_step(&original);
            if let Some(object) = varied.map(|varied| step.arguments[varied]) {
                let ty = self.input.object(object).element;
                match (types.integer(ty), self.input.object(object).pointer(0)) {
                    (Some(integer), _) => {
                        let bits = self.input.object(object).read(0, integer.bytes.into()).wrapping_add(repeat as u64);
                        self.input.object_mut(object).write(0, integer.bytes.into(), bits);
                    }
                    (_, Some(Pointer::Into { .. })) => self.input.object_mut(object).pointers.clear(),
                    _ => {}
                }
            }
            // A function that returns its first argument anew, as `realloc` does, is given what the call before returned.
            let first = step.arguments.first().copied().filter(|&first| {
                let is_handle = matches!(self.input.object(first).pointer(0), Some(Pointer::Result(_) | Pointer::Null));
                is_handle
                    && types
                        .same(self.input.object(first).element, self.subject.program.signature(step.function).result)
            });
            self.input.insert_step(position + repeat, step);
            if let Some(first) = first {
                let (previous, own) =
                    (Pointer::Result((position + repeat - 1) as u32), Pointer::Result((position + repeat) as u32));
                self.input.redirect(|pointer| (pointer == previous).then_some(own));
                self.input.object_mut(first).set_pointer(0, previous);
            }
        }
        true
    }

    /// A call with arguments that the function's own search found, or else with blank ones.
    fn borrow_step(&mut self, function: FunctionId, position: usize) -> Step {
        let sample = self.rng.choice(&self.library[function.index()]).filter(|_| ADDS_BLANK_CALL.miss(self.rng));
        let mut step = sample
            .and_then(|sample| self.input.import(&sample.input, position).pop())
            .unwrap_or_else(|| Step::new(function));
        for &ty in self.subject.program.signature(function).parameters.iter().skip(step.arguments.len()) {
            step.arguments.push(self.input.add_value(self.types(), ty));
        }
        step
    }

    /// Lets another function make, set up or work on an object that the last call is given.
    fn add_collaborator(&mut self) -> bool {
        let (types, last) = (self.types(), self.input.steps.len() - 1);
        let Some(&collaborator) = self.rng.choice(&self.facts.collaborators) else { return false };
        let Some(&ours) = self.input.steps[last].arguments.get(collaborator.parameter) else { return false };
        let Some(mut pointer) = self.input.object(ours).pointer(0) else { return false };
        let Some(takes_at) = collaborator.takes_at else {
            let step = self.borrow_step(collaborator.function, 0);
            self.input.insert_step(0, step);
            let replaced = self.input.object(ours).pointer(0).filter(|pointer| !pointer.is_null());
            self.input.redirect(|pointer| (Some(pointer) == replaced).then_some(Pointer::Result(0)));
            self.input.object_mut(ours).set_pointer(0, Pointer::Result(0));
            return true;
        };
        if collaborator.returns_it && IGNORES_RETURNED_OBJECT.miss(self.rng) {
            let step = self.borrow_step(collaborator.function, last);
            let given = if matches!(pointer, Pointer::Result(_)) { pointer } else { Pointer::Null };
            let theirs = step.arguments[takes_at];
            self.input.insert_step(last, step);
            self.input.object_mut(theirs).set_pointer(0, given);
            self.input.object_mut(ours).set_pointer(0, Pointer::Result(last as u32));
            return true;
        }
        if last == 0 && (pointer.is_null() || self.rng.bool()) {
            pointer = self.input.fresh_target(types, ours, self.input.object(ours).element);
            self.input.object_mut(ours).set_pointer(0, pointer);
        }
        let earliest = if let Pointer::Result(maker) = pointer { maker as usize + 1 } else { 0 };
        let position = if self.rng.bool() { last } else { self.rng.usize(earliest.min(last)..=last) };
        let step = self.borrow_step(collaborator.function, position);
        self.input.object_mut(step.arguments[takes_at]).set_pointer(0, pointer);
        self.input.insert_step(position, step);
        true
    }
}
