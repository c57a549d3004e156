//! Puts the goals that no run has taken to the prover. Runs prove nothing themselves: they try only what is likely.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::function::Search;
use super::timeout::Stage;
use super::worker::Workers;
use super::{Plan, Subject};
use crate::goals::proof::{Shared, unreachable_goals};
use dtl_ir::{FunctionId, GoalId};

/// A function, and some of its goals.
type Question = (FunctionId, Vec<GoalId>);

pub(super) struct Answer {
    function: FunctionId,
    proved: Vec<GoalId>,
    /// Every goal of the question is proved.
    is_whole: bool,
    time: Duration,
}

/// Those of these goals that are unreachable, found with no search.
pub fn prove(subject: &Subject, plan: &Plan, questions: Vec<Question>) -> Vec<GoalId> {
    if questions.is_empty() {
        return Vec::new();
    }
    let answers = Proofs::new(subject, plan).answer(&Workers::new(subject, plan.solver, &plan.timeout), questions);
    answers.into_iter().flat_map(|answer| answer.proved).collect()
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

    /// Tries the goals of the searches that `is_due` picks.
    pub fn attempt(&mut self, workers: &Workers, searches: &mut [Search], is_due: impl Fn(&Search) -> bool) {
        let taken = searches.iter().flat_map(|search| &search.corpus.goals).filter(|state| state.runs > 0);
        taken.for_each(|state| self.is_new[state.goal.index()] = false);
        let questions = self.questions(searches.iter().filter(|search| is_due(search)));
        let answers = self.answer(workers, questions);
        self.accept(searches, answers);
    }

    /// Each goal is asked about once.
    pub fn questions<'s>(&mut self, searches: impl Iterator<Item = &'s Search>) -> Vec<Question> {
        let question = |search: &Search| {
            let goals = self.subject.goals(search.function).iter().copied();
            (search.function, goals.filter(|goal| std::mem::take(&mut self.is_new[goal.index()])).collect())
        };
        let free = searches.filter(|search| search.role.is_free() && !search.effort.timed_out);
        free.map(question).filter(|(_, goals): &Question| !goals.is_empty()).collect()
    }

    pub fn answer(&self, workers: &Workers, questions: Vec<Question>) -> Vec<Answer> {
        let answer = |(function, goals): Question| {
            let start = Instant::now();
            let proved = workers.on_behalf_of(function, Stage::Search, |worker| {
                let (program, deadline) = (self.subject.program, worker.deadline.0);
                unreachable_goals(program, &self.shared, &mut worker.solver, function, &goals, deadline)
            });
            Answer { function, is_whole: proved.len() == goals.len(), proved, time: start.elapsed() }
        };
        questions.into_par_iter().with_max_len(1).map(answer).collect()
    }

    /// A search that is left with an unproved goal has more to look for.
    pub fn accept(&mut self, searches: &mut [Search], answers: Vec<Answer>) {
        for Answer { function, proved, is_whole, time } in answers {
            proved.into_iter().for_each(|goal| self.is_unreachable[goal.index()] = true);
            for search in searches.iter_mut().filter(|search| search.function == function && search.role.is_free()) {
                search.effort.time += time;
                if !is_whole {
                    search.flips.reopen();
                    search.tries_unlikely = true;
                }
            }
        }
    }
}
