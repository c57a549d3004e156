//! The small unit that many tests start from.

use crate::Project;

pub const CLAMP: &str = "\
int clamp(int x, int lo, int hi)
{
    if (x < lo)
        return lo;
    if (x > hi)
        return hi;
    return x;
}
";

pub fn clamp(rows: &str) -> Project {
    Project::new(&[("clamp.c", CLAMP), ("clamp.dtl", &format!("clamp:\n{rows}"))])
}
