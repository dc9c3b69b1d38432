//! What pipelines, biome files and edits share: their text, their outermost record and their version.

use std::collections::BTreeMap;
use std::path::Path;

use ecotone_core::shape::{Setting, Shape};

use crate::error::{Error, MAX_PROBLEMS, Result};
use crate::files::{Files, read};
use crate::settings::{Settings, fields};
use crate::span::Problem;
use crate::syntax::{Body, Depth, Node};
use crate::text::decode;

/// The format of pipelines, biome files and edits that this build reads.
pub const VERSION: u32 = 1;
/// For a pipeline or a biome file. One with 100 biomes written in place has about 30,000.
pub(crate) const MAX_PIPELINE_BYTES: u64 = 1 << 20;
/// About three million edits.
const MAX_EDITS_BYTES: u64 = 1 << 28;

/// A file as a tree. The outer error is the reason that there is no text.
pub(crate) fn parse(files: &dyn Files, path: &Path, most: u64) -> Result<Result<Node, Problem>, String> {
    parse_to(files, path, most, Depth::All)
}

fn parse_to(
    files: &dyn Files,
    path: &Path,
    most: u64,
    depth: Depth,
) -> Result<Result<Node, Problem>, String> {
    let bytes = read(files, path, most).map_err(|error| error.to_string())?;
    let (text, _) = decode(&bytes)?;
    Ok(Node::parse_to(path, &text, depth))
}

/// As [`parse`], for a file that no other names.
pub(crate) fn open(files: &dyn Files, path: &Path, most: u64) -> Result<Node> {
    open_to(files, path, most, Depth::All)
}

fn open_to(files: &dyn Files, path: &Path, most: u64, depth: Depth) -> Result<Node> {
    let parsed = parse_to(files, path, most, depth).map_err(|reason| Error::file(path, reason))?;
    parsed.map_err(|it| Error::Invalid(vec![it]))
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

/// Reads a file of edits, `Edits(version: 1, world: "..", edits: [..])`, and hands each to `take` in turn. What that
/// refuses is reported where it was written. Returns the field `world`, if it is there.
pub fn read_edits<T: Setting>(
    files: &dyn Files,
    path: &Path,
    mut take: impl FnMut(T) -> ecotone_core::Result<()>,
) -> Result<Option<Settings>> {
    let root = open_to(files, path, MAX_EDITS_BYTES, Depth::OutsideLists)?;
    let known = ["version", "edits", "world"];
    let mut problems = Vec::new();
    let Some(fields) = top(&root, "Edits", &known, &known[..2], &mut problems) else {
        return Err(Error::invalid(problems));
    };
    let world = fields
        .get("world")
        .and_then(|node| Settings::read(node, &Shape::Text, "`world`".to_owned(), &mut problems));
    list(fields["edits"], "edits", &mut problems);
    if !problems.is_empty() {
        return Err(Error::invalid(problems));
    }

    let shape = T::shape();
    let refuse = |problem| Error::Invalid(vec![problem]);
    for (number, node) in (1..).zip(fields["edits"].read_items().map_err(refuse)?) {
        if let Some(settings) =
            Settings::read(&node.map_err(refuse)?, &shape, format!("edit {number}"), &mut problems)
        {
            problems.extend(settings.parse().and_then(&mut take).err().map(|error| settings.problem(&error)));
        }
        if problems.len() >= MAX_PROBLEMS {
            break;
        }
    }
    if problems.is_empty() { Ok(world) } else { Err(Error::invalid(problems)) }
}
