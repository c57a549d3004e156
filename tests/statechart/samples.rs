//! The three samples with a model: their committed tables, their figures, and the faults that they catch.

use std::path::Path;

use crate::fixture::assert_has;
use crate::project::Project;

fn repository_file(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

pub fn sample(name: &str) -> Project {
    let copy = Project::copy_of(&format!("samples/{name}"));
    copy.write("unit.c", &copy.read(&format!("{name}.c")));
    copy.write("unit.dtl", &copy.read(&format!("{name}.dtl")).replace(&format!("{name}.c"), "unit.c"));
    copy
}

#[test]
fn the_committed_tables_are_up_to_date_and_laid_out() {
    for name in ["account", "thruster", "coffee"] {
        let copy = sample(name);
        let said = copy.output("dtlgen unit.c --check 2>&1 && dtl fmt --check unit.dtl");
        assert!(!said.contains("warning"), "{said}");
    }
}

#[test]
fn each_property_has_the_count_in_the_manual_and_catches_its_fault() {
    let (manual, faults) = (repository_file("docs/models.md"), repository_file("tests/statechart/faults.tsv"));
    for name in ["thruster", "coffee"] {
        let copy = sample(name);
        let (said, unit) = (copy.expand(), copy.read("unit.c"));
        let mut counts = Vec::new();
        for line in faults.lines().filter(|line| line.starts_with(name)) {
            let [_, property, correct, faulty] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let count = copy.titles(&format!("{property}: ")).len();
            let summary = said.lines().find(|line| line.contains(property)).unwrap();
            let whole = summary.rsplit(' ').next().unwrap().trim_end_matches(')');
            assert_has(&manual, &[&format!("| {name} | {property} | {count} | {whole} | yes |")]);
            counts.push(count);

            copy.edit("unit.c", correct, faulty);
            copy.failures(&format!("--filter '{property}: *'"));
            copy.write("unit.c", &unit);
        }
        assert!(counts.len() == 4 && counts.is_sorted_by(|wider, narrower| wider >= narrower), "{counts:?}");
    }
}

#[test]
fn the_generated_scenarios_alone_catch_nine_in_ten_seeded_faults() {
    for name in ["account", "thruster", "coffee"] {
        let copy = sample(name);
        let table = copy.read("unit.dtl");
        let is_own = |block: &&str| block.contains("scenario \"") && !block.contains("@model");
        copy.write("unit.dtl", &table.split_inclusive("\n\n").filter(|block| !is_own(block)).collect::<String>());
        copy.output("dtl mutate unit.dtl --fail-under 90");
    }
}
