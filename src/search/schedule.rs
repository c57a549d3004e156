//! Shares the work among functions, in rounds. Within a round no search sees another, so that the results do not depend
//! on how many run at once; between rounds they learn which goals are still open, and which objects can be made.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::corpus::ends_well;
use super::function::{Role, Search};
use super::library::Library;
use super::prove::Proofs;
use super::standings::{Standings, Targets};
use super::timeout::Stage;
use super::tuning::budget::{
    DOUBT_WORK, FIRST_SLICE, LONGEST_SLICE, MAKER_ROUNDS, MOST_SUPPLIER_WORK, MOST_WORK, SHARED_ROUND, TWIN_TASK_LIMIT,
    UNLIKELY_DELAY,
};
use super::worker::{Workers, heaviest_first};
use super::{Findings, Plan, Subject, USUAL_EFFORT, select};
use crate::search::input::Standing;
use dtl_ir::{FunctionId, GoalId};

/// A search with what it is to do in this round.
struct Task<'a> {
    search: &'a mut Search,
    targets: Targets,
    goals: Vec<GoalId>,
    slice: u64,
}

/// What the rounds leave behind.
struct Progress<'a> {
    searches: Vec<Search>,
    proofs: Proofs<'a>,
    standings: Standings<'a>,
    library: Library,
}

/// `progress` is told how many of the plan's functions are done.
pub fn explore(subject: &Subject, plan: &Plan, progress: &(dyn Fn(usize) + Sync)) -> Findings {
    let mut plan = plan.clone();
    subject.schema.rules.breaches.iter().for_each(|goal| plan.wanted[goal.index()] = true);
    let plan = &plan;
    let workers = Workers::new(subject, plan.solver, &plan.timeout);
    let Progress { mut searches, mut proofs, standings, library } = run_rounds(subject, plan, &workers, progress);
    let mut findings = Findings { only_ending: vec![None; subject.program.goals.len()], ..Findings::default() };
    // A goal is called unreachable only after a search for it has stalled, or has ended.
    proofs.attempt(&workers, &mut searches, |search| search.effort.runs > 0);
    findings.is_unreachable = proofs.is_unreachable;
    searches.retain(|search| search.role != Role::Supplier);

    for state in searches.iter().flat_map(|search| &search.corpus.goals).filter(|state| standings.is_open(state.goal)) {
        let ending = state
            .best_failing
            .as_ref()
            .filter(|sample| !ends_well(sample.outcome))
            .and_then(|sample| sample.outcome.err());
        findings.only_ending[state.goal.index()] = findings.only_ending[state.goal.index()].or(ending);
    }
    let states = searches.iter().flat_map(|search| &search.corpus.goals);
    findings.reached = states.filter(|state| state.best.is_some()).map(|state| state.goal).unique().collect();
    findings.credit = select::Credit::new(subject, plan, &searches);
    (findings.tests, findings.defects) = rayon::join(
        || select::tests(&workers, subject, plan, &searches, (&findings.credit, &library)),
        || super::defects::gather(&workers, &searches, &|goal| standings.is_open(goal)),
    );
    findings.tests.iter().flat_map(|test| &test.reached).for_each(|goal| findings.is_unreachable[goal.index()] = false);
    findings.seeds = super::SeedCorpus::of(if plan.keeps_seeds { &searches } else { &[] }, library);
    let effort = |&function: &FunctionId| {
        searches.iter().filter(|search| search.function == function).map(|search| &search.effort).sum()
    };
    findings.efforts = plan.functions.iter().map(effort).collect();
    for mut solver in workers.into_solvers() {
        findings.solver += solver.statistics();
        findings.solver_failure = findings.solver_failure.or(solver.take_failure());
    }
    findings
}

/// Only the inputs that the search keeps.
pub(super) fn seeds(subject: &Subject, plan: &Plan) -> super::SeedCorpus {
    let workers = Workers::new(subject, plan.solver, &plan.timeout);
    let Progress { searches, library, .. } = run_rounds(subject, plan, &workers, &|_| ());
    super::SeedCorpus::of(&searches, library)
}

fn run_rounds<'a>(
    subject: &'a Subject<'a>,
    plan: &'a Plan,
    workers: &Workers,
    progress: &(dyn Fn(usize) + Sync),
) -> Progress<'a> {
    let mut searches = searches(subject, plan);
    let (mut proofs, mut standings, mut library) =
        (Proofs::new(subject, plan), Standings::new(subject, plan), Library::default());
    let scaled = |work: u64| (work / u64::from(USUAL_EFFORT)).saturating_mul(plan.effort.into()).max(1);
    let unscaled = |work: u64| work * u64::from(USUAL_EFFORT) / u64::from(plan.effort);

    let (is_due, mut rivals) = (plan.is_due(subject), 1);
    for round in (0..).take_while(|_| is_due) {
        let mut tasks: Vec<Task> = Vec::new();
        let doubted =
            if plan.is_comparison { Default::default() } else { super::defects::doubted_functions(&searches) };
        let total_work = unscaled(searches.iter().map(|search| search.effort.work).sum());
        for search in searches.iter_mut().filter(|search| round >= MAKER_ROUNDS || !search.waits_for_objects) {
            if search.ceiling == Standing::Made
                && search.role != Role::Supplier
                && search.facts.reach.iter().any(|own| doubted.contains(own))
            {
                (search.afterthought, search.is_needed) = (scaled(DOUBT_WORK).max(search.afterthought), true);
            }
            let targets = standings.targets(search);
            let patience = standings.patience(search, &targets, unscaled(search.last_closed), rivals, total_work);
            let (goals, patience) = (targets.all(), scaled(patience));
            let idle = search.effort.work - search.last_closed.max(search.last_news.min(search.last_closed + patience));
            search.tries_unlikely |= idle > (patience / 2).min(scaled(UNLIKELY_DELAY)) && targets.has_major();
            search.is_needed |= !goals.is_empty();
            let is_wanted = idle < patience && !goals.is_empty() || !search.is_settled() && search.is_needed;
            let most = scaled(if search.role == Role::Supplier { MOST_SUPPLIER_WORK } else { MOST_WORK });
            if is_wanted && !search.has_explored_everything() && search.effort.work < most {
                search.effort.timed_out |= plan.timeout.deadline(search.function, Stage::Search).has_passed();
                let slice = (FIRST_SLICE << search.rounds.min(8)).min(LONGEST_SLICE).min(scaled(LONGEST_SLICE));
                let slice = slice.min(patience.saturating_sub(idle).max(FIRST_SLICE));
                if !search.effort.timed_out {
                    tasks.push(Task { search, targets, goals, slice });
                }
            }
        }
        rivals = rivals_among(&tasks, round, rivals);
        let busy: BTreeSet<FunctionId> = tasks.iter().map(|task| task.search.function).collect();
        progress(plan.functions.iter().filter(|function| !busy.contains(function)).count());
        if tasks.is_empty() && round >= MAKER_ROUNDS {
            break;
        }
        let stalled = tasks.iter().map(|task| &*task.search).filter(|search| search.tries_unlikely);
        let questions = proofs.questions(stalled);
        // Beside a lone search, the proofs are work for the second thread.
        let may_twin = round >= SHARED_ROUND && (questions.is_empty() || tasks.len() > 1);
        let ((), answers) =
            rayon::join(|| run_round(workers, &mut tasks, &library, may_twin), || proofs.answer(workers, questions));
        for Task { search, targets, slice, .. } in tasks {
            standings.update(search, &targets, unscaled(slice));
            library.take_from(search);
        }
        // A search that sat a round out is past its early ones all the same.
        searches
            .iter_mut()
            .filter(|search| round >= MAKER_ROUNDS || !search.waits_for_objects)
            .for_each(|search| search.rounds += 1);
        proofs.accept(&mut searches, answers);
        proofs.attempt(workers, &mut searches, |search| search.has_explored_everything() || search.tries_unlikely);
        standings.is_unreachable.clone_from(&proofs.is_unreachable);
    }
    Progress { searches, proofs, standings, library }
}

/// How many searches share the unit's patience: those that are still stuck when the easy goals are done. One that ends
/// later leaves the others no more.
fn rivals_among(tasks: &[Task], round: u32, before: u64) -> u64 {
    let stuck = tasks.iter().filter(|task| task.targets.has_major()).count().max(1) as u64;
    if round <= SHARED_ROUND + 1 { stuck } else { before }
}

/// One free search for each function of the plan, a genuine one for each that has insides, and one for each other
/// function that makes what these take. In a narrow plan, only a function that leads to a wanted goal counts as its own.
fn searches(subject: &Subject, plan: &Plan) -> Vec<Search> {
    let (program, interface) = (subject.program, &subject.schema.interface);
    let has_wanted_goal = |function: &FunctionId| subject.goals(*function).iter().any(|goal| plan.wanted[goal.index()]);
    let is_aimed = |function: &FunctionId| !plan.is_narrow || subject.reach(*function).iter().any(has_wanted_goal);
    let aimed: Vec<FunctionId> = plan.functions.iter().copied().filter(is_aimed).collect();
    let fronts = aimed.iter().copied().filter(|&function| interface.has_insides(program, function));
    let mut kinds: BTreeSet<usize> =
        fronts.clone().flat_map(|function| interface.kinds_taken(program, function)).collect();
    let entrances = kinds.iter().flat_map(|&kind| &interface.kinds[kind].entrances).collect_vec();
    kinds.extend(entrances.into_iter().flat_map(|&entrance| interface.kinds_taken(program, entrance)));
    let makers = kinds.iter().flat_map(|&kind| &interface.kinds[kind].makers).map(|&(maker, _)| maker);
    let changers = kinds.iter().flat_map(|&kind| &interface.kinds[kind].changers).map(|&(changer, _)| changer);
    let setters = fronts.clone().filter(|_| plan.is_narrow).flat_map(|function| interface.setters_for(function));
    let suppliers = makers.chain(changers.chain(setters).filter(|_| plan.explores_suppliers()).unique()).collect_vec();
    let free = aimed.iter().filter(|&&own| !plan.is_comparison || !interface.takes_private_object(program, own));
    let roles: Vec<(FunctionId, Role)> = (free.map(|&function| (function, Role::Free)))
        .chain(fronts.map(|function| (function, Role::Genuine)))
        .chain(suppliers.into_iter().filter(|own| !aimed.contains(own)).map(|own| (own, Role::Supplier)))
        .collect();
    roles.into_par_iter().map(|(function, role)| Search::new(subject, function, role)).collect()
}

/// The work by which one of two threads would end before the other, if the longest tasks went first.
fn gap(tasks: &[Task]) -> u64 {
    let slices = tasks.iter().filter(|task| !task.goals.is_empty()).map(|task| task.slice);
    slices.sorted().rev().fold(0, u64::abs_diff)
}

/// Where a second thread would be idle, the search with most goals is run once more with other random numbers (its
/// "twin"). That does not depend on how many threads there are.
fn run_round(workers: &Workers, tasks: &mut [Task], library: &Library, may_twin: bool) {
    let gap = gap(tasks);
    let hardest = tasks.iter().position_max_by_key(|task| (task.targets.has_major(), task.goals.len()));
    let hardest = hardest.filter(|_| may_twin && gap >= FIRST_SLICE && tasks.len() < TWIN_TASK_LIMIT);
    let mut twin = hardest.map(|position| {
        let Task { search, goals, slice, .. } = &mut tasks[position];
        (search.twin(), goals.clone(), gap.min(*slice), search.corpus.samples.len(), search.effort.clone())
    });
    let mut jobs: Vec<(&mut Search, &[GoalId], u64)> =
        tasks.iter_mut().map(|task| (&mut *task.search, &task.goals[..], task.slice)).collect();
    jobs.extend(twin.iter_mut().map(|(search, goals, slice, ..)| (search, &goals[..], *slice)));
    heaviest_first(
        jobs,
        |(search, goals, slice)| (!goals.is_empty(), search.effort.time_for(*slice)),
        |(search, goals, slice)| {
            workers.on_behalf_of(search.function, Stage::Search, |worker| search.advance(worker, goals, library, slice))
        },
    );
    if let Some((position, (twin, goals, _, samples, before))) = hardest.zip(twin) {
        workers.on_behalf_of(twin.function, Stage::Search, |worker| {
            tasks[position].search.absorb(worker, &twin, &goals, (samples, &before))
        });
    }
}
