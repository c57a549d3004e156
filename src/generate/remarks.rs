//! The comments that `dtlgen` writes on its rows. Every other comment is a person's.

use rustc_hash::FxHashSet;

use crate::goals::criteria::{self, Criterion};
use crate::goals::events::Routes;
use crate::goals::mutation::{self, Mutant};
use crate::table::{Step, Table, Test};
use dtl_ir::{FunctionId, Goal, GoalKind, Program};

/// For a row that reaches the goal by a call of `called`.
pub(super) fn of_goal(program: &Program, goal: &Goal, called: Option<FunctionId>) -> String {
    match goal.kind {
        GoalKind::Entry if called != Some(goal.function) => format!("calls {}", program.function(goal.function).name),
        _ => placed(program, &goal.text, goal.function, called),
    }
}

/// For a row that catches the mutant by a call of `called`.
pub(super) fn of_mutant(program: &Program, mutant: &Mutant, called: Option<FunctionId>) -> String {
    placed(program, &mutant.goal_text(program), mutant.function, called)
}

fn placed(program: &Program, text: &str, function: FunctionId, called: Option<FunctionId>) -> String {
    if called == Some(function) { text.to_owned() } else { format!("{text} in {}", program.function(function).name) }
}

/// All that `dtlgen` could write for the unit as it is today, under any criterion.
///
/// A remark about code that has since changed is not among them. Nothing tells it from a person's note, so it counts as
/// one: a row too many costs less than a lost note.
pub struct Remarks {
    /// Each with the function that the test has to call for the remark to fit, or `None` if it fits any.
    all: FxHashSet<(Option<FunctionId>, String)>,
}

impl Remarks {
    pub fn new(program: &Program) -> Self {
        let mut all = FxHashSet::default();
        for mutant in mutation::seed_with_omissions(program, &program.own_functions()) {
            all.extend([Some(mutant.function), None].map(|called| (called, of_mutant(program, &mutant, called))));
        }
        let mut program = program.clone();
        criteria::instrument(&mut program, &[Criterion::Mcdc, Criterion::Boundary]);
        for goal in program.goals.iter().filter(|goal| !goal.text.is_empty()) {
            for called in [Some(goal.function), None] {
                let remark = of_goal(&program, goal, called);
                all.extend([(called, format!("when {remark}")), (called, remark)]);
            }
        }
        // The other remarks on the steps of a scenario, under `paths` and `def-use`.
        all.insert((None, "runs".to_owned()));
        let routes = Routes::new(&program);
        for (cell, writer) in itertools::iproduct!(&routes.ground.shared.cells, program.own_functions()) {
            all.insert((None, format!("reads {} from {}", cell.name, program.function(writer).name)));
        }
        Self { all }
    }

    /// Whether a person has put a comment on the test, or next to it.
    pub fn is_commented(&self, table: &Table, test: &Test) -> bool {
        let is_ours = |comment: &str| {
            let mut called = test.steps.iter().map(Step::function).chain([None]);
            let words =
                comment.strip_prefix("// ").map(|words| words.trim_end().trim_end_matches(super::row::LEAVES_OUT));
            words.is_some_and(|words| called.any(|called| self.all.contains(&(called, words.to_owned()))))
        };
        table.has_comment_beside(test.location.range()) || !table.comments_of(test.location.range()).all(is_ours)
    }
}
