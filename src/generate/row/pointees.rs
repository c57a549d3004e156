//! Checks what a pointer points to, if the code under test has built it: `&?` or `[?; 3]`, and not just `?`.

use super::Writer;
use super::names::words;
use crate::search::input::{Holder, Source, Style, element_size};
use crate::table::roles;
use dtl_grammar::{Expression, Field};
use dtl_ir::{Rank, TypeId, address};
use dtl_vm::memory::{ObjectKind, UNINITIALISED, UNREAD};

/// Limits on what is asked for, so that a person can still read the row and fill it in.
const MOST_ELEMENTS: usize = 256;
const LARGEST_STRUCT: u64 = 128;

impl Writer<'_> {
    pub fn is_small_struct(&self, ty: TypeId) -> bool {
        self.types.record(ty).is_some() && self.types.size(ty).is_some_and(|size| (1..=LARGEST_STRUCT).contains(&size))
    }

    /// The `?` for a value of this type, which has these bits at the end of the run.
    pub fn question(&self, ty: TypeId, bits: u64) -> Expression {
        self.question_of_pointee(ty, bits).unwrap_or_else(Expression::pending)
    }

    /// An object that its own printer shows needs no more than `?`, which says whether it is there.
    pub fn question_of_result(&self, ty: TypeId, bits: u64) -> Expression {
        match self.sights.iter().any(|sight| sight.holder == Holder::Result && sight.style() == Some(Style::Printer)) {
            true => Expression::pending(),
            false => self.question(ty, bits),
        }
    }

    /// A `?` for a struct, or one for each member where some are to be left out: spare room, and the members of a union
    /// but for the one that the function names.
    fn question_of_struct(&self, ty: TypeId) -> Expression {
        let Some(record) = self.types.record(ty) else { return Expression::pending() };
        let text = self.input.steps.last().map(|step| self.program.function(step.function).extent);
        let text = text.and_then(|span| {
            self.program.files.get(span.file.index())?.text.get(span.start as usize..span.end as usize)
        });
        let is_named = |name: &str| words(text.unwrap_or_default()).any(|word| word == name);
        let names = record.members.iter().filter_map(|member| Some((member.name.as_ref()?, member.ty)));
        let mut members: Vec<_> = names
            .filter(|(name, _)| if record.is_union { is_named(name) } else { !roles::is_capacity(name) })
            .collect();
        members.truncate(if record.is_union { 1 } else { usize::MAX });
        let fields: Vec<Field> =
            members.iter().map(|(name, ty)| Field::named(name, self.question_of_struct(*ty))).collect();
        let is_plain = fields.len() == record.members.len()
            && members.iter().all(|(_, ty)| self.question_of_struct(*ty) == Expression::pending());
        let has_nameless =
            record.members.iter().any(|member| member.name.is_none() || self.types.size(member.ty).is_none());
        if is_plain || has_nameless || fields.is_empty() { Expression::pending() } else { Expression::braces(fields) }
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
                self.leaves(region.object).iter().any(|leaf| (leaf.offset..leaf.offset + leaf.size).contains(&offset))
            })
        };
        let is_written = |offset: usize| states[offset] & (UNINITIALISED | UNREAD) == 0 && !is_read(offset);
        let (size, count) =
            (element_size(self.types, target) as usize, states.len() / element_size(self.types, target) as usize);
        if self.is_small_struct(target) {
            let is_private = self.runner.schema().interface.is_private(self.types, target);
            let is_shown = count > 0 && (0..size).any(is_written) && (self.shows_insides || !is_private);
            self.is_internal.set(self.is_internal.get() || is_shown && is_private);
            return is_shown.then(|| self.question_of_struct(target).address());
        }
        // A string is recorded as one anyway.
        self.types
            .scalar(target)
            .filter(|_| self.types.integer(target).is_none_or(|integer| integer.rank != Rank::PlainChar))?;
        let written = (0..count).take_while(|index| (index * size..(index + 1) * size).all(is_written)).count();
        // Zeros at the end may only be spare room.
        let bytes = &memory.bytes(block)[address::offset(pointer) as usize..][..written * size];
        let written = written.min(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last / size + 1) + 1);
        self.leaves_out.set(self.leaves_out.get() || written > MOST_ELEMENTS);
        let written = written.min(MOST_ELEMENTS);
        match written {
            0 => None,
            1 => Some(Expression::pending().address()),
            _ => Some(Expression::pending().repeated(written as u64)),
        }
    }
}
