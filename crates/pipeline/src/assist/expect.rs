//! What belongs at a cursor, by the shapes of all that is around it.

use ecotone_core::shape::{Form, Member, Record, Setting, Shape};

use super::Assistant;
use super::file_shapes::{Biome, Pipeline};
use super::loose::Loose;
use super::symbols::{FileKind, Symbol};
use crate::groups::{Group, Meaning};
use crate::identity::AnyStage;
use crate::reference;

/// How many constants deep one is followed to the setting that uses it.
const MAX_FOLLOWED: usize = 4;

/// What a value should be.
#[derive(Clone)]
pub(super) enum Expect {
    Shaped(Shape),
    /// A map of stages, and one of those.
    Stages,
    Stage,
    /// The name of an output, or a map or a list of those.
    Outputs,
    /// A biome's map of sections.
    Sections,
    /// A pipeline's `constants`, and its `set`.
    Constants,
    Sets,
    /// All of a file.
    File,
}

impl Expect {
    const ANY: Self = Self::Shaped(Shape::Nothing);

    fn of(shape: &Shape) -> Self {
        if let Shape::Optional(inner) = shape { Self::of(inner) } else { Self::Shaped(shape.clone()) }
    }
}

/// A field that a record can have.
#[derive(Clone)]
pub(super) struct Field {
    pub(super) name: String,
    /// Its line of the reference.
    pub(super) doc: String,
    pub(super) expect: Expect,
}

/// Where a cursor is.
pub(super) struct Cursor<'a> {
    /// The word or the text that it touches.
    pub(super) word: Option<&'a Loose>,
    /// The brackets that it is directly within, and what they should hold.
    pub(super) around: Option<(&'a Loose, Expect)>,
    /// What the value here should be. `None` at a key.
    pub(super) value: Option<Expect>,
    /// The documentation of the nearest field that it is in.
    pub(super) doc: String,
    /// The group that it is in.
    pub(super) group: Option<&'a Loose>,
}

impl Assistant<'_> {
    pub(super) fn cursor(&self, at: usize) -> Cursor<'_> {
        self.cursor_through(at, MAX_FOLLOWED)
    }

    /// A constant has the shape of its first use, which may be in another constant, so many deep.
    fn of_constant(&self, name: &str, written: Option<&Loose>, depth: usize) -> Option<Expect> {
        let mut waiting = vec![&self.document.root];
        let used = std::iter::from_fn(|| {
            let value = waiting.pop()?;
            waiting.extend(value.entries.iter().map(|entry| &entry.value));
            Some(value)
        })
        .find(|value| self.document.text[value.head.clone()] == *name)?;
        let is_list = written.is_some_and(|value| self.document.text[value.bytes.clone()].starts_with('['));
        Some(match self.cursor_through(used.head.start, depth.checked_sub(1)?).value? {
            Expect::Shaped(shape) if is_list && !matches!(shape, Shape::List(_)) => {
                Expect::Shaped(Shape::List(Box::new(shape)))
            }
            expect => expect,
        })
    }

    fn cursor_through(&self, at: usize, depth: usize) -> Cursor<'_> {
        let mut cursor = Cursor { word: None, around: None, value: None, doc: String::new(), group: None };
        let mut value = &self.document.root;
        let mut expect = match self.document.kind().filter(|_| value.encloses(at)) {
            Some(FileKind::Pipeline | FileKind::Shared) => Expect::of(&Pipeline::shape()),
            Some(FileKind::Biome) => Expect::of(&Biome::shape()),
            Some(FileKind::Group) => Expect::of(&Group::shape()),
            None if value.inside.is_none() => Expect::File,
            None => Expect::ANY,
        };
        while value.encloses(at) {
            if matches!(&expect, Expect::Shaped(Shape::Record(record)) if record.name == "Group") {
                cursor.group = Some(value);
            }
            cursor.around = Some((value, expect.clone()));
            let is_keyed = self.document.text[..value.inside.as_ref().map_or(0, |it| it.start)]
                .ends_with('{')
                || !self.fields(&expect, value).is_empty();
            let found = value.entries.iter().position(|entry| match &entry.key {
                Some((key, _)) => (key.head.start..=entry.value.bytes.end).contains(&at),
                None => (entry.value.bytes.start..=entry.value.bytes.end).contains(&at),
            });
            let entry = found.map(|number| &value.entries[number]);
            let key = match entry.map(|entry| (&entry.key, &entry.value)) {
                Some((Some((key, colon)), _)) if at >= *colon => Some(self.document.word(key)),
                Some((Some((key, _)), _) | (None, key)) if is_keyed => {
                    return Cursor { word: Some(key), ..cursor };
                }
                None if is_keyed => return cursor,
                _ => None,
            };
            let number = found
                .unwrap_or_else(|| value.entries.iter().filter(|entry| entry.value.bytes.end < at).count());
            expect = match (&expect, &key) {
                (Expect::Constants, Some(name)) => {
                    self.of_constant(name, entry.map(|it| &it.value), depth).unwrap_or(Expect::ANY)
                }
                _ => self.inner(&expect, value, key.as_deref(), number, &mut cursor.doc),
            };
            let Some(entry) = entry else { return Cursor { value: Some(expect), ..cursor } };
            value = &entry.value;
        }
        Cursor {
            word: Some(value).filter(|value| value.touches(at) && !value.head.is_empty()),
            value: Some(expect),
            ..cursor
        }
    }

    /// What one entry should be, by its key or its number.
    fn inner(
        &self,
        outer: &Expect,
        written: &Loose,
        key: Option<&str>,
        number: usize,
        doc: &mut String,
    ) -> Expect {
        if let Some(field) =
            self.fields(outer, written).into_iter().find(|field| Some(field.name.as_str()) == key)
        {
            *doc = field.doc;
            return field.expect;
        }
        match outer {
            Expect::Stages => Expect::Stage,
            Expect::Outputs => Expect::Outputs,
            Expect::Sections => {
                let found = self.section_keys().into_iter().find(|(own, ..)| Some(own.as_str()) == key);
                found.map_or(Expect::ANY, |(_, shape, _)| Expect::of(&shape))
            }
            Expect::Shaped(Shape::List(inner) | Shape::Pair(inner) | Shape::Map(inner)) => Expect::of(inner),
            _ => {
                let unnamed = self
                    .record(outer, &self.document.word(written))
                    .filter(|record| record.form == Form::Positional);
                unnamed
                    .and_then(|record| record.members.get(number).map(|it| Expect::of(&it.shape)))
                    .unwrap_or(Expect::ANY)
            }
        }
    }

    fn record(&self, expect: &Expect, name: &str) -> Option<Record> {
        match expect {
            Expect::Shaped(Shape::Record(record)) => Some(record.clone()),
            Expect::Shaped(Shape::Choice { variants, .. }) => {
                variants.iter().find(|variant| variant.name == name).cloned()
            }
            Expect::Stage => match self.meaning(name)? {
                Meaning::Kind(kind) => self.record(&Expect::of(&kind.settings()), name),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn meaning(&self, kind: &str) -> Option<Meaning> {
        self.vocabulary.meanings(kind, false).into_iter().next()
    }

    /// The named fields that some brackets can hold.
    pub(super) fn fields(&self, expect: &Expect, written: &Loose) -> Vec<Field> {
        self.fields_of(expect, &self.document.word(written))
    }

    /// The same, by the name before them.
    pub(super) fn fields_of(&self, expect: &Expect, name: &str) -> Vec<Field> {
        let record = self.record(expect, name).filter(|record| record.form == Form::Named);
        let mut fields: Vec<Field> =
            record.iter().flat_map(|record| record.members.iter().map(|it| field(record, it))).collect();
        if matches!(expect, Expect::Stage) {
            if let Some(Meaning::Group(group)) = self.meaning(name) {
                fields.extend(group.parameters.iter().map(|parameter| {
                    Field {
                        name: parameter.name.clone(),
                        doc: reference::parameter(&group, parameter, &self.vocabulary),
                        expect: self
                            .vocabulary
                            .member(&group, parameter)
                            .map_or(Expect::ANY, |it| Expect::of(&it.shape)),
                    }
                }));
            }
            fields.extend(self.fields_of(&Expect::of(&AnyStage::shape()), name));
        }
        fields
    }

    /// Each key under which a biome can have a section, with the section's shape and the stage or the use that takes it.
    pub(super) fn section_keys(&self) -> Vec<(String, Shape, &Symbol)> {
        let mut keys = Vec::new();
        for stage in &self.symbols.stages {
            let own = stage.known_as.as_ref().unwrap_or(&stage.name);
            match self.meaning(&stage.kind) {
                Some(Meaning::Kind(kind)) => keys.push((own.clone(), kind.section(), stage)),
                Some(Meaning::Group(group)) => {
                    for (inner, _, node) in &group.stages {
                        let Some(Meaning::Kind(kind)) = node.name().and_then(|name| self.meaning(name))
                        else {
                            continue;
                        };
                        let is_first = group.outputs[0]
                            .2
                            .text()
                            .is_some_and(|output| output.split('.').next() == Some(inner));
                        let names = [format!("{own}/{inner}"), inner.clone()]
                            .into_iter()
                            .chain(is_first.then(|| own.clone()));
                        keys.extend(names.map(|name| (name, kind.section(), stage)));
                    }
                }
                _ => {}
            }
        }
        keys.retain(|(_, shape, _)| *shape != Shape::Nothing);
        keys
    }

    /// The stages that can be named at a cursor.
    pub(super) fn stages_at(&self, cursor: &Cursor<'_>) -> Vec<Symbol> {
        cursor
            .group
            .map_or_else(|| self.symbols.stages.clone(), |group| self.document.symbols(group, "stages"))
    }

    /// The inputs, the parameters and the constants that can.
    pub(super) fn values_at(&self, cursor: &Cursor<'_>) -> Vec<Symbol> {
        let own = cursor
            .group
            .iter()
            .flat_map(|group| ["inputs", "parameters"].map(|field| self.document.symbols(group, field)));
        own.flatten().chain(self.symbols.constants.iter().cloned()).collect()
    }
}

fn field(record: &Record, member: &Member) -> Field {
    let expect = match (record.name, member.name, &member.shape) {
        ("Pipeline" | "Group", "stages", _) => Expect::Stages,
        ("Pipeline" | "Group", "outputs" | "roles", _) => Expect::Outputs,
        ("Pipeline", "constants", _) => Expect::Constants,
        ("Pipeline", "set", _) => Expect::Sets,
        ("Biome", "sections", _) => Expect::Sections,
        (.., shape) => Expect::of(shape),
    };
    Field { name: member.name.to_owned(), doc: reference::field(member), expect }
}
