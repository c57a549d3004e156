//! Boundary values.

use crate::{Project, assert_has, clamp};

#[test]
fn rows_sit_on_both_sides_of_each_edge() {
    let source = "\
int grade(int points) { return points * 2 >= 180 ? 1 : points + 7 < 50 ? 3 : 2; }
int is_warm(float degrees) { return degrees > 20.0f; }
int has_room(const int *next, const int *end) { return next < end; }
";
    let project = Project::new(&[("t.c", source)]);
    let summary = project.output("dtlgen t.c --criterion boundary --record --effort 10");
    assert_has(&project.read("t.dtl"), &["  90 => 1", "  42 => 3", "  43 => 2", "  20.0 => 0", "  20.000002 => 1"]);
    // An even number is never 179.
    assert_has(&summary, &["!(points * 2 >= 180) at the edge"]);
    assert_has(&project.output("dtl test --criterion boundary"), &["7 of  8 edges"]);
}

#[test]
fn only_the_least_step_counts() {
    let project =
        clamp("  -2147483647, 0, 0 => 0\n  2147483647, -2147483648, 2147483647 => 2147483647\n  6, 0, 5 => 5\n");
    let text = project.output("dtl test --criterion boundary");
    assert_has(&text, &["clamp: x < lo at the edge\n", "clamp: !(x < lo) at the edge\n", "2 of 4 edges"]);
}

#[test]
fn an_excluded_outcome_takes_its_edge_along() {
    let project = clamp("  exclude \"x < lo\" because \"callers check\"\n  0, 0, 0 => 0\n  1, 0, 0 => 0\n");
    assert_has(&project.output("dtl test --criterion boundary,mcdc --fail-under 100"), &["3 of  3 edges"]);
}
