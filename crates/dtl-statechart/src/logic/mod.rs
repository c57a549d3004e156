//! Linear temporal logic with intervals. Knows nothing of machines: atoms are numbered bits.

mod checker;
mod formula;
mod tableau;
#[cfg(test)]
pub mod tests;

pub use checker::{Behaviour, Run, Step, System, TooLarge, find_run};
pub use formula::Formula;
pub use tableau::{Demand, Obligations, Tableau};
