//! What a thing needs of a spot. Scattered items and ground textures choose by the same needs.

use ecotone_core::{BiomeInstances, Error, Field, Input, Instances, Range, Result, Setup, settings};

use crate::kinds::check_kind_in;

/// One condition on a spot. Unless its needs say otherwise, a thing lives above the sea.
#[settings]
#[non_exhaustive]
pub enum Need {
    /// The ground is under the sea.
    Undersea,
    /// It stands in water: a river, a lake or the sea. Rivers and lakes count where the stage is given their depth.
    Water {
        /// Metres of water.
        #[setting(min = 0)]
        depth: Range,
        /// How far beyond each end the fit fades out.
        #[setting(default = 0, min = 0)]
        soft: f32,
    },
    /// The ground's height.
    Height {
        /// Metres.
        within: Range,
        /// How far beyond each end the fit fades out.
        #[setting(default = 0, min = 0)]
        soft: f32,
    },
    /// The ground's slope.
    Slope {
        /// Degrees.
        #[setting(min = 0, max = 90)]
        within: Range,
        /// How far beyond each end the fit fades out.
        #[setting(default = 0, min = 0)]
        soft: f32,
    },
    /// The value of any field, such as moisture, wind or noise.
    Field {
        /// The field.
        of: Input<Field>,
        /// Its values.
        within: Range,
        /// How far beyond each end the fit fades out.
        #[setting(default = 0, min = 0)]
        soft: f32,
    },
    /// An instance of another layer stands nearby.
    Near {
        /// The layer.
        layer: Input<Instances>,
        /// Its kind. Without this or `or`, any.
        kind: Option<String>,
        /// Other kinds that will do as well.
        #[setting(default = [])]
        or: Vec<String>,
        /// Metres.
        #[setting(min = 0, max = 2000)]
        distance: f32,
        /// How many metres further the fit fades out.
        #[setting(default = 0, min = 0, max = 2000)]
        soft: f32,
    },
    /// It goes by the biome instance here, and is thinned to that instance's density.
    Instance {
        /// The biome instances.
        of: Input<BiomeInstances>,
        /// An option that the instance must have picked.
        chose: Option<String>,
    },
}

impl Need {
    /// Whether a thing with these needs may stand in a river or a lake.
    pub fn any_water(needs: &[Self]) -> bool {
        Self::depths(needs).is_some()
    }

    /// Whether a thing with these needs may stand under the sea, as it may if its `Height` reaches that low.
    pub fn allow_sea(needs: &[Self], sea: f32) -> bool {
        crate::habitat::min_height(needs, sea.into()) < sea.into()
    }

    /// The depths beyond which such a thing never stands.
    pub(crate) fn depths(needs: &[Self]) -> Option<Range> {
        needs.iter().find_map(|need| match need {
            Self::Water { depth, soft } => {
                Some(Range::new(depth.min - f64::from(*soft), depth.max + f64::from(*soft)))
            }
            _ => None,
        })
    }

    /// Refuses a list, in a field called `needs`, that holds a need that nothing could meet.
    pub fn check_all(needs: &[Self], setup: &Setup<'_>) -> Result<()> {
        let sea = setup.world().sea_level.map_or(f64::MAX, f64::from);
        let dry = |need: &Self| matches!(need, Self::Height { within, soft } if within.min - f64::from(*soft) > sea);
        if needs.iter().any(dry) && needs.iter().any(|need| matches!(need, Self::Undersea)) {
            return Err(Error::new(
                "nothing under the sea has that height; heights there are below the sea level",
            )
            .at("needs"));
        }
        needs.iter().enumerate().try_for_each(|(index, need)| {
            need.check(setup).map_err(|error| error.at(format!("needs[{index}]")))
        })
    }

    fn check(&self, setup: &Setup<'_>) -> Result<()> {
        match self {
            Self::Undersea if setup.world().sea_level.is_none() => {
                Err(Error::new("there is no sea; give `world` a `sea_level`"))
            }
            Self::Height { within, soft: 0.0 } | Self::Slope { within, soft: 0.0 }
                if within.min == within.max && within.max != 0.0 =>
            {
                Err(Error::new(format!(
                    "no ground is at exactly {0}; give a range, such as `(0, {0})`",
                    within.max
                ))
                .at("within"))
            }
            Self::Near { layer, kind, or, .. } => {
                let named = kind.iter().map(|kind| (kind, "kind")).chain(or.iter().map(|kind| (kind, "or")));
                named.into_iter().try_for_each(|(kind, field)| {
                    check_kind_in(setup, layer, kind).map_err(|error| error.at(field))
                })
            }
            Self::Instance { of, chose: Some(option) } => {
                let legend = setup.legend(of);
                let variants = legend.iter().map(|entry| entry.variant.as_str());
                let options: Vec<&str> = variants.filter(|option| !option.is_empty()).collect();
                match options.contains(&option.as_str()) {
                    true => Ok(()),
                    false => Err(Error::unknown("option", option, options).at("chose")),
                }
            }
            _ => Ok(()),
        }
    }
}
