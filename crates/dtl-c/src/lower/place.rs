//! Lowers lvalues: where they are, and how they are read, written and initialised.

use super::{Home, Lowering};
use crate::firmware::hooks::Access;
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, LocalId, Piece, Update};
use dtl_ir::{BitField, Domain, Member, Operand, Operation, Register, Scalar, Span, TypeId, Types, address};

/// From so many constants on, an initialiser is one copy and not a store each.
const LEAST_COPIED_PIECES: usize = 8;
const MOST_COPIED_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub enum Place {
    Register(Register),
    Memory { address: Operand, offset: u32, field: Option<BitField> },
}

impl Place {
    fn at(address: Operand) -> Self {
        Self::Memory { address, offset: 0, field: None }
    }
}

/// Whether this is a union, or has an anonymous one at the offset.
fn has_union_at(types: &Types, ty: TypeId, offset: u64) -> bool {
    let holds = |member: &Member| {
        let inside = offset.checked_sub(member.offset).filter(|&inside| Some(inside) < types.size(member.ty));
        member.name.is_none() && inside.is_some_and(|inside| has_union_at(types, member.ty, inside))
    };
    types.record(ty).is_some_and(|record| record.is_union || record.members.iter().any(holds))
}

impl Lowering<'_> {
    pub(super) fn local_place(&mut self, local: LocalId) -> Place {
        match self.home(local) {
            Home::Register(register) => Place::Register(register),
            Home::Slot(slot) => Place::at(Operand::Register(self.body.slots[slot.index()].address)),
            Home::Behind(register) => Place::at(Operand::Register(register)),
        }
    }

    pub(super) fn place(&mut self, expression: &Expression) -> Place {
        match &expression.kind {
            Kind::Local(local) => self.local_place(*local),
            Kind::Dereference(pointer) => self.target(pointer),
            Kind::Member { base, offset, field, .. } => {
                let whole = self.place(base);
                let part = self.part(whole, *offset, *field, expression.extent);
                if self.is_in_union(expression) {
                    self.name_member(part, expression.ty, expression.extent);
                }
                part
            }
            Kind::Text(bytes) => Place::at(self.data(expression.ty, bytes.clone(), expression.extent)),
            Kind::Literal(local, pieces) => {
                self.initialize(*local, pieces, expression.extent);
                self.local_place(*local)
            }
            _ => Place::at(self.value(expression)),
        }
    }

    fn is_in_union(&self, expression: &Expression) -> bool {
        let Kind::Member { base, offset, .. } = &expression.kind else { return false };
        has_union_at(self.types(), base.ty, *offset) || self.is_in_union(base)
    }

    /// Says which member of a union the code means by this place.
    fn name_member(&mut self, place: Place, ty: TypeId, extent: Extent) {
        let Place::Memory { address, field: None, .. } = place else { return };
        if self.types().scalar(ty).is_some() && self.may_be_seen(address) {
            let span = self.span(extent);
            let pointer = self.address(place, span);
            self.emit(Operation::View { pointer, target: ty }, span);
        }
    }

    /// Whether a row may give or check what lies there. That is not so for a device, nor for a local union that only takes
    /// a number apart, as mathematical code does all the time.
    fn may_be_seen(&self, address: Operand) -> bool {
        let is_scratch = |ty: TypeId| {
            self.types().record(ty).is_some_and(|record| record.is_union)
                && !self.types().same(ty, self.routine.result)
                && !self.copied_unions.contains(&address)
        };
        match address {
            Operand::Register(own) => !self.body.slots.iter().any(|slot| slot.address == own && is_scratch(slot.ty)),
            Operand::Constant(at) => address::object(at) != 0,
        }
    }

    fn data(&mut self, ty: TypeId, bytes: Vec<u8>, extent: Extent) -> Operand {
        let origin = self.unit.program.function(self.function).origin;
        Operand::Constant(address::of_variable(self.unit.constant_data(ty, bytes, origin, self.span(extent))))
    }

    /// What a pointer points to. A constant index, like a member, becomes part of the access.
    fn target(&mut self, pointer: &Expression) -> Place {
        match &pointer.kind {
            Kind::Address(place) => self.place(place),
            Kind::Offset { base, index, scale, limit } => {
                let index = index.constant().filter(|&index| limit.is_none_or(|limit| index < limit));
                match index.and_then(|index| u32::try_from((index as i64).checked_mul(*scale)?).ok()) {
                    Some(offset) => {
                        let base = self.target(base);
                        self.part(base, offset.into(), None, pointer.extent)
                    }
                    None => Place::at(self.value(pointer)),
                }
            }
            _ => {
                let (value, target) = (self.value(pointer), self.types().pointee(pointer.ty));
                // Where one pointer is cast to several structs up front, only the access tells which of them it is.
                if let Some(target) = target.filter(|&target| self.cast_targets.len() > 1 && self.is_cast_to(target)) {
                    self.emit(Operation::View { pointer: value, target }, self.span(pointer.extent));
                }
                Place::at(value)
            }
        }
    }

    fn part(&mut self, whole: Place, distance: u64, field: Option<BitField>, extent: Extent) -> Place {
        let Place::Memory { address, offset, .. } = whole else { return whole };
        let total = distance + u64::from(offset);
        match (address, u32::try_from(total)) {
            (Operand::Register(_), Ok(offset)) => Place::Memory { address, offset, field },
            _ => Place::Memory { address: self.displaced(address, total, self.span(extent)), offset: 0, field },
        }
    }

    fn displaced(&mut self, base: Operand, distance: u64, span: Span) -> Operand {
        match base {
            _ if distance == 0 => base,
            Operand::Constant(address) => Operand::Constant(address.wrapping_add(distance)),
            _ => self.compute(span, |to| Operation::Offset { to, base, index: Operand::Constant(distance), scale: 1 }),
        }
    }

    /// A local whose address is taken never has a register as its place.
    pub(super) fn address(&mut self, place: Place, span: Span) -> Operand {
        match place {
            Place::Register(register) => Operand::Register(register),
            Place::Memory { address, offset, .. } => self.displaced(address, offset.into(), span),
        }
    }

    pub(super) fn load(&mut self, place: Place, ty: TypeId, span: Span) -> Operand {
        let is_volatile = matches!(place, Place::Memory { .. }) && self.types().changes_by_itself(ty);
        self.body.is_interruptible |= is_volatile;
        match (place, self.types().scalar(ty)) {
            (Place::Memory { address, offset, field: Some(field) }, Some(scalar)) => {
                // gcc computes with a field that is wider than `int` in the field's own width, and we in its type's.
                self.body.is_approximate |= (self.types().layout.int_width() + 1..scalar.width).contains(&field.width);
                let bits = self.compute(span, |to| Operation::LoadBits { to, address, offset, field });
                self.reshape(bits, Scalar { width: field.width, ..scalar }, scalar, span)
            }
            (Place::Memory { address, offset, .. }, Some(scalar)) => {
                self.compute(span, |to| Operation::Load { to, address, offset, scalar, is_volatile })
            }
            _ => self.address(place, span),
        }
    }

    /// Returns where the value is now.
    pub(super) fn store(&mut self, place: Place, scalar: Scalar, value: Operand, span: Span) -> Operand {
        match place {
            Place::Register(to) => {
                self.set(to, value, span);
                return Operand::Register(to);
            }
            Place::Memory { address, offset, field: Some(field) } => {
                self.emit(Operation::StoreBits { address, offset, field, value }, span);
            }
            Place::Memory { address, offset, .. } => {
                self.emit(Operation::Store { address, offset, scalar, value }, span)
            }
        }
        value
    }

    pub(super) fn write(&mut self, place: Place, ty: TypeId, value: Operand, span: Span) -> Operand {
        // A write to a register may start a transfer or raise an interrupt.
        self.body.is_interruptible |= self.types().changes_by_itself(ty);
        if let Some(scalar) = self.types().scalar(ty) {
            return self.store(place, scalar, value, span);
        }
        let destination = self.address(place, span);
        self.emit(Operation::Copy { destination, source: value, size: self.size(ty) }, span);
        if self.types().record(ty).is_some_and(|record| record.is_union) {
            self.copied_unions.push(destination);
        }
        destination
    }

    /// The value that a bit-field has after this was stored in it.
    pub(super) fn truncated(&mut self, value: Operand, target: &Expression) -> Operand {
        let Some(field) = target.field() else { return value };
        let (scalar, span) = (self.scalar(target.ty), self.span(target.extent));
        let narrow = Scalar { width: field.width, ..scalar };
        let bits = self.reshape(value, Scalar { domain: Domain::Unsigned, ..scalar }, narrow, span);
        self.reshape(bits, narrow, scalar, span)
    }

    /// gcc evaluates the value first, but for a call it finds the target between the arguments and the call itself.
    pub(super) fn assign(&mut self, whole: &Expression, target: &Expression, value: &Expression) -> Operand {
        self.hook(target, Access::Write(whole));
        let (place, value) = match &value.kind {
            Kind::Call(call) if !self.unit.target.is_clang => {
                let prepared = self.prepare_call(call);
                (self.place(target), self.finish_call(prepared, value, true))
            }
            _ => {
                let value = self.value(value);
                (self.place(target), value)
            }
        };
        self.write(place, target.ty, value, self.span(target.extent))
    }

    /// Returns the old value if `keeps_old`, and else the new one.
    pub(super) fn update(&mut self, whole: &Expression, update: &Update, keeps_old: bool) -> Operand {
        self.hook(&update.target, Access::Write(whole));
        let (operand, place) = (self.value(&update.operand), self.place(&update.target));
        let (ty, span) = (update.target.ty, self.span(update.target.extent));
        self.before_read(&update.target);
        let current = self.load(place, ty, span);
        let old = match place {
            Place::Register(_) if keeps_old => self.compute(span, |to| Operation::Move { to, from: current }),
            _ if keeps_old && self.is_in_memory(ty) => self.copy_of(current, ty, span),
            _ => current,
        };
        self.update = (current, operand);
        let new = self.value(&update.formula);
        let new = self.write(place, ty, new, span);
        if keeps_old { old } else { new }
    }

    pub(super) fn copy_of(&mut self, source: Operand, ty: TypeId, span: Span) -> Operand {
        let destination = self.temporary(ty);
        self.write(Place::at(destination), ty, source, span)
    }

    pub(super) fn initialize(&mut self, local: LocalId, pieces: &[Piece], extent: Extent) {
        let (whole, ty, span) = (self.local_place(local), self.routine.locals[local.index()].ty, self.span(extent));
        let size = self.size(ty);
        if let Some(bytes) = self.template(pieces, size) {
            let source = self.data(ty, bytes, extent);
            self.write(whole, ty, source, span);
            return;
        }
        let follows = |end, piece: &Piece| {
            (piece.offset == end && piece.field.is_none()).then(|| end + self.size(piece.value.ty))
        };
        if pieces.iter().try_fold(0, follows) != Some(size) {
            match whole {
                Place::Register(to) => self.set(to, Operand::Constant(0), span),
                Place::Memory { address, .. } => self.emit(Operation::Zero { destination: address, size }, span),
            }
        }
        for piece in pieces {
            let (value, place) = (self.value(&piece.value), self.part(whole, piece.offset, piece.field, extent));
            if self.types().is_in_union(ty, piece.offset) {
                self.name_member(place, piece.value.ty, extent);
            }
            self.write(place, piece.value.ty, value, span);
        }
    }

    /// The bytes of an initialiser that has many values, all constant.
    fn template(&self, pieces: &[Piece], size: u64) -> Option<Vec<u8>> {
        if pieces.len() < LEAST_COPIED_PIECES || size > MOST_COPIED_BYTES {
            return None;
        }
        let (layout, mut bytes) = (self.types().layout, vec![0; size as usize]);
        for piece in pieces {
            let (bits, scalar) =
                (piece.value.constant().filter(|_| piece.field.is_none())?, self.scalar(piece.value.ty));
            let bits = if scalar == Scalar::POINTER { self.unit.program.windows.narrow(&layout, bits)? } else { bits };
            layout.write_number(bytes.get_mut(piece.offset as usize..)?.get_mut(..layout.stored_size(scalar))?, bits);
        }
        Some(bytes)
    }
}
