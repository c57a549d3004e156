//! Builds tests with the user's C compiler, runs them, and reads back verdicts and observed values.

pub(crate) mod emit;
mod pointer;
mod program;
mod record;
mod rejection;
mod test_run;
mod update;
mod value;

pub use program::{Build, Program, Sanitizer, TestId, cache_folder, store};
pub use record::{Answer, RecordOptions, RecordStatus, Recorded, Recording, record};
pub use test_run::{End, Failure, StepRun, TestRun};
pub use update::{Updated, update};
