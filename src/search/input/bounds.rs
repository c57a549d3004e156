//! Where an argument's array ends by the customs of C: at its length argument, or at its NUL. An input grows past that
//! like any other, unless it is held to its [`Bound`].

use super::runner::InputEnvironment;
use super::{Input, Log, ObjectId, Pointer, Shape, element_size};
use crate::table::roles;
use dtl_ir::{FunctionId, Program, Rank, address};
use dtl_vm::Stop;
use dtl_vm::memory::{Memory, UNREAD};

/// For the pointer argument at a position of the last step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bound {
    pub position: usize,
    /// The position of the number of its elements. `None` for a string.
    pub length: Option<usize>,
}

impl Bound {
    /// What the names and types of a function's parameters suggest.
    pub fn all_of(program: &Program, function: FunctionId) -> Vec<Self> {
        let (types, parameters) = (&program.types, &program.signature(function).parameters);
        let is_length = |position: usize| {
            parameters.get(position).is_some_and(|&ty| types.integer(ty).is_some())
                && program.parameter_name(function, position).is_some_and(roles::is_length)
        };
        let bound = |(position, &ty): (usize, &dtl_ir::TypeId)| {
            let target = types.pointee(ty).filter(|&target| types.function(target).is_none())?;
            // With two such numbers, as `qsort` has them, one is the size of an element.
            let has_two = types.is_void(target)
                && parameters.get(position + 1).is_some_and(|next| parameters.get(position + 2) == Some(next));
            if is_length(position + 1)
                && !(is_length(position + 2) || has_two)
                && (types.size(target).is_some() || types.is_void(target))
            {
                return Some(Self { position, length: Some(position + 1) }).filter(|_| types.record(target).is_none());
            }
            let is_text = types.integer(target).is_some_and(|own| own.rank == Rank::PlainChar);
            (is_text && !(0..parameters.len()).any(is_length)).then_some(Self { position, length: None })
        };
        // All of a `char name[16]` is there, whatever it holds.
        let is_open = |&(position, _): &(usize, _)| program.parameter_length(function, position).is_none();
        parameters.iter().enumerate().filter(is_open).filter_map(bound).collect()
    }

    pub fn object(self, input: &Input) -> Option<ObjectId> {
        match input.object(*input.steps.last()?.arguments.get(self.position)?).pointer(0)? {
            Pointer::Into { object, offset: 0, .. } => Some(object),
            _ => None,
        }
    }

    /// The object that holds the length, and the size of that number.
    pub fn length_holder(self, program: &Program, input: &Input) -> Option<(ObjectId, u32)> {
        let holder = *input.steps.last()?.arguments.get(self.length?)?;
        Some((holder, element_size(&program.types, input.object(holder).element)))
    }

    /// The bytes that a length counts as one. Behind a `void *` it counts bytes.
    pub fn stride(self, program: &Program, input: &Input) -> Option<u32> {
        let pointer = input.object(*input.steps.last()?.arguments.get(self.position)?).element;
        Some(element_size(&program.types, program.types.pointee(pointer)?))
    }

    /// How many bytes the caller has promised. `None` for none, or for more than an input can have.
    pub fn size(self, program: &Program, input: &Input) -> Option<u32> {
        let bytes = &input.object(self.object(input)?).bytes;
        let size = match self.length_holder(program, input) {
            Some((holder, size)) => {
                input.object(holder).read(0, size).checked_mul(self.stride(program, input)?.into())?
            }
            None => bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()) as u64 + 1,
        };
        (1..=super::OBJECT_LIMIT).contains(&size).then_some(size as u32)
    }

    /// How many bytes a run has used. A string may have room to be written past its end, so there only reads count.
    pub fn extent(self, input: &Input, log: &Log, memory: &Memory) -> Option<u32> {
        let object = self.object(input)?;
        let leaves = log.leaves.iter().filter(|leaf| leaf.object == object && leaf.shape != Shape::Length);
        let read = leaves.map(|leaf| leaf.offset + leaf.size).max().unwrap_or(0);
        let block = log.regions.iter().find(|region| region.object == object).filter(|_| self.length.is_some());
        let is_alive = |region: &&super::Region| !memory.is_freed(address::of_object(region.memory));
        let written = block
            .filter(is_alive)
            .and_then(|region| memory.states(region.memory).iter().rposition(|&state| state != UNREAD));
        Some(read.max(written.map_or(0, |last| last as u32 + 1)))
    }
}

impl InputEnvironment<'_> {
    /// Before a run: cuts the array that the input holds to its bound.
    pub fn apply_bound(&mut self) -> Result<(), Stop> {
        let Some(bound) = self.input.bound else { return Ok(()) };
        let (object, size) =
            bound.object(&self.input).zip(bound.size(self.program, &self.input)).ok_or(Stop::Rejected)?;
        self.input.object_mut(object).size = size;
        Ok(())
    }
}

impl Input {
    pub fn is_bounded(&self, object: ObjectId) -> bool {
        self.bound.is_some_and(|bound| bound.object(self) == Some(object))
    }
}
