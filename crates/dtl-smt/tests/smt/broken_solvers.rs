//! Solver programs that misbehave, played by shell scripts.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use dtl_smt::{Answer, Launch, Solver, SolverKind};

use crate::questions::Builder;

const HANGS: &str = "grep -q check-sat; echo $$ > \"$0.id\"; exec sleep 600";

/// A script that says `verdict` to every check. Asked for values, it gives `pair` for each `$name`.
fn answering(verdict: &str, pair: &str) -> String {
    format!(
        "while read -r name; do case $name in
            '(check-sat'*) echo '{verdict}';;
            '(get-value'*) echo '('; while read -r name && [ \"$name\" != ') )' ]; do echo \"{pair}\"; done; echo ')';;
            '(echo'*) echo \"$name\" | cut -d'\"' -f2;;
        esac; done"
    )
}

/// Another process writes the script: a thread of ours that forks meanwhile would keep it open, and unable to run.
fn install(folder: &Path, script: &str) -> String {
    let program = folder.join("a solver").display().to_string();
    let writer = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    assert!(Command::new("sh").args(["-c", writer, &program, script]).status().unwrap().success());
    program
}

fn ask(program: &str, patience: Duration) -> (Answer, Solver) {
    let mut solver = Solver::launching(Launch { kind: SolverKind::Z3, program: program.into(), patience });
    (ask_again(&mut solver), solver)
}

fn ask_again(solver: &mut Solver) -> Answer {
    let mut builder = Builder::default();
    let target = builder.factoring(8, 101 * 103);
    solver.solve_externally(&mut builder.terms, target, &builder.values, 5)
}

fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let mut tries = (0..3000).map(|_| probe().ok_or_else(|| std::thread::sleep(Duration::from_millis(10))));
    tries.find_map(Result::ok).expect("it never happened")
}

fn started_solver(program: &str) -> u32 {
    eventually(|| std::fs::read_to_string(format!("{program}.id")).ok()?.trim().parse().ok())
}

fn wait_for_end(id: u32) {
    eventually(|| {
        std::fs::read_to_string(format!("/proc/{id}/stat")).map_or(true, |stat| stat.contains(") Z")).then_some(())
    });
}

#[test]
fn each_misbehaviour_gives_unknown_and_one_message() {
    let cases = [
        ("grep -q check-sat; echo out of memory >&2".into(), "stopped without answering: \"out of memory\""),
        ("exec yes 'sat sat sat sat sat sat sat sat sat sat sat sat sat sat sat sat'".into(), "makes no sense"),
        (answering("perhaps", ""), "makes no sense: \"perhaps\""),
        (answering("éé", ""), "makes no sense"),
        (answering("(error \"line 3\")\nunsat", ""), "reported an error: \"line 3\""),
        (answering("unsat\n(error \"line 4\")", ""), "makes no sense: \"(error"),
        (answering("sat", "($name #xZZ)"), "makes no sense: \"#xZZ\""),
        (answering("sat", "(x #x05)"), "values for other names"),
        (answering("sat", "($name #x1234)"), "0x1234 for 8 bits"),
        (answering("sat", "($name (_ bv5 8))"), "do not solve the question"),
    ];
    for (script, expected) in cases {
        let folder = tempfile::tempdir().unwrap();
        let (answer, mut solver) = ask(&install(folder.path(), &script), Duration::from_secs(60));
        let message = solver.take_failure().unwrap_or_default();
        assert!(answer == Answer::Unknown && message.contains(expected), "{script}: {answer:?}, {message}");
        assert_eq!(solver.take_failure(), None);
    }
}

#[test]
fn a_missing_solver_is_named_and_then_left_alone() {
    let (_, mut solver) = ask("/no/such/solver", Duration::from_secs(60));
    assert!(
        solver.take_failure().unwrap().starts_with("the solver /no/such/solver could not be started (No such file")
    );
    let failures = (0..5).filter(|_| ask_again(&mut solver) == Answer::Unknown && solver.take_failure().is_some());
    assert_eq!(failures.count(), 2);
}

#[test]
fn a_solver_that_died_is_started_again() {
    let folder = tempfile::tempdir().unwrap();
    let program = install(folder.path(), r#"[ -e "$0.ran" ] && exec z3 "$@"; : > "$0.ran""#);
    let (first, mut solver) = ask(&program, Duration::from_secs(60));
    assert_eq!(first, Answer::Unknown);
    assert!(matches!(ask_again(&mut solver), Answer::Found(_)));
}

#[test]
fn a_solver_that_hangs_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let program = install(folder.path(), HANGS);
    let (answer, mut solver) = ask(&program, Duration::from_millis(1200));
    assert_eq!(answer, Answer::Unknown);
    assert!(solver.take_failure().unwrap().ends_with("gave no answer within 1.5 s"));
    wait_for_end(started_solver(&program));
}

#[test]
fn a_solver_that_fills_its_standard_error_still_answers() {
    let folder = tempfile::tempdir().unwrap();
    // Without the subshell, dash itself joins its two streams while `head` runs, which looks like the next test's script.
    let program = install(folder.path(), r#"(head -c 1000000 /dev/zero >&2); exec z3 "$@""#);
    assert!(matches!(ask(&program, Duration::from_secs(60)).0, Answer::Found(_)));
}

#[test]
fn a_script_may_join_the_solvers_errors_to_its_output() {
    let folder = tempfile::tempdir().unwrap();
    let program = install(folder.path(), r#"exec z3 "$@" 2>&1"#);
    assert!(matches!(ask(&program, Duration::from_secs(60)).0, Answer::Found(_)));
}

#[test]
fn a_deadline_ends_the_wait_and_blames_nobody() {
    let folder = tempfile::tempdir().unwrap();
    let program = install(folder.path(), HANGS);
    let mut solver = Solver::launching(Launch { kind: SolverKind::Z3, program, patience: Duration::from_secs(600) });
    solver.set_deadline(Some(Instant::now() + Duration::from_millis(200)));
    assert_eq!((ask_again(&mut solver), solver.take_failure()), (Answer::Unknown, None));
}

/// Runs itself as the process that is killed.
#[test]
fn a_busy_solver_does_not_outlive_us() {
    if let Ok(program) = std::env::var("DTL_TEST_HUNG_SOLVER") {
        ask(&program, Duration::from_secs(60));
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let program = install(folder.path(), HANGS);
    let mut us = Command::new(std::env::current_exe().unwrap());
    us.arg("a_busy_solver_does_not_outlive_us")
        .env("DTL_TEST_HUNG_SOLVER", &program)
        .stdout(std::process::Stdio::null());
    let mut us = us.spawn().unwrap();
    let id = started_solver(&program);
    us.kill().unwrap();
    us.wait().unwrap();
    wait_for_end(id);
}
