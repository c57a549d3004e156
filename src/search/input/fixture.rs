//! The environment of a call under a contract: what the table fixes comes from the table, and the rest from the input.

use rustc_hash::FxHashMap;

use super::Shape;
use super::devices::FixedBits;
use super::runner::InputEnvironment;
use crate::table::replay::{DeviceMemory, Scope, StubQueue, size_of_access};
use crate::table::{self, Given, Setting};
use dtl_ir::{BitField, Rank, Scalar, TypeId, address, mask};
use dtl_vm::memory::{PLAIN, UNREAD};
use dtl_vm::{Environment, Fault, Machine, Reply, Stop, StubCall, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Before the row's own settings: variables and registers still have their initial values.
    Preparing,
    /// Still before them, but in the call of a `let` or a `do`, which draws on that line's answers.
    PreparingCall,
    /// In a condition, which sees the inputs but draws on no answers.
    Asking,
    Calling,
}

pub(super) struct Fixture<'t, 'a> {
    pub inputs: &'t mut InputEnvironment<'a>,
    pub scope: &'t Scope<'t>,
    pub phase: Phase,
    stubs: StubQueue<'t>,
    devices: DeviceMemory,
    /// By mapped byte: the bits that the table decides. The input chooses the others.
    fixed: FxHashMap<u64, u8>,
}

impl<'t, 'a> Fixture<'t, 'a> {
    pub fn new(inputs: &'t mut InputEnvironment<'a>, scope: &'t Scope<'t>) -> Self {
        let (stubs, devices, fixed) = Default::default();
        Self { inputs, scope, phase: Phase::Preparing, stubs, devices, fixed }
    }

    /// Applies the settings of a `given`, and puts its answers and its `$reads` in force until [`Self::release`].
    pub fn install(&mut self, machine: &mut Machine, given: &'t Given) -> Result<(), Stop> {
        given.settings.iter().try_for_each(|setting| self.apply(machine, setting))?;
        for table::Stubbing { callee, answers } in &given.stubs {
            let function = self.aside(machine, self.scope, Phase::Asking, |evaluator| evaluator.function(callee))?;
            self.stubs.push(machine, function, answers);
            // A row's own answers would override these.
            let (input, step) = (&mut self.inputs.input, self.inputs.log.step);
            if !input.steps[step].answers(function).is_empty() {
                input.step_mut(step).scripts.retain(|script| script.callee != function);
            }
            // A row's own `$reads` would hide what an answer stores in a register.
            for Setting { place, .. } in answers.iter().flat_map(|answer| &answer.effects) {
                let size = machine.program.types.size(place.compiled.ty).unwrap_or(0);
                match place.compiled.place.as_ref().map(|place| (place.constant_address, place.field)) {
                    Some((Some(address), Some(field))) => self.fix_field(address, field),
                    Some((Some(address), None)) => self.fix(address, size),
                    _ => {}
                }
            }
        }
        for reads in &given.reads {
            let place = self.aside(machine, self.scope, Phase::Asking, |evaluator| evaluator.scripted_place(reads))?;
            self.fix(place.address, place.size);
            self.devices.watch(place);
        }
        Ok(())
    }

    pub fn release(&mut self, machine: &mut Machine) {
        self.stubs.clear(machine);
        self.devices.forget_places();
    }

    fn apply(&mut self, machine: &mut Machine, setting: &Setting) -> Result<(), Stop> {
        let Some(field) = setting.place.compiled.place.as_ref().and_then(|place| place.field) else {
            return self.aside(machine, self.scope, Phase::Preparing, |evaluator| evaluator.assign(setting));
        };
        // The machine stores whole bytes, but the other bit-fields in them stay inputs.
        let before = self.fixed.clone();
        let (address, _) = self.aside(machine, self.scope, Phase::Preparing, |evaluator| {
            evaluator.assign(setting).and_then(|()| evaluator.place(&setting.place))
        })?;
        self.fixed = before;
        self.fix_field(address, field);
        Ok(())
    }

    fn fix(&mut self, address: u64, size: u64) {
        if address::object(address) == 0 {
            self.fixed.extend((address..address + size).map(|byte| (byte, u8::MAX)));
        }
    }

    fn fix_field(&mut self, address: u64, field: BitField) {
        for piece in self.inputs.program.types.layout.field_pieces(field) {
            *self.fixed.entry(address + piece.byte).or_default() |= piece.mask();
        }
    }

    fn fixed_mask(&self, address: u64, size: u64) -> u64 {
        let bytes = (address..address + size).map(|byte| self.fixed.get(&byte).copied().unwrap_or(0));
        self.inputs.program.types.layout.number(&bytes.collect::<Vec<_>>())
    }

    fn is_preparing(&self) -> bool {
        matches!(self.phase, Phase::Preparing | Phase::PreparingCall)
    }

    /// Only a call draws on answers and on `$reads`. The table's own expressions do not.
    fn is_in_call(&self) -> bool {
        matches!(self.phase, Phase::Calling | Phase::PreparingCall)
    }

    /// An array whose length an `assume` has seen stays that long. Text does not, since its NUL says where it ends.
    fn has_stated_length(&self, memory: u32) -> bool {
        let Some(object) = self.inputs.base_region(memory).map(|region| region.object) else { return false };
        let element = self.inputs.program.types.integer(self.inputs.input.object(object).element);
        self.phase == Phase::Calling
            && element.is_none_or(|integer| integer.rank != Rank::PlainChar)
            && self.inputs.log.leaves.iter().take(64).any(|leaf| leaf.shape == Shape::Length && leaf.object == object)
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
        let answers = if self.is_in_call() { self.stubs.answers(call.callee) } else { &[] };
        let mut answer = None;
        if !answers.is_empty() {
            let fitting =
                self.aside(machine, self.scope, Phase::Asking, |evaluator| evaluator.fitting(call, answers))?;
            answer = Some(self.stubs.draw(call.callee, &fitting).ok_or(Stop::Rejected)?);
        }
        // A `$stub` of the contract has no name in the input, so that no row could answer for it or list its calls.
        let is_tables = call.callee.0 >= self.scope.first_stub && super::stub_number(call.callee).is_none();
        match answer {
            None if self.phase == Phase::Calling && !is_tables => return self.inputs.call(machine, call),
            Some(_) if self.phase == Phase::Calling && !is_tables && !call.has_real_function => {
                self.inputs.count_call(machine, call);
            }
            _ => {}
        }
        let real = &self.inputs.schema.rules.real;
        let reply = self.aside(machine, self.scope, Phase::Asking, |evaluator| evaluator.answer(call, answer, real))?;
        reply.ok_or(Stop::Stopped)
    }

    fn set_calling_back(&mut self, _machine: &mut Machine, is_calling: bool) {
        self.phase = if is_calling { Phase::Calling } else { Phase::Asking };
    }

    fn extra_argument(&mut self, machine: &mut Machine, position: usize, ty: TypeId) -> Result<Value, Stop> {
        self.inputs.extra_argument(machine, position, ty)
    }

    fn read_device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar) -> Result<Value, Stop> {
        let size = size_of_access(machine, scalar);
        if self.is_in_call() {
            self.devices.before_read(machine, address, size);
        }
        let fixed =
            FixedBits { mask: self.fixed_mask(address, size), value: self.devices.read(machine, address, size) };
        if self.phase != Phase::Calling || fixed.mask == mask(scalar.width) {
            return Ok(fixed.value);
        }
        let value = self.inputs.read_register(machine, address, scalar, fixed)?;
        // An `ensure` sees the register as the call left it.
        self.devices.write(machine, address, size, value);
        Ok(value)
    }

    fn write_device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar, value: Value) -> Result<(), Stop> {
        self.devices.write(machine, address, size_of_access(machine, scalar), value);
        if self.phase == Phase::Calling {
            return self.inputs.write_device(machine, address, scalar, value);
        }
        self.fix(address, size_of_access(machine, scalar));
        Ok(())
    }

    fn before_watched_read(&mut self, machine: &mut Machine, address: u64, size: u64) -> Result<(), Stop> {
        if self.is_in_call() {
            self.devices.before_read(machine, address, size);
        }
        Ok(())
    }

    fn before_volatile_read(&mut self, machine: &mut Machine, address: u64, scalar: Scalar) -> Result<(), Stop> {
        match self.phase == Phase::Calling && !self.devices.is_watched(address, size_of_access(machine, scalar)) {
            true => self.inputs.before_volatile_read(machine, address, scalar),
            false => Ok(()),
        }
    }
}
