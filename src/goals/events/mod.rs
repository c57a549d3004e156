//! Event-driven modules: the paths through each handler, the values that flow from one to another, and proofs of which
//! of them no sequence of calls can reach. Knows no search strategy, and runs nothing.

mod goals;
mod graphviz;
mod guess;
mod proof;
mod routes;
mod shortest;

pub use goals::{EventReport, FlowReport, Goals, PathReport, Status};
pub use graphviz::graphviz;
pub use proof::Prover;
pub use routes::{Flow, RouteId, Routes};

use dtl_ir::GoalId;

/// The goals that a test took, in order, and where each of its steps starts among them.
#[derive(Clone, Debug, Default)]
pub struct Trail {
    pub goals: Vec<GoalId>,
    pub step_starts: Vec<usize>,
}
