//! `dtl compare`: tells whether a new version of some C does what the old one did.

use std::path::PathBuf;

use rayon::prelude::*;

use super::jobs::{Selection, jobs, make_folders};
use super::shared::{self, CommandResult, SearchLimits, Status, Threads, print_styled, report_path, write_report};
use crate::generate::Job;
use crate::generate::compare::{self, Comparison, Earlier, Options};
use crate::project::{changes::Revision, resolve};
use crate::report::comparison;
use crate::table;
use dtl_diagnostic::Diagnostic;

/// Tell whether a new version of a C file does what the old one did
#[derive(clap::Args)]
#[command(
    override_usage = "dtl compare [OPTIONS] OLD.c NEW.c [-- CFLAGS...]\n       dtl compare [OPTIONS] FILE.c... --since REV [-- CFLAGS...]"
)]
pub struct Arguments {
    /// The old and the new version; with --since, the files as they are now
    #[arg(value_name = "FILE.c", required_unless_present = "project")]
    sources: Vec<PathBuf>,

    /// Take the old versions from this git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,

    /// Add a row for each difference to the table, with the old result
    #[arg(long)]
    write: bool,

    /// Write each function's verdict as JSON
    #[arg(long, value_name = "FILE", value_parser = report_path)]
    report: Option<PathBuf>,

    /// The table, whose flags and contracts apply; for several sources, a folder [default: FILE.dtl beside the source]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Only these functions and variables; `*` stands for any text
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<glob::Pattern>,

    /// Take sources and flags from a compile_commands.json, or the one in this folder
    #[arg(short = 'p', value_name = "PATH")]
    project: Option<PathBuf>,

    /// Call the other sources of the run, or of the -p database, for real
    #[arg(long)]
    link: bool,

    #[command(flatten)]
    search: SearchLimits,

    #[command(flatten)]
    threads: Threads,

    /// Flags for the C preprocessor, for both versions
    #[arg(last = true, value_name = "CFLAGS")]
    cflags: Vec<String>,
}

pub fn run(arguments: &Arguments) -> CommandResult {
    arguments.threads.run(|| {
        let sources = match (&arguments.since, &arguments.sources[..]) {
            (Some(_), sources) => sources,
            (None, [old, _]) if !old.is_file() => {
                return Err(Diagnostic::error(format!("there is no file {}", old.display())).into());
            }
            (None, [_, new]) => std::slice::from_ref(new),
            (None, _) => {
                let hint = "name two files, as in `dtl compare old.c new.c`, or add `--since HEAD`";
                return Err(Diagnostic::error("there is no one old version to compare with").hint(hint).into());
            }
        };
        let (project, output) = (arguments.project.as_deref(), arguments.output.as_deref());
        let selection = Selection { sources, project, output, shard: None, cflags: &arguments.cflags };
        if selection.is_standard_output() {
            return Err(Diagnostic::error("standard output holds the verdicts").hint("name a table with -o").into());
        }
        let mut jobs = jobs(&selection)?;
        if arguments.link {
            jobs.link_each();
        }
        let new_folders = make_folders(&jobs.jobs)?;
        let outcome = work(arguments, &jobs.jobs);
        // This leaves those that have got a table.
        new_folders.iter().rev().for_each(|folder| drop(std::fs::remove_dir(folder)));
        outcome
    })
}

fn work(arguments: &Arguments, jobs: &[Job]) -> CommandResult {
    let options = Options {
        functions: arguments.functions.clone(),
        solver: shared::solver("dtl", arguments.search.solver)?,
        effort: arguments.search.effort,
        timeout: arguments.search.timeout,
        writes: arguments.write,
    };
    let revision = arguments.since.as_deref().map(Revision::named);
    let work = |job: &Job| -> Result<Comparison, Vec<Diagnostic>> {
        let earlier = match revision.as_ref().map(|revision| revision.checkout_for(&job.source)).transpose()? {
            Some(own) => Earlier::Tree { working_tree: own.working_tree.clone(), copy: own.folder().to_owned() },
            None => Earlier::File(resolve(&arguments.sources[0])),
        };
        let comparison = compare::compare(job, &earlier, &options)?;
        if let Some(text) = &comparison.text {
            table::replace_file(&job.table, job.existing.as_deref(), text)?;
        }
        Ok(comparison)
    };
    let results: Vec<_> = jobs.par_iter().with_max_len(1).map(work).collect();
    let (mut all, errors): (Vec<Comparison>, Vec<Vec<Diagnostic>>) =
        itertools::Itertools::partition_result(results.into_iter());
    if !options.functions.is_empty() {
        all.retain(|own| !own.entries.is_empty());
        if all.is_empty() && errors.is_empty() {
            return Err(Diagnostic::error("nothing that the sources export matches --function").into());
        }
    }
    for own in &all {
        print_styled(&comparison::text(own))?;
        if own.added > 0 {
            let table = own.table.to_string_lossy();
            let (rows, path) =
                (if own.added == 1 { "row" } else { "rows" }, shlex::try_quote(&table).unwrap_or_default());
            shared::print(format!(
                "{table}: added {} {rows} with the old results\nNext: dtl review {path}\n",
                own.added
            ))?;
        }
    }
    if let Some(path) = &arguments.report {
        write_report(path, comparison::json(&all))?;
    }
    match all.iter().flat_map(|own| &own.entries).any(|entry| entry.verdict.is_break()) {
        _ if !errors.is_empty() => Err(itertools::Itertools::dedup(errors.concat().into_iter()).collect()),
        true => Ok(Status::Failed),
        false => Ok(Status::Done),
    }
}
