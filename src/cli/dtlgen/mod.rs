//! `dtlgen`: writes, or adds to, the table of each C file.

mod time_shares;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use self::time_shares::TimeShares;
use super::jobs::{Jobs, Selection, jobs, make_folders};
use super::shared::{self, CommandResult, SearchLimits, Status, Threads, print, report_path, write_report};
use crate::generate::{self, Generated, Job, Options, SeedFiles};
use crate::goals::criteria::Criterion;
use crate::goals::trace::Trace;
use crate::interrupt;
use crate::project::{self, Shard};
use crate::report::generation;
use crate::table::{self, migrate::Rename};
use dtl_diagnostic::{self as diagnostic, Diagnostic};

/// Generate a table of unit tests for a C file
#[derive(Parser)]
#[command(name = "dtlgen", version)]
pub struct Arguments {
    #[arg(value_name = "FILE.c", required_unless_present = "project")]
    sources: Vec<PathBuf>,

    /// The table; `-` is standard output; for several sources, a folder [default: FILE.dtl beside the source]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Only these functions; `*` stands for any text
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<glob::Pattern>,

    /// Also fill each `?` with what the compiled code does today
    #[arg(long)]
    record: bool,

    /// What the rows should cover; a new table remembers it
    #[arg(long, value_name = "LIST", value_enum, value_delimiter = ',', default_value = "branch")]
    criterion: Vec<Criterion>,

    /// Call the other sources of the run, or of the -p database, for real
    #[arg(long)]
    link: bool,

    /// Write only the rows that the goals need, and none that are there to catch a change
    #[arg(long)]
    fewest: bool,

    #[command(flatten)]
    search: SearchLimits,

    /// A cap on the time for the whole run; the rows found by then, or by a first Ctrl-C, are still written
    #[arg(long, value_name = "SECONDS", value_parser = shared::seconds)]
    max_time: Option<Duration>,

    /// Start from the files in this folder as values for buffers and strings (repeatable)
    #[arg(long, value_name = "DIR")]
    seeds: Vec<PathBuf>,

    /// Write rows only for what the tests in this lcov trace miss
    #[arg(long, value_name = "FILE.info")]
    covered: Option<PathBuf>,

    #[command(flatten)]
    threads: Threads,

    /// Take sources and flags from a compile_commands.json, or the one in this folder
    #[arg(short = 'p', value_name = "PATH")]
    project: Option<PathBuf>,

    /// Do only the K-th of N shares of the sources
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// Write no table; show the difference and exit 1 if one would change, or if a function cannot be read
    #[arg(long)]
    check: bool,

    /// Drop pending rows that no longer add anything
    #[arg(long)]
    prune: bool,

    /// Follow renames and changed signatures, and replace the recorded rows that no longer fit
    #[arg(long)]
    migrate: bool,

    /// A rename that --migrate cannot tell by itself, or `OLD=` for a name that is gone; implies --migrate (repeatable)
    #[arg(long = "rename", value_name = "OLD=NEW")]
    renames: Vec<Rename>,

    /// Only expand the table's machines, properties and interactions
    #[arg(long, conflicts_with = "functions")]
    models_only: bool,

    /// Write no table; print the table's machines and the handler graph as Graphviz
    #[arg(long, conflicts_with_all = ["check", "record", "prune", "migrate", "renames", "report", "sarif"])]
    graph: bool,

    /// Write each goal's status and the defects as JSON
    #[arg(long, value_name = "FILE", value_parser = report_path)]
    report: Option<PathBuf>,

    /// Write the defects as SARIF 2.1.0, for a code host
    #[arg(long, value_name = "FILE", value_parser = report_path)]
    sarif: Option<PathBuf>,

    /// Show where the time went
    #[arg(long)]
    stats: bool,

    /// Flags for the C preprocessor, which are written into the table
    #[arg(last = true, value_name = "CFLAGS")]
    cflags: Vec<String>,
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    shared::exit_code(arguments.threads.run(|| run(&arguments)))
}

fn run(arguments: &Arguments) -> CommandResult {
    if arguments.graph {
        return draw(&jobs(&selection(arguments))?.jobs);
    }
    let (start, (seeds, left_out)) = (Instant::now(), SeedFiles::read(&arguments.seeds)?);
    diagnostic::report(&left_out);
    let options = Options {
        max_time: None,
        seeds,
        linked_texts: Default::default(),
        covered: arguments.covered.as_deref().map(read_trace).transpose()?.map(Arc::new),
        skips_statuses: arguments.check && arguments.report.is_none(),
        surveys: arguments.report.is_some() || arguments.sarif.is_some(),
        is_measured: arguments.stats,
        functions: arguments.functions.clone(),
        criteria: arguments.criterion.clone(),
        solver: shared::solver("dtlgen", arguments.search.solver)?,
        effort: arguments.search.effort,
        timeout: arguments.search.timeout,
        fewest: arguments.fewest,
        record: arguments.record,
        prune: arguments.prune,
        migrate: arguments.migrate || !arguments.renames.is_empty(),
        renames: arguments.renames.clone(),
        is_check: arguments.check,
        models_only: arguments.models_only,
    };
    let mut jobs = jobs(&selection(arguments))?;
    let new_folders = make_folders(&jobs.jobs)?;
    let outcome = match arguments.link {
        true => jobs.link(arguments.check),
        false => Ok(Status::Done),
    };
    let outcome = if outcome == Ok(Status::Done) { work(arguments, &options, &jobs, start) } else { outcome };
    if arguments.check {
        new_folders.iter().rev().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
    outcome
}

fn read_trace(path: &Path) -> Result<Trace, Diagnostic> {
    let bytes =
        std::fs::read(path).map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))?;
    Trace::parse(path, &String::from_utf8_lossy(&bytes))
}

fn work(arguments: &Arguments, options: &Options, Jobs { jobs, project, .. }: &Jobs, start: Instant) -> CommandResult {
    let shares = arguments.max_time.map(|time| TimeShares::new(start, time, jobs));
    if shares.is_some() {
        interrupt::allow_winding_down();
    }
    let bar = ProgressBar::new(jobs.len() as u64);
    bar.set_style(
        ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar()),
    );
    bar.set_message(if jobs.len() == 1 { "functions" } else { "files" });
    let progress = |done: usize, total: usize| {
        if jobs.len() == 1 {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    };
    let work = |job: &Job| {
        if interrupt::winding_down_for().is_some() {
            return Ok(None);
        }
        let options = &Options { max_time: shares.as_ref().map(|shares| shares.take(job)), ..options.clone() };
        let generated = generate::generate(job, options, &progress)?;
        let is_unmatched = !options.functions.is_empty() && generated.functions.is_empty();
        if !is_unmatched && !arguments.check && !is_standard_output(arguments) {
            table::replace_file(&job.table, job.existing.as_deref(), &generated.text)?;
        }
        bar.inc(1);
        Ok((!is_unmatched).then_some(generated))
    };
    let results: Vec<Result<_, Vec<Diagnostic>>> = jobs.par_iter().with_max_len(1).map(work).collect();
    bar.finish_and_clear();
    if !options.functions.is_empty()
        && !jobs.is_empty()
        && arguments.shard.is_none()
        && results.iter().all(|result| matches!(result, Ok(None)))
    {
        return Err(Diagnostic::error("no function that the sources define matches --function")
            .hint("`*` stands for any text, as in --function 'ring_*'")
            .into());
    }

    let stubs = results.iter().flatten().flatten().flat_map(|generated| &generated.stubs).map(String::as_str).collect();
    let could_link = project.len() > 1 && !arguments.link && !arguments.check;
    let defined =
        if could_link { project::defined_among(&stubs, project, &shared::toolchain()) } else { Default::default() };
    let (mut all, mut errors, mut status) = (Vec::new(), Vec::new(), Status::Done);
    for (job, result) in jobs.iter().zip(results) {
        match result {
            Ok(None) => {}
            Ok(Some(mut generated)) => {
                generated.stubs_in_project = generated.stubs.iter().filter(|stub| defined.contains(*stub)).count();
                if tell(arguments, job, &generated)? == Status::Failed {
                    status = Status::Failed;
                }
                errors.extend(generated.migration.misfits.iter().cloned());
                all.push(generated);
            }
            Err(own) => errors.extend(own),
        }
    }
    let followed = || all.iter().flat_map(|generated| &generated.migration.followed).map(|own| &own.rename);
    let is_idle =
        |given: &Rename| all.len() == jobs.len() && !given.new.is_empty() && followed().all(|own| own != given);
    for Rename { old, new } in arguments.renames.iter().filter(|&given| is_idle(given)) {
        shared::note(format!("dtlgen: --rename {old}={new} changed nothing"));
    }
    if let Some(path) = &arguments.report {
        write_report(path, generation::json(&all, arguments.stats))?;
    }
    if let Some(path) = &arguments.sarif {
        write_report(path, crate::report::sarif::sarif(&all))?;
    }
    if !arguments.check && !is_standard_output(arguments) && all.iter().any(|own| own.migration.misfits.is_empty()) {
        print(next_command(&all))?;
    }
    if errors.is_empty() { Ok(status) } else { Err(errors) }
}

fn draw(jobs: &[Job]) -> CommandResult {
    let mut drawings = String::new();
    for job in jobs {
        let table = table::Table::parse(&job.table, job.existing.as_deref().unwrap_or_default())?;
        let machines = dtl_statechart::graph(&table.source, &table.syntax)?;
        drawings += &machines;
        drawings += &generate::draw_handlers(job, machines.is_empty())?;
    }
    print(drawings)?;
    Ok(Status::Done)
}

fn is_standard_output(arguments: &Arguments) -> bool {
    selection(arguments).is_standard_output()
}

fn selection(Arguments { sources, project, output, shard, cflags, .. }: &Arguments) -> Selection<'_> {
    Selection { sources, project: project.as_deref(), output: output.as_deref(), shard: *shard, cflags }
}

/// Shows one source's results, and tells whether `--check` found a difference or a model is contradicted.
fn tell(arguments: &Arguments, job: &Job, generated: &Generated) -> CommandResult {
    let defects = generated.warned_defects().map(|defect| &defect.diagnostic);
    diagnostic::report(&generated.warnings.iter().chain(defects).cloned().collect::<Vec<_>>());
    if arguments.stats {
        shared::note(generation::statistics(generated));
    }
    let old = job.existing.as_deref().unwrap_or_default();
    if arguments.check {
        print(shared::diff(&job.table, old, &generated.text))?;
        if old != generated.text {
            shared::note(format!("{} is out of date; run dtlgen without --check to update it", job.table.display()));
            return Ok(Status::Failed);
        } else if !generated.lost.is_empty() {
            shared::note(format!(
                "{} cannot be complete: DTL could not read {}",
                job.table.display(),
                generated.lost.join(", ")
            ));
            return Ok(Status::Failed);
        }
    } else if is_standard_output(arguments) {
        print(&generated.text)?;
        shared::note(generation::summary(generated));
    } else {
        print(generation::summary(generated))?;
    }
    Ok(if generated.warnings.iter().any(Diagnostic::is_error) { Status::Failed } else { Status::Done })
}

fn next_command(all: &[Generated]) -> String {
    let path = match all {
        [only] => format!(" {}", shlex::try_quote(&only.table.to_string_lossy()).unwrap_or_default()),
        _ => String::new(),
    };
    match all
        .iter()
        .any(|generated| generated.pending > generated.warned_defects().filter(|own| own.is_pending()).count())
    {
        true => format!(
            "Next: fill in each `?` (`dtl review{path}` helps; `dtl record{path}` takes today's results), then `dtl test{path}`\n"
        ),
        false => format!("Next: dtl test{path}\n"),
    }
}
