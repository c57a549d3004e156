//! Shares the work among functions, in rounds. Within a round no search sees another, so that the results do not depend
//! on how many run at once; between rounds they learn which goals are still open.

use rayon::prelude::*;

use super::corpus::ends_well;
use super::function::{Library, Search};
use super::prove::Proofs;
use super::timeout::Stage;
use super::tuning::budget::{
    CALLERS_WORK_PER_GOAL, FIRST_SLICE, LIBRARY_LIMIT, LONGEST_SLICE, MOST_PATIENCE, MOST_WORK, PATIENCE,
    PATIENCE_PER_CALLEE_GOAL, PATIENCE_PER_GOAL, SHARED_ROUND, TWIN_TASK_LIMIT, UNIT_WORK,
};
use super::worker::Workers;
use super::{Findings, Plan, Subject, USUAL_EFFORT, select};
use dtl_ir::GoalId;

/// A search with the goals that it is to look for in this round.
struct Task<'a> {
    search: &'a mut Search,
    targets: Vec<GoalId>,
}

/// `progress` is told how many of the plan's functions are done.
pub fn explore(subject: &Subject, plan: &Plan, progress: &(dyn Fn(usize) + Sync)) -> Findings {
    let mut plan = plan.clone();
    subject.schema.rules.breaches.iter().for_each(|goal| plan.wanted[goal.index()] = true);
    let plan = &plan;
    let workers = Workers::new(subject, plan.solver, &plan.timeout);
    let mut searches: Vec<Search> = plan.functions.par_iter().map(|&function| Search::new(subject, function)).collect();
    let goal_count = subject.program.goals.len();
    let mut findings = Findings { only_ending: vec![None; goal_count], ..Findings::default() };
    let mut proofs = Proofs::new(subject, plan);
    let mut is_open = plan.wanted.clone();
    // By goal: its share of the work that the callers of its function have done, as if at the usual effort.
    let mut spent = vec![0; goal_count];
    let mut library: Library = vec![Vec::new(); subject.program.functions.len()];
    let scaled = |work: u64| (work / u64::from(USUAL_EFFORT)).saturating_mul(plan.effort.into()).max(1);

    let lacks_tests =
        plan.wanted.iter().zip(&plan.is_covered).any(|(&is_wanted, &is_covered)| is_wanted && !is_covered)
            || subject.schema.rules.has_invariants();
    for round in (0..).take_while(|_| lacks_tests || plan.keeps_seeds) {
        let mut tasks: Vec<Task> = Vec::new();
        let total_work: u64 = searches.iter().map(|search| search.effort.work).sum();
        for search in &mut searches {
            let (targets, own) = targets(subject, plan, search, &is_open, &spent, round);
            let patience = patience(
                own,
                targets.len() as u64 - own,
                total_work * u64::from(USUAL_EFFORT) / u64::from(plan.effort),
            );
            let idle = search.effort.work
                - search.last_closed.max(search.last_news.min(search.last_closed + scaled(patience)));
            search.tries_unlikely |= idle > scaled(patience) / 2;
            search.is_needed |= !targets.is_empty();
            let is_wanted =
                if targets.is_empty() { !search.is_settled() && search.is_needed } else { idle < scaled(patience) };
            if is_wanted && !search.has_explored_everything() && search.effort.work < scaled(MOST_WORK) {
                search.effort.timed_out |= plan.timeout.deadline(search.function, Stage::Search).has_passed();
                if !search.effort.timed_out {
                    tasks.push(Task { search, targets });
                }
            }
        }
        progress(plan.functions.len() - tasks.len());
        if tasks.is_empty() {
            break;
        }
        let slice = (FIRST_SLICE << round.min(8)).min(LONGEST_SLICE).min(scaled(LONGEST_SLICE));
        run_round(&workers, &mut tasks, &library, slice, round >= SHARED_ROUND);

        for Task { search, targets } in tasks {
            for goal in targets.iter().filter(|&&goal| subject.program.goal(goal).function != search.function) {
                spent[goal.index()] += slice / targets.len() as u64 * u64::from(USUAL_EFFORT) / u64::from(plan.effort);
            }
            let mut best_inputs: Vec<_> = search.corpus.goals.iter().filter_map(|state| state.best.clone()).collect();
            search
                .corpus
                .goals
                .iter()
                .filter(|state| state.best.is_some())
                .for_each(|state| is_open[state.goal.index()] = false);
            best_inputs.retain(|sample| sample.outcome.is_ok() && sample.input.steps.len() == 1);
            best_inputs.dedup_by(|left, right| std::sync::Arc::ptr_eq(left, right));
            library[search.function.index()] = best_inputs.split_off(best_inputs.len().saturating_sub(LIBRARY_LIMIT));
        }
        proofs.attempt(&workers, &mut searches, Search::has_explored_everything);
        is_open
            .iter_mut()
            .zip(&proofs.is_unreachable)
            .for_each(|(is_open, &is_unreachable)| *is_open &= !is_unreachable);
    }
    // Elsewhere the proof comes last, so that a goal is called unreachable only after the search has failed too.
    proofs.attempt(&workers, &mut searches, |search| search.effort.runs > 0);
    findings.is_unreachable = proofs.is_unreachable;

    for state in searches.iter().flat_map(|search| &search.corpus.goals).filter(|state| is_open[state.goal.index()]) {
        let ending = state
            .best_failing
            .as_ref()
            .filter(|sample| !ends_well(sample.outcome))
            .and_then(|sample| sample.outcome.err());
        findings.only_ending[state.goal.index()] = findings.only_ending[state.goal.index()].or(ending);
    }
    (findings.tests, findings.defects) =
        rayon::join(|| select::tests(&workers, subject, plan, &searches), || select::defects(&workers, &searches));
    findings.tests.iter().flat_map(|test| &test.reached).for_each(|goal| findings.is_unreachable[goal.index()] = false);
    findings.seeds = super::SeedCorpus::of(if plan.keeps_seeds { &searches } else { &[] });
    findings.efforts = searches.into_iter().map(|search| search.effort).collect();
    for mut solver in workers.into_solvers() {
        findings.solver += solver.statistics();
        findings.solver_failure = findings.solver_failure.or(solver.take_failure());
    }
    findings
}

/// How much work a search may do without reaching a goal, given how many are open in its function and in its callees.
fn patience(own: u64, others: u64, unit_work: u64) -> u64 {
    let patience = (PATIENCE + PATIENCE_PER_GOAL * own + PATIENCE_PER_CALLEE_GOAL * others).min(MOST_PATIENCE);
    // In tenths of `UNIT_WORK`.
    let excess = (unit_work / (UNIT_WORK / 10)).max(10);
    (if own == 0 { patience / 2 } else { patience }) * 100 / (excess * excess)
}

/// The goals for a search to look for, and how many of them are in its own function.
fn targets(
    subject: &Subject,
    plan: &Plan,
    search: &Search,
    is_open: &[bool],
    spent: &[u64],
    round: u32,
) -> (Vec<GoalId>, u64) {
    let goals = |function: dtl_ir::FunctionId| subject.goals[function.index()].iter().copied();
    if round < SHARED_ROUND {
        let taken = search.corpus.goals.iter().filter(|state| state.best.is_some()).map(|state| state.goal);
        let taken: rustc_hash::FxHashSet<GoalId> = taken.collect();
        let own: Vec<_> =
            goals(search.function).filter(|goal| plan.wanted[goal.index()] && !taken.contains(goal)).collect();
        let count = own.len() as u64;
        return (own, count);
    }
    let all = search.facts.reach.iter().flat_map(|&function| goals(function)).filter(|goal| {
        is_open[goal.index()]
            && (spent[goal.index()] < CALLERS_WORK_PER_GOAL || subject.program.goal(*goal).function == search.function)
    });
    (all.collect(), goals(search.function).filter(|goal| is_open[goal.index()]).count() as u64)
}

/// With an odd number of searches left, the one with most goals is run twice with different random numbers (its
/// "twin"), so that a second thread has work to the end.
fn run_round(workers: &Workers, tasks: &mut [Task], library: &Library, slice: u64, may_twin: bool) {
    let hardest = (0..tasks.len()).max_by_key(|&position| tasks[position].targets.len());
    let hardest = hardest.filter(|&position| {
        may_twin && tasks.len() % 2 == 1 && tasks.len() < TWIN_TASK_LIMIT && !tasks[position].targets.is_empty()
    });
    let mut twin = hardest.map(|position| {
        let Task { search, targets } = &mut tasks[position];
        (search.twin(), targets.clone(), search.corpus.samples.len(), search.effort.clone())
    });
    let mut jobs: Vec<(&mut Search, &[GoalId])> =
        tasks.iter_mut().map(|task| (&mut *task.search, &task.targets[..])).collect();
    jobs.extend(twin.iter_mut().map(|(search, targets, ..)| (search, &targets[..])));
    jobs.into_par_iter().with_max_len(1).for_each(|(search, targets)| {
        workers.on_behalf_of(search.function, Stage::Search, |worker| search.advance(worker, targets, library, slice))
    });
    if let Some((position, (twin, targets, samples, before))) = hardest.zip(twin) {
        workers.on_behalf_of(twin.function, Stage::Search, |worker| {
            tasks[position].search.absorb(worker, &twin, &targets, (samples, &before))
        });
    }
}
