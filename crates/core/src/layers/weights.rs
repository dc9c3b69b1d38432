//! Which classes, such as biomes, are at each sample.

use crate::bytes::{Reader, Writer};
use crate::geometry::split;
use crate::{Error, Field, Grid, Layer, Legend, Raster, Result, Window};

const WHOLE: f32 = u16::MAX as f32;

/// Up to four classes and their shares of one spot, the largest first. The shares sum to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mix {
    classes: [u16; 4],
    shares: [u16; 4],
}

impl Default for Mix {
    fn default() -> Self {
        Self::pure(0)
    }
}

impl Mix {
    /// One class alone.
    pub const fn pure(class: u16) -> Self {
        Self { classes: [class, 0, 0, 0], shares: [u16::MAX, 0, 0, 0] }
    }

    /// The four heaviest of some distinct classes, scaled to sum to 1. With no weight above 0, class 0.
    #[inline]
    pub fn new(weights: impl IntoIterator<Item = (u16, f32)>) -> Self {
        let mut top = [(0, 0.0); 4];
        for mut entry in weights.into_iter().filter(|(_, weight)| *weight > 0.0) {
            for held in &mut top {
                if entry.1 > held.1 || (entry.1 == held.1 && entry.0 < held.0) {
                    std::mem::swap(held, &mut entry);
                }
            }
        }
        let total: f32 = top.iter().map(|(_, weight)| weight).sum();
        let mut mix = Self::pure(top[0].0);
        for (slot, (class, weight)) in top.into_iter().enumerate().skip(1) {
            // Rounding down leaves the remainder with the largest.
            let share = (weight / total * WHOLE) as u16;
            if share > 0 {
                (mix.classes[slot], mix.shares[slot]) = (class, share);
                mix.shares[0] -= share;
            }
        }
        mix
    }

    /// Each class that is present, with its share.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (u16, f32)> + Clone {
        let present = self.classes.into_iter().zip(self.shares).take_while(|(_, share)| *share > 0);
        present.map(|(class, share)| (class, f32::from(share) / WHOLE))
    }

    /// The class with the largest share.
    #[inline]
    pub fn dominant(self) -> u16 {
        self.classes[0]
    }

    /// The share of one class.
    #[inline]
    pub fn share(self, class: u16) -> f32 {
        self.iter().find(|(held, _)| *held == class).map_or(0.0, |(_, share)| share)
    }

    /// The mean of a value that each class has, weighted by share.
    #[inline]
    pub fn mean(self, value: impl Fn(u16) -> f32) -> f32 {
        if self.shares[1] == 0 {
            return value(self.classes[0]);
        }
        self.iter().map(|(class, share)| value(class) * share).sum()
    }

    /// Draws a class with a chance equal to its share, given 16 random bits.
    #[inline(always)]
    pub fn draw(self, random: u16) -> u16 {
        let mut left = random;
        for slot in 1..4 {
            match left.checked_sub(self.shares[slot]) {
                Some(rest) => left = rest,
                None => return self.classes[slot],
            }
        }
        self.classes[0]
    }

    /// This mix at `t` = 0, moving to `other` at `t` = 1.
    #[inline]
    fn lerp(self, other: Self, t: f32) -> Self {
        if t == 0.0 || self == other {
            return self;
        }
        if self.classes == other.classes {
            // The order by share holds between two mixes that have the same order.
            let mut mix = Self::pure(self.classes[0]);
            for slot in 1..4 {
                let (from, to) = (f32::from(self.shares[slot]), f32::from(other.shares[slot]));
                mix.shares[slot] = (from + (to - from) * t) as u16;
                mix.classes[slot] = if mix.shares[slot] > 0 { self.classes[slot] } else { 0 };
                mix.shares[0] -= mix.shares[slot];
            }
            return mix;
        }
        let own = self.iter().map(|(class, share)| (class, share * (1.0 - t) + other.share(class) * t));
        let new = other.iter().filter(|(class, _)| self.share(*class) == 0.0);
        Self::new(own.chain(new.map(|(class, share)| (class, share * t))))
    }
}

/// A [`Mix`] at each sample. Every way of laying out biomes yields this.
#[derive(Clone, Debug)]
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

    /// The bilinear mix at a point in metres. Panics as [`Raster::at`] does.
    #[track_caller]
    pub fn sample(&self, x: f64, y: f64) -> Mix {
        let ([a, b, c, d], u, v) = self.mixes.corners(x, y);
        a.lerp(c, v).lerp(b.lerp(d, v), u)
    }

    /// For each class of the legend, whether it has a share of any sample.
    pub fn present(&self) -> Vec<bool> {
        let mut present = vec![false; self.legend.len()];
        self.mixes.values().flat_map(Mix::iter).for_each(|(class, _)| present[usize::from(class)] = true);
        present
    }

    /// One class's share at each sample.
    pub fn share(&self, class: u16) -> Field {
        self.mixes.map(|mix| mix.share(class))
    }

    /// The weights on another grid, as [`Weights::sample`] gives them.
    ///
    /// # Panics
    /// If these weights do not surround it.
    #[must_use]
    #[track_caller]
    pub fn resample(&self, grid: Grid) -> Self {
        let around = self.mixes.view(Grid::cover(grid.area(), self.mixes.grid().step));
        Self::new(self.legend.clone(), around).cut(grid.into())
    }
}

impl Layer for Weights {
    const NAME: &'static str = "class weights";
    const RASTER: bool = true;

    fn cut(&self, Window { grid, .. }: Window) -> Self {
        let own = self.mixes.grid();
        if own.holds(grid) || grid.is_empty() {
            return Self::new(self.legend.clone(), self.mixes.view(grid));
        }
        let taps = |position: f64, first: i64, count: usize| {
            let (index, beyond) = split(position, own.step);
            ([0, 1].map(|offset| (index + offset - first).clamp(0, count as i64 - 1) as usize), beyond)
        };
        let columns: Vec<_> = (0..grid.width).map(|column| taps(grid.x(column), own.x0, own.width)).collect();
        let mut between = Vec::with_capacity(own.width);
        let mixes = Raster::from_rows(grid, |number, row| {
            let ([south, north], v) = taps(grid.y(number), own.y0, own.height);
            between.clear();
            between
                .extend(self.mixes.row(south).iter().zip(self.mixes.row(north)).map(|(a, b)| a.lerp(*b, v)));
            for (mix, ([west, east], u)) in row.iter_mut().zip(&columns) {
                *mix = between[*west].lerp(between[*east], *u);
            }
        });
        Self::new(self.legend.clone(), mixes)
    }

    fn stitch(parts: &[&Self], window: Window) -> Self {
        Self::new(parts[0].legend.clone(), Raster::join(parts.iter().map(|part| &part.mixes), window.grid))
    }

    fn verify(&self, grid: Grid) -> Result<()> {
        self.mixes.verify_grid(grid)?;
        let highest = self.mixes.values().map(|mix| mix.classes.into_iter().fold(0, u16::max)).max();
        self.legend.verify(highest.into_iter())
    }

    fn encode(&self, writer: &mut Writer) {
        let mut runs: Vec<(u16, Mix)> = Vec::new();
        self.mixes.values().for_each(|mix| match runs.last_mut() {
            Some((length, last)) if *last == mix && *length < u16::MAX => *length += 1,
            _ => runs.push((1, mix)),
        });
        writer.value(&(&self.legend, self.mixes.grid(), runs.len()));
        writer.column(&runs, |(length, _)| length.to_le_bytes());
        for slot in 0..4 {
            writer.column(&runs, |(_, mix)| mix.classes[slot].to_le_bytes());
            writer.column(&runs, |(_, mix)| mix.shares[slot].to_le_bytes());
        }
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let (legend, grid, count): (Legend, Grid, usize) = reader.value()?;
        let columns = (0..9).map(|_| reader.column(count, u16::from_le_bytes)).collect::<Result<Vec<_>>>()?;
        if columns[0].iter().map(|length| usize::from(*length)).sum::<usize>() != grid.len() {
            return Err(Error::new("the weights do not fill their grid"));
        }
        let mut mixes = Vec::with_capacity(grid.len());
        for (run, length) in columns[0].iter().enumerate() {
            let [classes, shares] =
                [1, 2].map(|first| std::array::from_fn(|slot| columns[first + 2 * slot][run]));
            mixes.resize(mixes.len() + usize::from(*length), Mix { classes, shares });
        }
        Ok(Self::new(legend, Raster::new(grid, mixes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mix_keeps_the_four_heaviest_in_any_order() {
        let weights = [(7, 1.0), (2, 4.0), (9, 0.5), (3, 1.0), (5, 2.0), (1, 0.0)];
        let mix = Mix::new(weights);
        assert_eq!(mix, Mix::new(weights.into_iter().rev()));
        assert_eq!(mix.iter().map(|(class, _)| class).collect::<Vec<_>>(), [2, 5, 3, 7]);
        assert!((mix.share(2) - 0.5).abs() < 1e-4);
        assert_eq!(mix.shares.iter().sum::<u16>(), u16::MAX);
    }

    #[test]
    fn draws_follow_the_shares() {
        let mix = Mix::new([(4, 3.0), (6, 1.0)]);
        assert_eq!((0..=u16::MAX).filter(|random| mix.draw(*random) == 6).count(), 16_383);
    }

    #[test]
    fn mixes_of_different_classes_interpolate() {
        let mix = Mix::pure(1).lerp(Mix::new([(2, 1.0), (1, 1.0)]), 0.5);
        assert!((mix.share(1) - 0.75).abs() < 1e-4 && (mix.share(2) - 0.25).abs() < 1e-4);
    }
}
