//! `dtl fmt`: gives tables the standard layout.

use std::path::{Path, PathBuf};

use super::shared::{CommandResult, Status, diff, find_files, print};
use crate::table;
use dtl_diagnostic::Source;

/// Lay out tables in one way, keeping every comment and line break
#[derive(clap::Args)]
pub struct Arguments {
    /// Tables, or folders to search; `-` formats standard input to standard output [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Write nothing; show what would change, and exit 1 if anything would
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> CommandResult {
    let (mut status, mut errors) = (Status::Done, Vec::new());
    for path in find_files(&arguments.paths, &["dtl", table::SHARED_EXTENSION])? {
        match format(&path, arguments.check) {
            Ok(Status::Done) => {}
            Ok(Status::Failed) => status = Status::Failed,
            Err(more) => errors.extend(more),
        }
    }
    if errors.is_empty() { Ok(status) } else { Err(errors) }
}

fn format(path: &Path, is_check: bool) -> CommandResult {
    let is_piped = path == Path::new("-");
    let text = table::read_text(if is_piped { Path::new("/dev/stdin") } else { path })?;
    let formatted = dtl_grammar::format(&text).map_err(|errors| {
        let source = Source::new(path, &text);
        errors.into_iter().map(|error| error.locate(&source)).collect::<Vec<_>>()
    })?;
    if is_check && formatted != text {
        print(diff(path, &text, &formatted))?;
        return Ok(Status::Failed);
    }
    if is_piped && !is_check {
        print(formatted)?;
    } else if formatted != text {
        table::replace_file(path, Some(&text), &formatted)?;
    }
    Ok(Status::Done)
}
