//! Objects in one arena, with a state for every byte. A reset undoes only what a run touched.

use dtl_ir::{DataLayout, Domain, Program, Scalar, VariableId, VariableScope, Windows, address};

/// A byte's state. Zero is an ordinary, initialised byte, so one comparison clears a whole access.
pub const PLAIN: u8 = 0;
pub const UNINITIALISED: u8 = 1;
/// An input that the run has neither read nor overwritten yet.
pub const UNREAD: u8 = 2;
/// Has a term beside its concrete bits.
pub const SYMBOLIC: u8 = 4;

/// The most memory that one run may use, variables included.
pub const MEMORY_LIMIT: u64 = 64 << 20;
const FILE_SIZE: u64 = 216;
pub const STREAM_NAMES: [&str; 3] = ["stdin", "stdout", "stderr"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    /// NULL and fixed addresses.
    Nothing,
    Variable,
    Constant,
    Local,
    Heap,
    Freed,
    /// A local of a function that has returned.
    Expired,
    /// Stands for the extra arguments of a call, where the environment makes them up on demand.
    Arguments,
}

#[derive(Clone, Copy, Debug)]
pub struct Object {
    base: u32,
    pub size: u32,
    /// How many bytes [`Memory::store_plain`] may write. Zero for a constant, and for a variable until it is touched.
    writable: u32,
    pub kind: ObjectKind,
    /// The environment hears of every load and store.
    is_watched: bool,
}

#[derive(Clone, Debug)]
pub struct Memory {
    pub layout: DataLayout,
    pub(super) windows: Windows,
    objects: Vec<Object>,
    bytes: Vec<u8>,
    states: Vec<u8>,
    top: usize,
    start: Snapshot,
    dirty: Vec<u32>,
    first_stream: u32,
    /// The blocks that the code has allocated and is still answerable for, if it has not freed them since.
    pub(super) allocations: Vec<super::heap::Allocation>,
}

/// All of memory at one moment of a run.
pub struct Checkpoint {
    state: Snapshot,
    dirty: Vec<u32>,
    allocations: Vec<super::heap::Allocation>,
}

#[derive(Clone, Debug, Default)]
struct Snapshot {
    objects: Vec<Object>,
    bytes: Vec<u8>,
    states: Vec<u8>,
    windows: Windows,
}

/// A position to which memory can return when a function does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    pub objects: u32,
    top: u32,
}

impl Memory {
    /// `is_input` says which variables start out unread.
    pub fn new(program: &Program, is_input: impl Fn(VariableId) -> bool) -> Self {
        let nothing = Object { base: 0, size: 0, writable: 0, kind: ObjectKind::Nothing, is_watched: false };
        let first_stream = program.start_up.first_stream.map_or(program.variables.len() as u32, |first| first.0) + 1;
        let (bytes, states, dirty, allocations) = Default::default();
        let mut memory = Self {
            layout: program.types.layout,
            windows: program.windows.clone(),
            objects: vec![nothing],
            bytes,
            states,
            top: 0,
            start: Snapshot::default(),
            dirty,
            first_stream,
            allocations,
        };
        for (index, variable) in program.variables.iter().enumerate() {
            let is_input = is_input(VariableId::new(index)) || variable.is_initial_unknown;
            let kind = match variable.scope {
                _ if variable.is_read_only && !is_input => ObjectKind::Constant,
                VariableScope::Runtime => ObjectKind::Heap,
                _ => ObjectKind::Variable,
            };
            // A variable that does not fit gets no bytes, which costs only the paths that use it.
            if memory.allocate(kind, variable.size, if is_input { UNREAD } else { PLAIN }).is_none() {
                memory.objects.push(nothing);
                continue;
            }
            let stream = STREAM_NAMES.iter().position(|&name| name == variable.name && variable.initial.is_empty());
            let stream = stream.and_then(|position| memory.narrow(memory.stream(position)));
            let stream =
                stream.map(|bits| Vec::from_iter(memory.layout.bytes(bits, memory.layout.pointer_bytes.into())));
            let initial = stream.as_ref().unwrap_or(&variable.initial);
            let bytes = memory.bytes_mut(index as u32 + 1);
            let length = initial.len().min(bytes.len());
            bytes[..length].copy_from_slice(&initial[..length]);
        }
        for _ in STREAM_NAMES {
            if memory.allocate(ObjectKind::Constant, FILE_SIZE, PLAIN).is_none() {
                memory.objects.push(nothing);
            }
        }
        memory.objects.iter_mut().for_each(|object| object.writable = 0);
        memory.start = memory.checkpoint().state;
        memory
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let (bytes, states) = (self.bytes[..self.top].to_vec(), self.states[..self.top].to_vec());
        let state = Snapshot { objects: self.objects.clone(), bytes, states, windows: self.windows.clone() };
        Checkpoint { state, dirty: self.dirty.clone(), allocations: self.allocations.clone() }
    }

    /// Goes back to an earlier moment of the same run. Gives the number of bytes that it restored.
    pub fn restore(&mut self, Checkpoint { state, dirty, allocations }: &Checkpoint) -> usize {
        self.top = state.bytes.len();
        self.bytes[..self.top].copy_from_slice(&state.bytes);
        self.states[..self.top].copy_from_slice(&state.states);
        self.objects.clone_from(&state.objects);
        self.windows.clone_from(&state.windows);
        self.dirty.clone_from(dirty);
        self.allocations.clone_from(allocations);
        self.top
    }

    /// The numbers of the objects that were made or changed since the last reset.
    pub(super) fn changed_objects(&self) -> impl Iterator<Item = u32> {
        self.dirty.iter().copied().chain(self.start.objects.len() as u32..self.objects.len() as u32)
    }

    /// Gives the number of bytes that it restored.
    pub fn reset(&mut self) -> usize {
        let mut restored = 0;
        for number in self.dirty.drain(..) {
            let object = self.start.objects[number as usize];
            let range = object.base as usize..(object.base + object.size) as usize;
            self.bytes[range.clone()].copy_from_slice(&self.start.bytes[range.clone()]);
            self.states[range.clone()].copy_from_slice(&self.start.states[range]);
            self.objects[number as usize] = object;
            restored += object.size as usize;
        }
        self.objects.truncate(self.start.objects.len());
        self.top = self.start.bytes.len();
        self.allocations.clear();
        if self.layout.has_narrow_pointers() {
            self.windows.clone_from(&self.start.windows);
        }
        restored
    }

    /// Until the next reset, objects get other addresses on a target with narrow pointers.
    pub fn shift_windows(&mut self, count: u32) {
        self.windows.skipped = u64::from(count) * 131;
    }

    /// A pointer as the target has it. `None` if the target's addresses are used up.
    pub fn narrow(&mut self, pointer: u64) -> Option<u64> {
        // An input grows while it is used, and the numbers that were made of its address have to stay good.
        let spare = if self.layout.pointer_bytes == 2 { 64 } else { super::OBJECT_LIMIT };
        let room = self.object(address::object(pointer)).map_or(0, |object| {
            u64::from(object.size) + if object.kind == ObjectKind::Heap || object.size == 0 { spare } else { 0 }
        });
        self.windows.open(&self.layout, pointer, room).or_else(|| {
            let (objects, lasting) = (&self.objects, self.start.objects.len() as u32);
            let is_alive = |own: &Object| !matches!(own.kind, ObjectKind::Freed | ObjectKind::Expired);
            self.windows.retain(|number| {
                !(lasting..address::FIRST_FUNCTION).contains(&number)
                    || objects.get(number as usize).is_some_and(is_alive)
            });
            self.windows.open(&self.layout, pointer, room)
        })
    }

    /// The pointer that a number of the target's stands for.
    #[inline]
    pub fn widen(&self, bits: u64) -> u64 {
        self.windows.widen(bits)
    }

    /// The value that a load of this scalar makes of these bytes.
    #[inline]
    pub fn decode(&self, bytes: &[u8], scalar: Scalar) -> u64 {
        let bits = self.layout.number(bytes);
        if scalar.domain == Domain::Pointer { self.widen(bits) } else { bits }
    }

    /// The bytes of a value that the run has stored.
    pub fn encode(&self, bits: u64, scalar: Scalar) -> impl Iterator<Item = u8> + use<> {
        let narrow = (scalar.domain == Domain::Pointer).then(|| self.windows.narrow(&self.layout, bits));
        self.layout.bytes(narrow.flatten().unwrap_or(bits), self.layout.stored_size(scalar))
    }

    /// The `FILE *` at this position of [`STREAM_NAMES`].
    pub fn stream(&self, position: usize) -> u64 {
        address::of_object(self.first_stream + position as u32)
    }

    /// A new object whose bytes are zero and in the given state; `None` past [`MEMORY_LIMIT`].
    #[inline]
    pub fn allocate(&mut self, kind: ObjectKind, size: u64, state: u8) -> Option<u32> {
        if self.objects.len() as u32 >= address::FIRST_FUNCTION {
            return None;
        }
        let base = self.reserve(size, state)?;
        self.objects.push(Object { base, size: size as u32, writable: size as u32, kind, is_watched: false });
        Some(self.objects.len() as u32 - 1)
    }

    #[inline]
    fn reserve(&mut self, size: u64, state: u8) -> Option<u32> {
        let base = self.top;
        let end = (base as u64).checked_add(size).filter(|&end| end <= MEMORY_LIMIT)? as usize;
        if end > self.bytes.len() {
            self.bytes.resize(end + end / 2, 0);
            self.states.resize(end + end / 2, PLAIN);
        }
        self.bytes[base..end].fill(0);
        self.states[base..end].fill(state);
        self.top = end;
        Some(base as u32)
    }

    /// Makes an object longer, keeping its address. Gives where its bytes were, if they had to move.
    pub fn grow(&mut self, number: u32, size: u64, state: u8) -> Option<std::ops::Range<usize>> {
        self.touch(number);
        let object = self.objects[number as usize];
        let old = object.base as usize..(object.base + object.size) as usize;
        let mut base = object.base;
        if old.end == self.top && number as usize >= self.start.objects.len() {
            self.reserve(size - u64::from(object.size), state)?;
        } else {
            base = self.reserve(size, state)?;
            self.bytes.copy_within(old.clone(), base as usize);
            self.states.copy_within(old.clone(), base as usize);
        }
        self.objects[number as usize] = Object { base, size: size as u32, writable: size as u32, ..object };
        Some(old)
    }

    /// Ends an object's life.
    pub fn retire(&mut self, number: u32, kind: ObjectKind) {
        self.touch(number);
        self.objects[number as usize] = Object { base: 0, size: 0, writable: 0, kind, is_watched: false };
    }

    pub fn mark(&self) -> Mark {
        Mark { objects: self.objects.len() as u32, top: self.top as u32 }
    }

    /// Ends the locals made between two marks, and takes their room back if nothing was put above them.
    #[inline]
    pub fn release(&mut self, from: Mark, to: Mark) {
        (from.objects..to.objects).for_each(|number| self.retire(number, ObjectKind::Expired));
        if self.top == to.top as usize {
            self.top = from.top as usize;
        }
        // Object numbers are not reused at first, so that dangling pointers show. A long run would use them all up.
        if self.objects.len() == to.objects as usize && from.objects as usize > self.start.objects.len() + 4096 {
            self.objects.truncate(from.objects as usize);
        }
    }

    /// Must come before any change to an object's bytes or states that does not go through [`Self::store_plain`].
    #[inline]
    pub fn touch(&mut self, number: u32) {
        let object = &mut self.objects[number as usize];
        // A heap block that a constructor made is a part of the initial state too.
        if (number as usize) < self.start.objects.len()
            && matches!(object.kind, ObjectKind::Variable | ObjectKind::Heap)
            && object.writable == 0
            && (object.size > 0 || !self.dirty.contains(&number))
        {
            object.writable = object.size;
            self.dirty.push(number);
        }
    }

    /// Until the next reset, tells the environment of each load from this object and of each store to it.
    pub fn watch(&mut self, number: u32) {
        // A reset restores the variables that were touched, and with them this flag.
        self.touch(number);
        let object = &mut self.objects[number as usize];
        object.is_watched = matches!(object.kind, ObjectKind::Variable | ObjectKind::Heap | ObjectKind::Local);
    }

    #[inline(always)]
    pub fn is_watched(&self, address: u64) -> bool {
        self.object(address::object(address)).is_some_and(|object| object.is_watched)
    }

    /// The variables that this run wrote, or read as inputs.
    pub fn touched_variables(&self) -> impl Iterator<Item = VariableId> {
        let alive = self.dirty.iter().filter(|&&number| self.objects[number as usize].kind != ObjectKind::Freed);
        alive.map(|number| VariableId(number - 1))
    }

    pub fn initial_bytes(&self, variable: VariableId) -> &[u8] {
        let object = self.start.objects[variable.index() + 1];
        &self.start.bytes[object.base as usize..][..object.size as usize]
    }

    #[inline]
    pub fn object(&self, number: u32) -> Option<&Object> {
        self.objects.get(number as usize)
    }

    /// Where an object's bytes are in the arena.
    #[inline]
    pub fn range(&self, number: u32) -> std::ops::Range<usize> {
        let object = self.objects[number as usize];
        object.base as usize..(object.base + object.size) as usize
    }

    pub fn bytes(&self, number: u32) -> &[u8] {
        &self.bytes[self.range(number)]
    }

    pub fn bytes_mut(&mut self, number: u32) -> &mut [u8] {
        let range = self.range(number);
        &mut self.bytes[range]
    }

    pub fn states(&self, number: u32) -> &[u8] {
        &self.states[self.range(number)]
    }

    pub fn states_mut(&mut self, number: u32) -> &mut [u8] {
        let range = self.range(number);
        &mut self.states[range]
    }

    /// All bytes in use and their states, by position in the arena.
    #[inline]
    pub fn arena(&mut self) -> (&mut [u8], &mut [u8]) {
        (&mut self.bytes[..self.top], &mut self.states[..self.top])
    }

    /// The arena position of `size` bytes that are all inside a live object.
    #[inline(always)]
    pub fn position(&self, address: u64, size: u64) -> Option<usize> {
        let object = self.objects.get(address::object(address) as usize)?;
        let offset = address::offset(address) as u64;
        (offset <= u64::from(object.size) && size <= u64::from(object.size) - offset)
            .then(|| object.base as usize + offset as usize)
    }

    /// The common case of a load: in bounds, every byte plain, and the lowest first.
    #[inline(always)]
    pub(super) fn load_plain<const SIZE: usize>(&self, address: u64) -> Option<u64> {
        let position = self.position(address, SIZE as u64).filter(|_| !self.is_watched(address))?;
        let (mut states, mut bytes) = ([0; 8], [0; 8]);
        states[..SIZE].copy_from_slice(self.states.get(position..position + SIZE)?);
        bytes[..SIZE].copy_from_slice(self.bytes.get(position..position + SIZE)?);
        (u64::from_le_bytes(states) == 0).then_some(u64::from_le_bytes(bytes))
    }

    pub fn load_plain_scalar(&self, address: u64, scalar: Scalar) -> Option<u64> {
        let by_size = [Self::load_plain::<1>, Self::load_plain::<2>, Self::load_plain::<4>, Self::load_plain::<8>];
        let size = self.layout.stored_size(scalar);
        let bits = by_size[size.ilog2() as usize](self, address)?;
        Some(self.decode(&bits.to_le_bytes()[..size], scalar))
    }

    pub fn load_pointer(&self, address: u64) -> Option<u64> {
        self.load_plain_scalar(address, Scalar::POINTER)
    }

    pub(super) fn store_plain_scalar(&mut self, address: u64, scalar: Scalar, bits: u64) -> Option<()> {
        let by_size = [Self::store_plain::<1>, Self::store_plain::<2>, Self::store_plain::<4>, Self::store_plain::<8>];
        let bits = if scalar.domain == Domain::Pointer { self.narrow(bits)? } else { bits };
        let (size, mut bytes) = (self.layout.stored_size(scalar), [0; 8]);
        self.layout.write_number(&mut bytes[..size], bits);
        by_size[size.ilog2() as usize](self, address, u64::from_le_bytes(bytes))
    }

    /// The common case of a store.
    #[inline(always)]
    pub(super) fn store_plain<const SIZE: usize>(&mut self, address: u64, bits: u64) -> Option<()> {
        let object = self.objects.get(address::object(address) as usize)?;
        let offset = address::offset(address);
        if offset < 0 || offset + SIZE as i64 > i64::from(object.writable) || object.is_watched {
            return None;
        }
        let position = object.base as usize + offset as usize;
        self.bytes.get_mut(position..position + SIZE)?.copy_from_slice(&bits.to_le_bytes()[..SIZE]);
        self.states.get_mut(position..position + SIZE)?.fill(PLAIN);
        Some(())
    }
}
