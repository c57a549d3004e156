//! Fills each `?` with what two different builds of the code agree on.

use std::time::Duration;

use super::program::{Build, Program, Sanitizer, TestId};
use super::test_run::{End, Failure, Sighting, TestRun};
use super::value::Seen;
use crate::native::emit::{Owner, Question};
use crate::table::speller::Speller;
use crate::table::{
    self, CheckKind, Edit, Ending, Expectation, Location, RECORDED, Step, Suite, Table, Test, apply_edits,
};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_grammar::{EndingKind, Expression, ExpressionKind, Printer, UnaryOperator};

const CLOCKS: [&str; 5] = ["time", "gettimeofday", "clock_gettime", "timespec_get", "ftime"];

#[derive(Clone, Debug, Default)]
pub struct RecordOptions {
    /// `None` for all that have a `?`. One without a `?` is run, and gets no edit.
    pub tests: Option<Vec<TestId>>,
    /// See [`Build::time_limit`].
    pub time_limit: Option<Duration>,
    /// The two builds may run at the same time.
    pub is_parallel: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// In the order in which they were chosen.
    pub tests: Vec<Recorded>,
}

#[derive(Clone, Debug)]
pub struct Recorded {
    pub id: TestId,
    pub verdict: RecordStatus,
    /// Of the run that failed, or else of the plain one.
    pub outcome: TestRun,
    /// One for each `?`, in the order of the text. Empty unless the test passed.
    pub answers: Vec<Answer>,
    /// Put the answers into the table's text, and tag the row. They touch no other test's text.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordStatus {
    Passed,
    /// In at least one run. The outcome's failures say why.
    Failed,
    /// It ended differently from run to run. The outcome has a failure that says so.
    Unstable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub step: usize,
    /// The `?`, or the brackets of `[?; 4]`.
    pub location: Location,
    /// As a table spells it. `None` if it differs from run to run, or is not there.
    pub text: Option<String>,
    owner: Owner,
    /// The text names a place in C, so that `&` before it would take that place's address.
    is_place: bool,
}

impl Recording {
    /// The table with all the edits.
    pub fn text(&self, suite: &Suite) -> String {
        let mut edits: Vec<Edit> = self.tests.iter().flat_map(|test| test.edits.clone()).collect();
        // Every row of a section answers a `?` in the section's `let`. The first answer is kept.
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        edits.dedup_by_key(|edit| edit.range.clone());
        apply_edits(&suite.text, edits)
    }

    /// Checks the text that the edits give, and takes back those of each test that the checker then refuses, so that
    /// no table is written which cannot be read again. `table` and `suite` are the ones that were recorded.
    /// Gives the checked text, unless an error is in no test.
    pub fn withdraw_invalid(&mut self, table: &Table, suite: &Suite, unit: &mut Unit) -> Option<Suite> {
        loop {
            let errors = match table.with_text(self.text(suite)).and_then(|table| table::check(&table, unit)) {
                Ok(checked) => return Some(checked),
                Err(errors) => errors,
            };
            let mut edited: Vec<_> = self.tests.iter_mut().filter(|test| !test.edits.is_empty()).collect();
            edited.sort_by_key(|test| test.id);
            let (mut shift, mut is_withdrawn) = (0isize, false);
            for recorded in edited {
                let test = recorded.id.get(suite);
                let start = test.location.start.saturating_add_signed(shift);
                shift += recorded
                    .edits
                    .iter()
                    .map(|edit| edit.text.len() as isize - edit.range.len() as isize)
                    .sum::<isize>();
                let range = start..=test.location.end.saturating_add_signed(shift);
                let is_inside =
                    |error: &&Diagnostic| error.location.as_ref().is_some_and(|at| range.contains(&at.span.start));
                let Some(error) = errors.iter().find(is_inside) else { continue };
                let message = format!("a table cannot state what was observed: {}", error.message);
                recorded.outcome.failures =
                    vec![Failure::of_step(&test.steps, test.steps.len().saturating_sub(1), message)];
                (recorded.verdict, recorded.answers, recorded.edits, is_withdrawn) =
                    (RecordStatus::Failed, Vec::new(), Vec::new(), true);
            }
            if !is_withdrawn {
                return None;
            }
        }
    }
}

/// Runs the tests in a plain build, and in one under AddressSanitizer where there is one. Writes no table.
pub fn record(suite: &Suite, unit: &mut Unit, options: &RecordOptions) -> Result<Recording, Diagnostic> {
    let ids = options.tests.clone().unwrap_or_else(|| TestId::all(suite, Test::is_pending));
    if ids.is_empty() {
        return Ok(Recording::default());
    }
    let (speller, unit) = (Speller::new(unit), &*unit);
    let program = Program::new(suite, unit, &ids)?;
    let plain = Build { time_limit: options.time_limit, ..Build::default() };
    let run_varied = || {
        let varied = Build { is_varied: true, ..plain.clone() };
        program.run(&Build { sanitizer: Sanitizer::Address, ..varied.clone() }).or_else(|_| program.run(&varied))
    };
    // Two runs in the same second would see the same time, and it would be recorded as a stable value.
    let reads_clock = suite.real.iter().any(|&real| CLOCKS.contains(&unit.program.function(real).name.as_str()));
    let pause = Duration::from_secs(reads_clock.into());
    let ([first, zeroed], second) = if options.is_parallel {
        let (first, second) = rayon::join(|| program.run_twice(&plain, pause), run_varied);
        (first?, second?)
    } else {
        (program.run_twice(&plain, pause)?, run_varied()?)
    };
    let runs = ids.into_iter().zip(first.into_iter().zip(second).zip(zeroed)).enumerate();
    let tests = runs.map(|(position, (id, ((first, second), zeroed)))| {
        Recorder { suite, unit, speller: &speller, program: &program, position, test: id.get(suite) }
            .finish(id, [first, second, zeroed])
    });
    Ok(Recording { tests: tests.collect() })
}

struct Recorder<'a> {
    suite: &'a Suite,
    unit: &'a Unit,
    speller: &'a Speller,
    program: &'a Program<'a>,
    /// Of the test among those of the program.
    position: usize,
    test: &'a Test,
}

impl Recorder<'_> {
    fn finish(&self, id: TestId, runs: [TestRun; 3]) -> Recorded {
        let without_edits =
            |verdict, outcome| Recorded { id, verdict, outcome, answers: Vec::new(), edits: Vec::new() };
        // Prefer a run with a sanitizer's report, which says more about a crash than its signal does.
        let failed = runs.iter().filter(|run| !run.has_passed()).min_by_key(|run| run.sanitizer_report.is_none());
        if let Some(failed) = failed {
            return without_edits(RecordStatus::Failed, failed.clone());
        }
        let end = |run: &TestRun, step: usize| run.steps.get(step).map(|step| step.end);
        let differs = |&step: &usize| runs.iter().any(|run| end(run, step) != end(&runs[0], step));
        let unstable = (0..self.test.steps.len()).find(differs);
        let answers = self.answers(&runs);
        let [first, ..] = runs;
        if let Some(position) = unstable {
            let failure = Failure::of_step(&self.test.steps, position, "ends differently from run to run".to_owned());
            return without_edits(RecordStatus::Unstable, TestRun { failures: vec![failure], ..first });
        }
        let steps = self.test.steps.iter().enumerate().filter(|(_, step)| step.is_pending());
        let edits = steps.flat_map(|(position, step)| {
            self.edits(step, &answers.iter().filter(|answer| answer.step == position).collect::<Vec<_>>())
        });
        Recorded { id, verdict: RecordStatus::Passed, edits: edits.collect(), outcome: first, answers }
    }

    fn answers(&self, runs: &[TestRun; 3]) -> Vec<Answer> {
        let mut answers = Vec::new();
        for (number, question) in self.program.questions(self.position).iter().enumerate() {
            let Some(location) = question.location else { continue };
            let value = self.answer(question, runs.each_ref().map(|outcome| &outcome.sightings[number][..]));
            let value =
                value.map(|value| self.error_name(question, &value).unwrap_or_else(|| self.named(question, value)));
            answers.push(Answer {
                step: question.step,
                location,
                is_place: value.as_ref().is_some_and(|value| self.is_place(value)),
                text: value.map(|value| Printer::default().expression(&value)),
                owner: question.owner,
            });
        }
        for (position, (step, outcome)) in self.test.steps.iter().zip(&runs[0].steps).enumerate() {
            let Some(location) = step.ending_location.filter(|_| matches!(step.ending, Ending::Unknown)) else {
                continue;
            };
            let ending = match outcome.end {
                End::Exited(status) => EndingKind::Exits(Expression::decimal(status)),
                End::Aborted => EndingKind::Aborts,
                End::Stopped => EndingKind::Stops,
                _ if answers.iter().any(|answer| answer.location == location) => continue,
                _ => EndingKind::Returns(Expression::any()),
            };
            answers.retain(|answer| answer.location != location);
            let text = Some(Printer::default().outcome(&ending.into()));
            answers.push(Answer { step: position, location, text, owner: Owner::Ending, is_place: false });
        }
        // The program never reports on some `?`s, such as one about the result of a call that has none.
        for (position, step) in self.test.steps.iter().enumerate() {
            for (index, check) in step.checks.iter().enumerate() {
                let is_asked =
                    answers.iter().any(|answer| (answer.step, answer.owner) == (position, Owner::Check(index)));
                if let Some(expected) = check.expectation().filter(|expected| expected.is_pending() && !is_asked) {
                    answers.push(Answer {
                        step: position,
                        location: expected.location,
                        text: None,
                        owner: Owner::Check(index),
                        is_place: false,
                    });
                }
            }
        }
        answers.sort_by_key(|answer| answer.location);
        answers
    }

    fn answer(&self, question: &Question, runs: [&[Sighting]; 3]) -> Option<Expression> {
        let sightings: Vec<_> = runs.into_iter().flatten().collect();
        let is_as_often = runs.iter().all(|run| run.len() == runs[0].len());
        if !is_as_often || sightings.iter().any(|sighting| sighting.bytes.is_none()) {
            return None;
        }
        let targets = self.program.targets(self.position);
        Seen { suite: self.suite, unit: self.unit, speller: self.speller, test: self.test, targets, sightings }
            .answer(question)
    }

    /// `ERANGE` for the 34 in `errno = 34`, if the unit knows that name.
    fn error_name(&self, question: &Question, value: &Expression) -> Option<Expression> {
        let Owner::Check(position) = question.owner else { return None };
        match (&self.test.steps[question.step].checks[position].kind, &value.kind) {
            (CheckKind::Matches { subject, .. }, &ExpressionKind::Integer(number)) if subject.text == "errno" => {
                self.speller.error_name(number.try_into().ok()?)
            }
            _ => None,
        }
    }

    /// With the macros that the unit uses for the member or the function that is asked about.
    fn named(&self, question: &Question, value: Expression) -> Expression {
        let step = &self.test.steps[question.step];
        if let Owner::Check(position) = question.owner
            && let CheckKind::Matches { subject: place, .. } | CheckKind::Writes { place, .. } =
                &step.checks[position].kind
            && let Some(at) = place.compiled.place.as_ref().and_then(|place| place.constant_address)
            && dtl_ir::address::object(at) == 0
        {
            return self.speller.in_register(at, value);
        }
        let subject = match question.owner {
            Owner::Ending => step.function().map(|function| self.unit.program.function(function).name.as_str()),
            Owner::Check(position) => match &step.checks[position].kind {
                CheckKind::Matches { subject, .. } => subject.text.rsplit(['.', '>', '*']).next(),
                _ => None,
            },
            _ => None,
        };
        // In `{ .type = ? }`, the member says more than the whole.
        match question.member.as_deref().or(subject) {
            Some(subject) => self.speller.named(subject, value),
            None => value,
        }
    }

    fn is_place(&self, value: &Expression) -> bool {
        use ExpressionKind::*;
        let mut constants = self.unit.program.types.enums.iter().flat_map(|known| &known.constants);
        match &value.kind {
            Name(name) => !matches!(name.as_str(), "NULL" | "true" | "false") && constants.all(|(own, _)| own != name),
            Verbatim(_) | Parenthesized(_) | Member { .. } | Index { .. } | Binary(..) => true,
            kind => matches!(kind, Unary(UnaryOperator::Dereference, _)),
        }
    }

    fn edits(&self, step: &Step, answers: &[&Answer]) -> Vec<Edit> {
        // A check that would be left with nothing but `_` goes.
        let is_empty = |index: usize| {
            let mut own = answers.iter().filter(|answer| answer.owner == Owner::Check(index)).peekable();
            own.peek().is_some()
                && own.all(|answer| answer.text.is_none())
                && !step.checks[index].expectation().is_some_and(Expectation::states_something)
        };
        let can_remove = can_remove_checks(&self.suite.text, step);
        let dropped: Vec<usize> = (0..step.checks.len()).filter(|&index| can_remove && is_empty(index)).collect();
        let is_kept = |answer: &&&Answer| !dropped.iter().any(|&index| answer.owner == Owner::Check(index));
        let mut edits: Vec<Edit> = answers.iter().filter(is_kept).map(|answer| self.edit(answer)).collect();
        let dropped: Vec<_> = dropped.iter().map(|&index| step.checks[index].location).collect();
        edits.extend(remove_checks(&self.suite.text, step, &dropped));
        // The tag lets `--update` rewrite the whole row, so it is not for one in which a person has stated a value.
        let is_stated = matches!(step.ending, Ending::Aborts | Ending::Stops)
            || step.expectations().any(Expectation::states_something);
        if !is_stated && !step.tags.iter().any(|tag| tag == RECORDED) {
            edits.push(Edit::insert(step.location.end, format!(" @{RECORDED}")));
        }
        edits
    }

    fn edit(&self, answer: &Answer) -> Edit {
        let (location, text) = (answer.location, answer.text.as_deref().unwrap_or("_"));
        let before = self.suite.text[..location.start].trim_end();
        match before.strip_suffix('&') {
            // `[name]` points at a copy of the value, as `&?` asked.
            Some(before) if answer.is_place => Edit::replace(before.len()..location.end, format!("[{text}]")),
            _ => Edit::replace(location.range(), text),
        }
    }
}

/// What follows a step's `then`, in the order of the text, and where the gap before the first one starts.
fn clauses(step: &Step) -> (usize, Vec<Location>) {
    let calls = step.calls.expected.iter().map(|call| call.location);
    let mut all: Vec<Location> = step.checks.iter().map(|check| check.location).chain(calls).collect();
    all.sort();
    all.dedup();
    (step.ending_location.map_or(step.location.start, |ending| ending.end), all)
}

/// Whether [`remove_checks`] can be used: between the checks there must be nothing but keywords and commas, since a
/// comment would be lost.
pub(super) fn can_remove_checks(text: &str, step: &Step) -> bool {
    let (start, all) = clauses(step);
    let ends = [start].into_iter().chain(all.iter().map(|location| location.end));
    ends.zip(&all).all(|(end, next)| {
        let gap = text.get(end..next.start).map(|gap| gap.split_whitespace().collect::<String>());
        matches!(gap.as_deref(), Some("," | "then" | ",only" | "thenonly"))
    })
}

/// Takes these checks or calls out of a step, with their commas, and `then` too if none is left.
pub(super) fn remove_checks(text: &str, step: &Step, dropped: &[Location]) -> Vec<Edit> {
    let (start, all) = clauses(step);
    let first_kept = all.iter().position(|location| !dropped.contains(location));
    let removal = |(position, location): (usize, &Location)| match first_kept {
        None if position == 0 => start..location.end,
        Some(kept) if position < kept => {
            let gap = &text[location.end..all[position + 1].start];
            location.start..all[position + 1].start - gap.trim_start().trim_start_matches(',').trim_start().len()
        }
        _ => all[position - 1].end..location.end,
    };
    all.iter().enumerate().filter(|(_, location)| dropped.contains(location)).map(removal).map(Edit::delete).collect()
}
