//! What the finished table covers, found by replaying its text as `dtl test --coverage` does.
//!
//! The search's own account is not used: a row may have been left out, or may say less than the input that it came from.

use rustc_hash::FxHashMap;

use super::Options;
use super::verify::{Provenance, TIME_LIMIT, Verified};
use crate::goals::criteria;
use crate::native::{self, Build, TestId};
use crate::table::Suite;
use crate::table::replay::{End, Replayer};
use dtl_c::Unit;
use dtl_ir::{FunctionId, GoalId, Program, Span};
use dtl_vm::{Code, Stop};

/// What the best of the tests that reach a goal earns for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Credit {
    #[default]
    NoTest,
    /// The test fails, or cannot be recorded.
    FailingTest,
    /// The test passes, or will once each `?` has today's value.
    Covered,
}

/// By goal of `searched`, which is the unit's program with the search's own probes.
pub(super) fn credits(unit: &Unit, searched: &Program, verified: &Verified, options: &Options) -> Vec<Credit> {
    let mut program = unit.program.clone();
    criteria::instrument(&mut program, &options.criteria);
    let mut credits = vec![Credit::NoTest; program.goals.len()];
    for (goals, has_passed) in replay(unit, &program, verified, options.record) {
        let credit = if has_passed { Credit::Covered } else { Credit::FailingTest };
        goals.iter().for_each(|goal| credits[goal.index()] = credits[goal.index()].max(credit));
    }
    let by_name: FxHashMap<_, _> = named_goals(&program).map(|(goal, name)| (name, credits[goal.index()])).collect();
    let mut credits = vec![Credit::NoTest; searched.goals.len()];
    for (goal, name) in named_goals(searched) {
        credits[goal.index()] = by_name.get(&name).copied().unwrap_or_default();
    }
    credits
}

/// The goals of each test that has no undefined behaviour, and whether the test passes.
fn replay(unit: &Unit, program: &Program, verified: &Verified, is_recorded: bool) -> Vec<(Vec<GoalId>, bool)> {
    let (suite, code) = (&verified.suite, Code::compile(program));
    let mut replayer = Replayer::new(program, &code, suite);
    let (mut tests, mut doubtful) = (Vec::new(), Vec::new());
    for (id, &Provenance { draft, has_passed }) in TestId::all(suite, |_| true).into_iter().zip(&verified.tests) {
        // This is a new row for a defect. It earns nothing, and may be slow to replay.
        if draft.is_some() && has_passed.is_none() {
            continue;
        }
        let (test, replay) = (id.get(suite), replayer.run(id.get(suite)));
        let has_passed = match replay.end {
            End::Fault { .. } => continue,
            _ if test.is_pending() && is_recorded => Some(false),
            // The row for an endless loop would only run into the time limit.
            End::CutOff { stop: Stop::OutOfSteps, .. } if test.is_pending() => has_passed.or(Some(false)),
            _ => has_passed.or(replay.holds.then_some(true)),
        };
        match has_passed {
            Some(has_passed) => tests.push((replay.goals, has_passed)),
            None => doubtful.push((id, replay.goals)),
        }
    }
    // The compiled code has the last word on a test that does not hold in the interpreter.
    let (ids, goals): (Vec<_>, Vec<_>) = doubtful.into_iter().unzip();
    tests.extend(goals.into_iter().zip(pass_natively(unit, suite, &ids)));
    tests
}

/// Tests that cannot be built do not pass. `dtl test` will say why.
fn pass_natively(unit: &Unit, suite: &Suite, tests: &[TestId]) -> Vec<bool> {
    if tests.is_empty() {
        return Vec::new();
    }
    let build = Build { time_limit: Some(TIME_LIMIT), ..Build::default() };
    match native::Program::new(suite, unit, tests).and_then(|program| program.run(&build)) {
        Ok(runs) => runs.iter().map(|run| run.has_passed()).collect(),
        Err(_) => vec![false; tests.len()],
    }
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
