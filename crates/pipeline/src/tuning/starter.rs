//! The least that can be written for a new stage, item or setting.

use ecotone_core::shape::{Form, Member, Record, Shape};

/// RON for a value of some shape, with every required field and no other. `input` names an output of a layer type.
pub fn starter(shape: &Shape, input: &dyn Fn(&str) -> Option<String>) -> String {
    value(shape, None, input)
}

/// The same for a stage's settings or a choice's variant, with its name.
pub fn named_starter(record: &Record, input: &dyn Fn(&str) -> Option<String>) -> String {
    match record.form {
        Form::Bare => record.name.to_owned(),
        _ => format!("{}{}", record.name, fields(record, input)),
    }
}

fn fields(record: &Record, input: &dyn Fn(&str) -> Option<String>) -> String {
    let required = record
        .members
        .iter()
        .filter(|member| member.default.is_none() && !matches!(member.shape, Shape::Optional(_)));
    let written = required.map(|member| match (record.form, value(&member.shape, Some(member), input)) {
        (Form::Named, value) => format!("{}: {value}", member.name),
        (_, value) => value,
    });
    format!("({})", written.collect::<Vec<_>>().join(", "))
}

fn value(shape: &Shape, member: Option<&Member>, input: &dyn Fn(&str) -> Option<String>) -> String {
    // Lengths are the commonest numbers, and at a metre a spacing or a wavelength would bury a world in detail.
    let number = |usual: f64| {
        member.map_or(usual, |it| usual.max(it.min.unwrap_or(usual)).min(it.max.unwrap_or(f64::MAX)))
    };
    match shape {
        Shape::Bool => "true".to_owned(),
        Shape::Count | Shape::Id | Shape::Param | Shape::Property => number(1.0).to_string(),
        Shape::Number | Shape::Sides => number(100.0).to_string(),
        Shape::Range => format!("({}, {})", number(10.0), number(20.0)),
        Shape::Text => "\"new\"".to_owned(),
        Shape::Expression => "\"0\"".to_owned(),
        Shape::Colour => "\"#808080\"".to_owned(),
        Shape::File => "\"\"".to_owned(),
        Shape::Input(layer) => format!("{:?}", input(layer).unwrap_or_default()),
        Shape::Optional(inner) => value(inner, member, input),
        Shape::List(inner) => format!("[{}]", value(inner, member, input)),
        Shape::Pair(inner) => format!("({0}, {0})", value(inner, member, input)),
        Shape::Map(_) => "{}".to_owned(),
        Shape::Record(record) => fields(record, input),
        Shape::Choice { variants, .. } => {
            variants.first().map(|first| named_starter(first, input)).unwrap_or_default()
        }
        _ => "()".to_owned(),
    }
}
