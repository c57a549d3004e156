//! Variants of the calls before the last one: they reach state that a row cannot set directly.

use super::Mutator;
use crate::search::input::Pointer;
use crate::search::tuning::mutate::{LONGEST_SEQUENCE, REPETITIONS, SequenceChange};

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
                if count > 1 || !self.facts.state_setters.is_empty() || self.facts.takes_objects =>
            {
                self.repeat_step()
            }
            SequenceChange::CallStateSetter if !self.facts.state_setters.is_empty() => {
                let function = self.facts.state_setters[self.rng.usize(..self.facts.state_setters.len())];
                let position = if self.rng.bool() { count - 1 } else { self.rng.usize(..count) };
                // Only the last step's function is fixed, so a call of it may also come after all the others.
                let position =
                    if function == self.input.steps[count - 1].function && self.rng.bool() { count } else { position };
                let step = self.insert_call(function, position);
                self.pass_earlier_blocks(step);
                true
            }
            _ => self.facts.takes_objects && self.change_objects(),
        }
    }

    /// Gives each `void *` of a step what some earlier call has returned, as a pool's `free` needs it.
    fn pass_earlier_blocks(&mut self, step: usize) {
        let (program, types) = (self.subject.program, self.types());
        let is_block = |ty| types.pointee(ty).is_some_and(|target| types.is_void(target));
        let makers: Vec<usize> =
            (0..step).filter(|&own| is_block(program.signature(self.input.steps[own].function).result)).collect();
        for holder in self.input.steps[step].arguments.clone() {
            if is_block(self.input.object(holder).element)
                && let Some(&maker) = self.rng.choice(&makers)
            {
                self.input.object_mut(holder).set_pointer(0, Pointer::Result(maker as u32));
            }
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
                    (_, Some(Pointer::Into { object: target, .. }))
                        if self.input.is_genuine && !self.base.log.set_up.contains(&target) =>
                    {
                        let mut copy = self.input.object(target).clone();
                        copy.write(0, 1, copy.read(0, 1).max(u64::from(b'a')) + repeat as u64);
                        let copy = Pointer::to(self.input.add(copy));
                        self.input.object_mut(object).set_pointer(0, copy);
                    }
                    (_, Some(Pointer::Into { .. })) if !self.input.is_genuine => {
                        self.input.object_mut(object).pointers.clear()
                    }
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
}
