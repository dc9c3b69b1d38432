//! Gives each stage its sections of the biome files, and finds those that were probably meant for it.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::shape::Shape;
use ecotone_core::{Error, nearest_name};

use crate::constants::{Bindings, Copier};
use crate::groups::{Expanded, Placed};
use crate::parts::{Part, Parts};
use crate::set::split;
use crate::settings::{Settings, entries};
use crate::span::{Problem, Span};
use crate::syntax::{Body, Node};

/// The sections of a pipeline's stages. Each list has an entry for each stage, by number.
#[derive(Default)]
pub(crate) struct Sections {
    /// How a section is written, if the stage takes one.
    pub(crate) shapes: Vec<Option<Shape>>,
    /// By biome.
    pub(crate) nodes: Vec<BTreeMap<String, Node>>,
    /// Those whose keys match no stage, with their keys.
    orphans: Vec<(String, Span, Node)>,
    pub(crate) warnings: Vec<Problem>,
}

impl Sections {
    pub(crate) fn new(parts: &Parts, expanded: &Expanded, constants: &Bindings, copier: &mut Copier) -> Self {
        let stages = &expanded.stages;
        let shape = |stage: &Placed| Some(stage.kind?.section()).filter(|shape| *shape != Shape::Nothing);
        let mut sections = Self {
            shapes: stages.iter().map(shape).collect(),
            nodes: vec![BTreeMap::new(); stages.len()],
            ..Self::default()
        };
        let keys = keys(stages);
        let taken: BTreeSet<&str> = keys
            .iter()
            .zip(&sections.shapes)
            .filter(|(_, shape)| shape.is_some())
            .flat_map(|(keys, _)| keys)
            .copied()
            .collect();

        for (biome, part) in parts.of("biomes") {
            let fail = |span: &Span, message: String| {
                _ = copier.fail::<()>(span, format!("biome `{biome}`: {message}"))
            };
            let written = part.node.field("sections").map(|map| entries(map, fail)).unwrap_or_default();
            let by_key: BTreeMap<&str, &Node> =
                written.iter().map(|(key, _, node)| (key.as_str(), *node)).collect();
            for (stage, keys) in keys.iter().enumerate() {
                let Some(shape) = &sections.shapes[stage] else { continue };
                let is_shared = stages[stage].section_keys != [stages[stage].name.as_str()];
                let found = keys.iter().enumerate().find_map(|(rank, key)| {
                    let written = by_key.get(key)?;
                    copier.charge(if is_shared { written.size() } else { 0 }, &written.span)?;
                    copier.resolve(written, constants).filter(|node| rank == 0 || is_like(node, shape))
                });
                sections.nodes[stage].extend(found.map(|node| (biome.clone(), node)));
            }
            for (key, span, node) in written.iter().filter(|(key, ..)| !taken.contains(key.as_str())) {
                // It may be for another pipeline, with other constants.
                let before = copier.problems.len();
                let node = copier.resolve(node, constants);
                if !copier.is_spent() {
                    copier.problems.truncate(before);
                }
                node.into_iter().for_each(|node| sections.unused(biome, key, span, node, stages, &taken));
            }
            sections.apply_sets(biome, part, expanded, constants, copier);
        }
        sections
    }

    /// A shared biome file may hold sections for other pipelines, so only a near miss is worth a word.
    fn unused(
        &mut self,
        biome: &str,
        key: &str,
        span: &Span,
        node: Node,
        stages: &[Placed],
        taken: &BTreeSet<&str>,
    ) {
        let namesake = stages.iter().position(|stage| stage.name == key || stage.known_as == key);
        if namesake.is_none() {
            self.orphans.push((key.to_owned(), span.clone(), node));
        }
        let reason = match (
            namesake.map(|stage| (&stages[stage], &self.shapes[stage])),
            nearest_name(key, taken.iter().copied()),
        ) {
            (Some((Placed { section_keys, .. }, Some(_))), _) => match section_keys.first() {
                Some(own) => format!("that stage's sections have the key `{own}`"),
                None => return,
            },
            (_, Some(nearest)) => format!("there is no such stage that takes one; did you mean `{nearest}`?"),
            // One that has been renamed has nothing to do with its new name's sections.
            (Some((stage, None)), None) if stage.kind.is_some() && stage.known_as == key => {
                "that stage takes none".to_owned()
            }
            _ => return,
        };
        self.warnings.push(span.problem(format!("biome `{biome}`: section `{key}` is not used: {reason}")));
    }

    fn apply_sets(
        &mut self,
        biome: &str,
        part: &Part,
        expanded: &Expanded,
        constants: &Bindings,
        copier: &mut Copier,
    ) {
        for (set, target) in &part.sets {
            let path = target.section.clone() + &target.rest;
            let names = || {
                expanded
                    .stages
                    .iter()
                    .chain(expanded.uses.iter().map(|it| &it.placed))
                    .map(|it| it.name.as_str())
            };
            let (name, rest) = split(&path, names());
            let stage = expanded.maker(name).filter(|_| !rest.starts_with('/'));
            match stage.map(|stage| (stage, &self.shapes[stage])) {
                Some((stage, Some(shape))) => {
                    let node =
                        self.nodes[stage].entry(biome.to_owned()).or_insert_with(|| Node::empty(shape));
                    set.apply(node, Some(shape), rest, copier, constants);
                }
                // A stage of an unknown kind is reported as that.
                Some((stage, None)) if expanded.stages[stage].kind.is_none() => {}
                Some(_) => {
                    copier.problems.push(set.problem(&Error::new("that stage has no settings in biomes")))
                }
                None => {
                    let name = path.split(['.', '[']).next().unwrap_or_default();
                    copier.problems.push(set.problem(&Error::unknown("stage", name, names())));
                }
            }
        }
    }

    /// For each stage that has no section, the error to give if it turns out to read them: that some would fit it, and match
    /// no stage. That is what renaming a stage by hand leaves.
    pub(crate) fn strays(&self, stages: &[Placed]) -> Vec<Option<Error>> {
        let mut by_kind: BTreeMap<Option<&str>, BTreeMap<&str, &Span>> = BTreeMap::new();
        let mut stray = |number: usize| {
            let stage = &stages[number];
            let shape = self.shapes[number]
                .as_ref()
                .filter(|_| self.nodes[number].is_empty() && !stage.section_keys.is_empty())?;
            let fitting = by_kind.entry(stage.node.name()).or_insert_with(|| {
                let fits =
                    |node: &Node| Settings::read(node, shape, String::new(), &mut Vec::new()).is_some();
                let misfits: BTreeSet<&String> =
                    self.orphans.iter().filter(|(.., node)| !fits(node)).map(|(key, ..)| key).collect();
                let fitting = self.orphans.iter().rev().filter(|(key, ..)| !misfits.contains(key));
                fitting.map(|(key, span, _)| (key.as_str(), span)).collect()
            });
            let old_name = if fitting.len() > 1 { "its old name" } else { fitting.keys().next()? };
            let found: Vec<String> =
                fitting.iter().map(|(key, span)| format!("`{key}` ({})", span.place())).collect();
            Some(Error::new(format!(
                "no biome has a section for it, but {} would fit it, and no stage has that name. If it was renamed, give it `known_as: {old_name:?}`, which keeps \
                 its seed too, as `ecotone rename` does. If it is to have no sections, give it `biome_section: None`",
                found.join(" or ")
            )))
        };
        (0..stages.len()).map(&mut stray).collect()
    }
}

/// Whether a section has the right brackets. Under a key that a group's stage shares, one that has not is another pipeline's.
fn is_like(node: &Node, shape: &Shape) -> bool {
    match shape {
        Shape::Record(_) => matches!(node.body, Body::Group { .. }),
        Shape::List(_) => matches!(node.body, Body::List(_)),
        Shape::Number => matches!(node.body, Body::Literal),
        _ => true,
    }
}

/// The keys that each stage looks under. A key that is the closest of some stage's is not also one of another kind's.
fn keys(stages: &[Placed]) -> Vec<Vec<&str>> {
    let owners: BTreeMap<&str, Option<&str>> =
        stages.iter().filter_map(|it| Some((it.section_keys.first()?.as_str(), it.node.name()))).collect();
    let mut all = Vec::new();
    for stage in stages {
        let is_free = |(rank, key): &(usize, &String)| {
            *rank == 0 || owners.get(key.as_str()).is_none_or(|kind| *kind == stage.node.name())
        };
        all.push(
            stage.section_keys.iter().enumerate().filter(is_free).map(|(_, key)| key.as_str()).collect(),
        );
    }
    all
}
