//! A function that DTL cannot read is never taken for one that is covered.

use serde_json::Value;

use crate::Project;

const READABLE: &str = "int f(int a) { return a + 1; }\n";
const TABLE: &str = "unit \"u.c\"\n\nf:  // int f(int a)\n  3 => 4\n";

const LOST_BODY: &str = "int n(int x) { int in(void) { return x; } return x > 1 ? in() : 0; }\n";
/// gcc takes `__seg_gs` for a qualifier.
const LOST_HEADS: [&str; 4] = [
    "int n(int __seg_gs *p) { return p ? 1 : 0; }\n",
    "int n();\nint n(int __seg_gs *p) { return p ? 1 : 0; }\n",
    "__attribute__((noinline)) int __seg_gs *(n)(void) { return 0; }\n",
    "typedef int word;\nword (*n(int __seg_gs *p))(int) { return p ? f : 0; }\n",
];
const LOST_PART: &str =
    "int n(int x)\n{\n    if (x)\n        return __builtin_return_address(0) ? 1 : 2;\n    return 0;\n}\n";

fn project(function: &str, rows: &str) -> Project {
    Project::new(&[("u.c", &format!("{READABLE}{function}")), ("u.dtl", &format!("{TABLE}{rows}"))])
}

fn json(project: &Project) -> Value {
    serde_json::from_str(&project.read("r.json")).unwrap()
}

#[test]
fn a_lost_function_fails_every_gate_until_it_is_excluded() {
    let gates = ["dtlgen u.c --check", "dtl test --fail-under 10", "dtl mutate u.dtl --fail-under 10"];
    for function in LOST_HEADS.into_iter().chain([LOST_BODY]) {
        let project = project(function, "");
        for gate in gates {
            let finished = project.run(gate);
            assert!(finished.status == 1 && finished.stderr.contains("`n` could not be read"), "{gate}: {finished:?}");
        }
        project.write("u.dtl", &format!("{TABLE}\nn:\n  exclude because \"tested on the board\"\n"));
        project.output("dtlgen u.c --migrate --prune && dtl minimize u.dtl && dtlc u.dtl && dtl fmt --check");
        for gate in gates {
            let finished = project.run(gate);
            assert!(finished.status == 0 && !finished.stderr.contains("`n`"), "{gate}: {finished:?}");
        }
        let text = project.output("dtl test --fail-under 100");
        assert!(text.contains("all of n  (tested on the board)"), "{text}");
    }
}

#[test]
fn every_report_shows_a_lost_function() {
    for (function, rows) in [(LOST_BODY, "n:\n  2 => 2\n"), (LOST_HEADS[0], "")] {
        let project = project(function, rows);
        let text = project.output("dtl test --coverage --html report --lcov out.info");
        assert!(text.contains("u.c:2: all of n  (DTL cannot read it: ") && text.contains("50.0%  1 of 2"), "{text}");
        assert!(project.read("out.info").contains("FNDA:0,n\n") && project.read("out.info").contains("DA:2,0\n"));
        project.output("genhtml --branch-coverage out.info -o pages");
        assert!(project.read("report/index.html").contains("Code that could not be read (1)"));
        assert!(project.read("report/u.c.html").contains("DTL cannot read it: "));

        let summary = project.output("dtlgen u.c --report r.json");
        assert!(summary.contains("n  0/1 covered") && summary.contains("line 2: unread code: DTL cannot"), "{summary}");
        let report = json(&project);
        assert_eq!([&report["functions"][0]["unread"], &report["functions"][1]["unread"]], [false, true]);
        assert_eq!([&report["goals"][1]["function"], &report["goals"][1]["status"]], ["n", "not-reached"]);

        project.output("dtl mutate u.dtl --report r.json");
        assert_eq!(json(&project)["unread"], serde_json::json!(["n"]));
        project.output("dtl mutate u.dtl --function f --fail-under 10 && dtlgen u.c --function f --check");
        assert_eq!(project.run("dtlgen u.c --function n --check").status, 1);
    }
}

#[test]
fn a_lost_head_can_have_no_rows() {
    let finished = project(LOST_HEADS[0], "n:\n  NULL => 0\n").run("dtl test");
    assert!(
        finished.status == 2 && finished.stderr.contains("`n` could not be read, so it can have no rows"),
        "{finished:?}"
    );
}

#[test]
fn conditions_in_a_lost_statement_keep_a_function_from_being_covered() {
    let rows = "  0 => 0\n  1 => 1\n";
    let project = project(LOST_PART, &format!("n:  // int n(int x)\n{rows}"));
    let finished = project.run("dtl test --fail-under 50 --lcov out.info");
    assert!(finished.status == 1 && finished.stdout.contains("u.c:5: n: unread code"), "{finished:?}");
    assert!(project.read("out.info").contains("BRF:3\nBRH:2\n"), "{}", project.read("out.info"));
    // The table has all that `dtlgen` can give it.
    let finished = project.run("dtlgen u.c --check");
    assert!(finished.status == 0 && finished.stderr.contains("a part of `n` could not be read"), "{finished:?}");

    project.write("u.dtl", &format!("{TABLE}n:\n  exclude \"unread code\" because \"always true\"\n{rows}"));
    let finished = project.run("dtl test --fail-under 100");
    assert!(finished.status == 0 && !finished.stderr.contains("exclude"), "{finished:?}");
    assert!(finished.stdout.contains("4 of 4 goals"), "{finished:?}");
}

#[test]
fn a_lost_statement_with_no_condition_loses_no_goal() {
    let function = "int n(void) { if (__builtin_return_address(0) != 0) return 1; return 0; }\n";
    let text = project(function, "").output("dtl test --fail-under 25");
    assert!(text.contains("1 of 4 goals") && !text.contains("unread"), "{text}");
}

#[test]
fn nothing_of_nothing_is_not_all() {
    let project = Project::new(&[("u.c", "int limit = 3;\n"), ("u.dtl", "unit \"u.c\"\n")]);
    for command in ["dtl test --coverage --html report", "dtl mutate u.dtl"] {
        let text = project.output(command);
        assert!(text.contains("0 of 0") && !text.contains('%'), "{text}");
        assert_eq!(project.run(&format!("{command} --fail-under 100")).status, 1);
    }
    assert!(!project.read("report/index.html").contains("100.0%"));
    project.output("dtl test --shard 2/2 --fail-under 100");
}
