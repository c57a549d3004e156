//! The library functions that are built in: the heap, the hot string functions, output, and the ways to end.

use super::math::Math;
use super::memory::{ObjectKind, PLAIN, UNINITIALISED};
use super::symbolic::Aim;
use super::{Environment, Fault, Machine, Stop, Value};
use dtl_ir::{BinaryOperator, Comparison, DataLayout, Scalar, address};

/// The largest block that a run may allocate.
const ALLOCATION_LIMIT: u64 = 4 << 20;
/// Two strings are compared as one term over at most this many bytes.
const MATCH_LIMIT: u64 = 64;
const BYTE: Scalar = Scalar::unsigned(8);

#[derive(Clone, Copy, Debug)]
pub(super) enum Builtin {
    Malloc,
    Calloc,
    Realloc,
    Free,
    Memcpy,
    Memmove,
    Memset,
    Memcmp,
    Strlen,
    Strcmp,
    Strncmp,
    Exit,
    Abort,
    AssertFail,
    Halt,
    Output,
    FormatFloat,
    ParseFloat,
    AskUtf8,
    Unsupported,
    Length,
    IsFreed,
    Crc32,
    SetJump,
    LongJump,
    Math(Math),
}

impl Builtin {
    pub fn named(name: &str, layout: &DataLayout) -> Option<Self> {
        let name = name.strip_prefix("__builtin_").unwrap_or(name);
        Some(match name {
            "malloc" | "__dtl_allocate" => Self::Malloc,
            "calloc" => Self::Calloc,
            "realloc" => Self::Realloc,
            "free" => Self::Free,
            "memcpy" => Self::Memcpy,
            "memmove" => Self::Memmove,
            "memset" => Self::Memset,
            "memcmp" => Self::Memcmp,
            "strlen" => Self::Strlen,
            "strcmp" => Self::Strcmp,
            "strncmp" => Self::Strncmp,
            "exit" | "_exit" | "_Exit" | "quick_exit" => Self::Exit,
            "abort" => Self::Abort,
            "__assert_fail" | "__assert_perror_fail" | "__assert" | "__assert_func" => Self::AssertFail,
            "__dtl_halt" => Self::Halt,
            "__dtl_output" => Self::Output,
            "__dtl_format_float" => Self::FormatFloat,
            "__dtl_parse_float" => Self::ParseFloat,
            "__dtl_ask_utf8" => Self::AskUtf8,
            "__dtl_unsupported" => Self::Unsupported,
            "__dtl_length" => Self::Length,
            "__dtl_freed" => Self::IsFreed,
            "__dtl_crc32" => Self::Crc32,
            "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => Self::SetJump,
            "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => Self::LongJump,
            _ => Self::Math(Math::named(name, layout)?),
        })
    }
}

impl Machine<'_> {
    pub(super) fn call_builtin(
        &mut self,
        environment: &mut dyn Environment,
        builtin: Builtin,
        arguments: &[Value],
    ) -> Result<Value, Stop> {
        let [first, second, third, fourth] =
            std::array::from_fn(|position| arguments.get(position).copied().unwrap_or_default());
        match builtin {
            Builtin::Malloc => self.allocate_on_heap(first, UNINITIALISED),
            Builtin::Calloc => {
                self.check_size(first, ALLOCATION_LIMIT)?;
                self.check_size(second, ALLOCATION_LIMIT)?;
                self.allocate_on_heap((first.bits * second.bits).into(), PLAIN)
            }
            Builtin::Realloc => self.reallocate(environment, first, second),
            Builtin::Free => self.free(first).map(|()| Value::default()),
            Builtin::Memcpy | Builtin::Memmove => {
                let size = self.block_size(environment, &[first, second], third);
                let is_one_object =
                    address::object(first.bits) != 0 && address::object(first.bits) == address::object(second.bits);
                let distance = first.bits.abs_diff(second.bits);
                if matches!(builtin, Builtin::Memcpy) && (1..size).contains(&distance) && is_one_object {
                    self.fault_address = first.bits;
                    return Err(Fault::OverlappingCopy.into());
                }
                self.copy(environment, first, second, size).map(|()| first)
            }
            Builtin::Memset => {
                let size = self.block_size(environment, &[first], third);
                self.fill(environment, first, Value { bits: second.bits & 0xFF, ..second }, size).map(|()| first)
            }
            Builtin::Memcmp => {
                let size = self.block_size(environment, &[first, second], third);
                for block in [first, second].into_iter().filter(|_| size > 0) {
                    self.readable(environment, block.bits, size, false)?;
                }
                self.compare_bytes(environment, [first, second], size, false)
            }
            Builtin::Strlen => self.strlen(environment, first),
            Builtin::Strcmp => self.compare_bytes(environment, [first, second], u64::MAX, true),
            Builtin::Strncmp => {
                self.symbolic.drop_term(third);
                self.compare_bytes(environment, [first, second], third.bits, true)
            }
            Builtin::Exit => Err(Stop::Exited(first.bits as u8)),
            Builtin::Abort => Err(Stop::Aborted),
            Builtin::Halt => Err(Stop::Stopped),
            Builtin::AssertFail => Err(Fault::FailedAssert.into()),
            Builtin::Output => self.write_output(environment, first.bits, second.bits, third.bits),
            Builtin::FormatFloat => self.format_float(environment, first, second.bits, third.bits, fourth),
            Builtin::ParseFloat => self.parse_float(environment, first.bits, second, third.bits != 0),
            Builtin::AskUtf8 => {
                self.symbolic.drop_term(second);
                let answer = super::unicode::ask(&self.read_string(environment, first.bits)?, second.bits as u32)?;
                Ok(u64::from(answer as u32).into())
            }
            Builtin::Unsupported => {
                let reason = self.read_string(environment, first.bits)?;
                Err(self.unsupported(&String::from_utf8_lossy(&reason)))
            }
            Builtin::SetJump | Builtin::LongJump => Err(self.unsupported("a jump that no function of the unit makes")),
            Builtin::Length => environment.bytes_after(self, first.bits),
            Builtin::IsFreed => Ok(u64::from(self.memory.is_freed(first.bits)).into()),
            Builtin::Crc32 => {
                let mut hasher = crc32fast::Hasher::new();
                for address in first.bits..first.bits.saturating_add(second.bits) {
                    hasher.update(&[self.load(environment, address.into(), BYTE)?.bits as u8]);
                }
                Ok(u64::from(hasher.finalize()).into())
            }
            Builtin::Math(function) => self.call_math(environment, function, arguments),
        }
    }

    /// A block as `malloc` gives it, which the code has to free or keep.
    pub fn allocate_on_heap(&mut self, size: Value, state: u8) -> Result<Value, Stop> {
        self.check_size(size, ALLOCATION_LIMIT)?;
        let block = self.allocate(ObjectKind::Heap, size.bits, state)?;
        self.memory.note_allocation(address::object(block), self.unit_site);
        Ok(block.into())
    }

    /// The block that a pointer may be given to `free` for.
    fn heap_block(&mut self, pointer: Value) -> Result<u32, Stop> {
        let pointer = self.symbolic.pin(self.site, pointer, 64);
        self.fault_address = pointer;
        match self.memory.object(address::object(pointer)).map(|object| object.kind) {
            Some(ObjectKind::Heap) if address::offset(pointer) == 0 => Ok(address::object(pointer)),
            Some(ObjectKind::Freed) => Err(Fault::DoubleFree.into()),
            _ => Err(Fault::InvalidFree.into()),
        }
    }

    fn free(&mut self, pointer: Value) -> Result<(), Stop> {
        if pointer.bits != 0 {
            let block = self.heap_block(pointer)?;
            self.memory.retire(block, ObjectKind::Freed);
        }
        Ok(())
    }

    pub fn reallocate(
        &mut self,
        environment: &mut dyn Environment,
        pointer: Value,
        size: Value,
    ) -> Result<Value, Stop> {
        if pointer.bits == 0 {
            return self.allocate_on_heap(size, UNINITIALISED);
        }
        let block = self.heap_block(pointer)?;
        // Like glibc's, it frees the block and gives NULL for a size of zero.
        let moved = if size.bits == 0 { Value::default() } else { self.allocate_on_heap(size, UNINITIALISED)? };
        self.copy(environment, moved, pointer, size.bits.min(self.memory.bytes(block).len() as u64))?;
        self.free(pointer).map(|()| moved)
    }

    /// Takes a length as it is, after offering the search one that overruns a block of fixed size.
    fn block_size(&mut self, environment: &dyn Environment, blocks: &[Value], size: Value) -> u64 {
        for block in blocks.iter().filter(|_| size.term.is_some()) {
            let number = address::object(block.bits);
            let room =
                self.memory.object(number).map_or(0, |object| i64::from(object.size) - address::offset(block.bits));
            if environment.can_grow(number) {
                self.symbolic.assume_below(self.site, size, super::OBJECT_LIMIT);
            } else if number != 0 && room >= 0 {
                self.symbolic.check_below(self.site, size, (room as u64 + 1).into(), 64, Fault::OutOfBounds);
            }
        }
        self.symbolic.drop_term(size);
        size.bits
    }

    /// The length is taken as it is; the search is offered a longer string, and the empty one.
    fn strlen(&mut self, environment: &mut dyn Environment, text: Value) -> Result<Value, Stop> {
        let start = self.settle(environment, text, 1);
        let length = self.string_length(environment, start)?;
        for (offset, comparison) in [(length, Comparison::NotEqual), (0, Comparison::Equal)] {
            let byte = self.load_byte(environment, start + offset)?;
            if self.symbolic.tracks(byte, byte) && !comparison.holds(byte.bits, 0) {
                let target = self.symbolic.compare(comparison, BYTE, byte, 0.into());
                self.symbolic.offer(self.site, target, Aim::OtherValue);
                self.symbolic.drop_term(byte);
            }
        }
        Ok(length.into())
    }

    /// Gives the difference of the first bytes that differ, as glibc does.
    fn compare_bytes(
        &mut self,
        environment: &mut dyn Environment,
        sides: [Value; 2],
        limit: u64,
        ends_at_nul: bool,
    ) -> Result<Value, Stop> {
        let sides = sides.map(|side| self.settle(environment, side, limit.min(1)));
        let mut difference = Value::default();
        for offset in 0..limit {
            self.steps += 2;
            let (left, right) =
                (self.load_byte(environment, sides[0] + offset)?, self.load_byte(environment, sides[1] + offset)?);
            if left.bits != right.bits || (ends_at_nul && left.bits == 0) || offset + 1 == limit {
                difference =
                    self.symbolic.binary(BinaryOperator::Subtract, self.memory.layout.int_width(), left, right);
                break;
            }
        }
        if self.symbolic.is_on {
            self.offer_match(environment, sides, limit.min(MATCH_LIMIT), ends_at_nul, difference.bits == 0)?;
        }
        Ok(difference)
    }

    /// One term for "they are equal", which reads on past the first difference wherever that is safe.
    fn offer_match(
        &mut self,
        environment: &mut dyn Environment,
        sides: [u64; 2],
        limit: u64,
        ends_at_nul: bool,
        is_equal: bool,
    ) -> Result<(), Stop> {
        let mut all_equal = self.symbolic.terms.constant(1, 1);
        let mut has_ended = [false; 2];
        let mut is_complete = false;
        for offset in 0..limit {
            let is_safe = |side: &u64| {
                self.memory.position(side + offset, 1).is_some() || environment.can_grow(address::object(*side))
            };
            if !sides.iter().all(is_safe) {
                break;
            }
            let bytes = match sides.map(|side| self.load_byte(environment, side + offset)) {
                [Ok(left), Ok(right)] => [left, right],
                [Err(Stop::Retry), _] | [_, Err(Stop::Retry)] => return Err(Stop::Retry),
                _ => break,
            };
            self.symbolic.drop_term(bytes[0]);
            self.symbolic.drop_term(bytes[1]);
            let equal = self.symbolic.compare(Comparison::Equal, BYTE, bytes[0], bytes[1]);
            all_equal = self.symbolic.terms.and(all_equal, equal);
            has_ended = [0, 1].map(|side| has_ended[side] || (ends_at_nul && bytes[side].bits == 0));
            let ends_for_certain = ends_at_nul && bytes.iter().any(|byte| *byte == Value::default());
            is_complete = ends_for_certain || has_ended == [true, true] || offset + 1 == limit;
            if is_complete {
                break;
            }
        }
        match is_equal {
            true if is_complete => self.symbolic.decide(self.site, all_equal, true, Some(Aim::OtherValue)),
            false if is_complete => self.symbolic.offer(self.site, all_equal, Aim::Match),
            _ => {}
        }
        Ok(())
    }

    fn write_output(
        &mut self,
        environment: &mut dyn Environment,
        stream: u64,
        bytes: u64,
        count: u64,
    ) -> Result<Value, Stop> {
        if count > 0 {
            let position = self.readable(environment, bytes, count, false)?;
            let output = &mut self.output[usize::from(stream == self.memory.stream(2))];
            output.extend_from_slice(&self.memory.arena().0[position..position + count as usize]);
            self.steps += count;
        }
        Ok(Value::default())
    }
}
