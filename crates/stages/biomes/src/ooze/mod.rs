//! The `Ooze` stage.

mod brush;
mod cells;

use brush::Brush;
use cells::{CellShape, Lattice};
use ecotone_core::{Error, Field, Grid, Job, Key, Range, Raster, Result, Setup, Stage, settings};
use ecotone_sampling::blur;

/// The most cells that one request may paint.
const MAX_CELLS: usize = 1 << 24;
/// Samples of the subgrid across a cell.
const SUBGRID: f64 = 6.0;

/// Altitude, temperature and wetness from overlapping blobs on a grid of cells, then smoothed.
///
/// Each field starts at 0, and each blob adds its own amount to every cell that it covers.
#[settings]
pub(crate) struct Ooze {
    /// The width of a cell, in metres.
    #[setting(min = 0.1, max = 1000000)]
    cell: f64,
    /// The cells' shape.
    #[setting(default = Hex)]
    shape: CellShape,
    /// The families of blobs.
    blobs: Vec<Blobs>,
    /// The radius over which the subgrid is averaged, in cells. 0 leaves the cells as they are.
    #[setting(default = 2, min = 0, max = 16)]
    smooth: f64,
}

/// Blobs that are drawn alike.
#[settings]
struct Blobs {
    /// How each spreads.
    brush: Brush,
    /// The mean distance between their starts, in cells.
    #[setting(min = 1, max = 100000)]
    every: f64,
    /// What one adds to the altitude.
    #[setting(default = 0)]
    altitude: Range,
    /// What one adds to the temperature.
    #[setting(default = 0)]
    temperature: Range,
    /// What one adds to the wetness.
    #[setting(default = 0)]
    wetness: Range,
}

impl Stage for Ooze {
    type Output = (Field, Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["altitude", "temperature", "wetness"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        if let Some(index) =
            self.blobs.iter().position(|blobs| blobs.brush.reach() as f64 > 16.0 * blobs.every)
        {
            return Err(Error::new(
                "blobs this large and this close would lie hundreds deep; start them further apart",
            )
            .at(format!("blobs[{index}].every")));
        }
        let (world, key) = (setup.world(), setup.seed().key("blobs"));
        let (lattice, radius) = (Lattice::new(self.shape, self.cell, world.wrap), self.smooth * self.cell);
        let step = if radius > 0.0 { world.fit(self.cell / SUBGRID) } else { 0.0 };
        Ok(Job::area(move |context| {
            let subgrid = context.grid().undersampled(step);
            let around = subgrid.grow((radius / subgrid.step) as usize + 1);
            let cells = self.paint(&lattice, key, lattice.under(around.area()))?;
            let sums = Raster::from_fn(around, |x, y| {
                let (column, row) = lattice.cell_at(x, y);
                cells.at(column, row)
            });
            let smoothed = |which: usize| match context.wants(which) {
                true => blur(&sums.map(|sums| sums[which]), subgrid, radius, context.simd())
                    .resample(context.grid()),
                false => Field::default(),
            };
            Ok((smoothed(0), smoothed(1), smoothed(2)))
        }))
    }
}

impl Ooze {
    /// The three sums of each cell. Blobs are added from the south-west, so sums round alike in any area.
    fn paint(&self, lattice: &Lattice, key: Key, cells: Grid) -> Result<Raster<[f32; 3]>> {
        if cells.len() > MAX_CELLS {
            return Err(Error::new(format!(
                "one chunk spans over {MAX_CELLS} cells; every cell is painted at any step, so use larger cells or a smaller area"
            )));
        }
        let mut sums = vec![[0.0; 3]; cells.len()];
        for (family, blobs) in (0..).zip(&self.blobs) {
            let starts = lattice.area(cells.grow(blobs.brush.reach() + 1));
            for (key, x, y) in
                lattice.wrap.tiling(blobs.every * self.cell).points(key.with(family), starts, 1.0)
            {
                let amounts = [(0, blobs.altitude), (1, blobs.temperature), (2, blobs.wetness)]
                    .map(|(draw, range)| range.at(key.with(draw).unit()) as f32);
                for (column, row) in blobs.brush.cover(lattice, key.with(3), lattice.cell_at(x, y)) {
                    let (column, row) = ((column - cells.x0) as usize, (row - cells.y0) as usize);
                    if column < cells.width && row < cells.height {
                        sums[row * cells.width + column]
                            .iter_mut()
                            .zip(amounts)
                            .for_each(|(sum, amount)| *sum += amount);
                    }
                }
            }
        }
        Ok(Raster::new(cells, sums))
    }
}
