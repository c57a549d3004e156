//! Looks for an input on which the original and a mutant, or two versions, differ: first among those that the search
//! kept, then among their variants.

use std::cell::RefCell;
use std::sync::Arc;

use fastrand::Rng;

use super::Test;
use super::contrast::{Contrast, Contrasts};
use super::corpus::{Sample, ends_well, is_struct_punned};
use super::mutate::{Aim, Mutator};
use super::seeds::{FunctionSeeds, SeedCorpus};
use super::shrink::{Keep, Shrinker};
use super::tuning::budget::{
    COST_GROWTH, FOLLOWS_UP, LEAD_COST_GROWTH, MOST_BASES, MOST_LOWERED_LEAVES, PARTING_WORK_PARTS, THRIFTY_CONTRASTS,
    THRIFTY_WORK_PARTS, VARIANT_BECOMES_BASE, WEAK_DIFFERENCE_PARTS, steps_for_variant,
};
use super::worker::Worker;
use crate::goals::mutation::Detection;
use crate::search::input::{Input, Standing};
use dtl_ir::{FunctionId, GoalId};
use dtl_vm::RunLimit;

pub(super) struct DifferenceSearch<'w, 'a, 's> {
    worker: &'w mut Worker<'a>,
    pub contrasts: Contrasts<'w>,
    rng: Rng,
    /// The two can only differ in a run that reaches one of these.
    triggers: &'s [GoalId],
    seeds: &'s SeedCorpus,
    /// The least verdict and the worst standing that are worth a row.
    pub least: Detection,
    pub worst: Standing,
    /// Arguments may point into the middle of arrays, or into the same one, since the code needs that anyway.
    pub allows_overlaps: bool,
    /// The difference has to start in a call of this function.
    pub suspect: Option<FunctionId>,
    /// By goal, if it is not empty: a run that was compared has reached it.
    pub is_reached: Vec<bool>,
    /// It gives up early if the inputs are quick to compare, so that it has seen many.
    pub is_thrifty: bool,
    contrast_count: u32,
    /// Inputs to vary, and those of them after which the two runs differ inside.
    bases: Vec<(&'s FunctionSeeds, Arc<Sample>)>,
    leads: Vec<(&'s FunctionSeeds, Arc<Sample>)>,
    best: Option<(Detection, Input, u64)>,
}

impl<'w, 'a, 's> DifferenceSearch<'w, 'a, 's> {
    pub fn new(
        worker: &'w mut Worker<'a>,
        mut contrasts: Contrasts<'w>,
        seeds: &'s SeedCorpus,
        triggers: &'s [GoalId],
        rng: Rng,
    ) -> Self {
        contrasts.original.keep_goals(triggers);
        let (worst, allows_overlaps, suspect, is_reached, bases, leads, best) = Default::default();
        let least = Detection::Sanitized;
        Self {
            worker,
            contrasts,
            rng,
            triggers,
            seeds,
            least,
            worst,
            allows_overlaps,
            suspect,
            is_reached,
            is_thrifty: false,
            contrast_count: 0,
            bases,
            leads,
            best,
        }
    }

    pub fn has_found(&self) -> bool {
        self.best.is_some()
    }

    fn work(&self) -> u64 {
        self.worker.work() + self.contrasts.work()
    }

    pub fn run(&mut self, known: &[(&'s FunctionSeeds, &Sample)], budget: u64, skips_known: bool) {
        let mut start = self.work();
        (self.bases, self.leads, self.contrast_count) = Default::default();
        let is_over = |search: &Self, start: u64| {
            let work = search.work() - start;
            match search.best {
                _ if search.worker.deadline.has_passed() => true,
                Some((Detection::Fails, ..)) => true,
                Some(_) => work > budget / WEAK_DIFFERENCE_PARTS,
                None if search.is_thrifty && search.contrast_count >= THRIFTY_CONTRASTS => {
                    work > budget / THRIFTY_WORK_PARTS
                }
                None => work > budget,
            }
        };
        for &(group, sample) in known {
            self.consider(group, sample.input.clone(), sample.steps, true);
            self.best.take_if(|_| skips_known);
            // Two versions meet every known input, since each may show another change.
            if self.contrasts.is_version && !self.has_found() {
                start = self.work();
            }
            if is_over(self, start) {
                return;
            }
        }
        let (mut parting_work, mut partings) = (0, 0);
        while !self.bases.is_empty() && !is_over(self, start) {
            let now = self.work();
            if self.contrasts.is_version && parting_work <= (now - start) / PARTING_WORK_PARTS {
                let (group, base) = self.bases[partings % self.bases.len()].clone();
                for input in self.contrasts.partings(&mut self.worker.solver, &base, &mut self.rng) {
                    self.consider(group, input, base.steps, false);
                }
                (parting_work, partings) = (parting_work + self.work() - now, partings + 1);
                continue;
            }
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
                is_stalled: false,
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
        let runner = &mut self.contrasts.original;
        runner.machine.set_limit(RunLimit::steps(steps_for_variant(steps)));
        let (outcome, changes) = runner.observe(&mut input, false);
        let is_triggered = self.triggers.iter().any(|&trigger| runner.machine.coverage.count(trigger) > 0);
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
        let contrast = self.contrasts.against((outcome, changes), &mut input, steps);
        self.contrast_count += 1;
        let is_kept = is_known
            || contrast.differs_inside && self.leads.len() < MOST_BASES
            || VARIANT_BECOMES_BASE.hit(&mut self.rng);
        let sample = is_kept.then(|| Sample { steps, ..Sample::new(&self.contrasts.original, &input, outcome) });
        if !self.is_reached.is_empty() {
            let runs = [&self.contrasts.original, &self.contrasts.mutant].map(|own| &own.machine.coverage.reached);
            runs.into_iter().flatten().for_each(|goal| self.is_reached[goal.index()] = true);
        }
        self.offer(contrast.verdict, &input, steps);
        if self.contrasts.is_version && !is_triggered {
            return;
        }
        // Numbers that only the mutant reads are mostly zero, which may hide the difference. Try them the other way.
        if is_known && !contrast.verdict.is_caught() && !contrast.leaves.is_empty() {
            let mut other = input.clone();
            contrast.leaves.iter().for_each(|leaf| other.set(types, leaf, u64::from(leaf.bits == 0)));
            let verdict = self.contrasts.of(&mut other, steps).verdict;
            self.offer(verdict, &other, steps);
        }
        if let Some(mut sample) = sample {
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
        if verdict >= self.least
            && self.best.as_ref().is_none_or(|(best, ..)| *best < verdict)
            && starts_at(self.suspect, &mut self.contrasts, input, steps)
        {
            self.best = Some((verdict, input.clone(), steps));
        }
    }

    /// The smallest input with the best verdict.
    pub fn finish(self) -> Option<(Test, Contrast)> {
        let ((verdict, mut input, steps), contrasts) = (self.best?, RefCell::new(self.contrasts));
        // The difference may show before the last step.
        while input.steps.len() > 1 {
            let mut shorter = input.clone();
            shorter.steps.pop();
            let is_own = shorter.steps.last().is_some_and(|step| self.worker.subject.own.contains(&step.function));
            let has_suspect = self.suspect.is_none_or(|own| shorter.steps.iter().any(|step| step.function == own));
            if !is_own || !has_suspect || contrasts.borrow_mut().of(&mut shorter, steps).verdict < verdict {
                break;
            }
            input = shorter;
        }
        let types = &self.worker.subject.program.types;
        let still_differs = |input: &Input| {
            (self.allows_overlaps || !input.has_overlaps())
                && contrasts.borrow_mut().of(&mut input.clone(), steps).verdict >= verdict
                && starts_at(self.suspect, &mut contrasts.borrow_mut(), input, steps)
        };
        let mut shrinker = Shrinker::new(self.worker, input, Keep::Goals(Vec::new()), steps);
        shrinker.condition = Some(&still_differs);
        shrinker.library = Some(&self.seeds.library);
        shrinker.shrink();
        let mut unread = contrasts.borrow_mut().of(&mut shrinker.input.clone(), steps).leaves;
        unread.retain(|leaf| leaf.bits != 0);
        // Of many such numbers, the first few mostly show the difference.
        let mut keeps_only =
            |&count: &usize| shrinker.insist(|input| unread[count..].iter().for_each(|leaf| input.set(types, leaf, 0)));
        if unread.len() > MOST_LOWERED_LEAVES
            && let Some(count) = [1, 2, MOST_LOWERED_LEAVES].into_iter().find(&mut keeps_only)
        {
            unread.truncate(count);
        }
        for leaf in unread.iter().filter(|leaf| leaf.bits > 1).take(MOST_LOWERED_LEAVES) {
            [0, 1].into_iter().any(|bits| shrinker.insist(|input| input.set(types, leaf, bits)));
        }
        shrinker.polish(None);
        let (mut input, mut reached, standing) = (shrinker.input, shrinker.reached, shrinker.log.standing);
        // The compiled code's blocks lie elsewhere, and may move from one build to the next.
        let _ = self.worker.runner.run(&mut input, false);
        if self.worker.runner.depends_on_addresses(&input) {
            return None;
        }
        let mut contrasts = contrasts.into_inner();
        let contrast = contrasts.of(&mut input, steps);
        let is_reached = |&trigger: &GoalId| contrasts.original.machine.coverage.count(trigger) > 0;
        reached.extend(self.triggers.iter().copied().filter(|trigger| contrasts.is_version && is_reached(trigger)));
        let reason = *self.triggers.first()?;
        Some((Test { function: input.steps.last()?.function, input, reached, standing, reason }, contrast))
    }
}

/// Whether the input calls the suspect, if there is one, and shows no difference before it first does.
fn starts_at(suspect: Option<FunctionId>, contrasts: &mut Contrasts, input: &Input, steps: u64) -> bool {
    let Some(suspect) = suspect else { return true };
    input.steps.iter().position(|step| step.function == suspect).is_some_and(|first| {
        (1..=first).all(|length| {
            let mut before = Input { steps: input.steps[..length].to_vec(), ..input.clone() };
            !contrasts.of(&mut before, steps).verdict.is_caught()
        })
    })
}
