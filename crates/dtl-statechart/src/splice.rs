//! Puts generated scenarios into a table in place of the old ones, and leaves every other byte alone.
//!
//! A generated scenario has the tag `@model` and a seal: a checksum of its text. One whose seal no longer fits has
//! been edited by a person, and is theirs from then on.

use std::collections::BTreeMap;
use std::ops::Range;

use dtl_grammar::{File, Printer, Scenario, Wrap};
use itertools::Itertools;

use super::script::Script;
use dtl_diagnostic::{Diagnostic, Source};

pub const TAG: &str = "model";
const SEAL: &str = "// seal ";

/// A generated scenario, printed.
#[derive(Debug)]
pub struct Sealed {
    /// The title and the seal, by which a table's copy of the scenario is known.
    id: (String, String),
    /// Without a last line end.
    text: String,
}

impl Sealed {
    pub fn new(script: &Script, printer: Printer) -> Self {
        let tags = std::iter::once(TAG).chain(script.tags.iter().map(String::as_str)).unique();
        let header = printer.scenario_header(&script.title, tags);
        let body = printer.scenario_body(&script.lines, Wrap::ChecksOnly);
        let seal = seal(&header, &body);
        Self { text: format!("{header}  {seal}{body}"), id: (script.title.clone(), seal) }
    }
}

/// FNV-1a over all but the layout, which `dtl fmt` and editors may change.
fn seal(header: &str, body: &str) -> String {
    let mut is_in_string = false;
    let content = header.bytes().chain(body.bytes()).filter(|&byte| {
        is_in_string = byte != b'\n' && is_in_string != (byte == b'"');
        byte != b'\r' && (is_in_string || !byte.is_ascii_whitespace())
    });
    format!(
        "{SEAL}{:08x}",
        content.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    )
}

/// The bytes of a generated scenario with the comment on its last line, if its seal is unbroken.
pub fn intact(source: &Source, scenario: &Scenario) -> Option<Range<usize>> {
    let (text, comment) = (source.text(), scenario.comment?);
    let end = scenario.steps.last().and_then(|last| last.comment).map_or(0, |comment| comment.end);
    let end = end.max(scenario.span.end).max(comment.end);
    let is_intact =
        is_tagged(scenario) && comment.text(text) == seal(scenario.header.text(text), &text[comment.end..end]);
    is_intact.then_some(scenario.span.start..end)
}

/// Whether a scenario came from a model and a person has changed it since.
pub fn is_edited(source: &Source, scenario: &Scenario) -> bool {
    let has_seal = scenario.comment.is_some_and(|comment| comment.text(source.text()).starts_with(SEAL));
    is_tagged(scenario) && has_seal && intact(source, scenario).is_none()
}

pub fn is_tagged(scenario: &Scenario) -> bool {
    scenario.tags.iter().any(|tag| tag.text == TAG)
}

/// A warning for each generated scenario that a person has changed.
pub fn edited(source: &Source, file: &File) -> Vec<Diagnostic> {
    let edited = file.scenarios().filter(|scenario| is_edited(source, scenario));
    let warn = |scenario: &Scenario| {
        Diagnostic::warning("this scenario came from a model and has been edited, so it is kept as it is")
            .at(source, scenario.header)
            .hint("remove `@model` to make it your own, or delete it")
    };
    edited.map(warn).collect()
}

/// How the generated scenarios of a table compare with those that are wanted.
pub struct Pairing {
    /// The bytes of each, and its position among the wanted ones if it is still one.
    old: Vec<(Range<usize>, Option<usize>)>,
    /// In order.
    pub missing: Vec<usize>,
}

pub fn pair_up(source: &Source, file: &File, wanted: &[Sealed]) -> Pairing {
    let mut positions: BTreeMap<_, usize> =
        wanted.iter().enumerate().map(|(position, own)| (&own.id, position)).collect();
    let pair = |scenario: &Scenario| {
        let id = (scenario.title.text.clone(), scenario.comment?.text(source.text()).to_owned());
        Some((intact(source, scenario)?, positions.remove(&id)))
    };
    let old = file.scenarios().filter_map(pair).collect();
    let missing: Vec<usize> = positions.into_values().sorted().collect();
    Pairing { old, missing }
}

/// The table with exactly the scenarios `wanted` as its generated ones. Those that it has already stay where they are.
pub fn splice(source: &Source, file: &File, wanted: &[Sealed]) -> String {
    let text = source.text();
    let line_end = dtl_grammar::line_end(text);
    let Pairing { old, missing } = pair_up(source, file, wanted);
    let paragraphs =
        |run: &[usize]| run.iter().map(|&own| format!("\n\n{}", wanted[own].text).replace('\n', line_end)).join("");
    // The missing scenarios that come right after the one at `position` in the model's order; for `None`, at its start.
    let run_after = |position: Option<usize>| -> Vec<usize> {
        (position.map_or(0, |own| own + 1)..).take_while(|next| missing.binary_search(next).is_ok()).collect()
    };

    let (mut result, mut copied) = (String::new(), 0);
    let mut leading = run_after(None);
    for (range, position) in old {
        let gap = &text[copied..range.start];
        let first = paragraphs(&std::mem::take(&mut leading));
        let mut own =
            first + &position.map(|_| format!("{line_end}{line_end}{}", &text[range.clone()])).unwrap_or_default();
        own += &position.map(|own| paragraphs(&run_after(Some(own)))).unwrap_or_default();
        // When a scenario is removed, so is the blank line before it.
        result += if own.is_empty() { gap.trim_end() } else { gap };
        result += own.trim_start();
        copied = range.end;
    }
    result += &text[copied..];
    if !leading.is_empty() {
        let blank_lines = result[result.trim_end().len()..].matches('\n').count().min(2);
        result += &(paragraphs(&leading)[blank_lines * line_end.len()..].to_owned() + line_end);
    }
    result
}
