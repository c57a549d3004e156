//! Random expressions as plain trees, which are evaluated without the arena.

use dtl_ir::{BinaryOperator, Comparison, FloatOperator, Scalar, float_bits, mask};
use dtl_smt::{Term, Terms, Variable};
use fastrand::Rng;

#[derive(Clone, Debug)]
pub enum Expression {
    Constant(u8, u64),
    Variable(u32, u8),
    Binary(BinaryOperator, u8, Box<[Self; 2]>),
    Overflows(BinaryOperator, u8, Box<[Self; 2]>),
    Compare(Comparison, Scalar, Box<[Self; 2]>),
    Float(FloatOperator, u8, Box<[Self; 2]>),
    Select(Box<[Self; 3]>),
    Extract(u8, u8, Box<Self>),
    Concat(u8, Box<[Self; 2]>),
    Convert(Scalar, Scalar, Box<Self>),
    Table(Vec<u64>, u8, Box<Self>),
}

impl Expression {
    pub fn value(&self, values: &[u64]) -> u64 {
        let both = |pair: &[Self; 2]| (pair[0].value(values), pair[1].value(values));
        match self {
            Self::Constant(_, bits) => *bits,
            Self::Variable(number, _) => values[*number as usize],
            Self::Binary(operator, width, pair) => {
                let (a, b) = both(pair);
                operator.apply(*width, a, b)
            }
            Self::Overflows(operator, width, pair) => {
                let (a, b) = both(pair);
                operator.overflows(*width, a, b).into()
            }
            Self::Compare(comparison, scalar, pair) => {
                let (a, b) = both(pair);
                comparison.apply(*scalar, a, b).into()
            }
            Self::Float(operator, width, pair) => {
                let (a, b) = both(pair);
                operator.apply(*width, a, b)
            }
            Self::Select(parts) => parts[2 - parts[0].value(values) as usize].value(values),
            Self::Extract(low, width, inner) => (inner.value(values) >> low) & mask(*width),
            Self::Concat(shift, pair) => {
                let (a, b) = both(pair);
                (a << shift) | b
            }
            Self::Convert(from, to, inner) => from.convert(*to, inner.value(values)),
            Self::Table(entries, _, index) => entries[index.value(values) as usize],
        }
    }

    pub fn term(&self, terms: &mut Terms) -> Term {
        let operands: &[Self] = match self {
            Self::Constant(..) | Self::Variable(..) => &[],
            Self::Binary(.., pair)
            | Self::Overflows(.., pair)
            | Self::Compare(.., pair)
            | Self::Float(.., pair)
            | Self::Concat(_, pair) => &pair[..],
            Self::Select(parts) => &parts[..],
            Self::Extract(.., inner) | Self::Convert(.., inner) | Self::Table(.., inner) => std::slice::from_ref(inner),
        };
        let built: Vec<Term> = operands.iter().map(|operand| operand.term(terms)).collect();
        match self {
            Self::Constant(width, bits) => terms.constant(*width, *bits),
            Self::Variable(number, width) => terms.variable(Variable(*number), *width),
            Self::Binary(operator, ..) => terms.binary(*operator, built[0], built[1]),
            Self::Overflows(operator, ..) => terms.overflows(*operator, built[0], built[1]),
            Self::Compare(comparison, scalar, _) => terms.compare(*comparison, *scalar, built[0], built[1]),
            Self::Float(operator, ..) => terms.float(*operator, built[0], built[1]),
            Self::Select(_) => terms.select(built[0], built[1], built[2]),
            Self::Extract(low, width, _) => terms.extract(built[0], *low, *width),
            Self::Concat(..) => terms.concat(built[0], built[1]),
            Self::Convert(from, to, _) => terms.convert(*from, *to, built[0]),
            Self::Table(entries, width, _) => terms.table(entries, *width, built[0]),
        }
    }
}

const BINARY: [BinaryOperator; 17] = {
    use BinaryOperator::*;
    [
        Add,
        Add,
        Add,
        Subtract,
        Subtract,
        Subtract,
        Multiply,
        DivideUnsigned,
        DivideSigned,
        RemainderUnsigned,
        RemainderSigned,
        And,
        Or,
        Xor,
        ShiftLeft,
        ShiftRightUnsigned,
        ShiftRightSigned,
    ]
};
const COMPARISONS: [Comparison; 6] = {
    use Comparison::*;
    [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]
};

pub struct Generator {
    pub random: Rng,
    /// The width of each variable.
    pub variables: Vec<u8>,
    widths: Vec<u8>,
    has_floats: bool,
    /// Reusing expressions brings out the rules that need equal operands.
    made: Vec<(u8, u32, Expression)>,
}

impl Generator {
    pub fn new(seed: u64, variables: &[u8], widths: &[u8], has_floats: bool) -> Self {
        Self {
            random: Rng::with_seed(seed),
            variables: variables.into(),
            widths: widths.into(),
            has_floats,
            made: Vec::new(),
        }
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn bits(&mut self, width: u8) -> u64 {
        let (power, small, any) = (1u64 << self.random.u8(..width), self.random.u64(..9), self.random.u64(..));
        let sign = 1u64 << (width - 1);
        self.one_of(&[0, small, small, small.wrapping_neg(), power, power - 1, !(power - 1), sign, sign - 1, any, any])
            & mask(width)
    }

    pub fn values(&mut self) -> Vec<u64> {
        self.variables.clone().into_iter().map(|width| self.bits(width)).collect()
    }

    pub fn width(&mut self) -> u8 {
        self.one_of(&self.widths.clone())
    }

    fn integer(&mut self, width: u8) -> Scalar {
        self.one_of(&[Scalar::signed(width), Scalar::unsigned(width)])
    }

    fn pair(&mut self, width: u8, depth: u32) -> Box<[Expression; 2]> {
        let second = if self.random.u8(..3) == 0 {
            Expression::Constant(width, self.bits(width))
        } else {
            self.expression(width, depth)
        };
        Box::new([self.expression(width, depth), second])
    }

    fn float(&mut self, width: u8, depth: u32) -> Expression {
        match self.random.u8(..6) {
            0 | 1 => Expression::Constant(
                width,
                float_bits(self.one_of(&[0.0, -0.0, 1.0, -2.5, 1e10, f64::INFINITY, f64::NAN]), width),
            ),
            2 if depth > 0 => {
                let operator = self.one_of(&[
                    FloatOperator::Add,
                    FloatOperator::Subtract,
                    FloatOperator::Multiply,
                    FloatOperator::Divide,
                ]);
                Expression::Float(
                    operator,
                    width,
                    Box::new([self.float(width, depth - 1), self.float(width, depth - 1)]),
                )
            }
            3 if depth > 0 => {
                let from = self.one_of(&[Scalar::signed(32), Scalar::unsigned(64), Scalar::float(96 - width)]);
                Expression::Convert(from, Scalar::float(width), Box::new(self.expression(from.width, 0)))
            }
            _ => self.expression(width, 0),
        }
    }

    pub fn condition(&mut self, depth: u32) -> Expression {
        let (width, comparison) = (self.width(), self.one_of(&COMPARISONS));
        match self.random.u8(..8) {
            0 => Expression::Overflows(self.one_of(&BINARY[2..11]), width, self.pair(width, depth)),
            1..=4 if self.has_floats => {
                let width = self.one_of(&[32, 64]);
                Expression::Compare(
                    comparison,
                    Scalar::float(width),
                    Box::new([self.float(width, depth), self.float(width, depth)]),
                )
            }
            _ => Expression::Compare(comparison, self.integer(width), self.pair(width, depth)),
        }
    }

    pub fn expression(&mut self, width: u8, depth: u32) -> Expression {
        let fitting = self.made.iter().filter(|made| made.0 == width && made.1 <= depth).collect::<Vec<_>>();
        if !fitting.is_empty() && self.random.u8(..3) == 0 {
            return fitting[self.random.usize(..fitting.len())].2.clone();
        }
        let expression = self.fresh(width, depth);
        self.made.push((width, depth, expression.clone()));
        expression
    }

    fn fresh(&mut self, width: u8, depth: u32) -> Expression {
        let other = self.width();
        let Some(depth) = depth.checked_sub(1) else {
            let number = self.random.usize(..self.variables.len());
            let variable = Expression::Variable(number as u32, self.variables[number]);
            return Expression::Convert(
                self.integer(self.variables[number]),
                Scalar::unsigned(width),
                Box::new(variable),
            );
        };
        match self.random.u8(..14) {
            0..=6 if width == 1 => self.condition(depth),
            0 | 1 => {
                let arms = self.pair(width, depth);
                let first = self.random.usize(..2);
                Expression::Select(Box::new([self.expression(1, depth), arms[first].clone(), arms[1 - first].clone()]))
            }
            2 | 3 if other > width => {
                Expression::Extract(self.random.u8(..=other - width), width, Box::new(self.expression(other, depth)))
            }
            2 | 3 if other < width => Expression::Concat(
                other,
                Box::new([self.expression(width - other, depth), self.expression(other, depth)]),
            ),
            4 | 5 => Expression::Convert(
                self.integer(other),
                Scalar::unsigned(width),
                Box::new(self.expression(other, depth)),
            ),
            6 if self.has_floats && width >= 8 => {
                Expression::Convert(Scalar::float(64), self.integer(width), Box::new(self.expression(64, 0)))
            }
            6 => Expression::Table(
                (0..8).map(|_| self.bits(width)).collect(),
                width,
                Box::new(self.expression(3, depth)),
            ),
            7 => self.fresh(width, 0),
            _ => Expression::Binary(self.one_of(&BINARY), width, self.pair(width, depth)),
        }
    }
}
