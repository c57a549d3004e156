//! Compilers and tools that are newer than the system's. `make toolchains` installs them and runs these tests.

#[path = "../support/project.rs"]
mod scratch;
#[path = "../support/switches.rs"]
mod switches;

use scratch::Project;

/// See `.ci/toolchains`.
const COMPILERS: [&str; 2] = ["gcc-current", "clang-current"];

#[test]
fn every_sample_passes_and_is_covered_anew() {
    for compiler in COMPILERS {
        let project = Project::copy_of("samples");
        project.output(&format!(
            "export CC={compiler} && unset MAKEFLAGS && for sample in */; do make -C $sample clean test || exit; done"
        ));
        project.output(&format!(
            "export CC={compiler} && dtlgen parity/parity.c ring/ring.c parser/endpoint.c sensor/sensor.c -o new --record \
             && dtl test new --sanitize --deny-pending --fail-under 100"
        ));
    }
}

#[test]
fn a_database_keeps_the_flags_that_make_old_code_acceptable() {
    let entry = r#"[{"directory": ".", "file": "u.c", "command": "gcc FLAG -c u.c"}]"#;
    for flag in ["-fpermissive", "-Wno-error=implicit-function-declaration", "-Wno-implicit-function-declaration"] {
        let project = Project::new(&[("u.c", "int f(int x) { return sensor(x) > 3 ? 7 : 2; }")]);
        project.write("compile_commands.json", &entry.replace("FLAG", flag));
        project.output("export CC=gcc-current && dtlgen -p . --record && dtl test --fail-under 100");
    }
}

#[test]
fn lcov_2_accepts_the_trace() {
    let project = Project::copy_of("samples");
    project.write("u.c", switches::UNIT);
    project.write("u.dtl", switches::TABLE);
    project.output("dtl test --lcov all.info && dtl test --filter '*0' --lcov some.info");
    for trace in ["all", "some"] {
        let finished = project.run(&format!("genhtml-current --branch-coverage {trace}.info -o {trace}"));
        assert!(finished.status == 0 && !finished.stderr.contains("inconsistent"), "{finished:?}");
    }
}

/// Rows are recorded from the compiled code. `dtl test --coverage` warns about each that the interpreter runs otherwise.
#[track_caller]
fn assert_interpreted_as_compiled(source: &str, rows: &str, compiler: &str) -> String {
    let project = Project::new(&[("u.c", source), ("u.dtl", &format!("cflags \"-std=gnu23\"\n{rows}"))]);
    let finished = project.run(&format!(
        "export CC={compiler} && dtl record u.dtl 2>/dev/null && dtlgen u.c --record && dtl test --deny-pending --fail-under 100"
    ));
    assert!(
        finished.status == 0 && finished.stderr.is_empty() && !finished.stdout.contains("left out"),
        "{finished:?}"
    );
    project.read("u.dtl")
}

#[test]
fn the_additions_of_c23_are_understood() {
    let rows = ["0", "1", "0x80", "0xF3", "0x70F0", "0x80000000", "$max"].map(|x| format!("{x} => ?\n")).concat();
    let rows = ["bits", "suffixed", "generic"].map(|function| format!("{function}:\n{rows}")).concat();
    for compiler in COMPILERS {
        assert_interpreted_as_compiled(include_str!("bits.c"), &rows, compiler);
    }
    let literal = "int f(int x) { return x > (constexpr int){5}; }";
    assert!(assert_interpreted_as_compiled(literal, "", "gcc-current").contains("6 => 1"));
}

#[test]
fn the_additions_to_the_c_library_are_real() {
    let source = "#include <stdlib.h>\n#include <string.h>\n#include <wchar.h>\n\
        int join(const char *s, size_t n) { char b[6] = \"\"; size_t r = strlcpy(b, s, n % 7); r += 10 * strlcat(b, s, 6); return r + 1000 * strlen(b); }\n\
        int wide(const wchar_t *s) { wchar_t b[4]; size_t r = wcslcpy(b, s, 4); r += 10 * wcslcat(b, s, 4); return r + 1000 * wcslen(b); }\n\
        long number(const char *s) { char *end; long value = strtol(s, &end, 0); return value * 10 + (end - s); }\n";
    let rows = "join:\n\"abc\", 0 => ?\n\"abc\", 3 => ?\n\"abcdefg\", 6 => ?\nwide:\nL\"a\" => ?\nL\"abcde\" => ?\n\
                number:\n\"0b101\" => 55\n\"0b\" => 1\n";
    assert!(assert_interpreted_as_compiled(source, rows, "gcc-current").contains("\"abc\", 3 => 5053"));
}

#[test]
fn type_generic_mathematics_is_understood() {
    let source = "#include <tgmath.h>\nint f(float x, int n) { return sqrt(x) > 2 && pow(x, n) > 30; }";
    for compiler in COMPILERS {
        assert_interpreted_as_compiled(source, "", compiler);
    }
}
