//! The inputs that one search keeps: those that did something new, the simplest for each goal, and the nearest to
//! each goal that is still open.

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::tuning::corpus::{
    ADDRESS_COST, BITS_PER_COST, CALLS_PER_COST, COMBINATION_LIMIT, DRIFTS_PER_256, FAILING_DRIFT_COST,
    INTEGER_POINTER_COST, INTERIOR_POINTER_COST, LEAF_LIMIT, MADE_VALUE_COST, MOST_COSTLY_CALLS, MOST_NULL_ARGUMENTS,
    NEAREST_DRIFT_COST, NEAREST_DRIFT_PARTS, NULL_ARGUMENT_COST, NUMBER_COST, ODD_ANSWER_COST, ODD_CALLBACK_COST,
    PLAIN_LEAF_COST, POINTER_COST, PUNNED_POINTER_COST, REPETITION_COST, SAMPLE_LIMIT, STEP_COST, STEPS_PER_COST,
    STUB_CALL_COST, VARIABLE_COST,
};
use super::worker::Worker;
use crate::search::input::{
    Input, Leaf, Log, Mode, ObjectId, Pointer, RunResult, Runner, Shape, Source, Standing, Step,
};
use dtl_ir::{GoalId, Origin, Rank, VariableId};
use dtl_vm::{Approach, Stop};

/// An input, and what its run did.
#[derive(Debug, Clone)]
pub(super) struct Sample {
    pub input: Input,
    pub log: Log,
    pub outcome: RunResult,
    pub reached: Vec<GoalId>,
    pub steps: u64,
    /// How hard it would be to read as a row.
    pub cost: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct GoalState {
    pub goal: GoalId,
    /// A bit for each class of how often one run took it: in runs that ended well, and in the others.
    counts: [u16; 2],
    is_library: bool,
    /// How many runs took it.
    pub runs: u32,
    /// The simplest input that takes it and ends well.
    pub best: Option<Arc<Sample>>,
    /// An input that takes it and ends badly, while none that takes it ends well.
    pub best_failing: Option<Arc<Sample>>,
    pub nearest: Option<(Arc<Sample>, Approach)>,
    pub fewest_bits: Option<(Arc<Sample>, u32)>,
    /// The leaves that its condition read when it was last seen with terms.
    pub relevant: Vec<(ObjectId, u32)>,
    pub solver_attempts: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Corpus {
    pub samples: Vec<Arc<Sample>>,
    /// In the order of discovery.
    pub goals: Vec<GoalState>,
    /// Hashes of the sets of goals that runs took on their way to an open goal's condition.
    combinations: FxHashSet<u64>,
    /// The functions that have come just before the last step of a genuine input.
    preparers: FxHashSet<dtl_ir::FunctionId>,
    /// Whether a run with a new such set is kept. A condition on a flag gives no distance to follow, but the flag depends
    /// on the branches taken before it.
    pub seeks_combinations: bool,
}

/// What was new about a run.
#[derive(Debug, Default)]
pub(super) struct News {
    /// The sample, if the run was kept for any reason.
    pub sample: Option<Arc<Sample>>,
    /// It took a goal that no run had, or a number of times that none had.
    pub is_novel: bool,
    pub takes_new_goal: bool,
    /// How many watched goals it is the first to take and end well.
    pub closes: u32,
    pub ending: Option<Stop>,
}

pub(super) fn ends_well(outcome: RunResult) -> bool {
    outcome.err().is_none_or(Stop::is_a_result)
}

impl Sample {
    /// The lower, the better a row it makes.
    pub fn rank(&self) -> (Standing, u32) {
        (self.log.standing, self.cost)
    }

    /// The run that the runner has just made.
    pub fn new(runner: &Runner, input: &Input, outcome: RunResult) -> Self {
        let (machine, mut log) = (&runner.machine, runner.log().clone());
        let cost = cost(runner, input);
        if log.leaves.len() > 2 * LEAF_LIMIT {
            log.leaves.drain(LEAF_LIMIT..log.leaves.len() - LEAF_LIMIT);
            log.leaves.shrink_to_fit();
        }
        log.calls.truncate(LEAF_LIMIT);
        log.calls.shrink_to_fit();
        Self {
            input: input.clone(),
            log,
            outcome,
            reached: machine.coverage.reached.clone(),
            steps: machine.steps(),
            cost,
        }
    }
}

/// How hard the input of the run that the runner has just made would be to read as a row.
pub(super) fn cost(runner: &Runner, input: &Input) -> u32 {
    let (log, types) = (runner.log(), &runner.machine.program.types);
    let leaves = log.leaves.iter().map(|leaf| match leaf.shape {
        Shape::Pointer => match input.pointer(leaf) {
            Some(Pointer::Into { object, offset: 1.., slides: false }) if input.object(object).core.is_none() => {
                INTERIOR_POINTER_COST
            }
            _ if runner.schema().is_forged_device(types, input, leaf) => PUNNED_POINTER_COST,
            Some(Pointer::Into { .. }) if is_struct_punned(types, input, leaf) => PUNNED_POINTER_COST,
            Some(Pointer::Number(_)) => INTEGER_POINTER_COST,
            Some(Pointer::Fixed(bits)) if is_odd_callback(runner.machine.program, bits) => ODD_CALLBACK_COST,
            Some(Pointer::Null | Pointer::Unset) => PLAIN_LEAF_COST,
            _ => POINTER_COST,
        },
        Shape::Number(scalar) if leaf.bits != 0 => {
            let magnitude = dtl_ir::sign_extend(leaf.bits, scalar.width).unsigned_abs();
            NUMBER_COST
                + magnitude.ilog2() / BITS_PER_COST
                + if matches!(leaf.source, Source::Variable(_)) { VARIABLE_COST } else { 0 }
        }
        _ => PLAIN_LEAF_COST,
    });
    let answers = input.steps.iter().flat_map(|step| &step.scripts).flat_map(|script| &script.answers);
    let oddities: usize = answers.map(|answer| answer.effects.len() + usize::from(answer.mode != Mode::Usual)).sum();
    let is_last_resort = |(variable, _): &&(VariableId, ObjectId)| runner.schema().is_last_resort[variable.index()];
    let interruptions: usize = input.steps.iter().map(|step| step.interruptions.len()).sum();
    let oddities = oddities + interruptions + input.variables.iter().filter(is_last_resort).count();
    // What depends on an address may go another way in the compiled code.
    let risk = if runner.machine.used_address() { ADDRESS_COST } else { 0 };
    let risk = risk + NULL_ARGUMENT_COST * runner.machine.null_arguments().min(MOST_NULL_ARGUMENTS);
    let length = (runner.machine.steps() / STEPS_PER_COST) as u32 + log.calls.len() as u32 / CALLS_PER_COST;
    let listed = log.calls.iter().filter(|call| !call.has_real_function).take(MOST_COSTLY_CALLS).count();
    let length = length + STUB_CALL_COST * listed as u32;
    leaves.sum::<u32>()
        + cost_of_steps(runner.machine.program, input)
        + ODD_ANSWER_COST * oddities as u32
        + risk
        + length
}

/// Whether a pointer to a struct points at an object of another type.
pub(super) fn is_struct_punned(types: &dtl_ir::Types, input: &Input, leaf: &Leaf) -> bool {
    let Some(Pointer::Into { object, offset, .. }) = input.pointer(leaf) else { return false };
    let target = types.pointee(leaf.ty).filter(|&target| types.record(target).is_some());
    target.is_some_and(|target| input.is_punned(types, object, offset, target))
}

fn is_odd_callback(program: &dtl_ir::Program, pointer: u64) -> bool {
    let function = dtl_ir::address::function(pointer).and_then(|own| program.functions.get(own.index()));
    function.is_some_and(|own| !own.address_taken)
}

/// What the steps before the last one add to the cost.
pub(super) fn cost_of_steps(program: &dtl_ir::Program, input: &Input) -> u32 {
    let is_plain = |&holder: &ObjectId| match input.object(holder).pointer(0) {
        Some(Pointer::Into { object, .. }) => {
            program.types.integer(input.object(object).element).is_some_and(|own| own.rank == Rank::PlainChar)
        }
        _ => true,
    };
    let is_value = |position: usize| {
        let is_used = |step: &Arc<Step>| {
            step.arguments.iter().any(|&own| input.object(own).pointer(0) == Some(Pointer::Result(position as u32)))
        };
        input.is_genuine
            && input.steps[position].arguments.iter().all(is_plain)
            && input.steps[position + 1..].iter().filter(|step| is_used(step)).count() == 1
    };
    (0..input.steps.len() - 1)
        .map(|position| {
            if is_value(position) {
                MADE_VALUE_COST
            } else {
                STEP_COST + REPETITION_COST * u32::from(input.steps[position].times > 1)
            }
        })
        .sum()
}

/// One bit for how often a run took a goal: exact up to 4, then ever coarser. Library code has only four classes.
fn count_class(count: u32, is_library: bool) -> u16 {
    1 << match count {
        _ if is_library => count.ilog2().min(3),
        0..=4 => count,
        5..=32 => 2 * (count - 1).ilog2() + 1 + ((count - 1) >> ((count - 1).ilog2() - 1) & 1),
        _ => (6 + (count - 1).ilog2()).min(15),
    }
}

impl Corpus {
    /// Fills or clears the worker's index of this corpus's goals. Call it before and after using the two together.
    pub fn attach(&self, worker: &mut Worker, is_attached: bool) {
        for (position, state) in self.goals.iter().enumerate() {
            worker.slots[state.goal.index()] = if is_attached { position as u32 + 1 } else { 0 };
        }
    }

    #[inline]
    pub fn state(&mut self, slots: &mut [u32], program: &dtl_ir::Program, goal: GoalId) -> &mut GoalState {
        if slots[goal.index()] == 0 {
            let is_library = program.function(program.goal(goal).function).origin == Origin::Model;
            self.goals.push(GoalState { goal, is_library, ..GoalState::default() });
            slots[goal.index()] = self.goals.len() as u32;
        }
        &mut self.goals[slots[goal.index()] as usize - 1]
    }

    /// Looks at the run that the worker has just made, and keeps it wherever it beats what we had.
    pub fn consider(&mut self, worker: &mut Worker, rng: &mut Rng, input: &Input, outcome: RunResult) -> News {
        let mut slots = std::mem::take(&mut worker.slots);
        let (program, coverage) = (worker.subject.program, &worker.runner.machine.coverage);
        let (is_good, cost, standing) = (ends_well(outcome), cost(&worker.runner, input), worker.runner.log().standing);
        let (mut news, mut closed) = (News::default(), Vec::new());
        let mut sample = None;
        let mut keep =
            || Arc::clone(sample.get_or_insert_with(|| Arc::new(Sample::new(&worker.runner, input, outcome))));
        // An input that is no better may still replace its equal, so that the search drifts across plateaus.
        let drifts = rng.u8(..) < DRIFTS_PER_256;

        for &goal in &coverage.reached {
            let state = self.state(&mut slots, program, goal);
            state.runs = state.runs.saturating_add(1);
            let class = count_class(
                if outcome == Err(Stop::OutOfSteps) { 1 } else { coverage.count(goal) },
                state.is_library || !is_good,
            );
            let known = if is_good { state.counts[0] } else { state.counts[0] | state.counts[1] };
            news.is_novel |= known & class == 0;
            news.takes_new_goal |= known == 0;
            state.counts[usize::from(!is_good)] |= class;
            if is_good && !state.is_library && state.best.as_ref().is_none_or(|best| (standing, cost) < best.rank()) {
                if state.best.replace(keep()).is_none() && coverage.is_watched(goal) {
                    closed.push(goal);
                }
                (state.best_failing, state.nearest, state.fewest_bits) = (None, None, None);
            } else if !is_good && state.best.is_none() && !state.is_library {
                let is_cheaper =
                    |other: &Arc<Sample>| cost < other.cost || (drifts && cost <= other.cost + FAILING_DRIFT_COST);
                if state.best_failing.as_ref().is_none_or(is_cheaper) {
                    state.best_failing = Some(keep());
                }
            }
        }
        for approach in &coverage.approaches {
            let state = self.state(&mut slots, program, approach.goal);
            if state.best.is_some() {
                continue;
            }
            let replaces = |other: &Sample| {
                let was_good = ends_well(other.outcome);
                (is_good && !was_good)
                    || (drifts
                        && (is_good || !was_good)
                        && cost <= other.cost + other.cost / NEAREST_DRIFT_PARTS + NEAREST_DRIFT_COST)
            };
            let is_nearer = state.nearest.as_ref().is_none_or(|(_, nearest)| approach.distance < nearest.distance);
            if is_nearer
                || state
                    .nearest
                    .as_ref()
                    .is_some_and(|(other, nearest)| approach.distance == nearest.distance && replaces(other))
            {
                state.nearest = Some((keep(), *approach));
            }
            let bits = approach.differing_bits;
            if bits > 0
                && state
                    .fewest_bits
                    .as_ref()
                    .is_none_or(|(other, fewest)| bits < *fewest || (bits == *fewest && replaces(other)))
            {
                state.fewest_bits = Some((keep(), bits));
            }
        }

        if self.seeks_combinations
            && is_good
            && !coverage.approaches.is_empty()
            && self.combinations.len() < COMBINATION_LIMIT
        {
            let own = coverage.reached.iter().filter(|&&goal| program.is_own_goal(goal));
            let mixed = own.map(|&goal| {
                fastrand::Rng::with_seed(u64::from(goal.0) << 2 | u64::from(coverage.count(goal).min(2))).u64(..)
            });
            news.is_novel |= self.combinations.insert(mixed.fold(0, u64::wrapping_add));
        }
        // The first input in which some function prepares the way is worth flipping, since its arguments are new leaves.
        if let Some(step) = input.steps.iter().rev().nth(1).filter(|_| input.is_genuine && is_good) {
            news.is_novel |= self.preparers.insert(step.function);
        }
        if news.is_novel && (self.samples.len() < SAMPLE_LIMIT || news.takes_new_goal) {
            self.samples.push(keep());
        }
        news.sample = sample;
        news.closes = closed.len() as u32;
        worker.slots = slots;
        closed.into_iter().for_each(|goal| worker.watch(goal, false));
        news
    }
}
