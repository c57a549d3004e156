//! The C front end, from source files to the intermediate representation and its results.

mod agreement;
mod attributes;
#[path = "../../../../tests/support/csmith.rs"]
mod csmith;
mod expressions;
mod goals;
mod loading;
mod lowering;

use std::path::{Path, PathBuf};

use dtl_c::{LoadError, LoadOptions, Toolchain, Unit};
use tempfile::TempDir;

/// `agreement::with_clang` runs other tests again with `$CC` set.
fn toolchain() -> Toolchain {
    Toolchain::from_command(&std::env::var("CC").unwrap_or_default())
}

/// Loads a unit, and verifies all that was lowered.
fn try_load(options: &LoadOptions) -> Result<Unit, LoadError> {
    let unit = Unit::load(&LoadOptions { toolchain: toolchain(), ..options.clone() })?;
    dtl_ir::verify(&unit.program).unwrap();
    Ok(unit)
}

/// A folder with these files, and the options that load the first.
fn project(files: &[(&str, &[u8])]) -> (TempDir, LoadOptions) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let source = folder.path().join(files[0].0);
    let options = LoadOptions { source, directory: folder.path().to_owned(), ..LoadOptions::default() };
    (folder, options)
}

fn load_with(text: impl AsRef<[u8]>, cflags: &[&str]) -> Unit {
    let (_folder, options) = project(&[("unit.c", text.as_ref())]);
    try_load(&LoadOptions { cflags: cflags.iter().map(|&flag| flag.to_owned()).collect(), ..options }).unwrap()
}

fn load(text: impl AsRef<[u8]>) -> Unit {
    load_with(text, &[])
}

/// The C files in a folder of the repository, sorted.
fn sources(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    paths.sort();
    assert!(!paths.is_empty());
    paths
}
