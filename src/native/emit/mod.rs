//! Writes a suite as one C file: a prelude, the unit, the stubs, the tests and the runtime.

mod answer;
mod expectation;
mod heap;
mod input;
mod lvalue;
mod other_builds;
mod permissions;
mod question;
mod runtime;
mod spelling;
mod stubs;
mod surroundings;
mod test;
mod text;
mod variadic;
mod weak;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

pub use question::{Asked, Form, Owner, Question, Symbol, Targets, shown_member};
pub use runtime::observing_runtime;

use crate::table::{Section, Suite, Test};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_ir::{EnumId, TypeId};
use stubs::Stubs;
use surroundings::Storage;
use test::TestWriter;
use text::{Code, c_string, comment};

/// In the first line of every test program.
pub const SIGNATURE: &str = "written by dtlc";

/// What the finished program reports through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Framework {
    /// CUnit: link with -lcunit
    #[default]
    Cunit,
    /// The Test Anything Protocol: needs no library
    Tap,
}

/// The whole test program. It includes the unit by its path from `folder`, where it is to be saved.
pub fn translate(suite: &Suite, unit: &Unit, framework: Framework, folder: &Path) -> Result<String, Diagnostic> {
    let readings = other_builds::read(suite, unit);
    let mut emitter = Emitter::new(suite, unit, &readings, false);
    let tests = suite.sections.iter().flat_map(|section| section.tests.iter().map(move |test| (section, test)));
    let (tests, _) = emitter.tests(tests.map(|(section, test)| (section, test, !test.is_skipped())))?;
    let folder = real_path(folder)?;
    let relative = |path: &Path| {
        let path = real_path(path)?;
        Ok(pathdiff::diff_paths(&path, &folder).unwrap_or(path))
    };
    let libraries = if framework == Framework::Cunit { "-lcunit -lm" } else { "-lm" };
    let heading = format!(
        "/* The tests of {}, {SIGNATURE}. Edit the table and not this file.\n   \
         Build it with the unit's own flags: cc $(CFLAGS) FILE.c {libraries} */\n\n",
        comment(&emitter.table_name())
    );
    let program = emitter.program(&emitter.includes(relative)?, &tests);
    Ok(heading + &program + &runtime::text(framework, emitter.needs(), unit))
}

/// A test program without its runtime, which also shows the value of each `?`.
#[derive(Debug)]
pub struct Harness {
    pub text: String,
    /// The same lines with the unit's path spelled in another way. A value that depends on `__FILE__` then differs
    /// between two builds, as it will between two machines.
    pub varied_text: String,
    /// What the compiler needs after the table's own flags.
    pub flags: Vec<String>,
    /// One for each test.
    pub asked: Vec<Asked>,
    pub symbols: Vec<Symbol>,
    /// For each test, the lines between the braces of its function, counted from 0.
    pub bodies: Vec<Range<usize>>,
}

impl Harness {
    /// Every one of `tests` runs, pending or not. It is to be linked with [`observing_runtime`].
    pub fn new(suite: &Suite, unit: &Unit, tests: &[(&Section, &Test)]) -> Result<Self, Diagnostic> {
        let readings = other_builds::read(suite, unit);
        let mut emitter = Emitter::new(suite, unit, &readings, true);
        let (mut tests, asked) = emitter.tests(tests.iter().map(|&(section, test)| (section, test, true)))?;
        let symbols = question::symbols(unit, &mut tests);
        let detour = |path: &Path| Ok(Path::new("/./").join(real_path(path)?.strip_prefix("/").unwrap_or(path)));
        let text = emitter.program(&emitter.includes(real_path)?, &tests);
        let varied_text = emitter.program(&emitter.includes(detour)?, &tests);
        // The source cannot tell the compiler these things for the linked files.
        let mut flags: Vec<_> = emitter.stubs.watched_builtins().map(|name| format!("-fno-builtin-{name}")).collect();
        if !other_builds::depends_on_optimisation(unit) {
            flags.push("-O0".to_owned());
        }
        Ok(Self { bodies: test::bodies(&text), text, varied_text, flags, asked, symbols })
    }
}

/// What all the tests of a file share, gathered while they are written.
struct Emitter<'a> {
    suite: &'a Suite,
    unit: &'a Unit,
    is_observing: bool,
    /// The unit's names, which a local variable of a test must not hide.
    file_scope_names: FxHashSet<String>,
    stubs: Stubs<'a>,
    storage: Storage,
    /// The enums whose constants a failure may have to print.
    enums: Vec<EnumId>,
    variadics: Vec<variadic::Variadic>,
    watches_registers: bool,
    /// The weak symbols that some test takes away.
    absent_symbols: BTreeSet<String>,
}

impl<'a> Emitter<'a> {
    fn new(suite: &'a Suite, unit: &'a Unit, other_readings: &'a [Unit], is_observing: bool) -> Self {
        let types = &unit.program.types;
        let aliases = (0..types.count()).filter_map(|index| types.get(TypeId::new(index)).alias.clone());
        Self {
            suite,
            unit,
            is_observing,
            file_scope_names: unit.names().into_iter().chain(aliases).collect(),
            stubs: Stubs::new(suite, unit, other_readings),
            storage: Storage::default(),
            enums: Vec::new(),
            variadics: Vec::new(),
            watches_registers: false,
            absent_symbols: BTreeSet::new(),
        }
    }

    fn table_name(&self) -> String {
        self.suite.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Writes a function for each test that is to run, and the list of them all.
    fn tests<'t>(
        &mut self,
        tests: impl Iterator<Item = (&'t Section, &'t Test, bool)>,
    ) -> Result<(Code, Vec<Asked>), Diagnostic> {
        let (mut code, mut list, mut asked) = (Code::default(), Vec::new(), Vec::new());
        for (number, (section, test, is_run)) in (1..).zip(tests) {
            let function = if is_run { format!("dtl_test_{number}") } else { "0".to_owned() };
            if is_run {
                asked.push(TestWriter::new(self, test, &mut code).write(&function));
            }
            let title = match (section.function, test.steps.last()) {
                (Some(_), Some(step)) => &step.title,
                _ => &section.name,
            };
            let tags: String = test.tags.iter().map(|tag| format!("@{tag} ")).collect();
            let [section, title, tags] = [&section.name, title, &tags].map(|text| c_string(text::field(text)));
            let (line, is_pending) = (test.location.line, u8::from(test.is_pending()));
            list.push(format!("{{ {section}, {title}, {tags}, {line}, {is_pending}, {function} }},"));
        }
        if !self.unit.target.is_x86_64 && (self.watches_registers || self.stubs.intercepts()) {
            let message = "`$reads`, `$writes` and stubs for functions that the program defines work on x86-64 only";
            return Err(Diagnostic::error(message).in_file(&self.suite.path).hint("run these rows on x86-64"));
        }
        code.line(format!("const char dtl_table[] = {};", c_string(text::field(&self.table_name()))));
        code.line(format!("const int dtl_permissions = {};", permissions::for_real_functions(self.stubs.made_real())));
        code.list("const struct dtl_test dtl_tests[]", list, "{ 0, 0, 0, 0, 0, 0 }");
        let mut maps: Vec<_> = self.suite.maps.iter().filter(|map| map.size > 0).collect();
        maps.sort_by_key(|map| map.address);
        let maps = maps.iter().map(|map| format!("{{ {:#X}, {:#X} }},", map.address, map.size));
        code.list("const struct dtl_range dtl_maps[]", maps, "{ 0, 0 }");
        Ok((code, asked))
    }

    fn includes(&self, spell: impl Fn(&Path) -> Result<PathBuf, Diagnostic>) -> Result<String, Diagnostic> {
        let line = |path: &PathBuf| match spell(path)?.to_str().filter(|text| !text.contains(['"', '\n', '\r'])) {
            // A line splice keeps two question marks from starting a trigraph.
            Some(text) => Ok(format!("#include \"{}\"\n", text.replace("??", "?\\\n?\\\n"))),
            None => Err(Diagnostic::error(
                "C cannot #include a path with a quote, a line break or bytes that are not UTF-8",
            )
            .in_file(path)
            .hint("rename the file or its folder")),
        };
        [&self.suite.unit].into_iter().chain(&self.suite.includes).map(line).collect()
    }

    /// The whole program except for the runtime.
    fn program(&self, includes: &str, tests: &Code) -> String {
        let mut code = Code::default();
        code.verbatim(runtime::PRELUDE);
        if self.is_observing {
            code.verbatim(runtime::OBSERVING_PRELUDE);
        }
        code.heading("The unit");
        self.before_unit(&mut code);
        self.redirect_weak_symbols(&mut code);
        code.verbatim(includes);
        code.blank();
        self.after_unit(&mut code);
        self.define_weak_pointers(&mut code);
        self.stubs.define(&mut code);
        code.heading("The tests");
        for &id in &self.enums {
            let constants = &self.unit.program.types.enums[id.index()].constants;
            let entries = constants
                .iter()
                .map(|(name, value)| format!("{{ {}, {} }},", c_string(name), spelling::integer_literal(*value)));
            code.list(&format!("static const struct dtl_constant dtl_enum_{}[]", id.0), entries, "{ 0, 0 }");
        }
        for (number, variadic) in self.variadics.iter().enumerate() {
            variadic.define_sites(self.unit, number, &mut code);
        }
        code.verbatim(tests.as_str());
        code.into_string()
    }

    fn needs(&self) -> runtime::Needs {
        runtime::Needs {
            checks_extras: !self.variadics.is_empty(),
            interposes: self.stubs.takes_symbols(),
            intercepts: self.stubs.intercepts(),
            watches_registers: self.watches_registers,
            watches_heap: self.suite.watches_heap,
        }
    }
}

/// The absolute path, with symbolic links to folders resolved so that a relative path with `..` can be made from it.
/// A link to a file is kept, because the compiler looks for that file's includes beside the link.
fn real_path(path: &Path) -> Result<PathBuf, Diagnostic> {
    let path = Path::new(".").join(path);
    let resolved = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.is_dir() => folder.canonicalize().map(|folder| folder.join(name)),
        _ => path.canonicalize(),
    };
    resolved.map_err(|error| Diagnostic::error(format!("cannot find {}: {error}", path.display())))
}
