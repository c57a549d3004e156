//! Mapped memory, and the registers in it that `$reads` and `$writes` name.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use dtl_ir::{BitField, mask};

#[derive(Default)]
pub(super) struct Devices {
    bytes: Bytes,
    registers: Vec<Register>,
}

/// What has been written. The rest is zero.
#[derive(Default)]
struct Bytes(FxHashMap<u64, u8>);

pub(super) struct Register {
    address: u64,
    bits: BitField,
    is_bit_field: bool,
    /// Each value, and how many reads still give it. The last one stays.
    pub reads: VecDeque<(u64, u64)>,
    pub writes: Vec<u64>,
}

impl Devices {
    pub fn forget_registers(&mut self) {
        self.registers.clear();
    }

    /// The register at this place, which is watched from now on. `width` is that of its type.
    pub fn register(&mut self, (address, field): (u64, Option<BitField>), width: u8) -> &mut Register {
        let bits = field.unwrap_or(BitField { shift: 0, width });
        let known = self.registers.iter().position(|own| own.address == address && own.bits.shift == bits.shift);
        let position = known.unwrap_or_else(|| {
            let (reads, writes) = Default::default();
            self.registers.push(Register { address, bits, is_bit_field: field.is_some(), reads, writes });
            self.registers.len() - 1
        });
        &mut self.registers[position]
    }

    pub fn read(&mut self, address: u64, width: u8, is_watched: bool) -> u64 {
        let touched = self.registers.iter_mut().filter(|own| is_watched && own.is_met(address, width, own.address));
        for register in touched {
            let is_last = register.reads.len() == 1;
            let Some((value, left)) = register.reads.front_mut() else { continue };
            self.bytes.set(register.address, register.bits, *value);
            *left = left.saturating_sub(1);
            if *left == 0 && !is_last {
                register.reads.pop_front();
            }
        }
        self.bytes.get(address, BitField { shift: 0, width })
    }

    pub fn write(&mut self, address: u64, width: u8, value: u64, is_watched: bool) {
        self.bytes.set(address, BitField { shift: 0, width }, value);
        for register in self.registers.iter_mut().filter(|own| is_watched && own.is_met(address, width, own.end() - 1))
        {
            register.writes.push(self.bytes.get(register.address, register.bits));
        }
    }
}

impl Register {
    fn end(&self) -> u64 {
        self.address + byte_count(self.bits)
    }

    /// The interpreter reaches a bit-field a byte at a time, so only the access to one `telling` byte counts.
    fn is_met(&self, address: u64, width: u8, telling: u64) -> bool {
        match self.is_bit_field {
            true => (address..address + u64::from(width / 8)).contains(&telling),
            false => (self.address..self.end()).contains(&address),
        }
    }
}

impl Bytes {
    fn get(&self, address: u64, bits: BitField) -> u64 {
        (self.around(address, bits) >> bits.shift) as u64 & mask(bits.width)
    }

    fn set(&mut self, address: u64, bits: BitField, value: u64) {
        let kept = self.around(address, bits) & !(u128::from(mask(bits.width)) << bits.shift);
        let all = kept | u128::from(value & mask(bits.width)) << bits.shift;
        self.0.extend((address..address + byte_count(bits)).zip(all.to_le_bytes()));
    }

    fn around(&self, address: u64, bits: BitField) -> u128 {
        let bytes = (address..address + byte_count(bits)).map(|place| self.0.get(&place).copied().unwrap_or(0));
        bytes.rev().fold(0, |all, byte| all << 8 | u128::from(byte))
    }
}

fn byte_count(bits: BitField) -> u64 {
    (u64::from(bits.shift) + u64::from(bits.width)).div_ceil(8)
}
