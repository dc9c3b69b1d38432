//! The built-in shapes, each drawn over the square from -1 to 1.
//!
//! Mountains are an uplift that is then [eroded](crate::erosion). The others are formulas. Every number here is part of
//! a drawing, and was tuned by eye: lengths are shares of the stamp's radius, and heights are shares of its height.

use ecotone_core::math::{floor, length, libm, smoothstep};
use ecotone_core::{Field, Grid, Key, Rect, Simd};
use ecotone_images::Image;
use ecotone_sampling::Noise;

use crate::erosion::{Weathering, erode};

/// The pixels along the side of a shape that is a formula.
const SIDE: usize = 256;

/// A dome with an uneven outline and an uneven top, eroded deeply.
pub(crate) fn peak(key: Key) -> Image {
    const WEATHERING: Weathering = Weathering { side: 256, creep: 0.05, body: 0.24 };
    let outline = NoiseTable::new(key.with(0), 0.7, 2);
    let strength = NoiseTable::new(key.with(1), 0.45, 2);
    normalised(erode(key, &WEATHERING, |u, v| {
        dome(length(u, v) * outline.factor(u, v, 0.45)) * strength.factor(u, v, 0.6) * inside(u, v)
    }))
}

/// A concave cone with ravines down its flanks, a crater that is breached on one side, and a lesser cone on the other.
pub(crate) fn volcano(key: Key) -> Image {
    const WEATHERING: Weathering = Weathering { side: 256, creep: 0.15, body: 0.62 };
    let outline = NoiseTable::new(key.with(0), 0.6, 3);
    let (rim, vent) = (0.07 + 0.06 * key.with(1).unit(), 0.3 + 0.2 * key.with(2).unit());
    let cone = |distance: f32| libm::powf((1.0 - distance).max(0.0), 2.1);
    let mut image = normalised(erode(key, &WEATHERING, |u, v| {
        let main = cone((length(u, v) * outline.factor(u, v, 0.3)).max(rim));
        (main + 0.1 * cone(length(u + vent, v) * 5.0)) * inside(u, v)
    }));
    let along = |index: usize| 2.0 * index as f32 / (WEATHERING.side - 1) as f32 - 1.0;
    image.change(|column, row, height| {
        let [u, v] = [column, row].map(along);
        let from_vent =
            length(if u > 0.0 { 0.6 * u } else { u }, v) * outline.factor(3.0 * u, 3.0 * v, 0.5) / rim;
        height.min(0.7 - 0.5 * u.max(0.0) + 0.2 * from_vent * from_vent)
    });
    normalised(image)
}

/// A long dome along a bent axis, eroded.
pub(crate) fn ridge(key: Key) -> Image {
    const WEATHERING: Weathering = Weathering { side: 128, creep: 0.1, body: 0.3 };
    /// The most that the crest strays from its axis.
    const BEND: f32 = 0.3;
    const HALF_WIDTH: f32 = 0.62;
    let bend = NoiseTable::new(key.with(0), 0.9, 2);
    let strength = NoiseTable::new(key.with(1), 0.4, 2);
    normalised(erode(key, &WEATHERING, |u, v| {
        let across = (v + BEND * bend.at(u, 0.0)) / HALF_WIDTH;
        // Squaring the distance along it keeps the crest high for most of its length.
        dome(length(u * u, across)) * strength.factor(u, v, 0.6) * inside(u, v)
    }))
}

/// A lumpy plateau, eroded with much creep.
pub(crate) fn hills(key: Key) -> Image {
    const WEATHERING: Weathering = Weathering { side: 128, creep: 0.9, body: 0.4 };
    const PLATEAU_RADIUS: f32 = 0.25;
    const MEAN_UPLIFT: f32 = 0.75;
    const LUMPINESS: f32 = 0.7;
    let lumps = NoiseTable::new(key.with(0), 0.55, 2);
    let mut image = normalised(erode(key, &WEATHERING, |u, v| {
        smoothstep(1.0, PLATEAU_RADIUS, length(u, v))
            * (MEAN_UPLIFT + LUMPINESS * lumps.at(u, v))
            * inside(u, v)
    }));
    // This cubic is level at 1, so it flattens the summits that erosion leaves pointed.
    image.change(|_, _, value| value * (1.5 - 0.5 * value * value));
    image
}

/// An eroded hill, terraced. Cliffs along two of its contours inherit its alcoves and promontories.
pub(crate) fn mesa(key: Key) -> Image {
    const WEATHERING: Weathering = Weathering { side: 256, creep: 0.2, body: 0.5 };
    let outline = NoiseTable::new(key.with(0), 0.6, 3);
    let mut image = normalised(erode(key, &WEATHERING, |u, v| {
        smoothstep(1.0, 0.1, length(u, v) * outline.factor(u, v, 0.6)) * inside(u, v)
    }));
    // Each term is a share of the height, gained between two contours of the hill. The shares add up to 1.
    image.change(|_, _, hill| {
        let scree = 0.3 * smoothstep(-0.02, 0.55, hill) * smoothstep(0.0, 0.05, hill);
        let lower_cliff = 0.26 * smoothstep(0.3, 0.41, hill);
        let upper_cliff = 0.39 * smoothstep(0.48, 0.62, hill);
        let crown = 0.05 * hill;
        scree + lower_cliff + upper_cliff + crown
    });
    image
}

/// A sawtooth across the wind, whose crests are bent by noise.
pub(crate) fn dunes(key: Key) -> Image {
    const CRESTS_PER_RADIUS: f32 = 4.4;
    /// How far broad bends and small kinks move a crest, in dunes.
    const BENDS: f32 = 0.95;
    const KINKS: f32 = 0.22;
    /// The shares of a dune's length before its crest and after it.
    const WINDWARD: f32 = 0.72;
    const SLIP_FACE: f32 = 0.28;
    let broad = NoiseTable::new(key.with(0), 0.42, 2);
    let fine = NoiseTable::new(key.with(1), 0.25, 2);
    normalised(drawn(|u, v| {
        // The bends are stretched along the wind, so that neighbouring crests bend alike.
        let phase = CRESTS_PER_RADIUS * u + BENDS * broad.at(0.6 * u, v) + KINKS * fine.at(v, u);
        let along = phase - floor(phase.into()) as f32;
        let rise = if along < WINDWARD { along / WINDWARD } else { (1.0 - along) / SLIP_FACE };
        // Level in the trough, and sharp at the crest.
        let profile = rise * rise * (2.0 - rise);
        let height = 0.7 + 0.6 * fine.at(u, v);
        profile * height * smoothstep(0.98, 0.45, length(u, v))
    }))
}

/// The lower of a bowl and a concave cone, which meet at the rim.
pub(crate) fn crater(key: Key) -> Image {
    /// Where the flank meets the ground.
    const FOOT: f32 = 0.95;
    /// The powers of the distance by which the flank and the bowl steepen toward the rim.
    const FLANK_POWER: f32 = 2.4;
    const BOWL_POWER: f32 = 3.5;
    /// The height of the bowl's floor, and its rise from there to the rim.
    const FLOOR: f32 = -0.15;
    const BOWL_DEPTH: f32 = 1.15;
    const GULLY_DEPTH: f32 = 0.45;
    // Each has a rim of its own radius, which is broken down on one side by its own share.
    let rim = 0.26 + 0.24 * key.with(2).unit();
    let breach = 0.3 + 0.6 * key.with(3).unit();
    // It is oval, worn down with age, and may have a younger cone within.
    let [stretch, age, youth] = [4, 5, 6].map(|draw| key.with(draw).unit());
    let outline = NoiseTable::new(key.with(0), 0.5, 3);
    let gullies = NoiseTable::new(key.with(1), 0.16, 3);
    normalised(drawn(|u, v| {
        let from_centre = length(u, v * (1.0 + 0.6 * stretch)).max(1e-3);
        let radius = from_centre * outline.factor(u, v, 0.24);
        if radius >= FOOT {
            return 0.0;
        }
        let flank = libm::powf(((FOOT - radius) / (FOOT - rim)).max(0.0), FLANK_POWER);
        let bowl = || {
            let inner = (youth - 0.5).max(0.0) * dome(length(u + 0.3 * rim, v) / (0.7 * rim));
            FLOOR + 0.7 * age * age + inner + BOWL_DEPTH * libm::powf(radius / rim, BOWL_POWER - 1.5 * age)
        };
        // Beyond the rim the flank is under 1, and the bowl over it.
        let cone = if radius > 1.01 * rim { flank } else { flank.min(bowl()) };
        let breached = 1.0 - breach * smoothstep(0.3, 1.0, u / from_centre.max(0.5 * rim));
        // Noise that changes around the rim far faster than away from it runs downhill.
        let around = (0.55 + 0.25 * from_centre) / from_centre;
        let gullied =
            1.0 - GULLY_DEPTH * gullies.at(u * around, v * around).abs() * smoothstep(0.15, rim, radius);
        cone * breached * gullied * outline.factor(v, u, 0.3) * inside(0.9 * u, 0.9 * v)
    }))
}

/// Pools where a noise is high, and tussocks where it is low.
pub(crate) fn marsh_pools(key: Key) -> Image {
    /// How much the noise is lowered toward the rim, so that pools thin out there.
    const DRYING: f32 = 0.75;
    const TUSSOCK_HEIGHT: f32 = 0.15;
    let noise = NoiseTable::new(key.with(0), 0.3, 4);
    drawn(|u, v| {
        let wetness = noise.at(u, v) - DRYING * smoothstep(0.45, 1.0, length(u, v));
        let tussock = TUSSOCK_HEIGHT * smoothstep(0.0, -0.5, wetness) * dome(length(u, v));
        let pool = smoothstep(0.02, 0.38, wetness) * inside(u, v);
        tussock - pool
    })
}

/// Noise over a stamp's square. A table as fine as the pixels is many times quicker than the noise at each point.
struct NoiseTable(Field);

impl NoiseTable {
    fn new(key: Key, wavelength: f64, octaves: u32) -> Self {
        let grid = Grid::cover(Rect::new(-1.0, -1.0, 1.0, 1.0), 2.0 / SIDE as f64);
        Self(Noise::fbm(key, wavelength, octaves).field(grid, Simd::best()))
    }

    #[inline]
    fn at(&self, u: f32, v: f32) -> f32 {
        self.0.sample(u.clamp(-1.0, 1.0).into(), v.clamp(-1.0, 1.0).into())
    }

    /// A factor that strays from 1 by up to `amount`.
    #[inline]
    fn factor(&self, u: f32, v: f32, amount: f32) -> f32 {
        1.0 + amount * self.at(u, v)
    }
}

fn drawn(value: impl Fn(f32, f32) -> f32) -> Image {
    let along = |index: usize| 2.0 * index as f32 / (SIDE - 1) as f32 - 1.0;
    Image::new(SIDE, (0..SIDE * SIDE).map(|at| value(along(at % SIDE), along(at / SIDE))).collect())
}

/// Scales the highest value to 1.
fn normalised(mut image: Image) -> Image {
    let highest = image.extremes().1.max(1e-9);
    image.change(|_, _, value| value / highest);
    image
}

/// 1 at the centre and 0 from a distance of 1 on, level at both.
fn dome(distance: f32) -> f32 {
    smoothstep(1.0, 0.0, distance)
}

/// Keeps a warped shape inside the stamp's circle.
fn inside(u: f32, v: f32) -> f32 {
    smoothstep(0.97, 0.7, length(u, v))
}
