//! The whole viewer, plus this crate's stage.

use my_stage as _;

fn main() -> std::process::ExitCode {
    ecotone_viewer::main()
}
