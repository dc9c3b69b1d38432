//! Small chunks are made several at once and then cut apart, since each would otherwise pay for all its margins.

use ecotone_core::Window;

use crate::error::Result;
use crate::layers::Layers;
use crate::request::{Chunk, Plan};
use crate::source::Source;

/// What some neighbouring chunks are cut from.
pub struct Batch<'a, S: ?Sized> {
    source: &'a S,
    whole: Option<Layers>,
}

impl<'a, S: Source + ?Sized> Batch<'a, S> {
    /// A plan's chunks, in groups that are best made together.
    pub fn groups(source: &S, plan: &Plan) -> impl Iterator<Item = Vec<Chunk>> + Send + use<S> {
        let step = plan.window.grid.step;
        // Instances cost as much at any step, so a batch is never wider than at the world's own.
        let metres = source.batch_samples(&plan.outputs) as f64 * step.min(source.about().step);
        let across = ((metres / (plan.chunk as f64 * step)) as usize).max(1);
        let (squares, plan) = (plan.squares(), Plan::new(plan.window, Vec::new(), plan.chunk));
        let starts = move |count: usize| (0..count).step_by(across);
        let corners = starts(squares.height)
            .flat_map(move |row| starts(squares.width).map(move |column| (column, row)));
        corners.map(move |(west, south)| {
            let [columns, rows] = [(west, squares.width), (south, squares.height)]
                .map(|(first, count)| first as i64..count.min(first + across) as i64);
            let places = rows.flat_map(|row| columns.clone().map(move |column| (column, row)));
            places.map(|(column, row)| plan.chunk_at(squares.x0 + column, squares.y0 + row)).collect()
        })
    }

    /// Makes some outputs for some chunks of one group. If that is refused, each chunk is tried alone, and has its own say.
    pub fn new(source: &'a S, outputs: &[String], chunks: &[Chunk]) -> Self {
        let whole =
            chunks.split_first().filter(|(_, others)| !others.is_empty()).and_then(|(first, others)| {
                let area = others.iter().fold(first.window.area, |area, chunk| area.union(chunk.window.area));
                source.piece(outputs, first.window.over(area)).ok()
            });
        Self { source, whole }
    }

    /// What [`Source::piece`] gives.
    pub fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        let whole = self.whole.iter().filter(|whole| whole.window().area.covers(window.area));
        let held = whole.flat_map(Layers::iter).filter(|(name, _)| outputs.iter().any(|own| own == name));
        let cut: Vec<_> = held.map(|(name, layer)| (name.to_owned(), layer.cut(window))).collect();
        if cut.len() == outputs.len() {
            Ok(Layers::new(window, cut))
        } else {
            self.source.piece(outputs, window)
        }
    }
}
