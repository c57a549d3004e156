//! The command line: which functions and sources, where tables go, the report, and the cap on time.

use serde_json::json;

use crate::{Project, THRESHOLD, list, report, rows, unit};

#[test]
fn function_chooses_by_name_or_pattern() {
    let project = unit("void ring_push(void) {}\nvoid ring_pop(void) {}\nvoid reset(void) {}\nvoid other(void) {}\n");
    let table = project.output("dtlgen u.c -o - --function 'ring_*' --function other");
    let sections: Vec<_> = table.lines().filter_map(|line| Some(line.split_once(":  //")?.0)).collect();
    assert_eq!(sections, ["ring_push", "ring_pop", "other"]);

    project.write("v.c", THRESHOLD);
    for sources in ["u.c", "u.c v.c"] {
        let finished = project.run(&format!("dtlgen {sources} --function rest"));
        assert!(finished.status == 2 && finished.stderr.contains("--function"), "{finished:?}");
    }
    project.output("dtlgen u.c v.c --function reset");
    assert_eq!(project.output("ls *.dtl"), "u.dtl\n");
}

#[test]
fn standard_output_holds_the_table_and_nothing_else() {
    let project = unit(THRESHOLD);
    let table = project.output("dtlgen u.c -o -");
    assert_eq!(project.output("ls -A"), "u.c\n");
    project.output("dtlgen u.c");
    assert_eq!(project.read("u.dtl"), table);
}

#[test]
fn several_sources_are_mirrored_and_a_bad_one_costs_only_itself() {
    let project = Project::new(&[("src/a/u.c", THRESHOLD), ("src/b/u.c", THRESHOLD), ("src/bad.c", "int f( {\n")]);
    let finished = project.run("dtlgen src/a/u.c src/bad.c src/b/u.c -o tests --record");
    assert!(finished.status == 2 && finished.stderr.contains("bad.c:1:"), "{finished:?}");
    assert_eq!(project.output("find tests -type f | sort"), "tests/a/u.dtl\ntests/b/u.dtl\n");
    project.output("dtl test tests --deny-pending");
    assert_eq!(project.run("dtlgen src/a/u.c src/b/u.c -o -").status, 2);
}

#[test]
fn an_output_that_ends_in_a_slash_is_a_folder() {
    unit(THRESHOLD).output("dtlgen u.c -o tests/ && test -f tests/u.dtl");
}

#[test]
fn shards_of_a_project_mirror_one_tree() {
    let project = Project::new(&[]);
    let entries = ["a/one.c", "a/two.c", "b/three.c"].map(|name| {
        project.write(name, &THRESHOLD.replace("100", "LIMIT"));
        json!({"directory": project.path(""), "file": name, "arguments": ["cc", "-DLIMIT=7", "-c", name]})
    });
    project.write("compile_commands.json", &json!(entries).to_string());
    project.output("dtlgen -p . -o whole && for k in 1 2 3; do dtlgen -p . -o shared --shard $k/3; done");
    project.output("diff -r whole shared");
    assert_eq!(rows(&project.read("shared/b/three.dtl")), ["8, _ => ?", "7, _ => ?"]);
}

#[test]
fn flags_are_kept_in_the_table_relative_to_it() {
    let source = format!("#include \"limit.h\"\n{}", THRESHOLD.replace("100", "LIMIT"));
    let project = Project::new(&[("u.c", &source), ("include/limit.h", "#define LIMIT (2 * HALF)\n")]);
    project.output("dtlgen u.c -o tests/u.dtl --record -- -Iinclude -DHALF=4");
    assert!(project.read("tests/u.dtl").starts_with("unit \"../u.c\"\ncflags \"-I../include -DHALF=4\"\n"));
    project.output("dtlgen u.c -o tests/u.dtl --check && cd tests && dtl test --deny-pending");
}

#[test]
fn the_report_has_its_documented_fields() {
    let report = report(&unit(THRESHOLD), "");
    let table = json!({"source": "u.c", "table": "u.dtl", "new_tests": 2, "pending": 2, "stubs": [], "left_out": []});
    let goal = json!({
        "file": "u.c", "function": "f", "line": 1, "column": 27, "text": "x > 100", "status": "covered", "reason": null
    });
    let function = json!({"name": "f", "file": "u.c", "new_tests": 2, "timed_out": false});
    for (field, expected) in [("tables", table), ("goals", goal), ("functions", function)] {
        let has_all = |entry: &serde_json::Value| {
            expected.as_object().unwrap().iter().all(|(key, value)| entry.get(key) == Some(value))
        };
        assert!(list(&report, field).any(has_all), "{field}: {report}");
    }
    assert_eq!((&report["defects"], &report["mismatches"]), (&json!([]), &json!(0)));
}

#[test]
fn a_run_that_the_timeout_cut_short_says_so_and_keeps_its_rows() {
    for (option, seconds) in [("--timeout", "0.5"), ("--max-time", "6")] {
        let project = unit(
            "int f(const unsigned long *key) {\n unsigned long hash = 1;\n\
             for (int i = 0; i < 64; i++) hash = (hash ^ key[i % 2] ^ hash >> 29) * (hash | 0x9E3779B97F4A7C15);\n\
             if (hash == 0x123456789ABCDEF) return 1;\n return 0;\n}\n",
        );
        let summary =
            project.output(&format!("dtlgen u.c --record --effort 1000000 {option} {seconds} --report report.json"));
        assert!(summary.contains(&format!("cut short by {option}")), "{summary}");
        assert!(project.read("report.json").contains("\"timed_out\": true"));
        assert!(project.output("dtl test --deny-pending").contains("1 passed"));
    }
}

#[test]
fn bad_usage_is_status_two() {
    let project = unit(THRESHOLD);
    for arguments in [
        "",
        "gone.c",
        ".",
        "u.c --jobs 0",
        "u.c --effort 0",
        "u.c --timeout=-1",
        "u.c --solver yices",
        "u.c --report u.c",
        "u.c --report u.dtl",
        "u.c --report -",
    ] {
        let finished = project.run(&format!("dtlgen {arguments}"));
        assert!(finished.status == 2 && finished.stderr.contains("error"), "{arguments}: {finished:?}");
    }
    assert_eq!(project.output("ls -A"), "u.c\n");
}

#[test]
fn a_path_that_cannot_be_followed_is_not_given_as_the_cause_of_an_open_goal() {
    let project = unit(
        "#include <stdio.h>\nint f(char *to, int x) {\n if (x == 1) return snprintf(to, 9, \"%1$d\", x) > 1;\n return 0;\n}\n",
    );
    let report = report(&project, "--effort 2");
    let reasons: Vec<_> = list(&report, "goals").filter_map(|goal| goal["reason"].as_str()).collect();
    let reason =
        "no input was found, and some paths could not be followed: a printf conversion that is numbered or unknown";
    assert!(reasons.contains(&reason), "{reasons:?}");
}
