//! Translates a table to C.

fn main() -> std::process::ExitCode {
    dtl::cli::dtlc::main()
}
