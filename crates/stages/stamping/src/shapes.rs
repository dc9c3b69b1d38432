//! The stamps' pictures: built-in landforms, and users' images.

use ecotone_core::math::{floor, length, libm, smoothstep};
use ecotone_core::{Asset, Error, Grid, Key, Rect, Result, Seed, Setup, Simd, settings};
use ecotone_images::{Image, Raw};
use ecotone_sampling::Noise;
use rayon::prelude::*;

use crate::erosion::{Weathering, erode};
use crate::picture::Picture;

/// How many of each built-in shape are made. Each is also turned, mirrored and bent.
const VARIANTS: u64 = 3;
const SIDE: usize = 256;

/// What a stamp looks like.
#[settings]
pub(crate) enum Shape {
    /// An eroded mountain, with spurs and branching valleys.
    Peak,
    /// A long eroded crest, which runs east to west before it is turned.
    Ridge,
    /// A group of rounded hills with shallow valleys.
    Hills,
    /// A flat top on stepped cliffs, above a skirt of scree.
    Mesa,
    /// A field of dunes. Before it is turned, the wind blows toward the east.
    Dunes,
    /// A bowl inside a raised, gullied rim.
    Crater,
    /// Shallow hollows between low tussocks. `height` is their depth.
    MarshPools,
    /// A height image, in any format that `Heightmap` reads. Its lowest value lies on the ground and
    /// its highest at `height`; its longer side spans `size`.
    Image {
        /// The file.
        path: Asset,
        /// The outer share of its radius over which it fades into the ground.
        #[setting(default = 0.35, min = 0.05, max = 1)]
        fade: f32,
        /// The layout of a RAW, R16 or R32 file.
        raw: Option<Raw>,
    },
}

type Generator = fn(Key) -> Image;

enum Source {
    Generated(&'static str, Generator),
    Loaded(Image),
}

/// The shapes that a stage uses, before the slow ones are made.
pub(crate) struct Library {
    seed: Seed,
    sources: Vec<Source>,
}

/// Each shape's variants. Their values are within -1 to 1, and fall to 0 toward the rim.
pub(crate) struct Images(Vec<Vec<Picture>>);

impl Images {
    /// One of a shape's variants, and whether it may be mirrored. A user's image is kept as drawn.
    pub(crate) fn pick(&self, shape: usize, key: Key) -> (&Picture, bool) {
        let variants = &self.0[shape];
        (&variants[(key.bits() % variants.len() as u64) as usize], variants.len() > 1)
    }
}

impl Library {
    pub(crate) fn new(seed: Seed) -> Self {
        Self { seed, sources: Vec::new() }
    }

    /// Returns the shape's number. Biomes share the built-in ones.
    pub(crate) fn add(
        &mut self,
        shape: &Shape,
        setup: &mut Setup<'_>,
        blame: impl Fn(Error) -> Error,
    ) -> Result<usize> {
        let source = match shape {
            Shape::Peak => Source::Generated("peak", peak),
            Shape::Ridge => Source::Generated("ridge", ridge),
            Shape::Hills => Source::Generated("hills", hills),
            Shape::Mesa => Source::Generated("mesa", mesa),
            Shape::Dunes => Source::Generated("dunes", dunes),
            Shape::Crater => Source::Generated("crater", crater),
            Shape::MarshPools => Source::Generated("marsh pools", marsh_pools),
            Shape::Image { path, fade, raw } => {
                let image = Image::load(setup, path, raw.as_ref(), |error| blame(error.at("path")))?;
                Source::Loaded(faded(image, *fade).map_err(|error| blame(error.at("path")))?)
            }
        };
        let same = |held: &Source| matches!((held, &source), (Source::Generated(a, _), Source::Generated(b, _)) if a == b);
        Ok(self.sources.iter().position(same).unwrap_or_else(|| {
            self.sources.push(source);
            self.sources.len() - 1
        }))
    }

    pub(crate) fn make(&self) -> Images {
        let variants = |source: &Source| match source {
            Source::Generated(name, make) => (0..VARIANTS)
                .into_par_iter()
                .map(|variant| Picture::new(&make(self.seed.key(name).with(variant))))
                .collect(),
            Source::Loaded(image) => vec![Picture::new(image)],
        };
        Images(self.sources.par_iter().map(variants).collect())
    }
}

fn faded(mut image: Image, fade: f32) -> Result<Image> {
    let ((least, most), (columns, rows)) = (image.extremes(), image.size());
    if least == most || columns.min(rows) < 3 {
        return Err(Error::new(
            "the image is all one value, or under 3 pixels across, so it has no shape; height is read from grey, never from alpha",
        ));
    }
    image.change(|column, row, value| {
        let [u, v] = [(column, columns), (row, rows)]
            .map(|(index, count)| 2.0 * index as f32 / (count - 1) as f32 - 1.0);
        let share = (f64::from(value) - f64::from(least)) / (f64::from(most) - f64::from(least));
        share as f32 * smoothstep(1.0, 1.0 - fade, length(u, v))
    });
    Ok(image)
}

/// Noise over a stamp's square, which runs from -1 to 1.
fn noise(key: Key, wavelength: f64, octaves: u32) -> impl Fn(f32, f32) -> f32 {
    // A table as fine as the pixels is many times quicker than the noise at each point.
    let grid = Grid::cover(Rect::new(-1.0, -1.0, 1.0, 1.0), 2.0 / SIDE as f64);
    let table = Noise::fbm(key, wavelength, octaves).field(grid, Simd::best());
    move |u, v| table.sample(u.clamp(-1.0, 1.0).into(), v.clamp(-1.0, 1.0).into())
}

fn drawn(value: impl Fn(f32, f32) -> f32) -> Image {
    let along = |index: usize| 2.0 * index as f32 / (SIDE - 1) as f32 - 1.0;
    Image::new(SIDE, (0..SIDE * SIDE).map(|at| value(along(at % SIDE), along(at / SIDE))).collect())
}

/// Scales the highest value to 1.
fn normalised(mut image: Image) -> Image {
    let most = image.extremes().1.max(1e-9);
    image.change(|_, _, value| value / most);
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

fn peak(key: Key) -> Image {
    let (outline, strength) = (noise(key.with(0), 0.7, 2), noise(key.with(1), 0.45, 2));
    normalised(erode(key, &Weathering { side: 256, creep: 0.05, body: 0.24 }, |u, v| {
        dome(length(u, v) * (1.0 + 0.45 * outline(u, v))) * (1.0 + 0.6 * strength(u, v)) * inside(u, v)
    }))
}

fn ridge(key: Key) -> Image {
    let (bend, strength) = (noise(key.with(0), 0.9, 2), noise(key.with(1), 0.4, 2));
    normalised(erode(key, &Weathering { side: 128, creep: 0.1, body: 0.3 }, |u, v| {
        let across = (v + 0.3 * bend(u, 0.0)) / 0.62;
        dome(length(u * u, across)) * (1.0 + 0.6 * strength(u, v)) * inside(u, v)
    }))
}

fn hills(key: Key) -> Image {
    let lumps = noise(key.with(0), 0.55, 2);
    let mut image = normalised(erode(key, &Weathering { side: 128, creep: 0.9, body: 0.4 }, |u, v| {
        smoothstep(1.0, 0.25, length(u, v)) * (0.75 + 0.7 * lumps(u, v)) * inside(u, v)
    }));
    // Flattens the summits that erosion leaves pointed.
    image.change(|_, _, value| value * (1.5 - 0.5 * value * value));
    image
}

fn mesa(key: Key) -> Image {
    let outline = noise(key.with(0), 0.6, 3);
    let mut image = normalised(erode(key, &Weathering { side: 256, creep: 0.2, body: 0.5 }, |u, v| {
        smoothstep(1.0, 0.1, length(u, v) * (1.0 + 0.6 * outline(u, v))) * inside(u, v)
    }));
    // Cliffs along two contours of an eroded hill inherit its alcoves and promontories.
    image.change(|_, _, value| {
        0.3 * smoothstep(-0.02, 0.55, value) * smoothstep(0.0, 0.05, value)
            + 0.26 * smoothstep(0.3, 0.41, value)
            + 0.39 * smoothstep(0.48, 0.62, value)
            + 0.05 * value
    });
    image
}

fn dunes(key: Key) -> Image {
    let (sway, strength) = (noise(key.with(0), 0.42, 2), noise(key.with(1), 0.25, 2));
    normalised(drawn(|u, v| {
        let phase = 4.4 * u + 0.95 * sway(0.6 * u, v) + 0.22 * strength(v, u);
        let along = phase - floor(phase.into()) as f32;
        // A long windward slope up to a sharp crest, then a short slip face.
        let slope = if along < 0.72 { along / 0.72 } else { (1.0 - along) / 0.28 };
        slope * slope * (2.0 - slope) * (0.7 + 0.6 * strength(u, v)) * smoothstep(0.98, 0.45, length(u, v))
    }))
}

fn crater(key: Key) -> Image {
    // Each has a rim of its own width, which is broken down on one side.
    let (rim, breach) = (0.26 + 0.24 * key.with(2).unit(), 0.3 + 0.6 * key.with(3).unit());
    let (outline, gullies) = (noise(key.with(0), 0.5, 3), noise(key.with(1), 0.16, 3));
    normalised(drawn(|u, v| {
        let from_centre = length(u, v).max(1e-3);
        let radius = from_centre * (1.0 + 0.24 * outline(u, v));
        // Noise that changes around the rim far faster than away from it runs downhill.
        let around = (0.55 + 0.25 * from_centre) / from_centre;
        let furrows = 1.0 - 0.45 * gullies(u * around, v * around).abs() * smoothstep(0.15, rim, radius);
        let flank = libm::powf(((0.95 - radius) / (0.95 - rim)).max(0.0), 2.4);
        let bowl = -0.15 + 1.15 * libm::powf(radius / rim, 3.5);
        flank.min(bowl)
            * (1.0 - breach * smoothstep(0.3, 1.0, u / from_centre.max(0.5 * rim)))
            * furrows
            * (1.0 + 0.3 * outline(v, u))
            * inside(0.9 * u, 0.9 * v)
    }))
}

fn marsh_pools(key: Key) -> Image {
    let pools = noise(key.with(0), 0.3, 4);
    drawn(|u, v| {
        let wetness = pools(u, v) - 0.75 * smoothstep(0.45, 1.0, length(u, v));
        0.15 * smoothstep(0.0, -0.5, wetness) * dome(length(u, v))
            - smoothstep(0.02, 0.38, wetness) * inside(u, v)
    })
}
