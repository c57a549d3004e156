//! The interpreter and the C compiler must give the same output for the same program.

use std::path::Path;
use std::process::Command;

use dtl_c::LoadOptions;
use dtl_vm::run_main;
use rayon::prelude::*;

use crate::{csmith, load_with, sources, try_load};

/// The exit status of `timeout` when the time is up.
const TIMED_OUT: i32 = 124;

/// Returns false, having compared nothing, if the compiled program needs more than so many seconds.
fn compare(source: &Path, cflags: &[&str], seconds: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let built = crate::toolchain()
        .compiler()
        .arg("-w")
        .args(cflags)
        .arg(source)
        .arg("-lm")
        .arg("-o")
        .arg(&program)
        .output()
        .unwrap();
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
    if crate::toolchain().name().starts_with("clang") {
        assert!(compare(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frontend/exact_integers.c"), &[], "60"));
    }
    sources("tests/semantics").par_iter().for_each(|source| assert!(compare(source, &[], "60")));
}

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

/// Some random programs never end, and those do not count.
#[test]
fn random_programs() {
    csmith::for_programs(4, &[], |source| compare(source, &[csmith::INCLUDE], "1"));
}
