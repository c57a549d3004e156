//! Defects are reported once each, and bad arguments that the search made up never.

use crate::{list, report, unit};

#[test]
fn each_kind_is_reported_once_with_a_row() {
    let source = include_str!("units/defects.c");
    let marks = (1..).zip(source.lines()).skip(1);
    let marked = marks.filter_map(|(line, text)| Some((line, text.split_once("/* ")?.1.strip_suffix(" */")?)));
    let marked: Vec<(u64, &str)> = marked.collect();
    let project = unit(source);
    // The second run finds the rows of the first in the table.
    for _ in 0..2 {
        let report = report(&project, "--record");
        let found = list(&report, "defects").map(|it| (it["line"].as_u64().unwrap(), it["kind"].as_str().unwrap()));
        assert_eq!(found.collect::<Vec<_>>(), marked);
        assert!(list(&report, "defects").all(|defect| defect["file"] == "u.c" && defect["row"].is_string()));
        assert_eq!(report["defects"][0]["function"], "share");
        assert_eq!(report["mismatches"], 0);
    }
    let table = project.read("u.dtl");
    assert_eq!(table.matches("=> ?  // defect: ").count(), marked.len() - 1, "{table}");
    assert!(table.contains("  9 => aborts @recorded") && table.contains("  &_, 4 => ?"), "{table}");
    project.output("dtl test --sanitize");
}

#[test]
fn a_defect_reads_like_a_compilers_warning() {
    let finished = unit(include_str!("units/defects.c")).run("dtlgen u.c --function rate");
    assert_eq!(finished.status, 0);
    for part in ["warning: access out of bounds", "u.c:39:12", "return rates[step];", "rate: 3 => ?"] {
        assert_eq!(finished.stderr.matches(part).count(), 1, "{part}: {}", finished.stderr);
    }
}

#[test]
fn a_bad_argument_is_no_defect() {
    let finished = unit(include_str!("units/sound.c")).run("dtlgen u.c --record && dtl test --sanitize --deny-pending");
    assert_eq!((finished.status, finished.stderr.as_str()), (0, ""), "{}", finished.stdout);
    assert!(finished.stdout.contains("extreme values can overflow in: add\n"), "{}", finished.stdout);
}
