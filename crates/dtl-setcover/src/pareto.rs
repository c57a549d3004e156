//! The selections that no other beats on rows, cost and lost mutants at once.

use std::collections::BTreeMap;

use super::problem::{Algorithm, Objective, Options, Problem, Ranking, Tally, Weights};
use super::select::Task;

/// No one search may take more than this share of the budget that is left.
const SHARE: u64 = 8;

#[derive(Clone, Debug)]
pub struct Front {
    /// Fewest rows first.
    pub points: Vec<(Tally, Vec<usize>)>,
    /// Whether these are proved to be all. If not, they are the best that the budget found.
    pub is_complete: bool,
}

/// Uses the options' budget and bound on lost mutants. The second criterion plays no part.
pub fn pareto_front(problem: &Problem, options: &Options) -> Front {
    let mut sweep = Sweep {
        problem,
        task: Task::new(problem, options),
        found: BTreeMap::new(),
        is_complete: true,
        budget: options.budget,
    };
    // The far end comes first, so that a front which the budget cuts short still spans the whole range.
    let allowed = std::mem::take(&mut sweep.task.most_lost_mutants);
    sweep.best_by([Objective::Rows, Objective::Cost, Objective::Mutants]);

    // The epsilon-constraint method: for ever fewer lost mutants, and ever fewer rows, find the least cost.
    let mut most_lost = Some(allowed);
    while let Some(limit) = most_lost {
        (sweep.task.most_lost_mutants, sweep.task.most_rows) = (limit, usize::MAX);
        let Some(smallest) = sweep.best_by([Objective::Rows, Objective::Cost, Objective::Mutants]) else { break };
        let mut worst_loss = smallest.lost_mutants;
        while let Some(cheapest) = sweep.best_by([Objective::Cost, Objective::Rows, Objective::Mutants]) {
            worst_loss = worst_loss.max(cheapest.lost_mutants);
            if cheapest.rows <= smallest.rows + 1 {
                break;
            }
            sweep.task.most_rows = cheapest.rows - 1;
        }
        most_lost = worst_loss.checked_sub(1);
        if sweep.budget < options.budget / 100 && worst_loss > 0 {
            (sweep.is_complete, most_lost) = (false, most_lost.map(|limit| limit * 3 / 4));
        }
    }
    let beats = |one: &Tally, other: &Tally| {
        one != other && one.rows <= other.rows && one.cost <= other.cost && one.lost_mutants <= other.lost_mutants
    };
    let unbeaten = sweep.found.iter().filter(|(tally, _)| !sweep.found.keys().any(|other| beats(other, tally)));
    Front { points: unbeaten.map(|(&tally, rows)| (tally, rows.clone())).collect(), is_complete: sweep.is_complete }
}

struct Sweep<'a> {
    problem: &'a Problem,
    task: Task<'a>,
    found: BTreeMap<Tally, Vec<usize>>,
    is_complete: bool,
    budget: u64,
}

impl Sweep<'_> {
    fn best_by(&mut self, order: [Objective; 3]) -> Option<Tally> {
        self.task.weights = Weights::new(&Ranking::Priority(order.into()), self.problem);
        let outcome = self.task.solve(Algorithm::Exact, self.budget / SHARE);
        self.budget = self.budget.saturating_sub(outcome.work);
        self.is_complete &= outcome.is_proved;
        let rows = outcome.rows?;
        let tally = self.problem.tally(&rows);
        self.found.entry(tally).or_insert(rows);
        Some(tally)
    }
}
