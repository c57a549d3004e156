//! Answers calls of stubs and allocators from the input, within what the real function could have answered.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::runner::InputEnvironment;
use super::{Answer, CallRecord, Mode, OBJECT_LIMIT, Object, ObjectId, RegionKind, Source, element_size};
use dtl_c::library::{self, Extent, Promise};
use dtl_ir::{
    CallPolicy, Comparison, Domain, Function, FunctionId, Scalar, TypeId, VariableId, address, mask, sign_extend,
};
use dtl_vm::memory::{ObjectKind, UNINITIALISED, UNREAD};
use dtl_vm::{Machine, Reply, Stop, StubCall, Value};

/// The last of this many answers serves all later calls in a step.
pub const ANSWER_LIMIT: u32 = 128;
const LOGGED_CALL_LIMIT: usize = 2000;
/// What answering a call costs, in ordinary instructions.
const STUB_STEPS: u64 = 30;

/// Memory that a stub may write through one of its arguments.
#[derive(Clone, Copy)]
struct Outlet {
    address: u64,
    element: TypeId,
    size: u32,
    /// The size in bytes of a string that must end in a NUL is one more.
    is_text: bool,
    /// Whether it is written unless the search decides otherwise.
    is_expected: bool,
}

/// Whether another file may put its own definition in this one's place, and a row can do the same. The test program
/// stubs defined functions on x86-64 only.
pub fn can_be_replaced(function: &Function) -> bool {
    let attributes = &function.attributes;
    function.policy == CallPolicy::Defined
        && attributes.is_replaceable()
        && !attributes.is_always_inline
        && cfg!(target_arch = "x86_64")
}

impl InputEnvironment<'_> {
    pub fn answer(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        machine.charge(STUB_STEPS);
        let types = &self.program.types;
        let result_type = types.function(call.signature).ok_or(Stop::Rejected)?.result;
        let is_replaceable = self.program.functions.get(call.callee.index()).is_some_and(can_be_replaced);
        if call.has_real_function && !is_replaceable && types.pointee(result_type).is_none() {
            return Ok(Reply::Real);
        }
        if self.schema.rules.real.contains(&call.callee) {
            return Ok(Reply::Real);
        }
        let (counter, number) = self.count_call(machine, call);
        let position = number.min(ANSWER_LIMIT - 1) as usize;
        let mode = self.answers(call.callee).get(position).map_or(Mode::Usual, |answer| answer.mode);
        let never_returns =
            self.program.functions.get(call.callee.index()).is_some_and(|function| function.never_returns);
        match mode {
            Mode::Stops => return Err(Stop::Stopped),
            Mode::Usual if call.has_real_function => return Ok(Reply::Real),
            _ if never_returns => return Err(Stop::Stopped),
            Mode::Fails if !is_replaceable => return Ok(Reply::Result(Value::default())),
            Mode::Usual | Mode::Fails => {}
        }

        let promise = self.schema.promises.get(call.callee.index()).copied().flatten();
        let is_repeat = number >= ANSWER_LIMIT;
        machine.symbolic.is_approximate |= is_repeat;
        let result = match (types.scalar(result_type), call.result_address) {
            (Some(scalar), _) if is_repeat && scalar.domain != Domain::Pointer => self.call_counts[counter].2,
            (Some(_), _) if is_repeat => return Err(Stop::Rejected),
            (Some(scalar), _) => {
                let object = self.result_object(call.callee, position, result_type);
                self.scalar_result(machine, call, object, scalar, promise)?
            }
            (None, Some(address)) => {
                let (object, size) =
                    (self.result_object(call.callee, position, result_type), element_size(types, result_type));
                self.write_over(machine, object, address, size)?;
                Value::default()
            }
            (None, None) => Value::default(),
        };
        self.call_counts[counter].2 = result;

        let width = types.scalar(result_type).map_or(64, |scalar| scalar.width);
        let is_length = |position: &usize| {
            types.pointee(call.types[position - 1].ty).is_some() && types.integer(call.types[*position].ty).is_some()
        };
        let length = (1..call.arguments.len()).find(is_length).filter(|_| types.integer(result_type).is_some());
        let is_negative = types.scalar(result_type).is_some_and(|scalar| scalar.domain == Domain::Signed)
            && sign_extend(result.bits, width) < 0;
        self.log.overstates_a_transfer |=
            !is_negative && length.is_some_and(|position| result.bits > call.arguments[position].bits);
        let failure = promise
            .and_then(|promise| promise.failure)
            .filter(|failure| failure.result == sign_extend(result.bits, width));
        match (failure, self.schema.errno) {
            (Some(library::Failure { errors: [likeliest, ..], .. }), Some(errno)) => {
                self.add_effect(call.callee, position, errno, *likeliest as u64)
            }
            (Some(_), _) => {}
            (None, _) => self.write_outputs(machine, call, position, promise, result)?,
        }
        let effects = self.answers(call.callee).get(position).map(|answer| answer.effects.clone()).unwrap_or_default();
        for (variable, object) in effects {
            if promise.is_none() || failure.is_some() {
                self.apply_effect(machine, call, variable, object)?;
            }
        }
        Ok(Reply::Result(result))
    }

    fn answers(&self, callee: FunctionId) -> &[Answer] {
        self.input.steps[self.log.step].answers(callee)
    }

    /// Logs the call. Gives the position of its function's counter, and how many calls came before.
    pub fn count_call(&mut self, machine: &Machine, call: &StubCall) -> (usize, u32) {
        let counter = self.call_counts.iter().position(|(callee, ..)| *callee == call.callee).unwrap_or_else(|| {
            self.call_counts.push((call.callee, 0, Value::default()));
            self.call_counts.len() - 1
        });
        let number = self.call_counts[counter].1;
        self.call_counts[counter].1 += 1;
        self.log.has_more_calls |= self.log.calls.len() == LOGGED_CALL_LIMIT;
        if !self.log.has_more_calls {
            let (step, callee, is_allocator) = (self.log.step as u32, call.callee, call.has_real_function);
            let positions = 0..if self.observer.is_some() { call.arguments.len().min(32) } else { 0 };
            let mut filled = 0;
            for position in positions {
                if let Some(bytes) = self.filled_struct(machine, call, position) {
                    filled |= 1 << position;
                    self.log.sent = FxBuildHasher.hash_one((self.log.sent, bytes));
                }
            }
            self.log.calls.push(CallRecord { step, callee, number, is_allocator, writable: 0, filled });
            if self.observer.is_some() {
                self.log
                    .arguments
                    .push(call.types.iter().zip(call.arguments).map(|(ty, value)| (*ty, value.bits)).collect());
            }
        }
        (counter, number)
    }

    /// A new answer repeats the number before it, as a table's last answer would.
    fn result_object(&mut self, callee: FunctionId, position: usize, ty: TypeId) -> ObjectId {
        let answers = self.answers(callee);
        if let Some(object) = answers.get(position).and_then(|answer| answer.result) {
            return object;
        }
        let previous = position.checked_sub(1).and_then(|previous| answers.get(previous)?.result);
        let bytes = previous.map(|object| self.input.object(object).bytes.clone()).unwrap_or_default();
        let object = self.input.add(Object { bytes, ..Object::new(ty, element_size(&self.program.types, ty)) });
        self.input.step_mut(self.log.step).answer_mut(callee, position).result = Some(object);
        object
    }

    fn scalar_result(
        &mut self,
        machine: &mut Machine,
        call: &StubCall,
        object: ObjectId,
        scalar: Scalar,
        promise: Option<&Promise>,
    ) -> Result<Value, Stop> {
        let ty = self.input.object(object).element;
        let argument = |position: usize| call.arguments.get(position).copied().unwrap_or_default();
        let constant = |number: i64| Value::from(number as u64 & mask(scalar.width));
        let is_integer = matches!(scalar.domain, Domain::Signed | Domain::Unsigned);
        let (low, high) = match promise.filter(|_| is_integer).map(|promise| promise.result) {
            Some(library::Answer::Range { low, high }) => (constant(low), constant(high)),
            Some(library::Answer::UpToArgument { low, argument: position }) => (constant(low), argument(position)),
            Some(library::Answer::Argument(position)) => {
                let size = u32::from(scalar.width / 8);
                if self.input.object(object).read(0, size) != constant(-1).bits {
                    self.input.object_mut(object).write(0, size, argument(position).bits & 0xFF);
                }
                (constant(-1), constant(0xFF))
            }
            _ => return self.read_leaf(machine, object, 0, ty, Source::Stub),
        };
        self.read_within(machine, call, object, scalar, [low, high])
    }

    /// Reads a number, after bringing it into a range that the search is then held to.
    fn read_within(
        &mut self,
        machine: &mut Machine,
        call: &StubCall,
        object: ObjectId,
        scalar: Scalar,
        [low, high]: [Value; 2],
    ) -> Result<Value, Stop> {
        let size = u32::from(scalar.width / 8);
        for (bound, comparison) in [(high, Comparison::Greater), (low, Comparison::Less)] {
            if comparison.apply(scalar, self.input.object(object).read(0, size), bound.bits & mask(scalar.width)) {
                self.input.object_mut(object).write(0, size, bound.bits);
            }
        }
        let value = self.read_leaf(machine, object, 0, self.input.object(object).element, Source::Stub)?;
        machine.symbolic.assume(call.site, Comparison::GreaterOrEqual, scalar, value, low);
        machine.symbolic.assume(call.site, Comparison::LessOrEqual, scalar, value, high);
        Ok(value)
    }

    fn add_effect(&mut self, callee: FunctionId, position: usize, variable: VariableId, bits: u64) {
        let has_it = |answer: &Answer| answer.effects.iter().any(|(own, _)| *own == variable);
        if !self.answers(callee).get(position).is_some_and(has_it) {
            let object = self.input.add_value(&self.program.types, self.program.variable(variable).ty);
            self.input.object_mut(object).write(0, 4, bits);
            self.input.step_mut(self.log.step).answer_mut(callee, position).effects.push((variable, object));
        }
    }

    fn apply_effect(
        &mut self,
        machine: &mut Machine,
        call: &StubCall,
        variable: VariableId,
        object: ObjectId,
    ) -> Result<(), Stop> {
        let ty = self.program.variable(variable).ty;
        let scalar = self.program.types.scalar(ty).ok_or(Stop::Rejected)?;
        let value = match machine.errno() == Some(variable) {
            true => self.read_within(machine, call, object, scalar, [1.into(), (libc::EHWPOISON as u64).into()])?,
            false => self.read_leaf(machine, object, 0, ty, Source::Stub)?,
        };
        machine.store(self, address::of_variable(variable).into(), scalar, value)
    }

    fn write_outputs(
        &mut self,
        machine: &mut Machine,
        call: &StubCall,
        answer: usize,
        promise: Option<&Promise>,
        result: Value,
    ) -> Result<(), Stop> {
        for position in 0..call.arguments.len().min(32) {
            let Some(outlet) = self.outlet(machine, call, position, promise, result) else { continue };
            machine.note_approximation();
            if let Some(record) = self.log.calls.last_mut().filter(|_| promise.is_none()) {
                record.writable |= 1 << position;
            }
            let writes = self.answers(call.callee).get(answer).map_or(&[][..], |answer| &answer.writes);
            let decision = writes.iter().find(|(own, _)| *own as usize == position).map(|(_, object)| *object);
            let object = match decision {
                Some(Some(object)) => object,
                Some(None) => continue,
                None if !outlet.is_expected => continue,
                None => {
                    let object = self.input.add(Object::new(outlet.element, 0));
                    let writes = &mut self.input.step_mut(self.log.step).answer_mut(call.callee, answer).writes;
                    writes.push((position as u32, Some(object)));
                    object
                }
            };
            let size = outlet.size + u32::from(outlet.is_text);
            if (self.input.object(object).element, self.input.object(object).size) != (outlet.element, size) {
                let types = &self.program.types;
                let is_opaque = types.pointee(call.types[position].ty).is_some_and(|target| types.is_void(target));
                let object = self.input.object_mut(object);
                (object.element, object.size, object.is_opaque) = (outlet.element, size, is_opaque);
            }
            if outlet.is_text && self.input.object(object).read(outlet.size, 1) != 0 {
                self.input.object_mut(object).write(outlet.size, 1, 0);
            }
            self.write_over(machine, object, outlet.address, size)?;
        }
        Ok(())
    }

    /// The struct that an argument points at, if that is no input or variable and holds more than zeros.
    fn filled_struct<'m>(&self, machine: &'m Machine, call: &StubCall, position: usize) -> Option<&'m [u8]> {
        let (types, pointer) = (&self.program.types, call.arguments[position].bits);
        let target = call.types.get(position).and_then(|argument| types.pointee(argument.ty));
        let size = target.filter(|&target| types.record(target).is_some()).and_then(|target| types.size(target));
        let (memory, start) = (address::object(pointer), address::offset(pointer) as usize);
        let is_own = machine
            .memory
            .object(memory)
            .is_some_and(|object| matches!(object.kind, ObjectKind::Local | ObjectKind::Heap))
            && self.regions_over(memory).next().is_none();
        let range = start..start.saturating_add(size.filter(|_| is_own)? as usize);
        let (bytes, states) = (machine.memory.bytes(memory).get(range.clone())?, &machine.memory.states(memory)[range]);
        bytes.iter().zip(states).any(|(&byte, &state)| byte != 0 && state & UNINITIALISED == 0).then_some(bytes)
    }

    /// Makes these bytes unread inputs again, whose values come from the object.
    fn write_over(&mut self, machine: &mut Machine, object: ObjectId, at: u64, size: u32) -> Result<(), Stop> {
        let position = machine.writable(self, at, size.into())?;
        machine.memory.arena().1[position..position + size as usize].fill(UNREAD);
        machine.charge(u64::from(size / 32));
        self.lay(object, at, size, RegionKind::Written, Source::Stub)
    }

    fn outlet(
        &self,
        machine: &Machine,
        call: &StubCall,
        position: usize,
        promise: Option<&Promise>,
        result: Value,
    ) -> Option<Outlet> {
        let types = &self.program.types;
        let (address, declared) = (call.arguments[position].bits, types.pointee(call.types[position].ty)?);
        let is_fixed = position < types.function(call.signature)?.parameters.len();
        let memory = machine.memory.object(address::object(address))?;
        let is_writable = matches!(memory.kind, ObjectKind::Local | ObjectKind::Heap | ObjectKind::Variable);
        if types.get(declared).is_const
            || !is_writable
            || !(is_fixed || promise.is_some() || !types.function(call.signature)?.is_variadic)
        {
            return None;
        }
        let original = call.types[position].pointee.filter(|&ty| types.size(ty).is_some() && types.can_be_named(ty));
        let element = if types.is_void(declared) { original.unwrap_or(self.schema.unsigned(8)) } else { declared };
        let stride = types.size(element).filter(|&size| size > 0)?;
        let start = machine.memory.position(address, stride)? - machine.memory.range(address::object(address)).start;
        let room = u64::from(memory.size) - start as u64;
        let number = |position: usize| call.arguments.get(position).map_or(0, |argument| argument.bits);
        let (mut element, mut is_text) = (element, false);
        let size = match promise.map(|promise| promise.extent(position)) {
            Some(None) => return None,
            Some(Some(Extent::Object)) => stride,
            Some(Some(Extent::Elements(count))) => stride * count,
            Some(Some(extent @ (Extent::ResultBytes | Extent::ResultItems { .. }))) => {
                let item = if let Extent::ResultItems { item_size } = extent { number(item_size) } else { 1 };
                let size = result.bits.checked_mul(item).filter(|&size| size <= 16 * OBJECT_LIMIT)?;
                if !size.is_multiple_of(stride) {
                    element = self.schema.unsigned(8);
                }
                size
            }
            Some(Some(Extent::Text { capacity })) => {
                is_text = true;
                number(capacity).min(OBJECT_LIMIT).checked_sub(1)?
            }
            Some(Some(Extent::EachFromHere)) => {
                is_text = stride == 1 && room > 1;
                if is_text { room.min(OBJECT_LIMIT) - 1 } else { stride }
            }
            None => {
                // A number right after the pointer is taken as its length, if it can be.
                let has_length = call.types.get(position + 1).is_some_and(|next| types.integer(next.ty).is_some());
                let unit = if types.is_void(declared) { 1 } else { stride };
                let length = number(position + 1)
                    .checked_mul(unit)
                    .filter(|&size| has_length && (stride..=room).contains(&size));
                let size = length.unwrap_or(if stride == 1 { room } else { stride }).min(OBJECT_LIMIT.max(stride));
                size - size % stride
            }
        };
        let first = start..start + stride as usize;
        let (bytes, states) = (
            &machine.memory.bytes(address::object(address))[first.clone()],
            &machine.memory.states(address::object(address))[first],
        );
        let is_blank_local = memory.kind == ObjectKind::Local && bytes.iter().all(|&byte| byte == 0);
        let was_written = self
            .regions_over(address::object(address))
            .any(|region| self.log.regions[region].kind == RegionKind::Written);
        let is_expected = promise.is_some()
            || states.iter().all(|&state| state == UNINITIALISED)
            || is_blank_local
            || (was_written && stride <= 8);
        (size > 0).then_some(Outlet { address, element, size: size as u32, is_text, is_expected })
    }
}
