//! Parallel maps for tasks of very different lengths. Rayon's own hand out many items at a time, which leaves a thread
//! idle while another works through a share of long ones.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;

/// Each thread takes the next item when it is free, and has a state of its own. The results keep the items' order.
pub fn one_by_one<Item: Send, State, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    state: impl Fn() -> State + Sync,
    task: impl Fn(&mut State, Item) -> Output + Sync,
) -> Vec<Output> {
    in_order(items.into_iter().enumerate().collect(), state, task)
}

/// The threads start on the items with the largest weights, so that they end together.
pub fn heaviest_first<Item: Send, Output: Send, Weight: Ord>(
    items: impl IntoIterator<Item = Item>,
    weight: impl Fn(&Item) -> Weight,
    task: impl Fn(Item) -> Output + Sync,
) -> Vec<Output> {
    let queue = items.into_iter().enumerate().sorted_by_cached_key(|(_, item)| Reverse(weight(item)));
    in_order(queue.collect(), || (), |(), item| task(item))
}

/// Leaves it to an idle thread to free a value with very many parts.
pub fn discard(value: impl Send + 'static) {
    rayon::spawn(|| drop(value));
}

/// Each item comes with the position of its result.
fn in_order<Item: Send, State, Output: Send>(
    queue: Vec<(usize, Item)>,
    state: impl Fn() -> State + Sync,
    task: impl Fn(&mut State, Item) -> Output + Sync,
) -> Vec<Output> {
    // A thread that gets no item needs no state.
    let run = |own: &mut Option<State>, (position, item)| (position, task(own.get_or_insert_with(&state), item));
    let mut results: Vec<_> = queue.into_iter().par_bridge().map_init(|| None, run).collect();
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
