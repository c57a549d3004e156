//! Everyday work on tables.

fn main() -> std::process::ExitCode {
    dtl::cli::dtl::main()
}
