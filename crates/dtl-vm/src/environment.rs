//! What lies outside the code under test: inputs, stubs and devices. The interpreter asks; an environment answers.

use super::code::{ArgumentType, Site};
use super::{Fault, Machine, Stop, Value};
use dtl_ir::{FunctionId, Scalar, TypeId, address};

/// A call that the environment may answer.
#[derive(Clone, Copy, Debug)]
pub struct StubCall<'a> {
    /// A number past the program's functions is a stub that the environment made for a function pointer.
    pub callee: FunctionId,
    pub signature: TypeId,
    pub arguments: &'a [Value],
    pub types: &'a [ArgumentType],
    /// Where a struct or union result goes.
    pub result_address: Option<u64>,
    /// Whether the call can be let through.
    pub has_real_function: bool,
    pub site: Site,
}

impl StubCall<'_> {
    /// Answers with a value, or with zero. A struct or union is given by its address.
    pub fn give(
        &self,
        machine: &mut Machine,
        environment: &mut dyn Environment,
        value: Option<Value>,
    ) -> Result<Reply, Stop> {
        let program = machine.program;
        if let Some(destination) = self.result_address {
            let result = program.types.function(self.signature).map(|signature| signature.result);
            let size = result.and_then(|ty| program.types.size(ty)).unwrap_or(0);
            match value {
                Some(source) => machine.copy(environment, destination.into(), source, size)?,
                None => machine.fill(environment, destination.into(), 0.into(), size)?,
            }
        }
        Ok(Reply::Result(value.unwrap_or_default()))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Reply {
    Result(Value),
    Real,
}

/// The default methods describe a program that has no inputs, stubs or devices.
pub trait Environment {
    /// Some of these bytes are unread inputs, and must be given their values.
    fn first_read(&mut self, _machine: &mut Machine, _address: u64, _size: u64, _is_pointer: bool) -> Result<(), Stop> {
        Err(Stop::Rejected)
    }

    /// These bytes are outside their object. Returns only if the object has grown to hold them.
    fn out_of_bounds(&mut self, _machine: &mut Machine, _address: u64, _size: u64) -> Result<(), Stop> {
        Err(Fault::OutOfBounds.into())
    }

    /// Whether an access past this object's end would make it grow.
    fn can_grow(&self, _object: u32) -> bool {
        false
    }

    /// How many bytes of its object lie at and after an address: a table's `$len`.
    fn bytes_after(&mut self, machine: &mut Machine, pointer: u64) -> Result<Value, Stop> {
        let size = machine.memory.object(address::object(pointer)).map_or(0, |object| i64::from(object.size));
        Ok(Value::from(if size == 0 { 0 } else { (size - address::offset(pointer)).max(0) as u64 }))
    }

    /// `memcpy` is about to take so many untyped bytes, and put them into a value of type `target`.
    fn copies_as(&mut self, _machine: &mut Machine, _source: u64, _size: u64, _target: TypeId) -> Result<(), Stop> {
        Ok(())
    }

    /// So many bytes of ordinary memory were copied as a block.
    fn copied(&mut self, _destination: u64, _source: u64, _size: u64) {}

    /// A pointer was converted to a pointer to `target`, or the code names a member of a union that has this type.
    fn view(&mut self, _machine: &mut Machine, _address: u64, _target: TypeId) -> Result<(), Stop> {
        Ok(())
    }

    /// Pointers into different objects were ordered or subtracted. After `Ok`, they count as plain numbers.
    fn unrelated_pointers(&mut self, _machine: &mut Machine, left: u64, right: u64) -> Result<(), Stop> {
        // Old code subtracts NULL to get a number, and compares with NULL by order.
        if address::object(left.min(right)) == 0 { Ok(()) } else { Err(Fault::UnrelatedPointers.into()) }
    }

    /// Called for stubs, allocators, and the functions that [`Machine::intercept`] names.
    fn call(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        if call.has_real_function {
            Ok(Reply::Real)
        } else {
            Err(machine.unsupported("a call of an undefined function"))
        }
    }

    /// An answer is about to call back into the code under test, or has come back from it.
    fn set_calling_back(&mut self, _machine: &mut Machine, _is_calling: bool) {}

    /// An extra argument of a call that [`Machine::call_with_open_arguments`] made.
    fn extra_argument(&mut self, _machine: &mut Machine, _position: usize, _ty: TypeId) -> Result<Value, Stop> {
        Err(Stop::Rejected)
    }

    /// The code is about to read from an object that [`super::memory::Memory::watch`] names. The environment may store
    /// another value there first.
    fn before_watched_read(&mut self, _machine: &mut Machine, _address: u64, _size: u64) -> Result<(), Stop> {
        Ok(())
    }

    fn after_watched_write(&mut self, _machine: &mut Machine, _address: u64, _size: u64) {}

    /// The code is about to read a `volatile` or an `_Atomic`, at an address that has not been checked yet.
    fn before_volatile_read(&mut self, _machine: &mut Machine, _address: u64, _scalar: Scalar) -> Result<(), Stop> {
        Ok(())
    }

    fn read_device(&mut self, _machine: &mut Machine, _address: u64, _scalar: Scalar) -> Result<Value, Stop> {
        Err(Fault::WildPointer.into())
    }

    fn write_device(
        &mut self,
        _machine: &mut Machine,
        _address: u64,
        _scalar: Scalar,
        _value: Value,
    ) -> Result<(), Stop> {
        Err(Fault::WildPointer.into())
    }
}
