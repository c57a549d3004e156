//! The interpreter and the C compiler must give the same output for the same program.

use std::path::Path;
use std::process::Command;

use dtl::c::{LoadOptions, compiler};
use dtl::exec::run_main;
use rayon::prelude::*;

use crate::{load_with, sources, try_load};

/// The exit status of `timeout` when the time is up.
const TIMED_OUT: i32 = 124;

/// Returns false, having compared nothing, if the compiled program needs more than so many seconds.
fn compare(source: &Path, cflags: &[&str], seconds: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let built = compiler().arg("-w").args(cflags).arg(source).arg("-lm").arg("-o").arg(&program).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let native = Command::new("timeout").arg(seconds).arg(program).output().unwrap();
    if native.status.code() == Some(TIMED_OUT) {
        return false;
    }
    let cflags = cflags.iter().map(|&flag| flag.to_owned()).collect();
    let unit = try_load(&LoadOptions { source: source.to_owned(), cflags, ..LoadOptions::default() }).unwrap();
    assert_eq!(unit.warnings, [], "{}", source.display());
    let ours = run_main(&unit.program).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
    let (expected, found) = (String::from_utf8_lossy(&native.stdout), String::from_utf8_lossy(&ours.stdout));
    assert!(!expected.is_empty());
    assert!(
        expected == found,
        "{}\n{}",
        source.display(),
        similar::TextDiff::from_lines(&*expected, &*found).unified_diff()
    );
    assert_eq!(Some(i32::from(ours.status)), native.status.code(), "{}", source.display());
    true
}

#[test]
fn every_construct() {
    sources("tests/semantics").par_iter().for_each(|source| assert!(compare(source, &[], "60")));
}

/// The compiler comes from the environment, so that test runs again in a process of its own.
#[test]
fn with_clang() {
    let mut tests = Command::new(std::env::current_exe().unwrap());
    let output = tests.args(["agreement::every_construct", "goals::"]).env("CC", "clang-14 -pipe").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("every_construct ... ok"), "{report}");
}

#[test]
fn flags_that_change_the_language() {
    let semantics = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/semantics");
    assert!(compare(&semantics.join("integers.c"), &["-funsigned-char", "-fshort-enums"], "60"));
    assert!(compare(&semantics.join("builtins.c"), &["-O2", "-D_FORTIFY_SOURCE=2", "-D_GNU_SOURCE"], "60"));
    assert!(compare(&semantics.join("packing.c"), &["-fpack-struct=2", "-funsigned-bitfields"], "60"));
    let overflow = "int main(void) { int x = 0x7fffffff; return x + 1 < 0; }";
    assert_eq!(run_main(&load_with(overflow, &["-fwrapv"]).program).unwrap().status, 1);
    assert!(run_main(&load_with(overflow, &[]).program).is_err());
}

/// Only the preprocessor runs here, so an older gcc can stand in for one that has C23.
#[test]
fn keywords_of_c23() {
    let text = "
        enum small : unsigned char { ONE = 1 };
        static_assert(true);
        constexpr int count = 3;
        [[nodiscard]] static bool is_null(const int *p, int) { return p == nullptr; }
        int main() {
            auto half = 0.5;
            typeof_unqual(count) list[count];
            return is_null(nullptr, 0) + 2 * sizeof(enum small) + 8 * half + 8 * alignof(bool) + 1'0 * sizeof list;
        }";
    let unit = load_with(text, &["-std=c2x", "-U__GNUC__", "-D__GNUC__=15"]);
    assert_eq!(unit.warnings, []);
    assert_eq!(run_main(&unit.program).unwrap().status, 1 + 2 + 4 + 8 + 120);
}

/// Each row that the search makes up must run in compiled code as it did in the interpreter. Gives the report of a
/// table in which one did not.
fn mismatches(source: &Path) -> Option<String> {
    let report = source.with_extension("json");
    let mut dtlgen = Command::new(env!("CARGO_BIN_EXE_dtlgen"));
    dtlgen.arg(source).args(["--record", "--effort", "3", "--solver", "none", "--report"]).arg(&report);
    let output = dtlgen.args(["--", "-I/usr/include/csmith"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(report).unwrap()).unwrap();
    assert_ne!(report["tables"][0]["new_tests"], 0);
    (report["mismatches"] != 0).then(|| report["tables"][0].to_string())
}

/// `make csmith` sets `DTL_CSMITH_PROGRAMS`. Some random programs never end, and those do not count.
#[test]
fn random_programs() {
    let wanted: usize = std::env::var("DTL_CSMITH_PROGRAMS").map_or(3, |count| count.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let failures = std::sync::Mutex::new(Vec::new());
    let agrees = |seed: &usize| {
        let (source, seed) = (folder.path().join(format!("seed_{seed}.c")), seed.to_string());
        let mut csmith = Command::new("csmith");
        csmith.args(["--seed", &seed, "--max-funcs", "4", "--output"]).arg(&source).current_dir(folder.path());
        assert!(csmith.status().unwrap().success());
        let ends = compare(&source, &["-I/usr/include/csmith"], "1");
        if ends {
            let found = mismatches(&source);
            failures.lock().unwrap().extend(found);
        }
        ends
    };
    // csmith writes platform.info into its folder at its first run, which must not be raced.
    let (mut compared, mut next_seed) = (usize::from(agrees(&1)), 2);
    while compared < wanted {
        let seeds = next_seed..next_seed + wanted - compared;
        next_seed = seeds.end;
        compared += seeds.into_par_iter().filter(agrees).count();
    }
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
