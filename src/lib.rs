//! DTL: unit tests for C, generated as tables that people can edit.

pub mod c;
pub mod changes;
pub mod cli;
pub mod criteria;
pub mod diagnostic;
pub mod emit;
pub mod events;
pub mod exec;
pub mod explore;
pub mod generate;
pub mod ir;
pub mod library;
pub mod matrix;
pub mod minimize;
pub mod model;
pub mod mutation;
pub mod native;
pub mod project;
pub mod report;
pub mod smt;
pub mod suite;
