//! The least cover: reduce the matrix, split it into independent parts, and branch and bound on each.

use super::classic::greedy;
use super::instance::{Instance, Limits};
use super::lagrange::Prices;
use super::residual::Residual;

const STEPS_AT_ROOT: usize = 400;
const STEPS_AT_NODE: usize = 12;

pub(super) struct BestCover {
    /// `None` if no cover was found within the limit on rows.
    pub rows: Option<Vec<usize>>,
    /// No cover scores less.
    pub bound: i128,
    /// Whether the search ran to its end.
    pub is_proved: bool,
    pub work: u64,
}

pub(super) fn exact(instance: &Instance, budget: u64) -> BestCover {
    let limits = instance.limits;
    let optional = instance.rows_of.len() - instance.first_optional;
    // A limit that can be reached ties the parts together.
    if limits.most_rows < instance.costs.len() || (1..optional).contains(&limits.most_given_up) {
        return branch_and_bound(instance, budget);
    }
    let mut residual = Residual::new(instance);
    residual.reduce(budget / 2);
    let (mut rows, mut bound, mut is_proved, mut work) =
        (residual.taken.clone(), residual.spent(), true, residual.work);
    let parts = independent_parts(&residual);
    for (done, (members, part)) in parts.iter().enumerate() {
        let outcome = branch_and_bound(part, budget.saturating_sub(work) / (parts.len() - done).min(4) as u64);
        rows.extend(outcome.rows.iter().flatten().map(|&row| members[row]));
        (bound, is_proved, work) = (bound + outcome.bound, is_proved && outcome.is_proved, work + outcome.work);
    }
    BestCover { rows: Some(instance.prune(rows)), bound, is_proved, work }
}

/// Groups of open rows that share no open goal, smallest first, each with its own instance.
fn independent_parts(residual: &Residual) -> Vec<(Vec<usize>, Instance)> {
    let instance = residual.instance;
    let (mut is_row_new, mut is_goal_new) = (residual.rows.is_open.clone(), residual.goals.is_open.clone());
    let mut position = vec![0; instance.costs.len()];
    let mut parts = Vec::new();
    for first in residual.goals.open() {
        if !std::mem::take(&mut is_goal_new[first]) {
            continue;
        }
        let (mut rows, mut goals, mut visited) = (Vec::new(), vec![first], 0);
        while let Some(&goal) = goals.get(visited) {
            for row in instance.rows(goal).filter(|&row| std::mem::take(&mut is_row_new[row])) {
                rows.push(row);
                goals.extend(instance.goals(row).filter(|&goal| std::mem::take(&mut is_goal_new[goal])));
            }
            visited += 1;
        }
        rows.sort_unstable();
        rows.iter().enumerate().for_each(|(place, &row)| position[row] = place as u32);
        let [required, optional] = [true, false].map(|is_required| {
            let goals = goals.iter().filter(|&&goal| residual.is_required(goal) == is_required);
            goals.map(|&goal| residual.rows.among(&instance.rows_of[goal]).map(|row| position[row]).collect()).collect()
        });
        let costs = rows.iter().map(|&row| instance.costs[row]).collect();
        let limits = Limits { most_given_up: usize::MAX, ..instance.limits };
        parts.push((rows, Instance::new(costs, required, optional, limits)));
    }
    parts.sort_by_key(|(rows, _)| rows.len());
    parts
}

struct Search<'a> {
    residual: Residual<'a>,
    prices: Prices,
    best: Option<Vec<usize>>,
    /// The score to beat.
    target: i128,
    budget: u64,
}

/// Depth first: take a row, and later leave it out.
fn branch_and_bound(instance: &Instance, budget: u64) -> BestCover {
    let best = Some(greedy(instance)).filter(|rows| rows.len() <= instance.limits.most_rows);
    let beyond_any = || instance.costs.iter().sum::<i128>() + instance.score(&[]) + 1;
    let target = best.as_ref().map_or_else(beyond_any, |rows| instance.score(rows));
    let residual = Residual::new(instance);
    let mut search = Search { prices: Prices::new(&residual), residual, best, target, budget };

    // The rows whose absence is still to be tried, each with the mark before it was taken and the bound there.
    let mut untried: Vec<(usize, usize, i128)> = Vec::new();
    let (mut steps, mut floor) = (STEPS_AT_ROOT, 0);
    let is_proved = loop {
        if let Some((row, bound)) = search.visit(std::mem::replace(&mut steps, STEPS_AT_NODE)) {
            floor = bound.max(floor);
            untried.push((row, search.residual.mark(), floor));
            search.residual.take(row);
        } else {
            let Some((row, mark, bound)) = untried.pop() else { break true };
            search.residual.undo(mark);
            search.residual.close_row(row);
            floor = bound;
        }
        if search.residual.work > budget {
            break false;
        }
    };
    let unexplored = untried.first().map_or(floor, |&(.., bound)| bound);
    let bound = if is_proved { search.target } else { unexplored.min(search.target) };
    BestCover { rows: search.best.map(|rows| instance.prune(rows)), bound, is_proved, work: search.residual.work }
}

impl Search<'_> {
    /// The row to branch on and a bound for this node, or `None` if nothing better lies below it.
    fn visit(&mut self, steps: usize) -> Option<(usize, i128)> {
        let residual = &mut self.residual;
        residual.work += 200;
        let mut bound = 0;
        for is_priced in [false, true] {
            if !residual.reduce(self.budget) || !residual.take_essential_rows() || residual.spent() >= self.target {
                return None;
            }
            if residual.goals.open().next().is_none() {
                (self.best, self.target) = (Some(residual.taken.clone()), residual.spent());
                return None;
            }
            if !is_priced {
                let room = self.target - residual.spent();
                bound = residual.spent() + self.prices.bound(residual, room, steps, self.budget);
                if bound >= self.target {
                    return None;
                }
                let hopeless: Vec<usize> =
                    residual.rows.open().filter(|&row| self.prices.rules_out(row, room)).collect();
                hopeless.into_iter().for_each(|row| residual.close_row(row));
            }
        }
        let goal =
            residual.goals.open().min_by_key(|&goal| (!residual.is_required(goal), residual.goals.partners[goal]))?;
        let row =
            residual.rows.among(&residual.instance.rows_of[goal]).min_by_key(|&row| self.prices.reduced_cost(row))?;
        Some((row, bound))
    }
}
