//! Turns a problem into instances of set cover, runs an algorithm on them, and says what is proved.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::classic::{delayed_greedy, gre, greedy, hgs};
use super::exact::{BestCover, exact};
use super::genetic::genetic;
use super::instance::{Instance, Limits};
use super::problem::{Algorithm, Objective, Options, Problem, Ranking, Row, Tally, Weights};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// The rows to keep, in order.
    pub rows: Vec<usize>,
    /// Those of them that are there only for the second criterion.
    pub for_secondary: Vec<usize>,
    pub tally: Tally,
    /// From `exact`: no selection has less of the first priority, or a smaller weighted sum.
    pub lower_bound: Option<u128>,
    /// Whether this selection reaches that bound.
    pub is_minimal: bool,
}

/// The positions of the rows of least total cost that meet every goal, as far as a small budget can tell.
pub fn cover(rows: &[Row]) -> Vec<usize> {
    let options =
        Options { ranking: Ranking::Priority(vec![Objective::Cost]), budget: 2_000_000, ..Options::default() };
    minimize(&Problem { rows: rows.to_vec(), ..Problem::default() }, &options).rows
}

pub fn minimize(problem: &Problem, options: &Options) -> Selection {
    let task = Task::new(problem, options);
    let (mut rows, lower_bound) = task.best_effort(options);
    let for_secondary =
        if problem.secondary.is_empty() { Vec::new() } else { add_secondary(problem, &mut rows, options) };
    let tally = problem.tally(&rows);
    let is_minimal = lower_bound == Some(task.weights.score(tally) / task.weights.unit);
    Selection { rows, for_secondary, tally, lower_bound: lower_bound.map(|bound| bound as u128), is_minimal }
}

/// Adds to `kept` the rows that keep the second criterion whole, and returns them.
fn add_secondary(problem: &Problem, kept: &mut Vec<usize>, options: &Options) -> Vec<usize> {
    let rows = problem.rows.iter().zip(&problem.secondary).enumerate().map(|(position, (row, goals))| Row {
        goals: goals.clone(),
        cost: row.cost,
        pinned: kept.binary_search(&position).is_ok(),
    });
    let second = Problem { rows: rows.collect(), mutants: problem.mutants.clone(), ..Problem::default() };
    let primary = std::mem::replace(kept, minimize(&second, options).rows);
    kept.iter().copied().filter(|row| primary.binary_search(row).is_err()).collect()
}

/// A problem less its pinned rows and the goals that they meet. A goal is the list of its rows.
#[derive(Clone)]
pub(super) struct Task<'a> {
    problem: &'a Problem,
    pinned: Vec<usize>,
    required: Vec<Vec<u32>>,
    mutants: Vec<Vec<u32>>,
    pub weights: Weights,
    pub most_lost_mutants: usize,
    pub most_rows: usize,
}

impl<'a> Task<'a> {
    pub fn new(problem: &'a Problem, options: &Options) -> Self {
        let mut task = Self {
            problem,
            pinned: (0..problem.rows.len()).filter(|&row| problem.rows[row].pinned).collect(),
            required: transpose(problem.rows.iter().map(|row| &row.goals)),
            mutants: transpose(problem.mutants.iter()),

            weights: Weights::new(&options.ranking, problem),
            most_lost_mutants: options.most_lost_mutants.unwrap_or(usize::MAX),
            most_rows: usize::MAX,
        };
        for goals in [&mut task.required, &mut task.mutants] {
            goals.retain(|rows| !rows.iter().any(|&row| problem.rows[row as usize].pinned));
        }
        task
    }

    pub fn score(&self, rows: &[usize]) -> i128 {
        self.weights.score(self.problem.tally(rows))
    }

    /// The rows, and from `exact` a bound in units of the first priority.
    fn best_effort(&self, options: &Options) -> (Vec<usize>, Option<i128>) {
        let outcome = self.solve(options.algorithm, options.budget);
        let (mut candidates, mut bound) = (Vec::from_iter(outcome.rows), outcome.bound / self.weights.unit);
        if !outcome.is_proved {
            // The first priority alone is often easy to settle when the breaking of its ties is not.
            if let Ranking::Priority(order) = &options.ranking
                && self.weights.unit > 1
            {
                let weights = Weights::new(&Ranking::Priority(order[..1].to_vec()), self.problem);
                let alone = Self { weights, ..self.clone() }.solve(options.algorithm, options.budget);
                bound = bound.max(alone.bound);
                candidates.extend(alone.rows);
            }
            let heuristics =
                [Algorithm::Greedy, Algorithm::Hgs, Algorithm::Gre, Algorithm::DelayedGreedy, Algorithm::Genetic];
            let helpers = heuristics.into_iter().filter(|_| options.algorithm == Algorithm::Exact);
            candidates.extend(helpers.filter_map(|algorithm| self.solve(algorithm, options.budget).rows));
        }
        let best = candidates.into_iter().min_by_key(|rows| self.score(rows));
        (best.unwrap_or_default(), (options.algorithm == Algorithm::Exact).then_some(bound))
    }

    pub fn solve(&self, algorithm: Algorithm, budget: u64) -> BestCover {
        let instance = self.instance();
        let outcome = run(algorithm, &instance, budget);
        let settled = self.score(&self.pinned) - self.weights.lost_mutant * self.mutants.len() as i128;
        BestCover {
            rows: outcome.rows.map(|rows| rows.into_iter().chain(self.pinned.iter().copied()).sorted().collect()),
            bound: (outcome.bound + settled).max(0),
            is_proved: outcome.is_proved,
            work: outcome.work + 8 * instance.rows_of.iter().map(|rows| 1 + rows.len() as u64).sum::<u64>(),
        }
    }

    fn instance(&self) -> Instance {
        let costs = self.problem.rows.iter().map(|row| self.weights.row + self.weights.cost * i128::from(row.cost));
        let limits = Limits {
            penalty: self.weights.lost_mutant,
            most_given_up: self.most_lost_mutants,
            most_rows: self.most_rows - self.pinned.len(),
        };
        let mutants_matter = limits.penalty > 0 || limits.most_given_up < self.mutants.len();
        let mutants = if mutants_matter { self.mutants.clone() } else { Vec::new() };
        Instance::new(costs.collect(), self.required.clone(), mutants, limits)
    }
}

fn run(algorithm: Algorithm, instance: &Instance, budget: u64) -> BestCover {
    let rows = match algorithm {
        Algorithm::Exact => return exact(instance, budget),
        Algorithm::Greedy => greedy(instance),
        Algorithm::Hgs => hgs(instance, budget),
        Algorithm::Gre => gre(instance, budget),
        Algorithm::DelayedGreedy => delayed_greedy(instance, budget),
        Algorithm::Genetic => genetic(instance, greedy(instance), budget),
    };
    BestCover { rows: Some(rows), bound: 0, is_proved: false, work: budget / 8 }
}

/// From the goals of each row to the rows of each goal.
fn transpose<'a>(goals_of: impl Iterator<Item = &'a Vec<u32>>) -> Vec<Vec<u32>> {
    let mut rows_of = rustc_hash::FxHashMap::<u32, Vec<u32>>::default();
    for (goals, row) in goals_of.zip(0..) {
        for &goal in goals {
            let rows = rows_of.entry(goal).or_default();
            if rows.last() != Some(&row) {
                rows.push(row);
            }
        }
    }
    BTreeMap::from_iter(rows_of).into_values().collect()
}
