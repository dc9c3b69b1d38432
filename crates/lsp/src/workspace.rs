//! The files that the editor has open, and the pipeline that each belongs to.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ecotone::{Disk, Files};
use ecotone_pipeline::Overlaid;
use ecotone_pipeline::assist::{Assistant, FileKind, read_text};
use serde_json::{Value, json};
use url::Url;

use crate::positions::Lines;

/// A file's pipeline is looked for in its own folder and those above it, so many in all, and among so many files in each.
const FOLDERS: usize = 3;
const MAX_NEIGHBOURS: usize = 256;
/// The most of those that it is judged with.
const MAX_PIPELINES: usize = 8;

#[derive(Default)]
pub(crate) struct Workspace {
    /// Each file's URI as the editor spells it, and its text.
    pub(crate) open: BTreeMap<PathBuf, (String, String)>,
}

/// The file that a message is about. One that was never saved has no folder, so its URI stands for its name.
pub(crate) fn path_of(params: &Value) -> Option<PathBuf> {
    let uri = params["textDocument"]["uri"].as_str()?;
    let saved =
        Url::parse(uri).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    saved.or_else(|| std::path::absolute(uri.replace('/', "_")).ok())
}

impl Workspace {
    /// Takes a notification, and returns whether a file may have changed.
    pub(crate) fn update(&mut self, method: &str, params: &Value) -> bool {
        let document = &params["textDocument"];
        let changed = params["contentChanges"].as_array().and_then(|changes| changes.last());
        match (method, path_of(params), changed.unwrap_or(document)["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(path), Some(text)) => {
                self.open
                    .insert(path, (document["uri"].as_str().unwrap_or_default().to_owned(), text.to_owned()));
            }
            ("textDocument/didClose", Some(path), _) => _ = self.open.remove(&path),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => {}
            _ => return false,
        }
        true
    }

    /// The file system, with what is not saved.
    pub(crate) fn files(&self) -> Overlaid<'static> {
        self.open.iter().fold(Overlaid::new(&Disk), |files, (path, (_, text))| {
            files.with(path, text.clone().into_bytes())
        })
    }

    /// The pipelines that name a file: the open ones, or else those nearby. A pipeline is its own.
    pub(crate) fn pipelines_of(&self, files: &dyn Files, path: &Path) -> Vec<PathBuf> {
        let is_pipeline = |path: &Path| FileKind::of(files, path) == Some(FileKind::Pipeline);
        if is_pipeline(path) {
            return vec![path.to_owned()];
        }
        let nearby = path.ancestors().skip(1).take(FOLDERS).flat_map(|folder| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let is_ron = |path: &PathBuf| {
                path.extension().is_some_and(|end| end.eq_ignore_ascii_case("ron")) && path.is_file()
            };
            let mut paths: Vec<PathBuf> = entries.filter(is_ron).take(MAX_NEIGHBOURS).collect();
            paths.sort();
            paths
        });
        let names_it = |other: &PathBuf| is_pipeline(other) && Assistant::reaches(files, other, path);
        let open: Vec<PathBuf> = self.open.keys().filter(|other| names_it(other)).cloned().collect();
        if open.is_empty() { nearby.filter(names_it).take(MAX_PIPELINES).collect() } else { open }
    }

    pub(crate) fn uri(&self, path: &Path) -> Option<String> {
        self.open
            .get(path)
            .map(|(uri, _)| uri.clone())
            .or_else(|| Url::from_file_path(path).ok().map(String::from))
    }

    /// Some bytes of a file as the protocol's `Location`.
    pub(crate) fn location(
        &self,
        files: &dyn Files,
        path: &Path,
        bytes: impl FnOnce(&Lines) -> Range<usize>,
    ) -> Option<Value> {
        let lines = lines(files, path);
        Some(json!({"uri": self.uri(path)?, "range": lines.range(bytes(&lines))}))
    }
}

pub(crate) fn lines(files: &dyn Files, path: &Path) -> Lines {
    Lines::new(read_text(files, path).unwrap_or_default())
}
