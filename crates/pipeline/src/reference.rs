//! The stages' documentation as Markdown, made from the structs that load them.

use std::path::Path;

use ecotone_core::host::StageKind;
use ecotone_core::shape::{Form, Member, Record, Setting, Shape};

use crate::assertion::Assertion;
use crate::settings::Settings;
use crate::syntax::Node;
use crate::world::WorldSettings;

/// The first sentence of what a kind does.
pub fn summary(kind: &StageKind) -> String {
    let doc = doc(&kind.settings()).replace('\n', " ");
    doc.split_inclusive(". ").next().unwrap_or_default().trim().to_owned()
}

/// One kind, followed by every type that its settings use.
pub fn stage(kind: &StageKind) -> String {
    [section(kind), types(&[kind.settings(), kind.section()], "###")].concat()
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
    format!(
        "# Stage reference\n\nThis page is the output of `ecotone stages --markdown`.\n\n| Stage | What it does |\n| --- | --- |\n{index}\n\
         ## The `world` field\n\n{}\n{}## Types\n\n{}",
        members(&world, ""),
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
        Shape::Record(record) if record.form == Form::Named => record
            .members
            .iter()
            .map(|member| format!("{indent}- `{}` ({}): {}\n", member.name, terms(member), line(member.doc)))
            .collect(),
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

/// A field's type, limits and default.
fn terms(member: &Member) -> String {
    let limits = match (member.min, member.max) {
        (Some(min), Some(max)) => format!(", {min} to {max}"),
        (Some(min), None) => format!(", at least {min}"),
        (None, Some(max)) => format!(", at most {max}"),
        (None, None) => String::new(),
    };
    let roles: Vec<String> = member.default_to.iter().map(|role| format!("`{}`", role.name())).collect();
    let unless = member.unless.map(|other| format!(", if it has no `{other}`")).unwrap_or_default();
    let absent = match (member.default, &member.shape) {
        _ if !roles.is_empty() => format!("default: the world's {}{unless}", roles.join(" and ")),
        (Some(default), _) => format!("default `{default}`"),
        (None, Shape::Optional(_)) => "optional".to_owned(),
        (None, _) => "required".to_owned(),
    };
    format!("{}{limits}; {absent}", describe(&member.shape))
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "true or false".to_owned(),
        Shape::Count => "whole number".to_owned(),
        Shape::Id => "id".to_owned(),
        Shape::Number => "number".to_owned(),
        Shape::Text => "text".to_owned(),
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
        _ => "nothing".to_owned(),
    }
}
