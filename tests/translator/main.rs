//! `dtlc` and `dtl record`, through the real programs, gcc and CUnit.

mod command;
mod linkers;
#[path = "../support/project.rs"]
mod project;
mod recording;
mod rows;
mod sandbox;
mod wrong_leaves;
mod wrong_rows;
