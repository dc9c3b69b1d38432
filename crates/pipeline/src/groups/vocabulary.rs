//! What the name of a kind means in one pipeline.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use ecotone_core::host::StageKind;
use ecotone_core::nearest_name;
use ecotone_core::shape::{Form, Member, Shape};

use super::definition::{Definition, Parameter};
use crate::syntax::{Body, Node};

/// How many groups deep a parameter is followed to the setting that it becomes.
const MAX_FOLLOWED: usize = 4;

macro_rules! embed {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("library/", $name, ".ron")))),+]
    };
}

/// The built-in groups, by name.
pub(crate) fn library() -> &'static BTreeMap<&'static str, Arc<Definition>> {
    static LIBRARY: LazyLock<BTreeMap<&str, Arc<Definition>>> = LazyLock::new(|| {
        let read = |(name, text): (&'static str, &str)| {
            let node = Node::parse(Path::new(&format!("(built-in group {name})")), text)
                .expect("a built-in group is RON");
            let definition =
                Definition::read(name, &node, &mut Vec::new()).expect("a built-in group is sound");
            (name, Arc::new(Definition { is_built_in: true, ..definition }))
        };
        embed!["Drained", "Forest", "Hills", "Island", "NaturalTextures", "Woodland"].map(read).into()
    });
    &LIBRARY
}

#[derive(Clone)]
pub(crate) enum Meaning {
    Kind(&'static StageKind),
    Group(Arc<Definition>),
    /// A group whose faults have been reported.
    Faulty,
}

/// A pipeline's own groups hide the stages, and those the built-in groups, so that a new built-in changes nothing.
pub(crate) struct Vocabulary {
    /// Finding a kind's name builds its whole shape, so that is done once.
    kinds: Vec<(&'static str, &'static StageKind)>,
    pub(crate) own: BTreeMap<String, Meaning>,
}

impl Vocabulary {
    pub(crate) fn new(kinds: &[&'static StageKind]) -> Self {
        Self { kinds: kinds.iter().map(|kind| (kind.name(), *kind)).collect(), own: BTreeMap::new() }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let built_in = self.kinds.iter().map(|(name, _)| *name).chain(library().keys().copied());
        self.own.keys().map(String::as_str).chain(built_in)
    }

    /// Every meaning that a name has at its first rank. A built-in group does not see the pipeline's own.
    pub(crate) fn meanings(&self, name: &str, is_in_library: bool) -> Vec<Meaning> {
        let own = Vec::from_iter(self.own.get(name).filter(|_| !is_in_library).cloned());
        let kinds =
            self.kinds.iter().filter(|(own, _)| *own == name).map(|(_, kind)| Meaning::Kind(kind)).collect();
        let built_in = Vec::from_iter(library().get(name).cloned().map(Meaning::Group));
        [own, kinds, built_in].into_iter().find(|meanings| !meanings.is_empty()).unwrap_or_default()
    }

    /// What to say of a name that means nothing.
    pub(crate) fn unknown(&self, name: &str) -> String {
        match nearest_name(name, self.names()) {
            Some(nearest) => format!("unknown kind `{name}`; did you mean `{nearest}`?"),
            None => format!("unknown kind `{name}`; `ecotone stages` lists them."),
        }
    }

    /// How a parameter is written, with its limits: as the first setting is that it stands for.
    pub(crate) fn member(&self, group: &Definition, parameter: &Parameter) -> Option<Member> {
        self.member_within(group, parameter, MAX_FOLLOWED)
    }

    fn member_within(&self, group: &Definition, parameter: &Parameter, depth: usize) -> Option<Member> {
        let in_stage =
            |(_, _, stage): &(_, _, Node)| match self.meanings(stage.name()?, group.is_built_in).first()? {
                Meaning::Kind(kind) => setting_of(parameter, stage, &Member::new("", "", kind.settings())),
                Meaning::Group(inner) if depth > 0 => {
                    let is_given = |it: &&Parameter| {
                        stage.field(&it.name).is_some_and(|value| value.span.as_str() == parameter.name)
                    };
                    self.member_within(inner, inner.parameters.iter().find(is_given)?, depth - 1)
                }
                _ => None,
            };
        // One that only a formula names is a number.
        let number = || parameter.default.as_ref()?.number().map(|_| Member::new("", "", Shape::Number));
        parameter.as_member().or_else(|| group.stages.iter().find_map(in_stage)).or_else(number)
    }
}

/// The setting in which a parameter is named, within a value that is written as `member`.
fn setting_of(parameter: &Parameter, node: &Node, member: &Member) -> Option<Member> {
    if node.span.as_str() == parameter.name {
        return Some(member.clone());
    }
    let part = |shape: &Shape| {
        let mut part = member.clone();
        (part.shape, part.default) = (shape.clone(), None);
        part
    };
    let is_list = parameter.default.as_ref().is_some_and(|default| matches!(default.body, Body::List(_)));
    let record = match &member.shape {
        Shape::Optional(inner) => return setting_of(parameter, node, &part(inner)),
        Shape::List(_) if is_list && node.items().iter().any(|item| item.span.as_str() == parameter.name) => {
            return Some(member.clone());
        }
        Shape::List(inner) | Shape::Pair(inner) | Shape::Map(inner) => {
            return node.children().into_iter().find_map(|child| setting_of(parameter, child, &part(inner)));
        }
        Shape::Record(record) => record,
        Shape::Choice { variants, .. } => {
            variants.iter().find(|variant| node.name() == Some(variant.name))?
        }
        _ => return None,
    };
    record.members.iter().enumerate().find_map(|(number, member)| {
        let written =
            if record.form == Form::Positional { node.items().get(number) } else { node.field(member.name) };
        setting_of(parameter, written?, member)
    })
}
