//! The outputs that a view draws as ground, water and colours.

use ecotone_engine::{Plan, Role, Source};

pub(crate) struct ViewOutputs {
    pub(crate) ground: Option<String>,
    pub(crate) water: Option<String>,
    pub(crate) colours: Option<String>,
    pub(crate) textured: bool,
}

impl ViewOutputs {
    pub(crate) fn new(source: &dyn Source, plan: &Plan) -> Self {
        let roles = source.roles_in(plan);
        Self {
            ground: roles.relief(),
            water: roles.water_over_relief().map(str::to_owned),
            colours: roles.colours().map(str::to_owned),
            textured: roles.has(Role::Textures),
        }
    }

    pub(crate) fn uses(&self, name: &str) -> bool {
        [&self.ground, &self.water, &self.colours].iter().any(|role| role.as_deref() == Some(name))
    }
}
