//! Writes answers to standard output, and messages to standard error.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// Writes to standard output. A reader that stops early, such as `head`, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub(crate) fn say(message: impl std::fmt::Display) {
    io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}

/// The message for a file that has been written.
pub(crate) fn wrote(file: &Path) -> String {
    format!("Wrote {}", file.display())
}
