//! Linear temporal logic with intervals. Knows nothing of machines: atoms are numbered bits.

mod checker;
mod formula;
mod tableau;
#[cfg(test)]
mod tests;

pub use checker::{Run, Step, System, find_run};
pub use formula::Formula;
pub use tableau::{Demand, Tableau};
