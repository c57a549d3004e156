//! Finds the data that the unit hands to a stub, which a row should check. A buffer to fill and a handle are not that.

use std::ops::Range;

use super::runner::InputEnvironment;
use super::{RegionKind, SENT_LIMIT, Shape};
use crate::table::{has_pointers, roles};
use dtl_ir::{Member, Rank, Record, TypeId, TypeKind, Variable, VariableScope, address};
use dtl_vm::memory::{Memory, ObjectKind, UNINITIALISED, UNREAD};
use dtl_vm::{Machine, StubCall};

/// Of a larger struct, a row checks only the members that are not zero.
pub const LARGEST_SMALL_STRUCT: u64 = 128;
/// Limits in bytes, so that a person can still read the row: for a struct, and for an array whose length nothing states.
const LARGEST_STRUCT: u64 = 1024;
const LARGEST_BARE_ARRAY: u64 = 32;
/// How many pointers in structs are followed.
pub(super) const MOST_DEPTH: u32 = 2;

/// What a row can ask about a value at the time of a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Sent {
    Whole,
    Nothing,
    /// The answer is the name of a static function.
    Callback,
    Members(Vec<(String, Sent)>),
    /// The first elements of an array, or of what a pointer points to.
    Elements(Vec<Sent>),
    Pointee(Box<Sent>),
}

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
fn locate(memory: &Memory, at: u64, size: u64) -> Option<(u32, Range<usize>)> {
    memory.position(at, size).filter(|_| address::object(at) != 0)?;
    Some((address::object(at), address::offset(at) as usize..address::offset(at) as usize + size as usize))
}

/// So many bytes at an address, each with its state. There are none unless they all lie in one object.
fn bytes_at(memory: &Memory, at: u64, size: u64) -> impl DoubleEndedIterator<Item = (u8, u8)> + ExactSizeIterator {
    let (block, range) = locate(memory, at, size).unwrap_or_default();
    memory.bytes(block)[range.clone()].iter().copied().zip(memory.states(block)[range].iter().copied())
}

fn is_set((byte, state): (u8, u8)) -> bool {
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
        if is_unknown && stated.is_none() || ty.is_some_and(|ty| !types.can_be_named(ty)) {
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
    fn bare_count(&self, memory: &Memory, at: u64, element: TypeId) -> Option<u64> {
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
    fn is_sent(&self, memory: &Memory, at: u64, size: u64, is_const: bool) -> bool {
        let is_named = self.variable_at(at).is_some_and(|own| own.scope == VariableScope::File && !own.is_static);
        match (is_const, is_named) {
            _ if self.base_region(address::object(at)).is_some_and(|own| own.kind == RegionKind::Growing) => false,
            (true, false) => true,
            (false, true) => false,
            _ => locate(memory, at, size).is_some_and(|(block, range)| self.has_stored(memory, block, range)),
        }
    }

    /// For a pointer to one value, or to so many.
    fn behind(&self, memory: &Memory, at: u64, element: TypeId, count: Option<u64>, depth: u32) -> Option<Sent> {
        let (types, stride) = (&self.program.types, self.program.types.size(element)?);
        let part = |index: u64| self.value(memory, at + index * stride, element, depth);
        let is_struct = types.record(element).is_some();
        match count.filter(|&count| count > 1 || !is_struct) {
            _ if is_struct && stride * count.unwrap_or(1) > LARGEST_STRUCT => None,
            Some(count) => Some(Sent::Elements((0..count).map(part).collect())),
            None => Some(part(0)).filter(|sent| *sent != Sent::Nothing).map(|sent| Sent::Pointee(sent.into())),
        }
    }

    fn value(&self, memory: &Memory, at: u64, ty: TypeId, depth: u32) -> Sent {
        let (types, size) = (&self.program.types, self.program.types.size(ty).unwrap_or(0));
        match (types.kind(ty), types.record(ty)) {
            (TypeKind::Pointer(_), _) => self.pointer(memory, at, ty, None, depth),
            _ if size <= LARGEST_SMALL_STRUCT && !has_pointers(types, ty) => Sent::Whole,
            (&TypeKind::Array { element, .. }, _) => {
                let stride = types.size(element).unwrap_or(1).max(1);
                let count = bytes_at(memory, at, size).rposition(is_set).map_or(0, |last| last as u64 / stride + 1);
                let parts = (0..count).map(|index| self.value(memory, at + index * stride, element, depth));
                if count == 0 { Sent::Nothing } else { Sent::Elements(parts.collect()) }
            }
            (_, Some(record)) if !record.is_union => {
                let is_small = size <= LARGEST_SMALL_STRUCT;
                match self.members(memory, at, record, is_small, depth) {
                    members if is_small && members.iter().all(|(_, sent)| *sent == Sent::Whole) => Sent::Whole,
                    members => Sent::Members(members.into_iter().filter(|(_, sent)| *sent != Sent::Nothing).collect()),
                }
            }
            _ => {
                let mut words = (at..at + size).step_by(types.layout.pointer_bytes.into());
                let has_static = words.any(|at| memory.load_pointer(at).is_some_and(|own| self.is_static(own)));
                if has_static || size > LARGEST_SMALL_STRUCT { Sent::Nothing } else { Sent::Whole }
            }
        }
    }

    fn members(&self, memory: &Memory, at: u64, record: &Record, keeps_zeros: bool, depth: u32) -> Vec<(String, Sent)> {
        let types = &self.program.types;
        let length = |member: &Member| {
            let scalar = types.integer(member.ty).and(types.scalar(member.ty)).filter(|_| member.field.is_none())?;
            member.name.as_deref().filter(|name| roles::is_length(name) && !roles::is_capacity(name))?;
            memory.load_plain_scalar(at + member.offset, scalar)
        };
        // With several lengths, there is no telling which belongs to a pointer.
        let length = itertools::Itertools::exactly_one(record.members.iter().filter_map(length)).ok();
        let member = |member: &Member| {
            let (at, size) = (at + member.offset, types.size(member.ty).unwrap_or(0));
            let sent = match types.pointee(member.ty) {
                _ if member.field.is_some() => Sent::Whole,
                _ if !keeps_zeros && !bytes_at(memory, at, size).any(is_set) => Sent::Nothing,
                Some(_) => self.pointer(memory, at, member.ty, length, depth),
                None => self.value(memory, at, member.ty, depth),
            };
            match (&member.name, types.record(member.ty)) {
                (Some(name), _) => vec![(name.clone(), sent)],
                (None, Some(inner)) if sent != Sent::Nothing => {
                    let members = self.members(memory, at, inner, keeps_zeros, depth).into_iter();
                    // Of a union, the member that says most.
                    let best = members.clone().filter(|(_, sent)| *sent != Sent::Whole).chain(members.clone()).take(1);
                    if inner.is_union { best.collect() } else { members.collect() }
                }
                _ => Vec::new(),
            }
        };
        record.members.iter().flat_map(member).collect()
    }

    /// For the pointer that lies at this address. `length` is what its struct says.
    fn pointer(&self, memory: &Memory, at: u64, ty: TypeId, length: Option<u64>, depth: u32) -> Sent {
        let types = &self.program.types;
        let Some((pointer, target)) = memory.load_pointer(at).zip(types.pointee(ty)) else { return Sent::Whole };
        let data = || {
            let element = if types.is_void(target) { length.and(Some(self.schema.unsigned(8)))? } else { target };
            let (stride, is_const) = (types.size(element)?, types.get(target).is_const);
            let fits =
                |count: &u64| (1..=SENT_LIMIT).contains(count) && locate(memory, pointer, count * stride).is_some();
            let is_link =
                types.record(element).is_some() && memory.object(address::object(pointer))?.kind == ObjectKind::Heap;
            if depth >= MOST_DEPTH || is_link || self.is_text(element) || length.is_some_and(|own| !fits(&own)) {
                return None;
            }
            let count = length.or_else(|| self.bare_count(memory, pointer, element));
            let size = count.unwrap_or(1) * stride;
            (bytes_at(memory, pointer, size).any(is_set) && self.is_sent(memory, pointer, size, is_const))
                .then(|| self.behind(memory, pointer, element, count, depth + 1))?
        };
        data().unwrap_or_else(|| match address::function(pointer) {
            _ if !self.is_static(pointer) => Sent::Whole,
            Some(_) => Sent::Callback,
            // The name of a static buffer is the unit's own business.
            None => Sent::Nothing,
        })
    }

    fn is_text(&self, element: TypeId) -> bool {
        self.program.types.integer(element).is_some_and(|integer| integer.rank == Rank::PlainChar)
    }

    fn variable_at(&self, pointer: u64) -> Option<&Variable> {
        self.program.variables.get(address::variable(pointer)?.index())
    }

    fn is_static(&self, pointer: u64) -> bool {
        let function = address::function(pointer).and_then(|own| self.program.functions.get(own.index()));
        function.is_some_and(|own| own.is_static)
            || self.variable_at(pointer).is_some_and(|own| own.is_static && own.scope == VariableScope::File)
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
