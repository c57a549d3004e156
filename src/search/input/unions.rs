//! Follows unions through copies. The code often copies a whole union first, and names a member only in the copy. The run
//! is then made again, with that member read from the input.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::runner::InputEnvironment;
use super::{Field, Leaf, ObjectId, Region, element_size, has_field};
use dtl_ir::{TypeId, address};

/// Both lists are searched at each access to a union, so they stay short.
const MOST_COPIES: usize = 32;
const MOST_MEMBERS: usize = 64;

#[derive(Default)]
pub(super) struct Unions {
    /// Of this attempt, the latest last.
    copies: Vec<Copy>,
    /// Of all attempts at this input. No two overlap.
    members: Vec<Member>,
    /// This attempt has read one of those as something else.
    pub has_misread: bool,
    has_union: FxHashMap<TypeId, bool>,
}

/// The memory at these addresses holds what an input has from `offset` on.
#[derive(Clone)]
struct Copy {
    addresses: Range<u64>,
    object: ObjectId,
    offset: u32,
}

/// A scalar of an input that the code has named in a copy.
struct Member {
    object: ObjectId,
    bytes: Range<u32>,
    ty: TypeId,
}

impl Unions {
    pub fn start_input(&mut self) {
        self.members.clear();
    }

    pub fn start_attempt(&mut self) {
        self.copies.clear();
        self.has_misread = false;
    }

    /// The member that starts at this offset.
    pub fn member_at(&self, object: ObjectId, offset: u32) -> Option<Field> {
        let member = self.members.iter().find(|own| own.object == object && own.bytes.start == offset)?;
        Some(Field { offset, ty: Some(member.ty) })
    }
}

impl Copy {
    /// Where its part of the source is after these bytes were copied.
    fn moved(&self, source: &Range<u64>, destination: u64) -> Option<Self> {
        let (start, end) = (self.addresses.start.max(source.start), self.addresses.end.min(source.end));
        (start < end).then(|| Self {
            addresses: destination + (start - source.start)..destination + (end - source.start),
            object: self.object,
            offset: self.offset + (start - self.addresses.start) as u32,
        })
    }
}

impl InputEnvironment<'_> {
    pub fn follow_copy(&mut self, destination: u64, source: u64, size: u64) {
        let (from, to) = (source..source + size, destination..destination + size);
        if self.observer.is_some() {
            let views: Vec<_> =
                self.log.views.range(from.clone()).map(|(at, ty)| (at - source + destination, *ty)).collect();
            self.log.views.extract_if(to.clone(), |_, _| true).for_each(drop);
            self.log.views.extend(views);
        }
        if !self.unions.copies.iter().any(|own| own.addresses.contains(&source)) {
            let original = self.input_with_union(&from);
            self.unions.copies.extend(original);
        }
        let copies = &mut self.unions.copies;
        let moved: Vec<Copy> = copies.iter().filter_map(|own| own.moved(&from, destination)).collect();
        copies.retain(|own| own.addresses.start < to.start || to.end < own.addresses.end);
        copies.extend(moved);
        copies.drain(..copies.len().saturating_sub(MOST_COPIES));
    }

    /// An input counts as a copy of itself, since the code may name its members after it has copied it.
    fn input_with_union(&mut self, addresses: &Range<u64>) -> Option<Copy> {
        let (types, at) = (&self.program.types, address::offset(addresses.start) as u32);
        let regions = self.regions_over(address::object(addresses.start)).map(|position| self.log.regions[position]);
        let Region { object, element, start, .. } = { regions }.find(|own| (own.start..own.end).contains(&at))?;
        let has_union = *self.unions.has_union.entry(element).or_insert_with(|| types.has_union(element));
        (has_union && !self.schema.is_as_released).then(|| Copy {
            addresses: addresses.clone(),
            object,
            offset: at - start,
        })
    }

    /// The code takes the place at this address as a scalar of this type.
    pub fn note_member(&mut self, at: u64, ty: TypeId) {
        let (types, unions) = (&self.program.types, &mut self.unions);
        let size = element_size(types, ty);
        if self.observer.is_some() {
            self.log.views.extract_if(at..at.saturating_add(size.into()), |_, _| true).for_each(drop);
            self.log.views.insert(at, ty);
        }
        let Some(copy) = unions.copies.iter().rfind(|own| own.addresses.contains(&at)) else { return };
        let (object, offset) = (copy.object, copy.offset + (at - copy.addresses.start) as u32);
        let overlaps = |own: &Member| own.object == object && own.bytes.start < offset + size && offset < own.bytes.end;
        if unions.members.len() < MOST_MEMBERS
            && !unions.members.iter().any(overlaps)
            && has_field(types, self.input.object(object).element, offset, ty)
        {
            unions.members.push(Member { object, bytes: offset..offset + size, ty });
            let is_it = |leaf: &Leaf| (leaf.object, leaf.offset) == (object, offset) && types.same(leaf.ty, ty);
            unions.has_misread |= !self.log.leaves.iter().any(is_it);
            self.log.unnamed.retain(|&own| own != (object, offset));
        }
    }

    /// Where the named members start among these offsets of a memory object.
    pub fn named_offsets(&self, memory: u32, offsets: Range<u32>) -> Vec<u32> {
        let starts = self.unions.members.iter().flat_map(|member| {
            let regions = self.regions_over(memory).map(|position| &self.log.regions[position]);
            regions.filter(|own| own.object == member.object).map(|own| own.start + member.bytes.start)
        });
        starts.filter(|start| offsets.contains(start)).collect()
    }
}
