//! `dtlgen` and `dtl test --coverage` credit the same goals, and only those that the table as written earns.

use serde_json::Value;

use crate::Project;

/// The texts of the goals that `dtlgen --record` leaves open, after checking that `dtl test` counts as many.
#[track_caller]
fn open_goals(project: &Project, criterion: &str) -> Vec<String> {
    project.output(&format!("dtlgen u.c --record --criterion {criterion} --report r.json"));
    let report: Value = serde_json::from_str(&project.read("r.json")).unwrap();
    let goals = report["goals"].as_array().unwrap();
    let open = goals.iter().filter(|goal| goal["status"] != "covered");
    let open: Vec<String> = open.map(|goal| goal["text"].as_str().unwrap().to_owned()).collect();
    let text = project.run(&format!("dtl test --criterion {criterion}")).stdout;
    let figure = format!("{} of {} goals", goals.len() - open.len(), goals.len());
    assert!(text.split_whitespace().collect::<Vec<_>>().join(" ").ends_with(&figure), "{figure}: {text}");
    open
}

/// The interpreter holds a `long double` as a `double`, in which this sum is rounded.
const ROUNDED: &str = "int is_lost(long x) { long double y = x; return y + 1 == y; }\n";

#[test]
fn a_row_that_holds_only_in_the_interpreter_earns_nothing() {
    let table = "is_lost:\n  0 => 0\n  0x4000000000000000 => 1\n";
    let project = Project::new(&[("u.c", ROUNDED), ("u.dtl", table)]);
    assert_eq!(open_goals(&project, "branch"), ["y + 1 == y"]);
    assert!(open_goals(&project, "mutation").contains(&"y + 1 == y".to_owned()));
}

#[test]
fn a_row_that_is_left_out_earns_nothing() {
    assert_eq!(open_goals(&Project::new(&[("u.c", ROUNDED)]), "branch"), ["y + 1 == y"]);
}

#[test]
fn a_failing_scenario_covers_no_path() {
    let unit = "static int is_on;\nvoid on_press(void) { is_on = 1; }\nint on_ask(void) { return is_on ? 7 : 0; }\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", "scenario \"wrong\":\n  on_press()\n  on_ask() => 8\n")]);
    let summary = project.output("dtlgen u.c --criterion paths --record");
    assert!(summary.contains("open: on_ask [is_on]"), "{summary}");
}

#[test]
fn both_count_alike_under_every_criterion() {
    let unit = "#define IN(x, low, high) ((x) >= (low) && (x) <= (high))
int read_level(void);
int f(int a, int b) { return IN(a, 1, 9) || IN(b, 1, 9) ? 100 / (a - 5) : read_level() > 3 && a != a; }
";
    for criterion in ["branch", "mcdc", "boundary", "mutation"] {
        assert!(open_goals(&Project::new(&[("u.c", unit)]), criterion).contains(&"a != a".to_owned()));
    }
}
