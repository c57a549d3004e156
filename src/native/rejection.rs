//! Finds the tests that the compiler rejects, so that one row's C text costs that row and not the whole table.

use std::collections::BTreeMap;

use crate::native::emit::Harness;

/// The compiler's complaint about each test that it names, by the test's position.
pub(super) fn rejected_tests(harness: &Harness, source_name: &str, messages: &str) -> BTreeMap<usize, String> {
    let (mut rejected, mut complaint) = (BTreeMap::new(), "");
    for message in messages.lines() {
        complaint = message.split_once("error: ").map_or(complaint, |(_, complaint)| complaint);
        // An error inside a macro has a note that names the line of its use.
        let line = message.strip_prefix(source_name).and_then(|rest| rest.split(':').nth(1)?.parse::<usize>().ok());
        let position = line.and_then(|line| harness.bodies.iter().position(|body| body.contains(&(line - 1))));
        if let Some(position) = position.filter(|_| !complaint.is_empty()) {
            rejected.entry(position).or_insert_with(|| complaint.to_owned());
        }
    }
    rejected
}

/// One of the harness's texts, in which those tests do nothing.
pub(super) fn without(harness: &Harness, text: &str, rejected: &BTreeMap<usize, String>) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    rejected.keys().for_each(|&position| lines[harness.bodies[position].clone()].fill(""));
    lines.join("\n") + "\n"
}
