//! The kinds of stage that pipelines can name.

use ecotone_core::Stage;
use ecotone_core::host::StageKind;

/// The kinds of stage that a pipeline can name.
///
/// The default one has every kind that the program links, and a stage of your own shadows a built-in of the same name.
/// So a release that adds a built-in never changes what your pipelines mean.
#[derive(Clone, Debug)]
pub struct Registry {
    /// In order of name. Two that have one name and one rank both stay, and a pipeline that names them is refused.
    kinds: Vec<&'static StageKind>,
}

impl Default for Registry {
    fn default() -> Self {
        Self::of(StageKind::all())
    }
}

impl Registry {
    /// One with no kinds.
    pub fn empty() -> Self {
        Self { kinds: Vec::new() }
    }

    /// `linked` is in order of name.
    fn of(linked: Vec<&'static StageKind>) -> Self {
        let named: Vec<(&str, &StageKind)> = linked.into_iter().map(|kind| (kind.name(), kind)).collect();
        let mut kinds = Vec::new();
        for namesakes in named.chunk_by(|a, b| a.0 == b.0) {
            let namesakes = namesakes.iter().map(|(_, kind)| *kind);
            let has_shadow = namesakes.clone().any(|kind| !kind.is_replaceable());
            kinds.extend(namesakes.filter(|kind| !(has_shadow && kind.is_replaceable())));
        }
        Self { kinds }
    }

    /// Adds a kind, in place of any that have its name. It need not be registered.
    ///
    /// This also settles which of two crates' stages of one name is meant.
    #[must_use]
    pub fn with<S: Stage>(mut self) -> Self {
        let kind = const { &StageKind::of::<S>(false) };
        self.kinds.retain(|other| other.name() != kind.name());
        self.kinds.insert(self.kinds.partition_point(|other| other.name() < kind.name()), kind);
        self
    }

    /// The kinds, in order of name.
    pub fn kinds(&self) -> &[&'static StageKind] {
        &self.kinds
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Smear, Source};

    const BUILT_IN: &StageKind = &StageKind::of::<Smear>(true);
    const OWN: &StageKind = &StageKind::of::<Smear>(false);
    const OTHER: &StageKind = &StageKind::of::<Source>(true);

    fn listed(linked: Vec<&'static StageKind>) -> Vec<(&'static str, bool)> {
        Registry::of(linked).kinds().iter().map(|kind| (kind.name(), kind.is_replaceable())).collect()
    }

    #[test]
    fn only_a_replaceable_kind_is_shadowed() {
        assert_eq!(listed(vec![BUILT_IN, OWN, OTHER]), [("Smear", false), ("Source", true)]);
        assert_eq!(listed(vec![OWN, BUILT_IN, OWN]), [("Smear", false); 2]);
    }

    #[test]
    fn a_kind_that_is_added_settles_a_tie() {
        let registry = Registry::of(vec![OWN, OWN, OTHER]).with::<Smear>();
        assert_eq!(registry.kinds().iter().map(|kind| kind.name()).collect::<Vec<_>>(), ["Smear", "Source"]);
    }
}
