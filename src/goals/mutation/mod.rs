//! Mutants. Each is an edit of the unit's text and the same change to its IR, so it runs with no compile.

mod change;
mod edit;
mod omissions;
mod seed;
mod trial;

use std::sync::Arc;

pub use omissions::seed_with_omissions;
pub use seed::seed;
pub use trial::{Detection, Options, Trial, score};

use crate::goals::criteria::Prober;
use crate::table::{Section, Suite};
use change::{Change, Point};
use dtl_ir::{Body, FunctionId, GoalId, GoalKind, Program, Span, Test};
use edit::TextEdit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// < for <=, != for ==, and the like
    Comparison,
    /// - for +, | for &, and the like
    Arithmetic,
    /// || for &&, or a ! more or less
    Logical,
    /// An integer that is off by one
    Constant,
    /// An assignment or a call that is left out
    Statement,
}

#[derive(Clone, Debug)]
pub struct Mutant {
    pub function: FunctionId,
    pub kind: Kind,
    /// The expression or the statement that is wrong.
    pub span: Span,
    edit: TextEdit,
    /// The description of a mutant that only serves to choose rows. No report counts it, and its edit means nothing.
    pub omission: Option<String>,
    original: Arc<Body>,
    change: Change,
    /// Just before these places, all the tests hold in the runs that are likeliest to show the mutant.
    triggers: Vec<(Point, Vec<Test>)>,
}

impl Mutant {
    /// As a row's comment and an `exclude` line spell it.
    pub fn goal_text(&self, program: &Program) -> String {
        format!("catches {}", self.omission.clone().unwrap_or_else(|| self.description(program)))
    }

    /// The reason that the table gives, if it excludes this mutant.
    pub fn exclusion<'a>(&self, program: &Program, suite: &'a Suite) -> Option<&'a str> {
        let own = suite.sections.iter().filter(|section| section.function == Some(self.function));
        let mut rules = own.flat_map(|section| &section.contract.exclusions);
        Some(&rules.find(|rule| rule.goal.as_ref().is_none_or(|text| *text == self.goal_text(program)))?.reason)
    }

    /// The function's changed body. It stays valid for the program after probes have been added to that.
    pub fn body(&self) -> Body {
        self.change.applied_to(&self.original)
    }
}

/// The unit's own functions, but for those that the table excludes as a whole.
pub fn targets(program: &Program, suite: &Suite) -> Vec<FunctionId> {
    let is_whole = |section: &&Section| section.contract.exclusions.iter().any(|exclusion| exclusion.goal.is_none());
    let excluded: Vec<_> = suite.sections.iter().filter(is_whole).filter_map(|section| section.function).collect();
    program.own_functions().into_iter().filter(|function| !excluded.contains(function)).collect()
}

/// The mutants of these functions that the table does not exclude.
pub fn counted(program: &Program, suite: &Suite, functions: &[FunctionId]) -> Vec<Mutant> {
    seed(program, functions).into_iter().filter(|mutant| mutant.exclusion(program, suite).is_none()).collect()
}

/// A copy of a program that may have probes, in which the mutants' functions have their triggers instead.
pub fn with_triggers(program: &Program, mutants: &[Mutant]) -> (Program, Vec<GoalId>) {
    let mut program = program.clone();
    for own in mutants.chunk_by(|left, right| left.function == right.function) {
        program.functions[own[0].function.index()].body = Some(Body::clone(&own[0].original));
    }
    let triggers = add_triggers(&mut program, mutants);
    (program, triggers)
}

/// For each mutant, a hidden goal that a run reaches when it meets the mutant with values that are likely to show it.
/// A run that reaches neither this goal nor its opposite cannot notice the mutant. No other probe may come before these.
pub fn add_triggers(program: &mut Program, mutants: &[Mutant]) -> Vec<GoalId> {
    let mut goals = Vec::new();
    for own in mutants.chunk_by(|left, right| left.function == right.function) {
        Prober::edit(program, own[0].function, |prober| {
            let mut insertions = Vec::new();
            for mutant in own {
                prober.span = mutant.span;
                let condition = prober.condition(GoalKind::Hidden, String::new());
                goals.push(prober.program.condition(condition).goal(true));
                for (point, tests) in &mutant.triggers {
                    prober.probe_all(tests, condition);
                    insertions.push((*point, prober.take()));
                }
            }
            insertions.sort_by_key(|(point, _)| std::cmp::Reverse(*point));
            for (Point { block, index }, probes) in insertions {
                prober.body.blocks[block].instructions.splice(index..index, probes);
            }
        });
    }
    goals
}
