//! What can go wrong while a model is explored.

use dtl_grammar::Span;

use super::limits;
use dtl_diagnostic::{Diagnostic, Source};

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("this has no value in some state that the machine reaches")]
    NoValue(Span),
    #[error("a variable leaves its range as this machine starts")]
    StartsOutOfRange(Span),
    #[error("a step that takes this transition is not complete after {} rounds", limits::ROUNDS)]
    Endless(Span),
    #[error("this transition fires together with one that gives another result")]
    TwoResults(Span),
    #[error("one step of this machine can go too many ways")]
    TooManyOutcomes(Span),
    #[error("this machine has more than {} states once it is flattened", limits::STATES)]
    TooManyStates(Span),
    #[error("this machine has more than {} steps once it is flattened", limits::STEPS)]
    TooManySteps(Span),
    #[error("checking this property takes more than {} states", limits::PROPERTY_STATES)]
    PropertyTooLarge(Span),
    #[error("there are too many paths at this depth")]
    TooManyPaths(Span),
    #[error("this gives more than {} scenarios", limits::SCENARIOS)]
    TooManyScenarios(Span),
    #[error("a run of this interaction has more than {} operations", limits::PATH_LENGTH)]
    RunTooLong(Span),
    #[error("a scenario for this would have more than {} steps", limits::SCENARIO_LENGTH)]
    ScenarioTooLong(Span),
}

impl ModelError {
    /// Whether the model is only too large to flatten or to check, and may be right.
    pub fn is_past_a_limit(&self) -> bool {
        matches!(
            self,
            Self::TooManyOutcomes(_) | Self::TooManyStates(_) | Self::TooManySteps(_) | Self::PropertyTooLarge(_)
        )
    }

    pub fn located(&self, source: &Source) -> Diagnostic {
        let (span, hint) = match self {
            Self::NoValue(span) => (span, "it divides by zero or overflows: rule that out with a guard"),
            Self::StartsOutOfRange(span) => (span, "widen the range, or change the `entry` line that assigns it"),
            Self::Endless(span) => (span, "broadcast events or transitions without an event go round in a circle"),
            Self::TwoResults(span) => (span, "a call has one result: keep `=>` on one of the parallel transitions"),
            Self::TooManyOutcomes(span) => {
                (span, "use fewer alternatives, narrower `after` intervals or shorter waits")
            }
            Self::TooManyStates(span) | Self::TooManySteps(span) => {
                (span, "narrow the ranges of its variables, use rounder times, or split it into several machines")
            }
            Self::PropertyTooLarge(span) => (span, "split it into several properties, or shorten its intervals"),
            Self::TooManyPaths(span) => (span, "take fewer loops: `depth data loops 1` or `depth no loops`"),
            Self::TooManyScenarios(span) => (span, "choose a lower depth or fewer alternatives, or split it"),
            Self::ScenarioTooLong(span) => (span, "add an event that takes a larger stride, or narrow a range"),
            Self::RunTooLong(span) => (span, "repeat its loops fewer times"),
        };
        Diagnostic::error(self.to_string()).at(source, *span).hint(hint)
    }
}
