//! `dtlc`: checks a table against its unit, and writes it as a C program.

use std::hash::{BuildHasher, Hash};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use rustc_hash::FxBuildHasher;

use super::shared::{self, CommandResult, Status, print};
use crate::native::{
    self,
    emit::{self, Framework},
};
use crate::table::{self, Table};
use dtl_c::{Link, LoadOptions, Unit};
use dtl_diagnostic::{self as diagnostic, Diagnostic};

/// Translate a DTL test table into a C test program
#[derive(Parser)]
#[command(name = "dtlc", version)]
pub struct Arguments {
    #[arg(value_name = "FILE.dtl")]
    table: PathBuf,

    /// Where to write the program; `-` is standard output [default: test_STEM.c]
    #[arg(short, long, value_name = "FILE.c")]
    output: Option<PathBuf>,

    /// The C file under test, in place of the table's own `unit`
    #[arg(long, value_name = "FILE.c")]
    unit: Option<PathBuf>,

    /// What the program reports through [default: cunit, or tap for another target than this machine]
    #[arg(long, value_enum)]
    framework: Option<Framework>,

    /// Also write a Makefile rule that names every file the program depends on
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,

    /// If any row has a `?`, write nothing and exit 1
    #[arg(long)]
    deny_pending: bool,

    /// Only print the flags and the linked sources that the compiler needs for the program
    #[arg(long)]
    print_flags: bool,

    /// More flags for the C preprocessor, after the table's `cflags`
    #[arg(last = true, value_name = "CFLAGS")]
    cflags: Vec<String>,
}

pub fn main() -> ExitCode {
    shared::exit_code(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> CommandResult {
    if arguments.print_flags {
        print(flags(&Table::read(&arguments.table)?, &arguments.cflags)?)?;
        return Ok(Status::Done);
    }
    let (table, unit, suite) =
        Table::open(&arguments.table, arguments.unit.as_deref(), &arguments.cflags, &shared::toolchain())?;
    if arguments.deny_pending && suite.tests().any(|test| test.is_pending()) {
        let pending = suite.tests().filter(|test| test.is_pending()).map(|test| {
            let error = Diagnostic::error("this row is pending").at(&table.source, test.location.range());
            error.hint("write what should come out in place of each `?`, or run `dtl record`")
        });
        diagnostic::report(&pending.collect::<Vec<_>>());
        return Ok(Status::Failed);
    }
    let stem = arguments.table.file_stem().unwrap_or_default().to_string_lossy();
    let output = arguments.output.clone().unwrap_or_else(|| format!("test_{stem}.c").into());
    let framework = arguments.framework.unwrap_or(Framework::usual_on(unit.target));
    let program = emit::translate(&suite, &unit, framework, output.parent().unwrap_or(Path::new("")))?.program;
    let inputs = inputs(&table, &unit);
    for path in [&output].into_iter().chain(&arguments.depfile) {
        refuse_to_overwrite(path, &inputs)?;
    }
    let rule = arguments.depfile.as_ref().map(|path| rule(&output, &inputs).map(|rule| (path, rule))).transpose()?;
    if arguments.output.is_none() && output.is_file() && !is_generated(&output) {
        let error = Diagnostic::error(format!("{} exists, and dtlc did not write it", output.display()));
        return Err(error.hint("remove it, or name another file with -o").into());
    }
    if let Some((path, rule)) = rule {
        write(path, &rule)?;
    }
    write(&output, &program)?;
    Ok(Status::Done)
}

/// One line for a shell, with paths that hold in the current folder.
fn flags(table: &Table, extra: &[String]) -> Result<String, Diagnostic> {
    let own = table::map_flag_paths(&table.cflags, |path| table.directory().join(path));
    let source = |link: Link| if link.cflags == table.cflags { Ok(link.path) } else { preprocess(table, link, extra) };
    let links: Vec<PathBuf> = match copies(table, extra) {
        None => table.links().into_iter().map(source).collect::<Result<_, _>>()?,
        Some(copies) => {
            let name = |link: &Link| Path::new(link.path.file_name().unwrap_or_default()).with_extension("c");
            let keep = |(link, text): (Link, String)| keep(table, &text, &name(&link), text.as_bytes());
            table.links().into_iter().zip(copies).map(keep).collect::<Result<_, _>>()?
        }
    };
    let links = links.iter().map(|path| path.to_string_lossy().into_owned());
    let words = own.into_iter().chain(extra.iter().cloned()).chain(links).map(|word| {
        // Without quotes where a shell needs none, `$(dtlc --print-flags)` works in a script as well as in a Makefile.
        let is_plain =
            !word.is_empty() && word.chars().all(|part| part.is_alphanumeric() || "-_=+,.:/@%".contains(part));
        if is_plain { Ok(word) } else { shlex::try_quote(&word).map(|quoted| quoted.into_owned()) }
    });
    let words: Result<Vec<_>, _> = words.collect();
    words
        .map(|words| words.join(" ") + "\n")
        .map_err(|error| Diagnostic::error(error.to_string()).in_file(table.path()))
}

/// The rewritten copies of the links, if the table needs them. A table with a mistake needs none, since it gives no program.
fn copies(table: &Table, extra: &[String]) -> Option<Vec<String>> {
    table.links().first()?;
    let (_, unit, suite) = Table::open(table.path(), None, extra, &shared::toolchain()).ok()?;
    let translation = emit::translate(&suite, &unit, Framework::Tap, Path::new("")).ok()?;
    Some(translation.links).filter(|links| !links.is_empty())
}

/// One command cannot give each source its own flags. So a source with other flags goes into it preprocessed.
fn preprocess(table: &Table, link: Link, extra: &[String]) -> Result<PathBuf, Diagnostic> {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let options = LoadOptions {
        toolchain: table.compiler.clone().unwrap_or_else(shared::toolchain),
        source: link.path,
        directory: table.directory().to_owned(),
        cflags: [
            table::map_flag_paths(&link.cflags, |path| absolute(&table.directory().join(path))),
            table::map_flag_paths(extra, absolute),
        ]
        .concat(),
        ..LoadOptions::default()
    };
    let text =
        dtl_c::preprocessed(&options).map_err(|error| Diagnostic::error(error.to_string()).in_file(table.path()))?;
    let name = Path::new(options.source.file_name().unwrap_or_default()).with_extension("i");
    keep(table, (absolute(&options.source), &options.cflags, &options.toolchain), &name, &text)
}

/// Writes a source for the compiler into the user's cache.
fn keep(table: &Table, identity: impl Hash, name: &Path, text: &[u8]) -> Result<PathBuf, Diagnostic> {
    let cache = native::cache_folder().unwrap_or_else(|| table.directory().join(".dtl"));
    let path = cache.join(format!("{:016x}", FxBuildHasher.hash_one(identity))).join(name);
    native::store(text, &path).map_err(|error| {
        Diagnostic::error(format!("cannot write {}: {error}", path.display())).in_file(table.path())
    })?;
    Ok(path)
}

/// The table and every file of the user's that the compiler read, from the current folder.
fn inputs(table: &Table, unit: &Unit) -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let own = unit.dependencies.iter().filter(|dependency| !dependency.is_system);
    let own =
        own.map(|dependency| pathdiff::diff_paths(&dependency.path, &here).unwrap_or_else(|| dependency.path.clone()));
    let tables = [table].into_iter().chain(table.shared.iter().map(|(_, shared)| shared));
    tables.map(|table| table.path().to_owned()).chain(own).collect()
}

fn refuse_to_overwrite(output: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let Ok(real) = output.canonicalize() else { return Ok(()) };
    match inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
        true => {
            Err(Diagnostic::error(format!("{} is an input of this table", output.display())).hint("name another file"))
        }
        false => Ok(()),
    }
}

/// Whether `dtlc` wrote this file. People also give its default name, `test_STEM.c`, to tests of their own.
fn is_generated(path: &Path) -> bool {
    std::fs::read(path).is_ok_and(|bytes| bytes.is_empty() || String::from_utf8_lossy(&bytes).contains(emit::SIGNATURE))
}

/// As `gcc -MMD -MP` writes it: a header that is gone breaks no build.
fn rule(output: &Path, inputs: &[PathBuf]) -> Result<String, Diagnostic> {
    let inputs: Vec<String> = inputs.iter().map(|path| make_word(path)).collect::<Result<_, _>>()?;
    // In a target, and only there, % makes a pattern and | means nothing.
    let target = |word: &str| word.replace('%', "\\%").replace("\\|", "|");
    let empty_rules: String = inputs.iter().skip(1).map(|input| format!("\n{}:\n", target(input))).collect();
    Ok(format!("{}: {}\n{empty_rules}", target(&make_word(output)?), inputs.join(" \\\n  ")))
}

fn make_word(path: &Path) -> Result<String, Diagnostic> {
    let text =
        str::from_utf8(path.as_os_str().as_bytes()).ok().filter(|text| !text.contains(['\n', '\r', '\t', ';', '=']));
    let text = text.ok_or_else(|| {
        Diagnostic::error("a Makefile rule cannot name this file")
            .in_file(path)
            .hint("rename it, or leave out --depfile")
    })?;
    let (mut word, mut backslashes) = (String::new(), 0);
    for character in text.chars() {
        match character {
            '$' => word.push('$'),
            ' ' | '#' | ':' | '|' | '*' | '?' | '[' => word.extend(std::iter::repeat_n('\\', backslashes + 1)),
            _ => {}
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        word.push(character);
    }
    Ok(word)
}

/// The file gets a new time even if its text is the same, or make would run us again and again.
fn write(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let failure = |error| Diagnostic::error(format!("cannot write {}: {error}", path.display()));
    if path == Path::new("-") {
        return print(text);
    } else if path.exists() && !path.is_file() {
        return std::fs::write(path, text).map_err(failure);
    }
    table::update_file(path, |_| Ok::<_, Diagnostic>(text.to_owned()))?;
    std::fs::File::open(path).and_then(|file| file.set_modified(std::time::SystemTime::now())).map_err(failure)
}
