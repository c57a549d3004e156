//! What we know of the C library: which functions are safe to call, what the others could answer, and models in C.

mod errors;
mod model;
mod promise;
mod treatment;

pub use errors::ERROR_NAMES;
pub use model::{ModelFile, model};
pub use promise::{Answer, Extent, Failure, Promise, promise};
pub use treatment::{Treatment, treatment};
