//! DTL: unit tests for C, generated as tables that people can edit.
//!
//! The interface is the programs `dtlgen`, `dtlc` and `dtl`. This library has no stable one: a module is `pub` only
//! where a program, a test or a fuzz target needs it.
#![doc(hidden)]

pub mod cli;
mod editor;
mod generate;
pub mod goals;
pub mod interrupt;
pub mod native;
mod project;
mod report;
mod search;
pub mod table;
