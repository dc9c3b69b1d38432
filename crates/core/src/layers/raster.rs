//! Values on a grid.

use std::sync::Arc;

use crate::geometry::split;
use crate::{Error, Grid, Location, Rect, Result};

/// One value for each sample of a grid. Clones and views share the values.
#[derive(Clone, Debug)]
pub struct Raster<T> {
    grid: Grid,
    values: Arc<Vec<T>>,
    first: usize,
    stride: usize,
}

/// No samples.
impl<T: Copy + Default> Default for Raster<T> {
    fn default() -> Self {
        Self::new(Grid { step: 1.0, x0: 0, y0: 0, width: 0, height: 0 }, Vec::new())
    }
}

impl<T: Copy + Default> Raster<T> {
    /// Takes values a row at a time, from the south.
    ///
    /// # Panics
    /// If there is not one for each sample.
    pub fn new(grid: Grid, values: Vec<T>) -> Self {
        assert_eq!(values.len(), grid.len(), "a raster needs one value for each sample");
        Self { grid, values: Arc::new(values), first: 0, stride: grid.width }
    }

    /// Fills each row, given its number, from the south.
    #[inline(always)]
    pub fn from_rows(grid: Grid, mut fill: impl FnMut(usize, &mut [T])) -> Self {
        // Each row is cleared just before it is filled, so that it goes out to memory only once.
        let mut values = Vec::with_capacity(grid.len());
        for number in (0..grid.height).filter(|_| grid.width > 0) {
            values.resize(values.len() + grid.width, T::default());
            fill(number, &mut values[number * grid.width..]);
        }
        Self::new(grid, values)
    }

    /// Computes each sample from its x and y in metres.
    #[inline(always)]
    pub fn from_fn(grid: Grid, mut value: impl FnMut(f64, f64) -> T) -> Self {
        Self::from_rows(grid, |number, row| {
            let y = grid.y(number);
            row.iter_mut().enumerate().for_each(|(column, sample)| *sample = value(grid.x(column), y));
        })
    }

    /// Where the samples lie.
    #[inline(always)]
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// One row, counted from the south.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, number: usize) -> &[T] {
        assert!(number < self.grid.height, "read beyond the declared reach");
        &self.values[self.first + number * self.stride..][..self.grid.width]
    }

    /// Every value, a row at a time from the south.
    pub fn values(&self) -> impl Iterator<Item = T> {
        (0..self.grid.height).flat_map(|number| self.row(number).iter().copied())
    }

    /// A copy of [`Raster::values`].
    pub fn to_vec(&self) -> Vec<T> {
        (0..self.grid.height).map(|number| self.row(number)).collect::<Vec<_>>().concat()
    }

    /// As [`Raster::to_vec`], with no copy unless something else shares the values.
    pub fn into_vec(self) -> Vec<T> {
        if self.values.len() == self.grid.len() { Arc::unwrap_or_clone(self.values) } else { self.to_vec() }
    }

    /// The value at a column and a row counted from the world's origin.
    ///
    /// # Panics
    /// Outside the grid, which for a stage's input is beyond its declared reach.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, column: i64, row: i64) -> T {
        let (x, y) = (column.wrapping_sub(self.grid.x0) as u64, row.wrapping_sub(self.grid.y0) as u64);
        assert!(x < self.grid.width as u64 && y < self.grid.height as u64, "read beyond the declared reach");
        self.values[self.first + y as usize * self.stride + x as usize]
    }

    /// The value of the sample nearest to a point in metres. Panics as [`Raster::at`] does.
    #[inline]
    #[track_caller]
    pub fn nearest(&self, x: f64, y: f64) -> T {
        self.nearest_to(Location::new(x, y, self.grid.step))
    }

    /// The south-west, south-east, north-west and north-east samples around a point in metres,
    /// and its share of the way east and north between them.
    #[inline(always)]
    #[track_caller]
    pub fn corners(&self, x: f64, y: f64) -> ([T; 4], f32, f32) {
        self.corners_of(Location::new(x, y, self.grid.step))
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn corners_of(&self, at: Location) -> ([T; 4], f32, f32) {
        let [u, v] = at.beyond;
        (self.square(at, [u > 0.0, v > 0.0]), u, v)
    }

    /// The samples around a location. Along an axis that it does not `span`, the one at or before it comes twice.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn square(&self, at: Location, span: [bool; 2]) -> [T; 4] {
        let ([column, row], [east, north]) = (at.sample, [usize::from(span[0]), usize::from(span[1])]);
        let (x, y) = (column.wrapping_sub(self.grid.x0) as u64, row.wrapping_sub(self.grid.y0) as u64);
        let holds = |first: u64, more: usize, count: usize| first < count.saturating_sub(more) as u64;
        assert!(
            holds(x, east, self.grid.width) && holds(y, north, self.grid.height),
            "read beyond the declared reach"
        );
        let (values, south) = (&self.values[..], self.first + y as usize * self.stride + x as usize);
        let north = south + north * self.stride;
        [values[south], values[south + east], values[north], values[north + east]]
    }

    /// As [`Raster::nearest`], at a location of this raster's step.
    #[inline(always)]
    #[track_caller]
    pub fn nearest_to(&self, Location { sample: [column, row], beyond: [u, v] }: Location) -> T {
        self.at(column + i64::from(u >= 0.499_999), row + i64::from(v >= 0.499_999))
    }

    /// The point of the grid's area that is nearest to a point.
    #[inline]
    pub fn clamp(&self, x: f64, y: f64) -> (f64, f64) {
        let inside = self.grid.area();
        (x.clamp(inside.x0, inside.x1), y.clamp(inside.y0, inside.y1))
    }

    /// The smallest area around the samples that pass a test, with them on its edges. `None` if none does.
    pub fn bounds_of(&self, test: impl Fn(T) -> bool) -> Option<Rect> {
        let row = |number: usize| {
            let (first, last) = (
                self.row(number).iter().position(|value| test(*value))?,
                self.row(number).iter().rposition(|value| test(*value))?,
            );
            Some(Grid {
                x0: self.grid.x0 + first as i64,
                y0: self.grid.y0 + number as i64,
                width: last - first + 1,
                height: 1,
                ..self.grid
            })
        };
        (0..self.grid.height).filter_map(row).reduce(|a, b| a.union(b)).map(|grid| grid.area())
    }

    /// The samples of `grid`, without copying them.
    ///
    /// # Panics
    /// If this raster does not hold them all.
    #[must_use]
    #[track_caller]
    pub fn view(&self, grid: Grid) -> Self {
        if grid.is_empty() {
            return Self::new(grid, Vec::new());
        }
        assert!(self.grid.holds(grid), "read beyond the declared reach");
        let skip = (grid.y0 - self.grid.y0) as usize * self.stride + (grid.x0 - self.grid.x0) as usize;
        Self { grid, values: Arc::clone(&self.values), first: self.first + skip, stride: self.stride }
    }

    /// A raster of each value, changed.
    #[inline(always)]
    pub fn map<U: Copy + Default>(&self, change: impl Fn(T) -> U) -> Raster<U> {
        let mut values = Vec::with_capacity(self.grid.len());
        for number in 0..self.grid.height {
            values.extend(self.row(number).iter().map(|value| change(*value)));
        }
        Raster::new(self.grid, values)
    }

    /// A raster of each value combined with the one that `other` has at the same spot.
    /// Panics as [`Raster::view`] does.
    #[inline(always)]
    #[track_caller]
    pub fn zip<U: Copy + Default, V: Copy + Default>(
        &self,
        other: &Raster<U>,
        combine: impl Fn(T, U) -> V,
    ) -> Raster<V> {
        let (other, mut values) = (other.view(self.grid), Vec::with_capacity(self.grid.len()));
        for number in (0..self.grid.height).filter(|_| self.grid.width > 0) {
            values.extend(self.row(number).iter().zip(other.row(number)).map(|(a, b)| combine(*a, *b)));
        }
        Raster::new(self.grid, values)
    }

    /// The nearest sample to each of another grid's, with the edge samples continuing outward.
    #[must_use]
    pub fn extend(&self, grid: Grid) -> Self {
        let own = self.grid;
        let nearest = |position: f64, first: i64, count: usize| {
            (split(position + own.step / 2.0, own.step).0 - first).clamp(0, count as i64 - 1) as usize
        };
        let columns: Vec<usize> =
            (0..grid.width).map(|column| nearest(grid.x(column), own.x0, own.width)).collect();
        let shared = if grid.step == own.step { own.intersect(grid) } else { Grid { width: 0, ..grid } };
        let west = if shared.width > 0 { (shared.x0 - grid.x0) as usize } else { 0 };
        let mut values = Vec::with_capacity(grid.len());
        for number in 0..grid.height {
            let row = self.row(nearest(grid.y(number), own.y0, own.height));
            values.extend(columns[..west].iter().map(|column| row[*column]));
            values.extend_from_slice(&row[columns[west]..][..shared.width]);
            values.extend(columns[west + shared.width..].iter().map(|column| row[*column]));
        }
        Self::new(grid, values)
    }

    /// The samples of `grid`, from some parts that hold them between them.
    pub fn join<'a>(parts: impl Iterator<Item = &'a Self>, grid: Grid) -> Self
    where
        T: 'a,
    {
        let mut values = vec![T::default(); grid.len()];
        for part in
            parts.map(|part| part.view(part.grid.intersect(grid))).filter(|part| !part.grid.is_empty())
        {
            let (column, row) = ((part.grid.x0 - grid.x0) as usize, (part.grid.y0 - grid.y0) as usize);
            for number in 0..part.grid.height {
                values[(row + number) * grid.width + column..][..part.grid.width]
                    .copy_from_slice(part.row(number));
            }
        }
        Self::new(grid, values)
    }

    /// Overwrites the samples that `part` has too. It copies the rest only if something else shares them.
    pub(crate) fn overwrite(&mut self, part: &Self) {
        let shared = part.grid.intersect(self.grid);
        if shared.is_empty() {
            return;
        }
        let (first, part) = (self.view(shared).first, part.view(shared));
        let values = Arc::make_mut(&mut self.values);
        for number in 0..shared.height {
            values[first + number * self.stride..][..shared.width].copy_from_slice(part.row(number));
        }
    }

    /// The length of each run of equal values, and its value.
    pub(crate) fn runs(&self) -> (Vec<u16>, Vec<&T>)
    where
        T: PartialEq,
    {
        let (mut lengths, mut values) = (Vec::new(), Vec::new());
        for number in 0..self.grid.height {
            for row in self.row(number).chunks(usize::from(u16::MAX)) {
                for run in row.chunk_by(|a, b| a == b) {
                    lengths.push(run.len() as u16);
                    values.push(&run[0]);
                }
            }
        }
        (lengths, values)
    }

    /// From the runs' lengths, and the value of each numbered run.
    pub(crate) fn from_runs(grid: Grid, lengths: &[u16], value: impl Fn(usize) -> T) -> Result<Self> {
        if lengths.iter().map(|length| usize::from(*length)).sum::<usize>() != grid.len() {
            return Err(Error::new("the runs do not fill their grid"));
        }
        let mut values = Vec::with_capacity(grid.len());
        for (run, length) in lengths.iter().enumerate() {
            values.resize(values.len() + usize::from(*length), value(run));
        }
        Ok(Self::new(grid, values))
    }

    /// A view keeps all the values that it shares alive.
    pub(crate) fn held_bytes(&self) -> usize {
        self.values.capacity() * size_of::<T>()
    }

    pub(crate) fn verify_grid(&self, wanted: Grid) -> Result<()> {
        if self.grid == wanted || self.grid.holds(wanted) {
            return Ok(());
        }
        Err(Error::new(format!("it holds {:?}, where {wanted:?} was asked for", self.grid)))
    }
}
