//! What a game asks of a streamer.

use std::num::NonZero;
use std::sync::Arc;
use std::thread::available_parallelism;

use ecotone_engine::{Layers, Plan, Result, Source};

use crate::stream::rings::{Ring, Rings, Tile};
use crate::stream::streamer::Streamer;
use crate::stream::workers::{Maker, Workers};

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
        let make = |source: &dyn Source, _: Tile, plan: &Plan| {
            let layers = rimmed(source, plan, 0)?;
            let bytes = layers.bytes();
            Ok((layers, bytes))
        };
        self.start_making(source, Box::new(make))
    }

    pub(crate) fn start_making<T: Send + 'static>(
        self,
        source: Arc<dyn Source + Send>,
        make: Maker<T>,
    ) -> Result<Streamer<T>> {
        let rings = Arc::new(Rings::new(&*source, self.tile, &self.rings)?);
        let (step, wrap) = (source.about().world.step, source.about().world.wrap);
        let workers = Workers::start(source, &rings, self.threads.max(1), make)?;
        Ok(Streamer::new(rings, workers, self.budget, step, wrap))
    }
}

/// A tile's layers. Those that have a rim have it, and a margin of some samples around that, as far as the source reaches.
pub(crate) fn rimmed(
    source: &dyn Source,
    Plan { window, outputs, .. }: &Plan,
    margin: usize,
) -> Result<Layers> {
    let closed = window.closed();
    let wide = closed.over(
        closed.area.grow(margin as f64 * closed.grid.step).intersect(source.extent()).union(closed.area),
    );
    let parts = if source.extent().covers(wide.area) {
        vec![source.piece(outputs, wide)?]
    } else {
        let (rimmed, rest): (Vec<_>, Vec<_>) = outputs.iter().cloned().partition(|name| source.has_rim(name));
        vec![source.piece(&rimmed, wide)?, source.piece(&rest, *window)?]
    };
    let all = parts.iter().flat_map(Layers::iter);
    let own = all
        .map(|(name, layer)| (name.to_owned(), layer.cut(if source.has_rim(name) { wide } else { *window })));
    Ok(Layers::new(*window, own))
}
