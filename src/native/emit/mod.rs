//! Writes a suite as one C file: a prelude, the unit, the stubs, the tests and the runtime.

mod answer;
mod copy;
mod counters;
mod expectation;
mod framework;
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

pub use counters::{Counted, Counters};
pub use framework::Framework;
pub use question::{Asked, Form, Owner, Question, Symbol, Targets};
pub use runtime::{EMULATOR_LINKER_SCRIPT, EMULATOR_START_UP, observing_runtime};

use crate::table::{Section, Suite, Test};
use dtl_c::{Rewriting, Unit};
use dtl_diagnostic::Diagnostic;
use dtl_ir::{EnumId, TypeId};
use stubs::Stubs;
use surroundings::Storage;
use test::TestWriter;
use text::{Code, c_string, comment};

/// In the first line of every test program.
pub const SIGNATURE: &str = "written by dtlc";

/// What `dtlc` writes.
pub struct Translation {
    /// It includes the unit by its path from the folder where it is to be saved, or holds a copy of it.
    pub program: String,
    /// What to build in place of each link; empty if the links stay as they are.
    pub links: Vec<String>,
}

pub fn translate(suite: &Suite, unit: &Unit, framework: Framework, folder: &Path) -> Result<Translation, Diagnostic> {
    framework.check(suite, unit.target)?;
    let readings = other_builds::read(suite, unit);
    let mut emitter = Emitter::new(suite, unit, &readings, false, None);
    let tests = suite.sections.iter().flat_map(|section| section.tests.iter().map(move |test| (section, test)));
    let (tests, _) = emitter.tests(tests.map(|(section, test)| (section, test, !test.is_skipped())));
    let folder = real_path(folder)?;
    // gcov looks for the files that a copy names from wherever it runs.
    let relative = |path: &Path| {
        let path = real_path(path)?;
        Ok(pathdiff::diff_paths(&path, &folder).filter(|_| emitter.rewriting.is_none()).unwrap_or(path))
    };
    let heading = format!(
        "/* The tests of {}, {SIGNATURE}. Edit the table and not this file.\n   \
         Build it with the unit's own flags: cc $(CFLAGS) FILE.c {} */\n\n{}",
        comment(&emitter.table_name()),
        framework.companions(),
        framework.opening(suite)
    );
    let (mut program, links) = emitter.sources(&heading, &relative, &tests)?;
    let rest = framework.disguise(program.split_off(heading.len()));
    program += &rest;
    let users: Vec<&str> = links.iter().chain([&program]).map(String::as_str).collect();
    let runtime = runtime::text(framework, &users, unit);
    Ok(Translation { program: program + &runtime, links })
}

/// A test program without its runtime, which also shows the value of each `?`.
#[derive(Debug)]
pub struct Harness {
    pub text: String,
    /// The same lines with the unit's path spelled in another way. A value that depends on `__FILE__` then differs
    /// between two builds, as it will between two machines.
    pub varied_text: String,
    /// As in a [`Translation`].
    pub links: Vec<String>,
    /// Whether it holds a rewritten copy of the unit.
    pub is_copy: bool,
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
    pub fn new(
        suite: &Suite,
        unit: &Unit,
        tests: &[(&Section, &Test)],
        counters: Option<&Counters>,
    ) -> Result<Self, Diagnostic> {
        let readings = other_builds::read(suite, unit);
        let mut emitter = Emitter::new(suite, unit, &readings, true, counters);
        let (mut tests, asked) = emitter.tests(tests.iter().map(|&(section, test)| (section, test, true)));
        let symbols = question::symbols(unit, &mut tests);
        let detour = |path: &Path| Ok(Path::new("/./").join(real_path(path)?.strip_prefix("/").unwrap_or(path)));
        let (text, links) = emitter.sources("", &real_path, &tests)?;
        let (varied_text, _) = emitter.sources("", &detour, &tests)?;
        // The source cannot tell the compiler these things for the linked files.
        let mut flags: Vec<_> = emitter.stubs.watched_builtins().map(|name| format!("-fno-builtin-{name}")).collect();
        if !other_builds::depends_on_optimisation(unit) {
            flags.push("-O0".to_owned());
        }
        let is_copy = emitter.rewriting.is_some();
        Ok(Self { bodies: test::bodies(&text), text, varied_text, links, is_copy, flags, asked, symbols })
    }
}

/// What all the tests of a file share, gathered while they are written.
struct Emitter<'a> {
    suite: &'a Suite,
    unit: &'a Unit,
    is_observing: bool,
    /// `None` if the tests build the untouched sources.
    rewriting: Option<Rewriting>,
    counters: Option<&'a Counters>,
    /// How many loops over elements are open at most.
    deepest_loop: usize,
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
    fn new(
        suite: &'a Suite,
        unit: &'a Unit,
        other_readings: &'a [Unit],
        is_observing: bool,
        counters: Option<&'a Counters>,
    ) -> Self {
        let types = &unit.program.types;
        let aliases = (0..types.count()).filter_map(|index| types.get(TypeId::new(index)).alias.clone());
        Self {
            suite,
            unit,
            is_observing,
            rewriting: copy::rewriting(suite, unit, counters),
            counters,
            deepest_loop: 0,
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

    /// A string for the runtime to read, inside a function.
    fn text(&self, bytes: impl AsRef<[u8]>) -> String {
        if self.unit.target.is_avr() { format!("DTL_TEXT({})", c_string(bytes)) } else { c_string(bytes) }
    }

    /// Writes a function for each test that is to run, and the list of them all.
    fn tests<'t>(&mut self, tests: impl Iterator<Item = (&'t Section, &'t Test, bool)>) -> (Code, Vec<Asked>) {
        let (mut code, mut list, mut asked) = (Code::default(), Vec::new(), Vec::new());
        let is_bare = self.unit.target.is_bare;
        for (number, (section, test, is_run)) in (1..).zip(tests) {
            let function = if is_run { format!("dtl_test_{number}") } else { "0".to_owned() };
            let title = match (section.function, test.steps.last()) {
                (Some(_), Some(step)) => &step.title,
                _ => &section.name,
            };
            let tags: String = test.tags.iter().map(|tag| format!("@{tag} ")).collect();
            let [section, title, tags] = [&section.name, title, &tags].map(|text| c_string(text::field(text)));
            let rest = format!("{}, {}, {function}", test.location.line, u8::from(test.is_pending()));
            let batch = format!("#if DTL_HAS_ROW({number})");
            if is_bare {
                // With no arguments to choose tests by, there is no use for the section and the tags.
                code.line(format!("{batch}\nstatic const char dtl_title_{number}[] DTL_FLASH = {title};"));
                list.push(format!("{batch}\n    {{ \"\", DTL_IN_FLASH(dtl_title_{number}), 0, {rest} }},\n#endif"));
            } else {
                list.push(format!("{{ {section}, {title}, {tags}, {rest} }},"));
            }
            if is_run {
                asked.push(TestWriter::new(self, test, &mut code).write(&function));
            }
            if is_bare {
                code.line("#endif");
            }
        }
        code.line(format!("const char dtl_table[] = {};", c_string(text::field(&self.table_name()))));
        if !is_bare {
            let permissions = permissions::for_real_functions(self.stubs.made_real());
            code.line(format!("const int dtl_permissions = {permissions};"));
        }
        code.line(format!("dtl_size dtl_index[{}];", self.deepest_loop + 1));
        self.counters.iter().for_each(|counters| counters.define_arrays(&mut code));
        code.list("const struct dtl_test dtl_tests[]", list, "{ 0, 0, 0, 0, 0, 0 }");
        let mut maps: Vec<_> = self.suite.maps.iter().filter(|map| map.size > 0).collect();
        maps.sort_by_key(|map| map.address);
        let maps = maps.iter().map(|map| format!("{{ {:#X}, {:#X} }},", map.address, map.size));
        code.list("const struct dtl_range dtl_maps[]", maps, "{ 0, 0 }");
        (code, asked)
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

    /// The whole program except for the runtime, and the copies of the links. `spell` gives the name of a source.
    fn sources(
        &self,
        heading: &str,
        spell: &dyn Fn(&Path) -> Result<PathBuf, Diagnostic>,
        tests: &Code,
    ) -> Result<(String, Vec<String>), Diagnostic> {
        let mut code = Code::default();
        code.verbatim(heading);
        code.verbatim(&runtime::prelude(self.unit.target));
        if self.is_observing {
            code.verbatim(runtime::OBSERVING_PRELUDE);
        }
        code.heading("The unit");
        self.before_unit(&mut code);
        self.redirect_weak_symbols(&mut code);
        let (rest, name) = (self.rest(tests), |path: &Path| spell(path).unwrap_or_else(|_| path.to_owned()));
        match &self.rewriting {
            None => code.verbatim(&self.includes(spell)?),
            Some(rewriting) => {
                self.copy_of_unit(rewriting, &name, &mut code);
                code.verbatim(&self.unit.definitions_for(&rest));
            }
        }
        code.blank();
        Ok((code.into_string() + &rest, self.copies_of_links(&name)))
    }

    /// What follows the unit.
    fn rest(&self, tests: &Code) -> String {
        let mut code = Code::default();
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
