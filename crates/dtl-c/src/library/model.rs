//! Finds the C file that models a library function.
//!
//! A model is parsed without a preprocessor, and only when it is first needed. Each file is a translation unit that
//! declares what it calls, which may be in another model or built into the interpreter.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use dtl_ir::DataLayout;

/// The models' variable that says whether the locale is C.UTF-8, and how a table's code names it.
pub const LOCALE_FLAG: &str = "__dtl_is_utf8";
pub const LOCALE_PLACE: &str = "*(_Bool *)__dtl_locale()";

#[derive(Debug, PartialEq, Eq)]
pub struct ModelFile {
    pub name: &'static str,
    pub text: &'static str,
}

impl ModelFile {
    /// Whether it is true of a target with these sizes. Where it is not, a call of its functions ends the path.
    pub fn holds_for(&self, layout: &DataLayout, is_bare: bool) -> bool {
        match self.name {
            // Where the C library is another one, these names are the program's own.
            "avr_libc.c" | "newlib.c" => is_bare,
            "calendar.c" | "wide_number.c" | "math_long.c" => layout.long_bytes == 8,
            "math.c" | "strtod.c" => layout.double_bytes == 8,
            "case_tables.c" | "multibyte.c" | "wctype.c" | "wide_string.c" | "sscanf.c" => layout.int_bytes == 4,
            _ => true,
        }
    }

    /// The text is written for x86-64. `reads_binary` says whether `strtol` takes the prefix `0b`.
    pub fn text_for(&self, layout: &DataLayout, reads_binary: bool) -> String {
        let name = |is_signed| layout.sized_integer(4, is_signed).map(|own| own.name()).unwrap_or_default();
        let text = (self.text)
            .replace("READS_BINARY = 0", &format!("READS_BINARY = {}", u8::from(reads_binary)))
            .replace("IS_BIG_ENDIAN = 0", &format!("IS_BIG_ENDIAN = {}", u8::from(layout.is_big_endian)))
            .replace("unsigned long size_t;", &format!("{} size_t;", layout.pointer_integer(false).name()))
            .replace("__UINT32_TYPE__", &name(false))
            .replace("__INT32_TYPE__", &name(true));
        if !layout.is_big_endian || self.name != "ctype.c" {
            return text;
        }
        // glibc's classes of characters have the same bytes in memory on every machine.
        let swapped = |part: &str| match part.get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
            Some(class) => format!("{:04x}{}", class.swap_bytes(), &part[4..]),
            None => part.to_owned(),
        };
        text.split("0x").map(swapped).collect::<Vec<_>>().join("0x")
    }
}

macro_rules! model_files {
    ($($name:literal),* $(,)?) => {
        &[$(ModelFile { name: $name, text: include_str!(concat!("models/", $name)) }),*]
    };
}

static FILES: &[ModelFile] = model_files![
    "allocate.c",
    "avr_libc.c",
    "bits.c",
    "calendar.c",
    "case.c",
    "case_tables.c",
    "conversion.c",
    "ctype.c",
    "errno.c",
    "exit.c",
    "format.c",
    "fortify.c",
    "fortify_format.c",
    "integer.c",
    "locale.c",
    "math.c",
    "math_long.c",
    "multibyte.c",
    "newlib.c",
    "options.c",
    "printf.c",
    "puts.c",
    "sort.c",
    "sprintf.c",
    "sscanf.c",
    "strerror.c",
    "string_compare.c",
    "string_copy.c",
    "string_search.c",
    "string_split.c",
    "strtod.c",
    "strtol.c",
    "wctype.c",
    "wide_number.c",
    "wide_string.c"
];

/// The file that defines this function, or a variable such as `errno`.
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
    let (head, _) = line.split_once(['(', '=', '[']).filter(|_| starts_a_definition)?;
    head.trim_end().rsplit([' ', '*']).next()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;
    use std::process::Command;

    use super::*;
    use crate::library::policy::{ALLOCATORS, MODELLED, PRINTERS, policy_of_name};
    use crate::{LoadOptions, Unit};
    use dtl_ir::CallPolicy;
    use dtl_ir::{Exit, Origin};

    const VARIABLES: [&str; 8] = ["__iob", "_ctype_", "_impure_ptr", "errno", "optarg", "opterr", "optind", "optopt"];

    fn defined_names() -> BTreeSet<&'static str> {
        FILES.iter().flat_map(|file| file.text.lines().filter_map(defined_name)).collect()
    }

    fn run(command: &mut Command) -> String {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn what_is_listed_as_modelled_is_what_has_a_model() {
        let lists = [MODELLED, ALLOCATORS].into_iter().chain(PRINTERS.map(|(names, _)| names));
        let missing: Vec<_> =
            lists.flat_map(str::split_ascii_whitespace).filter(|name| model(name).is_none()).collect();
        assert_eq!(missing, ["malloc", "calloc", "realloc", "free"]);

        let is_stubbed = |name: &&str| !name.starts_with("__dtl_") && policy_of_name(name) == CallPolicy::Stub;
        assert_eq!(defined_names().into_iter().filter(is_stubbed).collect::<Vec<_>>(), VARIABLES);
    }

    #[test]
    fn models_need_no_preprocessor() {
        for file in FILES {
            assert!(!file.text.lines().any(|line| line.trim_start().starts_with('#')), "{}", file.name);
        }
    }

    #[test]
    fn the_front_end_reads_every_model_in_full() {
        let is_library_function = |name: &&str| !VARIABLES.contains(name) && !name.starts_with("__builtin_");
        let called = defined_names().into_iter().filter(is_library_function);
        let text: String =
            called.map(|name| format!("void {name}(); void *use_{name}(void) {{ return {name}; }}\n")).collect();
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("all.c");
        std::fs::write(&source, text).unwrap();
        let unit = Unit::load(&LoadOptions { source, ..LoadOptions::default() }).unwrap();

        let models: Vec<_> =
            unit.program.functions.iter().filter(|function| function.origin == Origin::Model).collect();
        assert!(models.len() > 200, "{}", models.len());
        for function in models {
            for block in &function.body.as_ref().unwrap().blocks {
                assert!(!matches!(block.exit, Exit::Unsupported(_)), "{}: {:?}", function.name, block.exit);
            }
        }
    }

    /// Builds the models under prefixed names, beside a program that calls each and its original on seeded inputs.
    #[test]
    fn models_agree_with_the_real_library() {
        let folder = tempfile::tempdir().unwrap();
        let names = defined_names();
        let renames: String = names.iter().map(|name| format!("#define {name} model_{name}\n")).collect();
        std::fs::write(folder.path().join("renames.h"), renames).unwrap();
        for file in FILES {
            std::fs::write(folder.path().join(file.name), file.text).unwrap();
        }
        let gcc = || {
            let mut command = Command::new("gcc");
            command.current_dir(folder.path()).args(["-Wall", "-Wextra", "-Werror", "-fno-builtin"]);
            command.args(["-fsanitize=undefined", "-fno-sanitize-recover=all"]);
            command
        };
        run(gcc()
            .args(["-Wno-unused-parameter", "-include", "renames.h", "-r", "-o", "models.o"])
            .args(FILES.iter().map(|file| file.name)));

        let symbols = run(Command::new("nm").args(["-gj", "--defined-only", "models.o"]).current_dir(folder.path()));
        let compiled: BTreeSet<_> = symbols.lines().map(|symbol| symbol.trim_start_matches("model_")).collect();
        assert_eq!(compiled, names);

        let checks = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models");
        let sources = ["main.c", "formats.c", "numbers.c", "options.c", "strings.c"].map(|name| checks.join(name));
        run(gcc().args(sources).args(["models.o", "-lm", "-o", "compare"]));
        run(&mut Command::new(folder.path().join("compare")));
    }
}
