//! A pipeline's `world` field.

use ecotone_core::{Error, Range, Rect, Regions, Result, Seed, WorldInfo, Wrap, settings};

/// The samples along a chunk's side unless the pipeline says otherwise.
pub const CHUNK_SAMPLES: usize = 1024;
/// A side that wraps is a multiple of this many steps, so that coarse steps can divide it too.
pub const WRAP_MULTIPLE: f64 = 64.0;

/// How many steps make a chunk's side.
pub fn whole_steps(chunk: f64, step: f64) -> Result<usize, String> {
    let steps = (chunk / step).round();
    if !(1.0..=1e9).contains(&steps) || (chunk / step - steps).abs() > 1e-6 {
        return Err(format!("a chunk of {chunk} m is not a whole number of {step} m steps"));
    }
    Ok(steps as usize)
}

/// The world's size, detail and sea.
#[settings]
pub(crate) struct WorldSettings {
    /// How far the world extends.
    size: Size,
    /// Metres between samples at full detail.
    #[setting(default = 1, min = 0.001, max = 100000)]
    step: f64,
    /// The side of a stored chunk in metres, a whole number of steps. It never changes the world.
    /// Without this, 1024 steps.
    #[setting(min = 0.001)]
    chunk: Option<f64>,
    /// The sea's height in metres. Without this, there is no sea.
    sea_level: Option<f32>,
    /// Which of a finite world's edges join the opposite one. A side that wraps is a multiple of 64 steps.
    wrap: Option<Axes>,
    /// Divides an endless world into rectangles of about this many metres a side, in each of which
    /// erosion, rivers, places and roads are made on their own. A `Stamps` stage's `coast` puts sea along their edges.
    #[setting(min = 1, max = 1000000)]
    regions: Option<f64>,
    /// What must hold at the origin of an endless world, or in the middle of a finite one. The seed's world is drawn
    /// again until it does, so list what is quickest to make first.
    #[setting(default = [])]
    pub(crate) start: Vec<StartNeed>,
}

/// One thing that must hold at the start.
#[settings]
pub struct StartNeed {
    /// A field: one of the pipeline's outputs, or a stage's.
    pub of: String,
    /// The least and the most that it may be.
    pub within: Range,
    /// It must be so for this many metres to each side.
    #[setting(default = 0, min = 0, max = 1000)]
    pub around: f64,
}

/// Which way a world repeats.
#[settings]
#[derive(Copy, PartialEq)]
enum Axes {
    /// East joins west, as on a globe.
    X,
    /// North joins south.
    Y,
    /// Both do.
    Both,
}

/// How far a world extends.
#[settings]
enum Size {
    /// So many metres east and north of the origin.
    Metres(
        #[setting(min = 0.001, max = 100000000, labels = ["east"])] f64,
        #[setting(min = 0.001, max = 100000000, labels = ["north"])] f64,
    ),
    /// A size drawn from the seed.
    Random {
        /// The extent to the east, in metres.
        #[setting(min = 0.001, max = 100000000)]
        width: Range,
        /// The extent to the north, in metres.
        #[setting(min = 0.001, max = 100000000)]
        height: Range,
        /// Each side is a whole multiple of this, in metres.
        #[setting(default = 1, min = 0.001)]
        multiple: f64,
    },
    /// No bounds.
    Endless,
}

impl WorldSettings {
    /// The world that a seed gives, and the samples along a chunk's side.
    pub(crate) fn resolve(&self, seed: Seed) -> Result<(WorldInfo, usize)> {
        let size = match self.size {
            Size::Metres(width, height) => Some((width, height)),
            Size::Random { width, height, multiple } => {
                let draw = |name: &str, range: Range| {
                    let (least, most) = ((range.min / multiple).ceil(), (range.max / multiple).floor());
                    if least > most {
                        return Err(Error::new(format!("no multiple of {multiple} m lies in this range"))
                            .at(name)
                            .at("size"));
                    }
                    Ok((least + (seed.key(name).bits() % (most - least + 1.0) as u64) as f64) * multiple)
                };
                Some((draw("width", width)?, draw("height", height)?))
            }
            Size::Endless => None,
        };
        let mut info =
            WorldInfo::new(size.map(|(width, height)| Rect::new(0.0, 0.0, width, height)), self.step);
        info.sea_level = self.sea_level;
        if let Some(axes) = self.wrap {
            let (width, height) =
                size.ok_or_else(|| Error::new("an endless world has no edges to join").at("wrap"))?;
            info.wrap =
                Wrap { x: (axes != Axes::Y).then_some(width), y: (axes != Axes::X).then_some(height) };
            if info.fit(WRAP_MULTIPLE * self.step) < WRAP_MULTIPLE * self.step {
                return Err(Error::new(format!(
                    "a side that wraps must be a multiple of {WRAP_MULTIPLE} steps, which is {} m",
                    WRAP_MULTIPLE * self.step
                ))
                .at("size"));
            }
        }
        info.regions = match self.regions {
            Some(_) if size.is_some() => {
                return Err(
                    Error::new("a finite world is one region; only an endless one is divided").at("regions")
                );
            }
            Some(side) if side < 256.0 * self.step => {
                return Err(Error::new(format!(
                    "expected at least 256 steps, which is {} m",
                    256.0 * self.step
                ))
                .at("regions"));
            }
            side => side.map(|side| Regions::new(side, 32.0 * self.step, seed.key("regions"))),
        };
        let chunk = self.chunk.map(|chunk| whole_steps(chunk, self.step)).transpose();
        Ok((info, chunk.map_err(|message| Error::new(message).at("chunk"))?.unwrap_or(CHUNK_SAMPLES)))
    }
}
