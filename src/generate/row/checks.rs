//! The `then` of a step: a `?` for what its path changes, prints and calls.

use super::Writer;
use super::names::{Base, Place};
use crate::search::input::{CallRecord, Change, ObjectId, Root, RunResult, element_size};
use dtl_grammar::{Clause, Expression, ExpressionKind};
use dtl_ir::{Origin, Rank, TypeId, TypeKind, VariableId, VariableScope, address};
use dtl_vm::{ArgumentType, LOWEST_DEVICE_ADDRESS};

/// The most that one row checks, so that a person can still fill it in.
const PLACE_LIMIT: usize = 8;
const ELEMENT_LIMIT: u32 = 16;
const CALL_LIMIT: usize = 6;
const REGISTER_LIMIT: usize = 4;
/// The limit on calls or registers in a row that is written to catch a mutant which changes them.
const TELLING_LIMIT: usize = 32;

impl Writer<'_> {
    pub fn checks(&self, step: usize, changes: &[Change], outcome: RunResult) -> Vec<Clause> {
        let (mut checks, is_last) = (Vec::new(), step + 1 == self.input.steps.len());
        if outcome.is_ok() {
            for change in changes.iter().filter(|change| !change.is_freed) {
                checks.extend(self.changed_places(change, changes, is_last));
            }
            checks.retain(|check| !self.macros.hide_a_member_of(&check.subject));
            checks.truncate(PLACE_LIMIT);
            let mut telling =
                self.contrast.changes.iter().flat_map(|change| self.changed_places(change, changes, is_last));
            checks.extend(telling.next().filter(|check| !checks.contains(check)));
            let written = self.log.devices.iter().filter(|device| device.step as usize == step && device.writes > 0);
            let limit = if self.contrast.sends_otherwise[1] { TELLING_LIMIT } else { REGISTER_LIMIT };
            checks.extend(written.take(limit).map(|device| {
                let name = self.register(device);
                let can_be_watched = cfg!(target_arch = "x86_64") && (2..=ELEMENT_LIMIT).contains(&device.writes);
                let is_scripted = self.input.steps[step]
                    .registers
                    .iter()
                    .any(|register| register.address == device.address && !register.is_plain);
                ask(if can_be_watched || is_scripted { Expression::builtin("writes").call(vec![name]) } else { name })
            }));
        }
        let streams = ["stdout", "stderr"].map(|stream| ask(Expression::builtin(stream)));
        // What a failed `assert` prints names the program and the folder, so it is not worth checking.
        if outcome != Err(dtl_vm::Fault::FailedAssert.into()) && self.input.steps.len() == 1 {
            let printed = streams.iter().zip(self.runner.machine.output());
            checks
                .extend(printed.filter(|(_, output)| (1..400).contains(&output.len())).map(|(check, _)| check.clone()));
        }
        let silent = streams.into_iter().zip(self.contrast.is_silent);
        checks.extend(silent.filter(|(_, is_silent)| *is_silent).map(|(check, _)| check));
        checks.extend(self.call_checks(step));
        checks.extend(self.contrast.uncalled.and_then(|stub| self.callee_name(stub)).map(|name| called(name, 0)));
        checks
    }

    /// The checks of a step that only prepares the last one: its calls, if it calls a stub that no other step does.
    pub fn checks_on_the_way(&self, step: usize) -> Vec<Clause> {
        let is_shared = |call: &CallRecord| {
            self.log.calls.iter().any(|other| other.callee == call.callee && other.step != call.step)
        };
        let has_own_call = self.calls(step).any(|call| !call.has_real_function && !is_shared(call));
        if has_own_call && self.input.steps[step].times == 1 { self.call_checks(step) } else { Vec::new() }
    }

    /// Whether the expression that names an object still leads to it after the call.
    fn is_still_named(&self, object: ObjectId, changes: &[Change]) -> bool {
        let Some((holder, offset)) = self.names.objects.get(&object).and_then(|name| name.owner) else {
            // The parameters of earlier steps are out of scope.
            return !self.input.steps.iter().rev().skip(1).any(|step| step.arguments.contains(&object));
        };
        let is_holder = |change: &&Change| match change.root {
            Root::Object(other) => other == holder,
            Root::Variable(variable) => self.input.variable(variable) == Some(holder),
        };
        let is_moved = |change: &Change| {
            change.is_freed
                || change
                    .bytes
                    .iter()
                    .any(|(byte, _)| (offset..offset + u32::from(self.types.layout.pointer_bytes)).contains(byte))
        };
        !changes.iter().find(is_holder).is_some_and(is_moved) && self.is_still_named(holder, changes)
    }

    /// Whether a stub's `do` sets the variable. Checking that value would test only the row itself.
    fn is_set_by_stub(&self, variable: VariableId) -> bool {
        let answers = self.input.steps.iter().flat_map(|step| &step.scripts).flat_map(|script| &script.answers);
        answers
            .flat_map(|answer| &answer.effects)
            .any(|(own, object)| *own == variable && !self.leaves(*object).is_empty())
    }

    fn changed_places(&self, change: &Change, changes: &[Change], is_last: bool) -> Vec<Clause> {
        let offsets: Vec<u32> = change.bytes.iter().map(|(offset, _)| *offset).collect();
        let mut checks = Vec::new();
        let place = |offset: u32| match change.root {
            Root::Object(object) => self.place(object, offset).filter(|_| self.is_still_named(object, changes)),
            Root::Variable(id) => {
                let (variable, last) = (self.program.variable(id), self.input.steps.last()?.function);
                let is_visible = variable.scope == VariableScope::File
                    && (!matches!(variable.origin, Origin::Model | Origin::Linked)
                        || Some(id) == self.runner.schema().errno)
                    && !(self.is_row && self.program.function(last).parameter_names.contains(&variable.name))
                    && !self.is_set_by_stub(id);
                is_visible.then(|| Place::new(Expression::name(&variable.name), variable.ty, offset))
            }
        };
        if let Root::Object(object) = change.root
            && let Some(Base::Pointer { pointer, offset: 0, is_typed: true, .. }) =
                self.names.objects.get(&object).and_then(|name| name.base.as_ref())
            && let Some(check) = self
                .array_check(pointer, self.input.object(object).element, &offsets, false)
                .filter(|_| place(0).is_some())
        {
            return vec![check];
        }
        let mut next = 0;
        while let Some(&offset) = offsets.get(next).filter(|_| checks.len() < PLACE_LIMIT) {
            let Some(start) = place(offset) else { break };
            let within = |place: &Place| {
                let (start, size) = (offset - place.offset, self.types.size(place.ty).unwrap_or(u32::MAX.into()));
                offsets[next..]
                    .iter()
                    .map(move |later| later - start)
                    .take_while(move |&inside| u64::from(inside) < size)
                    .collect::<Vec<_>>()
            };
            let as_array = |place: &Place| match self.types.kind(place.ty) {
                TypeKind::Array { length: Some(1), .. } => None,
                TypeKind::Array { element, length } => {
                    // A NUL that was there before is no change, but with it the characters read as a string.
                    let changed = within(place);
                    let is_text = self.types.integer(*element).is_some_and(|integer| integer.rank == Rank::PlainChar)
                        && changed.last().is_some_and(|&last| u64::from(last) + 1 < length.unwrap_or(0))
                        && change.bytes[next..next + changed.len()]
                            .iter()
                            .all(|(_, byte)| (b' '..=b'~').contains(byte));
                    self.array_check(&place.lvalue, *element, &changed, is_text)
                }
                _ => None,
            };
            // What `setjmp` saves is private to the C library, so it gets no check.
            let is_opaque = |place: &Place| {
                self.types.record(place.ty).is_some_and(|record| record.tag.as_deref() == Some("__jmp_buf_tag"))
            };
            let place = start.descend(self.types, self.viewed_type(change.root, offset), |place| {
                is_opaque(place) || as_array(place).is_some()
            });
            let is_scalar = self.types.scalar(place.ty).is_some();
            let question = |place: &Place| {
                let at = self.address_of(change.root, offset - place.offset).filter(|_| is_last);
                self.question(place.ty, at.and_then(|at| self.runner.machine.memory.load_plain::<8>(at)).unwrap_or(0))
            };
            let check =
                as_array(&place).or_else(|| is_scalar.then(|| Clause::equal(place.lvalue.clone(), question(&place))));
            next += if place.is_bit_field || check.is_none() { 1 } else { within(&place).len().max(1) };
            checks.extend(check.filter(|check| !checks.contains(check)));
        }
        checks
    }

    fn address_of(&self, root: Root, offset: u32) -> Option<u64> {
        let start = match root {
            Root::Variable(variable) => address::of_variable(variable),
            Root::Object(object) => {
                address::of_object(self.log.regions.iter().find(|region| region.object == object)?.memory)
            }
        };
        Some(start + u64::from(offset))
    }

    /// The type of the member through which the run used this byte of a union.
    fn viewed_type(&self, root: Root, offset: u32) -> Option<TypeId> {
        let at = self.address_of(root, offset)?;
        let (&viewed, &ty) = self.log.views.range(..=at).next_back()?;
        (at - viewed < element_size(self.types, ty).into()).then_some(ty)
    }

    /// One check for an array of numbers in which several of the leading elements changed.
    fn array_check(&self, array: &Expression, element: TypeId, offsets: &[u32], with_next: bool) -> Option<Clause> {
        self.types.scalar(element).filter(|_| self.types.pointee(element).is_none())?;
        let mut indices: Vec<u32> = offsets.iter().map(|offset| offset / element_size(self.types, element)).collect();
        indices.dedup();
        let count = (indices.last()? + 1 + u32::from(with_next)).min(ELEMENT_LIMIT);
        let leading = indices.iter().filter(|&&index| index < count).count() as u32;
        (leading >= 2 && leading * 3 >= count)
            .then(|| Clause::equal(array.clone(), Expression::pending().repeated(count)))
    }

    fn call_checks(&self, step: usize) -> Vec<Clause> {
        let is_stub = |call: &&CallRecord| call.step as usize == step && !call.has_real_function;
        let calls: Vec<_> = self.log.calls.iter().zip(&self.log.arguments).filter(|(call, _)| is_stub(call)).collect();
        let named: Vec<_> = calls
            .iter()
            .filter_map(|(call, arguments)| Some((self.callee_name(call.callee)?, (*call, *arguments))))
            .collect();
        if self.log.has_more_calls {
            return Vec::new();
        }
        let limit = if self.contrast.sends_otherwise[0] { TELLING_LIMIT } else { CALL_LIMIT };
        if named.len() <= limit && named.iter().any(|(_, (_, arguments))| !arguments.is_empty()) {
            return named
                .iter()
                .map(|(name, (call, arguments))| Clause::of(name.clone().call(self.call_arguments(call, arguments))))
                .collect();
        }
        let runs: Vec<Clause> =
            named.chunk_by(|left, right| left.0 == right.0).map(|run| called(run[0].0.clone(), run.len())).collect();
        match named.first().filter(|_| runs.len() > limit) {
            Some((first, _)) => vec![called(first.clone(), named.iter().filter(|(name, _)| name == first).count())],
            None => runs,
        }
    }

    /// A `?` for each argument that is a number or data to send, and `_` for a buffer that the stub is to fill.
    fn call_arguments(&self, call: &CallRecord, arguments: &[(ArgumentType, u64)]) -> Vec<Expression> {
        let answer = self.input.steps[call.step as usize].answers(call.callee).get(call.number as usize);
        let callee = self.program.functions.get(call.callee.index());
        let lacks_prototype = callee.is_some() && !self.program.signature(call.callee).has_prototype;
        let expectation = |(position, (argument, bits)): (usize, &(ArgumentType, u64))| {
            let Some(target) = self.types.pointee(argument.ty) else {
                // Where no prototype gives it a type, a `?` is read as an `int`.
                let is_int = self.types.integer(argument.ty).is_some_and(|integer| integer.rank == Rank::Int);
                let has_type = !argument.is_extra || (lacks_prototype && is_int);
                return if has_type && self.types.scalar(argument.ty).is_some() {
                    Expression::pending()
                } else {
                    Expression::any()
                };
            };
            // Many drivers take the data to send through a pointer that is not `const`.
            let is_filled_by_unit = call.writable >> position.min(31) & 1 == 1
                && !answer.is_some_and(|answer| answer.writes.iter().any(|(way, _)| way.position as usize == position))
                && !self.log.regions.iter().any(|region| region.memory == address::object(*bits));
            let mut later = arguments[position..].iter().skip_while(|(next, _)| self.types.pointee(next.ty).is_some());
            let length = later.next().filter(|(next, length)| {
                self.types.integer(next.ty).is_some() && (1..=ELEMENT_LIMIT.into()).contains(length)
            });
            let (is_const, rank) =
                (self.types.get(target).is_const, self.types.integer(target).map(|integer| integer.rank));
            let holds_bytes = argument.pointee.is_some_and(|element| self.types.size(element) == Some(1));
            match (rank, length) {
                _ if call.filled >> position.min(31) & 1 == 1 && !argument.is_extra && self.is_small_struct(target) => {
                    Expression::pending().address()
                }
                _ if argument.is_extra
                    || (*bits as i64) < LOWEST_DEVICE_ADDRESS as i64
                    || !(is_const || is_filled_by_unit) =>
                {
                    Expression::any()
                }
                (Some(Rank::PlainChar), _) if is_const => Expression::pending(),
                (Some(Rank::Char), Some((_, length))) => Expression::pending().repeated(*length),
                (None, Some((_, length))) if self.types.is_void(target) && holds_bytes => {
                    Expression::pending().repeated(*length)
                }
                _ => Expression::any(),
            }
        };
        let mut expectations: Vec<Expression> = arguments.iter().enumerate().map(expectation).collect();
        while expectations.pop_if(|last| last.kind == ExpressionKind::Any).is_some() {}
        expectations
    }
}

/// `subject = ?`.
fn ask(subject: Expression) -> Clause {
    Clause::equal(subject, Expression::pending())
}

/// `stub() times N`.
fn called(stub: Expression, times: usize) -> Clause {
    Clause::of(stub.call(Vec::new())).repeated(times)
}
