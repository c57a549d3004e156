//! Answers calls from the input, within what the real function could have answered.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::customs::Reading;
use super::outlets::Outlet;
use super::runner::InputEnvironment;
use super::{
    Answer, CallRecord, Mode, OBJECT_LIMIT, Object, ObjectId, RegionKind, Source, StubRole, element_size, is_in_pointer,
};
use crate::table::has_pointers;
use dtl_c::library::{self, Extent, Promise};
use dtl_ir::{
    CallPolicy, Comparison, Domain, Function, FunctionId, Member, Origin, Scalar, TypeId, TypeKind, Types, address,
    mask, sign_extend,
};
use dtl_vm::memory::{ObjectKind, UNREAD};
use dtl_vm::{Machine, Reply, Stop, StubCall, Value};

/// The last of this many answers serves all later calls in a step. As a last resort, each call that is logged gets its own.
pub const ANSWER_LIMIT: u32 = 128;
pub const LOGGED_CALL_LIMIT: usize = 2000;
/// What answering a call costs, in ordinary instructions.
const STUB_STEPS: u64 = 30;
/// In bytes: a stub writes all of a larger struct, or nothing.
const LARGEST_CHANGED_STRUCT: u32 = 1024;

/// Whether another file may put its own definition in this one's place.
pub fn can_be_replaced(function: &Function) -> bool {
    function.policy == CallPolicy::Defined && function.attributes.is_replaceable()
}

impl InputEnvironment<'_> {
    pub fn answer(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        machine.charge(STUB_STEPS);
        let types = &self.program.types;
        let result_type = types.function(call.signature).ok_or(Stop::Rejected)?.result;
        let is_replaceable = self.program.functions.get(call.callee.index()).is_some_and(can_be_replaced);
        let promise = self.schema.promises.get(call.callee.index()).copied().flatten();
        let can_fail = types.pointee(result_type).is_some() || promise.is_some_and(|own| own.failure.is_some());
        if call.has_real_function && !is_replaceable && (!can_fail || self.is_preparing()) {
            return Ok(Reply::Real);
        }
        if self.schema.rules.real.contains(&call.callee) {
            return Ok(Reply::Real);
        }
        let (counter, number) = self.count_call(machine, call);
        let position = self.input.steps[self.log.step].answer_position(call.callee, number);
        let mode = self.answers(call.callee).get(position).map_or(Mode::Usual, |answer| answer.mode);
        let never_returns =
            self.program.functions.get(call.callee.index()).is_some_and(|function| function.never_returns);
        if let Some(allocator) = self.allocator(machine, call) {
            self.note_role(StubRole::Allocator(allocator.kind));
            return Ok(Reply::Result(match mode {
                Mode::Stops => return Err(Stop::Stopped),
                Mode::Fails => Value::default(),
                Mode::Usual | Mode::Unlikely => allocator.allocate(machine, self, call)?,
            }));
        }
        let key = self.only_reads(call).then(|| (call.callee, self.portrait_of_call(machine, call)));
        let earlier = self.readings.iter().find(|own| Some(own.key) == key && mode == Mode::Usual);
        if let Some(&Reading { number, result, .. }) = earlier {
            self.note_role(StubRole::Reader(number));
            machine.note_approximation();
            return Ok(Reply::Result(result));
        }
        if !call.has_real_function && key.is_none() {
            self.readings.clear();
            machine.hand_over(call)?;
        }
        match mode {
            Mode::Stops => return Err(Stop::Stopped),
            Mode::Usual | Mode::Unlikely if call.has_real_function => return Ok(Reply::Real),
            _ if never_returns => return Err(Stop::Stopped),
            Mode::Fails if !is_replaceable => {
                // Code seldom asks why an allocation failed, and a row is shorter without the reason.
                if self.program.function(call.callee).policy != CallPolicy::Allocator {
                    self.add_likely_errno(call.callee, position, promise.and_then(|promise| promise.failure));
                }
                self.apply_effects(machine, call, position)?;
                let width = types.scalar(result_type).map_or(64, |scalar| scalar.width);
                return Ok(Reply::Result((self.schema.failure_of(call.callee) as u64 & mask(width)).into()));
            }
            Mode::Usual | Mode::Unlikely | Mode::Fails => {}
        }

        let is_unlikely = mode == Mode::Unlikely;
        let is_repeat = number as usize > position;
        machine.symbolic.is_approximate |= is_repeat;
        let result = match (types.scalar(result_type), call.result_address) {
            (Some(scalar), _) if is_repeat && scalar.domain != Domain::Pointer => self.call_counts[counter].2,
            (Some(_), _) if is_repeat => return Err(Stop::Rejected),
            (Some(scalar), _) => {
                let object = self.result_object(call.callee, position, result_type);
                let range = promise.map(|promise| if is_unlikely { promise.possible } else { promise.likely });
                self.scalar_result(machine, call, object, scalar, range)?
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
        if let Some(key) = key.filter(|_| !is_repeat) {
            self.note_role(StubRole::Reader(number));
            // One that is given only numbers reads something outside, which may change at any time.
            let has_struct = call.types.iter().any(|passed| types.pointee(passed.ty).is_some());
            self.readings.extend(has_struct.then_some(Reading { key, number, result }));
        }

        let width = types.scalar(result_type).map_or(64, |scalar| scalar.width);
        let is_length = |position: &usize| {
            types.pointee(call.types[position - 1].ty).is_some() && types.integer(call.types[*position].ty).is_some()
        };
        let length = (1..call.arguments.len()).find(is_length).filter(|_| types.integer(result_type).is_some());
        let is_negative = types.scalar(result_type).is_some_and(|scalar| scalar.domain == Domain::Signed)
            && sign_extend(result.bits, width) < 0;
        self.log.overstates_a_transfer |=
            !is_negative && length.is_some_and(|position| result.bits > call.arguments[position].bits);
        let failure = promise.and_then(|promise| promise.failure_for(sign_extend(result.bits, width)));
        self.add_likely_errno(call.callee, position, failure.filter(|_| !is_unlikely));
        let outlets = self.outlets(machine, call, position, promise, failure.is_some(), result.bits);
        self.write_outputs(machine, call, position, outlets, result)?;
        if promise.is_none() || failure.is_some() || is_unlikely {
            self.apply_effects(machine, call, position)?;
        }
        Ok(Reply::Result(result))
    }

    /// Of the call that was logged last.
    fn note_role(&mut self, role: StubRole) {
        if let Some(record) = self.log.calls.last_mut().filter(|_| !self.log.has_more_calls) {
            record.role = role;
            record.has_real_function |= matches!(role, StubRole::Allocator(_));
        }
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
            let (step, callee, has_real_function) = (self.log.step as u32, call.callee, call.has_real_function);
            let is_weak = self.program.functions.get(callee.index()).is_some_and(can_be_replaced);
            let is_listed = self.observer.is_some()
                && (!has_real_function || is_weak)
                && self.program.function(machine.code.source(call.site).0).origin != Origin::Linked
                && self.allocator(machine, call).is_none();
            if is_listed {
                self.log.sent = FxBuildHasher.hash_one((self.log.sent, callee, self.portrait_of_call(machine, call)));
            }
            for position in 0..if is_listed && self.keeps_messages { call.arguments.len() } else { 0 } {
                let message = self.message(machine, call, position);
                self.log.messages.extend(message.map(|message| ((step, callee, number, position), message)));
            }
            let role = StubRole::Plain;
            self.log.calls.push(CallRecord {
                step,
                callee,
                site: call.site,
                number,
                has_real_function,
                role,
                is_listed,
                writable: 0,
            });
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
        range: Option<library::Answer>,
    ) -> Result<Value, Stop> {
        let ty = self.input.object(object).element;
        let argument = |position: usize| call.arguments.get(position).copied().unwrap_or_default();
        let constant = |number: i64| Value::from(number as u64 & mask(scalar.width));
        let is_integer = matches!(scalar.domain, Domain::Signed | Domain::Unsigned);
        let (low, high) = match range.filter(|_| is_integer) {
            Some(library::Answer::Range { low, high }) => (constant(low), constant(high)),
            Some(library::Answer::UpToArgument { low, argument: position }) => (constant(low), argument(position)),
            Some(library::Answer::BelowArgument(position)) => {
                (constant(0), argument(position).bits.saturating_sub(1).into())
            }
            Some(library::Answer::Conversions { format }) => (
                constant(-1),
                constant(conversions(machine, call, format).iter().filter(|&&counts| counts).count() as i64),
            ),
            Some(range @ (library::Answer::Argument(position) | library::Answer::Character(position))) => {
                let kept = if matches!(range, library::Answer::Character(_)) { 0xFF } else { mask(scalar.width - 1) };
                let (size, bits) = (u32::from(scalar.width / 8), argument(position).bits & kept);
                if self.input.object(object).read(0, size) != constant(-1).bits {
                    self.input.object_mut(object).write(0, size, bits);
                }
                (constant(-1), kept.into())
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

    fn add_likely_errno(&mut self, callee: FunctionId, position: usize, failure: Option<library::Failure>) {
        let Some((&likeliest, variable)) = failure.and_then(|own| own.errors.first()).zip(self.schema.errno) else {
            return;
        };
        let has_it = |answer: &Answer| answer.effects.iter().any(|(own, _)| *own == variable);
        if !self.answers(callee).get(position).is_some_and(has_it) {
            let object = self.input.add_value(&self.program.types, self.program.variable(variable).ty);
            self.input.object_mut(object).write(0, self.program.types.layout.int_bytes.into(), likeliest as u64);
            self.input.step_mut(self.log.step).answer_mut(callee, position).effects.push((variable, object));
        }
    }

    fn apply_effects(&mut self, machine: &mut Machine, call: &StubCall, answer: usize) -> Result<(), Stop> {
        let effects = self.answers(call.callee).get(answer).map(|answer| answer.effects.clone()).unwrap_or_default();
        for (variable, object) in effects {
            let ty = self.program.variable(variable).ty;
            let scalar = self.program.types.scalar(ty).ok_or(Stop::Rejected)?;
            let value = match machine.errno() == Some(variable) {
                true => self.read_within(machine, call, object, scalar, [1.into(), (libc::EHWPOISON as u64).into()])?,
                false => self.read_leaf(machine, object, 0, ty, Source::Stub)?,
            };
            machine.store(self, address::of_variable(variable).into(), scalar, value)?;
        }
        Ok(())
    }

    /// The places that this call could write, each with what the C library says of it.
    fn outlets(
        &self,
        machine: &Machine,
        call: &StubCall,
        answer: usize,
        promise: Option<&Promise>,
        has_failed: bool,
        result: u64,
    ) -> Vec<(Outlet, Extent)> {
        let answer = self.answers(call.callee).get(answer);
        let is_unlikely = answer.is_some_and(|answer| answer.mode == Mode::Unlikely);
        let mut outlets = Vec::new();
        for position in 0..call.arguments.len().min(32) {
            let extent = promise.map_or(Some(Extent::Unknown), |promise| promise.extent(position, has_failed));
            let Some(extent) = extent else { continue };
            if let Some(library::Answer::Conversions { format }) = promise.map(|promise| promise.likely) {
                let conversions = conversions(machine, call, format);
                let needed =
                    conversions.get(..position - format).map(|done| done.iter().filter(|&&counts| counts).count());
                if needed.is_none_or(|needed| needed as u64 > result) {
                    continue;
                }
            }
            // A row states either the struct or what lies behind it, so the first decision stands.
            let decided = answer.and_then(|answer| {
                answer.writes.iter().find(|(way, object)| way.position as usize == position && object.is_some())
            });
            let mut own = match decided.map(|(way, _)| !way.links.is_empty()) {
                _ if extent != Extent::Unknown => Vec::new(),
                Some(false) => Vec::new(),
                is_indirect => self.indirect_outlets(machine, call, position, is_unlikely || is_indirect.is_some()),
            };
            if decided.is_none() && !is_unlikely {
                own.retain(|outlet| outlet.is_expected);
            }
            if own.is_empty() {
                own.extend(self.outlet(machine, call, position, extent, result));
            }
            outlets.extend(
                own.into_iter().map(|own| (Outlet { is_expected: own.is_expected || is_unlikely, ..own }, extent)),
            );
        }
        outlets
    }

    fn write_outputs(
        &mut self,
        machine: &mut Machine,
        call: &StubCall,
        answer: usize,
        outlets: Vec<(Outlet, Extent)>,
        result: Value,
    ) -> Result<(), Stop> {
        for (outlet, extent) in outlets {
            machine.note_approximation();
            let is_usual = outlet.is_expected || !call.types[outlet.way.position as usize].is_extra;
            if let Some(record) = self.log.calls.last_mut().filter(|_| extent == Extent::Unknown && is_usual) {
                record.writable |= u32::from(outlet.way.links.is_empty()) << outlet.way.position;
            }
            let writes = self.answers(call.callee).get(answer).map_or(&[][..], |answer| &answer.writes);
            let object = match writes.iter().find(|(way, _)| *way == outlet.way).map(|(_, object)| *object) {
                Some(Some(object)) => object,
                Some(None) => continue,
                None if !outlet.is_expected => continue,
                None => {
                    let object = self.input.add(Object::new(outlet.element, 0));
                    let writes = &mut self.input.step_mut(self.log.step).answer_mut(call.callee, answer).writes;
                    writes.push((outlet.way.clone(), Some(object)));
                    object
                }
            };
            if u64::from(outlet.size) > 16 * OBJECT_LIMIT {
                return Err(Stop::OutOfMemory);
            }
            let size = outlet.size + u32::from(outlet.is_text);
            if (self.input.object(object).element, self.input.object(object).size) != (outlet.element, size) {
                let object = self.input.object_mut(object);
                (object.element, object.size) = (outlet.element, size);
            }
            if outlet.is_text && self.input.object(object).read(outlet.size, 1) != 0 {
                self.input.object_mut(object).write(outlet.size, 1, 0);
            }
            match self.program.types.scalar(outlet.element).filter(|_| extent == Extent::Result) {
                Some(scalar) => {
                    let value = self.read_within(machine, call, object, scalar, [result, result])?;
                    machine.store(self, outlet.address.into(), scalar, value)?;
                }
                None if self.spares_pointers(&outlet) => self.write_numbers(machine, object, outlet.address, size)?,
                None => self.write_over(machine, object, outlet.address, size)?,
            }
        }
        Ok(())
    }

    /// A stub that changes an object which is in use seldom changes its links and its methods.
    fn spares_pointers(&self, outlet: &Outlet) -> bool {
        let types = &self.program.types;
        !outlet.is_expected
            && outlet.way.links.is_empty()
            && !self.schema.is_as_released
            && outlet.size == element_size(types, outlet.element)
            && outlet.size <= LARGEST_CHANGED_STRUCT
            && types.record(outlet.element).is_some()
            && has_pointers(types, outlet.element)
            && can_fill_apart(types, outlet.element)
    }

    /// Like [`Self::write_over`], for all but the pointers.
    fn write_numbers(&mut self, machine: &mut Machine, object: ObjectId, at: u64, size: u32) -> Result<(), Stop> {
        let (position, element) = (machine.writable(self, at, size.into())?, self.input.object(object).element);
        let word = u32::from(self.program.types.layout.pointer_bytes);
        for offset in (0..size).filter(|offset| !is_in_pointer(&self.program.types, element, offset - offset % word)) {
            machine.memory.arena().1[position + offset as usize] = UNREAD;
        }
        machine.charge(4 * u64::from(size));
        self.lay(object, at, size, RegionKind::Written, Source::Stub)?;
        self.log.regions.last_mut().into_iter().for_each(|region| region.spares_pointers = true);
        Ok(())
    }

    /// Makes these bytes unread inputs again, whose values come from the object.
    fn write_over(&mut self, machine: &mut Machine, object: ObjectId, at: u64, size: u32) -> Result<(), Stop> {
        let position = machine.writable(self, at, size.into())?;
        machine.memory.arena().1[position..position + size as usize].fill(UNREAD);
        machine.charge(u64::from(size / 32));
        self.lay(object, at, size, RegionKind::Written, Source::Stub)
    }
}

/// Whether `$fill` can store each number of a type without touching a pointer, and each pointer starts a word.
fn can_fill_apart(types: &Types, ty: TypeId) -> bool {
    let is_fillable = |member: &Member| {
        let is_aligned = member.offset.is_multiple_of(types.layout.pointer_size()) || !has_pointers(types, member.ty);
        member.field.is_none() && !types.get(member.ty).is_const && is_aligned && can_fill_apart(types, member.ty)
    };
    match (types.kind(ty), types.record(ty)) {
        _ if !has_pointers(types, ty) => true,
        (TypeKind::Array { element, .. }, _) => can_fill_apart(types, *element),
        (_, record) => record.is_none_or(|record| !record.is_union && record.members.iter().all(is_fillable)),
    }
}

/// For each pointer that follows a `scanf` format: whether its conversion counts towards the result.
fn conversions(machine: &Machine, call: &StubCall, format: usize) -> Vec<bool> {
    let at = call.arguments.get(format).map_or(0, |argument| argument.bits);
    let is_literal = machine.memory.object(address::object(at)).is_some_and(|own| own.kind == ObjectKind::Constant);
    match is_literal.then(|| machine.memory.bytes(address::object(at)).get(address::offset(at) as usize..)).flatten() {
        Some(text) => library::conversions(text),
        None => vec![true; call.arguments.len().saturating_sub(format + 1)],
    }
}
