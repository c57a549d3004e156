//! What rows mean. In each table of `cases/`, a row passes unless its comment gives the failure.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::project::Project;

/// Builds the case without a warning, for CUnit and for TAP under AddressSanitizer, and gives CUnit's output.
fn check(name: &str, more_flags: &str) -> String {
    let project = Project::copy_of("tests/translator/cases");
    let table = project.read(&format!("{name}.dtl"));
    let failures = (1..)
        .zip(table.lines())
        .filter_map(|(line, text)| Some(format!("{name}.dtl:{line}: {}", text.split_once("// fails: ")?.1)));
    let expected: Vec<_> = failures.collect();
    let run = |framework: &str, flags: &str| {
        project.output(&format!(
            "dtlc {name}.dtl --framework {framework} && \
             $CC -Wall -Wextra -Werror test_{name}.c $(dtlc {name}.dtl --print-flags) {more_flags} {flags} -lm -o tests"
        ));
        let finished = project.run("DTL_TIME_LIMIT=0.5 ./tests");
        let lines = finished.stdout.lines().map(|line| line.trim_start_matches("# "));
        let is_failure = |line: &&str| line.starts_with(&format!("{name}.dtl:")) && !line.ends_with(" pending");
        assert_eq!(lines.filter(is_failure).collect::<Vec<_>>().join("\n"), expected.join("\n"), "{}", finished.stderr);
        assert_eq!(finished.status, i32::from(!expected.is_empty()));
        assert_eq!(project.read(&format!("{name}.dtl")), table, "a stub reached the file system");
        finished.stdout
    };
    run("tap", "-fsanitize=address");
    run("cunit", "-lcunit")
}

#[test]
fn values() {
    let output = check("values", "");
    assert!(output.ends_with("values.dtl: 39 passed, 20 failed, 2 pending\n"), "{output}");
}

#[test]
fn stubs() {
    check("stubs", "");
}

#[test]
fn stubs_in_an_optimised_build() {
    check("stubs", "-O2 -include stdio.h -D_FILE_OFFSET_BITS=64");
}

#[test]
fn changes_from_outside() {
    check("outside", "");
}

#[test]
fn changes_from_outside_in_an_optimised_build() {
    check("outside", "-O2 --coverage");
}

#[test]
fn wrong_rows_that_look_right() {
    check("subtle", "");
}

#[test]
fn an_optimised_build_folds_no_call_that_a_row_watches() {
    check("subtle", "-O2 -D_FORTIFY_SOURCE=2");
}

#[test]
fn an_answer_that_no_call_can_reach_is_refused() {
    let unit = "#include <ctype.h>\nint f(int c) { return isdigit(c); }\n";
    let finished = Project::new(&[("u.c", unit), ("u.dtl", "f:\n1 given isdigit() = 1 => 1\n")]).run("dtl test u.dtl");
    assert_eq!(finished.status, 2);
    for words in ["`isdigit` is a macro", "u.dtl:2:9"] {
        assert!(finished.stderr.contains(words), "{words}: {}", finished.stderr);
    }
}

#[test]
fn the_result_of_a_call_that_does_not_return_cannot_be_checked() {
    let unit = "#include <stdlib.h>\nint f(void) { exit(1); }\n";
    let table = "scenario \"s\":\n  let x = f() => exits 1 then x = 3\n";
    let finished = Project::new(&[("u.c", unit), ("u.dtl", table)]).run("dtl test u.dtl");
    assert!(finished.status == 2 && finished.stderr.contains("u.dtl:2:31"), "{finished:?}");
}

#[test]
fn devices() {
    check("devices", "");
}

#[test]
fn scenarios() {
    check("scenarios", "");
}

#[test]
fn a_unit_that_is_in_the_way() {
    check("neighbours", "--coverage");
}

#[test]
fn a_unit_that_is_a_c_library() {
    check("library", "");
}

#[test]
fn a_fault_fails_only_its_own_row() {
    check("faults", "");
}

#[test]
fn a_sanitizers_report_fails_its_row_and_is_shown() {
    let project = Project::new(&[("u.c", "int f(int *p) { return p[1]; }"), ("u.dtl", "f:\n&_ => 0\n[1, 2] => 2\n")]);
    let finished = project.run("dtlc u.dtl && $CC -fsanitize=address test_u.c -lcunit && ./a.out");
    assert!(finished.stdout.contains("u.dtl:2: f(&_): AddressSanitizer: heap-buffer-overflow"), "{finished:?}");
    assert!(finished.stdout.contains("READ of size 4"));
    assert!(finished.stdout.ends_with("1 passed, 1 failed, 0 pending\n"));
}

#[test]
fn gcov_counts_the_branches_of_rows_that_do_not_return() {
    let unit = "#include <assert.h>\n#include <stdlib.h>\n_Noreturn void halt(void);\n\
                int f(int x) {\n if (x == 1) exit(1);\n if (x == 2) halt();\n assert(x != 3);\n return 0;\n}\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", "f:\n0 => 0\n1 => exits 1\n2 => stops\n3 => aborts\n")]);
    let output = project.output("dtlc u.dtl && gcc --coverage test_u.c -lcunit && ./a.out && gcov -bn *.gcda");
    let own = output.split("File '").find(|part| part.starts_with("u.c'")).unwrap();
    assert!(own.contains("Taken at least once:100.00% of 6"), "{own}");
}

#[test]
fn no_process_outlives_a_killed_test_program() {
    let unit = "#include <stdio.h>\n#include <unistd.h>\n\
                void f(void) { if (!fork()) { FILE *f = fopen(\"pid\", \"w\"); fprintf(f, \"%d\\n\", getpid()); fclose(f); } \
                for (;;) pause(); }";
    let project =
        Project::new(&[("u.c", unit), ("u.dtl", "real fork, fopen, fprintf, fclose, getpid, pause\nf:\n() => _\n")]);
    project.output("dtlc u.dtl && $CC test_u.c -lcunit");
    let mut program = project.shell("exec ./a.out").stdout(Stdio::null()).spawn().unwrap();
    let read = |path: &std::path::Path| std::fs::read_to_string(path).unwrap_or_default();
    wait_until(|| read(&project.path("pid")).ends_with('\n'));
    program.kill().unwrap();
    program.wait().unwrap();
    let status = format!("/proc/{}/status", project.read("pid").trim());
    wait_until(|| !read(status.as_ref()).contains("(sleeping)"));
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_wrapper_that_undefines_its_own_name_calls_the_stub() {
    let unit = "#include <unistd.h>\nint unlink(const char *path)\n#undef unlink\n\
                { extern int unlink(const char *); return unlink(path) + 1; }";
    let table = "cflags \"-Dunlink=own_unlink\"\nown_unlink:\n\"u.c\" given unlink() = 4 => 5\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", table)]);
    project.output("dtlc u.dtl && $CC -Dunlink=own_unlink test_u.c -lcunit && ./a.out && test -f u.c");
}

#[test]
fn a_coverage_build_starts_no_process() {
    let unit = "#include <unistd.h>\nint execl(const char *path, const char *first, ...) { return *path + *first; }\n\
                int f(char **words) { return fork() + execvp(*words, words) + execl(\"\\1\", \"\\2\", NULL); }";
    let table = "f:\n[\"touch\", \"started\", NULL] given fork() = 100, execvp() = 20 => 123\n\
                 execl:\n\"\\1\", \"\\1\" => 2\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", table)]);
    project.output("dtlc u.dtl && $CC --coverage test_u.c -lcunit && ./a.out && test ! -e started");
}
