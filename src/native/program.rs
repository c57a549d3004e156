//! Compiles chosen tests of a suite in a temporary folder, and runs them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, Once, PoisonError};
use std::time::Duration;

use super::platform::Platform;
use super::rejection;
use super::test_run::{self, Failure, TestRun};
use super::tools::{absolute, build_error, cache_folder, complaints, finish, store, temporary_error};
use crate::interrupt::ScratchFolder;
use crate::native::emit::{self, Counters, Harness, Targets};
use crate::table::{Suite, Test, UNSET_BYTES, map_flag_paths};
use dtl_c::{Link, Processor, Target, Toolchain, Unit};
use dtl_diagnostic::Diagnostic;
use dtl_ir::DataLayout;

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

impl Build {
    pub fn time_for_each_test(&self) -> Duration {
        let from_environment = || Duration::try_from_secs_f64(std::env::var("DTL_TIME_LIMIT").ok()?.parse().ok()?).ok();
        self.time_limit.or_else(from_environment).unwrap_or(Duration::from_secs(5))
    }
}

/// How a test program is built and run, in words that do not depend on where the project lies.
#[derive(Clone, Debug)]
pub struct Circumstances {
    pub compiler: String,
    /// The first line that the compiler prints for `--version`.
    pub version: String,
    /// Those that shape the unit's code.
    pub flags: Vec<String>,
    /// The linked sources that have other flags.
    pub link_flags: Vec<(PathBuf, Vec<String>)>,
    pub place: String,
    pub is_copy: bool,
}

impl Sanitizer {
    fn flag(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Address => Some("-fsanitize=address"),
            Self::AddressAndUndefined => Some("-fsanitize=address,undefined"),
        }
    }
}

/// The source of a test program, in a folder that is removed when this is dropped.
pub struct Program<'a> {
    pub(super) suite: &'a Suite,
    pub(super) tests: Vec<&'a Test>,
    toolchain: Toolchain,
    pub(super) target: Target,
    pub(super) layout: DataLayout,
    pub(super) platform: Platform,
    pub(super) harness: Harness,
    folder: ScratchFolder,
    pub(super) runtime: PathBuf,
    link_digests: Vec<u64>,
}

/// The compiler's complaint about each test that had to be left out, by its position.
pub(super) type Rejected = BTreeMap<usize, String>;

impl<'a> Program<'a> {
    /// Each of `tests` will run, even one that a `?` would have skipped.
    pub fn new(suite: &'a Suite, unit: &Unit, tests: &[TestId]) -> Result<Self, Diagnostic> {
        Self::counting(suite, unit, tests, None)
    }

    /// With counters, it is built from a rewritten copy, and each run tells which of them it reached.
    pub fn counting(
        suite: &'a Suite,
        unit: &Unit,
        tests: &[TestId],
        counters: Option<&Counters>,
    ) -> Result<Self, Diagnostic> {
        let tests: Vec<_> = tests.iter().map(|id| (&suite.sections[id.section], id.get(suite))).collect();
        let harness = Harness::new(suite, unit, &tests, counters)?;
        let folder = ScratchFolder::new().map_err(temporary_error)?;
        let platform = Platform::new(suite, unit, folder.path())?;
        let runtime = runtime_object(unit, &platform, folder.path())?;
        Ok(Self {
            suite,
            tests: tests.into_iter().map(|(_, test)| test).collect(),
            toolchain: unit.toolchain.clone(),
            target: unit.target,
            layout: unit.program.types.layout,
            platform,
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

    pub fn circumstances(&self, build: &Build) -> Circumstances {
        let flags = |own: &[String]| {
            let given = [own, &self.suite.extra_cflags].concat();
            let ours = self.harness.flags.iter().cloned().chain(build.sanitizer.flag().map(str::to_owned));
            dtl_c::reading_flags(&given)
                .into_iter()
                .map(str::to_owned)
                .chain(ours)
                .chain(build.flags.iter().cloned())
                .collect()
        };
        let answer = finish(self.toolchain.compiler().env("LC_ALL", "C").arg("--version"));
        let answer = answer.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
        let links = self.suite.links.iter().filter(|link| link.cflags != self.suite.cflags);
        Circumstances {
            compiler: self.toolchain.command(),
            version: answer.lines().next().unwrap_or("not known").to_owned(),
            flags: flags(&self.suite.cflags),
            link_flags: links.map(|link| (link.path.clone(), flags(&link.cflags))).collect(),
            place: self.platform.description(),
            is_copy: self.harness.is_copy,
        }
    }

    /// Builds the program and runs it. Gives an outcome for each test, in the order in which they were chosen.
    pub fn run(&self, build: &Build) -> Result<Vec<TestRun>, Diagnostic> {
        let [runs] = self.run_with(build, [UNSET_BYTES[usize::from(build.is_varied)]], Duration::ZERO)?;
        Ok(runs)
    }

    /// Like [`Self::run`], and after a pause once more with zeros in unset memory, as an ordinary process mostly has them.
    pub(super) fn run_twice(&self, build: &Build, pause: Duration) -> Result<[Vec<TestRun>; 2], Diagnostic> {
        self.run_with(build, [UNSET_BYTES[usize::from(build.is_varied)], 0], pause)
    }

    /// One run for each byte that unset memory is to hold.
    fn run_with<const N: usize>(
        &self,
        build: &Build,
        fills: [u8; N],
        pause: Duration,
    ) -> Result<[Vec<TestRun>; N], Diagnostic> {
        if build.sanitizer != Sanitizer::None && !self.target.is_host() && self.target.processor != Processor::X86 {
            return Err(self.error("the sanitizers do not run on this target".to_owned()).hint("leave out --sanitize"));
        }
        let executable = self.folder().join(if build.is_varied { "varied" } else { "tests" });
        let links = self.linked_objects(build, &executable).map_err(|error| self.unbuildable(error))?;
        let mut runs = fills.map(|fill| (fill, Vec::new()));
        let rejected = if self.target.is_bare {
            self.run_in_batches(build, (&executable, &links), &mut runs)?
        } else {
            let rejected = self.compile(build, &executable, |command| {
                command.arg(&self.runtime).args(&links).args(&self.platform.link_flags).args(["-lm", "-ldl"]);
            })?;
            for (position, (fill, outcomes)) in runs.iter_mut().enumerate() {
                std::thread::sleep(pause * position as u32);
                *outcomes = self.execute(build, &executable, *fill)?;
            }
            rejected
        };
        Ok(runs.map(|(_, mut outcomes)| {
            for (&position, complaint) in &rejected {
                let steps = &self.tests[position].steps;
                let message = format!("the C compiler rejects this test: {complaint}");
                outcomes[position].failures.push(Failure::of_step(steps, steps.len().saturating_sub(1), message));
            }
            outcomes
        }))
    }

    /// Runs a program for Linux.
    fn execute(&self, build: &Build, executable: &Path, fill: u8) -> Result<Vec<TestRun>, Diagnostic> {
        let mut command = self.platform.command(executable);
        command.arg(fill.to_string());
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
        let output =
            finish(&mut command).map_err(|error| self.platform.cannot_start(&error).in_file(&self.suite.path))?;
        let [report, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        pass_on_warning(&errors);
        test_run::parse(&report, &self.harness.asked, &self.layout).ok_or_else(|| {
            self.error(format!("the test program ended early ({})\n{}", output.status, errors.trim_end()))
        })
    }

    /// `complete` adds what else the compiler needs to make `output` of the tests.
    pub(super) fn compile(
        &self,
        build: &Build,
        output: &Path,
        complete: impl Fn(&mut Command),
    ) -> Result<Rejected, Diagnostic> {
        let text = if build.is_varied { &self.harness.varied_text } else { &self.harness.text };
        let attempt = |source: &Path, text: &str| {
            std::fs::write(source, text).map_err(temporary_error)?;
            let mut command = self.compiler(build, &self.suite.cflags, source);
            complete(&mut command);
            complaints(command.arg("-o").arg(output))
        };
        let source = output.with_extension("c");
        let Some(messages) = attempt(&source, text)? else {
            return Ok(Rejected::new());
        };
        let rejected = rejection::rejected_tests(&self.harness, &source.to_string_lossy(), &messages);
        let rest = || attempt(&output.with_extension("rest.c"), &rejection::without(&self.harness, text, &rejected));
        if !rejected.is_empty() && rest()?.is_none() {
            return Ok(rejected);
        }
        Err(self.unbuildable(build_error(&messages)))
    }

    pub(super) fn unbuildable(&self, error: Diagnostic) -> Diagnostic {
        let machine = if self.target.is_host() { "this machine" } else { "its target" };
        error
            .in_file(&self.suite.path)
            .hint(format!("the unit has to build for {machine} with the table's `cflags` and `link` lines"))
    }

    /// The tables of a project link the same sources, so one command compiles each only once.
    fn linked_objects(&self, build: &Build, executable: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
        static COMPILED: Mutex<BTreeMap<(u64, String), Vec<u8>>> = Mutex::new(BTreeMap::new());
        let compiled = || COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        let object = |(number, (link, &digest)): (usize, (&Link, &u64))| {
            let object = executable.with_extension(format!("{number}.o"));
            if let Some(copy) = self.harness.links.get(number) {
                let source = object.with_extension("c");
                std::fs::write(&source, copy).map_err(temporary_error)?;
                let messages = complaints(self.compiler(build, &link.cflags, &source).args(["-c", "-o"]).arg(&object))?;
                return messages.map_or(Ok(object), |messages| Err(build_error(&messages)));
            }
            let mut command = self.compiler(build, &link.cflags, &absolute(&link.path));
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

    fn compiler(&self, build: &Build, cflags: &[String], source: &Path) -> Command {
        let mut command = self.toolchain.compiler();
        // A compiler that is killed leaves its own temporary files behind.
        command.env("TMPDIR", self.folder());
        command.current_dir(self.table_folder()).arg(source);
        command.args(dtl_c::reading_flags(&[cflags, &map_flag_paths(&self.suite.extra_cflags, absolute)].concat()));
        command
            .args(&self.harness.flags)
            .args(["-w", "-pipe", "-fdiagnostics-color=never"])
            .args(build.sanitizer.flag());
        if build.is_varied {
            // Binding a symbol at its first call leaves the same bytes on the stack in every run.
            command.args((!self.target.is_bare).then_some("-Wl,-z,now")).env("SOURCE_DATE_EPOCH", "1000000000");
        }
        command.env("LC_ALL", "C").args(&build.flags);
        command
    }

    /// Relative paths in the table's flags start here, and so do those that a test opens.
    fn table_folder(&self) -> PathBuf {
        Path::new(".").join(self.suite.path.parent().unwrap_or(Path::new("")))
    }

    pub(super) fn error(&self, message: String) -> Diagnostic {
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
pub(super) fn is_fill(word: u64, size: u8) -> bool {
    UNSET_BYTES.iter().any(|&fill| word == u64::from_le_bytes([fill; 8]) & dtl_ir::mask(size * 8))
}

/// The runtime warns if it has no sandbox. That is a fact about the machine, so one command says it once.
fn pass_on_warning(errors: &str) {
    static SAID: Once = Once::new();
    if let Some(warning) = errors.lines().find_map(|line| line.strip_prefix("dtl: warning: ")) {
        SAID.call_once(|| dtl_diagnostic::report(&[Diagnostic::warning(warning)]));
    }
}

/// The compiled runtime. It takes longer to compile than most units, so it is kept in the user's cache if that works.
fn runtime_object(unit: &Unit, platform: &Platform, folder: &Path) -> Result<PathBuf, Diagnostic> {
    let (text, mut command) = (emit::observing_runtime(unit.target) + platform.start_up, platform.toolchain.compiler());
    command.args(&platform.runtime_flags);
    let mut hasher = DefaultHasher::new();
    (&text, format!("{command:?}"), std::env::consts::ARCH).hash(&mut hasher);
    let cached = cache_folder().map(|cache| cache.join(format!("runtime-{:016x}.o", hasher.finish())));
    let (source, object) = (folder.join("runtime.c"), folder.join("runtime.o"));
    if cached.as_ref().is_some_and(|cached| std::fs::copy(cached, &object).is_ok_and(|size| size > 0)) {
        return Ok(object);
    }
    std::fs::write(&source, text).map_err(temporary_error)?;
    command.env("TMPDIR", folder).args(["-c", "-w"]).arg(&source).arg("-o").arg(&object);
    if let Some(messages) = complaints(&mut command)? {
        return Err(build_error(&messages));
    }
    if let Some(cached) = cached {
        // Without a cache the next run is only slower.
        let _ = std::fs::read(&object).and_then(|bytes| store(&bytes, &cached));
    }
    Ok(object)
}
