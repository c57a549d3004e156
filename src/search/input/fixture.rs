//! The environment of a call under a contract: what the table fixes comes from the table, and the rest from the input.

use super::Shape;
use super::runner::InputEnvironment;
use crate::table::replay::Scope;
use crate::table::{self, Answer, Given};
use dtl_ir::{FunctionId, Rank, Scalar, TypeId, address};
use dtl_vm::Interception;
use dtl_vm::memory::{PLAIN, UNREAD};
use dtl_vm::{Environment, Fault, Machine, Reply, Stop, StubCall, Value};

/// The most reads of one register that a `$reads` is followed for.
const READ_LIMIT: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Before the row's own settings: variables and registers still have their initial values.
    Preparing,
    /// The same, in the call of a `let` or a `do`, which draws on that line's answers.
    PreparingCall,
    /// In a condition, which sees the inputs but draws on no answers.
    Asking,
    Calling,
}

pub(super) struct Fixture<'t, 'a> {
    pub inputs: &'t mut InputEnvironment<'a>,
    pub scope: &'t Scope<'t>,
    pub phase: Phase,
    stubs: Vec<FixedStub<'t>>,
    registers: Vec<FixedRegister>,
}

struct FixedStub<'t> {
    function: FunctionId,
    answers: &'t [Answer],
    calls: u64,
    /// How the machine treated the function before.
    interception: Option<Interception>,
}

struct FixedRegister {
    address: u64,
    /// What a `$reads` has yet to give, the next value last. Without any the register is plain memory.
    reads: Vec<u64>,
    value: Value,
}

impl<'t, 'a> Fixture<'t, 'a> {
    pub fn new(inputs: &'t mut InputEnvironment<'a>, scope: &'t Scope<'t>) -> Self {
        Self { inputs, scope, phase: Phase::Preparing, stubs: Vec::new(), registers: Vec::new() }
    }

    /// Puts the answers and the `$reads` of a `given` in force, until [`Self::release`].
    pub fn install(&mut self, machine: &mut Machine, given: &'t Given) -> Result<(), Stop> {
        for table::Stubbing { callee, answers } in &given.stubs {
            let function = self.aside(machine, self.scope, Phase::Asking, |evaluator| evaluator.function(callee))?;
            let interception = machine.intercept(function);
            self.stubs.push(FixedStub { function, answers, calls: 0, interception });
            // A row's own answers would override these.
            let (input, step) = (&mut self.inputs.input, self.inputs.log.step);
            if !input.steps[step].answers(function).is_empty() {
                input.step_mut(step).scripts.retain(|script| script.callee != function);
            }
        }
        for table::Reads { place, values } in &given.reads {
            let (address, mut reads) = self.aside(machine, self.scope, Phase::Asking, |evaluator| {
                let mut reads = Vec::new();
                for run in values {
                    let count = (run.count as usize).min(READ_LIMIT - reads.len());
                    reads.extend(std::iter::repeat_n(evaluator.build(&run.element)?.bits, count));
                }
                Ok((evaluator.place(place)?.0, reads))
            })?;
            reads.reverse();
            self.register(address).reads = reads;
        }
        Ok(())
    }

    pub fn release(&mut self, machine: &mut Machine) {
        for FixedStub { function, interception, .. } in self.stubs.drain(..).rev() {
            interception.into_iter().for_each(|old| machine.restore_interception(function, old));
        }
        self.registers.iter_mut().for_each(|register| register.reads.clear());
    }

    fn is_preparing(&self) -> bool {
        matches!(self.phase, Phase::Preparing | Phase::PreparingCall)
    }

    fn register(&mut self, address: u64) -> &mut FixedRegister {
        let position = self.registers.iter().position(|register| register.address == address).unwrap_or_else(|| {
            self.registers.push(FixedRegister { address, reads: Vec::new(), value: Value::default() });
            self.registers.len() - 1
        });
        &mut self.registers[position]
    }

    fn is_fixed(&self, address: u64) -> bool {
        self.is_preparing() || self.registers.iter().any(|register| register.address == address)
    }

    /// An array whose length an `assume` has seen stays that long. Text does not, since its NUL says where it ends.
    fn has_stated_length(&self, memory: u32) -> bool {
        let Some(object) = self.inputs.base_region(memory).map(|region| region.object) else { return false };
        let element = self.inputs.program.types.integer(self.inputs.input.object(object).element);
        self.phase == Phase::Calling
            && element.is_none_or(|integer| integer.rank != Rank::PlainChar)
            && self.inputs.log.leaves.iter().take(64).any(|leaf| leaf.shape == Shape::Length && leaf.object == object)
    }

    fn draw(&mut self, callee: FunctionId) -> Option<&'t Answer> {
        let draws = matches!(self.phase, Phase::Calling | Phase::PreparingCall);
        let stub = self.stubs.iter_mut().find(|stub| draws && stub.function == callee)?;
        stub.calls += 1;
        let mut given = 0;
        let is_due = |answer: &&Answer| {
            given = answer.times.saturating_add(given);
            stub.calls <= given
        };
        stub.answers.iter().find(is_due).or(stub.answers.last())
    }

    fn give(&mut self, machine: &mut Machine, call: &StubCall, answer: Option<&Answer>) -> Result<Reply, Stop> {
        let program = machine.program;
        let value = self.aside(machine, self.scope, Phase::Asking, |evaluator| {
            let Some(answer) = answer else { return Ok(None) };
            for write in &answer.writes {
                let source = evaluator.build_object(&write.object)?;
                let destination = call.arguments.get(write.position).copied().unwrap_or_default();
                evaluator.machine.copy(evaluator.environment, destination, source.into(), write.object.size)?;
            }
            answer.effects.iter().try_for_each(|effect| evaluator.assign(effect))?;
            if let table::Reply::Value(value) = &answer.reply { evaluator.build(value).map(Some) } else { Ok(None) }
        })?;
        match answer.map(|answer| &answer.reply) {
            None if call.has_real_function => return Ok(Reply::Real),
            Some(table::Reply::Real) => return Ok(Reply::Real),
            Some(table::Reply::Stop) => return Err(Stop::Stopped),
            _ if program.functions.get(call.callee.index()).is_some_and(|function| function.never_returns) => {
                return Err(Stop::Stopped);
            }
            _ => {}
        }
        call.give(machine, self, value)
    }
}

impl Environment for Fixture<'_, '_> {
    fn first_read(&mut self, machine: &mut Machine, address: u64, size: u64, is_pointer: bool) -> Result<(), Stop> {
        let (object, start) = (address::object(address), address::offset(address) as usize);
        if !self.is_preparing() || object as usize > machine.program.variables.len() {
            return self.inputs.first_read(machine, address, size, is_pointer);
        }
        let states = &mut machine.memory.states_mut(object)[start..start + size as usize];
        states.iter_mut().filter(|state| **state == UNREAD).for_each(|state| *state = PLAIN);
        Ok(())
    }

    fn out_of_bounds(&mut self, machine: &mut Machine, address: u64, size: u64) -> Result<(), Stop> {
        if self.has_stated_length(address::object(address)) {
            return Err(Fault::OutOfBounds.into());
        }
        self.inputs.out_of_bounds(machine, address, size)
    }

    fn can_grow(&self, object: u32) -> bool {
        self.inputs.can_grow(object)
    }

    fn bytes_after(&mut self, machine: &mut Machine, pointer: u64) -> Result<Value, Stop> {
        self.inputs.bytes_after(machine, pointer)
    }

    fn view(&mut self, machine: &mut Machine, pointer: u64, target: TypeId) -> Result<(), Stop> {
        self.inputs.view(machine, pointer, target)
    }

    fn unrelated_pointers(&mut self, machine: &mut Machine, left: u64, right: u64) -> Result<(), Stop> {
        self.inputs.unrelated_pointers(machine, left, right)
    }

    fn call(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        let answer = self.draw(call.callee);
        // A `$stub` of the contract has no name in the input, so that no row could answer for it or list its calls.
        let is_tables = call.callee.0 >= self.scope.first_stub && super::stub_number(call.callee).is_none();
        match answer {
            None if self.phase == Phase::Calling && !is_tables => return self.inputs.call(machine, call),
            Some(_) if self.phase == Phase::Calling && !is_tables && !call.has_real_function => {
                self.inputs.count_call(machine, call);
            }
            _ => {}
        }
        self.give(machine, call, answer)
    }

    fn extra_argument(&mut self, machine: &mut Machine, position: usize, ty: TypeId) -> Result<Value, Stop> {
        self.inputs.extra_argument(machine, position, ty)
    }

    fn read_device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar) -> Result<Value, Stop> {
        if !self.is_fixed(address) {
            // Outside the call a register is plain memory, which the input does not describe.
            let is_calling = self.phase == Phase::Calling;
            return if is_calling { self.inputs.read_device(machine, address, scalar) } else { Ok(Value::default()) };
        }
        let register = self.register(address);
        let next = if register.reads.len() > 1 { register.reads.pop() } else { register.reads.first().copied() };
        Ok(next.map_or(register.value, Value::from))
    }

    fn write_device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar, value: Value) -> Result<(), Stop> {
        if self.is_fixed(address) {
            self.register(address).value = value;
        }
        if self.phase == Phase::Calling { self.inputs.write_device(machine, address, scalar, value) } else { Ok(()) }
    }
}
