//! What pipelines, biome files and edits share: their text, their outermost record and their version.

use std::collections::BTreeMap;
use std::path::Path;

use ecotone_core::shape::Setting;

use crate::error::{Error, Result};
use crate::files::{Files, read};
use crate::settings::{Settings, fields};
use crate::span::Problem;
use crate::syntax::{Body, Node};
use crate::text::decode;

/// The format of pipelines, biome files and edits that this build reads.
pub const VERSION: u32 = 1;
/// For a pipeline or a biome file. One with 100 biomes written in place has about 30,000.
pub(crate) const MAX_PIPELINE_BYTES: u64 = 1 << 20;

/// A file as a tree. The outer error is the reason that there is no text.
pub(crate) fn parse(files: &dyn Files, path: &Path, most: u64) -> Result<Result<Node, Problem>, String> {
    let bytes = read(files, path, most).map_err(|error| error.to_string())?;
    let (text, _) = decode(&bytes)?;
    Ok(Node::parse(path, &text))
}

/// As [`parse`], for a file that no other names.
pub(crate) fn open(files: &dyn Files, path: &Path, most: u64) -> Result<Node> {
    parse(files, path, most)
        .map_err(|reason| Error::file(path, reason))?
        .map_err(|it| Error::Invalid(vec![it]))
}

/// The fields of a file's outermost record. A file of another version is not judged further.
pub(crate) fn top<'a>(
    node: &'a Node,
    name: &str,
    known: &[&'a str],
    needed: &[&str],
    problems: &mut Vec<Problem>,
) -> Option<BTreeMap<&'a str, &'a Node>> {
    if let Some(version) = node.field("version").filter(|it| it.number() != Some(f64::from(VERSION))) {
        let message = format!("this Ecotone reads version {VERSION}, not version {}", version.brief());
        problems.push(version.span.problem(message));
        return None;
    }
    let before = problems.len();
    let found = fields(node, name, known, |span, message| problems.push(span.problem(message)))?;
    // A misspelt field is reported as unknown, and not also as missing.
    if problems.len() == before {
        let missing = needed.iter().filter(|field| !found.contains_key(*field));
        problems.extend(missing.map(|it| node.span.problem(format!("`{name}` is missing its field `{it}`"))));
    }
    (problems.len() == before).then_some(found)
}

/// The items of a field that is a list.
pub(crate) fn list<'a>(node: &'a Node, field: &str, problems: &mut Vec<Problem>) -> &'a [Node] {
    if let Body::List(items) = &node.body {
        return items;
    }
    let message = format!("`{field}`: expected a list in square brackets, found {}", node.brief());
    problems.push(node.span.problem(message));
    &[]
}

/// The items of a file that is one list, as in `Edits(version: 1, edits: [..])`, each with where it was written.
/// Messages call the first `"{item} 1"`.
pub fn read_list<T: Setting>(
    files: &dyn Files,
    path: &Path,
    max_bytes: u64,
    [record, field, item]: [&str; 3],
) -> Result<Vec<(T, Settings)>> {
    let root = open(files, path, max_bytes)?;
    let known = ["version", field];
    let mut problems = Vec::new();
    let fields = top(&root, record, &known, &known, &mut problems);
    let nodes = fields.map_or(&[][..], |fields| list(fields[field], field, &mut problems));

    let shape = T::shape();
    let mut items = Vec::new();
    for (number, node) in (1..).zip(nodes) {
        if let Some(settings) = Settings::read(node, &shape, format!("{item} {number}"), &mut problems) {
            items.push((settings.parse().map_err(|error| Error::file(path, error))?, settings));
        }
    }
    if problems.is_empty() { Ok(items) } else { Err(Error::invalid(problems)) }
}
