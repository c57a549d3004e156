//! Lower bounds by Lagrangian relaxation (Beasley, 1990).
//!
//! Put a price on each goal and let rows earn the prices of their goals. The prices plus the best profit that
//! rows can make never exceed the cost of a cover, whatever the prices are; subgradient steps look for good ones.
//! The sums are exact integers, so a bound is a proof.

use super::residual::Residual;

/// Prices are in fractions of a unit of cost.
const SCALE: i128 = 1 << 12;

pub(super) struct Prices {
    of_goal: Vec<i128>,
    /// For each open row, its cost less the prices of its open goals, at the best prices of the latest `bound`.
    reduced_costs: Vec<i128>,
    /// The latest bound, scaled.
    best: i128,
}

impl Prices {
    pub fn new(residual: &Residual) -> Self {
        let instance = residual.instance;
        let share = |row: usize| SCALE * instance.costs[row] / instance.goals_of[row].len() as i128;
        let of_goal = (0..instance.rows_of.len()).map(|goal| instance.rows(goal).map(share).min().unwrap_or(0));
        Self { of_goal: of_goal.collect(), reduced_costs: vec![0; instance.costs.len()], best: 0 }
    }

    pub fn reduced_cost(&self, row: usize) -> i128 {
        self.reduced_costs[row]
    }

    /// Whether every completion that takes this row costs at least `target`.
    pub fn rules_out(&self, row: usize, target: i128) -> bool {
        self.best + self.reduced_costs[row].max(0) > (target - 1) * SCALE
    }

    /// No completion of the residual costs less than this. The steps end early when it reaches `target`.
    pub fn bound(&mut self, residual: &mut Residual, target: i128, steps: usize, budget: u64) -> i128 {
        let (instance, limits) = (residual.instance, residual.instance.limits);
        let (rows, goals): (Vec<usize>, Vec<usize>) = (residual.rows.open().collect(), residual.goals.open().collect());
        let entries: usize = rows.iter().map(|&row| instance.goals_of[row].len()).sum();
        let mut prices = vec![0; self.of_goal.len()];
        goals.iter().for_each(|&goal| prices[goal] = self.of_goal[goal]);
        let (mut pace, mut stalled) = (1.0, 0);
        self.best = i128::MIN;
        for _ in 0..steps {
            residual.work += (entries + 4 * rows.len() + 8 * goals.len() + prices.len()) as u64;
            let reduced =
                |row: usize| SCALE * instance.costs[row] - instance.goals(row).map(|goal| prices[goal]).sum::<i128>();
            let reduced: Vec<(i128, usize)> = rows.iter().map(|&row| (reduced(row), row)).collect();
            let taken = most_profitable(reduced.iter().copied(), limits.most_rows - residual.taken.len());
            let optional = goals.iter().filter(|&&goal| !residual.is_required(goal));
            let given_up = most_profitable(
                optional.map(|&goal| (SCALE * limits.penalty - prices[goal], goal)),
                limits.most_given_up - residual.given_up,
            );
            let value =
                prices.iter().sum::<i128>() + taken.iter().chain(&given_up).map(|(profit, _)| profit).sum::<i128>();
            stalled += 1;
            if value > self.best {
                (self.best, stalled) = (value, 0);
                goals.iter().for_each(|&goal| self.of_goal[goal] = prices[goal]);
                reduced.iter().for_each(|&(cost, row)| self.reduced_costs[row] = cost);
            } else if stalled % (2 + steps / 40) == 0 {
                pace /= 2.0;
            }

            // Raise the price of each goal that the relaxed solution misses, and lower it where it is met twice.
            let mut slopes = vec![1i64; prices.len()];
            let met =
                taken.iter().flat_map(|&(_, row)| instance.goals(row)).chain(given_up.iter().map(|&(_, goal)| goal));
            met.for_each(|goal| slopes[goal] -= 1);
            let moving = goals.iter().filter(|&&goal| slopes[goal] > 0 || prices[goal] > 0);
            let norm: f64 = moving.map(|&goal| (slopes[goal] as f64).powi(2)).sum();
            if self.best > (target - 1) * SCALE || norm == 0.0 || pace < 0.002 || residual.work > budget {
                break;
            }
            let step = (pace * (target * SCALE - value) as f64 / norm).max(1.0) as i128;
            for &goal in &goals {
                prices[goal] = (prices[goal] + step * i128::from(slopes[goal])).clamp(0, target * SCALE);
            }
        }
        (self.best.max(0) + SCALE - 1) / SCALE
    }
}

/// Of `(reduced cost, item)`, the at most `limit` that are the most negative.
fn most_profitable(items: impl Iterator<Item = (i128, usize)>, limit: usize) -> Vec<(i128, usize)> {
    let mut profitable: Vec<_> = items.filter(|&(cost, _)| cost < 0).collect();
    if limit < profitable.len() {
        profitable.select_nth_unstable(limit);
        profitable.truncate(limit);
    }
    profitable
}
