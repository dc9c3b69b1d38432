//! The stamps' pictures: built-in landforms, and users' images.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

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

/// One variant of a shape. A built-in one takes tens of milliseconds, so it is made only once a stamp shows it.
struct Variant {
    recipe: Option<(Generator, Key)>,
    /// Whether a thread has set out to make it.
    is_claimed: AtomicBool,
    picture: OnceLock<Picture>,
}

impl Variant {
    /// Making one uses no other thread, so waiting for it is safe on any.
    fn picture(&self) -> &Picture {
        self.picture.get_or_init(|| {
            let (generate, key) = self.recipe.expect("a user's image has its picture from the start");
            Picture::new(&generate(key))
        })
    }
}

/// The shapes that a stage uses. Their values are within -1 to 1, and fall to 0 toward the rim.
pub(crate) struct Library {
    seed: Seed,
    /// Each one's variants, with its name if it is built in.
    shapes: Vec<(Option<&'static str>, Vec<Variant>)>,
}

impl Library {
    pub(crate) fn new(seed: Seed) -> Self {
        Self { seed, shapes: Vec::new() }
    }

    fn variant(&self, shape: usize, key: Key) -> &Variant {
        let (_, variants) = &self.shapes[shape];
        &variants[(key.bits() % variants.len() as u64) as usize]
    }

    /// One of a shape's variants, and whether it may be mirrored. A user's image is kept as drawn.
    pub(crate) fn pick(&self, shape: usize, key: Key) -> (&Picture, bool) {
        (self.variant(shape, key).picture(), self.shapes[shape].0.is_some())
    }

    /// Makes in parallel what some picks will need, but for those that other threads are making.
    pub(crate) fn prepare(&self, picks: impl Iterator<Item = (usize, Key)>) {
        let variants = picks.map(|(shape, key)| self.variant(shape, key));
        let unmade: Vec<&Variant> = variants.filter(|it| it.picture.get().is_none()).collect();
        let unclaimed =
            unmade.into_par_iter().with_max_len(1).filter(|it| !it.is_claimed.swap(true, Relaxed));
        unclaimed.for_each(|variant| _ = variant.picture());
    }

    /// Returns the shape's number. Biomes share the built-in ones.
    pub(crate) fn add(
        &mut self,
        shape: &Shape,
        setup: &mut Setup<'_>,
        blame: impl Fn(Error) -> Error,
    ) -> Result<usize> {
        let (name, generate): (_, Generator) = match shape {
            Shape::Peak => ("peak", peak),
            Shape::Volcano => ("volcano", volcano),
            Shape::Ridge => ("ridge", ridge),
            Shape::Hills => ("hills", hills),
            Shape::Mesa => ("mesa", mesa),
            Shape::Dunes => ("dunes", dunes),
            Shape::Crater => ("crater", crater),
            Shape::MarshPools => ("marsh pools", marsh_pools),
            Shape::Image { path, fade, encoding, raw } => {
                let blame = |error: Error| blame(error.at("path"));
                let heights = Heights::load(setup, path, raw.as_ref(), *encoding, blame)?;
                let picture = Picture::new(&faded(heights.image, *fade).map_err(blame)?).into();
                self.shapes.push((None, vec![Variant { recipe: None, is_claimed: true.into(), picture }]));
                return Ok(self.shapes.len() - 1);
            }
        };
        Ok(self.shapes.iter().position(|(held, _)| *held == Some(name)).unwrap_or_else(|| {
            let variant = |number: u64| Variant {
                recipe: Some((generate, self.seed.key(name).with(number))),
                is_claimed: false.into(),
                picture: OnceLock::new(),
            };
            let count = if matches!(shape, Shape::Crater) { CRATERS } else { VARIANTS };
            self.shapes.push((Some(name), (0..count).map(variant).collect()));
            self.shapes.len() - 1
        }))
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
