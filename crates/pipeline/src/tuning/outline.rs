//! Walks what is written beside the shapes that stages' structs recorded.

use std::path::Path;

use ecotone_core::Colour;
use ecotone_core::host::StageKind;
use ecotone_core::shape::{Form, Member, Record, Setting, Shape};

use super::control::{Address, Control, Group, Step, Value};
use super::locate::Locator;
use crate::files::Files;
use crate::format::{MAX_PIPELINE_BYTES, open};
use crate::groups::{Parameter, Use, Vocabulary};
use crate::include::compose;
use crate::parts::Parts;
use crate::settings::entries;
use crate::syntax::{DEFAULT, Node};
use crate::world::WorldSettings;
use crate::written_out::WrittenOut;

/// The controls of a pipeline, its includes and its biome files. A value out of range has one too, so that it can be mended.
/// `None` if the pipeline is not RON.
///
/// Each changes its value where that is written, so one that comes from a constant changes the constant.
pub fn outline(files: &dyn Files, path: &Path, kinds: &[&'static StageKind]) -> Option<Vec<Group>> {
    let (parts, is_whole) = compose(&open(files, path, MAX_PIPELINE_BYTES).ok()?, files, &[]);
    let WrittenOut { parts, vocabulary, constants, expanded, sections, .. } =
        is_whole.then(|| WrittenOut::new(parts, kinds))?;
    let outliner = Outliner::default();

    let mut controls = outliner.controls(&parts.lone("world")?.node, &WorldSettings::shape());
    for (name, node) in constants.values.iter().filter_map(|(name, node)| Some((name, node.as_ref()?))) {
        let address = outliner.locator.address(&node.span);
        controls.extend(
            node.number()
                .map(|_| outliner.control(name.clone(), Some(node), &Shape::Number, None, address, true)),
        );
    }
    controls.push(outliner.outputs(&parts, path));

    let mut groups = vec![Group { stage: None, biome: None, group: None, kind: None, entry: None, controls }];

    for (number, stage) in expanded.stages.iter().enumerate() {
        let outermost = stage.within.first().map_or(stage, |number| &expanded.uses[*number].placed);
        let entry = parts
            .of("stages")
            .find(|(name, _)| **name == outermost.name)
            .map(|(name, part)| Address::stages(&part.key.text.path).then(Step::Key(name.clone())));
        let mut add = |biome: Option<&String>,
                       group: Option<&String>,
                       kind: Option<&'static StageKind>,
                       controls: Vec<Control>| {
            groups.push(Group {
                stage: Some(stage.name.clone()),
                biome: biome.cloned(),
                group: group.cloned(),
                kind: kind.map(StageKind::name),
                entry: entry.clone(),
                controls,
            });
        };
        let uses: Vec<&Use> = stage.within.iter().map(|number| &expanded.uses[*number]).collect();
        // What is written in a built-in group cannot be changed.
        let built_in = uses.iter().position(|it| it.group.is_built_in);
        for own in &uses[..built_in.map_or(uses.len(), |first| first + 1)] {
            add(None, Some(&own.placed.name), None, outliner.parameters(own, &vocabulary));
        }
        if let Some(kind) = stage.kind.filter(|_| built_in.is_none()) {
            add(None, None, Some(kind), outliner.controls(&stage.node, &kind.settings()));
        }
        for ((biome, node), shape) in
            sections.nodes[number].iter().zip(sections.shapes[number].iter().cycle())
        {
            add(Some(biome), None, None, outliner.controls(node, shape));
        }
    }
    Some(groups)
}

#[derive(Default)]
struct Outliner {
    locator: Locator,
}

impl Outliner {
    /// Those of a whole stage or section.
    fn controls(&self, node: &Node, shape: &Shape) -> Vec<Control> {
        let whole =
            self.control(String::new(), Some(node), shape, None, self.locator.address(&node.span), true);
        let mut controls = if whole.value.is_some() { vec![whole] } else { whole.children };
        // A section that only a `set` makes has no place for its other fields.
        controls.retain(|control| control.address.file != Path::new(DEFAULT));
        controls
    }

    /// The pipeline's `outputs`. New ones go into its own file.
    fn outputs(&self, parts: &Parts, path: &Path) -> Control {
        let address =
            |file: &Path| Address::whole(file).then(Step::Field("outputs".to_owned(), Some("{}".to_owned())));
        let any = Shape::Input("");
        let mut outputs = self.control(
            "outputs".to_owned(),
            None,
            &Shape::Map(any.clone().into()),
            None,
            address(path),
            true,
        );
        outputs.doc = "What the world gives, by name.".to_owned();
        for (name, part) in parts.of("outputs") {
            let entry = address(&part.key.text.path).then(Step::Key(name.clone()));
            let output = self.control(name.clone(), Some(&part.node), &any, None, entry.clone(), true);
            outputs.children.push(Control { entry: Some(entry), ..output });
        }
        outputs
    }

    /// One that is left to its default is written into the use, so that other uses stay as they are.
    fn parameters(&self, Use { placed, group, arguments }: &Use, vocabulary: &Vocabulary) -> Vec<Control> {
        let one = |parameter: &Parameter| {
            let member = vocabulary.member(group, parameter)?;
            let default = parameter.default.as_ref().map(|node| node.span.as_str()).or(member.default);
            let address = self
                .locator
                .address(&placed.node.span)
                .then(Step::Field(parameter.name.clone(), default.map(str::to_owned)));
            let value = arguments
                .get(&parameter.name)?
                .clone()
                .or_else(|| Node::parse(Path::new(DEFAULT), default?).ok());
            let is_written = placed.node.field(&parameter.name).is_some();
            let control = self.control(
                parameter.name.clone(),
                value.as_ref(),
                &member.shape,
                Some(&member),
                address,
                is_written,
            );
            Some(Control { doc: parameter.doc.clone(), ..control })
        };
        group.parameters.iter().filter_map(one).collect()
    }

    /// `member` is the field that it is, or lies in.
    fn control(
        &self,
        label: String,
        node: Option<&Node>,
        shape: &Shape,
        member: Option<&Member>,
        address: Address,
        is_written: bool,
    ) -> Control {
        let (min, max) = (member.and_then(|it| it.min), member.and_then(|it| it.max));
        let moved = node.filter(|node| node.is_moved);
        let is_written = is_written || moved.is_some();
        let mut own = Control {
            label,
            doc: member.map_or("", |it| it.doc).to_owned(),
            address: moved.map_or(address, |node| self.locator.address(&node.span)),
            entry: None,
            shape: shape.clone(),
            default: member.and_then(|it| it.default?.parse().ok()),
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
                own = Control {
                    shape: own.shape,
                    ..self.control(own.label, node, inner, member, own.address, is_written)
                };
                own.offers
                    .extend(own.value.is_some().then_some(Value::None).filter(|_| own.children.is_empty()));
            }
            (Shape::List(inner), Some(node)) => {
                // A constant may have put several items where one is written.
                let is_plain = node.items().iter().all(|item| !item.is_moved);
                let item = |(number, item): (usize, &Node)| {
                    let label = item.title().unwrap_or((number + 1).to_string());
                    let address = if is_plain {
                        own.address.then(Step::Item(number))
                    } else {
                        self.locator.address(&item.span)
                    };
                    let entry = (!item.is_moved).then(|| address.clone());
                    Control { entry, ..self.control(label, Some(item), inner, member, address, is_written) }
                };
                own.children = node.items().iter().enumerate().map(item).collect();
            }
            (Shape::Pair(inner), Some(node)) => {
                own.children = self.parts(node, inner, ["first", "second"], member, &own)
            }
            (Shape::Sides, Some(pair)) if pair.number().is_none() => {
                own.children = self.parts(pair, &Shape::Number, ["east", "north"], member, &own)
            }
            (Shape::Map(inner), Some(node)) => {
                let entry = |(key, _, item): (String, _, &Node)| {
                    let address = own.address.then(Step::Key(key.clone()));
                    Control {
                        entry: Some(address.clone()),
                        ..self.control(key, Some(item), inner, member, address, is_written)
                    }
                };
                own.children = entries(node, |_, _| ()).into_iter().map(entry).collect();
            }
            (Shape::Record(record), Some(node)) => own.children = self.members(node, record, &own),
            (Shape::Choice { variants, .. }, Some(node)) => {
                if let Some(variant) = variants.iter().find(|variant| node.name() == Some(variant.name)) {
                    own.children = self.members(node, variant, &own);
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

    /// The two parts of a pair, which have the `usual` labels unless its field gives others.
    fn parts(
        &self,
        pair: &Node,
        shape: &Shape,
        usual: [&str; 2],
        member: Option<&Member>,
        parent: &Control,
    ) -> Vec<Control> {
        let labels = member.map(|member| member.labels).filter(|labels| labels.len() == 2).unwrap_or(&usual);
        let part = |(number, (item, label)): (usize, (&Node, &&str))| {
            self.control(
                (*label).to_owned(),
                Some(item),
                shape,
                member,
                parent.address.then(Step::Item(number)),
                parent.is_written,
            )
        };
        pair.items().iter().zip(labels).enumerate().map(part).collect()
    }

    fn members(&self, node: &Node, record: &Record, parent: &Control) -> Vec<Control> {
        let one = |(number, member): (usize, &Member)| {
            let (label, written, step) = match record.form {
                Form::Positional => (
                    member.labels.first().map_or_else(|| (number + 1).to_string(), |it| (*it).to_owned()),
                    node.items().get(number),
                    Step::Item(number),
                ),
                _ => (
                    member.name.to_owned(),
                    node.field(member.name),
                    Step::Field(member.name.to_owned(), member.default.map(str::to_owned)),
                ),
            };
            let default = member.default.and_then(|default| Node::parse(Path::new(DEFAULT), default).ok());
            let (address, is_written) = (parent.address.then(step), parent.is_written && written.is_some());
            self.control(
                label,
                written.or(default.as_ref()),
                &member.shape,
                Some(member),
                address,
                is_written,
            )
        };
        record.members.iter().enumerate().map(one).collect()
    }
}

fn value(node: &Node, shape: &Shape) -> Option<Value> {
    Some(match (shape, node.items()) {
        (Shape::Bool, _) => Value::Bool(node.span.as_str().parse().ok()?),
        (Shape::Property, _) if node.name().is_some() => Value::Bool(node.span.as_str().parse().ok()?),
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
