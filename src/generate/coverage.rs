//! What the finished table covers, found by running and replaying its text as `dtl test --coverage` does.
//!
//! The search's own account is not used: a row may have been left out, or may say less than the input that it came from.

use rustc_hash::FxHashMap;

use super::Options;
use super::verify::{Provenance, Verified};
use crate::goals::credit::{Ledger, Reach, Shortfall};
use crate::goals::criteria::{self, Criterion};
use crate::goals::events::Trail;
use crate::native::{self, Build, TestId};
use crate::table::replay::{End, Replay, goals_of_tests};
use crate::table::{Suite, Test};
use dtl_c::Unit;
use dtl_ir::{FunctionId, GoalId, Program, Span};
use dtl_vm::{Code, Stop};

pub(super) struct Coverage {
    /// By goal of the program that was searched.
    pub goals: Vec<Reach>,
    /// The tests that earn coverage, in the order of the table.
    pub earning: Vec<Earner>,
}

pub(super) struct Earner {
    pub id: TestId,
    pub is_new: bool,
    /// Empty but under `paths` and `def-use`.
    pub trail: Trail,
}

impl Coverage {
    /// `searched` is the unit's program with the search's own probes. A `?` counts as if it had today's value.
    pub fn measure(unit: &Unit, searched: &Program, verified: &Verified, options: &Options) -> Self {
        let suite = &verified.suite;
        let mut tests: Vec<_> = TestId::all(suite, |_| true).into_iter().zip(verified.tests.iter().copied()).collect();
        // A new row that was not run shows a defect. It earns nothing, and may be slow to replay.
        tests.retain(|(_, provenance)| provenance.draft.is_none() || provenance.has_passed.is_some());
        run_old_tests(unit, suite, &mut tests);

        let mut program = unit.program.clone();
        criteria::instrument(&mut program, &options.criteria);
        let code = Code::compile(&program);
        let keeps_trails = options.criteria.iter().any(|own| matches!(own, Criterion::Paths | Criterion::DefUse));
        let (mut ledger, mut earning) = (Ledger::new(&program, &code, suite, keeps_trails), Vec::new());
        for (id, Provenance { draft, has_passed }) in tests {
            let test = id.get(suite);
            if let (replay, None) = ledger.add(test, |replay| judge(test, has_passed, replay, options.record)) {
                let trail = Trail { goals: replay.trail, step_starts: replay.step_starts };
                earning.push(Earner { id, is_new: draft.is_some(), trail });
            }
        }

        Self { goals: by_searched_goal(searched, &program, ledger.finish()), earning }
    }

    /// For a run that reports no status.
    pub fn unmeasured(searched: &Program) -> Self {
        Self { goals: vec![Reach::default(); searched.goals.len()], earning: Vec::new() }
    }

    /// The table with only the tests that earn coverage.
    pub fn earning_suite(&self, suite: &Suite) -> Suite {
        let mut earning = suite.clone();
        earning.sections.iter_mut().for_each(|section| section.tests.clear());
        for Earner { id, .. } in &self.earning {
            earning.sections[id.section].tests.push(id.get(suite).clone());
        }
        earning
    }
}

/// A test may hold in the interpreter and fail in the compiled code, which has the last word. One that cannot be built
/// does not pass, and `dtl test` will say why.
fn run_old_tests(unit: &Unit, suite: &Suite, tests: &mut [(TestId, Provenance)]) {
    let is_due =
        |(id, provenance): &&mut (TestId, Provenance)| provenance.has_passed.is_none() && !id.get(suite).is_pending();
    let due: Vec<_> = tests.iter_mut().filter(is_due).collect();
    let ids: Vec<TestId> = due.iter().map(|(id, _)| *id).collect();
    if ids.is_empty() {
        return;
    }
    let runs = native::Program::new(suite, unit, &ids).and_then(|program| program.run(&Build::default()));
    for (position, (_, provenance)) in due.into_iter().enumerate() {
        provenance.has_passed = Some(runs.as_ref().is_ok_and(|runs| runs[position].has_passed()));
    }
}

/// Only an old test that still has a `?` has not been run.
fn judge(test: &Test, has_passed: Option<bool>, replay: &Replay, is_recorded: bool) -> Option<Shortfall> {
    let has_passed = match replay.end {
        // Recording has been tried, and found no value.
        _ if test.is_pending() && is_recorded => false,
        End::CutOff { stop, .. } => has_passed.unwrap_or(stop != Stop::OutOfSteps),
        _ => has_passed.unwrap_or(replay.holds),
    };
    (!has_passed).then_some(Shortfall::Failed)
}

/// By goal of `searched`: whether the next run will find it covered, by a test that passes or not.
pub(super) fn taken(unit: &Unit, searched: &Program, suite: &Suite, options: &Options) -> Vec<bool> {
    let mut program = unit.program.clone();
    criteria::instrument(&mut program, &options.criteria);
    let mut is_taken = vec![false; program.goals.len()];
    goals_of_tests(&program, suite).iter().flatten().for_each(|goal| is_taken[goal.index()] = true);
    by_searched_goal(searched, &program, is_taken)
}

/// `values` are by goal of `program`.
fn by_searched_goal<T: Clone + Default>(searched: &Program, program: &Program, mut values: Vec<T>) -> Vec<T> {
    let by_name: FxHashMap<_, _> = named_goals(program).map(|(goal, name)| (name, goal)).collect();
    let mut moved = vec![T::default(); searched.goals.len()];
    for (goal, own) in named_goals(searched).filter_map(|(goal, name)| Some((goal, by_name.get(&name)?))) {
        moved[goal.index()] = std::mem::take(&mut values[own.index()]);
    }
    moved
}

/// The unit's own goals, each under a name that does not depend on which other probes the program has. The last part
/// tells apart the goals that one macro expands to.
fn named_goals(program: &Program) -> impl Iterator<Item = (GoalId, ((FunctionId, Span, &str), usize))> {
    let mut counts = FxHashMap::default();
    (0..program.goals.len()).map(GoalId::new).filter(|&id| program.is_own_goal(id)).map(move |id| {
        let goal = program.goal(id);
        let place = (goal.function, goal.span, goal.text.as_str());
        (id, (place, *counts.entry(place).and_modify(|count| *count += 1).or_default()))
    })
}
