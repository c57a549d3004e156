//! Puts the goals that no run has taken to the prover. Runs prove nothing themselves: they try only what is likely.

use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::function::Search;
use super::timeout::Stage;
use super::worker::Workers;
use super::{Plan, Subject};
use crate::goals::proof::{Shared, unreachable_goals};
use dtl_ir::{FunctionId, GoalId};

/// Those of these functions' goals that are unreachable, found with no search.
pub fn prove(subject: &Subject, plan: &Plan, questions: Vec<(FunctionId, Vec<GoalId>)>) -> Vec<GoalId> {
    let (workers, shared) = (Workers::new(subject, plan.solver, &plan.timeout), Arc::new(Shared::new(subject.program)));
    let answer = |(function, goals): (FunctionId, Vec<GoalId>)| ask(&workers, &shared, function, &goals);
    questions.into_par_iter().with_max_len(1).flat_map_iter(answer).collect()
}

fn ask(workers: &Workers, shared: &Arc<Shared>, function: FunctionId, goals: &[GoalId]) -> Vec<GoalId> {
    workers.on_behalf_of(function, Stage::Search, |worker| {
        unreachable_goals(worker.subject.program, shared, &mut worker.solver, function, goals, worker.deadline.0)
    })
}

pub(super) struct Proofs<'a> {
    subject: &'a Subject<'a>,
    shared: Arc<Shared>,
    /// By goal: it is wanted, and the prover has not been asked about it.
    is_new: Vec<bool>,
    /// By goal.
    pub is_unreachable: Vec<bool>,
}

impl<'a> Proofs<'a> {
    pub fn new(subject: &'a Subject<'a>, plan: &Plan) -> Self {
        let (shared, is_unreachable) = (Arc::new(Shared::new(subject.program)), vec![false; plan.wanted.len()]);
        Self {
            subject,
            shared,
            is_new: plan
                .wanted
                .iter()
                .zip(&plan.is_optional)
                .map(|(&is_wanted, &is_optional)| is_wanted && !is_optional)
                .collect(),
            is_unreachable,
        }
    }

    /// Tries the goals of the searches that `is_due` picks. One that is left with an unproved goal has more to look for.
    pub fn attempt(&mut self, workers: &Workers, searches: &mut [Search], is_due: impl Fn(&Search) -> bool) {
        let taken = searches.iter().flat_map(|search| &search.corpus.goals).filter(|state| state.runs > 0);
        taken.for_each(|state| self.is_new[state.goal.index()] = false);
        let mut questions: Vec<(&mut Search, Vec<GoalId>)> = Vec::new();
        for search in
            searches.iter_mut().filter(|search| search.role.is_free() && !search.effort.timed_out && is_due(search))
        {
            let goals = self.subject.goals(search.function).iter().copied();
            let goals: Vec<GoalId> = goals.filter(|goal| std::mem::take(&mut self.is_new[goal.index()])).collect();
            questions.extend((!goals.is_empty()).then_some((search, goals)));
        }
        let prove = |(search, goals): (&mut Search, Vec<GoalId>)| {
            let start = Instant::now();
            let proved = ask(workers, &self.shared, search.function, &goals);
            search.effort.time += start.elapsed();
            if proved.len() < goals.len() {
                search.flips.reopen();
                search.tries_unlikely = true;
            }
            proved
        };
        let proved: Vec<GoalId> = questions.into_par_iter().with_max_len(1).flat_map_iter(prove).collect();
        proved.into_iter().for_each(|goal| self.is_unreachable[goal.index()] = true);
    }
}
