//! A function's source for the terminal, with the lines that one row runs marked, and the outcomes that it takes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::terminal::{BOLD, DIM, GREEN, YELLOW, printable};
use crate::table::replay::LineGoal;
use dtl_diagnostic::Source;
use dtl_ir::{FunctionId, GoalId, GoalKind, Program};

/// In a longer function, only the lines near the path are shown.
const WHOLE_LIMIT: usize = 30;
const CONTEXT_LINES: usize = 1;

/// `reached` holds the goals of one run of a program whose `lines` have probes.
pub fn render(program: &Program, lines: &[LineGoal], function: FunctionId, reached: &[GoalId]) -> String {
    let (name, extent) = (program.function(function).span, program.function(function).extent);
    let Some(file) = program.files.get(name.file.index()).filter(|file| !file.text.is_empty()) else {
        return String::new();
    };
    let source = Source::new(&file.path, &file.text);
    let (first, last) = (extent.line.min(name.line) as usize, source.line(extent.end.saturating_sub(1) as usize));
    let taken: FxHashSet<_> = reached.iter().collect();
    let own_lines = lines.iter().filter(|line| line.function == function);
    let has_run: FxHashMap<_, _> = own_lines.map(|line| (line.line as usize, taken.contains(&line.goal))).collect();

    let mut outcomes: FxHashMap<usize, Vec<&str>> = FxHashMap::default();
    for goal in reached.iter().map(|&goal| program.goal(goal)) {
        if goal.function == function && !matches!(goal.kind, GoalKind::Entry | GoalKind::Hidden) {
            outcomes.entry(goal.span.line as usize).or_default().push(&goal.text);
        }
    }
    let is_on_path = |line: usize| has_run.get(&line) == Some(&true) || outcomes.contains_key(&line);
    let is_shown = |line: usize| {
        last < first + WHOLE_LIMIT || (line.saturating_sub(CONTEXT_LINES)..=line + CONTEXT_LINES).any(is_on_path)
    };

    let (mut text, digits) = (String::new(), last.to_string().len());
    for line in first..=last.max(first) {
        let code = printable(&source.text()[source.line_span(line)]).replace('\t', "    ");
        if is_on_path(line) {
            let note =
                outcomes.get(&line).map(|taken| format!("  {YELLOW}<- {}{YELLOW:#}", printable(&taken.join("; "))));
            text += &format!("{GREEN}>{GREEN:#} {line:digits$} | {BOLD}{code}{BOLD:#}{}\n", note.unwrap_or_default());
        } else if is_shown(line) {
            text += &format!("  {DIM}{line:digits$} | {code}{DIM:#}\n");
        } else if line == first || is_shown(line - 1) {
            text += &format!("  {DIM}{:digits$} | ...{DIM:#}\n", "");
        }
    }
    text
}
