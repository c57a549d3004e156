//! What the last step of a run changed: the places that a row should check.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::runner::{InputEnvironment, RunResult, Runner};
use super::{Input, ObjectId, RegionKind};
use dtl_ir::{VariableId, address};
use dtl_vm::Machine;
use dtl_vm::memory::{ObjectKind, UNINITIALISED, UNREAD, bits_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Object(ObjectId),
    Variable(VariableId),
}

#[derive(Clone, Debug, Hash)]
pub struct Change {
    pub root: Root,
    /// The offset and new value of each byte that differs.
    pub bytes: Vec<(u32, u8)>,
    pub is_freed: bool,
}

/// By memory object: its bytes before the last step, and which of them were still unread.
#[derive(Default)]
pub(super) struct Observer(FxHashMap<u32, (Vec<u8>, Vec<u8>)>);

impl InputEnvironment<'_> {
    pub fn roots(&self, machine: &Machine) -> Vec<(Root, u32)> {
        let is_heap = |memory: u32| memory as usize > self.program.variables.len();
        let objects =
            self.log.regions.iter().filter(|region| region.kind == RegionKind::Growing && is_heap(region.memory));
        let mut roots: Vec<_> = objects.map(|region| (Root::Object(region.object), region.memory)).collect();
        let mut variables: Vec<_> = machine.memory.touched_variables().collect();
        variables.sort();
        roots.extend(
            variables
                .into_iter()
                .map(|variable| (Root::Variable(variable), address::object(address::of_variable(variable)))),
        );
        roots
    }

    pub fn note_state_before_last(&mut self, machine: &Machine) {
        if self.observer.is_some() && self.log.step + 1 == self.input.steps.len() {
            let state =
                |(_, memory)| (memory, (machine.memory.bytes(memory).to_vec(), machine.memory.states(memory).to_vec()));
            self.observer = Some(Observer(self.roots(machine).into_iter().map(state).collect()));
        }
    }
}

impl Runner<'_> {
    /// Runs the input, and tells what its last step changed. An input that was never read counts as left out of the row.
    pub fn observe(&mut self, input: &mut Input, with_terms: bool) -> (RunResult, Vec<Change>) {
        self.inputs.observer = Some(Observer::default());
        let outcome = self.run(input, with_terms);
        let Observer(before) = self.inputs.observer.take().unwrap_or_default();
        let memory = &self.machine.memory;
        let mut changes = Vec::new();
        for (root, number) in self.inputs.roots(&self.machine) {
            let (bytes, states) = (memory.bytes(number), memory.states(number));
            let mut old = vec![0; bytes.len()];
            let object = match root {
                Root::Object(object) => Some(object),
                Root::Variable(variable) => {
                    let initial = memory.initial_bytes(variable);
                    old[..initial.len()].copy_from_slice(initial);
                    input.variable(variable)
                }
            };
            for leaf in self
                .inputs
                .log
                .leaves
                .iter()
                .filter(|leaf| Some(leaf.object) == object && leaf.shape != super::Shape::Length)
            {
                let place = old.iter_mut().skip(leaf.offset as usize).take(leaf.size() as usize);
                place.zip(leaf.bits.to_le_bytes()).for_each(|(old, byte)| *old = byte);
            }
            if let Some((bytes, states)) = before.get(&number) {
                old.iter_mut()
                    .zip(bytes)
                    .zip(states)
                    .filter(|(_, state)| **state != UNREAD)
                    .for_each(|((old, byte), _)| *old = *byte);
            }
            // What the row's own `$reads` has stored is no change that the code made.
            for place in self.inputs.log.volatiles.iter().filter(|place| Some(place.object) == object) {
                let size = super::element_size(&self.machine.program.types, place.ty) as usize;
                let stored = place.last.iter().flat_map(|value| value.bits.to_le_bytes()).take(size);
                old.iter_mut().skip(place.offset as usize).zip(stored).for_each(|(old, byte)| *old = byte);
            }
            let differs =
                |&offset: &usize| states[offset] & (UNREAD | UNINITIALISED) == 0 && bytes[offset] != old[offset];
            let changed: Vec<_> =
                (0..bytes.len()).filter(differs).map(|offset| (offset as u32, bytes[offset])).collect();
            let is_freed = memory.object(number).is_some_and(|object| object.kind == ObjectKind::Freed);
            if is_freed || !changed.is_empty() {
                changes.push(Change { root, bytes: changed, is_freed });
            }
        }
        (outcome, changes)
    }

    /// Reads a byte of the input after the run, and gives its leaf if the run had not read that.
    pub fn read_late(&mut self, input: &mut Input, at: u64) -> Option<super::Leaf> {
        let count = self.inputs.log.leaves.len();
        std::mem::swap(&mut self.inputs.input, input);
        self.machine.memory.touch(address::object(at));
        let outcome = self.inputs.read_unread(&mut self.machine, at, 1, false);
        std::mem::swap(&mut self.inputs.input, input);
        self.inputs.log.leaves.get(count).copied().filter(|_| outcome.is_ok())
    }

    /// The addresses of heap blocks that the inputs and variables hold now.
    fn blocks_held(&self) -> Vec<u64> {
        let memory = &self.machine.memory;
        let words = self.inputs.roots(&self.machine).into_iter().flat_map(|(_, root)| {
            memory.bytes(root).chunks_exact(self.machine.program.types.layout.pointer_bytes.into()).map(bits_of)
        });
        words
            .filter(|&word| memory.object(address::object(word)).is_some_and(|object| object.kind == ObjectKind::Heap))
            .collect()
    }

    /// A hash of all that a row could check about the run that [`Self::observe`] has just made.
    pub fn digest(&self, outcome: RunResult, changes: &[Change]) -> u64 {
        let (mut hasher, log) = (FxHasher::default(), self.log());
        (outcome, changes, &self.machine.output(), log.sent).hash(&mut hasher);
        log.results.iter().flatten().for_each(|result| result.bits.hash(&mut hasher));
        for pointer in log.results.iter().flatten().map(|result| result.bits).chain(self.blocks_held()) {
            let object = address::object(pointer);
            if self.machine.memory.object(object).is_some() && self.inputs.base_region(object).is_none() {
                self.machine.memory.bytes(object).hash(&mut hasher);
            }
        }
        for (call, arguments) in log.calls.iter().zip(&log.arguments).filter(|(call, _)| !call.has_real_function) {
            call.callee.hash(&mut hasher);
            arguments.iter().for_each(|(_, bits)| bits.hash(&mut hasher));
        }
        for device in &log.devices {
            (device.address, device.writes, device.written).hash(&mut hasher);
        }
        hasher.finish()
    }
}
