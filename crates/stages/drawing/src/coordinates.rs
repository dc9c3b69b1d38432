//! What the positions in a file are, and how they become the world's metres.
//!
//! GeoJSON that names no system is in degrees by its standard, but most that is made for a game is in metres, and a GIS
//! labels a layer with its default system whatever is drawn on it. So the numbers themselves have a say too.

use ecotone_core::{Error, Georeference, Rect, Result, WorldInfo, settings};

use crate::earth::System;
use crate::geojson::{Document, Part};

/// Positions that could be degrees are taken to be so if they span less than this, or this share of the world.
const MAX_DEGREES_SPAN: f64 = 2.0;
const MAX_WORLD_SHARE: f64 = 0.002;

/// What a file's positions are.
#[settings]
#[derive(Copy, PartialEq)]
pub(crate) enum Coordinates {
    /// Metres east and north of the world's origin.
    Metres,
    /// Longitude and latitude.
    Degrees,
    /// The x and y of the heightmap's own map, such as UTM eastings and northings.
    Map,
}

/// From a file's positions to the world's metres, and back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// The survey whose map they are put on. Without one, they are the world's metres already.
    survey: Option<Georeference>,
    /// The file's system and the survey's, if they differ.
    systems: Option<[System; 2]>,
}

impl Frame {
    /// That of a document, given where the pipeline's surveys put the world. `stated` is a `Drawing`'s setting
    /// `coordinates`, as a pipeline writes it.
    pub fn of(
        document: &Document,
        stated: Option<&str>,
        surveys: &[Georeference],
        world: WorldInfo,
    ) -> Result<Self> {
        let stated =
            stated.map(|name| serde_json::from_value(name.into()).map_err(Error::new)).transpose()?;
        Self::new(document, &document.parts()?, stated, surveys, world)
    }

    pub(crate) fn new(
        document: &Document,
        parts: &[Part],
        stated: Option<Coordinates>,
        surveys: &[Georeference],
        world: WorldInfo,
    ) -> Result<Self> {
        let points = || parts.iter().flat_map(|part| part.points.iter().flatten());
        let Some(bounds) = points().map(|point| Rect::between(*point, *point)).reduce(|a, b| a.union(b))
        else {
            let is_on_earth =
                document.system().is_some() || stated.is_some_and(|it| it != Coordinates::Metres);
            let own = if stated == Some(Coordinates::Degrees) {
                Some(System::Degrees)
            } else {
                document.system().and_then(|it| System::named(&it))
            };
            return if is_on_earth && !surveys.is_empty() {
                Self::on_map(own, surveys)
            } else {
                Ok(Self::default())
            };
        };
        let own = document.system().and_then(|name| System::named(&name));
        let could_be_degrees = Rect::new(-180.0, -90.0, 360.0, 90.0).covers(bounds);
        let lands = |frame: &Self| {
            points().any(|point| matches!(frame.to_world(*point), [x, y] if world.extent().contains(x, y)))
        };
        let landing = |own: Option<System>| {
            Self::on_map(own, surveys).ok().filter(|frame| world.bounds.is_some() && lands(frame))
        };

        match (stated, own) {
            (Some(Coordinates::Metres), _) => Ok(Self::default()),
            (Some(Coordinates::Degrees), _) if !could_be_degrees => Err(Error::new(format!(
                "its positions span {bounds}, so they are no longitudes and latitudes"
            ))),
            (Some(Coordinates::Degrees), _) => Self::on_map(Some(System::Degrees), surveys),
            (Some(Coordinates::Map), _) => Self::on_map(None, surveys),
            (None, _) if document.is_in_metres() => Ok(Self::default()),
            (None, Some(System::Degrees)) if could_be_degrees => Self::on_map(own, surveys),
            (None, Some(system)) if system != System::Degrees && !surveys.is_empty() => {
                Self::on_map(own, surveys)
            }
            (None, _) if could_be_degrees => {
                let size = world.bounds.map_or(0.0, |world| world.width().max(world.height()));
                let is_tiny =
                    bounds.width().max(bounds.height()) < MAX_DEGREES_SPAN.max(MAX_WORLD_SHARE * size);
                let is_precise =
                    points().flatten().any(|it| (it * 100.0 - (it * 100.0).round()).abs() > 1e-6);
                match landing(Some(System::Degrees)) {
                    Some(frame) => Ok(frame),
                    None if is_tiny && (is_precise || points().count() > 1) => {
                        Self::on_map(Some(System::Degrees), surveys)
                    }
                    None => Ok(Self::default()),
                }
            }
            (None, _) if lands(&Self::default()) => Ok(Self::default()),
            (None, _) => Ok(landing(None).unwrap_or_default()),
        }
    }

    /// For positions in some system, or else in the survey's own.
    fn on_map(own: Option<System>, surveys: &[Georeference]) -> Result<Self> {
        let what =
            if own == Some(System::Degrees) { "longitudes and latitudes" } else { "on a map of the Earth" };
        let refuse = |reason: &str| Err(Error::new(format!("its positions are {what}, {reason}")));
        let Some(survey) = surveys.iter().max_by_key(|survey| System::of(survey).is_some()) else {
            return refuse(
                "but no `Heightmap` of a georeferenced file says where the world lies; add one, or if they are the world's metres, give `coordinates: Metres`",
            );
        };
        if surveys.iter().any(|other| System::of(other).is_some() && !survey.agrees_with(other)) {
            return refuse("but the pipeline's heightmaps put the world in different places");
        }
        let is_known = |system: System| system.project([0.0; 2]).is_some();
        let systems = match (own, System::of(survey)) {
            (None, _) => None,
            (Some(own), Some(other)) if own == other => None,
            (Some(own), Some(other)) if is_known(own) && is_known(other) => Some([own, other]),
            // A survey that gives no code is taken to be on the same map as the shapes that were drawn over it.
            (Some(own), None) if own != System::Degrees => None,
            _ => {
                return refuse(
                    "and the heightmap is in another system; only degrees, UTM and Web Mercator are converted, so save the drawing in the heightmap's own",
                );
            }
        };
        Ok(Self { survey: Some(survey.clone()), systems })
    }

    /// Whether the file's positions are the world's metres.
    pub fn is_plain(&self) -> bool {
        self.survey.is_none()
    }

    /// Where a position of the file lies in the world.
    pub fn to_world(&self, position: [f64; 2]) -> [f64; 2] {
        let Some(Georeference { origin, per_metre, .. }) = &self.survey else { return position };
        let on_map =
            self.systems.and_then(|[own, other]| other.project(own.unproject(position)?)).unwrap_or(position);
        [0, 1].map(|axis| (on_map[axis] - origin[axis]) / per_metre[axis])
    }

    /// The position in the file of a spot of the world.
    pub fn to_file(&self, spot: [f64; 2]) -> [f64; 2] {
        let on_map = self.survey.as_ref().map_or(spot, |survey| survey.on_map(spot));
        self.systems.and_then(|[own, other]| own.project(other.unproject(on_map)?)).unwrap_or(on_map)
    }
}
