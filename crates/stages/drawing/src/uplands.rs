//! The `Ridges` and `Plateaus` stages, which raise the ground to drawn heights.
//!
//! Each shape has sides that fall from its height at a mean slope until they meet the ground, so a higher one is wider.
//! At a share `t` of the way down, the ground keeps a share of the rise that a profile gives. Noise stretches and
//! shrinks `t`, which makes spurs and bays that grow with the distance from what was drawn, and leaves that in place
//! but for a small warp.

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{
    Context, Feature, Field, Geometry, Grid, Input, Job, Range, Reach, Result, Role, Selection, Setup,
    Shapes, Simd, Stage, settings,
};
use ecotone_sampling::{Fractal, Noise, Warp, distances_to, placed};

use crate::{HEIGHTS, WIDTHS, for_each};

/// The most that spurs and bays move a side, as a share of its width, at a `ragged` of 1.
const SPURS: f32 = 0.42;
/// The most that summits and saddles differ from a ridge's height, as a share of its rise, at a `ragged` of 1.
const SUMMITS: f32 = 0.26;
/// The distance from a shape is worked out this many times to the length of a spur, and interpolated.
const SAMPLES_PER_SPUR: f64 = 96.0;
/// The way down is taken over this many of those samples to each side, so that it turns gently inside a corner.
const GRADIENT_SAMPLES: f64 = 10.0;
/// Spurs are drawn out down the slope by one over what this leaves of 1.
const STRETCH: f64 = 0.72;
/// The most that a crest or a rim wanders from its line, and the length of its bends, in spurs, at a `ragged` of 1.
const WANDER: f64 = 0.13;
const BEND_LENGTH: f64 = 0.6;

/// Raises mountains along drawn lines, or peaks at points. `Erosion` after it cuts their valleys, and leaves the crests.
///
/// A shape's properties `height`, `slope` and `width` stand in for the settings. Ground that is higher already is left.
#[settings]
pub(crate) struct Ridges {
    /// The heights.
    ground: Input<Field>,
    /// The crests.
    shapes: Selection,
    /// About the crest's height above 0, in metres. Without this, each shape needs its own.
    #[setting(min = -100000, max = 100000)]
    height: Option<f64>,
    /// The mean slope from the crest to the foot, in degrees. It is steeper at the top.
    #[setting(default = 30, min = 2, max = 85)]
    slope: f64,
    /// The width of the top, in metres.
    #[setting(default = 0, min = 0, max = 100000)]
    width: f64,
    /// How much summits, saddles and spurs vary it; 0 is not at all.
    #[setting(default = 1, min = 0, max = 1.5)]
    ragged: f32,
    /// The distance between the largest spurs, in metres.
    #[setting(default = 600, min = 4, max = 100000)]
    spurs: f64,
}

/// Raises tablelands within drawn polygons, or along lines, with cliffs above slopes of scree.
///
/// A shape's properties `height`, `slope` and `width` stand in for the settings. For a top that is level to the
/// centimetre, use `Flats`.
#[settings]
pub(crate) struct Plateaus {
    /// The heights.
    ground: Input<Field>,
    /// The tops.
    shapes: Selection,
    /// The top's height above 0, in metres. Without this, each shape needs its own.
    #[setting(min = -100000, max = 100000)]
    height: Option<f64>,
    /// The mean slope from the rim to the foot, in degrees.
    #[setting(default = 32, min = 2, max = 85)]
    slope: f64,
    /// The width of a line's top, and the diameter of a point's, in metres.
    #[setting(default = 100, min = 0, max = 100000)]
    width: f64,
    /// How much spurs and bays vary its sides; 0 is not at all.
    #[setting(default = 1, min = 0, max = 1.5)]
    ragged: f32,
    /// The distance between the largest spurs, in metres.
    #[setting(default = 200, min = 4, max = 100000)]
    spurs: f64,
}

impl Stage for Ridges {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let Self { ground, shapes, height, slope, width, ragged, spurs } = self;
        let usual = Usual { height, slope, width, ragged, spurs };
        // A parabola: sharp at the crest, and level with the land at the foot.
        Uplands::job(setup, &ground, &shapes, &usual, SUMMITS, |t| (1.0 - t) * (1.0 - t))
    }
}

impl Stage for Plateaus {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let Self { ground, shapes, height, slope, width, ragged, spurs } = self;
        let usual = Usual { height, slope, width, ragged, spurs };
        // A shelf, a cliff of nearly half the rise, and scree below it.
        let profile = |t: f32| {
            let scree = ((1.0 - t) / 0.7).min(1.0);
            0.45 * smoothstep(0.34, 0.24, t) + 0.55 * scree * scree.sqrt()
        };
        Uplands::job(setup, &ground, &shapes, &usual, 0.0, profile)
    }
}

/// The settings that the two stages share.
struct Usual {
    height: Option<f64>,
    slope: f64,
    width: f64,
    ragged: f32,
    spurs: f64,
}

/// One shape's measures, in metres.
struct Upland {
    height: f32,
    /// The mean run of its sides for each metre of rise.
    run: f32,
    /// How far its top reaches beyond its outline.
    radius: f32,
}

impl Upland {
    fn new(feature: &Feature, usual: &Usual) -> Result<Self> {
        let height = feature.number("height", HEIGHTS)?.or(usual.height);
        let slope = feature.number("slope", Range::new(2.0, 85.0))?.unwrap_or(usual.slope);
        let width = feature.number("width", WIDTHS)?.unwrap_or(usual.width);
        Ok(Self {
            height: height
                .ok_or_else(|| feature.error("has no `height`; give it one, or give the stage one"))?
                as f32,
            run: (1.0 / libm::tan(slope.to_radians())) as f32,
            radius: if feature.geometry() == Geometry::Polygon { 0.0 } else { width as f32 / 2.0 },
        })
    }

    /// More metres than it can reach over ground that is nowhere under `lowest`.
    fn reach(&self, lowest: f32) -> f64 {
        let stretch = (1.0 + 1.5 * SUMMITS) * (1.0 + 1.5 * SPURS);
        f64::from(self.radius + (self.height - lowest).max(0.0) * self.run * stretch)
    }
}

struct Uplands {
    shapes: Shapes,
    uplands: Vec<Upland>,
    /// One that reaches as far as any.
    widest: Upland,
    step: f64,
    warp: Warp,
    /// The most metres that it moves a spot.
    wander: f64,
    spurs: Noise,
    summits: Noise,
    ragged: f32,
    /// How much its height varies, as a share of its rise.
    summit_share: f32,
    profile: fn(f32) -> f32,
}

impl Uplands {
    fn job(
        setup: &mut Setup<'_>,
        ground: &Input<Field>,
        selection: &Selection,
        usual: &Usual,
        summit_share: f32,
        profile: fn(f32) -> f32,
    ) -> Result<Job<Field>> {
        let shapes = setup.shapes(selection).map_err(|error| error.at("shapes"))?;
        let uplands = for_each(&shapes, |feature| Upland::new(feature, usual))?;
        let most = |part: fn(&Upland) -> f32| uplands.iter().map(part).reduce(f32::max).unwrap_or_default();
        let wander = WANDER * usual.spurs * f64::from(usual.ragged);
        let stage = Self {
            warp: Warp::new(setup.seed(), BEND_LENGTH * usual.spurs, wander as f32, setup.world().wrap),
            wander: std::f64::consts::SQRT_2 * wander,
            widest: Upland {
                height: most(|it| it.height),
                run: most(|it| it.run),
                radius: most(|it| it.radius),
            },
            shapes,
            uplands,
            step: usual.spurs / SAMPLES_PER_SPUR,
            spurs: Noise::new(setup.seed().key("spurs"), usual.spurs, 4, 2.1, 0.4, Fractal::Ridged),
            summits: Noise::fbm(setup.seed().key("summits"), 0.7 * usual.spurs, 4),
            ragged: usual.ragged,
            summit_share,
            profile,
        };
        let ground = setup.read(ground, Reach::NONE);
        Ok(Job::area(move |context| Ok(stage.raise(context.get(ground), context))))
    }

    fn raise(&self, ground: &Field, context: &Context<'_>) -> Field {
        let grid = context.grid();
        let lowest = ground.values().fold(f32::MAX, f32::min);
        let mut heights = ground.to_vec();
        for (place, feature) in self.shapes.near(grid.area().grow(self.widest.reach(lowest) + self.wander)) {
            let upland = &self.uplands[place];
            let reach = upland.reach(lowest) + self.wander;
            let part = Grid::cover(feature.bounds().grow(reach), grid.step).intersect(grid);
            if part.is_empty() {
                continue;
            }
            let [distances, spurs, summits] = self
                .relief(feature, part.undersampled(self.step), reach, context.simd())
                .map(|it| it.resample(part));
            let before = ground.view(part);
            let raised = Field::combine(
                [&before, &distances, &spurs, &summits],
                context.simd(),
                |[before, distance, spur, summit]| {
                    let rise = (upland.height - before)
                        * (1.0 + self.summit_share * self.ragged * summit.clamp(-1.0, 1.0));
                    let width = rise * upland.run * (1.0 + SPURS * self.ragged * spur.clamp(-1.0, 1.0));
                    let t = (distance - upland.radius).max(0.0) / width;
                    if rise > 0.0 && t < 1.0 { before + rise * (self.profile)(t) } else { before }
                },
            );
            placed(&raised, grid).for_each(|(at, height)| heights[at] = heights[at].max(height));
        }
        Field::new(grid, heights)
    }

    /// On a coarse grid: the distance from a shape once that has wandered, and the noise of its spurs and of its summits.
    /// Distances over `reach` are cut off somewhere beyond it.
    fn relief(&self, feature: &Feature, grid: Grid, reach: f64, simd: Simd) -> [Field; 3] {
        let span = GRADIENT_SAMPLES * self.step;
        // Interpolation carries the cut a few samples in.
        let margin = self.wander + span + 6.0 * grid.step;
        let distances = distances_to(
            feature,
            Grid::cover(grid.area().grow(self.wander + span), grid.step),
            reach + 2.0 * margin,
        );
        let values = self.warp.points(grid, simd).map(|[x, y]| {
            let distance = distances.sample(x, y);
            let away = |east: f64, north: f64| {
                f64::from(distances.sample(x + east, y + north) - distances.sample(x - east, y - north))
                    / (2.0 * span)
            };
            // The noise is read part of the way back toward the shape, which draws it out down the slope.
            let back = STRETCH * f64::from(distance.max(0.0));
            let [x, y] = [x - back * away(span, 0.0), y - back * away(0.0, span)];
            [distance, self.spurs.at(x, y), self.summits.at(x, y)]
        });
        [0, 1, 2].map(|part| values.map(|values| values[part]))
    }
}
