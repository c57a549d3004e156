//! `dtl minimize`.

use crate::{Project, assert_has, clamp};

const PENDING: &str =
    "  -5, 0, 9 => ?\n  -1, 0, 9 => ?\n  20, 0, 9 => ?\n  10, 0, 9 => ?\n  4, 0, 9 => ?\n  0, 0, 0 => ?\n";

#[test]
fn shows_the_diff_and_writes_only_when_told() {
    let project = clamp(PENDING);
    let before = project.read("clamp.dtl");
    let text = project.output("dtl minimize clamp.dtl");
    assert_has(&text, &["--- clamp.dtl\n", "3 of 6 rows keep all 5 goals (50.0% fewer); this is minimal\n"]);
    assert_eq!(project.read("clamp.dtl"), before);
    project.output("dtl minimize clamp.dtl --criterion boundary --write");
    assert_eq!(project.read("clamp.dtl"), "clamp:\n  -1, 0, 9 => ?\n  10, 0, 9 => ?\n  0, 0, 0 => ?\n");
}

#[test]
fn every_algorithm_keeps_the_goals_and_only_a_proof_says_minimal() {
    for algorithm in ["greedy", "hgs", "gre", "delayed-greedy", "genetic"] {
        let project = clamp(PENDING);
        let text = project.output(&format!("dtl minimize clamp.dtl --algorithm {algorithm} --write"));
        assert!(text.contains("3 of 6 rows") && !text.contains("minimal"), "{text}");
        project.output("dtl record && dtl test --fail-under 100");
    }
}

#[test]
fn keeps_what_a_person_wrote() {
    let rows = "  -5, 0, 9 => 0\n  -6, 0, 9 => ? @REQ-1\n  -7, 0, 9 => 0 @recorded\n  -8, 0, 9 => 1 @recorded\n  -9, 0, 9 => ?\n";
    let project = clamp(rows);
    project.output("dtl minimize clamp.dtl --write");
    assert_eq!(
        project.read("clamp.dtl"),
        "clamp:\n  -5, 0, 9 => 0\n  -6, 0, 9 => ? @REQ-1\n  -8, 0, 9 => 1 @recorded\n"
    );
    project.output("dtl minimize clamp.dtl --write --all");
    assert_eq!(project.read("clamp.dtl"), "clamp:\n  -5, 0, 9 => 0\n  -8, 0, 9 => 1 @recorded\n");
}

#[test]
fn keeps_a_row_with_a_persons_comment() {
    let kept = "  -5, 0, 9 => ?  // TODO\n  -6, 0, 9 => 0 @recorded  // REQ-12\n  // the lowest\n  -7, 0, 9 => ?\n";
    let project =
        clamp(&format!("{kept}  -8, 0, 9 => 0 @recorded  // x < lo\n  -1, 0, 9 => ?  // x < lo at the edge\n"));
    project.output("dtl minimize clamp.dtl --write");
    assert_eq!(project.read("clamp.dtl"), format!("clamp:\n{kept}"));
    assert_has(&project.output("dtl minimize clamp.dtl --all"), &["1 of 3 rows"]);
}

#[test]
fn keeps_both_rows_of_each_pair() {
    let rows: String = (0..8).map(|bits| format!("  {}, {}, {} => ?\n", bits & 1, bits >> 1 & 1, bits >> 2)).collect();
    let source = "int gate(int a, int b, int c) { return (a || b) && c; }\n";
    let project = Project::new(&[("t.c", source), ("t.dtl", &format!("gate:\n{rows}"))]);
    assert_has(&project.output("dtl minimize t.dtl"), &["3 of 8 rows"]);
    assert_has(&project.output("dtl minimize t.dtl --criterion mcdc --write"), &["4 of 8 rows"]);
    project.output("dtl record && dtl test --criterion mcdc --fail-under 100");
}

#[test]
fn trades_rows_against_faults() {
    let table = "is_big:\n  500 => ?\n  100 => ?\n  101 => ?\nsum:\n  0, 1 => ?\n  3, 0 => ?\n";
    let source = "int is_big(int x) { return x > 100; }\nint sum(int a, int b) { return a * 2 + b; }\n";
    let project = Project::new(&[("t.c", source), ("t.dtl", table)]);
    let summary = |options: &str| project.output(&format!("dtl minimize t.dtl {options}"));
    assert_has(&summary(""), &["3 of 5 rows", "faults caught: 5 of 6, and 6 before (16.6% lost)"]);
    for options in
        ["--max-fault-loss 10", "--priority faults,rows", "--weights rows=1,faults=2", "--criterion mutation"]
    {
        assert_has(&summary(options), &["4 of 5 rows", "faults caught: 6 of 6"]);
    }
    assert_has(&summary("--second-criterion mutation"), &["4 of 5 rows", "kept for the second criterion: 1"]);
    let front = summary("--pareto");
    assert_has(&front, &["  5  3 4 7\n", "  6  3 4 6 7\n", "these are all"]);
    assert_eq!(project.run("dtl minimize t.dtl --weights size=1").status, 2);
}

#[test]
fn a_table_of_a_sample_loses_no_coverage() {
    let project = Project::copy_of("samples/ring");
    assert_has(&project.output("dtl minimize ring.dtl"), &["(0.0% fewer)"]);
    project.output("dtl minimize ring.dtl --all --write && dtl test --fail-under 100");
}
