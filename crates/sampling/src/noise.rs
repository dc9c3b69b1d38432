//! Fractal gradient noise, a row at a time.
//!
//! Between two lattice rows, a column's value is a blend of two straight lines in y. Those lines are
//! worked out once for each lattice row, which leaves a few multiplications for each sample.

use ecotone_core::math::{floor, lerp};
use ecotone_core::{Field, Grid, Key, Simd, Tiling, Wrap, settings};

/// How each octave is shaped before the octaves are added.
#[settings]
#[derive(Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fractal {
    /// Unshaped: rolling ground.
    Fbm,
    /// Folded into sharp crests.
    Ridged,
    /// Folded into sharp creases between round lumps.
    Billow,
}

impl Fractal {
    /// Reshapes an octave's value, keeping its mean near 0 and its spread about the same.
    #[inline(always)]
    pub fn shape(self, value: f32) -> f32 {
        match self {
            Self::Fbm => value,
            Self::Ridged => 0.56 - 1.7 * value.abs(),
            Self::Billow => 1.7 * value.abs() - 0.56,
        }
    }
}

/// One layer of a fractal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Octave {
    /// Random bits of its own.
    pub key: Key,
    /// Its share of the sum. The squares of the shares add up to 1.
    pub amplitude: f32,
    lattice: Tiling,
    shift: [f64; 2],
}

impl Octave {
    /// A point in metres as a point of this octave's lattice, which is shifted so that no two line up.
    #[inline(always)]
    pub fn place(&self, x: f64, y: f64) -> [f64; 2] {
        [x / self.lattice.width + self.shift[0], y / self.lattice.height + self.shift[1]]
    }

    /// A lattice corner's value, and its slopes toward the east and the north.
    #[inline(always)]
    fn corner(&self, column: i64, row: i64) -> [f32; 3] {
        corner(self.lattice.key(self.key, column, row))
    }
}

#[inline(always)]
fn corner(key: Key) -> [f32; 3] {
    let draw = |shift: u32| f32::from((key.bits() >> shift) as i16);
    // Pure gradient noise is 0 at every corner, which shows as a grid.
    [0.62 / 32_768.0 * draw(0), 1.9 / 32_768.0 * draw(16), 1.9 / 32_768.0 * draw(32)]
}

/// A lattice cell, the share of the way across it, and that share eased.
#[inline(always)]
fn locate(position: f64) -> (i64, f32, f32) {
    let cell = floor(position);
    let t = (position - cell as f64) as f32;
    (cell, t, t * t * t * (t * (t * 6.0 - 15.0) + 10.0))
}

/// Along a lattice row, between two corners: the value on the row, and its slope toward the north.
#[inline(always)]
fn line(west: [f32; 3], east: [f32; 3], t: f32, eased: f32) -> (f32, f32) {
    (lerp(west[0] + west[1] * t, east[0] + east[1] * (t - 1.0), eased), lerp(west[2], east[2], eased))
}

#[inline(always)]
fn blend(south: (f32, f32), north: (f32, f32), t: f32, eased: f32) -> f32 {
    lerp(south.0 + south.1 * t, north.0 + north.1 * (t - 1.0), eased)
}

/// A sum of octaves, between -1 and 1. It repeats only if told to.
#[derive(Clone, Debug)]
pub struct Noise {
    octaves: Vec<Octave>,
    fractal: Fractal,
}

impl Noise {
    /// Noise whose largest features are `wavelength` metres across. Each further octave is
    /// `lacunarity` times finer and `gain` times as strong.
    pub fn new(
        key: Key,
        wavelength: f64,
        octaves: u32,
        lacunarity: f64,
        gain: f32,
        fractal: Fractal,
    ) -> Self {
        let (mut wavelength, mut amplitude) = (wavelength, 1.0);
        let mut octaves: Vec<Octave> = (0..u64::from(octaves))
            .map(|number| {
                let shift = [1, 2].map(|axis| f64::from(key.with(number).with(axis).unit()));
                let octave = Octave {
                    key: key.with(number).with(0),
                    amplitude,
                    lattice: Wrap::default().tiling(wavelength),
                    shift,
                };
                (wavelength, amplitude) = (wavelength / lacunarity, amplitude * gain);
                octave
            })
            .collect();
        let total = octaves.iter().map(|octave| octave.amplitude * octave.amplitude).sum::<f32>().sqrt();
        octaves.iter_mut().for_each(|octave| octave.amplitude /= total);
        Self { octaves, fractal }
    }

    /// Rolling noise in which each octave is about twice as fine and half as strong as the last.
    pub fn fbm(key: Key, wavelength: f64, octaves: u32) -> Self {
        Self::new(key, wavelength, octaves, 2.03, 0.5, Fractal::Fbm)
    }

    /// The noise for a world that may wrap. Each octave is stretched a little, to repeat with it.
    #[must_use]
    pub fn wrapping(mut self, wrap: Wrap) -> Self {
        self.octaves.iter_mut().for_each(|octave| octave.lattice = wrap.tiling(octave.lattice.width));
        self
    }

    /// The noise without the octaves that are finer than `step`, which samples that far apart would see only as static.
    #[must_use]
    pub fn down_to(&self, step: f64) -> Self {
        Self {
            octaves: self.octaves.iter().filter(|octave| octave.lattice.width >= step).copied().collect(),
            fractal: self.fractal,
        }
    }

    /// The octaves, the coarsest first.
    pub fn octaves(&self) -> &[Octave] {
        &self.octaves
    }

    /// The value at a point in metres, with the same bits that [`Noise::field`] gives it.
    pub fn at(&self, x: f64, y: f64) -> f32 {
        self.sum(|_, octave| {
            let [x, y] = octave.place(x, y);
            let ((column, u, eased_u), (row, v, eased_v)) = (locate(x), locate(y));
            let line = |row| line(octave.corner(column, row), octave.corner(column + 1, row), u, eased_u);
            blend(line(row), line(row + 1), v, eased_v)
        })
    }

    /// The fractal of another basis, which gives each numbered octave's value with a spread of about 0.5.
    #[inline]
    pub fn sum(&self, basis: impl Fn(usize, &Octave) -> f32) -> f32 {
        let shaped =
            |(number, octave): (usize, &Octave)| octave.amplitude * self.fractal.shape(basis(number, octave));
        squash(self.octaves.iter().enumerate().map(shaped).fold(0.0, |sum, value| sum + value))
    }

    /// The value at each sample of a grid.
    pub fn field(&self, grid: Grid, simd: Simd) -> Field {
        let mut bands: Vec<Band> = self.octaves.iter().map(|octave| Band::new(octave, grid)).collect();
        simd.run(
            #[inline(always)]
            || {
                Field::from_rows(
                    grid,
                    #[inline(always)]
                    |number, row| {
                        for (band, octave) in bands.iter_mut().zip(&self.octaves) {
                            // A constant in each arm lets the compiler drop the branch from the loop.
                            match self.fractal {
                                Fractal::Fbm => band.add(octave, grid.y(number), row, Fractal::Fbm),
                                Fractal::Ridged => band.add(octave, grid.y(number), row, Fractal::Ridged),
                                Fractal::Billow => band.add(octave, grid.y(number), row, Fractal::Billow),
                            }
                        }
                        for value in row {
                            *value = squash(*value);
                        }
                    },
                )
            },
        )
    }
}

/// Bends the rare large sums into -1 to 1, where a clamp would leave flat tops.
#[inline(always)]
fn squash(sum: f32) -> f32 {
    sum / (1.0 + sum * sum).sqrt()
}

/// Each column's value and northward slope along one lattice row.
struct Lines {
    row: Option<i64>,
    values: Vec<f32>,
    slopes: Vec<f32>,
}

/// One octave between the two lattice rows around the row being made.
struct Band {
    /// The lattice columns that have samples beside them, or those that they are copies of.
    posts: Vec<i64>,
    /// Each post's key on the row being worked out, and those of the posts to the west and the east of each column.
    keys: Vec<Key>,
    before: Vec<Key>,
    after: Vec<Key>,
    /// For each column, the number of the post to its west.
    west: Vec<u32>,
    across: Vec<f32>,
    eased: Vec<f32>,
    south: Lines,
    north: Lines,
}

impl Band {
    fn new(octave: &Octave, grid: Grid) -> Self {
        let columns: Vec<_> =
            (0..grid.width).map(|column| locate(octave.place(grid.x(column), 0.0)[0])).collect();
        let lines = || Lines { row: None, values: vec![0.0; grid.width], slopes: vec![0.0; grid.width] };
        let mut posts: Vec<i64> = Vec::new();
        let post = |(cell, ..): &(i64, f32, f32)| {
            let next = posts.last().map_or(*cell, |last| (last + 1).max(*cell));
            posts.extend(next..cell + 2);
            posts.len() as u32 - 2
        };
        Self {
            west: columns.iter().map(post).collect(),
            keys: vec![Key::default(); posts.len()],
            before: vec![Key::default(); grid.width],
            after: vec![Key::default(); grid.width],
            posts: posts.into_iter().map(|post| octave.lattice.column(post)).collect(),
            across: columns.iter().map(|column| column.1).collect(),
            eased: columns.iter().map(|column| column.2).collect(),
            south: lines(),
            north: lines(),
        }
    }

    /// Makes the north lines the south ones, and works out new north lines for lattice row `row`.
    #[inline(always)]
    fn advance(&mut self, octave: &Octave, row: i64) {
        std::mem::swap(&mut self.south, &mut self.north);
        self.north.row = Some(row);
        let key = octave.key.with(octave.lattice.row(row) as u64);
        for (held, post) in self.keys.iter_mut().zip(&self.posts) {
            *held = key.with(*post as u64);
        }
        // Copying each column's keys first leaves a loop with no lookups, which is vectorised.
        for ((before, after), west) in self.before.iter_mut().zip(&mut self.after).zip(&self.west) {
            (*before, *after) = (self.keys[*west as usize], self.keys[*west as usize + 1]);
        }
        let count = self.west.len();
        let (values, slopes) = (&mut self.north.values[..count], &mut self.north.slopes[..count]);
        let (before, after, across, eased) =
            (&self.before[..count], &self.after[..count], &self.across[..count], &self.eased[..count]);
        for at in 0..count {
            (values[at], slopes[at]) = line(corner(before[at]), corner(after[at]), across[at], eased[at]);
        }
    }

    #[inline(always)]
    fn add(&mut self, octave: &Octave, y: f64, sums: &mut [f32], fractal: Fractal) {
        let (row, t, eased) = locate(octave.place(0.0, y)[1]);
        while (self.south.row, self.north.row) != (Some(row), Some(row + 1)) {
            self.advance(octave, if self.north.row == Some(row) { row + 1 } else { row });
        }
        let (south, north) = (
            self.south.values.iter().zip(&self.south.slopes),
            self.north.values.iter().zip(&self.north.slopes),
        );
        for (sum, (south, north)) in sums.iter_mut().zip(south.zip(north)) {
            *sum +=
                octave.amplitude * fractal.shape(blend((*south.0, *south.1), (*north.0, *north.1), t, eased));
        }
    }
}

#[cfg(test)]
mod tests {
    use ecotone_core::{Rect, Seed};

    use super::*;

    fn noise(wavelength: f64, fractal: Fractal) -> Noise {
        Noise::new(Seed::new("noise").key("test"), wavelength, 5, 2.03, 0.5, fractal)
    }

    #[test]
    fn rows_match_points_with_every_instruction_set() {
        for (fractal, step) in [(Fractal::Fbm, 1.0), (Fractal::Ridged, 0.3), (Fractal::Billow, 170.0)] {
            let (noise, grid) =
                (noise(40.0, fractal), Grid { step, x0: -37, y0: -20, width: 101, height: 45 });
            let expected: Vec<f32> = Field::from_fn(grid, |x, y| noise.at(x, y)).values().collect();
            for simd in Simd::available() {
                assert_eq!(noise.field(grid, simd).values().collect::<Vec<_>>(), expected, "{}", simd.name());
            }
        }
    }

    #[test]
    fn values_are_centred_and_use_their_range() {
        for fractal in [Fractal::Fbm, Fractal::Ridged, Fractal::Billow] {
            let field = noise(10.0, fractal)
                .field(Grid::within(Rect::new(0.0, 0.0, 900.0, 900.0), 3.0), Simd::best());
            let mean = field.values().sum::<f32>() / 90_000.0;
            let spread = (field.values().map(|value| value * value).sum::<f32>() / 90_000.0).sqrt();
            assert!(mean.abs() < 0.05 && (0.3..0.45).contains(&spread), "{fractal:?}: {mean}, {spread}");
            assert!(field.values().all(|value| value.abs() < 1.0));
        }
    }

    #[test]
    fn it_is_as_smooth_far_away_as_across_the_origin() {
        let roughness = |x0: i64| {
            let row = noise(50.0, Fractal::Fbm)
                .field(Grid { step: 0.25, x0, y0: 0, width: 4000, height: 1 }, Simd::best());
            assert!(row.row(0).windows(2).all(|pair| pair[0] != pair[1]));
            row.row(0)
                .windows(3)
                .map(|three| (three[0] - 2.0 * three[1] + three[2]).abs())
                .fold(0.0, f32::max)
        };
        assert!(roughness(-2000) < 0.02 && roughness(80_000_000) < 0.02);
    }
}
