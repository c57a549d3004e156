//! `dtl`: reads the command line and hands over to a subcommand.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use super::{fmt, manual, shared};

/// Everyday work on DTL test tables
#[derive(Parser)]
#[command(name = "dtl", version)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fmt(fmt::Arguments),
    Completions(manual::CompletionArguments),
    Man(manual::PageArguments),
}

pub fn main() -> ExitCode {
    shared::exit_code(match Arguments::parse().command {
        Command::Fmt(arguments) => fmt::run(&arguments),
        Command::Completions(arguments) => manual::completions(&arguments),
        Command::Man(arguments) => manual::pages(&arguments),
    })
}
