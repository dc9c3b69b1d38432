//! Records where this build's source came from, if cargo fetched it, so that `new-stage` can depend on the same.
//!
//! Cargo keeps a bare repository in `git/db/NAME`, and clones it to `git/checkouts/NAME/SHORT_SHA`, which it marks with
//! a file `.cargo-ok`. The clone's `HEAD` gives the commit. Only the bare repository's `FETCH_HEAD` gives the URL.

#[path = "src/git.rs"]
#[expect(dead_code, reason = "the command uses the rest")]
mod git;

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let Some(checkout) = package.ancestors().nth(2).filter(|root| root.join(".cargo-ok").exists()) else {
        return;
    };
    println!("cargo::rustc-env=ECOTONE_BUILT_IN_CARGO_CACHE=1");
    if let Some(url) = url(checkout)
        && let Some(commit) = commit(checkout)
    {
        println!("cargo::rustc-env=ECOTONE_BUILT_FROM_URL={url}");
        println!("cargo::rustc-env=ECOTONE_BUILT_FROM_COMMIT={commit}");
    }
}

fn url(checkout: &Path) -> Option<String> {
    let name = checkout.parent()?.file_name()?;
    let bare = checkout.ancestors().nth(3)?.join("db").join(name);
    git::fetched_url(&read_to_string(bare.join("FETCH_HEAD")).ok()?)
}

fn commit(checkout: &Path) -> Option<String> {
    git::head_commit(|name| read_to_string(checkout.join(".git").join(name)).ok())
}
