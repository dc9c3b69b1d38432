//! The outputs that a view draws as ground, water and colours.

use ecotone_core::{Field, Layer};
use ecotone_engine::{Plan, Source};
use ecotone_runtime::scenery::roles::{TEXTURES, colours_of, output};

/// Which outputs are what.
pub(crate) struct Roles {
    pub(crate) ground: Option<String>,
    pub(crate) water: Option<String>,
    pub(crate) colours: Option<String>,
    pub(crate) textured: bool,
}

impl Roles {
    pub(crate) fn new(source: &dyn Source, plan: &Plan) -> Self {
        let ground = output(source, plan, Field::NAME, "height", true);
        let water =
            output(source, plan, Field::NAME, "water", false).filter(|water| Some(water) != ground.as_ref());
        let colours = colours_of(source, plan);
        Self { ground, water, textured: colours.as_deref() == Some(TEXTURES), colours }
    }

    pub(crate) fn uses(&self, name: &str) -> bool {
        [&self.ground, &self.water, &self.colours].iter().any(|role| role.as_deref() == Some(name))
    }
}
