//! The shapes of natural caves. Each gives its **opening**: about the metres to the nearest wall, positive in air.
//!
//! There are two ways to make a hollow from noise. Where it is above a threshold, it makes blobs: halls and pockets.
//! Where it is near 0, it makes a winding band: in two dimensions a gallery, in three a cleft, and where two such
//! sheets cross, a tube. Noise changes by about 1 over a wavelength, which turns its values into metres.
//!
//! Each form's own constants are tuned by eye, and say what they control.

use ecotone_core::math::{floor, libm};
use ecotone_core::{Field, Grid, Key, Levels, Simd, Stack, Wrap, settings};
use ecotone_sampling::{Noise, Noise3};

/// The least opening that is kept. It is far enough in the rock to move no wall, and near enough that the
/// curve through coarse samples does not ring.
pub(crate) const SOLID: f32 = -6.0;

/// The scale of the logistic curve that is close to the spread of the noise's values.
const NOISE_SPREAD: f32 = 0.22;
/// Turns noise times a band's spacing over its width into half-widths from its middle.
const BAND_GAIN: f32 = 1.6;
/// The wavelength at which a storey's floor rolls, as a multiple of its plan's.
const ROLL_WAVELENGTH: f64 = 2.2;
/// How far it rolls where that noise is 1, as a share of the gap between storeys.
const ROLL: f32 = 0.42;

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

/// The value that noise is above at this share of its samples.
fn threshold(share: f32) -> f32 {
    NOISE_SPREAD * libm::logf((1.0 - share) / share)
}

/// The opening of a round pipe, `away` squared radii from its axis. Being a parabola, it survives a cubic.
#[inline(always)]
fn pipe(radius: f32, away: f32) -> f32 {
    0.5 * radius * (1.0 - away)
}

impl Form {
    /// Raises `openings`, a level at a time from the bottom, to this form's.
    pub(crate) fn open(&self, key: Key, site: &Site<'_>, openings: &mut [f32]) {
        match *self {
            Self::Halls { size, height, open } => halls(key, site, size, height, open, openings),
            Self::Galleries { spacing, width, height } => {
                galleries(key, site, spacing, width, height, openings)
            }
            Self::Clefts { spacing, width } => clefts(key, site, spacing, width, openings),
            Self::Tubes { spacing, width } => tubes(key, site, spacing, width, openings),
            Self::Pockets { size, open } => pockets(key, site, size, open, openings),
        }
    }
}

/// Blobs of a plan, whose walls lean in as a parabola toward a ceiling.
fn halls(key: Key, site: &Site<'_>, size: f64, height: f32, open: f32, openings: &mut [f32]) {
    /// The plan's wavelength, in sizes.
    const WAVELENGTH: f64 = 1.2;
    /// How far the walls have leaned in at the hall's height, in sizes.
    const LEAN: f32 = 0.16;
    /// Scales a wall's distance down, which lets lumps move it further.
    const WALL_GAIN: f32 = 0.7;
    /// The share of the lumps that the floor has.
    const FLOOR_LUMPS: f32 = 0.25;
    /// Where the widest domes are cut off, in heights.
    const CEILING: f32 = 1.25;

    let rim = threshold(open);
    let lean = LEAN * size as f32;
    let storeys = Storeys { key, gap: 2.0 * height, wavelength: size * WAVELENGTH, octaves: 3 };
    site.raise_storeys(&storeys, openings, |plan, up, lump| {
        let rise = up.max(0.0) / height;
        let wall = 0.5 * size as f32 * (plan - rim) - lean * rise * rise;
        let floor = up + FLOOR_LUMPS * lump;
        let ceiling = CEILING * height - up + lump;
        (WALL_GAIN * wall + lump).min(floor).min(ceiling)
    });
}

/// Elliptical pipes along the zero lines of a plan, cut off below by a floor.
fn galleries(key: Key, site: &Site<'_>, spacing: f64, width: f32, height: f32, openings: &mut [f32]) {
    /// The shares of the height that are under the pipe's axis and over it.
    const UNDER_AXIS: f32 = 0.3;
    const OVER_AXIS: f32 = 0.7;
    /// The shares of the lumps that the walls and the floor have.
    const WALL_LUMPS: f32 = 0.6;
    const FLOOR_LUMPS: f32 = 0.2;

    let radius = OVER_AXIS * height;
    let storeys = Storeys { key, gap: 4.0 * height, wavelength: spacing, octaves: 2 };
    site.raise_storeys(&storeys, openings, |plan, up, lump| {
        let across = plan * spacing as f32 * BAND_GAIN / width;
        let rise = (up - UNDER_AXIS * height) / radius;
        (pipe(radius, across * across + rise * rise) + WALL_LUMPS * lump).min(up + FLOOR_LUMPS * lump)
    });
}

/// The zero sheets of one noise, pinched shut where a second is low.
fn clefts(key: Key, site: &Site<'_>, spacing: f64, width: f32, openings: &mut [f32]) {
    /// How much the sheets' noise is drawn out upward, which stands them on end.
    const STRETCH: f64 = 2.4;
    /// The value of the second noise under which a cleft narrows, and by how many widths for each unit further.
    const PINCH_FROM: f32 = 0.1;
    const PINCH_RATE: f32 = 3.0;

    let sheets = site.noise(key.with(0), spacing, STRETCH * spacing, 2);
    let pinches = site.noise(key.with(1), spacing, spacing, 1);
    site.raise_levels([&sheets, &pinches], openings, |sheet, pinch| {
        let across = sheet * spacing as f32 * BAND_GAIN / width;
        pipe(0.5 * width, across * across) + (PINCH_RATE * width * (pinch - PINCH_FROM)).min(0.0)
    });
}

/// Pipes along the lines where the zero sheets of two noises cross.
fn tubes(key: Key, site: &Site<'_>, spacing: f64, width: f32, openings: &mut [f32]) {
    /// The first noise's wavelength upward, in spacings. Its sheets tend to stand.
    const STANDING_HEIGHT: f64 = 1.2;
    /// The second's across and upward. Its sheets tend to lie, so tubes run more along than up.
    const LYING: [f64; 2] = [1.5, 0.6];
    /// The weight of the second's square. It changes faster upward, and would otherwise flatten the tubes.
    const LYING_WEIGHT: f32 = 0.7;

    let standing = site.noise(key.with(0), spacing, STANDING_HEIGHT * spacing, 1);
    let lying = site.noise(key.with(1), LYING[0] * spacing, LYING[1] * spacing, 1);
    let scale = spacing as f32 * BAND_GAIN / width;
    site.raise_levels([&standing, &lying], openings, |standing, lying| {
        pipe(0.5 * width, scale * scale * (standing * standing + LYING_WEIGHT * lying * lying))
    });
}

/// Blobs of one noise.
fn pockets(key: Key, site: &Site<'_>, size: f64, open: f32, openings: &mut [f32]) {
    /// The noise's wavelength across and upward, in sizes.
    const WAVELENGTH: [f64; 2] = [1.4, 1.2];
    /// The opening for each unit of noise, in sizes.
    const GAIN: f32 = 0.8;

    let noise = site.noise(key.with(0), WAVELENGTH[0] * size, WAVELENGTH[1] * size, 1);
    let rim = threshold(open);
    site.raise_levels([&noise, &noise], openings, |value, _| GAIN * size as f32 * (value - rim));
}

/// Rolling floors over one another, each with a plan of its own.
struct Storeys {
    key: Key,
    /// The metres from each floor to the next.
    gap: f32,
    /// Those of the plans' noise.
    wavelength: f64,
    octaves: u32,
}

/// One of those, over a site.
struct Storey {
    number: i64,
    plan: Field,
    roll: Field,
}

impl Site<'_> {
    /// Noise with a wavelength in metres across and another upward.
    fn noise(&self, key: Key, across: f64, upward: f64, octaves: u32) -> Stack<Field> {
        Noise3::new(key, across, upward, octaves, self.wrap).stack(self.grid, self.levels, self.simd)
    }

    /// Raises one level's openings to a function of three fields.
    #[inline(always)]
    fn raise(&self, openings: &mut [f32], fields: [&Field; 3], form: impl Fn([f32; 3]) -> f32) {
        for (number, row) in openings.chunks_exact_mut(self.grid.width).enumerate() {
            let [a, b, c] = fields.map(|field| field.row(number));
            for (opening, ((a, b), c)) in row.iter_mut().zip(a.iter().zip(b).zip(c)) {
                *opening = opening.max(form([*a, *b, *c]));
            }
        }
    }

    /// Raises every level's openings to a function of two noises, with the lumps added.
    fn raise_levels(&self, noises: [&Stack<Field>; 2], openings: &mut [f32], form: impl Fn(f32, f32) -> f32) {
        for (level, openings) in openings.chunks_exact_mut(self.grid.len()).enumerate() {
            let fields = [noises[0], noises[1], self.lumps].map(|stack| &stack.slices()[level]);
            self.raise(openings, fields, |[a, b, lump]| form(a, b) + lump);
        }
    }

    /// Raises every level's openings to those of the storeys around it. `form` is given a storey's plan, the metres
    /// above its floor, and the lump.
    fn raise_storeys(&self, storeys: &Storeys, openings: &mut [f32], form: impl Fn(f32, f32, f32) -> f32) {
        // Floors roll, so three storeys can bear on a level: the one that it is in, and those under and over that.
        // They are kept from level to level, since their noise is most of the cost.
        let mut near: Vec<Storey> = Vec::new();
        for (level, openings) in openings.chunks_exact_mut(self.grid.len()).enumerate() {
            // In storeys, shifted at random so that two forms do not share their floors.
            let height = self.levels.z(level) / f64::from(storeys.gap) + f64::from(storeys.key.unit());
            let lowest = floor(height) - 1;
            near.retain(|storey| storey.number >= lowest);
            for number in lowest + near.len() as i64..lowest + 3 {
                near.push(self.storey(storeys, number));
            }
            for Storey { number, plan, roll } in &near {
                let above = (height - *number as f64) as f32;
                self.raise(openings, [plan, roll, &self.lumps.slices()[level]], |[plan, roll, lump]| {
                    form(plan, storeys.gap * (above - ROLL * roll), lump)
                });
            }
        }
    }

    fn storey(&self, storeys: &Storeys, number: i64) -> Storey {
        let plan = Noise::fbm(storeys.key.at(number, 0), storeys.wavelength, storeys.octaves);
        let roll = Noise::fbm(storeys.key.at(number, 1), ROLL_WAVELENGTH * storeys.wavelength, 2);
        let [plan, roll] = [plan, roll].map(|noise| noise.wrapping(self.wrap).field(self.grid, self.simd));
        Storey { number, plan, roll }
    }
}
