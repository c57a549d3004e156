//! Spells the pointers of an input: the object that one makes, or the place that it shares with another.

use super::names::{Base, Place};
use super::{Unspellable, Writer};
use crate::search::input::{Leaf, ObjectId, Pointer, Shape, element_size, flag_mask, flexible_member};
use crate::table::speller::Speller;
use dtl_grammar::{Action, BinaryOperator, Expression, ExpressionKind, Step, Tail, UnaryOperator, Word};
use dtl_ir::{Rank, TypeId, TypeKind, VariableId, VariableScope, address};
use dtl_vm::LOWEST_DEVICE_ADDRESS;

/// With more, a row spells out all of a seed's copy.
const MOST_CHANGED_BYTES: usize = 100;

impl Writer<'_> {
    pub fn pointer(&self, leaf: &Leaf) -> Expression {
        match self.input.pointer(leaf).unwrap_or(Pointer::Null) {
            Pointer::Null | Pointer::Unset | Pointer::Number(0) => Speller::null(),
            Pointer::Number(_) if !self.types.can_be_named(leaf.ty) => self.give_up(Unspellable::NamelessType),
            Pointer::Number(number) => {
                match self.sentinels.iter().find(|own| own.spells(self.types, leaf.ty, leaf.bits)) {
                    Some(sentinel) => sentinel.name.clone(),
                    None if i64::from(number) >= LOWEST_DEVICE_ADDRESS as i64 => {
                        Expression::hexadecimal(number as u64).cast(self.types.name(leaf.ty))
                    }
                    None => Expression::decimal(number).cast(self.types.name(leaf.ty)),
                }
            }
            Pointer::Result(step) => {
                self.made(step as usize).unwrap_or_else(|| self.give_up(Unspellable::NamelessPlace))
            }
            pointer @ Pointer::Stub(_) => {
                let shared = self.names.shared.iter().find(|(_, other)| self.input.pointer(other) == Some(pointer));
                shared.map_or_else(|| Expression::builtin("stub"), |(name, _)| Expression::name(name))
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

    /// An integer that holds the address of a `let`, and flags in its lowest bits.
    pub fn address_as_number(&self, leaf: &Leaf) -> Option<Expression> {
        let Pointer::Into { object, offset, .. } = self.input.pointer(leaf)? else { return None };
        let number = self.let_of(object)?.cast(self.types.name(leaf.ty)).parenthesized();
        let flags = self.input.get(leaf) & flag_mask(self.types);
        Some(number.operation(BinaryOperator::Add, Expression::decimal(u64::from(offset) + flags)))
    }

    /// `$file(...)` for a copy of a seed: its path, and each byte that the run read and that differs.
    fn copy_of_seed(&self, object: ObjectId, size: u32, needs_type: bool) -> Option<Expression> {
        let whole = self.input.object(object);
        let seed = &self.runner.schema().seeds[whole.seed? as usize];
        let is_changed =
            |leaf: &&Leaf| u64::from(seed.bytes.get(leaf.offset as usize).copied().unwrap_or(0)) != leaf.bits;
        let changed: Vec<&Leaf> = self.leaves(object).iter().filter(is_changed).collect();
        let is_text = self.types.integer(whole.element).is_some_and(|integer| integer.rank == Rank::PlainChar);
        let own_size = seed.bytes.len() as u32 + u32::from(is_text);
        if size < own_size || changed.len() > MOST_CHANGED_BYTES || changed.iter().any(|leaf| leaf.offset >= own_size) {
            return None;
        }
        let patches =
            changed.iter().flat_map(|leaf| [Expression::decimal(leaf.offset), Expression::hexadecimal(leaf.bits)]);
        let file = Expression::builtin("file")
            .call([Expression::string(seed.name.clone())].into_iter().chain(patches).collect());
        let element = if self.types.is_void(whole.element) { self.runner.schema().unsigned(8) } else { whole.element };
        Some(match size > own_size || needs_type {
            true => file.cast(self.types.declaration(element, &format!("[{size}]")).replace("const ", "")),
            false => file,
        })
    }

    /// A fresh object for a pointer of type `ty`, of which `size` bytes are needed.
    pub fn fresh(&self, object: ObjectId, size: u32, offset: u32, ty: TypeId, needs_type: bool) -> Expression {
        let element = self.input.object(object).element;
        let stride = element_size(self.types, element);
        let is_bytes = self.types.is_void(element);
        let needs_type =
            needs_type || (!is_bytes && self.types.pointee(ty).is_none_or(|target| !self.types.same(target, element)));
        if let Some(file) = self.copy_of_seed(object, size, needs_type).filter(|_| offset == 0) {
            return file;
        }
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
                .unwrap_or_else(|| if is_read { self.zero(element) } else { Expression::any() });
            let pointer = if is_literal(&content) { content.address() } else { Expression::array(vec![content]) };
            return if needs_type { pointer.cast(self.types.declaration(element, "*")) } else { pointer };
        }
        let count = size.div_ceil(stride).max(1);
        if self.sparse_settings(object).is_some() {
            return self.zero(element).repeated(count);
        }
        let (mut list, mut spelled) = self.elements(object, 0, element, count, false);
        let has_length = self.input.is_bounded(object)
            || self.log.leaves.iter().any(|leaf| leaf.object == object && leaf.shape == Shape::Length);
        let can_state_size = offset == 0 && self.types.can_be_named(element);
        if (spelled < count && !can_state_size) || (has_length && spelled > count) {
            (list, spelled) = self.elements(object, 0, element, count, true);
        }
        if offset != 0 {
            let pointer = list.operation(BinaryOperator::Add, Expression::decimal(offset / stride));
            return if needs_type { pointer.cast(self.types.declaration(element, "*")) } else { pointer };
        }
        let element = if is_bytes { self.runner.schema().unsigned(8) } else { element };
        let is_all_zero =
            self.leaves(object).iter().all(|leaf| leaf.bits == 0) && !is_text && self.types.scalar(element).is_some();
        match spelled < count || needs_type {
            true if is_all_zero && !needs_type => self.zero(element).repeated(count),
            true => {
                list.cast(self.types.declaration(element, &format!("[{}]", count.max(spelled))).replace("const ", ""))
            }
            false => list,
        }
    }

    /// A pointer into the middle of a fresh struct, or of one in an array.
    fn part_of_fresh(&self, object: ObjectId, offset: u32, ty: TypeId, is_one: bool) -> Option<Expression> {
        let (element, size) = (self.input.object(object).element, self.input.object(object).size);
        let stride = element_size(self.types, element);
        let place = if is_one {
            let content = self.value(object, 0, element).unwrap_or_else(Expression::any);
            Place::new(content.cast(self.types.name(element)), element, offset)
        } else {
            let count = size.max(offset).div_ceil(stride);
            let (content, whole) = (
                self.elements(object, 0, element, count, false).0,
                self.types.declaration(element, &format!("[{count}]")),
            );
            Place::new(content.cast(whole).element(offset / stride), element, offset % stride)
        };
        self.address_in(place, ty, false).filter(|_| self.types.can_be_named(element))
    }

    /// The `let` of each shared object and stub.
    pub fn lets(&self) -> Vec<Step> {
        let value = |leaf: &Leaf| match self.input.pointer(leaf) {
            Some(Pointer::Into { object, .. }) if !self.types.is_void(self.input.object(object).element) => {
                self.fresh(object, self.input.object(object).size, 0, leaf.ty, true)
            }
            Some(Pointer::Into { object, .. }) => {
                let size = self.input.object(object).size;
                let (bytes, _) = self.elements(object, 0, self.input.object(object).element, size, false);
                bytes.cast(format!("unsigned char[{}]", size + 1))
            }
            _ if self.types.can_be_named(leaf.ty) => Expression::builtin("stub").cast(self.types.name(leaf.ty)),
            _ => self.give_up(Unspellable::NamelessType),
        };
        let mut waiting: Vec<(&String, Expression)> =
            self.names.shared.iter().map(|(name, leaf)| (name, value(leaf))).collect();
        let mut lines = Vec::new();
        while !waiting.is_empty() {
            // A `let` can point into itself and into those above it.
            let is_ready = |(own, value): &(&String, Expression)| {
                let is_waiting = |used: &String| used != *own && waiting.iter().any(|(name, _)| used == *name);
                value.find(&|part| matches!(&part.kind, ExpressionKind::Name(used) if is_waiting(used))).is_none()
            };
            let (name, value) = waiting.remove(waiting.iter().position(is_ready).unwrap_or(0));
            lines.push(Step::built(Action::Let { name: Word::built(name), value }, Tail::default()));
        }
        lines
    }

    fn alias(&self, object: ObjectId, offset: u32, ty: TypeId) -> Option<Expression> {
        let Base::Pointer { pointer, offset: start, target: own, .. } =
            self.names.objects.get(&object)?.base.as_ref()?
        else {
            return None;
        };
        let (target, stride) = (self.types.pointee(ty)?, i64::from(element_size(self.types, *own)));
        let distance = i64::from(offset) - i64::from(*start);
        let moved = (distance % stride == 0).then(|| pointer.clone().moved_by(distance / stride));
        let agrees = self.types.is_void(*own) || self.types.is_void(target) || self.types.same(target, *own);
        let by_place = || self.address_in(self.place(object, offset)?, ty, true);
        let by_cast = || Some(moved.clone()?.cast(self.types.name(ty))).filter(|_| self.types.can_be_named(ty));
        moved
            .clone()
            .filter(|_| agrees)
            .or_else(by_place)
            .or_else(by_cast)
            .or_else(|| self.by_bytes(pointer.clone(), distance, ty))
    }

    /// Steps over bytes, to a place at which no member starts.
    fn by_bytes(&self, pointer: Expression, distance: i64, ty: TypeId) -> Option<Expression> {
        let operator = if distance < 0 { BinaryOperator::Subtract } else { BinaryOperator::Add };
        let moved = pointer.cast("char *").operation(operator, Expression::decimal(distance.unsigned_abs()));
        self.types.can_be_named(ty).then(|| moved.cast(self.types.name(ty)))
    }

    /// The address of the part of a place that a pointer of type `ty` points to. With `may_decay`, `&a[0]` is just `a`.
    fn address_in(&self, place: Place, ty: TypeId, may_decay: bool) -> Option<Expression> {
        let target = self.types.pointee(ty)?;
        let is_it =
            |place: &Place| place.offset == 0 && (self.types.same(place.ty, target) || self.types.is_void(target));
        let inner = place.clone().descend(self.types, Some(target), is_it);
        // A bit-field has no address, but the union that it shares with the wanted member has.
        let place = if inner.is_bit_field { place.descend(self.types, None, |place| place.offset == 0) } else { inner };
        match is_it(&place) && !place.is_bit_field {
            true => Some(match &place.lvalue.kind {
                ExpressionKind::Index { base, index } if may_decay && index.kind == ExpressionKind::Integer(0) => {
                    (**base).clone()
                }
                _ => place.address(),
            }),
            false => (place.offset == 0 && !place.is_bit_field && self.types.can_be_named(ty))
                .then(|| place.address().cast(self.types.name(ty))),
        }
    }

    fn fixed(&self, bits: u64, ty: TypeId) -> Option<Expression> {
        if let Some(function) = address::function(bits) {
            return Some(Expression::name(&self.program.functions.get(function.index())?.name));
        }
        let Some(variable) = address::object(bits).checked_sub(1) else {
            let name = self.speller.peripherals.pointer(self.types, self.types.pointee(ty)?, bits);
            return Some(name.unwrap_or_else(|| Expression::hexadecimal(bits).cast(self.types.name(ty))));
        };
        let (variable, offset) =
            (self.program.variables.get(VariableId(variable).index())?, u32::try_from(address::offset(bits)).ok()?);
        match variable.scope {
            VariableScope::File => {
                let whole = Place::new(Expression::name(&variable.name), variable.ty, offset);
                self.address_in(whole.clone(), ty, true).or_else(|| self.by_bytes(whole.address(), offset.into(), ty))
            }
            VariableScope::Literal => {
                Some(Expression::string(variable.initial.get(offset as usize..)?.split(|&byte| byte == 0).next()?))
            }
            _ => None,
        }
    }
}

/// Whether `&value` makes a fresh object that holds the value. `&name` would be the address of that name.
pub fn is_literal(value: &Expression) -> bool {
    use ExpressionKind::*;
    match &value.kind {
        Any | Braces(_) | Integer(_) | Float(_) | Character(_) | Builtin(_) => true,
        Unary(UnaryOperator::Minus, number) => matches!(number.kind, Integer(_) | Float(_)),
        Name(name) => matches!(name.as_str(), "NULL" | "true" | "false"),
        _ => false,
    }
}
