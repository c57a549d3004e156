//! The operators and their meaning on concrete bits, shared by constant folding, the interpreter and the solver.
//!
//! A value of `width` bits (1 to 64) is held zero-extended. A float is held as its IEEE 754 bits, 32 or 64 wide.

#[inline(always)]
pub fn mask(width: u8) -> u64 {
    u64::MAX >> (64 - u32::from(width))
}

#[inline(always)]
pub fn sign_extend(bits: u64, width: u8) -> i64 {
    let unused = 64 - u32::from(width);
    (bits << unused) as i64 >> unused
}

/// Widening a `float` is exact, so every operation can read its operands as doubles.
#[inline(always)]
pub fn float_value(bits: u64, width: u8) -> f64 {
    if width == 32 { f64::from(f32::from_bits(bits as u32)) } else { f64::from_bits(bits) }
}

#[inline(always)]
pub fn float_bits(value: f64, width: u8) -> u64 {
    if width == 32 { u64::from((value as f32).to_bits()) } else { value.to_bits() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    DivideUnsigned,
    DivideSigned,
    RemainderUnsigned,
    RemainderSigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRightUnsigned,
    ShiftRightSigned,
}

impl BinaryOperator {
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Subtract => "subtract",
            Self::Multiply => "multiply",
            Self::DivideUnsigned => "divide_unsigned",
            Self::DivideSigned => "divide_signed",
            Self::RemainderUnsigned => "remainder_unsigned",
            Self::RemainderSigned => "remainder_signed",
            Self::And => "and",
            Self::Or => "or",
            Self::Xor => "xor",
            Self::ShiftLeft => "shift_left",
            Self::ShiftRightUnsigned => "shift_right_unsigned",
            Self::ShiftRightSigned => "shift_right_signed",
        }
    }

    /// Where C's result is undefined, this gives SMT-LIB's. The interpreter checks for those cases first.
    #[inline(always)]
    pub fn apply(self, width: u8, left: u64, right: u64) -> u64 {
        let signed = |bits| sign_extend(bits, width);
        let bits = match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::DivideUnsigned => left.checked_div(right).unwrap_or(u64::MAX),
            Self::DivideSigned if right == 0 => {
                if signed(left) < 0 {
                    1
                } else {
                    u64::MAX
                }
            }
            Self::DivideSigned => signed(left).wrapping_div(signed(right)) as u64,
            Self::RemainderUnsigned => left.checked_rem(right).unwrap_or(left),
            Self::RemainderSigned if right == 0 => left,
            Self::RemainderSigned => signed(left).wrapping_rem(signed(right)) as u64,
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::ShiftLeft | Self::ShiftRightUnsigned if right >= u64::from(width) => 0,
            Self::ShiftLeft => left << right,
            Self::ShiftRightUnsigned => left >> right,
            Self::ShiftRightSigned => (signed(left) >> right.min(63)) as u64,
        };
        bits & mask(width)
    }

    /// Whether the exact result of the signed operation does not fit in `width` bits.
    #[inline(always)]
    pub fn overflows(self, width: u8, left: u64, right: u64) -> bool {
        let (left, right) = (sign_extend(left, width), sign_extend(right, width));
        let exact = match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::DivideSigned | Self::RemainderSigned if right == -1 => left.checked_neg(),
            _ => return false,
        };
        exact.is_none_or(|exact| exact != sign_extend(exact as u64, width))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl FloatOperator {
    /// A double has more than twice the precision of a float, so rounding twice gives the correctly rounded result.
    #[inline(always)]
    pub fn apply(self, width: u8, left: u64, right: u64) -> u64 {
        let (left, right) = (float_value(left, width), float_value(right, width));
        // Of two NaNs the left one is passed on. Otherwise that would depend on how DTL was compiled, and so would the rows.
        let right = if left.is_nan() { left } else { right };
        let value = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        };
        float_bits(value, width)
    }
}

/// How the bits of a value are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Domain {
    Unsigned,
    Signed,
    Float,
    /// Compared as unsigned. Ordering two different objects is undefined.
    Pointer,
}

/// The shape of a value in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scalar {
    pub domain: Domain,
    pub width: u8,
}

impl Scalar {
    pub const POINTER: Self = Self { domain: Domain::Pointer, width: 64 };

    pub const fn unsigned(width: u8) -> Self {
        Self { domain: Domain::Unsigned, width }
    }

    pub const fn signed(width: u8) -> Self {
        Self { domain: Domain::Signed, width }
    }

    pub const fn float(width: u8) -> Self {
        Self { domain: Domain::Float, width }
    }

    /// C's conversion of a value of this shape to another (C17 6.3.1). A float that does not fit saturates: see `fits`.
    #[inline]
    pub fn convert(self, to: Self, bits: u64) -> u64 {
        let signed = sign_extend(bits, self.width);
        match (self.domain, to.domain) {
            (Domain::Float, Domain::Float) => float_bits(float_value(bits, self.width), to.width),
            (Domain::Float, Domain::Signed) => float_value(bits, self.width) as i64 as u64 & mask(to.width),
            (Domain::Float, _) => float_value(bits, self.width) as u64 & mask(to.width),
            (Domain::Signed, Domain::Float) if to.width == 32 => u64::from((signed as f32).to_bits()),
            (Domain::Signed, Domain::Float) => (signed as f64).to_bits(),
            (_, Domain::Float) if to.width == 32 => u64::from((bits as f32).to_bits()),
            (_, Domain::Float) => (bits as f64).to_bits(),
            (Domain::Signed, _) => signed as u64 & mask(to.width),
            _ => bits & mask(to.width),
        }
    }

    /// Whether converting this float to an integer of this shape is defined (C17 6.3.1.4).
    pub fn fits(self, value: f64) -> bool {
        let magnitude_bits = self.width - u8::from(self.domain == Domain::Signed);
        let limit = (1u128 << magnitude_bits) as f64;
        let lowest = if self.domain == Domain::Signed { -limit } else { 0.0 };
        value < limit && (value >= lowest || value > lowest - 1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    #[inline(always)]
    pub fn apply(self, scalar: Scalar, left: u64, right: u64) -> bool {
        match scalar.domain {
            Domain::Signed => self.holds(sign_extend(left, scalar.width), sign_extend(right, scalar.width)),
            Domain::Float => self.holds(float_value(left, scalar.width), float_value(right, scalar.width)),
            Domain::Unsigned | Domain::Pointer => self.holds(left, right),
        }
    }

    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Less => left < right,
            Self::LessOrEqual => left <= right,
            Self::Greater => left > right,
            Self::GreaterOrEqual => left >= right,
        }
    }

    /// `>=` for `<`, and so on. For floats this is not the negation, because both are false for a NaN.
    pub fn opposite(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::FloatOperator::{Add, Divide, Multiply, Subtract};

    #[test]
    fn of_two_nans_the_left_one_is_passed_on() {
        for (width, one, other) in [(64, 0x7FF8_0000_0000_0001, 0xFFF8_0000_0000_0002), (32, 0x7FC0_0001, 0xFFC0_0002)]
        {
            for operator in [Add, Subtract, Multiply, Divide] {
                assert_eq!(operator.apply(width, black_box(one), black_box(other)), one);
                assert_eq!(operator.apply(width, black_box(other), black_box(one)), other);
            }
        }
    }
}
