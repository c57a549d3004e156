//! `dtlc` and `dtl record`, through the real programs, gcc and CUnit.

mod command;
mod project;
mod recording;
mod rows;
