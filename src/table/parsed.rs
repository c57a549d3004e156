//! A table that has been parsed, with what its directives say about reading the C file.

use std::path::{Path, PathBuf};

use dtl_grammar::{Contract, Directive, DirectiveKind, File, Section, Span};
use itertools::Itertools;

use super::directives::Directives;
use super::{MemoryChecks, Runner, Suite, file, flags};
use dtl_c::{Link, Toolchain};
use dtl_diagnostic::{Diagnostic, Source};
use dtl_vm::UnfinishedConstructor;

/// Of a file that tables `use`. It is not `dtl`, so that a Makefile's `*.dtl` finds only tables.
pub const SHARED_EXTENSION: &str = "dtli";

/// Paths are absolute or relative to the current directory of this process.
#[derive(Clone, Debug)]
pub struct Table {
    pub source: Source,
    pub syntax: File,
    /// From `unit`, or else the C file of the same stem. A caller may replace it, as `--unit` does.
    pub unit: PathBuf,
    /// It takes the place of `$CC`.
    pub compiler: Option<Toolchain>,
    pub runner: Option<Runner>,
    pub regions: Vec<dtl_c::Region>,
    /// As the table spells them, so that paths in them are relative to its folder.
    pub cflags: Vec<String>,
    /// For a caller to fill from the command line. Paths in them are relative to the current directory.
    pub extra_cflags: Vec<String>,
    pub includes: Vec<PathBuf>,
    /// Their flags are like `cflags`. See [`Self::links`].
    pub(crate) links: Vec<Link>,
    pub checks: MemoryChecks,
    /// The files that it uses, each with the line that says so. The fields above include what those say.
    pub shared: Vec<(Span, Table)>,
    /// Its sources and flags are not those that its text names: see [`Self::relocated`].
    pub(crate) is_relocated: bool,
}

type Opened = (Table, dtl_c::Unit, Suite);

impl Table {
    pub fn read(path: &Path) -> Result<Self, Vec<Diagnostic>> {
        Self::parse(path, file::read_text(path)?)
    }

    /// The file need not exist: its path only locates the unit and names the text in messages.
    pub fn parse(path: &Path, text: impl Into<String>) -> Result<Self, Vec<Diagnostic>> {
        let is_shared = path.extension().is_some_and(|extension| extension == SHARED_EXTENSION);
        let (table, errors) = Self::parse_what_is_sound(path, text.into(), is_shared);
        if errors.is_empty() { Ok(table) } else { Err(errors) }
    }

    /// The same table after an edit, for the same unit and flags.
    pub fn with_text(&self, text: String) -> Result<Self, Vec<Diagnostic>> {
        let (unit, extra_cflags, is_relocated) = (self.unit.clone(), self.extra_cflags.clone(), self.is_relocated);
        let mut table = Self { unit, extra_cflags, is_relocated, ..Self::parse(self.path(), text)? };
        if is_relocated {
            (table.cflags, table.includes, table.links) =
                (self.cflags.clone(), self.includes.clone(), self.links.clone());
        }
        Ok(table)
    }

    /// The same table for other copies of its files, also after an edit. `place` gives the absolute path of the copy of a
    /// file or a folder, or `None` if there is to be none. A header of which there is no copy is found where it was.
    pub fn relocated(&self, place: &dyn Fn(&Path) -> Option<PathBuf>) -> Self {
        let moved = |cflags: &[String]| {
            let from_here = |path: &Path| Path::new(".").join(self.directory()).join(path);
            let folders =
                flags::options_of(cflags).filter_map(|option| Some(option.concat().strip_prefix("-I")?.to_owned()));
            let beside = std::path::absolute(&self.unit)
                .ok()
                .and_then(|unit| Some(unit.parent()?.to_string_lossy().into_owned()));
            let fallbacks = beside.into_iter().chain(folders).flat_map(|folder| ["-idirafter".to_owned(), folder]);
            let moved = flags::map_all_flag_paths(cflags, |path| place(&from_here(path)).unwrap_or(path.to_owned()));
            moved.into_iter().chain(fallbacks).collect()
        };
        let link = |link: Link| Some(Link { path: place(&link.path)?, cflags: moved(&link.cflags) });
        Self {
            unit: place(&self.unit).unwrap_or(self.unit.clone()),
            cflags: moved(&self.cflags),
            includes: self.includes.iter().map(|path| place(path).unwrap_or(path.clone())).collect(),
            links: self.links().into_iter().filter_map(link).collect(),
            is_relocated: true,
            ..self.clone()
        }
    }

    /// Reads a table, loads its unit and checks one against the other. A line with a syntax error does not hide the
    /// mistakes in the other lines.
    pub fn open(
        path: &Path,
        unit: Option<&Path>,
        extra_cflags: &[String],
        toolchain: &Toolchain,
    ) -> Result<(Self, dtl_c::Unit, Suite), Vec<Diagnostic>> {
        let (opened, errors) = Self::open_what_fits(path, unit, extra_cflags, toolchain)?;
        if errors.is_empty() { Ok(opened) } else { Err(errors) }
    }

    /// The same, but the rows and sections that do not fit the unit are only left out. Also gives their errors.
    pub fn open_what_fits(
        path: &Path,
        unit: Option<&Path>,
        extra_cflags: &[String],
        toolchain: &Toolchain,
    ) -> Result<(Opened, Vec<Diagnostic>), Vec<Diagnostic>> {
        let (mut table, mut errors) = Self::parse_what_is_sound(path, file::read_text(path)?, false);
        table.unit = unit.map_or(table.unit, Path::to_owned);
        table.extra_cflags = extra_cflags.to_vec();
        // Without one of these lines, the others would be blamed for the names that it gives.
        let first_block = table.syntax.blocks.first().map_or(usize::MAX, |block| block.span().start);
        let is_needed = |error: &Diagnostic| {
            error.location.as_ref().filter(|location| location.path == path).is_none_or(|location| {
                let line = &table.text()[table.source.line_span(location.line)];
                location.span.start < first_block || line.trim_start().starts_with("let ")
            })
        };
        if errors.iter().any(is_needed) {
            return Err(errors);
        }
        let checked =
            table.load_unit(toolchain).and_then(|mut unit| Ok((super::check_what_fits(&table, &mut unit)?, unit)));
        match checked {
            Ok(((suite, misfits), unit)) if errors.is_empty() => return Ok(((table, unit, suite), misfits)),
            Ok(((_, more), _)) | Err(more) => errors.extend(more),
        }
        errors.sort_by_key(|error| error.location.as_ref().map(|location| location.span.start));
        Err(errors)
    }

    pub(crate) fn parse_what_is_sound(path: &Path, text: String, is_shared: bool) -> (Self, Vec<Diagnostic>) {
        let (syntax, errors) = dtl_grammar::parse(&text);
        let source = Source::new(path, text);
        let Directives { unit, compiler, runner, regions, cflags, includes, links, checks, shared, errors: more } =
            Directives::read(&source, &syntax, is_shared);
        let errors = errors.into_iter().map(|error| error.locate(&source)).chain(more).collect();
        let unit = unit.unwrap_or_else(|| path.with_extension("c"));
        let extra_cflags = Vec::new();
        (
            Self {
                source,
                syntax,
                unit,
                compiler,
                runner,
                regions,
                cflags,
                extra_cflags,
                includes,
                links,
                checks,
                shared,
                is_relocated: false,
            },
            errors,
        )
    }

    /// The sources to link, once each. A shared file names the unit too, for the sake of the other tables.
    pub fn links(&self) -> Vec<Link> {
        let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let own: Vec<PathBuf> = self.includes.iter().chain([&self.unit]).map(|path| identity(path)).collect();
        let links = self.links.iter().filter(|link| !own.contains(&identity(&link.path)));
        links.unique_by(|link| identity(&link.path)).cloned().collect()
    }

    /// Those of the files that it uses and then its own, each with the file that it stands in.
    pub fn directives(&self) -> impl Iterator<Item = (&Table, &Directive)> {
        let files = self.shared.iter().map(|(_, shared)| shared).chain([self]);
        files.flat_map(|file| file.syntax.directives.iter().map(move |directive| (file, directive)))
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// With the section's header.
    pub fn contract_lines<'a>(&'a self, section: &'a Section) -> impl Iterator<Item = &'a str> {
        let spans = section.contracts.iter().map(|contract| match contract {
            Contract::AlwaysGiven { span, .. } | Contract::Exclude { span, .. } => *span,
            Contract::Assume(condition) | Contract::Ensure(condition) => condition.span,
            Contract::Step(step) => step.span,
        });
        [section.header].into_iter().chain(spans).map(|span| span.text(self.text()))
    }

    /// The folder that paths in the table start from. Empty for the current directory.
    pub fn directory(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    pub fn load_options(&self, toolchain: &Toolchain) -> dtl_c::LoadOptions {
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let with_extras = |own: &[String]| [own, &flags::map_flag_paths(&self.extra_cflags, absolute)].concat();
        dtl_c::LoadOptions {
            toolchain: self.compiler.as_ref().unwrap_or(toolchain).clone(),
            regions: self.regions.clone(),
            common_layouts: Vec::new(),
            linked_texts: Default::default(),
            has_interrupt_point: self.text().contains(&format!("{}(", dtl_c::INTERRUPT_POINT)),
            source: self.unit.clone(),
            directory: self.directory().to_owned(),
            cflags: with_extras(&self.cflags),
            includes: self.includes.clone(),
            links: self.links().into_iter().map(|link| Link { cflags: with_extras(&link.cflags), ..link }).collect(),
        }
    }

    /// Loads the C file. A source that is missing is blamed on the line that names it.
    pub fn load_unit(&self, toolchain: &Toolchain) -> Result<dtl_c::Unit, Vec<Diagnostic>> {
        self.load_unit_with(&self.load_options(toolchain))
    }

    /// The same, with options that start from [`Self::load_options`].
    pub fn load_unit_with(&self, options: &dtl_c::LoadOptions) -> Result<dtl_c::Unit, Vec<Diagnostic>> {
        let mut unit = self.read_unit_with(options)?;
        self.run_constructors(&mut unit);
        Ok(unit)
    }

    /// The same, but none of the unit's code is run. That is enough to check the table, and not to replay it.
    pub(crate) fn read_unit_with(&self, options: &dtl_c::LoadOptions) -> Result<dtl_c::Unit, Vec<Diagnostic>> {
        let sources = std::iter::once(&self.unit).chain(&self.includes).chain(self.links.iter().map(|link| &link.path));
        let missing: Vec<_> = sources.filter(|path| !path.is_file()).map(|path| self.missing_source(path)).collect();
        if !missing.is_empty() {
            return Err(missing);
        }
        dtl_c::Unit::load(options).map_err(|error| {
            let file = if self.path().is_file() { self.path() } else { &self.unit };
            let diagnostic = Diagnostic::error(error.to_string().trim_end()).in_file(file);
            vec![match error {
                dtl_c::LoadError::Rejected { .. } => {
                    diagnostic.hint("give the flags that the unit needs in a `cflags \"...\"` line, or after `--`")
                }
                _ => diagnostic,
            }]
        })
    }

    /// Every row starts from the state that the constructors leave, as it does in the test program.
    fn run_constructors(&self, unit: &mut dtl_c::Unit) {
        let is_real = |function: &dtl_ir::Function| {
            self.directives().any(|(_, directive)| {
                matches!(&directive.kind, DirectiveKind::Real(names) if names.iter().any(|name| name.text == function.name))
            })
        };
        if let Err(UnfinishedConstructor { function, span, reason }) =
            dtl_vm::run_constructors(&mut unit.program, &is_real)
        {
            let name = &unit.program.function(function).name;
            let message = format!(
                "cannot follow the constructor `{name}` ({reason}), so a row must set what it reads of the variables that constructors use"
            );
            unit.warnings.insert(0, dtl_c::Warning { span, message, function: None });
        }
    }

    fn missing_source(&self, path: &Path) -> Diagnostic {
        let mut names = self.directives().flat_map(|(file, directive)| {
            let names = match &directive.kind {
                DirectiveKind::Unit(name) => std::slice::from_ref(name),
                DirectiveKind::Include(names) | DirectiveKind::Link { sources: names, .. } => names,
                _ => &[],
            };
            names.iter().map(move |name| (file, name))
        });
        let error = Diagnostic::error(format!("cannot find the C file {}", path.display()));
        match names.find(|(file, name)| file.directory().join(&name.text) == path) {
            Some((file, name)) => {
                error.at(&file.source, name.span).hint("paths are relative to the table's own folder")
            }
            None => error
                .in_file(self.path())
                .hint("name the file under test in a `unit \"path.c\"` line, or with `--unit`"),
        }
    }
}
