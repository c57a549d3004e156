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
