//! Spells the values of an input. What the run never read is left out.

use super::literals::{is_printable, string};
use super::names::{Base, Place, identifier, member_at};
use super::{Unspellable, Writer};
use crate::exec::LOWEST_DEVICE_ADDRESS;
use crate::exec::input::{Leaf, ObjectId, Pointer, Shape, element_size, field_at, field_of_type, flexible_member};
use crate::exec::memory::bits_of;
use crate::ir::{Member, Rank, Scalar, TypeId, TypeKind, VariableId, VariableScope, address, mask};

/// More trailing zeros than this are not spelled out.
const ZEROS_SHOWN: usize = 3;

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
        let is_flexible = flexible_member(self.types, ty).is_some()
            || matches!(self.types.kind(ty), TypeKind::Array { length: None | Some(0), .. });
        let size = if is_flexible { flexible_size() } else { element_size(self.types, ty) };
        let leaves = self.leaves_in(object, offset, size);
        if leaves.iter().all(|leaf| leaf.bits == 0) && !is_flexible {
            return None;
        }
        match self.types.kind(ty) {
            TypeKind::Pointer(_) => Some(
                leaves
                    .iter()
                    .find(|leaf| leaf.shape == Shape::Pointer)
                    .map_or_else(|| self.give_up(Unspellable::NumberAsPointer), |leaf| self.pointer(leaf)),
            ),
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

    /// A fresh object for a pointer of type `ty`, of which `size` bytes are needed.
    pub fn fresh(&self, object: ObjectId, size: u32, offset: u32, ty: TypeId, needs_type: bool) -> String {
        let element = self.input.object(object).element;
        let stride = element_size(self.types, element);
        let is_bytes = self.types.is_void(element);
        let needs_type =
            needs_type || (!is_bytes && self.types.pointee(ty).is_none_or(|target| !self.types.same(target, element)));
        let is_text = self.types.integer(element).is_some_and(|integer| integer.rank == Rank::PlainChar);
        let is_one = flexible_member(self.types, element).is_some()
            || (size <= stride && !is_text)
            || (self.types.size(element).is_none() && !is_bytes);
        let is_row = matches!(self.types.kind(element), TypeKind::Array { .. });
        if !offset.is_multiple_of(stride) {
            return self
                .part_of_fresh(object, offset, ty, is_one)
                .unwrap_or_else(|| self.give_up(Unspellable::NamelessPlace));
        }
        if needs_type && !self.types.can_be_named(element) {
            return self.give_up(Unspellable::NamelessType);
        }
        if is_one && offset == 0 && !is_row && !(is_bytes && self.leaves(object).iter().any(|leaf| leaf.bits != 0)) {
            let is_read = self.types.scalar(element).is_some() && !self.leaves(object).is_empty();
            let content = self
                .value(object, 0, element)
                .unwrap_or_else(|| if is_read { self.zero(element) } else { "_".to_owned() });
            // `&name` would be the address of that name, and `&"a" + 1` would bind the wrong way.
            let is_literal = content.starts_with(['{', '_', '\'', '$'])
                || content.parse::<f64>().is_ok()
                || content.starts_with("0x")
                || ["NULL", "true", "false"].contains(&content.as_str());
            let text = if is_literal { format!("&{content}") } else { format!("[{content}]") };
            return if needs_type { format!("{text} as {}", self.types.declaration(element, "*")) } else { text };
        }
        let count = size.div_ceil(stride).max(1);
        let (mut text, mut spelled) = self.elements(object, 0, element, count, false);
        let has_length = self.log.leaves.iter().any(|leaf| leaf.object == object && leaf.shape == Shape::Length);
        let can_state_size = offset == 0 && self.types.can_be_named(element);
        if (spelled < count && !can_state_size) || (has_length && spelled > count) {
            (text, spelled) = self.elements(object, 0, element, count, true);
        }
        if offset != 0 {
            let cast = if needs_type { format!(" as {}", self.types.declaration(element, "*")) } else { String::new() };
            return format!("{text} + {}{cast}", offset / stride);
        }
        let element = if is_bytes { self.runner.schema().unsigned(8) } else { element };
        let is_all_zero =
            self.leaves(object).iter().all(|leaf| leaf.bits == 0) && !is_text && self.types.scalar(element).is_some();
        match spelled < count || needs_type {
            true if is_all_zero && !needs_type => format!("[{}; {count}]", self.zero(element)),
            true => format!(
                "{text} as {}",
                self.types.declaration(element, &format!("[{}]", count.max(spelled))).replace("const ", "")
            ),
            false => text,
        }
    }

    /// A pointer into the middle of a fresh struct, or of one in an array.
    fn part_of_fresh(&self, object: ObjectId, offset: u32, ty: TypeId, is_one: bool) -> Option<String> {
        let (element, size) = (self.input.object(object).element, self.input.object(object).size);
        let stride = element_size(self.types, element);
        let place = if is_one {
            let content = self.value(object, 0, element).unwrap_or_else(|| "_".to_owned());
            Place::whole(&format!("({content} as {})", self.types.name(element)), element, offset)
        } else {
            let count = size.max(offset).div_ceil(stride);
            let (content, whole) = (
                self.elements(object, 0, element, count, false).0,
                self.types.declaration(element, &format!("[{count}]")),
            );
            Place::whole(&format!("({content} as {whole})[{}]", offset / stride), element, offset % stride)
        };
        self.address_in(place, ty, false).filter(|_| self.types.can_be_named(element))
    }

    pub fn lets(&self) -> Vec<String> {
        let value = |leaf: &Leaf| match self.input.pointer(leaf) {
            Some(Pointer::Into { object, .. }) if !self.types.is_void(self.input.object(object).element) => {
                self.fresh(object, self.input.object(object).size, 0, leaf.ty, true)
            }
            Some(Pointer::Into { object, .. }) => {
                let size = self.input.object(object).size;
                format!(
                    "{} as unsigned char[{}]",
                    self.elements(object, 0, self.input.object(object).element, size, false).0,
                    size + 1
                )
            }
            _ if self.types.can_be_named(leaf.ty) => format!("$stub as {}", self.types.name(leaf.ty)),
            _ => self.give_up(Unspellable::NamelessType),
        };
        self.names.shared.iter().map(|(name, leaf)| format!("let {name} = {}", value(leaf))).collect()
    }

    pub fn pointer(&self, leaf: &Leaf) -> String {
        match self.input.pointer(leaf).unwrap_or(Pointer::Null) {
            Pointer::Null | Pointer::Unset | Pointer::Number(0) => "NULL".to_owned(),
            Pointer::Number(_) if !self.types.can_be_named(leaf.ty) => self.give_up(Unspellable::NamelessType),
            Pointer::Number(number) => {
                match self.sentinels.iter().find(|own| own.spells(self.types, leaf.ty, leaf.bits)) {
                    Some(sentinel) => sentinel.name.clone(),
                    None if i64::from(number) >= LOWEST_DEVICE_ADDRESS as i64 => {
                        format!("0x{number:X} as {}", self.types.name(leaf.ty))
                    }
                    None => format!("{number} as {}", self.types.name(leaf.ty)),
                }
            }
            Pointer::Result(step) => self
                .names
                .results
                .get(&(step as usize))
                .cloned()
                .unwrap_or_else(|| self.give_up(Unspellable::NamelessPlace)),
            pointer @ Pointer::Stub(_) => {
                let shared = self.names.shared.iter().find(|(_, other)| self.input.pointer(other) == Some(pointer));
                shared.map_or("$stub", |(name, _)| name).to_owned()
            }
            Pointer::Fixed(bits) => {
                self.fixed(bits, leaf.ty).unwrap_or_else(|| self.give_up(Unspellable::NamelessPlace))
            }
            Pointer::Into { object, offset, .. } => match self.names.objects.get(&object) {
                Some(name) if name.owner == Some((leaf.object, leaf.offset)) => {
                    self.fresh(object, self.input.object(object).size, offset, leaf.ty, false)
                }
                _ => self.alias(object, offset, leaf.ty).unwrap_or_else(|| self.give_up(Unspellable::NamelessPlace)),
            },
        }
    }

    fn alias(&self, object: ObjectId, offset: u32, ty: TypeId) -> Option<String> {
        let Base::Pointer { text, offset: start, target: own, .. } = self.names.objects.get(&object)?.base.as_ref()?
        else {
            return None;
        };
        let (target, stride) = (self.types.pointee(ty)?, i64::from(element_size(self.types, *own)));
        let distance = i64::from(offset) - i64::from(*start);
        let moved = (distance % stride == 0).then(|| match distance / stride {
            0 => text.clone(),
            count => format!("{text} {} {}", if count < 0 { '-' } else { '+' }, count.abs()),
        });
        let agrees = self.types.is_void(*own) || self.types.is_void(target) || self.types.same(target, *own);
        let by_place = || self.address_in(self.place(object, offset)?, ty, true);
        let by_cast =
            || Some(format!("{} as {}", moved.as_ref()?, self.types.name(ty))).filter(|_| self.types.can_be_named(ty));
        moved.clone().filter(|_| agrees).or_else(by_place).or_else(by_cast)
    }

    /// With `may_decay`, an array stands for its first element.
    fn address_in(&self, place: Place, ty: TypeId, may_decay: bool) -> Option<String> {
        let target = self.types.pointee(ty)?;
        let is_it =
            |place: &Place| place.offset == 0 && (self.types.same(place.ty, target) || self.types.is_void(target));
        let inner = place.clone().descend(self.types, Some(target), is_it);
        // A bit-field has no address, but the union that it shares with the wanted member has.
        let place = if inner.is_bit_field { place.descend(self.types, None, |place| place.offset == 0) } else { inner };
        match is_it(&place) && !place.is_bit_field {
            true => Some(
                place
                    .address()
                    .strip_prefix('&')
                    .and_then(|text| text.strip_suffix("[0]"))
                    .filter(|_| may_decay)
                    .map_or_else(|| place.address(), str::to_owned),
            ),
            false => (place.offset == 0 && !place.is_bit_field && self.types.can_be_named(ty))
                .then(|| format!("{} as {}", place.address(), self.types.name(ty))),
        }
    }

    fn fixed(&self, bits: u64, ty: TypeId) -> Option<String> {
        if let Some(function) = address::function(bits) {
            return Some(identifier(&self.program.functions.get(function.index())?.name));
        }
        let Some(variable) = address::object(bits).checked_sub(1) else {
            return Some(format!("0x{bits:X} as {}", self.types.name(ty)));
        };
        let (variable, offset) =
            (self.program.variables.get(VariableId(variable).index())?, u32::try_from(address::offset(bits)).ok()?);
        match variable.scope {
            VariableScope::File => {
                self.address_in(Place::whole(&identifier(&variable.name), variable.ty, offset), ty, true)
            }
            VariableScope::Literal => {
                Some(string(variable.initial.get(offset as usize..)?.split(|&byte| byte == 0).next()?))
            }
            VariableScope::Function(_) => None,
        }
    }
}
