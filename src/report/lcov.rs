//! Coverage as a trace file, in the format of `geninfo(1)`. A count is a number of rows.

use std::fmt::Write;

use super::coverage::{Coverage, FileCoverage, GoalCoverage, Role};

pub fn render(coverage: &Coverage) -> String {
    let mut text = String::new();
    for (path, file) in coverage.0.iter().filter(|(_, file)| !file.lines().is_empty()) {
        // Writing to a string cannot fail.
        let _ = writeln!(text, "TN:\nSF:{}", path.display()).and_then(|()| record(&mut text, file));
    }
    text
}

fn record(text: &mut String, file: &FileCoverage) -> std::fmt::Result {
    let functions: Vec<_> = file.functions.iter().filter(|function| !function.is_excluded).collect();
    for function in &functions {
        writeln!(text, "FN:{},{}", function.line, function.name)?;
    }
    for function in &functions {
        writeln!(text, "FNDA:{},{}", function.entries(), function.name)?;
    }
    let entered = functions.iter().filter(|function| function.entries() > 0).count();
    writeln!(text, "FNF:{}\nFNH:{entered}", functions.len())?;

    let mut lines = file.lines();
    let is_branch =
        |goal: &&GoalCoverage| goal.role != Role::Entry && goal.role.is_branch() && goal.exclusion.is_none();
    let mut branches: Vec<_> = file.goals().filter(is_branch).collect();
    // The format has no word for code that could not be read. One branch that is never taken stands for those in it.
    branches.extend(file.unread().map(|(_, goal)| goal));
    for goal in &branches {
        // A label has no code of its own, but gcov gives its line a count.
        lines.entry(goal.place.line).or_insert(goal.rows.len());
    }
    branches.sort_by_key(|goal| goal.deciding_line);
    for on_line in branches.chunk_by(|left, right| left.deciding_line == right.deciding_line) {
        let (line, most_taken) = (on_line[0].deciding_line, on_line.iter().map(|goal| goal.rows.len()).max());
        // lcov 2 rejects a line that ran unless one of its branches was taken, and the other way round. So a line that
        // every row left before its first decision counts as not run.
        let count = lines.entry(line).or_default();
        *count = most_taken.filter(|&taken| taken > 0).map_or(0, |taken| taken.max(*count));
        let is_label = |goal: &GoalCoverage| matches!(goal.role, Role::Case | Role::Default);
        let decisions = on_line.chunk_by(|left, right| left.place == right.place || is_label(left) && is_label(right));
        for (block, outcomes) in decisions.enumerate() {
            let is_evaluated = outcomes.iter().any(|goal| !goal.rows.is_empty());
            for (number, goal) in outcomes.iter().enumerate() {
                let taken = if is_evaluated { goal.rows.len().to_string() } else { "-".to_owned() };
                writeln!(text, "BRDA:{line},{block},{number},{taken}")?;
            }
        }
    }
    writeln!(text, "BRF:{}\nBRH:{}", branches.len(), branches.iter().filter(|goal| !goal.rows.is_empty()).count())?;

    for (line, count) in &lines {
        writeln!(text, "DA:{line},{count}")?;
    }
    writeln!(text, "LF:{}\nLH:{}\nend_of_record", lines.len(), lines.values().filter(|&&count| count > 0).count())
}
