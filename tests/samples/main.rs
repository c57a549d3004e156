//! The samples work as a user would run them: `make test` in a copy, with our programs on the `PATH`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("samples")
}

/// A copy of all samples, without what an earlier `make` left in them.
fn copy_of_samples() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for path in files(&samples(), "**/*") {
        let relative = path.strip_prefix(samples()).unwrap();
        let is_generated = relative.iter().any(|part| part == "build" || part.to_string_lossy().starts_with("test_"));
        if path.is_file() && !is_generated {
            let target = copy.path().join(relative);
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            fs::copy(&path, target).unwrap();
        }
    }
    copy
}

fn files(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let folder = glob::Pattern::escape(folder.to_str().unwrap());
    glob::glob(&format!("{folder}/{pattern}")).unwrap().map(Result::unwrap).collect()
}

fn run(command: &mut Command) -> (bool, String) {
    let programs = Path::new(env!("CARGO_BIN_EXE_dtlc")).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let Output { status, stdout, stderr } = command.env("PATH", path).env_remove("MAKEFLAGS").output().unwrap();
    (status.success(), String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned())
}

fn make_test(sample: &Path) -> (bool, String) {
    run(Command::new("make").args(["-j2", "test"]).current_dir(sample))
}

#[test]
fn every_sample_passes() {
    let copy = copy_of_samples();
    let makefiles = files(copy.path(), "*/Makefile");
    assert!(makefiles.len() >= 12, "{makefiles:?}");
    for sample in makefiles.iter().map(|makefile| makefile.parent().unwrap()) {
        let (passed, output) = make_test(sample);
        assert!(passed, "{}:\n{output}", sample.display());
    }
}

#[test]
fn a_changed_header_rebuilds_the_tests() {
    for (sample, header, old, new, failure) in [
        ("parser", "endpoint.h", "host[16]", "host[20]", "endpoint.dtl:"),
        ("cmake", "include/calendar.h", "JANUARY = 1", "JANUARY = 0", "calendar.dtl:"),
    ] {
        let copy = copy_of_samples();
        let (sample, header) = (copy.path().join(sample), copy.path().join(sample).join(header));
        let (passed, output) = make_test(&sample);
        assert!(passed, "{output}");

        fs::write(&header, fs::read_to_string(&header).unwrap().replace(old, new)).unwrap();
        let (passed, output) = make_test(&sample);
        assert!(!passed && output.contains(failure) && output.contains("expected"), "{output}");
    }
}
