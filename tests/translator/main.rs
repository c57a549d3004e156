//! `dtlc` and `dtl record`, through the real programs, gcc and CUnit.

mod command;
#[path = "../support/project.rs"]
mod project;
mod recording;
mod rows;
