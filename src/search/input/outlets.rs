//! Where a stub may write: through its arguments, and through the pointers in the structs that they lead to.

use super::runner::InputEnvironment;
use super::{Link, OBJECT_LIMIT, RegionKind, Way};
use crate::table::has_pointers;
use dtl_c::library::Extent;
use dtl_ir::{TypeId, TypeKind, address};
use dtl_vm::memory::{ObjectKind, UNINITIALISED, UNREAD};
use dtl_vm::{Machine, StubCall};

/// How many pointers are followed from an argument, and how many elements of an array are looked into.
const LINK_LIMIT: usize = 3;
const ELEMENT_LIMIT: u64 = 4;

/// Memory that a stub may write.
#[derive(Clone)]
pub(super) struct Outlet {
    pub way: Way,
    pub address: u64,
    pub element: TypeId,
    pub size: u32,
    /// The size in bytes of a string that must end in a NUL is one more.
    pub is_text: bool,
    /// Whether it is written unless the search decides otherwise.
    pub is_expected: bool,
}

impl InputEnvironment<'_> {
    /// What an argument points at. `extent` is what the C library says of it, and `result` what the call returns.
    pub fn outlet(
        &self,
        machine: &Machine,
        call: &StubCall,
        position: usize,
        extent: Extent,
        result: u64,
    ) -> Option<Outlet> {
        let (types, passed) = (&self.program.types, call.types[position]);
        let declared = types.pointee(passed.ty).filter(|&target| !types.get(target).is_const)?;
        let (address, mut element) = (call.arguments[position].bits, self.element_passed(call, position)?);
        let stride = types.size(element).filter(|&size| size > 0)?;
        let room = writable_room(machine, address).filter(|&room| room >= stride)?;
        let number = |position: usize| call.arguments.get(position).map_or(0, |argument| argument.bits);
        let mut is_text = false;
        let size = match extent {
            Extent::Object | Extent::Result => stride,
            Extent::Elements(count) => stride * count,
            Extent::Counted { count } => number(count).saturating_mul(stride),
            Extent::ResultBytes | Extent::ResultItems { .. } => {
                let item = if let Extent::ResultItems { item_size } = extent { number(item_size) } else { 1 };
                let size = result.saturating_mul(item);
                if !size.is_multiple_of(stride) {
                    element = self.schema.unsigned(8);
                }
                size
            }
            Extent::Text { capacity } => {
                is_text = true;
                number(capacity).min(OBJECT_LIMIT).checked_sub(1)?
            }
            Extent::ObjectOrText | Extent::Converted => {
                is_text = stride == 1 && room > 1;
                if is_text { room.min(OBJECT_LIMIT) - 1 } else { stride }
            }
            Extent::Unknown => {
                // A number right after the pointer is taken as its length, if it can be.
                let has_length = call.types.get(position + 1).is_some_and(|next| types.integer(next.ty).is_some());
                let unit = if types.is_void(declared) { 1 } else { stride };
                let length = number(position + 1)
                    .checked_mul(unit)
                    .filter(|&size| has_length && (stride..=room).contains(&size));
                let size = length.unwrap_or(if stride == 1 { room } else { stride }).min(OBJECT_LIMIT.max(stride));
                size - size % stride
            }
        };
        // Characters that go to `...` are mostly text to print.
        let is_printed = stride == 1 && passed.is_extra && types.function(call.signature)?.is_variadic;
        let is_expected = extent != Extent::Unknown || self.awaits_value(machine, address, stride, !is_printed);
        let way = Way { position: position as u32, links: Vec::new() };
        (size > 0).then_some(Outlet {
            way,
            address,
            element,
            size: u32::try_from(size).unwrap_or(u32::MAX),
            is_text,
            is_expected,
        })
    }

    /// What an argument points to, as the caller knows it. Behind a plain `void *` are bytes.
    fn element_passed(&self, call: &StubCall, position: usize) -> Option<TypeId> {
        let (types, passed) = (&self.program.types, call.types[position]);
        let original = passed.pointee.filter(|&ty| types.size(ty).is_some() && types.can_be_named(ty));
        let declared = types.pointee(passed.ty).filter(|&target| !passed.is_extra || types.can_be_named(target))?;
        Some(if types.is_void(declared) { original.unwrap_or(self.schema.unsigned(8)) } else { declared })
    }

    /// Whether the code seems to have set this place aside for a result. `trusts_blank` counts a zeroed local as such.
    fn awaits_value(&self, machine: &Machine, at: u64, stride: u64, trusts_blank: bool) -> bool {
        let (memory, start) = (address::object(at), address::offset(at) as usize);
        let first = start..start + stride as usize;
        let is_local = machine.memory.object(memory).is_some_and(|object| object.kind == ObjectKind::Local);
        let is_blank_local = is_local && machine.memory.bytes(memory)[first.clone()].iter().all(|&byte| byte == 0);
        let was_written = self.regions_over(memory).any(|region| self.log.regions[region].kind == RegionKind::Written);
        machine.memory.states(memory)[first].iter().all(|&state| state == UNINITIALISED)
            || trusts_blank && (is_blank_local || (was_written && stride <= 8))
    }

    /// The buffers that the struct in an argument points to, as in a description of a transfer. `const` on the struct
    /// does not protect them. Unless `is_thorough`, only a struct in a local variable is looked into.
    pub fn indirect_outlets(
        &self,
        machine: &Machine,
        call: &StubCall,
        position: usize,
        is_thorough: bool,
    ) -> Vec<Outlet> {
        let (types, passed, at) = (&self.program.types, call.types[position], call.arguments[position].bits);
        let by_value = Some(passed.ty).filter(|&ty| types.record(ty).is_some() && !passed.is_extra);
        let element = by_value.or_else(|| self.element_passed(call, position));
        let is_local = machine.memory.object(address::object(at)).is_some_and(|own| own.kind == ObjectKind::Local);
        let way = Way { position: position as u32, links: Vec::new() };
        let mut walk = PointerWalk { inputs: self, machine, way, found: Vec::new() };
        if let Some(element) = element.filter(|&ty| types.record(ty).is_some() && (is_local || is_thorough)) {
            walk.look_into(at, element);
        }
        walk.found
    }
}

/// How many bytes of writable memory lie at and after an address.
fn writable_room(machine: &Machine, at: u64) -> Option<u64> {
    let object = machine.memory.object(address::object(at))?;
    let is_writable = matches!(object.kind, ObjectKind::Local | ObjectKind::Heap | ObjectKind::Variable);
    u64::from(object.size).checked_sub(u64::try_from(address::offset(at)).ok()?).filter(|_| is_writable)
}

struct PointerWalk<'w> {
    inputs: &'w InputEnvironment<'w>,
    machine: &'w Machine<'w>,
    way: Way,
    found: Vec<Outlet>,
}

impl PointerWalk<'_> {
    /// Follows the pointers in the `element` at this address, and in the next few if it starts an array of them.
    fn look_into(&mut self, at: u64, element: TypeId) {
        let Some(stride) = self.inputs.program.types.size(element).filter(|&size| size > 0) else { return };
        let size = self.machine.memory.object(address::object(at)).map_or(0, |object| u64::from(object.size));
        let count = if address::offset(at) == 0 && size.is_multiple_of(stride) { size / stride } else { 1 };
        for index in 0..count.min(ELEMENT_LIMIT) {
            self.visit(at, Link { element, offset: (index * stride) as u32 }, element);
        }
    }

    /// `ty` is the type of the part at the link's offset.
    fn visit(&mut self, start: u64, link: Link, ty: TypeId) {
        let types = &self.inputs.program.types;
        let moved = |distance: u64| Link { offset: link.offset.saturating_add(distance as u32), ..link };
        match types.kind(ty) {
            TypeKind::Pointer(target) => self.follow(start, link, *target),
            // Linux describes many transfers with addresses in 64-bit numbers.
            TypeKind::Integer(integer)
                if integer.bytes == types.layout.pointer_bytes && self.machine.used_address() =>
            {
                self.follow(start, link, self.inputs.schema.void)
            }
            TypeKind::Array { element, length: Some(length) } if has_pointers(types, *element) => {
                let stride = types.size(*element).unwrap_or(0);
                (0..ELEMENT_LIMIT.min(*length)).for_each(|index| self.visit(start, moved(index * stride), *element));
            }
            _ => {
                let members = types.record(ty).into_iter().filter(|own| !own.is_union).flat_map(|own| &own.members);
                for member in members.filter(|member| member.field.is_none()) {
                    self.visit(start, moved(member.offset), member.ty);
                }
            }
        }
    }

    fn follow(&mut self, start: u64, link: Link, target: TypeId) {
        let Some(at) = self.pointer_at(start + u64::from(link.offset)).filter(|&at| address::object(at) != 0) else {
            return;
        };
        let (inputs, types) = (self.inputs, &self.inputs.program.types);
        let element = if types.is_void(target) { inputs.schema.unsigned(8) } else { target };
        self.way.links.push(link);
        if has_pointers(types, element) {
            if self.way.links.len() < LINK_LIMIT && address::object(at) != address::object(start) {
                self.look_into(at, element);
            }
        } else if let Some((stride, room)) = types.size(element).zip(writable_room(self.machine, at))
            && (1..=room).contains(&stride)
            && !types.get(target).is_const
            && self.found.iter().all(|known| known.address != at)
        {
            let size = room.min(OBJECT_LIMIT.max(stride));
            let (way, size) = (self.way.clone(), (size - size % stride) as u32);
            let is_expected = inputs.awaits_value(self.machine, at, stride, false);
            self.found.push(Outlet { way, address: at, element, size, is_text: false, is_expected });
        }
        self.way.links.pop();
    }

    /// `None` if the run has not given it a value.
    fn pointer_at(&self, at: u64) -> Option<u64> {
        let (memory, size) = (&self.machine.memory, self.inputs.program.types.layout.pointer_bytes);
        memory.position(at, size.into())?;
        let range = address::offset(at) as usize..address::offset(at) as usize + usize::from(size);
        let is_set =
            memory.states(address::object(at))[range.clone()].iter().all(|state| state & (UNREAD | UNINITIALISED) == 0);
        is_set.then(|| memory.decode(&memory.bytes(address::object(at))[range], dtl_ir::Scalar::POINTER))
    }
}
