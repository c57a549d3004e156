//! Boundary values: for each ordering comparison, a goal where it only just holds and one where it only just fails.

use rustc_hash::FxHashMap;

use super::Prober;
use dtl_ir::{
    BinaryOperator, Comparison, ConstructKind, Domain, Exit, GoalKind, Operand, Operation, Program, Scalar, Span, Test,
    float_bits, float_value, mask,
};

pub fn instrument(program: &mut Program) {
    let strides = program.constructs.iter().filter_map(|construct| match construct.kind {
        ConstructKind::Comparison { stride, .. } => Some((construct.span, stride?)),
        _ => None,
    });
    let strides: FxHashMap<Span, u64> = strides.collect();
    for function in program.own_functions() {
        Prober::edit(program, function, |prober| {
            (0..prober.body.blocks.len()).for_each(|block| probe_exit(prober, block, &strides));
        });
    }
}

fn probe_exit(prober: &mut Prober, block: usize, strides: &FxHashMap<Span, u64>) {
    let Exit::Branch { test, condition, .. } = prober.body.blocks[block].exit else { return };
    let compared = prober.program.condition(condition).clone();
    if !test.comparison.is_ordering() || !prober.program.is_own_goal(compared.first_goal) {
        return;
    }
    prober.span = compared.span;
    // The outcome changes between the operands being equal, and `lower` being one step below `upper`.
    let (lower, upper) = match test.comparison {
        Comparison::Less | Comparison::GreaterOrEqual => (test.left, test.right),
        _ => (test.right, test.left),
    };
    let when_equal = test.comparison.holds(0, 0);
    let adjacent = adjacency(prober, test.scalar, lower, upper, strides.get(&compared.span).copied());
    for (value, edge) in [(when_equal, Some((lower, upper))), (!when_equal, adjacent)] {
        let Some((left, right)) = edge else { continue };
        let text = format!("{} at the edge", prober.program.goal(compared.goal(value)).text);
        let probe = prober.condition(GoalKind::Edge { condition, value }, text);
        prober.probe(Test { comparison: Comparison::Equal, scalar: test.scalar, left, right }, probe);
    }
    prober.append_to(block);
}

/// Two operands that are equal exactly when `lower` is one step below `upper`, if there is such a step.
fn adjacency(
    prober: &mut Prober,
    scalar: Scalar,
    lower: Operand,
    upper: Operand,
    stride: Option<u64>,
) -> Option<(Operand, Operand)> {
    match (scalar.domain, lower, upper) {
        (Domain::Pointer, ..) => {
            let (to, scale) = (prober.register(), i64::try_from(stride?).ok().filter(|&scale| scale < 1 << 32)?);
            prober.emit(Operation::Offset { to, base: lower, index: Operand::Constant(1), scale });
            Some((Operand::Register(to), upper))
        }
        (_, Operand::Constant(bits), _) => Some((Operand::Constant(neighbour(scalar, bits, true)?), upper)),
        (_, _, Operand::Constant(bits)) => Some((lower, Operand::Constant(neighbour(scalar, bits, false)?))),
        (Domain::Float, ..) => None,
        _ => {
            // The lowest value minus the highest wraps around to 1 as well, so that case has to be ruled out.
            let lowest = Operand::Constant(u64::from(scalar.domain == Domain::Signed) << (scalar.width - 1));
            let wraps = prober.compare(Test { comparison: Comparison::Equal, scalar, left: upper, right: lowest });
            let spoiler = prober.binary(BinaryOperator::Add, scalar.width, wraps, wraps);
            let difference = prober.binary(BinaryOperator::Subtract, scalar.width, upper, lower);
            Some((prober.binary(BinaryOperator::Or, scalar.width, difference, spoiler), Operand::Constant(1)))
        }
    }
}

/// The next value of the type.
fn neighbour(scalar: Scalar, bits: u64, is_above: bool) -> Option<u64> {
    let value = float_value(bits, scalar.width);
    let next = match (scalar.domain, scalar.width, is_above) {
        (Domain::Float, 32, true) => float_bits((value as f32).next_up().into(), 32),
        (Domain::Float, 32, false) => float_bits((value as f32).next_down().into(), 32),
        (Domain::Float, _, true) => value.next_up().to_bits(),
        (Domain::Float, _, false) => value.next_down().to_bits(),
        (_, width, true) => bits.wrapping_add(1) & mask(width),
        (_, width, false) => bits.wrapping_sub(1) & mask(width),
    };
    let order = if is_above { Comparison::Greater } else { Comparison::Less };
    order.apply(scalar, next, bits).then_some(next)
}
