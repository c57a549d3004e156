//! Builds tests with the user's C compiler, runs them, and reads back verdicts and observed values.

pub(crate) mod emit;
mod outcome;
mod pointer;
mod program;
mod record;
mod rejection;
mod update;
mod value;

pub use outcome::{End, Failure, Outcome, StepOutcome};
pub use program::{Build, Program, Sanitizer, TestId};
pub use record::{Answer, RecordOptions, Recorded, Recording, Verdict, record};
pub use update::{Updated, update};
