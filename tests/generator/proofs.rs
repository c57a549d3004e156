//! What is called unreachable: all that is in `dead.c`, nothing in `possible.c`, and nothing that some run reaches.

use std::path::Path;
use std::sync::Arc;

use super::{csmith, list, open_goals, report, unit};
use dtl::goals::proof::{Shared, unreachable_goals};
use dtl_c::{LoadOptions, Unit};
use dtl_ir::{GoalId, Program};
use dtl_smt::{Solver, SolverKind};

fn load(source: &Path) -> Program {
    let (directory, cflags) = (source.parent().unwrap().to_owned(), vec![csmith::INCLUDE.to_owned()]);
    Unit::load(&LoadOptions { source: source.to_owned(), directory, cflags, ..LoadOptions::default() }).unwrap().program
}

/// Those of these goals that the prover calls unreachable, with no search to contradict it.
fn proved(program: &Program, is_asked: impl Fn(GoalId) -> bool) -> Vec<String> {
    let (shared, mut solver) = (Arc::new(Shared::new(program)), Solver::new(SolverKind::Z3));
    let mut proved = Vec::new();
    for function in program.own_functions() {
        let goals = (0..program.goals.len()).map(GoalId::new).filter(|&goal| program.goal(goal).function == function);
        let goals: Vec<GoalId> = goals.filter(|&goal| program.is_own_goal(goal) && is_asked(goal)).collect();
        for goal in unreachable_goals(program, &shared, &mut solver, function, &goals, None) {
            proved.push(format!("{}: {}", program.function(function).name, program.goal(goal).text));
        }
    }
    proved
}

#[test]
fn what_no_input_reaches_is_proved_unreachable() {
    let source = include_str!("proofs/dead.c");
    let marked = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("/* dead */")).map(|(number, _)| number);
    let report = report(&unit(source), "--effort 1");
    let goals = list(&report, "goals").filter(|goal| goal["status"] == "unreachable");
    let lines: Vec<u64> = goals.map(|goal| goal["line"].as_u64().unwrap()).collect();
    assert_eq!(lines, Vec::from_iter(marked));
}

#[test]
fn what_is_only_unlikely_is_not_proved_unreachable() {
    let program = load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/generator/proofs/possible.c"));
    // An unread function would make every variable unknown, and these cases too easy.
    let blocks = program.own_functions().into_iter().flat_map(|id| &program.function(id).body.as_ref().unwrap().blocks);
    assert!(blocks.into_iter().all(|block| !matches!(block.exit, dtl_ir::Exit::Unsupported(_))));
    assert_eq!(proved(&program, |_| true), [""; 0]);
}

#[test]
fn a_flag_that_the_interpreter_does_not_follow_ends_the_proofs_that_it_may_touch() {
    let source = "int whole(int x) { if (x > 5 && x < 3) return 1; return 0; }\n\
                  int real(double x) { if (x > 5 && x != x) return 1; return 0; }\n";
    let proved_with = |flags: &str| {
        let report = report(&unit(source), &format!("--effort 1 -- {flags}"));
        let goals = list(&report, "goals").filter(|goal| goal["status"] == "unreachable");
        goals.map(|goal| goal["function"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(proved_with("-O2 -fPIC -fwrapv -fno-strict-aliasing"), ["whole", "real"]);
    assert_eq!(proved_with("-ffast-math"), ["whole"]);
    assert_eq!(proved_with("-fno-signed-zeros"), ["whole"]);
    assert_eq!(proved_with("-fms-extensions"), [""; 0]);
}

#[test]
fn what_is_only_approximated_is_not_reached_and_a_row_can_reach_it() {
    let project = unit(
        "#include <float.h>\n\
         int too_big(long double x) { if (x > DBL_MAX) { if (x <= LDBL_MAX) return 1; return 2; } return 0; }\n\
         struct wide { unsigned long long a : 40; };\n\
         int wraps(unsigned long long v) { struct wide s = { v }; if (s.a + 1 == 0) return 1; return 0; }\n",
    );
    let report = report(&project, "--effort 1 -o generated.dtl");
    let open = open_goals(&report);
    assert!(!open.is_empty() && open.iter().all(|[.., status]| *status == "not-reached"), "{open:?}");
    project.write("u.dtl", "too_big:\n  $inf => 2\nwraps:\n  0xffffffffff => 1\n");
    project.output("dtl test u.dtl");
}

/// Holds the prover to the rows that `dtlgen` finds, and gives the number of goals that it was asked about.
fn check_against_rows(source: &Path) -> usize {
    let (program, project) = (load(source), unit(""));
    let options = format!("-o t.dtl --report t.json --effort 1 --solver none -- {}", csmith::INCLUDE);
    project.output(&format!("dtlgen '{}' {options}", source.display()));
    let report = serde_json::from_str(&project.read("t.json")).unwrap();
    // The goals of one use of a macro may share a place and a text.
    let is_covered = |id: GoalId| {
        let goal = program.goal(id);
        let mut alike = list(&report, "goals").filter(|own| own["line"] == goal.span.line && own["text"] == goal.text);
        alike.all(|own| own["status"] == "covered")
    };
    assert_eq!(proved(&program, is_covered), [""; 0], "{}", source.display());
    list(&report, "goals").filter(|goal| goal["status"] == "covered").count()
}

#[test]
fn nothing_that_a_row_of_a_random_program_reaches_is_proved_unreachable() {
    csmith::for_programs(4, &[], |source| check_against_rows(source) > 0);
}

/// `DTL_PROOF_SOURCES` names other files than the samples, as a glob.
#[test]
fn nothing_that_a_row_of_a_sample_reaches_is_proved_unreachable() {
    let samples = format!("{}/samples/*/*.c", env!("CARGO_MANIFEST_DIR"));
    let sources = glob::glob(&std::env::var("DTL_PROOF_SOURCES").unwrap_or(samples)).unwrap();
    assert!(sources.map(|source| check_against_rows(&source.unwrap())).sum::<usize>() > 100);
}
