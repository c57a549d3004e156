//! A table that has been parsed, with what its directives say about reading the C file.

use std::path::{Path, PathBuf};

use dtl_grammar::{DirectiveKind, File, Span, SyntaxError, Word};

use super::{Suite, file, flags};
use dtl_c::Toolchain;
use dtl_diagnostic::{Diagnostic, Source};
use dtl_vm::UnfinishedConstructor;

/// Paths are absolute or relative to the current directory of this process.
#[derive(Clone, Debug)]
pub struct Table {
    pub source: Source,
    pub syntax: File,
    /// From `unit`, or else the C file of the same stem. A caller may replace it, as `--unit` does.
    pub unit: PathBuf,
    /// As the table spells them, so that paths in them are relative to its folder.
    pub cflags: Vec<String>,
    /// For a caller to fill from the command line. Paths in them are relative to the current directory.
    pub extra_cflags: Vec<String>,
    pub includes: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self, Vec<Diagnostic>> {
        Self::parse(path, file::read_text(path)?)
    }

    /// The file need not exist: its path only locates the unit and names the text in messages.
    pub fn parse(path: &Path, text: impl Into<String>) -> Result<Self, Vec<Diagnostic>> {
        let (table, errors) = Self::parse_what_is_sound(path, text.into());
        if errors.is_empty() { Ok(table) } else { Err(errors) }
    }

    /// The same table after an edit, for the same unit and flags.
    pub fn with_text(&self, text: String) -> Result<Self, Vec<Diagnostic>> {
        Ok(Self { unit: self.unit.clone(), extra_cflags: self.extra_cflags.clone(), ..Self::parse(self.path(), text)? })
    }

    /// Reads a table, loads its unit and checks one against the other. A line with a syntax error does not hide the
    /// mistakes in the other lines.
    pub fn open(
        path: &Path,
        unit: Option<&Path>,
        extra_cflags: &[String],
        toolchain: &Toolchain,
    ) -> Result<(Self, dtl_c::Unit, Suite), Vec<Diagnostic>> {
        let (mut table, mut errors) = Self::parse_what_is_sound(path, file::read_text(path)?);
        table.unit = unit.map_or(table.unit, Path::to_owned);
        table.extra_cflags = extra_cflags.to_vec();
        // Without one of these lines, the others would be blamed for the names that it gives.
        let first_block = table.syntax.blocks.first().map_or(usize::MAX, |block| block.span().start);
        let is_needed = |error: &Diagnostic| {
            error.location.as_ref().is_none_or(|location| {
                let line = &table.text()[table.source.line_span(location.line)];
                location.span.start < first_block || line.trim_start().starts_with("let ")
            })
        };
        if errors.iter().any(is_needed) {
            return Err(errors);
        }
        let checked = table.load_unit(toolchain).and_then(|mut unit| Ok((super::check(&table, &mut unit)?, unit)));
        match checked {
            Ok((suite, unit)) if errors.is_empty() => return Ok((table, unit, suite)),
            Ok(_) => {}
            Err(more) => errors.extend(more),
        }
        errors.sort_by_key(|error| error.location.as_ref().map(|location| location.span.start));
        Err(errors)
    }

    fn parse_what_is_sound(path: &Path, text: String) -> (Self, Vec<Diagnostic>) {
        let (syntax, mut errors) = dtl_grammar::parse(&text);
        let beside = |name: &Word| path.parent().unwrap_or(Path::new("")).join(&name.text);
        let (mut unit, mut cflags, mut includes, mut links) = (None, Vec::new(), Vec::new(), Vec::new());
        let mut refuse = |span: Span, message: &str, hint: &str| {
            errors.push(SyntaxError { span, message: message.to_owned(), hint: Some(hint.to_owned()) });
        };
        for directive in &syntax.directives {
            match &directive.kind {
                DirectiveKind::Unit(_) if unit.is_some() => {
                    refuse(directive.span, "a table has one unit", "name other sources with `link`");
                }
                DirectiveKind::Unit(name) => unit = Some(beside(name)),
                DirectiveKind::Cflags(words) => match shlex::split(&words.text) {
                    Some(words) => cflags.extend(words),
                    None => {
                        refuse(words.span, "a quote in these flags is never closed", "they are split as by a shell")
                    }
                },
                DirectiveKind::Include(names) => includes.extend(names.iter().map(beside)),
                DirectiveKind::Link(names) => links.extend(names.iter().map(beside)),
                DirectiveKind::Real(_) | DirectiveKind::Map { .. } => {}
                DirectiveKind::Setup(_) | DirectiveKind::Handlers(_) | DirectiveKind::After { .. } => {}
            }
        }
        let source = Source::new(path, text);
        let errors = errors.into_iter().map(|error| error.locate(&source)).collect();
        let unit = unit.unwrap_or_else(|| path.with_extension("c"));
        (Self { source, syntax, unit, cflags, extra_cflags: Vec::new(), includes, links }, errors)
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// The folder that paths in the table start from. Empty for the current directory.
    pub fn directory(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    pub fn load_options(&self, toolchain: &Toolchain) -> dtl_c::LoadOptions {
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        dtl_c::LoadOptions {
            toolchain: toolchain.clone(),
            source: self.unit.clone(),
            directory: self.directory().to_owned(),
            cflags: [self.cflags.clone(), flags::map_flag_paths(&self.extra_cflags, absolute)].concat(),
            includes: self.includes.clone(),
            links: self.links.clone(),
        }
    }

    /// Loads the C file. A source that is missing is blamed on the line that names it.
    pub fn load_unit(&self, toolchain: &Toolchain) -> Result<dtl_c::Unit, Vec<Diagnostic>> {
        let sources = std::iter::once(&self.unit).chain(&self.includes).chain(&self.links);
        let missing: Vec<_> = sources.filter(|path| !path.is_file()).map(|path| self.missing_source(path)).collect();
        if !missing.is_empty() {
            return Err(missing);
        }
        let mut unit = dtl_c::Unit::load(&self.load_options(toolchain)).map_err(|error| {
            let file = if self.path().is_file() { self.path() } else { &self.unit };
            let diagnostic = Diagnostic::error(error.to_string().trim_end()).in_file(file);
            vec![match error {
                dtl_c::LoadError::Rejected { .. } => {
                    diagnostic.hint("give the flags that the unit needs in a `cflags \"...\"` line, or after `--`")
                }
                _ => diagnostic,
            }]
        })?;
        self.run_constructors(&mut unit);
        Ok(unit)
    }

    /// Every row starts from the state that the constructors leave, as it does in the test program.
    fn run_constructors(&self, unit: &mut dtl_c::Unit) {
        let is_real = |function: &dtl_ir::Function| {
            self.syntax.directives.iter().any(|directive| {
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
        let mut names = self.syntax.directives.iter().flat_map(|directive| match &directive.kind {
            DirectiveKind::Unit(name) => std::slice::from_ref(name),
            DirectiveKind::Include(names) | DirectiveKind::Link(names) => names,
            _ => &[],
        });
        let error = Diagnostic::error(format!("cannot find the C file {}", path.display()));
        match names.find(|name| self.directory().join(&name.text) == path) {
            Some(name) => error.at(&self.source, name.span).hint("paths are relative to the table's own folder"),
            None => error
                .in_file(self.path())
                .hint("name the file under test in a `unit \"path.c\"` line, or with `--unit`"),
        }
    }
}
