//! The `StampsAt` stage.

use ecotone_core::math::{lerp, libm, smoothstep};
use ecotone_core::{
    Feature, Field, Geometry, Grid, Input, Job, Key, Range, Reach, Result, Role, Selection, Setup, Stage,
    settings,
};

use crate::picture::{BATCH, Picture};
use crate::relief::{REPLACED_CORE, RIM_FADE};
use crate::shapes::{Library, Shape};

/// Adds a landform, or a height image, to the ground at each drawn point.
///
/// A point's properties `size`, `height` and `turn` stand in for the settings.
#[settings]
pub(crate) struct StampsAt {
    /// The heights.
    ground: Input<Field>,
    /// The points.
    shapes: Selection,
    /// What it looks like.
    stamp: Shape,
    /// Its width, in metres.
    #[setting(default = 500, min = 4, max = 100000)]
    size: f64,
    /// How far it rises above the ground, in metres. Under 0, it sinks.
    #[setting(default = 100, min = -100000, max = 100000)]
    height: f64,
    /// Its turn, in degrees counter-clockwise.
    #[setting(default = 0, min = -360, max = 360)]
    turn: f64,
    /// A height, in metres, that it stands on in place of the ground, which eases to that within its rim.
    #[setting(min = -100000, max = 100000)]
    base: Option<f32>,
}

/// One point's measures.
struct Measures {
    radius: f64,
    height: f32,
    /// The sine and the cosine of its turn.
    turn: (f64, f64),
}

impl Stage for StampsAt {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(2);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let shapes = setup.shapes(&self.shapes).map_err(|error| error.at("shapes"))?;
        let all = shapes.iter().map(|feature| self.measures(feature)).collect::<Result<Vec<_>>>();
        let all = all.map_err(|error| error.at("shapes"))?;
        let largest = all.iter().map(|it| it.radius).fold(0.0, f64::max);
        let mut library = Library::new(setup.seed());
        let stamp = library.add(&self.stamp, setup, |error| error.at("stamp"))?;
        let ground = setup.read(&self.ground, Reach::NONE);

        Ok(Job::area(move |context| {
            let grid = context.grid();
            let mut heights = context.get(ground).to_vec();
            for (place, feature) in shapes.near(grid.area().grow(largest)) {
                // By its name, so that it looks the same wherever it is moved to.
                let name = feature.text("name").unwrap_or_default();
                let key = name.bytes().fold(Key::default(), |key, byte| key.with(byte.into()));
                self.add(library.pick(stamp, key).0, feature.start(), &all[place], grid, &mut heights);
            }
            Ok(Field::new(grid, heights))
        }))
    }
}

impl StampsAt {
    fn measures(&self, feature: &Feature) -> Result<Measures> {
        feature.expect(&[Geometry::Point])?;
        Ok(Measures {
            radius: feature.number("size", Range::new(4.0, 1e5))?.unwrap_or(self.size) / 2.0,
            height: feature.number("height", Range::new(-1e5, 1e5))?.unwrap_or(self.height) as f32,
            turn: libm::sincos(
                feature.number("turn", Range::new(-360.0, 360.0))?.unwrap_or(self.turn).to_radians(),
            ),
        })
    }

    fn add(&self, picture: &Picture, [x, y]: [f64; 2], measures: &Measures, grid: Grid, heights: &mut [f32]) {
        let [sine, cosine] = [measures.turn.0, measures.turn.1].map(|part| (part / measures.radius) as f32);
        let samples: Vec<(usize, [f32; 2])> = grid.around(x, y, measures.radius).collect();
        for batch in samples.chunks(BATCH) {
            let [mut u, mut v] = [[0.0; BATCH]; 2];
            for (lane, (_, [east, north])) in batch.iter().enumerate() {
                u[lane] = east * cosine + north * sine;
                v[lane] = north * cosine - east * sine;
            }
            for (lane, ((at, _), value)) in batch.iter().zip(picture.sample(&u, &v)).enumerate() {
                let squared = u[lane] * u[lane] + v[lane] * v[lane];
                let under = self.base.map_or(heights[*at], |base| {
                    lerp(heights[*at], base, smoothstep(1.0, REPLACED_CORE, squared))
                });
                heights[*at] = under + measures.height * value * smoothstep(1.0, RIM_FADE, squared);
            }
        }
    }
}
