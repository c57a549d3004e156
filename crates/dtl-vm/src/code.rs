//! The IR flattened for speed: one array of instructions, whose operands are all places in a frame.

use dtl_ir::{
    BinaryOperator, BitField, Comparison, Domain, FloatOperator, FunctionId, GoalId, Scalar, Span, TypeId, mask,
};

use super::builtins::Builtin;

/// An index into a frame: the function's registers, then its constants.
pub type Cell = u32;
/// An index into [`Code::instructions`].
pub type Site = u32;

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// The addresses near NULL at which the program has registers, as an AVR does.
    pub low_registers: std::ops::Range<u64>,
    pub(super) instructions: Vec<Instruction>,
    /// Beside each instruction: what it computes, if it only reads and writes cells.
    pub(super) computations: Vec<Option<Computation>>,
    pub(super) sources: Vec<(FunctionId, Span)>,
    pub(super) functions: Vec<Callable>,
    pub(super) calls: Vec<CallSite>,
    pub(super) switches: Vec<SwitchTable>,
    pub(super) reasons: Vec<String>,
    pub(super) opposites: Vec<Option<GoalId>>,
}

impl Code {
    pub fn source(&self, site: Site) -> (FunctionId, Span) {
        self.sources[site as usize]
    }

    /// The first instruction of a function that has a body.
    pub fn entry(&self, function: FunctionId) -> Site {
        if let Callable::Body(routine) = &self.functions[function.index()] { routine.entry } else { 0 }
    }

    /// Whether the instruction branches on the order of two values, as a test of a range does.
    pub fn tests_order(&self, site: Site) -> bool {
        matches!(self.instructions[site as usize], Instruction::Branch(branch) | Instruction::CarefulBranch(branch) if branch.comparison.is_ordering())
    }

    pub fn divides(&self, site: Site) -> bool {
        matches!(self.instructions[site as usize], Instruction::Divide(..))
    }

    /// The other outcome of a goal's condition.
    pub fn opposite(&self, goal: GoalId) -> Option<GoalId> {
        self.opposites.get(goal.index()).copied().flatten()
    }
}

#[derive(Clone, Debug)]
pub(super) enum Callable {
    Body(Routine),
    Builtin(Builtin),
    Stub,
    /// A harmless library function that we have no model of.
    Unmodelled,
}

#[derive(Clone, Debug)]
pub(super) struct Routine {
    pub entry: Site,
    pub entry_goal: GoalId,
    pub register_count: u32,
    pub constants: Vec<u64>,
    /// Each parameter's cell, and the bits of an argument that belong in it.
    pub parameters: Vec<(Cell, u64)>,
    pub result_address: Option<Cell>,
    /// The cell for each slot's address, and its size.
    pub slots: Vec<(Cell, u64)>,
    pub is_variadic: bool,
    pub has_result: bool,
}

impl Routine {
    pub fn cell_count(&self) -> usize {
        self.register_count as usize + self.constants.len()
    }
}

#[derive(Clone, Debug)]
pub(super) struct CallSite {
    pub callee: Cell,
    pub signature: TypeId,
    pub arguments: Vec<Cell>,
    pub types: Vec<ArgumentType>,
    pub result: Option<Cell>,
    pub result_address: Option<Cell>,
    /// A call that a library model makes never draws on a row's answers.
    pub is_internal: bool,
    /// The unit's own code makes it.
    pub is_in_unit: bool,
    /// The callee, if it is named and no NULL among the arguments has to be counted.
    pub plain_callee: Option<FunctionId>,
}

#[derive(Clone, Copy, Debug)]
pub struct ArgumentType {
    pub ty: TypeId,
    /// What a pointer pointed to before it was converted to the parameter's type.
    pub pointee: Option<TypeId>,
    /// No prototype gives its type.
    pub is_extra: bool,
}

#[derive(Clone, Debug)]
pub(super) struct SwitchTable {
    pub value: Cell,
    pub scalar: Scalar,
    /// Sorted by value.
    pub cases: Vec<SwitchCase>,
    pub default: (Site, GoalId),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SwitchCase {
    pub low: u64,
    pub high: u64,
    pub edge: (Site, GoalId),
}

impl SwitchTable {
    pub fn edge(&self, bits: u64) -> (Site, GoalId) {
        let next = self.cases.partition_point(|case| Comparison::Less.apply(self.scalar, case.high, bits));
        let case = self.cases.get(next).filter(|case| Comparison::LessOrEqual.apply(self.scalar, case.low, bits));
        case.map_or(self.default, |case| case.edge)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Computation {
    pub to: Cell,
    pub left: Cell,
    pub right: Cell,
    pub formula: Formula,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Formula {
    Move,
    Binary(BinaryOperator, Scalar),
    Float(FloatOperator, u8),
    Compare(Comparison, Scalar),
    Convert(Scalar, Scalar),
    Offset(i64),
}

impl Formula {
    /// The result, whether or not C defines it.
    #[inline(always)]
    pub fn apply(self, left: u64, right: u64) -> u64 {
        match self {
            Self::Move => left,
            Self::Binary(operator, scalar) => operator.apply(scalar.width, left, right),
            Self::Float(operator, width) => operator.apply(width, left, right),
            Self::Compare(comparison, scalar) => u64::from(comparison.apply(scalar, left, right)),
            Self::Convert(source, target) => source.convert(target, left),
            Self::Offset(scale) => left.wrapping_add(right.wrapping_mul(scale as u64)),
        }
    }
}

/// The operands of the instructions that are common enough to have a case of their own in the interpreter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operands {
    pub to: Cell,
    pub left: Cell,
    pub right: Cell,
    pub width: u8,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub value: Cell,
    pub address: Cell,
    pub offset: u32,
    pub scalar: Scalar,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    pub left: Cell,
    pub right: Cell,
    pub comparison: Comparison,
    pub scalar: Scalar,
    /// Bit 0, 1 or 2 is set if the test holds when the left side is less, equal or greater.
    pub accepts: u8,
    /// The goal for false; the next one is for true.
    pub first_goal: u32,
    /// For false, then for true.
    pub targets: [Site; 2],
}

impl Branch {
    /// Compares integers or pointers with no jump of its own.
    #[inline(always)]
    pub fn holds_for_integers(&self, left: u64, right: u64) -> bool {
        let sign = u64::from(self.scalar.domain == Domain::Signed) << (self.scalar.width - 1);
        let (left, right) = (left ^ sign, right ^ sign);
        self.accepts >> (u8::from(left >= right) + u8::from(left > right)) & 1 == 1
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    Move(Operands),
    Add(Operands),
    AddSigned(Operands),
    /// The same for 32 bits.
    AddInt(Operands),
    Subtract(Operands),
    SubtractSigned(Operands),
    Multiply(Operands),
    MultiplySigned(Operands),
    And(Operands),
    Or(Operands),
    Xor(Operands),
    ShiftLeft(Operands),
    ShiftRightUnsigned(Operands),
    ShiftRightSigned(Operands),
    Divide(Operands, BinaryOperator),
    Float(Operands, FloatOperator),
    Truncate(Operands),
    SignExtend(Operands, u8),
    Offset(Operands, i64),
    /// Any other computation: see [`Code::computations`].
    Compute,
    Distance(Operands),
    CheckIndex {
        index: Cell,
        limit: Cell,
    },
    View {
        pointer: Cell,
        target: TypeId,
    },
    Load8(Access),
    Load16(Access),
    Load32(Access),
    Load64(Access),
    /// Of a narrow pointer, or of a big-endian number.
    LoadEncoded(Access),
    LoadVolatile(Access),
    Store8(Access),
    Store16(Access),
    Store32(Access),
    Store64(Access),
    StoreEncoded(Access),
    /// From a narrow pointer to a number of its width, and back.
    Narrow(Operands),
    Widen(Operands),
    LoadBits(Access, BitField),
    StoreBits(Access, BitField),
    Copy {
        destination: Cell,
        source: Cell,
        size: u64,
    },
    Zero {
        destination: Cell,
        size: u64,
    },
    Forget {
        has_ended: bool,
        address: Cell,
    },
    Allocate {
        to: Cell,
        size: Cell,
    },
    Call(u32),
    VariadicStart {
        list: Cell,
    },
    VariadicNext {
        to: Cell,
        list: Cell,
        ty: TypeId,
    },
    Probe(Branch),
    Jump(Site),
    Branch(Branch),
    /// `==` or `!=` on integers or pointers.
    EqualityBranch(Branch),
    /// On floats, or on the order of pointers.
    CarefulBranch(Branch),
    Switch(u32),
    Return(Option<Cell>),
    Unreachable,
    Unsupported(u32),
}

impl Instruction {
    /// The quickest instruction that carries out a computation.
    pub fn for_computation(Computation { to, left, right, formula }: Computation) -> Self {
        let operands = |width| Operands { to, left, right, width };
        match formula {
            Formula::Move => Self::Move(operands(64)),
            Formula::Offset(scale) => Self::Offset(operands(64), scale),
            Formula::Float(operator, width) => Self::Float(operands(width), operator),
            Formula::Binary(operator, scalar) => {
                let (operands, is_signed) = (operands(scalar.width), scalar.domain == Domain::Signed);
                match operator {
                    BinaryOperator::Add if is_signed && scalar.width == 32 => Self::AddInt(operands),
                    BinaryOperator::Add if is_signed => Self::AddSigned(operands),
                    BinaryOperator::Add => Self::Add(operands),
                    BinaryOperator::Subtract if is_signed => Self::SubtractSigned(operands),
                    BinaryOperator::Subtract => Self::Subtract(operands),
                    BinaryOperator::Multiply if is_signed => Self::MultiplySigned(operands),
                    BinaryOperator::Multiply => Self::Multiply(operands),
                    BinaryOperator::And => Self::And(operands),
                    BinaryOperator::Or => Self::Or(operands),
                    BinaryOperator::Xor => Self::Xor(operands),
                    BinaryOperator::ShiftLeft => Self::ShiftLeft(operands),
                    BinaryOperator::ShiftRightUnsigned => Self::ShiftRightUnsigned(operands),
                    BinaryOperator::ShiftRightSigned => Self::ShiftRightSigned(operands),
                    _ => Self::Divide(operands, operator),
                }
            }
            Formula::Convert(source, target) => match (source.domain, target.domain) {
                (Domain::Float | Domain::Pointer, _) | (_, Domain::Float | Domain::Pointer) => Self::Compute,
                (Domain::Signed, _) => Self::SignExtend(operands(target.width), source.width),
                (Domain::Unsigned, _) if mask(source.width) <= mask(target.width) => Self::Move(operands(64)),
                (Domain::Unsigned, _) => Self::Truncate(operands(target.width)),
            },
            Formula::Compare(..) => Self::Compute,
        }
    }
}
