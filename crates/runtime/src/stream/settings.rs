//! What a game asks of a streamer.

use std::num::NonZero;
use std::sync::Arc;
use std::thread::available_parallelism;

use ecotone_engine::{Result, Source};

use crate::stream::rings::{Ring, Rings};
use crate::stream::streamer::Streamer;
use crate::stream::workers::Workers;

/// The settings of a [`Streamer`].
#[derive(Clone, Debug)]
pub struct Streaming {
    tile: f64,
    rings: Vec<Ring>,
    budget: usize,
    threads: usize,
}

impl Streaming {
    /// Rings from the nearest outward. The first one's tiles are `tile` metres a side, and each next one's twice
    /// the last's.
    pub fn new(tile: f64, rings: impl IntoIterator<Item = Ring>) -> Self {
        let threads = available_parallelism().map_or(1, NonZero::get) - 1;
        Self { tile, rings: rings.into_iter().collect(), budget: 256 << 20, threads }
    }

    /// The most bytes of tiles to hold. Without this, 256 MB.
    #[must_use]
    pub fn budget(self, bytes: usize) -> Self {
        Self { budget: bytes, ..self }
    }

    /// How many threads make tiles, of which there is at least one. Without this, all cores but one.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Checks the settings and starts the threads. Nothing is made until the first [`Streamer::update`].
    pub fn start(self, source: Arc<dyn Source + Send>) -> Result<Streamer> {
        let rings = Arc::new(Rings::new(&*source, self.tile, &self.rings)?);
        let workers = Workers::start(source, &rings, self.threads.max(1))?;
        Ok(Streamer::new(rings, workers, self.budget))
    }
}
