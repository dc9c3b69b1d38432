//! Places at drawn points.

use std::collections::BTreeMap;

use ecotone_core::{
    Context, Error, Feature, Geometry, Grid, Instance, Key, Path, Range, Rect, Result, Selection, Setup,
    Shapes,
};
use ecotone_placement::{instance_id, yaw_of};
use ecotone_sampling::beside;

use crate::places::place::Place;
use crate::places::suitability::Suitability;

/// The drawn places of a stage.
pub(super) struct Fixed {
    shapes: Shapes,
    /// For each of those.
    spots: Vec<Spot>,
    key: Key,
}

/// What a point says of its place.
struct Spot {
    /// Its kind's number.
    kind: usize,
    radius: Option<f32>,
    yaw: Option<f32>,
    height: Option<f32>,
}

impl Spot {
    fn new(feature: &Feature, kinds: &[Place]) -> Result<Self> {
        feature.expect(&[Geometry::Point])?;
        let unknown = || {
            let known = kinds.iter().map(|place| place.kind.as_str());
            feature.error(format!(
                "has an {}",
                Error::unknown("kind of place", &feature.text("kind").unwrap_or_default(), known)
            ))
        };
        let kind = kinds.iter().position(|place| feature.is(&place.kind)).ok_or_else(unknown)?;
        let number = |name: &str, least: f64, most: f64| {
            Ok(feature.number(name, Range::new(least, most))?.map(|it| it as f32))
        };
        Ok(Self {
            kind,
            radius: number("radius", 1.0, 2000.0)?.filter(|_| kinds[kind].footprint.is_none()),
            yaw: number("yaw", -360.0, 360.0)?.map(yaw_of),
            height: number("height", -1e5, 1e5)?,
        })
    }
}

impl Fixed {
    pub(super) fn new(setup: &mut Setup<'_>, drawn: Option<&Selection>, kinds: &[Place]) -> Result<Self> {
        let selection = drawn.map(|drawn| drawn.or_of(kinds.iter().map(|place| place.kind.as_str())));
        let shapes = setup.optional_shapes(selection.as_ref(), "drawn")?;
        let spots = shapes.iter().map(|feature| Spot::new(feature, kinds)).collect::<Result<_>>();
        let world = setup.world();
        for outside in
            shapes.iter().filter(|it| !world.extent().contains(it.start()[0], it.start()[1])).take(1)
        {
            setup.warn(outside.error("is outside the world, and is left out").at("drawn"));
        }
        Ok(Self {
            spots: spots.map_err(|error| error.at("drawn"))?,
            shapes,
            key: setup.seed().key("drawn places"),
        })
    }

    /// The largest that a point gives a numbered kind, in metres.
    pub(super) fn largest_radius(&self, kind: usize) -> f32 {
        self.spots.iter().filter(|spot| spot.kind == kind).filter_map(|spot| spot.radius).fold(0.0, f32::max)
    }

    /// Those of a region, and their names. One that stands in water is reported.
    pub(super) fn stand(
        &self,
        kinds: &[Place],
        suitability: &Suitability<'_>,
        waters: &[&Path],
        sea: f32,
        extent: Rect,
        context: &Context<'_>,
    ) -> (Vec<Instance>, BTreeMap<u64, String>) {
        let grid = suitability.grid;
        let mut places = Vec::new();
        let mut names = BTreeMap::new();
        for (number, feature) in self.shapes.near(grid.area()) {
            let [x, y] = feature.start();
            if !extent.contains(x, y) {
                continue;
            }
            let spot = &self.spots[number];
            let place = &kinds[spot.kind];
            // By its name if it has one, so that it keeps its size when it is moved.
            let own = feature.text("name").map_or(feature.id(), |name| {
                name.bytes().fold(self.key, |key, byte| key.with(byte.into())).bits()
            });
            let key = self.key.with(own);
            let radius = spot.radius.unwrap_or_else(|| place.radius_at(key, 0));
            let at = grid.index((x / grid.step).round() as i64, (y / grid.step).round() as i64);
            let z = spot.height.unwrap_or_else(|| suitability.mean_height(at, radius));

            let mut instance =
                Instance::new(instance_id(self.key.with(feature.id())), spot.kind as u16, x, y, z);
            instance.spacing = place.spacing;
            instance.collision = radius;
            let random = 360.0 * key.with(2).unit();
            instance.yaw = spot.yaw.unwrap_or_else(|| {
                place.footprint.map_or(random, |_| suitability.along_contour(at, radius, random))
            });
            names.insert(
                instance.id,
                feature.text("name").unwrap_or_else(|| place.draw_name(key.with(3), &names)),
            );
            places.push(instance);

            let here = Grid::within(Rect::new(x, y, x + 1.0, y + 1.0), 1.0);
            if z < sea
                || beside(waters.iter().copied(), here, 1.0, context.simd())
                    .iter()
                    .any(|(_, it)| it.outside < 0.0)
            {
                context.report(
                    feature.error("stands in water; move it, or name it in the `keep_out` of `Rivers`"),
                );
            }
        }
        (places, names)
    }
}
