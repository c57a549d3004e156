//! Pointers that are meant as numbers, and numbers that are meant as pointers. Only a run can tell.

use super::runner::InputEnvironment;
use super::{Leaf, OBJECT_LIMIT, Pointer, Region, RegionKind, SPARE_DEVICE, Shape, Source};
use dtl_ir::{Domain, address};
use dtl_vm::Machine;
use dtl_vm::memory::UNREAD;

/// A number that stands for the start of an object is aligned as that is.
const ALIGNMENT: i32 = 8;

impl InputEnvironment<'_> {
    /// A `void *` that the run turned into a number, and never followed, is meant as a number. Our addresses would not be
    /// those of the compiled code.
    pub fn number_pointer(&mut self, machine: &Machine) -> bool {
        let (types, memory) = (&self.program.types, machine.numbered_object());
        let is_untouched = |region: &&Region| {
            region.kind == RegionKind::Growing
                && !region.is_used
                && self.input.object(region.object).is_opaque
                && types.is_untyped(self.input.object(region.object).element)
                && machine.memory.states(memory).first() == Some(&UNREAD)
                && machine.memory.states(memory).iter().all(|&state| state == UNREAD)
        };
        if machine.restored_address() || self.base_region(memory).filter(is_untouched).is_none() {
            return false;
        }
        let is_into = |leaf: &&Leaf| leaf.shape == Shape::Pointer && address::object(leaf.bits) == memory;
        let [&leaf] = self.log.leaves.iter().filter(is_into).collect::<Vec<_>>()[..] else { return false };
        let offset = address::offset(leaf.bits) as i32;
        self.input.point(&leaf, Pointer::Number(if offset == 0 { ALIGNMENT } else { offset }));
        true
    }

    /// After an access at this address: gives a target, aligned alike, to the number that the run took for a pointer.
    pub fn fill_number(&mut self, at: u64) -> bool {
        let number = |leaf: &Leaf| match self.input.pointer(leaf)? {
            Pointer::Number(number @ 1..) if at.abs_diff(leaf.bits) < OBJECT_LIMIT => Some((*leaf, number)),
            _ => None,
        };
        let Some((leaf, number)) = self.log.leaves.iter().rev().find_map(number) else { return false };
        let target = match self.input.fresh_target(&self.program.types, leaf.object, leaf.ty) {
            Pointer::Into { object, .. } if self.input.object(object).is_opaque => {
                Pointer::Into { object, offset: (number % ALIGNMENT) as u32, slides: false }
            }
            other => other,
        };
        self.input.point(&leaf, target);
        true
    }

    /// The same for an integer that the code casts to a pointer, as a driver does with a base address. `guesses` are
    /// the integers that were tried before, each with the address of its fault.
    pub fn fill_base_address(&mut self, at: u64, guesses: &mut Vec<(Leaf, u64)>) -> bool {
        if let Some((wrong, _)) = guesses.last().filter(|(_, earlier)| *earlier == at) {
            self.input.set(&self.program.types, wrong, wrong.bits);
        }
        let is_base = |leaf: &&Leaf| {
            matches!(leaf.shape, Shape::Number(scalar) if scalar.width >= 32 && scalar.domain != Domain::Float)
                && leaf.source != Source::Device
                && guesses.iter().all(|(guess, _)| (guess.object, guess.offset) != (leaf.object, leaf.offset))
                && at.abs_diff(leaf.bits) < OBJECT_LIMIT
        };
        let Some(&leaf) = self.log.leaves.iter().find(is_base) else { return false };
        self.input.set(&self.program.types, &leaf, SPARE_DEVICE);
        guesses.push((leaf, at));
        true
    }
}
