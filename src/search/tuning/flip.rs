//! How many forks of a run are flipped, and when the solver's process is asked.

use super::Odds;

/// How many forks of one run are flipped towards goals that are not open.
pub const ROUTINE_FLIPS: usize = 14;
/// A run with up to this many such forks has them all flipped, as long as a proof is still possible.
pub const EXHAUSTIVE_FLIPS: usize = 2 * ROUTINE_FLIPS;
/// How many of one run's forks towards the same open goal are tried, from each end.
pub const ATTEMPTS_PER_GOAL: u32 = 3;
/// How often the check for one fault is flipped.
pub const FAULT_ATTEMPTS: u32 = 6;
/// Forks are flipped in order of how often they have been. So many tries at a match count as one, and one try at
/// another value counts as so many.
pub const MATCH_DISCOUNT: u32 = 8;
pub const OTHER_VALUE_PENALTY: u32 = 2;
/// The most paths that wait to be flipped; a function with more is never proved done.
pub const PATH_LIMIT: usize = 300;
/// How often a search that has stalled flips an input near an open goal, and not the next in its queue.
pub const STALLED_FLIPS_FRONTIER: Odds = Odds(1, 4);
/// The steps that an input which ran out of steps gets when it is run with terms.
pub const ENDLESS_RUN_STEP_LIMIT: u64 = super::budget::STEP_LIMIT / 8;
/// How many of the leaves that a goal's condition reads are remembered for the mutator.
pub const RELEVANT_LEAF_LIMIT: usize = 32;

/// Of one run, so many pointers are switched between NULL and an object, and so many calls made to fail or to stop.
pub const VARIED_POINTERS: usize = 12;
pub const VARIED_CALLS: usize = 8;
/// An endless loop is ended at one of the first so many calls of a stub.
pub const STOPPING_CALLS: u32 = 3;

/// The solver's process is asked once the cheaper steps have found no goal for this much work.
pub const SOLVER_DELAY: u64 = 1_500_000;
/// It gets one part in so many of the work.
pub const SOLVER_PARTS: u64 = 5;
/// Its effort for a goal doubles with each "unknown", so many times.
pub const SOLVER_DOUBLINGS: u32 = 5;
/// How many questions it may be asked ahead of that, for the sake of a proof.
pub const PROOF_QUERY_LIMIT: u32 = 12;

/// How often a search that ordinary inputs have failed tries an unlikely event, and on how many calls of a run.
pub const TRIES_UNLIKELY: Odds = Odds(1, 16);
pub const UNLIKELY_CALLS: usize = 12;
