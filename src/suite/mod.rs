//! A table as the tools understand it.

mod model;

pub use model::*;
