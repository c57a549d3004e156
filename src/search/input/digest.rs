//! Hashes of what a run left behind. They do not depend on where a block lies or on how much room it has to spare.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::observe::Change;
use super::runner::{InputEnvironment, RunResult, Runner};
use dtl_ir::{Scalar, address};
use dtl_vm::memory::{Memory, ObjectKind, UNINITIALISED, UNREAD};
use dtl_vm::{Machine, StubCall};

/// The most blocks that one hash looks into.
const BLOCK_LIMIT: usize = 200;
/// The most bytes behind one argument of a stub.
pub const SENT_LIMIT: u64 = 256;
/// A shape tells numbers apart up to this.
const SHAPE_NUMBER_LIMIT: u64 = 600;
const WHOLE: u32 = u32::MAX;

struct Portrait<'a> {
    inputs: &'a InputEnvironment<'a>,
    memory: &'a Memory,
    hasher: FxHasher,
    /// The blocks so far, each with its number in the order of arrival.
    seen: FxHashMap<u32, usize>,
    /// Text and large numbers all look alike.
    is_shape: bool,
}

impl<'a> Portrait<'a> {
    fn new(inputs: &'a InputEnvironment<'a>, memory: &'a Memory) -> Self {
        Self { inputs, memory, hasher: FxHasher::default(), seen: FxHashMap::default(), is_shape: false }
    }

    /// A pointer or a number, and the blocks that lie up to `depth` pointers behind it.
    fn word(&mut self, bits: u64, depth: u32) {
        let block = address::object(bits);
        match self.memory.object(block).filter(|_| block != 0).map(|object| object.kind) {
            Some(ObjectKind::Heap | ObjectKind::Local) => {}
            Some(ObjectKind::Freed | ObjectKind::Expired) => return self.hasher.write_u8(1),
            _ => return self.hasher.write_u64(bits),
        }
        let input = self.inputs.base_region(block).map(|region| region.object);
        (address::offset(bits), input.filter(|_| !self.is_shape), self.seen.get(&block)).hash(&mut self.hasher);
        let is_new = !self.seen.contains_key(&block) && self.seen.len() < BLOCK_LIMIT;
        if depth > 0 && is_new {
            self.seen.insert(block, self.seen.len());
            self.contents(block, 0..self.memory.bytes(block).len(), depth - 1);
        }
    }

    /// Bytes that go to a stub, and the local or static buffers that pointers among them lead to.
    fn message(&mut self, block: u32, range: std::ops::Range<usize>, depth: u32) {
        self.contents(block, range.clone(), 0);
        let memory = self.memory;
        for offset in range.step_by(memory.layout.pointer_bytes.into()).take_while(|_| depth > 0) {
            let pointer = memory.load_pointer(address::of_object(block) + offset as u64).unwrap_or(0);
            if let Some(object) = memory.object(address::object(pointer))
                && matches!(object.kind, ObjectKind::Local | ObjectKind::Variable)
                && let Ok(start) = usize::try_from(address::offset(pointer))
                && start < object.size as usize
            {
                let end = (object.size as usize).min(start + SENT_LIMIT as usize);
                self.message(address::object(pointer), start..end, depth - 1);
            }
        }
    }

    fn contents(&mut self, block: u32, range: std::ops::Range<usize>, depth: u32) {
        let (bytes, states) = (&self.memory.bytes(block)[range.clone()], &self.memory.states(block)[range]);
        let size = usize::from(self.memory.layout.pointer_bytes);
        for (position, (bytes, states)) in bytes.chunks(size).zip(states.chunks(size)).enumerate() {
            let mut word = [0; 8];
            for ((own, &byte), &state) in word.iter_mut().zip(bytes).zip(states) {
                *own = if state & (UNINITIALISED | UNREAD) == 0 { byte } else { 0 };
            }
            let bits = self.memory.decode(&word[..size], Scalar::POINTER);
            let is_pointer = address::object(bits) != 0 && self.memory.object(address::object(bits)).is_some();
            if bits != 0 {
                self.hasher.write_usize(position);
                match self.is_shape && !is_pointer {
                    true => {
                        [bits & 0xFFFF_FFFF, bits >> 32].map(|half| half.min(SHAPE_NUMBER_LIMIT)).hash(&mut self.hasher)
                    }
                    false => self.word(bits, depth),
                }
            }
        }
    }
}

impl InputEnvironment<'_> {
    /// Of all that a pointer leads to.
    pub fn portrait(&self, machine: &Machine, pointer: u64) -> u64 {
        let mut portrait = Portrait::new(self, &machine.memory);
        portrait.word(pointer, WHOLE);
        portrait.hasher.finish()
    }

    /// Of the arguments of a stub, with the data that they point to.
    pub fn portrait_of_call(&self, machine: &Machine, call: &StubCall) -> u64 {
        let (types, mut portrait) = (&self.program.types, Portrait::new(self, &machine.memory));
        for (position, (argument, passed)) in call.arguments.iter().zip(call.types).enumerate() {
            portrait.word(argument.bits, 0);
            let target = types.pointee(passed.ty).or(types.record(passed.ty).map(|_| passed.ty));
            let (block, start) = (address::object(argument.bits), address::offset(argument.bits));
            let Some((target, object)) = target.zip(machine.memory.object(block)).filter(|_| block != 0 && start >= 0)
            else {
                continue;
            };
            let later = call.arguments.iter().zip(call.types).skip(position);
            let length = later.filter(|(_, own)| types.integer(own.ty).is_some()).map(|(own, _)| own.bits).next();
            let size = match types.size(target).unwrap_or(1) {
                size if types.record(target).is_some() => size * length.unwrap_or(1).clamp(1, SENT_LIMIT),
                size => {
                    length.filter(|length| (1..=SENT_LIMIT).contains(length)).map_or(SENT_LIMIT, |length| length * size)
                }
            };
            let size = size.max(passed.pointee.and_then(|own| types.size(own)).unwrap_or(0));
            let end = (start as u64 + size).min(object.size.into()) as usize;
            let depth =
                if types.record(passed.pointee.unwrap_or(target)).is_some() { super::sent::MOST_DEPTH } else { 0 };
            portrait.message(block, (start as usize).min(end)..end, depth);
        }
        portrait.hasher.finish()
    }
}

impl Runner<'_> {
    /// Objects of one shape are alike as inputs of other functions.
    pub fn shape(&self, pointer: u64) -> u64 {
        let mut portrait = Portrait { is_shape: true, ..Portrait::new(&self.inputs, &self.machine.memory) };
        portrait.word(pointer, WHOLE);
        portrait.hasher.finish()
    }

    /// Of what a row checks about the run that [`Self::observe`] has just made, but for a leak, changed places, and
    /// objects that only their own functions can show.
    pub fn outward_digest(&self, outcome: RunResult) -> u64 {
        self.outward_digest_to(outcome, 1)
    }

    /// The same without the contents of the blocks that the run has hung on an object, of which a row checks only some.
    pub fn surface_digest(&self, outcome: RunResult) -> u64 {
        self.outward_digest_to(outcome, 0)
    }

    fn outward_digest_to(&self, outcome: RunResult, most_depth: u32) -> u64 {
        let (mut portrait, log) = (Portrait::new(&self.inputs, &self.machine.memory), self.log());
        (outcome, &self.machine.output(), log.sent).hash(&mut portrait.hasher);
        let handles = self.inputs.handles(&self.machine);
        let depth = |bits: u64| u32::from(handles.iter().all(|handle| handle.address != bits));
        for (step, result) in log.results.iter().enumerate() {
            let is_last = step + 1 == log.results.len();
            result.iter().for_each(|result| portrait.word(result.bits, depth(result.bits) * u32::from(is_last)));
        }
        let memory = &self.machine.memory;
        for (_, root) in self
            .inputs
            .roots(&self.machine)
            .into_iter()
            .filter(|&(root, _)| self.inputs.is_public(root) || log.standing.is_internal())
        {
            let is_new = |&word: &u64| {
                self.inputs.base_region(address::object(word)).is_none()
                    && memory.object(address::object(word)).is_some_and(|object| object.kind == ObjectKind::Heap)
            };
            memory.words(root).filter(is_new).for_each(|word| portrait.word(word, depth(word).min(most_depth)));
        }
        for device in &log.devices {
            (device.address, device.writes, device.written).hash(&mut portrait.hasher);
        }
        portrait.hasher.finish()
    }

    /// Of the objects that only their own functions can show.
    pub fn inward_digest(&self) -> u64 {
        let mut portrait = Portrait::new(&self.inputs, &self.machine.memory);
        self.inputs.handles(&self.machine).iter().for_each(|handle| portrait.word(handle.address, WHOLE));
        for (root, memory) in
            self.inputs.roots(&self.machine).into_iter().filter(|&(root, _)| !self.inputs.is_public(root))
        {
            if self.machine.memory.object(memory).is_some_and(|object| object.kind != ObjectKind::Freed) {
                root.hash(&mut portrait.hasher);
                portrait.contents(memory, 0..self.machine.memory.bytes(memory).len(), WHOLE);
            }
        }
        portrait.hasher.finish()
    }

    /// Of all that a row could check about the run.
    pub fn digest(&self, outcome: RunResult, changes: &[Change]) -> u64 {
        let mut hasher = FxHasher::default();
        (self.outward_digest(outcome), self.inward_digest(), changes, self.log().loses_memory).hash(&mut hasher);
        hasher.finish()
    }
}
