//! The manual's Rust, as `build.rs` finds it.

#![allow(unused_variables, reason = "an example may end with the value that it shows how to get")]

include!(concat!(env!("OUT_DIR"), "/manual.rs"));

fn run(example: impl FnOnce() -> Result<(), Box<dyn std::error::Error>>) {
    let snapshots = crate::repository("tests/tests/all/snapshots");
    insta::with_settings!({snapshot_path => snapshots}, { example().unwrap() });
}
