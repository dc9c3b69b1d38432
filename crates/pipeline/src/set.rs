//! Puts one value in place of another, by its path: a pipeline's `set`, and `--set`.

use std::path::Path;

use ecotone_core::shape::{Form, Record, Shape};
use ecotone_core::{Error, Result};

use crate::constants::{Bindings, Copier};
use crate::identity::known_as;
use crate::parts::{Parts, Target, is_boundary};
use crate::span::{Problem, Span};
use crate::syntax::{Body, DEFAULT, Node};

/// What stands for the file of a value that is in none.
const TYPED: &str = "--set";

/// A value to put in place of the one at a path.
#[derive(Clone)]
pub struct Set {
    /// Such as `trees.items[oak].spacing`, `north/eroded.depth`, `meadow:trees.strays` or `world.step`.
    path: String,
    pub(crate) key: Span,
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
        Self { path, key: key.clone(), value: NewValue::Written(node.clone()) }
    }

    pub(crate) fn written_value(&self) -> Option<&Node> {
        if let NewValue::Written(node) = &self.value { Some(node) } else { None }
    }

    pub(crate) fn problem(&self, error: &Error) -> Problem {
        self.key.problem(format!("cannot set `{}`: {error}", self.path))
    }

    /// The part that its path starts in.
    pub(crate) fn target(&self, parts: &Parts) -> Result<Target> {
        let names = |field: &str| parts.of(field).map(|(name, _)| name.as_str());
        let is_biome = |name: &&str| self.path.strip_prefix(name).is_some_and(|rest| rest.starts_with(':'));
        let biome = names("biomes").filter(is_biome).max_by_key(|name| name.len());
        let path = &self.path[biome.map_or(0, |name| name.len() + 1)..];

        // A stage that has been renamed still answers to the name that it is known as.
        let former: Vec<(String, &str)> =
            parts.of("stages").filter_map(|(name, it)| Some((known_as(&it.node)?, name.as_str()))).collect();
        let (name, rest) =
            split(path, names("stages").chain(former.iter().map(|(former, _)| former.as_str())));
        let stage =
            names("stages").find(|own| *own == name).or(former.iter().find(|it| it.0 == name).map(|it| it.1));
        let target = |field: &'static str, part: &str, section: &str| {
            Ok(Target { field, name: part.to_owned(), section: section.to_owned(), rest: rest.to_owned() })
        };
        match (stage, biome, name.split_once(':')) {
            (Some(stage), Some(biome), _) => target("biomes", biome, stage),
            (Some(stage), None, _) => target("stages", stage, ""),
            (None, None, _) if names("constants").any(|own| own == name) => target("constants", name, ""),
            (None, None, _) if name == "world" && parts.lone("world").is_some() => target("world", "", ""),
            (None, None, _) if name == "world" => Err(Error::new("there is no `world`")),
            (None, None, _) if name == "seed" => {
                Err(Error::new("give it as the field `seed`, or with --seed"))
            }
            (None, None, Some((biome, _))) => Err(Error::unknown("biome", biome, names("biomes"))),
            (None, ..) => {
                Err(Error::unknown("stage", name, names("stages").chain(names("constants")).chain(["world"])))
            }
        }
    }

    /// Puts it in a value, where the rest of its path leads. With no `shape`, that goes by what is written there.
    pub(crate) fn apply(
        &self,
        node: &mut Node,
        shape: Option<&Shape>,
        rest: &str,
        copier: &mut Copier,
        constants: &Bindings,
    ) {
        let found = match shape {
            Some(shape) => follow(node, shape, rest).map(|(node, shape)| (node, shape.clone())),
            None => follow_written(node, rest),
        };
        match found.and_then(|(node, shape)| Ok((node, self.node(&shape, constants)?))) {
            Ok((node, new)) => copier
                .resolve(&new, constants)
                .into_iter()
                .for_each(|new| *node = Node { is_moved: true, ..new }),
            Err(error) => copier.problems.push(self.problem(&error)),
        }
    }

    /// A shell takes the quotes off a text, so one that was typed needs none.
    fn node(&self, shape: &Shape, constants: &Bindings) -> Result<Node> {
        let text = match &self.value {
            NewValue::Written(node) => return Ok(node.clone()),
            NewValue::Typed(text) => text.trim(),
        };
        let parse = |text: &str| Node::parse(Path::new(TYPED), text).map_err(|it| Error::new(it.message));
        match shape {
            _ if text.starts_with('"') => parse(text),
            Shape::Optional(inner) if text != "None" => self.node(inner, constants),
            Shape::Param | Shape::Property if text.parse::<f64>().is_ok() => parse(text),
            Shape::Param | Shape::Colour if constants.get(text).is_some() => parse(text),
            // Rust's escapes are RON's.
            Shape::Text
            | Shape::Property
            | Shape::Expression
            | Shape::Colour
            | Shape::File
            | Shape::Input(_)
            | Shape::Param => parse(&format!("{text:?}")),
            _ => parse(text),
        }
    }
}

/// The part of a value that a path leads to, and its shape. What is left out on the way is added.
fn follow<'n, 's>(node: &'n mut Node, shape: &'s Shape, rest: &str) -> Result<(&'n mut Node, &'s Shape)> {
    if rest.is_empty() {
        return Ok((node, shape));
    }
    match (shape, rest.strip_prefix('.')) {
        (Shape::Optional(inner), _) => {
            if node.span.as_str() == "None" {
                *node = Some(Node::empty(inner))
                    .filter(|_| matches!(**inner, Shape::Map(_) | Shape::Record(_)))
                    .ok_or_else(|| Error::new("it is not given yet, so set all of it"))?;
            }
            follow(node, inner, rest)
        }
        (Shape::Record(record), _) => member(node, record, rest),
        (Shape::Choice { variants, .. }, _) => {
            let variant = variants.iter().find(|variant| node.name() == Some(variant.name));
            member(node, variant.ok_or_else(no_parts)?, rest)
        }
        (Shape::Map(inner), Some(path)) => {
            let (key, rest) = split_key(node, path);
            follow(entry(node, key, inner).ok_or_else(no_parts)?, inner, rest)
        }
        (Shape::List(inner) | Shape::Pair(inner), _) => {
            item(node, rest).and_then(|(_, item, rest)| follow(item, inner, rest))
        }
        (Shape::Range | Shape::Sides, None) if node.number().is_none() => {
            item(node, rest).and_then(|(_, item, rest)| follow(item, &Shape::Number, rest))
        }
        _ => Err(no_parts()),
    }
}

fn member<'n, 's>(node: &'n mut Node, record: &'s Record, rest: &str) -> Result<(&'n mut Node, &'s Shape)> {
    if record.form == Form::Positional {
        let (number, item, rest) = item(node, rest)?;
        return follow(item, &record.members.get(number).ok_or_else(no_parts)?.shape, rest);
    }
    let (name, rest) = split(rest.strip_prefix('.').ok_or_else(no_parts)?, std::iter::empty());
    let unknown = || Error::unknown("field", name, record.members.iter().map(|member| member.name));
    let member = record.members.iter().find(|member| member.name == name).ok_or_else(unknown)?;
    follow(field(node, name, member.default.unwrap_or("None")).ok_or_else(no_parts)?, &member.shape, rest)
}

/// As [`follow`], in a constant, which has no shape until it is used. All that matters of one is whether a text needs quotes.
fn follow_written<'n>(node: &'n mut Node, rest: &str) -> Result<(&'n mut Node, Shape)> {
    let (inner, rest) = match rest.strip_prefix('.') {
        None if rest.is_empty() => {
            let shape = if node.text().is_some() { Shape::Text } else { Shape::Nothing };
            return Ok((node, shape));
        }
        None => item(node, rest).map(|(_, item, rest)| (item, rest))?,
        Some(path) => {
            let (key, rest) = split_key(node, path);
            // Only the last name may be new, or a path could nest the value without end.
            let is_there = node.field(key).is_some()
                || pairs(node).iter().any(|(own, _)| own.text().is_some_and(|own| own == key));
            let inner = match &node.body {
                _ if !is_there && !rest.is_empty() => None,
                Body::Map(_) => entry(node, key, &Shape::Nothing),
                _ => field(node, key, "()"),
            };
            (inner.ok_or_else(no_parts)?, rest)
        }
    };
    follow_written(inner, rest)
}

fn no_parts() -> Error {
    Error::new("the value that is there has no such part")
}

fn stand_in(text: &str) -> Result<Node> {
    Node::parse(Path::new(DEFAULT), text).map_err(|problem| Error::new(problem.message))
}

/// A path's first name and its rest. A name that is `known` may hold dots.
pub(crate) fn split<'a, 'k>(path: &'a str, known: impl Iterator<Item = &'k str>) -> (&'a str, &'a str) {
    let longest = known.filter(|name| path.strip_prefix(name).is_some_and(is_boundary)).map(str::len).max();
    path.split_at(longest.or(path.find(['.', '[', '/'])).unwrap_or(path.len()))
}

/// As [`split`], by a map's keys.
fn split_key<'a>(map: &Node, path: &'a str) -> (&'a str, &'a str) {
    let keys: Vec<String> = pairs(map).iter().filter_map(|(key, _)| key.text()).collect();
    // A new key may hold a slash.
    let first = path.split(['.', '[']).next().unwrap_or_default();
    split(path, keys.iter().map(String::as_str).chain([first]))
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
