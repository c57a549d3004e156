//! What counts as a goal.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Criterion {
    /// Every outcome of every condition, and every case
    Branch,
}
