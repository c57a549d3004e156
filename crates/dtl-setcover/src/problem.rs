//! What a caller asks for.

use rustc_hash::FxHashSet;

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Any numbers, in any order.
    pub goals: Vec<u32>,
    /// Run time, or whatever else makes one row worse than another.
    pub cost: u32,
    /// Kept in any case.
    pub pinned: bool,
}

/// Every goal that all the rows together meet has to stay met.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub rows: Vec<Row>,

    /// For each row, its goals under a second criterion; or empty. Rows that the first criterion makes redundant are
    /// kept if they add to these (selective redundancy: Jeffrey and Gupta, 2005).
    pub secondary: Vec<Vec<u32>>,
    /// For each row, the mutants that it catches; or empty. Mutants may be lost, as far as the options allow.
    pub mutants: Vec<Vec<u32>>,
}

/// What a set of rows comes to under each objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tally {
    pub rows: usize,
    pub cost: u64,
    /// Mutants that some row catches, but none of these.
    pub lost_mutants: usize,
}

impl Problem {
    pub fn tally(&self, rows: &[usize]) -> Tally {
        let all: FxHashSet<u32> = self.mutants.iter().flatten().copied().collect();
        let caught: FxHashSet<u32> = rows.iter().filter_map(|&row| self.mutants.get(row)).flatten().copied().collect();
        let cost = rows.iter().map(|&row| u64::from(self.rows[row].cost)).sum();
        Tally { rows: rows.len(), cost, lost_mutants: all.len() - caught.len() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Algorithm {
    /// Reduce the matrix, then branch and bound
    #[default]
    Exact,
    /// Always the row that meets the most open goals
    Greedy,
    /// Goals with the fewest rows first (Harrold, Gupta and Soffa)
    Hgs,
    /// Essential rows, 1-to-1 redundant rows, then greedy (Chen and Lau)
    Gre,
    /// As gre, and also drop goals that others imply (Tallam and Gupta)
    DelayedGreedy,
    /// A genetic search with repair and hill climbing
    Genetic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Objective {
    /// Fewest rows
    Rows,
    /// Least run time
    #[value(name = "time")]
    Cost,
    /// Most faults caught
    #[value(name = "faults")]
    Mutants,
}

/// How objectives are traded against each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ranking {
    /// Each objective only breaks the ties of those before it.
    Priority(Vec<Objective>),
    /// The least sum of rows, cost and lost mutants, each times its weight.
    Weights(Vec<(Objective, u32)>),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub algorithm: Algorithm,
    pub ranking: Ranking,
    pub most_lost_mutants: Option<usize>,
    /// A repeatable limit on one search, in visits to entries of the matrix. Past it, a cover is finished greedily.
    pub budget: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::Exact,
            ranking: Ranking::Priority(vec![Objective::Rows, Objective::Mutants, Objective::Cost]),
            most_lost_mutants: None,
            budget: 100_000_000,
        }
    }
}

/// A ranking as one weighted sum.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weights {
    pub row: i128,
    pub cost: i128,
    pub lost_mutant: i128,
    /// The weight of the first priority, or 1.
    pub unit: i128,
}

impl Weights {
    pub fn new(ranking: &Ranking, problem: &Problem) -> Self {
        let (mut weights, mut unit) = ([0; 3], 1);
        match ranking {
            Ranking::Weights(given) => {
                given.iter().for_each(|&(objective, weight)| weights[objective as usize] += i128::from(weight))
            }
            Ranking::Priority(order) => {
                let everything = problem.tally(&(0..problem.rows.len()).collect::<Vec<_>>());
                let worst = [everything.rows as i128, everything.cost.into(), problem.tally(&[]).lost_mutants as i128];
                // One unit of an objective outweighs the worst case of all the later ones.
                let mut next = 1;
                for (_, &objective) in
                    order.iter().enumerate().rev().filter(|(place, objective)| !order[..*place].contains(objective))
                {
                    (weights[objective as usize], unit) = (next, next);
                    next *= worst[objective as usize] + 1;
                }
            }
        }
        let [row, cost, lost_mutant] = weights;
        Self { row, cost, lost_mutant, unit }
    }

    pub fn score(&self, tally: Tally) -> i128 {
        self.row * tally.rows as i128
            + self.cost * i128::from(tally.cost)
            + self.lost_mutant * tally.lost_mutants as i128
    }
}
