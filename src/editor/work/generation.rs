//! Does what `dtlgen` would, to a table as the editor has it.

use std::path::{Path, PathBuf};

use super::Snapshot;
use super::coverage::{search, tables_of};
use super::loading::Loaded;
use crate::editor::error::Refusal;
use crate::editor::files::{FileKind, Inputs};
use crate::generate::{self, Job, Options};
use crate::project::resolve;
use crate::report::generation::summary;
use crate::table::Table;
use dtl_diagnostic::Diagnostic;
use dtl_smt::SolverKind;

pub enum Wish {
    RowsFor(String),
    Migration,
}

pub struct NewText {
    pub table: PathBuf,
    /// `None` if there was no table.
    pub old: Option<String>,
    pub new: String,
    pub summary: String,
}

/// `file` is a table or a source. Writes nothing.
pub fn generate(file: &Path, wish: &Wish, snapshot: &Snapshot) -> Result<NewText, Refusal> {
    let is_table = FileKind::of(file) == FileKind::Table;
    let path = if is_table { file.to_owned() } else { table_for(file, wish, snapshot) };
    snapshot.trust.permit(&path).ok_or(Refusal::Untrusted)?;
    let old = snapshot.files.table_text(&path)?;
    let table = Table::parse(&path, old.as_deref().unwrap_or_default())?;
    let source = if is_table { table.unit.clone() } else { file.to_owned() };
    if let Some((unsaved, _)) = snapshot.files.unsaved_sources().first()
        && Loaded::new(&table, snapshot, &mut Inputs::default()).is_ok_and(|loaded| !loaded.is_saved())
    {
        return Err(Refusal::Unsaved(unsaved.to_path_buf()));
    }
    let job = Job {
        toolchain: snapshot.toolchain.clone(),
        // A table would name an absolute path as it is, and then work on this machine only.
        source: pathdiff::diff_paths(resolve(&source), resolve(Path::new("."))).unwrap_or(source),
        cflags: Vec::new(),
        table: path.clone(),
        existing: old.clone(),
        linking: Default::default(),
    };
    let generated = generate::generate(&job, &options(wish), &|_, _| {})?;
    match wish {
        Wish::RowsFor(name) if generated.functions.is_empty() => {
            Err(Diagnostic::error(format!("{} defines no function `{name}`", job.source.display())).into())
        }
        _ => Ok(NewText { table: path, old, summary: summary(&generated), new: generated.text }),
    }
}

/// The one that has the function's section, or any of the source's, or a new one beside it.
fn table_for(source: &Path, wish: &Wish, snapshot: &Snapshot) -> PathBuf {
    let lacks_section = |table: &Table| {
        !table.syntax.sections().any(|section| matches!(wish, Wish::RowsFor(name) if *name == section.name.text))
    };
    let best = tables_of(source, search(snapshot), snapshot).into_iter().min_by_key(lacks_section);
    best.map_or_else(|| source.with_extension("dtl"), |table| table.path().to_owned())
}

fn options(wish: &Wish) -> Options {
    let function = match wish {
        Wish::RowsFor(name) => glob::Pattern::new(&glob::Pattern::escape(name)).ok(),
        Wish::Migration => None,
    };
    Options {
        functions: function.into_iter().collect(),
        migrate: matches!(wish, Wish::Migration),
        ..Options::usual(SolverKind::find())
    }
}
