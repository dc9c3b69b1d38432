//! What version 1 stored opens in every later release, and is the same world. Never change `tests/version-1`.

use std::fs;
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use crate::command::Scratch;
use crate::repository;

pub(crate) fn stored(path: &str) -> PathBuf {
    repository("tests/version-1").join(path)
}

/// The digests are of exported files, which do not depend on how a later release stores layers.
#[test]
fn the_pipeline_with_its_edits_and_the_folder_give_the_files_that_they_did() {
    let expected = fs::read_to_string(stored("digests.txt")).unwrap();
    for (source, flags) in
        [("world", &[][..]), ("world.ron", &["--edits", "edits.ron", "--area", "148,320,184,346"])]
    {
        let scratch = Scratch::new();
        let mut command = scratch.command("export --to npy");
        command.current_dir(stored("")).env("ECOTONE_CACHE", "").arg(source).args(flags);
        let output = command.arg("--out").arg(scratch.path("out")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let files = scratch.tree("out").into_iter().filter(|(name, _)| !name.starts_with('.'));
        let digests: String =
            files.map(|(name, bytes)| format!("{:016x} {name}\n", xxh3_64(&bytes))).collect();
        assert!(digests == expected, "{source} gives:\n{digests}");
    }
}
