//! `--criterion mutation`: adds rows for the mutants that the table and the new rows would miss.
//!
//! Whether a row catches a mutant is always judged from its text, as `dtl mutate` judges it.

use super::coverage::Coverage;
use super::results::{GoalReport, GoalStatus};
use super::row::{Author, Draft, Syntax};
use super::{Drafts, remarks, verify};
use crate::goals::mutation::{self, Detection, Mutant, Trial};
use crate::native::TestId;
use crate::search::input::Runner;
use crate::search::{self, Findings, MutantTarget, Plan, Subject};
use crate::table::{DraftId, Suite, Table};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_ir::{FunctionId, GoalId, Program};
use dtl_setcover::Row;

/// How many times a mutant is searched for. It is tried again when the row that was found, once written, misses it.
const ATTEMPTS: u64 = 3;
/// The fixed cost of a row in the set cover, in characters. Its length is added to it.
const ROW_COST: u32 = 400;

#[derive(Default)]
pub(super) struct Mutants {
    mutants: Vec<Mutant>,
    triggers: Vec<GoalId>,
    exclusions: Vec<Option<String>>,
}

impl Mutants {
    /// Seeds mutants into these functions, and adds their triggers to the program.
    pub fn seed(program: &mut Program, suite: &Suite, functions: &[FunctionId]) -> Self {
        let mut targets = mutation::targets(program, suite);
        targets.retain(|function| functions.contains(function));
        let mutants = mutation::seed(program, &targets);
        let exclusions = mutants.iter().map(|mutant| mutant.exclusion(program, suite).map(str::to_owned)).collect();
        Self { triggers: mutation::add_triggers(program, &mutants), mutants, exclusions }
    }

    /// Makes the search keep inputs that reach each mutant's trigger. Triggers count as covered, so they get no rows.
    pub fn extend_plan(&self, plan: &mut Plan) {
        for (trigger, _) in self.triggers.iter().zip(&self.exclusions).filter(|(_, exclusion)| exclusion.is_none()) {
            (plan.wanted[trigger.index()], plan.is_covered[trigger.index()], plan.keeps_seeds) = (true, true, true);
        }
    }

    pub fn add_rows(
        &self,
        (table, unit): (&Table, &mut Unit),
        (subject, plan): (&Subject, &Plan),
        findings: &mut Findings,
        drafts: &mut Drafts,
    ) -> Result<(), Vec<Diagnostic>> {
        let mut live: Vec<usize> = (0..self.mutants.len()).filter(|&own| self.exclusions[own].is_none()).collect();
        if live.is_empty() {
            return Ok(());
        }
        let suite = verify::merge(table, unit, &plan.functions, drafts.spelled().collect())?.suite;
        let trials = self.try_out(&unit.program, &suite, &live, false);
        // If a sanitizer or a time-out already catches a mutant, a new row is worth adding only if it plainly fails.
        let mut is_half_caught = vec![false; self.mutants.len()];
        live.iter().zip(&trials).for_each(|(&own, trial)| is_half_caught[own] = trial.verdict.is_caught());
        let mut trials = trials.iter();
        live.retain(|_| trials.next().is_some_and(|trial| trial.verdict != Detection::Fails));

        let titles =
            suite.sections.iter().filter(|section| section.function.is_none()).map(|section| section.name.clone());
        let mut author = Author::new(unit, Runner::new(subject.program, &subject.code, subject.schema), titles);
        let (mut wanted, mut candidates) = (live.clone(), Vec::new());
        for attempt in 0..ATTEMPTS {
            let target =
                |&own: &usize| MutantTarget { mutant: &self.mutants[own], trigger: self.triggers[own], attempt };
            let targets: Vec<MutantTarget> = wanted.iter().map(target).collect();
            let mut found = Vec::new();
            for (&own, kill) in wanted.iter().zip(search::kill_mutants(subject, &findings.seeds, &targets, plan)) {
                let Some((test, contrast)) =
                    kill.filter(|kill| !is_half_caught[own] || kill.1.verdict == Detection::Fails)
                else {
                    continue;
                };
                let reason = remarks::of_mutant(subject.program, &self.mutants[own], Some(test.function));
                author.contrast = contrast;
                found.extend(author.write(unit, &test.input, &reason, true).map(|draft| (own, test, draft)));
            }
            let rows: Vec<&Draft> = found.iter().map(|(.., draft)| draft).collect();
            let catches = self.catches(table, unit, plan, &rows, &live, &is_half_caught)?;
            wanted.clear();
            for ((own, test, draft), caught) in found.into_iter().zip(catches) {
                if caught.contains(&(own as u32)) {
                    candidates.push((own, test, draft, caught))
                } else {
                    wanted.push(own)
                }
            }
            if wanted.is_empty() {
                break;
            }
        }

        candidates.sort_by_key(|(own, ..)| *own);
        let row = |(.., draft, caught): &(_, _, Draft, Vec<u32>)| Row {
            goals: caught.clone(),
            cost: ROW_COST * (1 + u32::from(matches!(draft.syntax, Syntax::Scenario(_)))) + draft.length() as u32,
            pinned: false,
        };
        let chosen = dtl_setcover::cover(&candidates.iter().map(row).collect::<Vec<_>>());
        for (position, (_, test, draft, _)) in candidates.into_iter().enumerate() {
            if chosen.binary_search(&position).is_ok() {
                findings.tests.push(test);
                drafts.tests.push(Ok(draft));
            }
        }
        Ok(())
    }

    fn try_out(&self, program: &Program, suite: &Suite, chosen: &[usize], finds_all_rows: bool) -> Vec<Trial> {
        let mutants: Vec<Mutant> = chosen.iter().map(|&own| self.mutants[own].clone()).collect();
        mutation::score(program, suite, &mutants, mutation::Options { counts_pending: true, finds_all_rows })
    }

    /// For each row, those of the live mutants that it catches better than the table does.
    fn catches(
        &self,
        table: &Table,
        unit: &mut Unit,
        plan: &Plan,
        rows: &[&Draft],
        live: &[usize],
        is_half_caught: &[bool],
    ) -> Result<Vec<Vec<u32>>, Vec<Diagnostic>> {
        let rows_with_ids = (0..).map(DraftId).zip(rows.iter().copied()).collect();
        let verify::Merge { mut suite, drafts, .. } = verify::merge(table, unit, &plan.functions, rows_with_ids)?;
        // Only the new rows are tried.
        let owners: Vec<_> = TestId::all(&suite, |_| true).iter().map(|id| drafts.get(id)).collect();
        let mut is_new = owners.iter().map(Option::is_some);
        suite.sections.iter_mut().for_each(|section| section.tests.retain(|_| is_new.next() == Some(true)));
        let owners: Vec<&DraftId> = owners.into_iter().flatten().collect();
        let mut catches = vec![Vec::new(); rows.len()];
        for (&own, trial) in live.iter().zip(self.try_out(&unit.program, &suite, live, true)) {
            let counted =
                if is_half_caught[own] || trial.verdict == Detection::Fails { trial.failing_rows } else { trial.rows };
            counted.into_iter().for_each(|test| catches[owners[test].0].push(own as u32));
        }
        Ok(catches)
    }

    /// Each mutant as a goal of its function, with whether the finished table catches it.
    pub fn goals(&self, program: &Program, suite: &Suite, coverage: &Coverage) -> Vec<(FunctionId, GoalReport)> {
        if self.mutants.is_empty() {
            return Vec::new();
        }
        let trials =
            self.try_out(program, &coverage.earning_suite(suite), &Vec::from_iter(0..self.mutants.len()), false);
        let goal = |((mutant, exclusion), trial): ((&Mutant, &Option<String>), Trial)| {
            let status = match (exclusion, trial.verdict) {
                (Some(reason), _) => GoalStatus::Excluded(reason.clone()),
                (_, verdict) if verdict.is_caught() => GoalStatus::Covered,
                (_, Detection::NotReached) => GoalStatus::NotReached("no row gets there".to_owned()),
                _ => GoalStatus::NotReached("no input was found that shows it".to_owned()),
            };
            (mutant.function, GoalReport { span: mutant.span, text: mutant.goal_text(program), status })
        };
        self.mutants.iter().zip(&self.exclusions).zip(trials).map(goal).collect()
    }
}
