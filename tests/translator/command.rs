//! The options of `dtlc`, and those of the program that it writes.

use crate::project::Project;

const UNIT: &str = "#include \"limit.h\"\nint f(int x) { return x > LIMIT; }\n";

fn project() -> Project {
    Project::new(&[
        ("my app/src/u.c", UNIT),
        ("my app/include/limit.h", "#define LIMIT 100\n"),
        ("my app/tests/u.dtl", "unit \"../src/u.c\"\ncflags \"-I../include\"\nf:\n101 => 1 @big\n100 => 0\n0 => ?\n"),
    ])
}

#[test]
fn the_program_still_builds_after_the_project_has_moved() {
    let output = project().output(
        "mkdir 'my app/build' && dtlc 'my app/tests/u.dtl' -o 'my app/build/t.c' && mv 'my app' moved && \
         $CC -std=c89 -pedantic -Wall -Wextra moved/build/t.c $(dtlc moved/tests/u.dtl --print-flags) -lcunit && ./a.out",
    );
    assert!(output.ends_with("u.dtl: 2 passed, 0 failed, 1 pending\n"), "{output}");
}

#[test]
fn tap_needs_no_library_and_arguments_choose_tests() {
    let project = project();
    let output = project
        .output("cd 'my app/tests' && dtlc u.dtl --framework tap && $CC -I../include test_u.c -o ../../t && ../../t");
    assert_eq!(
        output,
        "TAP version 13\n1..3\nok 1 - u.dtl:4: f(101)\nok 2 - u.dtl:5: f(100)\nok 3 - u.dtl:6: f(0) # SKIP pending\n\
         # u.dtl: 2 passed, 0 failed, 1 pending\n"
    );
    assert!(project.output("./t @big 6").ends_with("1 passed, 0 failed, 1 pending\n"));
    assert_eq!(project.run("./t g").status, 2);
}

#[test]
fn the_depfile_makes_make_notice_a_header() {
    let project = project();
    project.write("Makefile", "t.c:\n\tdtlc 'my app/tests/u.dtl' -o $@ --depfile t.d\n-include t.d\n");
    project.output("make && make -q");
    project.output("touch -d 2000-01-01 'my app'/*/* && touch -d 2001-01-01 t.c && make -q");
    assert_eq!(project.run("touch 'my app/include/limit.h' && make -q").status, 1);
    project.output("make && make -q");
}

#[test]
fn deny_pending_names_the_row_and_writes_nothing() {
    let project = project();
    let finished = project.run("dtlc 'my app/tests/u.dtl' --deny-pending");
    assert_eq!(finished.status, 1);
    assert!(finished.stderr.contains("u.dtl:6:1"), "{finished:?}");
    assert!(!project.path("test_u.c").exists());
}

#[test]
fn no_source_is_overwritten() {
    let project = project();
    project.write("test_u.c", "/* written by hand */");
    for options in ["", "-o 'my app/src/u.c'", "-o t.c --depfile 'my app/include/limit.h'"] {
        assert_eq!(project.run(&format!("dtlc 'my app/tests/u.dtl' {options}")).status, 2, "{options}");
    }
    assert_eq!(project.read("test_u.c"), "/* written by hand */");
    assert_eq!(project.read("my app/src/u.c"), UNIT);
}

#[test]
fn another_unit_and_more_flags_come_from_the_command_line() {
    let project = Project::new(&[("other.c", "int f(void) { return N; }"), ("u.dtl", "f:\n() => 7\n")]);
    project.output("dtlc u.dtl --unit other.c -o - -- -DN=7 | $CC -DN=7 -x c - -lcunit && ./a.out");
    assert_eq!(project.output("dtlc u.dtl --print-flags -- -DN=7 '-DS=a b'"), "-DN=7 '-DS=a b'\n");
}

#[test]
fn odd_characters_in_paths_and_titles_stay_text() {
    let table = "unit \"é ??/ #$%*/u.c\"\nscenario \"*/ \\\" %n ??/ # SKIP\\n\":\n  f() => 2\n";
    let project = Project::new(&[("é ??/ #$%*/u.c", "int f(void) { return 1; }"), ("%s \"t\".dtl", table)]);
    project.write("Makefile", "t.c:\n\tdtlc *.dtl -o $@ --framework tap --depfile t.d\n-include t.d\n");
    project.output("make && make -q && $CC -std=c99 -Wall -Wextra -Werror t.c");
    let output = project.run("./a.out").stdout;
    assert!(output.contains("not ok 1 - %s \"t\".dtl:2: */ \" %n ??/ \\# SKIP \n"), "{output}");
    assert!(output.contains("# %s \"t\".dtl:3: f(): expected 2, got 1\n"), "{output}");
    assert_eq!(project.run("touch -d 2001-01-01 t.c && touch -d 2000-01-01 *.dtl && make -q").status, 1);
}
