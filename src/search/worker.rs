//! What one thread searches with. Nothing that a search leaves in a worker can change the next one's results.

use std::cmp::Reverse;
use std::sync::Mutex;

use itertools::Itertools;
use rayon::prelude::*;

use super::Subject;
use super::timeout::{Deadline, Stage, Timeout};
use super::tuning::budget::{SOLVER_WEIGHT, TERM_LIMIT};
use crate::search::input::Runner;
use dtl_ir::{FunctionId, GoalId};
use dtl_smt::{Solver, SolverKind};

pub(super) struct Worker<'a> {
    pub subject: &'a Subject<'a>,
    pub runner: Runner<'a>,
    pub solver: Solver,
    /// By goal: one more than its position among the current search's goals, or zero.
    pub slots: Vec<u32>,
    pub deadline: Deadline,
    watched: Vec<GoalId>,
}

/// Like a parallel map, but the threads start on the items with the largest weights, so that they end together.
pub(super) fn heaviest_first<Item: Send, Result: Send, Weight: Ord>(
    items: impl IntoIterator<Item = Item>,
    weight: impl Fn(&Item) -> Weight,
    task: impl Fn(Item) -> Result + Sync,
) -> Vec<Result> {
    let queue = items.into_iter().enumerate().sorted_by_cached_key(|(_, item)| Reverse(weight(item)));
    let mut results: Vec<_> = queue.par_bridge().map(|(position, item)| (position, task(item))).collect();
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

impl Worker<'_> {
    /// All work so far, in interpreted instructions.
    pub fn work(&self) -> u64 {
        self.runner.work + SOLVER_WEIGHT * self.solver.work()
    }

    pub fn watch(&mut self, goal: GoalId, is_watched: bool) {
        self.runner.machine.coverage.watch(goal, self.subject.code.opposite(goal), is_watched);
        if is_watched {
            self.watched.push(goal);
        }
    }

    pub fn is_watched(&self, goal: GoalId) -> bool {
        self.runner.machine.coverage.is_watched(goal)
    }

    pub fn trim_terms(&mut self) {
        if self.runner.machine.symbolic.terms.len() > TERM_LIMIT {
            self.forget_terms();
        }
    }

    fn set_deadline(&mut self, deadline: Deadline) {
        self.deadline = deadline;
        self.solver.set_deadline(deadline.0);
    }

    fn forget_terms(&mut self) {
        self.runner.machine.symbolic.terms.clear();
        self.solver.reset();
    }

    fn forget(&mut self) {
        for goal in std::mem::take(&mut self.watched) {
            self.watch(goal, false);
        }
        self.set_deadline(Deadline::default());
        self.runner.machine.reset(false);
        self.runner.machine.merge_branches(false);
        self.forget_terms();
    }
}

/// Lends each task a worker, so that there are only as many as there are threads.
pub(super) struct Workers<'a> {
    subject: &'a Subject<'a>,
    solver: SolverKind,
    timeout: Timeout,
    idle: Mutex<Vec<Worker<'a>>>,
}

impl<'a> Workers<'a> {
    pub fn new(subject: &'a Subject<'a>, solver: SolverKind, timeout: &Timeout) -> Self {
        Self { subject, solver, timeout: timeout.clone(), idle: Mutex::default() }
    }

    /// For a task that counts towards a function's `--timeout`.
    pub fn on_behalf_of<T>(&self, function: FunctionId, stage: Stage, task: impl FnOnce(&mut Worker<'a>) -> T) -> T {
        self.with(|worker| {
            worker.set_deadline(self.timeout.deadline(function, stage));
            self.timeout.charge(function, || task(worker))
        })
    }

    pub fn with<T>(&self, task: impl FnOnce(&mut Worker<'a>) -> T) -> T {
        let subject = self.subject;
        let idle = || self.idle.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let spare = idle().pop();
        let mut worker = spare.unwrap_or_else(|| Worker {
            subject,
            runner: Runner::new(subject.program, &subject.code, subject.schema),
            solver: Solver::new(self.solver),
            slots: vec![0; subject.program.goals.len()],
            deadline: Deadline::default(),
            watched: Vec::new(),
        });
        worker.solver.guesses_words = !subject.schema.is_as_released;
        let result = task(&mut worker);
        worker.forget();
        idle().push(worker);
        result
    }

    pub fn into_solvers(self) -> impl Iterator<Item = Solver> {
        self.idle
            .into_inner()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
            .into_iter()
            .map(|worker| worker.solver)
    }
}
