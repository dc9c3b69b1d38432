//! The `Drawing` stage.

use std::collections::BTreeMap;

use ecotone_core::{
    Asset, Error, Feature, Geometry, Job, Property, Result, Role, Setup, Shapes, Stage, settings,
};

use crate::coordinates::{Coordinates, Frame};
use crate::geojson::Document;

/// Points, lines and polygons with properties, from a GeoJSON file or written here. Other stages take them by their `kind`.
///
/// Positions are the world's metres. Longitudes and latitudes, and the coordinates of a map, are placed by the pipeline's
/// georeferenced `Heightmap`. A shape whose property `smooth` is true curves through its points.
#[settings]
pub(crate) struct Drawing {
    /// A GeoJSON file.
    path: Option<Asset>,
    /// Shapes that come after the file's, in metres.
    #[setting(default = [])]
    shapes: Vec<Drawn>,
    /// The kinds that are smooth, unless a shape's own `smooth` is false.
    #[setting(default = [])]
    smooth: Vec<String>,
    /// What the file's positions are. Without this, what the file says, or what its numbers show.
    coordinates: Option<Coordinates>,
}

/// One shape.
#[settings]
enum Drawn {
    /// A spot.
    Point {
        /// What it is.
        kind: String,
        /// Its x and y.
        #[setting(labels = ["x", "y"])]
        at: (f64, f64),
        /// Its other properties, such as `{"name": "High Keep"}`.
        #[setting(default = "{}")]
        with: BTreeMap<String, Property>,
    },
    /// A line.
    Line {
        /// What it is.
        kind: String,
        /// Its points, in order.
        #[setting(labels = ["x", "y"])]
        points: Vec<(f64, f64)>,
        /// Its other properties, such as `{"height": 600, "smooth": true}`.
        #[setting(default = "{}")]
        with: BTreeMap<String, Property>,
    },
    /// An area.
    Polygon {
        /// What it is.
        kind: String,
        /// Its corners, either way round.
        #[setting(labels = ["x", "y"])]
        points: Vec<(f64, f64)>,
        /// The corners of each hole in it.
        #[setting(default = [], labels = ["x", "y"])]
        holes: Vec<Vec<(f64, f64)>>,
        /// Its other properties.
        #[setting(default = "{}")]
        with: BTreeMap<String, Property>,
    },
}

impl Stage for Drawing {
    type Output = Shapes;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Drawing)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Shapes>> {
        setup.refuse_wrapping()?;
        let mut features = match &self.path {
            Some(path) => self.read(path, setup).map_err(|error| error.at("path"))?,
            None => Vec::new(),
        };
        for (index, shape) in self.shapes.iter().enumerate() {
            features.push(self.written(shape).map_err(|error| error.at(format!("shapes[{index}]")))?);
        }
        Ok(Job::drawing(features.into_iter().collect()))
    }
}

impl Drawing {
    fn read(&self, path: &Asset, setup: &Setup<'_>) -> Result<Vec<Feature>> {
        let in_file = |error: Error| Error::new(format!("{}: {error}", path.path().display()));
        let document = Document::parse(&setup.load(path)?).map_err(in_file)?;
        let parts = document.parts().map_err(in_file)?;
        let world = setup.world();
        let frame = Frame::new(&document, &parts, self.coordinates, &setup.georeferences(), world)
            .map_err(in_file)?;

        let mut features = Vec::with_capacity(parts.len());
        for mut part in parts {
            part.points.iter_mut().flatten().for_each(|point| *point = frame.to_world(*point));
            let feature = self.feature(part.geometry, part.points, document.properties(part.feature));
            features.push(feature.map_err(|error| in_file(document.blame(part.feature, error)))?);
        }
        let is_outside =
            |feature: &Feature| feature.bounds().grow(world.step).intersect(world.extent()).is_empty();
        if let Some(first) = features.first().filter(|_| features.iter().all(is_outside)) {
            let hint = match frame.is_plain() {
                true => {
                    "positions are metres from its south-west corner, unless a georeferenced `Heightmap` places them"
                }
                false => "check that it was drawn over this heightmap",
            };
            return Err(in_file(Error::new(format!(
                "every shape lies outside the world, as {} does; {hint}",
                first.title()
            ))));
        }
        Ok(features)
    }

    fn written(&self, shape: &Drawn) -> Result<Feature> {
        let (geometry, kind, rings, with) = match shape {
            Drawn::Point { kind, at, with } => (Geometry::Point, kind, vec![vec![*at]], with),
            Drawn::Line { kind, points, with } => (Geometry::Line, kind, vec![points.clone()], with),
            Drawn::Polygon { kind, points, holes, with } => {
                (Geometry::Polygon, kind, [std::slice::from_ref(points), holes].concat(), with)
            }
        };
        let mut properties = with.clone();
        properties.insert("kind".to_owned(), Property::Text(kind.clone()));
        let points = rings.into_iter().map(|ring| ring.into_iter().map(<[f64; 2]>::from).collect());
        self.feature(geometry, points.collect(), properties)
    }

    fn feature(
        &self,
        geometry: Geometry,
        points: Vec<Vec<[f64; 2]>>,
        mut properties: BTreeMap<String, Property>,
    ) -> Result<Feature> {
        let own = |wanted: &str| {
            properties.iter().find(|(name, value)| name.trim().eq_ignore_ascii_case(wanted) && !value.is(""))
        };
        let is_smooth_kind =
            own("kind").is_some_and(|(_, kind)| self.smooth.iter().any(|smooth| kind.is(smooth)));
        if is_smooth_kind && own("smooth").is_none() {
            properties.insert("smooth".to_owned(), Property::Truth(true));
        }
        Feature::new(geometry, points, properties)
    }
}
