//! Looks for an input that tells a mutant from the original: first among those that the search kept, then among
//! their variants. No search sees another, so each finds the same whatever the table has.

use std::cell::RefCell;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use super::contrast::{Contrast, Contrasts};
use super::corpus::{Sample, ends_well, is_struct_punned};
use super::mutate::{Aim, Mutator};
use super::seeds::{FunctionSeeds, SeedCorpus};
use super::shrink::{Keep, Shrinker};
use super::timeout::Stage;
use super::tuning::budget::{
    COST_GROWTH, FOLLOWS_UP, LEAD_COST_GROWTH, MOST_BASES, MOST_KNOWN_DIRECT, MOST_KNOWN_INDIRECT, MOST_LOWERED_LEAVES,
    SIMPLEST_KNOWN, USUAL_WORK_PER_MUTANT, VARIANT_BECOMES_BASE, WEAK_DIFFERENCE_PARTS, WORK_PER_MUTANT,
    steps_for_variant,
};
use super::worker::{Worker, Workers};
use super::{Plan, Subject, Test, USUAL_EFFORT};
use crate::goals::mutation::{Detection, Mutant};
use crate::search::input::{Input, Standing};
use dtl_ir::GoalId;
use dtl_smt::SolverKind;
use dtl_vm::{Code, RunLimit};

#[derive(Clone, Copy)]
pub struct MutantTarget<'a> {
    pub mutant: &'a Mutant,
    /// See [`crate::goals::mutation::add_triggers`].
    pub trigger: GoalId,
    /// A later attempt starts from other inputs.
    pub attempt: u64,
    /// A row catches it already, from the inside.
    pub is_caught_inside: bool,
}

/// For each mutant, a small test that should catch it, and what its row has to say for that.
pub fn kill_mutants(
    subject: &Subject,
    seeds: &SeedCorpus,
    targets: &[MutantTarget],
    plan: &Plan,
) -> Vec<Option<(Test, Contrast)>> {
    let workers = Workers::new(subject, SolverKind::None, &plan.timeout);
    let budget = if plan.insists_on_mutants { WORK_PER_MUTANT } else { USUAL_WORK_PER_MUTANT };
    let budget = budget / u64::from(USUAL_EFFORT) * u64::from(plan.effort);
    let least = if plan.insists_on_mutants { Detection::Sanitized } else { Detection::Hangs };
    let kill = |code: &mut Code, &target: &MutantTarget| {
        let passes = passes(subject, seeds, target, plan.insists_on_mutants);
        passes.first().filter(|_| !plan.timeout.deadline(target.mutant.function, Stage::Rest).has_passed())?;
        code.with_body(subject.program, target.mutant.function, &target.mutant.body(), |code| {
            workers.on_behalf_of(target.mutant.function, Stage::Rest, |worker| {
                let seed = u64::from(target.mutant.span.column) << 8 | target.attempt;
                let (rng, contrasts, trigger) =
                    (Rng::with_seed(seed), Contrasts::new(subject, code, &plan.avoided), target.trigger);
                let (bases, leads, worst) = Default::default();
                let mut search = MutantSearch {
                    worker,
                    contrasts,
                    rng,
                    trigger,
                    seeds,
                    least,
                    worst,
                    allows_overlaps: false,
                    bases,
                    leads,
                    best: None,
                };
                search.worker.runner.keep_goal(Some(trigger));
                for Pass { standing, looks_inside, known } in &passes {
                    (search.worst, search.contrasts.may_look_inside) = (*standing, *looks_inside);
                    search.allows_overlaps =
                        plan.insists_on_mutants || known.iter().all(|(_, own)| own.input.has_overlaps());
                    search.run(known, budget, target.attempt > 0);
                    if search.best.is_some() {
                        break;
                    }
                }
                search.worker.runner.keep_goal(None);
                search.finish()
            })
        })
    };
    targets.par_iter().with_max_len(8).map_init(|| subject.code.clone(), kill).collect()
}

/// One try at a mutant, with inputs of one standing.
struct Pass<'a> {
    standing: Standing,
    looks_inside: bool,
    known: Vec<(&'a FunctionSeeds, &'a Sample)>,
}

/// The best standings come first. Unless it `insists`, only code that nothing else reaches is tried from the inside.
fn passes<'a>(subject: &Subject, seeds: &'a SeedCorpus, target: MutantTarget, insists: bool) -> Vec<Pass<'a>> {
    let (mut passes, mut inner): (Vec<Pass>, Vec<Pass>) = Default::default();
    for standing in [Standing::Made, Standing::Forged, Standing::Private, Standing::Static] {
        let known = known_inputs(subject, seeds, target, standing);
        let has_only_overlaps = !insists && !passes.is_empty() && known.iter().all(|(_, own)| own.input.has_overlaps());
        let is_allowed = !standing.is_internal() || !target.is_caught_inside && (insists || passes.is_empty());
        if is_allowed && !has_only_overlaps && !known.is_empty() {
            if insists && !standing.is_internal() && !target.is_caught_inside && subject.schema.interface.has_secrets()
            {
                inner.push(Pass { standing, looks_inside: true, known: known.clone() });
            }
            passes.push(Pass { standing, looks_inside: false, known });
        }
    }
    let front = passes.iter().take_while(|pass| !pass.standing.is_internal()).count();
    passes.splice(front..front, inner);
    passes
}

/// The kept inputs that run the mutated code. Direct calls come first, and among them those that reach its trigger.
fn known_inputs<'a>(
    subject: &Subject,
    seeds: &'a SeedCorpus,
    target: MutantTarget,
    standing: Standing,
) -> Vec<(&'a FunctionSeeds, &'a Sample)> {
    let (function, opposite) = (target.mutant.function, subject.code.opposite(target.trigger));
    let mut known = Vec::new();
    for is_direct in [true, false] {
        let groups = seeds.groups.iter().filter(|group| (group.function == function) == is_direct);
        let groups = groups.filter(|group| group.facts.reach.contains(&function));
        let all = groups.flat_map(|group| group.samples.iter().map(move |sample| (group, &**sample)));
        let all = all.filter(|(_, sample)| sample.log.standing == standing).sorted_by_key(|(_, sample)| sample.cost);
        let (triggering, others): (Vec<_>, Vec<_>) =
            all.partition(|(_, sample)| sample.reached.contains(&target.trigger));
        let passing =
            others.into_iter().filter(|(_, sample)| opposite.is_some_and(|goal| sample.reached.contains(&goal)));
        let most = if known.is_empty() { MOST_KNOWN_DIRECT } else { MOST_KNOWN_INDIRECT };
        // The simplest few, and an even spread of the rest.
        let stride = triggering.len().div_ceil(most).max(1);
        let chosen =
            triggering.iter().enumerate().filter(|(position, _)| *position < SIMPLEST_KNOWN || position % stride == 0);
        known.extend(chosen.map(|(_, own)| *own).chain(passing.take(SIMPLEST_KNOWN)));
    }
    known
}

struct MutantSearch<'w, 'a, 's> {
    worker: &'w mut Worker<'a>,
    contrasts: Contrasts<'w>,
    rng: Rng,
    trigger: GoalId,
    seeds: &'s SeedCorpus,
    /// The least verdict and the worst standing that are worth a row.
    least: Detection,
    worst: Standing,
    /// Arguments may point into the middle of arrays, or into the same one, since the code needs that anyway.
    allows_overlaps: bool,
    /// Inputs to vary, and those of them after which the two runs differ inside.
    bases: Vec<(&'s FunctionSeeds, Arc<Sample>)>,
    leads: Vec<(&'s FunctionSeeds, Arc<Sample>)>,
    best: Option<(Detection, Input, u64)>,
}

impl<'s> MutantSearch<'_, '_, 's> {
    fn run(&mut self, known: &[(&'s FunctionSeeds, &Sample)], budget: u64, skips_known: bool) {
        let start = self.worker.work() + self.contrasts.work();
        (self.bases, self.leads) = Default::default();
        let is_over = |search: &Self| {
            let work = search.worker.work() + search.contrasts.work() - start;
            match search.best {
                _ if search.worker.deadline.has_passed() => true,
                Some((Detection::Fails, ..)) => true,
                Some(_) => work > budget / WEAK_DIFFERENCE_PARTS,
                None => work > budget,
            }
        };
        for &(group, sample) in known {
            self.consider(group, sample.input.clone(), sample.steps, true);
            self.best.take_if(|_| skips_known);
            if is_over(self) {
                return;
            }
        }
        while !self.bases.is_empty() && !is_over(self) {
            let lead = self.rng.choice(&self.leads).filter(|_| self.rng.bool()).cloned();
            let follows_up = lead.is_some() && self.worst == Standing::Made && FOLLOWS_UP.hit(&mut self.rng);
            let (mut group, base) = lead.unwrap_or_else(|| self.bases[self.rng.usize(..self.bases.len())].clone());
            let mut input = base.input.clone();
            let mut mutator = Mutator {
                subject: self.worker.subject,
                facts: &group.facts,
                library: &self.seeds.library,
                samples: &group.samples,
                rng: &mut self.rng,
                base: &base,
                input: &mut input,
                aim: Aim { approach: None, relevant: &[] },
                builds_sequences: !group.facts.state_setters.is_empty(),
            };
            if follows_up && mutator.follow_up() {
                let is_called =
                    |own: &&FunctionSeeds| input.steps.last().is_some_and(|step| step.function == own.function);
                group = self.seeds.groups.iter().rfind(is_called).unwrap_or(group);
            } else {
                mutator.mutate();
            }
            self.consider(group, input, base.steps, false);
        }
    }

    fn consider(&mut self, group: &'s FunctionSeeds, mut input: Input, steps: u64, is_known: bool) {
        let runner = &mut self.worker.runner;
        runner.machine.set_limit(RunLimit::steps(steps_for_variant(steps)));
        let outcome = runner.run(&mut input, false);
        let is_triggered = runner.machine.coverage.count(self.trigger) > 0;
        let is_same_function = input.steps.last().is_some_and(|step| step.function == group.function);
        if !ends_well(outcome) || !is_same_function || runner.log().standing > self.worst || !(is_triggered || is_known)
        {
            return;
        }
        let types = &self.worker.subject.program.types;
        let is_odd =
            input.has_overlaps() || runner.log().leaves.iter().any(|leaf| is_struct_punned(types, &input, leaf));
        if !self.allows_overlaps && is_odd {
            return;
        }
        let steps = runner.machine.steps();
        let contrast = self.contrasts.of(&mut input, steps);
        self.offer(contrast.verdict, &input, steps);
        // Numbers that only the mutant reads are mostly zero, which may hide the difference. Try them the other way.
        if is_known && !contrast.verdict.is_caught() && !contrast.leaves.is_empty() {
            let mut other = input.clone();
            contrast.leaves.iter().for_each(|leaf| other.set(types, leaf, u64::from(leaf.bits == 0)));
            let verdict = self.contrasts.of(&mut other, steps).verdict;
            self.offer(verdict, &other, steps);
        }
        if is_known
            || contrast.differs_inside && self.leads.len() < MOST_BASES
            || VARIANT_BECOMES_BASE.hit(&mut self.rng)
        {
            let mut sample = Sample::new(self.worker, &input, outcome);
            // What only the mutant reads is worth varying too.
            sample.log.leaves.extend(contrast.leaves);
            let most_cost = self.bases.first().map_or(u32::MAX, |(_, first)| first.cost + COST_GROWTH);
            let sample = Arc::new(sample);
            if contrast.differs_inside && sample.cost <= most_cost.saturating_add(LEAD_COST_GROWTH) {
                self.leads.truncate(MOST_BASES - 1);
                self.leads.push((group, sample.clone()));
            }
            if is_known || sample.cost <= most_cost {
                if self.bases.len() >= MOST_BASES {
                    self.bases.swap_remove(self.rng.usize(MOST_BASES / 2..self.bases.len()));
                }
                self.bases.push((group, sample));
            }
        }
    }

    fn offer(&mut self, verdict: Detection, input: &Input, steps: u64) {
        if verdict >= self.least && self.best.as_ref().is_none_or(|(best, ..)| *best < verdict) {
            self.best = Some((verdict, input.clone(), steps));
        }
    }

    fn finish(self) -> Option<(Test, Contrast)> {
        let ((verdict, mut input, steps), contrasts) = (self.best?, RefCell::new(self.contrasts));
        // The difference may show before the last step.
        while input.steps.len() > 1 {
            let mut shorter = input.clone();
            shorter.steps.pop();
            let is_own = shorter.steps.last().is_some_and(|step| self.worker.subject.own.contains(&step.function));
            if !is_own || contrasts.borrow_mut().of(&mut shorter, steps).verdict < verdict {
                break;
            }
            input = shorter;
        }
        let types = &self.worker.subject.program.types;
        let still_differs = |input: &Input| {
            (self.allows_overlaps || !input.has_overlaps())
                && contrasts.borrow_mut().of(&mut input.clone(), steps).verdict >= verdict
        };
        let mut shrinker = Shrinker::new(self.worker, input, Keep::Goals(Vec::new()), steps);
        shrinker.condition = Some(&still_differs);
        shrinker.library = Some(&self.seeds.library);
        shrinker.shrink();
        let unread = contrasts.borrow_mut().of(&mut shrinker.input.clone(), steps).leaves;
        for leaf in unread.iter().filter(|leaf| leaf.bits > 1).take(MOST_LOWERED_LEAVES) {
            [0, 1].into_iter().any(|bits| shrinker.insist(|input| input.set(types, leaf, bits)));
        }
        shrinker.polish(None);
        let (mut input, reached, standing) = (shrinker.input, shrinker.reached, shrinker.log.standing);
        // The compiled code's blocks lie elsewhere, and may move from one build to the next.
        let _ = self.worker.runner.run(&mut input, false);
        if self.worker.runner.depends_on_addresses(&input) {
            return None;
        }
        let contrast = contrasts.borrow_mut().of(&mut input, steps);
        Some((
            Test { function: input.steps.last()?.function, input, reached, standing, reason: self.trigger },
            contrast,
        ))
    }
}
