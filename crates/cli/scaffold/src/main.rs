//! The whole `ecotone` command, plus this crate's stage.

// Rust drops a crate that no source names, and its stages with it.
use my_stage as _;

fn main() -> std::process::ExitCode {
    ecotone_cli::main()
}
