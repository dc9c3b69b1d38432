//! Walks what is written beside the shapes that stages' structs recorded.

use std::path::Path;

use ecotone_core::Colour;
use ecotone_core::host::StageKind;
use ecotone_core::shape::{Form, Member, Record, Setting, Shape};

use super::control::{Address, Control, Group, Step, Value};
use crate::files::Files;
use crate::format::{MAX_PIPELINE_BYTES, open};
use crate::include::compose;
use crate::parts::Part;
use crate::settings::entries;
use crate::syntax::Node;
use crate::world::WorldSettings;

/// The controls of a pipeline, its includes and its biome files. A value out of range has one too, so that it can be mended.
/// `None` if the pipeline is not RON.
pub fn outline(files: &dyn Files, path: &Path, kinds: &[&'static StageKind]) -> Option<Vec<Group>> {
    let (parts, is_whole) = compose(&open(files, path, MAX_PIPELINE_BYTES).ok()?, files, kinds, &[]);
    is_whole.then_some(())?;
    let top = |part: &Part| Address { file: part.key.text.path.clone(), steps: Vec::new() };
    let field = |name: &'static str| Step::Field(name, None);
    let group =
        |stage: Option<&String>, biome: Option<String>, node: &Node, shape: &Shape, address: Address| {
            let whole = control(String::new(), Some(node), shape, None, address, true);
            let controls = if whole.value.is_some() { vec![whole] } else { whole.children };
            Group { stage: stage.cloned(), biome, controls }
        };
    let world = parts.lone("world")?;
    let mut groups =
        vec![group(None, None, &world.node, &WorldSettings::shape(), top(world).then(field("world")))];
    for (name, stage) in parts.of("stages") {
        let Some(kind) = kinds.iter().find(|kind| stage.node.name() == Some(kind.name())) else { continue };
        let under =
            |address: Address, map: &'static str| address.then(field(map)).then(Step::Key(name.clone()));
        groups.push(group(Some(name), None, &stage.node, &kind.settings(), under(top(stage), "stages")));
        groups.extend(parts.of("biomes").filter_map(|(own, biome)| {
            let (.., section) =
                entries(biome.node.field("sections")?, |_, _| ()).into_iter().find(|it| it.0 == *name)?;
            let listed = |number: usize| top(biome).then(field("biomes")).then(Step::Item(number));
            let address = under(biome.in_place.map_or(top(biome), listed), "sections");
            Some(group(Some(name), Some(own.clone()), section, &kind.section(), address))
        }));
    }
    Some(groups)
}

/// `member` is the field that it is, or lies in.
fn control(
    label: String,
    node: Option<&Node>,
    shape: &Shape,
    member: Option<&Member>,
    address: Address,
    is_written: bool,
) -> Control {
    let (min, max) = (member.and_then(|it| it.min), member.and_then(|it| it.max));
    let set = node.and_then(|node| {
        let steps = vec![Step::Field("set", None), Step::Key(node.set_as.as_deref()?.to_owned())];
        Some(Address { file: node.span.text.path.clone(), steps })
    });
    let (address, doc) = (set.unwrap_or(address), member.map_or("", |it| it.doc));
    let mut own = Control {
        label,
        doc,
        address,
        is_written,
        min,
        max,
        value: None,
        offers: Vec::new(),
        children: Vec::new(),
    };
    let node = node.filter(|node| node.span.as_str() != "None" || !matches!(shape, Shape::Optional(_)));
    match (shape, node) {
        (Shape::Optional(inner), None) => {
            (own.value, own.offers) = (Some(Value::None), starts(inner, min, max))
        }
        (Shape::Optional(inner), Some(_)) => {
            own = control(own.label, node, inner, member, own.address, is_written);
            own.offers.extend(own.value.is_some().then_some(Value::None).filter(|_| own.children.is_empty()));
        }
        (Shape::List(inner) | Shape::Pair(inner), Some(node)) => {
            let item = |(number, item): (usize, &Node)| {
                let (label, address) =
                    (item.title().unwrap_or((number + 1).to_string()), own.address.then(Step::Item(number)));
                control(label, Some(item), inner, member, address, is_written)
            };
            own.children = node.items().iter().enumerate().map(item).collect();
        }
        (Shape::Sides, Some(pair)) if pair.number().is_none() => {
            return control(
                own.label,
                node,
                &Shape::Pair(Shape::Number.into()),
                member,
                own.address,
                is_written,
            );
        }
        (Shape::Map(inner), Some(node)) => {
            let entry = |(key, _, item): (String, _, &Node)| {
                control(key.clone(), Some(item), inner, member, own.address.then(Step::Key(key)), is_written)
            };
            own.children = entries(node, |_, _| ()).into_iter().map(entry).collect();
        }
        (Shape::Record(record), Some(node)) => own.children = members(node, record, &own),
        (Shape::Choice { variants, .. }, Some(node)) => {
            if let Some(variant) = variants.iter().find(|variant| node.name() == Some(variant.name)) {
                own.children = members(node, variant, &own);
                // Choosing another would throw away what is written in this one.
                own.offers = if own.children.is_empty() { starts(shape, min, max) } else { Vec::new() };
                own.value = Some(Value::Variant(variant.name));
            }
        }
        (_, Some(node)) => own.value = value(node, shape),
        (_, None) => {}
    }
    own
}

fn members(node: &Node, record: &Record, parent: &Control) -> Vec<Control> {
    let one = |(number, member): (usize, &Member)| {
        let (label, written, step) = match record.form {
            Form::Positional => ((number + 1).to_string(), node.items().get(number), Step::Item(number)),
            _ => (member.name.to_owned(), node.field(member.name), Step::Field(member.name, member.default)),
        };
        let default = member.default.and_then(|default| Node::parse(Path::new(""), default).ok());
        let (address, is_written) = (parent.address.then(step), parent.is_written && written.is_some());
        control(label, written.or(default.as_ref()), &member.shape, Some(member), address, is_written)
    };
    record.members.iter().enumerate().map(one).collect()
}

fn value(node: &Node, shape: &Shape) -> Option<Value> {
    Some(match (shape, node.items()) {
        (Shape::Bool, _) => Value::Bool(node.span.as_str().parse().ok()?),
        (Shape::Count, _) => Value::Count(node.number()? as u32),
        (Shape::Range, [least, most]) => Value::Range([least.number()?, most.number()?]),
        (Shape::Range, _) => Value::Range([node.number()?; 2]),
        (Shape::Colour, _) => Value::Colour(node.text()?.parse().ok()?),
        (Shape::Id | Shape::Nothing, _) => return None,
        _ => node.text().map(Value::Text).or(node.number().map(Value::Number))?,
    })
}

/// Values that a setting of this shape can be given with one click.
fn starts(shape: &Shape, min: Option<f64>, max: Option<f64>) -> Vec<Value> {
    let within = |number: f64| number.max(min.unwrap_or(number)).min(max.unwrap_or(f64::MAX));
    match shape {
        Shape::Bool => vec![Value::Bool(true)],
        Shape::Count => vec![Value::Count(within(1.0) as u32)],
        Shape::Number | Shape::Param | Shape::Sides => vec![Value::Number(within(1.0))],
        Shape::Range => vec![Value::Range([within(0.0), within(100.0)])],
        Shape::Colour => vec![Value::Colour(Colour([0x80; 3]))],
        Shape::Choice { variants, .. } => {
            variants.iter().filter(|it| it.form == Form::Bare).map(|it| Value::Variant(it.name)).collect()
        }
        _ => Vec::new(),
    }
}
