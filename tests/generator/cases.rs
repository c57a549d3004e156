//! The files of `tests/cases`, judged by gcc and gcov through the benchmark's scorer.

use std::path::Path;

use crate::Project;

fn check(kind: &str) {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let mut command = Project::shell(
        &Project::new(&[]),
        &format!("python3 -B -m bench cases --only {kind} --bin \"$(dirname \"$(command -v dtlgen)\")\""),
    );
    let output = command.current_dir(&tests).env("CC", "gcc").output().unwrap();
    let results = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{results}{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(results.matches("| ok |").count(), tests.join("cases").join(kind).read_dir().unwrap().count());
}

#[test]
fn scalars_get_every_branch() {
    check("scalar");
}

#[test]
fn memory_gets_every_branch() {
    check("memory");
}

#[test]
fn code_with_neighbours_gets_every_branch() {
    check("environment");
}

#[test]
fn marked_defects_are_found() {
    check("bugs");
}
