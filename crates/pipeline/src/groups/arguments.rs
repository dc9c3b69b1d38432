//! The values of one use's inputs and parameters: as they are written, set, or left to their defaults.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use ecotone_core::Error;
use ecotone_core::shape::Shape;

use super::definition::{Definition, Parameter};
use super::expand::{Placed, Sets};
use super::vocabulary::Vocabulary;
use crate::constants::{Bindings, Copier};
use crate::link::Link;
use crate::set::split;
use crate::settings::{Settings, fields};
use crate::span::{Span, Trace};
use crate::syntax::{DEFAULT, Node};

pub(super) struct Binder<'a> {
    pub(super) placed: &'a Placed,
    pub(super) group: &'a Definition,
    pub(super) vocabulary: &'a Vocabulary,
    pub(super) constants: &'a Rc<Bindings>,
}

impl Binder<'_> {
    /// It adds what the inputs name to `links`. `None` if the use is at fault.
    pub(super) fn bind(
        &self,
        sets: &Sets<'_>,
        copier: &mut Copier,
        links: &mut Vec<Link>,
    ) -> Option<Bindings> {
        let names: Vec<&str> = self.group.parameters.iter().map(|it| it.name.as_str()).collect();
        let before = copier.problems.len();
        let written = fields(&self.placed.node, &self.group.name, &names, |span, message| {
            self.fail(copier, span, &message)
        })?;
        let sets: Vec<_> = sets
            .iter()
            .map(|(set, path)| (*set, split(path.strip_prefix('.').unwrap_or(path), std::iter::empty())))
            .collect();
        for (set, (name, _)) in sets.iter().filter(|(_, (name, _))| !names.contains(name)) {
            copier.problems.push(set.problem(&Error::unknown("field", name, names.iter().copied())));
        }
        (copier.problems.len() == before).then_some(())?;

        // In order, so that a default can name a parameter before it.
        let mut bindings = self.empty(&names);
        for parameter in &self.group.parameters {
            let member = || self.vocabulary.member(self.group, parameter);
            let given = written.get(parameter.name.as_str()).map(|node| (*node).clone());
            let mut value = given.or_else(|| copier.resolve(parameter.default.as_ref()?, &bindings));
            for (set, (_, rest)) in sets.iter().filter(|(_, (name, _))| *name == parameter.name) {
                let member = member();
                let start = || {
                    Node::parse(
                        Path::new(DEFAULT),
                        member.as_ref().and_then(|it| it.default).unwrap_or("None"),
                    )
                    .ok()
                };
                value = value.or_else(start);
                set.apply(
                    value.as_mut()?,
                    member.as_ref().map(|member| &member.shape),
                    rest,
                    copier,
                    self.constants,
                );
            }
            // `None` turns off a setting that is optional, and otherwise says what leaving it out would.
            let is_optional = || member().is_some_and(|member| matches!(member.shape, Shape::Optional(_)));
            value.take_if(|value| {
                value.span.as_str() == "None" && parameter.default.is_none() && !is_optional()
            });
            links.extend(self.links_of(parameter, value.as_ref(), copier)?);
            bindings.values.insert(parameter.name.clone(), value);
        }
        bindings.close();
        Some(bindings)
    }

    fn empty(&self, names: &[&str]) -> Bindings {
        let Self { placed, group, .. } = self;
        let used = Trace {
            at: placed.node.head().clone(),
            note: format!("`{}` is used here, as `{}`", group.name, placed.name),
        };
        let is_trial = placed.node.span.text.path == Path::new(DEFAULT);
        let unquoted = names.iter().filter(|name| group.stages.iter().all(|(stage, ..)| stage != *name));
        let outer = (!group.is_built_in).then(|| Rc::clone(self.constants));
        Bindings::within(
            outer,
            format!("{}/", placed.name),
            unquoted.map(|name| (*name).to_owned()).collect(),
            (!is_trial).then_some(used),
        )
    }

    /// What an input names. A parameter is judged where the group's stages read it.
    fn links_of(
        &self,
        parameter: &Parameter,
        value: Option<&Node>,
        copier: &mut Copier,
    ) -> Option<Vec<Link>> {
        match (value, &parameter.input) {
            (Some(node), Some(shape)) => {
                let owner = format!("stage `{}`, field `{}`", self.placed.name, parameter.name);
                Settings::read(node, shape, owner, &mut copier.problems).map(|settings| settings.links)
            }
            (None, _) if parameter.is_required() => {
                let message = format!("missing field `{}`: {}", parameter.name, parameter.doc);
                self.fail(copier, self.placed.node.head(), message.trim_end_matches([':', ' ']));
                None
            }
            _ => Some(Vec::new()),
        }
    }

    /// Reports a fault of the use, with where its group is defined.
    fn fail(&self, copier: &mut Copier, span: &Span, message: &str) {
        let defined =
            Trace { at: self.group.span.clone(), note: format!("`{}` is defined here", self.group.name) };
        let trace = span.trace.clone().or((!self.group.is_built_in).then(|| Arc::new(defined)));
        copier
            .problems
            .push(Span { trace, ..span.clone() }.problem(format!("stage `{}`: {message}", self.placed.name)));
    }
}
