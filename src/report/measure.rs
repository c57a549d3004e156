//! Measures one table's coverage, by replaying in the interpreter the rows that have run natively.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::coverage::{Defect, FileCoverage, FunctionCoverage, GoalCoverage, Place, Role, Shortfall};
use super::results::{RowId, RowResult, Verdict};
use crate::diagnostic::Diagnostic;
use crate::exec::Code;
use crate::exec::replay::{End, LineGoal, Replay, Replayer, probe_lines};
use crate::ir::{FunctionId, GoalKind, Program, Span};
use crate::suite::{Suite, Test};

/// What the rows of one table reach, in terms of its own program.
pub struct Measurement {
    /// The unit's, with a probe on every line.
    pub program: Program,
    /// By goal, hidden ones too.
    pub goals: Vec<Reach>,
    pub defects: Vec<Defect>,
    /// About rows that passed, and earn less than they reach, and about `exclude` lines that name nothing.
    pub warnings: Vec<Diagnostic>,
    lines: Vec<LineGoal>,
}

#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub rows: Vec<RowId>,
    pub other_row: Option<(RowId, Shortfall)>,
}

impl Measurement {
    /// `results` has one entry for each of the suite's tests, and `table` is the suite's place among the tables.
    pub fn new(program: &Program, suite: &Suite, table: usize, results: &[RowResult]) -> Self {
        let mut program = program.clone();
        let lines = probe_lines(&mut program);
        let code = Code::compile(&program);
        let mut replayer = Replayer::new(&program, &code, suite);
        let mut goals = vec![Reach::default(); program.goals.len()];
        let (mut defects, mut warnings) = (Vec::new(), Vec::new());
        for (row, (test, result)) in suite.tests().zip(results).enumerate() {
            let (id, replay) = (RowId { table, row }, replayer.run(test));
            let shortfall = match (&replay.end, result.verdict) {
                (End::Fault { .. }, _) => Some(Shortfall::Undefined),
                (_, Verdict::Failed) if !test.is_pending() => Some(Shortfall::Failed),
                (_, Verdict::Failed | Verdict::Pending) => Some(Shortfall::Pending),
                (_, Verdict::Passed) => None,
            };
            for goal in replayer.goals_in_spite_of_faults() {
                let reach = &mut goals[goal.index()];
                match shortfall {
                    Some(shortfall) => reach.other_row = reach.other_row.or(Some((id, shortfall))),
                    None => reach.rows.push(id),
                }
            }
            if let End::Fault { fault, span } = replay.end {
                let (path, line) = locate(&program, suite, test, span);
                defects.push(Defect { fault, path, line, row: Some(id), call: result.title.clone() });
            }
            if result.verdict == Verdict::Passed {
                warnings.extend(warning(&program, suite, test, &replay));
            }
        }
        drop(replayer);
        warnings.extend(stale_exclusions(&program, suite));
        Self { program, goals, defects, warnings, lines }
    }

    /// The unit's goals, with what the table excludes marked.
    pub fn into_file(mut self, suite: &Suite) -> FileCoverage {
        let program = &self.program;
        let mut functions: FxHashMap<FunctionId, FunctionCoverage> = FxHashMap::default();
        for LineGoal { function, line, goal } in &self.lines {
            let own = program.function(*function);
            let coverage = functions.entry(*function).or_insert_with(|| FunctionCoverage {
                name: own.name.clone(),
                line: own.span.line,
                goals: Vec::new(),
                lines: Default::default(),
                is_excluded: false,
            });
            coverage.lines.insert(*line, self.goals[goal.index()].rows.len());
        }

        let mut ordinals: FxHashMap<(Span, Role), u32> = FxHashMap::default();
        for (index, goal) in program.goals.iter().enumerate() {
            let (Some(role), Some(function)) = (role_of(goal.kind), functions.get_mut(&goal.function)) else {
                continue;
            };
            let name = program.function(goal.function).span;
            let span = match goal.kind {
                GoalKind::Outcome { condition, .. } => program.condition(condition).span,
                _ => goal.span,
            };
            // What an `#include` brings into a body is shown at the function's name.
            let span = if span.file == name.file && role != Role::Entry { span } else { name };
            let ordinal = ordinals.entry((span, role)).and_modify(|ordinal| *ordinal += 1).or_default();
            let place =
                Place { line: span.line, column: span.column, start: span.start, end: span.end, ordinal: *ordinal };
            let Reach { rows, other_row } = std::mem::take(&mut self.goals[index]);
            let text = goal.text.clone();
            function.goals.push(GoalCoverage { place, role, text, rows, other_row, exclusion: None, finding: None });
        }

        for section in &suite.sections {
            let Some(function) = section.function.and_then(|function| functions.get_mut(&function)) else { continue };
            for exclusion in &section.contract.exclusions {
                function.is_excluded |= exclusion.goal.is_none();
                let named = function
                    .goals
                    .iter_mut()
                    .filter(|goal| exclusion.goal.as_ref().is_none_or(|text| *text == goal.text));
                named.for_each(|goal| goal.exclusion = Some(exclusion.reason.clone()));
            }
        }
        let mut functions: Vec<_> = program.own_functions().iter().filter_map(|id| functions.remove(id)).collect();
        functions.iter_mut().for_each(|function| function.goals.sort_by_key(GoalCoverage::key));
        let text = program.files.first().map(|file| file.text.clone()).unwrap_or_default();
        FileCoverage { path: shown_path(&suite.unit), text, functions, defects: self.defects }
    }
}

fn stale_exclusions(program: &Program, suite: &Suite) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for section in &suite.sections {
        let own = program.goals.iter().filter(|goal| Some(goal.function) == section.function);
        for exclusion in &section.contract.exclusions {
            let Some(text) = &exclusion.goal else { continue };
            if own.clone().all(|goal| goal.text != *text) {
                let warning = Diagnostic::warning(format!("`{}` has no goal `{text}` to exclude", section.name))
                    .hint("spell it as `--coverage` does; if its code is gone, delete the line");
                warnings.push(warning.at_line(&suite.path, exclusion.location.line as usize, 1));
            }
        }
    }
    warnings
}

fn role_of(kind: GoalKind) -> Option<Role> {
    match kind {
        GoalKind::Entry => Some(Role::Entry),
        GoalKind::Outcome { value: true, .. } => Some(Role::True),
        GoalKind::Outcome { value: false, .. } => Some(Role::False),
        GoalKind::Case => Some(Role::Case),
        GoalKind::Default => Some(Role::Default),
        GoalKind::Independence { .. } | GoalKind::Edge { .. } | GoalKind::Hidden => None,
    }
}

/// From the current directory, and with no `..` that can be avoided.
pub fn shown_path(path: &Path) -> PathBuf {
    let relative = || pathdiff::diff_paths(path.canonicalize().ok()?, std::env::current_dir().ok()?);
    relative().filter(|relative| !relative.starts_with("..") || path.is_relative()).unwrap_or_else(|| path.to_owned())
}

/// A place in the C source, or else the row.
pub fn locate(program: &Program, suite: &Suite, test: &Test, span: Option<Span>) -> (PathBuf, u32) {
    match span.and_then(|span| Some((program.files.get(span.file.index())?, span.line))) {
        Some((file, line)) => (shown_path(&file.path), line),
        None => (suite.path.clone(), test.location.line),
    }
}

fn warning(program: &Program, suite: &Suite, test: &Test, replay: &Replay) -> Option<Diagnostic> {
    let at = |span: &Option<Span>| {
        let (path, line) = locate(program, suite, test, *span);
        format!("{}:{line}", path.display())
    };
    let warning = match &replay.end {
        End::Fault { fault, span } => {
            Diagnostic::warning(format!("this row passed, but earns no coverage: {fault} at {}", at(span)))
                .hint("C gives such a run no meaning, so the row may fail with another compiler")
        }
        End::CutOff { reason, span, .. } => {
            Diagnostic::warning(format!("this row earns coverage only up to {}: {reason}", at(span)))
        }
        _ if !replay.holds => Diagnostic::warning("this row passed, but not in DTL's interpreter")
            .hint("its coverage may be inexact; a value that depends on an address or on `long double` can cause this"),
        _ => return None,
    };
    Some(warning.at_line(&suite.path, test.location.line as usize, 1))
}
