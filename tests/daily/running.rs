//! `dtl test`: what it runs, what it prints, and its exit status.

use crate::{CLAMP, Project, clamp};

#[test]
fn finds_the_tables_under_a_folder_and_gives_the_same_bytes_with_any_jobs() {
    let project = Project::new(&[
        ("my src/clamp.c", CLAMP),
        ("my src/clamp.dtl", "clamp:\n-1, 0, 5 => 0\n9, 0, 5 => ?\n"),
        ("tests/deep/more.dtl", "unit \"../../my src/clamp.c\"\nclamp:\n3, 0, 5 => 3\n"),
    ]);
    let output = project.output("dtl test --coverage");
    let expected = "\
my src/clamp.dtl: 1 passed, 0 failed, 1 pending
tests/deep/more.dtl: 1 passed, 0 failed, 0 pending
total: 2 passed, 0 failed, 1 pending

Not covered
  my src/clamp.c:5: clamp: x > hi  (my src/clamp.dtl:3 reaches it, but is pending)

Coverage
  my src/clamp.c   80.0%  4 of 5 goals
";
    assert_eq!(output, expected);
    assert_eq!(project.output("dtl test --coverage --jobs 1"), expected);
    assert_eq!(project.output("dtl test --shard 2/2"), "tests/deep/more.dtl: 1 passed, 0 failed, 0 pending\n");
}

#[test]
fn a_failure_shows_expected_and_actual_side_by_side_and_long_text_as_a_diff() {
    let unit = "#include <stdio.h>\nstruct point { int x, y; };\n\
                int move(struct point *p) { p->x++; puts(\"the first line of the output\\nsecond\\nthird\"); return 1; }\n";
    let table = "move:\n&{ 9, 2 } => 0 then *p = { .x = 9, .y = 2 },\n\
                 $stdout = \"the first line of the output\\nsecant\\nthird\\n\"\n";
    let finished = Project::new(&[("u.c", unit), ("u.dtl", table)]).run("dtl test");
    let expected = r#"u.dtl:2: failed: move(&{ 9, 2 })
            expected  actual
    result  0         1
    p->x    9         10
    $stdout (- expected, + actual)
        "the first line of the output\n
      - secant\n
      + second\n
           ^
        third\n"

u.dtl: 0 passed, 1 failed, 0 pending
"#;
    assert_eq!((finished.status, &*finished.stdout), (1, expected));
}

#[test]
fn pending_rows_fail_only_when_denied() {
    let project = clamp("1, 0, 5 => ?\n");
    assert_eq!(project.output("dtl test"), "clamp.dtl: 0 passed, 0 failed, 1 pending\n");
    let finished = project.run("dtl test --deny-pending");
    assert_eq!(finished.status, 1);
    assert!(finished.stdout.starts_with("clamp.dtl:2: failed: clamp(1, 0, 5)\n    still has a `?`\n"), "{finished:?}");
}

#[test]
fn a_filter_chooses_by_name_tag_or_line() {
    let project = clamp("1, 0, 5 => 1 @REQ-1\n2, 0, 5 => 0\nscenario \"two calls\":\nclamp(7, 0, 5) => 5\n");
    for (filter, passed) in [("@REQ-1", 1), ("'two*'", 1), ("2 --filter 'two calls'", 2)] {
        let expected = format!("clamp.dtl: {passed} passed, 0 failed, 0 pending\n");
        assert_eq!(project.output(&format!("dtl test --filter {filter}")), expected);
    }
    let finished = project.run("dtl test --filter clam");
    assert!(finished.status == 2 && finished.stderr.contains("no row matches"), "{finished:?}");
}

#[test]
fn sanitizers_fail_rows_that_pass_by_luck_and_those_earn_no_coverage() {
    let unit = "int past(int *p) { return p[1]; }\nint next(int x) { return x + 1; }\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", "past:\n&_ => _\nnext:\n$max => _\n1 => 2\n")]);
    let plain = project.run("dtl test --coverage");
    assert!(plain.stdout.starts_with("u.dtl: 3 passed") && plain.stdout.contains("1 of 2 goals"), "{plain:?}");
    assert!(plain.stderr.contains("earns no coverage: signed overflow at u.c:2"), "{plain:?}");
    let sanitized = project.run("dtl test --sanitize");
    assert!(sanitized.stdout.ends_with("1 passed, 2 failed, 0 pending\n"), "{sanitized:?}");
    assert!(sanitized.stdout.contains("heap-buffer-overflow") && sanitized.stdout.contains("signed integer overflow"));
}

#[test]
fn fail_under_counts_neither_failed_rows_nor_excluded_goals() {
    let project = clamp("-1, 0, 5 => 0\n3, 0, 5 => 3\n");
    assert_eq!(project.run("dtl test --fail-under 80").status, 0);
    let finished = project.run("dtl test --fail-under 80.1");
    assert!(finished.status == 1 && finished.stdout.contains("coverage is 80.0%, below the 80.1%"), "{finished:?}");

    project.write("clamp.dtl", "clamp:\nexclude \"x > hi\" because \"callers check\"\n-1, 0, 5 => 0\n3, 0, 5 => 3\n");
    let output = project.output("dtl test --fail-under 100");
    assert!(output.contains("Excluded\n  clamp.c:5: clamp: x > hi  (callers check)\n"), "{output}");
    assert!(output.contains("100.0%  4 of 4 goals"));

    project.write("clamp.dtl", "clamp:\n-1, 0, 5 => 7\n");
    let output = project.run("dtl test --coverage").stdout;
    assert!(
        output.contains("all of clamp  (clamp.dtl:2 reaches it, but fails)") && output.contains("0 of 5"),
        "{output}"
    );
    assert_eq!(project.run("dtl test --fail-under 101").status, 2);
}

#[test]
fn a_bad_table_does_not_stop_the_others() {
    let project = clamp("1, 0, 5 => 1\n");
    project.write("bad.dtl", "unit \"clamp.c\"\nclam:\n1 => 1\n");
    let finished = project.run("dtl test");
    assert_eq!(finished.status, 2);
    assert!(finished.stdout.starts_with("bad.dtl: could not be run\nclamp.dtl: 1 passed"), "{finished:?}");
    assert!(finished.stderr.contains("bad.dtl:2:1"));
}

#[test]
fn a_report_never_replaces_a_table() {
    let project = clamp("1, 0, 5 => 1\n");
    assert_eq!(project.run("dtl test --junit clamp.dtl").status, 2);
    assert_eq!(project.read("clamp.dtl"), "clamp:\n1, 0, 5 => 1\n");
}

#[test]
fn an_exclusion_that_names_no_goal_gets_a_warning() {
    let finished =
        clamp("exclude \"x >= hi\" because \"old\"\nexclude \"x < lo\" because \"new\"\n").run("dtl test --coverage");
    assert!(finished.stderr.contains("no goal `x >= hi`") && !finished.stderr.contains("x < lo"), "{finished:?}");
}
