//! Set cover over a matrix of rows and goals. Knows nothing else.

mod classic;
mod exact;
mod genetic;
mod instance;
mod lagrange;
mod pareto;
mod problem;
mod residual;
mod select;

pub use pareto::{Front, pareto_front};
pub use problem::{Algorithm, Objective, Options, Problem, Ranking, Row, Tally};
pub use select::{Selection, cover, minimize};
