//! The `Valleys` stage.
//!
//! A line's floor follows the ground down and never climbs, so where the ground rises in its way, the valley deepens.
//! Beside the floor, the sides rise at a slope until they meet the ground.

use ecotone_core::math::{lerp, libm, smoothstep};
use ecotone_core::{
    Feature, Field, Geometry, Input, Job, Path, Range, Reach, Result, Role, Selection, Setup, Stage, Vertex,
    settings,
};
use ecotone_sampling::{Noise, beside, resampled};

use crate::overview::Overview;
use crate::{WIDTHS, for_each};

/// The cut is worked out this many times to the reach, and interpolated.
const SAMPLES_PER_REACH: f64 = 48.0;
/// The points of a floor are this many of those samples apart, but it has no more than [`MAX_POINTS`].
const POINT_SAMPLES: f64 = 3.0;
const MAX_POINTS: f64 = 20_000.0;
/// The samples of the ground that a floor is fitted to, across the line and its reach.
const OVERVIEW_SAMPLES: f64 = 112.0;
/// The rise per metre across a floor, which leads water to its middle.
const CAMBER: f32 = 0.02;
/// How much noise narrows and widens a valley, as a share of its width.
const BAYS: f32 = 0.45;
/// The cut fades out from this share of the reach.
const FADE_FROM: f32 = 0.55;

/// Cuts valleys along drawn lines, with floors that run downhill from their first points. It never raises the ground.
///
/// A shape's properties `depth` and `width` stand in for the settings. Put it before `Erosion`. It gives a drawn river
/// room, where `Rivers` alone would cut a slot through a hill.
#[settings]
pub(crate) struct Valleys {
    /// The heights.
    ground: Input<Field>,
    /// The lines, drawn downhill.
    shapes: Selection,
    /// How far the floor lies under the lowest ground so far, in metres.
    #[setting(default = 10, min = 0, max = 10000)]
    depth: f64,
    /// The floor's width, in metres.
    #[setting(default = 60, min = 0, max = 100000)]
    width: f64,
    /// The least that the floor falls per metre.
    #[setting(default = 0.004, min = 0, max = 1)]
    fall: f32,
    /// The slope of the sides, in degrees.
    #[setting(default = 20, min = 1, max = 85)]
    slope: f32,
    /// How far beyond the floor the ground may change, in metres. Sides that would be wider steepen to fit.
    #[setting(default = 400, min = 4, max = 100000)]
    reach: f32,
}

impl Stage for Valleys {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let shapes = setup.shapes(&self.shapes).map_err(|error| error.at("shapes"))?;
        let measures = for_each(&shapes, |feature| {
            feature.expect(&[Geometry::Line])?;
            let depth = feature.number("depth", Range::new(0.0, 1e4))?.unwrap_or(self.depth);
            Ok((depth as f32, feature.number("width", WIDTHS)?.unwrap_or(self.width) as f32))
        })?;
        let step = f64::from(self.reach) / SAMPLES_PER_REACH;
        let widest = measures.iter().map(|(_, width)| *width).fold(0.0, f32::max);
        // Interpolation carries the cut a few samples further.
        let reach = f64::from(self.reach + widest / 2.0) + 4.0 * step;
        let overview = Overview::new(setup, &self.ground, &shapes, reach, OVERVIEW_SAMPLES);
        let ground = setup.read(&self.ground, Reach::NONE);
        let bays = Noise::fbm(setup.seed().key("bays"), self.reach.into(), 3);
        let rise = libm::tanf(self.slope.to_radians());
        let sea = setup.world().sea_level.unwrap_or(f32::MIN);

        Ok(Job::area(move |context| {
            let grid = context.grid();
            let coarse = grid.undersampled(step);
            let mut ground = context.get(ground).clone();
            for (place, feature) in shapes.near(grid.area().grow(reach)) {
                let (depth, width) = measures[place];
                let floor = self.floor(feature, overview.under(feature, context), depth, width, sea);
                // The height of the cut, times the share of it that is made, and that share.
                let mut cuts = vec![0.0; coarse.len()];
                let mut shares = cuts.clone();
                for (at, near) in beside([&floor], coarse, self.reach, context.simd()).iter() {
                    let [x, y] = coarse.point(at);
                    let across = (near.outside + width / 2.0) * (1.0 + BAYS * bays.at(x, y));
                    let up = (across - width / 2.0).max(0.0);
                    // The foot of each side is rounded over about the floor's width.
                    let cut = near.z + CAMBER * across + rise * up * up / (up + width / 2.0 + 1.0);
                    shares[at] = smoothstep(self.reach, FADE_FROM * self.reach, near.outside);
                    cuts[at] = shares[at] * cut;
                }
                let [cuts, shares] = [cuts, shares].map(|values| Field::new(coarse, values).resample(grid));
                ground = Field::combine([&ground, &cuts, &shares], context.simd(), |[ground, cut, share]| {
                    let lowered = lerp(ground, cut / share, share);
                    if share > 1e-3 && lowered < ground { lowered } else { ground }
                });
            }
            Ok(ground)
        }))
    }
}

impl Valleys {
    /// The middle of a valley's floor. It goes under the sea only where the ground does.
    fn floor(&self, feature: &Feature, ground: &Field, depth: f32, width: f32, sea: f32) -> Path {
        let line: Vec<Vertex> =
            feature.outlines()[0].iter().map(|[x, y]| Vertex::new(*x, *y, 0.0, width)).collect();
        let length: f64 = line.windows(2).map(|pair| pair[0].distance(&pair[1])).sum();
        let spacing = (POINT_SAMPLES * f64::from(self.reach) / SAMPLES_PER_REACH).max(length / MAX_POINTS);
        let mut line = resampled(&line, spacing);
        let mut level = f32::MAX;
        for vertex in &mut line {
            let (x, y) = ground.clamp(vertex.x, vertex.y);
            level = (level - self.fall * spacing as f32).min(ground.sample(x, y) - depth).max(sea);
            vertex.z = level;
        }
        Path::new(0, 0, line)
    }
}
