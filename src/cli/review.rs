//! `dtl review`: shows each pending row with its path and today's result, and saves what the person decides.

use std::io::IsTerminal;
use std::ops::Range;
use std::path::{Path, PathBuf};

use console::{Key, Term};
use rustc_hash::FxHashSet;

use super::shared::{CommandResult, Status, find_tables, print_styled, toolchain};
use crate::native::{self, Build, RecordOptions, RecordStatus, Recorded, TestId};
use crate::report::terminal::{self, BOLD, DIM, GREEN, RED, printable};
use crate::report::{measure, path};
use crate::table::replay::{End, Replayer, probe_lines};
use crate::table::{self, Edit, Ending, Expectation, Pattern, Step, Suite, Table, Test};
use dtl_c::Unit;
use dtl_diagnostic::{self as diagnostic, Diagnostic};
use dtl_vm::Code;

/// Step through the pending rows: see the source and today's result; accept it, type a value, or skip
#[derive(clap::Args)]
pub struct Arguments {
    /// Tables, or folders to search [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// More flags for the C compiler, after each table's `cflags`
    #[arg(last = true, value_name = "CFLAGS")]
    cflags: Vec<String>,
}

#[derive(Default)]
struct Progress {
    accepted: usize,
    typed: usize,
    /// By table, section and text, which stay the same when the table is read again.
    skipped: FxHashSet<(PathBuf, String, String)>,
}

/// How the review of one reading of a table ends.
#[derive(PartialEq, Eq)]
enum Turn {
    Finished,
    Quit,
    /// Someone else has written to the file.
    Changed,
}

enum Choice {
    Accept,
    Type,
    Skip,
    Quit,
}

pub fn run(arguments: &Arguments) -> CommandResult {
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        let error = Diagnostic::error("`dtl review` needs a terminal");
        return Err(error.hint("in a script, `dtl record` takes today's results for all pending rows").into());
    }
    let (mut progress, mut errors) = (Progress::default(), Vec::new());
    for path in find_tables(&arguments.paths)? {
        let mut turn = review_table(&path, arguments, &mut progress);
        while turn == Ok(Turn::Changed) {
            print_styled(&format!("{} has changed, so that answer is not saved; reading it again\n", path.display()))?;
            turn = review_table(&path, arguments, &mut progress);
        }
        match turn {
            Ok(Turn::Quit) => break,
            Ok(_) => {}
            Err(more) => errors.extend(more),
        }
    }
    let Progress { accepted, typed, skipped } = progress;
    print_styled(&format!("\n{accepted} accepted, {typed} typed, {} skipped\n", skipped.len()))?;
    if errors.is_empty() { Ok(Status::Done) } else { Err(errors) }
}

fn review_table(path: &Path, arguments: &Arguments, progress: &mut Progress) -> Result<Turn, Vec<Diagnostic>> {
    let (table, mut unit, suite) = Table::open(path, None, &arguments.cflags, &toolchain())?;
    let name = |id: TestId| {
        let text = suite.text[id.get(&suite).location.range()].to_owned();
        (path.to_owned(), suite.sections[id.section].name.clone(), text)
    };
    let mut ids = TestId::all(&suite, Test::is_pending);
    ids.retain(|&id| !progress.skipped.contains(&name(id)));
    let options = RecordOptions { tests: Some(ids), is_parallel: true, ..RecordOptions::default() };
    let recording = native::record(&suite, &mut unit, &options)?;
    let paths = paths_of(&unit, &suite, recording.tests.iter().map(|recorded| recorded.id.get(&suite)));
    let mut review = Review { table: &table, unit, suite: &suite, edits: Vec::new(), saved: suite.text.clone() };

    for (number, (recorded, source)) in (1..).zip(recording.tests.iter().zip(paths)) {
        let (section, test) = (&suite.sections[recorded.id.section].name, recorded.id.get(&suite));
        let heading = format!("{}:{}: {}", path.display(), test.location.line, printable(section));
        let count = recording.tests.len();
        print_styled(&format!("\n{BOLD}{heading}{BOLD:#} {DIM}({number} of {count}){DIM:#}\n{source}\n"))?;
        print_styled(&review.describe(recorded))?;
        let decision = loop {
            match choose(recorded.verdict == RecordStatus::Passed)? {
                Choice::Accept => break Some((todays_edits(recorded), &mut progress.accepted)),
                Choice::Skip => break None,
                Choice::Quit => return Ok(Turn::Quit),
                Choice::Type => match review.ask(recorded)? {
                    Some(edits) => break Some((edits, &mut progress.typed)),
                    None => continue,
                },
            }
        };
        let Some((edits, counter)) = decision else {
            progress.skipped.insert(name(recorded.id));
            continue;
        };
        if !review.save(edits)? {
            return Ok(Turn::Changed);
        }
        *counter += 1;
    }
    Ok(Turn::Finished)
}

/// For each test, the source of the functions that its pending steps call.
fn paths_of<'t>(unit: &Unit, suite: &Suite, tests: impl Iterator<Item = &'t Test>) -> Vec<String> {
    let mut program = unit.program.clone();
    let lines = probe_lines(&mut program);
    let code = Code::compile(&program);
    let mut replayer = Replayer::new(&program, &code, suite);
    let paths = tests.map(|test| {
        let (end, mut seen) = (replayer.run(test).end, FxHashSet::default());
        let called = test.steps.iter().filter(|step| step.is_pending()).filter_map(Step::function);
        let listings = called.filter(|&function| seen.insert(function));
        let listings =
            listings.map(|function| path::render(&program, &lines, function, replayer.goals_in_spite_of_faults()));
        let (remark, span) = match end {
            End::Fault { fault, span } => (format!("undefined behaviour: {fault}"), span),
            End::CutOff { reason, span, .. } => (format!("the path is marked only up to {reason}"), span),
            End::Finished | End::Unexpected(_) => return listings.collect(),
        };
        let (file, line) = measure::locate(&program, suite, test, span);
        listings.chain([format!("{RED}{}:{line}: {remark}{RED:#}\n", file.display())]).collect()
    });
    paths.collect()
}

/// What a person has accepted is stated, not merely recorded, so it gets no tag.
fn todays_edits(recorded: &Recorded) -> Vec<Edit> {
    recorded.edits.iter().filter(|edit| edit.text != " @recorded").cloned().collect()
}

fn choose(can_accept: bool) -> Result<Choice, Diagnostic> {
    let offer = |key: char, rest: &str| format!("[{BOLD}{key}{BOLD:#}]{rest}");
    let accept = if can_accept { offer('a', "ccept  ") } else { String::new() };
    print_styled(&format!("{accept}{}  {}  {} ", offer('t', "ype a value"), offer('s', "kip"), offer('q', "uit")))?;
    let (choice, word) = loop {
        break match Term::stdout().read_key_raw().map_err(terminal_failure)? {
            Key::Char('a' | 'A') if can_accept => (Choice::Accept, "accept"),
            Key::Char('t' | 'T') => (Choice::Type, "type"),
            Key::Char('s' | 'S') => (Choice::Skip, "skip"),
            Key::Char('q' | 'Q' | '\u{4}') | Key::CtrlC => (Choice::Quit, "quit"),
            _ => continue,
        };
    };
    print_styled(&format!("{word}\n"))?;
    Ok(choice)
}

fn terminal_failure(error: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read from the terminal: {error}"))
}

/// One reading of a table, and what has been decided about it.
struct Review<'a> {
    table: &'a Table,
    unit: Unit,
    suite: &'a Suite,
    /// To the text as it was read.
    edits: Vec<Edit>,
    saved: String,
}

impl Review<'_> {
    /// The row as it is, and as today's code would have it.
    fn describe(&self, recorded: &Recorded) -> String {
        let location = recorded.id.get(self.suite).location;
        let source = &self.table.source;
        let indented = |text: &str| text.lines().map(printable).collect::<Vec<_>>().join("\n       ");
        let row = indented(&source.text()[location.start..source.line_span(source.line(location.end)).end]);
        if recorded.verdict != RecordStatus::Passed {
            let failures = terminal::failures(&recorded.outcome.failures);
            return format!("row    {row}\ntoday  {RED}it fails{RED:#}\n{failures}");
        }
        let inside = todays_edits(recorded).into_iter().filter(|edit| location.range().contains(&edit.range.start));
        let inside = inside
            .map(|edit| Edit::replace(edit.range.start - location.start..edit.range.end - location.start, edit.text));
        let today = indented(&table::apply_edits(&source.text()[location.range()], inside.collect()));
        format!("row    {row}\ntoday  {GREEN}{today}{GREEN:#}\n")
    }

    /// Asks for a value for each `?`. `None` if the person gives up, or the table would be wrong with them.
    fn ask(&mut self, recorded: &Recorded) -> Result<Option<Vec<Edit>>, Diagnostic> {
        let test = recorded.id.get(self.suite);
        let mut edits = Vec::new();
        for (step, place, today) in questions(test, recorded) {
            let label = label(&self.suite.text, step, place.start);
            let has_several = test.steps.iter().filter(|step| step.is_pending()).count() > 1;
            let title = if has_several { format!("{} ", printable(&step.title)) } else { String::new() };
            print_styled(&format!("  {DIM}(Enter keeps {}){DIM:#} {title}{label} ", printable(&today.text)))?;
            let mut line = String::new();
            if std::io::stdin().read_line(&mut line).map_err(terminal_failure)? == 0 {
                return print_styled("\n").map(|()| None);
            }
            edits.push(if line.trim().is_empty() { today } else { Edit::replace(place, line.trim()) });
        }
        match self.try_out(recorded.id, &edits) {
            Ok(failures) if failures.is_empty() => {}
            Ok(failures) => {
                let failures = terminal::failures(&failures);
                print_styled(&format!("{RED}the row is kept, and fails until the code agrees{RED:#}\n{failures}"))?;
            }
            Err(errors) => {
                diagnostic::report(&errors);
                return Ok(None);
            }
        }
        Ok(Some(edits))
    }

    /// Checks the table with these edits too, and runs the row.
    fn try_out(&mut self, id: TestId, edits: &[Edit]) -> Result<Vec<native::Failure>, Vec<Diagnostic>> {
        if edits.iter().any(|edit| has_comment(&edit.text)) {
            return Err(Diagnostic::error("type only a value, with no comment").into());
        }
        let mut table = Table::parse(self.table.path(), self.text_with(edits))?;
        table.extra_cflags.clone_from(&self.table.extra_cflags);
        let suite = table::check(&table, &mut self.unit)?;
        let outcomes = native::Program::new(&suite, &self.unit, &[id])?.run(&Build::default())?;
        Ok(outcomes.into_iter().flat_map(|outcome| outcome.failures).collect())
    }

    fn text_with(&self, edits: &[Edit]) -> String {
        // A `?` in a section's `let` belongs to each of its rows. The first answer counts.
        let is_new = |edit: &&Edit| self.edits.iter().all(|known| known.range != edit.range);
        table::apply_edits(&self.suite.text, self.edits.iter().chain(edits.iter().filter(is_new)).cloned().collect())
    }

    /// Tells whether the file was still as this review had left it.
    fn save(&mut self, edits: Vec<Edit>) -> Result<bool, Diagnostic> {
        if table::read_text(self.table.path())? != self.saved {
            return Ok(false);
        }
        let text = self.text_with(&edits);
        table::replace_file(self.table.path(), Some(&self.saved), &text)?;
        self.saved = text;
        for edit in edits {
            if self.edits.iter().all(|known| known.range != edit.range) {
                self.edits.push(edit);
            }
        }
        Ok(true)
    }
}

/// A comment would swallow the rest of the row.
fn has_comment(typed: &str) -> bool {
    !dtl_grammar::parse(&format!("f:\n() => {typed}")).0.comments.is_empty()
}

/// Each `?` of a test, and the edit that gives it today's value, or leaves it where there is none.
fn questions<'t>(test: &'t Test, recorded: &Recorded) -> Vec<(&'t Step, Range<usize>, Edit)> {
    let answered = recorded.answers.iter().map(|answer| {
        let place = answer.location.range();
        let edit = recorded.edits.iter().find(|edit| edit.range.end == place.end && !edit.range.is_empty());
        let edit = edit.filter(|edit| !edit.text.is_empty()).cloned();
        (&test.steps[answer.step], place.clone(), edit.unwrap_or(Edit::replace(place, "_")))
    });
    let mut questions: Vec<_> = answered.collect();
    for step in test.steps.iter().filter(|_| recorded.verdict != RecordStatus::Passed) {
        let ending = step.ending_location.filter(|_| matches!(step.ending, Ending::Unknown));
        let mut places: Vec<_> = ending.map(table::Location::range).into_iter().collect();
        step.expectations().for_each(|expected| find_unknowns(expected, &mut places));
        places.sort_by_key(|place| place.start);
        questions.extend(places.into_iter().map(|place| (step, place.clone(), Edit::replace(place, "?"))));
    }
    questions
}

fn find_unknowns(expected: &Expectation, places: &mut Vec<Range<usize>>) {
    match &expected.pattern {
        Pattern::Unknown => places.push(expected.location.range()),
        Pattern::Elements(runs) => runs.iter().for_each(|run| find_unknowns(&run.element, places)),
        Pattern::Members(members) => members.iter().for_each(|(_, member)| find_unknowns(member, places)),
        Pattern::Pointee(target) => find_unknowns(target, places),
        _ => {}
    }
}

/// The words that lead up to a `?`: `=>`, `r->count =` or `send(?,`.
fn label(text: &str, step: &Step, offset: usize) -> String {
    let calls = step.calls.expected.iter().map(|call| call.location);
    let mut parts = step.ending_location.into_iter().chain(step.checks.iter().map(|check| check.location)).chain(calls);
    let part = parts.find(|part| part.range().contains(&offset));
    let words = printable(&dtl_grammar::one_line(&text[part.map_or(offset, |part| part.start)..offset]));
    if part == step.ending_location { format!("=> {words}").trim_end().to_owned() } else { words }
}
