//! Finds inputs that reach goals: concolic flips and guided mutation for each function, then the fewest and smallest
//! inputs that keep what was reached.

mod compare;
mod contrast;
mod corpus;
mod defects;
mod difference;
mod events;
mod facts;
mod flip;
mod kill_mutants;
mod library;
mod mutate;

mod function;
pub mod input;
mod parting;
mod prove;
mod schedule;
mod seeds;
mod select;
mod shrink;
mod standings;
mod timeout;
mod tuning;
mod unlikely;
mod worker;

use std::time::{Duration, Instant};

pub use compare::{Suspect, Witness, compare_versions};
pub use contrast::Contrast;
pub use defects::{Defect, Severity};
pub use events::{Story, explore_events};
pub use facts::{Subject, reached_from};
pub use kill_mutants::{MutantTarget, kill_mutants};
pub use prove::prove;
pub use schedule::explore;
pub use seeds::SeedCorpus;
pub use select::{Credit, Test};
pub use timeout::Timeout;

use dtl_ir::{FunctionId, GoalId, Span};
use dtl_smt::{SolverKind, Statistics};
use dtl_vm::Stop;

/// The `--effort` at which the budgets in [`tuning`] apply as they stand.
pub const USUAL_EFFORT: u32 = 100;

#[derive(Clone, Debug)]
pub struct Plan {
    /// The functions that tests may call last.
    pub functions: Vec<FunctionId>,
    /// By goal: whether a new test should reach it.
    pub wanted: Vec<bool>,
    /// By goal: a test reaches it already. The search itself does not know, so that it finds the same every time.
    pub is_covered: Vec<bool>,
    /// By goal: it is wanted, but is no reason to search or to add to a table that lacks nothing else.
    pub is_optional: Vec<bool>,
    /// The goals that the table excludes. No row for a mutant reaches one.
    pub avoided: Vec<GoalId>,
    /// Keeps the inputs for [`kill_mutants`].
    pub keeps_seeds: bool,
    /// Mutants are goals: it searches even if no other goal lacks a test, and catches them from the inside if need be.
    pub insists_on_mutants: bool,
    /// It searches even if no goal lacks a test: for a report, or to tell which of a table's leaks a caller can cause.
    pub seeks_defects: bool,
    /// Only some functions have wanted goals. The others just supply objects and states.
    pub is_narrow: bool,
    /// It is for [`compare_versions`]: only what a caller can do counts, and each function looks for each trigger.
    pub is_comparison: bool,
    pub effort: u32,
    /// Cuts the work on each function short, at the price of repeatability.
    pub timeout: Timeout,
    pub solver: SolverKind,
}

impl Plan {
    /// One with no functions and no goals.
    pub fn within(effort: u32, timeout: Option<Duration>, solver: SolverKind) -> Self {
        let (functions, wanted, is_covered, is_optional, avoided) = Default::default();
        let (keeps_seeds, insists_on_mutants, seeks_defects, is_narrow, is_comparison) = Default::default();
        let timeout = Timeout::new(timeout);
        Self {
            functions,
            wanted,
            is_covered,
            is_optional,
            avoided,
            keeps_seeds,
            insists_on_mutants,
            seeks_defects,
            is_narrow,
            is_comparison,
            effort,
            timeout,
            solver,
        }
    }

    /// The same for only these goals.
    pub fn narrowed_to<'a>(&self, goals: impl Iterator<Item = &'a GoalId>) -> Self {
        let mut wanted = vec![false; self.wanted.len()];
        goals.for_each(|goal| wanted[goal.index()] = self.wanted[goal.index()]);
        Self { wanted, seeks_defects: false, is_narrow: true, ..self.clone() }
    }

    /// The same search, but one that makes no tests.
    pub fn as_survey(&self) -> Self {
        Self { is_covered: vec![true; self.wanted.len()], keeps_seeds: false, seeks_defects: true, ..self.clone() }
    }

    /// Whether the unit's functions that get no tests are explored too, for what they can supply.
    fn explores_suppliers(&self) -> bool {
        self.is_comparison || self.is_narrow
    }

    /// Whether there is anything to search for.
    pub fn is_due(&self, subject: &Subject) -> bool {
        let rules = &subject.schema.rules;
        (0..self.wanted.len()).map(GoalId::new).any(|goal| self.needs_test(goal))
            || rules.breaches.iter().any(|goal| !self.is_covered[goal.index()])
            || rules.has_invariants()
            || self.insists_on_mutants
            || self.seeks_defects
            || self.is_comparison
    }

    pub fn needs_test(&self, goal: GoalId) -> bool {
        self.wanted[goal.index()] && !self.is_covered[goal.index()] && !self.is_optional[goal.index()]
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    /// In the order of the plan's functions, and of their goals in the source.
    pub tests: Vec<Test>,
    pub defects: Vec<Defect>,
    pub seeds: SeedCorpus,
    pub credit: Credit,
    /// The goals that some input reaches, whether or not they need a test.
    pub reached: Vec<GoalId>,
    /// The same for a survey.
    pub surveyed: Vec<GoalId>,
    /// By goal: no input reaches it, unless through undefined behaviour.
    pub is_unreachable: Vec<bool>,
    /// By goal: how the runs that reached it ended, where none ended well.
    pub only_ending: Vec<Option<Stop>>,
    /// One for each of the plan's functions.
    pub efforts: Vec<Effort>,
    pub solver: Statistics,
    /// What went wrong with the solver's process, if anything did.
    pub solver_failure: Option<String>,
}

impl Findings {
    /// Adds what a search of [`Plan::as_survey`] knows.
    pub fn add_survey(&mut self, survey: Findings) {
        self.defects.extend(survey.defects);
        self.surveyed = survey.reached;
        self.is_unreachable.iter_mut().zip(survey.is_unreachable).for_each(|(own, other)| *own |= other);
        self.only_ending.iter_mut().zip(survey.only_ending).for_each(|(own, other)| *own = own.or(other));
        self.efforts.iter_mut().zip(&survey.efforts).for_each(|(own, other)| *own = [&*own, other].into_iter().sum());
        self.solver += &survey.solver;
        self.solver_failure = self.solver_failure.take().or(survey.solver_failure);
    }
}

/// How the search for one function went.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Effort {
    pub runs: u64,
    pub symbolic_runs: u64,
    pub work: u64,
    pub time: Duration,
    pub timed_out: bool,
    /// The constructs that ended some of its paths, and why.
    pub unsupported: Vec<(Span, String)>,
}

impl<'a> std::iter::Sum<&'a Effort> for Effort {
    fn sum<All: Iterator<Item = &'a Effort>>(all: All) -> Self {
        all.fold(Self::default(), |sum, one| Self {
            runs: sum.runs + one.runs,
            symbolic_runs: sum.symbolic_runs + one.symbolic_runs,
            work: sum.work + one.work,
            time: sum.time + one.time,
            timed_out: sum.timed_out || one.timed_out,
            unsupported: [sum.unsupported, one.unsupported.clone()].concat(),
        })
    }
}

impl Effort {
    /// How long so much more work is likely to take.
    fn time_for(&self, work: u64) -> u128 {
        self.time.as_nanos() * u128::from(work) / u128::from(self.work.max(1))
    }

    fn timed<T>(time: &mut Duration, action: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = action();
        *time += start.elapsed();
        result
    }
}
