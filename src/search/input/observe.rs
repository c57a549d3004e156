//! What the last step of a run changed: the places that a row should check.

use rustc_hash::FxHashMap;

use super::runner::{InputEnvironment, RunResult, Runner};
use super::{Input, LastCall, ObjectId, RegionKind, Sight};
use dtl_ir::{VariableId, address};
use dtl_vm::Machine;
use dtl_vm::memory::{ObjectKind, UNINITIALISED, UNREAD};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Object(ObjectId),
    Variable(VariableId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    pub root: Root,
    /// The offset and new value of each byte that differs.
    pub bytes: Vec<(u32, u8)>,
    pub is_freed: bool,
}

/// What was so before the last step.
#[derive(Default)]
pub(super) struct Observer {
    /// By memory object: its bytes, and which of them were still unread.
    pub before: FxHashMap<u32, (Vec<u8>, Vec<u8>)>,
    /// `None` if nobody has asked for them.
    sights: Option<Vec<Sight>>,
}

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

    /// Whether a row can name it without knowing the unit's insides.
    pub fn is_public(&self, root: Root) -> bool {
        match root {
            Root::Variable(variable) => !self.schema.interface.is_hidden(variable),
            Root::Object(object) => {
                let element =
                    self.log.regions.iter().find(|region| region.object == object).map(|region| region.element);
                element.is_none_or(|element| !self.schema.interface.is_private(&self.program.types, element))
            }
        }
    }

    pub fn note_state_before_last(&mut self, machine: &mut Machine) {
        let Some(observer) = self.observer.as_ref().filter(|_| self.log.step + 1 == self.input.steps.len()) else {
            return;
        };
        let (function, wants_sights) = (self.input.steps[self.log.step].function, observer.sights.is_some());
        let positions = 0..self.program.signature(function).parameters.len();
        let pointers = positions.map(|position| self.passed(self.log.step, position).unwrap_or(0)).collect();
        self.log.last_call = Some(LastCall {
            function,
            pointers,
            wholes: self.wholes(),
            printed: machine.output().each_ref().map(Vec::len),
        });
        self.take_lost_blocks(machine);
        let state =
            |(_, memory)| (memory, (machine.memory.bytes(memory).to_vec(), machine.memory.states(memory).to_vec()));
        let before = self.roots(machine).into_iter().map(state).collect();
        self.observer = Some(Observer { before, sights: wants_sights.then(|| self.look(machine)) });
    }

    pub fn note_lost_blocks(&mut self, machine: &mut Machine) -> RunResult {
        let lost =
            (self.observer.is_some() || self.input.counts_leaks).then(|| self.take_lost_blocks(machine)).flatten();
        self.log.loses_memory = lost.is_some();
        if lost.is_some() && self.input.counts_leaks {
            machine.blame(lost);
            return Err(dtl_vm::Fault::Leak.into());
        }
        Ok(())
    }

    /// Where the first of them was allocated. A block that one of them points to is lost for the same reason.
    fn take_lost_blocks(&self, machine: &mut Machine) -> Option<dtl_vm::Site> {
        let held = self.log.results.iter().flatten().map(|value| value.bits);
        machine.memory.take_lost_blocks(held).first().map(|block| block.site)
    }
}

impl Runner<'_> {
    /// Runs the input, and tells what its last step changed. An input that was never read counts as left out of the row.
    pub fn observe(&mut self, input: &mut Input, with_terms: bool) -> (RunResult, Vec<Change>) {
        self.inputs.observer = Some(Observer::default());
        let outcome = self.run(input, with_terms);
        (outcome, self.changes(input))
    }

    /// Observes a run whose blocks lie further apart. Later runs keep that padding, so the last one has to be zero.
    pub(super) fn observe_moved(&mut self, input: &Input, padding: u32) -> (RunResult, Vec<Change>) {
        self.inputs.padding = padding;
        self.observe(&mut input.clone(), false)
    }

    /// The arrays of bytes in which the run that was just observed has stored an address, as in an arena. The compiled
    /// code stores another one, of which some bytes may well be the same in all the builds that record a row.
    pub fn address_holders(&mut self, input: &Input, changes: &[Change]) -> Vec<Root> {
        let (types, memory) = (&self.machine.program.types, &self.machine.memory);
        let is_address = |bytes: &[u8]| {
            let word = memory.decode(bytes, dtl_ir::Scalar::POINTER);
            let object = memory.object(address::object(word)).filter(|_| address::object(word) != 0);
            object.is_some_and(|object| (0..=i64::from(object.size)).contains(&address::offset(word)))
        };
        let may_hold_one = |change: &&Change| {
            let region = self.log().regions.iter().find(|region| Root::Object(region.object) == change.root);
            region.is_some_and(|own| {
                super::element_size(types, own.element) == 1
                    && memory.bytes(own.memory).windows(types.layout.pointer_bytes.into()).any(is_address)
            })
        };
        let suspects: Vec<&Change> = changes.iter().filter(may_hold_one).collect();
        if suspects.is_empty() {
            return Vec::new();
        }
        // Other bytes stay as they are when the blocks move. The second run leaves the runner as it was.
        let [moved, _] = [1, 0].map(|padding| self.observe_moved(input, padding).1);
        suspects.into_iter().filter(|change| !moved.contains(change)).map(|change| change.root).collect()
    }

    /// What could be seen before the last step.
    pub fn look_before(&mut self, input: &mut Input) -> Vec<Sight> {
        self.inputs.observer = Some(Observer { sights: Some(Vec::new()), ..Observer::default() });
        let _ = self.run(input, false);
        self.inputs.observer.take().and_then(|observer| observer.sights).unwrap_or_default()
    }

    /// Whether the run that has just ended has lost a block.
    pub fn loses_memory(&mut self) -> bool {
        self.inputs.take_lost_blocks(&mut self.machine).is_some()
    }

    pub fn is_public(&self, root: Root) -> bool {
        self.inputs.is_public(root)
    }

    fn changes(&mut self, input: &Input) -> Vec<Change> {
        let before = self.inputs.observer.take().unwrap_or_default().before;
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
                let place = old.iter_mut().skip(leaf.offset as usize).take(leaf.size as usize);
                place.zip(memory.encode(leaf.bits, leaf.scalar())).for_each(|(old, byte)| *old = byte);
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
                let stored = place.last.iter().flat_map(|value| memory.layout.bytes(value.bits, size.min(8)));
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
        changes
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
}
