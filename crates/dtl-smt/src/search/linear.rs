//! Solves checksums that are built from shifts and exclusive or, such as a CRC.
//!
//! Flipping an input bit of such a function flips a fixed set of output bits. So one evaluation per input bit gives
//! a system of equations over GF(2), whatever the code looks like. The result is checked, as the guess may be wrong.

use crate::formula::Formula;
use crate::node::Operator;
use dtl_ir::BinaryOperator;

/// Sets of input bits and of output bits are held in one `u128` each.
const MOST_BITS: usize = 128;

pub(crate) fn solve_xor_equations(formula: &mut Formula, budget: u64) -> bool {
    let limit = formula.work + budget;
    formula.start_over();
    let mut remaining = residue(formula);
    if remaining == 0 {
        return false;
    }
    let unknown_bits = formula.movable_inputs().into_iter().rev().flat_map(|input| {
        let bounds = formula.bounds[input];
        (0..bounds.width).map(move |bit| (input, 1u64 << bit)).filter(move |(_, bit)| bounds.known() & bit == 0)
    });
    let bits: Vec<(usize, u64)> = unknown_bits.take(MOST_BITS).collect();
    let initial = remaining;
    // Each entry is an effect on the outputs whose lowest bit no later entry has, and the input bits that cause it.
    let mut basis: Vec<(u128, u128)> = Vec::new();
    let mut solution = 0;
    for (position, &(input, bit)) in bits.iter().enumerate() {
        if remaining == 0 || formula.work > limit {
            break;
        }
        formula.assign(input, formula.values[input] ^ bit);
        let (mut effect, mut cause) = (residue(formula) ^ initial, 1u128 << position);
        formula.assign(input, formula.values[input] ^ bit);
        for &(known_effect, known_cause) in &basis {
            if effect >> known_effect.trailing_zeros() & 1 == 1 {
                (effect, cause) = (effect ^ known_effect, cause ^ known_cause);
            }
        }
        if effect != 0 {
            basis.push((effect, cause));
            if remaining >> effect.trailing_zeros() & 1 == 1 {
                (remaining, solution) = (remaining ^ effect, solution ^ cause);
            }
        }
    }
    for (_, &(input, bit)) in
        bits.iter().enumerate().filter(|(position, _)| remaining == 0 && solution >> position & 1 == 1)
    {
        formula.assign(input, formula.values[input] ^ bit);
    }
    formula.is_satisfied()
}

/// The bits in which the two sides of the required equations differ.
fn residue(formula: &Formula) -> u128 {
    let differences = formula.roots.iter().filter_map(|&(root, truth)| {
        let node = &formula.nodes[root];
        let [left, right, _] = node.gather(&formula.values);
        match node.operator {
            Operator::Equal if truth == 1 => Some((left ^ right, node.operand_width)),
            Operator::Extract { .. } | Operator::Binary(BinaryOperator::Xor) => Some((formula.values[root] ^ truth, 1)),
            _ => None,
        }
    });
    differences.fold(0, |all: u128, (difference, width)| all.rotate_left(width.into()) ^ u128::from(difference))
}
