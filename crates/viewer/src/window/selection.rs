//! The stage, the season and the level that the views share.

use ecotone::{Seasons, Source};

use crate::model::SharedWorld;

/// What the user has chosen to see.
#[derive(Default)]
pub(crate) struct Selection {
    /// A stage's name, and which of its outputs is drawn in place of the whole world, if one is.
    pub(crate) stage: Option<(String, Option<usize>)>,
    pub(crate) season: Option<f64>,
    /// The height at which an output with levels is cut.
    pub(crate) level: Option<f64>,
}

impl Selection {
    /// The name that requests the chosen output.
    pub(crate) fn subject(&self, world: &SharedWorld) -> Option<String> {
        let (name, output) = self.stage.as_ref()?;
        world.stages().find(|stage| stage.name == *name)?.outputs.get((*output)?).cloned()
    }

    /// The chosen output's range of heights and the one that it is cut at, if it has levels.
    pub(crate) fn cut(&self, world: &SharedWorld) -> Option<([f64; 2], f64)> {
        let name =
            self.subject(world).filter(|name| world.layer_type(name).is_ok_and(|layer| layer.stacked))?;
        let [bottom, top] = world.heights(&name)?;
        let top = (top - world.about().step).max(bottom);
        Some(([bottom, top], self.level.unwrap_or(((bottom + top) / 2.0).round()).clamp(bottom, top)))
    }

    pub(crate) fn season(&self, world: &SharedWorld) -> Option<f64> {
        self.season.filter(|_| has_seasons(world))
    }
}

pub(crate) fn has_seasons(world: &SharedWorld) -> bool {
    world.about().outputs.iter().any(|name| world.layer_type(name).is_ok_and(|layer| layer.is::<Seasons>()))
}
