//! Puts named values where their names stand: a pipeline's constants, and a group's arguments.
//!
//! A name without quotes is replaced by a copy of its value. In a list, a list gives its items. With fields after it, as in
//! `oak(weight: 2)`, it is a copy in which those differ. Each copy remembers both places, for messages, and each text its
//! [`Scope`], so that a stage's name means what it did where it was written.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use ecotone_core::{Error, nearest_name};

use crate::parts::{Part, Parts};
use crate::span::{Problem, Span, Trace};
use crate::syntax::{Body, Node};

/// The most values that copying may add to a pipeline. Constants that each name the last twice would double without end.
const MAX_COPIED: usize = 500_000;
/// The most brackets that a copied value may come to lie within.
const MAX_DEPTH: usize = 64;
/// A shorter word is a near miss of too many names.
const MIN_NEAR_MISS: usize = 4;
/// The most names that a word is compared with, and the most unknown names that are. Hints must not cost more than the load.
const MAX_NEAR_MISSES: usize = 200;

/// What the names in a text mean: at the top of a pipeline, or in one use of a group.
#[derive(Debug, Default)]
pub(crate) struct Scope {
    /// What comes before the names of its stages, such as `north/`.
    pub(crate) prefix: String,
    /// The group's inputs and parameters that are not also the names of its stages.
    pub(crate) parameters: BTreeSet<String>,
    /// Its names, with the value of each that is a number. They are known only once all are worked out.
    numbers: OnceLock<BTreeMap<String, Option<f64>>>,
    outer: Option<Arc<Scope>>,
}

impl Scope {
    /// The numbers that a formula's words name. One that a word nearly names is there too, for the message.
    pub(crate) fn numbers_in(&self, formula: &str) -> BTreeMap<String, Option<f64>> {
        let scopes = || {
            std::iter::successors(Some(self), |scope| scope.outer.as_deref())
                .filter_map(|it| it.numbers.get())
        };
        let words: BTreeSet<&str> = formula.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let number = |name: &str| scopes().find_map(|numbers| Some((name.to_owned(), *numbers.get(name)?)));
        let near_miss = |word: &str| {
            let names = scopes()
                .flat_map(BTreeMap::keys)
                .map(String::as_str)
                .filter(|name| name.len() >= MIN_NEAR_MISS)
                .take(MAX_NEAR_MISSES);
            number(nearest_name(word, names)?)
        };
        words.into_iter().filter_map(|word| number(word).or_else(|| near_miss(word))).collect()
    }
}

/// The values that names stand for in one scope.
#[derive(Default)]
pub(crate) struct Bindings {
    pub(crate) scope: Arc<Scope>,
    /// `None` for one that is left out. So is any field or item that is its name.
    pub(crate) values: BTreeMap<String, Option<Node>>,
    outer: Option<Rc<Bindings>>,
    /// The use of the group that these are the arguments of.
    pub(crate) trace: Option<Arc<Trace>>,
}

impl Bindings {
    /// Those of one use of a group, with no values yet. It sees `outer` too.
    pub(crate) fn within(
        outer: Option<Rc<Self>>,
        prefix: String,
        parameters: BTreeSet<String>,
        trace: Option<Trace>,
    ) -> Self {
        let scope = Scope {
            prefix,
            parameters,
            numbers: OnceLock::new(),
            outer: outer.as_ref().map(|it| Arc::clone(&it.scope)),
        };
        Self { scope: Arc::new(scope), values: BTreeMap::new(), outer, trace: trace.map(Arc::new) }
    }

    /// Lets formulas see the values, once they are all there.
    pub(crate) fn close(&self) {
        let number = |value: &Option<Node>| value.as_ref()?.number().filter(|number| number.is_finite());
        self.scope
            .numbers
            .get_or_init(|| self.values.iter().map(|(name, value)| (name.clone(), number(value))).collect());
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Option<Node>> {
        self.values.get(name).or_else(|| self.outer.as_ref()?.get(name))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().chain(self.outer.iter().flat_map(|outer| outer.values.keys())).map(String::as_str)
    }
}

/// Refuses a name that could not be written without quotes, or that RON or a stage would take for its own.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let is_word = name.starts_with(|c: char| c.is_alphabetic())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_like_a_kind = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    match is_word && !is_like_a_kind && !["true", "false", "inf"].contains(&name) {
        true => Ok(()),
        false => Err(format!(
            "`{name}` is to be written without quotes, so call it something like `snow_line` or `SNOW_LINE`"
        )),
    }
}

/// Copies values with their names replaced, and collects what goes wrong.
#[derive(Default)]
pub(crate) struct Copier {
    pub(crate) problems: Vec<Problem>,
    copied: usize,
    unknown_names: usize,
}

impl Copier {
    pub(crate) fn fail<T>(&mut self, span: &Span, message: impl std::fmt::Display) -> Option<T> {
        self.problems.push(span.problem(message));
        None
    }

    /// Counts a copy of some values. `None` once there are too many, which is said the first time.
    pub(crate) fn charge(&mut self, count: usize, span: &Span) -> Option<()> {
        let was_within = !self.is_spent();
        self.copied = self.copied.saturating_add(count);
        if was_within && self.is_spent() {
            return self.fail(span, format!("with its constants and groups written out, the pipeline is over the limit of {MAX_COPIED} more values"));
        }
        (!self.is_spent()).then_some(())
    }

    /// Copies nothing more, after a fault that would only cause others.
    pub(crate) fn give_up(&mut self) {
        self.copied = usize::MAX;
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.copied > MAX_COPIED
    }

    /// A copy of what is written, with each name replaced. `None` if it is itself a name that is left out.
    pub(crate) fn resolve(&mut self, node: &Node, bindings: &Bindings) -> Option<Node> {
        self.resolve_at(node, bindings, 0)
    }

    fn resolve_at(&mut self, node: &Node, bindings: &Bindings, depth: usize) -> Option<Node> {
        let traced = |span: &Span| Span { trace: bindings.trace.clone(), ..span.clone() };
        let body = match &node.body {
            Body::Literal => Body::Literal,
            Body::List(items) => Body::List(self.items(items, bindings, depth + 1)),
            Body::Map(pairs) => {
                let pair = |(key, value): &(Node, Node)| {
                    Some((
                        Node { span: traced(&key.span), ..key.clone() },
                        self.resolve_at(value, bindings, depth + 1)?,
                    ))
                };
                Body::Map(pairs.iter().filter_map(pair).collect())
            }
            Body::Group { name, values, fields } => Body::Group {
                name: traced(name),
                values: values
                    .iter()
                    .filter_map(|value| self.resolve_at(value, bindings, depth + 1))
                    .collect(),
                fields: fields
                    .iter()
                    .filter_map(|(key, value)| {
                        Some((traced(key), self.resolve_at(value, bindings, depth + 1)?))
                    })
                    .collect(),
            },
        };
        let scope = Some(Arc::clone(&bindings.scope));
        let own = Node {
            span: traced(&node.span),
            outer: node.outer.clone(),
            body,
            scope,
            is_moved: node.is_moved,
        };
        match node.name().filter(|name| check_name(name).is_ok()) {
            Some(name) => self.named(own, name, bindings, depth),
            None => Some(own),
        }
    }

    fn items(&mut self, written: &[Node], bindings: &Bindings, depth: usize) -> Vec<Node> {
        let mut items = Vec::new();
        let mut is_renumbered = false;
        for item in written {
            match self.resolve_at(item, bindings, depth) {
                Some(Node { body: Body::List(shared), .. }) if item.is_bare() => {
                    items.extend(shared);
                    is_renumbered = true;
                }
                Some(resolved) => items.push(resolved),
                None => is_renumbered = true,
            }
        }
        items.iter_mut().for_each(|item| item.is_moved |= is_renumbered);
        items
    }

    /// The value that a use of a name stands for. A name that means nothing is left for the reader of the setting to refuse.
    fn named(&mut self, mut written: Node, name: &str, bindings: &Bindings, depth: usize) -> Option<Node> {
        let Some(value) = bindings.get(name) else {
            self.unknown_names += 1;
            if self.unknown_names <= MAX_NEAR_MISSES && nearest_name(name, bindings.names()).is_some() {
                self.fail::<()>(&written.span, Error::unknown("name", name, bindings.names()));
            }
            return Some(written);
        };
        let mut value = self.charge(value.as_ref()?.size(), &written.span).and_then(|()| value.clone())?;
        let trace =
            Arc::new(Trace { at: written.span.part(0..name.len()), note: format!("`{name}` is used here") });
        if depth + retrace(&mut value, &trace) > MAX_DEPTH {
            return self.fail(
                &written.span,
                format!("with `{name}` written out, brackets are nested over the limit of {MAX_DEPTH} deep"),
            );
        }
        if written.is_bare() {
            return Some(Node { is_moved: true, ..value });
        }

        match (&mut written.body, value.body) {
            (
                Body::Group { name, values, fields },
                Body::Group { name: kind, values: unnamed, fields: mut inherited },
            ) if values.is_empty() && unnamed.is_empty() => {
                inherited.retain(|(key, _)| fields.iter().all(|(own, _)| own.as_str() != key.as_str()));
                fields.extend(
                    inherited.into_iter().map(|(key, value)| (key, Node { is_moved: true, ..value })),
                );
                *name = kind;
            }
            _ => {
                _ = self.fail::<()>(
                    &written.span,
                    format!("brackets after `{name}` change its named fields, as in `{name}(weight: 2)`"),
                )
            }
        }
        Some(written)
    }

    /// A pipeline's constants, each worked out after those that it names, and with its `set`s applied.
    pub(crate) fn constants(&mut self, parts: &Parts) -> Bindings {
        let mut bindings = Bindings::default();
        let mut waiting: BTreeMap<&str, (&Part, BTreeSet<&str>)> = BTreeMap::new();
        for (name, part) in parts.of("constants") {
            let mut named = BTreeSet::new();
            let written = part.sets.iter().filter_map(|(set, _)| set.written_value());
            written.chain([&part.node]).for_each(|node| gather_names(node, &mut named));
            match check_name(name) {
                Ok(()) => _ = waiting.insert(name, (part, named)),
                Err(message) => _ = self.fail::<()>(&part.key, format!("`constants`: {message}")),
            }
        }
        while let Some((first, (part, _))) = waiting.first_key_value() {
            let needs =
                |name: &str| waiting[name].1.iter().copied().find(|other| waiting.contains_key(other));
            let ready: Vec<&str> = waiting.keys().copied().filter(|name| needs(name).is_none()).collect();
            if ready.is_empty() {
                let mut path = vec![*first];
                while let Some(next) = needs(path[path.len() - 1])
                    .filter(|_| !path[..path.len() - 1].contains(&path[path.len() - 1]))
                {
                    path.push(next);
                }
                self.fail::<()>(
                    &part.key,
                    format!("`constants`: these name one another in a cycle: {}", path.join(" -> ")),
                );
                self.give_up();
                break;
            }
            for (name, (part, _)) in ready.into_iter().filter_map(|name| waiting.remove_entry(name)) {
                let mut value = self.resolve(&part.node, &bindings);
                if let Some(value) = &mut value {
                    part.sets
                        .iter()
                        .for_each(|(set, target)| set.apply(value, None, &target.rest, self, &bindings));
                }
                bindings.values.insert(name.to_owned(), value);
            }
        }
        bindings.close();
        bindings
    }
}

/// Gives every span in a value one trace, and returns the value's depth.
fn retrace(node: &mut Node, trace: &Arc<Trace>) -> usize {
    let mut spans = vec![&mut node.span];
    let children: Vec<&mut Node> = match &mut node.body {
        Body::Literal => Vec::new(),
        Body::List(items) => items.iter_mut().collect(),
        Body::Map(pairs) => pairs.iter_mut().flat_map(|(key, value)| [key, value]).collect(),
        Body::Group { name, values, fields } => {
            let (keys, named): (Vec<_>, Vec<_>) = fields.iter_mut().map(|(key, value)| (key, value)).unzip();
            spans.extend(keys.into_iter().chain([name]));
            values.iter_mut().chain(named).collect()
        }
    };
    spans.into_iter().for_each(|span| span.trace = Some(Arc::clone(trace)));
    children.into_iter().map(|child| 1 + retrace(child, trace)).max().unwrap_or(0)
}

fn gather_names<'a>(node: &'a Node, names: &mut BTreeSet<&'a str>) {
    names.extend(node.name());
    node.children().into_iter().for_each(|child| gather_names(child, names));
}
