//! Learns an input's shape from how the code uses it: its length, its type, and which pointers share an array.

use super::runner::InputEnvironment;
use super::{OBJECT_LIMIT, Object, ObjectId, Pointer, Region, RegionKind, Shape, element_size, flexible_member};
use dtl_ir::address;
use dtl_vm::memory::UNREAD;
use dtl_vm::{Fault, Machine, Stop};

/// However large its elements, an array may have this many.
const FEW_ELEMENTS: u64 = 16;
/// The most bytes that are put before the place where an input pointer points.
const FRONT_LIMIT: u32 = 256;

impl InputEnvironment<'_> {
    /// Grows an input object to hold these bytes.
    pub fn make_room(&mut self, machine: &mut Machine, at: u64, size: u64) -> Result<(), Stop> {
        let (memory, offset) = (address::object(at), address::offset(at));
        if self.is_unsized_variable(memory) {
            self.adopt_variable(machine, memory)?;
        }
        let position =
            self.base_position(memory).filter(|&position| self.log.regions[position].kind == RegionKind::Growing);
        let position = position.ok_or(Fault::OutOfBounds)?;
        self.place_in_container(position, offset, false)?;
        self.place_in_container(position, offset.saturating_add_unsigned(size.saturating_sub(1)), false)?;
        let Region { object, end, .. } = self.log.regions[position];
        if self.input.is_bounded(object) {
            return Err(Fault::OutOfBounds.into());
        }
        let (types, element) = (&self.program.types, self.input.object(object).element);
        let flexible = flexible_member(types, element);
        if offset < 0 {
            let is_movable = flexible.is_none() && !self.is_unsized_variable(memory);
            return Err(if is_movable {
                self.make_room_in_front(object, offset.unsigned_abs())
            } else {
                Stop::Rejected
            });
        }
        let (header, element) = flexible.map_or((0, element), |(member, element)| (member.offset, element));
        let stride = u64::from(element_size(types, element));
        let needed = (offset as u64).saturating_add(size).saturating_sub(header);
        if needed > OBJECT_LIMIT.max(FEW_ELEMENTS * stride) || machine.memory.bytes(memory).len() != end as usize {
            return Err(Stop::Rejected);
        }
        let size = (header + needed.next_multiple_of(stride)) as u32;
        if size > end {
            self.input.object_mut(object).size = size;
            self.log.regions[position].end = size;
            machine.grow(memory, size.into(), UNREAD)?;
            // A contract has already been told the old length.
            if self.log.leaves.iter().take(64).any(|leaf| leaf.shape == Shape::Length && leaf.object == object) {
                return Err(Stop::Retry);
            }
        }
        Ok(())
    }

    fn make_room_in_front(&mut self, id: ObjectId, bytes: u64) -> Stop {
        let stride = element_size(&self.program.types, self.input.object(id).element);
        let shift = bytes.next_multiple_of(stride.into());
        let pointers = self.input.objects.iter().flat_map(|object| &object.pointers);
        let front = pointers.filter_map(|(_, pointer)| match pointer {
            Pointer::Into { object, offset, .. } if *object == id => Some(*offset),
            _ => None,
        });
        if u64::from(front.min().unwrap_or(0)) + shift > u64::from(FRONT_LIMIT.max(stride)) {
            return Stop::Rejected;
        }
        let (object, shift) = (self.input.object_mut(id), shift as u32);
        object.size += shift;
        object.core.iter_mut().for_each(|core| core.offset += i64::from(shift));
        object.bytes.splice(..0, std::iter::repeat_n(0, shift as usize));
        object.pointers.iter_mut().for_each(|(offset, _)| *offset += shift);
        self.input.redirect(|pointer| match pointer {
            Pointer::Into { object, offset, slides } if object == id => {
                Some(Pointer::Into { object, offset: offset + shift, slides })
            }
            _ => None,
        });
        Stop::Retry
    }

    /// After a run: cuts off what lies before an argument's pointer, if the run had no use for it. An earlier variant of
    /// the input may have grown it.
    pub fn drop_unused_front(&mut self, machine: &Machine) -> bool {
        let is_unused = |leaf: &super::Leaf| {
            let Some(Pointer::Into { object, offset: offset @ 1.., slides: false }) = self.input.pointer(leaf) else {
                return None;
            };
            let leads_there = |own: &&super::Leaf| matches!(self.input.pointer(own), Some(Pointer::Into { object: other, .. }) if other == object);
            let front = machine.memory.states(address::object(leaf.bits)).get(..offset as usize)?;
            let whole = self.input.object(object);
            let is_plain = whole.core.is_none()
                && whole.pointers.is_empty()
                && whole.size > offset
                && offset.is_multiple_of(element_size(&self.program.types, whole.element));
            let is_alone = self.log.leaves.iter().filter(leads_there).count() == 1;
            (is_plain && is_alone && front.iter().all(|&state| state == UNREAD)).then_some((*leaf, object, offset))
        };
        let arguments = self
            .log
            .leaves
            .iter()
            .filter(|leaf| leaf.shape == Shape::Pointer && leaf.source == super::Source::Argument);
        let Some((leaf, id, offset)) = arguments.into_iter().find_map(is_unused) else { return false };
        let object = self.input.object_mut(id);
        object.bytes.drain(..object.bytes.len().min(offset as usize));
        object.size -= offset;
        self.input.point(&leaf, Pointer::to(id));
        true
    }

    /// Gives what a `void *`, or a pointer to an incomplete struct, points to the type of its first use. Bytes are what
    /// it holds anyway.
    pub fn retype(&mut self, memory: u32, target: dtl_ir::TypeId) -> Result<(), Stop> {
        let types = &self.program.types;
        let Some(position) = self.base_position(memory) else { return Ok(()) };
        let Region { object, is_used, .. } = self.log.regions[position];
        let is_informative = types.size(target).is_some_and(|size| size > 1) && types.can_be_named(target);
        let Object { element, core, is_opaque, .. } = *self.input.object(object);
        let is_handle = types.is_incomplete_record(element) && !self.schema.is_as_released;
        if is_used || !is_opaque && !is_handle || !is_informative {
            return Ok(());
        }
        self.log.regions[position].is_used = true;
        if types.same(element, target) || core.is_some_and(|core| types.same(core.ty, target)) {
            return Ok(());
        }
        Err(self.start_over_as(object, target))
    }

    /// Makes the object one empty value of this type.
    pub fn start_over_as(&mut self, object: ObjectId, ty: dtl_ir::TypeId) -> Stop {
        let object = self.input.object_mut(object);
        (object.element, object.size, object.core) = (ty, element_size(&self.program.types, ty), None);
        object.is_opaque = true;
        object.bytes.clear();
        object.pointers.clear();
        Stop::Retry
    }

    /// Two input pointers that are ordered or subtracted are meant for one array: the later joins the earlier.
    pub fn join_arrays(&mut self, left: u64, right: u64) -> Result<(), Stop> {
        let growing = |pointer: u64| {
            self.base_region(address::object(pointer)).filter(|region| region.kind == RegionKind::Growing)
        };
        let (earlier, later) = (left.min(right), left.max(right));
        if address::object(earlier) == 0 {
            // The code may use NULL so, but one that we made up is a bad input, unless the code asks whether it lies
            // within a variable.
            let is_invented = self.log.leaves.iter().any(|leaf| {
                leaf.shape == Shape::Pointer
                    && address::object(leaf.bits) == 0
                    && !matches!(self.input.pointer(leaf), Some(Pointer::Fixed(1..)))
            });
            return if is_invented && self.fill_unset_pointer() {
                Err(Stop::Retry)
            } else if is_invented && address::object(later) as usize > self.program.variables.len() {
                Err(Stop::Rejected)
            } else {
                Ok(())
            };
        }
        let (joined, target) = match (growing(earlier), growing(later)) {
            (Some(kept), Some(joined)) => {
                (joined.object, Pointer::Into { object: kept.object, offset: 0, slides: true })
            }
            (None, Some(joined)) if (address::object(earlier) as usize) <= self.program.variables.len() => {
                (joined.object, Pointer::Fixed(address::of_object(address::object(earlier))))
            }
            (None, None) => return Err(Fault::UnrelatedPointers.into()),
            _ => return Err(Stop::Rejected),
        };
        self.input
            .redirect(|pointer| matches!(pointer, Pointer::Into { object, .. } if object == joined).then_some(target));
        Err(Stop::Retry)
    }

    /// After a NULL dereference: gives a target to the last pointer read that was NULL only by default.
    pub fn fill_unset_pointer(&mut self) -> bool {
        let is_unset = |leaf: &&super::Leaf| self.input.pointer(leaf) == Some(Pointer::Unset);
        let Some(&leaf) = self.log.leaves.iter().rev().find(is_unset) else { return false };
        let device = self.schema.peripherals_for(&self.program.types, leaf.ty).next();
        let target = device.unwrap_or_else(|| self.input.fresh_target(&self.program.types, leaf.object, leaf.ty));
        self.input.point(&leaf, target);
        true
    }
}
