//! Defects that no run ends in by itself: an overrun of an input, which just grows, and a leak. A run that hints at one is
//! repeated under a rule that makes it a fault.

use rustc_hash::FxHashSet;

use crate::search::corpus::Sample;
use crate::search::function::Search;
use crate::search::input::{Bound, Input, Leaf, Source, Standing};
use crate::search::tuning::budget::{
    LARGEST_OVERRUN, LONGEST_CUT_INPUT, MOST_CUT_RUNS, MOST_OVERRUN_CHECKS, MOST_WIDE_RUNS, PAST_A_BYTE, STEP_LIMIT,
    steps_for_variant,
};
use crate::search::worker::Worker;
use dtl_ir::GoalId;
use dtl_vm::{Fault, RunLimit, Stop};

#[derive(Clone, Default)]
pub(in crate::search) struct Hints {
    /// The overruns that have been looked at, each with the last new goal of its run.
    seen: FxHashSet<(Bound, Option<GoalId>)>,
    /// Inputs to repeat when the worker's run is no longer needed, and the steps that they took.
    waiting: Vec<(Input, u64)>,
    cut_runs: u32,
    wide_runs: usize,
}

/// By how many bytes the run that the worker has just made went past a bound.
fn excess(worker: &Worker, input: &Input, bound: Bound) -> Option<u32> {
    let size = bound.size(worker.subject.program, input)?;
    extent(worker, input, bound)?.checked_sub(size).filter(|&excess| excess > 0)
}

fn extent(worker: &Worker, input: &Input, bound: Bound) -> Option<u32> {
    bound.extent(input, worker.runner.log(), &worker.runner.machine.memory)
}

/// Whether the function takes the bound for one: it uses less of a shorter array, and only the NUL of an empty string.
fn is_respected(worker: &mut Worker, input: &Input, bound: Bound) -> Option<bool> {
    let (program, object, mut shorter) = (worker.subject.program, bound.object(input)?, input.clone());
    let mut extent_of = |input: &mut Input| {
        // A number that is a divisor also ends the run early when it is zero.
        let divides = worker.runner.run(input, false) == Err(Stop::Fault(Fault::DivisionByZero));
        extent(worker, input, bound).filter(|_| !divides)
    };
    let Some((holder, size)) = bound.length_holder(program, input) else {
        shorter.object_mut(object).bytes.clear();
        return Some(extent_of(&mut shorter)? <= 1);
    };
    let (length, stride) = (input.object(holder).read(0, size), bound.stride(program, input)? as usize);
    let mut follows_length = |input: &Input, length: u64| {
        let [shorter, used, longer] = [length - 1, length, length + u64::from(2 * LARGEST_OVERRUN)].map(|length| {
            let mut other = input.clone();
            other.object_mut(holder).write(0, size, length);
            extent_of(&mut other).unwrap_or(0)
        });
        // A function may refuse a number that is no length at all.
        (1..used).contains(&shorter) || longer > used
    };
    // With one more element in front, a length of 1 has a shorter one that is not zero.
    let mut first = input.object(object).bytes.clone();
    first.resize(stride, 0);
    let lengthened = |front: Vec<u8>| {
        let mut longer = input.clone();
        longer.object_mut(object).bytes.splice(..0, front);
        longer
    };
    Some(
        follows_length(input, length)
            || [first, vec![0; stride]].into_iter().any(|front| follows_length(&lengthened(front), length + 1)),
    )
}

impl Search {
    /// Looks at a run that has ended well.
    pub(in crate::search) fn note_hints(&mut self, worker: &mut Worker, input: &Input, is_novel: bool) {
        if worker.runner.log().standing != Standing::Made || worker.runner.machine.used_address() {
            return;
        }
        let (program, hints, steps) = (worker.subject.program, &mut self.suspects.hints, worker.runner.machine.steps());
        for &bound in self.facts.bounds.iter().filter(|_| !worker.subject.schema.rules.is_bound(self.function)) {
            if hints.seen.len() < MOST_OVERRUN_CHECKS
                && excess(worker, input, bound).is_some_and(|excess| excess <= LARGEST_OVERRUN)
            {
                let last = worker.runner.machine.coverage.reached.iter().rfind(|&&goal| program.is_own_goal(goal));
                if hints.seen.insert((bound, last.copied())) {
                    hints.waiting.push((Input { bound: Some(bound), ..input.clone() }, steps));
                }
            }
        }
        if is_novel && worker.runner.loses_memory() {
            hints.waiting.push((Input { counts_leaks: true, ..input.clone() }, steps));
        }
    }

    pub(in crate::search) fn follow_hints(&mut self, worker: &mut Worker) {
        for (mut input, steps) in std::mem::take(&mut self.suspects.hints.waiting) {
            worker.runner.machine.set_limit(RunLimit::steps(steps_for_variant(steps)));
            let free = Input { bound: None, ..input.clone() };
            if input.bound.is_none_or(|bound| is_respected(worker, &free, bound) == Some(true))
                && let Err(Stop::Fault(fault)) = worker.runner.run(&mut input, false)
                && let Some(site) = worker.runner.machine.stop_site()
            {
                self.suspects.note(worker, &input, site, fault);
            }
        }
    }

    /// Tries each integer argument just past a byte, where a narrow counter wraps. Flips get there only step by step.
    pub(in crate::search) fn try_wide_numbers(&mut self, worker: &mut Worker, sample: &Sample) {
        let is_wide = |leaf: &&Leaf| {
            leaf.source == Source::Argument && leaf.size > 1 && worker.subject.program.types.integer(leaf.ty).is_some()
        };
        let leaves: Vec<Leaf> = sample.log.leaves.iter().filter(is_wide).copied().collect();
        for leaf in leaves.iter().take(MOST_WIDE_RUNS.saturating_sub(self.suspects.hints.wide_runs)) {
            self.suspects.hints.wide_runs += 1;
            let mut input = sample.input.clone();
            input.set(&worker.subject.program.types, leaf, PAST_A_BYTE);
            // Such a run would make a poor row, so only an endless loop is taken from it.
            worker.runner.machine.set_limit(RunLimit { steps: STEP_LIMIT, looks_for_cycles: true });
            if worker.runner.run(&mut input, false) == Err(Stop::Fault(Fault::EndlessLoop))
                && let Some(site) = worker.runner.machine.stop_site()
            {
                self.suspects.note(worker, &input, site, Fault::EndlessLoop);
            }
        }
    }

    /// Tries an input with each shorter length, since code goes wrong where its data ends too soon.
    pub(in crate::search) fn cut_short(&mut self, worker: &mut Worker, sample: &Sample) {
        let (program, facts) = (worker.subject.program, self.facts.clone());
        for &bound in facts.bounds.iter().filter(|_| sample.log.standing == Standing::Made) {
            let Some(((holder, size), object)) =
                bound.length_holder(program, &sample.input).zip(bound.object(&sample.input))
            else {
                continue;
            };
            let read = sample.log.leaves.iter().filter(|leaf| leaf.object == object).count() as u64;
            for length in (1..=read).filter(|_| read <= LONGEST_CUT_INPUT) {
                self.suspects.hints.cut_runs += 1;
                if self.suspects.hints.cut_runs > MOST_CUT_RUNS {
                    return;
                }
                let mut input = sample.input.clone();
                input.object_mut(holder).write(0, size, length);
                self.try_with_limit(worker, &mut input, steps_for_variant(sample.steps), sample.outcome);
            }
        }
    }
}
