//! What `map`, `$reads` and `$writes` mean in the interpreter, for rows and contracts alike. `runtime/device.c` gives
//! them the same meaning in compiled tests.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::table::{Expression, Reads};
use dtl_ir::{BinaryOperator, Scalar, address, mask};
use dtl_vm::{Fault, Machine, Stop, Value};

#[derive(Default)]
pub struct DeviceMemory {
    /// The mapped bytes that have been written. The rest is zero.
    bytes: FxHashMap<u64, Value>,
    watched: Vec<WatchedPlace>,
}

/// A place that `$reads` or `$writes` names: a register, or a `volatile` in the machine's own memory.
#[derive(Default)]
pub struct WatchedPlace {
    pub address: u64,
    pub size: u64,
    /// Each value, and how many reads still give it. The last one stays.
    reads: VecDeque<(u64, u64)>,
    writes: Vec<u64>,
    /// The numbers of the last accesses. The machine reaches a bit-field byte by byte, and that must count only once.
    last_read: Option<u64>,
    last_write: Option<u64>,
}

impl Evaluator<'_, '_> {
    pub fn watched_place(&mut self, place: &Expression) -> Result<WatchedPlace, Stop> {
        let size = self.machine.program.types.size(place.compiled.ty).unwrap_or(1).min(8);
        let (address, _) = self.place(place)?;
        if !is_mapped(address) {
            if !self.machine.program.types.changes_by_itself(place.compiled.ty) {
                return Err(Fault::WildPointer.into());
            }
            self.machine.writable(self.environment, address, size)?;
            self.machine.memory.watch(address::object(address));
        }
        Ok(WatchedPlace { address, size, ..WatchedPlace::default() })
    }

    pub fn scripted_place(&mut self, Reads { place, values }: &Reads) -> Result<WatchedPlace, Stop> {
        let reads = values.iter().map(|run| Ok((self.build(&run.element)?.bits, run.count)));
        Ok(WatchedPlace { reads: reads.collect::<Result<_, Stop>>()?, ..self.watched_place(place)? })
    }
}

impl DeviceMemory {
    /// Watches the place until [`Self::forget_places`]. Two names for the same bytes share their values and their log.
    pub fn watch(&mut self, place: WatchedPlace) {
        match self.watched.iter_mut().find(|own| (own.address, own.size) == (place.address, place.size)) {
            Some(known) => known.reads.extend(place.reads),
            None => self.watched.push(place),
        }
    }

    pub fn forget_places(&mut self) {
        self.watched.clear();
    }

    pub fn is_watched(&self, address: u64, size: u64) -> bool {
        self.watched.iter().any(|place| place.overlaps(address, size))
    }

    /// The values that the code under test has written to a watched place.
    pub fn writes(&self, place: &WatchedPlace) -> &[u64] {
        let known = self.watched.iter().find(|own| (own.address, own.size) == (place.address, place.size));
        known.map_or(&[], |place| &place.writes)
    }

    /// Stores the next value of each `$reads` that a read of the code under test overlaps, in the order of the table.
    pub fn before_read(&mut self, machine: &mut Machine, address: u64, size: u64) {
        for position in 0..self.watched.len() {
            let place = &mut self.watched[position];
            let value = place.overlaps(address, size).then(|| place.draw(machine.access_number()));
            let (Some(value), address, size) = (value.flatten(), place.address, place.size) else { continue };
            if is_mapped(address) {
                self.write(machine, address, size, value.into());
            } else if let Some(position) = machine.memory.position(address, size) {
                machine.put(position, size as usize, value.into());
            }
        }
    }

    /// Logs the new value of each watched place that a write of the code under test overlaps.
    pub fn after_write(&mut self, machine: &mut Machine, address: u64, size: u64) {
        for position in 0..self.watched.len() {
            let place = &self.watched[position];
            if !place.overlaps(address, size) {
                continue;
            }
            let value = match machine.memory.position(place.address, place.size) {
                Some(start) => {
                    machine.program.types.layout.number(&machine.memory.arena().0[start..start + place.size as usize])
                }
                None => self.read(machine, place.address, place.size).bits,
            };
            let place = &mut self.watched[position];
            if place.last_write.replace(machine.access_number()) == Some(machine.access_number()) {
                place.writes.pop();
            }
            place.writes.push(value);
        }
    }

    /// The number in `size` mapped bytes.
    pub fn read(&self, machine: &mut Machine, address: u64, size: u64) -> Value {
        (0..size).fold(Value::default(), |all, at| {
            let position = machine.memory.layout.byte_position(at as usize, size as usize) as u64;
            let byte = self.bytes.get(&(address + position)).copied().unwrap_or_default();
            let byte = machine.symbolic.binary(BinaryOperator::ShiftLeft, 64, byte, (8 * at).into());
            machine.symbolic.binary(BinaryOperator::Or, 64, all, byte)
        })
    }

    pub fn write(&mut self, machine: &mut Machine, address: u64, size: u64, value: Value) {
        for at in 0..size {
            let byte = machine.symbolic.binary(BinaryOperator::ShiftRightUnsigned, 64, value, (8 * at).into());
            let position = machine.memory.layout.byte_position(at as usize, size as usize) as u64;
            self.bytes
                .insert(address + position, machine.symbolic.binary(BinaryOperator::And, 64, byte, mask(8).into()));
        }
    }
}

impl WatchedPlace {
    fn overlaps(&self, address: u64, size: u64) -> bool {
        address < self.address.saturating_add(self.size) && self.address < address.saturating_add(size)
    }

    fn draw(&mut self, access: u64) -> Option<u64> {
        if self.last_read.replace(access) == Some(access) {
            return None;
        }
        let is_last = self.reads.len() == 1;
        let (value, left) = self.reads.front_mut()?;
        let value = *value;
        *left = left.saturating_sub(1);
        if *left == 0 && !is_last {
            self.reads.pop_front();
        }
        Some(value)
    }
}

/// A fixed address belongs to none of the machine's objects.
fn is_mapped(address: u64) -> bool {
    address::object(address) == 0
}

pub fn size_of_access(machine: &Machine, scalar: Scalar) -> u64 {
    machine.memory.layout.stored_size(scalar) as u64
}
