//! What a unit calls: stubs by default, and the real thing where the table says so.

use crate::{Project, open_goals, report, rows, unit};

const CALLER: &str = "int weight(int x);\nint f(int x) { if (weight(x) == 50) return 1; return 0; }\n";
const CALLED: &str = "int weight(int x) { return x ^ 7; }\n";

#[test]
fn nothing_outside_the_process_is_touched() {
    let project = Project::new(&[("u.c", include_str!("units/outside.c")), ("precious", "as it was")]);
    let output = project.output(
        "dtlgen u.c --record && dtl test --deny-pending --fail-under 100 && dtl test --sanitize && \
         dtlc u.dtl && $CC test_u.c -lcunit && ./a.out",
    );
    assert!(output.contains("socket, system, unlink"), "{output}");
    assert_eq!(project.output("LC_ALL=C ls -A"), "a.out\nprecious\ntest_u.c\nu.c\nu.dtl\n");
    assert_eq!(project.read("precious"), "as it was");
}

#[test]
fn a_function_that_nobody_defines_is_a_stub_and_is_named() {
    let project = unit(CALLER);
    let summary = project.output("dtlgen u.c");
    assert!(summary.contains("stubbed: weight"), "{summary}");
    assert!(project.read("u.dtl").contains("given weight() = 50 => ? then weight(?)"), "{}", project.read("u.dtl"));
}

#[test]
fn the_search_follows_calls_into_linked_and_included_sources() {
    for directive in ["link", "include"] {
        let project = Project::new(&[("u.c", CALLER), ("w.c", CALLED), ("u.dtl", &format!("{directive} \"w.c\"\n"))]);
        let report = report(&project, "--record");
        assert!(open_goals(&report).is_empty() && report["tables"][0]["stubs"] == serde_json::json!([]), "{report}");
        let table = project.read("u.dtl");
        assert!(rows(&table).contains(&"53 => 1 @recorded") && !table.contains("weight:"), "{table}");
        project.output("dtl test --deny-pending");
    }
}

#[test]
fn a_real_function_is_called_in_rows_that_do_not_answer_for_it() {
    let project =
        unit("#include <stdlib.h>\nint f(int x) { if (x > 3) return getenv(\"COLOUR\") ? 2 : 1; return 0; }\n");
    project.write("u.dtl", "real getenv\nf:\n  4 => ?\n");
    project.output("COLOUR=red dtlgen u.c --record");
    let table = project.read("u.dtl");
    assert!(rows(&table).contains(&"4 => 2 @recorded"), "{table}");
    project.output("COLOUR=red dtl test");
    assert_eq!(project.run("env -u COLOUR dtl test").status, 1);
}
