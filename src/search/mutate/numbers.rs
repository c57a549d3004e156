//! Variants of one number.

use super::Mutator;
use crate::search::input::{Leaf, Shape};
use crate::search::tuning::mutate::{
    ADDEND_EXPONENT_BITS, CHARACTER_DRAWS, Character, ENUM_VARIES_AS_INTEGER, FILLS_LOW_WORD, FLOAT_IS_NEGATIVE,
    FRACTION_BITS, FloatChange, IntegerChange, LARGE_WHOLE_BITS, LARGEST_SMALL_STEP, NEGATES_FLOAT_LITERAL,
    NEGATES_POWER, OPERAND_IS_LENGTH, OPERAND_IS_SCALED, REPLACES_ALL_BITS,
};
use dtl_ir::{Domain, Rank, Scalar, TypeId, TypeKind, float_bits, float_value, mask, sign_extend};

impl Mutator<'_> {
    pub(super) fn vary_number(&mut self, ty: TypeId, scalar: Scalar, bits: u64) -> u64 {
        let types = self.types();
        let bits = match types.kind(ty) {
            TypeKind::Float(_) => self.vary_float(scalar.width, bits),
            TypeKind::Enum(id) if ENUM_VARIES_AS_INTEGER.miss(self.rng) => {
                self.rng.choice(&types.enums[id.index()].constants).map_or(0, |(_, value)| *value as u64)
            }
            TypeKind::Integer(integer) if matches!(integer.rank, Rank::PlainChar | Rank::Char) && self.rng.bool() => {
                self.character().into()
            }
            _ => self.vary_integer(scalar, bits),
        };
        bits & mask(scalar.width)
    }

    pub(super) fn character(&mut self) -> u8 {
        match Character::draw(self.rng) {
            Character::Literal => {
                (0..CHARACTER_DRAWS).map(|_| self.literal()).find(|&number| (9..0x7F).contains(&number)).unwrap_or(0x20)
                    as u8
            }
            Character::FromText => {
                self.rng.choice(&self.facts.texts).and_then(|text| self.rng.choice(text)).copied().unwrap_or(b'0')
            }
            Character::Digit => self.rng.u8(b'0'..=b'9'),
            Character::Letter => self.rng.u8(b'a'..=b'z'),
            Character::Printable => self.rng.u8(0x20..0x7F),
            Character::AnyByte => self.rng.u8(..),
        }
    }

    fn literal(&mut self) -> u64 {
        self.rng.choice(&self.facts.numbers).copied().unwrap_or(1)
    }

    fn signed(&mut self, magnitude: u64) -> u64 {
        if self.rng.bool() { magnitude } else { magnitude.wrapping_neg() }
    }

    fn nudge(&mut self, bits: u64) -> u64 {
        bits.wrapping_add([0, 0, 1, u64::MAX][self.rng.usize(..4)])
    }

    /// A random number, for which every length in bits is equally likely.
    fn of_any_size(&mut self, width: u8) -> u64 {
        self.rng.u64(..) & mask(self.rng.u8(1..=width))
    }

    fn vary_integer(&mut self, scalar: Scalar, bits: u64) -> u64 {
        let width = scalar.width;
        match IntegerChange::draw(self.rng) {
            IntegerChange::SmallStep => {
                let step = self.rng.u64(1..=LARGEST_SMALL_STEP).min(self.rng.u64(1..=LARGEST_SMALL_STEP));
                bits.wrapping_add(self.signed(step))
            }
            IntegerChange::LargeStep => {
                // Steps of about the distance to the goal are the ones that can close it.
                let scale = self
                    .aim
                    .approach
                    .filter(|_| self.rng.bool())
                    .map_or(width, |approach| (65 - approach.distance.leading_zeros() as u8).min(width));
                let step = self.of_any_size(scale).max(1);
                bits.wrapping_add(self.signed(step))
            }
            IntegerChange::Small => self.small_count() - 1,
            IntegerChange::SmallNegative => self.small_count().wrapping_neg(),
            IntegerChange::Literal => {
                let literal = self.literal();
                self.nudge(literal)
            }
            IntegerChange::FlipBit => bits ^ 1 << self.rng.u8(..width),
            IntegerChange::PowerOfTwo => {
                let power = 1u64 << self.rng.u8(..width);
                let edge = self.nudge(power);
                if NEGATES_POWER.hit(self.rng) { edge.wrapping_neg() } else { edge }
            }
            IntegerChange::Extreme => [0, 0, mask(width), mask(width) >> 1, !(mask(width) >> 1)][self.rng.usize(..5)],
            IntegerChange::OtherInput => {
                let other =
                    self.rng.choice(&self.base.log.leaves).filter(|other| matches!(other.shape, Shape::Number(_)));
                self.nudge(other.map_or(0, |other| other.bits))
            }
            IntegerChange::Arithmetic => [
                bits << 1,
                (sign_extend(bits, width) >> 1) as u64,
                bits.wrapping_neg(),
                bits ^ self.literal(),
                bits.wrapping_add(self.literal()),
            ][self.rng.usize(..5)],
            IntegerChange::AllOrSomeBits if REPLACES_ALL_BITS.hit(self.rng) => self.rng.u64(..),
            IntegerChange::AllOrSomeBits | IntegerChange::SomeBits => {
                // New high bits, or new low ones: the others may be what keeps the run on its path.
                let low = mask(self.rng.u8(1..=width));
                bits ^ self.rng.u64(..) & if self.rng.bool() { low } else { !low }
            }
            IntegerChange::LiteralMultiple => self.literal().wrapping_mul(self.small_count()),
            IntegerChange::AnySize => {
                let magnitude = self.of_any_size(width);
                if scalar.domain == Domain::Signed { self.signed(magnitude) } else { magnitude }
            }
        }
    }

    fn vary_float(&mut self, width: u8, bits: u64) -> u64 {
        let value = float_value(bits, width);
        let (largest, smallest) =
            if width == 32 { (f32::MAX.into(), f32::MIN_POSITIVE.into()) } else { (f64::MAX, f64::MIN_POSITIVE) };
        let (significand_bits, exponent_bits) = if width == 32 { (23, 7) } else { (52, 10) };
        let sign = if FLOAT_IS_NEGATIVE.hit(self.rng) { -1.0 } else { 1.0 };
        let new = match FloatChange::draw(self.rng) {
            FloatChange::Special => {
                sign * [0.0, f64::INFINITY, f64::NAN, largest, smallest, 1.0, 0.5][self.rng.usize(..7)]
            }
            FloatChange::SmallWhole => sign * self.small_count() as f64,
            FloatChange::BelowOne => sign * self.rng.f64(),
            FloatChange::BinaryFraction => {
                sign * self.small_count() as f64 / f64::from(1 << self.rng.u8(..FRACTION_BITS))
            }
            FloatChange::Scale => value * 2f64.powi(self.signed_exponent(exponent_bits)),
            FloatChange::Add => value + sign * self.rng.f64() * 2f64.powi(self.signed_exponent(ADDEND_EXPONENT_BITS)),
            FloatChange::Arithmetic => {
                [-value, value.trunc(), value + 1.0, value - 1.0, value.trunc() + 0.5, 1.0 / value][self.rng.usize(..6)]
            }
            FloatChange::LargeWhole => sign * (self.rng.u64(..) & mask(self.rng.u8(1..=LARGE_WHOLE_BITS))) as f64,
            FloatChange::PowerOfTwo => sign * 2f64.powi(self.signed_exponent(exponent_bits)),
            FloatChange::Literal => {
                // A literal may be a float, a double, the high word of a double, or a whole number.
                let literal = self.literal();
                let bits = match literal >> 20 {
                    0 => float_bits(sign * literal as f64, width),
                    1..0x1000 if width == 64 && self.rng.bool() => {
                        self.nudge(literal) << 32 | if FILLS_LOW_WORD.hit(self.rng) { self.of_any_size(32) } else { 0 }
                    }
                    1..0x1000 => float_bits(float_value(literal, 32), width),
                    _ => float_bits(float_value(literal, 64), width),
                };
                return self.nudge(bits) ^ u64::from(NEGATES_FLOAT_LITERAL.hit(self.rng)) << (width - 1);
            }
            FloatChange::StepBits => {
                let scale = self
                    .aim
                    .approach
                    .filter(|_| self.rng.bool())
                    .map_or(width - 4, |approach| (65 - approach.distance.leading_zeros() as u8).min(width - 1));
                let step = self.of_any_size(scale).max(1);
                return bits.wrapping_add(self.signed(step));
            }
            FloatChange::FlipBit => return bits ^ 1 << self.rng.u8(..width),
            FloatChange::Round => {
                return if self.rng.bool() {
                    bits & !mask(self.rng.u8(1..=significand_bits))
                } else {
                    bits | mask(self.rng.u8(1..=significand_bits))
                };
            }
            FloatChange::OtherInput => match self.rng.choice(&self.base.log.leaves) {
                Some(Leaf { shape: Shape::Number(Scalar { domain: Domain::Float, width }), bits, .. }) => {
                    sign * float_value(*bits, *width)
                }
                _ => sign,
            },
            FloatChange::AnyBits => return if self.rng.bool() { self.rng.u64(..) } else { self.of_any_size(width) },
        };
        float_bits(new, width)
    }

    fn signed_exponent(&mut self, bits: u8) -> i32 {
        let magnitude = self.of_any_size(bits).max(1);
        self.signed(magnitude) as i32
    }

    /// Where an input equals one side of the goal's comparison, gives it the other side's value; failing that, moves
    /// some input by the difference.
    pub(super) fn copy_operand(&mut self) -> bool {
        let Some(approach) = self.aim.approach else { return false };
        let (own, other) =
            if self.rng.bool() { (approach.left, approach.right) } else { (approach.right, approach.left) };
        if approach.scalar.domain == Domain::Pointer {
            return self.copy_address(own, other);
        }
        let other = self.nudge(other) & mask(approach.scalar.width);
        let scalar_of = |leaf: &Leaf| if let Shape::Number(scalar) = leaf.shape { Some(scalar) } else { None };
        let is_equal =
            |leaf: &&Leaf| scalar_of(leaf).is_some_and(|scalar| scalar.convert(approach.scalar, leaf.bits) == own);
        let equals: Vec<&Leaf> = self.base.log.leaves.iter().filter(is_equal).collect();
        if let Some(leaf) = self.rng.choice(equals).filter(|_| self.rng.bool()) {
            let bits = scalar_of(leaf).map_or(0, |scalar| approach.scalar.convert(scalar, other));
            self.set(leaf, bits);
            return true;
        }
        if OPERAND_IS_LENGTH.hit(self.rng) && approach.scalar.domain != Domain::Float {
            return self.resize_text(other.wrapping_sub(own) as i32);
        }
        let Some((leaf, scalar)) = self.pick_leaf().and_then(|leaf| Some((leaf, scalar_of(&leaf)?))) else {
            return false;
        };
        let real = |bits: u64, scalar: Scalar| float_value(scalar.convert(Scalar::float(64), bits), 64);
        let bits = match (scalar.domain, approach.scalar.domain) {
            (Domain::Float, _) | (_, Domain::Float) => {
                let (value, own, other) =
                    (real(leaf.bits, scalar), real(own, approach.scalar), real(other, approach.scalar));
                let moved = [value + (other - own), value - (other - own), value * other / own][self.rng.usize(..3)];
                Scalar::float(64).convert(scalar, moved.to_bits())
            }
            _ => {
                let factor = if OPERAND_IS_SCALED.hit(self.rng) { self.literal() } else { 1 };
                let difference =
                    (sign_extend(other.wrapping_sub(own), approach.scalar.width) as u64).wrapping_mul(factor);
                leaf.bits.wrapping_add(self.signed(difference))
            }
        };
        self.set(&leaf, bits);
        true
    }
}
