//! Generates the table of a C file.

fn main() -> std::process::ExitCode {
    dtl::cli::dtlgen::main()
}
