//! The interpreter gives a row the meaning that the compiled test gives it.

use std::path::Path;
use std::time::Duration;

use dtl::native::{Build, Program, TestId};
use dtl::table::Table;
use dtl::table::replay::{End, Replay, Replayer, goals_of_tests};
use dtl_vm::{Code, Fault};

use crate::Project;

/// Gives how many rows passed in both, and how many failed in both.
fn compare_with_compiled(path: &Path) -> (usize, usize) {
    let (_, unit, suite) = Table::open(path, None, &[], &Default::default()).unwrap();
    let ids = TestId::all(&suite, |_| true);
    let build = Build { time_limit: Some(Duration::from_secs(1)), ..Build::default() };
    let outcomes = Program::new(&suite, &unit, &ids).unwrap().run(&build).unwrap();
    let code = Code::compile(&unit.program);
    let mut replayer = Replayer::new(&unit.program, &code, &suite);
    let (mut passed, mut failed, mut differences) = (0, 0, Vec::new());
    for (test, outcome) in suite.tests().zip(outcomes) {
        let replay = replayer.run(test);
        assert_eq!(replayer.run(test), replay, "line {} saw what the run before it did", test.location.line);
        match (replay.holds, outcome.has_passed()) {
            _ if matches!(replay.end, End::CutOff { .. }) => {}
            // The interpreter computes a `long double` as a `double`.
            (true, false) if suite.text[test.location.range()].starts_with("0.1L") => {}
            (true, true) => passed += 1,
            (false, false) => failed += 1,
            _ => differences.push(format!(
                "{}: {:?} {:?}",
                &suite.text[test.location.range()],
                replay.end,
                outcome.failures
            )),
        }
    }
    assert!(differences.is_empty(), "{}:\n{}", path.display(), differences.join("\n"));
    (passed, failed)
}

#[test]
fn rows_pass_and_fail_as_they_do_natively() {
    let project = Project::copy_of("tests/translator/cases");
    let tables = ["values", "stubs", "devices", "outside", "scenarios", "neighbours"]
        .map(|name| project.path(&format!("{name}.dtl")));
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language/examples/examples.dtl");
    let counts: Vec<_> = tables.iter().chain([&examples]).map(|path| compare_with_compiled(path)).collect();
    let (passed, failed) = counts.iter().fold((0, 0), |sum, (passed, failed)| (sum.0 + passed, sum.1 + failed));
    assert!(passed > 200 && failed > 30, "{counts:?}");
}

fn replay(unit: &str, table: &str) -> Vec<Replay> {
    let project = Project::new(&[("u.c", unit), ("u.dtl", table)]);
    let (_, unit, suite) = Table::open(&project.path("u.dtl"), None, &[], &Default::default()).unwrap();
    let code = Code::compile(&unit.program);
    let mut replayer = Replayer::new(&unit.program, &code, &suite);
    suite.tests().map(|test| replayer.run(test)).collect()
}

#[test]
fn only_the_calls_under_test_earn_goals() {
    let unit = "int ask(void);\nint sign(int x) { if (x < 0) return -1; return 1; }\n\
                int f(int x) { if (ask() > 0) return 1; return 10 / x; }\n";
    let table = "f:\n  do sign(1)\n  sign(2) given ask() = sign(3) => ? then sign(-1) = -1\n  0 => ?\n\
                 scenario \"both\":\n  sign(-1)\n  f(1)\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", table)]);
    let (_, unit, suite) = Table::open(&project.path("u.dtl"), None, &[], &Default::default()).unwrap();
    let program = &unit.program;
    let words = goals_of_tests(program, &suite).into_iter().map(|goals| {
        let own = goals.into_iter().filter(|&goal| program.is_own_goal(goal)).map(|goal| program.goal(goal));
        own.map(|goal| format!("{}:{}", program.function(goal.function).name, goal.span.column)).collect::<Vec<_>>()
    });
    assert_eq!(words.collect::<Vec<_>>(), [vec!["f:5", "f:20"], vec![], vec!["sign:5", "sign:23", "f:5", "f:20"]]);
}

#[test]
fn undefined_behaviour_is_located() {
    let replays = replay("int f(int x)\n{\n    return x + 1;\n}\n", "f:\n$max => ?\n");
    let End::Fault { fault, span } = &replays[0].end else { panic!("{replays:?}") };
    assert_eq!((*fault, span.unwrap().line), (Fault::SignedOverflow, 3));
}

#[test]
fn the_digest_follows_what_a_row_looks_at_and_nothing_else() {
    let table = "f:\n\"ab\" => ? then seen = ?, $stdout = ?, send(?)\n";
    let digest = |body: &str| {
        let unit = format!(
            "#include <stdio.h>\n#include <stdlib.h>\nint seen, unseen; void send(int);\nchar *f(char *p) {{ {body} }}"
        );
        replay(&unit, table)[0].digest
    };
    let original = digest("seen = 1; puts(p); send(2); return p + 1;");
    assert_eq!(digest("seen = 1; puts(p); send(2); unseen = 5; malloc(9); return p + 1;"), original);
    for changed in [
        "seen = 2; puts(p); send(2); return p + 1;",
        "seen = 1; puts(p + 1); send(2); return p + 1;",
        "seen = 1; puts(p); send(3); return p + 1;",
        "seen = 1; puts(p); send(2); send(2); return p + 1;",
        "seen = 1; puts(p); send(2); return p;",
        "seen = 1; puts(p); send(2); exit(0);",
    ] {
        assert_ne!(digest(changed), original, "{changed}");
    }
}
