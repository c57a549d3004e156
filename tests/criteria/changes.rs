//! `dtl test --changed-since`.

use crate::{CLAMP, Project, assert_has};

const SOURCE_END: &str =
    "int sign(int x)\n{\n    switch (x) {\n    case 0: return 0;\n    default: return x > ZERO ? 1 : -1;\n    }\n}\n";
const TABLE: &str = "clamp:\n  -5, 0, 9 => 0\n  20, 0, 9 => 9\n  4, 0, 9 => 4\nsign:\n  0 => 0\n  7 => 1\n";

fn committed() -> Project {
    let source = format!("#include \"zero.h\"\n{CLAMP}{SOURCE_END}");
    let project = Project::new(&[("t.c", &source), ("zero.h", "#define ZERO 0\n"), ("t.dtl", TABLE)]);
    project.output("git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm start");
    project
}

#[track_caller]
fn check(file: &str, old: &str, new: &str, counts: &str) -> String {
    let project = committed();
    project.write(file, &project.read(file).replace(old, new));
    let text = project.run("dtl test --changed-since HEAD").stdout;
    assert_has(&text, &[&format!("t.dtl: {counts}")]);
    text
}

#[test]
fn runs_only_the_rows_that_reach_a_change() {
    check("t.c", "return hi;", "return hi + 1;", "0 passed, 1 failed");
    check("t.c", "x > hi", "x >= hi", "2 passed");
    check("t.c", "    return x;", "    /* In range. */\n\n\treturn x;", "0 passed");
    check("t.dtl", "7 => 1", "8 => 1", "1 passed");
}

#[test]
fn takes_more_rows_where_lines_cannot_tell() {
    check("t.c", "case 0:", "case 1:", "1 passed, 1 failed");
    check("zero.h", "ZERO 0", "ZERO 9", "4 passed, 1 failed");
}

#[test]
fn the_row_with_the_most_new_coverage_comes_first() {
    let text = check(
        "t.c",
        "{\n    if (x < lo)",
        "{\n    x += 100, lo += 100, hi += 100;\n    if (x < lo)",
        "0 passed, 3 failed",
    );
    let places: Vec<&str> =
        text.lines().filter_map(|line| line.split_once(": failed")).map(|(place, _)| place).collect();
    assert_eq!(places, ["t.dtl:3", "t.dtl:2", "t.dtl:4"]);
}

#[test]
fn names_a_revision_that_git_does_not_know() {
    let finished = committed().run("dtl test --changed-since=--output=x");
    assert_eq!(finished.status, 2);
    assert_has(&finished.stderr, &["git knows no revision `--output=x`"]);
}
