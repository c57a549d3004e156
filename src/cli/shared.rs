//! What all commands do alike: find tables, print results, and end with a status.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use crate::search::USUAL_EFFORT;
use dtl_c::Toolchain;
use dtl_diagnostic::{self as diagnostic, Diagnostic};
use dtl_smt::SolverKind;

/// How a command that could do its work ends. One that could not gives diagnostics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done,
    /// Tests failed, or `--check` found a difference.
    Failed,
}

pub type CommandResult = Result<Status, Vec<Diagnostic>>;

pub fn exit_code(outcome: CommandResult) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(Status::Done) => 0,
        Ok(Status::Failed) => 1,
        Err(diagnostics) => {
            diagnostic::report(&diagnostics);
            2
        }
    })
}

/// The compiler that `$CC` names. No other code looks at that variable.
pub fn toolchain() -> Toolchain {
    Toolchain::from_command(&std::env::var("CC").unwrap_or_default())
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().map_err(|error| format!("{error}"))?;
    Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string())
}

pub fn solver(program: &str, chosen: Option<SolverKind>) -> Result<SolverKind, Diagnostic> {
    match chosen.unwrap_or_else(SolverKind::find) {
        SolverKind::None if chosen.is_none() => {
            note(format!("{program}: no SMT solver found; install z3 (or cvc5) to reach more branches"));
            Ok(SolverKind::None)
        }
        kind if kind == SolverKind::None || kind.is_installed() => Ok(kind),
        kind => Err(Diagnostic::error(format!("{} is not on the PATH", kind.name()))
            .hint("install it, or choose another with --solver")),
    }
}

#[derive(clap::Args)]
pub struct SearchLimits {
    /// The SMT solver [default: the first one found]
    #[arg(long, value_name = "NAME", value_enum)]
    pub solver: Option<SolverKind>,

    /// A repeatable budget of work for each function, in percent of the usual one
    #[arg(long, value_name = "N", default_value_t = USUAL_EFFORT, value_parser = clap::value_parser!(u32).range(1..))]
    pub effort: u32,

    /// A cap on the time for each function
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(clap::Args)]
pub struct Threads {
    /// How many threads to work with [default: all cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
}

impl Threads {
    /// Runs a command on threads whose stacks hold the deepest C that we accept.
    pub fn run(&self, command: impl FnOnce() -> CommandResult + Send) -> CommandResult {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from)).stack_size(64 << 20);
        pool.build().map_err(|error| Diagnostic::error(format!("cannot start the jobs: {error}")))?.install(command)
    }
}

/// Writes to standard output. A reader that has seen enough, as `head` does, is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error. Unlike `eprintln!` it goes on if nobody can read it.
pub fn note(text: impl AsRef<str>) {
    let _ = writeln!(io::stderr().lock(), "{}", text.as_ref().trim_end());
}

/// Like [`print`], for text with colours, which only a terminal gets.
pub fn print_styled(text: &str) -> Result<(), Diagnostic> {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => print(anstream::adapter::strip_str(text).to_string()),
        _ => print(text),
    }
}

/// `dtl test --junit clamp.dtl` is an easy slip, and must not cost the table.
pub fn report_path(text: &str) -> Result<PathBuf, &'static str> {
    match Path::new(text).extension().and_then(|extension| extension.to_str()) {
        Some("dtl" | "c" | "h") => Err("this names the report to write, which must not replace a table or a source"),
        _ if text == "-" => Err("standard output holds the summary; name a file for the report"),
        _ => Ok(text.into()),
    }
}

pub fn write_report(path: &Path, text: String) -> Result<(), Diagnostic> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)
        .map_err(|error| Diagnostic::error(format!("cannot make the folder {}: {error}", folder.display())))?;
    crate::table::update_file(path, |_| Ok(text))
}

/// A unified diff that `patch -p0` accepts.
pub fn diff(path: &Path, old: &str, new: &str) -> String {
    let name = path.to_string_lossy();
    similar::TextDiff::from_lines(old, new).unified_diff().header(&name, &name).to_string()
}

/// The files among the paths, and the `.dtl` files under the folders, in order of name. No paths means the current
/// folder. Hidden folders and links to folders are not entered.
pub fn find_tables(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    find_files(paths, &["dtl"])
}

/// The same, for the files with any of these extensions.
pub fn find_files(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>, Diagnostic> {
    let here = [PathBuf::from(".")];
    let mut tables = Vec::new();
    for path in if paths.is_empty() { &here } else { paths } {
        if !path.is_dir() {
            tables.push(path.clone());
            continue;
        }
        let count = tables.len();
        let is_visible =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible) {
            let found = entry.map_err(|error| Diagnostic::error(error.to_string()))?.into_path();
            if found.extension().is_some_and(|extension| extensions.iter().any(|&own| extension == own))
                && found.is_file()
            {
                tables.push(found.strip_prefix(".").unwrap_or(&found).to_owned());
            }
        }
        if tables.len() == count {
            let message = format!("there is no .dtl file under {}", path.display());
            return Err(Diagnostic::error(message).hint("`dtlgen FILE.c` writes one"));
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    tables.retain(|table| seen.insert(table.canonicalize().unwrap_or_else(|_| table.clone())));
    Ok(tables)
}
