//! Builds and runs `examples/examples.dtl`, and compares each test's verdict with the mark on its line.

use std::fs;
use std::process::Command;

use dtl::table::Table;

use crate::{DTL, DTLC, data, run};

#[test]
fn every_example_passes_or_fails_as_marked() {
    let (folder, path) = (tempfile::tempdir().unwrap(), data("examples/examples.dtl"));
    let (source, program) = (folder.path().join("test.c"), folder.path().join("test"));
    let (status, _, stderr) = run(Command::new(DTLC).arg(&path).args(["--framework", "tap", "-o"]).arg(&source));
    assert_eq!((status, stderr.as_str()), (0, ""));
    let mut gcc = Command::new("gcc");
    gcc.args(["-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]);
    let (status, _, stderr) = run(gcc.arg(&source).arg(data("examples/crc.c")).args(["-lm", "-o"]).arg(&program));
    assert_eq!(status, 0, "{stderr}");
    let (status, stdout, _) = run(&mut Command::new(&program));
    assert_eq!(status, 1, "{stdout}");

    // Each verdict with the lines that explain it.
    let mut verdicts: Vec<String> = Vec::new();
    for line in stdout.lines() {
        match verdicts.last_mut() {
            _ if line.starts_with("ok ") || line.starts_with("not ok ") => verdicts.push(format!("{line}\n")),
            Some(verdict) => *verdict += &format!("{line}\n"),
            None => {}
        }
    }
    let table = Table::read(&path).unwrap();
    let rows = table.syntax.sections().flat_map(|section| &section.rows).map(|row| (row.span, row.comment));
    let scenarios = table.syntax.scenarios().map(|scenario| (scenario.header, scenario.comment));
    let tests: Vec<_> = rows.chain(scenarios).collect();
    assert_eq!(verdicts.len(), tests.len(), "{stdout}");
    let mut problems = Vec::new();
    for ((span, comment), verdict) in tests.into_iter().zip(&verdicts) {
        let mark = comment.map_or("", |comment| comment.text(table.text()));
        let (first, explanation) = verdict.split_once('\n').unwrap();
        let is_right = match mark.strip_prefix("// fails: ") {
            Some(words) => first.starts_with("not ok") && explanation.contains(words),
            None => first.starts_with("ok") && first.contains("# SKIP") == (mark == "// pending"),
        };
        if !is_right {
            problems.push(format!("{} {mark}\n{verdict}", span.text(table.text())));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn every_example_in_the_reference_is_among_those_tested() {
    let reference = fs::read_to_string(data("../../docs/language.md")).unwrap();
    let examples = fs::read_to_string(data("examples/examples.dtl")).unwrap();
    // The first two blocks are the page's own introduction and the shape of a row.
    let lines: Vec<_> = reference.split("```").skip(5).step_by(2).flat_map(|block| block.lines().skip(1)).collect();
    assert!(lines.len() > 40);
    for line in lines {
        assert!(examples.contains(line), "{line}");
    }
}

#[test]
fn unusual_declarations_can_be_tested() {
    let (status, stdout, stderr) =
        run(Command::new(DTL).args(["test", "--deny-pending"]).arg(data("examples/corners.dtl")));
    assert!(status == 0 && stdout.contains("16 passed"), "{stdout}{stderr}");
}

/// `stubs.dtl` holds in the compiled code and in the interpreter alike, but for the rows that are marked.
#[test]
fn answers_by_argument_callbacks_and_memory_checks_work() {
    let path = data("examples/stubs.dtl");
    let (status, stdout, stderr) = run(Command::new(DTL).arg("test").arg(&path));
    assert_eq!(status, 1, "{stdout}{stderr}");
    let (table, unit, suite) = Table::open(&path, None, &[], &Default::default()).unwrap();
    let code = dtl_vm::Code::compile(&unit.program);
    let mut replayer = dtl::table::replay::Replayer::new(&unit.program, &code, &suite);
    for test in suite.tests() {
        let line = table.text().lines().nth(test.location.line as usize - 1).unwrap();
        let failure =
            stdout.split("\n\n").find(|part| part.contains(&format!("stubs.dtl:{}: failed", test.location.line)));
        match line.split_once("// fails: ") {
            Some((_, words)) => assert!(failure.is_some_and(|text| text.contains(words)), "{line}\n{stdout}"),
            None => assert_eq!(failure, None),
        }
        assert_eq!(replayer.run(test).holds, failure.is_none(), "{line}");
    }
}
