//! `--timeout`: the time that each function has left, for all the work that is done on its behalf.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use dtl_ir::FunctionId;

/// Copies share one account.
#[derive(Clone, Debug, Default)]
pub struct Timeout {
    pub limit: Option<Duration>,
    spent: Arc<Mutex<FxHashMap<FunctionId, Duration>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// It ends early, so that there is time left to shrink what it has found.
    Search,
    Rest,
}

/// When a piece of work has to end, if ever.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Deadline(pub Option<Instant>);

impl Deadline {
    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Timeout {
    pub fn new(limit: Option<Duration>) -> Self {
        Self { limit, spent: Arc::default() }
    }

    pub(super) fn deadline(&self, function: FunctionId, stage: Stage) -> Deadline {
        Deadline(self.limit.and_then(|limit| {
            let share = if stage == Stage::Search { limit - limit / 4 } else { limit };
            Instant::now().checked_add(share.saturating_sub(self.add(function, Duration::ZERO)))
        }))
    }

    /// Takes the time of this work from the function's account.
    pub(super) fn charge<T>(&self, function: FunctionId, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(function, start.elapsed());
        result
    }

    /// Gives the new sum.
    fn add(&self, function: FunctionId, time: Duration) -> Duration {
        let mut spent = self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        *spent.entry(function).and_modify(|sum| *sum += time).or_insert(time)
    }
}
