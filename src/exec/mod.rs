//! The one interpreter of the IR. It runs concretely, with or without terms beside the values, and knows no search
//! strategy. What lies outside the code under test is behind [`Environment`].

mod access;
mod builtins;
mod code;
mod compile;
mod coverage;
mod environment;
mod frames;
pub mod input;
mod interpreter;
mod jump;
mod machine;
mod math;
pub mod memory;
mod merge;
pub mod replay;
mod stop;
mod symbolic;
mod whole_program;

pub use access::LOWEST_DEVICE_ADDRESS;
pub use code::{ArgumentType, Code, Site};
pub use coverage::{Approach, Coverage};
pub use environment::{Environment, Reply, StubCall};
pub use machine::{Machine, Value};
pub use stop::{Fault, Stop};
pub use symbolic::{Aim, Fork, Symbolic};
pub use whole_program::{Finished, RunError, run_main};
