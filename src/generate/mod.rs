//! From one C file to its table: loads both, searches for what the table lacks, writes rows, and proves them natively.

mod authorship;
pub mod compare;
mod coverage;
mod defects;
mod drafts;
mod events;
mod existing;
mod find;
mod first_values;
mod given_up;
mod memory;
mod mutants;
mod open;
mod options;
mod plan;
mod prune;
mod regions;
mod remarks;
mod renewal;
mod results;
mod row;
mod stale;
mod statecharts;
mod verify;

use std::path::PathBuf;
use std::time::Instant;

pub use defects::{DefectReport, DefectStatus};
pub use events::draw_handlers;
pub use first_values::SeedFiles;
pub use options::Options;
pub use prune::Pruned;
pub use remarks::{Remarks, subjects_of_remark};
pub use renewal::{Migration, Replaced};
pub use results::{FunctionReport, Generated, GoalStatus, Timings};

use self::coverage::Coverage;
use self::drafts::Drafts;
use self::existing::Existing;
use self::find::{Finder, Found};
use self::given_up::GivenUp;
use self::mutants::Mutants;
use self::open::open;
use self::plan::{chosen_functions, plan, spare_firmware_habits, static_callees, want_parts};
use crate::goals::criteria;
use crate::project::Linking;
use crate::search::Subject;
use crate::search::input::{Interface, Rules, Schema};
use crate::table;
use crate::table::peripherals::Peripheral;
use dtl_c::Toolchain;
use dtl_diagnostic::Diagnostic;
use dtl_ir::{GoalId, Program};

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
    let follows_graph = events::are_chosen(&options.criteria);
    let behind = static_callees(&program, &chosen_functions(&program, options));
    let mut mutants = Mutants::seed(&program, &suite, &behind, options);
    let (elsewhere, about_trace) = covered_elsewhere(job, options, &program, &mut mutants);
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
    want_parts(&mut plan, &compiler_branches);
    if schema.is_as_released {
        spare_firmware_habits(&unit, &program, &mut plan);
    }
    mutants.extend_plan(&mut plan);
    let subject = Subject::new(&program, &schema);
    let given_up = GivenUp::new((&table, &suite), (&subject, &plan), &examples, options).filter(|_| !is_old);
    let narrowing = given_up.as_ref().and_then(GivenUp::narrow);
    let finder = Finder {
        table: &table,
        suite: &suite,
        subject: &subject,
        existing: &existing,
        mutants: &mutants,
        examples: &examples,
        own_files,
        options,
        progress,
    };
    let Found { mut findings, mut drafts, mut events } =
        finder.find(&mut unit, narrowing.as_ref().map_or(&plan, |own| &own.plan))?;
    let needs_survey = narrowing.is_some() && options.surveys && plan.is_due(&subject);
    let survey = needs_survey.then(|| finder.find(&mut unit, &plan.as_survey())).transpose()?;
    let (spared, proved) = narrowing.map(|own| (own.spared, own.proved)).unwrap_or_default();
    proved.iter().for_each(|goal| findings.is_unreachable[goal.index()] = true);
    let time_option = plan.timeout.option();
    timings.search = start.elapsed() - timings.load;

    let verified = verify::verify(&table, &mut unit, &plan.functions, &drafts, &existing, options.record)?;
    let coverage = match plan.functions.is_empty() || options.skips_statuses && events.is_none() {
        true => Coverage::unmeasured(&program),
        false => Coverage::measure(&unit, &program, &verified, options),
    };
    let mutants = mutants.goals(&unit.program, &verified.suite, &coverage);
    let marks = match given_up {
        _ if job.existing.as_ref() == Some(&verified.suite.text) || !options.is_for_all_functions() => None,
        Some(given_up) => {
            let is_lacking = |goal: GoalId| coverage.goals[goal.index()].earning.is_empty();
            let taken = || coverage::taken(&unit, &program, &verified.suite, options);
            Some(given_up.marks((&findings, &spared), &elsewhere, is_lacking, taken))
        }
        None => Some(Vec::new()),
    };
    // Only now, so that asking for a report changes nothing in the table.
    if let Some(survey) = survey {
        findings.add_survey(survey.findings);
        drafts.defect_rows.extend(survey.drafts.defect_rows);
    }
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
        unsearched: if needs_survey { &[] } else { &spared },
        time_option,
        unread: unit.unread.iter().filter(|unread| options.chooses(&unread.name)).collect(),
    };
    let events = events.as_mut().map(|events| events.report(&verified.suite, &coverage));
    let mut generated = facts.conclude(job, findings, &drafts, verified, timings);
    if let Some(renewal) = renewal {
        (generated.text, generated.migration) = renewal.finish(&table.with_text(generated.text)?, &mut unit)?;
    }
    if let Some(marks) = marks.filter(|_| job.existing.as_ref() != Some(&generated.text)) {
        generated.text = table.with_text(generated.text)?.with_marks(&marks);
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

/// By goal: whether the trace of `--covered` has it. The mutants on the lines that it has run are taken out.
fn covered_elsewhere(
    job: &Job,
    options: &Options,
    program: &Program,
    mutants: &mut Mutants,
) -> (Vec<bool>, Option<Diagnostic>) {
    let Some(traces) = &options.covered else { return Default::default() };
    let Some(trace) = traces.of(&job.source) else {
        let warning = Diagnostic::warning("the trace of --covered says nothing about this file");
        return (Vec::new(), Some(warning.in_file(&job.source)));
    };
    mutants.spare(|line| trace.has_run(line));
    trace.goals(program)
}
