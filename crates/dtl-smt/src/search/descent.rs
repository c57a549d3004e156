//! Moves one input at a time so that violated comparisons come nearer to holding (Korel's alternating variable method).
//! It needs no inverse, so it copes with polynomials and with an input that is read many times.

use fastrand::Rng;

use super::invert_float::{NOTABLE, rank, stepped};
use super::pick::number;
use crate::formula::Formula;
use crate::node::Operator;
use dtl_ir::{BinaryOperator, float_bits, float_value, mask};

/// How far into `&&` and `||` the distance looks.
const LOGIC_DEPTH: u32 = 4;

pub(crate) fn descend(formula: &mut Formula, random: &mut Rng, budget: u64) -> bool {
    let limit = formula.work + budget;
    let is_float = |input| formula.users(input).any(|user| formula.nodes[user].reads_floats());
    let inputs: Vec<(usize, bool)> =
        formula.movable_inputs().into_iter().map(|input| (input, is_float(input))).collect();
    formula.start_over();
    let mut best = total_distance(formula);
    while best > 0.0 && formula.work < limit && !inputs.is_empty() {
        let before = best;
        for &(input, is_float) in &inputs {
            best = slide(formula, input, is_float, best, limit);
        }
        if best == before {
            let (input, is_float) = inputs[random.usize(..inputs.len())];
            let bounds = formula.bounds[input];
            let value = match random.u8(..3) {
                0 if is_float => float_bits(NOTABLE[random.usize(..NOTABLE.len())], bounds.width),
                1 if is_float => float_bits((random.f64() - 0.5) * f64::from(1 << random.u8(..16)), bounds.width),
                _ => bounds.sample(formula.values[input], random).unwrap_or(0),
            };
            formula.assign(input, value);
            best = total_distance(formula);
        }
    }
    best == 0.0
}

/// Tries steps of every size, the largest first, so that neither a plateau nor a long way stops it.
fn slide(formula: &mut Formula, input: usize, is_float: bool, mut best: f64, limit: u64) -> f64 {
    let bounds = formula.bounds[input];
    let span = (bounds.max - bounds.min).min(bounds.signed_max.abs_diff(bounds.signed_min));
    let mut kept = formula.values[input];
    for size in (0..=(span | 1).ilog2()).rev() {
        for step in [1i128 << size, -1 << size] {
            if best == 0.0 || formula.work >= limit {
                break;
            }
            let value = if is_float {
                stepped(kept, bounds.width, step)
            } else {
                kept.wrapping_add(step as u64) & mask(bounds.width)
            };
            formula.work += 1;
            if bounds.contains(kept) && !bounds.contains(value) {
                continue;
            }
            formula.assign(input, value);
            let distance = total_distance(formula);
            if distance < best {
                (best, kept) = (distance, value);
                break;
            }
        }
    }
    formula.assign(input, kept);
    best
}

fn total_distance(formula: &mut Formula) -> f64 {
    formula.work += 6 + formula.roots.len() as u64 / 2;
    formula.violated().map(|(root, truth)| distance(formula, root, truth, LOGIC_DEPTH)).sum()
}

/// Zero if the node has the truth value, and at least 1 if not.
fn distance(formula: &Formula, position: usize, truth: u64, depth: u32) -> f64 {
    if formula.values[position] == truth {
        return 0.0;
    }
    let node = &formula.nodes[position];
    let ([left, right, _], width) = (node.gather(&formula.values), node.operand_width);
    let inner = |side: usize, truth| distance(formula, node.operands[side] as usize, truth, depth - 1);
    let gap = match node.operator {
        Operator::Binary(BinaryOperator::Xor) if depth > 0 => return inner(0, truth ^ right),
        Operator::Binary(operator @ (BinaryOperator::And | BinaryOperator::Or)) if depth > 0 => {
            let needs_both = (operator == BinaryOperator::And) == (truth == 1);
            return if needs_both { inner(0, truth) + inner(1, truth) } else { inner(0, truth).min(inner(1, truth)) };
        }
        Operator::Equal => number(left.wrapping_sub(right) & mask(width), width, true),
        Operator::Less { signed } => number(left, width, signed) - number(right, width, signed),
        Operator::FloatCompare(_) if float_value(left, width).is_nan() || float_value(right, width).is_nan() => {
            mask(width).into()
        }
        Operator::FloatCompare(_) => rank(left, width) - rank(right, width),
        _ => 0,
    };
    // The root keeps one far comparison from drowning the rest, and is exact on every machine, unlike a logarithm.
    1.0 + (gap.unsigned_abs() as u64 as f64).sqrt().sqrt()
}
