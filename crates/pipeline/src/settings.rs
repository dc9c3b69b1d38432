//! Checks written values against their shapes, and turns them into data for serde.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ecotone_core::shape::{Form, Member, Record, Setting, Shape};
use ecotone_core::{Colour, Error, Field, Layer, Role};
use serde_json::{Map, Value, json};

use crate::error::MAX_PROBLEMS;
use crate::link::Link;
use crate::slips::decimal_commas;
use crate::span::{Problem, Span};
use crate::syntax::{BACKSLASH, Body, DEFAULT, Node};
use crate::vacancy::Vacancy;

/// No setting is larger, so sums and products of a few stay finite as f32.
const MAX_MAGNITUDE: f64 = 1e12;

/// A checked value, with what it mentions.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The value, with its defaults filled in.
    pub value: Value,
    /// The outputs that it names.
    pub links: Vec<Link>,
    /// The inputs that it leaves out, and that default to roles.
    pub vacancies: Vec<Vacancy>,
    /// The field and the path of each file that it names.
    pub files: Vec<(String, PathBuf)>,
    owner: String,
    whole: Span,
    /// Where each field was written, by its path, such as `items[0].spacing`.
    spans: BTreeMap<String, Span>,
}

impl Settings {
    /// Reads `node` as `shape`. `owner` starts each message. `None` if it added to `problems`.
    pub(crate) fn read(
        node: &Node,
        shape: &Shape,
        owner: String,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let settings = Self {
            value: Value::Null,
            links: Vec::new(),
            vacancies: Vec::new(),
            files: Vec::new(),
            owner,
            whole: node.head().clone(),
            spans: BTreeMap::new(),
        };
        let mut reader = Reader { settings, problems };
        reader.settings.value = reader.value(node, shape, "", None)?;
        Some(reader.settings)
    }

    /// A value with nothing written in it, so that it is all defaults; or what it lacks.
    pub fn defaults(shape: &Shape) -> Result<Self, Error> {
        let mut problems = Vec::new();
        let read = Self::read(&Node::empty(shape), shape, "left out".to_owned(), &mut problems);
        read.ok_or_else(|| Error::new(problems.first().map_or("", |problem| &problem.message)))
    }

    /// The value as the type that its shape came from.
    pub fn parse<T: Setting>(&self) -> Result<T, Error> {
        T::deserialize(&self.value).map_err(Error::new)
    }

    /// A stage's complaint, at the field that it blames or the nearest enclosing one that was written.
    pub fn problem(&self, error: &Error) -> Problem {
        let field = error.field().unwrap_or_default();
        let ends = field.rmatch_indices(['.', '[']).map(|(end, _)| &field[..end]);
        let written = [field]
            .into_iter()
            .chain(ends)
            .filter(|path| !path.is_empty())
            .filter_map(|path| self.spans.get(path));
        let mut written = written.filter(|span| span.text.path != Path::new(DEFAULT));
        let span = written.next().unwrap_or(&self.whole);
        let narrowed = error.bytes().and_then(|bytes| within_text(span, bytes));
        narrowed.as_ref().unwrap_or(span).problem(format!("{}: {error}", self.naming(field)))
    }

    /// Puts some outputs in a vacancy, as if they had been written there.
    pub fn fill(&mut self, vacancy: &Vacancy, names: &[String]) {
        vacancy.fill(&mut self.value, names);
        for name in names {
            let link = Link::new(name.clone(), None, self.whole.clone(), self.naming(&vacancy.field));
            self.links.push(Link { is_default: true, ..link });
        }
    }

    fn naming(&self, field: &str) -> String {
        if field.is_empty() { self.owner.clone() } else { format!("{}, field `{field}`", self.owner) }
    }
}

/// The place of some bytes of a quoted text. `None` if it has escapes, which shift them.
fn within_text(quoted: &Span, bytes: Range<usize>) -> Option<Span> {
    let text: String = ron::from_str(quoted.as_str()).ok()?;
    text.get(bytes.clone())?;
    let start = quoted.as_str().find('"')? + 1;
    quoted.as_str()[start..].starts_with(&text).then(|| quoted.part(start + bytes.start..start + bytes.end))
}

/// A path that was written in a file, as one that can be opened. Either slash separates folders.
pub(crate) fn beside(span: &Span, written: &str) -> PathBuf {
    span.text.path.parent().unwrap_or(Path::new("")).join(written.replace('\\', "/"))
}

/// The entries of a `{"name": value}` map, with each name's place. Faults go to `fail`.
pub(crate) fn entries(node: &Node, mut fail: impl FnMut(&Span, String)) -> Vec<(String, &Span, &Node)> {
    let Body::Map(pairs) = &node.body else {
        fail(&node.span, format!("expected a map such as {{\"name\": ..}}, found {}", node.brief()));
        return Vec::new();
    };
    let mut named: BTreeMap<String, (&Span, &Node)> = BTreeMap::new();
    for (key, value) in pairs {
        match key.text() {
            None => fail(&key.span, format!("expected a name in quotes, found {}", key.brief())),
            Some(name) if name.trim().is_empty() => fail(&key.span, "a name cannot be blank".to_owned()),
            Some(name) => match named.get(&name) {
                Some((first, _)) => fail(&key.span, duplicate(&name, first)),
                None => drop(named.insert(name, (&key.span, value))),
            },
        }
    }
    named.into_iter().map(|(name, (span, value))| (name, span, value)).collect()
}

pub(crate) fn duplicate(name: &str, first: &Span) -> String {
    format!("duplicate name `{name}`; the first is at {}", first.place())
}

/// The fields of `Name(a: .., b: ..)`, whose name may be left out. `None` if it is something else.
pub(crate) fn fields<'a>(
    node: &'a Node,
    expected: &str,
    known: &[&'a str],
    mut fail: impl FnMut(&Span, String),
) -> Option<BTreeMap<&'a str, &'a Node>> {
    let written = match &node.body {
        Body::Group { name, values, fields }
            if values.is_empty() && ["", expected].contains(&name.as_str()) =>
        {
            fields
        }
        _ => {
            let example = known.first().map(|first| format!("{first}: ..")).unwrap_or_default();
            fail(&node.span, format!("expected `{expected}({example})`, found {}", node.brief()));
            return None;
        }
    };
    let mut found = BTreeMap::new();
    for (key, value) in written {
        if !known.contains(&key.as_str()) {
            fail(key, Error::unknown("field", key.as_str(), known.iter().copied()).to_string());
        } else if found.insert(key.as_str(), value).is_some() {
            fail(key, format!("duplicate field `{}`", key.as_str()));
        }
    }
    Some(found)
}

struct Reader<'a> {
    settings: Settings,
    problems: &'a mut Vec<Problem>,
}

/// Collects every item before giving up, so that one run reports every fault.
fn all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

impl Reader<'_> {
    fn fail<T>(&mut self, span: &Span, path: &str, message: impl Display) -> Option<T> {
        let span = if span.text.path == Path::new(DEFAULT) { &self.settings.whole } else { span };
        self.problems.push(span.problem(format!("{}: {message}", self.settings.naming(path))));
        None
    }

    fn expected<T>(&mut self, node: &Node, path: &str, what: &str) -> Option<T> {
        let is_numbers = node.items().iter().all(|item| item.number().is_some()) && !node.items().is_empty();
        let cure = decimal_commas(node.span.as_str()).next().filter(|_| is_numbers);
        let cure = cure.map(|(_, cure)| format!("; {cure}")).unwrap_or_default();
        self.fail(&node.span, path, format!("expected {what}, found {}{cure}", node.brief()))
    }

    /// `member` gives the limits of the numbers.
    fn value(&mut self, node: &Node, shape: &Shape, path: &str, member: Option<&Member>) -> Option<Value> {
        if self.problems.len() > MAX_PROBLEMS {
            return None;
        }
        self.settings.spans.entry(path.to_owned()).or_insert_with(|| node.span.clone());
        let written = node.span.as_str();
        let pair = match &node.body {
            Body::Group { name, values, .. } if name.length == 0 && values.len() == 2 => Some(values),
            _ => None,
        };
        match (shape, &node.body) {
            (Shape::Nothing, _) => Some(Value::Null),
            (Shape::Bool, _) => written
                .parse()
                .ok()
                .map(Value::Bool)
                .or_else(|| self.expected(node, path, "`true` or `false`")),
            (Shape::Number, _) => self.number(node, path, member).map(Value::from),
            (Shape::Count, _) => match self.number(node, path, member)? {
                number if number == f64::from(number as u32) => Some(Value::from(number as u32)),
                _ => self.expected(node, path, "a whole number, 0 or more"),
            },
            (Shape::Id, _) => (written.trim_matches('"').parse::<u64>().ok().map(Value::from))
                .or_else(|| self.expected(node, path, "an id with all its digits")),
            (Shape::Text, _) => self.text(node, path).map(Value::from),
            (Shape::Property, _) if node.text().is_some() => self.text(node, path).map(Value::from),
            (Shape::Property, Body::Literal) => self.number(node, path, member).map(Value::from),
            (Shape::Property, _) => (written.parse().ok().map(Value::Bool))
                .or_else(|| self.expected(node, path, "a number, a text in quotes, `true` or `false`")),
            (Shape::Expression, _) => {
                let text = self.text(node, path)?;
                let constants = node.scope.as_ref().map(|scope| scope.numbers_in(&text)).unwrap_or_default();
                Some(json!({"text": text, "constants": constants}))
            }
            (Shape::Colour, _) => match self.text(node, path)?.parse::<Colour>() {
                Ok(colour) => Some(Value::from(String::from(colour))),
                Err(error) => self.fail(&node.span, path, error),
            },
            (Shape::File, _) => match beside(&node.span, &self.text(node, path)?).to_str() {
                Some(file) if file.contains(char::is_control) => self.fail(&node.span, path, BACKSLASH),
                Some(file) => {
                    self.settings.files.push((path.to_owned(), file.into()));
                    Some(Value::from(file))
                }
                None => self.fail(&node.span, path, "the name of this file's folder is not Unicode"),
            },
            (Shape::Input(layer), _) => self.link(node, path, layer, member),
            (Shape::Param, _) if node.text().is_some() => self.link(node, path, Field::NAME, member),
            (Shape::Param, Body::Literal) => self.number(node, path, member).map(Value::from),
            (Shape::Param, _) => self.expected(node, path, "a number, or a stage's name in quotes"),
            (Shape::Range, Body::Literal) => {
                self.number(node, path, member).map(|both| json!({"min": both, "max": both}))
            }
            (Shape::Range, _) => {
                let ends = pair.or_else(|| self.expected(node, path, "a number or `(least, most)`"))?;
                match (self.number(&ends[0], path, member)?, self.number(&ends[1], path, member)?) {
                    (min, max) if min <= max => Some(json!({"min": min, "max": max})),
                    (min, max) => self.fail(
                        &node.span,
                        path,
                        format!("expected the least first, found `({min}, {max})`"),
                    ),
                }
            }
            (Shape::Sides, Body::Literal) => {
                self.number(node, path, member).map(|both| json!({"east": both, "north": both}))
            }
            (Shape::Sides, _) => {
                let sides = pair.or_else(|| self.expected(node, path, "a number or `(east, north)`"))?;
                let [east, north] = [0, 1].map(|side| self.number(&sides[side], path, member));
                Some(json!({"east": east?, "north": north?}))
            }
            (Shape::Optional(_), _) if written == "None" => Some(Value::Null),
            (Shape::Optional(inner), _) => self.value(node, inner, path, member),
            (Shape::List(inner), Body::List(items)) => {
                let read = |(index, item)| self.value(item, inner, &format!("{path}[{index}]"), member);
                all(items.iter().enumerate().map(read)).map(Value::Array)
            }
            (Shape::List(_), _) => self.expected(node, path, "a list in square brackets"),
            (Shape::Pair(inner), _) => {
                let both = pair.or_else(|| self.expected(node, path, "a pair such as `(0, 1)`"))?;
                all(both.iter().map(|item| self.value(item, inner, path, member))).map(Value::Array)
            }
            (Shape::Map(inner), _) => {
                let before = self.problems.len();
                let entries = entries(node, |span, message| _ = self.fail::<()>(span, path, message));
                let read = |(name, _, item): (String, _, _)| {
                    Some((name.clone(), self.value(item, inner, &format!("{path}.{name}"), member)?))
                };
                all(entries.into_iter().map(read))
                    .filter(|_| self.problems.len() == before)
                    .map(Value::from_iter)
            }
            (Shape::Record(record), _) => self.record(node, record, path),
            (Shape::Choice { variants, .. }, Body::Group { name, .. }) if name.length > 0 => {
                let Some(variant) = variants.iter().find(|variant| variant.name == name.as_str()) else {
                    return self.fail(
                        name,
                        path,
                        Error::unknown("choice", name.as_str(), variants.iter().map(|v| v.name)),
                    );
                };
                let members = self.record(node, variant, path)?;
                Some(if variant.form == Form::Bare {
                    json!(variant.name)
                } else {
                    json!({variant.name: members})
                })
            }
            (Shape::Choice { variants, .. }, _) => {
                let names: Vec<&str> = variants.iter().map(|variant| variant.name).collect();
                self.expected(node, path, &format!("one of `{}`, without quotes", names.join("`, `")))
            }
            _ => self.fail(
                &node.span,
                path,
                "this engine is older than the stage, and cannot read the setting",
            ),
        }
    }

    fn record(&mut self, node: &Node, record: &Record, path: &str) -> Option<Value> {
        if record.form == Form::Positional {
            let values = match &node.body {
                Body::Group { values, .. } if values.len() == record.members.len() => values,
                _ => {
                    return self.expected(
                        node,
                        path,
                        &format!("`{}(..)` with {} unnamed values", record.name, record.members.len()),
                    );
                }
            };
            let mut values = all(values
                .iter()
                .zip(&record.members)
                .map(|(item, member)| self.value(item, &member.shape, path, Some(member))))?;
            return Some(if values.len() == 1 { values.remove(0) } else { Value::Array(values) });
        }
        let before = self.problems.len();
        let known: Vec<&str> = record.members.iter().map(|member| member.name).collect();
        let written =
            fields(node, record.name, &known, |span, message| _ = self.fail::<()>(span, path, message))?;
        // A misspelt field is reported as unknown, and not also as missing.
        let spelt_right = self.problems.len() == before;
        let mut object = Map::new();
        for member in &record.members {
            let inner =
                if path.is_empty() { member.name.to_owned() } else { format!("{path}.{}", member.name) };
            let is_written = |field: &str| written.contains_key(field);
            if !member.default_to.is_empty()
                && !is_written(member.name)
                && !member.unless.is_some_and(is_written)
            {
                self.settings.vacancies.push(Vacancy::new(inner.clone(), member));
            }
            let value = match (written.get(member.name), member.default) {
                (Some(node), _) => self.value(node, &member.shape, &inner, Some(member)),
                (None, Some(default)) => match Node::parse(Path::new(DEFAULT), default) {
                    Ok(node) => self.value(&node, &member.shape, &inner, Some(member)),
                    Err(problem) => {
                        self.fail(&node.span, &inner, format!("its default: {}", problem.message))
                    }
                },
                (None, None) if matches!(member.shape, Shape::Optional(_)) || !spelt_right => None,
                (None, None) => self.fail(
                    &node.span,
                    path,
                    format!("missing field `{}`: {}", member.name, member.doc.replace('\n', " ")),
                ),
            };
            object.extend(value.map(|value| (member.name.to_owned(), value)));
        }
        (self.problems.len() == before)
            .then(|| if record.form == Form::Bare { Value::Null } else { Value::Object(object) })
    }

    fn number(&mut self, node: &Node, path: &str, member: Option<&Member>) -> Option<f64> {
        let number = node.number().or_else(|| self.expected(node, path, "a number"))?;
        let min = member.and_then(|member| member.min).unwrap_or(-MAX_MAGNITUDE);
        let max = member.and_then(|member| member.max).unwrap_or(MAX_MAGNITUDE);
        match number {
            _ if !number.is_finite() => self.expected(node, path, "a finite number"),
            _ if number < min => self.expected(node, path, &format!("at least {min}")),
            _ if number > max => self.expected(node, path, &format!("at most {max}")),
            _ => Some(number),
        }
    }

    fn text(&mut self, node: &Node, path: &str) -> Option<String> {
        node.text().or_else(|| self.expected(node, path, "a text in quotes"))
    }

    fn link(
        &mut self,
        node: &Node,
        path: &str,
        layer: &'static str,
        member: Option<&Member>,
    ) -> Option<Value> {
        let name = node.link_name().or_else(|| self.expected(node, path, "a stage's name in quotes"))?;
        if let Some(own) =
            node.text().filter(|own| node.scope.as_ref().is_some_and(|scope| scope.parameters.contains(own)))
        {
            return self.fail(
                &node.span,
                path,
                format!("`{own}` is given to the group, so write it without quotes"),
            );
        }
        let is_ground = path == Role::Ground.name() && layer == Field::NAME;
        let confers = member.and_then(|member| member.confers).or(is_ground.then_some(Role::Ground));
        let link = Link::new(name.clone(), Some(layer), node.span.clone(), self.settings.naming(path));
        self.settings.links.push(Link { confers, ..link });
        Some(Value::from(name))
    }
}
