//! C as tokens: what the preprocessor gives, traced back to the words that the author wrote.

mod align;
pub mod literal;
pub mod macros;
pub mod preprocess;
pub mod read;
mod renumbering;
pub mod token;
pub mod words;
