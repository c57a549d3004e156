//! What a run read from its input, and what it did to the world outside.

use std::collections::BTreeMap;

use super::{Input, Message, ObjectId, Part, Pointer, Standing};
use crate::table::AllocatorKind;
use dtl_ir::{FunctionId, Scalar, TypeId, VariableId};
use dtl_vm::{ArgumentType, Site, Value};

#[derive(Clone, Debug, Default)]
pub struct Log {
    /// In the order of reading.
    pub leaves: Vec<Leaf>,
    /// For each of a symbolic run's variables, its position in `leaves`.
    pub leaf_of_variable: Vec<u32>,
    pub regions: Vec<Region>,
    /// The calls of stubs, and of real functions that a row could answer for, up to a limit.
    pub calls: Vec<CallRecord>,
    pub has_more_calls: bool,
    /// When the run is observed: a hash of the calls that a row could list, with the data that they were given.
    pub sent: u64,
    /// In a run with terms: the arguments of all stubs, and what was written to devices.
    pub sent_values: Vec<Value>,
    pub standing: Standing,
    /// The objects that a step of a genuine input has set up.
    pub set_up: Vec<ObjectId>,
    /// When the run is observed: the bytes that it read from those, or from static variables that it leaves alone.
    pub blank_reads: Vec<(u32, u32)>,
    /// For each step that returned: what a [`Pointer::Result`] of it is.
    pub made: Vec<Option<Value>>,
    /// When the run is observed and has come so far.
    pub last_call: Option<LastCall>,
    /// When the run is observed: its last step lost a block.
    pub loses_memory: bool,
    /// A stub that was given a buffer and its length answered more than that length.
    pub overstates_a_transfer: bool,
    pub devices: Vec<DeviceRecord>,
    /// The `volatile` numbers in inputs that were read when they had a value already.
    pub volatiles: Vec<VolatileRecord>,
    /// Of each step that returned.
    pub results: Vec<Option<Value>>,
    /// The step that was running last.
    pub step: usize,
    /// The arguments of each of `calls`, when the run is observed.
    pub arguments: Vec<Vec<(ArgumentType, u64)>>,
    /// For a runner that writes rows: by the step, callee and number of a call, and the position of an argument.
    pub messages: BTreeMap<(u32, FunctionId, u32, usize), Message>,
    /// By address, when the run is observed: the scalar type that the place was last taken as.
    pub views: BTreeMap<u64, TypeId>,
    /// The leaves in unions that were only copied, each by its object and its offset.
    pub unnamed: Vec<(ObjectId, u32)>,
}

#[derive(Clone, Debug)]
pub struct LastCall {
    pub function: FunctionId,
    /// For each parameter: its value if it is a pointer, and else zero.
    pub pointers: Vec<u64>,
    /// For each argument that is a part of an object: the step that made that, its type and its address.
    pub wholes: Vec<(usize, TypeId, u64)>,
    /// How much had been printed to `stdout` and to `stderr` before.
    pub printed: [usize; 2],
}

/// One scalar of an input.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub object: ObjectId,
    pub offset: u32,
    pub ty: TypeId,
    pub shape: Shape,
    /// Its value in the run; for a pointer, the address.
    pub bits: u64,
    pub source: Source,
    /// In bytes.
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Number(Scalar),
    /// A `_Bool`.
    Flag,
    /// Also an integer that holds an address.
    Pointer,
    /// How many elements the object has, where a table's `$len` asked.
    Length,
}

/// By which way an input came into the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Argument,
    /// Behind a pointer in an argument.
    Target,
    /// In a variable, or behind a pointer in one.
    Variable(VariableId),
    Stub,
    Device,
}

/// Where an input object lies in the machine's memory.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub object: ObjectId,
    pub element: TypeId,
    /// The number of the memory object, and the stretch of it.
    pub memory: u32,
    pub start: u32,
    pub end: u32,
    pub kind: RegionKind,
    pub source: Source,
    /// A stub has written its numbers, and left its pointers as they were.
    pub spares_pointers: bool,
    /// The region that was laid over the same memory object before this one.
    pub(super) below: Option<u32>,
    /// The run has used it, so that its type can no longer change.
    pub(super) is_used: bool,
    /// The struct around its core that the run last cast it to, and whether the run has read any of that.
    pub(super) view: Option<Part>,
    pub(super) is_read_around_core: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// The target of a pointer, or an array of unknown size: it grows on demand.
    Growing,
    /// A variable, or a struct passed by value.
    Whole,
    /// What a stub wrote over other memory.
    Written,
}

#[derive(Clone, Copy, Debug)]
pub struct CallRecord {
    pub step: u32,
    pub callee: FunctionId,
    pub site: Site,
    /// How many calls of it came before in this step.
    pub number: u32,
    /// An allocator counts as having one.
    pub has_real_function: bool,
    pub role: StubRole,
    /// A row says that it happens. Calls that only fetch memory or a fact, and those of other sources, are not listed.
    pub is_listed: bool,
    /// A bit for each argument that the stub could write through.
    pub writable: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StubRole {
    Plain,
    Allocator(AllocatorKind),
    /// It only reads. The call with this number gave the answer: itself, or an earlier one with the same arguments.
    Reader(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct DeviceRecord {
    pub step: u32,
    pub address: u64,
    pub scalar: Scalar,
    /// The first access.
    pub site: Site,
    pub reads: u32,
    pub writes: u32,
    /// A hash of the values written.
    pub written: u64,
    pub last_written: u64,
    pub(super) value: Option<Value>,
}

#[derive(Clone, Copy, Debug)]
pub struct VolatileRecord {
    pub step: u32,
    pub object: ObjectId,
    pub offset: u32,
    pub ty: TypeId,
    /// How many reads an [`super::Interruption`] has answered, and its last value.
    pub reads: u32,
    pub last: Option<Value>,
}

/// What makes the leaves of two runs the same one: the object, the type, and the offset, which a length lacks.
pub type Spot = (ObjectId, TypeId, Option<u32>);

impl Leaf {
    pub fn spot(&self) -> Spot {
        (self.object, self.ty, (self.shape != Shape::Length).then_some(self.offset))
    }

    pub fn scalar(&self) -> Scalar {
        match self.shape {
            Shape::Number(scalar) => scalar,
            Shape::Flag => Scalar::unsigned(8),
            Shape::Pointer | Shape::Length => Scalar::POINTER,
        }
    }
}

impl Log {
    pub(super) fn clear(&mut self) {
        self.leaves.clear();
        self.leaf_of_variable.clear();
        self.regions.clear();
        self.calls.clear();
        self.has_more_calls = false;
        self.sent = 0;
        self.sent_values.clear();
        self.set_up.clear();
        self.made.clear();
        self.blank_reads.clear();
        self.last_call = None;
        self.loses_memory = false;
        self.overstates_a_transfer = false;
        self.devices.clear();
        self.volatiles.clear();
        self.results.clear();
        self.arguments.clear();
        self.views.clear();
        self.messages.clear();
        self.unnamed.clear();
    }
}

impl Input {
    pub fn get(&self, leaf: &Leaf) -> u64 {
        self.object(leaf.object).read(leaf.offset, leaf.size)
    }

    /// For a sliding pointer or a length, `bits` counts elements of `element_size` bytes.
    pub fn set(&mut self, types: &dtl_ir::Types, leaf: &Leaf, bits: u64) {
        let in_bytes = |input: &Input, object: ObjectId| {
            (bits as u32 & 0xFF) * super::element_size(types, input.object(object).element)
        };
        match (leaf.shape, self.object(leaf.object).pointer(leaf.offset)) {
            (Shape::Length, _) => self.object_mut(leaf.object).size = in_bytes(self, leaf.object),
            (Shape::Pointer, _) if types.pointee(leaf.ty).is_none() => {
                self.object_mut(leaf.object).write(leaf.offset, 1, bits & super::flag_mask(types))
            }
            (Shape::Pointer, Some(Pointer::Into { object, slides, .. })) => {
                let offset = in_bytes(self, object);
                self.point(leaf, Pointer::Into { object, offset, slides });
            }
            (Shape::Pointer, Some(Pointer::Number(_))) => self.point(leaf, Pointer::Number(bits as i32)),
            (Shape::Pointer, _) => {}
            (Shape::Flag, _) => self.object_mut(leaf.object).write(leaf.offset, 1, bits & 1),
            (Shape::Number(_), _) => self.object_mut(leaf.object).write(leaf.offset, leaf.size, bits),
        }
    }

    pub fn pointer(&self, leaf: &Leaf) -> Option<Pointer> {
        self.object(leaf.object).pointer(leaf.offset).filter(|_| leaf.shape == Shape::Pointer)
    }

    pub fn point(&mut self, leaf: &Leaf, pointer: Pointer) {
        self.object_mut(leaf.object).set_pointer(leaf.offset, pointer);
    }
}
