//! The sizes that C leaves to the target.

use super::{Integer, Rank};

/// It comes from the compiler's predefined macros, never from the machine that runs DTL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub short_bytes: u8,
    pub int_bytes: u8,
    pub long_bytes: u8,
    pub long_long_bytes: u8,
    /// In memory. In a register a pointer always has the 64-bit form of [`super::address`].
    pub pointer_bytes: u8,
    pub long_double_bytes: u8,
    pub char_is_signed: bool,
}

/// The System V layout of x86-64.
impl Default for DataLayout {
    fn default() -> Self {
        Self {
            short_bytes: 2,
            int_bytes: 4,
            long_bytes: 8,
            long_long_bytes: 8,
            pointer_bytes: 8,
            long_double_bytes: 16,
            char_is_signed: true,
        }
    }
}

impl DataLayout {
    pub fn integer(&self, rank: Rank, is_signed: bool) -> Integer {
        let bytes = match rank {
            Rank::Bool | Rank::PlainChar | Rank::Char => 1,
            Rank::Short => self.short_bytes,
            Rank::Int => self.int_bytes,
            Rank::Long => self.long_bytes,
            Rank::LongLong => self.long_long_bytes,
        };
        Integer { rank, is_signed, bytes, exact_width: None }
    }

    pub fn plain_char(&self) -> Integer {
        self.integer(Rank::PlainChar, self.char_is_signed)
    }

    /// The integer type of this size that gcc takes for a `mode` attribute: `int` if it can, else the lowest rank.
    pub fn sized_integer(&self, bytes: u64, is_signed: bool) -> Option<Integer> {
        let ranks = [Rank::Int, Rank::Char, Rank::Short, Rank::Long, Rank::LongLong];
        ranks.into_iter().map(|rank| self.integer(rank, is_signed)).find(|integer| u64::from(integer.bytes) == bytes)
    }

    /// `_BitInt(width)`, if a standard type can hold it.
    pub fn exact_integer(&self, width: u64, is_signed: bool) -> Option<Integer> {
        let holder = self.sized_integer(width.div_ceil(8).checked_next_power_of_two()?, is_signed)?;
        (width > 0).then_some(Integer { exact_width: Some(width as u8), ..holder })
    }

    pub fn pointer_size(&self) -> u64 {
        self.pointer_bytes.into()
    }
}
