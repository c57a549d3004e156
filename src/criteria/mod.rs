//! Goals beyond branches. Each criterion adds probes to the unit's code, which are reached and flipped as branches are.

mod boundary;
pub mod decision;
mod independence;
mod probe;

pub use probe::Prober;

use crate::ir::Program;

/// The goals of `branch` count under every criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Criterion {
    /// Each function's entry, both outcomes of each condition, and each case
    Branch,
    /// Each condition decides its decision, when true and when false (masking MC/DC)
    Mcdc,
    /// Both sides of each <, <=, > and >=, right at the edge
    Boundary,
    /// Each seeded fault changes something that a row checks
    Mutation,
    /// The shortest path through each edge of each handler, by scenarios from the start state
    Paths,
    /// Each value that flows from a path of one handler to a path of another, by such scenarios
    DefUse,
}

/// Adds the goals of these criteria to the unit's own functions. Goals that exist keep their numbers.
pub fn instrument(program: &mut Program, criteria: &[Criterion]) {
    if criteria.contains(&Criterion::Boundary) {
        boundary::instrument(program);
    }
    if criteria.contains(&Criterion::Mcdc) {
        independence::instrument(program);
    }
}
