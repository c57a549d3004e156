//! Terms and the solver chain, against plain evaluation, brute force and the real solvers.

mod expression;
mod faults;
mod properties;
mod questions;
