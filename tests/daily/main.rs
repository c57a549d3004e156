//! Living with tables: `dtl test` and its reports, `dtl review`, and whole projects.

mod manual;
mod projects;
mod replay;
mod reports;
mod review;
mod running;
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
