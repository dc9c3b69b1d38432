//! The stamps' pictures: built-in landforms, and users' images.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Asset, Error, Key, Result, Seed, Setup, settings};
use ecotone_images::{Encoding, Heights, Image, Raw};
use rayon::prelude::*;

use crate::landforms::{crater, dunes, hills, marsh_pools, mesa, peak, ridge, volcano};
use crate::picture::Picture;

/// How many of each built-in shape are made. Each is also turned, mirrored and bent.
const VARIANTS: u64 = 3;
/// The same of craters, which are quick to make and easy to know again.
const CRATERS: u64 = 12;

/// What a stamp looks like.
#[settings]
pub(crate) enum Shape {
    /// An eroded mountain, with spurs and branching valleys.
    Peak,
    /// A concave cone with ravines and a breached crater.
    Volcano,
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
        /// How an image in colour holds its heights.
        encoding: Option<Encoding>,
        /// The layout of a RAW file.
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
            Shape::Volcano => Source::Generated("volcano", volcano),
            Shape::Ridge => Source::Generated("ridge", ridge),
            Shape::Hills => Source::Generated("hills", hills),
            Shape::Mesa => Source::Generated("mesa", mesa),
            Shape::Dunes => Source::Generated("dunes", dunes),
            Shape::Crater => Source::Generated("crater", crater),
            Shape::MarshPools => Source::Generated("marsh pools", marsh_pools),
            Shape::Image { path, fade, encoding, raw } => {
                let blame = |error: Error| blame(error.at("path"));
                let heights = Heights::load(setup, path, raw.as_ref(), *encoding, blame)?;
                Source::Loaded(faded(heights.image, *fade).map_err(blame)?)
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
            Source::Generated(name, make) => (0..if *name == "crater" { CRATERS } else { VARIANTS })
                .into_par_iter()
                .map(|variant| Picture::new(&make(self.seed.key(name).with(variant))))
                .collect(),
            Source::Loaded(image) => vec![Picture::new(image)],
        };
        Images(self.sources.par_iter().map(variants).collect())
    }
}

/// A user's image, scaled to run from 0 to 1, and faded out over the outer share `fade` of its radius.
fn faded(mut image: Image, fade: f32) -> Result<Image> {
    let (lowest, highest) = image.extremes();
    let (columns, rows) = image.size();
    if lowest == highest || columns.min(rows) < 3 {
        return Err(Error::new(
            "the image is all one value, or under 3 pixels across, so it has no shape; height is read from grey, never from alpha",
        ));
    }
    image.change(|column, row, value| {
        let [u, v] = [(column, columns), (row, rows)]
            .map(|(index, count)| 2.0 * index as f32 / (count - 1) as f32 - 1.0);
        let share = (f64::from(value) - f64::from(lowest)) / (f64::from(highest) - f64::from(lowest));
        share as f32 * smoothstep(1.0, 1.0 - fade, length(u, v))
    });
    Ok(image)
}
