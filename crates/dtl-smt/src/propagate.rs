//! Narrows the bounds of a formula's nodes from what its roots must be. Empty bounds prove that it has no solution.

use super::bounds::Bounds;
use super::formula::{Formula, NodeSet};
use super::node::{Node, Operator, sign_bit};
use dtl_ir::{BinaryOperator, Comparison, float_value, mask};

/// `x < y && y < x` would narrow by one for ever. `has_order_cycle` catches those.
const ROUNDS: usize = 6;
const MOST_ORDER_FACTS: usize = 200;

/// False if the formula is proved to have no solution.
pub(super) fn propagate(formula: &mut Formula) -> bool {
    narrow_all(formula).is_some() && !has_order_cycle(formula) && !has_empty_float_range(formula)
}

fn narrow_all(formula: &mut Formula) -> Option<()> {
    let count = formula.nodes.len();
    let (mut downward, mut upward) = (NodeSet::new(count), NodeSet::new(count));
    for &(root, truth) in &formula.roots {
        formula.bounds[root] = formula.bounds[root].meet(&Bounds::exactly(1, truth))?;
        downward.insert(root);
        formula.users(root).for_each(|user| upward.insert(user));
    }
    for _ in 0..ROUNDS {
        let mut position = count - 1;
        while let Some(next) = downward.take_last_up_to(position) {
            position = next;
            let node = formula.nodes[position];
            for (side, operand) in node.used_operands().enumerate() {
                if matches!(formula.nodes[operand].operator, Operator::Constant(_)) {
                    continue;
                }
                formula.work += 10 + table_cost(formula, &node);
                let implied =
                    implied(&node, side, &formula.bounds[position], node.gather(&formula.bounds), formula.tables)?;
                let narrowed = formula.bounds[operand].meet(&implied)?;
                if std::mem::replace(&mut formula.bounds[operand], narrowed) != narrowed {
                    downward.insert(operand);
                    formula.users(operand).for_each(|user| upward.insert(user));
                }
            }
        }
        position = 0;
        while let Some(next) = upward.take_first_from(position) {
            position = next;
            let node = formula.nodes[position];
            formula.work += 10 + table_cost(formula, &node);
            let computed = Bounds::of(&node, node.gather(&formula.bounds).each_ref(), formula.tables).tightened()?;
            let narrowed = formula.bounds[position].meet(&computed)?;
            if narrowed != computed {
                downward.insert(position);
            }
            if std::mem::replace(&mut formula.bounds[position], narrowed) != narrowed {
                formula.users(position).for_each(|user| upward.insert(user));
            }
        }
    }
    Some(())
}

fn table_cost(formula: &Formula, node: &Node) -> u64 {
    if let Operator::Table(table) = node.operator { formula.tables[table as usize].len() as u64 / 2 } else { 0 }
}

/// What the result and the other operands say of operand `side`. `None` if nothing fits.
fn implied(node: &Node, side: usize, result: &Bounds, operands: [Bounds; 3], tables: &[Box<[u64]>]) -> Option<Bounds> {
    let own = operands[side];
    let other = &operands[usize::from(side == 0)];
    Some(match (node.operator, result.constant()) {
        (Operator::Binary(operator), _) => implied_by_binary(operator, side, result, own, other),
        (Operator::Equal, Some(1)) => *other,
        (Operator::Equal, Some(_)) => other.constant().map_or(own, |bits| without(own, bits)),
        (Operator::Less { signed }, Some(truth)) => {
            let ((low, high), gap) = (other.range(signed), i128::from(truth));
            if (side == 0) == (truth == 1) {
                own.within(signed, i128::MIN, high - gap)
            } else {
                own.within(signed, low + gap, i128::MAX)
            }
        }
        (Operator::Overflows(operator @ (BinaryOperator::Add | BinaryOperator::Subtract)), Some(0)) => {
            let ((lowest, highest), (low, high)) = (Bounds::any(own.width).range(true), other.range(true));
            match (operator, side) {
                (BinaryOperator::Add, _) => own.within(true, lowest - high, highest - low),
                (_, 0) => own.within(true, lowest + low, highest + high),
                _ => own.within(true, low - highest, high - lowest),
            }
        }
        (Operator::Overflows(BinaryOperator::DivideSigned | BinaryOperator::RemainderSigned), Some(1)) => {
            Bounds::exactly(own.width, if side == 0 { sign_bit(own.width) } else { mask(own.width) })
        }
        (Operator::Select, _) if side == 0 => match (operands[1].meet(result), operands[2].meet(result)) {
            (None, None) => return None,
            (Some(_), Some(_)) => own,
            (then, _) => Bounds::exactly(1, then.is_some().into()),
        },
        (Operator::Select, _) if operands[0].constant() == Some((side == 1).into()) => *result,
        (Operator::Extract { low }, _) => {
            let mut own = own.with_bits(result.zeros << low, result.ones << low);
            for signed in [false, true] {
                let (min, max) = own.range(signed);
                let (lowest, highest) = Bounds::any(node.width).range(signed);
                if min >> low >= lowest && max >> low <= highest {
                    let (first, last) = result.range(signed);
                    own = own.within(signed, first << low, ((last + 1) << low) - 1);
                }
            }
            own
        }
        (Operator::Concat, _) if side == 0 => result.extract(other.width, own.width),
        (Operator::Concat | Operator::SignExtend, _) => result.extract(0, own.width),
        (Operator::Table(table), _) => {
            let entries = &tables[table as usize];
            let last = entries.len() as u64 - 1;
            let fits = |&index: &u64| result.contains(entries[index as usize]);
            let mut indices = own.min.min(last)..=own.max.min(last);
            let low = indices.find(fits)?;
            let high = indices.rfind(fits).unwrap_or(low);
            own.within(false, low.into(), if high == last { i128::MAX } else { high.into() })
        }
        _ => own,
    })
}

fn implied_by_binary(operator: BinaryOperator, side: usize, result: &Bounds, own: Bounds, other: &Bounds) -> Bounds {
    use BinaryOperator::*;
    match (operator, side) {
        (Add, _) => result.binary(Subtract, other),
        (Subtract, 0) => result.binary(Add, other),
        (Subtract, _) => other.binary(Subtract, result),
        (Xor, _) => result.binary(Xor, other),
        (And, _) => own.with_bits(result.zeros & other.ones, result.ones),
        (Or, _) => own.with_bits(result.zeros, result.ones & other.zeros),
        (Multiply, _) => [false, true].into_iter().fold(own, |narrowed, signed| {
            let ((lowest, highest), (factor, same)) = (Bounds::any(own.width).range(signed), other.range(signed));
            let is_exact =
                own.exact_range(Multiply, other, signed).is_some_and(|(low, high)| low >= lowest && high <= highest);
            if !is_exact || factor != same || factor <= 0 {
                return narrowed;
            }
            let (low, high) = result.range(signed);
            narrowed.within(signed, (low + factor - 1).div_euclid(factor), high.div_euclid(factor))
        }),
        (DivideUnsigned | DivideSigned, 0) => {
            let signed = operator == DivideSigned;
            let ((low, high), (least, most)) = (result.range(signed), other.range(signed));
            if least <= 0 {
                return own;
            }
            let min = if low > 0 { low.saturating_mul(least) } else { (low - 1) * most + 1 };
            let max = if high < 0 { high * least } else { (high + 1).saturating_mul(most) - 1 };
            own.within(signed, min, max)
        }
        (RemainderUnsigned, 0) => own.within(false, result.min.into(), i128::MAX),
        (RemainderSigned, 0) if result.signed_min > 0 => own.within(true, result.signed_min.into(), i128::MAX),
        (RemainderSigned, 0) if result.signed_max < 0 => own.within(true, i128::MIN, result.signed_max.into()),
        _ => own,
    }
}

/// A range can lose a value only at its ends.
fn without(bounds: Bounds, bits: u64) -> Bounds {
    [false, true].into_iter().fold(bounds, |narrowed, signed| {
        let ((low, high), (value, _)) = (bounds.range(signed), Bounds::exactly(bounds.width, bits).range(signed));
        narrowed.within(signed, low + i128::from(low == value), high - i128::from(high == value))
    })
}

/// Whether the decided comparisons say that something is less than itself, as `a < b`, `b <= c` and `c + 1 == a` do.
fn has_order_cycle(formula: &mut Formula) -> bool {
    [false, true].into_iter().any(|signed| {
        let facts = order_facts(formula, signed);
        if facts.len() < 2 || facts.len() > MOST_ORDER_FACTS {
            return false;
        }
        // Bellman and Ford: longest paths settle within one round per edge, unless a cycle gains.
        let mut least = vec![0i128; formula.nodes.len()];
        (0..=facts.len()).all(|_| {
            formula.work += facts.len() as u64 / 2;
            facts.iter().fold(false, |changed, &(lower, upper, gap)| {
                let raised = least[upper].max(least[lower] + gap);
                (std::mem::replace(&mut least[upper], raised) != raised) | changed
            })
        })
    })
}

/// Each `(lower, upper, gap)` says that `lower + gap <= upper`.
fn order_facts(formula: &Formula, signed: bool) -> Vec<(usize, usize, i128)> {
    let mut facts = Vec::new();
    for (position, node) in formula.nodes.iter().enumerate() {
        let [left, right, _] = node.operands.map(|operand| operand as usize);
        let (first, second) = (&formula.bounds[left], &formula.bounds[right]);
        let is_relation = first.constant().is_none() && second.constant().is_none();
        let is_ordered = |other: bool| other == signed || (first.signed_min >= 0 && second.signed_min >= 0);
        match (node.operator, formula.bounds[position].constant()) {
            (Operator::Less { signed }, Some(1)) if is_relation && is_ordered(signed) => facts.push((left, right, 1)),
            (Operator::Less { signed }, Some(0)) if is_relation && is_ordered(signed) => facts.push((right, left, 0)),
            (Operator::Equal, Some(1)) if is_relation => facts.extend([(left, right, 0), (right, left, 0)]),
            (Operator::FloatCompare(comparison), Some(1))
                if signed && !formula.is_shared_with_integers(left, right) =>
            {
                facts.push((left, right, (comparison == Comparison::Less).into()));
                facts.extend((comparison == Comparison::Equal).then_some((right, left, 0)));
            }
            (Operator::Binary(BinaryOperator::RemainderUnsigned), _) if !signed && second.min > 0 => {
                facts.extend([(position, right, 1), (position, left, 0)]);
            }
            (Operator::Binary(BinaryOperator::RemainderSigned), _) if signed && second.signed_min > 0 => {
                facts.push((position, right, 1));
            }
            (Operator::Binary(BinaryOperator::Add), None) if second.constant().is_some() => {
                let (offset, (low, high)) = (second.range(true).0, first.range(signed));
                let (lowest, highest) = Bounds::any(node.width).range(signed);
                if low + offset >= lowest && high + offset <= highest {
                    facts.extend([(left, position, offset), (position, left, -offset)]);
                }
            }
            _ => {}
        }
    }
    facts
}

impl Formula<'_> {
    /// Floats are ordered differently from their bits, so facts of the two kinds must not meet at a node.
    fn is_shared_with_integers(&self, left: usize, right: usize) -> bool {
        [left, right].into_iter().any(|operand| {
            matches!(self.nodes[operand].operator, Operator::Binary(_))
                || self.users(operand).any(|user| !self.nodes[user].reads_floats())
        })
    }
}

/// Whether the comparisons of some float with constants exclude every number, and NaN too.
fn has_empty_float_range(formula: &Formula) -> bool {
    let is_decided = |user: &usize| {
        matches!(formula.nodes[*user].operator, Operator::FloatCompare(_)) && formula.bounds[*user].constant().is_some()
    };
    (1..formula.nodes.len()).filter(|&subject| formula.users(subject).any(|user| is_decided(&user))).any(|subject| {
        let (mut low, mut high, mut may_be_nan) = (f64::NEG_INFINITY, f64::INFINITY, true);
        for user in formula.users(subject).filter(is_decided) {
            let node = &formula.nodes[user];
            let (holds, is_left) = (formula.bounds[user].min == 1, node.operands[0] as usize == subject);
            may_be_nan &= !holds;
            let Some(bits) = formula.bounds[node.operands[usize::from(is_left)] as usize].constant() else { continue };
            let limit = float_value(bits, node.operand_width);
            let is_strict = (node.operator == Operator::FloatCompare(Comparison::Less)) == holds;
            // `min` and `max` ignore a limit that is NaN.
            match node.operator {
                Operator::FloatCompare(Comparison::Equal) if holds => (low, high) = (low.max(limit), high.min(limit)),
                Operator::FloatCompare(Comparison::Equal) => {}
                _ if is_left == holds => high = high.min(if is_strict { limit.next_down() } else { limit }),
                _ => low = low.max(if is_strict { limit.next_up() } else { limit }),
            }
        }
        low > high && !may_be_nan
    })
}
