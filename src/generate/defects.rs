//! The defects of a unit as they are reported: which of them the compiled code confirms, and how each is explained.

use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;

use super::existing::Existing;
use super::row::Draft;
use super::verify;
use crate::native::{self, Build, End, Sanitizer, TestRun};
use crate::project::resolve;
use crate::search::{Defect, Severity};
use crate::table::{DraftId, MAY_LEAK, Suite, Table};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_ir::{FunctionId, Program, Span};
use dtl_vm::Fault;

/// A row that shows a loop which cannot end takes this long.
const TIME_LIMIT: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DefectStatus {
    /// A caller can cause it.
    Warning,
    /// It needs a state that no caller is known to reach, or the compiled code did not show it.
    Unconfirmed,
    /// The table excludes it, for this reason.
    Dismissed(String),
}

#[derive(Debug)]
pub struct DefectReport {
    pub fault: Fault,
    pub status: DefectStatus,
    pub file: PathBuf,
    pub line: u32,
    pub function: String,
    /// The row or scenario that shows it, if a table can spell it.
    pub row: Option<String>,
    /// The calls that lead there, the outermost first: each function with the file and line at which it goes on.
    pub calls: Vec<(String, PathBuf, u32)>,
    /// Where the object of a fault of memory came from.
    pub object: Option<String>,
    pub diagnostic: Diagnostic,
}

impl DefectReport {
    /// Whether its row stays pending.
    pub fn is_pending(&self) -> bool {
        !matches!(self.fault, Fault::FailedAssert | Fault::Leak)
    }
}

/// How a row's comment and an `exclude` line name it.
pub(super) fn text(fault: Fault) -> String {
    format!("defect: {fault}")
}

/// The reason that a section gives, if it is that of one of these functions and excludes the fault.
pub(super) fn dismissal(suite: &Suite, fault: Fault, functions: &[FunctionId]) -> Option<String> {
    let sections = suite.sections.iter().filter(|section| section.function.is_some_and(|own| functions.contains(&own)));
    let mut rules = sections.flat_map(|section| &section.contract.exclusions);
    rules.find(|rule| rule.goal == Some(text(fault))).map(|rule| rule.reason.clone())
}

fn has_shown(run: &TestRun, fault: Fault) -> bool {
    !run.has_passed() || fault == Fault::FailedAssert && run.steps.last().is_some_and(|step| step.end == End::Aborted)
}

/// Runs the rows of the real defects under the sanitizers. One that they should see and do not becomes doubtful.
/// `meanwhile` is other work, which need not wait for the compiler.
pub(super) fn confirm(
    (table, suite, unit): (&Table, &Suite, &mut Unit),
    defects: &mut [Defect],
    drafts: &[Option<Draft>],
    meanwhile: impl FnOnce(&mut Unit) -> Result<(), Vec<Diagnostic>> + Send,
) -> Result<(), Vec<Diagnostic>> {
    let is_due = |own: &Defect| {
        own.severity == Severity::Real
            && own.shows_when_compiled
            && dismissal(suite, own.fault, &own.functions()).is_none()
    };
    let due = defects.iter().zip(drafts).enumerate().filter(|(_, (defect, _))| is_due(defect));
    let due = due.filter_map(|(position, (_, draft))| Some((DraftId(position), draft.as_ref()?))).collect_vec();
    if due.is_empty() {
        return meanwhile(unit);
    }
    let verify::Merge { mut suite, drafts: ids, .. } = verify::merge(table, unit, &[], due)?;
    let ids = ids.into_iter().sorted().collect_vec();
    (suite.checks.leaks, suite.watches_heap) = (true, true);
    for (id, draft) in &ids {
        let tags = &mut suite.sections[id.section].tests[id.test].tags;
        tags.retain(|tag| tag != MAY_LEAK);
        tags.extend((defects[draft.0].fault != Fault::Leak).then(|| MAY_LEAK.to_owned()));
    }
    let program = native::Program::new(&suite, unit, &ids.iter().map(|(id, _)| *id).collect_vec())?;
    let flags = ["-fsanitize=float-cast-overflow", "-fno-sanitize-recover=all"].map(str::to_owned).to_vec();
    let build =
        Build { sanitizer: Sanitizer::AddressAndUndefined, flags, time_limit: Some(TIME_LIMIT), is_varied: false };
    let (runs, outcome) = rayon::join(|| program.run(&build), || meanwhile(unit));
    // Where the sanitizers do not build, the interpreter's word stands.
    for ((_, draft), run) in ids.iter().zip(runs.unwrap_or_default()) {
        if !has_shown(&run, defects[draft.0].fault) {
            defects[draft.0].severity = Severity::Doubtful;
        }
    }
    outcome
}

/// Those that the search found, and those that the table's own rows show.
pub(super) fn reports(
    program: &Program,
    suite: &Suite,
    defects: &[Defect],
    rows: &[Option<String>],
    existing: &Existing,
) -> Vec<DefectReport> {
    let place = |span: Span| (normalised(&program.files[span.file.index()].path), span.line);
    let report = |fault: Fault, span: Span, status, functions: &[FunctionId], row| {
        let ((file, line), called) = (place(span), functions.first().filter(|_| fault == Fault::BrokenEnsure));
        DefectReport {
            fault,
            status: dismissal(suite, fault, functions).map_or(status, DefectStatus::Dismissed),
            file,
            line,
            function: called
                .copied()
                .or(function_at(program, span))
                .map(|id| program.function(id).name.clone())
                .unwrap_or_default(),
            row,
            calls: Vec::new(),
            object: None,
            diagnostic: program.locate(Diagnostic::warning(fault.to_string()), span),
        }
    };
    let found =
        defects.iter().zip(rows).filter(|(defect, _)| defect.severity != Severity::Extreme).map(|(defect, row)| {
            let status =
                if defect.severity == Severity::Real { DefectStatus::Warning } else { DefectStatus::Unconfirmed };
            let call = |&(function, span): &(FunctionId, Span)| {
                (program.function(function).name.clone(), place(span).0, span.line)
            };
            DefectReport {
                calls: defect.calls.iter().map(call).collect(),
                object: defect.object.clone(),
                ..report(defect.fault, defect.span, status, &defect.functions(), row.clone())
            }
        });
    let known = existing.faults.iter().map(|known| {
        let functions = known.called.into_iter().chain(function_at(program, known.span)).collect_vec();
        report(known.fault, known.span, DefectStatus::Warning, &functions, Some(known.row.clone()))
    });
    let mut all = found.chain(known).collect_vec();
    all.sort_by_cached_key(|own| (own.file.clone(), own.line, own.fault, own.status == DefectStatus::Unconfirmed));
    all.dedup_by_key(|own| (own.file.clone(), own.line, own.fault));
    all.iter_mut().for_each(explain);
    all
}

fn explain(report: &mut DefectReport) {
    let path = report.calls.iter().map(|(function, _, line)| format!("{function} (line {line})")).join(", then ");
    let lines = [
        report.row.as_ref().map(|row| format!("shown by {row}")),
        (report.calls.len() > 1).then(|| format!("reached through {path}")),
        report.object.clone(),
    ];
    report.diagnostic.hint = Some(lines.into_iter().flatten().join("\n")).filter(|hint| !hint.is_empty());
    report.diagnostic.location.iter_mut().for_each(|location| location.path.clone_from(&report.file));
}

/// With no `..` in the middle. A relative path stays relative.
fn normalised(path: &Path) -> PathBuf {
    let (absolute, here) = (resolve(&Path::new(".").join(path)), resolve(Path::new(".")));
    pathdiff::diff_paths(&absolute, here).filter(|_| path.is_relative()).unwrap_or(absolute)
}

fn function_at(program: &Program, span: Span) -> Option<FunctionId> {
    let before = (0..program.functions.len()).map(FunctionId::new).filter(|&id| {
        let function = program.function(id);
        function.body.is_some() && function.span.file == span.file && function.span.line <= span.line
    });
    before.max_by_key(|&id| program.function(id).span.line)
}
