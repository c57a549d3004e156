//! `dtl completions` and `dtl man`: shell completions and manual pages, made from the programs' own options.

use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;

use super::shared::{CommandResult, Status, print};
use dtl_diagnostic::Diagnostic;

/// Print the completions of dtlgen, dtlc and dtl for a shell
#[derive(clap::Args)]
pub struct CompletionArguments {
    shell: Shell,

    /// Only this program, for a shell that wants one file for each, as zsh does
    #[arg(value_parser = ["dtlgen", "dtlc", "dtl"])]
    program: Option<String>,
}

/// Write the manual pages of dtlgen, dtlc and dtl
#[derive(clap::Args)]
pub struct PageArguments {
    /// The folder for the pages, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

fn programs() -> Vec<clap::Command> {
    vec![super::dtlgen::Arguments::command(), super::dtlc::Arguments::command(), super::dtl::Arguments::command()]
}

pub fn completions(arguments: &CompletionArguments) -> CommandResult {
    let mut script = Vec::new();
    for mut program in programs() {
        let name = program.get_name().to_owned();
        if arguments.program.as_ref().is_none_or(|wanted| *wanted == name) {
            clap_complete::generate(arguments.shell, &mut program, name, &mut script);
        }
    }
    print(script)?;
    Ok(Status::Done)
}

pub fn pages(arguments: &PageArguments) -> CommandResult {
    let folder = &arguments.folder;
    std::fs::create_dir_all(folder)
        .and_then(|()| programs().into_iter().try_for_each(|program| clap_mangen::generate_to(program, folder)))
        .map_err(|error| Diagnostic::error(format!("cannot write the pages to {}: {error}", folder.display())))?;
    Ok(Status::Done)
}
