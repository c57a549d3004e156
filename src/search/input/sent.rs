//! Takes a message apart into what a row can ask about: its members, its elements, and the buffers that it points to.

use itertools::Itertools;

use super::messages::{bytes_at, is_set, locate};
use super::runner::InputEnvironment;
use super::{SENT_LIMIT, is_in_pointer};
use crate::table::{has_pointers, roles};
use dtl_ir::{Member, Record, TypeId, TypeKind, VariableScope, address};
use dtl_vm::memory::{Memory, ObjectKind};

/// Of a larger struct, a row checks only the members that are not zero.
pub const LARGEST_SMALL_STRUCT: u64 = 128;
/// A larger one gets no check, so that a person can still read the row.
const LARGEST_STRUCT: u64 = 1024;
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

impl InputEnvironment<'_> {
    /// For a pointer to one value, or to so many.
    pub(super) fn behind(
        &self,
        memory: &Memory,
        at: u64,
        element: TypeId,
        count: Option<u64>,
        depth: u32,
    ) -> Option<Sent> {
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
                    members
                        if is_small && !types.has_union(ty) && members.iter().all(|(_, sent)| *sent == Sent::Whole) =>
                    {
                        Sent::Whole
                    }
                    members => Sent::Members(members.into_iter().filter(|(_, sent)| *sent != Sent::Nothing).collect()),
                }
            }
            (_, Some(union)) => match self.members(memory, at, union, true, depth) {
                members if members.is_empty() || size > LARGEST_SMALL_STRUCT => Sent::Nothing,
                members => Sent::Members(members),
            },
            _ => Sent::Nothing,
        }
    }

    /// A pointer that holds an address, or else the largest member without pointers.
    fn member_of_union<'r>(&self, memory: &Memory, at: u64, union: &'r Record) -> Option<&'r Member> {
        let types = &self.program.types;
        let holds_address = |member: &Member| {
            let offsets = (0..types.size(member.ty).unwrap_or(0)).step_by(types.layout.pointer_bytes.into());
            let mut pointers = offsets.filter(|&offset| is_in_pointer(types, member.ty, offset as u32));
            pointers.any(|offset| memory.load_pointer(at + offset).is_some_and(|own| address::object(own) != 0))
        };
        let rank = |member: &&Member| (holds_address(member), !has_pointers(types, member.ty), types.size(member.ty));
        union.members.iter().rev().max_by_key(rank)
    }

    fn members(&self, memory: &Memory, at: u64, record: &Record, keeps_zeros: bool, depth: u32) -> Vec<(String, Sent)> {
        let types = &self.program.types;
        let length = |member: &Member| {
            let scalar = types.integer(member.ty).and(types.scalar(member.ty)).filter(|_| member.field.is_none())?;
            member.name.as_deref().filter(|name| roles::is_length(name) && !roles::is_capacity(name))?;
            memory.load_plain_scalar(at + member.offset, scalar)
        };
        // With several lengths, there is no telling which belongs to a pointer.
        let length = record.members.iter().filter_map(length).exactly_one().ok();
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
                (None, Some(inner)) if sent != Sent::Nothing => self.members(memory, at, inner, keeps_zeros, depth),
                _ => Vec::new(),
            }
        };
        match record.is_union {
            true => self.member_of_union(memory, at, record).into_iter().flat_map(member).collect(),
            false => record.members.iter().flat_map(member).collect(),
        }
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

    fn is_static(&self, pointer: u64) -> bool {
        let function = address::function(pointer).and_then(|own| self.program.functions.get(own.index()));
        function.is_some_and(|own| own.is_static)
            || self.variable_at(pointer).is_some_and(|own| own.is_static && own.scope == VariableScope::File)
    }
}
