//! `$malloc`, `$calloc` and `$realloc`: answers that give a real block of the size that the call asks for.

use dtl_ir::{FunctionType, TypeId, Types};
use dtl_vm::memory::{PLAIN, UNINITIALISED};
use dtl_vm::{Environment, Machine, Stop, StubCall, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AllocatorKind {
    Malloc,
    Calloc,
    Realloc,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Allocator {
    pub kind: AllocatorKind,
    /// The positions of the arguments whose product is the size.
    pub factors: Vec<usize>,
    /// The position of the block that `$realloc` moves.
    pub old: Option<usize>,
}

impl AllocatorKind {
    pub const ALL: [Self; 3] = [Self::Malloc, Self::Calloc, Self::Realloc];

    pub fn name(self) -> &'static str {
        match self {
            Self::Malloc => "malloc",
            Self::Calloc => "calloc",
            Self::Realloc => "realloc",
        }
    }
}

impl Allocator {
    /// `None` if a function of this type cannot be such an allocator.
    pub fn new(kind: AllocatorKind, types: &Types, signature: &FunctionType) -> Option<Self> {
        types.pointee(signature.result).filter(|&target| types.function(target).is_none())?;
        let positions = |is_wanted: &dyn Fn(TypeId) -> bool| -> Vec<usize> {
            (0..signature.parameters.len()).filter(|&position| is_wanted(signature.parameters[position])).collect()
        };
        let is_size =
            |ty| types.integer(ty).is_some_and(|own| !own.is_signed && own.bytes == types.layout.pointer_bytes);
        let mut factors = positions(&is_size);
        if factors.is_empty() {
            factors = positions(&|ty| types.integer(ty).is_some());
            factors.truncate(if kind == AllocatorKind::Calloc { 2 } else { 1 });
        }
        let first = *factors.first()?;
        let old = positions(&|ty| types.same(ty, signature.result)).into_iter().rfind(|&position| position < first);
        match kind {
            // Where there are two sizes, the first is that of the old block.
            AllocatorKind::Realloc => Some(Self { kind, factors: vec![*factors.last()?], old: Some(old?) }),
            _ => Some(Self { kind, factors, old: None }),
        }
    }

    pub fn allocate(
        &self,
        machine: &mut Machine,
        environment: &mut dyn Environment,
        call: &StubCall,
    ) -> Result<Value, Stop> {
        let argument = |position: usize| call.arguments.get(position).copied().unwrap_or_default();
        let size = match self.factors[..] {
            [only] => argument(only),
            _ => self.factors.iter().fold(1u64, |size, &at| size.saturating_mul(argument(at).bits)).into(),
        };
        match self.old {
            Some(old) => machine.reallocate(environment, argument(old), size),
            None => {
                machine.allocate_on_heap(size, if self.kind == AllocatorKind::Calloc { PLAIN } else { UNINITIALISED })
            }
        }
    }
}
