//! Where one stage names another.

use std::fmt::Display;

use ecotone_core::Role;
use ecotone_core::shape::Shape;

use crate::settings::Settings;
use crate::span::{Problem, Span};
use crate::syntax::Node;

/// A place that names another stage's output.
#[derive(Clone, Debug)]
pub struct Link {
    /// The output, as `stage` or `stage.output`.
    pub name: String,
    /// The layer type that it must have; `None` for any.
    pub layer: Option<&'static str>,
    /// The role that naming it here gives it.
    pub confers: Option<Role>,
    /// Whether it was left out, and is the default for a role.
    pub is_default: bool,
    pub(crate) span: Span,
    /// Who names it, for messages.
    pub(crate) owner: String,
}

impl Link {
    pub(crate) fn new(name: String, layer: Option<&'static str>, span: Span, owner: String) -> Self {
        Self { name, layer, confers: None, is_default: false, span, owner }
    }

    /// A link of any type, which is all of a value. `None` if it added to `problems`.
    pub(crate) fn read(node: &Node, owner: String, problems: &mut Vec<Problem>) -> Option<Self> {
        let link = Settings::read(node, &Shape::Input(""), owner, problems)?.links.pop()?;
        Some(Self { layer: None, ..link })
    }

    /// A problem that points at it, and says who names it.
    pub fn problem(&self, message: impl Display) -> Problem {
        self.span.problem(format!("{}: {message}", self.owner))
    }
}
