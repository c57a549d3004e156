//! What one run reached, and how near it came to the goals that are being watched.

use super::code::Branch;
use dtl_ir::{Comparison, Domain, GoalId, Scalar};

/// The nearest that a run came to an outcome that it did not take there.
#[derive(Clone, Copy, Debug)]
pub struct Approach {
    pub goal: GoalId,
    pub distance: u64,
    /// The fewest bits in which the two sides ever differed.
    pub differing_bits: u32,
    pub scalar: Scalar,
    pub left: u64,
    pub right: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    count: u32,
    /// One more than the position in `approaches`, or zero.
    approach: u16,
    is_watched: bool,
    /// Taking this goal needs more than counting: its opposite is watched, or the trail is kept.
    needs_care: bool,
}

#[derive(Clone, Debug)]
pub struct Coverage {
    tallies: Vec<Tally>,
    /// In the order of first arrival.
    pub reached: Vec<GoalId>,
    pub approaches: Vec<Approach>,
    /// Every goal taken, in order, if [`Self::keep_trail`] asked for it.
    pub trail: Option<Vec<GoalId>>,
    /// Where each step's part of the trail starts.
    pub step_starts: Vec<usize>,
}

impl Coverage {
    pub fn new(goal_count: usize) -> Self {
        Self {
            tallies: vec![Tally::default(); goal_count],
            reached: Vec::new(),
            approaches: Vec::new(),
            trail: None,
            step_starts: Vec::new(),
        }
    }

    pub fn reset(&mut self) {
        for goal in self.reached.drain(..) {
            self.tallies[goal.index()].count = 0;
        }
        for approach in self.approaches.drain(..) {
            self.tallies[approach.goal.index()].approach = 0;
        }
        if let Some(trail) = &mut self.trail {
            trail.clear();
            self.step_starts.clear();
        }
    }

    pub fn start_step(&mut self) {
        self.step_starts.extend(self.trail.as_ref().map(Vec::len));
    }

    /// How far the run has come: in `reached`, and in the trail.
    pub fn mark(&self) -> (usize, usize) {
        (self.reached.len(), self.trail.as_ref().map_or(0, Vec::len))
    }

    /// Takes back what was reached since a mark, but for the goals to keep.
    pub fn retain_since(&mut self, (reached, trail): (usize, usize), keeps: impl Fn(GoalId) -> bool) {
        for goal in self.reached.extract_if(reached.., |goal| !keeps(*goal)) {
            self.tallies[goal.index()].count = 0;
        }
        self.trail.iter_mut().for_each(|goals| goals.truncate(trail));
    }

    pub fn keep_trail(&mut self) {
        self.trail = Some(Vec::new());
        self.tallies.iter_mut().for_each(|tally| tally.needs_care = true);
    }

    /// `opposite` is the other outcome of the goal's condition, if it has one.
    pub fn watch(&mut self, goal: GoalId, opposite: Option<GoalId>, is_watched: bool) {
        self.tallies[goal.index()].is_watched = is_watched;
        if let Some(opposite) = opposite {
            self.tallies[opposite.index()].needs_care = is_watched || self.trail.is_some();
        }
    }

    pub fn is_watched(&self, goal: GoalId) -> bool {
        self.tallies[goal.index()].is_watched
    }

    pub fn count(&self, goal: GoalId) -> u32 {
        self.tallies[goal.index()].count
    }

    /// Tells whether the goal needs care.
    #[inline(always)]
    fn count_arrival(&mut self, goal: GoalId) -> bool {
        let tally = &mut self.tallies[goal.index()];
        if tally.count == 0 {
            std::hint::cold_path();
            self.reached.push(goal);
        }
        tally.count = tally.count.saturating_add(1);
        tally.needs_care
    }

    #[inline]
    pub(super) fn reach(&mut self, goal: GoalId) {
        self.count_arrival(goal);
        if let Some(trail) = &mut self.trail {
            trail.push(goal);
        }
    }

    #[inline(always)]
    pub(super) fn branch(&mut self, branch: &Branch, holds: bool, left: u64, right: u64) {
        if self.count_arrival(GoalId(branch.first_goal + u32::from(holds))) {
            self.approach(branch, holds, left, right);
        }
    }

    #[cold]
    #[inline(never)]
    fn approach(&mut self, branch: &Branch, holds: bool, left: u64, right: u64) {
        if let Some(trail) = &mut self.trail {
            trail.push(GoalId(branch.first_goal + u32::from(holds)));
        }
        let goal = GoalId(branch.first_goal + u32::from(!holds));
        let tally = &mut self.tallies[goal.index()];
        if !tally.is_watched {
            return;
        }
        let scalar = branch.scalar;
        let distance = ordered(scalar, left).abs_diff(ordered(scalar, right));
        let wants_equal = branch.comparison == if holds { Comparison::NotEqual } else { Comparison::Equal };
        let differing_bits = if wants_equal { (left ^ right).count_ones() } else { 0 };
        let approach = Approach { goal, distance, differing_bits, scalar, left, right };
        match self.approaches.get_mut(usize::from(tally.approach).wrapping_sub(1)) {
            Some(nearest) => {
                let differing_bits = differing_bits.min(nearest.differing_bits);
                if distance < nearest.distance {
                    *nearest = approach;
                }
                nearest.differing_bits = differing_bits;
            }
            None => {
                if let Ok(position) = u16::try_from(self.approaches.len() + 1) {
                    tally.approach = position;
                    self.approaches.push(approach);
                }
            }
        }
    }
}

/// Maps bits to numbers that are in the order of the values, so that neighbouring floats are one apart.
#[inline]
fn ordered(scalar: Scalar, bits: u64) -> u64 {
    let sign = 1 << (scalar.width - 1);
    match scalar.domain {
        Domain::Signed => bits ^ sign,
        Domain::Float if bits & sign != 0 => sign - (bits ^ sign),
        Domain::Float => sign + bits,
        Domain::Unsigned | Domain::Pointer => bits,
    }
}
