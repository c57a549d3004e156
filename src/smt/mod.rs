//! Terms over a run's inputs, and a chain of steps that finds inputs which make one true. Knows no C.

mod bounds;
mod bytes;
mod kind;
mod node;
mod path;
mod simplify;
mod solver;
mod statistics;
mod support;
mod terms;

pub use kind::SolverKind;
pub use node::Variable;
pub use path::Path;
pub use solver::{Answer, Reach, Solver};
pub use statistics::{Layer, LayerStatistics, Statistics};
pub use terms::{Term, Terms};
