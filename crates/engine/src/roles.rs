//! What each output is to the world: its ground, its water, and so on.
//!
//! This is the only place that gives meaning to an output's name. Edits, pictures, exports and questions all ask here.

use ecotone_core::{BiomeInstances, Field, Layer, Seasons, Slice, Volume, Weights};

/// A part that one output plays in a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The ground's height: `height`, or else the first field that is not the water or the holes.
    Ground,
    /// The field that pictures shade: `height`, or else the first field of any meaning.
    Relief,
    /// The water's depth: `water`.
    Water,
    /// Where the ground is open to a cave: `holes`.
    Holes,
    /// The biomes: `biomes`, or else the first class weights.
    Biomes,
    /// The ground's paint: `textures`.
    Textures,
    /// The first volume.
    Volume,
    /// The first seasons.
    Seasons,
    /// The first biome instances.
    BiomeInstances,
    /// The first class weights with levels.
    DeepBiomes,
    /// The first biome instances with levels.
    DeepBiomeInstances,
}

impl Role {
    /// The name by which an output claims it; empty if none does.
    pub fn name(self) -> &'static str {
        RULES.iter().find(|rule| rule.role == self).and_then(|rule| rule.name).unwrap_or_default()
    }
}

/// How a role finds its output among those of its layer type.
struct Rule {
    role: Role,
    layer: &'static str,
    /// The name that claims it.
    name: Option<&'static str>,
    /// If nothing claims it, the first output is taken that has none of these roles. `None` if no output is.
    fallback: Option<&'static [Role]>,
}

/// Each role comes after those that its fallback names.
const RULES: [Rule; 11] = [
    Rule { role: Role::Water, layer: Field::NAME, name: Some("water"), fallback: None },
    Rule { role: Role::Holes, layer: Field::NAME, name: Some("holes"), fallback: None },
    Rule {
        role: Role::Ground,
        layer: Field::NAME,
        name: Some("height"),
        fallback: Some(&[Role::Water, Role::Holes]),
    },
    Rule { role: Role::Relief, layer: Field::NAME, name: Some("height"), fallback: Some(&[]) },
    Rule { role: Role::Biomes, layer: Weights::NAME, name: Some("biomes"), fallback: Some(&[]) },
    Rule { role: Role::Textures, layer: Weights::NAME, name: Some("textures"), fallback: None },
    Rule { role: Role::Volume, layer: Volume::NAME, name: None, fallback: Some(&[]) },
    Rule { role: Role::Seasons, layer: Seasons::NAME, name: None, fallback: Some(&[]) },
    Rule { role: Role::BiomeInstances, layer: BiomeInstances::NAME, name: None, fallback: Some(&[]) },
    Rule { role: Role::DeepBiomes, layer: Weights::STACK, name: None, fallback: Some(&[]) },
    Rule { role: Role::DeepBiomeInstances, layer: BiomeInstances::STACK, name: None, fallback: Some(&[]) },
];

/// The output that plays each [`Role`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roles(Vec<Holder>);

#[derive(Clone, Debug, PartialEq)]
struct Holder {
    role: Role,
    output: String,
    is_claimed: bool,
}

impl Roles {
    /// The roles among some outputs, each given with its layer type's name.
    pub(crate) fn resolve(outputs: &[(&str, &str)]) -> Self {
        let mut roles = Self::default();
        for rule in RULES {
            let fitting = || outputs.iter().filter(|(_, layer)| *layer == rule.layer).map(|(name, _)| *name);
            let claimant = fitting().find(|name| Some(*name) == rule.name);
            let stand_in = rule.fallback.and_then(|taken| {
                fitting().find(|name| taken.iter().all(|role| roles.get(*role) != Some(name)))
            });
            if let Some(output) = claimant.or(stand_in) {
                roles.0.push(Holder {
                    role: rule.role,
                    output: output.to_owned(),
                    is_claimed: claimant.is_some(),
                });
            }
        }
        roles
    }

    /// The output that plays a role.
    pub fn get(&self, role: Role) -> Option<&str> {
        self.holder(role).map(|holder| holder.output.as_str())
    }

    /// [`Roles::get`], as a name to keep.
    pub fn output(&self, role: Role) -> Option<String> {
        self.get(role).map(str::to_owned)
    }

    /// Whether there is an output for a role.
    pub fn has(&self, role: Role) -> bool {
        self.holder(role).is_some()
    }

    /// The output that plays a role, if its name says so. Use this where a wrong guess would do harm.
    pub fn claimed(&self, role: Role) -> Option<&str> {
        self.holder(role).filter(|holder| holder.is_claimed).map(|holder| holder.output.as_str())
    }

    /// The class weights that colour the ground: its textures, or else its biomes.
    pub fn colours(&self) -> Option<&str> {
        self.get(Role::Textures).or(self.get(Role::Biomes))
    }

    /// The water that a picture lays over its relief. A picture of the water alone has none.
    pub fn water_over_relief(&self) -> Option<&str> {
        self.get(Role::Water).filter(|water| Some(*water) != self.get(Role::Relief))
    }

    fn holder(&self, role: Role) -> Option<&Holder> {
        self.0.iter().find(|holder| holder.role == role)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_claims_its_role_only_with_the_right_type() {
        let roles =
            Roles::resolve(&[("biomes", Field::NAME), ("height", Field::NAME), ("zones", Weights::NAME)]);
        assert_eq!(roles.claimed(Role::Ground), Some("height"));
        assert_eq!((roles.get(Role::Biomes), roles.claimed(Role::Biomes)), (Some("zones"), None));
        assert_eq!((roles.colours(), roles.get(Role::Water)), (Some("zones"), None));
    }

    #[test]
    fn water_can_be_pictured_alone_but_is_never_the_ground() {
        let roles = Roles::resolve(&[("water", Field::NAME)]);
        assert_eq!((roles.get(Role::Ground), roles.get(Role::Relief)), (None, Some("water")));
        assert_eq!(roles.water_over_relief(), None);
        let roles = Roles::resolve(&[("holes", Field::NAME), ("terrain", Field::NAME)]);
        assert_eq!(roles.get(Role::Ground), Some("terrain"));
    }
}
