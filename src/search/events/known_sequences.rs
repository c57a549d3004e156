//! The sequences that are known to work, kept as parts from which to make others.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::goals::events::RouteId;
use crate::search::input::{Input, Pointer};
use crate::search::tuning::events::{
    EXAMPLE_LIMIT, EXAMPLE_SLACK, KNOWN_STATE_EXAMPLES_PER_256, NEW_STATE_EXAMPLES_PER_256, STATE_LIMIT,
    TAKES_ODD_SEQUENCE, VALUE_LIMIT,
};

#[derive(Default)]
pub(super) struct KnownSequences {
    /// By route: sequences whose last step takes it, the shortest first.
    examples: Vec<Vec<Arc<Input>>>,
    /// The routes that have an example, in the order of discovery.
    pub taken: Vec<RouteId>,
    /// Sequences that end with a value which no earlier one had given to that cell.
    oddities: Vec<Arc<Input>>,
    values: Vec<FxHashSet<u64>>,
    /// The values of the cells at the end of runs.
    pub states: BTreeSet<Vec<u64>>,
}

impl KnownSequences {
    pub fn shortest(&self, route: RouteId) -> Option<&Arc<Input>> {
        self.examples.get(route.index())?.first()
    }

    pub fn example(&self, rng: &mut Rng, route: RouteId) -> Option<Arc<Input>> {
        rng.choice(self.examples.get(route.index())?).cloned()
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Input>> {
        self.examples.iter().flatten().chain(&self.oddities)
    }

    pub fn any(&self, rng: &mut Rng) -> Option<Arc<Input>> {
        let oddity = rng.choice(&self.oddities).filter(|_| TAKES_ODD_SEQUENCE.hit(rng)).cloned();
        oddity.or_else(|| rng.choice(&self.taken).and_then(|&route| self.example(rng, route)))
    }

    /// Takes what is of use from a run that ended well. `state` is `None` if its last step did not return.
    pub fn add(&mut self, rng: &mut Rng, input: &Input, steps: &[RouteId], state: Option<Vec<u64>>) {
        for (position, &route) in steps.iter().enumerate() {
            self.examples.resize_with(self.examples.len().max(route.index() + 1), Vec::new);
            let examples = &mut self.examples[route.index()];
            if examples.is_empty() {
                self.taken.push(route);
            }
            if examples.first().is_none_or(|shortest| position + 1 < shortest.steps.len()) {
                examples.insert(0, Arc::new(prefix(input, position + 1)));
                examples.truncate(EXAMPLE_LIMIT);
            }
        }
        let (Some(last), Some(state)) = (steps.last(), state) else { return };
        self.values.resize_with(state.len(), FxHashSet::default);
        let mut is_odd = false;
        for (values, &value) in self.values.iter_mut().zip(&state) {
            is_odd |= values.len() < VALUE_LIMIT && values.insert(value);
        }
        if is_odd {
            self.oddities.push(Arc::new(prefix(input, steps.len())));
        }
        let is_new = !self.states.contains(&state) && (self.states.len() >= STATE_LIMIT || self.states.insert(state));
        let examples = &mut self.examples[last.index()];
        let odds = if is_new { NEW_STATE_EXAMPLES_PER_256 } else { KNOWN_STATE_EXAMPLES_PER_256 };
        if steps.len() <= examples[0].steps.len() + EXAMPLE_SLACK && rng.u8(..) < odds {
            let example = Arc::new(prefix(input, steps.len()));
            match examples.len() {
                EXAMPLE_LIMIT => examples[rng.usize(1..EXAMPLE_LIMIT)] = example,
                _ => examples.push(example),
            }
        }
    }
}

/// The first so many steps.
pub(super) fn prefix(input: &Input, length: usize) -> Input {
    let mut prefix = input.clone();
    prefix.steps.truncate(length);
    prefix.compact();
    prefix
}

/// Puts the last `count` steps of another sequence in at a position.
pub(super) fn splice(input: &mut Input, position: usize, other: &Input, count: usize) {
    let skipped = other.steps.len().saturating_sub(count);
    let mut tail = Input { steps: other.steps[skipped..].to_vec(), ..other.clone() };
    tail.compact();
    // The tail may use the result of a step that is not copied.
    tail.redirect(|pointer| match pointer {
        Pointer::Result(step) => Some(step.checked_sub(skipped as u32).map_or(Pointer::Unset, Pointer::Result)),
        _ => None,
    });
    input.splice(position, &tail, Pointer::Null);
}
