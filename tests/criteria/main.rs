//! Stronger and smaller suites: MC/DC, boundaries, mutation, `dtl minimize` and `dtl test --changed-since`.

mod boundary;
mod changes;
mod independence;
mod minimizing;
mod mutation;
#[path = "../support/project.rs"]
mod scratch;

use scratch::Project;

const CLAMP: &str = "\
int clamp(int x, int lo, int hi)
{
    if (x < lo)
        return lo;
    if (x > hi)
        return hi;
    return x;
}
";

fn clamp(rows: &str) -> Project {
    Project::new(&[("clamp.c", CLAMP), ("clamp.dtl", &format!("clamp:\n{rows}"))])
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}
