//! Spells the values of an input. What the run never read is left out.

use super::literals::{is_printable, string};
use super::names::{Base, member_at};
use super::{Unspellable, Writer};
use crate::search::input::{Leaf, ObjectId, Shape, element_size, field_at, field_of_type, flexible_member};
use dtl_ir::{Member, Rank, Scalar, TypeId, TypeKind, mask};
use dtl_vm::memory::bits_of;

/// More trailing zeros than this are not spelled out.
const ZEROS_SHOWN: usize = 3;
/// A longer string of one letter is written as that letter and a count.
const LONGEST_PLAIN_STRING: usize = 24;

impl Writer<'_> {
    /// The leaves that overlap these bytes.
    fn leaves_in(&self, object: ObjectId, offset: u32, size: u32) -> &[Leaf] {
        let leaves = self.leaves(object);
        let (start, end) = (
            leaves.partition_point(|leaf| leaf.offset + leaf.size() <= offset),
            leaves.partition_point(|leaf| leaf.offset < offset.saturating_add(size)),
        );
        &leaves[start..end.max(start)]
    }

    fn bytes(&self, object: ObjectId, offset: u32, size: u32) -> Vec<u8> {
        let mut bytes = vec![0; size as usize];
        for leaf in self.leaves_in(object, offset, size).iter().filter(|leaf| leaf.shape != Shape::Pointer) {
            for (position, byte) in (leaf.offset..).zip(leaf.bits.to_le_bytes()).take(leaf.size() as usize) {
                if let Some(place) = position.checked_sub(offset).and_then(|position| bytes.get_mut(position as usize))
                {
                    *place = byte;
                }
            }
        }
        bytes
    }

    pub fn argument(&self, object: ObjectId, is_extra: bool) -> String {
        let ty = self.input.object(object).element;
        let text = self.value(object, 0, ty);
        let is_int = self.types.integer(ty).is_some_and(|integer| integer.rank == Rank::Int && integer.is_signed);
        match text {
            _ if is_extra => {
                let text = text.unwrap_or_else(|| self.zero(ty));
                if is_int || text.starts_with('"') || text.contains(" as ") {
                    text
                } else {
                    format!("{text} as {}", self.types.name(ty))
                }
            }
            Some(text) => text,
            None if self.significant.contains(&object) && self.types.scalar(ty).is_some() => self.zero(ty),
            None => "_".to_owned(),
        }
    }

    pub fn zero(&self, ty: TypeId) -> String {
        match self.types.scalar(ty) {
            Some(Scalar::POINTER) => "NULL".to_owned(),
            Some(scalar) => self.literals.number(self.types, ty, scalar, 0),
            None => "_".to_owned(),
        }
    }

    /// `None` where all is zero.
    pub fn value(&self, object: ObjectId, offset: u32, ty: TypeId) -> Option<String> {
        let flexible_size = || self.input.object(object).size.saturating_sub(offset);
        let is_flexible = self.is_open_ended(object, offset, ty)
            || matches!(self.types.kind(ty), TypeKind::Array { length: None | Some(0), .. });
        let size = if is_flexible { flexible_size() } else { element_size(self.types, ty) };
        let leaves = self.leaves_in(object, offset, size);
        if leaves.iter().all(|leaf| leaf.bits == 0) && !is_flexible {
            return None;
        }
        match self.types.kind(ty) {
            TypeKind::Pointer(_) => Some(leaves.iter().find(|leaf| leaf.shape == Shape::Pointer).map_or_else(
                || self.give_up(Unspellable::NumberAsPointer),
                |leaf| self.pointer(&Leaf { ty, ..*leaf }),
            )),
            TypeKind::Array { element, .. } => {
                let count = size / element_size(self.types, *element);
                (count > 0).then(|| self.elements(object, offset, *element, count, is_flexible).0)
            }
            TypeKind::Record(_) => {
                let members = self.members(object, offset, ty, size);
                (!members.is_empty()).then(|| format!("{{ {} }}", members.join(", ")))
            }
            _ => {
                let scalar = self.types.scalar(ty)?;
                Some(self.literals.number(
                    self.types,
                    ty,
                    scalar,
                    bits_of(&self.bytes(object, offset, u32::from(scalar.width / 8))),
                ))
            }
        }
    }

    /// An array of one element can be longer only in a struct that has the object to itself.
    fn is_open_ended(&self, object: ObjectId, offset: u32, ty: TypeId) -> bool {
        let whole = self.input.object(object).element;
        let is_alone = offset == 0
            && (self.types.same(whole, ty) || self.types.record(whole).is_some_and(|record| record.is_union))
            && self.is_pointed_at(object);
        flexible_member(self.types, ty).is_some()
            && (is_alone || self.types.record(ty).is_some_and(|record| !record.is_open_ended))
    }

    fn is_pointed_at(&self, object: ObjectId) -> bool {
        self.names.objects.get(&object).is_some_and(|name| !matches!(name.base, Some(Base::Whole(..))))
    }

    fn members(&self, object: ObjectId, offset: u32, ty: TypeId, size: u32) -> Vec<String> {
        let Some(record) = self.types.record(ty) else { return Vec::new() };
        let chosen: Vec<&Member> = if record.is_union {
            self.union_member(object, offset, ty, size).into_iter().collect()
        } else {
            record.members.iter().collect()
        };
        let mut texts = Vec::new();
        for member in chosen {
            let start = offset + member.offset as u32;
            let Some(name) = &member.name else {
                texts.extend(self.members(object, start, member.ty, element_size(self.types, member.ty)));
                continue;
            };
            if let (Some(field), Some(scalar)) = (member.field, self.types.scalar(member.ty)) {
                let bytes = self.bytes(object, start, 16);
                let bits = (u128::from_le_bytes(bytes.try_into().unwrap_or_default()) >> field.shift) as u64
                    & mask(field.width);
                let number = self.literals.number(self.types, member.ty, Scalar { width: field.width, ..scalar }, bits);
                texts.extend((bits != 0).then(|| format!(".{name} = {number}")));
            } else if record.is_open_ended
                && let Some((last, element)) = flexible_member(self.types, ty)
                && std::ptr::eq(last, member)
                && self.is_open_ended(object, offset, ty)
            {
                let (whole, is_blank) = (
                    self.input.object(object),
                    self.leaves_in(object, start, u32::MAX).iter().all(|leaf| leaf.bits == 0),
                );
                let (count, has_grown) = (
                    whole.size.saturating_sub(start) / element_size(self.types, element),
                    whole.size > element_size(self.types, whole.element),
                );
                texts.extend(
                    (has_grown || !is_blank)
                        .then(|| format!(".{name} = {}", self.elements(object, start, element, count, has_grown).0)),
                );
            } else if let Some(elements) = self.sparse_elements(object, start, member.ty) {
                texts.extend(elements.into_iter().map(|(index, value)| format!(".{name}[{index}] = {value}")));
            } else {
                texts.extend(self.value(object, start, member.ty).map(|value| format!(".{name} = {value}")));
            }
        }
        texts
    }

    /// The member that was read, or else the first that can hold all that was, a pointer as a pointer.
    fn union_member(&self, object: ObjectId, offset: u32, ty: TypeId, size: u32) -> Option<&Member> {
        let leaves: Vec<&Leaf> = self.leaves_in(object, offset, size).iter().filter(|leaf| leaf.bits != 0).collect();
        let can_hold = |member: &&Member| {
            leaves.iter().all(|leaf| {
                let is_pointer = leaf.shape == Shape::Pointer;
                let bytes = (0..leaf.size()).filter(|byte| is_pointer || leaf.bits >> (8 * byte) & 0xFF != 0);
                bytes.map(|byte| (leaf.offset + byte).saturating_sub(offset)).all(|inside| {
                    let field = field_at(self.types, member.ty, inside, is_pointer)
                        .filter(|_| inside < element_size(self.types, member.ty));
                    field.is_some_and(|field| field.ty.and_then(|ty| self.types.pointee(ty)).is_some() == is_pointer)
                })
            })
        };
        let first = leaves.first()?;
        let was_read = |member: &&Member| {
            leaves
                .iter()
                .all(|leaf| field_of_type(self.types, member.ty, leaf.offset.saturating_sub(offset), leaf.ty).is_some())
        };
        let holders = self.types.record(ty)?.members.iter().filter(|member| member.field.is_none()).filter(can_hold);
        let holder = holders.clone().find(was_read).or_else(|| holders.clone().next());
        holder.or_else(|| member_at(self.types, ty, first.offset.saturating_sub(offset), Some(first.ty)))
    }

    /// The few elements of a long array that are not zero.
    fn sparse_elements(&self, object: ObjectId, offset: u32, ty: TypeId) -> Option<Vec<(u32, String)>> {
        let TypeKind::Array { element, length: Some(2..) } = *self.types.kind(ty) else { return None };
        let stride = element_size(self.types, element);
        let leaves = self.leaves_in(object, offset, element_size(self.types, ty)).iter().filter(|leaf| leaf.bits != 0);
        let mut indices: Vec<u32> = leaves.map(|leaf| leaf.offset.saturating_sub(offset) / stride).collect();
        indices.dedup();
        let value = |&index: &u32| Some((index, self.value(object, offset + index * stride, element)?));
        (*indices.last()? as usize >= 4 * indices.len()).then(|| indices.iter().filter_map(value).collect())
    }

    /// A string or a list, and how many elements it stands for. Unless `is_exact`, trailing zeros are left out.
    pub fn elements(
        &self,
        object: ObjectId,
        offset: u32,
        element: TypeId,
        count: u32,
        is_exact: bool,
    ) -> (String, u32) {
        let stride = element_size(self.types, element);
        let leaves = self.leaves_in(object, offset, count * stride);
        let used = leaves
            .iter()
            .rfind(|leaf| leaf.bits != 0)
            .map_or(0, |leaf| leaf.offset.saturating_sub(offset) / stride + 1);
        let rank = if self.types.is_void(element) {
            Some(Rank::Char)
        } else {
            self.types.integer(element).map(|integer| integer.rank)
        };
        if let Some(rank @ (Rank::PlainChar | Rank::Char)) = rank {
            let mut bytes = self.bytes(object, offset, used);
            let unread = (0..used).filter(|&index| self.leaves_in(object, offset + index, 1).is_empty());
            let holes: Vec<u32> = unread.collect();
            let printable = bytes.iter().filter(|&&byte| is_printable(byte) || byte == b'\n').count();
            let is_text = if rank == Rank::PlainChar {
                2 * (printable + holes.len()) >= bytes.len() || used < 4
            } else {
                used > 1 && printable == bytes.len()
            };
            let fits = if is_exact { count == used + 1 } else { true };
            if !is_exact && bytes.len() > LONGEST_PLAIN_STRING && bytes.iter().all(|&byte| byte == bytes[0]) {
                return (
                    format!(
                        "[{}; {used}]",
                        self.value(object, offset, element).unwrap_or_else(|| bytes[0].to_string())
                    ),
                    used,
                );
            }
            if is_text && fits {
                holes.into_iter().for_each(|index| bytes[index as usize] = b'.');
                return (string(&bytes), used + 1);
            }
        }
        let element = if self.types.is_void(element) { self.runner.schema().unsigned(8) } else { element };
        let shown = if is_exact || (count - used) as usize <= ZEROS_SHOWN && self.is_growing(object) {
            count
        } else {
            used.max(1)
        };
        let text = |index: u32| {
            let is_read = !self.leaves_in(object, offset + index * stride, stride).is_empty();
            let zero =
                || if is_read || self.types.pointee(element).is_none() { self.zero(element) } else { "_".to_owned() };
            self.value(object, offset + index * stride, element).unwrap_or_else(zero)
        };
        let texts: Vec<String> = (0..shown).map(text).collect();
        match texts.len() > ZEROS_SHOWN && texts.iter().all(|text| *text == texts[0]) {
            true => (format!("[{}; {shown}]", texts[0]), shown),
            false => (format!("[{}]", texts.join(", ")), shown),
        }
    }

    fn is_growing(&self, object: ObjectId) -> bool {
        self.names.objects.get(&object).is_some_and(|name| name.owner.is_some())
            && self.types.record(self.input.object(object).element).is_none()
    }
}
