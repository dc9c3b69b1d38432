//! A group as it is written.

use std::collections::BTreeMap;

use ecotone_core::host::LayerType;
use ecotone_core::shape::{Member, Setting, Shape};
use ecotone_core::{Error, settings};

use crate::constants::check_name;
use crate::format::VERSION;
use crate::identity::is_common;
use crate::parts::MAX_PARTS;
use crate::settings::{Settings, entries};
use crate::span::{Problem, Span};
use crate::syntax::Node;

/// A sub-pipeline. Its stages name its inputs and parameters without quotes, as they do constants.
#[settings]
pub(crate) struct Group {
    /// The format's version.
    #[setting(default = 1)]
    version: u32,
    /// What it makes, for `ecotone stages` and editors.
    #[setting(default = r#""""#)]
    doc: String,
    /// The layers that it reads, by name.
    #[setting(default = "{}")]
    inputs: BTreeMap<String, GroupInput>,
    /// The values that a use may change, by name.
    #[setting(default = "{}")]
    parameters: BTreeMap<String, GroupParameter>,
    /// Its stages, which may be uses of other groups.
    stages: BTreeMap<String, ()>,
    /// What it gives, such as `{"height": "carved"}`. The use's name alone means the first.
    outputs: BTreeMap<String, ()>,
}

/// A layer that a group reads.
#[settings]
struct GroupInput {
    /// Its type, as the stage reference has it: `"field"`, `"class weights"`, `"instances"`, `"paths"` and so on.
    layer: String,
    /// Whether a use may leave it out. Every setting that names it is then left out too.
    #[setting(default = false)]
    optional: bool,
    /// Whether it is a list of such layers, which may be left out.
    #[setting(default = false)]
    list: bool,
    /// What it is for.
    #[setting(default = r#""""#)]
    doc: String,
}

/// A value that each use of a group may change.
#[settings]
#[expect(dead_code, reason = "its default is taken from the tree")]
struct GroupParameter {
    /// Any value. With `None`, every setting that names it is left out, and has its own default.
    default: (),
    /// What it is for.
    #[setting(default = r#""""#)]
    doc: String,
}

/// A group whose outline is sound. Its stages are judged where it is used.
pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) doc: String,
    /// Its inputs and then its parameters. Each list here is in the order that it is written.
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) stages: Vec<(String, Span, Node)>,
    pub(crate) outputs: Vec<(String, Span, Node)>,
    pub(crate) is_built_in: bool,
}

/// An input or a parameter.
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) doc: String,
    /// How an input is written; `None` for a parameter.
    pub(crate) input: Option<Shape>,
    pub(crate) default: Option<Node>,
}

impl Parameter {
    pub(crate) fn is_required(&self) -> bool {
        matches!(self.input, Some(Shape::Input(_)))
    }

    /// An input as a stage would declare it.
    pub(crate) fn as_member(&self) -> Option<Member> {
        let member = Member::new("", "", self.input.clone()?);
        Some(if matches!(member.shape, Shape::List(_)) { member.default("[]") } else { member })
    }
}

impl Definition {
    /// `None` if it added to `problems`.
    pub(crate) fn read(name: &str, node: &Node, problems: &mut Vec<Problem>) -> Option<Self> {
        let settings = Settings::read(node, &Group::shape(), format!("group `{name}`"), problems)?;
        let read = settings.parse().and_then(|group| Self::check(name, node, group));
        read.map_err(|error| problems.push(settings.problem(&error))).ok()
    }

    fn check(name: &str, node: &Node, group: Group) -> Result<Self, Error> {
        if group.version != VERSION {
            return Err(Error::new(format!("this Ecotone reads version {VERSION}")).at("version"));
        }
        if !name.starts_with(char::is_uppercase)
            || !name.chars().all(char::is_alphanumeric)
            || check_name(name).is_ok()
        {
            return Err(Error::new("a group is used as a kind is, so call it something like `RockyHills`"));
        }
        if [group.inputs.len() + group.parameters.len(), group.stages.len(), group.outputs.len()]
            .into_iter()
            .any(|count| count > MAX_PARTS)
        {
            return Err(Error::new(format!(
                "its stages, its outputs or its parameters are over the limit of {MAX_PARTS}"
            )));
        }
        let mut parameters: Vec<Parameter> = Vec::new();
        for field in ["inputs", "parameters"] {
            for (name, _, written) in in_order(node, field) {
                let at = format!("{field}.{name}");
                check_name(&name).map_err(|message| Error::new(message).at(&at))?;
                if is_common(&name, None) || parameters.iter().any(|other| other.name == name) {
                    return Err(Error::new("a use of the group has a field of this name already").at(at));
                }
                let (doc, input) = match field {
                    "inputs" => (
                        &group.inputs[&name].doc,
                        Some(group.inputs[&name].shape().map_err(|error| error.at(at))?),
                    ),
                    _ => (&group.parameters[&name].doc, None),
                };
                let default = written.field("default").filter(|it| it.span.as_str() != "None").cloned();
                parameters.push(Parameter { doc: doc.clone(), name, input, default });
            }
        }
        let outputs = in_order(node, "outputs");
        if outputs.is_empty() {
            return Err(Error::new("name at least one, such as {\"height\": \"hills\"}").at("outputs"));
        }
        let stages = in_order(node, "stages");
        Ok(Self {
            name: name.to_owned(),
            span: node.span.clone(),
            doc: group.doc,
            parameters,
            stages,
            outputs,
            is_built_in: false,
        })
    }
}

impl GroupInput {
    fn shape(&self) -> Result<Shape, Error> {
        let unknown = || {
            Error::unknown("layer type", &self.layer, LayerType::all().map(|layer| layer.name)).at("layer")
        };
        let one = Shape::Input(LayerType::find(&self.layer).ok_or_else(unknown)?.name);
        Ok(match (self.list, self.optional) {
            (true, _) => Shape::List(Box::new(one)),
            (false, true) => Shape::Optional(Box::new(one)),
            (false, false) => one,
        })
    }
}

/// The entries of a field that is a sound map.
fn in_order(group: &Node, field: &str) -> Vec<(String, Span, Node)> {
    let mut all = group.field(field).map(|map| entries(map, |_, _| ())).unwrap_or_default();
    all.sort_by_key(|(_, key, _)| key.start);
    all.into_iter().map(|(name, key, value)| (name, key.clone(), value.clone())).collect()
}
