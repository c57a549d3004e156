//! The one form that every algorithm works on: weighted set cover, in which some goals may be given up at a price.

use std::cmp::Reverse;

/// The terms on which goals may be given up, and a limit on rows.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub penalty: i128,
    pub most_given_up: usize,
    pub most_rows: usize,
}

pub(super) struct Instance {
    pub costs: Vec<i128>,
    /// Both directions of the matrix, each list in order. No goal is without a row.
    pub goals_of: Vec<Vec<u32>>,
    pub rows_of: Vec<Vec<u32>>,
    /// Goals from this one on may be given up.
    pub first_optional: usize,
    pub limits: Limits,
}

impl Instance {
    /// Each goal is given as the rows that meet it, in order.
    pub fn new(costs: Vec<i128>, required: Vec<Vec<u32>>, optional: Vec<Vec<u32>>, limits: Limits) -> Self {
        let (first_optional, mut rows_of) = (required.len(), required);
        rows_of.extend(optional);
        let mut goals_of = vec![Vec::new(); costs.len()];
        for (goal, rows) in rows_of.iter().enumerate() {
            rows.iter().for_each(|&row| goals_of[row as usize].push(goal as u32));
        }
        Self { costs, goals_of, rows_of, first_optional, limits }
    }

    pub fn goals(&self, row: usize) -> impl Iterator<Item = usize> + Clone {
        self.goals_of[row].iter().map(|&goal| goal as usize)
    }

    pub fn rows(&self, goal: usize) -> impl Iterator<Item = usize> + Clone {
        self.rows_of[goal].iter().map(|&row| row as usize)
    }

    /// For each goal, how many of the rows meet it.
    pub fn times_met(&self, rows: &[usize]) -> Vec<u32> {
        let mut times = vec![0; self.rows_of.len()];
        rows.iter().flat_map(|&row| self.goals(row)).for_each(|goal| times[goal] += 1);
        times
    }

    /// The cost of a cover, with its penalties.
    pub fn score(&self, rows: &[usize]) -> i128 {
        let given_up = self.times_met(rows).into_iter().filter(|&times| times == 0).count();
        rows.iter().map(|&row| self.costs[row]).sum::<i128>() + self.limits.penalty * given_up as i128
    }

    /// Drops each row of a cover that later choices made redundant, or whose optional goals are not worth it.
    pub fn prune(&self, mut rows: Vec<usize>) -> Vec<usize> {
        let mut times = self.times_met(&rows);
        let mut allowance = self.limits.most_given_up - times.iter().filter(|&&times| times == 0).count();
        rows.sort_by_cached_key(|&row| {
            (self.goals(row).filter(|&goal| times[goal] == 1).count(), Reverse((self.costs[row], row)))
        });
        rows.retain(|&row| {
            let mut alone = self.goals(row).filter(|&goal| times[goal] == 1).peekable();
            if alone.peek().is_some_and(|&goal| goal < self.first_optional) {
                return true;
            }
            let lost = alone.count();
            if lost > allowance || self.limits.penalty * lost as i128 > self.costs[row] {
                return true;
            }
            allowance -= lost;
            self.goals(row).for_each(|goal| times[goal] -= 1);
            false
        });
        rows.sort_unstable();
        rows
    }
}
