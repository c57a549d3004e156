//! Solver programs that misbehave, played by shell scripts.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use dtl_smt::{Answer, Launch, Solver, SolverKind};

use crate::questions::Builder;

const HANGS: &str = "read line; echo $$ > \"$0.id\"; exec sleep 600";

/// A script that says `verdict` to every check and `values` to every request for values.
fn answering(verdict: &str, values: &str) -> String {
    format!(
        "while read -r line; do case $line in
            '(check-sat'*) echo '{verdict}';;
            '(get-value'*) echo \"{values}\";;
            '(echo'*) echo \"$line\" | cut -d'\"' -f2;;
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
        ("echo out of memory >&2; exit 1".into(), "stopped without answering: \"out of memory\""),
        ("exec yes 'sat sat sat sat sat sat sat sat sat sat sat sat sat sat sat sat'".into(), "makes no sense"),
        (answering("perhaps", ""), "makes no sense: \"perhaps\""),
        (answering("(error \"line 3\")\nunsat", ""), "makes no sense: \"(error"),
        (answering("sat", "((x #xZZ))"), "makes no sense: \"((x #xZZ))\""),
        (answering("sat", "$(echo \"$line\" | sed 's/get-value//; s/t[0-9]*/(& #x1234)/g')"), "makes no sense"),
        (
            answering("sat", "$(echo \"$line\" | sed 's/get-value//; s/t[0-9]*/(& #x05)/g')"),
            "do not solve the question",
        ),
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
    assert!(solver.take_failure().unwrap().starts_with("the solver /no/such/solver stopped"));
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
