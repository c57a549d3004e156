//! Puts new rows into the table, runs them natively, and keeps those that do what the interpreter saw.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Drafts;
use super::existing::Existing;
use super::row::{Draft, PAGE};
use crate::native::{self, End, RecordOptions, RecordStatus, Recorded, TestId};
use crate::table::{self, Additions, Map, NewRows, Suite, Table};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_ir::{FunctionId, mask};
use dtl_vm::{Fault, Stop};

/// No row that the interpreter finished needs nearly as long.
const TIME_LIMIT: Duration = Duration::from_secs(2);

pub(super) struct Verified {
    pub text: String,
    /// By position among the drafts of tests: why each of those that were left out was.
    pub dropped: FxHashMap<usize, String>,
    pub added: usize,
    pub pending: usize,
}

pub(super) fn verify(
    table: &Table,
    unit: &mut Unit,
    functions: &[FunctionId],
    drafts: &Drafts,
    existing: &Existing,
    record: bool,
) -> Result<Verified, Vec<Diagnostic>> {
    let mut dropped = FxHashMap::default();
    let mut rows: Vec<(Option<usize>, &Draft)> = Vec::new();
    for (position, draft) in drafts.tests.iter().enumerate() {
        match draft {
            Ok(draft) => rows.push((Some(position), draft)),
            Err(reason) => drop(dropped.insert(position, format!("a table cannot spell {reason}"))),
        }
    }
    rows.extend(drafts.new_defect_rows(existing).map(|draft| (None, draft)));

    let (merged, suite) = merge_rows(table, unit, functions, &mut rows, &mut dropped)?;
    let by_text: FxHashMap<String, (Option<usize>, &Draft)> =
        rows.iter().map(|row| (key_of_draft(row.1), *row)).collect();
    let row_of = |id: TestId| by_text.get(&key_of_test(&suite, id)).copied();
    let faulty: FxHashSet<String> = existing.faults.iter().map(|known| squeezed(&known.row)).collect();
    let is_run = |&id: &TestId| match row_of(id) {
        Some((position, _)) => position.is_some(),
        None => {
            record
                && id.get(&suite).is_pending()
                && !faulty.contains(&squeezed(&suite.text[id.get(&suite).location.range()]))
        }
    };
    let tests = TestId::all(&suite, |_| true).into_iter().filter(is_run).collect();
    let options = RecordOptions {
        tests: Some(tests),
        time_limit: Some(TIME_LIMIT),
        is_parallel: rayon::current_num_threads() > 1,
    };
    let mut recording = native::record(&suite, unit, &options)?;
    if record {
        recording.withdraw_invalid(&merged, &suite, unit);
    }

    let mut failed = Vec::new();
    for recorded in &mut recording.tests {
        if let Some((Some(position), draft)) = row_of(recorded.id)
            && let Some(difference) = difference(unit, draft, recorded)
        {
            dropped.insert(position, format!("{}: {difference}", draft.text));
            failed.push(recorded.id.get(&suite).location.start);
            recorded.edits.clear();
        }
        recorded.edits.retain(|_| record);
    }
    let edits = || recording.tests.iter().flat_map(|recorded| &recorded.edits);
    let moved = |start: usize| {
        edits()
            .filter(|edit| edit.range.end <= start)
            .fold(start, |start, edit| start + edit.text.len() - edit.range.len())
    };
    let filled = recording.tests.iter().filter(|recorded| !recorded.edits.is_empty()).count();
    Ok(Verified {
        added: rows.len() - failed.len(),
        pending: suite.tests().filter(|test| test.is_pending()).count().saturating_sub(filled + failed.len()),
        text: match failed.is_empty() {
            true => recording.text(&suite),
            false => merged.with_text(recording.text(&suite))?.without_tests(failed.into_iter().map(moved)),
        },
        dropped,
    })
}

/// The table with these rows, less those that the checker refuses.
pub(super) fn with_rows<'a>(
    table: &Table,
    unit: &mut Unit,
    functions: &[FunctionId],
    drafts: impl Iterator<Item = &'a Draft>,
) -> Result<(Table, Suite), Vec<Diagnostic>> {
    merge_rows(table, unit, functions, &mut drafts.map(|draft| (None, draft)).collect(), &mut FxHashMap::default())
}

/// Leaves in the suite only the tests that were written from these drafts, and tells for each from which.
pub(super) fn keep_only(suite: &mut Suite, drafts: &[&Draft]) -> Vec<Vec<usize>> {
    let mut by_text: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    drafts
        .iter()
        .enumerate()
        .for_each(|(position, draft)| by_text.entry(key_of_draft(draft)).or_default().push(position));
    let owners: Vec<_> =
        TestId::all(suite, |_| true).into_iter().map(|id| by_text.remove(&key_of_test(suite, id))).collect();
    let mut is_kept = owners.iter().map(Option::is_some);
    suite.sections.iter_mut().for_each(|section| section.tests.retain(|_| is_kept.next() == Some(true)));
    owners.into_iter().flatten().collect()
}

fn merge_rows(
    table: &Table,
    unit: &mut Unit,
    functions: &[FunctionId],
    rows: &mut Vec<(Option<usize>, &Draft)>,
    dropped: &mut FxHashMap<usize, String>,
) -> Result<(Table, Suite), Vec<Diagnostic>> {
    loop {
        let text = table::merge(Some(table), &additions(unit, functions, rows.iter().map(|(_, draft)| *draft)));
        let errors = match table.with_text(text.clone()).and_then(|merged| Ok((table::check(&merged, unit)?, merged))) {
            Ok((suite, merged)) => return Ok((merged, suite)),
            Err(errors) => errors,
        };
        // A row that our own checker refuses costs that row, and not the table.
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let line = |error: &Diagnostic| lines.get(error.location.as_ref()?.line.checked_sub(1)?).copied();
        let count = rows.len();
        rows.retain(|(position, draft)| {
            let error = errors.iter().find(|error| draft.text.lines().any(|own| Some(own.trim()) == line(error)));
            dropped.extend(position.zip(error.map(|error| format!("{}: {}", draft.text, error.message))));
            error.is_none()
        });
        if rows.len() == count {
            return Err(errors);
        }
    }
}

fn additions<'a>(unit: &Unit, functions: &[FunctionId], drafts: impl Iterator<Item = &'a Draft>) -> Additions {
    let (mut additions, mut pages) = (Additions::default(), BTreeSet::new());
    let mut rows: FxHashMap<FunctionId, Vec<String>> = FxHashMap::default();
    for draft in drafts {
        pages.extend(&draft.pages);
        if draft.title.is_some() { &mut additions.scenarios } else { rows.entry(draft.function).or_default() }
            .push(draft.text.clone());
    }
    let section = |&function: &FunctionId| NewRows {
        function: unit.program.function(function).name.clone(),
        prototype: unit.program.prototype(function),
        rows: rows.remove(&function).unwrap_or_default(),
    };
    additions.functions = functions.iter().map(section).collect();
    let pages: Vec<u64> = pages.into_iter().collect();
    let neighbours = pages.chunk_by(|left, right| left + PAGE == *right);
    additions.maps = neighbours.map(|pages| Map { address: pages[0], size: pages.len() as u64 * PAGE }).collect();
    additions
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn key_of_draft(draft: &Draft) -> String {
    draft
        .title
        .clone()
        .unwrap_or_else(|| format!("{} {}", draft.function.0, squeezed(&draft.text[..draft.code_length])))
}

fn key_of_test(suite: &Suite, id: TestId) -> String {
    let section = &suite.sections[id.section];
    let row =
        |function: FunctionId| format!("{} {}", function.0, squeezed(&suite.text[id.get(suite).location.range()]));
    section.function.map_or_else(|| section.name.clone(), row)
}

/// How the compiled code's run differs from the one that the row was made from.
fn difference(unit: &Unit, draft: &Draft, recorded: &Recorded) -> Option<String> {
    if recorded.verdict != RecordStatus::Passed {
        return Some(
            recorded
                .outcome
                .failures
                .first()
                .map_or_else(|| "it failed".to_owned(), |failure| format!("{} {}", failure.subject, failure.actual)),
        );
    }
    let expected = match draft.outcome {
        Ok(()) => End::Returned,
        Err(Stop::Exited(status)) => End::Exited(status.into()),
        Err(Stop::Aborted | Stop::Fault(Fault::FailedAssert)) => End::Aborted,
        Err(_) => End::Stopped,
    };
    let last = recorded.outcome.steps.last()?;
    let width =
        unit.program.types.scalar(unit.program.signature(draft.function).result).map_or(64, |scalar| scalar.width);
    // A result that the two builds disagree on, such as the size of what `strcmp` returns, was never predictable.
    let is_stable = recorded.answers.iter().all(|answer| answer.text.is_some());
    match (draft.result, last.result.map(|bits| bits & mask(width))) {
        _ if last.end != expected => {
            Some(format!("expected it to end as {expected:?}, but it ended as {:?}", last.end))
        }
        (Some(predicted), Some(actual)) if predicted != actual && is_stable => {
            Some(format!("expected {predicted:#x}, got {actual:#x}"))
        }
        _ => None,
    }
}
