//! Finds the C file that models a library function.
//!
//! A model is parsed without a preprocessor, and only when it is first needed. Each file is a translation unit that
//! declares what it calls, which may be in another model or built into the interpreter.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Debug, PartialEq, Eq)]
pub struct ModelFile {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! model_files {
    ($($name:literal),* $(,)?) => {
        &[$(ModelFile { name: $name, text: include_str!(concat!("models/", $name)) }),*]
    };
}

static FILES: &[ModelFile] = model_files!["errno.c"];

/// The file that defines this function, or the variable `errno`.
pub fn model(name: &str) -> Option<&'static ModelFile> {
    static INDEX: LazyLock<FxHashMap<&str, &ModelFile>> = LazyLock::new(|| {
        FILES.iter().flat_map(|file| file.text.lines().filter_map(defined_name).map(move |name| (name, file))).collect()
    });
    INDEX.get(name).copied()
}

/// In a model, an external definition is a line that starts with its type; declarations start with `extern`.
fn defined_name(line: &str) -> Option<&str> {
    let starts_a_definition = line.starts_with(|first: char| first.is_ascii_lowercase())
        && !["static ", "extern ", "typedef ", "enum "].iter().any(|keyword| line.starts_with(keyword));
    let (head, _) = line.split_once(['(', '=']).filter(|_| starts_a_definition)?;
    head.trim_end().rsplit([' ', '*']).next()
}
