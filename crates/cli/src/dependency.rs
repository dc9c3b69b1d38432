//! How a new stage crate depends on Ecotone's crates.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::git::{is_same_repository, without_credentials};

/// Where this program's source was when it was built.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// A folder, which may be a checkout, and may be gone.
    Folder(&'a Path),
    /// Cargo's cache of a git repository. Cargo may clear that at any time, so no manifest may point into it.
    Git { url: &'a str, commit: &'a str },
    /// The same, of a repository that the build script could not identify.
    UnknownGit,
}

impl Origin<'static> {
    /// What the build script found.
    pub(crate) fn of_this_build() -> Self {
        match (option_env!("ECOTONE_BUILT_FROM_URL"), option_env!("ECOTONE_BUILT_FROM_COMMIT")) {
            (Some(url), Some(commit)) => Self::Git { url, commit },
            _ if option_env!("ECOTONE_BUILT_IN_CARGO_CACHE").is_some() => Self::UnknownGit,
            _ => Self::Folder(
                Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap_or(Path::new("")),
            ),
        }
    }
}

/// Where a manifest gets Ecotone's crates.
pub(crate) enum Dependency {
    Git { url: String, commit: Option<String> },
    Checkout(String),
    Registry,
}

impl Dependency {
    /// What `--git` or `--path` asks for, or else the source that the program was built from.
    pub(crate) fn choose(git: Option<&str>, path: Option<PathBuf>, origin: Origin<'_>) -> Result<Self> {
        if let Some(given) = git {
            // Another repository need not have this build's commit.
            let commit = match origin {
                Origin::Git { url, commit } if is_same_repository(given, url) => Some(commit.to_owned()),
                _ => None,
            };
            return Ok(Self::Git { url: without_credentials(given), commit });
        }
        if let Some(given) = path {
            ensure!(is_checkout(&given), "{} is not a checkout of Ecotone", given.display());
            return Self::checkout(&std::path::absolute(given)?);
        }
        match origin {
            Origin::Folder(folder) if is_checkout(folder) => Self::checkout(folder),
            Origin::Folder(_) => Ok(Self::Registry),
            Origin::Git { url, commit } => {
                Ok(Self::Git { url: url.to_owned(), commit: Some(commit.to_owned()) })
            }
            Origin::UnknownGit => bail!(
                "this program was built in cargo's cache, and cannot tell from which repository; say where Ecotone is with --git URL or --path DIR"
            ),
        }
    }

    fn checkout(folder: &Path) -> Result<Self> {
        Ok(Self::Checkout(folder.to_str().context("the checkout's path is not Unicode")?.to_owned()))
    }

    /// A manifest's keys for the crate that is in a folder of `crates`.
    pub(crate) fn keys(&self, name: &str) -> String {
        match self {
            Self::Git { url, commit: Some(commit) } => format!("git = {}, rev = {}", toml(url), toml(commit)),
            Self::Git { url, commit: None } => format!("git = {}", toml(url)),
            Self::Checkout(folder) => format!("path = {}", toml(&format!("{folder}/crates/{name}"))),
            Self::Registry => format!("version = {}", toml(env!("CARGO_PKG_VERSION"))),
        }
    }
}

fn is_checkout(folder: &Path) -> bool {
    folder.join("crates/core/Cargo.toml").exists()
}

/// A TOML string. A JSON one is that too.
fn toml(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(git: Option<&str>, origin: Origin<'_>) -> Result<String> {
        Ok(Dependency::choose(git, None, origin)?.keys("core"))
    }

    #[test]
    fn a_build_from_git_pins_its_commit_in_its_own_repository_alone() {
        let origin = Origin::Git { url: "https://example.com/b", commit: "abc" };
        for (git, expected) in [
            (None, r#"git = "https://example.com/b", rev = "abc""#),
            (
                Some("https://me:secret@example.com/b.git"),
                r#"git = "https://example.com/b.git", rev = "abc""#,
            ),
            (Some("https://example.com/fork"), r#"git = "https://example.com/fork""#),
        ] {
            assert_eq!(keys(git, origin).unwrap(), expected);
        }
    }

    #[test]
    fn a_build_from_an_unknown_repository_asks_for_one() {
        assert!(keys(None, Origin::UnknownGit).unwrap_err().to_string().contains("--git URL or --path"));
        assert!(keys(Some("https://example.com/b"), Origin::UnknownGit).is_ok());
    }
}
