//! Terms and the solver chain, against plain evaluation, brute force and the real solvers.

mod broken_solvers;
mod expression;
mod properties;
mod questions;
