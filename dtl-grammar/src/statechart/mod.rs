//! The syntax of statecharts: machines, and the properties and interactions about them. Each of these is a `Model`.
//!
//! Their rules are in `grammar.lalrpop`. Here are their tree, their keywords, and the actions that build the tree and
//! refuse what a rule cannot: an empty range, or a second `clock`.

mod hints;
pub(crate) mod interaction;
mod keywords;
pub(crate) mod layout;
mod lines;
pub(crate) mod machine;
mod parts;
pub(crate) mod property;
mod syntax;

pub(crate) use hints::{name_wanted, usage};
pub(crate) use keywords::is_reserved;
pub(crate) use lines::{check_depth, line_length, starts_model};
pub use syntax::*;
