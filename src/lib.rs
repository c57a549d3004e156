//! DTL: unit tests for C, generated as tables that people can edit.
//!
//! The interface is the programs `dtlgen`, `dtlc` and `dtl`. This library has no stable one: a module is `pub` only
//! where a program, a test or a fuzz target needs it.
#![doc(hidden)]

pub mod c;
mod changes;
pub mod cli;
pub mod criteria;
pub mod diagnostic;
mod emit;
mod events;
pub mod exec;
mod explore;
mod generate;
pub mod ir;
mod library;
mod matrix;
pub mod minimize;
pub mod model;
pub mod mutation;
pub mod native;
mod project;
mod report;
pub mod smt;
pub mod suite;
