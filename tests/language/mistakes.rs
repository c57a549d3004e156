//! Each line of `mistakes/*.dtl` that is marked gets one error with the marked words, and no other line gets any.

use std::fs;
use std::process::Command;

use crate::{DTLC, data, run};

fn assert_marked_errors(name: &str) {
    let (folder, path) = (tempfile::tempdir().unwrap(), data("mistakes").join(name));
    let output = folder.path().join("test.c");
    let (status, stdout, stderr) = run(Command::new(DTLC).arg(&path).arg("-o").arg(&output));
    assert_eq!((status, stdout.as_str(), output.exists()), (2, "", false), "{stderr}");
    let reports: Vec<&str> = stderr.split("\n\n").filter(|report| !report.is_empty()).collect();
    let (mut problems, mut marked_count) = (Vec::new(), 0);
    for (index, line) in fs::read_to_string(&path).unwrap().lines().enumerate() {
        let here = format!("{name}:{}:", index + 1);
        let found: Vec<_> = reports.iter().filter(|report| report.contains(&here)).collect();
        let wanted = line.split_once("// error: ").map(|(_, words)| words.split_once(" | ").unwrap_or((words, "")));
        marked_count += usize::from(wanted.is_some());
        let is_right = match (wanted, &found[..]) {
            (Some((message, hint)), [report]) => {
                let help = report.split_once("= help: ").map_or("", |(_, help)| help);
                report.lines().next().unwrap().contains(message) && help.contains(hint)
            }
            (wanted, found) => wanted.is_none() && found.is_empty(),
        };
        if !is_right {
            problems.push(format!("{here} {line}\n{}", found.into_iter().copied().collect::<Vec<_>>().join("\n")));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
    assert_eq!(reports.len(), marked_count, "{stderr}");
}

#[test]
fn syntax() {
    assert_marked_errors("syntax.dtl");
}

#[test]
fn values() {
    assert_marked_errors("values.dtl");
}

#[test]
fn stubs_and_scenarios() {
    assert_marked_errors("stubs.dtl");
}

fn errors(table: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.c"), "int total;\nint f(int x) { return x; }\n").unwrap();
    fs::write(folder.path().join("a.dtl"), table).unwrap();
    let (status, _, stderr) = run(Command::new(DTLC).arg("a.dtl").current_dir(&folder));
    assert_eq!(status, 2, "{stderr}");
    stderr
}

#[test]
fn an_error_shows_its_place_its_line_and_a_hint_whatever_the_line_ends() {
    let expected = "\
error: unknown name `totl`
 --> a.dtl:1:22
  |
1 | f: /* é */ 1 => 1 + (totl)
  |                      ^^^^
  |
  = help: did you mean `total`?

";
    assert_eq!(errors("f: /* é */ 1 => 1 + (totl)\n".as_bytes()), expected);
    assert_eq!(errors("\u{FEFF}f: /* é */ 1 => 1 + (totl)\r\n".as_bytes()), expected);
    assert_eq!(errors("f: /* é */ 1 => 1 + (totl)".as_bytes()), expected);
}

#[test]
fn a_table_that_cannot_be_used_says_why() {
    let too_deep = format!("f:\n  {}1{} => 1", "(".repeat(100_000), ")".repeat(100_000));
    let many = format!("f:\n{}", "  x y => 1\n".repeat(150));
    for (table, words) in [
        (&b"f:\n  1 => 1 // caf\xE9\n"[..], ["not UTF-8", "a.dtl:2:16"]),
        (b"\nunit \"gone.c\"\n", ["cannot find the C file gone.c", "a.dtl:2:6"]),
        (b"f:\n  /* open\n  1 => 1\n", ["comment is never closed", "a.dtl:2:3"]),
        (too_deep.as_bytes(), ["nest more than 256", "a.dtl:2:259"]),
        (many.as_bytes(), ["a.dtl:101:5", "and 50 more"]),
    ] {
        let errors = errors(table);
        assert!(words.iter().all(|word| errors.contains(word)), "{errors}");
    }
}
