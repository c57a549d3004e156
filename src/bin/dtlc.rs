//! Translates a table to C.

fn main() -> std::process::ExitCode {
    dtl::interrupt::with_cleanup(dtl::cli::dtlc::main)
}
