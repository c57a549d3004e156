//! Seeded faults: against gcc, and through the commands.

use std::collections::BTreeSet;

use dtl::goals::mutation;
use dtl::table::replay::{End, Replayer};
use dtl::table::{self, Table};
use dtl_vm::{Code, RunLimit};
use itertools::Itertools;

use crate::{CLAMP, Project, assert_has, clamp};

const OPERATORS: &str = include_str!("operators.c");

/// gcc compiles each edited function, and its results become the rows that the mutant in the interpreter must pass.
#[test]
fn each_mutant_does_what_its_diff_does_under_gcc() {
    let inputs: Vec<(i32, i32)> = [-2, 0, 1, 2, 3, 6].into_iter().cartesian_product([-3, 0, 1, 5]).collect();
    let project = Project::new(&[("t.c", OPERATORS), ("t.dtl", "")]);
    let (table, mut unit, _) = Table::open(&project.path("t.dtl"), None, &[], &Default::default()).unwrap();
    let mutants = mutation::seed(&unit.program, &unit.program.own_functions()[1..]);
    assert_eq!(mutants.iter().map(|mutant| mutant.kind).collect::<BTreeSet<_>>().len(), 5);
    assert!(mutants.len() > 80, "{}", mutants.len());
    let program = unit.program.clone();
    let mut replay = |mutant: &mutation::Mutant, rows: String| {
        let text = format!("{}:\n{rows}", program.function(mutant.function).name);
        let suite = table::check(&table.with_text(text).unwrap(), &mut unit).unwrap();
        Code::compile(&unit.program).with_body(&unit.program, mutant.function, &mutant.body(), |code| {
            let mut replayer = Replayer::new(&unit.program, code, &suite);
            replayer.machine.set_limit(RunLimit::steps(10_000));
            suite.tests().map(|test| replayer.run(test)).collect::<Vec<_>>()
        })
    };

    let (mut source, mut calls) = (format!("#include <stdio.h>\n{OPERATORS}"), String::new());
    for (number, mutant) in mutants.iter().enumerate() {
        let name = &program.function(mutant.function).name;
        source += &mutant.lines(&program).1.replacen(name, &format!("mutant{number}"), 1);
        let runs = replay(mutant, inputs.iter().map(|(a, b)| format!("{a}, {b} => ?\n")).collect());
        for ((a, b), _) in inputs.iter().zip(runs).filter(|(_, run)| run.end == End::Finished) {
            calls += &format!("printf(\"{a}, {b} => %d\\n\", mutant{number}({a}, {b}));\n");
        }
        calls += "puts(\"--\");\n";
    }
    project.write("all.c", &format!("{source}int main(void) {{\n{calls}}}\n"));
    let printed = project.output("$CC -w all.c -o all && ./all");
    assert!(printed.lines().count() > 15 * mutants.len());
    for (mutant, rows) in mutants.iter().zip(printed.split("--\n")) {
        for (row, run) in rows.lines().zip(replay(mutant, rows.to_owned())) {
            assert!(run.holds, "{row}\n{}", mutant.hunk(&program));
        }
    }
}

const ROWS: &str = "  -5, 0, 9 => 0\n  20, 0, 9 => 9\n  4, 0, 9 => 4\n";

#[test]
fn lists_missed_faults_as_diffs() {
    let expected = "\
clamp.c:3: clamp: no row notices
-    if (x < lo)
+    if (x <= lo)

clamp.c:5: clamp: no row notices
-    if (x > hi)
+    if (x >= hi)

clamp.c: 2 of 4 seeded faults caught (50.0%)
";
    let project = clamp(ROWS);
    assert_eq!(project.output("dtl mutate clamp.dtl --fail-under 50 --report r.json"), expected);
    assert_eq!(project.run("dtl mutate clamp.dtl --fail-under 51").status, 1);
    let report: serde_json::Value = serde_json::from_str(&project.read("r.json")).unwrap();
    project.write("fault.diff", report["faults"][1]["diff"].as_str().unwrap());
    project.output("git apply -p0 --unidiff-zero fault.diff");
    assert_eq!(project.read("clamp.c"), CLAMP.replace("x < lo", "x >= lo"));
    assert_eq!(project.run("dtl test").status, 1);
}

#[test]
fn a_question_catches_nothing_unless_asked_to() {
    let project = clamp("  -5, 0, 9 => ?\n  20, 0, 9 => ?\n");
    let plain = project.run("dtl mutate clamp.dtl");
    assert_has(&plain.stdout, &["no row gets here", "0 of 4"]);
    assert_has(&plain.stderr, &["2 of the rows"]);
    assert_has(&project.output("dtl mutate clamp.dtl --pending"), &["2 of 4"]);
}

#[test]
fn an_equivalent_fault_can_be_excluded() {
    let project = clamp(&format!("  exclude \"catches x >= hi for x > hi\" because \"both give hi\"\n{ROWS}"));
    assert_has(&project.output("dtl mutate clamp.dtl"), &["2 of 3"]);
    assert_has(
        &project.output("dtl test --criterion mutation"),
        &["clamp: catches x <= lo for x < lo\n", "2 of 3 faults"],
    );
    assert_has(&project.run("dtl mutate clamp.dtl --function clmp").stderr, &["did you mean `clamp`?"]);
}

#[test]
fn crashes_and_hangs_are_caught() {
    let source = "int count(const int *p, unsigned n)\n{\n    int sum = 0;\n    while (n) {\n        if (p)\n            \
                  sum = *p;\n        n--;\n    }\n    return sum;\n}\n";
    let project = Project::new(&[("t.c", source), ("t.dtl", "count:\n  NULL, 1 => _\n")]);
    project.output("dtl mutate t.dtl --kind logical,statement --report r.json");
    let report: serde_json::Value = serde_json::from_str(&project.read("r.json")).unwrap();
    let verdicts = report["faults"].as_array().unwrap().iter().map(|fault| fault["verdict"].as_str().unwrap());
    assert_eq!(verdicts.collect_vec(), ["unnoticed", "fails", "not-reached", "hangs"]);
}

#[test]
fn generated_rows_catch_what_rows_for_branches_miss() {
    let source = "\
struct tank { int level, is_open, is_locked; };
void alarm(void);
int fee(int weight) { return weight > 1000 ? weight / 10 - 7 : 3; }
void drain(struct tank *t)
{
    if (t->is_open && t->is_locked)
        alarm();
    t->level = 0;
}
";
    let project = Project::new(&[("t.c", source)]);
    project.output("dtlgen t.c --record --fewest");
    assert_eq!(project.run("dtl mutate t.dtl --fail-under 100").status, 1);
    project.output("dtlgen t.c --criterion branch,mutation --record && dtl test");
    assert_has(&project.output("dtl mutate t.dtl"), &["14 of 14"]);
    assert_has(&project.read("t.dtl"), &["// catches "]);
    project.output("dtlgen t.c --criterion branch,mutation --check");
}
