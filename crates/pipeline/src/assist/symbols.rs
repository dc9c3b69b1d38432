//! The names that a pipeline's files define.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Place;
use super::loose::Loose;
use crate::files::{Files, path_identity, plain, read};
use crate::format::MAX_PIPELINE_BYTES;
use crate::groups::{Definition, Meaning, Vocabulary};
use crate::identity::KNOWN_AS;
use crate::syntax::Node;
use crate::text::decode;

/// The most files that are followed from one pipeline.
const MAX_FILES: usize = 4096;

/// A file's text, without a byte-order mark.
pub fn read_text(files: &dyn Files, path: &Path) -> Option<String> {
    let bytes = read(files, path, MAX_PIPELINE_BYTES).ok()?;
    Some(decode(&bytes).ok()?.0.trim_start_matches('\u{feff}').to_owned())
}

/// What one of Ecotone's files holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A pipeline that has a world and stages, or includes another.
    Pipeline,
    /// One that does neither, and so is for others to include.
    Shared,
    /// A biome.
    Biome,
    /// A group.
    Group,
}

impl FileKind {
    /// `None` for another program's RON.
    pub fn of(files: &dyn Files, path: &Path) -> Option<Self> {
        Document::read(files, path)?.kind()
    }
}

pub(super) struct Document {
    pub(super) path: PathBuf,
    pub(super) text: String,
    pub(super) root: Loose,
}

impl Document {
    pub(super) fn read(files: &dyn Files, path: &Path) -> Option<Self> {
        let text = read_text(files, path)?;
        Some(Self { path: plain(path), root: Loose::parse(&text), text })
    }

    pub(super) fn kind(&self) -> Option<FileKind> {
        let has = |field: &str| self.field(&self.root, field).is_some();
        let is_pipeline = has("include") || (has("world") && has("stages"));
        match self.word(&self.root).as_str() {
            "Pipeline" => Some(if is_pipeline { FileKind::Pipeline } else { FileKind::Shared }),
            "Biome" => Some(FileKind::Biome),
            "Group" => Some(FileKind::Group),
            "" if has("sections") && has("colour") => Some(FileKind::Biome),
            "" if has("version") && is_pipeline => Some(FileKind::Pipeline),
            _ => None,
        }
    }

    pub(super) fn is_text(&self, value: &Loose) -> bool {
        self.text[value.head.clone()].contains('"')
    }

    /// A value's head, without quotes.
    pub(super) fn word(&self, value: &Loose) -> String {
        let head = &self.text[value.head.clone()];
        ron::from_str(head).unwrap_or_else(|_| head.trim_matches('"').to_owned())
    }

    pub(super) fn field<'a>(&self, record: &'a Loose, name: &str) -> Option<&'a Loose> {
        let is_it = |key: &Loose| self.word(key) == name;
        record
            .entries
            .iter()
            .find(|entry| entry.key.as_ref().is_some_and(|(key, _)| is_it(key)))
            .map(|entry| &entry.value)
    }

    fn items<'a>(&self, record: &'a Loose, field: &str) -> impl Iterator<Item = &'a Loose> + use<'a> {
        self.field(record, field).into_iter().flat_map(|list| &list.entries).map(|entry| &entry.value)
    }

    /// The path that a text names.
    pub(super) fn beside(&self, value: &Loose) -> Option<PathBuf> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        self.is_text(value).then(|| plain(&folder.join(self.word(value).replace('\\', "/"))))
    }

    pub(super) fn place(&self, value: &Loose) -> Place {
        Place { path: self.path.clone(), bytes: value.head.clone() }
    }

    fn symbol(&self, key: &Loose, value: &Loose) -> Symbol {
        Symbol {
            name: self.word(key),
            known_as: self.field(value, KNOWN_AS).map(|name| self.word(name)),
            kind: self.word(value),
            written: self.text[value.bytes.clone()].to_owned(),
            place: self.place(key),
        }
    }

    /// One for each entry of a field that is a map.
    pub(super) fn symbols(&self, record: &Loose, field: &str) -> Vec<Symbol> {
        let entries = self.field(record, field).into_iter().flat_map(|map| &map.entries);
        entries.filter_map(|entry| Some(self.symbol(&entry.key.as_ref()?.0, &entry.value))).collect()
    }
}

/// Something that has a name.
#[derive(Clone)]
pub(super) struct Symbol {
    pub(super) name: String,
    pub(super) known_as: Option<String>,
    /// The word before its value's brackets.
    pub(super) kind: String,
    /// Its value.
    pub(super) written: String,
    /// Where its name is.
    pub(super) place: Place,
}

/// A pipeline's own come before those that it includes.
#[derive(Default)]
pub(super) struct Symbols {
    pub(super) stages: Vec<Symbol>,
    pub(super) constants: Vec<Symbol>,
    pub(super) groups: Vec<Symbol>,
    pub(super) biomes: Vec<Symbol>,
    read: BTreeSet<PathBuf>,
}

impl Symbols {
    /// It also adds the pipeline's groups to a vocabulary.
    pub(super) fn gather(files: &dyn Files, pipelines: &[PathBuf], vocabulary: &mut Vocabulary) -> Self {
        let mut symbols = Self::default();
        let mut waiting = Vec::from_iter(pipelines.iter().rev().cloned());
        while let Some(path) = waiting.pop() {
            let Some(document) = symbols.open(files, &path) else { continue };
            let root = &document.root;
            symbols.stages.extend(document.symbols(root, "stages"));
            symbols.constants.extend(document.symbols(root, "constants"));
            waiting.extend(document.items(root, "include").filter_map(|path| document.beside(path)));

            for biome in document.items(root, "biomes") {
                let own = document.beside(biome).and_then(|path| symbols.open(files, &path));
                let (document, biome) = own.as_ref().map_or((&document, biome), |own| (own, &own.root));
                symbols.biomes.extend(document.field(biome, "name").map(|name| document.symbol(name, name)));
            }
            for mut group in document.symbols(root, "groups") {
                let written =
                    document.field(root, "groups").and_then(|groups| document.field(groups, &group.name));
                if let Some(own) = written.and_then(|path| symbols.open(files, &document.beside(path)?)) {
                    group.place = own.place(&own.root);
                    group.written = own.text;
                }
                let node = Node::parse(&group.place.path, &group.written).ok();
                let definition = node.and_then(|node| Definition::read(&group.name, &node, &mut Vec::new()));
                let meaning = definition.map_or(Meaning::Faulty, |it| Meaning::Group(Arc::new(it)));
                vocabulary.own.entry(group.name.clone()).or_insert(meaning);
                symbols.groups.push(group);
            }
        }
        symbols.stages.retain(|stage| stage.kind != "None");
        symbols
    }

    /// `None` if it has been read already.
    fn open(&mut self, files: &dyn Files, path: &Path) -> Option<Document> {
        (self.read.len() < MAX_FILES && self.read.insert(path_identity(path)))
            .then(|| Document::read(files, path))?
    }

    pub(super) fn has_read(&self, path: &Path) -> bool {
        self.read.contains(&path_identity(path))
    }
}
