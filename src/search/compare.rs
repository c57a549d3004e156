//! Looks for inputs on which two versions of a unit differ. It searches both for ways to the changes, and then hunts
//! for a difference as it does for a mutant's. Most differences show at once, so it starts with little work.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use super::contrast::{Contrast, Contrasts};
use super::difference::DifferenceSearch;
use super::seeds::SeedCorpus;
use super::timeout::Stage;
use super::tuning::budget::{COMPARISON_STAGES, COMPARISON_WORK, LAST_RESORT_PERCENT, WORK_PER_COMPARED_FUNCTION};
use super::worker::{Worker, Workers};
use super::{Plan, Subject, Test, USUAL_EFFORT, schedule};
use crate::search::input::Standing;
use dtl_ir::{FunctionId, GoalId};

/// An exported function that may differ.
pub struct Suspect {
    pub function: FunctionId,
    /// See [`crate::goals::versions::Changes::add_triggers`].
    pub triggers: Vec<GoalId>,
    /// For the old version and the new one: the goals of the functions on its ways to those.
    pub goals: [Vec<GoalId>; 2],
    /// The goals that runs have reached in which the versions were compared.
    pub reached: BTreeSet<GoalId>,
    pub differs: bool,
    /// An input was found for it that the compiled code did not confirm.
    pub has_misled: bool,
}

/// A test that should show a suspect's difference, with the suspect's position.
pub type Witness = (usize, Test, Contrast);

/// `confirm` gives the positions of the suspects whose witnesses hold. Of the plan, only the limits and the solver count.
pub fn compare_versions<Error>(
    versions: [&Subject; 2],
    suspects: &mut [Suspect],
    plan: &Plan,
    confirm: &mut impl FnMut(&[Witness]) -> Result<Vec<usize>, Error>,
) -> Result<(), Error> {
    let (workers, mut shown) = (Workers::new(versions[0], plan.solver, &plan.timeout), BTreeSet::new());
    for (stage, percent) in COMPARISON_STAGES.into_iter().chain([LAST_RESORT_PERCENT]).enumerate() {
        // More work goes only to changes that no row shows yet.
        let is_due = |own: &Suspect| !own.differs && !own.triggers.iter().all(|trigger| shown.contains(trigger));
        let is_promising =
            |own: &Suspect| own.has_misled || own.triggers.iter().all(|goal| !own.reached.contains(goal));
        let mut due = suspects.iter().positions(is_due).collect_vec();
        due.retain(|&own| stage < COMPARISON_STAGES.len() || is_promising(&suspects[own]));
        if due.is_empty() {
            break;
        }
        let effort = (plan.effort.saturating_mul(percent) / 100).max(1);
        let seeds =
            seeds(versions, &due.iter().map(|&own| &suspects[own]).collect_vec(), &Plan { effort, ..plan.clone() });
        let (least, most) = WORK_PER_COMPARED_FUNCTION;
        let budget =
            (COMPARISON_WORK / due.len() as u64).clamp(least, most) / u64::from(USUAL_EFFORT) * u64::from(effort);
        let hunt = |&position: &usize| {
            let suspect = &suspects[position];
            workers.on_behalf_of(suspect.function, Stage::Rest, |worker| {
                hunt(worker, Contrasts::of_versions(versions[0], versions[1]), &seeds, suspect, (budget, stage as u64))
            })
        };
        let hunts: Vec<_> = due.par_iter().with_max_len(1).map(hunt).collect();
        let mut witnesses = Vec::new();
        for (position, (found, is_reached)) in due.into_iter().zip(hunts) {
            suspects[position].reached.extend(is_reached.into_iter().positions(|own| own).map(GoalId::new));
            witnesses.extend(found.map(|(test, contrast)| (position, test, contrast)));
        }
        let confirmed = confirm(&witnesses)?;
        for (position, test, _) in witnesses {
            let suspect = &mut suspects[position];
            (suspect.differs, suspect.has_misled) = (confirmed.contains(&position), !confirmed.contains(&position));
            shown.extend(test.reached.into_iter().filter(|_| suspect.differs));
        }
    }
    Ok(())
}

/// The inputs that a search of each version keeps.
fn seeds(versions: [&Subject; 2], suspects: &[&Suspect], plan: &Plan) -> SeedCorpus {
    let count = versions[0].program.goals.len();
    let of_version = |side: usize| {
        let mut wanted = vec![false; count];
        let goals = suspects.iter().flat_map(|suspect| suspect.goals[side].iter().chain(&suspect.triggers));
        goals.for_each(|goal| wanted[goal.index()] = true);
        let plan = Plan {
            functions: suspects.iter().map(|suspect| suspect.function).collect(),
            wanted,
            is_covered: vec![false; count],
            is_optional: vec![true; count],
            is_comparison: true,
            ..plan.clone()
        };
        schedule::seeds(versions[side], &plan)
    };
    let (old, new) = rayon::join(|| of_version(0), || of_version(1));
    old.joined_with(new, versions[0])
}

fn hunt<'w>(
    worker: &'w mut Worker,
    mut contrasts: Contrasts<'w>,
    seeds: &SeedCorpus,
    suspect: &Suspect,
    (budget, stage): (u64, u64),
) -> (Option<(Test, Contrast)>, Vec<bool>) {
    let count = worker.subject.program.goals.len();
    if suspect.has_misled {
        contrasts.become_wary();
    }
    let mut search = DifferenceSearch::new(worker, contrasts, seeds, &suspect.triggers, Rng::with_seed(stage));
    (search.suspect, search.is_reached) = (Some(suspect.function), vec![false; count]);
    let groups = seeds.groups.iter().filter(|group| group.function == suspect.function);
    let all = groups.flat_map(|group| group.chosen().map(move |sample| (group, &**sample)));
    let all = all.sorted_by_key(|(_, sample)| (sample.input.has_overlaps(), sample.cost)).collect_vec();
    for standing in [Standing::Made, Standing::Forged] {
        let known = all.iter().copied().filter(|(_, sample)| sample.log.standing == standing).collect_vec();
        let is_triggered =
            |sample: &super::corpus::Sample| suspect.triggers.iter().any(|own| sample.reached.contains(own));
        search.worst = standing;
        search.allows_overlaps = known.iter().all(|(_, own)| own.input.has_overlaps() || !is_triggered(own));
        search.run(&known, budget, suspect.has_misled);
        if search.has_found() {
            break;
        }
    }
    let is_reached = std::mem::take(&mut search.is_reached);
    (search.finish(), is_reached)
}
