//! Records anew the `@recorded` rows that fail: their values become `?` again, and are then recorded as any other.

use super::program::{Build, Program, TestId};
use super::record::{RecordOptions, RecordStatus, Recording, TAG, can_remove_checks, record, remove_checks};
use super::test_run::TestRun;
use crate::table::{
    self, CallCheck, CheckKind, Edit, Ending, Expectation, Pattern, Step, Suite, Table, Test, apply_edits,
};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;

/// More calls of one stub in a row than this are written with `times`.
const CALLS_SPELLED: usize = 16;

#[derive(Clone, Debug)]
pub struct Updated {
    pub text: String,
    /// The rows that had a `?`, and those that were opened again. One that still fails keeps its old text.
    pub recording: Recording,
}

/// Fills each `?` as [`record`] does, and also rewrites the `@recorded` rows that fail.
pub fn update(
    table: &Table,
    suite: &Suite,
    unit: &mut Unit,
    options: &RecordOptions,
) -> Result<Updated, Vec<Diagnostic>> {
    let chosen = options.tests.clone().unwrap_or_else(|| TestId::all(suite, |_| true));
    let tagged: Vec<_> = chosen.iter().copied().filter(|id| id.get(suite).has_tag(TAG)).collect();
    let build = Build { time_limit: options.time_limit, ..Build::default() };
    let outcomes = if tagged.is_empty() { Vec::new() } else { Program::new(suite, unit, &tagged)?.run(&build)? };
    let failing: Vec<_> = tagged.into_iter().zip(outcomes).filter(|(_, outcome)| !outcome.has_passed()).collect();
    let edits = failing.iter().flat_map(|(id, outcome)| reopen(suite, *id, outcome)).collect();

    let open_table = table.with_text(apply_edits(&suite.text, edits))?;
    let open = table::check(&open_table, unit)?;
    let was_failing = |id: &TestId| failing.binary_search_by_key(id, |(id, _)| *id).is_ok();
    let tests = chosen.into_iter().filter(|id| id.get(&open).is_pending() || was_failing(id)).collect();
    let mut recording = record(&open, unit, &RecordOptions { tests: Some(tests), ..options.clone() })?;
    recording.withdraw_invalid(&open_table, &open, unit);
    for test in recording.tests.iter_mut().filter(|test| test.verdict != RecordStatus::Passed) {
        let (old, new) = (test.id.get(suite), test.id.get(&open));
        test.edits = vec![Edit::replace(new.location.range(), &suite.text[old.location.range()])];
        for failure in &mut test.outcome.failures {
            failure.line = old.steps.get(failure.step).map_or(old.location.line, |step| step.location.line);
        }
    }
    Ok(Updated { text: recording.text(&open), recording })
}

fn reopen(suite: &Suite, id: TestId, outcome: &TestRun) -> Vec<Edit> {
    let test: &Test = id.get(suite);
    let is_tagged = |step: &Step| step.tags.iter().any(|tag| tag == TAG);
    // A tag on a scenario's header is for all its steps.
    let is_all_tagged = !test.steps.iter().any(is_tagged);
    let steps =
        test.steps.iter().enumerate().filter(|(_, step)| !step.is_inherited && (is_all_tagged || is_tagged(step)));
    let mut edits = Vec::new();
    for (position, step) in steps {
        let mut failures = outcome.failures.iter().filter(|failure| failure.step == position).peekable();
        // A step that never ran may have changed too.
        if failures.peek().is_some() || position >= outcome.steps.len() {
            let calls = failures.find(|failure| {
                failure.subject == "calls" && (failure.actual == "none" || failure.actual.contains("()"))
            });
            reopen_step(&suite.text, step, calls.map(|failure| failure.actual.as_str()), &mut edits);
        }
    }
    edits
}

/// `calls` are those that were made, as the runtime lists them, if they are not the ones that the step lists.
fn reopen_step(text: &str, step: &Step, calls: Option<&str>, edits: &mut Vec<Edit>) {
    match (&step.ending, step.ending_location) {
        (Ending::Returns(Some(expected)), _) if looks_behind(expected) => reopen_values(expected, edits),
        (_, Some(location)) => edits.push(Edit::replace(location.range(), "?")),
        (_, None) => {}
    }
    for check in &step.checks {
        match &check.kind {
            CheckKind::Writes { expected, .. } => edits.push(Edit::replace(expected.location.range(), "?")),
            _ => check.expectation().into_iter().for_each(|expected| reopen_values(expected, edits)),
        }
    }
    let (Some(calls), [first, others @ ..]) =
        (calls.filter(|calls| !calls.ends_with("...") && can_remove_checks(text, step)), &step.calls.expected[..])
    else {
        return step.calls.expected.iter().flat_map(|call| &call.arguments).for_each(|one| reopen_values(one, edits));
    };
    let listed: Vec<String> = step.calls.expected.iter().map(|call| open_call(text, call)).collect();
    let name = |call: &str| call.split('(').next().unwrap_or_default().trim().to_owned();
    let mut made = Vec::new();
    for call in calls.split(", ").filter(|&call| call != "none") {
        let (callee, times) = call.rsplit_once("()").unwrap_or((call, ""));
        let known = listed.iter().zip(&step.calls.expected).find(|(known, _)| name(known) == name(callee));
        let count = times.strip_prefix(" times ").and_then(|count| count.parse().ok());
        match (known, count) {
            // Each of these calls may have values of its own.
            (Some((known, call)), Some(count @ ..=CALLS_SPELLED)) if call.times == 1 && known.contains('?') => {
                made.extend(std::iter::repeat_n(known.clone(), count));
            }
            _ => made.push(known.map_or_else(|| format!("{callee}()"), |(known, _)| known.clone()) + times),
        }
    }
    for known in listed.iter().map(|known| name(known)) {
        if !made.iter().any(|call| name(call) == known) {
            made.push(format!("{known}() times 0"));
        }
    }
    edits.push(Edit::replace(first.location.range(), made.join(", ")));
    edits.extend(remove_checks(text, step, &others.iter().map(|call| call.location).collect::<Vec<_>>()));
}

/// The call with `?` for its values, and without its `times`.
fn open_call(text: &str, call: &CallCheck) -> String {
    let mut edits = Vec::new();
    call.arguments.iter().for_each(|argument| reopen_values(argument, &mut edits));
    let start = call.location.start;
    let edits =
        edits.into_iter().map(|edit| Edit::replace(edit.range.start - start..edit.range.end - start, edit.text));
    let open = apply_edits(&text[call.location.range()], edits.collect());
    match open.rsplit_once("times").filter(|(call, _)| call.trim_end().ends_with(')')) {
        Some((call, _)) => call.trim_end().to_owned(),
        None => open,
    }
}

/// Whether it says more about what a pointer points at than a `?` for the pointer would.
fn looks_behind(expected: &Expectation) -> bool {
    match &expected.pattern {
        Pattern::Pointee(target) => !matches!(target.pattern, Pattern::Anything),
        pattern => matches!(pattern, Pattern::Elements(_)),
    }
}

fn reopen_values(expected: &Expectation, edits: &mut Vec<Edit>) {
    match &expected.pattern {
        // No recording gives a tolerance, so a person chose it.
        Pattern::Anything | Pattern::Unknown | Pattern::Near { .. } => {}
        Pattern::Members(members) => members.iter().for_each(|(_, member)| reopen_values(member, edits)),
        Pattern::Elements(runs) => runs.iter().for_each(|run| reopen_values(&run.element, edits)),
        Pattern::Pointee(target) if looks_behind(expected) => reopen_values(target, edits),
        Pattern::Equal(_) | Pattern::Text(_) | Pattern::Pointee(_) => {
            // The members of `*a = b` all have the place of `b`.
            if edits.last().is_none_or(|last| last.range != expected.location.range()) {
                edits.push(Edit::replace(expected.location.range(), "?"));
            }
        }
    }
}
