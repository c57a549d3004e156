//! Calls and returns: frames, arguments, and the decision to ask the environment instead.

use super::builtins::Builtin;
use super::code::{ArgumentType, CallSite, Callable, Cell, Routine, Site};
use super::environment::{Reply, StubCall};
use super::machine::Interception;
use super::memory::{Mark, ObjectKind, UNINITIALISED};
use super::{Environment, Fault, Machine, Stop, Value};
use dtl_ir::{FunctionId, Origin, Scalar, TypeId, address};
use dtl_smt::Term;

/// Deeper than this, the compiled code might overflow its stack under a sanitizer.
const DEPTH_LIMIT: usize = 2000;
/// The most that one variable-length array or `alloca` may take, for the same reason.
const STACK_ARRAY_LIMIT: u64 = 256 << 10;
/// How long a run that is out of steps is watched for a state that repeats.
const CYCLE_STEPS: u64 = 20_000;
/// Each extra argument of a variadic call takes this many bytes.
const ARGUMENT_SIZE: u64 = 8;

#[derive(Default)]
pub(super) struct Stack {
    pub cells: Vec<u64>,
    pub terms: Vec<Option<Term>>,
    pub frames: Vec<Frame>,
    pub arguments: Vec<Value>,
    /// By depth: the entry of the routine whose constants the cells there still hold.
    tenants: Vec<Site>,
}

pub(super) struct Frame {
    pub base: usize,
    end: usize,
    /// Where the function goes on.
    pub site: Site,
    /// The address of the extra arguments.
    pub extras: u64,
    pub allocations: Vec<u32>,
    locals: (Mark, Mark),
    /// The caller's cell for the result.
    result: Option<Cell>,
    has_result: bool,
}

/// A state that a run which is out of steps may come back to.
pub(super) struct Cycle {
    site: Site,
    /// Names the loop, at whichever of its jumps the steps have run out.
    first_jump: Site,
    cells: Vec<u64>,
    bytes: Vec<u8>,
    interactions: u64,
    has_condition: bool,
    /// The cells that only count the loop's turns, and so may differ.
    counters: Vec<usize>,
}

impl Cycle {
    fn has_cells(&self, cells: &[u64]) -> bool {
        let agrees = |(cell, (own, other)): (usize, (&u64, &u64))| own == other || self.counters.contains(&cell);
        self.cells.len() == cells.len() && self.cells.iter().zip(cells).enumerate().all(agrees)
    }
}

/// Where a call's arguments come from and where its result goes.
struct Linkage<'a> {
    types: &'a [ArgumentType],
    result: Option<Cell>,
    result_address: Option<u64>,
    extras: Option<u64>,
}

impl<'a> Machine<'a> {
    pub(super) fn call_from_outside(
        &mut self,
        environment: &mut dyn Environment,
        function: FunctionId,
        (arguments, types): (&[Value], &[ArgumentType]),
        extras: Option<u64>,
    ) -> Result<Option<Value>, Stop> {
        let routine = match &self.code.functions[function.index()] {
            Callable::Body(routine) => routine,
            Callable::Builtin(builtin) => return self.call_builtin(environment, *builtin, arguments).map(Some),
            _ => return Err(self.unsupported("a direct call of an undefined function")),
        };
        let result_size = routine.result_address.and(self.program.types.size(self.program.signature(function).result));
        let result_address =
            result_size.map(|size| self.allocate(ObjectKind::Heap, size, UNINITIALISED)).transpose()?;
        let mut stack = self.spare_stacks.pop().unwrap_or_default();
        stack.arguments.clear();
        stack.arguments.extend_from_slice(arguments);
        let site = self.site;
        let linkage = Linkage { types, result: None, result_address, extras };
        let outcome =
            self.push_frame(environment, &mut stack, routine, linkage).and_then(|()| self.run(environment, &mut stack));
        if outcome.is_err() {
            let callers = stack.frames.iter().rev().skip(1).map(|frame| frame.site - 1);
            let is_users = |site: &Site| self.program.function(self.code.source(*site).0).origin != Origin::Model;
            self.stop_callers.splice(..0, callers.clone().rev());
            self.stop_site = self.stop_site.or([self.site].into_iter().chain(callers).find(is_users));
        }
        stack.frames.clear();
        self.spare_stacks.push(stack);
        self.site = site;
        Ok(result_address.map(Value::from).or(outcome?))
    }

    #[inline(always)]
    pub(super) fn begin_call(
        &mut self,
        environment: &mut dyn Environment,
        stack: &mut Stack,
        call: u32,
    ) -> Result<(), Stop> {
        if self.steps > self.limit.steps && !self.limit.looks_for_cycles {
            return Err(Stop::OutOfSteps);
        }
        let call = &self.code.calls[call as usize];
        if call.is_in_unit {
            self.unit_site = self.site;
        }
        let Some(routine) = self.plain_routine(call) else { return self.begin_any_call(environment, stack, call) };
        let (caller, base) = (stack.frames.last().map_or(0, |frame| frame.base), stack.make_room(routine)?);
        for (&(cell, kept_bits), &argument) in routine.parameters.iter().zip(&call.arguments) {
            stack.cells[base + cell as usize] = stack.cells[caller + argument as usize] & kept_bits;
        }
        self.enter(stack, routine, base, self.memory.mark(), (call.result, 0))
    }

    /// The routine of a call that only passes numbers to it, as most do.
    #[inline(always)]
    fn plain_routine(&self, call: &CallSite) -> Option<&'a Routine> {
        let callee = call.plain_callee.filter(|_| !self.symbolic.is_on)?.index();
        let Callable::Body(routine) = &self.code.functions[callee] else { return None };
        let is_plain = (call.is_internal || self.interceptions[callee] == Interception::Never)
            && !routine.is_variadic
            && routine.result_address.is_none()
            && call.arguments.len() >= routine.parameters.len();
        is_plain.then_some(routine)
    }

    #[inline(never)]
    fn begin_any_call(
        &mut self,
        environment: &mut dyn Environment,
        stack: &mut Stack,
        call: &CallSite,
    ) -> Result<(), Stop> {
        let base = stack.frames.last().map_or(0, |frame| frame.base);
        let with_terms = self.symbolic.is_on;
        let value = |cell: Cell| {
            let position = base + cell as usize;
            Value { bits: stack.cells[position], term: if with_terms { stack.terms[position] } else { None } }
        };
        stack.arguments.clear();
        stack.arguments.extend(call.arguments.iter().map(|&cell| value(cell)));
        let result_address = call.result_address.map(|cell| value(cell).bits);
        let target = self.symbolic.pin(self.site, value(call.callee), 64);
        let Some(callee) = address::function(target) else {
            self.fault_address = target;
            return Err(if target == 0 { Fault::NullDereference } else { Fault::WildPointer }.into());
        };

        let callable = self.code.functions.get(callee.index()).unwrap_or(&Callable::Stub);
        let (asks, has_real_function) = match (callable, self.interceptions.get(callee.index())) {
            (Callable::Stub, _) | (_, None) => (true, false),
            (_, Some(Interception::Never)) => (false, true),
            _ if call.is_internal => (false, true),
            (_, Some(Interception::Always)) => (true, true),
            (_, Some(which @ (Interception::OtherStreams(position) | Interception::AllStreams(position)))) => {
                let stream = stack.arguments.get(*position).map_or(0, |stream| stream.bits);
                let is_standard = stream == self.memory.stream(1) || stream == self.memory.stream(2);
                (!is_standard || matches!(which, Interception::AllStreams(_)), is_standard)
            }
        };
        let is_library =
            self.program.functions.get(callee.index()).is_some_and(|callee| callee.declared_in_system_header);
        if is_library && !call.is_internal && !matches!(callable, Callable::Builtin(Builtin::Free | Builtin::Realloc)) {
            let zeros = stack.arguments.iter().zip(&call.types).filter(|(argument, _)| argument.bits == 0);
            self.null_arguments +=
                zeros.filter(|(_, passed)| self.program.types.pointee(passed.ty).is_some()).count() as u32;
        }
        let mut reply = Reply::Real;
        if asks {
            self.interactions += u64::from(!has_real_function);
            let (arguments, types, site) = (&stack.arguments[..], &call.types[..], self.site);
            let signature = call.signature;
            let stub_call = StubCall { callee, signature, arguments, types, result_address, has_real_function, site };
            reply = environment.call(self, &stub_call)?;
        }
        let result = match (reply, callable) {
            (Reply::Result(value), _) => value,
            (Reply::Real, Callable::Builtin(Builtin::SetJump)) => self.set_jump(environment, stack)?,
            (Reply::Real, Callable::Builtin(Builtin::LongJump)) => return self.long_jump(stack),
            (Reply::Real, Callable::Builtin(builtin)) => {
                if matches!(builtin, Builtin::Memcpy | Builtin::Memmove) {
                    self.announce_copy(environment, &stack.arguments, &call.types)?;
                }
                self.call_builtin(environment, *builtin, &stack.arguments)?
            }
            (Reply::Real, Callable::Body(routine)) => {
                let linkage = Linkage { types: &call.types, result: call.result, result_address, extras: None };
                return self.push_frame(environment, stack, routine, linkage);
            }
            (Reply::Real, _) => {
                let name = self.program.functions.get(callee.index()).map_or("a stub", |function| &function.name);
                return Err(self.unsupported(&format!("a real call of `{name}`, which has no model")));
            }
        };
        if let Some(cell) = call.result {
            stack.assign(base + cell as usize, result, with_terms);
        }
        Ok(())
    }

    /// A copy out of untyped memory says what that holds, as a cast would.
    fn announce_copy(
        &mut self,
        environment: &mut dyn Environment,
        arguments: &[Value],
        passed: &[ArgumentType],
    ) -> Result<(), Stop> {
        let ([_, source, size], [to, from, _]) = (arguments, passed) else { return Ok(()) };
        match to.pointee.zip(from.pointee) {
            Some((target, own)) if self.program.types.size(own).is_none_or(|size| size == 1) => {
                environment.copies_as(self, source.bits, size.bits, target)
            }
            _ => Ok(()),
        }
    }

    fn push_frame(
        &mut self,
        environment: &mut dyn Environment,
        stack: &mut Stack,
        routine: &Routine,
        linkage: Linkage,
    ) -> Result<(), Stop> {
        let (base, with_terms) = (stack.make_room(routine)?, self.symbolic.is_on);
        if stack.arguments.len() < routine.parameters.len() {
            return Err(Fault::UninitialisedRead.into());
        }
        if with_terms {
            // A merged branch looks at registers that nothing has written, and must not see an earlier run's.
            stack.cells[base..][..routine.register_count as usize].fill(0);
            stack.terms[base..][..routine.cell_count()].fill(None);
        }
        for (position, &(cell, kept_bits)) in routine.parameters.iter().enumerate() {
            let argument = stack.arguments[position];
            stack.assign(base + cell as usize, Value { bits: argument.bits & kept_bits, ..argument }, with_terms);
        }

        let first_local = self.memory.mark();
        let mut extras = linkage.extras.unwrap_or(0);
        if routine.is_variadic && linkage.extras.is_none() {
            let fixed = routine.parameters.len();
            extras =
                self.pack(environment, &stack.arguments[fixed..], linkage.types.get(fixed..).unwrap_or_default())?;
        }
        if let Some(cell) = routine.result_address {
            let size = self.program.types.size(self.program.signature(self.code.source(routine.entry).0).result);
            stack.cells[base + cell as usize] = match linkage.result_address {
                Some(address) => address,
                None => self.allocate(ObjectKind::Local, size.unwrap_or(0), UNINITIALISED)?,
            };
        }
        self.enter(stack, routine, base, first_local, (linkage.result, extras))
    }

    /// Makes the locals of a routine whose arguments are in place, and starts it.
    #[inline(always)]
    fn enter(
        &mut self,
        stack: &mut Stack,
        routine: &Routine,
        base: usize,
        first_local: Mark,
        (result, extras): (Option<Cell>, u64),
    ) -> Result<(), Stop> {
        for &(cell, size) in &routine.slots {
            stack.cells[base + cell as usize] = self.allocate(ObjectKind::Local, size, UNINITIALISED)?;
        }
        self.coverage.reach(routine.entry_goal);
        stack.frames.push(Frame {
            base,
            end: base + routine.cell_count(),
            site: routine.entry,
            extras,
            allocations: Vec::new(),
            locals: (first_local, self.memory.mark()),
            result,
            has_result: routine.has_result,
        });
        Ok(())
    }

    /// Tells whether that was the outermost frame.
    #[inline(always)]
    pub(super) fn end_call(&mut self, stack: &mut Stack, value: Option<Value>) -> Result<bool, Stop> {
        if value.is_none() && stack.frames.last().is_some_and(|frame| frame.has_result && frame.result.is_some()) {
            return Err(Fault::MissingResult.into());
        }
        let frame = self.pop_frame(stack);
        let Some(caller) = stack.frames.last() else { return Ok(true) };
        if let Some(cell) = frame.result {
            stack.assign(caller.base + cell as usize, value.unwrap_or_default(), self.symbolic.is_on);
        }
        Ok(false)
    }

    #[inline(always)]
    pub(super) fn pop_frame(&mut self, stack: &mut Stack) -> Frame {
        let frame = stack.frames.pop().expect("a function is running");
        if frame.locals.0.objects != frame.locals.1.objects || !frame.allocations.is_empty() {
            self.end_locals(&frame);
        }
        frame
    }

    fn end_locals(&mut self, frame: &Frame) {
        frame.allocations.iter().for_each(|&object| self.memory.retire(object, ObjectKind::Expired));
        self.memory.release(frame.locals.0, frame.locals.1);
        self.ended_locals.retain(|&own| self.memory.object(own).is_some_and(|own| own.kind == ObjectKind::Local));
    }

    /// Puts the extra arguments of a call where `va_arg` finds them. One of unknown type fills its place.
    fn pack(
        &mut self,
        environment: &mut dyn Environment,
        extras: &[Value],
        types: &[ArgumentType],
    ) -> Result<u64, Stop> {
        let area = self.allocate(ObjectKind::Local, extras.len() as u64 * ARGUMENT_SIZE, UNINITIALISED)?;
        for (position, &value) in extras.iter().enumerate() {
            let scalar = types.get(position).and_then(|argument| self.program.types.scalar(argument.ty));
            let place = area + position as u64 * ARGUMENT_SIZE;
            self.store(environment, place.into(), scalar.unwrap_or(Scalar::POINTER), value)?;
        }
        Ok(area)
    }

    pub(super) fn next_argument(
        &mut self,
        environment: &mut dyn Environment,
        list: Value,
        ty: TypeId,
    ) -> Result<Value, Stop> {
        let cursor = self.load(environment, list, Scalar::POINTER)?.bits;
        // A `va_list` that no `va_start` made is an input that a test cannot build.
        if cursor == 0 {
            return Err(Stop::Rejected);
        }
        self.store(environment, list, Scalar::POINTER, cursor.wrapping_add(ARGUMENT_SIZE).into())?;
        if self.memory.object(address::object(cursor)).is_some_and(|object| object.kind == ObjectKind::Arguments) {
            return environment.extra_argument(self, (address::offset(cursor) as u64 / ARGUMENT_SIZE) as usize, ty);
        }
        self.load(environment, cursor.into(), self.program.types.scalar(ty).unwrap_or(Scalar::POINTER))
    }

    pub(super) fn allocate_on_stack(&mut self, size: Value) -> Result<u64, Stop> {
        self.check_size(size, STACK_ARRAY_LIMIT)?;
        self.allocate(ObjectKind::Local, size.bits, UNINITIALISED)
    }

    /// Returns only to let the run go on while it is watched for a cycle. A loop is proved endless when its whole
    /// state repeats with nothing outside consulted. One with no condition at all is a deliberate halt.
    #[cold]
    pub(super) fn out_of_steps(&mut self, cycle: &mut Option<Cycle>, site: Site, cells: &[u64]) -> Result<(), Stop> {
        if !self.limit.looks_for_cycles || self.steps > self.limit.steps.saturating_add(CYCLE_STEPS) {
            return Err(Stop::OutOfSteps);
        }
        let has_condition = !matches!(self.code.instructions[site as usize], super::code::Instruction::Jump(_));
        let interactions = self.interactions;
        let bytes = self.memory.arena().0;
        match cycle {
            None => {
                let body = self.program.function(self.code.source(site).0).body.as_ref();
                let counters =
                    body.iter().flat_map(|body| body.idle_counters()).map(|register| register.0 as usize).collect();
                *cycle = Some(Cycle {
                    site,
                    first_jump: site,
                    cells: cells.to_vec(),
                    bytes: bytes.to_vec(),
                    interactions,
                    has_condition,
                    counters,
                })
            }
            Some(start) if start.site == site && start.has_cells(cells) && start.bytes == bytes => {
                let is_proof = start.has_condition && start.interactions == interactions;
                if is_proof && self.program.function(self.code.source(site).0).origin != Origin::Model {
                    self.stop_site = Some(start.first_jump);
                }
                return Err(if is_proof { Fault::EndlessLoop.into() } else { Stop::OutOfSteps });
            }
            Some(start) => {
                start.has_condition |= has_condition;
                if self.code.source(site).0 == self.code.source(start.site).0 {
                    start.first_jump = start.first_jump.min(site);
                }
            }
        }
        Ok(())
    }
}

impl Stack {
    /// Gives the first cell of a new frame for the routine, with its constants in place.
    #[inline(always)]
    fn make_room(&mut self, routine: &Routine) -> Result<usize, Stop> {
        let (depth, base) = (self.frames.len(), self.frames.last().map_or(0, |frame| frame.end));
        if self.tenants.get(depth) != Some(&routine.entry) {
            if depth >= DEPTH_LIMIT {
                return Err(Stop::OutOfMemory);
            }
            let end = base + routine.cell_count();
            if self.cells.len() < end {
                self.cells.resize(end, 0);
                self.terms.resize(end, None);
            }
            self.cells[base + routine.register_count as usize..end].copy_from_slice(&routine.constants);
            self.tenants.truncate(depth);
            self.tenants.push(routine.entry);
        }
        Ok(base)
    }

    #[inline]
    pub fn assign(&mut self, position: usize, value: Value, with_terms: bool) {
        self.cells[position] = value.bits;
        if with_terms {
            self.terms[position] = value.term;
        }
    }
}
