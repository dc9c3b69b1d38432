//! Which of a drawing's shapes a stage takes.

use std::collections::BTreeMap;

use crate::{Feature, Input, Property, Shapes, settings};

/// Some of a drawing's shapes, such as `(kind: "ridge")`. `()` is all of them. Case does not matter.
#[settings]
#[non_exhaustive]
pub struct Selection {
    /// The drawing.
    #[setting(default_to = [Drawing])]
    pub(crate) of: Option<Input<Shapes>>,
    /// Their property `kind`.
    kind: Option<String>,
    /// Other kinds that will do as well.
    #[setting(default = [])]
    or: Vec<String>,
    /// Other properties that they must have, such as `{"name": "North Ridge"}`.
    #[setting(default = "{}")]
    with: BTreeMap<String, Property>,
}

impl Selection {
    /// The kinds that it names.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.kind.iter().chain(&self.or).map(String::as_str)
    }

    /// The same, but of some kinds if it names none.
    #[must_use]
    pub fn or_of<'a>(&self, kinds: impl IntoIterator<Item = &'a str>) -> Self {
        match self.kinds().next() {
            Some(_) => self.clone(),
            None => Self { or: kinds.into_iter().map(str::to_owned).collect(), ..self.clone() },
        }
    }

    pub(crate) fn takes(&self, feature: &Feature) -> bool {
        let has = |(name, wanted): (&String, &Property)| {
            feature.property(&name.trim().to_lowercase()).is_some_and(|own| own.is(&wanted.to_string()))
        };
        (self.kinds().next().is_none() || self.kinds().any(|kind| feature.is(kind)))
            && self.with.iter().all(has)
    }
}
