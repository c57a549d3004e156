//! One operation of a term, and its value on concrete operands.

use dtl_ir::{BinaryOperator, Comparison, FloatOperator, Scalar, mask, sign_extend};

/// An input of a run. The caller numbers them densely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(pub u32);

/// A function of up to three floats of one width, of which nothing is known but its results, such as `hypot`.
#[derive(Debug)]
pub struct RealFunction {
    pub name: &'static str,
    pub arity: usize,
    pub width: u8,
    pub apply: fn([u64; 3]) -> u64,
}

impl PartialEq for RealFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for RealFunction {}

impl std::hash::Hash for RealFunction {
    fn hash<Hasher: std::hash::Hasher>(&self, hasher: &mut Hasher) {
        self.name.hash(hasher);
    }
}

/// There is no negation or zero extension: they are `Xor` with ones and `Concat` with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Constant(u64),
    Variable(Variable),
    Binary(BinaryOperator),
    Overflows(BinaryOperator),
    Equal,
    Less {
        signed: bool,
    },
    Select,
    Extract {
        low: u8,
    },
    Concat,
    SignExtend,
    /// An index past the end reads the last entry.
    Table(u32),
    /// Only `Equal`, `Less` and `LessOrEqual`.
    FloatCompare(Comparison),
    Float(FloatOperator),
    Real(&'static RealFunction),
    /// At least one side is a float.
    Convert {
        from: Scalar,
        to: Scalar,
    },
}

/// Operands are positions in the vector that holds the node. Position 0 is a filler for those that are not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub operator: Operator,
    pub width: u8,
    /// The width of the first operand.
    pub operand_width: u8,
    pub operands: [u32; 3],
}

/// In two words and the operator, since every step of a run with terms looks up a node.
impl std::hash::Hash for Node {
    #[inline(always)]
    fn hash<Hasher: std::hash::Hasher>(&self, hasher: &mut Hasher) {
        let [first, second, third] = self.operands.map(u64::from);
        (self.operator, first << 32 | second, third << 8 | u64::from(self.width)).hash(hasher);
    }
}

impl Node {
    pub const FILLER: Self = Self { operator: Operator::Constant(0), width: 1, operand_width: 1, operands: [0; 3] };

    pub fn used_operands(&self) -> impl Iterator<Item = usize> + use<> {
        self.operands.into_iter().take_while(|&operand| operand != 0).map(|operand| operand as usize)
    }

    /// The entries of `side_table` that belong to the operands.
    #[inline(always)]
    pub fn gather<T: Copy>(&self, side_table: &[T]) -> [T; 3] {
        let [first, second, third] = self.operands;
        [side_table[first as usize], side_table[second as usize], side_table[third as usize]]
    }

    /// The width of the low part of a `Concat`.
    pub fn low_width(&self) -> u8 {
        self.width - self.operand_width
    }

    pub fn reads_floats(&self) -> bool {
        match self.operator {
            Operator::FloatCompare(_) | Operator::Float(_) | Operator::Real(_) => true,
            Operator::Convert { from, .. } => from.domain == dtl_ir::Domain::Float,
            _ => false,
        }
    }

    /// The result for these operands. A variable takes its value as the first operand.
    #[inline(always)]
    pub fn apply(&self, [first, second, third]: [u64; 3], tables: &[Box<[u64]>]) -> u64 {
        let inner = self.operand_width;
        match self.operator {
            Operator::Constant(bits) => bits,
            Operator::Variable(_) => first & mask(self.width),
            Operator::Binary(operator) => operator.apply(self.width, first, second),
            Operator::Overflows(operator) => operator.overflows(inner, first, second).into(),
            Operator::Equal => (first == second).into(),
            Operator::Less { signed: false } => (first < second).into(),
            Operator::Less { signed: true } => (sign_extend(first, inner) < sign_extend(second, inner)).into(),
            Operator::Select if first != 0 => second,
            Operator::Select => third,
            Operator::Extract { low } => (first >> low) & mask(self.width),
            Operator::Concat => (first << self.low_width()) | second,
            Operator::SignExtend => sign_extend(first, inner) as u64 & mask(self.width),
            Operator::Table(table) => {
                let entries = &tables[table as usize];
                entries[first.min(entries.len() as u64 - 1) as usize]
            }
            Operator::FloatCompare(comparison) => comparison.apply(Scalar::float(inner), first, second).into(),
            Operator::Float(operator) => operator.apply(self.width, first, second),
            Operator::Real(function) => (function.apply)([first, second, third]),
            Operator::Convert { from, to } => from.convert(to, first),
        }
    }
}

/// A variable that the caller has no value for is zero.
pub(super) fn value_of(variable: Variable, values: &[u64]) -> u64 {
    values.get(variable.0 as usize).copied().unwrap_or(0)
}

pub(super) fn sign_bit(width: u8) -> u64 {
    1 << (width - 1)
}

/// The inverse of an odd number modulo 2^64, by Newton's iteration, which doubles the correct bits each time.
pub(super) fn modular_inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))))
}
