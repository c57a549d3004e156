//! Looks for an input that tells a mutant from the original: first among those that the search kept, then among
//! their variants. No search sees another, so each finds the same whatever the table has.

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::contrast::{Contrast, Contrasts};
use super::corpus::Sample;
use super::difference::DifferenceSearch;
use super::seeds::{FunctionSeeds, SeedCorpus};
use super::timeout::Stage;
use super::tuning::budget::{
    FEW_MUTANTS, MOST_KNOWN_DIRECT, MOST_KNOWN_INDIRECT, SIMPLEST_KNOWN, USUAL_WORK_PER_MUTANT, WORK_PER_MUTANT,
};
use super::worker::Workers;
use super::{Plan, Subject, Test, USUAL_EFFORT};
use crate::goals::mutation::{Detection, Mutant};
use crate::search::input::Standing;
use dtl_ir::GoalId;
use dtl_smt::SolverKind;
use dtl_vm::Code;

/// Each task copies the code.
const MUTANTS_PER_TASK: usize = 2;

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
    let takers = takers(subject, seeds, targets);
    let kill = |code: &mut Code, &target: &MutantTarget| {
        let passes = passes(subject, &takers, target, plan.insists_on_mutants);
        passes.first().filter(|_| !plan.timeout.deadline(target.mutant.function, Stage::Rest).has_passed())?;
        code.with_body(subject.program, target.mutant.function, &target.mutant.body(), |code| {
            workers.on_behalf_of(target.mutant.function, Stage::Rest, |worker| {
                let seed = u64::from(target.mutant.span.column) << 8 | target.attempt;
                let (contrasts, triggers) = (Contrasts::new(subject, code, &plan.avoided), [target.trigger]);
                let mut search = DifferenceSearch::new(worker, contrasts, seeds, &triggers, Rng::with_seed(seed));
                (search.least, search.is_thrifty) = (least, !plan.insists_on_mutants && targets.len() > FEW_MUTANTS);
                for Pass { standing, looks_inside, known } in &passes {
                    (search.worst, search.contrasts.may_look_inside) = (*standing, *looks_inside);
                    search.allows_overlaps =
                        plan.insists_on_mutants || known.iter().all(|(_, own)| own.input.has_overlaps());
                    search.run(known, budget, target.attempt > 0);
                    if search.has_found() {
                        break;
                    }
                }
                search.finish()
            })
        })
    };
    targets.par_iter().with_max_len(MUTANTS_PER_TASK).map_init(|| subject.code.clone(), kill).collect()
}

/// By trigger, and by the other outcome of one: the kept inputs that reach it, the simplest first.
type Takers<'a> = FxHashMap<GoalId, Vec<(&'a FunctionSeeds, &'a Sample)>>;

fn takers<'a>(subject: &Subject, seeds: &'a SeedCorpus, targets: &[MutantTarget]) -> Takers<'a> {
    let goals = targets.iter().flat_map(|target| [Some(target.trigger), subject.code.opposite(target.trigger)]);
    let mut takers: Takers = goals.flatten().map(|goal| (goal, Vec::new())).collect();
    let all = seeds.groups.iter().flat_map(|group| group.samples.iter().map(move |sample| (group, &**sample)));
    for (group, sample) in all.sorted_by_key(|(_, sample)| sample.cost) {
        for goal in &sample.reached {
            takers.get_mut(goal).into_iter().for_each(|own| own.push((group, sample)));
        }
    }
    takers
}

/// One try at a mutant, with inputs of one standing.
struct Pass<'a> {
    standing: Standing,
    looks_inside: bool,
    known: Vec<(&'a FunctionSeeds, &'a Sample)>,
}

/// The best standings come first. Unless it `insists`, only code that nothing else reaches is tried from the inside.
fn passes<'a>(subject: &Subject, takers: &Takers<'a>, target: MutantTarget, insists: bool) -> Vec<Pass<'a>> {
    let (mut passes, mut inner): (Vec<Pass>, Vec<Pass>) = Default::default();
    for standing in [Standing::Made, Standing::Forged, Standing::Private, Standing::Static] {
        let known = known_inputs(subject, takers, target, standing);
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
    takers: &Takers<'a>,
    target: MutantTarget,
    standing: Standing,
) -> Vec<(&'a FunctionSeeds, &'a Sample)> {
    let (function, opposite) = (target.mutant.function, subject.code.opposite(target.trigger));
    let mut known = Vec::new();
    for is_direct in [true, false] {
        let taking = |goal: Option<GoalId>| {
            goal.into_iter().flat_map(|goal| &takers[&goal]).copied().filter(move |(group, sample)| {
                (group.function == function) == is_direct
                    && sample.log.standing == standing
                    && group.facts.reach.contains(&function)
            })
        };
        let triggering = taking(Some(target.trigger)).collect_vec();
        let passing = taking(opposite).filter(|(_, sample)| !sample.reached.contains(&target.trigger));
        let most = if known.is_empty() { MOST_KNOWN_DIRECT } else { MOST_KNOWN_INDIRECT };
        // The simplest few, and an even spread of the rest.
        let stride = triggering.len().div_ceil(most).max(1);
        let chosen =
            triggering.iter().enumerate().filter(|(position, _)| *position < SIMPLEST_KNOWN || position % stride == 0);
        known.extend(chosen.map(|(_, own)| *own).chain(passing.take(SIMPLEST_KNOWN)));
    }
    known
}
