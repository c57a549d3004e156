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
    let branches: Vec<_> = file.goals().filter(is_branch).collect();
    for on_line in branches.chunk_by(|left, right| left.place.line == right.place.line) {
        let line = on_line[0].place.line;
        // A label has no code of its own, but readers drop the branches of a line that has no count.
        let count = *lines.entry(line).or_insert(on_line.iter().map(|goal| goal.rows.len()).max().unwrap_or(0));
        for (block, outcomes) in on_line.chunk_by(|left, right| left.place == right.place).enumerate() {
            let is_skipped = count == 0 || (outcomes.len() == 2 && outcomes.iter().all(|goal| goal.rows.is_empty()));
            for (number, goal) in outcomes.iter().enumerate() {
                let taken =
                    if is_skipped && goal.rows.is_empty() { "-".to_owned() } else { goal.rows.len().to_string() };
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
