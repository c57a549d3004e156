//! The sizes, alignments and order of bytes that C leaves to the target.

use super::{BitField, Domain, FloatKind, Integer, Rank, Scalar, mask};

/// It comes from the compiler's predefined macros, never from the machine that runs DTL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub short_bytes: u8,
    pub int_bytes: u8,
    pub long_bytes: u8,
    pub long_long_bytes: u8,
    /// In memory. In a register a pointer always has the 64-bit form of [`super::address`].
    pub pointer_bytes: u8,
    pub double_bytes: u8,
    pub long_double_bytes: u8,
    /// Of a `va_list`.
    pub argument_list_bytes: u8,
    /// No scalar needs more alignment than this.
    pub largest_alignment: u8,
    pub char_is_signed: bool,
    pub is_big_endian: bool,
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
            double_bytes: 8,
            long_double_bytes: 16,
            argument_list_bytes: 24,
            largest_alignment: 16,
            char_is_signed: true,
            is_big_endian: false,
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

    pub fn pointer_alignment(&self) -> usize {
        self.pointer_bytes.min(self.largest_alignment).into()
    }

    /// Whether a pointer has another form in memory than in a register: see [`super::Windows`].
    pub fn has_narrow_pointers(&self) -> bool {
        self.pointer_bytes < 8
    }

    /// `intptr_t` or `uintptr_t`, which are also `ptrdiff_t` and `size_t`.
    pub fn pointer_integer(&self, is_signed: bool) -> Integer {
        self.sized_integer(self.pointer_size(), is_signed).unwrap_or(self.integer(Rank::Long, is_signed))
    }

    pub fn int_width(&self) -> u8 {
        self.int_bytes * 8
    }

    pub fn float_size(&self, kind: FloatKind) -> u8 {
        match kind {
            FloatKind::Float => 4,
            FloatKind::Double => self.double_bytes,
            FloatKind::LongDouble => self.long_double_bytes,
        }
    }

    /// In a register, where a `long double` is at most a double.
    pub fn float_width(&self, kind: FloatKind) -> u8 {
        self.float_size(kind).min(8) * 8
    }

    /// How many bytes of memory a load or a store of this scalar covers.
    #[inline]
    pub fn stored_size(&self, scalar: Scalar) -> usize {
        usize::from(if scalar.domain == Domain::Pointer { self.pointer_bytes } else { scalar.width / 8 })
    }

    /// Where the byte of this significance lies in a number of `size` bytes. It is its own inverse.
    #[inline]
    pub fn byte_position(&self, significance: usize, size: usize) -> usize {
        if self.is_big_endian { size - 1 - significance } else { significance }
    }

    /// The number in up to eight bytes of memory.
    #[inline]
    pub fn number(&self, bytes: &[u8]) -> u64 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
    }

    /// The same at an offset of an initial value, which leaves out its last zeros.
    pub fn number_at(&self, bytes: &[u8], offset: usize, size: usize) -> u64 {
        let word: [u8; 8] = std::array::from_fn(|at| bytes.get(offset + at).copied().unwrap_or(0));
        self.number(&word[..size])
    }

    /// The bytes in memory of a number of this size.
    #[inline]
    pub fn bytes(self, bits: u64, size: usize) -> impl Iterator<Item = u8> {
        (0..size).map(move |at| bits.checked_shr(8 * self.byte_position(at, size) as u32).unwrap_or(0) as u8)
    }

    #[inline]
    pub fn write_number(&self, target: &mut [u8], bits: u64) {
        let bytes = self.bytes(bits, target.len());
        target.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
    }

    /// The part of a bit-field in each of its bytes.
    pub fn field_pieces(self, field: BitField) -> impl Iterator<Item = FieldPiece> {
        let (start, end) = (u64::from(field.shift), u64::from(field.shift) + u64::from(field.width));
        (0..end.div_ceil(8)).map(move |byte| {
            let (from, to) = (start.max(byte * 8), end.min(byte * 8 + 8));
            let (shift, bits_below) =
                if self.is_big_endian { (byte * 8 + 8 - to, end - to) } else { (from - byte * 8, from - start) };
            FieldPiece { byte, shift, bits_below, width: (to - from) as u8 }
        })
    }

    /// The value of a bit-field that starts in the first of these bytes, zero-extended.
    pub fn read_field(&self, bytes: &[u8], field: BitField) -> u64 {
        self.field_pieces(field).fold(0, |bits, FieldPiece { byte, shift, bits_below, width }| {
            bits | (u64::from(bytes[byte as usize]) >> shift & mask(width)) << bits_below
        })
    }

    pub fn write_field(&self, bytes: &mut [u8], field: BitField, bits: u64) {
        for piece in self.field_pieces(field) {
            let place = &mut bytes[piece.byte as usize];
            *place = *place & !piece.mask() | ((bits >> piece.bits_below) << piece.shift) as u8 & piece.mask();
        }
    }
}

/// The bits that a bit-field has in one byte.
#[derive(Clone, Copy, Debug)]
pub struct FieldPiece {
    /// Counted from the field's first byte.
    pub byte: u64,
    /// Of its lowest bit in that byte.
    pub shift: u64,
    /// How many lower bits the field has in other bytes.
    pub bits_below: u64,
    pub width: u8,
}

impl FieldPiece {
    pub fn mask(self) -> u8 {
        (mask(self.width) << self.shift) as u8
    }
}
