//! A function's body: blocks of operations, each block with one exit.

use super::{BinaryOperator, Comparison, ConditionId, FloatOperator, GoalId, Scalar, Span, TypeId, typed_index};

typed_index!(BlockId);
typed_index!(
    /// Holds one scalar, and may be assigned many times. No register is read before it is written.
    Register
);
typed_index!(
    /// A local object in memory, alive for the whole call.
    SlotId
);

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// One per parameter. For a struct or union, it holds the address of a copy that the caller made.
    pub parameters: Vec<Register>,
    /// Where a function that returns a struct or union must put it.
    pub result_address: Option<Register>,
    pub register_count: u32,
    pub slots: Vec<Slot>,
    /// The first block is the entry.
    pub blocks: Vec<Block>,
    pub entry_goal: GoalId,
    /// The operations only come near to what the compiled code computes, as they do for `long double`.
    pub is_approximate: bool,
    /// It expects an interrupt or another thread to change memory: it uses a volatile or an atomic, or has a barrier.
    pub is_interruptible: bool,
}

/// A local that is an aggregate, is volatile, has its address taken, or may be read before it is written.
#[derive(Clone, Debug)]
pub struct Slot {
    /// Empty for a temporary.
    pub name: String,
    pub ty: TypeId,
    /// Holds the slot's address from the function's entry on.
    pub address: Register,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
    pub exit_span: Span,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub operation: Operation,
    /// For a load or a store, the span of the lvalue.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(Register),
    /// Zero-extended bits. The address of a variable or a function is one too: see [`super::address`].
    Constant(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub comparison: Comparison,
    pub scalar: Scalar,
    pub left: Operand,
    pub right: Operand,
}

impl Test {
    /// The test that holds exactly when this one does not. The order of floats has none.
    pub fn negation(self) -> Option<Self> {
        let has_one = self.scalar.domain != super::Domain::Float || !self.comparison.is_ordering();
        has_one.then_some(Self { comparison: self.comparison.opposite(), ..self })
    }
}

/// The place of a bit-field, counted from the lowest bit of the byte at its address, or on a big-endian target from the
/// highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitField {
    /// Below 8.
    pub shift: u8,
    pub width: u8,
}

#[derive(Clone, Debug)]
pub enum Operation {
    Move {
        to: Register,
        from: Operand,
    },
    /// Both operands have the scalar's width, but a shift's count is any unsigned 64-bit value. Division and shifts are
    /// always checked; `+`, `-` and `*` are checked for overflow when the scalar is signed.
    Binary {
        to: Register,
        operator: BinaryOperator,
        scalar: Scalar,
        left: Operand,
        right: Operand,
    },
    Float {
        to: Register,
        operator: FloatOperator,
        width: u8,
        left: Operand,
        right: Operand,
    },
    /// Gives 0 or 1, and is no goal.
    Compare {
        to: Register,
        test: Test,
    },
    /// A conversion from a pointer tells the interpreter that a value now depends on an address.
    Convert {
        to: Register,
        from: Operand,
        source: Scalar,
        target: Scalar,
    },
    /// `base + index * scale`, with a signed 64-bit index.
    Offset {
        to: Register,
        base: Operand,
        index: Operand,
        scale: i64,
    },
    /// The signed distance in bytes.
    Distance {
        to: Register,
        left: Operand,
        right: Operand,
    },
    /// The 64-bit `index` must be below `limit`, as unsigned.
    CheckIndex {
        index: Operand,
        limit: Operand,
    },
    /// Says that what a pointer points to is taken as a `target`, by a cast or as a member of a union, so that an input
    /// can take that type.
    View {
        pointer: Operand,
        target: TypeId,
    },
    /// Reads 8, 16, 32 or 64 bits at `address + offset`.
    Load {
        to: Register,
        address: Operand,
        offset: u32,
        scalar: Scalar,
        /// It is volatile or atomic, so it may give another value each time.
        is_volatile: bool,
    },
    Store {
        address: Operand,
        offset: u32,
        scalar: Scalar,
        value: Operand,
    },
    /// Gives the field zero-extended.
    LoadBits {
        to: Register,
        address: Operand,
        offset: u32,
        field: BitField,
    },
    /// Stores the low bits of the value.
    StoreBits {
        address: Operand,
        offset: u32,
        field: BitField,
        value: Operand,
    },
    /// Copies an aggregate, uninitialised bytes included.
    Copy {
        destination: Operand,
        source: Operand,
        size: u64,
    },
    Zero {
        destination: Operand,
        size: u64,
    },
    /// Makes a slot uninitialised again: where its declaration is reached inside a loop, and where its block ends.
    Forget {
        slot: SlotId,
        has_ended: bool,
    },
    /// Uninitialised bytes that live until the function returns: a variable-length array, or `alloca`.
    Allocate {
        to: Register,
        size: Operand,
    },
    Call(Box<Call>),
    /// `va_start`: makes the `va_list` at this address refer to the function's extra arguments. Copying it is `va_copy`.
    VariadicStart {
        list: Operand,
    },
    /// `va_arg`. For a struct or union it gives the argument's address.
    VariadicNext {
        to: Register,
        list: Operand,
        ty: TypeId,
    },
    /// Reaches an outcome of a condition without branching on it. Criteria beyond branches are made of these.
    Probe {
        test: Test,
        condition: ConditionId,
    },
}

#[derive(Clone, Debug)]
pub struct Call {
    /// A function's address, constant for a direct call.
    pub callee: Operand,
    /// The function type through which the call is made.
    pub signature: TypeId,
    pub arguments: Vec<Argument>,
    pub result: CallResult,
    /// The source text of the callee's expression.
    pub callee_span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// For a struct or union, the address of a copy.
    pub value: Operand,
    /// The type that is passed, after conversion or promotion.
    pub ty: TypeId,
    /// What a pointer pointed to before it was converted to the parameter's type, such as `void *`.
    pub pointee: Option<TypeId>,
}

#[derive(Clone, Copy, Debug)]
pub enum CallResult {
    Unused,
    Register(Register),
    /// The address at which a struct or union is to be returned.
    Memory(Operand),
}

#[derive(Clone, Debug)]
pub enum Exit {
    Jump(BlockId),
    Branch {
        test: Test,
        condition: ConditionId,
        if_true: BlockId,
        if_false: BlockId,
    },
    Switch(Box<Switch>),
    /// Without a value in a function that has a result, using that result is undefined.
    Return(Option<Operand>),
    /// `__builtin_unreachable()`.
    Unreachable,
    /// A construct that we cannot model ends this path, for this reason.
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub value: Operand,
    pub scalar: Scalar,
    pub cases: Vec<Case>,
    pub default: Edge,
}

/// The values from `low` to `high`, both included, in the order of the switch's scalar.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub low: u64,
    pub high: u64,
    pub edge: Edge,
}

/// Labels that stand on one statement share an edge, as they do for gcov.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: BlockId,
    pub goal: GoalId,
}

impl Exit {
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Jump(target) => vec![*target],
            Self::Branch { if_true, if_false, .. } => vec![*if_true, *if_false],
            Self::Switch(switch) => {
                switch.cases.iter().map(|case| case.edge.target).chain([switch.default.target]).collect()
            }
            Self::Return(_) | Self::Unreachable | Self::Unsupported(_) => Vec::new(),
        }
    }
}
