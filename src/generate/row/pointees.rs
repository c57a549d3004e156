//! Checks what a pointer points to, if the code under test has built it: `&?` or `[?; 3]`, and not just `?`.

use super::Writer;
use crate::search::input::{Source, element_size};
use dtl_grammar::Expression;
use dtl_ir::{Rank, TypeId, address};
use dtl_vm::memory::{ObjectKind, UNINITIALISED, UNREAD};

/// Limits on what is asked for, so that a person can still read the row and fill it in.
const MOST_ELEMENTS: usize = 8;
const LARGEST_STRUCT: u64 = 128;

impl Writer<'_> {
    pub fn is_small_struct(&self, ty: TypeId) -> bool {
        self.types.record(ty).is_some() && self.types.size(ty).is_some_and(|size| (1..=LARGEST_STRUCT).contains(&size))
    }

    /// The `?` for a value of this type, which has these bits at the end of the run.
    pub fn question(&self, ty: TypeId, bits: u64) -> Expression {
        self.question_of_pointee(ty, bits).unwrap_or_else(Expression::pending)
    }

    fn question_of_pointee(&self, ty: TypeId, pointer: u64) -> Option<Expression> {
        let (memory, block, target) = (&self.runner.machine.memory, address::object(pointer), self.types.pointee(ty)?);
        // A stub may be the unit's allocator.
        let is_input = self.log.regions.iter().any(|region| region.memory == block && region.source != Source::Stub);
        memory.object(block).filter(|object| object.kind == ObjectKind::Heap && !is_input)?;
        let states = memory.states(block).get(usize::try_from(address::offset(pointer)).ok()?..)?;
        let is_read = |offset: usize| {
            self.log.regions.iter().filter(|region| region.memory == block).any(|region| {
                let offset = (address::offset(pointer) as usize + offset) as u32;
                self.leaves(region.object).iter().any(|leaf| (leaf.offset..leaf.offset + leaf.size()).contains(&offset))
            })
        };
        let is_written = |offset: usize| states[offset] & (UNINITIALISED | UNREAD) == 0 && !is_read(offset);
        let (size, count) =
            (element_size(self.types, target) as usize, states.len() / element_size(self.types, target) as usize);
        if self.is_small_struct(target) {
            return (count > 0 && (0..size).any(is_written)).then(|| Expression::pending().address());
        }
        // A string is recorded as one anyway.
        self.types
            .scalar(target)
            .filter(|_| self.types.integer(target).is_none_or(|integer| integer.rank != Rank::PlainChar))?;
        let written = (0..count.min(MOST_ELEMENTS))
            .take_while(|index| (index * size..(index + 1) * size).all(is_written))
            .count();
        match written {
            0 => None,
            1 => Some(Expression::pending().address()),
            _ => Some(Expression::pending().repeated(written as u64)),
        }
    }
}
