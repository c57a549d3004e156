//! What a run of the generator found, as plain data for the summary and the reports.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::defects::{self, DefectReport};
use super::existing::Existing;
use super::verify::Verified;
use super::{Drafts, Job, Migration, Pruned};
use crate::goals::credit::{Reach, Shortfall};
use crate::goals::unread;
use crate::search::{Effort, Findings, Plan, Severity, Subject};
use crate::table::{DraftId, MAY_LEAK, Suite};
use dtl_c::{Unit, Unread};
use dtl_diagnostic::Diagnostic;
use dtl_ir::{FunctionId, GoalId, Span};
use dtl_smt::Statistics;
use dtl_vm::Stop;

#[derive(Debug)]
pub struct Generated {
    pub source: PathBuf,
    pub table: PathBuf,
    /// The whole new table.
    pub text: String,
    pub added: usize,
    pub pending: usize,
    pub pruned: Pruned,
    pub migration: Migration,
    pub functions: Vec<FunctionReport>,
    /// The functions that could not be read at all, and that the table does not exclude.
    pub lost: Vec<String>,
    /// Of every status.
    pub defects: Vec<DefectReport>,
    /// The functions in which only extreme, untested values overflow.
    pub overflowing: Vec<String>,
    /// For each row that was left out, the reason.
    pub mismatches: Vec<String>,
    /// The functions that the new rows stub.
    pub stubs: Vec<String>,
    /// How many of those another source of the project defines. It is for the caller to find out.
    pub stubs_in_project: usize,
    /// How many new tests lose memory today, and are tagged for it.
    pub leaking: usize,
    /// One line for each of the table's models.
    pub models: Vec<String>,
    /// The goals of the `paths` and `def-use` criteria.
    pub events: Option<crate::goals::events::EventReport>,
    /// Also the errors that do not keep the table from being written, such as a false property.
    pub warnings: Vec<Diagnostic>,
    /// The one that has cut searches short, if any has.
    pub time_option: &'static str,
    pub timings: Timings,
    pub solver: Statistics,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub load: Duration,
    pub search: Duration,
    pub replay: Duration,
}

#[derive(Debug)]
pub struct FunctionReport {
    pub name: String,
    /// Whether some of its code could not be read, so that `goals` has one entry for an unknown number.
    pub is_unread: bool,
    pub goals: Vec<GoalReport>,
    pub new_rows: usize,
    pub effort: Effort,
}

#[derive(Clone, Debug)]
pub struct GoalReport {
    pub span: Span,
    pub text: String,
    pub status: GoalStatus,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GoalStatus {
    Covered,
    /// By the tests of `--covered`.
    CoveredElsewhere,
    Unreachable,
    Excluded(String),
    NotReached(String),
}

pub(super) struct Facts<'a> {
    pub subject: &'a Subject<'a>,
    pub unit: &'a Unit,
    pub plan: &'a Plan,
    pub existing: &'a Existing,
    pub exclusions: &'a [Option<String>],
    pub mutants: &'a [(FunctionId, GoalReport)],
    /// By goal.
    pub reached: &'a [Reach],
    /// By goal of the source, or empty: other tests cover it.
    pub elsewhere: &'a [bool],
    /// The functions that were not searched, since an earlier run has given up on them.
    pub unsearched: &'a [FunctionId],
    pub time_option: &'static str,
    /// Of the functions that were asked for.
    pub unread: Vec<&'a Unread>,
}

impl Generated {
    pub fn defects(
        &self,
        is_wanted: fn(&defects::DefectStatus) -> bool,
    ) -> impl Iterator<Item = &DefectReport> + Clone {
        self.defects.iter().filter(move |defect| is_wanted(&defect.status))
    }

    pub fn warned_defects(&self) -> impl Iterator<Item = &DefectReport> + Clone {
        self.defects(|status| *status == defects::DefectStatus::Warning)
    }
}

impl Facts<'_> {
    pub fn conclude(
        &self,
        job: &Job,
        findings: Findings,
        drafts: &Drafts,
        verified: Verified,
        timings: Timings,
    ) -> Generated {
        let (program, time_option) = (self.subject.program, self.time_option);
        let written = || verified.tests.iter().filter_map(|test| test.draft);
        let new_tests = || written().filter_map(|id| drafts.test(id));
        let new_rows = new_tests().counts_by(|draft| draft.function);
        // For each goal that the search reached, the reason to give if the table does not.
        let mut losses = vec![None; program.goals.len()];
        for goal in &findings.surveyed {
            losses[goal.index()] = Some("an input exists, but the table has no row for it; try --function");
        }
        for (position, test) in findings.tests.iter().enumerate() {
            let loss = match verified.dropped.contains_key(&DraftId(position)) {
                true => "its row was left out",
                false => "an input was found, but a row cannot say all that it takes",
            };
            test.reached.iter().for_each(|goal| losses[goal.index()] = Some(loss));
        }
        let goal = |id: GoalId, effort: &Effort| {
            let reach = &self.reached[id.index()];
            let status = match (&self.exclusions[id.index()], reach.other, losses[id.index()]) {
                (Some(reason), ..) => GoalStatus::Excluded(reason.clone()),
                _ if !reach.earning.is_empty() => GoalStatus::Covered,
                _ if self.elsewhere.get(id.index()) == Some(&true) => GoalStatus::CoveredElsewhere,
                (_, Some((_, Shortfall::Failed)), _) => {
                    GoalStatus::NotReached("only a row that fails gets there".to_owned())
                }
                _ if findings.is_unreachable[id.index()] => GoalStatus::Unreachable,
                (.., Some(loss)) => GoalStatus::NotReached(loss.to_owned()),
                _ if self.unsearched.contains(&program.goal(id).function) => {
                    GoalStatus::NotReached("an earlier run gave up on it; --function tries again".to_owned())
                }
                _ => GoalStatus::NotReached(why_not_reached(findings.only_ending[id.index()], effort, time_option)),
            };
            GoalReport { span: program.goal(id).span, text: program.goal(id).text.clone(), status }
        };
        let function = |(&id, effort): (&FunctionId, &Effort)| {
            let counts = |own: &&GoalId| {
                (self.plan.wanted[own.index()] || self.exclusions[own.index()].is_some()) && program.is_own_goal(**own)
            };
            let mutants = self.mutants.iter().filter(|(function, _)| *function == id).map(|(_, goal)| goal.clone());
            FunctionReport {
                name: program.function(id).name.clone(),
                is_unread: false,
                goals: self
                    .subject
                    .goals(id)
                    .iter()
                    .filter(counts)
                    .map(|&own| goal(own, effort))
                    .chain(mutants)
                    .collect(),
                new_rows: new_rows.get(&id).copied().unwrap_or(0),
                effort: effort.clone(),
            }
        };
        let name = |id: FunctionId| program.function(id).name.clone();
        let extremes = findings.defects.iter().filter(|defect| defect.severity == Severity::Extreme);
        let stubs = new_tests().flat_map(|draft| &draft.stubs);
        let mut functions = self.plan.functions.iter().zip(&findings.efforts).map(function).collect();
        self.unread.iter().for_each(|unread| add_unread(&mut functions, unread, &verified.suite));
        let open = || self.unread.iter().filter(|unread| unread::exclusion(unread, &verified.suite).is_none());
        let mut warnings = self.warnings(&findings);
        warnings.extend(open().map(|unread| unread::warning(self.unit, unread)));
        Generated {
            source: job.source.clone(),
            table: job.table.clone(),
            functions,
            lost: open().filter(|unread| unread.is_whole).map(|unread| unread.name.clone()).collect(),
            defects: defects::reports(program, &verified.suite, &findings.defects, &drafts.defect_rows, self.existing),
            overflowing: extremes.map(|defect| name(defect.function)).collect::<BTreeSet<_>>().into_iter().collect(),
            stubs: stubs.map(|&stub| name(stub)).collect::<BTreeSet<_>>().into_iter().collect(),
            stubs_in_project: 0,
            leaking: verified
                .suite
                .tests()
                .zip(&verified.tests)
                .filter(|(test, own)| own.draft.is_some() && test.has_tag(MAY_LEAK))
                .count(),
            models: Vec::new(),
            pruned: Pruned::default(),
            migration: Migration::default(),
            events: None,
            warnings,
            added: written().count(),
            pending: verified.suite.tests().filter(|test| test.is_pending()).count(),
            mismatches: verified.dropped.into_values().collect(),
            text: verified.suite.text,
            time_option,
            timings,
            solver: findings.solver,
        }
    }

    fn warnings(&self, findings: &Findings) -> Vec<Diagnostic> {
        let declared = self.unit.warnings.iter().map(|warning| (warning.span, warning.message.clone()));
        let met = findings.efforts.iter().flat_map(|effort| &effort.unsupported);
        let mut all: Vec<_> =
            declared.chain(met.map(|(span, reason)| (*span, format!("cannot follow this path: {reason}")))).collect();
        all.sort_by_key(|(span, _)| (span.file, span.line));
        all.dedup_by_key(|(span, _)| (span.file, span.line));
        let located =
            all.into_iter().map(|(span, message)| self.subject.program.locate(Diagnostic::warning(message), span));
        // Ctrl-C reaches the solver too.
        let failure = findings.solver_failure.iter().filter(|_| crate::interrupt::winding_down_for().is_none());
        located.chain(failure.map(Diagnostic::warning)).collect()
    }
}

/// A function that is lost as a whole has only this goal. One whose head is lost too comes after the others.
fn add_unread(functions: &mut Vec<FunctionReport>, unread: &Unread, suite: &Suite) {
    let position = functions.iter().position(|function| function.name == unread.name).unwrap_or(functions.len());
    if position == functions.len() {
        let name = unread.name.clone();
        functions.push(FunctionReport {
            name,
            is_unread: true,
            goals: Vec::new(),
            new_rows: 0,
            effort: Effort::default(),
        });
    }
    let function = &mut functions[position];
    let status = match unread::exclusion(unread, suite) {
        Some(reason) => GoalStatus::Excluded(reason.to_owned()),
        None => GoalStatus::NotReached(unread::reason(unread)),
    };
    function.goals.retain(|_| !unread.is_whole);
    function.goals.insert(0, GoalReport { span: unread.span, text: unread::GOAL.to_owned(), status });
    function.is_unread = true;
}

fn why_not_reached(only_ending: Option<Stop>, effort: &Effort, time_option: &str) -> String {
    match (only_ending, effort.unsupported.first()) {
        (Some(Stop::Fault(fault)), _) => format!("every run that took it ended in a fault: {fault}"),
        (Some(Stop::OutOfSteps), _) => "every run that took it was too long".to_owned(),
        (Some(Stop::OutOfMemory), _) => "every run that took it needed too much memory".to_owned(),
        (Some(Stop::Rejected), _) => "every run that took it needed an input that DTL cannot make".to_owned(),
        _ if effort.timed_out => format!("{time_option} cut the search short"),
        // It is not known whether the goal lies on one of those paths. A warning says where they end.
        (_, Some((_, reason))) => format!("no input was found, and some paths could not be followed: {reason}"),
        _ => "no input was found with this --effort".to_owned(),
    }
}
