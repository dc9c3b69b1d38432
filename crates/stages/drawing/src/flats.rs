//! The `Flats` stage.

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{
    Feature, Field, Geometry, Input, Job, Reach, Result, Role, Selection, Setup, Stage, settings,
};
use ecotone_sampling::{Noise, distances_to, placed};

use crate::overview::Overview;
use crate::{HEIGHTS, WIDTHS, for_each};

/// The spots along each side of a shape's box at which its height is taken.
const PROBES: u32 = 12;
/// The samples of the ground that those are read from, across the shape and its skirt.
const OVERVIEW_SAMPLES: f64 = 40.0;
/// The share of the skirt that is used on average, and how much noise varies that.
const MEAN_SKIRT: f32 = 0.75;
const SKIRT_NOISE: f32 = 0.25;

/// Levels the ground within drawn polygons, along lines or around points, exactly.
///
/// A shape's properties `height` and `width` stand in for the settings. Put it after `Erosion` and `Gullies`, which would
/// roughen it again, and name the same shapes in the `keep_out` of `Rivers`, `Places` and `Roads`.
#[settings]
pub(crate) struct Flats {
    /// The heights.
    ground: Input<Field>,
    /// What is to be level.
    shapes: Selection,
    /// Its height, in metres. Without this, it goes by the ground that it covers.
    #[setting(min = -100000, max = 100000)]
    height: Option<f64>,
    /// Which height of that ground it takes.
    #[setting(default = Mean)]
    level: Level,
    /// The width of a line, and the diameter of a point, in metres.
    #[setting(default = 40, min = 0, max = 100000)]
    width: f64,
    /// The metres beyond its edge over which the ground eases back to its own height.
    #[setting(default = 40, min = 0, max = 10000)]
    skirt: f32,
}

/// A height of the ground under a shape.
#[settings]
#[derive(Copy)]
enum Level {
    /// As much is cut as is filled.
    Mean,
    /// It is all cut, as for a lake.
    Lowest,
    /// It is all filled.
    Highest,
}

impl Stage for Flats {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let shapes = setup.shapes(&self.shapes).map_err(|error| error.at("shapes"))?;
        // Each shape's height, if it is given, and how far it reaches beyond its outline.
        let flats = for_each(&shapes, |feature| {
            let width = feature.number("width", WIDTHS)?.unwrap_or(self.width);
            let radius = if feature.geometry() == Geometry::Polygon { 0.0 } else { width / 2.0 };
            Ok((feature.number("height", HEIGHTS)?.or(self.height), radius))
        })?;
        let skirt = f64::from(self.skirt) + 1.0;
        let reach = skirt + flats.iter().map(|(_, radius)| *radius).fold(0.0, f64::max);
        let unmeasured =
            shapes.filter(|feature| self.height.is_none() && feature.property("height").is_none());
        let overview = Overview::new(setup, &self.ground, &unmeasured, reach, OVERVIEW_SAMPLES);
        let ground = setup.read(&self.ground, Reach::NONE);
        let fray = Noise::fbm(setup.seed().key("skirts"), 2.0 * skirt, 3);

        Ok(Job::area(move |context| {
            let grid = context.grid();
            let mut heights = context.get(ground).to_vec();
            let mut cores = Vec::new();
            for (place, feature) in shapes.near(grid.area().grow(reach)) {
                let (height, radius) = flats[place];
                let level = height.map_or_else(
                    || level_of(feature, overview.under(feature, context), self.level),
                    |it| it as f32,
                );
                for (at, distance) in placed(&distances_to(feature, grid, radius + skirt), grid) {
                    let outside = distance - radius as f32;
                    if outside <= 0.0 {
                        cores.push((at, level));
                    } else if outside < self.skirt {
                        let [x, y] = grid.point(at);
                        let width = self.skirt * (MEAN_SKIRT + SKIRT_NOISE * fray.at(x, y).clamp(-1.0, 1.0));
                        heights[at] = lerp(heights[at], level, smoothstep(width, 0.0, outside));
                    }
                }
            }
            // Last, so that no skirt tilts another flat.
            cores.into_iter().for_each(|(at, level)| heights[at] = level);
            Ok(Field::new(grid, heights))
        }))
    }
}

/// A height within a shape, or along it if it has no inside, or too thin a one.
fn level_of(feature: &Feature, ground: &Field, level: Level) -> f32 {
    let bounds = feature.bounds();
    let share = |probe: u32| (f64::from(probe) + 0.5) / f64::from(PROBES);
    let probes = (0..PROBES * PROBES).map(|probe| {
        [
            bounds.x0 + bounds.width() * share(probe % PROBES),
            bounds.y0 + bounds.height() * share(probe / PROBES),
        ]
    });
    let mut spots: Vec<[f64; 2]> = probes.filter(|spot| feature.holds(*spot)).collect();
    if spots.len() < PROBES as usize {
        spots.extend(&feature.outlines()[0]);
    }
    let heights = spots.iter().map(|[x, y]| ground.sample(*x, *y));
    match level {
        Level::Mean => (heights.map(f64::from).sum::<f64>() / spots.len() as f64) as f32,
        Level::Lowest => heights.fold(f32::MAX, f32::min),
        Level::Highest => heights.fold(f32::MIN, f32::max),
    }
}
