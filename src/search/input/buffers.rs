//! Untyped memory that holds more than bytes, as the slots of a queue of pointers do. Only the code's use of it tells.

use super::runner::InputEnvironment;
use super::{RegionKind, element_size, is_in_pointer};
use crate::table::has_pointers;
use dtl_ir::{Domain, TypeId, address};
use dtl_vm::{Machine, Stop};

/// Only so many bytes of a copy are searched for pointers.
const LONGEST_SEARCHED: u64 = 256;

impl InputEnvironment<'_> {
    /// The code is about to copy so many untyped bytes into a value of type `target`.
    pub fn expect_copy_as(&mut self, machine: &mut Machine, at: u64, size: u64, target: TypeId) -> Result<(), Stop> {
        let types = &self.program.types;
        let is_float = types.scalar(target).is_some_and(|scalar| scalar.domain == Domain::Float);
        if self.schema.is_as_released || !is_float && !has_pointers(types, target) {
            return Ok(());
        }
        if address::offset(at) == 0 && size >= element_size(types, target).into() {
            self.retype(address::object(at), target)?;
            self.retype_bytes(at, target)?;
        }
        // What has to stay bytes is read as the pointers that it will be, so that no number passes for an address.
        let width = types.layout.pointer_size();
        for offset in (0..(size / width * width).min(LONGEST_SEARCHED)).step_by(width as usize) {
            let place = at.wrapping_add(offset);
            let is_pointer = is_in_pointer(types, target, offset as u32) && !types.is_in_union(target, offset);
            if is_pointer && !machine.is_device(place) {
                machine.readable(self, place, width, true)?;
            }
        }
        Ok(())
    }

    /// The code is about to read a pointer, perhaps from bytes that it has cast. Only those of an argument get that type:
    /// the bytes that a struct owns are mostly an arena, which has to hold other things too.
    pub fn expect_pointer_at(&mut self, at: u64) -> Result<(), Stop> {
        let Some((_, target)) = self.last_view.filter(|&(viewed, _)| viewed == at) else { return Ok(()) };
        let holder = self.base_region(address::object(at)).and_then(|region| self.input.object(region.object).parent);
        match holder.is_some_and(|holder| self.input.steps[self.log.step].arguments.contains(&holder)) {
            true => self.retype_bytes(at, target),
            false => Ok(()),
        }
    }

    /// Gives an array of bytes this type, if it has pointers and its first use is to read one such value from its start.
    fn retype_bytes(&mut self, at: u64, target: TypeId) -> Result<(), Stop> {
        let (types, memory) = (&self.program.types, address::object(at));
        let Some(region) = self.base_region(memory).filter(|_| address::offset(at) == 0) else { return Ok(()) };
        let is_free = region.kind == RegionKind::Growing
            && !region.is_used
            && !self.is_unsized_variable(memory)
            && types.integer(region.element).is_some_and(|integer| integer.bytes == 1);
        if is_free && has_pointers(types, target) && types.can_be_named(target) && !self.schema.is_as_released {
            return Err(self.start_over_as(region.object, target));
        }
        Ok(())
    }
}
