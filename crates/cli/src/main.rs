//! The `ecotone` command.

/// The system's allocator hands each chunk's large buffers back to the kernel, which then has to clear them again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ecotone_cli::main()
}
