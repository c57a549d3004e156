//! The published heuristics. Each ends by dropping rows that its later choices made redundant.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::instance::Instance;
use super::residual::Residual;

/// HGS compares at most this many tied rows by their other goals.
const MOST_TIES: usize = 32;

pub(super) fn greedy(instance: &Instance) -> Vec<usize> {
    finish_greedily(Residual::requiring_all(instance))
}

/// Chvátal, 1979. A row's value only falls, so it need only be brought up to date when it comes to the top.
fn finish_greedily(mut residual: Residual) -> Vec<usize> {
    let entry =
        |residual: &Residual, row: usize| (residual.value(row, residual.rows.partners[row]).to_bits(), Reverse(row));
    let mut queue: BinaryHeap<_> = residual.rows.open().map(|row| entry(&residual, row)).collect();
    while let Some(top @ (_, Reverse(row))) = queue.pop() {
        match entry(&residual, row) {
            _ if residual.rows.partners[row] == 0 => {}
            current if current == top => residual.take(row),
            current => queue.push(current),
        }
    }
    residual.instance.prune(residual.taken)
}

/// Harrold, Gupta and Soffa, 1993: take the row that meets the most goals among those with the fewest rows. Goals
/// with one row more break a tie, and so on.
pub(super) fn hgs(instance: &Instance, budget: u64) -> Vec<usize> {
    let mut residual = Residual::requiring_all(instance);
    residual.take_essential_rows();
    let size = |goal: usize| instance.rows_of[goal].len();
    let mut goals: Vec<usize> = residual.goals.open().collect();
    goals.sort_by_key(|&goal| size(goal));
    let mut counts = vec![0; instance.costs.len()];
    for level in goals.chunk_by(|&first, &second| size(first) == size(second)) {
        while residual.work < budget {
            let open = level.iter().filter(|&&goal| residual.goals.is_open[goal]);
            let mut candidates: Vec<usize> = open.flat_map(|&goal| instance.rows(goal)).collect();
            residual.work += (level.len() + 4 * candidates.len()) as u64;
            candidates.retain(|&row| {
                counts[row] += 1;
                counts[row] == 1
            });
            let value = |row: usize| residual.value(row, counts[row]);
            let best = candidates.iter().map(|&row| value(row)).fold(0.0, f64::max);
            let tied = candidates.iter().copied().filter(|&row| value(row) == best).take(MOST_TIES);
            let Some(row) = tied.min_by_key(|&row| {
                let mut sizes: Vec<usize> = residual.goals.among(&instance.goals_of[row]).map(size).collect();
                sizes.push(usize::MAX);
                sizes.sort_unstable();
                (sizes, row)
            }) else {
                break;
            };
            candidates.iter().for_each(|&row| counts[row] = 0);
            residual.take(row);
        }
    }
    finish_greedily(residual)
}

/// Chen and Lau, 1998: a greedy choice only when no row is essential and none is 1-to-1 redundant.
pub(super) fn gre(instance: &Instance, budget: u64) -> Vec<usize> {
    greedy_between_reductions(instance, budget, |residual| residual.close_dominated_rows(budget))
}

/// Tallam and Gupta, 2005: goals that others imply are dropped as well, before each greedy choice.
pub(super) fn delayed_greedy(instance: &Instance, budget: u64) -> Vec<usize> {
    greedy_between_reductions(instance, budget, |residual| {
        residual.close_dominated_rows(budget);
        residual.close_implied_goals(budget);
    })
}

fn greedy_between_reductions(instance: &Instance, budget: u64, reduce: impl Fn(&mut Residual)) -> Vec<usize> {
    let mut residual = Residual::requiring_all(instance);
    while residual.work < budget {
        let mark = residual.mark();
        residual.take_essential_rows();
        reduce(&mut residual);
        if residual.mark() == mark {
            let Some(row) = residual.best_row(residual.rows.open()) else { break };
            residual.take(row);
        }
    }
    finish_greedily(residual)
}
