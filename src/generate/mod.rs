//! From one C file to its table: loads both, searches for what the table lacks, writes rows, and proves them natively.

mod authorship;
pub mod compare;
mod coverage;
mod defects;
mod drafts;
mod events;
mod existing;
mod first_values;
mod memory;
mod mutants;
mod prune;
mod regions;
mod remarks;
mod renewal;
mod results;
mod row;
mod stale;
mod statecharts;
mod verify;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use defects::{DefectReport, DefectStatus};
pub use events::draw_handlers;
pub use first_values::SeedFiles;
pub use prune::Pruned;
pub use remarks::{Remarks, subjects_of_remark};
pub use renewal::{Migration, Replaced};
pub use results::{FunctionReport, Generated, GoalStatus, Timings};

use self::coverage::Coverage;
use self::drafts::Drafts;
use self::events::Events;
use self::existing::Existing;
use self::memory::Memory;
use self::mutants::Mutants;
use crate::goals::criteria::{self, Criterion};
use crate::goals::trace::Trace;
use crate::project::{Linking, as_seen_from};
use crate::search::input::{Interface, Rules, Schema};
use crate::search::{self, Plan, Subject};
use crate::table::migrate::Rename;
use crate::table::peripherals::Peripheral;
use crate::table::{self, Additions, Suite, Table};
use dtl_c::{LinkedTexts, LoadOptions, Toolchain, Unit};
use dtl_diagnostic::Diagnostic;
use dtl_ir::{FunctionId, GoalId, Program};
use dtl_smt::SolverKind;

#[derive(Clone, Debug)]
pub struct Options {
    /// Only the functions whose names match one of these; all if there is none.
    pub functions: Vec<glob::Pattern>,
    pub criteria: Vec<Criterion>,
    pub solver: SolverKind,
    pub effort: u32,
    pub timeout: Option<Duration>,
    /// For all the work on one table.
    pub max_time: Option<Duration>,
    pub seeds: SeedFiles,
    pub linked_texts: LinkedTexts,
    /// What other tests cover already.
    pub covered: Option<Arc<Trace>>,
    /// No rows are added to catch mutants, unless a criterion asks for them.
    pub fewest: bool,
    pub record: bool,
    pub prune: bool,
    pub migrate: bool,
    /// For `migrate`, besides those that it finds by itself.
    pub renames: Vec<Rename>,
    /// The table is only compared with what it would become.
    pub is_check: bool,
    /// Nobody will look at the status of each goal, so the old rows need not run.
    pub skips_statuses: bool,
    /// The search is to take place even if its outcome is known, since its times are asked for.
    pub is_measured: bool,
    /// Expand the models, and search for nothing.
    pub models_only: bool,
}

impl Options {
    /// What `dtlgen` does with no option.
    pub fn usual(solver: SolverKind) -> Self {
        let (functions, timeout, max_time, seeds, linked_texts, covered, renames) = Default::default();
        let (fewest, record, prune, migrate, is_check, skips_statuses, is_measured, models_only) = Default::default();
        let (criteria, effort) = (vec![Criterion::Branch], search::USUAL_EFFORT);
        Self {
            functions,
            criteria,
            solver,
            effort,
            timeout,
            max_time,
            seeds,
            linked_texts,
            covered,
            fewest,
            record,
            prune,
            migrate,
            renames,
            is_check,
            skips_statuses,
            is_measured,
            models_only,
        }
    }

    fn chooses(&self, function: &str) -> bool {
        !self.models_only && (self.functions.is_empty() || self.functions.iter().any(|own| own.matches(function)))
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    pub toolchain: Toolchain,
    pub source: PathBuf,
    /// With paths relative to the current directory.
    pub cflags: Vec<String>,
    /// Where the table is, or will be.
    pub table: PathBuf,
    /// The table's text, if it exists.
    pub existing: Option<String>,
    pub linking: Linking,
}

/// Writes no file. `progress` is told how many functions are done, and of how many.
pub fn generate(
    job: &Job,
    options: &Options,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Generated, Vec<Diagnostic>> {
    let start = Instant::now();
    let (table, mut unit) = open(job, &options.criteria, &options.linked_texts)?;
    let own_files = unit.program.files.len();
    let options = &Options { criteria: criteria::with_those_of(&table, &options.criteria)?, ..options.clone() };
    let (table, renewal) = match options.migrate {
        true => renewal::begin(&table, &mut unit, options).map(|(table, renewal)| (table, Some(renewal)))?,
        false => (table, None),
    };
    let (mut table, mut suite, expansion) = statecharts::expand(table, &mut unit)?;
    let mut pruned = Pruned::default();
    if options.prune {
        let text;
        (text, pruned) = prune::prune(&unit.program, &table, &suite, options);
        table = table.with_text(text)?;
        suite = table::check(&table, &mut unit)?;
    }
    // A table of the first release gets no rows for what that could not reach, or `--check` would fail it.
    let is_old = suite.checks == Default::default() && unit.target.is_host();
    let peripherals = if is_old { Vec::new() } else { Peripheral::all(&mut unit) };
    let mut program = unit.program.clone();
    let (follows_graph, are_mutants_goals) =
        (events::are_chosen(&options.criteria), options.criteria.contains(&Criterion::Mutation));
    let behind = static_callees(&program, &chosen_functions(&program, options));
    let mut mutants = match are_mutants_goals || !options.fewest && !follows_graph {
        true => {
            let behind = behind.iter().copied().filter(|_| !are_mutants_goals);
            let functions: Vec<FunctionId> = chosen_functions(&program, options).into_iter().chain(behind).collect();
            Mutants::seed(&program, &suite, &functions, are_mutants_goals)
        }
        false => Mutants::default(),
    };
    let trace = options.covered.as_ref().and_then(|trace| trace.of(&job.source));
    trace.into_iter().for_each(|trace| mutants.spare(|line| trace.has_run(line)));
    let (elsewhere, mut about_trace) = trace.map(|trace| trace.goals(&program)).unwrap_or_default();
    if trace.is_none() && options.covered.is_some() {
        about_trace =
            Some(Diagnostic::warning("the trace of --covered says nothing about this file").in_file(&job.source));
    }
    let compiler_branches = criteria::compiler_branches::instrument(&mut program);
    criteria::instrument(&mut program, &options.criteria);
    let mut schema = Schema::new(&mut program, &peripherals);
    schema.rules = Rules::new(&mut program, &suite);
    match follows_graph {
        true => events::restrict(&program, &mut schema),
        false => schema.interface = Interface::new(&program, &schema, |name| unit.declares(name)),
    }
    (schema.is_as_released, schema.seeds) = (is_old && options.is_check, options.seeds.for_table(&job.table));
    if unit.target.is_host() && !schema.is_as_released && !follows_graph {
        schema.offer_locale(&program);
    }
    let examples = match follows_graph || schema.is_as_released {
        true => Vec::new(),
        false => first_values::written_by_hand(&unit.program, &table, &suite),
    };
    schema.examples = first_values::inputs(&program, &examples);
    let mut timings = Timings { load: start.elapsed(), ..Timings::default() };

    let existing = Existing::replay(&program, &suite, &schema.rules);
    let (mut plan, exclusions) = plan(&program, &suite, &existing, options, if follows_graph { &[] } else { &behind });
    plan.timeout.total = options.max_time.map(|time| (start, time));
    plan.is_covered.iter_mut().zip(&elsewhere).for_each(|(own, elsewhere)| *own |= elsewhere);
    // Only an outcome that needs a new row anyway gets one for each of its parts, so an old table stays as it is.
    for criteria::compiler_branches::Part { goal, outcome } in compiler_branches {
        plan.wanted[goal.index()] = plan.wanted[outcome.index()] && !plan.is_optional[outcome.index()];
        plan.is_covered[goal.index()] |= plan.is_covered[outcome.index()];
    }
    if schema.is_as_released {
        spare_firmware_habits(&unit, &program, &mut plan);
    }
    mutants.extend_plan(&mut plan);
    let subject = Subject::new(&program, &schema);
    let memory = Memory::new((&table, &unit, own_files), (&subject, &plan), &examples, options);
    let known = memory.as_ref().and_then(|memory| memory.recall(&plan)).and_then(|(findings, rows)| {
        Drafts::of_known_defects(rows, &suite, &findings, &existing).map(|drafts| (findings, drafts, None))
    });
    let (findings, drafts, mut events) = match known {
        Some(known) => known,
        None => {
            let (findings, events) = Events::search(&subject, &plan, &options.criteria, &existing).unzip();
            let progress = |done| progress(done, plan.functions.len());
            let mut findings = findings.unwrap_or_else(|| search::explore(&subject, &plan, &progress));
            let stories = events.as_ref().map_or(&[][..], |events| &events.stories);
            let mut drafts = Drafts::write(&subject, &mut unit, &suite, &findings, stories);
            let (mut found, shown) = (std::mem::take(&mut findings.defects), std::mem::take(&mut drafts.defects));
            defects::confirm((&table, &suite, &mut unit), &mut found, &shown, |unit| {
                mutants.choose_rows((&table, &suite, unit), (&subject, &plan), &mut findings, &mut drafts)
            })?;
            (findings.defects, drafts.defects) = (found, shown);
            drafts.expose_the_unchecked();
            drafts.choose_defect_rows(&suite, &findings, &existing);
            memory.into_iter().for_each(|memory| memory.keep(&findings, &drafts.defect_rows));
            (findings, drafts, events)
        }
    };
    let time_option = plan.timeout.option();
    timings.search = start.elapsed() - timings.load;

    let verified = verify::verify(&table, &mut unit, &plan.functions, &drafts, &existing, options.record)?;
    let coverage = match plan.functions.is_empty() || options.skips_statuses && events.is_none() {
        true => Coverage::unmeasured(&program),
        false => Coverage::measure(&unit, &program, &verified, options),
    };
    let mutants = mutants.goals(&unit.program, &verified.suite, &coverage);
    timings.replay = start.elapsed() - timings.load - timings.search;
    let facts = results::Facts {
        subject: &subject,
        unit: &unit,
        plan: &plan,
        existing: &existing,
        exclusions: &exclusions,
        mutants: &mutants,
        reached: &coverage.goals,
        elsewhere: &elsewhere,
        time_option,
        unread: unit.unread.iter().filter(|unread| options.chooses(&unread.name)).collect(),
    };
    let events = events.as_mut().map(|events| events.report(&verified.suite, &coverage));
    let mut generated = facts.conclude(job, findings, &drafts, verified, timings);
    if let Some(renewal) = renewal {
        (generated.text, generated.migration) = renewal.finish(&table.with_text(generated.text)?, &mut unit)?;
    }
    Ok(Generated {
        added: generated.added + expansion.new_count,
        pruned,
        events,
        models: expansion.summary,
        warnings: [expansion.findings, Vec::from_iter(about_trace), generated.warnings].concat(),
        ..generated
    })
}

/// The table with its directives in place, and its unit.
fn open(job: &Job, criteria: &[Criterion], linked_texts: &LinkedTexts) -> Result<(Table, Unit), Vec<Diagnostic>> {
    if job.source.is_dir() {
        let hint = format!("name the C files in it, as in `dtlgen {}`", job.source.join("*.c").display());
        return Err(Diagnostic::error(format!("{} is a folder", job.source.display())).hint(hint).into());
    } else if !job.source.is_file() {
        return Err(Diagnostic::error(format!("there is no file {}", job.source.display())).into());
    }
    let from_table = |path: &Path| as_seen_from(&job.table, path);
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let existing = job.existing.as_deref().map(|text| Table::parse(&job.table, text)).transpose()?;
    let is_new = existing.as_ref().is_none_or(|table| table.syntax == Default::default());
    // First the shared file, since the table need not repeat what that says.
    let names = Additions {
        unit: text(&from_table(&job.source)),
        shared_file: job.linking.shared_file.as_deref().map(text),
        ..Additions::default()
    };
    let table = Table::parse(&job.table, table::merge(existing.as_ref(), &names).text)?;
    // A table of an earlier release gets no line that could fail its build.
    let remembered = criteria::with_those_of(&table, &[])?;
    let remembers = is_new || !remembered.is_empty();
    let criteria = criteria.iter().filter(|own| remembers && **own != Criterion::Branch && !remembered.contains(own));
    let rest = Additions {
        cflags: table::map_flag_paths(&job.cflags, from_table),
        links: job.linking.links.clone(),
        checks: if is_new && table.checks == Default::default() { vec!["leaks", "overruns"] } else { Vec::new() },
        criteria: criteria.map(|own| own.name()).collect(),
        ..Additions::default()
    };
    let table = table.with_text(table::merge(Some(&table), &rest).text)?;
    if table.unit.canonicalize().ok() != job.source.canonicalize().ok() {
        let message = format!("this table tests {}, not {}", table.unit.display(), job.source.display());
        return Err(Diagnostic::error(message)
            .in_file(&job.table)
            .hint("name another table with -o, or correct its `unit` line")
            .into());
    }
    let load = |table: &Table| {
        table.load_unit_with(&LoadOptions { linked_texts: linked_texts.clone(), ..table.load_options(&job.toolchain) })
    };
    let unit = load(&table)?;
    let compiler = (!unit.target.is_host()).then(|| unit.toolchain.command());
    let regions = if is_new { regions::guess(&unit) } else { Vec::new() };
    if compiler.is_none() && regions.is_empty() {
        return Ok((table, unit));
    }
    let table =
        table.with_text(table::merge(Some(&table), &Additions { compiler, regions, ..Additions::default() }).text)?;
    let unit = if table.regions == unit.regions { unit } else { load(&table)? };
    Ok((table, unit))
}

/// Asks for no goal of a function that leads to assembly, an empty endless loop or a register at a low address.
fn spare_firmware_habits(unit: &Unit, program: &Program, plan: &mut Plan) {
    let has_habit = |id: &FunctionId| {
        unit.adapted_functions.contains(id) || dtl_vm::low_registers(program.function(*id)).next().is_some()
    };
    if !(0..program.functions.len()).any(|position| has_habit(&FunctionId::new(position))) {
        return;
    }
    let mut spared = program.own_functions();
    spared.retain(|&id| search::reached_from(program, &[id]).iter().any(has_habit));
    for (goal, is_wanted) in program.goals.iter().zip(&mut plan.wanted) {
        *is_wanted &= !spared.contains(&goal.function);
    }
}

fn chosen_functions(program: &Program, options: &Options) -> Vec<FunctionId> {
    program.own_functions().into_iter().filter(|&id| options.chooses(&program.function(id).name)).collect()
}

/// The static functions that these reach and that are not among them.
fn static_callees(program: &Program, chosen: &[FunctionId]) -> Vec<FunctionId> {
    let mut statics = program.own_functions();
    statics.retain(|&id| program.function(id).is_static && !chosen.contains(&id));
    if !statics.is_empty() {
        let reached = search::reached_from(program, chosen);
        statics.retain(|id| reached.contains(id));
    }
    statics
}

/// What to search for, and for each goal the reason of the `exclude` line that names it, if one does.
fn plan(
    program: &Program,
    suite: &Suite,
    existing: &Existing,
    options: &Options,
    behind: &[FunctionId],
) -> (Plan, Vec<Option<String>>) {
    let functions = chosen_functions(program, options);
    let chosen: BTreeSet<FunctionId> = functions.iter().chain(behind).copied().collect();
    let goals = || (0..program.goals.len()).map(GoalId::new);
    let rules: Vec<_> = suite
        .sections
        .iter()
        .flat_map(|section| section.contract.exclusions.iter().map(|rule| (section.function, rule)))
        .collect();
    let exclusion = |id: GoalId| {
        let goal = program.goal(id);
        let mut own = rules.iter().filter(|(function, _)| *function == Some(goal.function));
        own.find(|(_, rule)| rule.goal.as_ref().is_none_or(|text| criteria::is_named(program, id, text)))
            .map(|(_, rule)| rule.reason.clone())
    };
    let exclusions: Vec<Option<String>> = goals().map(exclusion).collect();
    let wanted = goals().map(|goal| {
        program.is_own_goal(goal) && chosen.contains(&program.goal(goal).function) && exclusions[goal.index()].is_none()
    });
    (
        Plan {
            functions,
            wanted: wanted.collect(),
            is_covered: existing.is_covered.clone(),
            is_optional: goals().map(|goal| behind.contains(&program.goal(goal).function)).collect(),
            avoided: goals()
                .filter(|goal| exclusions[goal.index()].is_some() && !options.criteria.contains(&Criterion::Mutation))
                .collect(),
            has_leaks: suite.tests().any(|test| test.has_tag(table::MAY_LEAK)),
            ..Plan::within(options.effort, options.timeout, options.solver)
        },
        exclusions,
    )
}
