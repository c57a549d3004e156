//! The verdict on each row of each table.

use std::path::PathBuf;

use serde::Serialize;

use crate::native::{Failure, TestRun};
use crate::table::{Section, Suite, Test};

#[derive(Clone, Debug, Default)]
pub struct TableResult {
    pub path: PathBuf,
    pub rows: Vec<RowResult>,
    /// Why the table, or a part of it, could not be run.
    pub error: Option<String>,
}

/// A row or a scenario.
#[derive(Clone, Debug)]
pub struct RowResult {
    pub section: String,
    pub line: u32,
    /// `clamp(1, 0, 0)`, or a scenario's title.
    pub title: String,
    /// As the table has it.
    pub text: String,
    pub is_recorded: bool,
    pub verdict: Verdict,
    pub failures: Vec<Failure>,
    /// What a sanitizer reported.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    Pending,
}

/// Positions in a list of tables, and in that table's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowId {
    pub table: usize,
    pub row: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub pending: usize,
}

impl Counts {
    pub fn of<'a>(tables: impl IntoIterator<Item = &'a TableResult>) -> Self {
        let mut counts = Self::default();
        for row in tables.into_iter().flat_map(|table| &table.rows) {
            *match row.verdict {
                Verdict::Passed => &mut counts.passed,
                Verdict::Failed => &mut counts.failed,
                Verdict::Pending => &mut counts.pending,
            } += 1;
        }
        counts
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} passed, {} failed, {} pending", self.passed, self.failed, self.pending)
    }
}

impl RowResult {
    /// A test that was skipped has an empty outcome.
    pub fn new(suite: &Suite, section: &Section, test: &Test, outcome: TestRun) -> Self {
        let call = test.steps.last().filter(|_| section.function.is_some());
        Self {
            section: section.name.clone(),
            line: test.location.line,
            title: call.map_or(&section.name, |step| &step.title).clone(),
            text: suite.text[test.location.range()].to_owned(),
            is_recorded: test.has_tag("recorded"),
            verdict: match outcome.has_passed() {
                false => Verdict::Failed,
                true if test.is_pending() => Verdict::Pending,
                true => Verdict::Passed,
            },
            failures: outcome.failures,
            detail: outcome.sanitizer_report.unwrap_or_default(),
        }
    }

    pub fn is_scenario(&self) -> bool {
        self.title == self.section
    }
}
