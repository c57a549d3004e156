//! Branches that gcc makes and the source does not show, such as the two tests that it makes of `abs(x) < 5`.
//!
//! gcov counts them, so new rows should take them. They depend on the compiler, so DTL's own reports do not count them.

use super::probe::Prober;
use dtl_ir::{
    BinaryOperator, BlockId, Comparison, Domain, Exit, GoalId, GoalKind, Instruction, Operand, Operation, Program,
    Register, Scalar, Span, Test, address,
};

const MAGNITUDES: [&str; 4] = ["abs", "labs", "llabs", "imaxabs"];

/// One of the ways to an outcome that the compiled code tells apart.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// A hidden goal.
    pub goal: GoalId,
    pub outcome: GoalId,
}

/// Where a value that is compared with a constant comes from.
enum Provenance {
    /// `abs` of this operand.
    Magnitude(Operand, Scalar),
    /// `x < 0 ? -x : x`, with the block of each arm.
    Negation([usize; 2]),
    /// A `?:` with one constant arm, which gcc turns into `&&` or `||`. The test holds if the other arm was taken.
    Choice(Test),
}

/// Adds a probe for each such branch in the unit's functions.
pub fn instrument(program: &mut Program) -> Vec<Part> {
    let mut parts = Vec::new();
    for function in program.own_functions() {
        Prober::edit(program, function, |prober| {
            parts.extend((0..prober.body.blocks.len()).flat_map(|block| split(prober, block)).flatten());
        });
    }
    parts
}

fn split(prober: &mut Prober, block: usize) -> Option<[Part; 2]> {
    let Exit::Branch { test, condition, .. } = prober.body.blocks[block].exit else { return None };
    let condition = prober.program.condition(condition).clone();
    let (register, is_left) = match (test.left, test.right) {
        _ if condition.decision.is_none() || !matches!(test.scalar.domain, Domain::Signed | Domain::Unsigned) => {
            return None;
        }
        (Operand::Register(register), Operand::Constant(_)) => (register, true),
        (Operand::Constant(_), Operand::Register(register)) => (register, false),
        _ => return None,
    };
    let is_large = matches!(test.comparison, Comparison::Greater | Comparison::GreaterOrEqual) == is_left;
    let by_sign = |is_negative: Test| Some([(is_large, is_negative), (is_large, is_negative.negation()?)]);
    // No construct has this span, so no mutant takes a probe for the code that it changes.
    prober.span = Span { end: condition.span.start, ..condition.span };
    let cases = match provenance(prober, block, register, condition.span)? {
        Provenance::Choice(is_other_arm) => [(true, is_other_arm), (false, is_other_arm)],
        _ if !test.comparison.is_ordering() => return None,
        Provenance::Magnitude(left, scalar) => {
            by_sign(Test { comparison: Comparison::Less, scalar, left, right: Operand::Constant(0) })?
        }
        Provenance::Negation(arms) => {
            let flag = prober.register();
            for (arm, value) in arms.into_iter().zip(0..) {
                prober.emit(Operation::Move { to: flag, from: Operand::Constant(value) });
                prober.append_to(arm);
            }
            let (left, right) = (Operand::Register(flag), Operand::Constant(0));
            by_sign(Test { comparison: Comparison::Equal, scalar: Scalar::unsigned(8), left, right })?
        }
    };
    let outcomes = [test.negation()?, test];
    let parts = cases.map(|(value, side)| {
        let outcome = condition.goal(value);
        let probe = prober.condition(GoalKind::Hidden, prober.program.goal(outcome).text.clone());
        prober.probe_all(&[outcomes[usize::from(value)], side], probe);
        Part { goal: prober.program.condition(probe).goal(true), outcome }
    });
    prober.append_to(block);
    Some(parts)
}

/// Follows a register back through conversions and arithmetic with constants, within the condition's own text.
fn provenance(prober: &Prober, block: usize, mut register: Register, span: Span) -> Option<Provenance> {
    let mut scalar = None;
    for instruction in prober.body.blocks[block].instructions.iter().rev() {
        if instruction.operation.written() != Some(register) {
            continue;
        }
        (register, scalar) = match &Some(instruction).filter(|own| is_inside(own, span))?.operation {
            Operation::Convert { from: Operand::Register(from), source, .. } => (*from, Some(*source)),
            Operation::Binary { left: Operand::Register(from), right: Operand::Constant(_), scalar, .. } => {
                (*from, Some(*scalar))
            }
            Operation::Call(call) => {
                let (Operand::Constant(callee), [argument]) = (call.callee, &call.arguments[..]) else { return None };
                let callee = prober.program.functions.get(address::function(callee)?.index())?;
                let is_magnitude = callee.policy.is_outside() && MAGNITUDES.contains(&callee.name.as_str());
                return is_magnitude
                    .then_some(Provenance::Magnitude(argument.value, prober.program.types.scalar(argument.ty)?));
            }
            _ => return None,
        };
    }
    provenance_of_join(prober, block, register, scalar, span)
}

/// For a register that the two arms of a `?:` set. `scalar` is its type, if that is not the condition's.
fn provenance_of_join(
    prober: &Prober,
    block: usize,
    register: Register,
    scalar: Option<Scalar>,
    span: Span,
) -> Option<Provenance> {
    let arm = |(position, arm): (usize, &dtl_ir::Block)| {
        let last = arm
            .instructions
            .last()
            .filter(|last| is_inside(last, span) && last.operation.written() == Some(register))?;
        matches!(arm.exit, Exit::Jump(next) if next.index() == block).then(|| (position, last.operation.clone()))
    };
    // The arms of a `?:` come just before the block that joins them.
    let first = block.checked_sub(2)?;
    let arms: Vec<_> = prober.body.blocks[..block].iter().enumerate().skip(first).filter_map(arm).collect();
    let [(one, left), (other, right)] = &arms[..] else { return None };
    let is_negation = |operation: &Operation| {
        matches!(operation, Operation::Binary { operator: BinaryOperator::Subtract, left: Operand::Constant(0), .. })
    };
    let constant = |operation: &Operation| match operation {
        Operation::Move { from: constant @ Operand::Constant(_), .. } => Some(*constant),
        _ => None,
    };
    let Some(constant) = constant(left).xor(constant(right)) else {
        return (is_negation(left) != is_negation(right)).then_some(Provenance::Negation([*one, *other]));
    };
    // gcc makes no branch at all of `x < 9 ? x : 9`.
    if let Exit::Branch { test, if_true, .. } = prober.body.blocks[first.checked_sub(1)?].exit
        && if_true == BlockId::new(first)
        && test.comparison.is_ordering()
        && [test.left, test.right].contains(&constant)
    {
        return None;
    }
    let Exit::Branch { test, .. } = prober.body.blocks[block].exit else { return None };
    let (scalar, left) = (scalar.unwrap_or(test.scalar), Operand::Register(register));
    Some(Provenance::Choice(Test { comparison: Comparison::NotEqual, scalar, left, right: constant }))
}

fn is_inside(instruction: &Instruction, span: Span) -> bool {
    let own = instruction.span;
    own.file == span.file && span.start <= own.start && own.end <= span.end
}
