//! Puts one value in place of another, by its path: a pipeline's `set`, and `--set`.

use std::path::Path;

use ecotone_core::host::StageKind;
use ecotone_core::shape::{Form, Record, Setting, Shape};
use ecotone_core::{Error, Result};

use crate::parts::{Parts, Target, is_boundary};
use crate::span::Span;
use crate::syntax::{Body, DEFAULT, Node};
use crate::world::WorldSettings;

/// What stands for the file of a value that is in none.
const TYPED: &str = "--set";

/// A value to put in place of the one at a path.
#[derive(Clone)]
pub struct Set {
    /// Such as `trees.items[oak].spacing`, `meadow:trees.strays` or `world.step`.
    path: String,
    key: Span,
    value: NewValue,
}

#[derive(Clone)]
enum NewValue {
    Written(Node),
    Typed(String),
}

impl Set {
    /// One that was typed on a command line, where a text needs no quotes.
    pub fn typed(path: String, value: String) -> Self {
        Self { key: Span::whole(Path::new(TYPED), &path), path, value: NewValue::Typed(value) }
    }

    pub(crate) fn written(path: String, key: &Span, node: &Node) -> Self {
        let node = Node { set_as: Some(path.as_str().into()), ..node.clone() };
        Self { path, key: key.clone(), value: NewValue::Written(node) }
    }

    /// `None` if it added a problem, or its stage is at fault.
    pub(crate) fn apply(&self, parts: &mut Parts, kinds: &[&'static StageKind]) -> Option<Target> {
        let fault = |error: Error| self.key.problem(format!("cannot set `{}`: {error}", self.path));
        self.find(parts, kinds).map_err(|error| parts.problems.push(fault(error))).ok()?
    }

    fn find(&self, parts: &mut Parts, kinds: &[&'static StageKind]) -> Result<Option<Target>> {
        let biomes = || parts.of("biomes").map(|(name, _)| name.as_str());
        let is_biome = |name: &&str| self.path.strip_prefix(name).is_some_and(|rest| rest.starts_with(':'));
        let biome = biomes().filter(is_biome).max_by_key(|name| name.len()).map(str::to_owned);
        let path = &self.path[biome.as_ref().map_or(0, |name| name.len() + 1)..];
        let stages = || parts.of("stages").map(|(name, _)| name.as_str());
        let (name, rest) = split(path, stages());
        let target = |field: &'static str, part: &str, section: &str| {
            Some(Target { field, name: part.to_owned(), section: section.to_owned(), rest: rest.to_owned() })
        };
        let Some((_, stage)) = parts.of("stages").find(|(own, _)| *own == name) else {
            return match (name.split_once(':'), &biome) {
                (None, None) if name == "world" => match parts.node_mut("world", "") {
                    Some(world) => {
                        self.place(world, &WorldSettings::shape(), rest).map(|()| target("world", "", ""))
                    }
                    None => Err(Error::new("there is no `world`")),
                },
                (None, None) if name == "seed" => {
                    Err(Error::new("give it as the field `seed`, or with --seed"))
                }
                (Some((biome, _)), None) => Err(Error::unknown("biome", biome, biomes())),
                _ => Err(Error::unknown("stage", name, stages().chain(["world"]))),
            };
        };
        // A stage of an unknown kind is reported as that.
        let Some(kind) = kinds.iter().find(|it| stage.node.name() == Some(it.name())) else {
            return Ok(None);
        };
        let (node, shape) = match &biome {
            Some(_) if kind.section() == Shape::Nothing => {
                return Err(Error::new("that stage has no settings in biomes"));
            }
            Some(biome) => {
                let sections = parts.node_mut("biomes", biome).and_then(|it| field(it, "sections", "{}"));
                (sections.and_then(|sections| entry(sections, name, &kind.section())), kind.section())
            }
            None => (parts.node_mut("stages", name), kind.settings()),
        };
        self.place(node.ok_or_else(no_parts)?, &shape, rest)?;
        Ok(biome.as_ref().map_or_else(|| target("stages", name, ""), |biome| target("biomes", biome, name)))
    }

    /// Follows the rest of the path into a value.
    fn place(&self, node: &mut Node, shape: &Shape, rest: &str) -> Result<()> {
        if rest.is_empty() {
            *node = self.node(shape)?;
            return Ok(());
        }
        match (shape, rest.strip_prefix('.')) {
            (Shape::Optional(inner), _) => {
                if node.span.as_str() == "None" {
                    *node = Some(Node::empty(inner))
                        .filter(|_| matches!(**inner, Shape::Map(_) | Shape::Record(_)))
                        .ok_or_else(|| Error::new("it is not given yet, so set all of it"))?;
                }
                self.place(node, inner, rest)
            }
            (Shape::Record(record), _) => self.member(node, record, rest),
            (Shape::Choice { variants, .. }, _) => {
                let variant = variants.iter().find(|variant| node.name() == Some(variant.name));
                self.member(node, variant.ok_or_else(no_parts)?, rest)
            }
            (Shape::Map(inner), Some(path)) => {
                let keys: Vec<String> = pairs(node).iter().filter_map(|(key, _)| key.text()).collect();
                let (key, rest) = split(path, keys.iter().map(String::as_str));
                self.place(entry(node, key, inner).ok_or_else(no_parts)?, inner, rest)
            }
            (Shape::List(inner) | Shape::Pair(inner), _) => {
                item(node, rest).and_then(|(_, item, rest)| self.place(item, inner, rest))
            }
            (Shape::Range | Shape::Sides, None) if node.number().is_none() => {
                item(node, rest).and_then(|(_, item, rest)| self.place(item, &Shape::Number, rest))
            }
            _ => Err(no_parts()),
        }
    }

    fn member(&self, node: &mut Node, record: &Record, rest: &str) -> Result<()> {
        if record.form == Form::Positional {
            let (number, item, rest) = item(node, rest)?;
            return self.place(item, &record.members.get(number).ok_or_else(no_parts)?.shape, rest);
        }
        let (name, rest) = split(rest.strip_prefix('.').ok_or_else(no_parts)?, std::iter::empty());
        let unknown = || Error::unknown("field", name, record.members.iter().map(|member| member.name));
        let member = record.members.iter().find(|member| member.name == name).ok_or_else(unknown)?;
        let node = field(node, name, member.default.unwrap_or("None")).ok_or_else(no_parts)?;
        self.place(node, &member.shape, rest)
    }

    /// A shell takes the quotes off a text, so one that was typed needs none.
    fn node(&self, shape: &Shape) -> Result<Node> {
        let text = match &self.value {
            NewValue::Written(node) => return Ok(node.clone()),
            NewValue::Typed(text) => text.trim(),
        };
        let parse = |text: &str| Node::parse(Path::new(TYPED), text).map_err(|it| Error::new(it.message));
        match shape {
            _ if text.starts_with('"') => parse(text),
            Shape::Optional(inner) if text != "None" => self.node(inner),
            Shape::Param if text.parse::<f64>().is_ok() => parse(text),
            // Rust's escapes are RON's.
            Shape::Text | Shape::Colour | Shape::File | Shape::Input(_) | Shape::Param => {
                parse(&format!("{text:?}"))
            }
            _ => parse(text),
        }
    }
}

fn no_parts() -> Error {
    Error::new("the value that is there has no such part")
}

fn stand_in(text: &str) -> Result<Node> {
    Node::parse(Path::new(DEFAULT), text).map_err(|problem| Error::new(problem.message))
}

/// A path's first name and its rest. A name that is `known` may hold dots.
fn split<'a, 'k>(path: &'a str, known: impl Iterator<Item = &'k str>) -> (&'a str, &'a str) {
    let longest = known.filter(|name| path.strip_prefix(name).is_some_and(is_boundary)).map(str::len).max();
    path.split_at(longest.or(path.find(['.', '['])).unwrap_or(path.len()))
}

/// A record's field, which is added as `start` if it is left out.
fn field<'a>(record: &'a mut Node, name: &str, start: &str) -> Option<&'a mut Node> {
    let Body::Group { fields, .. } = &mut record.body else { return None };
    if fields.iter().all(|(key, _)| key.as_str() != name) {
        fields.push((Span::whole(Path::new(DEFAULT), name), stand_in(start).ok()?));
    }
    fields.iter_mut().find(|(key, _)| key.as_str() == name).map(|(_, value)| value)
}

fn pairs(map: &Node) -> &[(Node, Node)] {
    if let Body::Map(pairs) = &map.body { pairs } else { &[] }
}

/// A map's entry, which is added empty if it is left out.
fn entry<'a>(map: &'a mut Node, key: &str, shape: &Shape) -> Option<&'a mut Node> {
    let found = pairs(map).iter().position(|(own, _)| own.text().is_some_and(|own| own == key));
    let Body::Map(pairs) = &mut map.body else { return None };
    let at = found.unwrap_or(pairs.len());
    if found.is_none() {
        pairs.push((stand_in(&format!("{key:?}")).ok()?, Node::empty(shape)));
    }
    Some(&mut pairs[at].1)
}

/// The item that `[2]` or `[oak]` means, with its number and the rest of the path.
fn item<'a, 'p>(list: &'a mut Node, path: &'p str) -> Result<(usize, &'a mut Node, &'p str)> {
    let expected = || Error::new("expected an item's number from 0, or its name, in square brackets");
    let (name, rest) = path.strip_prefix('[').and_then(|path| path.split_once(']')).ok_or_else(expected)?;
    let (Body::List(items) | Body::Group { values: items, .. }) = &mut list.body else {
        return Err(no_parts());
    };
    let titles: Vec<Option<String>> = items.iter().map(Node::title).collect();
    let named: Vec<usize> = (0..items.len()).filter(|at| titles[*at].as_deref() == Some(name)).collect();
    let number = match (name.parse::<usize>(), &named[..]) {
        (Ok(number), _) if number < items.len() => number,
        (Ok(_), _) => return Err(Error::new(format!("there are {} items, counted from 0", items.len()))),
        (_, [one]) => *one,
        (_, []) => return Err(Error::unknown("item", name, titles.iter().flatten().map(String::as_str))),
        _ => return Err(Error::new(format!("the items {named:?} are all `{name}`; give one's number"))),
    };
    Ok((number, &mut items[number], rest))
}
