//! Registers at fixed addresses: each read is an input of its own, unless the register is taken as plain memory.

use super::runner::InputEnvironment;
use super::{DeviceRecord, OBJECT_LIMIT, Object, Pointer, Register, SPARE_DEVICE, Shape, Source};
use dtl_ir::{BinaryOperator, Domain, Scalar};
use dtl_vm::{Fault, LOWEST_DEVICE_ADDRESS, Machine, Stop, Value};

/// After this many reads in one step a register or a `volatile` keeps its value.
pub(super) const READ_LIMIT: u32 = 12;
const REGISTER_LIMIT: usize = 200;

/// The bits of a register that a contract decides, so that the input may not.
#[derive(Clone, Copy, Default)]
pub(super) struct FixedBits {
    pub mask: u64,
    pub value: Value,
}

impl InputEnvironment<'_> {
    fn device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar) -> Result<usize, Stop> {
        let step = self.log.step as u32;
        let size = |scalar: Scalar| u64::from(scalar.width / 8);
        let overlaps = |record: &DeviceRecord| {
            record.step == step
                && record.address < address + size(scalar)
                && address < record.address + size(record.scalar)
        };
        machine.charge(self.log.devices.len() as u64);
        if let Some(position) = self.log.devices.iter().position(overlaps) {
            let record = &self.log.devices[position];
            if record.address != address || record.scalar.width != scalar.width {
                return Err(machine.unsupported("a register that is accessed at two different widths"));
            }
            return Ok(position);
        }
        // An address that is far from any that the source spells came from a number that we made up.
        let is_spare = address.wrapping_sub(SPARE_DEVICE) < OBJECT_LIMIT
            && address.is_multiple_of(size(scalar))
            && self.log.leaves.iter().any(|leaf| leaf.bits == SPARE_DEVICE);
        let is_low = address < LOWEST_DEVICE_ADDRESS;
        let has_null = self.log.leaves.iter().any(|leaf| leaf.shape == Shape::Pointer && leaf.bits == 0);
        let is_made_up = self.log.leaves.iter().any(|leaf| {
            address.wrapping_sub(leaf.bits) < OBJECT_LIMIT
                && matches!(self.input.pointer(leaf), Some(Pointer::Number(_)))
        });
        // A member or an index may have carried a NULL of ours there.
        if is_low && has_null && !self.schema.low_registers.contains(&address) {
            return Err(Fault::NullDereference.into());
        } else if !is_low && !is_spare && (is_made_up || !self.schema.is_near_device(address)) {
            return Err(Stop::Rejected);
        }
        if self.log.devices.len() >= REGISTER_LIMIT || scalar.domain == Domain::Pointer {
            return Err(Stop::Rejected);
        }
        self.log.devices.push(DeviceRecord {
            step,
            address,
            scalar,
            site: machine.site(),
            reads: 0,
            writes: 0,
            written: 0,
            last_written: 0,
            value: None,
        });
        Ok(self.log.devices.len() - 1)
    }

    fn register(&self, address: u64, scalar: Scalar) -> Option<Register> {
        let mut registers = self.input.steps[self.log.step].registers.iter();
        registers.find(|register| register.address == address && register.scalar.width == scalar.width).copied()
    }

    pub fn read_register(
        &mut self,
        machine: &mut Machine,
        address: u64,
        scalar: Scalar,
        fixed: FixedBits,
    ) -> Result<Value, Stop> {
        let chosen = self.choose_register(machine, address, scalar, fixed)?;
        if fixed.mask == 0 {
            return Ok(chosen);
        }
        let chosen = machine.symbolic.binary(BinaryOperator::And, 64, chosen, (!fixed.mask).into());
        let kept = machine.symbolic.binary(BinaryOperator::And, 64, fixed.value, fixed.mask.into());
        Ok(machine.symbolic.binary(BinaryOperator::Or, 64, chosen, kept))
    }

    fn choose_register(
        &mut self,
        machine: &mut Machine,
        address: u64,
        scalar: Scalar,
        fixed: FixedBits,
    ) -> Result<Value, Stop> {
        let position = self.device(machine, address, scalar)?;
        let (ty, size) = (self.schema.unsigned(scalar.width), u32::from(scalar.width / 8));
        let register = self.register(address, scalar).unwrap_or_else(|| {
            let register = Register { address, scalar, values: self.input.add(Object::new(ty, 0)), is_plain: false };
            self.input.step_mut(self.log.step).registers.push(register);
            register
        });
        let DeviceRecord { reads, value, .. } = self.log.devices[position];
        self.log.devices[position].reads = reads.saturating_add(1);
        if let Some(value) = value.filter(|_| register.is_plain || reads >= READ_LIMIT) {
            machine.note_approximation();
            return Ok(value);
        }
        if self.input.object(register.values).size <= reads * size {
            let values = self.input.object_mut(register.values);
            values.write(reads * size, size, value.unwrap_or_default().bits);
            values.size = (reads + 1) * size;
        }
        // The row sets the whole register, so its value has to repeat the contract's bits.
        let stored = self.input.object(register.values).read(reads * size, size);
        if (stored ^ fixed.value.bits) & fixed.mask != 0 {
            let bits = stored & !fixed.mask | fixed.value.bits & fixed.mask;
            self.input.object_mut(register.values).write(reads * size, size, bits);
        }
        let value = self.read_leaf(machine, register.values, reads * size, ty, Source::Device)?;
        self.log.devices[position].value = Some(value);
        Ok(value)
    }

    pub fn write_register(
        &mut self,
        machine: &mut Machine,
        address: u64,
        scalar: Scalar,
        value: Value,
    ) -> Result<(), Stop> {
        let position = self.device(machine, address, scalar)?;
        let is_memory = self.register(address, scalar).is_none_or(|register| register.is_plain);
        let record = &mut self.log.devices[position];
        record.writes = record.writes.saturating_add(1);
        record.written = record.written.wrapping_mul(31).wrapping_add(value.bits);
        record.last_written = value.bits;
        if is_memory || record.reads == 0 {
            record.value = Some(value);
        }
        Ok(())
    }
}
