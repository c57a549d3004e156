//! `dtl test --changed-since`.

use crate::{CLAMP, Project, assert_has};

const SOURCE_END: &str =
    "int sign(int x)\n{\n    switch (x) {\n    case 0: return 0;\n    default: return x > ZERO ? 1 : -1;\n    }\n}\n";
const TABLE: &str = "clamp:\n  -5, 0, 9 => 0\n  20, 0, 9 => 9\n  4, 0, 9 => 4\nsign:\n  0 => 0\n  7 => 1\n";

const COMMIT: &str = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm start";

fn committed() -> Project {
    let source = format!("#include \"zero.h\"\n{CLAMP}{SOURCE_END}");
    let project = Project::new(&[("t.c", &source), ("zero.h", "#define ZERO 0\n"), ("t.dtl", TABLE)]);
    project.output(COMMIT);
    project
}

#[track_caller]
fn check(file: &str, old: &str, new: &str, counts: &str) -> String {
    check_in(&committed(), file, old, new, counts)
}

#[track_caller]
fn check_in(project: &Project, file: &str, old: &str, new: &str, counts: &str) -> String {
    let text = project.read(file);
    assert!(text.contains(old));
    project.write(file, &text.replace(old, new));
    let text = project.run("dtl test --changed-since HEAD").stdout;
    assert_has(&text, &[&format!("t.dtl: {counts}, 0 pending")]);
    text
}

/// Commits a source with its table, which passes, and then edits one of them.
#[track_caller]
fn check_edit(source: &str, table: &str, (file, old, new): (&str, &str, &str), counts: &str) {
    let project = Project::new(&[("t.c", source), ("t.dtl", table)]);
    project.output(&format!("dtl test && {COMMIT}"));
    check_in(&project, file, old, new, counts);
}

#[test]
fn runs_only_the_rows_that_reach_a_change() {
    check("t.c", "return hi;", "return hi + 1;", "0 passed, 1 failed");
    check("t.c", "x > hi", "x >= hi", "2 passed, 0 failed");
    check("t.c", "case 0:", "case 1:", "0 passed, 1 failed");
    check("zero.h", "ZERO 0", "ZERO 9", "0 passed, 1 failed");
    check("t.dtl", "7 => 1", "8 => 1", "1 passed, 0 failed");
}

#[test]
fn spelling_and_code_that_no_row_runs_are_no_change() {
    check("t.c", "    return x;", "    /* In range. */\n\n\treturn x;", "0 passed, 0 failed");
    check("t.c", "case 0:", "case 5: return 1;\n    case 0:", "0 passed, 0 failed");
    check("t.c", "int sign(", "int count = 3;\nint more(void) { return ++count; }\nint sign(", "0 passed, 0 failed");
    check("t.dtl", "  7 => 1", "  // Positive.\r\n\t0x7 => 1", "0 passed, 0 failed");
}

#[test]
fn sees_changes_on_lines_that_no_row_ran() {
    let source = "int f(int x)\n{\n    if (x > 0)\n        x = 1;\n    return x;\n}\n";
    let edit = ("t.c", "        x = 1;", "        x++;\n        x = 1;");
    check_edit(source, "f:\n  5 => 1\n  -1 => -1\n", edit, "1 passed, 1 failed");
    let source = "int k;\n__attribute__((constructor)) static void i(void) { k = 1; }\nint f(void) { return k; }\n";
    check_edit(source, "f:\n  () => 1\n", ("t.c", "k = 1", "k = 2"), "0 passed, 1 failed");
    let source = "static const char *const names[] = { \"a\", \"b\" };\nint f(int i) { return *names[i]; }\n\
        int g(void) { return 1; }\n";
    check_edit(source, "f:\n  1 => 'b'\ng:\n  () => 1\n", ("t.c", "\"b\"", "\"c\""), "0 passed, 1 failed");
    let source = "enum { LIMIT = 2 };\nint f(void) { return 2; }\n";
    check_edit(source, "f:\n  () => LIMIT\n", ("t.c", "= 2", "= 3"), "0 passed, 1 failed");
}

#[test]
fn sees_lines_that_are_gone_from_the_table() {
    let source = "#ifndef K\n#define K 5\n#endif\nint f(int x) { return x + K; }\n";
    check_edit(source, "cflags \"-DK=1\"\nf:\n  1 => 2\n", ("t.dtl", "cflags \"-DK=1\"\n", ""), "0 passed, 1 failed");
    let source = "int g;\nint f(int x) { return g += x; }\n";
    let table = "f:\n  always given g = 1\n  1 => 2\n";
    check_edit(source, table, ("t.dtl", "  always given g = 1\n", ""), "0 passed, 1 failed");
}

#[test]
fn runs_a_row_that_the_interpreter_cannot_follow_after_any_change() {
    let source = "int f(void) { int x; __asm__(\"movl $1, %0\" : \"=r\"(x)); return x; }\nint g(void) { return 1; }\n";
    let table = "f:\n  () => 1\ng:\n  () => 1\n";
    check_edit(source, table, ("t.c", "$1", "$2"), "0 passed, 1 failed");
    check_edit(source, table, ("t.dtl", "g:", "g:  // No change."), "0 passed, 0 failed");
}

#[test]
fn runs_a_row_that_failed_at_the_revision_too() {
    let project = Project::new(&[("t.c", "int f(int x) { return x; }\n"), ("t.dtl", "f:\n  1 => 1\n  2 => 3\n")]);
    project.output(COMMIT);
    check_in(&project, "t.c", "int f", "int f", "0 passed, 1 failed");
}

#[test]
fn runs_every_row_where_git_has_no_copy_of_a_header() {
    let source = "#include \"made/k.h\"\nint f(int x) { return x + K; }\nint g(void) { return 1; }\n";
    let files = [("t.c", source), ("t.dtl", "f:\n  1 => 2\ng:\n  () => 1\n"), ("made/k.h", "#define K 1\n")];
    let submodule = format!("cd made && {COMMIT} && cd ..");
    for set_up in ["echo made > .gitignore", &submodule] {
        let project = Project::new(&files);
        project.output(&format!("{set_up} && {COMMIT}"));
        check_in(&project, "made/k.h", "K 1", "K 2", "1 passed, 1 failed");
    }
}

#[test]
fn follows_flags_and_file_names_into_the_copy_and_leaves_the_repository_alone() {
    let source =
        "#include <k.h>\nint f(int x) { return x + K; }\nint g(void) { return sizeof __FILE__ > 1 && *__FILE__; }\n";
    let files = [("src/t.c", source), ("src/t.dtl", "f:\n  1 => 2\ng:\n  () => 1\n"), ("inc/k.h", "#define K 1\n")];
    let project = Project::new(&files);
    project.output(COMMIT);
    project.write("inc/k.h", "#define K (2 - 1 + 1)\n");
    for flag in ["-Iinc", "-I$PWD/inc"] {
        let finished = project.run(&format!("dtl test --changed-since HEAD -- {flag}"));
        assert_eq!(finished.status, 1);
        assert_has(&finished.stdout, &[if flag == "-Iinc" { "0 passed, 1 failed" } else { "1 passed, 1 failed" }]);
    }
    assert_eq!(project.output("git status --porcelain"), " M inc/k.h\n");
}

#[test]
fn code_that_no_longer_builds_fails_although_no_row_reaches_it() {
    let project = committed();
    project.write(
        "t.c",
        &(project.read("t.c") + "__attribute__((error(\"gone\"))) void gone(void);\nvoid more(void) { gone(); }\n"),
    );
    assert_eq!(project.run("dtl test").status, 2);
    assert_eq!(project.run("dtl test --changed-since HEAD").status, 2);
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
