//! Gives a stage a new name in the file that defines it, and has it known as the old one.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use ecotone_core::host::StageKind;

use crate::error::{Error, Result};
use crate::files::{Files, path_identity, read};
use crate::format::{MAX_PIPELINE_BYTES, open};
use crate::groups::Placed;
use crate::identity::{KNOWN_AS, is_common, known_as};
use crate::include::compose;
use crate::link::Link;
use crate::pipeline::{Pipeline, StageSpec};
use crate::set::split;
use crate::settings::entries;
use crate::span::Span;
use crate::syntax::{Body, Node};
use crate::text::{decode, encode, spliced};
use crate::tuning::addition;
use crate::written_out::WrittenOut;

/// A pipeline file with one stage renamed. Every other byte stays, comments and line ends too.
///
/// Other files are left alone: there the old name still means the stage. `Loader::rename` also checks that the world stays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Renaming {
    /// The file's new text.
    pub text: String,
    /// The same in the file's own encoding.
    pub bytes: Vec<u8>,
}

impl Renaming {
    /// `old` may be a stage's name, a use of a group's, or that of a stage within one, such as `north/eroded`.
    /// `path` is the file to change: the pipeline, or one that it names.
    pub fn new(
        files: &dyn Files,
        pipeline: &Path,
        path: &Path,
        kinds: &[&'static StageKind],
        old: &str,
        new: &str,
    ) -> Result<Self> {
        let refuse = |message: String| Error::file(path, message);
        let bytes = read(files, path, MAX_PIPELINE_BYTES).map_err(|error| refuse(error.to_string()))?;
        let (text, encoding) = decode(&bytes).map_err(refuse)?;
        let root = Node::parse(path, &text).map_err(|problem| Error::Invalid(vec![problem]))?;
        let written =
            WrittenOut::new(compose(&open(files, pipeline, MAX_PIPELINE_BYTES)?, files, &[]).0, kinds);
        let pipeline = Pipeline::judge(&written, files);
        if !pipeline.problems.is_empty() {
            return Err(Error::invalid(pipeline.problems));
        }

        let renamer = Renamer::new(&root, &written, old, new).map_err(refuse)?;
        let mut changes = renamer.mentions(&pipeline);
        changes.extend(renamer.entry(&text).map_err(refuse)?.map(|(bytes, new)| (bytes.start, (bytes, new))));
        let text = changes
            .into_values()
            .rev()
            .fold(text.into_owned(), |text, (bytes, new)| spliced(&text, bytes, &new));
        Ok(Self { bytes: encode(text.clone(), encoding), text })
    }
}

/// Some bytes of the file, and what takes their place.
type Change = (Range<usize>, String);

struct Renamer<'a> {
    root: &'a Node,
    stage: &'a Placed,
    /// The names of all stages and uses.
    names: Vec<&'a str>,
    /// The bytes of its name that are those of the uses around it.
    prefix: usize,
    /// The rest of its new name.
    new: &'a str,
}

impl<'a> Renamer<'a> {
    fn new(root: &'a Node, written: &'a WrittenOut, old: &str, new: &'a str) -> Result<Self, String> {
        let all = || written.expanded.stages.iter().chain(written.expanded.uses.iter().map(|it| &it.placed));
        let names: Vec<&str> = all().map(|stage| stage.name.as_str()).collect();
        let unknown = || ecotone_core::Error::unknown("stage", old, names.iter().copied()).to_string();
        let stage = all().find(|stage| stage.name == old).ok_or_else(unknown)?;
        let outer = stage
            .within
            .last()
            .map(|number| format!("{}/", written.expanded.uses[*number].placed.name))
            .unwrap_or_default();
        let new = new.strip_prefix(&outer).unwrap_or(new);
        let whole = format!("{outer}{new}");

        let replaced = written
            .parts
            .of("stages")
            .find(|(name, _)| *name == old)
            .and_then(|(_, part)| part.replaced.as_ref());
        if stage.within.last().is_some_and(|number| written.expanded.uses[*number].group.is_built_in) {
            return Err(format!("`{old}` is part of a built-in group"));
        }
        if let Some(key) = replaced.or((!is_in(root, &stage.key)).then_some(&stage.key)) {
            return Err(format!(
                "`{old}` is defined at {}, which other pipelines may share; rename it there, or name that file with --file",
                key.place()
            ));
        }
        if new.trim().is_empty() {
            return Err("a name cannot be blank".to_owned());
        }
        match all().find(|other| other.name == whole || (other.name != old && other.known_as == whole)) {
            Some(other) if other.name == whole => Err(format!("there is a stage called `{whole}` already")),
            Some(other) => {
                Err(format!("the stage `{}` is known as `{whole}`; choose another name", other.name))
            }
            None => Ok(Self { root, stage, names, prefix: outer.len(), new }),
        }
    }

    /// The new key of its entry, and the change to its `known_as`.
    fn entry(&self, text: &str) -> Result<[Change; 2], String> {
        let Placed { name, key, kind, .. } = self.stage;
        let own = &name[self.prefix..];
        let cannot =
            || format!("`{name}` cannot take the field `{KNOWN_AS}`, so a new name would change its seed");
        let node = value_at(self.root, key)
            .filter(|_| is_common(KNOWN_AS, kind.map(StageKind::settings).as_ref()))
            .ok_or_else(cannot)?;
        let identity = match known_as(node) {
            Some(former) if former == self.new => (field_bytes(node, KNOWN_AS), String::new()),
            _ if self.stage.is_known_as_stated => (node.outer.end..node.outer.end, String::new()),
            _ => addition(node, &format!("{KNOWN_AS}: {own:?}"), text)
                .map(|(at, field)| (at..at, field))
                .ok_or_else(cannot)?,
        };
        Ok([(key.bytes(), format!("{:?}", self.new)), identity])
    }

    /// The changes to all else in the file that names it, by where they start.
    fn mentions(&self, pipeline: &Pipeline) -> BTreeMap<usize, Change> {
        // A role or an assertion means one of the pipeline's outputs, if that has the name.
        let is_output = |name: &str| pipeline.outputs.iter().any(|(own, _)| own == name);
        let stated = pipeline.roles.values().flatten().filter(|link| !is_output(&link.name));
        let outputs = pipeline.outputs.iter().map(|(_, link)| link);
        let links = pipeline
            .stages
            .iter()
            .flat_map(StageSpec::links)
            .chain(&pipeline.group_links)
            .chain(outputs)
            .chain(stated);
        let mut found: Vec<(&Span, String)> =
            links.map(|Link { span, name, .. }| (span, name.clone())).collect();

        let map = |field: &str| self.root.field(field).map(|map| entries(map, |_, _| ())).unwrap_or_default();
        let measured =
            map("asserts").into_iter().filter_map(|(.., assertion)| assertion.field("measure")?.field("of"));
        let start = self
            .root
            .field("world")
            .and_then(|world| Some(world.field("start")?.items()))
            .unwrap_or_default();
        let measured = measured.chain(start.iter().filter_map(|need| need.field("of")));
        found.extend(measured.filter_map(|of| Some((&of.span, of.text().filter(|name| !is_output(name))?))));
        for (path, key, _) in map("set") {
            let in_biome = pipeline
                .biomes
                .keys()
                .filter_map(|biome| path.strip_prefix(biome)?.strip_prefix(':'))
                .min_by_key(|it| it.len());
            found.push((key, in_biome.unwrap_or(&path).to_owned()));
        }
        let changes = found
            .into_iter()
            .filter(|(span, _)| is_in(self.root, span))
            .filter_map(|(span, path)| self.mention(span, &path));
        changes.map(|change| (change.0.start, change)).collect()
    }

    /// The change to a text that means a path, if that starts at the stage. The text ends as the path does.
    fn mention(&self, span: &Span, path: &str) -> Option<Change> {
        let rest = split(path, self.names.iter().copied()).0.strip_prefix(&self.stage.name)?;
        let after =
            path.strip_prefix(&self.stage.name).filter(|_| rest.is_empty() || rest.starts_with('/'))?;
        let written: String = ron::from_str(span.as_str()).ok()?;
        let before = written.strip_suffix(&path[self.prefix..])?;
        // Rust's escapes are RON's.
        Some((span.bytes(), format!("{:?}", format!("{before}{}{after}", self.new))))
    }
}

fn is_in(root: &Node, span: &Span) -> bool {
    path_identity(&span.text.path) == path_identity(&root.span.text.path)
}

/// The value of the map's entry that has a key, as it is written.
fn value_at<'a>(node: &'a Node, key: &Span) -> Option<&'a Node> {
    if let Body::Map(pairs) = &node.body
        && let Some((_, value)) = pairs.iter().find(|(own, _)| own.span.start == key.start)
    {
        return Some(value);
    }
    value_at(node.children().into_iter().find(|child| child.outer.contains(&key.start))?, key)
}

/// The bytes to cut for a record to lose a field: its line if it has one to itself, and otherwise it and one comma.
fn field_bytes(record: &Node, name: &str) -> Range<usize> {
    let Body::Group { fields, .. } = &record.body else { return 0..0 };
    let Some((key, value)) = fields.iter().find(|(key, _)| key.as_str() == name) else { return 0..0 };
    let content = &record.span.text.content;
    let (before, after) = (content[..key.start].trim_end_matches([' ', '\t']), &content[value.outer.end..]);
    match after.strip_prefix(',') {
        Some(rest) if before.ends_with('\n') && rest.starts_with('\n') => before.len()..value.outer.end + 2,
        Some(rest) => key.start..content.len() - rest.trim_start_matches(' ').len(),
        None => before.strip_suffix(',').map_or(key.start, str::len)..value.outer.end,
    }
}
