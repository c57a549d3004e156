//! The sources of a project and their flags, as a `compile_commands.json` gives them, and shares of that work.

use std::io::{BufRead, BufReader};
use std::path::{Component, Path, PathBuf};
use std::process::Stdio;
use std::str::FromStr;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::c;
use crate::diagnostic::{Diagnostic, Severity};
use crate::suite::Table;

const DATABASE_NAME: &str = "compile_commands.json";

/// Each takes a folder or a file, joined to it or as the next word.
const TAKE_PATHS: [&str; 6] = ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];
/// These change what the C text means. One that ends in `=` is a prefix.
const MEANINGFUL: &str = "-std= -ansi -pthread -trigraphs -finput-charset= -fexec-charset= -ffreestanding
    -fsigned-char -funsigned-char -fno-signed-char -fno-unsigned-char -fsigned-bitfields -funsigned-bitfields
    -fshort-enums -fno-short-enums -fshort-wchar -fpack-struct -fpack-struct= -fms-extensions -fplan9-extensions
    -fwrapv -fno-strict-overflow -fno-strict-aliasing -fgnu89-inline -fcommon -fno-builtin";
/// Prefixes of flags that build for another machine, whether or not this machine's compiler knows them.
const FOREIGN: &str = "--target -target --sysroot -isysroot --specs -specs --cpu --gcc-toolchain -nostdinc -arch
    -m16 -m32 -mx32 -mabi -mcpu -mcmodel -msoft-float -mgeneral-regs-only -mno-";
/// The word after one of these is no flag.
const TAKE_A_WORD: &str = "-o -x -MF -MT -MQ -MJ -Xclang -Xlinker -Xassembler -mllvm -include-pch --param
    --target -target --sysroot -isysroot --specs -specs --cpu -arch";

/// Paths are relative to the current directory, but for those outside the project, which are absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub path: PathBuf,
    pub cflags: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Project {
    /// In order of path.
    pub sources: Vec<Source>,
    /// The absolute folder that holds all C files of the database, also those that were not asked for.
    pub root: PathBuf,
    /// What was left out, and why.
    pub notes: Vec<Diagnostic>,
}

#[derive(serde::Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Project {
    /// Reads a compilation database, or the one in a folder. With `only`, takes those files and what is in those folders.
    pub fn read(path: &Path, only: &[PathBuf]) -> Result<Self, Diagnostic> {
        let path = &if path.is_dir() { path.join(DATABASE_NAME) } else { path.to_owned() };
        let here = resolve(Path::new("."));
        let mut entries = read_entries(path)?;
        entries.retain(|entry| entry.file.extension().is_some_and(|extension| extension == "c"));
        // A file that is built twice keeps the flags of its first entry.
        entries.sort_by(|left, right| left.file.cmp(&right.file));
        entries.dedup_by(|left, right| left.file == right.file);
        let roots = project_roots(&entries, &here);

        entries.retain(|entry| !is_generated_test(&entry.file));
        let root = common_folder(entries.iter().map(|entry| entry.file.clone()).filter(|file| file.is_file()));

        let wanted: Vec<_> = only.iter().map(|path| resolve(path)).collect();
        let is_unknown = |wanted: &PathBuf| !entries.iter().any(|entry| entry.file.starts_with(wanted));
        if let Some(position) = wanted.iter().position(is_unknown) {
            let message = format!("{} is not among the C files of {}", only[position].display(), path.display());
            return Err(Diagnostic::error(message).hint("leave out `-p`, and give its flags after `--`"));
        }
        entries.retain(|entry| only.is_empty() || wanted.iter().any(|wanted| entry.file.starts_with(wanted)));

        let mut reader = FlagReader { here, roots, known: FxHashMap::default(), foreign: Vec::new() };
        let mut project = Self { root, ..Self::default() };
        for entry in &entries {
            let file = reader.shorten(&entry.file);
            if !entry.file.is_file() {
                project.notes.push(note(format!("{} does not exist, and is left out", file.display())));
            } else {
                let words = words_of(entry).map_err(|error| error.in_file(path))?;
                project.sources.push(Source { path: file, cflags: reader.flags(&words, &entry.directory) });
            }
        }
        if project.sources.is_empty() {
            return Err(Diagnostic::error(format!("{} names no C file that exists", path.display()))
                .hint("if the project has moved, have its build write that file again"));
        }
        let mut seen = FxHashSet::default();
        reader.foreign.retain(|flag| seen.insert(flag.clone()));
        if !reader.foreign.is_empty() {
            let flags = reader.foreign.join(" ");
            project.notes.push(note(format!("tests run on this machine, so these flags are dropped: {flags}")));
        }
        Ok(project)
    }
}

fn note(message: String) -> Diagnostic {
    Diagnostic::new(Severity::Note, message)
}

/// With absolute paths.
fn read_entries(path: &Path) -> Result<Vec<Entry>, Diagnostic> {
    let text = std::fs::read_to_string(path).map_err(|error| {
        Diagnostic::error(format!("cannot read {}: {error}", path.display()))
            .hint("`cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON` writes it, and so does `bear -- make`")
    })?;
    let mut entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|error| {
        Diagnostic::error(format!("this is no compilation database: {error}")).at_line(
            path,
            error.line(),
            error.column(),
        )
    })?;
    for entry in &mut entries {
        entry.directory = resolve(&path.parent().unwrap_or(Path::new("")).join(&entry.directory));
        entry.file = resolve(&entry.directory.join(&entry.file));
    }
    Ok(entries)
}

/// Bear also records how the output of `dtlc` is compiled.
fn is_generated_test(path: &Path) -> bool {
    let first_line = std::fs::File::open(path).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
    first_line.is_some_and(|line| line.contains(crate::emit::SIGNATURE))
}

/// The command's words, with those of a response file in its place.
fn words_of(entry: &Entry) -> Result<Vec<String>, Diagnostic> {
    let failure = |what: &str| Diagnostic::error(format!("the entry for {} {what}", entry.file.display()));
    let split = |text: &str| shlex::split(&text.replace('\r', " ")).ok_or_else(|| failure("has an unclosed quote"));
    let words = match (&entry.arguments, &entry.command) {
        (Some(arguments), _) => arguments.clone(),
        (None, Some(command)) => split(command)?,
        (None, None) => return Err(failure("has neither `arguments` nor `command`")),
    };
    let mut expanded = Vec::new();
    for word in words {
        if let Some(name) = word.strip_prefix('@') {
            let text = std::fs::read_to_string(entry.directory.join(name));
            expanded.extend(split(&text.map_err(|error| failure(&format!("needs {name}: {error}")))?)?);
        } else if let Some(list) = word.strip_prefix("-Wp,") {
            expanded.extend(list.split(',').map(str::to_owned));
        } else if word != "-Xpreprocessor" {
            expanded.push(word);
        }
    }
    Ok(expanded)
}

/// An absolute path with no link, `.` or `..` in it, as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        absolute.components().fold(PathBuf::new(), |mut clean, component| {
            if component != Component::ParentDir || !clean.pop() {
                clean.push(component);
            }
            clean
        })
    })
}

/// The deepest folder that holds all these files, whose paths are absolute.
pub fn common_folder(files: impl IntoIterator<Item = PathBuf>) -> PathBuf {
    let folders = files.into_iter().filter_map(|file| Some(file.parent()?.to_owned()));
    let shared = |left: PathBuf, right: PathBuf| {
        left.ancestors().find(|folder| right.starts_with(folder)).map(Path::to_owned).unwrap_or_default()
    };
    folders.reduce(shared).unwrap_or_default()
}

/// Where a source's table is in a folder that mirrors the tree under `root`. The root depends on the other sources of a
/// run, so a table of this source that another run has placed is found again.
pub fn mirrored_table(source: &Path, root: &Path, folder: &Path) -> PathBuf {
    let source = resolve(source);
    let from = |root: &Path| folder.join(source.strip_prefix(root).unwrap_or(&source)).with_extension("dtl");
    let is_its_table = |path: &PathBuf| Table::read(path).is_ok_and(|table| resolve(&table.unit) == source);
    let others = source.ancestors().skip(1);
    std::iter::once(root).chain(others).map(from).find(is_its_table).unwrap_or_else(|| from(root))
}

/// The folders that move with the project.
fn project_roots(entries: &[Entry], here: &Path) -> Vec<PathBuf> {
    let sources = || entries.iter().map(|entry| entry.file.clone());
    let builds = entries.iter().map(|entry| entry.directory.join(DATABASE_NAME));
    let roots = [here.to_owned(), common_folder(sources()), common_folder(sources().chain(builds))];
    roots.into_iter().filter(|root| root.parent().is_some()).collect()
}

struct FlagReader {
    here: PathBuf,
    roots: Vec<PathBuf>,
    /// Whether this machine's compiler takes a flag.
    known: FxHashMap<String, bool>,
    foreign: Vec<String>,
}

impl FlagReader {
    fn flags(&mut self, words: &[String], directory: &Path) -> Vec<String> {
        let (mut kept, mut words) = (Vec::new(), words.iter().map(String::as_str));
        while let Some(word) = words.next() {
            let takes_a_word = TAKE_A_WORD.split_whitespace().any(|flag| flag == word);
            let operand = if takes_a_word { words.next() } else { None };
            let with_value = TAKE_PATHS.iter().chain(&["-D", "-U"]).find(|&flag| word.starts_with(flag));
            let is_meaningful = |flag: &str| flag == word || (flag.ends_with('=') && word.starts_with(flag));
            if FOREIGN.split_whitespace().any(|flag| word.starts_with(flag)) {
                self.foreign.push(operand.map_or(word.to_owned(), |operand| format!("{word} {operand}")));
            } else if takes_a_word {
                continue;
            } else if let Some(&flag) = with_value {
                let value = if word == flag { words.next().unwrap_or_default() } else { &word[flag.len()..] };
                kept.extend(self.with_value(flag, value, directory));
            } else if word.starts_with("-m") || MEANINGFUL.split_whitespace().any(is_meaningful) {
                let list = if self.is_known(word) { &mut kept } else { &mut self.foreign };
                list.push(word.to_owned());
            }
        }
        kept
    }

    fn with_value(&self, flag: &str, value: &str, directory: &Path) -> Vec<String> {
        let path = directory.join(value);
        // A header that is not beside the build is searched for, as `#include` does.
        let is_path = TAKE_PATHS.contains(&flag) && (path.exists() || !matches!(flag, "-include" | "-imacros"));
        let value =
            if is_path { self.shorten(&resolve(&path)).to_string_lossy().into_owned() } else { value.to_owned() };
        if flag.len() == 2 { vec![format!("{flag}{value}")] } else { vec![flag.to_owned(), value] }
    }

    fn shorten(&self, path: &Path) -> PathBuf {
        let is_inside = self.roots.iter().any(|root| path.starts_with(root));
        let short = pathdiff::diff_paths(path, &self.here).filter(|_| is_inside).unwrap_or_else(|| path.to_owned());
        if short.as_os_str().is_empty() { PathBuf::from(".") } else { short }
    }

    fn is_known(&mut self, flag: &str) -> bool {
        *self.known.entry(flag.to_owned()).or_insert_with(|| {
            let mut compiler = c::compiler();
            compiler.args([flag, "-E", "-x", "c", "-"]).stdin(Stdio::null());
            compiler.output().is_ok_and(|output| output.status.success())
        })
    }
}

/// One of so many equal shares, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("write it as K/N with K from 1 to N, such as 2/4")]
pub struct BadShard;

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let (number, count) = text.split_once('/').ok_or(BadShard)?;
        match (number.parse(), count.parse()) {
            (Ok(number), Ok(count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err(BadShard),
        }
    }
}

impl Shard {
    /// Deals the items out in turn, so that neighbours, which are often alike in size, go to different shares.
    pub fn take<T>(self, items: Vec<T>) -> Vec<T> {
        items.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }
}
