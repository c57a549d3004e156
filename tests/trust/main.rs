//! What goes wrong around the programs: odd files, input past the limits, and failing tools, disks and signals.

mod faults;
mod files;
mod limits;
#[path = "../support/project.rs"]
mod scratch;
mod signals;

use scratch::Project;

const CLAMP: &str = "\
/* Keeps a value in range. */
#define TOP \\
    100
int clamp(int x)
{
    if (x < 0 ||
        x > TOP)
        return 0;
    return x;
}
";

/// It lacks a row, has one to record, and is not formatted: every command that writes has work to do.
const TABLE: &str = "clamp:\n  -1=>0  // mine\n  5 => ?\n";

fn clamp() -> Project {
    Project::new(&[("u.c", CLAMP), ("u.dtl", TABLE)])
}

/// The script ends with status 2 and says this.
#[track_caller]
fn assert_refused(project: &Project, script: &str, message: &str) {
    let finished = project.run(script);
    let start: String = finished.stderr.chars().take(1000).collect();
    assert!(finished.status == 2 && finished.stderr.contains(message), "{script}: {}, {start}", finished.status);
}
