//! `dtl record`: fills each `?` with what the code does today.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::shared::{self, CommandResult, Status, diff, find_tables, print};
use crate::native::{self, RecordOptions, RecordStatus, Recording};
use crate::table::{self, Suite, Table};
use dtl_diagnostic::{self as diagnostic, Diagnostic};

/// Fill each `?` with what the code does today
#[derive(clap::Args)]
pub struct Arguments {
    /// Tables, or folders to search [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Also rewrite the rows tagged @recorded that now fail, and show the difference
    #[arg(long)]
    update: bool,

    /// More flags for the C compiler, after each table's `cflags`
    #[arg(last = true, value_name = "CFLAGS")]
    cflags: Vec<String>,
}

/// What there is to say about one table, once it has been written.
struct Report {
    difference: String,
    problems: Vec<Diagnostic>,
    summary: String,
}

pub fn run(arguments: &Arguments) -> CommandResult {
    let reports: Vec<_> = find_tables(&arguments.paths)?.par_iter().map(|path| record(path, arguments)).collect();
    let (mut status, mut errors) = (Status::Done, Vec::new());
    for report in reports {
        match report {
            Ok(report) => {
                print(report.difference)?;
                diagnostic::report(&report.problems);
                shared::note(&report.summary);
                status = if report.problems.is_empty() { status } else { Status::Failed };
            }
            Err(more) => errors.extend(more),
        }
    }
    if errors.is_empty() { Ok(status) } else { Err(errors) }
}

fn record(path: &Path, arguments: &Arguments) -> Result<Report, Vec<Diagnostic>> {
    let (table, mut unit, suite) = Table::open(path, None, &arguments.cflags, &shared::toolchain())?;
    let options = RecordOptions { is_parallel: true, ..RecordOptions::default() };
    let (text, recording) = if arguments.update {
        let updated = native::update(&table, &suite, &mut unit, &options)?;
        (updated.text, updated.recording)
    } else {
        let mut recording = native::record(&suite, &mut unit, &options)?;
        recording.withdraw_invalid(&table, &suite, &mut unit);
        (recording.text(&suite), recording)
    };
    if text != suite.text {
        table::replace_file(path, Some(&suite.text), &text)?;
    }
    let difference = if arguments.update { diff(path, &suite.text, &text) } else { String::new() };
    let problems = problems(&table, &suite, &recording);
    Ok(Report { difference, summary: format!("{}: {}", path.display(), summary(&recording, problems.len())), problems })
}

fn problems(table: &Table, suite: &Suite, recording: &Recording) -> Vec<Diagnostic> {
    let failed = recording.tests.iter().filter(|test| test.verdict != RecordStatus::Passed);
    let problems = failed.map(|recorded| {
        let (test, failures) = (recorded.id.get(suite), &recorded.outcome.failures);
        let step = failures.first().and_then(|failure| test.steps.get(failure.step));
        let reasons: Vec<_> = failures.iter().map(ToString::to_string).collect();
        Diagnostic::error(format!("not recorded: {}", reasons.join("\n")))
            .at(&table.source, step.map_or(test.location, |step| step.location).range())
            .hint("the row is as it was; correct the code or the row, and record again")
    });
    problems.collect()
}

fn summary(recording: &Recording, failed: usize) -> String {
    let recorded = recording.tests.len() - failed;
    let answers = recording.tests.iter().flat_map(|test| &test.answers);
    let unstable = answers.filter(|answer| answer.text.is_none()).count();
    let mut summary = match recorded {
        0 if failed == 0 => return "nothing to record".to_owned(),
        1 => "1 row recorded".to_owned(),
        _ => format!("{recorded} rows recorded"),
    };
    if failed > 0 {
        summary += &format!(", {failed} failed");
    }
    if unstable > 0 {
        summary += &format!("; values left out because they are unset or differ between runs: {unstable}");
    }
    summary
}
