//! What we know of the C library: which functions are safe to call, what the others could answer, and models in C.

mod errors;
mod model;
mod policy;
mod promise;

pub use errors::ERROR_NAMES;
pub use model::{LOCALE_FLAG, LOCALE_PLACE, ModelFile, model};
pub use policy::{call_policy, is_lacking, may_be_built_in};
pub use promise::{Answer, Extent, Failure, Promise, conversions, promise};
