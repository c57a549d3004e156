//! Generates the table of a C file.

fn main() -> std::process::ExitCode {
    dtl::interrupt::with_cleanup(dtl::cli::dtlgen::main)
}
