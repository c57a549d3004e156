//! The syntax of models: machines, properties and interactions.
//!
//! The calls and checks in a model are ordinary steps and clauses, which the table's grammar reads. What surrounds
//! them is made of words, and is read here.

mod cursor;
mod interaction;
pub(crate) mod layout;
mod machine;
mod outline;
mod parser;
mod syntax;
mod term;

pub(crate) use parser::starts_model;
pub use syntax::*;
