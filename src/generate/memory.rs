//! Keeps the outcome of a table's last search in the user's cache.
//!
//! A search does not depend on the rows that `dtlgen` wrote. So if nothing else has changed, and the table has all that the
//! last search found, searching again would only give the same once more.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use dtl_grammar::DirectiveKind;
use serde::{Deserialize, Serialize};

use super::Options;
use crate::native::{cache_folder, store};
use crate::search::{Defect, Effort, Findings, Plan, Subject};
use crate::table::{Table, Test};
use dtl_c::Unit;
use dtl_ir::{GoalId, Span};
use dtl_vm::Stop;

pub(super) struct Memory {
    path: PathBuf,
    key: u64,
    /// The goals that the search is for. Their numbers depend on the table's rows, but their order does not.
    wanted: Vec<GoalId>,
    /// So many of the program's files are there before any table is checked.
    own_files: usize,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: u64,
    /// One for each wanted goal.
    goals: Vec<Fate>,
    efforts: Vec<Effort>,
    defects: Vec<Defect>,
    /// For each defect.
    rows: Vec<Option<String>>,
}

#[derive(Serialize, Deserialize)]
struct Fate {
    is_reached: bool,
    is_unreachable: bool,
    only_ending: Option<Stop>,
}

impl Memory {
    /// `examples` are the tests that steer the search. `None` if a search need not repeat, or gives more than is kept here.
    pub fn new(
        (table, unit, own_files): (&Table, &Unit, usize),
        (subject, plan): (&Subject, &Plan),
        examples: &[&Test],
        options: &Options,
    ) -> Option<Self> {
        let is_timed = options.timeout.is_some() || options.max_time.is_some() || options.is_measured;
        if is_timed || plan.insists_on_mutants || subject.schema.rules.always_follows_graph || !plan.is_due(subject) {
            return None;
        }
        let wanted: Vec<GoalId> =
            (0..plan.wanted.len()).map(GoalId::new).filter(|goal| plan.wanted[goal.index()]).collect();
        let mut hasher = DefaultHasher::new();
        (stamp(&std::env::current_exe().ok()?), options.solver.path().map(|path| stamp(&path))).hash(&mut hasher);
        format!("{:?}", (&options.criteria, options.effort, options.solver, &unit.toolchain)).hash(&mut hasher);
        (unit.digest, &unit.link_digests, &table.extra_cflags).hash(&mut hasher);
        unit.program.files[..own_files].iter().for_each(|file| (&file.path, &file.text).hash(&mut hasher));
        (&plan.functions, subject.schema.is_as_released, &subject.schema.seeds).hash(&mut hasher);
        for &goal in &wanted {
            (subject.program.goal(goal).span, plan.is_optional[goal.index()]).hash(&mut hasher);
        }
        rules(table).hash(&mut hasher);
        examples.iter().for_each(|test| table.text()[test.location.range()].hash(&mut hasher));
        let mut name = DefaultHasher::new();
        (std::path::absolute(table.path()).ok()?, plan.is_narrow).hash(&mut name);
        let path = cache_folder()?.join(format!("search-{:016x}.json", name.finish()));
        Some(Self { path, key: hasher.finish(), wanted, own_files })
    }

    /// What a search would find, and the row of each defect, unless that has a test which the table lacks.
    pub fn recall(&self, plan: &Plan) -> Option<(Findings, Vec<Option<String>>)> {
        let entry: Entry = serde_json::from_slice(&std::fs::read(&self.path).ok()?).ok()?;
        let goals = || self.wanted.iter().copied().zip(&entry.goals);
        if entry.key != self.key || goals().any(|(goal, fate)| fate.is_reached && plan.needs_test(goal)) {
            return None;
        }
        let (mut is_unreachable, mut only_ending) = (vec![false; plan.wanted.len()], vec![None; plan.wanted.len()]);
        for (goal, fate) in goals() {
            (is_unreachable[goal.index()], only_ending[goal.index()]) = (fate.is_unreachable, fate.only_ending);
        }
        let reached = goals().filter(|(_, fate)| fate.is_reached).map(|(goal, _)| goal).collect();
        let Entry { efforts, defects, rows, .. } = entry;
        Some((Findings { reached, is_unreachable, only_ending, efforts, defects, ..Findings::default() }, rows))
    }

    pub fn keep(&self, findings: &Findings, rows: &[Option<String>]) {
        // A place in the table moves with its rows.
        let is_firm = |span: &Span| span.file.index() < self.own_files;
        let mut spans =
            (findings.defects.iter().flat_map(|own| own.calls.iter().map(|(_, span)| span).chain([&own.span])))
                .chain(findings.efforts.iter().flat_map(|effort| &effort.unsupported).map(|(span, _)| span));
        if findings.solver_failure.is_some() || !spans.all(is_firm) {
            return;
        }
        let reached: rustc_hash::FxHashSet<GoalId> = findings.reached.iter().copied().collect();
        let fate = |goal: &GoalId| Fate {
            is_reached: reached.contains(goal),
            is_unreachable: findings.is_unreachable[goal.index()],
            only_ending: findings.only_ending[goal.index()],
        };
        let entry = Entry {
            key: self.key,
            goals: self.wanted.iter().map(fate).collect(),
            efforts: findings.efforts.clone(),
            defects: findings.defects.iter().map(Defect::outline).collect(),
            rows: rows.to_vec(),
        };
        // Without a cache the next run is only slower.
        let _ = serde_json::to_vec(&entry).map(|bytes| store(&bytes, &self.path));
    }
}

/// Tells one build of a program from another.
fn stamp(program: &Path) -> Option<impl Hash + use<>> {
    program.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

/// The lines that hold for all rows, and so for the search. A `map` only lets compiled rows use a device.
fn rules(table: &Table) -> Vec<&str> {
    let directives = table.directives().filter(|(_, own)| !matches!(own.kind, DirectiveKind::Map { .. }));
    let mut lines: Vec<&str> = directives.map(|(file, own)| own.span.text(file.text())).collect();
    lines.extend(table.syntax.invariants.iter().map(|own| own.span.text(table.text())));
    for section in table.syntax.sections().filter(|section| !section.contracts.is_empty()) {
        lines.extend(table.contract_lines(section));
    }
    lines
}
