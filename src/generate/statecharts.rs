//! Brings the scenarios of a table's models up to date, so that the search finds them among the existing tests.

use crate::table::{self, Suite, Table};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_statechart::Expansion;

pub(super) fn expand(table: Table, unit: &mut Unit) -> Result<(Table, Suite, Expansion), Vec<Diagnostic>> {
    let expansion = dtl_statechart::expand(&table.source, &table.syntax)?;
    let text = expansion.applied_to(&table.source, &table.syntax);
    let expanded = if text == table.text() { None } else { Some(table.with_text(text)?) };
    match table::check(expanded.as_ref().unwrap_or(&table), unit) {
        Ok(suite) => Ok((expanded.unwrap_or(table), suite, expansion)),
        Err(errors) if expansion.summary.is_empty() => Err(errors),
        // The new text is not written, so the mistakes are shown where they stand in the old one.
        Err(errors) => {
            let syntax = expansion.tree(&table.source, &table.syntax);
            Err(table::check(&Table { syntax, ..table }, unit).err().unwrap_or(errors))
        }
    }
}
