//! Puts the chosen rows in the order in which they add the most goals.

use rustc_hash::FxHashSet;

use crate::table::{Section, Suite};
use dtl_ir::GoalId;

/// Leaves only these rows in the suite. Each is given by its position in [`Suite::tests`], with its goals.
pub fn keep_in_order(suite: &mut Suite, rows: Vec<(usize, Vec<GoalId>)>) {
    arrange(suite, &most_new_first(rows));
}

/// Once no row adds a goal, the count starts again.
fn most_new_first(mut rows: Vec<(usize, Vec<GoalId>)>) -> Vec<usize> {
    let mut order = Vec::new();
    while !rows.is_empty() {
        let mut queue: std::collections::BinaryHeap<_> =
            rows.iter().enumerate().map(|(index, (_, goals))| (goals.len(), std::cmp::Reverse(index))).collect();
        let (mut seen, mut is_taken) = (FxHashSet::default(), vec![false; rows.len()]);
        while let Some((count, index)) = queue.pop() {
            let (position, goals) = &rows[index.0];
            let new = goals.iter().filter(|goal| !seen.contains(*goal)).count();
            if new == count && (new > 0 || seen.is_empty()) {
                seen.extend(goals.iter().copied());
                order.push(*position);
                is_taken[index.0] = true;
            } else if new > 0 {
                queue.push((new, index));
            }
        }
        let mut is_taken = is_taken.into_iter();
        rows.retain(|_| is_taken.next() == Some(false));
    }
    order
}

/// The sections themselves stay, for their `exclude` lines.
fn arrange(suite: &mut Suite, order: &[usize]) {
    let numbered = suite.sections.iter_mut().enumerate();
    let mut tests: Vec<_> =
        numbered.flat_map(|(number, section)| section.tests.drain(..).map(move |test| Some((number, test)))).collect();
    let (mut sections, mut last) = (Vec::<Section>::new(), None);
    for (number, test) in order.iter().filter_map(|&position| tests[position].take()) {
        if last.replace(number) != Some(number) {
            sections.push(suite.sections[number].clone());
        }
        sections.last_mut().into_iter().zip([test]).for_each(|(section, test)| section.tests.push(test));
    }
    suite.sections.splice(..0, sections);
}
