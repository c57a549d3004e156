//! Opens a job's table, gives it the directives that it lacks, and loads its unit.

use std::path::Path;

use super::{Job, regions};
use crate::goals::criteria::{self, Criterion};
use crate::project::as_seen_from;
use crate::table::{self, Additions, Table};
use dtl_c::{LinkedTexts, LoadOptions, Unit};
use dtl_diagnostic::Diagnostic;

/// The table with its directives in place, and its unit.
pub(super) fn open(
    job: &Job,
    criteria: &[Criterion],
    linked_texts: &LinkedTexts,
) -> Result<(Table, Unit), Vec<Diagnostic>> {
    if job.source.is_dir() {
        let hint = format!("name the C files in it, as in `dtlgen {}`", job.source.join("*.c").display());
        return Err(Diagnostic::error(format!("{} is a folder", job.source.display())).hint(hint).into());
    } else if !job.source.is_file() {
        return Err(Diagnostic::error(format!("there is no file {}", job.source.display())).into());
    }
    let from_table = |path: &Path| as_seen_from(&job.table, path);
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let existing = job.existing.as_deref().map(|text| Table::parse(&job.table, text)).transpose()?;
    let is_new = existing.as_ref().is_none_or(|table| table.syntax == Default::default());
    // First the shared file, since the table need not repeat what that says.
    let names = Additions {
        unit: text(&from_table(&job.source)),
        shared_file: job.linking.shared_file.as_deref().map(text),
        ..Additions::default()
    };
    let table = Table::parse(&job.table, table::merge(existing.as_ref(), &names).text)?;
    // A table of an earlier release gets no line that could fail its build.
    let remembered = criteria::with_those_of(&table, &[])?;
    let remembers = is_new || !remembered.is_empty();
    let criteria = criteria.iter().filter(|own| remembers && **own != Criterion::Branch && !remembered.contains(own));
    let rest = Additions {
        cflags: table::map_flag_paths(&job.cflags, from_table),
        links: job.linking.links.clone(),
        checks: if is_new && table.checks == Default::default() { vec!["leaks", "overruns"] } else { Vec::new() },
        criteria: criteria.map(|own| own.name()).collect(),
        ..Additions::default()
    };
    let table = table.with_text(table::merge(Some(&table), &rest).text)?;
    if table.unit.canonicalize().ok() != job.source.canonicalize().ok() {
        let message = format!("this table tests {}, not {}", table.unit.display(), job.source.display());
        return Err(Diagnostic::error(message)
            .in_file(&job.table)
            .hint("name another table with -o, or correct its `unit` line")
            .into());
    }
    let load = |table: &Table| {
        table.load_unit_with(&LoadOptions { linked_texts: linked_texts.clone(), ..table.load_options(&job.toolchain) })
    };
    let unit = load(&table)?;
    let compiler = (!unit.target.is_host()).then(|| unit.toolchain.command());
    let regions = if is_new { regions::guess(&unit) } else { Vec::new() };
    if compiler.is_none() && regions.is_empty() {
        return Ok((table, unit));
    }
    let table =
        table.with_text(table::merge(Some(&table), &Additions { compiler, regions, ..Additions::default() }).text)?;
    let unit = if table.regions == unit.regions { unit } else { load(&table)? };
    Ok((table, unit))
}
