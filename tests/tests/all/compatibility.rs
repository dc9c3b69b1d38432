//! What version 1 stored opens in every later release, and is the same world but for what the changelog names. Never change `tests/version-1`.

use std::fs;
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use crate::command::Scratch;
use crate::repository;

pub(crate) fn stored(path: &str) -> PathBuf {
    repository("tests/version-1").join(path)
}

/// The outputs of the pipeline that have been mended since, or that follow from one.
const MOVED: [&str; 10] =
    ["details", "height", "names", "places", "roads", "rivers", "textures", "trees", "underground", "water"];

/// A line for each file of an export: its digest and its name.
fn exported(source: &str, flags: &[&str]) -> Vec<String> {
    let scratch = Scratch::new();
    let mut command = scratch.command("export --to npy");
    command.current_dir(stored("")).env("ECOTONE_CACHE", "").arg(source).args(flags);
    let output = command.arg("--out").arg(scratch.path("out")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let files = scratch.tree("out").into_iter().filter(|(name, _)| !name.starts_with('.'));
    files.map(|(name, bytes)| format!("{:016x} {name}", xxh3_64(&bytes))).collect()
}

/// The digests are of exported files, which do not depend on how a later release stores layers.
#[test]
fn the_folder_and_the_pipeline_with_its_edits_give_the_files_that_they_did() {
    let expected = fs::read_to_string(stored("digests.txt")).unwrap();
    assert_eq!(exported("world", &[]), Vec::from_iter(expected.lines()));
    let found = exported("world.ron", &["--edits", "edits.ron", "--area", "148,320,184,346"]);
    assert_eq!(found.len(), expected.lines().count());
    for (found, expected) in found.iter().zip(expected.lines()) {
        assert!(
            found == expected || MOVED.iter().any(|name| found.contains(&format!(" {name}."))),
            "{found}"
        );
    }
}
