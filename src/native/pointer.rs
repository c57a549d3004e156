//! Spells an observed pointer by what it points at, and never by an address that another run would not have.

use super::program::is_fill;
use super::test_run::{Pointer, Sighting, Target};
use super::value::{Seen, bytes_of};
use crate::table::speller::Speller;
use dtl_grammar::Expression;
use dtl_ir::{TypeId, TypeKind, Types};

/// No object lies this close to address 0, so such a pointer is a number cast to a pointer, like `(void *)-1`.
const NEAR_ZERO: u64 = 1 << 16;
const NEAR_ZERO_IN_FIRMWARE: u64 = 0x60;

impl Seen<'_> {
    /// `target` is the type that the pointer at `offset` points to.
    pub fn pointer(&self, target: TypeId, offset: u64) -> Option<Expression> {
        let layout = self.types().layout;
        let address =
            |sighting: &Sighting| bytes_of(sighting, offset, layout.pointer_size()).map(|bytes| layout.number(bytes));
        let is_device = |at: u64| self.suite.maps.iter().any(|map| at.wrapping_sub(map.address) <= map.size);
        if let Some(name) =
            self.agreed(address).and_then(|at| self.speller.peripherals.pointer(self.types(), target, at))
        {
            return Some(name);
        }
        match self.agreed(address) {
            Some(0) => return Some(Speller::null()),
            Some(at) if is_device(at) => return Some(Expression::verbatim(format!("(void *){at:#X}"))),
            Some(at) if let Some(number) = self.near_zero(at) => {
                return Some(Expression::verbatim(format!("(void *){number}")));
            }
            _ => {}
        }
        self.agreed(|sighting| {
            address(sighting).filter(|&at| at != 0 && !is_fill(at, layout.pointer_bytes)).map(drop)
        })?;
        let place = self.agreed(|sighting| pointer_at(sighting, offset)?.target);
        let text = self.agreed(|sighting| pointer_at(sighting, offset)?.text.as_deref());
        let name = match place {
            // For a pointer into one of the unit's own buffers, the string there checks more than the buffer's name.
            Some((Target::Symbol(_), _)) if text.is_some_and(|text| !text.is_empty()) => None,
            Some((place, distance)) => self.name(place, distance, target),
            None => None,
        };
        Some(name.or(text.map(Expression::string)).unwrap_or_else(|| Expression::any().address()))
    }

    /// Whether a pointer may well be what the code has stored at this offset.
    pub fn is_likely_pointer(&self, offset: u64) -> bool {
        let layout = self.types().layout;
        let half = layout.pointer_bytes / 2;
        let number = |sighting, start: u8, size: u8| {
            bytes_of(sighting, offset + u64::from(start), size.into()).map(|bytes| layout.number(bytes))
        };
        let has_target = |own: &&Sighting| pointer_at(own, offset).is_some_and(|pointer| pointer.target.is_some());
        match self.agreed(|own| number(own, 0, layout.pointer_bytes)) {
            None => !self.sightings.iter().filter_map(|own| number(own, half, half)).any(|end| is_fill(end, half)),
            Some(bits) if bits == 0 || self.sightings.iter().any(has_target) => true,
            // Only on this machine do blocks move from run to run.
            Some(bits) => !self.unit.target.is_host() && self.near_zero(bits).is_none(),
        }
    }

    fn near_zero(&self, at: u64) -> Option<i64> {
        let limit = if self.unit.target.is_bare { NEAR_ZERO_IN_FIRMWARE } else { NEAR_ZERO };
        Some(dtl_ir::sign_extend(at, self.types().layout.pointer_bytes * 8)).filter(|own| own.unsigned_abs() < limit)
    }

    fn name(&self, place: Target, distance: i64, wanted: TypeId) -> Option<Expression> {
        let types = self.types();
        match place {
            Target::Anchor(number) => {
                let anchor = self.targets.anchors.get(number)?;
                from_pointer(types, Expression::from_c(&anchor.name), types.pointee(anchor.ty)?, distance, wanted)
            }
            Target::Symbol(number) => {
                let symbol = self.targets.symbols.get(number)?;
                let is_hidden = self.test.bindings.iter().any(|binding| binding.name == symbol.name);
                match types.function(symbol.ty) {
                    _ if is_hidden || dtl_grammar::is_reserved(&symbol.name) => None,
                    Some(_) => agree(types, symbol.ty, wanted).then(|| Expression::name(&symbol.name)),
                    None => from_object(types, Expression::name(&symbol.name), symbol.ty, distance, wanted),
                }
            }
        }
    }
}

fn pointer_at(sighting: &Sighting, position: u64) -> Option<&Pointer> {
    sighting.pointers.iter().find(|pointer| pointer.position == position)
}

/// Whether a table may compare pointers to these two types.
fn agree(types: &Types, left: TypeId, right: TypeId) -> bool {
    let are_integers = types.integer(left).is_some() && types.integer(right).is_some();
    let is_code = types.function(left).is_some() || types.function(right).is_some();
    types.same(left, right)
        || (!is_code && (types.is_void(left) || types.is_void(right)))
        || (are_integers && types.size(left) == types.size(right))
}

/// The address that lies `distance` bytes from where a pointer, or an array, points.
fn from_pointer(
    types: &Types,
    pointer: Expression,
    target: TypeId,
    distance: i64,
    wanted: TypeId,
) -> Option<Expression> {
    let Some(size) = types.size(target).filter(|&size| size > 0).or(types.is_void(target).then_some(1)) else {
        return (distance == 0 && agree(types, target, wanted)).then_some(pointer);
    };
    let (index, rest) = (distance.div_euclid(size as i64), distance.rem_euclid(size as i64));
    let has_flexible_member =
        types.record(target).and_then(|record| record.members.last()).is_some_and(|last| types.size(last.ty).is_none());
    match index {
        _ if has_flexible_member && distance > 0 => {
            from_object(types, pointer.dereferenced(), target, distance, wanted)
        }
        _ if rest == 0 && agree(types, target, wanted) => Some(pointer.moved_by(index)),
        0 => from_object(types, pointer.dereferenced(), target, rest, wanted),
        _ => from_object(types, pointer.element(index), target, rest, wanted),
    }
}

/// The address that lies `distance` bytes into an object.
fn from_object(types: &Types, object: Expression, ty: TypeId, distance: i64, wanted: TypeId) -> Option<Expression> {
    match types.kind(ty) {
        TypeKind::Array { element, .. } if distance > 0 || !types.same(ty, wanted) => {
            from_pointer(types, object, *element, distance, wanted)
        }
        _ if distance == 0 && agree(types, ty, wanted) => Some(object.address()),
        TypeKind::Record(id) => types.records[id.index()].members.iter().rev().find_map(|member| {
            let inside = u64::try_from(distance).ok()?.checked_sub(member.offset)?;
            if member.field.is_some() || types.size(member.ty).is_some_and(|size| inside > size) {
                return None;
            }
            let inner = match &member.name {
                None if agree(types, member.ty, wanted) => return None,
                None => object.clone(),
                Some(name) => object.clone().member(name),
            };
            from_object(types, inner, member.ty, inside as i64, wanted)
        }),
        _ => None,
    }
}
