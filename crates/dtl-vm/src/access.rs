//! Loads, stores and copies in full: bounds, lifetimes, unread inputs, devices and terms.

use super::memory::{ObjectKind, PLAIN, SYMBOLIC, UNINITIALISED, UNREAD};
use super::{Environment, Fault, Machine, Stop, Value};
use dtl_ir::{BinaryOperator, BitField, Domain, FieldPiece, Scalar, address, mask};

/// An address below this is NULL plus an offset, unless the program has registers there. No host lets a test map it.
pub const LOWEST_DEVICE_ADDRESS: u64 = 0x1_0000;
/// A look-up in a constant table of up to this many entries becomes one term.
const TABLE_LIMIT: usize = 1024;
/// What an access costs, in ordinary instructions, when it cannot take the quick way.
const SLOW_ACCESS_STEPS: u64 = 12;

impl Machine<'_> {
    pub fn load(&mut self, environment: &mut dyn Environment, address: Value, scalar: Scalar) -> Result<Value, Stop> {
        if self.is_narrowed(scalar) && !self.is_device(address.bits) {
            let stored = self.load_as(environment, address, self.pointer_number(), true)?;
            return Ok(self.widen(stored));
        }
        self.load_as(environment, address, scalar, scalar.domain == Domain::Pointer)
    }

    fn load_as(
        &mut self,
        environment: &mut dyn Environment,
        address: Value,
        scalar: Scalar,
        is_pointer: bool,
    ) -> Result<Value, Stop> {
        let (layout, size) = (self.memory.layout, usize::from(scalar.width / 8));
        // A term cannot choose among windows.
        let can_look_up = !is_pointer || !layout.has_narrow_pointers();
        if let Some(value) = can_look_up.then(|| self.look_up(environment, address, scalar)).flatten() {
            return Ok(value);
        }
        let address = self.settle(environment, address, size as u64);
        if self.is_device(address) {
            self.count_access();
            return environment.read_device(self, address, scalar);
        }
        self.announce_read(environment, address, size as u64)?;
        let position = self.readable(environment, address, size as u64, is_pointer)?;
        let (bytes, states) = self.memory.arena();
        let (bytes, states) = (&bytes[position..position + size], &states[position..position + size]);
        if states.contains(&UNINITIALISED) {
            if let Some(unset) = self.unset_byte {
                let byte = |(&byte, &state): (&u8, &u8)| if state == UNINITIALISED { unset } else { byte };
                return Ok(layout.number(&Vec::from_iter(bytes.iter().zip(states).map(byte))).into());
            }
            self.fault_address = address;
            let has_ended = self.ended_locals.contains(&address::object(address));
            return Err(if has_ended { Fault::UseAfterReturn } else { Fault::UninitialisedRead }.into());
        }
        let term = states.contains(&SYMBOLIC).then(|| self.symbolic.read_bytes(&layout, position, bytes, states));
        let value = Value { bits: layout.number(bytes), term: term.flatten() };
        self.loaded_number_as_pointer |= is_pointer
            && value.term.is_some_and(|term| self.symbolic.terms.is_made_of_variables(term))
            && !self.is_device(value.bits);
        Ok(value)
    }

    pub fn store(
        &mut self,
        environment: &mut dyn Environment,
        address: Value,
        scalar: Scalar,
        value: Value,
    ) -> Result<(), Stop> {
        let size = self.memory.layout.stored_size(scalar);
        let address = self.settle(environment, address, size as u64);
        if self.is_device(address) {
            self.count_access();
            return environment.write_device(self, address, scalar, value);
        }
        let position = self.writable(environment, address, size as u64)?;
        let value = self.stored_form(value, scalar)?;
        self.put(position, size, value);
        self.announce_write(environment, address, size as u64);
        Ok(())
    }

    #[inline]
    fn is_narrowed(&self, scalar: Scalar) -> bool {
        scalar.domain == Domain::Pointer && self.memory.layout.has_narrow_pointers()
    }

    fn pointer_number(&self) -> Scalar {
        Scalar::unsigned(self.memory.layout.pointer_bytes * 8)
    }

    /// The number that memory holds for a value. Only a narrow pointer is not that value itself.
    #[inline]
    pub fn stored_form(&mut self, value: Value, scalar: Scalar) -> Result<Value, Stop> {
        if !self.is_narrowed(scalar) {
            return Ok(value);
        }
        let (bits, width) = (self.memory.narrow(value.bits).ok_or(Stop::OutOfMemory)?, self.pointer_number().width);
        let distance = bits.wrapping_sub(value.bits) & mask(width);
        Ok(self.symbolic.binary(BinaryOperator::Add, width, value, distance.into()))
    }

    /// Between pointers into different objects, of which one is mostly NULL.
    pub(super) fn distance_of_addresses(&mut self, left: Value, right: Value) -> Result<Value, Stop> {
        if !self.memory.layout.has_narrow_pointers() {
            return Ok(self.symbolic.binary(BinaryOperator::Subtract, 64, left, right));
        }
        self.note_conversion(left.bits.max(right.bits), false);
        let (left, right) = (self.stored_form(left, Scalar::POINTER)?, self.stored_form(right, Scalar::POINTER)?);
        let width = self.pointer_number().width;
        let distance = self.symbolic.binary(BinaryOperator::Subtract, width, left, right);
        Ok(self.symbolic.convert(Scalar::signed(width), Scalar::signed(64), distance))
    }

    /// The pointer for an address of the target's width.
    pub fn widen(&mut self, number: Value) -> Value {
        let distance = self.memory.widen(number.bits).wrapping_sub(number.bits);
        self.symbolic.binary(BinaryOperator::Add, 64, number, distance.into())
    }

    /// Whether a device may lie at this address.
    #[inline]
    pub fn is_device(&self, address: u64) -> bool {
        (LOWEST_DEVICE_ADDRESS..1 << 32).contains(&address) || self.code.low_registers.contains(&address)
    }

    fn count_access(&mut self) {
        self.interactions += 1;
        self.access_number += u64::from(!self.is_in_pieces);
    }

    #[inline]
    fn announce_read(&mut self, environment: &mut dyn Environment, address: u64, size: u64) -> Result<(), Stop> {
        if !self.memory.is_watched(address) {
            return Ok(());
        }
        self.count_access();
        environment.before_watched_read(self, address, size)
    }

    #[inline]
    fn announce_write(&mut self, environment: &mut dyn Environment, address: u64, size: u64) {
        if self.memory.is_watched(address) {
            self.count_access();
            environment.after_watched_write(self, address, size);
        }
    }

    /// Carries out loads and stores of single bytes that the compiled code would make as one access.
    fn in_pieces<T>(&mut self, access: impl FnOnce(&mut Self) -> T) -> T {
        self.access_number += u64::from(!self.is_in_pieces);
        let outer = std::mem::replace(&mut self.is_in_pieces, true);
        let outcome = access(self);
        self.is_in_pieces = outer;
        outcome
    }

    /// Up to eight bytes of an object as one number, if any of them has a term. No input is asked for.
    pub fn term_at(&mut self, object: u32, bytes: std::ops::Range<usize>) -> Option<dtl_smt::Term> {
        let states = self.memory.states(object).get(bytes.clone()).filter(|states| states.contains(&SYMBOLIC))?;
        let position = self.memory.range(object).start + bytes.start;
        self.symbolic.read_bytes(&self.memory.layout, position, &self.memory.bytes(object)[bytes], states)
    }

    /// Writes a number of up to eight bytes at a position in the arena, with no check.
    #[inline]
    pub fn put(&mut self, position: usize, size: usize, value: Value) {
        let layout = self.memory.layout;
        let (bytes, states) = self.memory.arena();
        layout.write_number(&mut bytes[position..position + size], value.bits);
        states[position..position + size].fill(if value.term.is_some() { SYMBOLIC } else { PLAIN });
        if value.term.is_some() {
            self.symbolic.write_bytes(&layout, position, size, value);
        }
    }

    pub fn load_bits(
        &mut self,
        environment: &mut dyn Environment,
        address: Value,
        field: BitField,
    ) -> Result<Value, Stop> {
        let address = self.settle(environment, address, 1);
        self.in_pieces(|machine| machine.load_pieces(environment, address, field))
    }

    fn load_pieces(&mut self, environment: &mut dyn Environment, address: u64, field: BitField) -> Result<Value, Stop> {
        let mut value = Value::from(0);
        for FieldPiece { byte, shift, bits_below, width } in self.memory.layout.field_pieces(field) {
            let piece = self.load(environment, address.wrapping_add(byte).into(), Scalar::unsigned(8))?;
            let piece = self.symbolic.binary(BinaryOperator::ShiftRightUnsigned, 64, piece, shift.into());
            let piece = self.symbolic.binary(BinaryOperator::And, 64, piece, mask(width).into());
            let piece = self.symbolic.binary(BinaryOperator::ShiftLeft, 64, piece, bits_below.into());
            value = self.symbolic.binary(BinaryOperator::Or, 64, value, piece);
        }
        Ok(value)
    }

    pub fn store_bits(
        &mut self,
        environment: &mut dyn Environment,
        address: Value,
        field: BitField,
        value: Value,
    ) -> Result<(), Stop> {
        let address = self.settle(environment, address, 1);
        self.in_pieces(|machine| machine.store_pieces(environment, address, field, value))
    }

    fn store_pieces(
        &mut self,
        environment: &mut dyn Environment,
        address: u64,
        field: BitField,
        value: Value,
    ) -> Result<(), Stop> {
        for FieldPiece { byte, shift, bits_below, width } in self.memory.layout.field_pieces(field) {
            let place = Value::from(address.wrapping_add(byte));
            // The other bits of the byte may well be uninitialised.
            let old = match self.load(environment, place, Scalar::unsigned(8)) {
                Err(Stop::Fault(Fault::UninitialisedRead)) => 0.into(),
                old => old?,
            };
            let kept = self.symbolic.binary(BinaryOperator::And, 8, old, (!(mask(width) << shift) & 0xFF).into());
            let piece = self.symbolic.binary(BinaryOperator::ShiftRightUnsigned, 64, value, bits_below.into());
            let piece = self.symbolic.binary(BinaryOperator::And, 64, piece, mask(width).into());
            let piece = self.symbolic.binary(BinaryOperator::ShiftLeft, 8, piece, shift.into());
            let new = self.symbolic.binary(BinaryOperator::Or, 8, kept, piece);
            self.store(environment, place, Scalar::unsigned(8), new)?;
        }
        Ok(())
    }

    /// Copies bytes with their states, as `memmove` does.
    pub fn copy(
        &mut self,
        environment: &mut dyn Environment,
        destination: Value,
        source: Value,
        size: u64,
    ) -> Result<(), Stop> {
        if size == 0 {
            return Ok(());
        }
        let (destination, source) =
            (self.settle(environment, destination, size), self.settle(environment, source, size));
        if (self.is_device(destination) || self.is_device(source)) && size <= 4096 {
            return self.in_pieces(|machine| {
                (0..size).try_for_each(|offset| {
                    let byte = machine.load(environment, source.wrapping_add(offset).into(), Scalar::unsigned(8))?;
                    machine.store(environment, destination.wrapping_add(offset).into(), Scalar::unsigned(8), byte)
                })
            });
        }
        self.announce_read(environment, source, size)?;
        self.readable(environment, source, size, false)?;
        let to = self.writable(environment, destination, size)?;
        // Making room for the destination may have moved the source.
        let from = self.locate(environment, source, size)?;
        let (bytes, states) = self.memory.arena();
        bytes.copy_within(from..from + size as usize, to);
        states.copy_within(from..from + size as usize, to);
        self.symbolic.copy_bytes(from, to, size as usize);
        self.steps += size / 32;
        environment.copied(destination, source, size);
        self.announce_write(environment, destination, size);
        Ok(())
    }

    pub fn fill(
        &mut self,
        environment: &mut dyn Environment,
        destination: Value,
        byte: Value,
        size: u64,
    ) -> Result<(), Stop> {
        if size == 0 {
            return Ok(());
        }
        let destination = self.settle(environment, destination, size);
        if (self.is_device(destination) || byte.term.is_some()) && size <= 4096 {
            return self.in_pieces(|machine| {
                (0..size).try_for_each(|offset| {
                    machine.store(environment, destination.wrapping_add(offset).into(), Scalar::unsigned(8), byte)
                })
            });
        }
        self.symbolic.drop_term(byte);
        let position = self.writable(environment, destination, size)?;
        let (bytes, states) = self.memory.arena();
        bytes[position..position + size as usize].fill(byte.bits as u8);
        states[position..position + size as usize].fill(PLAIN);
        self.steps += size / 32;
        self.announce_write(environment, destination, size);
        Ok(())
    }

    /// The bytes of a string, without its NUL.
    pub fn read_string(&mut self, environment: &mut dyn Environment, address: u64) -> Result<Vec<u8>, Stop> {
        let length = self.string_length(environment, address)?;
        let position = self.locate(environment, address, length)?;
        Ok(self.memory.arena().0[position..position + length as usize].to_vec())
    }

    pub(super) fn string_length(&mut self, environment: &mut dyn Environment, address: u64) -> Result<u64, Stop> {
        let mut length = 0;
        while self.load_byte(environment, address.wrapping_add(length))?.bits != 0 {
            length += 1;
        }
        self.steps += length;
        Ok(length)
    }

    #[inline]
    pub(super) fn load_byte(&mut self, environment: &mut dyn Environment, address: u64) -> Result<Value, Stop> {
        match self.memory.load_plain::<1>(address) {
            Some(bits) => Ok(bits.into()),
            None => self.load(environment, address.into(), Scalar::unsigned(8)),
        }
    }

    /// The arena position of these bytes, with every input among them given its value.
    pub fn readable(
        &mut self,
        environment: &mut dyn Environment,
        address: u64,
        size: u64,
        is_pointer: bool,
    ) -> Result<usize, Stop> {
        let position = self.locate(environment, address, size)?;
        if !self.memory.arena().1[position..position + size as usize].contains(&UNREAD) {
            return Ok(position);
        }
        if address::variable(address).is_some_and(|id| self.unknown_variables.binary_search(&id).is_ok()) {
            return Err(self.unsupported("a read of what an unfinished constructor may have set"));
        }
        self.memory.touch(address::object(address));
        environment.first_read(self, address, size, is_pointer)?;
        self.locate(environment, address, size)
    }

    pub fn writable(&mut self, environment: &mut dyn Environment, address: u64, size: u64) -> Result<usize, Stop> {
        let position = self.locate(environment, address, size)?;
        if self.memory.object(address::object(address)).is_some_and(|object| object.kind == ObjectKind::Constant) {
            self.fault_address = address;
            return Err(Fault::WriteToConstant.into());
        }
        self.memory.touch(address::object(address));
        Ok(position)
    }

    #[inline]
    fn locate(&mut self, environment: &mut dyn Environment, address: u64, size: u64) -> Result<usize, Stop> {
        self.steps += SLOW_ACCESS_STEPS;
        let kind = self.memory.object(address::object(address)).map_or(ObjectKind::Nothing, |object| object.kind);
        if let Some(position) = self.memory.position(address, size) {
            return Ok(position);
        }
        self.fault_address = address;
        let fault = match kind {
            ObjectKind::Nothing if (address as i64).unsigned_abs() < LOWEST_DEVICE_ADDRESS => Fault::NullDereference,
            ObjectKind::Nothing | ObjectKind::Arguments => Fault::WildPointer,
            ObjectKind::Freed => Fault::UseAfterFree,
            ObjectKind::Expired => Fault::UseAfterReturn,
            _ => {
                environment.out_of_bounds(self, address, size)?;
                return self.memory.position(address, size).ok_or(Fault::OutOfBounds.into());
            }
        };
        Err(fault.into())
    }

    /// Fixes an address at its concrete value, after offering the search the chance to push it out of bounds.
    #[inline]
    pub(super) fn settle(&mut self, environment: &dyn Environment, address: Value, size: u64) -> u64 {
        if address.term.is_some() {
            self.check_bounds(environment, address, size);
            self.symbolic.pin(self.site, address, 64);
        }
        address.bits
    }

    /// Gives the offset into the object, where that object has a fixed size.
    fn check_bounds(&mut self, environment: &dyn Environment, address: Value, size: u64) -> Option<Value> {
        let number = address::object(address.bits);
        let room = u64::from(self.memory.object(number)?.size).checked_sub(size)?;
        if environment.can_grow(number) {
            return None;
        }
        let offset = self.symbolic.binary(BinaryOperator::Subtract, 64, address, address::of_object(number).into());
        self.symbolic.check_below(self.site, offset, (room + 1).into(), 64, Fault::OutOfBounds);
        Some(offset)
    }

    /// Reads from a table at a symbolic index without fixing the index.
    fn look_up(&mut self, environment: &dyn Environment, address: Value, scalar: Scalar) -> Option<Value> {
        address.term.filter(|_| !self.memory.is_watched(address.bits))?;
        let (number, size) = (address::object(address.bits), usize::from(scalar.width / 8));
        self.memory.position(address.bits, size as u64)?;
        let states = self.memory.states(number);
        if states.len() > TABLE_LIMIT * size || states.iter().any(|&state| state != PLAIN) {
            return None;
        }
        let offset = self.check_bounds(environment, address, size as u64)?;
        let phase = offset.bits % size as u64;
        let entries = self.memory.bytes(number)[phase as usize..].chunks_exact(size);
        let entries: Vec<u64> = entries.map(|bytes| self.memory.layout.number(bytes)).collect();
        self.steps += entries.len() as u64;
        let index =
            self.symbolic.binary(BinaryOperator::ShiftRightUnsigned, 64, offset, u64::from(size.ilog2()).into());
        Some(self.symbolic.table(&entries, scalar.width, index))
    }

    /// Gives up on a size above the limit, since we cannot know whether the compiled code would get so much memory.
    pub(super) fn check_size(&mut self, size: Value, limit: u64) -> Result<(), Stop> {
        self.symbolic.assume_below(self.site, size, limit + 1);
        self.symbolic.drop_term(size);
        if size.bits > limit { Err(Stop::OutOfMemory) } else { Ok(()) }
    }
}
