//! Puts new tests into the table, runs them natively, and keeps those that do what the interpreter saw.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Drafts;
use super::existing::Existing;
use super::row::{Draft, Syntax, page_size};
use crate::native::{self, End, RecordOptions, RecordStatus, Recorded, TestId};
use crate::table::replay::Replayer;
use crate::table::{self, Additions, DraftId, MAY_LEAK, Map, NewRows, Suite, Table};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_grammar::Printer;
use dtl_ir::{FunctionId, mask};
use dtl_vm::{Code, Fault, RunLimit, Stop};

/// Ample for any row that the interpreter could finish.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(2);
/// The same in the interpreter's steps. Only a row that shows an endless loop takes more.
const LEAK_STEP_LIMIT: u64 = 10_000_000;

/// The table as it will be written.
pub(super) struct Verified {
    /// Its text, parsed and checked again.
    pub suite: Suite,
    /// One for each of the suite's tests.
    pub tests: Vec<Provenance>,
    /// The tests that had to be left out, each with the reason.
    pub dropped: BTreeMap<DraftId, String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Provenance {
    /// `None` for a test that the table had before.
    pub draft: Option<DraftId>,
    /// Whether it passed natively, if it was run. A test that shows a defect never is.
    pub has_passed: Option<bool>,
}

/// A checked table with drafts in it.
pub(super) struct Merge {
    pub table: Table,
    pub suite: Suite,
    /// The draft behind each new test.
    pub drafts: FxHashMap<TestId, DraftId>,
    /// The drafts that the checker refused, each with its message.
    refused: Vec<(DraftId, String)>,
}

pub(super) fn verify(
    table: &Table,
    unit: &mut Unit,
    functions: &[FunctionId],
    drafts: &Drafts,
    existing: &Existing,
    record: bool,
) -> Result<Verified, Vec<Diagnostic>> {
    let unspellable = drafts.tests.iter().enumerate().filter_map(|(position, draft)| {
        Some((DraftId(position), format!("a table cannot spell {}", draft.as_ref().err()?)))
    });
    let mut dropped: BTreeMap<DraftId, String> = unspellable.collect();
    // Inputs that differ only in what a row leaves out give the same row, which is written once.
    let new = drafts.spelled().chain(drafts.new_defect_rows()).unique_by(|(_, draft)| match &draft.syntax {
        Syntax::Row(row) => (draft.function, Printer::default().row_on_one_line(&row.syntax)),
        Syntax::Scenario(scenario) => (draft.function, scenario.text()),
    });
    let Merge { table: merged, suite, drafts: ids, refused } = merge(table, unit, functions, new.collect())?;
    dropped.extend(refused.into_iter().filter(|(id, _)| drafts.test(*id).is_some()));

    let all = TestId::all(&suite, |_| true);
    let old = all.iter().filter(|id| !ids.contains_key(id)).enumerate();
    let faulty: FxHashSet<usize> = existing.faults.iter().map(|known| known.test).collect();
    let to_record = old.filter(|(position, id)| record && id.get(&suite).is_pending() && !faulty.contains(position));
    let to_verify = ids.iter().filter(|(_, draft)| drafts.test(**draft).is_some()).map(|(id, _)| *id);
    let options = RecordOptions {
        tests: Some(to_record.map(|(_, id)| *id).chain(to_verify).sorted().collect()),
        time_limit: Some(TIME_LIMIT),
        is_parallel: rayon::current_num_threads() > 1,
    };
    let mut recording = native::record(&suite, unit, &options)?;
    let recorded_suite = record.then(|| recording.withdraw_invalid(&merged, &suite, unit)).flatten();

    let (mut failed, mut has_passed) = (BTreeSet::new(), FxHashMap::default());
    for recorded in &mut recording.tests {
        if let Some(&id) = ids.get(&recorded.id)
            && let Some(draft) = drafts.test(id)
            && let Some(difference) = difference(unit, draft, recorded)
        {
            dropped.insert(id, format!("{}: {difference}", draft.text()));
            failed.insert(recorded.id);
            recorded.edits.clear();
        }
        recorded.edits.retain(|_| record);
        has_passed.insert(recorded.id, recorded.verdict == RecordStatus::Passed);
    }

    // Recording adds and removes no test, so each keeps its `TestId` until the failed ones are taken out.
    let text = recording.text(&suite);
    let mut suite = match recorded_suite.into_iter().chain([suite]).find(|known| known.text == text) {
        Some(known) => known,
        None => table::check(&merged.with_text(text)?, unit)?,
    };
    if !failed.is_empty() {
        let text =
            merged.with_text(suite.text.clone())?.without_tests(failed.iter().map(|id| id.get(&suite).location.start));
        suite = table::check(&merged.with_text(text)?, unit)?;
    }
    let provenance = |id| Provenance { draft: ids.get(id).copied(), has_passed: has_passed.get(id).copied() };
    Ok(Verified { suite, tests: all.iter().filter(|id| !failed.contains(id)).map(provenance).collect(), dropped })
}

/// The table with these drafts. One that our own checker refuses is left out, so that it does not cost the table.
pub(super) fn merge(
    table: &Table,
    unit: &mut Unit,
    functions: &[FunctionId],
    mut drafts: Vec<(DraftId, &Draft)>,
) -> Result<Merge, Vec<Diagnostic>> {
    let (mut refused, mut leaking) = (Vec::new(), None);
    loop {
        let merged =
            table::merge(Some(table), &additions(unit, functions, &drafts, leaking.as_deref().unwrap_or_default()));
        let errors = match table.with_text(merged.text.clone()).and_then(|new| Ok((table::check(&new, unit)?, new))) {
            Ok((suite, table)) => {
                let draft = |id: TestId| Some((id, merged.draft_at(id.get(&suite).location.start)?));
                let drafts = TestId::all(&suite, |_| true).into_iter().filter_map(draft).collect();
                if leaking.is_none() && !leaking.insert(leaking_drafts(unit, &suite, &drafts)).is_empty() {
                    continue;
                }
                return Ok(Merge { table, suite, drafts, refused });
            }
            Err(errors) => errors,
        };
        let count = drafts.len();
        for error in &errors {
            let id = error.location.as_ref().and_then(|location| merged.draft_at(location.span.start));
            if let Some(position) = drafts.iter().position(|(own, _)| Some(*own) == id) {
                let (id, draft) = drafts.remove(position);
                refused.push((id, format!("{}: {}", draft.text(), error.message)));
            }
        }
        if drafts.len() == count {
            return Err(errors);
        }
    }
}

/// The new tests that `check leaks` would fail. They get a tag, so that the table is true of the code as it is.
fn leaking_drafts(unit: &Unit, suite: &Suite, drafts: &FxHashMap<TestId, DraftId>) -> Vec<DraftId> {
    if !suite.checks.leaks || drafts.is_empty() {
        return Vec::new();
    }
    let code = Code::compile(&unit.program);
    let mut replayer = Replayer::new(&unit.program, &code, suite);
    replayer.machine.set_limit(RunLimit::steps(LEAK_STEP_LIMIT));
    drafts.iter().filter(|(id, _)| !replayer.run(id.get(suite)).leaks.is_empty()).map(|(_, &draft)| draft).collect()
}

/// `functions` get their prototypes brought up to date, and set the order of new sections.
pub(super) fn additions(
    unit: &Unit,
    functions: &[FunctionId],
    drafts: &[(DraftId, &Draft)],
    leaking: &[DraftId],
) -> Additions {
    let (mut additions, mut pages) = (Additions::default(), BTreeSet::new());
    let mut rows: FxHashMap<FunctionId, Vec<_>> = FxHashMap::default();
    for &(id, draft) in drafts {
        pages.extend(&draft.pages);
        match if leaking.contains(&id) { draft.syntax.clone().tagged(MAY_LEAK) } else { draft.syntax.clone() } {
            Syntax::Row(row) => rows.entry(draft.function).or_default().push((id, *row)),
            Syntax::Scenario(scenario) => additions.scenarios.push((id, scenario)),
        }
    }
    // A goal may be reached through a caller that `--function` does not name.
    let functions = functions.iter().copied().chain(rows.keys().copied().sorted()).unique();
    let section = |function: FunctionId| NewRows {
        function: unit.program.function(function).name.clone(),
        prototype: unit.program.prototype(function),
        rows: rows.remove(&function).unwrap_or_default(),
    };
    additions.functions = functions.map(section).collect();
    let (pages, page) = (Vec::<u64>::from_iter(pages), page_size(&unit.program.types.layout));
    let neighbours = pages.chunk_by(|left, right| left + page == *right);
    additions.maps = neighbours.map(|pages| Map { address: pages[0], size: pages.len() as u64 * page }).collect();
    additions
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
