//! Chooses the members through which a row sets a union, so that it gets exactly the bytes that the run read.

use super::names::member_at;
use super::{Unspellable, Writer};
use crate::search::input::{Leaf, ObjectId, Shape, element_size, field_of_type};
use dtl_ir::{DataLayout, Domain, FloatKind, Member, Rank, TypeId, TypeKind, float_bits, float_value};

/// A byte of the input that is not zero, or is a part of a pointer.
#[derive(Clone, Copy)]
struct Byte<'a> {
    offset: u32,
    bits: u8,
    leaf: &'a Leaf,
}

/// What spelling a part of the object does to one byte.
#[derive(Clone, Copy, Default)]
struct Effect {
    /// The bits that it sets.
    bits: u8,
    /// It gives them wrong values, as a `_Bool` does for 2, or a float for a NaN with a payload.
    is_wrong: bool,
}

impl Writer<'_> {
    /// The member through which the run read the union, or else the first that can hold all that it read. If padding
    /// keeps every member from that, several overlap.
    pub(super) fn union_members(&self, object: ObjectId, offset: u32, ty: TypeId, size: u32) -> Vec<&Member> {
        let leaves: Vec<&Leaf> = self.leaves_in(object, offset, size).iter().filter(|leaf| leaf.bits != 0).collect();
        let (Some(first), Some(record)) = (leaves.first(), self.types.record(ty)) else { return Vec::new() };
        let inside = offset..offset.saturating_add(size);
        let bytes: Vec<Byte> = leaves
            .iter()
            .flat_map(|leaf| bytes_of(self.types.layout, leaf))
            .filter(|byte| inside.contains(&byte.offset))
            .collect();
        let effects = |member| bytes.iter().map(|&byte| self.member_effect(offset, member, byte)).collect();
        let mut members: Vec<(&Member, Vec<Effect>)> =
            record.members.iter().map(|member| (member, effects(member))).collect();
        // Bits that are padding in every member need no value.
        let needed = |position: usize| members.iter().fold(0, |bits, (_, effects)| bits | effects[position].bits);
        let mut missing: Vec<u8> = (0..bytes.len()).map(needed).collect();
        members.retain(|(_, effects)| effects.iter().all(|effect| !effect.is_wrong));
        if missing.iter().all(|&bits| bits == 0) {
            let member = member_at(self.types, ty, first.offset.saturating_sub(offset), Some(first.ty));
            return Vec::from_iter(member.filter(|&member| members.iter().any(|(own, _)| std::ptr::eq(*own, member))));
        }
        let was_read = |member: &Member| {
            let has = |leaf: &&Leaf| {
                field_of_type(self.types, member.ty, leaf.offset.saturating_sub(offset), leaf.ty).is_some()
            };
            member.field.is_none() && leaves.iter().all(has)
        };
        let mut chosen = Vec::new();
        while missing.iter().any(|&bits| bits != 0) {
            let gain = |effects: &[Effect]| -> u32 {
                effects.iter().zip(&missing).map(|(effect, missing)| (effect.bits & missing).count_ones()).sum()
            };
            let useful = members.iter().rev().filter(|(_, effects)| gain(effects) > 0);
            let Some((member, effects)) = useful.max_by_key(|(member, effects)| (gain(effects), was_read(member)))
            else {
                return self.give_up(Unspellable::UnionBytes);
            };
            missing.iter_mut().zip(effects).for_each(|(missing, effect)| *missing &= !effect.bits);
            chosen.push(*member);
        }
        chosen
    }

    /// `record` is the offset of the struct or union that has this member.
    fn member_effect(&self, record: u32, member: &Member, byte: Byte) -> Effect {
        let start = record + member.offset as u32;
        let Some(field) = member.field else { return self.effect(start, member.ty, byte) };
        let own = byte.offset.checked_sub(start).and_then(|at| self.types.layout.field_pieces(field).nth(at as usize));
        let bits = own.map_or(0, |piece| piece.mask()) & byte.bits;
        Effect { bits, is_wrong: bits != 0 && byte.leaf.shape == Shape::Pointer }
    }

    /// The effect on the byte of spelling the value of this type that starts at `start`.
    fn effect(&self, start: u32, ty: TypeId, byte: Byte) -> Effect {
        let size = self.types.size(ty).filter(|&size| size > 0).unwrap_or(u64::MAX);
        let Some(inside) = byte.offset.checked_sub(start).filter(|&inside| u64::from(inside) < size) else {
            return Effect::default();
        };
        if let TypeKind::Array { element, .. } = *self.types.kind(ty) {
            return self.effect(byte.offset - inside % element_size(self.types, element), element, byte);
        }
        if let Some(record) = self.types.record(ty) {
            let effects = record.members.iter().map(|member| self.member_effect(start, member, byte));
            // An inner union chooses its own members, and avoids the wrong ones if it can.
            let can_avoid = record.is_union && effects.clone().any(|effect| effect.bits != 0 && !effect.is_wrong);
            let both =
                |all: Effect, one: Effect| Effect { bits: all.bits | one.bits, is_wrong: all.is_wrong || one.is_wrong };
            return effects.filter(|effect| !(can_avoid && effect.is_wrong)).fold(Effect::default(), both);
        }
        let Some(scalar) = self.types.scalar(ty) else { return Effect::default() };
        let bits = self.types.layout.number(&self.bytes(
            byte.leaf.object,
            start,
            self.types.layout.stored_size(scalar) as u32,
        ));
        let is_right = match self.types.kind(ty) {
            _ if byte.leaf.shape == Shape::Pointer => scalar.domain == Domain::Pointer && byte.leaf.offset == start,
            // Where only a pointer lies, a number comes from a copy of the whole union, and is as good as padding.
            TypeKind::Pointer(_) => return Effect { bits: 0, is_wrong: true },
            // The interpreter's bytes of a `long double` are not the compiled code's.
            TypeKind::Float(FloatKind::LongDouble) => self.types.same(byte.leaf.ty, ty),
            TypeKind::Float(_) => {
                !float_value(bits, scalar.width).is_nan() || bits == float_bits(f64::NAN, scalar.width)
            }
            TypeKind::Integer(integer) if integer.rank == Rank::Bool => bits <= 1,
            _ => true,
        };
        Effect { bits: byte.bits, is_wrong: !is_right }
    }
}

fn bytes_of(layout: DataLayout, leaf: &Leaf) -> impl Iterator<Item = Byte<'_>> {
    let bits = if leaf.shape == Shape::Pointer { u64::MAX } else { leaf.bits };
    let bytes = (leaf.offset..).zip(layout.bytes(bits, leaf.size as usize));
    bytes.filter(|&(_, bits)| bits != 0).map(move |(offset, bits)| Byte { offset, bits, leaf })
}
