//! Clocks, and the grid of instants at which scenarios stop to look or to send an event.

use dtl_grammar::statechart::{Interval, Trigger};

use super::machine::{Machine, Snapshot, StateId, TransitionId};

impl Machine {
    /// The time since `state`, which is active, was entered.
    pub fn clock_of(&self, snapshot: &Snapshot, state: StateId) -> u64 {
        snapshot.clocks[self.states[state].region]
    }

    /// A clock stops one tick past the last bound that concerns it, which keeps states finite.
    pub fn advance_clocks(&self, snapshot: &mut Snapshot, delay: u64) {
        for (clock, state) in snapshot.clocks.iter_mut().zip(&snapshot.active) {
            if let Some(last_bound) = state.and_then(|state| self.last_bound(state)) {
                *clock = clock.saturating_add(delay).min(last_bound + self.tick);
            }
        }
    }

    /// The last reading of its clock that a transition from `state` mentions.
    pub fn last_bound(&self, state: StateId) -> Option<u64> {
        let outgoing = self.states[state].outgoing.iter();
        let intervals = outgoing.filter_map(|&id| self.transitions[id].trigger.interval());
        intervals.map(|interval| interval.high.unwrap_or(interval.low)).max()
    }

    /// A delay that is longer than any that the machine mentions.
    pub fn long_delay(&self) -> u64 {
        (0..self.states.len()).filter_map(|state| self.last_bound(state)).max().unwrap_or(0) + self.tick
    }

    /// The time until an `after` transition next has a chance to fire.
    pub fn time_to_next_timeout(&self, snapshot: &Snapshot) -> Option<u64> {
        let chances = self.transitions_from(snapshot).into_iter().filter_map(|id| {
            let Trigger::After(interval) = self.transitions[id].trigger else { return None };
            let clock = self.clock_of(snapshot, self.transitions[id].source);
            if clock < interval.low {
                Some(interval.low - clock)
            } else {
                interval.contains(clock + 1).then(|| self.tick - clock % self.tick)
            }
        });
        chances.min()
    }

    /// The time until the first `after` transition that leaves the code a choice must have fired.
    pub fn time_to_deadline(&self, snapshot: &Snapshot) -> Option<u64> {
        let deadlines = self.transitions_from(snapshot).into_iter().filter_map(|id| {
            let Trigger::After(interval) = self.transitions[id].trigger else { return None };
            let clock = self.clock_of(snapshot, self.transitions[id].source);
            interval.high.filter(|&high| high > interval.low && high > clock).map(|high| high - clock)
        });
        deadlines.min()
    }

    /// The time until the next point of any grid, or the tick before or after an interval.
    pub fn time_to_next_point(&self, snapshot: &Snapshot) -> Option<u64> {
        let distances = self.transitions_from(snapshot).into_iter().filter_map(|id| {
            let transition = &self.transitions[id];
            let interval = transition.trigger.interval()?;
            let clock = self.clock_of(snapshot, transition.source);
            let is_window = matches!(transition.trigger, Trigger::Event(..));
            let before = interval.low.checked_sub(self.tick);
            let beyond = interval.high.filter(|_| is_window).map(|high| high + self.tick);
            let points = [before, self.next_grid_point(interval, clock), beyond];
            points.into_iter().flatten().find(|&point| point > clock).map(|point| point - clock)
        });
        distances.min()
    }

    /// The first point after `clock` of the grid over `interval`: its ends, and every spacing.
    pub fn next_grid_point(&self, interval: Interval, clock: u64) -> Option<u64> {
        if clock < interval.low {
            return Some(interval.low);
        }
        let high = interval.high.filter(|&high| high > clock)?;
        let spacing = self.clock.as_ref().and_then(|clock| clock.spacing);
        let inner = spacing.map(|spacing| clock + spacing - (clock - interval.low) % spacing);
        Some(inner.map_or(high, |inner| inner.min(high)))
    }

    /// Whether `clock` is on the grid of a transition's interval, or misses the interval by one.
    pub fn is_instant_of_interest(&self, id: TransitionId, clock: u64) -> bool {
        self.transitions[id].trigger.interval().is_some_and(|interval| {
            clock + 1 == interval.low
                || clock == interval.low
                || interval.high.is_some_and(|high| clock == high + 1)
                || (clock > 0 && self.next_grid_point(interval, clock - 1) == Some(clock))
        })
    }
}

/// The longest delay that divides all of `bounds`.
pub fn common_tick(bounds: impl IntoIterator<Item = u64>) -> u64 {
    let divisor = bounds.into_iter().fold(0, |mut divisor, mut bound| {
        while bound != 0 {
            (divisor, bound) = (bound, divisor % bound);
        }
        divisor
    });
    divisor.max(1)
}
