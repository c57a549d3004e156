//! MC/DC for `&`, `|` and `^` on truth values. All operands are evaluated, so one decides only if changing it alone
//! changes the result.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Prober;
use dtl_ir::{
    BinaryOperator, Comparison, ConditionId, GoalKind, Junction, JunctionOperand, Operand, Register, Scalar, Test,
};

/// An operand that has one of its values and decides its whole expression.
#[derive(Clone, Copy)]
pub(super) struct Deciding {
    /// 1 if that is so, as 8 bits.
    pub flag: Operand,
    pub probe: ConditionId,
}

#[derive(Default)]
pub(super) struct Junctions {
    /// By the register of a whole expression's result.
    pub wholes: FxHashMap<Register, Vec<Deciding>>,
    /// The branches that only compute an operand's value.
    pub operand_conditions: FxHashSet<ConditionId>,
}

/// Adds the goals of one function's junctions and computes their flags. Those whose results `is_branched_on` get no
/// probes here, since the decision around them may still mask them.
pub(super) fn instrument(
    prober: &mut Prober,
    all: &[Junction],
    is_branched_on: impl Fn(Register) -> bool,
) -> Junctions {
    let by_result: FxHashMap<Register, &Junction> = all.iter().map(|junction| (junction.result, junction)).collect();
    let inner = |operand: &JunctionOperand| match operand.value {
        Operand::Register(register) => by_result.get(&register).copied(),
        Operand::Constant(_) => None,
    };
    let parts: FxHashSet<Register> =
        all.iter().flat_map(|own| &own.operands).filter_map(inner).map(|own| own.result).collect();
    let mut junctions = Junctions::default();
    for whole in all.iter().filter(|junction| !parts.contains(&junction.result)) {
        // Code that nothing leads to has been removed.
        let Some((block, position)) = place_of(prober, whole.result) else { continue };
        let (mut pending, mut deciding) = (vec![(whole, Operand::Constant(1))], Vec::new());
        while let Some((junction, matters)) = pending.pop() {
            let [left, right] = &junction.operands;
            for (operand, other) in [(left, right), (right, left)] {
                prober.span = operand.span;
                let matters = match junction.operator {
                    BinaryOperator::Xor => matters,
                    operator => flag_if(prober, matters, other.value, operator == BinaryOperator::And),
                };
                match inner(operand) {
                    Some(junction) => pending.push((junction, matters)),
                    None => {
                        junctions.operand_conditions.extend(operand.condition.map(|(condition, _)| condition));
                        deciding.extend([true, false].map(|value| Deciding::new(prober, operand, value, matters)));
                    }
                }
            }
        }
        for own in deciding.iter().filter(|_| !is_branched_on(whole.result)) {
            prober.probe(own.test(), own.probe);
        }
        let made = prober.take();
        prober.body.blocks[block].instructions.splice(position + 1..position + 1, made);
        junctions.wholes.insert(whole.result, deciding);
    }
    junctions
}

fn place_of(prober: &Prober, register: Register) -> Option<(usize, usize)> {
    prober.body.blocks.iter().enumerate().find_map(|(number, block)| {
        Some((number, block.instructions.iter().position(|own| own.operation.written() == Some(register))?))
    })
}

/// `flag`, if a truth value is as wanted, and else 0.
fn flag_if(prober: &mut Prober, flag: Operand, truth: Operand, wanted: bool) -> Operand {
    let comparison = if wanted { Comparison::NotEqual } else { Comparison::Equal };
    let holds =
        prober.compare(Test { comparison, scalar: Scalar::unsigned(32), left: truth, right: Operand::Constant(0) });
    prober.binary(BinaryOperator::And, 8, flag, holds)
}

impl Deciding {
    fn new(prober: &mut Prober, operand: &JunctionOperand, value: bool, matters: Operand) -> Self {
        // A `_Bool` has no condition of its own, so its goal refers to the probe that is made next.
        let (condition, is_negated) =
            operand.condition.unwrap_or((ConditionId::new(prober.program.conditions.len()), false));
        let text = format!("{} decides", operand.texts[usize::from(value)]);
        let probe = prober.condition(GoalKind::Independence { condition, value: value != is_negated }, text);
        Self { flag: flag_if(prober, matters, operand.value, value), probe }
    }

    pub fn test(self) -> Test {
        Test {
            comparison: Comparison::NotEqual,
            scalar: Scalar::unsigned(8),
            left: self.flag,
            right: Operand::Constant(0),
        }
    }
}
