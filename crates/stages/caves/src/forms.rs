//! The shapes of natural caves. Each gives its **opening**: about the metres to the nearest wall, positive in air.

use ecotone_core::math::{floor, libm};
use ecotone_core::{Field, Grid, Key, Levels, Simd, Stack, Wrap, settings};
use ecotone_sampling::{Noise, Noise3};

/// The least opening that is kept. It is far enough in the rock to move no wall, and near enough that the
/// curve through coarse samples does not ring.
pub(crate) const SOLID: f32 = -6.0;

/// One shape of cave. Lengths are in metres. Nothing narrower than the stage's `resolution` shows.
#[settings]
pub(crate) enum Form {
    /// Domed chambers with level floors, in storeys.
    Halls {
        /// How far across they are.
        #[setting(default = 60, min = 4, max = 10000)]
        size: f64,
        /// How high they are. Storeys are twice this apart.
        #[setting(default = 18, min = 2, max = 1000)]
        height: f32,
        /// The share of each storey's plan that they take.
        #[setting(default = 0.3, min = 0.001, max = 0.999)]
        open: f32,
    },
    /// Low, winding passages that follow the beds of the rock.
    Galleries {
        /// How far apart they are.
        #[setting(default = 70, min = 4, max = 10000)]
        spacing: f64,
        /// How wide they are.
        #[setting(default = 11, min = 1, max = 1000)]
        width: f32,
        /// How high they are. Storeys are four times this apart.
        #[setting(default = 6, min = 1, max = 1000)]
        height: f32,
    },
    /// Tall, narrow cracks.
    Clefts {
        /// How far apart they are.
        #[setting(default = 70, min = 4, max = 10000)]
        spacing: f64,
        /// How wide they are.
        #[setting(default = 5, min = 1, max = 1000)]
        width: f32,
    },
    /// Round pipes that wander in every direction.
    Tubes {
        /// How far apart they are.
        #[setting(default = 70, min = 4, max = 10000)]
        spacing: f64,
        /// How wide they are.
        #[setting(default = 10, min = 1, max = 1000)]
        width: f32,
    },
    /// Rounded hollows.
    Pockets {
        /// How far across they are.
        #[setting(default = 25, min = 2, max = 10000)]
        size: f64,
        /// The share of the rock that they take.
        #[setting(default = 0.08, min = 0.001, max = 0.999)]
        open: f32,
    },
}

/// A box of coarse samples, and what all forms share there.
pub(crate) struct Site<'a> {
    pub(crate) grid: Grid,
    pub(crate) levels: Levels,
    pub(crate) simd: Simd,
    pub(crate) wrap: Wrap,
    /// Metres by which walls and roofs bulge.
    pub(crate) lumps: &'a Stack<Field>,
}

/// The value that noise is above at this share of its samples. Its spread is close to a logistic curve's.
fn threshold(share: f32) -> f32 {
    0.22 * libm::logf((1.0 - share) / share)
}

/// The opening of a round pipe, `away` squared radii from its axis. Being a parabola, it survives a cubic.
#[inline(always)]
fn pipe(radius: f32, away: f32) -> f32 {
    0.5 * radius * (1.0 - away)
}

impl Form {
    /// Raises `openings`, a level at a time from the bottom, to this form's.
    pub(crate) fn open(&self, key: Key, site: &Site<'_>, openings: &mut [f32]) {
        let solid = |number: u64, wavelength: f64, height: f64, octaves: u32| {
            Noise3::new(key.with(number), wavelength, height, octaves, site.wrap).stack(
                site.grid,
                site.levels,
                site.simd,
            )
        };
        let mut each = |a: &Stack<Field>, b: &Stack<Field>, form: &dyn Fn(f32, f32) -> f32| {
            for (level, openings) in openings.chunks_exact_mut(site.grid.len()).enumerate() {
                let [a, b, lumps] = [a, b, site.lumps].map(|stack| &stack.slices()[level]);
                site.raise(openings, [a, b, lumps], |[a, b, lump]| form(a, b) + lump);
            }
        };
        // Noise changes by about 1 over a wavelength, which turns its values into metres.
        match *self {
            Self::Halls { size, height, open } => {
                let (least, shoulder) = (threshold(open), 0.16 * size as f32);
                site.storeys(key, 2.0 * height, (size * 1.2, 3), openings, |plan, up, lump| {
                    let rise = up.max(0.0) / height;
                    let wall = 0.5 * size as f32 * (plan - least) - shoulder * rise * rise;
                    (0.7 * wall + lump).min(up + 0.25 * lump).min(1.25 * height - up + lump)
                });
            }
            Self::Galleries { spacing, width, height } => {
                site.storeys(key, 4.0 * height, (spacing, 2), openings, |plan, up, lump| {
                    let (across, rise) =
                        (plan * spacing as f32 * 1.6 / width, (up - 0.3 * height) / (0.7 * height));
                    (pipe(0.7 * height, across * across + rise * rise) + 0.6 * lump).min(up + 0.2 * lump)
                });
            }
            Self::Clefts { spacing, width } => {
                let (sheets, gaps) = (solid(0, spacing, 2.4 * spacing, 2), solid(1, spacing, spacing, 1));
                each(&sheets, &gaps, &|sheet, gap| {
                    let across = sheet * spacing as f32 * 1.6 / width;
                    pipe(0.5 * width, across * across) + (3.0 * width * (gap - 0.1)).min(0.0)
                });
            }
            Self::Tubes { spacing, width } => {
                let (a, b) = (solid(0, spacing, 1.2 * spacing, 1), solid(1, 1.5 * spacing, 0.6 * spacing, 1));
                let scale = spacing as f32 * 1.6 / width;
                each(&a, &b, &|a, b| pipe(0.5 * width, scale * scale * (a * a + 0.7 * b * b)));
            }
            Self::Pockets { size, open } => {
                let (noise, least) = (solid(0, 1.4 * size, 1.2 * size, 1), threshold(open));
                each(&noise, &noise, &|value, _| 0.8 * size as f32 * (value - least));
            }
        }
    }
}

impl Site<'_> {
    #[inline(always)]
    fn raise(&self, openings: &mut [f32], fields: [&Field; 3], form: impl Fn([f32; 3]) -> f32) {
        for (number, row) in openings.chunks_exact_mut(self.grid.width).enumerate() {
            let [a, b, c] = fields.map(|field| field.row(number));
            for (opening, ((a, b), c)) in row.iter_mut().zip(a.iter().zip(b).zip(c)) {
                *opening = opening.max(form([*a, *b, *c]));
            }
        }
    }

    /// Caves on rolling floors `apart` metres over one another, each with a plan that is noise of a wavelength
    /// and some octaves. `form` is given the plan, the metres above the floor, and the lump.
    fn storeys(
        &self,
        key: Key,
        apart: f32,
        (wavelength, octaves): (f64, u32),
        openings: &mut [f32],
        form: impl Fn(f32, f32, f32) -> f32,
    ) {
        let place = |level: usize| self.levels.z(level) / f64::from(apart) + f64::from(key.unit());
        let mut held: Vec<(i64, [Field; 2])> = Vec::new();
        for (level, openings) in openings.chunks_exact_mut(self.grid.len()).enumerate() {
            let first = floor(place(level)) - 1;
            held.retain(|(storey, _)| *storey >= first);
            for storey in first + held.len() as i64..first + 3 {
                let noises = [(0, wavelength, octaves), (1, 2.2 * wavelength, 2)].map(
                    |(part, wavelength, octaves)| {
                        Noise::fbm(key.at(storey, part), wavelength, octaves)
                            .wrapping(self.wrap)
                            .field(self.grid, self.simd)
                    },
                );
                held.push((storey, noises));
            }
            for (storey, [plan, roll]) in &held {
                let above = (place(level) - *storey as f64) as f32;
                self.raise(openings, [plan, roll, &self.lumps.slices()[level]], |[plan, roll, lump]| {
                    form(plan, apart * (above - 0.42 * roll), lump)
                });
            }
        }
    }
}
