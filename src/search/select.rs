//! Chooses the fewest inputs that keep every goal, and has each one shrunk into a test.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::corpus::{Sample, cost_of_steps, ends_well};
use super::function::Search;
use super::library::Library;
use super::shrink::{Keep, Shrinker};
use super::timeout::Stage;
use super::tuning::corpus::{MOST_VALUES_COST, ROW_COST};
use super::worker::Workers;
use super::{Plan, Subject};
use crate::search::input::{Input, Standing};
use dtl_ir::{FunctionId, GoalId, GoalKind, Program};
use dtl_setcover::Row;

#[derive(Clone, Debug)]
pub struct Test {
    /// The function that its last step calls.
    pub function: FunctionId,
    pub input: Input,
    pub standing: Standing,
    /// In the order of first arrival.
    pub reached: Vec<GoalId>,
    /// The goal that it is there for.
    pub reason: GoalId,
}

struct Candidate {
    function: FunctionId,
    input: Input,
    steps: u64,
    cost: u32,
    standing: Standing,
    reached: Vec<GoalId>,
}

/// Which tests may stand for which goals.
#[derive(Debug, Default)]
pub struct Credit {
    /// By goal that needs a test: the standing that its test must have, and the function that it must call, if any.
    demands: FxHashMap<GoalId, (Standing, Option<FunctionId>)>,
}

impl Credit {
    /// A goal belongs to a row of its own function if no other has a better standing, so that each section covers its
    /// own function. An exported function always has a row of its own.
    pub(super) fn new(subject: &Subject, plan: &Plan, searches: &[Search]) -> Self {
        let (program, mut offers) = (subject.program, Vec::new());
        for search in searches {
            for (id, sample) in search.corpus.goals.iter().filter_map(|state| Some((state.goal, state.best.as_ref()?)))
            {
                let goal = program.goal(id);
                let is_own = goal.function == search.function;
                let is_front_door =
                    is_own && goal.kind == GoalKind::Entry && !program.function(goal.function).is_static;
                offers.push((id, !is_front_door, sample.log.standing, !is_own));
            }
        }
        offers.retain(|(goal, ..)| plan.wanted[goal.index()] && !plan.is_covered[goal.index()]);
        if !offers.iter().any(|&(goal, ..)| plan.needs_test(goal)) {
            offers.clear();
        }
        offers.sort_unstable();
        offers.dedup_by_key(|(goal, ..)| *goal);
        let demand = |(goal, _, standing, is_foreign): (GoalId, bool, Standing, bool)| {
            (goal, (standing, (!is_foreign).then_some(program.goal(goal).function)))
        };
        Self { demands: offers.into_iter().map(demand).collect() }
    }

    pub fn goals(&self, function: FunctionId, standing: Standing, reached: &[GoalId]) -> Vec<GoalId> {
        let counts = |goal: &&GoalId| {
            self.demands
                .get(goal)
                .is_some_and(|&(worst, own)| standing <= worst && own.is_none_or(|own| own == function))
        };
        reached.iter().filter(counts).copied().collect()
    }
}

pub(super) fn tests(
    workers: &Workers,
    subject: &Subject,
    plan: &Plan,
    searches: &[Search],
    (credit, library): (&Credit, &Library),
) -> Vec<Test> {
    let program = subject.program;
    let counted = |candidate: &Candidate| credit.goals(candidate.function, candidate.standing, &candidate.reached);
    let duties = |candidates: &[Candidate]| share_out(program, candidates, counted);

    let candidates: Vec<Candidate> = searches.iter().flat_map(|search| candidates(search, credit)).collect();
    let shrink = |(position, goals): (usize, Vec<GoalId>)| {
        let Candidate { function, input, steps, .. } = &candidates[position];
        workers.on_behalf_of(*function, Stage::Rest, |worker| {
            let mut shrinker = Shrinker::new(worker, input.clone(), Keep::Goals(goals), *steps);
            shrinker.library = Some(library);
            shrinker.shrink();
            Candidate {
                function: *function,
                steps: *steps,
                cost: shrinker.cost,
                standing: shrinker.log.standing,
                reached: shrinker.reached,
                input: shrinker.input,
            }
        })
    };
    let shrunk: Vec<Candidate> = duties(&candidates).into_par_iter().with_max_len(1).map(shrink).collect();

    let kept = duties(&shrunk);
    let mut takers: FxHashMap<GoalId, u32> = FxHashMap::default();
    for goal in kept.iter().flat_map(|(position, _)| counted(&shrunk[*position])) {
        *takers.entry(goal).or_default() += 1;
    }
    let polish = |(position, goals): (usize, Vec<GoalId>)| {
        let Candidate { function, input, steps, .. } = &shrunk[position];
        let rank = |goal: &&GoalId| (takers[goal] == 1, program.goal(**goal).kind != GoalKind::Entry);
        let reason = *goals.iter().max_by_key(rank)?;
        workers.on_behalf_of(*function, Stage::Rest, |worker| {
            let mut shrinker = Shrinker::new(worker, input.clone(), Keep::Goals(goals), *steps);
            shrinker.library = Some(library);
            shrinker.polish(Some(reason));
            Some(Test {
                function: *function,
                standing: shrinker.log.standing,
                reached: shrinker.reached,
                input: shrinker.input,
                reason,
            })
        })
    };
    let mut tests: Vec<Test> = kept.into_par_iter().with_max_len(1).filter_map(polish).collect();
    let positions: FxHashMap<FunctionId, usize> =
        plan.functions.iter().enumerate().map(|(position, &function)| (function, position)).collect();
    tests.sort_by_key(|test| (positions[&test.function], place_in_section(program, test)));
    tests
}

/// The function's own goals come first, in the order of the source, and true before false.
fn place_in_section(program: &Program, test: &Test) -> impl Ord + use<> {
    let goal = program.goal(test.reason);
    (
        goal.function != test.function,
        goal.span,
        matches!(goal.kind, GoalKind::Outcome { value: false, .. }),
        test.reason,
    )
}

/// The cheapest of a search's inputs for each set of goals.
fn candidates(search: &Search, credit: &Credit) -> Vec<Candidate> {
    let best_inputs = search.corpus.goals.iter().filter_map(|state| state.best.as_ref());
    let mut seen = FxHashSet::default();
    let mut cheapest: BTreeMap<Vec<GoalId>, &Arc<Sample>> = BTreeMap::new();
    for sample in best_inputs
        .chain(&search.corpus.samples)
        .filter(|sample| ends_well(sample.outcome) && seen.insert(Arc::as_ptr(sample)))
    {
        let mut goals = credit.goals(search.function, sample.log.standing, &sample.reached);
        goals.sort_unstable();
        if !goals.is_empty() && cheapest.get(&goals).is_none_or(|other| sample.rank() < other.rank()) {
            cheapest.insert(goals, sample);
        }
    }
    let candidate = |sample: &Arc<Sample>| Candidate {
        function: search.function,
        input: sample.input.clone(),
        steps: sample.steps,
        cost: sample.cost,
        standing: sample.log.standing,
        reached: sample.reached.clone(),
    };
    cheapest.into_values().map(candidate).collect()
}

/// Chooses a cover, and gives each goal to the simplest chosen input that reaches it.
fn share_out(
    program: &Program,
    candidates: &[Candidate],
    counted: impl Fn(&Candidate) -> Vec<GoalId>,
) -> Vec<(usize, Vec<GoalId>)> {
    let row = |candidate: &Candidate| {
        let scenario_cost = cost_of_steps(program, &candidate.input);
        let cost = ROW_COST + scenario_cost + candidate.cost.saturating_sub(scenario_cost).min(MOST_VALUES_COST);
        Row { goals: counted(candidate).iter().map(|goal| goal.0).collect(), cost, pinned: false }
    };
    let mut chosen = dtl_setcover::cover(&candidates.iter().map(row).collect::<Vec<_>>());
    chosen.sort_by_key(|&position| candidates[position].cost);
    let mut given = FxHashSet::default();
    let mut duty = |position: usize| {
        counted(&candidates[position]).into_iter().filter(|&goal| given.insert(goal)).collect::<Vec<_>>()
    };
    chosen.into_iter().map(|position| (position, duty(position))).filter(|(_, goals)| !goals.is_empty()).collect()
}
