//! Compiles chosen tests of a suite in a temporary folder, and runs them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, Once, PoisonError};
use std::time::Duration;

use super::rejection;
use super::test_run::{self, Failure, TestRun};
use crate::interrupt::{self, ScratchFolder};
use crate::native::emit::{self, Harness, Targets};
use crate::table::{Suite, Test, map_flag_paths};
use dtl_c::{Link, Toolchain, Unit};
use dtl_diagnostic::Diagnostic;

/// The positions of a section in its suite, and of a test in that section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId {
    pub section: usize,
    pub test: usize,
}

impl TestId {
    /// The tests that `is_wanted` accepts, in the order of the table.
    pub fn all(suite: &Suite, is_wanted: impl Fn(&Test) -> bool) -> Vec<Self> {
        let sections = suite.sections.iter().enumerate();
        let all = sections.flat_map(|(section, found)| (0..found.tests.len()).map(move |test| Self { section, test }));
        all.filter(|id| is_wanted(id.get(suite))).collect()
    }

    pub fn get(self, suite: &Suite) -> &Test {
        &suite.sections[self.section].tests[self.test]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sanitizer {
    #[default]
    None,
    Address,
    AddressAndUndefined,
}

#[derive(Clone, Debug, Default)]
pub struct Build {
    pub sanitizer: Sanitizer,
    /// More for the compiler, such as `--coverage`. With `-g`, a sanitizer's report names lines.
    pub flags: Vec<String>,
    /// Processor time for each test. `None` leaves it to `$DTL_TIME_LIMIT`, or else the runtime's five seconds.
    pub time_limit: Option<Duration>,
    /// Varies what a test must not depend on: the contents of unset memory, the unit's path, and the time of the build.
    pub is_varied: bool,
}

/// The source of a test program, in a folder that is removed when this is dropped.
pub struct Program<'a> {
    suite: &'a Suite,
    tests: Vec<&'a Test>,
    toolchain: Toolchain,
    harness: Harness,
    folder: ScratchFolder,
    runtime: PathBuf,
    link_digests: Vec<u64>,
}

struct Built {
    executable: PathBuf,
    /// The compiler's complaint about each test that had to be left out, by its position.
    rejected: BTreeMap<usize, String>,
}

/// Bytes for unset memory that differ in every bit.
const FILLS: [u8; 2] = [0x41, 0xBE];

impl<'a> Program<'a> {
    /// Each of `tests` will run, even one that a `?` would have skipped.
    pub fn new(suite: &'a Suite, unit: &Unit, tests: &[TestId]) -> Result<Self, Diagnostic> {
        let tests: Vec<_> = tests.iter().map(|id| (&suite.sections[id.section], id.get(suite))).collect();
        let harness = Harness::new(suite, unit, &tests)?;
        let folder = ScratchFolder::new().map_err(temporary_error)?;
        let runtime = runtime_object(&unit.toolchain, folder.path())?;
        Ok(Self {
            suite,
            tests: tests.into_iter().map(|(_, test)| test).collect(),
            toolchain: unit.toolchain.clone(),
            harness,
            folder,
            runtime,
            link_digests: unit.link_digests.clone(),
        })
    }

    /// Where the compiler's output is, gcov's files included.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Builds the program and runs it. Gives an outcome for each test, in the order in which they were chosen.
    pub fn run(&self, build: &Build) -> Result<Vec<TestRun>, Diagnostic> {
        self.execute(build, &self.build(build)?, FILLS[usize::from(build.is_varied)])
    }

    /// Like [`Self::run`], and after a pause once more with zeros in unset memory, as an ordinary process mostly has them.
    pub(super) fn run_twice(&self, build: &Build, pause: Duration) -> Result<[Vec<TestRun>; 2], Diagnostic> {
        let built = self.build(build)?;
        let first = self.execute(build, &built, FILLS[usize::from(build.is_varied)])?;
        std::thread::sleep(pause);
        Ok([first, self.execute(build, &built, 0)?])
    }

    fn build(&self, build: &Build) -> Result<Built, Diagnostic> {
        let executable = self.folder().join(if build.is_varied { "varied" } else { "tests" });
        Ok(Built { rejected: self.compile(build, &executable)?, executable })
    }

    /// `fill` is the byte that unset memory holds.
    fn execute(&self, build: &Build, built: &Built, fill: u8) -> Result<Vec<TestRun>, Diagnostic> {
        let mut command = Command::new(&built.executable);
        command.arg(fill.to_string()).current_dir(self.table_folder());
        // glibc fills new blocks with the complement of its byte, but not those that come from its thread cache.
        command.env("GLIBC_TUNABLES", format!("glibc.malloc.tcache_count=0:glibc.malloc.perturb={}", !fill));
        let symbolize = u8::from(build.flags.iter().any(|flag| flag == "-g"));
        let options = format!("symbolize={symbolize}:malloc_fill_byte={fill}:max_malloc_fill_size=1048576");
        command.env("ASAN_OPTIONS", options);
        command.envs(build.time_limit.map(|limit| ("DTL_TIME_LIMIT", limit.as_secs_f64().to_string())));
        if build.sanitizer != Sanitizer::None {
            // Older sanitizers cannot start where the kernel randomises 32 bits of an address.
            let fix_addresses = || {
                // SAFETY: a plain system call, which is allowed between fork and exec.
                unsafe { libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong) };
                Ok(())
            };
            // SAFETY: the closure neither allocates nor locks.
            unsafe { command.pre_exec(fix_addresses) };
        }
        let output = finish(&mut command).map_err(|error| self.error(format!("cannot run the tests: {error}")))?;
        let [report, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        pass_on_warning(&errors);
        let mut outcomes = test_run::parse(&report, &self.harness.asked).ok_or_else(|| {
            self.error(format!("the test program ended early ({})\n{}", output.status, errors.trim_end()))
        })?;
        for (&position, complaint) in &built.rejected {
            let steps = &self.tests[position].steps;
            let message = format!("the C compiler rejects this test: {complaint}");
            let failure = Failure::of_step(steps, steps.len().saturating_sub(1), message);
            outcomes[position].failures.push(failure);
        }
        Ok(outcomes)
    }

    /// Gives the complaints about the tests that had to be left out.
    fn compile(&self, build: &Build, executable: &Path) -> Result<BTreeMap<usize, String>, Diagnostic> {
        let text = if build.is_varied { &self.harness.varied_text } else { &self.harness.text };
        let source = executable.with_extension("c");
        std::fs::write(&source, text).map_err(temporary_error)?;
        let hint = "the unit has to build for this machine with the table's `cflags` and `link` lines";
        let objects =
            self.linked_objects(build, executable).map_err(|error| error.in_file(&self.suite.path).hint(hint))?;
        let link = |source: &Path| {
            let mut command = self.compiler(
                build,
                &self.suite.cflags,
                &[[source, &self.runtime].map(Path::to_owned).to_vec(), objects.clone()].concat(),
            );
            complaints(command.args(["-lm", "-ldl"]).arg("-o").arg(executable))
        };
        let Some(messages) = link(&source)? else {
            return Ok(BTreeMap::new());
        };
        let rejected = rejection::rejected_tests(&self.harness, &source.to_string_lossy(), &messages);
        if !rejected.is_empty() {
            let source = executable.with_extension("rest.c");
            std::fs::write(&source, rejection::without(&self.harness, text, &rejected)).map_err(temporary_error)?;
            if link(&source)?.is_none() {
                return Ok(rejected);
            }
        }
        Err(build_error(&messages).in_file(&self.suite.path).hint(hint))
    }

    /// The tables of a project link the same sources, so one command compiles each only once.
    fn linked_objects(&self, build: &Build, executable: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
        static COMPILED: Mutex<BTreeMap<(u64, String), Vec<u8>>> = Mutex::new(BTreeMap::new());
        let compiled = || COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        let object = |(number, (link, &digest)): (usize, (&Link, &u64))| {
            let object = executable.with_extension(format!("{number}.o"));
            let mut command = self.compiler(build, &link.cflags, &[absolute(&link.path)]);
            let key = (digest, format!("{:?}", (&self.toolchain, Vec::from_iter(command.get_args()))));
            if let Some(bytes) = compiled().get(&key) {
                return std::fs::write(&object, bytes).map(|()| object).map_err(temporary_error);
            }
            if let Some(messages) = complaints(command.args(["-c", "-o"]).arg(&object))? {
                return Err(build_error(&messages));
            }
            compiled().insert(key, std::fs::read(&object).map_err(temporary_error)?);
            Ok(object)
        };
        self.suite.links.iter().zip(&self.link_digests).enumerate().map(object).collect()
    }

    fn compiler(&self, build: &Build, cflags: &[String], inputs: &[PathBuf]) -> Command {
        let mut command = self.toolchain.compiler();
        // A compiler that is killed leaves its own temporary files behind.
        command.env("TMPDIR", self.folder());
        command.current_dir(self.table_folder()).args(inputs);
        command.args(dtl_c::reading_flags(&[cflags, &map_flag_paths(&self.suite.extra_cflags, absolute)].concat()));
        command.args(&self.harness.flags).args(["-w", "-pipe", "-fdiagnostics-color=never"]).args(
            match build.sanitizer {
                Sanitizer::None => &[][..],
                Sanitizer::Address => &["-fsanitize=address"],
                Sanitizer::AddressAndUndefined => &["-fsanitize=address,undefined"],
            },
        );
        if build.is_varied {
            // Binding a symbol at its first call leaves the same bytes on the stack in every run.
            command.arg("-Wl,-z,now").env("SOURCE_DATE_EPOCH", "1000000000");
        }
        command.env("LC_ALL", "C").args(&build.flags);
        command
    }

    /// Relative paths in the table's flags start here, and so do those that a test opens.
    fn table_folder(&self) -> PathBuf {
        Path::new(".").join(self.suite.path.parent().unwrap_or(Path::new("")))
    }

    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::error(message.trim_end()).in_file(&self.suite.path)
    }

    pub(super) fn questions(&self, position: usize) -> &[emit::Question] {
        &self.harness.asked[position].questions
    }

    pub(super) fn targets(&self, position: usize) -> Targets<'_> {
        Targets { anchors: &self.harness.asked[position].anchors, symbols: &self.harness.symbols }
    }
}

/// Whether memory holds what [`Program::run`] fills it with, so that nothing has set it.
pub(super) fn is_fill(word: u64) -> bool {
    FILLS.iter().any(|&fill| word == u64::from_le_bytes([fill; 8]))
}

/// The runtime warns if it has no sandbox. That is a fact about the machine, so one command says it once.
fn pass_on_warning(errors: &str) {
    static SAID: Once = Once::new();
    if let Some(warning) = errors.lines().find_map(|line| line.strip_prefix("dtl: warning: ")) {
        SAID.call_once(|| dtl_diagnostic::report(&[Diagnostic::warning(warning)]));
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

fn temporary_error(error: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write to a temporary folder: {error}")).hint("set $TMPDIR to a folder with room")
}

/// The compiled runtime. It takes longer to compile than most units, so it is kept in the user's cache if that works.
fn runtime_object(toolchain: &Toolchain, folder: &Path) -> Result<PathBuf, Diagnostic> {
    let (text, mut command) = (emit::observing_runtime(), toolchain.compiler());
    let mut hasher = DefaultHasher::new();
    (&text, format!("{command:?}"), std::env::consts::ARCH).hash(&mut hasher);
    let cached = cache_folder().map(|cache| cache.join(format!("runtime-{:016x}.o", hasher.finish())));
    let (source, object) = (folder.join("runtime.c"), folder.join("runtime.o"));
    if cached.as_ref().is_some_and(|cached| std::fs::copy(cached, &object).is_ok_and(|size| size > 0)) {
        return Ok(object);
    }
    std::fs::write(&source, text).map_err(temporary_error)?;
    command.env("TMPDIR", folder).args(["-c", "-O0", "-w", "-fPIC"]).arg(&source).arg("-o").arg(&object);
    if let Some(messages) = complaints(&mut command)? {
        return Err(build_error(&messages));
    }
    if let Some(cached) = cached {
        // Without a cache the next run is only slower.
        let _ = std::fs::read(&object).and_then(|bytes| store(&bytes, &cached));
    }
    Ok(object)
}

pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("dtl"))
}

/// Puts a file into the cache in one step, so that no other run sees a part of it.
pub fn store(bytes: &[u8], cached: &Path) -> std::io::Result<()> {
    let folder = cached.parent().unwrap_or(cached);
    std::fs::create_dir_all(folder)?;
    let _uninterrupted = interrupt::postpone();
    let copy = tempfile::NamedTempFile::new_in(folder)?;
    std::fs::write(copy.path(), bytes)?;
    copy.as_file().sync_all()?;
    copy.persist(cached).map(drop).map_err(|failure| failure.error)
}

/// Runs the compiler, and gives its messages if it fails.
fn complaints(command: &mut Command) -> Result<Option<String>, Diagnostic> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = finish(command).map_err(|error| {
        Diagnostic::error(format!("cannot run the C compiler `{name}`: {error}"))
            .hint("install gcc, or name a compiler in $CC")
    })?;
    Ok((!output.status.success()).then(|| dtl_c::complaint(&output)))
}

fn build_error(messages: &str) -> Diagnostic {
    let first: Vec<_> = messages.lines().take(30).collect();
    Diagnostic::error(format!("the C compiler cannot build the tests:\n{}", first.join("\n")))
}

/// Runs a command to its end. It dies if this process does.
fn finish(command: &mut Command) -> std::io::Result<Output> {
    let die_with_parent = || {
        // SAFETY: a plain system call, which is allowed between fork and exec.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
        Ok(())
    };
    // SAFETY: the closure neither allocates nor locks.
    unsafe { command.pre_exec(die_with_parent) };
    let child = {
        let _uninterrupted = interrupt::postpone();
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?
    };
    child.wait_with_output()
}
