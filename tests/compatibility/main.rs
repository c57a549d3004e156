//! What a release wrote and accepted still works. `keep-release` made each `version-N` folder, which is never edited.

#[path = "../support/project.rs"]
mod scratch;

use rayon::prelude::*;
use scratch::Project;

const RELEASE: &str = "tests/compatibility/version-1";

#[test]
fn every_table_gives_the_same_verdicts() {
    let project = Project::copy_of(RELEASE);
    let finished = project.run("dtl test .");
    for line in project.read("results.txt").lines() {
        assert!(finished.stdout.lines().any(|own| own == line), "no `{line}` in:\n{finished:?}");
    }
}

#[test]
fn every_generated_table_keeps_its_layout() {
    let project = Project::copy_of(RELEASE);
    project.output("rm -r language && dtl fmt --check .");
}

/// A build that runs `dtlgen --check` stays green after an upgrade.
#[test]
fn an_unchanged_unit_gets_no_new_row() {
    let project = Project::copy_of(RELEASE);
    let small = ["cmake", "parity", "parser", "ring", "sensor"];
    let every_criterion = ["branch", "mcdc", "boundary", "mutation", "paths", "def-use"];
    let checks = itertools::iproduct!(small, every_criterion)
        .chain(["account", "chat", "coffee", "editor", "menu", "thruster"].map(|sample| (sample, "branch")))
        .map(|(sample, criterion)| format!("{sample}/*.c -o {sample}/{criterion}.dtl --criterion {criterion}"))
        .chain(["account", "coffee", "thruster"].map(|sample| format!("{sample}/{sample}.c --models-only")));
    checks.collect::<Vec<_>>().par_iter().for_each(|check| drop(project.output(&format!("dtlgen {check} --check"))));
}

#[test]
fn the_makefile_of_the_release_works() {
    Project::copy_of(RELEASE).output("cd ring && env -u MAKEFLAGS make -f ../dtl.mk run_test_ring run_test_pending");
}

#[test]
fn options_statuses_and_report_fields_remain() {
    let project = Project::copy_of("tests/compatibility");
    let today = project.output("python3 -B interface.py");
    let released = project.read("version-1/interface.txt");
    let lost: Vec<_> = released.lines().filter(|&fact| !today.lines().any(|own| own == fact)).collect();
    assert_eq!(lost, [""; 0]);
}
