//! The table language through the real programs: its examples, its diagnostics, and the commands that edit a table.

mod editing;
mod examples;
mod formatting;
mod mistakes;
mod questions;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const DTL: &str = env!("CARGO_BIN_EXE_dtl");
const DTLC: &str = env!("CARGO_BIN_EXE_dtlc");

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language").join(name)
}

/// The exit status, standard output and standard error.
fn run(command: &mut Command) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}
