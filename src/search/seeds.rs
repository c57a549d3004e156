//! The inputs that the search kept, as a start for catching mutants.

use std::sync::Arc;

use itertools::Itertools;

use super::corpus::{Sample, ends_well};
use super::facts::Facts;
use super::function::{Role, Search};
use super::library::Library;
use super::timeout::Stage;
use super::tuning::budget::{
    INSISTENCE, MOST_REPLAYED, MOST_TRIGGER_WORK, SEARCHES_PER_TRIGGER, SIMPLEST_KNOWN, WORK_PER_TRIGGER,
    steps_for_variant,
};
use super::worker::{Workers, heaviest_first};
use super::{Plan, Subject, USUAL_EFFORT};
use dtl_ir::{FunctionId, GoalId};

#[derive(Debug, Default)]
pub struct SeedCorpus {
    pub(super) groups: Vec<FunctionSeeds>,
    pub(super) library: Arc<Library>,
}

/// Inputs that call one function, the simplest first.
#[derive(Debug)]
pub(super) struct FunctionSeeds {
    pub function: FunctionId,
    role: Role,
    pub facts: Arc<Facts>,
    pub samples: Vec<Arc<Sample>>,
}

impl FunctionSeeds {
    fn of(search: &Search, more: &[Arc<Sample>]) -> Self {
        let best_inputs = search.corpus.goals.iter().filter_map(|state| state.best.as_ref());
        let samples = best_inputs.chain(&search.corpus.samples).chain(more).filter(|sample| ends_well(sample.outcome));
        let samples = samples.unique_by(|sample| Arc::as_ptr(sample)).cloned().sorted_by_key(|sample| sample.cost);
        Self { function: search.function, role: search.role, facts: search.facts.clone(), samples: samples.collect() }
    }

    /// The simplest input for each goal, and an even spread of the others.
    pub fn chosen(&self) -> impl Iterator<Item = &Arc<Sample>> {
        let (stride, mut seen) = (self.samples.len().div_ceil(MOST_REPLAYED), rustc_hash::FxHashSet::default());
        let is_chosen = move |&(position, sample): &(usize, &Arc<Sample>)| {
            let new = sample.reached.iter().filter(|&&goal| seen.insert((goal, sample.log.standing))).count();
            new > 0 || position % stride == 0
        };
        self.samples.iter().enumerate().filter(is_chosen).map(|(_, sample)| sample)
    }
}

impl SeedCorpus {
    pub(super) fn of(searches: &[Search], library: Library) -> Self {
        Self { groups: searches.iter().map(|search| FunctionSeeds::of(search, &[])).collect(), library: library.into() }
    }

    /// With the inputs of another version's search, and a group for each exported function that a later step may call.
    pub(super) fn joined_with(mut self, other: Self, subject: &Subject) -> Self {
        self.groups.extend(other.groups);
        for &function in subject.own.iter().filter(|&&function| !subject.program.function(function).is_static) {
            if self.groups.iter().all(|group| group.function != function) {
                self.groups.push(FunctionSeeds::of(&Search::new(subject, function, Role::Genuine), &[]));
            }
        }
        self
    }

    /// From one search that served many handlers. Each sequence goes to the handler that it calls last.
    pub(super) fn of_handlers(subject: &Subject, facts: &Facts, mut samples: Vec<Arc<Sample>>) -> Self {
        samples.sort_by_key(|sample| sample.cost);
        let by_handler = samples.into_iter().filter_map(|sample| Some((sample.input.steps.last()?.function, sample)));
        let group = |(function, samples)| FunctionSeeds {
            function,
            role: Role::Free,
            facts: Arc::new(Facts { reach: subject.reach(function), ..facts.clone() }),
            samples,
        };
        let groups = by_handler.into_group_map().into_iter().sorted_by_key(|(function, _)| *function).map(group);
        Self { groups: groups.collect(), library: Arc::default() }
    }

    /// The same inputs as runs of a program with [triggers](crate::goals::mutation::add_triggers), and new ones for the
    /// triggers that those only pass by. The first search has no triggers, since they would slow it down.
    pub fn aimed_at(&self, subject: &Subject, triggers: &[GoalId], plan: &Plan) -> Self {
        let workers = Workers::new(subject, plan.solver, &plan.timeout);
        let replay = |group: &FunctionSeeds| {
            let is_reached = |goal: &GoalId| group.facts.reach.contains(&subject.program.goal(*goal).function);
            let targets: Vec<GoalId> = triggers.iter().copied().filter(is_reached).collect();
            let mut search = Search::new(subject, group.function, group.role);
            search.facts = group.facts.clone();
            let samples = workers.on_behalf_of(group.function, Stage::Rest, |worker| {
                search.enter(worker, &targets);
                let deadline = worker.deadline;
                let again = |sample: &Arc<Sample>| {
                    let mut input = sample.input.clone();
                    let news = search.try_with_limit(worker, &mut input, 2 * steps_for_variant(sample.steps), Ok(()));
                    news.sample.unwrap_or_else(|| {
                        Arc::new(Sample::new(&worker.runner, &input, news.ending.map_or(Ok(()), Err)))
                    })
                };
                let samples = group.chosen().take_while(|_| !deadline.has_passed()).map(again).collect_vec();
                search.corpus.attach(worker, false);
                samples
            });
            search.pending.clear();
            (search, samples, Vec::new())
        };
        let mut searches: Vec<(Search, Vec<Arc<Sample>>, Vec<GoalId>)> =
            heaviest_first(&self.groups, |group| group.chosen().map(|own| own.steps).sum::<u64>(), replay);

        let mut bests = rustc_hash::FxHashMap::<GoalId, Vec<_>>::default();
        for (position, (search, ..)) in searches.iter().enumerate() {
            for (goal, best) in search.corpus.goals.iter().filter_map(|state| Some((state.goal, state.best.as_ref()?)))
            {
                let is_foreign = search.function != subject.program.goal(goal).function;
                // A free search soon makes up an object, and then its inputs lose their standing.
                let rank = (best.log.standing, is_foreign, search.role.is_free(), best.cost, position);
                bests.entry(goal).or_default().push(rank);
            }
        }
        for &trigger in triggers {
            let Some(opposite) = subject.code.opposite(trigger) else { continue };
            let reached = bests.get(&trigger).and_then(|own| own.iter().min()).map(|own| own.0);
            let passing =
                bests.get(&opposite).into_iter().flatten().filter(|own| reached.is_none_or(|best| own.0 < best));
            for &(.., position) in passing.sorted().unique_by(|own| own.0).take(SEARCHES_PER_TRIGGER) {
                let (search, samples, targets) = &mut searches[position];
                search
                    .pending
                    .extend(samples.iter().filter(|own| own.reached.contains(&opposite)).take(SIMPLEST_KNOWN).cloned());
                targets.push(trigger);
            }
        }
        let aim = |(mut search, samples, targets): (Search, Vec<Arc<Sample>>, Vec<GoalId>)| {
            let work = (WORK_PER_TRIGGER * targets.len() as u64).min(MOST_TRIGGER_WORK)
                * if plan.insists_on_mutants { INSISTENCE } else { 1 };
            if work > 0 {
                search.pending = search.pending.into_iter().unique_by(Arc::as_ptr).collect();
                let work = work / u64::from(USUAL_EFFORT) * u64::from(plan.effort);
                workers.on_behalf_of(search.function, Stage::Rest, |worker| {
                    search.advance(worker, &targets, &self.library, work)
                });
            }
            let mut group = FunctionSeeds::of(&search, &samples);
            group
                .samples
                .retain(|sample| sample.input.steps.last().is_some_and(|step| step.function == search.function));
            group
        };
        Self { groups: heaviest_first(searches, |(.., targets)| targets.len(), aim), library: self.library.clone() }
    }
}
