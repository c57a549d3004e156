//! Finds the blocks that the code has allocated and lost. `runtime/heap.c` has the same rules for compiled tests.

use rustc_hash::FxHashSet;

use super::memory::{Memory, ObjectKind, UNINITIALISED, UNREAD};
use super::{ArgumentType, Fault, Machine, Site, Stop, StubCall};
use dtl_ir::{Scalar, address};

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub object: u32,
    /// The unit's call that led to it.
    pub site: Site,
}

impl Memory {
    pub(super) fn note_allocation(&mut self, object: u32, site: Site) {
        self.allocations.push(Allocation { object, site });
    }

    /// Where the unit allocated a block that it is answerable for, or has freed.
    pub fn allocation_site(&self, object: u32) -> Option<Site> {
        self.allocations.iter().find(|block| block.object == object).map(|block| block.site)
    }

    fn has_kind(&self, object: u32, kind: ObjectKind) -> bool {
        self.object(object).is_some_and(|own| own.kind == kind)
    }

    pub fn is_freed(&self, pointer: u64) -> bool {
        self.has_kind(address::object(pointer), ObjectKind::Freed)
    }

    /// Each aligned word of an object that has a value, and so may be a pointer.
    pub fn words(&self, object: u32) -> impl Iterator<Item = u64> {
        let words = self.bytes(object).windows(self.layout.pointer_bytes.into()).zip(self.states(object));
        let set =
            words.step_by(self.layout.pointer_alignment()).filter(|(_, state)| *state & (UNINITIALISED | UNREAD) == 0);
        set.map(|(bytes, _)| self.decode(bytes, Scalar::POINTER))
    }

    /// The blocks that nothing reaches from these pointers, a variable, an input, or a block that was handed over. The
    /// code is not answerable for them again.
    pub fn take_lost_blocks(&mut self, roots: impl IntoIterator<Item = u64>) -> Vec<Allocation> {
        let mut allocations = std::mem::take(&mut self.allocations);
        allocations.retain(|block| self.has_kind(block.object, ObjectKind::Heap));
        if allocations.is_empty() {
            return allocations;
        }
        let is_root = |object: &u32| {
            (self.has_kind(*object, ObjectKind::Variable) || self.has_kind(*object, ObjectKind::Heap))
                && allocations.binary_search_by_key(object, |block| block.object).is_err()
        };
        let mut pending: Vec<u32> = self.changed_objects().filter(is_root).collect();
        pending.extend(roots.into_iter().map(address::object));
        let mut reached = FxHashSet::default();
        while let Some(object) = pending.pop() {
            if self.object(object).is_some_and(|own| own.kind != ObjectKind::Constant) && reached.insert(object) {
                pending.extend(self.words(object).map(address::object).filter(|&next| next != 0));
            }
        }
        let lost;
        (self.allocations, lost) = allocations.into_iter().partition(|block| reached.contains(&block.object));
        lost
    }
}

impl Machine<'_> {
    /// A stub may keep what it is given: a block, unless that is `const`, and the blocks that a local points to. It may
    /// also read it, so a freed block is a fault.
    pub fn hand_over(&mut self, call: &StubCall) -> Result<(), Stop> {
        if self.memory.allocations.is_empty() {
            return Ok(());
        }
        let types = &self.program.types;
        let is_data = |passed: &ArgumentType| {
            types.pointee(passed.ty).is_some_and(|target| !types.is_void(target) || !passed.is_extra)
        };
        if let Some((freed, _)) = call
            .arguments
            .iter()
            .zip(call.types)
            .find(|(own, passed)| is_data(passed) && self.memory.is_freed(own.bits))
        {
            self.fault_address = freed.bits;
            return Err(Fault::UseAfterFree.into());
        }
        for (argument, passed) in call.arguments.iter().zip(call.types).filter(|(_, passed)| !passed.is_extra) {
            let object = address::object(argument.bits);
            let given: Vec<u32> = match types.pointee(passed.ty) {
                None if types.record(passed.ty).is_none() => continue,
                _ if self.memory.has_kind(object, ObjectKind::Local) => {
                    self.memory.words(object).map(address::object).collect()
                }
                Some(target) if !types.get(target).is_const => vec![object],
                _ => continue,
            };
            self.memory.allocations.retain(|block| !given.contains(&block.object));
        }
        Ok(())
    }
}
