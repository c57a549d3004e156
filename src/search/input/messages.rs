//! Finds the data that the unit hands to a stub, which a row should check. A buffer to fill and a handle are not that.

use std::ops::Range;

use super::runner::InputEnvironment;
use super::{RegionKind, SENT_LIMIT, Sent, Shape};
use crate::table::{has_pointers, roles};
use dtl_ir::{Rank, TypeId, TypeKind, Variable, VariableScope, address};
use dtl_vm::memory::{Memory, ObjectKind, UNINITIALISED, UNREAD};
use dtl_vm::{Machine, StubCall};

/// In bytes: a longer array is not checked unless something states its length.
const LARGEST_BARE_ARRAY: u64 = 32;

/// The data behind an argument.
#[derive(Clone, Debug)]
pub struct Message {
    pub sent: Sent,
    /// What a `void *` has to be read as.
    pub ty: Option<TypeId>,
    /// It may only be the first value of a variable that the stub is to set.
    pub may_be_output: bool,
}

fn has_value(state: u8) -> bool {
    state & (UNINITIALISED | UNREAD) == 0
}

/// The object that so many bytes at an address lie in, and their place in it.
pub(super) fn locate(memory: &Memory, at: u64, size: u64) -> Option<(u32, Range<usize>)> {
    memory.position(at, size).filter(|_| address::object(at) != 0)?;
    Some((address::object(at), address::offset(at) as usize..address::offset(at) as usize + size as usize))
}

/// So many bytes at an address, each with its state. There are none unless they all lie in one object.
pub(super) fn bytes_at(
    memory: &Memory,
    at: u64,
    size: u64,
) -> impl DoubleEndedIterator<Item = (u8, u8)> + ExactSizeIterator {
    let (block, range) = locate(memory, at, size).unwrap_or_default();
    memory.bytes(block)[range.clone()].iter().copied().zip(memory.states(block)[range].iter().copied())
}

pub(super) fn is_set((byte, state): (u8, u8)) -> bool {
    byte != 0 && has_value(state)
}

impl InputEnvironment<'_> {
    pub(super) fn message(&self, machine: &Machine, call: &StubCall, position: usize) -> Option<Message> {
        let (types, memory, at) = (&self.program.types, &machine.memory, call.arguments[position].bits);
        let passed = call.types.get(position)?;
        let target = types.pointee(passed.ty)?;
        let (is_const, is_untyped) = (types.get(target).is_const, types.is_void(target));
        let unit = if is_untyped { self.schema.unsigned(8) } else { target };
        let stride = types.size(unit).filter(|&size| size > 0)?;
        let fits = |count: &u64| (1..=SENT_LIMIT).contains(count) && locate(memory, at, count * stride).is_some();
        let stated = self.stated_count(call, position, unit).filter(fits);
        if self.is_text(unit) && (is_const || stated.is_none()) {
            return None;
        }

        // A struct that goes as bytes is checked as bytes, unless some of them are unset or are addresses.
        let is_plain = |own: TypeId, size: u64| {
            types.record(own).is_none() && types.pointee(own).is_none()
                || !has_pointers(types, own) && bytes_at(memory, at, size).all(|(_, state)| state != UNINITIALISED)
        };
        let is_one_value = |&own: &TypeId| match (types.size(own), stated) {
            (Some(size), Some(count)) => count <= size && !is_plain(own, count),
            (size, _) => size.is_some_and(|size| size > 1),
        };
        let ty = passed.pointee.filter(|_| is_untyped).filter(is_one_value);
        let is_unknown = is_untyped && ty.is_none() && passed.pointee.is_none_or(|own| types.size(own).is_none());
        let has_addresses = is_untyped && ty.is_none() && passed.pointee.is_some_and(|own| has_pointers(types, own));
        if is_unknown && stated.is_none() || has_addresses || ty.is_some_and(|ty| !types.can_be_named(ty)) {
            return None;
        }
        let element = ty.unwrap_or(unit);
        let count = stated.or_else(|| self.bare_count(memory, at, element)).filter(|_| ty.is_none());
        let size = count.unwrap_or(1) * types.size(element)?;
        let is_whole_buffer = stated.is_some()
            && types.record(element).is_none()
            && bytes_at(memory, at, size).all(|(_, state)| has_value(state));
        let is_sent = is_whole_buffer
            || (is_const || !self.has_filled(call, position)) && self.is_sent(memory, at, size, is_const);
        if !is_sent || !bytes_at(memory, at, size).any(is_set) {
            return None;
        }
        let may_be_output = !is_const && stated.is_none() && types.record(element).is_none();
        // Such a variable often starts as -1.
        let is_blank = may_be_output && bytes_at(memory, at, size).all(|(byte, _)| byte == u8::MAX);
        let sent = self.behind(memory, at, element, count.or((is_untyped && ty.is_none()).then_some(1)), 0);
        sent.filter(|_| !is_blank).map(|sent| Message { sent, ty, may_be_output })
    }

    /// Whether the code has read what an earlier call of this stub wrote through the same argument.
    fn has_filled(&self, call: &StubCall, position: usize) -> bool {
        let writes = self.input.steps[self.log.step].answers(call.callee).iter().flat_map(|answer| &answer.writes);
        let mut written = writes.filter(|(way, _)| way.position as usize == position).filter_map(|(_, object)| *object);
        written.any(|object| self.log.leaves.iter().any(|leaf| leaf.object == object))
    }

    /// How many elements the call says that there are: in the argument after the pointers, the one before, or its prototype.
    fn stated_count(&self, call: &StubCall, position: usize, element: TypeId) -> Option<u64> {
        let types = &self.program.types;
        let is_declared = call.callee.index() < self.program.functions.len();
        let name = |position| is_declared.then(|| self.program.parameter_name(call.callee, position)).flatten();
        let is_integer = |&position: &usize| types.integer(call.types[position].ty).is_some();
        let next = (position..call.types.len()).find(|&own| types.pointee(call.types[own].ty).is_none());
        // Only bytes of no other type are taken to have a length under any name.
        let is_buffer = types.record(element).is_none()
            && call.types[position].pointee.is_none_or(|own| types.record(own).is_none());
        let next = next.filter(is_integer).filter(|&own| is_buffer || name(own).is_none_or(roles::is_length));
        let before = position.checked_sub(1).filter(is_integer).filter(|&own| name(own).is_some_and(roles::is_length));
        let declared = is_declared.then(|| self.program.parameter_length(call.callee, position)).flatten();
        next.or(before).filter(|_| !call.types[position].is_extra).map(|own| call.arguments[own].bits).or(declared)
    }

    /// The length of a short array of bytes that is handed over from its start, such as an address or a key.
    pub(super) fn bare_count(&self, memory: &Memory, at: u64, element: TypeId) -> Option<u64> {
        let (types, object) = (&self.program.types, memory.object(address::object(at))?);
        let is_array = match self.variable_at(at) {
            Some(variable) => matches!(types.kind(variable.ty), TypeKind::Array { .. }),
            None => object.kind == ObjectKind::Local,
        };
        let is_bytes = types.integer(element).is_some_and(|integer| integer.bytes == 1);
        Some(u64::from(object.size))
            .filter(|size| is_array && is_bytes && address::offset(at) == 0 && (2..=LARGEST_BARE_ARRAY).contains(size))
    }

    /// Whether what these bytes hold is meant for the stub. An input, and a variable that other files see, are mostly
    /// checked by their names.
    pub(super) fn is_sent(&self, memory: &Memory, at: u64, size: u64, is_const: bool) -> bool {
        let is_named = self.variable_at(at).is_some_and(|own| own.scope == VariableScope::File && !own.is_static);
        match (is_const, is_named) {
            _ if self.base_region(address::object(at)).is_some_and(|own| own.kind == RegionKind::Growing) => false,
            (true, false) => true,
            (false, true) => false,
            _ => locate(memory, at, size).is_some_and(|(block, range)| self.has_stored(memory, block, range)),
        }
    }

    pub(super) fn is_text(&self, element: TypeId) -> bool {
        self.program.types.integer(element).is_some_and(|integer| integer.rank == Rank::PlainChar)
    }

    pub(super) fn variable_at(&self, pointer: u64) -> Option<&Variable> {
        self.program.variables.get(address::variable(pointer)?.index())
    }

    /// Whether the code has changed one of these bytes: in the last step, or else since it was given its value.
    fn has_stored(&self, memory: &Memory, block: u32, range: Range<usize>) -> bool {
        let variable =
            address::variable(address::of_object(block)).filter(|id| id.index() < self.program.variables.len());
        let initial = variable.and_then(|id| memory.initial_bytes(id).get(range.clone()));
        let mut old = initial.map_or_else(|| vec![0; range.len()], <[u8]>::to_vec);
        let mut put = |offset: usize, byte: u8| {
            old.get_mut(offset.wrapping_sub(range.start)).into_iter().for_each(|old| *old = byte)
        };
        let regions = || self.regions_over(block).map(|position| &self.log.regions[position]);
        for leaf in self.log.leaves.iter().filter(|leaf| leaf.shape != Shape::Length) {
            if let Some(region) = regions().find(|region| region.object == leaf.object) {
                let offsets = (region.start + leaf.offset) as usize..;
                offsets.zip(memory.encode(leaf.bits, leaf.scalar())).for_each(|(offset, byte)| put(offset, byte));
            }
        }
        if let Some((bytes, states)) = self.observer.as_ref().and_then(|observer| observer.before.get(&block)) {
            let known = range.clone().filter(|&offset| states.get(offset).is_some_and(|&state| has_value(state)));
            known.for_each(|offset| put(offset, bytes[offset]));
        }
        let now = memory.bytes(block)[range.clone()].iter().zip(&memory.states(block)[range]);
        now.zip(old).any(|((&byte, &state), old)| has_value(state) && byte != old)
    }
}
