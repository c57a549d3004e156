//! Goals beyond branches. Each criterion adds probes to the unit's code, which are reached and flipped as branches are.

mod boundary;
pub mod compiler_branches;
pub mod decision;
mod independence;
mod junctions;
mod probe;

pub use probe::Prober;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::table::Table;
use dtl_diagnostic::Diagnostic;
use dtl_grammar::DirectiveKind;
use dtl_ir::{GoalId, GoalKind, Program};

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

impl Criterion {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// These criteria, and those of the table's `criterion` lines.
pub fn with_those_of(table: &Table, chosen: &[Criterion]) -> Result<Vec<Criterion>, Diagnostic> {
    let mut all = chosen.to_vec();
    for (file, directive) in table.directives() {
        let DirectiveKind::Criterion(names) = &directive.kind else { continue };
        for name in names {
            let criterion = Criterion::from_str(&name.text, false).map_err(|_| {
                let known: Vec<String> = Criterion::value_variants().iter().map(|own| own.name()).collect();
                Diagnostic::error("there is no such criterion")
                    .at(&file.source, name.span)
                    .hint(format!("there are {}", known.join(", ")))
            })?;
            all.extend((!all.contains(&criterion)).then_some(criterion));
        }
    }
    Ok(all)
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

/// Reads the name of a criterion by which a table's rows can be measured one by one.
pub fn measurable() -> impl TypedValueParser<Value = Criterion> {
    let all = [Criterion::Branch, Criterion::Mcdc, Criterion::Boundary, Criterion::Mutation];
    PossibleValuesParser::new(all.iter().filter_map(ValueEnum::to_possible_value))
        .try_map(|name| Criterion::from_str(&name, false))
}

/// Whether an `exclude` line with this text means the goal. With an outcome go the goals that cannot do without it.
pub fn is_named(program: &Program, goal: GoalId, text: &str) -> bool {
    let outcome = match program.goal(goal).kind {
        GoalKind::Independence { condition, value } | GoalKind::Edge { condition, value } => {
            program.condition(condition).goal(value)
        }
        _ => goal,
    };
    [goal, outcome].iter().any(|&own| program.goal(own).text == text)
}

/// Whether this is how the goals of the other criteria are spelled, which exist only when they are asked for.
pub fn is_beyond_branches(text: &str) -> bool {
    text.starts_with("catches ")
        || text.starts_with("defect: ")
        || text.ends_with(" decides")
        || text.ends_with(" at the edge")
}
