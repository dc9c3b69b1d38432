//! The stages' documentation as Markdown, made from the structs that load them.

use std::collections::BTreeSet;
use std::path::Path;

use ecotone_core::host::StageKind;
use ecotone_core::shape::{Form, Member, Record, Setting, Shape};

use crate::assertion::Assertion;
use crate::error::{Error, Result};
use crate::files::Files;
use crate::format::{MAX_PIPELINE_BYTES, open};
use crate::groups::{Definition, Meaning, Parameter, Vocabulary, library};
use crate::identity::AnyStage;
use crate::include::compose;
use crate::settings::Settings;
use crate::span::Span;
use crate::syntax::Node;
use crate::world::WorldSettings;
use crate::written_out::WrittenOut;

/// The first sentence of what a kind does.
pub fn summary(kind: &StageKind) -> String {
    first_sentence(doc(&kind.settings()))
}

fn first_sentence(doc: &str) -> String {
    doc.replace('\n', " ").split_inclusive(". ").next().unwrap_or_default().trim().to_owned()
}

/// One kind, followed by every type that its settings use.
pub fn stage(kind: &StageKind) -> String {
    [section(kind), types(&[kind.settings(), kind.section()], "###")].concat()
}

/// What the reference says of one kind or group.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Article {
    /// The name that pipelines use.
    pub name: String,
    /// The first sentence of what it does.
    pub summary: String,
    /// All of it, with every type that its settings use.
    pub text: String,
    /// Whether it is a group.
    pub is_group: bool,
}

/// An article for each kind and each built-in group, in order of name. With a pipeline, also for its own groups.
pub fn articles(kinds: &[&'static StageKind], pipeline: Option<(&dyn Files, &Path)>) -> Result<Vec<Article>> {
    let mut vocabulary = Vocabulary::new(kinds);
    if let Some((files, path)) = pipeline {
        let written = WrittenOut::new(compose(&open(files, path, MAX_PIPELINE_BYTES)?, files, &[]).0, kinds);
        if written.vocabulary.own.is_empty() && !written.parts.problems.is_empty()
            || written.vocabulary.own.values().any(|it| matches!(it, Meaning::Faulty))
        {
            return Err(Error::invalid(written.parts.problems));
        }
        vocabulary = written.vocabulary;
    }
    Ok(BTreeSet::from_iter(vocabulary.names())
        .into_iter()
        .filter_map(|name| article(name, &vocabulary))
        .collect())
}

pub(crate) fn article(name: &str, vocabulary: &Vocabulary) -> Option<Article> {
    let (summary, text, is_group) = match vocabulary.meanings(name, false).first()? {
        Meaning::Kind(kind) => (summary(kind), stage(kind), false),
        Meaning::Group(own) => (first_sentence(&own.doc), group(own, vocabulary, "##"), true),
        Meaning::Faulty => return None,
    };
    Some(Article { name: name.to_owned(), summary, text, is_group })
}

fn group(group: &Definition, vocabulary: &Vocabulary, heading: &str) -> String {
    let listed = |entries: &[(String, Span, Node)]| {
        entries.iter().map(|(name, ..)| format!("`{name}`")).collect::<Vec<_>>().join(", ")
    };
    let parameters: String =
        group.parameters.iter().map(|it| format!("- {}\n", parameter(group, it, vocabulary))).collect();
    format!(
        "{heading} {}\n\n{}\n\nA group of the stages {}. Makes: {}.\n\n{parameters}\n",
        group.name,
        group.doc.split_whitespace().collect::<Vec<_>>().join(" "),
        listed(&group.stages),
        listed(&group.outputs)
    )
}

/// A line on one of a group's inputs or parameters.
pub(crate) fn parameter(group: &Definition, parameter: &Parameter, vocabulary: &Vocabulary) -> String {
    let member = vocabulary.member(group, parameter);
    let written = parameter.default.as_ref().map(|default| match default.span.as_str().contains('\n') {
        true => format!(
            "default: {}",
            default.items().iter().filter_map(Node::title).collect::<Vec<_>>().join(", ")
        ),
        false => format!("default `{}`", default.span.as_str()),
    });
    let absent = written.or(member.as_ref().map(absence)).unwrap_or("optional".to_owned());
    format!(
        "`{}` ({}; {absent}): {}",
        parameter.name,
        member.as_ref().map_or("any value".to_owned(), bounded),
        parameter.doc
    )
}

/// The `world` field and each kind, followed by the types that they use.
pub fn page(kinds: &[&'static StageKind]) -> String {
    let world = WorldSettings::shape();
    let shapes: Vec<Shape> = kinds
        .iter()
        .flat_map(|kind| [kind.settings(), kind.section()])
        .chain([world.clone(), Assertion::shape()])
        .collect();
    let index: String = kinds
        .iter()
        .map(|kind| format!("| [{}](#{}) | {} |\n", kind.name(), kind.name().to_lowercase(), summary(kind)))
        .collect();
    let vocabulary = Vocabulary::new(kinds);
    let groups: String = library().values().map(|own| group(own, &vocabulary, "###")).collect();
    format!(
        "# Stage reference\n\nThis page is the output of `ecotone stages --markdown`.\n\n| Stage | What it does |\n| --- | --- |\n{index}\n\
         There are [built-in groups](#built-in-groups) of these too.\n\n## The `world` field\n\n{}\n## Any stage\n\n{}\n\n{}\n{}\
         ## Built-in groups\n\n{groups}## Types\n\n{}",
        members(&world, ""),
        doc(&AnyStage::shape()),
        members(&AnyStage::shape(), ""),
        kinds.iter().map(|kind| section(kind)).collect::<String>(),
        types(&shapes, "###").trim_end(),
    ) + "\n"
}

/// What is wrong with a kind's defaults, which otherwise shows only when a pipeline relies on one.
pub fn faulty_defaults(kind: &StageKind) -> Vec<String> {
    let mut problems = Vec::new();
    let shapes = [kind.settings(), kind.section()];
    for member in shapes.iter().chain(nested(&shapes)).flat_map(records).flat_map(|record| &record.members) {
        match member.default.map(|default| Node::parse(Path::new(kind.name()), default)) {
            Some(Ok(node)) => {
                drop(Settings::read(&node, &member.shape, member.name.to_owned(), &mut problems))
            }
            Some(Err(problem)) => problems.push(problem),
            None => {}
        }
    }
    problems.iter().map(ToString::to_string).collect()
}

fn section(kind: &StageKind) -> String {
    let outputs = kind.outputs().into_iter().enumerate().map(|(number, (name, layer))| {
        let role = kind.roles().get(number).copied().flatten();
        let terms = role
            .map_or(layer.name.to_owned(), |role| format!("{}, in the role `{}`", layer.name, role.name()));
        if name.is_empty() { terms } else { format!("`{name}` ({terms})") }
    });
    let (settings, section) = (kind.settings(), kind.section());
    let per_biome = match &section {
        Shape::Nothing => String::new(),
        Shape::Record(_) => {
            format!("In a biome file, under the stage's name:\n\n{}\n", members(&section, ""))
        }
        other => format!("In a biome file, under the stage's name: {}.\n\n", describe(other)),
    };
    let outputs = outputs.collect::<Vec<_>>().join(", ");
    format!(
        "## {}\n\n{}\n\nMakes: {outputs}.\n\n{}\n{per_biome}",
        kind.name(),
        doc(&settings),
        members(&settings, "")
    )
}

fn doc(shape: &Shape) -> &'static str {
    if let Shape::Record(record) = shape { record.doc } else { "" }
}

fn records(shape: &Shape) -> &[Record] {
    match shape {
        Shape::Record(record) => std::slice::from_ref(record),
        Shape::Choice { variants, .. } => variants,
        _ => &[],
    }
}

/// The named types that some shapes' members use, at any depth, in order of name.
fn nested(shapes: &[Shape]) -> Vec<&Shape> {
    let mut found: Vec<&Shape> = Vec::new();
    let mut waiting: Vec<&Shape> = shapes.iter().collect();
    while let Some(shape) = waiting.pop() {
        match shape {
            Shape::Optional(inner) | Shape::List(inner) | Shape::Pair(inner) | Shape::Map(inner) => {
                waiting.push(inner)
            }
            Shape::Record(_) | Shape::Choice { .. } if !found.contains(&shape) => {
                found.push(shape);
                waiting.extend(
                    records(shape).iter().flat_map(|record| &record.members).map(|member| &member.shape),
                );
            }
            _ => {}
        }
    }
    found.retain(|shape| !shapes.contains(shape));
    found.sort_by_key(|shape| describe(shape));
    found
}

fn types(shapes: &[Shape], heading: &str) -> String {
    let entry = |shape: &Shape| {
        let doc = if doc(shape).is_empty() { String::new() } else { format!("{}\n\n", doc(shape)) };
        format!("{heading} {}\n\n{doc}{}\n", describe(shape), members(shape, ""))
    };
    nested(shapes).into_iter().map(entry).collect()
}

/// A list of a record's fields or of a choice's variants.
fn members(shape: &Shape, indent: &str) -> String {
    let line = |doc: &str| doc.replace('\n', " ");
    match shape {
        Shape::Record(record) if record.form == Form::Named => {
            record.members.iter().map(|member| format!("{indent}- {}\n", field(member))).collect()
        }
        Shape::Choice { variants, .. } => variants
            .iter()
            .map(|variant| {
                let values: Vec<String> =
                    variant.members.iter().map(|member| describe(&member.shape)).collect();
                let brackets = match variant.form {
                    Form::Bare => String::new(),
                    Form::Positional => format!("({})", values.join(", ")),
                    Form::Named => "(..)".to_owned(),
                };
                format!(
                    "- `{}{brackets}`: {}\n{}",
                    variant.name,
                    line(variant.doc),
                    members(&Shape::Record(variant.clone()), "  ")
                )
            })
            .collect(),
        _ => String::new(),
    }
}

/// A line on one field.
pub(crate) fn field(member: &Member) -> String {
    format!("`{}` ({}; {}): {}", member.name, bounded(member), absence(member), member.doc.replace('\n', " "))
}

/// A field's type and limits.
fn bounded(member: &Member) -> String {
    let limits = match (member.min, member.max) {
        (Some(min), Some(max)) => format!(", {min} to {max}"),
        (Some(min), None) => format!(", at least {min}"),
        (None, Some(max)) => format!(", at most {max}"),
        (None, None) => String::new(),
    };
    describe(&member.shape) + &limits
}

/// What a field is when it is left out.
fn absence(member: &Member) -> String {
    let roles: Vec<String> = member.default_to.iter().map(|role| format!("`{}`", role.name())).collect();
    let unless = member.unless.map(|other| format!(", if it has no `{other}`")).unwrap_or_default();
    match (member.default, &member.shape) {
        _ if !roles.is_empty() => format!("default: the world's {}{unless}", roles.join(" and ")),
        (Some(default), _) => format!("default `{default}`"),
        (None, Shape::Optional(_)) => "optional".to_owned(),
        (None, _) => "required".to_owned(),
    }
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "true or false".to_owned(),
        Shape::Count => "whole number".to_owned(),
        Shape::Id => "id".to_owned(),
        Shape::Number => "number".to_owned(),
        Shape::Expression => "formula".to_owned(),
        Shape::Text => "text".to_owned(),
        Shape::Property => "number, text, true or false".to_owned(),
        Shape::Colour => "colour".to_owned(),
        Shape::File => "file".to_owned(),
        Shape::Range => "number or range".to_owned(),
        Shape::Sides => "number or pair".to_owned(),
        Shape::Param => "number or field input".to_owned(),
        Shape::Input(layer) => format!("{layer} input"),
        Shape::Optional(inner) => describe(inner),
        Shape::List(inner) => format!("list of {}", describe(inner)),
        Shape::Pair(inner) => format!("pair of {}s", describe(inner)),
        Shape::Map(inner) => format!("map from name to {}", describe(inner)),
        Shape::Record(Record { name, .. }) | Shape::Choice { name, .. } => (*name).to_owned(),
        _ => "any value".to_owned(),
    }
}
