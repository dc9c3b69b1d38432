//! The `ecotone` command.

fn main() -> std::process::ExitCode {
    ecotone_cli::main()
}
