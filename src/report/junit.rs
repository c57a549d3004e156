//! Verdicts as JUnit XML: a test suite for each table, and a test case for each row.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::results::{Counts, TableResult, Verdict};
use super::{RenderError, template, terminal};

#[derive(Serialize)]
struct Document<'a> {
    counts: Counts,
    errors: usize,
    suites: Vec<TestSuite<'a>>,
}

#[derive(Serialize)]
struct TestSuite<'a> {
    path: String,
    /// CI servers show the parts of a class name between dots as a tree.
    package: String,
    counts: Counts,
    error: Option<&'a str>,
    cases: Vec<TestCase<'a>>,
}

#[derive(Serialize)]
struct TestCase<'a> {
    class: &'a str,
    name: String,
    line: u32,
    verdict: Verdict,
    message: String,
    detail: String,
}

pub fn render(tables: &[TableResult]) -> Result<String, RenderError> {
    let errors = tables.iter().filter(|table| table.error.is_some()).count();
    template::render(
        "junit.xml",
        Document { counts: Counts::of(tables), errors, suites: tables.iter().map(suite).collect() },
    )
}

fn suite(table: &TableResult) -> TestSuite<'_> {
    // CI servers track a test by its name, so it must be unique, and must not depend on the line.
    let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
    let cases = table.rows.iter().map(|row| {
        let count = *uses.entry(&row.title).and_modify(|count| *count += 1).or_insert(1);
        TestCase {
            class: if row.is_scenario() { "scenario" } else { &row.section },
            name: if count == 1 { row.title.clone() } else { format!("{} #{count}", row.title) },
            line: row.line,
            verdict: row.verdict,
            message: row.failures.first().map(ToString::to_string).unwrap_or_default(),
            detail: anstream::adapter::strip_str(&terminal::failed_row(&table.path, row)).to_string(),
        }
    });
    let stem = table.path.with_extension("").to_string_lossy().replace('.', "_");
    TestSuite {
        path: table.path.display().to_string(),
        package: stem.trim_start_matches('/').replace('/', "."),
        counts: Counts::of([table]),
        error: table.error.as_deref(),
        cases: cases.collect(),
    }
}
