//! `dtlgen` as a user runs it, with real compilers and solvers.

mod cache;
mod cases;
#[path = "../support/csmith.rs"]
mod csmith;
mod defects;
mod firmware;
mod first_values;
mod front_door;
mod given_up;
mod idioms;
mod messages;
mod migration;
mod neighbours;
mod options;
mod other_tests;
mod outside;
mod proofs;
mod random_programs;
mod regeneration;
mod rows;
#[path = "../support/project.rs"]
mod scratch;
mod shapes;
mod unions;

use scratch::Project;
use serde_json::Value;

const THRESHOLD: &str = "int f(int x, int y) { if (x > 100) return 1; return 0; }\n";

fn unit(source: &str) -> Project {
    Project::new(&[("u.c", source)])
}

/// Runs `dtlgen` on `u.c`, and gives its report.
#[track_caller]
fn report(project: &Project, options: &str) -> Value {
    project.output(&format!("dtlgen u.c --report report.json {options}"));
    serde_json::from_str(&project.read("report.json")).unwrap()
}

fn list<'a>(report: &'a Value, field: &str) -> impl Iterator<Item = &'a Value> {
    report[field].as_array().unwrap().iter()
}

/// The function, text and status of each goal that no row covers.
fn open_goals(report: &Value) -> Vec<[&str; 3]> {
    let open = list(report, "goals").filter(|goal| goal["status"] != "covered");
    open.map(|goal| ["function", "text", "status"].map(|field| goal[field].as_str().unwrap())).collect()
}

/// A table's rows, without their comments.
fn rows(table: &str) -> Vec<&str> {
    let rows = table.lines().filter(|line| line.contains("=>"));
    rows.map(|line| line.split("  //").next().unwrap().trim()).collect()
}

/// Records the unit's table, which has to be in the one layout, pass under the sanitizers, and show no defect.
#[track_caller]
fn recorded(source: &str) -> (Project, Value) {
    let project = unit(source);
    let report = report(&project, "--record");
    assert!(report["mismatches"] == 0 && list(&report, "defects").count() == 0, "{report}");
    project.output("dtl fmt --check && dtl test --sanitize --deny-pending");
    (project, report)
}

/// The table of a unit in which every goal is covered.
#[track_caller]
fn covering_table(source: &str) -> String {
    let (project, _) = recorded(source);
    project.output("dtl test --fail-under 100");
    project.read("u.dtl")
}
