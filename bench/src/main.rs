//! Times Ecotone and its peers in one run, and prints Markdown tables.
//!
//! The status is 1 if a target is missed with the best instruction set.

mod change;
mod growth;
mod kernels;
mod land;
mod measure;
mod peers;
mod scale;
mod speed;
mod tenfold;
mod viewer;
mod worlds;

use std::process::{Command, ExitCode};

use anyhow::Result;

/// The command's allocator. The Rust peers run with it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PARTS: [&str; 6] = ["speed", "scale", "land", "change", "tenfold", "viewer"];

fn main() -> Result<ExitCode> {
    // Each part has a process to itself, because a process has one peak of memory.
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let met = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["speed"] => speed::run("")?,
        ["speed", rows] => speed::run(rows)?,
        ["scale"] => scale::run()?,
        ["land"] => land::run()?,
        ["change"] => change::run()?,
        ["tenfold"] => tenfold::run()?,
        ["viewer"] => viewer::run()?,
        [speed::MEMORY, work, simd] => speed::print_memory(work, simd).map(|()| true)?,
        [] => {
            let run = |part: &str| Ok(Command::new(std::env::current_exe()?).arg(part).status()?.success());
            !PARTS.into_iter().map(run).collect::<Result<Vec<_>>>()?.contains(&false)
        }
        _ => anyhow::bail!("expected one of {PARTS:?}; after `speed`, a word picks the rows that have it"),
    };
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
