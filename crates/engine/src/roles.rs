//! Which of some outputs is the ground, which the water, and so on. Edits, pictures, exports and questions all ask here.
//!
//! Each output has at most one [`Claim`] to a role, which the graph works out and a world folder stores. The strongest
//! claim among the outputs at hand wins.

use ecotone_core::{Field, Layer, Role};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Why a layer has a role, from the strongest reason to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Basis {
    /// The pipeline's `roles` say so.
    Stated,
    /// Its output has the role's own name, such as `height`.
    Named,
    /// Things are scattered on it.
    StoodOn,
    /// Its stage says so.
    Declared,
    /// A stage reads it in that role, or it is made from a ground.
    Used,
    /// It has the right layer type, and nothing else is known.
    Type,
}

/// An output's claim to a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub(crate) role: Role,
    pub(crate) basis: Basis,
    /// How many outputs with as good a claim are made from it, or repeat it. The last of a chain is the finished one.
    pub(crate) successors: usize,
}

impl Claim {
    pub(crate) fn new(role: Role, basis: Basis) -> Self {
        Self { role, basis, successors: 0 }
    }

    /// The claim of an output whose stage declares a role.
    pub fn declared(role: Role) -> Self {
        Self::new(role, Basis::Declared)
    }

    /// The claim of an output of which only the name and the layer type are known.
    pub fn plain(name: &str, layer: &str) -> Option<Self> {
        Self::named(name, layer).or_else(|| Self::of_type(layer))
    }

    pub(crate) fn named(name: &str, layer: &str) -> Option<Self> {
        let role =
            Role::ALL.into_iter().find(|role| role.output_name() == Some(name) && role.layer() == layer)?;
        Some(Self::new(role, Basis::Named))
    }

    /// A field may be the ground, and class weights the biomes. Paths and instances could be anything.
    pub(crate) fn of_type(layer: &str) -> Option<Self> {
        let role = Role::ALL.into_iter().find(|role| !role.is_shared() && role.layer() == layer)?;
        Some(Self::new(role, Basis::Type))
    }

    /// What it claims.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The lowest wins.
    fn rank(&self) -> (Basis, usize) {
        (self.basis, self.successors)
    }
}

/// The outputs that play each [`Role`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roles {
    /// The strongest first, and equals in the order that they were given.
    claims: Vec<(String, Claim)>,
    /// Every field, whether or not it has a role.
    fields: Vec<String>,
}

impl Roles {
    /// The roles among some outputs, each given with its layer type's name and its claim.
    pub(crate) fn resolve<'a>(outputs: impl Iterator<Item = (&'a str, &'a str, Option<Claim>)>) -> Self {
        let mut roles = Self::default();
        for (name, layer, claim) in outputs {
            roles.claims.extend(claim.map(|claim| (name.to_owned(), claim)));
            roles.fields.extend((layer == Field::NAME).then(|| name.to_owned()));
        }
        roles.claims.sort_by_key(|(_, claim)| claim.rank());
        roles
    }

    /// The output that plays a role, or an error that names two which could. Use this where a wrong guess would do harm.
    pub fn sole(&self, role: Role) -> Result<Option<&str>> {
        let mut claimants = self.claimants(role);
        match (claimants.next(), claimants.next()) {
            (Some((first, claim)), Some((second, rival))) if claim.rank() == rival.rank() => {
                let role = role.name();
                Err(Error::Request(format!(
                    "`{first}` and `{second}` could each be the {role}; say which in the pipeline, with `roles: {{{role:?}: \"its name\"}}`"
                )))
            }
            (best, _) => Ok(best.map(|(name, _)| name.as_str())),
        }
    }

    /// The output that plays a role. Of several that could, it is the first, which will do for a picture.
    pub fn get(&self, role: Role) -> Option<&str> {
        self.claimants(role).next().map(|(name, _)| name.as_str())
    }

    /// [`Roles::get`], as a name to keep.
    pub fn output(&self, role: Role) -> Option<String> {
        self.get(role).map(str::to_owned)
    }

    /// Whether there is an output for a role.
    pub fn has(&self, role: Role) -> bool {
        self.get(role).is_some()
    }

    /// [`Roles::sole`], if the pipeline or the output's stage says that it has the role.
    pub fn certain(&self, role: Role) -> Option<&str> {
        let (_, claim) = self.claimants(role).next()?;
        self.sole(role).ok()?.filter(|_| claim.basis <= Basis::Declared)
    }

    /// The role that an output claims.
    pub fn of(&self, output: &str) -> Option<Role> {
        self.claims.iter().find(|(name, _)| name == output).map(|(_, claim)| claim.role)
    }

    /// The only field, if it has no role.
    pub fn lone_field(&self) -> Option<&str> {
        let [field] = &self.fields[..] else { return None };
        self.of(field).is_none().then_some(field)
    }

    /// The field that pictures shade: the ground, or else the first of any meaning.
    pub fn relief(&self) -> Option<String> {
        self.output(Role::Ground).or_else(|| self.fields.first().cloned())
    }

    /// The class weights that colour the ground: its textures, or else its biomes.
    pub fn colours(&self) -> Option<&str> {
        self.get(Role::Textures).or(self.get(Role::Biomes))
    }

    /// The water that a picture lays over its relief. A picture of the water alone has none.
    pub fn water_over_relief(&self) -> Option<&str> {
        self.get(Role::Water).filter(|water| Some(*water) != self.relief().as_deref())
    }

    fn claimants(&self, role: Role) -> impl Iterator<Item = &(String, Claim)> {
        self.claims.iter().filter(move |(_, claim)| claim.role == role)
    }
}

#[cfg(test)]
mod tests {
    use ecotone_core::Weights;

    use super::*;

    fn plain(outputs: &[(&'static str, &'static str)]) -> Roles {
        Roles::resolve(outputs.iter().map(|(name, layer)| (*name, *layer, Claim::plain(name, layer))))
    }

    #[test]
    fn a_name_claims_its_role_only_with_the_right_type() {
        let roles = plain(&[("biomes", Field::NAME), ("height", Field::NAME), ("zones", Weights::NAME)]);
        assert_eq!(roles.certain(Role::Ground), Some("height"));
        assert_eq!((roles.get(Role::Biomes), roles.certain(Role::Biomes)), (Some("zones"), None));
        assert_eq!((roles.colours(), roles.get(Role::Water)), (Some("zones"), None));
    }

    #[test]
    fn water_can_be_pictured_alone_but_is_never_the_ground() {
        let roles = plain(&[("water", Field::NAME)]);
        assert_eq!((roles.get(Role::Ground), roles.relief().as_deref()), (None, Some("water")));
        assert_eq!(roles.water_over_relief(), None);
        let roles = plain(&[("holes", Field::NAME), ("terrain", Field::NAME)]);
        assert_eq!(roles.sole(Role::Ground).unwrap(), Some("terrain"));
    }
}
