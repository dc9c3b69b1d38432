//! A number at each sample.

use crate::bytes::{Reader, Writer};
use crate::layers::bicubic::stretch;
use crate::math::lerp;
use crate::{Error, Grid, Layer, Location, Raster, Result, Simd, Window};

/// A finite number at each sample: a height, a mask, a noise.
pub type Field = Raster<f32>;

impl Field {
    /// The bilinear value at a point in metres. Panics as [`Raster::at`] does.
    #[inline(always)]
    #[track_caller]
    pub fn sample(&self, x: f64, y: f64) -> f32 {
        self.sample_at(Location::new(x, y, self.grid().step))
    }

    /// As [`Field::sample`], at a location of this field's step.
    #[inline(always)]
    #[track_caller]
    pub fn sample_at(&self, at: Location) -> f32 {
        let ([a, b, c, d], u, v) = self.corners_of(at);
        lerp(lerp(a, b, u), lerp(c, d, u), v)
    }

    /// As [`Field::sample`], with the rise per metre toward the east and the north. It reads up to
    /// one sample further.
    #[inline(always)]
    #[track_caller]
    pub fn surface(&self, x: f64, y: f64) -> (f32, [f32; 2]) {
        self.surface_at(Location::new(x, y, self.grid().step))
    }

    /// As [`Field::surface`], at a location of this field's step.
    #[inline(always)]
    #[track_caller]
    pub fn surface_at(&self, at: Location) -> (f32, [f32; 2]) {
        let ([a, b, c, d], [u, v], step) = (self.square(at, [true; 2]), at.beyond, self.grid().step);
        let (below, above) = (lerp(a, b, u), lerp(c, d, u));
        (lerp(below, above, v), [lerp(b - a, d - c, v) / step as f32, (above - below) / step as f32])
    }

    /// A field on the first one's grid, of what they all have at each spot. It runs with vector instructions if `combine` has
    /// no branch; mark a long one `#[inline(always)]`. Panics as [`Raster::view`] does.
    #[inline(always)]
    #[track_caller]
    pub fn combine<const N: usize>(
        fields: [&Self; N],
        simd: Simd,
        combine: impl Fn([f32; N]) -> f32,
    ) -> Self {
        let grid = fields[0].grid();
        let fields = fields.map(|field| field.view(grid));
        simd.run(
            #[inline(always)]
            || {
                Self::from_rows(
                    grid,
                    #[inline(always)]
                    |number, row| {
                        let mut rows: [&[f32]; N] = [&[]; N];
                        for field in 0..N {
                            rows[field] = fields[field].row(number);
                        }
                        // Blocks are copied, so that the compiler need not fear that the rows overlap.
                        let (blocks, rest) = row.as_chunks_mut::<LANES>();
                        for (block, samples) in blocks.iter_mut().enumerate() {
                            let mut inputs = [[0.0; LANES]; N];
                            for field in 0..N {
                                inputs[field].copy_from_slice(&rows[field][block * LANES..][..LANES]);
                            }
                            *samples = combined(&inputs, &combine);
                        }
                        if !rest.is_empty() {
                            // The spare lanes repeat the last sample.
                            let inputs = rows.map(|row| {
                                std::array::from_fn(|lane| {
                                    row[(blocks.len() * LANES + lane).min(row.len() - 1)]
                                })
                            });
                            rest.copy_from_slice(&combined(&inputs, &combine)[..rest.len()]);
                        }
                    },
                )
            },
        )
    }

    /// The field on another grid, by a smooth cubic that reads two samples beyond it on each side.
    ///
    /// # Panics
    /// If this field does not hold them.
    #[must_use]
    #[track_caller]
    pub fn resample(&self, grid: Grid) -> Self {
        if grid.step == self.grid().step {
            return self.view(grid);
        }
        stretch(&self.view(Grid::cover(grid.area(), self.grid().step).grow(2)), grid)
    }
}

/// The samples that [`Field::combine`] takes together: enough that its loop stays one, and is vectorised as such.
const LANES: usize = 64;

#[inline(always)]
fn combined<const N: usize>(inputs: &[[f32; LANES]; N], combine: &impl Fn([f32; N]) -> f32) -> [f32; LANES] {
    let mut samples = [0.0; LANES];
    for (lane, sample) in samples.iter_mut().enumerate() {
        let mut values = [0.0; N];
        for field in 0..N {
            values[field] = inputs[field][lane];
        }
        *sample = combine(values);
    }
    samples
}

impl Layer for Field {
    const NAME: &'static str = "field";
    const RASTER: bool = true;

    fn cut(&self, Window { grid, .. }: Window) -> Self {
        match self.grid().holds(grid) || grid.is_empty() {
            true => self.view(grid),
            false if grid.step == self.grid().step => self.extend(grid),
            false => stretch(self, grid),
        }
    }

    fn stitch(parts: &[&Self], window: Window) -> Self {
        Self::join(parts.iter().copied(), window.grid)
    }

    fn patch(&mut self, _: Window, part: &Self, _: Window) {
        self.overwrite(part);
    }

    fn verify(&self, grid: Grid) -> Result<()> {
        self.verify_grid(grid)?;
        let sound = |row: usize| self.row(row).iter().fold(true, |sound, value| sound & value.is_finite());
        match (0..self.grid().height).find(|row| !sound(*row)) {
            Some(row) => Err(Error::new(format!("a value at y = {} is not finite", self.grid().y(row)))),
            None => Ok(()),
        }
    }

    fn bytes(&self) -> usize {
        self.held_bytes()
    }

    fn encode(&self, writer: &mut Writer) {
        writer.value(&self.grid());
        // Each value's bits less the last one's: on smooth ground, mostly zero bytes.
        let (Grid { width, height, .. }, column) = (self.grid(), writer.reserve(self.grid().len()));
        let (mut last, mut changes) = (0, Vec::new());
        for (number, row) in (0..height).filter(|_| width > 0).map(|number| (number, self.row(number))) {
            changes.clear();
            changes.push(row[0].to_bits().wrapping_sub(last));
            changes.extend(
                row[1..].iter().zip(row).map(|(value, last)| value.to_bits().wrapping_sub(last.to_bits())),
            );
            writer.fill(column, number * width, &changes, |change| change.to_le_bytes());
            last = row[width - 1].to_bits();
        }
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let grid: Grid = reader.value()?;
        let mut bits = 0_u32;
        let values = reader.column(grid.len(), u32::from_le_bytes)?.into_iter().map(|change| {
            bits = bits.wrapping_add(change);
            f32::from_bits(bits)
        });
        Ok(Self::new(grid, values.collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::split;
    use crate::math::cubic;
    use crate::{Key, Rect};

    #[test]
    fn resampling_is_a_plain_bicubic_at_finer_and_coarser_steps() {
        let own = Grid::cover(Rect::new(-60.0, -60.0, 60.0, 60.0), 4.0);
        let field = Field::from_fn(own, |x, y| Key::default().at(x as i64, y as i64).unit());
        for step in [0.5, 1.0, 3.0, 9.0, 20.0] {
            let grid = Grid::within(Rect::new(-41.0, -23.0, 17.0, 42.0), step);
            let plain = Field::from_fn(grid, |x, y| {
                let ((west, u), (south, v)) = (split(x, own.step), split(y, own.step));
                let along = |row: i64| cubic([-1, 0, 1, 2].map(|east| field.at(west + east, south + row)), u);
                cubic([-1, 0, 1, 2].map(along), v)
            });
            assert_eq!(field.resample(grid).to_vec(), plain.to_vec(), "{step}");
        }
    }
}
