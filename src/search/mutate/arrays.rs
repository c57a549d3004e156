//! Variants of an array or a string as a whole.

use super::Mutator;
use crate::search::input::{
    Leaf, OBJECT_LIMIT, ObjectId, Pointer, Shape, Source, element_size, field_at, flexible_member,
};
use crate::search::tuning::mutate::{
    ArrayEdit, Digits, FILL_BYTES, FILLS_BYTE_ARRAY, FILLS_OTHER_ARRAY, FILLS_POINTER_ARRAY, Filling,
    LARGEST_PLAIN_ELEMENT, MOST_FILL_BYTES, MOST_INSERTED_CHARACTERS, REMOVES_ELEMENT, SHORTEST_SIGNAL,
    TAKES_PIECE_OF_CALLEE, TAKES_PIECE_OF_SAME_INPUT, TINY_VALUES,
};
use dtl_ir::Domain;

/// An array of the base input, and how much of it the run read.
#[derive(Clone, Copy)]
struct Array {
    object: ObjectId,
    stride: usize,
    /// In elements.
    used: usize,
}

impl Mutator<'_> {
    fn pick_array(&mut self) -> Option<Array> {
        let types = self.types();
        let log = &self.base.log;
        let object = if self.rng.bool() { self.rng.choice(&log.regions)?.object } else { self.pick_leaf()?.object };
        // A row can only say which single bytes of a seed are changed.
        log.regions.iter().find(|region| region.object == object && self.input.object(object).seed.is_none())?;
        let stride = element_size(types, self.input.object(object).element) as usize;
        let used = log
            .leaves
            .iter()
            .filter(|leaf| leaf.object == object)
            .map(|leaf| leaf.offset as usize / stride + 1)
            .max()?;
        Some(Array { object, stride, used })
    }

    pub(super) fn change_array(&mut self) -> bool {
        let Some(array @ Array { object, stride, used }) = self.pick_array() else { return false };
        let element = self.input.object(object).element;
        if !self.input.object(object).pointers.is_empty()
            && (used > 1 || stride == 8)
            && FILLS_POINTER_ARRAY.miss(self.rng)
        {
            return self.move_elements(array);
        }
        let is_plain =
            self.input.object(object).pointers.is_empty() && flexible_member(self.types(), element).is_none();
        let fills = if stride == 1 { FILLS_BYTE_ARRAY } else { FILLS_OTHER_ARRAY };
        if !is_plain || (used == 1 && stride > LARGEST_PLAIN_ELEMENT) || fills.hit(self.rng) {
            return self.fill(array);
        }
        let (start, length) = (self.rng.usize(..used), self.small_count() as usize);
        let end = (start + length).min(used);
        let mut bytes = std::mem::take(&mut self.input.object_mut(object).bytes);
        bytes.resize(bytes.len().max(used * stride), 0);
        let (removed, inserted): (usize, Vec<u8>) = match ArrayEdit::draw(self.rng) {
            ArrayEdit::Remove => (end - start, Vec::new()),
            ArrayEdit::RepeatStretch => (0, bytes[start * stride..end * stride].to_vec()),
            ArrayEdit::RepeatElement => (0, bytes[start * stride..][..stride].repeat(length)),
            ArrayEdit::PieceOfOther => (if self.rng.bool() { end - start } else { 0 }, self.piece_of_other(array)),
            ArrayEdit::PieceOfItself => {
                let from = self.rng.usize(..used);
                let piece = bytes[from * stride..(from + length).min(used) * stride].to_vec();
                (if self.rng.bool() { (piece.len() / stride).min(used - start) } else { 0 }, piece)
            }
            _ if stride > 1 => (0, bytes[self.rng.usize(..used) * stride..][..stride].to_vec()),
            ArrayEdit::TextOrDigits | ArrayEdit::Text if !self.facts.texts.is_empty() => {
                let text = self.facts.texts[self.rng.usize(..self.facts.texts.len())].clone();
                (if self.rng.bool() { text.len().min(used - start) } else { 0 }, text)
            }
            ArrayEdit::TextOrDigits | ArrayEdit::Digits => (0, self.number_text()),
            ArrayEdit::SameCharacters => (0, vec![self.character(); length]),
            ArrayEdit::Text | ArrayEdit::Characters => {
                (0, (0..length.min(MOST_INSERTED_CHARACTERS)).map(|_| self.character()).collect())
            }
        };
        bytes.splice(start * stride..(start + removed) * stride, inserted);
        bytes.truncate(2 * OBJECT_LIMIT as usize);
        self.input.object_mut(object).bytes = bytes;
        true
    }

    /// Repeats or removes an element that holds pointers. A repeated one gets its own copy of what it points to.
    fn move_elements(&mut self, Array { object, stride, used }: Array) -> bool {
        let (from, at) = (self.rng.usize(..used) * stride, self.rng.usize(..=used) * stride);
        let element = |start: usize| start as u32..(start + stride) as u32;
        let mut changed = self.input.object(object).clone();
        changed.bytes.resize(changed.bytes.len().max(used * stride), 0);
        if REMOVES_ELEMENT.hit(self.rng) {
            changed.bytes.drain(from..from + stride);
            changed.pointers.retain(|(offset, _)| !element(from).contains(offset));
            changed
                .pointers
                .iter_mut()
                .filter(|(offset, _)| *offset as usize > from)
                .for_each(|(offset, _)| *offset -= stride as u32);
        } else {
            let copies: Vec<_> =
                changed.pointers.iter().filter(|(offset, _)| element(from).contains(offset)).copied().collect();
            changed.bytes.splice(at..at, changed.bytes[from..from + stride].to_vec());
            changed
                .pointers
                .iter_mut()
                .filter(|(offset, _)| *offset as usize >= at)
                .for_each(|(offset, _)| *offset += stride as u32);
            for (offset, mut pointer) in copies {
                if let Pointer::Into { object: target, .. } = &mut pointer {
                    *target = self.input.add(self.input.object(*target).clone());
                }
                changed.set_pointer(offset - from as u32 + at as u32, pointer);
            }
            // An argument may be the array's length, which then has to grow too.
            let is_count = |leaf: &&Leaf| leaf.source == Source::Argument && matches!(leaf.shape, Shape::Number(_));
            if let Some(count) = self.base.log.leaves.iter().find(is_count).filter(|_| self.rng.bool()) {
                self.set(count, self.input.get(count).wrapping_add(1));
            }
        }
        *self.input.object_mut(object) = changed;
        true
    }

    /// Digits: few or many, or those of a limit.
    fn number_text(&mut self) -> Vec<u8> {
        let number = match Digits::draw(self.rng) {
            Digits::Literal => self.rng.choice(&self.facts.numbers).copied().unwrap_or(0),
            Digits::TypeLimit => (1u64 << [7, 8, 15, 16, 31, 32, 62, 63][self.rng.usize(..8)]) - self.rng.u64(..2),
            Digits::AnySize => self.rng.u64(..) >> self.rng.u8(..64),
            Digits::Small => self.small_count(),
        };
        number.to_string().into_bytes()
    }

    /// Elements of an array of the same type, in this input or another.
    fn piece_of_other(&mut self, Array { object, stride, .. }: Array) -> Vec<u8> {
        let (types, element) = (self.types(), self.input.object(object).element);
        let other = if TAKES_PIECE_OF_SAME_INPUT.hit(self.rng) {
            Some(self.base)
        } else if TAKES_PIECE_OF_CALLEE.hit(self.rng) {
            // What a static function needs has to come in through its callers.
            let callee = self.rng.choice(&self.facts.reach);
            callee.and_then(|&callee| self.rng.choice(self.library.calls(callee, false))).map(|sample| &**sample)
        } else {
            self.rng.choice(self.samples).map(|sample| &**sample)
        };
        let sources = other
            .into_iter()
            .flat_map(|sample| sample.log.regions.iter().map(|region| sample.input.object(region.object)));
        let sources: Vec<_> = sources
            .filter(|source| {
                (types.same(source.element, element) || stride == 1 && element_size(types, source.element) == 1)
                    && source.bytes.len() >= stride
            })
            .collect();
        let Some(source) = self.rng.choice(sources) else { return Vec::new() };
        let count = source.bytes.len() / stride;
        let start = if self.rng.bool() { 0 } else { self.rng.usize(..count) };
        let end = if self.rng.bool() { count } else { self.rng.usize(start..count) + 1 };
        source.bytes[start * stride..end * stride].to_vec()
    }

    /// Sets many numbers at once, also beyond those that were read: alike, rising, small or random.
    fn fill(&mut self, Array { object, stride, used }: Array) -> bool {
        let (types, element) = (self.types(), self.input.object(object).element);
        let extra = if self.rng.bool() && used > 1 || stride <= LARGEST_PLAIN_ELEMENT {
            self.small_count() as usize
        } else {
            0
        };
        let (start, end) = (
            if self.rng.bool() { 0 } else { self.rng.usize(..used) },
            ((used + extra) * stride).min(stride.clamp(FILL_BYTES, MOST_FILL_BYTES)),
        );
        let style = Filling::draw(self.rng);
        let mut previous = None;
        let mut offset = (start * stride) as u32;
        while (offset as usize) < end {
            let field = field_at(types, element, offset, false)
                .and_then(|field| Some((field.offset, field.ty?, types.scalar(field.ty?)?)));
            let Some((at, ty, scalar)) = field else {
                offset += 1;
                continue;
            };
            let size = u32::from(scalar.width / 8);
            offset = (at + size).max(offset + 1);
            if scalar.domain == Domain::Pointer {
                continue;
            }
            let same_kind = previous.filter(|(kind, _)| *kind == scalar).map(|(_, bits)| bits);
            let bits: u64 = match (style, same_kind) {
                (Filling::Alike, Some(bits)) => bits,
                (Filling::Rising, Some(bits)) if scalar.domain != Domain::Float => {
                    u64::wrapping_add(bits, self.rng.u64(..TINY_VALUES))
                }
                (Filling::Tiny, _) => Self::as_scalar(scalar, self.rng.u64(..TINY_VALUES)),
                (Filling::Small, _) => Self::as_scalar(scalar, self.small_count()),
                (Filling::Random, _) if scalar.domain != Domain::Float => self.rng.u64(..),
                _ => self.vary_number(ty, scalar, same_kind.unwrap_or(0)),
            };
            previous = Some((scalar, bits));
            self.input.object_mut(object).write(at, size, bits);
        }
        true
    }

    /// Makes a long array of integers almost flat, as the samples of a quiet signal are.
    pub(super) fn fill_with_noise(&mut self) -> bool {
        let Some(Array { object, stride, used }) = self.pick_array() else { return false };
        if used < SHORTEST_SIGNAL || self.types().integer(self.input.object(object).element).is_none() {
            return false;
        }
        let level = self.rng.u64(..);
        for position in 0..used {
            let bits = level.wrapping_add(self.rng.u64(..2));
            self.input.object_mut(object).write((position * stride) as u32, stride as u32, bits);
        }
        true
    }

    fn as_scalar(scalar: dtl_ir::Scalar, number: u64) -> u64 {
        dtl_ir::Scalar::unsigned(64).convert(scalar, number)
    }

    /// Makes some string longer or shorter by so many characters, in case the goal compares its length.
    pub(super) fn resize_text(&mut self, change: i32) -> bool {
        let Some(Array { object, stride: 1, used }) =
            self.pick_array().filter(|_| change.unsigned_abs() < OBJECT_LIMIT as u32)
        else {
            return false;
        };
        if self.base.log.leaves.iter().any(|leaf| leaf.object == object && leaf.shape == Shape::Length) {
            return false;
        }
        let (at, filler) = (if self.rng.bool() { used - 1 } else { self.rng.usize(..used) }, self.character().max(1));
        let bytes = &mut self.input.object_mut(object).bytes;
        bytes.resize(bytes.len().max(used), 0);
        if change < 0 {
            bytes.drain(at.saturating_sub(change.unsigned_abs() as usize)..at);
        } else {
            let filler = bytes[..at].last().copied().filter(|&byte| byte != 0).unwrap_or(filler);
            bytes.splice(at..at, std::iter::repeat_n(filler, change as usize));
        }
        true
    }
}
