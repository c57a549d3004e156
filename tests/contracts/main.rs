//! What a table asks of `dtlgen`: contracts and handler graphs, through the real programs and gcc.

mod agreement;
mod events;
#[path = "../support/project.rs"]
mod project;
mod rows;

use project::Project;
use serde_json::Value;

/// A unit and its table, after `dtlgen` has run on them.
struct Generated {
    project: Project,
    table: String,
    summary: String,
    warnings: String,
    report: Value,
}

#[track_caller]
fn generate(unit: &str, table: &str, options: &str) -> Generated {
    generate_in(Project::new(&[("unit.c", unit), ("unit.dtl", table)]), options)
}

#[track_caller]
fn generate_in(project: Project, options: &str) -> Generated {
    let finished = project.run(&format!("dtlgen unit.c --effort 10 --report report.json {options}"));
    assert_eq!(finished.status, 0, "{}{}", finished.stdout, finished.stderr);
    let (table, report) =
        (project.read("unit.dtl"), serde_json::from_str::<Value>(&project.read("report.json")).unwrap());
    assert_eq!(report["mismatches"], 0, "{}\n{table}", report["tables"][0]["left_out"]);
    Generated { project, table, summary: finished.stdout, warnings: finished.stderr, report }
}

impl Generated {
    #[track_caller]
    fn status(&self, goal: &str) -> &str {
        let mut goals = self.report["goals"].as_array().unwrap().iter();
        goals.find(|own| own["text"] == goal).unwrap_or_else(|| panic!("no goal {goal}"))["status"].as_str().unwrap()
    }

    /// The kind, function and line of each defect.
    fn defects(&self) -> Vec<String> {
        let text =
            |defect: &Value| format!("{} {} {}", defect["kind"], defect["function"], defect["line"]).replace('"', "");
        self.report["defects"].as_array().unwrap().iter().map(text).collect()
    }

    #[track_caller]
    fn assert_has(&self, text: &str) {
        assert!(self.table.contains(text), "no `{text}` in\n{}", self.table);
    }

    #[track_caller]
    fn assert_passes(&self) {
        self.project.output("dtl test --deny-pending --sanitize unit.dtl");
    }

    /// A second run has nothing to add.
    #[track_caller]
    fn assert_is_settled(&self, options: &str) {
        self.project.output(&format!("dtlgen unit.c --effort 10 --check {options}"));
    }
}
