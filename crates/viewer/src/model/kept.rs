//! Pieces of outputs, kept from one load of a pipeline to the next.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ecotone::{About, Layers, Legend, Plan, Result, Source, Verdict, Window, World};
use ecotone_core::host::{AnyLayer, LayerType};

const MOST_BYTES: usize = 768 << 20;
const MOST_PIECES: usize = 4096;

struct Piece {
    fingerprint: u128,
    window: Window,
    layer: AnyLayer,
    bytes: usize,
}

/// A world that remembers what was made of it, and of the worlds before it. A piece is kept under all that its output
/// follows from, so after a change only the outputs that it reaches are made again.
#[derive(Clone)]
pub struct Kept {
    world: Arc<World>,
    /// The least recently used first.
    pieces: Arc<Mutex<VecDeque<Piece>>>,
}

/// Whether they are one load.
impl PartialEq for Kept {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.world, &other.world)
    }
}

impl Kept {
    /// A world that shares the pieces of an earlier one.
    pub fn new(world: World, earlier: Option<&Self>) -> Self {
        Self { world: Arc::new(world), pieces: earlier.map(|it| Arc::clone(&it.pieces)).unwrap_or_default() }
    }

    /// The world itself.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Whether a plan needs nothing made.
    pub(crate) fn holds(&self, plan: &Plan) -> bool {
        plan.chunks().all(|chunk| plan.outputs.iter().all(|name| self.recall(name, chunk.window).is_some()))
    }

    fn pieces(&self) -> MutexGuard<'_, VecDeque<Piece>> {
        self.pieces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A kept layer that covers a window.
    fn recall(&self, name: &str, window: Window) -> Option<AnyLayer> {
        let (fingerprint, is_raster) = (self.fingerprint_of(name)?, self.layer_type(name).ok()?.raster);
        let covers = |piece: &Piece| {
            (piece.fingerprint, piece.window.heights) == (fingerprint, window.heights)
                && piece.window.area.covers(window.area)
                && (!is_raster || piece.window.grid.holds(window.grid))
        };
        let mut pieces = self.pieces();
        let at = pieces.iter().rposition(covers)?;
        let piece = pieces.remove(at)?;
        pieces.push_back(piece);
        pieces.back().map(|piece| piece.layer.clone())
    }

    fn keep(&self, name: &str, window: Window, layer: &AnyLayer) {
        let Some(fingerprint) = self.fingerprint_of(name) else { return };
        let (bytes, mut pieces) = (layer.bytes(), self.pieces());
        pieces.push_back(Piece { fingerprint, window, layer: layer.clone(), bytes });
        let mut total: usize = pieces.iter().map(|piece| piece.bytes).sum();
        while total > MOST_BYTES || pieces.len() > MOST_PIECES {
            total -= pieces.pop_front().map_or(0, |piece| piece.bytes);
        }
    }
}

impl Source for Kept {
    fn about(&self) -> &About {
        self.world.about()
    }

    fn layer_type(&self, name: &str) -> Result<LayerType> {
        self.world.layer_type(name)
    }

    fn heights(&self, name: &str) -> Option<[f64; 2]> {
        self.world.heights(name)
    }

    fn has_any_step(&self) -> bool {
        true
    }

    fn legend_of(&self, name: &str) -> Option<Legend> {
        self.world.legend_of(name)
    }

    fn fingerprint_of(&self, name: &str) -> Option<u128> {
        self.world.fingerprint_of(name)
    }

    fn explain(&self, name: &str, spot: [f64; 2], heights: Option<[f64; 2]>) -> Result<Vec<Verdict>> {
        self.world.explain(name, spot, heights)
    }

    fn prepare(&self, plan: &Plan) -> Result<()> {
        if self.holds(plan) { Ok(()) } else { self.world.prepare(plan) }
    }

    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        let (mut layers, mut missing) = (Vec::new(), Vec::new());
        for name in outputs {
            match self.recall(name, window) {
                Some(layer) => layers.push((name.clone(), layer.cut(window))),
                None => missing.push(name.clone()),
            }
        }
        for (name, layer) in self.world.piece(&missing, window)?.iter() {
            self.keep(name, window, layer);
            layers.push((name.to_owned(), layer.clone()));
        }
        Ok(Layers::new(window, layers))
    }
}
