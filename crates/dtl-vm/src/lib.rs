//! The one interpreter of the IR. It runs concretely, with or without terms beside the values, and knows no search
//! strategy. What lies outside the code under test is behind [`Environment`].

mod access;
mod builtins;
mod code;
mod compile;
mod coverage;
mod environment;
mod frames;
mod heap;
mod interpreter;
mod jump;
mod machine;
mod math;
pub mod memory;
mod merge;
mod start_up;
mod stop;
mod symbolic;
mod unicode;
mod whole_program;

pub use access::LOWEST_DEVICE_ADDRESS;
pub use code::{ArgumentType, Code, Site};
pub use compile::low_registers;
pub use coverage::{Approach, Coverage};
pub use environment::{Environment, Reply, StubCall};
pub use heap::Allocation;
pub use machine::{Interception, Machine, RunLimit, Value};
pub use start_up::{UnfinishedConstructor, goals_before_main, run_constructors};
pub use stop::{Fault, Stop};
pub use symbolic::{Aim, Fork, Symbolic};
pub use whole_program::{Finished, RunError, run_main};

/// The most bytes that the solver asks of an allocation, and to which an input object grows unless a few of its elements
/// take more.
pub const OBJECT_LIMIT: u64 = 4096;
