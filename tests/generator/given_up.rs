//! A later run searches only the functions that have changed, even if the table has open goals.

use crate::{Project, list, open_goals, report, rows, unit};

/// `is_split` has a goal that no search reaches, and `sign` one that is unreachable.
const SOURCE: &str = "static unsigned long times(unsigned long x, unsigned long y) { return x * y; }
int is_split(unsigned long x, unsigned long y) {
    if (x > 1 && y > 1 && x < 4294967296 && y < 4294967296 && times(x, y) == 8670687648630721837u) return 1;
    return 0;
}
int sign(int x) { if (x < 0) return -1; if (x < -5) return -2; return 1; }
int twice(unsigned char x) { return 2 * x; }
";

fn project() -> Project {
    let project = unit(SOURCE);
    project.output("dtlgen u.c --effort 5 --record && dtl fmt --check && cp u.dtl first.dtl");
    project
}

/// Whether a run skips `is_split`.
fn spares(project: &Project, options: &str) -> bool {
    project.output(&format!("dtlgen u.c --record {options}")).contains("an earlier run gave up on it")
}

fn marks(project: &Project) -> Vec<String> {
    project.read("u.dtl").lines().filter_map(|line| line.strip_prefix("// gave up: ")).map(str::to_owned).collect()
}

#[test]
fn only_a_function_with_a_goal_that_is_not_proved_gets_a_mark() {
    let project = project();
    assert!(matches!(&marks(&project)[..], [only] if only.starts_with("is_split ")), "{}", project.read("u.dtl"));
    let summary = project.output("dtlgen u.c --effort 5");
    assert!(summary.contains("an earlier run gave up on it") && summary.contains("1 unreachable"), "{summary}");
    assert_eq!(project.read("u.dtl"), project.read("first.dtl"));
}

#[test]
fn a_new_branch_elsewhere_gets_its_row_and_leaves_the_mark() {
    let project = project();
    let before = marks(&project);
    project.output("sed -i 's/return 2 \\* x/if (x == 77) return 1;\\n&/; 1i // A new line.' u.c");
    assert!(project.run("dtlgen u.c --effort 5 --check").stdout.contains("\n+  77 => ?"));
    assert!(spares(&project, "--effort 5"));
    assert!(rows(&project.read("u.dtl")).contains(&"77 => 1 @recorded"));
    assert_eq!(marks(&project), before);
    project.output("dtlgen u.c --effort 5 --check && dtl fmt --check && dtl test");
}

#[test]
fn whatever_could_help_the_search_makes_it_try_again() {
    let project = project();
    for (edit, options) in [
        ("sed -i 's/return x \\* y/return y * x/' u.c", "--effort 5"),
        ("sed -i 's/837u/839u/' u.c", "--effort 5"),
        ("sed -i '/^is_split:/a\\  4294967291, 2 => 0' u.dtl", "--effort 5"),
        ("sed -i '/^is_split:/a\\  assume y != 12345' u.dtl", "--effort 5"),
        ("sed -i '/gave up:/d' u.dtl", "--effort 5"),
        ("true", "--effort 6"),
        ("true", "--effort 5 --solver none"),
        ("true", "--effort 5 --function is_split"),
    ] {
        project.write("u.c", SOURCE);
        project.output(&format!("cp first.dtl u.dtl && {edit}"));
        assert!(!spares(&project, options), "{edit} {options}");
    }
}

#[test]
fn a_table_that_needs_no_row_keeps_its_old_marks() {
    let project = project();
    project.output("sed -i 's/return x \\* y/return y * x/' u.c && dtlgen u.c --effort 5 --check");
    project.output("dtlgen u.c --effort 5 && cmp u.dtl first.dtl");
}

#[test]
fn a_row_that_was_removed_comes_back() {
    let project = project();
    project.output("sed -i '/!(x > 1)/d' u.dtl && ! cmp -s u.dtl first.dtl && dtlgen u.c --effort 5 --record");
    assert!(project.read("u.dtl").contains("// !(x > 1)"));
    assert!(spares(&project, "--effort 5"));
}

#[test]
fn a_mark_goes_with_its_last_goal_and_a_comment_of_a_person_stays() {
    let project = project();
    project.output("sed -i 's/8670687648630721837u/35/' u.c && echo '// gave up: on lunch' >>u.dtl");
    project.output("dtlgen u.c --effort 5 --record");
    assert_eq!(marks(&project), ["on lunch"]);
    assert!(!project.read("u.dtl").contains("dtlgen gave up"));
}

#[test]
fn recording_and_other_line_ends_keep_a_mark_valid() {
    let project = unit(SOURCE);
    project.write("u.dtl", "check leaks\n\nis_split:\n  5,   7 => ?\n");
    project.output("dtlgen u.c --effort 5 && dtl record && dtl fmt && sed -i 's/$/\\r/' u.dtl");
    assert!(spares(&project, "--effort 5"));
    project.output("sed -i '/x < 0/d' u.dtl");
    assert!(spares(&project, "--effort 5"));
    let table = project.read("u.dtl");
    assert!(marks(&project).len() == 1 && table.matches('\n').count() == table.matches("\r\n").count(), "{table}");
}

#[test]
fn a_search_that_was_cut_short_leaves_no_mark() {
    let project = unit(SOURCE);
    let summary = project.output("dtlgen u.c --effort 100000 --timeout 0.3");
    assert!(summary.contains("cut the search short") && marks(&project).is_empty(), "{summary}");
}

#[test]
fn a_report_still_tells_of_the_whole_file() {
    let project = project();
    project.output("sed -i 's/return 2 \\* x/return 2 * x + 0 * (100 \\/ (x - 77))/' u.c");
    let report = report(&project, "--effort 5 --check");
    assert!(list(&report, "defects").any(|defect| defect["function"] == "twice"), "{report}");
    let statuses: Vec<_> = open_goals(&report).into_iter().map(|[function, _, status]| [function, status]).collect();
    assert_eq!(statuses, [["is_split", "not-reached"], ["sign", "unreachable"]]);
    assert!(!report.to_string().contains("an earlier run"));
}

#[test]
fn a_changed_function_gets_its_objects_from_the_others() {
    let source = "#include <stdlib.h>
struct word { int length, vowels; };
struct word *word_new(const char *text) {
    struct word *word = calloc(1, sizeof *word);
    for (; word && *text; text++) { word->length++; if (*text == 'e') word->vowels++; }
    return word;
}
void word_free(struct word *word) { free(word); }
int word_score(const struct word *word) { return word->length; }
";
    let project = unit(source);
    project.output("dtlgen u.c --record");
    project.write("u.c", &source.replace("return word->length;", "return word->vowels == 2 ? 9 : word->length;"));
    project.output("dtlgen u.c --record");
    assert!(rows(&project.read("u.dtl")).contains(&"word_new(\"ee\") => 9 @recorded"), "{}", project.read("u.dtl"));
}
