//! Stronger and smaller suites: MC/DC, boundaries, mutation, `dtl minimize` and `dtl test --changed-since`.

mod boundary;
mod changes;
mod independence;
mod minimizing;
mod mutation;
#[path = "../support/clamp.rs"]
mod sample;
#[path = "../support/project.rs"]
mod scratch;

use sample::{CLAMP, clamp};
use scratch::Project;

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}
