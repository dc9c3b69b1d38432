//! A raster at each of some heights.

use crate::bytes::{Reader, Writer};
use crate::math::cubic;
use crate::{BiomeInstances, Field, Grid, Layer, Legend, Levels, Result, Simd, Weights, Window};

/// A box of samples, as one slice for each level. It makes a layer in three dimensions of one in two.
#[derive(Clone, Debug)]
pub struct Stack<S> {
    pub(super) legend: Legend,
    levels: Levels,
    slices: Vec<S>,
}

impl<S> Stack<S> {
    /// Makes each level's slice, given its number, from the bottom. `legend` is that of the slices, if they have one.
    pub fn from_fn(legend: Legend, levels: Levels, slice: impl FnMut(usize) -> S) -> Self {
        Self { legend, levels, slices: (0..levels.count).map(slice).collect() }
    }

    /// The classes that the slices can hold.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The slices' heights.
    pub fn levels(&self) -> Levels {
        self.levels
    }

    /// The slices, from the bottom.
    pub fn slices(&self) -> &[S] {
        &self.slices
    }

    pub(crate) fn at_mut(&mut self, level: i64) -> &mut S {
        &mut self.slices[(level - self.levels.first) as usize]
    }

    /// The slice so many steps above a height of 0.
    ///
    /// # Panics
    /// If there is none, which for a stage's input is beyond its declared reach.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, level: i64) -> &S {
        self.slices
            .get(level.wrapping_sub(self.levels.first) as usize)
            .expect("read beyond the declared reach")
    }

    /// The slice nearest to a height in metres. Panics as [`Stack::at`] does.
    #[track_caller]
    pub fn nearest(&self, z: f64) -> &S {
        self.at(self.levels.first + self.levels.locate(z + self.levels.step / 2.0).0)
    }

    /// The slices under and over a height in metres, and its share of the way up between them. At a level, both
    /// are that level's. Panics as [`Stack::at`] does.
    #[inline(always)]
    #[track_caller]
    pub fn around(&self, z: f64) -> ([&S; 2], f32) {
        let (under, t) = self.levels.locate(z);
        let under = self.levels.first + under;
        ([self.at(under), self.at(under + i64::from(t > 0.0))], t)
    }

    /// Each of some of its levels' slices, changed. Panics as [`Stack::at`] does.
    #[track_caller]
    pub fn map<T>(&self, levels: Levels, change: impl Fn(&S) -> T) -> Stack<T> {
        Stack::from_fn(self.legend.clone(), levels, |level| change(self.at(levels.first + level as i64)))
    }
}

impl Stack<Field> {
    /// The values in a box of a step as fine or finer, by a smooth cubic that reads two samples beyond it on each side.
    ///
    /// # Panics
    /// If this stack does not hold them.
    #[must_use]
    #[track_caller]
    pub fn resample(&self, grid: Grid, levels: Levels, simd: Simd) -> Self {
        if levels.step == self.levels.step {
            return self.map(levels, |slice| slice.resample(grid));
        }
        let wide = self.map(levels.undersampled(self.levels.step), |slice| slice.resample(grid));
        Self::from_fn(self.legend.clone(), levels, |level| {
            let (under, t) = wide.levels.locate(levels.z(level));
            let [a, b, c, d] = [-1, 0, 1, 2].map(|offset| &wide.slices[(under + offset) as usize]);
            simd.run(
                #[inline(always)]
                || {
                    Field::from_rows(
                        grid,
                        #[inline(always)]
                        |number, row| {
                            let count = row.len();
                            let (a, b) = (&a.row(number)[..count], &b.row(number)[..count]);
                            let (c, d) = (&c.row(number)[..count], &d.row(number)[..count]);
                            for at in 0..count {
                                row[at] = cubic([a[at], b[at], c[at], d[at]], t);
                            }
                        },
                    )
                },
            )
        })
    }
}

impl Stack<Weights> {
    /// The trilinear weights in another box.
    ///
    /// # Panics
    /// If these weights do not surround it.
    #[must_use]
    #[track_caller]
    pub fn resample(&self, grid: Grid, levels: Levels) -> Self {
        Self::from_fn(self.legend.clone(), levels, |level| {
            let (slices, t) = self.around(levels.z(level));
            let [under, over] = slices.map(Weights::mixes);
            let around = under.view(Grid::cover(grid.area(), under.grid().step));
            Weights::new(self.legend.clone(), around.zip(over, |a, b| a.lerp(b, t))).resample(grid)
        })
    }
}

/// A raster layer of which a [`Stack`] is a layer too.
pub trait Slice: Layer {
    /// The stack's [`Layer::NAME`].
    const STACK: &'static str;
}

impl Slice for Field {
    const STACK: &'static str = "3D field";
}

impl Slice for Weights {
    const STACK: &'static str = "3D class weights";
}

impl Slice for BiomeInstances {
    const STACK: &'static str = "3D biome instances";
}

impl<S: Slice> Layer for Stack<S> {
    const NAME: &'static str = S::STACK;
    const RASTER: bool = true;
    const STACKED: bool = true;

    fn cut(&self, window: Window) -> Self {
        let levels = window.heights.map_or(self.levels, |heights| Levels::within(heights, self.levels.step));
        self.map(levels, |slice| slice.cut(window))
    }

    fn stitch(parts: &[&Self], window: Window) -> Self {
        let (first, slices) = (parts[0], |level: usize| parts.iter().map(move |part| &part.slices[level]));
        Self::from_fn(first.legend.clone(), first.levels, |level| {
            S::stitch(&slices(level).collect::<Vec<_>>(), window)
        })
    }

    fn verify(&self, grid: Grid) -> Result<()> {
        self.slices.iter().try_for_each(|slice| slice.verify(grid))
    }

    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        self.slices.iter_mut().flat_map(S::legends_mut).chain([&mut self.legend]).collect()
    }

    fn bytes(&self) -> usize {
        self.slices.iter().map(S::bytes).sum()
    }

    fn encode(&self, writer: &mut Writer) {
        writer.value(&(&self.legend, self.levels));
        self.slices.iter().for_each(|slice| slice.encode(writer));
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let (legend, levels): (Legend, Levels) = reader.value()?;
        let slices = (0..levels.count).map(|_| S::decode(reader)).collect::<Result<_>>()?;
        Ok(Self { legend, levels, slices })
    }
}
