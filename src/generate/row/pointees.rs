//! Checks what a pointer points to, if the code under test has built it: `&?` or `[?; 3]`, and not just `?`.

use super::Writer;
use super::names::words;
use crate::search::input::{Holder, LARGEST_SMALL_STRUCT, Source, Style, element_size, has_field};
use crate::table::roles;
use dtl_grammar::{Expression, Field};
use dtl_ir::{Member, Rank, Record, TypeId, TypeKind, VariableScope, address};
use dtl_vm::memory::{ObjectKind, UNINITIALISED, UNREAD};

/// A limit on what is asked for, so that a person can still read the row and fill it in.
const MOST_ELEMENTS: usize = 256;

impl Writer<'_> {
    pub fn is_small_struct(&self, ty: TypeId) -> bool {
        self.types.record(ty).is_some()
            && self.types.size(ty).is_some_and(|size| (1..=LARGEST_SMALL_STRUCT).contains(&size))
    }

    /// The `?` for a value of this type, which has these bits at the end of the run.
    pub fn question(&self, ty: TypeId, bits: u64) -> Expression {
        self.question_of_pointee(ty, bits).unwrap_or_else(Expression::pending)
    }

    /// An object that its own printer shows needs no more than `?`, which says whether it is there.
    pub fn question_of_result(&self, ty: TypeId, bits: u64) -> Expression {
        match self.sights.iter().any(|sight| sight.holder == Holder::Result && sight.style() == Some(Style::Printer)) {
            true => Expression::pending(),
            false if self.types.has_union(ty) => self.question_of_struct(ty, bits),
            false => self.question(ty, bits),
        }
    }

    /// A `?` for the value at this address. A struct gets one for each member where some are to be left out: spare room,
    /// and all members of a union but the one in use.
    fn question_of_struct(&self, ty: TypeId, at: u64) -> Expression {
        match self.member_questions(ty, at) {
            (fields, false) if !fields.is_empty() => Expression::braces(fields),
            _ => Expression::pending(),
        }
    }

    /// Also tells whether they ask for no less than one `?` would.
    fn member_questions(&self, ty: TypeId, at: u64) -> (Vec<Field>, bool) {
        let is_sized = |record: &&Record| record.members.iter().all(|member| self.types.size(member.ty).is_some());
        let Some(record) = self.types.record(ty).filter(is_sized) else { return (Vec::new(), true) };
        let members: Vec<&Member> = match record.is_union.then(|| self.member_in_use(ty, at)) {
            Some(Some(member)) => vec![member],
            Some(None) => return (Vec::new(), true),
            None => record.members.iter().filter(|own| !own.name.as_deref().is_some_and(roles::is_capacity)).collect(),
        };
        let (mut fields, mut is_whole) = (Vec::new(), members.len() == record.members.len());
        for member in members {
            if let Some(name) = &member.name {
                let question = self.question_of_struct(member.ty, at + member.offset);
                is_whole &= question == Expression::pending();
                fields.push(Field::named(name, question));
            } else {
                let (inner, is_inner_whole) = self.member_questions(member.ty, at + member.offset);
                is_whole &= is_inner_whole;
                fields.extend(inner);
            }
        }
        (fields, is_whole)
    }

    /// Of the union at this address: the member that has most of the scalars which the run named there. Among equals, one
    /// that the function's text names is best. It leaves out nothing but zeros and unset bytes.
    fn member_in_use(&self, union: TypeId, at: u64) -> Option<&Member> {
        let text = self.input.steps.last().map(|step| self.program.function(step.function).extent);
        let text = text.and_then(|span| {
            self.program.files.get(span.file.index())?.text.get(span.start as usize..span.end as usize)
        });
        let evidence = |member: &Member| {
            let is_part =
                |&(&viewed, &ty): &(&u64, &TypeId)| has_field(self.types, member.ty, (viewed - at) as u32, ty);
            let views = self.log.views.range(at..at + u64::from(element_size(self.types, member.ty)));
            let is_named = words(text.unwrap_or_default()).any(|word| member.name.as_deref() == Some(word));
            (views.filter(is_part).count(), is_named)
        };
        let (memory, block, start) = (&self.runner.machine.memory, address::object(at), address::offset(at) as usize);
        let bytes = memory.bytes(block).iter().zip(memory.states(block)).skip(start);
        let mut bytes = bytes.take(element_size(self.types, union) as usize);
        let last = bytes.rposition(|(&byte, state)| byte != 0 && state & (UNINITIALISED | UNREAD) == 0);
        let holds_all = |member: &&Member| last.is_none_or(|last| last < element_size(self.types, member.ty) as usize);
        let members = self.types.record(union)?.members.iter().rev().filter(holds_all);
        members.max_by_key(|member| evidence(member)).filter(|member| evidence(member) != (0, false))
    }

    /// Whether it points to a static variable that the run has written to hand it out. A place in a pool or a table at
    /// file scope is better told by its address.
    fn is_static_buffer(&self, pointer: u64) -> bool {
        let mut touched = self.runner.machine.memory.touched_variables();
        touched.find(|&id| address::of_variable(id) == pointer).map(|id| self.program.variable(id)).is_some_and(|own| {
            let holds_structs =
                matches!(self.types.kind(own.ty), TypeKind::Array { element, .. } if self.types.record(*element).is_some());
            own.is_static && (own.scope != VariableScope::File || !holds_structs)
        })
    }

    fn question_of_pointee(&self, ty: TypeId, pointer: u64) -> Option<Expression> {
        let (memory, block, target) = (&self.runner.machine.memory, address::object(pointer), self.types.pointee(ty)?);
        // A stub may be the unit's allocator.
        let is_input = self.log.regions.iter().any(|region| region.memory == block && region.source != Source::Stub);
        let is_new = memory.object(block)?.kind == ObjectKind::Heap && !is_input;
        (is_new || self.is_static_buffer(pointer)).then_some(())?;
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
            return is_shown.then(|| self.question_of_struct(target, pointer).address());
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
