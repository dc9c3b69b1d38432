//! The `ecotone` command. Cargo builds a binary for a package's tests only if it is that package's own.

fn main() -> std::process::ExitCode {
    ecotone_cli::main()
}
