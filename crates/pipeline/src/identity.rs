//! What a stage is called for its seed and in biome files, which need not be its name.

use ecotone_core::settings;
use ecotone_core::shape::{Setting, Shape};

use crate::syntax::{Body, Node};

pub(crate) const KNOWN_AS: &str = "known_as";
pub(crate) const BIOME_SECTION: &str = "biome_section";

/// What any stage, and any use of a group, can have beside its own settings.
#[settings]
pub(crate) struct AnyStage {
    /// The name that gives it its seed and its sections in biome files, in place of its own. `ecotone rename` writes this.
    pub(crate) known_as: Option<String>,
    /// The key of its sections in biome files. `None` says that it has none.
    pub(crate) biome_section: Option<String>,
}

/// The name that a stage is written to be known as.
pub(crate) fn known_as(stage: &Node) -> Option<String> {
    stage.field(KNOWN_AS)?.text()
}

/// Has a stage that takes another's place known as that one was, unless it says otherwise.
pub(crate) fn inherit_known_as(stage: &mut Node, earlier: &Node) {
    if stage.field(KNOWN_AS).is_none()
        && let (Body::Group { fields, .. }, Body::Group { fields: inherited, .. }) =
            (&mut stage.body, &earlier.body)
    {
        fields.extend(inherited.iter().find(|(key, _)| key.as_str() == KNOWN_AS).cloned());
    }
}

/// Whether a field of a stage is one of [`AnyStage`]'s. A kind that has a setting of that name keeps it.
pub(crate) fn is_common(field: &str, settings: Option<&Shape>) -> bool {
    let is_own =
        matches!(settings, Some(Shape::Record(record)) if record.members.iter().any(|it| it.name == field));
    [KNOWN_AS, BIOME_SECTION].contains(&field) && !is_own
}

/// Takes those fields out of a stage, as a record of their own.
pub(crate) fn take_common(stage: &mut Node, settings: Option<&Shape>) -> Node {
    let mut common = Node::empty(&AnyStage::shape());
    if let (Body::Group { fields, .. }, Body::Group { fields: taken, .. }) =
        (&mut stage.body, &mut common.body)
    {
        taken.extend(fields.extract_if(.., |(key, _)| is_common(key.as_str(), settings)));
    }
    common
}
