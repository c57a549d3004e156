//! Spares a later run the functions that an earlier one has given up on, for as long as they stay the same.
//!
//! The table holds that knowledge, and not the cache. Any new search may be luckier than the last, so a run that skipped
//! functions because of its cache could write other rows than one without.

use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Options;
use crate::goals::fingerprint::Fingerprint;
use crate::search::{self, Findings, Plan, Subject};
use crate::table::{Mark, Step, Suite, Table, Test};
use dtl_ir::{FunctionId, GoalId};

pub(super) struct GivenUp<'a> {
    table: &'a Table,
    subject: &'a Subject<'a>,
    plan: &'a Plan,
    options: &'a Options,
    has_tests: bool,
    start_up: Fingerprint<'a>,
    /// The contracts and the tests that a person wrote, each with all the functions that it can steer.
    steering: Vec<(FxHashSet<FunctionId>, String)>,
}

/// A search for only those functions that may need a new row.
pub(super) struct Narrowing {
    pub plan: Plan,
    /// The functions whose marks still hold.
    pub spared: Vec<FunctionId>,
    /// The goals that were proved unreachable on the way.
    pub proved: Vec<GoalId>,
}

impl<'a> GivenUp<'a> {
    /// `None` if the search is for more than the goals of each function, or for only some functions.
    pub fn new(
        (table, suite): (&'a Table, &Suite),
        (subject, plan): (&'a Subject<'a>, &'a Plan),
        examples: &[&Test],
        options: &'a Options,
    ) -> Option<Self> {
        let rules = &subject.schema.rules;
        let has_promises = !rules.breaches.is_empty() || rules.has_invariants();
        if has_promises || rules.always_follows_graph || plan.insists_on_mutants || !options.is_for_all_functions() {
            return None;
        }
        let contracts = table.syntax.sections().filter(|section| !section.contracts.is_empty()).filter_map(|section| {
            let function = suite.sections.iter().find(|own| own.name == section.name.text)?.function?;
            Some((function, table.contract_lines(section).join("")))
        });
        let tests = examples.iter().filter_map(|test| {
            let inputs = test.steps.iter().filter(|step| !step.is_inherited).map(|step| inputs_of(table, step));
            Some((test.steps.iter().rev().find_map(Step::function)?, inputs.collect()))
        });
        let steering = contracts.chain(tests).into_group_map().into_iter().sorted().map(|(function, texts)| {
            (subject.reach(function).into_iter().collect(), texts.concat().split_whitespace().collect())
        });
        let has_tests = suite.tests().next().is_some();
        let start_up = Fingerprint::of_start_up(subject.program);
        Some(Self { table, subject, plan, options, has_tests, start_up, steering: steering.collect() })
    }

    /// `None` for a new table and for a migration, which get the whole search.
    pub fn narrow(&self) -> Option<Narrowing> {
        if !self.has_tests || self.options.migrate {
            return None;
        }
        let marks: FxHashSet<Mark> = self.table.marks().collect();
        let (spared, changed): (Vec<_>, Vec<_>) = (self.open_goals(|goal| !self.plan.is_covered[goal.index()]))
            .partition(|(function, goals)| marks.contains(&self.mark(*function, goals)));
        // The spared ones need proofs only for their statuses, which a survey gives too.
        let asked =
            changed.iter().chain(spared.iter().filter(|_| !self.options.skips_statuses && !self.options.surveys));
        let proved = search::prove(self.subject, self.plan, asked.cloned().collect());
        let is_proved: FxHashSet<&GoalId> = proved.iter().collect();
        let due = changed.iter().filter(|(_, goals)| !goals.iter().all(|goal| is_proved.contains(goal)));
        let goals = due.flat_map(|(function, _)| self.subject.goals(*function));
        let plan = self.plan.narrowed_to(goals.filter(|goal| !is_proved.contains(goal)));
        Some(Narrowing { plan, spared: spared.into_iter().map(|(function, _)| function).collect(), proved })
    }

    /// For the finished table. `is_lacking` is a quick guess that errs towards yes, and `taken` gives what the table covers.
    pub fn marks(
        &self,
        (findings, spared): (&Findings, &[FunctionId]),
        elsewhere: &[bool],
        is_lacking: impl Fn(GoalId) -> bool,
        taken: impl FnOnce() -> Vec<bool>,
    ) -> Vec<Mark> {
        let is_cut_short = findings.solver_failure.is_some() || findings.efforts.iter().any(|own| own.timed_out);
        let is_given_up = |(function, goals): &(FunctionId, Vec<GoalId>)| {
            spared.contains(function)
                || !is_cut_short && !goals.iter().all(|goal| findings.is_unreachable[goal.index()])
        };
        if !self.open_goals(is_lacking).any(|own| is_given_up(&own)) {
            return Vec::new();
        }
        let is_taken = taken();
        let open = self.open_goals(|goal| !is_taken[goal.index()] && elsewhere.get(goal.index()) != Some(&true));
        open.filter(is_given_up).map(|(function, goals)| self.mark(function, &goals)).collect()
    }

    /// Each function that has some, with its wanted goals that are open.
    fn open_goals(&self, is_open: impl Fn(GoalId) -> bool) -> impl Iterator<Item = (FunctionId, Vec<GoalId>)> {
        self.plan.functions.iter().filter_map(move |&function| {
            let goals = self.own_goals(function).filter(|&goal| self.plan.wanted[goal.index()] && is_open(goal));
            Some((function, goals.collect_vec())).filter(|(_, goals)| !goals.is_empty())
        })
    }

    fn own_goals(&self, function: FunctionId) -> impl Iterator<Item = GoalId> {
        self.subject.goals(function).iter().copied().filter(|&goal| self.subject.program.is_own_goal(goal))
    }

    fn mark(&self, function: FunctionId, open: &[GoalId]) -> Mark {
        let (program, options, mut hasher) = (self.subject.program, self.options, DefaultHasher::new());
        self.start_up.with_function(function).finish().hash(&mut hasher);
        self.own_goals(function).for_each(|goal| open.binary_search(&goal).is_ok().hash(&mut hasher));
        (options.effort, options.solver.name()).hash(&mut hasher);
        self.subject.schema.seeds.iter().for_each(|seed| seed.bytes.hash(&mut hasher));
        let steering = self.steering.iter().filter(|(reach, _)| reach.contains(&function));
        steering.map(|(_, text)| text).sorted().for_each(|text| text.hash(&mut hasher));
        Mark { function: program.function(function).name.clone(), hash: hasher.finish() as u32 }
    }
}

/// Without the results, which recording changes.
fn inputs_of<'a>(table: &'a Table, step: &Step) -> &'a str {
    let range = step.location.range();
    let results = step.ending_location.iter().chain(step.checks.iter().map(|check| &check.location));
    &table.text()
        [range.start..results.map(|own| own.start).filter(|own| range.contains(own)).min().unwrap_or(range.end)]
}
