//! Tries every combination of values, when the bounds leave few.

use super::pick::first_with_bits;
use crate::bounds::Bounds;
use crate::formula::Formula;
use crate::node::sign_bit;
use dtl_ir::mask;

/// Whether any values of the inputs satisfy the formula, or `None` if there are too many to try.
pub(crate) fn enumerate(formula: &mut Formula, budget: u64) -> Option<bool> {
    let inputs: Vec<usize> = formula.inputs.iter().map(|input| input.node).collect();
    let combinations =
        inputs.iter().try_fold(1u64, |product, &input| product.checked_mul(most_values(&formula.bounds[input])))?;
    if combinations.checked_mul(3 + formula.nodes.len() as u64)? > budget {
        return None;
    }
    let choices: Vec<Vec<u64>> = inputs.iter().map(|&input| allowed_values(&formula.bounds[input])).collect();
    formula.work += choices.iter().map(|values| values.len() as u64).sum::<u64>();
    let mut counters = vec![0; inputs.len()];
    for (&input, values) in inputs.iter().zip(&choices) {
        let Some(&first) = values.first() else { return Some(false) };
        formula.assign(input, first);
    }
    while !formula.is_satisfied() {
        let Some(turning) = (0..inputs.len()).find(|&digit| counters[digit] + 1 < choices[digit].len()) else {
            return Some(false);
        };
        counters[..turning].fill(0);
        counters[turning] += 1;
        (0..=turning).for_each(|digit| formula.assign(inputs[digit], choices[digit][counters[digit]]));
    }
    Some(true)
}

fn most_values(bounds: &Bounds) -> u64 {
    let by_bits = mask(bounds.width) >> bounds.known().count_ones().min(63);
    (bounds.max - bounds.min).min(bounds.signed_max.abs_diff(bounds.signed_min)).min(by_bits).saturating_add(1)
}

/// Those with the sign bit clear come first.
fn allowed_values(bounds: &Bounds) -> Vec<u64> {
    let (all, sign) = (mask(bounds.width), sign_bit(bounds.width));
    let (low, high) = (bounds.signed_min, bounds.signed_max);
    let positive = (high >= 0).then_some((low.max(0) as u64, high as u64));
    let negative = (low < 0).then_some((low as u64 & all | sign, high.min(-1) as u64 & all));
    let next = |start| first_with_bits(start, bounds.known() | !all, bounds.ones);
    let halves = [positive, negative].into_iter().flatten().flat_map(|(first, last)| {
        std::iter::successors(next(first.max(bounds.min)), move |value| next(value.checked_add(1)?))
            .take_while(move |&value| value <= last.min(bounds.max))
    });
    halves.collect()
}
