//! Records rows on the compiled old version and runs them on the new one. Only a row that fails there is a difference.

use dtl_grammar::{Action, Clause, Expression, Line, Step, Tail, Word};
use itertools::Itertools;

use super::sources::Version;
use super::{Difference, REMARK};
use crate::generate::row::{Draft, Syntax};
use crate::generate::verify::{self, TIME_LIMIT};
use crate::goals::fingerprint::Entity;
use crate::goals::versions::Export;
use crate::native::{self, Build, RecordOptions, RecordStatus, Sanitizer, TestId, TestRun};
use crate::table::{self, DraftId, NewScenario, Suite};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;

/// The name of what may differ, the other changed functions that the row calls, and the row.
pub(super) type Candidate = (String, Vec<String>, Draft);

pub(super) struct Shown {
    pub name: String,
    pub difference: Difference,
    pub draft: Draft,
    /// The function of a row, which is that of its last call, or the title of a scenario.
    pub section: String,
    /// The draft's text with the old version's results, and without its comment.
    pub recorded: String,
}

/// Compares the initial values of the variables among these.
pub(super) fn variables(
    exports: &[&Export],
    old: &mut Version,
    new: &mut Version,
) -> Result<Vec<Shown>, Vec<Diagnostic>> {
    let candidate = |export: &&Export| {
        let Some(Entity::Variable(_)) = export.new else { return None };
        let tail = Tail {
            then: vec![Clause::equal(Expression::name(&export.name), Expression::pending())],
            ..Tail::default()
        };
        // A check needs a line to stand on.
        let action = Action::Let { name: Word::built("at_start"), value: Expression::decimal(0) };
        let lines = vec![Line { step: Step::built(action, tail), remark: String::new() }];
        let syntax = Syntax::Scenario(NewScenario { title: format!("{}: {REMARK}", export.name), lines });
        Some((export.name.clone(), Vec::new(), Draft::of(syntax)))
    };
    rows(exports.iter().filter_map(candidate).collect(), old, new)
}

pub(super) fn rows(
    candidates: Vec<Candidate>,
    old: &mut Version,
    new: &mut Version,
) -> Result<Vec<Shown>, Vec<Diagnostic>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let for_old_unit = |(_, _, draft): &Candidate| match draft.syntax {
        Syntax::Row(_) => {
            let function = old.unit.function(&new.unit.program.functions.get(draft.function.index())?.name)?;
            Some(Draft { function, ..draft.clone() })
        }
        Syntax::Scenario(_) => Some(draft.clone()),
    };
    let drafts = candidates.iter().map(for_old_unit).collect_vec();
    let with_ids = drafts.iter().enumerate().filter_map(|(position, draft)| Some((DraftId(position), draft.as_ref()?)));
    let merged = verify::merge(&old.table, &mut old.unit, &[], with_ids.collect())?;
    let tests = Some(merged.drafts.keys().copied().sorted().collect());
    let options = RecordOptions { tests, time_limit: Some(TIME_LIMIT), is_parallel: rayon::current_num_threads() > 1 };
    let mut recording = native::record(&merged.suite, &mut old.unit, &options)?;
    recording.withdraw_invalid(&merged.table, &merged.suite, &mut old.unit);
    let text = recording.text(&merged.suite);
    let before = table::check(&old.table.with_text(text.clone())?, &mut old.unit)?;
    let (after, _) = table::check_what_fits(&new.table.with_text(text)?, &mut new.unit)?;

    let pair = |id: TestId| Some((id, *TestId::all(&after, |test| test.location == id.get(&before).location).first()?));
    let passed = recording.tests.iter().filter(|recorded| recorded.verdict == RecordStatus::Passed);
    let (old_ids, new_ids): (Vec<TestId>, Vec<TestId>) = passed.filter_map(|recorded| pair(recorded.id)).unzip();
    let mut runs = run(&after, &new.unit, &new_ids, Sanitizer::None)?;
    if runs.iter().any(TestRun::has_passed) {
        let sanitized = |suite, unit, ids| run(suite, unit, ids, Sanitizer::AddressAndUndefined).unwrap_or_default();
        let later = sanitized(&after, &new.unit, &new_ids);
        if runs.iter().zip(&later).any(|(plain, later)| plain.has_passed() && !later.has_passed()) {
            for ((plain, later), earlier) in runs.iter_mut().zip(later).zip(sanitized(&before, &old.unit, &old_ids)) {
                if plain.has_passed() && earlier.has_passed() {
                    *plain = later;
                }
            }
        }
    }
    let shown = |(id, run): (TestId, TestRun)| {
        let (name, other_functions, draft) = candidates[merged.drafts[&id].0].clone();
        let recorded = before.text[id.get(&before).location.range()].to_owned();
        let section = before.sections[id.section].name.clone();
        let row = match draft.syntax {
            Syntax::Row(_) => format!("{section}: {recorded}"),
            Syntax::Scenario(_) => recorded.clone(),
        };
        let difference = Difference { row: row.replace(" @recorded", ""), failures: run.failures, other_functions };
        Shown { name, difference, draft, section, recorded }
    };
    // A row that the compiler rejects has run no step.
    Ok(old_ids.into_iter().zip(runs).filter(|(_, run)| !run.has_passed() && !run.steps.is_empty()).map(shown).collect())
}

fn run(suite: &Suite, unit: &Unit, ids: &[TestId], sanitizer: Sanitizer) -> Result<Vec<TestRun>, Diagnostic> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let flags = ["-fsanitize=float-cast-overflow", "-fno-sanitize-recover=all"].map(str::to_owned);
    let flags = flags.into_iter().filter(|_| sanitizer != Sanitizer::None).collect();
    native::Program::new(suite, unit, ids)?.run(&Build {
        sanitizer,
        flags,
        time_limit: Some(TIME_LIMIT),
        is_varied: false,
    })
}
