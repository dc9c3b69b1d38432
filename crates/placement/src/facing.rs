//! Which way an item is turned.

use ecotone_core::math::libm;
use ecotone_core::{
    Context, Field, Handle, Input, Instances, Param, Paths, Reach, Rect, Result, Setup, Site, settings,
};
use ecotone_sampling::Nearby;

use crate::kinds::check_kind_in;

/// The most metres between the points by which a path is looked up.
const PATH_SPACING: f64 = 2.0;

/// What an item's +X points at. Where there is no such thing, the item is turned at random.
#[settings]
#[non_exhaustive]
pub enum Facing {
    /// The nearest path.
    Path {
        /// The roads, rivers or shores.
        of: Input<Paths>,
        /// How far it looks, in metres.
        #[setting(default = 60, min = 0, max = 2000)]
        within: f64,
    },
    /// The nearest place, or any other instance.
    Place {
        /// The layer.
        of: Input<Instances>,
        /// Its kind. Without this, any.
        kind: Option<String>,
        /// How far it looks, in metres.
        #[setting(default = 300, min = 0, max = 2000)]
        within: f64,
    },
    /// The way that the ground falls.
    Downhill,
    /// Into the wind.
    Wind {
        /// The compass bearing that it comes from, in degrees, as the stage `Wind` takes it: 270 is the west.
        #[setting(default = 270)]
        from: Param,
    },
}

impl Facing {
    pub(crate) fn check(&self, setup: &Setup<'_>) -> Result<()> {
        match self {
            Self::Place { of, kind: Some(kind), .. } => {
                check_kind_in(setup, of, kind).map_err(|error| error.at("kind"))
            }
            _ => Ok(()),
        }
    }

    /// Declares what it reads, for items out to `reach`.
    pub(crate) fn declare(&self, setup: &mut Setup<'_>, reach: Reach) -> Declared {
        match self {
            Self::Path { of, within } => {
                Declared::Path(setup.read(of, reach.plus_metres(within + PATH_SPACING)), *within)
            }
            Self::Place { of, kind, within } => {
                Declared::Place(setup.read(of, reach.plus_metres(within + 1.0)), kind.clone(), *within)
            }
            Self::Downhill => Declared::Downhill,
            Self::Wind { from: Param::Constant(bearing) } => Declared::Bearing(*bearing),
            Self::Wind { from: Param::Field(bearings) } => Declared::Bearings(setup.read(bearings, reach)),
        }
    }
}

/// A [`Facing`] with its input declared.
pub(crate) enum Declared {
    Path(Handle<Paths>, f64),
    Place(Handle<Instances>, Option<String>, f64),
    Downhill,
    Bearing(f32),
    Bearings(Handle<Field>),
}

/// A [`Facing`] over one area.
pub(crate) enum Compass<'a> {
    /// The stretches that may be faced, the points along them, whose ids are their numbers, and how far it looks. A place
    /// is a stretch of no length.
    Nearest(Vec<[[f64; 2]; 2]>, Nearby, f64),
    Downhill,
    Bearing(f32),
    Bearings(&'a Field),
}

impl Declared {
    pub(crate) fn over<'a>(&self, context: &'a Context<'_>, area: Rect) -> Result<Compass<'a>> {
        let (stretches, within): (Vec<[[f64; 2]; 2]>, f64) = match self {
            Self::Path(paths, within) => {
                let pairs = context.get(*paths).iter().flat_map(|path| path.vertices.windows(2));
                (pairs.map(|pair| [pair[0].point(), pair[1].point()]).collect(), *within)
            }
            Self::Place(layer, kind, within) => {
                let layer = context.get(*layer);
                let places =
                    layer.iter().filter(|it| kind.as_ref().is_none_or(|kind| layer.kind(it).name == *kind));
                (places.map(|it| [[it.x, it.y]; 2]).collect(), *within)
            }
            Self::Downhill => return Ok(Compass::Downhill),
            Self::Bearing(bearing) => return Ok(Compass::Bearing(*bearing)),
            Self::Bearings(bearings) => return Ok(Compass::Bearings(context.get(*bearings))),
        };
        let near = area.grow(within + 1.0);
        let mut sites = Vec::new();
        for (number, [a, b]) in (0..).zip(&stretches) {
            let parts = (libm::hypot(b[0] - a[0], b[1] - a[1]) / PATH_SPACING) as u32 + 1;
            let spots = (0..parts).map(|part| {
                [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * (f64::from(part) + 0.5) / f64::from(parts))
            });
            sites.extend(
                spots.filter(|[x, y]| near.contains(*x, *y)).map(|[x, y]| Site::new(number, 0, x, y, 0.0)),
            );
        }
        Ok(Compass::Nearest(stretches, Nearby::new(sites)?, within))
    }
}

impl Compass<'_> {
    /// The yaw, in degrees, at a spot where the ground has a `rise` per metre east and north.
    pub(crate) fn yaw(&self, spot @ [x, y]: [f64; 2], rise: [f32; 2]) -> Option<f32> {
        let [east, north] = match self {
            Self::Nearest(stretches, sites, within) => {
                // Asked again, because which of two equally near sites the tree finds first depends on the area.
                let (_, distance) = sites.nearest(spot, *within)?;
                let (site, _) = *sites.within(spot, distance + 1e-6).first()?;
                let [a, b] = stretches[site.id as usize];
                let run = [b[0] - a[0], b[1] - a[1]];
                let along = ((x - a[0]) * run[0] + (y - a[1]) * run[1])
                    / (run[0] * run[0] + run[1] * run[1]).max(1e-12);
                [0, 1].map(|axis| (a[axis] + along.clamp(0.0, 1.0) * run[axis] - spot[axis]) as f32)
            }
            Self::Downhill => rise.map(|rise| -rise),
            Self::Bearing(bearing) => return Some(90.0 - bearing),
            Self::Bearings(bearings) => return Some(90.0 - bearings.nearest(x, y)),
        };
        ([east, north] != [0.0; 2]).then(|| libm::atan2f(north, east).to_degrees())
    }
}

/// An angle in degrees, from 0 up to 360.
pub fn yaw_of(degrees: f32) -> f32 {
    // Twice, because a tiny negative angle rounds to 360.
    degrees.rem_euclid(360.0) % 360.0 + 0.0
}
