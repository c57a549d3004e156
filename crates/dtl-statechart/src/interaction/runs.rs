//! Unfolds `alt`, `opt`, `loop`, `par` and `neg` into the orders of operations that they stand for.

use itertools::Itertools;

use super::{Fragment, Interaction, OperationId};
use crate::error::ModelError;
use crate::limits;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Run {
    pub operations: Vec<OperationId>,
    /// It ends with the body of a `neg`, so its last operation must be refused.
    pub is_forbidden: bool,
}

type Runs = Result<Vec<Run>, ModelError>;

impl Interaction {
    pub fn runs(&self) -> Runs {
        let mut runs = self.runs_of_all(&self.body)?;
        runs.retain(|run| !run.operations.is_empty());
        Ok(runs)
    }

    fn runs_of_all(&self, fragments: &[Fragment]) -> Runs {
        fragments.iter().try_fold(vec![Run::default()], |runs, next| self.followed_by(&runs, &self.runs_of(next)?))
    }

    fn runs_of(&self, fragment: &Fragment) -> Runs {
        match fragment {
            Fragment::Operation(operation) => Ok(vec![Run { operations: vec![*operation], is_forbidden: false }]),
            Fragment::Alt(operands) => {
                let add =
                    |runs: Vec<Run>, body: &Vec<Fragment>| self.gather(runs.into_iter().chain(self.runs_of_all(body)?));
                operands.iter().try_fold(Vec::new(), add)
            }
            Fragment::Loop(times, body) => {
                let (once, mut repeated, mut runs) = (self.runs_of_all(body)?, vec![Run::default()], Vec::new());
                for count in 0..*times.end() {
                    if times.contains(&count) {
                        runs = self.gather(runs.into_iter().chain(repeated.clone()))?;
                    }
                    let longer = self.followed_by(&repeated, &once)?;
                    if std::mem::replace(&mut repeated, longer) == repeated {
                        break;
                    }
                }
                self.gather(runs.into_iter().chain(repeated))
            }
            Fragment::Par(operands) => operands.iter().try_fold(vec![Run::default()], |runs, body| {
                let others = self.runs_of_all(body)?;
                self.gather(runs.iter().cartesian_product(&others).flat_map(|(left, right)| interleavings(left, right)))
            }),
            Fragment::Neg(body) => {
                let runs = self.runs_of_all(body)?.into_iter().filter(|run| !run.operations.is_empty());
                self.gather([Run::default()].into_iter().chain(runs.map(|run| Run { is_forbidden: true, ..run })))
            }
        }
    }

    fn followed_by(&self, firsts: &[Run], seconds: &[Run]) -> Runs {
        self.gather(firsts.iter().cartesian_product(seconds).map(|(first, second)| {
            if first.is_forbidden {
                return first.clone();
            }
            Run { operations: [&first.operations[..], &second.operations].concat(), is_forbidden: second.is_forbidden }
        }))
    }

    /// The distinct ones of `runs`, unless they are too many or too long.
    fn gather(&self, runs: impl Iterator<Item = Run>) -> Runs {
        let runs: Vec<Run> = runs.unique().take(limits::SCENARIOS + 1).collect();
        if runs.len() > limits::SCENARIOS {
            Err(ModelError::TooManyScenarios(self.span))
        } else if runs.iter().any(|run| run.operations.len() > limits::PATH_LENGTH) {
            Err(ModelError::RunTooLong(self.span))
        } else {
            Ok(runs)
        }
    }
}

/// Every merge of two runs that keeps the order within each.
fn interleavings(left: &Run, right: &Run) -> impl Iterator<Item = Run> {
    let length = left.operations.len() + right.operations.len();
    (0..length).combinations(left.operations.len()).map(move |places| {
        let (mut lefts, mut rights) = (left.operations.iter(), right.operations.iter());
        let pick = |place| if places.contains(&place) { lefts.next() } else { rights.next() };
        Run { operations: (0..length).filter_map(pick).copied().collect(), is_forbidden: false }
    })
}
