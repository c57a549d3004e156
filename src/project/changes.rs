//! Chooses the rows that reach what has changed since a git revision. Where it cannot tell, it takes more rows.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::table::replay::{End, LineGoal, Replayer, probe_lines};
use crate::table::{Section, Suite};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;
use dtl_ir::{FunctionId, GoalId, Program};
use dtl_vm::Code;

/// Leaves in the suite the rows that a change may concern: each next the one that adds the most goals.
pub fn keep_affected(suite: &mut Suite, unit: &Unit, revision: &str) -> Result<(), Diagnostic> {
    let repository = Repository::open(&suite.unit, revision)?;
    let mut program = unit.program.clone();
    let lines = probe_lines(&mut program);
    let changed =
        changed_goals(&repository, suite, &program, &lines).filter(|_| !has_other_changes(&repository, suite, unit));
    let edited = repository.old_text(&suite.path).map(|old| hunks(&code_lines(&old), &code_lines(&suite.text)));
    let edited: Vec<u32> = edited.into_iter().flatten().flat_map(|hunk| hunk.new).map(|line| line.number).collect();
    let lines_of = |range: Range<usize>, first: u32| first..=first + suite.text[range].matches('\n').count() as u32;
    let rows: Vec<_> = suite.tests().map(|test| lines_of(test.location.range(), test.location.line)).collect();
    // A directive, or a line of a contract, bears on rows that do not stand there.
    let headers: FxHashSet<u32> = suite.sections.iter().map(|section| section.location.line).collect();
    let is_shared = |line: &u32| !headers.contains(line) && !rows.iter().any(|row| row.contains(line));
    let changed = changed.filter(|_| !edited.iter().any(is_shared));

    let code = Code::compile(&program);
    let mut replayer = Replayer::new(&program, &code, suite);
    let mut affected = Vec::new();
    for ((position, test), own_lines) in suite.tests().enumerate().zip(&rows) {
        let is_cut_short = matches!(replayer.run(test).end, End::CutOff { .. } | End::Fault { .. });
        let reached = || replayer.goals_in_spite_of_faults().iter().chain(replayer.incidental_goals());
        let meets = |goals: &FxHashSet<GoalId>| {
            (is_cut_short && !goals.is_empty()) || reached().any(|goal| goals.contains(goal))
        };
        if changed.as_ref().is_none_or(meets) || edited.iter().any(|line| own_lines.contains(line)) {
            affected.push((position, reached().copied().filter(|&goal| program.is_own_goal(goal)).collect()));
        }
    }
    drop(replayer);
    arrange(suite, &most_new_first(affected));
    Ok(())
}

/// Whether the code of a header or of a linked source has changed, which any row may notice.
fn has_other_changes(repository: &Repository, suite: &Suite, unit: &Unit) -> bool {
    let headers = unit.dependencies.iter().map(|dependency| &dependency.path);
    let paths = headers.chain(&suite.includes).chain(&suite.links).filter_map(|path| path.canonicalize().ok());
    let own = suite.unit.canonicalize().ok();
    paths.filter(|path| Some(path) != own.as_ref() && repository.changed.contains(path)).any(|path| {
        let texts = repository.old_text(&path).zip(std::fs::read(&path).ok());
        texts.is_none_or(|(old, new)| !hunks(&code_lines(&old), &code_lines(&String::from_utf8_lossy(&new))).is_empty())
    })
}

/// Goals of which a row must reach one to meet a change, or `None` if any row may.
fn changed_goals(
    repository: &Repository,
    suite: &Suite,
    program: &Program,
    lines: &[LineGoal],
) -> Option<FxHashSet<GoalId>> {
    let text = &program.files.first()?.text;
    let extent = |function: FunctionId| {
        let extent = program.function(function).extent;
        let breaks = text.get(extent.start as usize..extent.end as usize).map_or(0, |own| own.matches('\n').count());
        Some((extent.line..extent.line + breaks as u32 + 1, program.function(function).body.as_ref()?.entry_goal))
    };
    let functions: Vec<_> = program.own_functions().into_iter().filter_map(extent).collect();
    let entry_at = |line: u32| functions.iter().find(|(lines, _)| lines.contains(&line)).map(|(_, entry)| *entry);
    let mut probes: FxHashMap<u32, Vec<GoalId>> = FxHashMap::default();
    lines.iter().for_each(|own| probes.entry(own.line).or_default().push(own.goal));

    let mut goals = FxHashSet::default();
    for Hunk { old, new, before, after } in hunks(&code_lines(&repository.old_text(&suite.unit)?), &code_lines(text)) {
        let words =
            || old.iter().chain(&new).flat_map(|line| line.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        if old.iter().chain(&new).any(|line| line.text.starts_with('#')) {
            return None;
        }
        // A label sends rows elsewhere that never ran its line, and so may any line that is gone.
        let is_structural =
            words().any(|word| matches!(word, "case" | "default" | "else" | "static")) || old.len() > new.len();
        let has_code = new.iter().any(|line| probes.contains_key(&line.number));
        for line in &new {
            let entry = entry_at(line.number)?;
            match probes.get(&line.number) {
                Some(own) if !is_structural => goals.extend(own),
                None if has_code && matches!(&*line.text, "{" | "}") => {}
                _ => goals.extend([entry]),
            }
        }
        if new.is_empty() {
            goals.insert(entry_at(before).filter(|&entry| Some(entry) == entry_at(after))?);
        }
    }
    Some(goals)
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

#[derive(Clone)]
struct Line {
    number: u32,
    text: String,
}

/// Lines that were replaced, between two that stayed.
struct Hunk {
    old: Vec<Line>,
    new: Vec<Line>,
    before: u32,
    after: u32,
}

fn hunks(old: &[Line], new: &[Line]) -> Vec<Hunk> {
    let [old_texts, new_texts] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(|line| &line.text)));
    let number = |position: usize| new.get(position).map_or(0, |line| line.number);
    let operations = capture_diff_slices(Algorithm::Patience, &old_texts, &new_texts).into_iter();
    let changes = operations.map(|operation| operation.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let hunk = |(_, from, to): (DiffTag, Range<usize>, Range<usize>)| Hunk {
        before: number(to.start.wrapping_sub(1)),
        after: number(to.end),
        old: old[from].to_vec(),
        new: new[to].to_vec(),
    };
    changes.map(hunk).collect()
}

/// The lines that hold more than comments, each as its tokens with one space where the text has any.
fn code_lines(text: &str) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for (number, token, follows_space) in dtl_c::tokens_by_line(text) {
        match lines.last_mut().filter(|line| line.number == number) {
            Some(line) => line.text.extend([if follows_space { " " } else { "" }, &token]),
            None => lines.push(Line { number, text: token }),
        }
    }
    lines
}

struct Repository {
    root: PathBuf,
    commit: String,
    /// The files that git tracks, and that differ from the commit.
    changed: FxHashSet<PathBuf>,
}

impl Repository {
    fn open(unit: &Path, revision: &str) -> Result<Self, Diagnostic> {
        let folder = unit.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let root = git(folder, &["rev-parse", "--show-toplevel"])
            .map_err(|cause| Diagnostic::error(format!("--changed-since cannot ask git: {cause}")).in_file(unit))?;
        let root = PathBuf::from(root.trim_end_matches('\n'));
        let commit = git(&root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let commit = commit.map_err(|_| {
            Diagnostic::error(format!("git knows no revision `{revision}` in {}", root.display()))
                .hint("name a commit, a branch or a tag, such as HEAD or main")
        })?;
        let commit = commit.trim().to_owned();
        let names =
            git(&root, &["diff", "--name-only", "--no-renames", "-z", &commit, "--"]).map_err(Diagnostic::error)?;
        let changed = names.split_terminator('\0').filter_map(|name| root.join(name).canonicalize().ok()).collect();
        Ok(Self { root, commit, changed })
    }

    /// `None` if the commit has no such file.
    fn old_text(&self, path: &Path) -> Option<String> {
        let name = path.canonicalize().ok()?.strip_prefix(self.root.canonicalize().ok()?).ok()?.to_owned();
        git(&self.root, &["cat-file", "blob", &format!("{}:{}", self.commit, name.to_str()?)]).ok()
    }
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new("git").current_dir(folder).args(arguments).output().map_err(|error| error.to_string())?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}
