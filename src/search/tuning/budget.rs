//! How long runs and searches may be, and how the work is shared.

use super::Odds;

// One run

/// The steps that a run may take.
pub const STEP_LIMIT: u64 = 40_000;
/// A variant may take this many times the steps of the run that it comes from.
pub const STEP_GROWTH: u64 = 2;
/// The range of the limit for a second try at a run that ran out of steps.
pub const LEAST_LONG_STEP_LIMIT: u64 = 10 * STEP_LIMIT;
pub const LONG_STEP_LIMIT: u64 = 3_000_000;
/// As a last resort, the simplest such input gets so many.
pub const LONGEST_STEP_LIMIT: u64 = 8_000_000;
/// Second tries get one part in so many of the work: if the run reached an open goal, and if it did not.
pub const PROMISING_LONG_RUN_PARTS: u64 = 4;
pub const OTHER_LONG_RUN_PARTS: u64 = 25;
/// The work that is charged for looking at one goal that a run reached, and at one of its forks.
pub const WORK_PER_REACHED_GOAL: u64 = 3;
pub const WORK_PER_FORK: u64 = 10;
/// A unit of the solver's work, in interpreted instructions.
pub const SOLVER_WEIGHT: u64 = 2;
/// Terms are shared between runs until there are this many.
pub const TERM_LIMIT: usize = 400_000;

// One function

/// The variants of one input are tried in a batch of at most this much work, and this many runs.
pub const BATCH_WORK: u64 = 60_000;
pub const BATCH_RUNS: usize = 48;
/// With every goal reached, the search goes on for this much work, to look for defects and for simpler inputs.
pub const AFTERTHOUGHT_WORK: u64 = 2_500_000;
/// Sequences of calls are tried once single calls have found nothing for this much work.
pub const SEQUENCE_DELAY: u64 = 6_000_000;
/// After this much, or half of its patience, it tries what seldom happens.
pub const UNLIKELY_DELAY: u64 = 12_000_000;
/// After this much work without a new goal, a search has stalled: a run is also kept for a new combination of known
/// goals, and long arrays are filled with noise.
pub const STALL_DELAY: u64 = 12_000_000;
/// The percentage of the work that goes to flips: while some runs have not been flipped yet, and afterwards.
pub const FRESH_FLIP_PERCENT: u64 = 45;
pub const STALE_FLIP_PERCENT: u64 = 20;
/// Flips may use this much work before mutation gets its first turn.
pub const FLIP_HEAD_START: u64 = 1_500_000;

// One unit

/// The work of a search in the first round. It doubles with each round, up to the longest.
pub const FIRST_SLICE: u64 = 3_000_000;
pub const LONGEST_SLICE: u64 = 24_000_000;
/// A search ends when it has reached no goal for this much work, and so much more for each goal that is open.
pub const PATIENCE: u64 = 20_000_000;
pub const PATIENCE_PER_GOAL: u64 = 5_000_000;
pub const PATIENCE_PER_CALLEE_GOAL: u64 = PATIENCE_PER_GOAL / 2;
/// A search whose last goal came late is likely to need long for the next: it also gets this percentage of that work.
pub const PATIENCE_HISTORY_PERCENT: u64 = 150;
/// The searches that still have open goals get at least this much together, and a part of the second amount: that which
/// their goals are of all goals. One goal counts for more in a small unit.
pub const SHARED_PATIENCE: u64 = 80_000_000;
pub const PATIENCE_FOR_ALL_GOALS: u64 = 1_400_000_000;
pub const MOST_PATIENCE: u64 = 300_000_000;
pub const MOST_WORK: u64 = 1_600_000_000;
/// All the callers of a function together spend this much on one of its goals, however many they are.
pub const CALLERS_WORK_PER_GOAL: u64 = 60_000_000;
/// The same for a goal that has an input of a worse standing.
pub const MINOR_WORK_PER_GOAL: u64 = 45_000_000;
/// The patience of a search that has only such goals.
pub const MINOR_PATIENCE: u64 = 10_000_000;
pub const MINOR_PATIENCE_PER_GOAL: u64 = 3_000_000;
pub const MOST_MINOR_PATIENCE: u64 = 100_000_000;
/// For a function that only makes objects for the others.
pub const SUPPLIER_PATIENCE: u64 = 2_500_000;
pub const MOST_SUPPLIER_WORK: u64 = 40_000_000;
/// Makers have so many rounds to themselves before the searches that need their objects start.
pub const MAKER_ROUNDS: u32 = 3;
/// Once a unit has had this much work, patience falls with the square of its work, so that a huge file still ends soon.
pub const UNIT_WORK: u64 = 10_000_000_000;
/// From this round on a goal is open only if no search has reached it, and callers help with their callees' goals.
pub const SHARED_ROUND: u32 = 2;
/// How many inputs of a function other searches may borrow.
pub const LIBRARY_LIMIT: usize = 24;
/// A search gets a twin only while fewer than this many are left.
pub const TWIN_TASK_LIMIT: usize = 8;

// Defects

/// The afterthought of a search that may find a caller's way to a fault which is only known on a forged state.
pub const DOUBT_WORK: u64 = 12_000_000;
/// A run that goes further past a bound than so many bytes takes it for something else.
pub const LARGEST_OVERRUN: u32 = 8;
/// How many overruns one search looks at.
pub const MOST_OVERRUN_CHECKS: usize = 60;
/// Inputs of up to so many elements are tried with each shorter length, in so many runs of one search.
pub const LONGEST_CUT_INPUT: u64 = 40;
pub const MOST_CUT_RUNS: u32 = 3000;
/// So many runs of one search try an argument with this value.
pub const MOST_WIDE_RUNS: usize = 8;
pub const PAST_A_BYTE: u64 = 257;
/// How many runs that stop at one place are looked at with terms.
pub const EXAMINATION_LIMIT: u32 = 4;
/// How many questions about faults one search may put to the solver's process.
pub const FAULT_QUERY_LIMIT: u32 = 6;
/// The steps in which an endless loop has to repeat a state when it is examined.
pub const ENDLESS_LOOP_STEP_LIMIT: u64 = LONG_STEP_LIMIT / 10;
/// The steps that a defect's input is taken to need while it is shrunk.
pub const DEFECT_STEPS: u64 = LONG_STEP_LIMIT / 20;

// Mutants

/// About so many of a search's inputs are run again with triggers.
pub const MOST_REPLAYED: usize = 300;
/// So many searches look for a trigger that those inputs miss, with this much work for each and in all.
pub const SEARCHES_PER_TRIGGER: usize = 2;
pub const WORK_PER_TRIGGER: u64 = 2_000_000;
pub const MOST_TRIGGER_WORK: u64 = 30_000_000;
/// Under `--criterion mutation` they get so many times that.
pub const INSISTENCE: u64 = 5;
/// Under `--criterion mutation`, and by default.
pub const WORK_PER_MUTANT: u64 = 7_000_000;
pub const USUAL_WORK_PER_MUTANT: u64 = 3_000_000;
/// By default, where more than so many mutants are left, a hunt ends after one part in so many of that work, once it has
/// compared so many inputs.
pub const FEW_MUTANTS: usize = 12;
pub const THRIFTY_WORK_PARTS: u64 = 4;
pub const THRIFTY_CONTRASTS: u32 = 16;
/// How often an input whose difference stays inside gets a further call, and not some other change.
pub const FOLLOWS_UP: Odds = Odds(1, 3);
/// A difference that only a sanitizer or a time-out would show is good enough after one part in so many of the work.
pub const WEAK_DIFFERENCE_PARTS: u64 = 6;
/// How many known inputs that trigger the mutant are tried: calls of its function, and calls of that one's callers.
pub const MOST_KNOWN_DIRECT: usize = 60;
pub const MOST_KNOWN_INDIRECT: usize = 15;
/// So many of the simplest of those are always tried, and so many that pass the mutant without triggering it.
pub const SIMPLEST_KNOWN: usize = 4;
/// How many inputs are kept to vary, and how often a variant becomes one of them.
pub const MOST_BASES: usize = 80;
pub const VARIANT_BECOMES_BASE: Odds = Odds(1, 4);
/// A variant that is so much harder to read than the first input is not varied further.
pub const COST_GROWTH: u32 = 150;
/// One that differs inside may grow by so much more, since it takes further calls to show that.
pub const LEAD_COST_GROWTH: u32 = 800;
/// How many of the numbers that only the mutant reads are lowered to 0 or 1.
pub const MOST_LOWERED_LEAVES: usize = 8;
/// A mutant that takes so many times the original's steps, and so many more, may well hang.
pub const HANG_STEP_FACTOR: u64 = 10;
pub const HANG_SPARE_STEPS: u64 = 60_000;
/// How many bytes that only the original writes are considered for a row's checks.
pub const MOST_MISSING_BYTES: usize = 16;

// Two versions

/// The percentage of the effort that each search of a comparison gets.
pub const COMPARISON_STAGES: [u32; 3] = [4, 20, 100];
/// That of one more search, for a function whose changes no run has reached, or whose difference no row has shown.
pub const LAST_RESORT_PERCENT: u32 = 400;
/// The work of the hunts for all functions together, and the least and the most for one.
pub const COMPARISON_WORK: u64 = 1_500_000_000;
pub const WORK_PER_COMPARED_FUNCTION: (u64, u64) = (25_000_000, 150_000_000);
/// Runs of both with terms get one part in so many of a hunt's work.
pub const PARTING_WORK_PARTS: u64 = 3;
/// How many questions one such pair of runs may ask, and how many of those may go to the solver's process.
pub const PARTING_QUESTIONS: usize = 12;
pub const PARTING_SOLVER_QUESTIONS: u32 = 2;

/// The step limit for a variant of an input whose run took so many steps.
pub fn steps_for_variant(steps: u64) -> u64 {
    STEP_LIMIT.max(STEP_GROWTH * steps)
}
