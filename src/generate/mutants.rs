//! Chooses rows by what they catch: adds rows for the mutants that the others would miss, and drops the new rows that
//! stronger ones make needless.
//!
//! Whether a row catches a mutant is always judged from its text, as `dtl mutate` judges it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::coverage::Coverage;
use super::plan::chosen_functions;
use super::results::{GoalReport, GoalStatus};
use super::row::{Author, Draft, Syntax};
use super::{Drafts, Options, events, remarks, verify};
use crate::goals::criteria::Criterion;
use crate::goals::mutation::{self, Detection, Mutant};
use crate::native::TestId;
use crate::search::input::Runner;
use crate::search::{self, Findings, MutantTarget, Plan, Subject, Test};
use crate::table::{DraftId, Suite, Table};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_ir::{FunctionId, GoalId, Program};
use dtl_setcover::Row;
use dtl_vm::RunLimit;

/// How many times a mutant is searched for. It is tried again when the row that was found, once written, misses it.
const ATTEMPTS: u64 = 3;
const USUAL_ATTEMPTS: u64 = 2;
/// One mutant in so many is searched for first, since its row often catches its neighbours too.
const FIRST_WAVE: usize = 4;
/// The fixed cost of a row in the set cover, in characters. Its length is added to it.
const ROW_COST: u32 = 400;
/// Ample for any input that a search has kept.
const STEP_LIMIT: u64 = 10_000_000;

#[derive(Default)]
pub(super) struct Mutants {
    mutants: Vec<Mutant>,
    exclusions: Vec<Option<String>>,
    /// They are goals, as under `--criterion mutation`.
    are_goals: bool,
}

/// How well a row catches a mutant. A plain failure that needs no insides is the best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Grip {
    is_from_outside: bool,
    verdict: Detection,
}

struct Candidate {
    test: Test,
    draft: Draft,
    /// The mutants that it catches, by their positions.
    catches: Vec<(usize, Grip)>,
}

/// What the stages of [`Mutants::choose_rows`] share.
struct Hunt<'a> {
    all: &'a Mutants,
    table: &'a Table,
    plan: &'a Plan,
    /// The positions of the mutants that new rows are for.
    live: Vec<usize>,
    /// By mutant: the best grip of any row so far.
    best: Vec<Grip>,
}

impl Mutants {
    /// Seeds mutants into the chosen functions and, unless they are goals, into those `behind`. The program must have no
    /// probes.
    pub fn seed(program: &Program, suite: &Suite, behind: &[FunctionId], options: &Options) -> Self {
        let are_goals = options.criteria.contains(&Criterion::Mutation);
        if !are_goals && (options.fewest || events::are_chosen(&options.criteria)) {
            return Self::default();
        }
        let mut functions = chosen_functions(program, options);
        functions.extend(behind.iter().filter(|_| !are_goals));
        let mut targets = mutation::targets(program, suite);
        targets.retain(|function| functions.contains(function));
        let mutants = mutation::seed_with_omissions(program, &targets);
        let exclusions = mutants.iter().map(|mutant| mutant.exclusion(program, suite).map(str::to_owned)).collect();
        Self { mutants, exclusions, are_goals }
    }

    /// Keeps those on the lines that other tests never run.
    pub fn spare(&mut self, has_run: impl Fn(u32) -> bool) {
        let all = std::mem::take(&mut self.mutants).into_iter().zip(std::mem::take(&mut self.exclusions));
        (self.mutants, self.exclusions) = all.filter(|(mutant, _)| !has_run(mutant.span.line)).unzip();
    }

    pub fn extend_plan(&self, plan: &mut Plan) {
        plan.keeps_seeds = self.exclusions.iter().any(Option::is_none);
        plan.insists_on_mutants = plan.keeps_seeds && self.are_goals;
    }

    pub fn choose_rows(
        &self,
        (table, suite, unit): (&Table, &Suite, &mut Unit),
        (subject, plan): (&Subject, &Plan),
        findings: &mut Findings,
        drafts: &mut Drafts,
    ) -> Result<(), Vec<Diagnostic>> {
        // A function that gets no new row anyway gets none for a mutant, so that an old table stays as it is.
        let goals =
            findings.tests.iter().flat_map(|test| findings.credit.goals(test.function, test.standing, &test.reached));
        let growing: Vec<FunctionId> = goals.map(|goal| subject.program.goal(goal).function).unique().collect();
        let is_live = |&own: &usize| {
            let mutant = &self.mutants[own];
            self.exclusions[own].is_none()
                && (self.are_goals && mutant.omission.is_none() || growing.contains(&mutant.function))
        };
        let live: Vec<usize> = (0..self.mutants.len()).filter(is_live).collect();
        if live.is_empty() {
            return Ok(());
        }
        let mut hunt = Hunt { all: self, table, plan, live, best: vec![Grip::default(); self.mutants.len()] };
        for (own, trial) in hunt.try_out(&unit.program, suite, false) {
            hunt.best[own] = hunt.grip(trial.verdict, false);
        }
        let before = hunt.best.clone();
        hunt.live.retain(|&own| before[own].verdict != Detection::Fails);

        let (mut found, mut unspelled) = (Vec::new(), Vec::new());
        for (test, draft) in std::mem::take(&mut findings.tests).into_iter().zip(std::mem::take(&mut drafts.tests)) {
            match draft {
                Ok(draft) => found.push((test, draft)),
                Err(reason) => unspelled.push((test, Err(reason))),
            }
        }
        let mut candidates = hunt.judge(unit, found)?;
        let branch_rows = candidates.len();
        let titles = candidates.iter().filter_map(|own| own.draft.title());
        let titles = suite.sections.iter().map(|section| section.name.clone()).chain(titles).collect_vec();
        let mut author = Author::new(unit, Runner::new(subject.program, &subject.code, subject.schema), titles);
        candidates.extend(hunt.search(subject, unit, findings, &mut author)?);

        let mut runner = Runner::new(subject.program, &subject.code, subject.schema);
        runner.machine.set_limit(RunLimit::steps(STEP_LIMIT));
        let credited = |test: &Test| findings.credit.goals(test.function, test.standing, &test.reached);
        // A call that shows nothing by itself needs no row if it is a line of a scenario that does.
        let unchecked = candidates.iter().filter(|own| own.draft.checks_nothing).flat_map(|own| credited(&own.test));
        let unchecked: FxHashSet<GoalId> = unchecked.collect();
        let mut on_the_way = Vec::new();
        for (position, Candidate { test, draft, .. }) in candidates.iter_mut().enumerate() {
            let [last, mut all] = runner.goals(&test.input);
            all.retain(|goal| unchecked.contains(goal) && !last.contains(goal) && !draft.is_internal);
            on_the_way.push(all);
            if position >= branch_rows {
                test.reached = last;
            }
        }
        let row = |(position, own): (usize, &Candidate)| {
            let goals = [credited(&own.test), on_the_way[position].clone()].concat();
            let catches =
                own.catches.iter().filter(|&&(mutant, grip)| grip == hunt.best[mutant] && grip > before[mutant]);
            let mutants = catches.map(|(mutant, _)| (subject.program.goals.len() + mutant) as u32);
            Row {
                goals: goals.iter().map(|goal| goal.0).chain(mutants).collect(),
                cost: ROW_COST * (1 + u32::from(own.draft.title().is_some())) + own.draft.length() as u32,
                // The scenarios of a handler graph are there for their paths, which are no goals here.
                pinned: position < branch_rows && subject.schema.rules.always_follows_graph,
            }
        };
        let chosen = dtl_setcover::cover(&candidates.iter().enumerate().map(row).collect_vec());
        let kept = in_order(candidates, branch_rows, &chosen).map(|own| (own.test, Ok(own.draft)));
        (findings.tests, drafts.tests) = kept.chain(unspelled).unzip();
        Ok(())
    }

    /// Each mutant as a goal of its function, with whether the finished table catches it.
    pub fn goals(&self, program: &Program, suite: &Suite, coverage: &Coverage) -> Vec<(FunctionId, GoalReport)> {
        let counted =
            self.mutants.iter().zip(&self.exclusions).filter(|(mutant, _)| self.are_goals && mutant.omission.is_none());
        let (mutants, exclusions): (Vec<Mutant>, Vec<&Option<String>>) =
            counted.map(|(mutant, exclusion)| (mutant.clone(), exclusion)).unzip();
        if mutants.is_empty() {
            return Vec::new();
        }
        let options = mutation::Options { counts_pending: true, ..Default::default() };
        let trials = mutation::score(program, &coverage.earning_suite(suite), &mutants, options);
        let goal = |((mutant, exclusion), trial): ((&Mutant, &Option<String>), mutation::Trial)| {
            let status = match (exclusion, trial.verdict) {
                (Some(reason), _) => GoalStatus::Excluded(reason.clone()),
                (_, verdict) if verdict.is_caught() => GoalStatus::Covered,
                (_, Detection::NotReached) => GoalStatus::NotReached("no row gets there".to_owned()),
                _ => GoalStatus::NotReached("no input was found that shows it".to_owned()),
            };
            (mutant.function, GoalReport { span: mutant.span, text: mutant.goal_text(program), status })
        };
        mutants.iter().zip(exclusions).zip(trials).map(goal).collect()
    }
}

impl Hunt<'_> {
    fn grip(&self, verdict: Detection, is_internal: bool) -> Grip {
        match verdict {
            Detection::Hangs | Detection::Fails => Grip { is_from_outside: !is_internal, verdict },
            Detection::Sanitized if self.all.are_goals => Grip { is_from_outside: false, verdict },
            _ => Grip::default(),
        }
    }

    fn is_settled(&self, mutant: usize) -> bool {
        let Grip { is_from_outside, verdict } = self.best[mutant];
        is_from_outside && (verdict == Detection::Fails || !self.all.are_goals)
    }

    fn try_out(&self, program: &Program, suite: &Suite, finds_all_rows: bool) -> Vec<(usize, mutation::Trial)> {
        if suite.tests().next().is_none() {
            return Vec::new();
        }
        let mutants: Vec<Mutant> = self.live.iter().map(|&own| self.all.mutants[own].clone()).collect();
        let (is_hasty, deadline) = (!self.all.are_goals, self.plan.timeout.end_of_choosing());
        let options = mutation::Options { counts_pending: true, finds_all_rows, is_hasty, deadline };
        self.live.iter().copied().zip(mutation::score(program, suite, &mutants, options)).collect()
    }

    /// Finds what each of these rows catches.
    fn judge(&mut self, unit: &mut Unit, rows: Vec<(Test, Draft)>) -> Result<Vec<Candidate>, Vec<Diagnostic>> {
        let mut rows =
            rows.into_iter().map(|(test, draft)| Candidate { test, draft, catches: Vec::new() }).collect_vec();
        if rows.is_empty() {
            return Ok(rows);
        }
        let with_ids = (0..).map(DraftId).zip(rows.iter().map(|own| &own.draft)).collect();
        let verify::Merge { mut suite, drafts, .. } = verify::merge(self.table, unit, &self.plan.functions, with_ids)?;
        // Only the new rows are tried.
        let owners: Vec<_> = TestId::all(&suite, |_| true).iter().map(|id| drafts.get(id)).collect();
        let mut is_new = owners.iter().map(Option::is_some);
        suite.sections.iter_mut().for_each(|section| section.tests.retain(|_| is_new.next() == Some(true)));
        let owners: Vec<&DraftId> = owners.into_iter().flatten().collect();
        for (mutant, trial) in self.try_out(&unit.program, &suite, true) {
            for (&test, &verdict) in trial.rows.iter().zip(&trial.verdicts) {
                let row = &mut rows[owners[test].0];
                let (own, grip) = (&self.all.mutants[mutant], self.grip(verdict, row.draft.is_internal));
                // An exported function is to show its job in a row that calls it.
                let is_about_job = own.omission.is_some() && own.span == unit.program.function(own.function).span;
                let steps = &row.test.input.steps;
                if is_about_job && !steps.iter().rev().take(2).any(|step| step.function == own.function) {
                    continue;
                }
                row.catches.push((mutant, grip));
                self.best[mutant] = self.best[mutant].max(grip);
            }
        }
        Ok(rows)
    }

    /// Rows for the mutants that none catches well enough yet.
    fn search(
        &mut self,
        subject: &Subject,
        unit: &mut Unit,
        findings: &Findings,
        author: &mut Author,
    ) -> Result<Vec<Candidate>, Vec<Diagnostic>> {
        let most = if self.all.are_goals { ATTEMPTS } else { USUAL_ATTEMPTS };
        let (mut candidates, mut attempts) = (Vec::new(), vec![0; self.best.len()]);
        let missed = self.live.iter().copied().filter(|&own| !self.is_settled(own)).collect_vec();
        if missed.is_empty() || self.plan.timeout.end_of_choosing().is_some_and(|end| end <= std::time::Instant::now())
        {
            return Ok(candidates);
        }
        let mutants = missed.iter().map(|&own| self.all.mutants[own].clone()).collect_vec();
        let (program, triggers) = mutation::with_triggers(subject.program, &mutants);
        let subject = &Subject::new(&program, subject.schema);
        let seeds = findings.seeds.aimed_at(subject, &triggers, self.plan);
        let triggers: rustc_hash::FxHashMap<usize, GoalId> = missed.iter().copied().zip(triggers).collect();
        for wave in 0..=most {
            let wanted = missed.iter().copied().filter(|&own| !self.is_settled(own) && attempts[own] < most);
            let wanted = wanted.step_by(if wave == 0 { FIRST_WAVE } else { 1 }).collect_vec();
            let target = |&own: &usize| MutantTarget {
                mutant: &self.all.mutants[own],
                trigger: triggers[&own],
                attempt: attempts[own],
                is_caught_inside: self.best[own].verdict == Detection::Fails,
            };
            let kills = search::kill_mutants(subject, &seeds, &wanted.iter().map(target).collect_vec(), self.plan);
            let mut found = Vec::new();
            for (own, kill) in wanted.into_iter().zip(kills) {
                let is_internal =
                    |(test, contrast): &(Test, search::Contrast)| test.standing.is_internal() || contrast.shows_insides;
                let kill = kill.filter(|kill| self.grip(kill.1.verdict, is_internal(kill)) > self.best[own]);
                attempts[own] = if kill.is_some() { attempts[own] + 1 } else { most };
                let Some((test, contrast)) = kill else { continue };
                let reason = remarks::of_mutant(subject.program, &self.all.mutants[own], Some(test.function));
                author.contrast = contrast;
                found.extend(author.write(unit, &test.input, &reason, true).map(|draft| (test, draft)));
            }
            candidates.extend(self.judge(unit, found)?);
        }
        Ok(candidates)
    }
}

/// The chosen candidates. One that has replaced the row for a branch takes that row's place and its remark, which says
/// more to a reader than a mutant does.
fn in_order(candidates: Vec<Candidate>, branch_rows: usize, chosen: &[usize]) -> impl Iterator<Item = Candidate> {
    let mut branch = candidates;
    let mut later: Vec<Candidate> = (branch_rows..)
        .zip(branch.split_off(branch_rows))
        .filter(|(position, _)| chosen.binary_search(position).is_ok())
        .map(|(_, own)| own)
        .collect();
    later.sort_by_key(|own| own.test.reason);
    let mut kept = Vec::new();
    for (position, own) in branch.into_iter().enumerate() {
        let replaces = |other: &Candidate| {
            other.test.function == own.test.function
                && other.test.reached.contains(&own.test.reason)
                && other.draft.title().is_none()
        };
        if chosen.binary_search(&position).is_ok() {
            kept.push(own);
        } else if let Some(position) = later.iter().position(replaces) {
            let mut other = later.remove(position);
            if let (Syntax::Row(new), Syntax::Row(old)) = (&mut other.draft.syntax, own.draft.syntax) {
                new.remark = old.remark;
            }
            kept.push(other);
        }
    }
    kept.into_iter().chain(later)
}
