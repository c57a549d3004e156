//! Everyday work on tables.

fn main() -> std::process::ExitCode {
    dtl::interrupt::with_cleanup(dtl::cli::dtl::main)
}
