//! Which classes, such as biomes, are at each sample.

use crate::bytes::{BATCH, Reader, Writer};
use crate::{Field, Grid, Layer, Legend, Mix, Raster, Result, Window};

/// A [`Mix`] at each sample. Every way of laying out biomes yields this.
#[derive(Clone, Debug, Default)]
pub struct Weights {
    legend: Legend,
    mixes: Raster<Mix>,
}

impl Weights {
    /// Mixes whose classes are numbers in `legend`.
    pub fn new(legend: Legend, mixes: Raster<Mix>) -> Self {
        Self { legend, mixes }
    }

    /// The classes' names and colours.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The mix at each sample.
    pub fn mixes(&self) -> &Raster<Mix> {
        &self.mixes
    }

    /// Its [mixes](Weights::mixes), to keep.
    pub fn into_mixes(self) -> Raster<Mix> {
        self.mixes
    }

    /// The bilinear mix at a point in metres. Panics as [`Raster::at`] does.
    #[track_caller]
    pub fn sample(&self, x: f64, y: f64) -> Mix {
        let ([a, b, c, d], u, v) = self.mixes.corners(x, y);
        a.lerp(c, v).lerp(b.lerp(d, v), u)
    }

    /// For each class of the legend, whether it has a share of any sample.
    pub fn present(&self) -> Vec<bool> {
        let mut present = vec![false; self.legend.len()];
        for number in 0..self.mixes.grid().height {
            for run in self.mixes.row(number).chunk_by(|a, b| a == b) {
                run[0].iter().for_each(|(class, _)| present[usize::from(class)] = true);
            }
        }
        present
    }

    /// One class's share at each sample.
    pub fn share(&self, class: u16) -> Field {
        self.mixes.map(|mix| mix.share(class))
    }

    /// At each sample, the [mean](Mix::mean) of a value that each class has.
    pub fn mean(&self, value: impl Fn(u16) -> f32) -> Field {
        self.mixes.map(|mix| mix.mean(&value))
    }

    /// The weights on another grid, as [`Weights::sample`] gives them.
    ///
    /// # Panics
    /// If these weights do not surround it.
    #[must_use]
    #[track_caller]
    pub fn resample(&self, grid: Grid) -> Self {
        self.around(grid).cut(grid.into())
    }

    /// As [`Weights::resample`], in 256ths, which take half the room on disk.
    #[must_use]
    #[track_caller]
    pub fn resample_rounded(&self, grid: Grid) -> Self {
        // Steps of a 64th of the way between samples are about as fine as the rounding, and far fewer to work out.
        self.around(grid).interpolate(grid, |t| (t * 64.0).round() / 64.0, Mix::rounded)
    }

    #[track_caller]
    fn around(&self, grid: Grid) -> Self {
        Self::new(self.legend.clone(), self.mixes.view(Grid::cover(grid.area(), self.mixes.grid().step)))
    }

    /// The edge samples continue outward. `place` may round the share of the way between two samples.
    fn interpolate(&self, grid: Grid, place: impl Fn(f32) -> f32, finish: impl Fn(Mix) -> Mix) -> Self {
        let own = self.mixes.grid();
        let [mut columns, mut rows] = grid.among(own);
        columns.iter_mut().chain(&mut rows).for_each(|(_, share)| *share = place(*share));
        let spans: Vec<_> = columns.chunk_by(|a, b| a.0 == b.0).collect();
        let mut between = Vec::with_capacity(own.width);
        let mut mixes = Vec::with_capacity(grid.len());
        for ([south, north], v) in rows {
            between.clear();
            between
                .extend(self.mixes.row(south).iter().zip(self.mixes.row(north)).map(|(a, b)| a.lerp(*b, v)));
            for span in &spans {
                let [west, east] = span[0].0.map(|column| between[column]);
                if west == east {
                    mixes.extend(std::iter::repeat_n(finish(west), span.len()));
                } else if west.classes == east.classes {
                    mixes.extend(span.iter().map(|(_, u)| finish(west.lerp_alike(east, *u))));
                } else {
                    let fade = west.fade(east);
                    for alike in span.chunk_by(|a, b| a.1 == b.1) {
                        mixes.extend(std::iter::repeat_n(finish(fade(alike[0].1)), alike.len()));
                    }
                }
            }
        }
        Self::new(self.legend.clone(), Raster::new(grid, mixes))
    }
}

impl Layer for Weights {
    const NAME: &'static str = "class weights";
    const RASTER: bool = true;

    fn cut(&self, Window { grid, .. }: Window) -> Self {
        if self.mixes.grid().holds(grid) || grid.is_empty() {
            return Self::new(self.legend.clone(), self.mixes.view(grid));
        }
        self.interpolate(grid, |t| t, |mix| mix)
    }

    fn stitch(parts: &[&Self], window: Window) -> Self {
        Self::new(parts[0].legend.clone(), Raster::join(parts.iter().map(|part| &part.mixes), window.grid))
    }

    fn patch(&mut self, _: Window, part: &Self, _: Window) {
        self.mixes.overwrite(&part.mixes);
    }

    fn verify(&self, grid: Grid) -> Result<()> {
        self.mixes.verify_grid(grid)?;
        // Slot by slot, which takes one vector instruction for each mix.
        let mut highest = [0; 4];
        for number in 0..self.mixes.grid().height {
            for mix in self.mixes.row(number) {
                (0..4).for_each(|slot| highest[slot] = mix.classes[slot].max(highest[slot]));
            }
        }
        self.legend.verify(highest.into_iter().filter(|_| !self.mixes.grid().is_empty()))
    }

    fn bytes(&self) -> usize {
        self.mixes.held_bytes()
    }

    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        vec![&mut self.legend]
    }

    fn encode(&self, writer: &mut Writer) {
        let (lengths, mixes) = self.mixes.runs();
        let count = lengths.len();
        let slots = mixes.iter().map(|mix| mix.iter().count()).max().unwrap_or(1);
        writer.value(&(&self.legend, self.mixes.grid(), count, slots));
        writer.expect(2 * slots * size_of::<u16>() * count);
        writer.column(&lengths, |length| length.to_le_bytes());
        // The first share is what the others leave.
        let columns: Vec<_> = (0..slots)
            .map(|slot| (writer.reserve(count), (slot > 0).then(|| writer.reserve(count))))
            .collect();
        for (first, mixes) in (0..).step_by(BATCH).zip(mixes.chunks(BATCH)) {
            let mixes: Vec<Mix> = mixes.iter().copied().copied().collect();
            for (slot, (classes, shares)) in columns.iter().enumerate() {
                writer.fill(*classes, first, &mixes, |mix| mix.classes[slot].to_le_bytes());
                if let Some(shares) = shares {
                    writer.fill(*shares, first, &mixes, |mix| mix.shares[slot].to_le_bytes());
                }
            }
        }
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let (legend, grid, count, slots): (Legend, Grid, usize, usize) = reader.value()?;
        let columns = (0..2 * slots.clamp(1, 4))
            .map(|_| reader.column(count, u16::from_le_bytes))
            .collect::<Result<Vec<_>>>()?;
        let mix = |run: usize| {
            let mut mix = Mix::pure(columns[1][run]);
            for (slot, pair) in columns.chunks(2).enumerate().skip(1) {
                (mix.classes[slot], mix.shares[slot]) = (pair[0][run], pair[1][run]);
                mix.shares[0] = mix.shares[0].saturating_sub(pair[1][run]);
            }
            mix
        };
        Ok(Self::new(legend, Raster::from_runs(grid, &columns[0], mix)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Key, Rect};

    #[test]
    fn resampling_gives_the_plain_bilinear_share_of_each_class() {
        // Patches of one class, of two in a fixed order, and of four in any.
        let mixes = Raster::from_fn(Grid::cover(Rect::new(-40.0, -40.0, 40.0, 40.0), 4.0), |x, y| {
            let luck = |class: u16| Key::default().at(x as i64, y as i64).with(class.into()).unit();
            match (x / 16.0).abs() as u8 {
                0 => Mix::pure(2),
                1 => Mix::new([(3, 2.0), (1, luck(1))]),
                _ => Mix::new((0..4).map(|class| (class, luck(class)))),
            }
        });
        let (weights, grid) =
            (Weights::new(Legend::default(), mixes), Grid::within(Rect::new(-37.0, -9.0, 38.0, 9.0), 1.0));
        for class in 0..4 {
            let shares = weights.mixes().map(|mix| mix.share(class));
            for (found, within) in [(weights.resample(grid), 0.001), (weights.resample_rounded(grid), 0.015)]
            {
                for (at, share) in found.share(class).values().enumerate() {
                    let [x, y] = grid.point(at);
                    assert!((share - shares.sample(x, y)).abs() < within, "{class} at {x}, {y}");
                }
            }
        }
    }
}
