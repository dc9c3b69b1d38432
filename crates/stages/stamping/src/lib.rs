//! The `Stamps` stage.

mod coast;
mod erosion;
mod land;
mod picture;
mod relief;
mod shapes;

use coast::Coast;
use ecotone_core::{Field, Input, Job, Range, Result, Setup, Stage, Weights, register_stage, settings};
use land::Land;
use shapes::Shape;

/// Raises the ground with each biome's heightmap stamps, and redraws the biomes to follow it.
///
/// A stamp's centre lies in its biome's area, and the stamp overflows it. Each spot then goes to the
/// biome whose stamps stand highest there, counting `claim` for the biome whose area it is.
#[settings]
pub(crate) struct Stamps {
    /// The biomes' areas, from any layout.
    biomes: Input<Weights>,
    /// The metres of height that another biome's stamps need, to take ground from a biome's own area.
    #[setting(default = 30, min = 0.01, max = 100000)]
    claim: f32,
    /// Biomes mix where they come within this many metres of height of winning.
    #[setting(default = 12, min = 0.01, max = 100000)]
    softness: f32,
    /// How far to each side of a border one biome's `base` turns into the next one's, in metres.
    #[setting(default = 240, min = 0, max = 4000)]
    transition: f64,
    /// Makes a finite world an island, and an endless one with `regions` an archipelago.
    coast: Option<Coast>,
    /// Metres between the spots at which stamps are read. Finer samples are interpolated, then roughened.
    #[setting(default = 4, min = 0.01, max = 1000)]
    resolution: f64,
}

/// A biome's landform.
#[settings]
#[derive(Default)]
pub(crate) struct StampsSection {
    /// The height of the ground between stamps, in metres.
    #[setting(default = 0, min = -100000, max = 100000)]
    base: f32,
    /// The height of small bumps, in metres.
    #[setting(default = 0, min = 0, max = 1000)]
    roughness: f32,
    /// The distance between stamps, as a share of their size. Under 1, they overlap.
    #[setting(default = 0.4, min = 0.1, max = 100)]
    spacing: f64,
    /// The stamps, which share the biome by weight.
    #[setting(default = [])]
    stamps: Vec<Stamp>,
}

/// One landform to scatter.
#[settings]
struct Stamp {
    /// What it looks like.
    shape: Shape,
    /// Its width, in metres.
    #[setting(min = 4, max = 100000)]
    size: Range,
    /// Its height, in metres. The wide ones tend to be the tall ones.
    #[setting(min = 0, max = 100000)]
    height: Range,
    /// How common it is beside the biome's other stamps.
    #[setting(default = 1, min = 0, max = 1000000)]
    weight: f32,
    /// Its turn, in degrees counter-clockwise. Dunes need a narrow range, as they share one wind.
    #[setting(default = (0, 360), min = -360, max = 360)]
    turn: Range,
    /// How it joins the biome's other stamps.
    #[setting(default = Max)]
    blend: BlendMode,
}

/// How a stamp joins those around it. They apply in this order.
#[settings]
#[derive(Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BlendMode {
    /// The highest wins, with a rounded join; of hollows, the deepest.
    Max,
    /// It is added on top.
    Add,
    /// It is dug out, upside down.
    Subtract,
    /// It takes the place of what is beneath, fading in from its rim.
    Replace,
}

impl Stage for Stamps {
    type Output = (Field, Weights);
    type Section = StampsSection;

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "biomes"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let legend = setup.legend(&self.biomes);
        let (land, library) = Land::new(self, setup)?;
        Ok(Job::prepared(move || Ok(library.make()), move |images, context| Ok(land.make(images, context)))
            .with_legend(legend))
    }
}

register_stage!(replaceable: Stamps);
