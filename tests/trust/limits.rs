//! Input past the limits of `docs/limits.md` gets a message, and input just within them works.

use crate::{Project, assert_refused, clamp};

fn nested(depth: usize, middle: &str) -> String {
    format!("{}{middle}{}", "(".repeat(depth), ")".repeat(depth))
}

#[test]
fn a_file_that_is_too_large_is_refused() {
    assert_refused(&clamp(), "truncate -s 17M u.c && dtlgen u.c", "16 MiB");
    for command in ["dtlgen u.c", "dtlc u.dtl", "dtl test", "dtl fmt u.dtl"] {
        assert_refused(&clamp(), &format!("truncate -s 65M u.dtl && {command}"), "64 MiB");
    }
}

#[test]
fn macros_that_expand_without_end_are_refused() {
    let doubling: String = (0..40).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    let source = format!("#define M0 \"{}\",\n{doubling}const char *all[] = {{ M18 }};\n", "x".repeat(1000));
    assert_refused(&Project::new(&[("u.c", &source)]), "dtlgen u.c", "64 MiB");
}

#[test]
fn deep_nesting_in_a_table_is_a_located_error() {
    let project = clamp();
    project.write("u.dtl", &format!("clamp:\n{} => 5\n", nested(100, "5")));
    project.output("dtl test");
    project.write("u.dtl", &format!("clamp:\n{} => 5\n", nested(100_000, "5")));
    for command in ["dtlgen u.c", "dtlc u.dtl", "dtl fmt u.dtl"] {
        assert_refused(&project, command, "u.dtl:2:");
    }
}

#[test]
fn deep_nesting_in_a_function_costs_only_that_function() {
    let function = |name, depth| format!("int {name}(int x) {{ return {}; }}\n", nested(depth, "x"));
    let project = Project::new(&[("u.c", &(function("deep", 300) + &function("shallow", 200)))]);
    let finished = project.run("CC=gcc dtlgen u.c -o -");
    assert!(
        finished.status == 0 && finished.stderr.contains("256") && finished.stderr.contains("u.c:1:"),
        "{finished:?}"
    );
    assert!(finished.stdout.contains("shallow:") && !finished.stdout.contains("deep:"), "{finished:?}");
}

#[test]
fn a_long_run_of_increments_gets_a_warning_and_does_not_hang() {
    let source = format!("int f(int x) {{ return {} int; }}\n", "++".repeat(60));
    let finished = Project::new(&[("u.c", &source)]).run("dtlgen u.c");
    assert!(finished.stderr.contains("more than 12 `++`") && finished.stderr.contains("u.c:1:"), "{finished:?}");
}

#[test]
fn a_value_that_is_too_large_is_a_located_error() {
    let project = Project::new(&[("u.c", "int f(char *p) { return *p; }\n"), ("u.dtl", "f:\n[0; 1000000] => 0\n")]);
    project.output("dtl test");
    project.write("u.dtl", "f:\n[0; 4000000000] => 0\n");
    assert_refused(&project, "dtlc u.dtl", "256 MiB");
}

#[test]
fn a_function_that_needs_too_much_is_not_reached_and_costs_no_other() {
    let source = "#include <stdlib.h>\n#include <string.h>\n\
        static int down(int n) { return down(n + 1) + 1; }\n\
        int bottomless(void) { return down(0); }\n\
        int far(const char *p) { return p[50000000]; }\n\
        int greedy(void) { char *p = memset(alloca(1ul << 33), 1, 1ul << 33); return p[5]; }\n\
        int fine(void) { return 1; }\n";
    let project = Project::new(&[("u.c", source)]);
    let output = project.output("dtlgen u.c --record --effort 5 && dtl test");
    assert!(output.contains("1 passed") && !output.contains("unreachable"), "{output}");
}
