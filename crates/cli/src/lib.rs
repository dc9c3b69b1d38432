//! The `ecotone` command as a library, so that a program can be the whole command plus stages of its own.

mod arguments;
mod commands;
mod console;
mod dependency;
mod flags;
mod formats;
mod freeze;
mod git;
mod input;
mod preview;
mod progress;
mod queries;
mod setup;
mod start;
mod values;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::console::say;

/// The system's allocator hands each chunk's large buffers back to the kernel, which then has to clear them again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command line. The status is 0 for success, 1 for bad input or a failed write, and 2 for bad usage.
pub fn main() -> ExitCode {
    let matches = arguments::Arguments::command().get_matches();
    let arguments = arguments::Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match setup::start_threads(&matches).and_then(|()| commands::run(arguments.command)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            match error.downcast_ref() {
                Some(ecotone::Error::Load(problems)) => {
                    error.chain().rev().skip(1).for_each(|context| say(format!("error: {context}")));
                    problems.iter().for_each(|problem| say(format!("error: {problem}")))
                }
                _ => say(format!("error: {error:#}")),
            }
            ExitCode::FAILURE
        }
    }
}
