//! Running `dtlgen` on a table that a person has worked on.

use crate::{Project, THRESHOLD, rows, unit};

const EDITED: &str = "\
// Reviewed in spring.
unit   \"u.c\"

f:  // int f(int x, int y)
\t0x200 , 7=>1   @REQ-1 /* hot */
  // the usual case
  5, _
     => 0
";

fn edited(source: &str) -> Project {
    Project::new(&[("u.c", source), ("u.dtl", EDITED)])
}

fn with_a_new_branch() -> String {
    THRESHOLD.replace("return 0;", "if (y == 42) return 2; return 0;")
}

#[test]
fn a_table_that_covers_everything_is_not_touched() {
    let project = edited(THRESHOLD);
    let stamp = "stat -c '%i %y' u.dtl";
    let before = project.output(stamp);
    assert_eq!(project.output("dtlgen u.c --check"), "");
    project.output("dtlgen u.c && dtlgen u.c --record --prune --migrate");
    assert_eq!((project.read("u.dtl").as_str(), project.output(stamp)), (EDITED, before));
}

#[test]
fn new_code_only_appends_and_only_once() {
    for line_end in ["\n", "\r\n"] {
        let project = unit(&format!("{}int g(void) {{ return 1; }}\n", with_a_new_branch()));
        project.write("u.dtl", &EDITED.replace('\n', line_end));
        let expected = format!("{EDITED}  0, 42 => ?  // y == 42\n\ng:  // int g(void)\n  () => ?  // always\n");
        for _ in 0..2 {
            project.output("dtlgen u.c");
            assert_eq!(project.read("u.dtl"), expected.replace('\n', line_end));
        }
    }
}

#[test]
fn a_second_run_changes_nothing() {
    let units = [include_str!("units/sound.c"), include_str!("units/defects.c"), include_str!("units/outside.c")];
    for (source, options) in units.into_iter().zip(["", "--record", ""]) {
        unit(source).output(&format!("dtlgen u.c {options} && dtlgen u.c --check {options}"));
    }
}

#[test]
fn check_shows_the_difference_and_writes_nothing() {
    let project = edited(&with_a_new_branch());
    let finished = project.run("dtlgen u.c --check");
    assert!(finished.status == 1 && finished.stdout.contains("\n+  0, 42 => ?  // y == 42\n"), "{finished:?}");
    assert_eq!(project.read("u.dtl"), EDITED);

    assert_eq!(project.run("dtlgen u.c --check -o tests/new.dtl").status, 1);
    assert_eq!(project.output("ls -A"), "u.c\nu.dtl\n");
}

#[test]
fn prune_drops_only_pending_rows_that_add_nothing() {
    let project = unit(&with_a_new_branch());
    project.write("u.dtl", &format!("{EDITED}  300, _ => ?\n  400, _ => 1\n  0, 42 => ?\n  500, _ => ? @keep\n"));
    project.output("dtlgen u.c --prune");
    assert_eq!(project.read("u.dtl"), format!("{EDITED}  400, _ => 1\n  0, 42 => ?\n  500, _ => ? @keep\n"));
}

#[test]
fn prune_keeps_a_row_with_a_note_and_lists_those_that_it_drops() {
    let project = unit(THRESHOLD);
    let kept = "f:\n  101, _ => 1\n  100, _ => 0\n  7, _ => ?  // ask the hardware team\n  8, _ => ? /* ? */\n";
    project.write("u.dtl", &format!("{kept}  51, _ => ?  // x > 50 in limit\n"));
    let summary = project.output("dtlgen u.c --prune");
    assert!(project.read("u.dtl").ends_with(kept), "{}", project.read("u.dtl"));
    assert!(summary.contains("dropped: 51, _ => ?  // x > 50 in limit\n"), "{summary}");
}

#[test]
fn a_changed_signature_is_an_error_until_the_rows_are_migrated() {
    let project = edited(&THRESHOLD.replace("int x, int y", "int y, char added, int x"));
    let finished = project.run("dtlgen u.c");
    assert!(finished.status == 2 && finished.stderr.contains("--migrate"), "{finished:?}");
    assert_eq!(project.read("u.dtl"), EDITED);

    project.output("dtlgen u.c --migrate && dtl test --deny-pending");
    let table = project.read("u.dtl").replace([' ', '\t'], "");
    for kept in ["//intf(inty,charadded,intx)", "7,_,0x200=>1@REQ-1/*hot*/", "//theusualcase\n_,_,5\n"] {
        assert!(table.contains(kept), "{kept}: {table}");
    }
}

#[test]
fn a_renamed_function_is_an_error_that_names_the_way_out() {
    let project = edited(&THRESHOLD.replace("int f(", "int f2("));
    let finished = project.run("dtlgen u.c --migrate --prune");
    assert!(
        finished.status == 2 && finished.stderr.contains("u.dtl:4:") && finished.stderr.contains("f2"),
        "{finished:?}"
    );
    assert_eq!(project.read("u.dtl"), EDITED);
}

#[test]
fn record_fills_what_is_pending_and_leaves_a_persons_value() {
    let project = unit(THRESHOLD);
    project.write("u.dtl", "f:\n  200, _ => 7\n  3, _ => ?\n");
    project.output("dtlgen u.c --record");
    assert_eq!(rows(&project.read("u.dtl")), ["200, _ => 7", "3, _ => 0 @recorded"]);
}

#[test]
fn the_table_of_another_unit_is_refused() {
    let project = edited(THRESHOLD);
    let finished = project.run("cp u.c v.c && dtlgen v.c -o u.dtl");
    assert!(finished.status == 2 && finished.stderr.contains("this table tests"), "{finished:?}");
    assert_eq!(project.run("dtlgen v.c -o u.c").status, 2);
    assert_eq!((project.read("u.dtl").as_str(), project.read("u.c").as_str()), (EDITED, THRESHOLD));
}

#[test]
fn tables_with_stubs_devices_and_scenarios_only_gain_lines() {
    let project = Project::copy_of("tests/translator/cases");
    for name in ["stubs", "devices", "scenarios", "neighbours"] {
        let old = project.read(&format!("{name}.dtl"));
        project.output(&format!("dtlgen {name}.c --effort 5 && dtlc {name}.dtl"));
        let new = project.read(&format!("{name}.dtl"));
        let mut lines = new.lines();
        // A section's header may gain the function's signature.
        assert!(old.lines().all(|line| lines.any(|kept| kept.starts_with(line))), "{new}");
    }
}
